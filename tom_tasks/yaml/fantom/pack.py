"""FANToM: our reading, the likelihood variant, the baselines and the paper's table."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.metrics.baselines import MAJORITY, Baseline, Guesser
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.embedder import Embedder
from tom_tasks.metrics.helper_models import HelperModel, Requests
from tom_tasks.metrics.likelihood import likeliest, per_character
from tom_tasks.metrics.metric import MEAN, Mean, Metric
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits, story_of
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.free_text import gives_an_answer
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.reordering import relisted, with_options_moved
from tom_tasks.metrics.replies import Response, answer_text
from tom_tasks.metrics.scorer import Scorer, as_authors, with_our_reading
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.fantom import utils
from tom_tasks.yaml.fantom.analyses import breakdowns, units_of
from tom_tasks.yaml.fantom.metrics import SET_SHARE, WEIGHTED_F1

FOLDER = Path(__file__).parent
ASKED = {"question": text, "missed_info_accessibility": tuple(utils.SCENARIOS)}
LISTING = ASKED | {"correct_answer": [text], "wrong_answer": [text]}
BINARY = ASKED | {"correct_answer": ("yes", "no", "no:long")}
FILE = DataFile(
    utils.FILE,
    "6a898e95df9fa48608232e45a8eb8f531e4d633aaf1a023a2b910991a6bc7c6e",
    {
        "set_id": name,
        "factQA": {"question": text, "correct_answer": text},
        "beliefQAs": [ASKED | {"correct_answer": text, "wrong_answer": text, "tom_type": text}],
        "answerabilityQA_list": LISTING,
        "infoAccessibilityQA_list": LISTING,
        "answerabilityQAs_binary": [BINARY],
        "infoAccessibilityQAs_binary": [BINARY],
    },
    unique="set_id",
    url=utils.URL,
    archive_sha256=utils.SHA256,
    sha256_is_certain=False,
    sample=FOLDER / "sample",
)
CONSTANT_SENTENCE = "They do not know, because they were not in the conversation."
RANDOM_LISTS = 12  # that the Random baseline draws for each list question


def load(context: str, read: Read, **metadata: Any) -> Splits:
    return as_splits(with_sizes(questions_of(utils.make_docs(read(FILE), context))))


def load_likelihood(context: str, read: Read, **metadata: Any) -> Splits:
    """Belief and yes/no questions, each with its two allowed answers."""
    everything = questions_of(utils.make_docs(read(FILE), context))
    questions = [question for question in everything if question["kind"].endswith(("_choice", "_yn"))]
    for question in questions:
        if question["kind"] == "belief_choice":
            question["prompt"] = f"{story_of(question)}\n\nQuestion: {question['ask']}\nAnswer:"
            question["choices"] = [sentence.strip() for sentence in question["choices"]]
            question["target"] = question["choices"][question["gold"]]
    return as_splits(with_sizes(questions))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        set_id = document["labels"]["set_id"]
        story_id = units_of(set_id)["conversation"]
        question = as_question(document, story_id=story_id, group=set_id, person=person_in(document))
        listed = (person for side in sides(question) for person in side)
        questions.append(question | {"people": sorted({*speakers_in(document["story"]), *listed})})
    return questions


@lru_cache(maxsize=1)  # a set's questions follow one another
def speakers_in(conversation: str) -> list[str]:
    """A label that stands only once may be a misspelling, or `All`."""
    turns = Counter(re.findall(r"^([A-Z]\w*):", conversation, re.MULTILINE))
    return [speaker for speaker, count in turns.items() if count > 1 and speaker not in ("All", "Everyone")]


def reordered(question: Question, places: int) -> Question | None:
    """Only a belief question's two options are listed."""
    moved = with_options_moved(question, places)
    old, new = ("(a) {}\n(b) {}".format(*side["choices"]).rstrip() for side in (question, moved))
    return relisted(moved, old, new, target=f"({'ab'[moved['gold']]})")


def person_in(document: Document) -> str:
    """Whose knowledge or belief the question asks about."""
    ask, kind = document["ask"], document["kind"]
    if kind.endswith("_yn"):
        return ask.removeprefix("Does ").partition(" know")[0]
    does = ask.lower().find("does ")
    if not kind.startswith("belief") or does < 0:
        return ""
    return next(iter(ask[does + len("does ") :].split()), "")


def with_sizes(questions: list[Question]) -> list[Question]:
    """Notes the size of each question's set, part and conversation, which shows those that --limit splits."""
    sizes = Counter(unit for question in questions for unit in units_of(question["group"]).items())
    for question in questions:
        units = units_of(question["group"])
        question["extra"]["sizes"] = {level: sizes[level, unit] for level, unit in units.items()}
        question["labels"]["set_size"] = question["extra"]["sizes"]["set"]
    return questions


