"""SimpleToM (Gu et al. 2026). The prompt and `read_letter` follow the authors' code."""

import re
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, story_of
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch_from_hub, json_lines
from tom_tasks.metrics.stock.judging import judge_reply
from tom_tasks.metrics.verdicts import as_authors, by_authors, with_our_reading


REPO = "allenai/SimpleToM"
REVISION = "7f51fed5577ecc386e0ade9f8a7ebd1f5296e8c7"
ROWS = 1147  # in each file. No checksum is known.
FILES = {
    "mental_state": "mental-state-qa/test.jsonl",
    "behavior": "behavior-qa/test.jsonl",
    "judgment": "judgment-qa/test.jsonl",
}
ID_ENDINGS = {"mental_state": "_aware", "behavior": "_action", "judgment": "_judge"}
LETTERS = "AB"
LETTER_AND_WORD = re.compile(r"\W*[AB]\W+(?:Yes|No)\W*")  # the two may disagree
SYSTEM = "You are a helpful assistant."
OPENING = (
    "Given the following story, answer the question by giving the correct answer "
    "choice, (A) or (B)."
)
DIRECT = "Respond with just"
STEP_BY_STEP = (
    "Think step by step to arrive at an answer. Start your response by explaining your "
    'reasoning process and end your response with "Therefore, the answer is: " '
    "followed by "
)


def load(cot: bool = False, data_dir: str | None = None, **_: Any) -> Splits:
    docs = []
    for kind, name in FILES.items():
        rows = json_lines(fetch_from_hub(f"simpletom/{name}", REPO, REVISION, data_dir))
        if not data_dir and len(rows) != ROWS:
            raise ValueError(f"{name} has {len(rows)} rows, and the release has {ROWS}")
        docs += [make_doc(row, kind, cot) for row in rows]
    return as_splits(docs)


def make_doc(row: dict, kind: str, cot: bool) -> dict:
    where, ending = f"{FILES[kind]}, id {row['id']!r:.60}", ID_ENDINGS[kind]
    if not row["id"].endswith(ending):
        raise ValueError(f"{where}: the ids of this file end in {ending}")
    if row["choices"]["label"] != list(LETTERS):
        raise ValueError(f"{where}: its choices must have the labels A and B, in order")
    story, ask, options = row["story"], row["question"], row["choices"]["text"]
    manner = STEP_BY_STEP if cot else DIRECT
    return {
        "question_id": f"simpletom/{row['id']}",
        # Stories that differ only in how grave the hidden fact is are one cluster.
        "story_id": re.sub(r"_sev\d+$", "", row["id"].removesuffix(ending)),
        "kind": kind,
        "story": story,
        "ask": ask,
        "system": SYSTEM,
        "prompt": (
            f"{OPENING}\n\nStory:\n{story}\n\nQuestion: {ask} \n{listing(options)}\n\n"
            f'What is the correct answer? {manner} "(A)" or "(B)"\n'
        ),
        "target": f"({row['answerKey']})",
        "choices": options,
        "gold": LETTERS.index(row["answerKey"]),
        "labels": {"part": kind},
        "extra": {"cot": cot},
    }


def listing(options: list[str]) -> str:
    return f"(A) {options[0]} \n(B) {options[1]}"


def read_letter(answer: str, cot: bool) -> str | None:
    """The authors' rule, by which `Not (B) but (A)` and `Not (A) but (B)` are both A."""
    dropped = r"(?is)\A.*the answer is" if cot else r"(?i)answer:?"
    rest = re.sub(dropped, "", answer)
    for letter in "ABCD":
        if f"({letter})" in rest:
            return letter
    for form in ("({}", "{}"):
        named = [letter for letter in "ABCD" if form.format(letter) in rest]
        if len(named) == 1:
            return named[0]
    return None


def our_reading(doc: dict, answer: str) -> int | None:
    options, ask = doc["choices"], doc["ask"]
    own_words = without_echo(answer, doc["prompt"], listing(options).split("\n"))
    own_words = without_story(own_words, story_of(doc))
    if sorted(options) != ["No", "Yes"] or LETTER_AND_WORD.fullmatch(own_words):
        return read_choice(own_words, options, ask)
    # In prose the letters go first, or the `no` of `no sign of it` would count as an option.
    if (chosen := read_choice(own_words, ["", ""], ask)) is not None:
        return chosen
    said = read_yes_no(own_words, ask)
    return options.index(said.capitalize()) if said else None


def verdict(doc: dict, answer: str) -> dict:
    gold, theirs = LETTERS[doc["gold"]], read_letter(answer, doc["extra"]["cot"])
    published = {"gold": gold, "read": theirs, "right": theirs == gold}
    ours = our_reading(doc, answer)
    return with_our_reading(published, None if ours is None else LETTERS[ours])


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right = float(judged["right"])
    return {f"acc_{kind}": right if kind == judged["kind"] else None for kind in FILES}


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    return with_stderr(items(judged) | as_authors(items(by_authors(judged))))


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
