"""MuMA-ToM (Shi et al. 2025), as text. Its authors define no such task."""

import json
import re
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, story_of
from tom_tasks.metrics.likelihood import likeliest
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import as_read


COMMIT = "a62569aff7c99c60f37b037537a26fac5125b49c"
URL = f"https://raw.githubusercontent.com/SCAI-JHU/MuMA-ToM/{COMMIT}/Files/"
SHA256 = {
    "questions.json": "c38b858f7a7c9416da1ada21b393b601bb87132881020965d06e8037360cacb0",
    "texts.json": "f986f65aab8d6abb9de91a93031f44307c7b82c57bddb07ef9ec420372587d1f",
}
KINDS = ("belief", "social_goal", "belief_of_goal")
POLARITIES = ("most", "least")
NUMBERS = "1234"  # of an episode's questions
LETTERS = "ABC"
QUESTION = re.compile(r"(.*\b(MOST|LEAST)\b.*)\nA\) (.+)\nB\) (.+)\nC\) (.+)")
# `most` becomes `less`, since the reader takes `less likely` for a rejection.
OPPOSITES = {"least": "most", "less": "more", "most": "less", "more": "less"}
OPPOSITES |= {"unlikely": "likely", "likely": "unlikely"}
LIKELIHOOD = re.compile(
    r"(?i:\b(least|less|most|more)\W{1,3}(?:likely|plausible|probable)|\b(unlikely|likely))"
    # `most likely the answer` and `likely B` tell how sure the model is.
    r"\b(?! (?:the |to be )?(?:answer|correct|\(?[ABC]\b))"
)


def load(data_dir: str | None = None, **_: Any) -> Splits:
    episodes, texts = (
        json.loads(fetch(f"muma_tom/{name}", URL + name, sha256, data_dir).read_bytes())
        for name, sha256 in SHA256.items()
    )
    return as_splits(make_docs(episodes, texts))


def make_docs(episodes: dict[str, dict], texts: dict[str, str]) -> list[dict]:
    if lacking := episodes.keys() - texts.keys():
        raise ValueError(f"texts.json, field {min(lacking)!r}: that story is missing")
    return [
        make_doc(name, number, episode, texts[name].strip())
        for name, episode in episodes.items()
        for number in NUMBERS
    ]


def make_doc(name: str, number: str, episode: dict, story: str) -> dict:
    where = f"questions.json, episode {name}, question {number}"
    question, letter = episode["questions"][number], episode["answers"][number][0]
    if not (parts := QUESTION.fullmatch(question)):
        wanted = "a line with MOST or LEAST, and the three lines `A) ` to `C) `"
        raise ValueError(f"{where}: expected {wanted}")
    if letter not in LETTERS:
        raise ValueError(f"{where}: its answer starts with {letter!r}, not A, B or C")
    ask, polarity, *statements = parts.groups()
    return {
        "question_id": f"muma_tom/{name}/{number}",
        "story_id": name,
        "kind": episode["labels"][number],
        "story": story,
        "ask": ask,
        "prompt": f"{story}\n\n{question}\nAnswer:",
        "target": letter,
        "choices": list(LETTERS),
        "gold": LETTERS.index(letter),
        "labels": {"polarity": polarity.lower()},
        "extra": {"statements": statements},
    }


def listing(statements: list[str]) -> list[str]:
    return list(map("{}) {}".format, LETTERS, statements))


def with_likelihoods_reversed(text: str) -> str:
    """The reader prefers the option that is called likeliest, and LEAST wants the other."""

    def reverse(found: re.Match) -> str:
        degree, plain = found.groups()
        opposite = OPPOSITES[(degree or plain).lower()]
        return f"{opposite} likely" if degree else opposite

    return LIKELIHOOD.sub(reverse, text)


def verdict(doc: dict, answer: str) -> dict:
    statements, ask = doc["extra"]["statements"], doc["ask"]
    own_words = without_echo(answer, doc["prompt"], listing(statements))
    own_words = without_story(own_words, story_of(doc))
    if doc["labels"]["polarity"] == "least":
        own_words, ask = map(with_likelihoods_reversed, (own_words, ask))
    chosen = read_choice(own_words, statements, ask)
    return as_read(doc["target"], None if chosen is None else LETTERS[chosen])


def likelihood_verdict(doc: dict, log_likelihoods: list[float]) -> dict:
    return likeliest(LETTERS, doc["gold"], log_likelihoods)


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right, own = float(judged["right"]), (judged["kind"], judged["polarity"])
    parts = {
        f"acc_{part}": right if part in own else None for part in KINDS + POLARITIES
    }
    return {"acc": right, **parts}


def process_results(doc: dict, results: list[str]) -> dict:
    return with_stderr(items(judge_reply(doc, results[0], verdict)), besides=["acc"])


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    judged = judge_likelihoods(doc, results, likelihood_verdict)
    return with_stderr(items(judged), besides=["acc"])


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