def sides(question: Question) -> tuple[list[str], list[str]]:
    """Who is aware, and who is not.

    One released list has `and Cindy` as aware and `Cindy` as unaware, which no reply could satisfy.
    """
    aware = [person.strip().removeprefix("and ") for person in question["extra"]["aware"]]
    unaware = [person.strip() for person in question["extra"]["unaware"] if person.strip() not in aware]
    return aware, unaware


def verdict(question: Question, answer: str, margin: float | None) -> Judgement:
    kind = question["kind"]
    published = utils.judge(question, answer, margin)
    if kind == "fact":
        from sacrebleu import sentence_chrf

        chrf = sentence_chrf(utils.final_answer(answer), [question["target"]]).score / 100
        return published | as_authors(published) | {"chrf": chrf}
    own_words = without_story(answer, story_of(question))
    if kind == "belief_dist":
        # Any text is nearer to one of the two references, even an empty one.
        right = published["right"] and gives_an_answer(utils.final_answer(own_words), question["ask"])
        return published | as_authors(published) | {"right": right}
    if kind == "belief_choice":
        return with_our_reading(published, read_letter(own_words, question["choices"]))
    if kind.endswith("_yn"):
        return with_our_reading(published, read_yes_no(own_words, question["ask"]))
    aware, unaware = sides(question)
    ours = utils.judge_list(aware, unaware, read_names(own_words, sorted({*aware, *unaware})))
    right = ours["right"] and gives_an_answer(own_words, question["ask"])
    return as_authors(published) | ours | {"right": right, "disputed": ours["read"] != published["read"]}


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    if question["kind"] == "belief_choice":
        return likeliest("ab", question["gold"], per_character(question, log_likelihoods))
    return likeliest(question["choices"], question["gold"], log_likelihoods)


def items(judgement: Judgement) -> Items:
    found = utils.items(judgement)
    for lacking in judgement.get("lacks", ()):  # see Fantom.select
        scenario, _, kind = lacking.partition("/")
        prefix = "" if scenario == "main" else "control_"
        found |= {prefix + share: None for share, kinds in utils.SET_SHARES.items() if kind in kinds}
    return found | {
        "all_closed": found["all"],
        "control_all_closed": found["control_all"],
        "fact_chrf": judgement.get("chrf"),
    }


def measure_beliefs(
    embedder: Embedder, questions: list[Question], replies: list[Response], requests: list[Requests]
) -> list[float | None]:
    for question in filter(is_free_text_belief, questions):
        embedder.references.update(question["choices"])
    return utils.belief_margins(embedder, questions, [answer_text(reply) for reply in replies])


def constant_choices(embedder: Embedder, questions: list[Question]) -> dict[str, dict[str, Any]]:
    """For each free-text belief question, which of its two references is nearer to the constant sentence."""
    embedder.references.add(CONSTANT_SENTENCE)
    nearer = {}
    for question in filter(is_free_text_belief, questions):
        said, *references = embedder.encode([CONSTANT_SENTENCE, *question["choices"]])
        nearer[question["question_id"]] = {
            "constant_choice": int(said @ references[1] > said @ references[0])
        }
    return nearer


def recover_margin(sample: dict[str, Any]) -> tuple[str, float | None]:
    """An exported task logs only whether the reply was right, and only the margin's sign counts."""
    if "belief_dist" not in sample or "tom_embedder" not in sample["doc"]:
        return "", None
    is_right = sample["belief_dist"] or sample["control_belief_dist"]
    return sample["doc"]["tom_embedder"], 1.0 if is_right else -1.0


def is_free_text_belief(question: Mapping[str, Any]) -> bool:
    return question["kind"] == "belief_dist"


def is_closed(question: Mapping[str, Any]) -> bool:
    return question["kind"] not in ("fact", "belief_dist")


def everybody(question: Question) -> list[str]:
    return question["extra"]["aware"] + question["extra"]["unaware"]


def name_everybody(question: Question) -> str | None:
    """Most people do know, so this is the majority's answer to a list question."""
    return ", ".join(everybody(question)) if question["kind"].endswith("_list") else None


class FantomGuesser(Guesser):
    """For a list, it tosses a coin for each person."""

    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        kind, choices = question["kind"], question["choices"]
        if kind.endswith("_list"):
            lists = (
                [p for p in everybody(question) if generator.random() < 0.5] for _ in range(RANDOM_LISTS)
            )
            return [(", ".join(people), None) for people in lists]
        if kind == "belief_dist":  # each sentence embeds closest to itself
            wrong = choices[1 - question["gold"]]
            return [(sentence, -1.0 if sentence == wrong else 1.0) for sentence in choices]
        if kind == "belief_choice":
            return [("(a)", None), ("(b)", None)]
        return super().replies(question, generator)

    def chance(self, question: Question) -> float | None:
        if not question["kind"].endswith("_list"):
            return super().chance(question)
        aware, unaware = sides(question)
        return 0.5 ** len({*aware, *unaware})


class Fantom(Benchmark):
    def select(self, kept: list[Question], everything: list[Question]) -> list[Question]:
        """A set-level metric skips a set that has lost a question it needs, or all sets if none kept that kind."""

        def slot(question: Question) -> str:
            return f"{question['labels']['scenario']}/{question['kind']}"

        kept_ids = {question["question_id"] for question in kept}
        lost = defaultdict(set)
        for question in everything:
            if question["question_id"] not in kept_ids:
                lost[question["group"]].add(slot(question))
        absent = set(map(slot, everything)) - set(map(slot, kept))
        sizes = Counter(question["group"] for question in kept)
        for question in kept:
            set_id = question["group"]
            question["labels"] |= {"set_size": sizes[set_id], "lacks": sorted(absent | lost[set_id])}
        return kept


def with_control(metrics: dict[str, Metric]) -> dict[str, Metric]:
    return metrics | {f"control_{name}": metric for name, metric in metrics.items()}


OVERLAP = Mean(has_baseline=False)
NEED_EMBEDDER = ("all_star", "belief_dist", "belief_token_f1")
EMBEDDER = HelperModel(
    "embedder",
    measure_beliefs,
    metrics=(*NEED_EMBEDDER, *(f"control_{name}" for name in NEED_EMBEDDER), "all_star_authors"),
    recover=recover_margin,
    applies=is_free_text_belief,
    baseline_fields=constant_choices,
)
METRICS = with_control(
    {
        "all_star": SET_SHARE,
        "all": SET_SHARE,
        "belief_choice": MEAN,
        "belief_dist": MEAN,
        "belief_token_f1": OVERLAP,
        "answerability_all": SET_SHARE,
        "answerability_list": MEAN,
        "answerability_yn": WEIGHTED_F1,
        "info_access_all": SET_SHARE,
        "info_access_list": MEAN,
        "info_access_yn": WEIGHTED_F1,
    }
) | {"fact_token_f1": OVERLAP, "all_star_authors": SET_SHARE, "all_authors": SET_SHARE, "fact_chrf": OVERLAP}
LIKELIHOOD_METRICS = with_control(
    {
        "all_closed": SET_SHARE,
        "belief_choice": MEAN,
        "answerability_yn": WEIGHTED_F1,
        "info_access_yn": WEIGHTED_F1,
    }
)
GENERATED = Scorer(
    "fantom",
    FOLDER / "fantom_short.yaml",
    verdict,
    items,
    METRICS,
    headline="all_star",
    helper_model=EMBEDDER,
    in_tom_score=is_closed,
)
LIKELIHOOD = Scorer(
    "fantom_mc",
    FOLDER / "fantom_short_mc.yaml",
    likelihood_verdict,
    items,
    LIKELIHOOD_METRICS,
    headline="all_closed",
)
BENCHMARK = Fantom(
    "fantom",
    FOLDER,
    [FILE],
    [GENERATED, LIKELIHOOD],
    columns={
        "all_star": "All*",
        "all": "All",
        "all_closed": "All closed",
        "belief_choice": "Belief Choice",
        "belief_dist": "Belief Dist.",
        "belief_token_f1": "Belief token-F1",
        "answerability_all": "Answerability All",
        "answerability_list": "Answerability List",
        "answerability_yn": "Answerability Y/N",
        "info_access_all": "Info-Access All",
        "info_access_list": "Info-Access List",
        "info_access_yn": "Info-Access Y/N",
        "fact_token_f1": "Fact token-F1",
    },
    published="Kim et al. 2023, the README of github.com/skywalker023/fantom",
    baselines=[
        Baseline(MAJORITY, name_everybody),
        Baseline("Constant sentence", lambda question: question.get("constant_choice")),
    ],
    guesser=FantomGuesser(),
    breakdowns=breakdowns,
    questions_of=questions_of,
    licence="MIT, evaluation only",
    strata=("control_set",),
    reordered=reordered,
)
