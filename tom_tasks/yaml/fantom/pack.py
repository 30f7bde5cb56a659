"""FANToM: our reading, the likelihood variant, the baselines and the paper's table."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.metrics.baselines import MAJORITY, Baseline, Guesser
from tom_tasks.metrics.benchmark import Benchmark, exported_metrics
from tom_tasks.metrics.helper_models import HelperModel
from tom_tasks.metrics.metric import Mean
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.reordering import relisted, with_options_moved
from tom_tasks.metrics.roles import NO_ROLE, Roles, among, by_position, chosen_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.fantom import authors, beliefs, embedding, utils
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
RANDOM_LISTS = 12  # that the Random baseline draws for each list question


def load(context: str, read: Read, **metadata: Any) -> Splits:
    return as_splits(with_sizes(questions_of(utils.make_docs(read(FILE), context))))


def load_likelihood(context: str, read: Read, **metadata: Any) -> Splits:
    return as_splits(with_sizes(questions_of(utils.likelihood_docs(read(FILE), context))))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        set_id = document["labels"]["set_id"]
        story_id = units_of(set_id)["conversation"]
        question = as_question(document, story_id=story_id, group=set_id, person=utils.person_in(document))
        listed = (person for side in utils.sides(question) for person in side)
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


def with_sizes(questions: list[Question]) -> list[Question]:
    """Notes the size of each question's set, part and conversation, which shows those that --limit splits."""
    sizes = Counter(unit for question in questions for unit in units_of(question["group"]).items())
    for question in questions:
        units = units_of(question["group"])
        question["extra"]["sizes"] = {level: sizes[level, unit] for level, unit in units.items()}
    return questions


def verdict(question: Question, answer: str, margins: beliefs.Margins | None) -> Judgement:
    found = utils.verdict(question, answer, margins)
    if question["kind"] == "fact":
        from sacrebleu import sentence_chrf

        found["chrf"] = sentence_chrf(authors.final_answer(answer), [question["target"]]).score / 100
    return found


def roles(question: Question, judgement: Judgement) -> Roles:
    if question["kind"].endswith("_yn"):
        return by_position(question, judgement)
    if question["kind"] == "belief_choice":
        order = question["labels"]["tom_type"].partition(":")[0]  # the rest may give the control away
        return among(f"belief, {order}", beliefs.stances(question), question, chosen_in(question, judgement))
    # A list's role is its length, so neither naming everybody nor naming nobody pays.
    aware, unaware = map(set, utils.sides(question))
    shown = utils.people_shown(question)
    named = judgement["read"].split(", ") if judgement["read"] else []
    return Roles(
        kind=f"{question['kind']} {len(shown)}/{len(aware | unaware)}",
        gold=str(len(aware)),
        read=str(len(named)) if set(named) <= set(shown) else NO_ROLE,
        alike=math.comb(len(shown), len(aware)),
        right=judgement["right"],
    )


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
            return [(sentence, embedding.margins_if(sentence != wrong)) for sentence in choices]
        if kind == "belief_choice":
            return [("(a)", None), ("(b)", None)]
        return super().replies(question, generator)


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


OVERLAP = Mean(has_baseline=False)
NEED_EMBEDDER = ("all_star", "belief_dist", "belief_token_f1")
EMBEDDER = HelperModel(
    "embedder",
    embedding.measure,
    metrics=(*NEED_EMBEDDER, *(f"control_{name}" for name in NEED_EMBEDDER), "all_star_authors"),
    recover=embedding.recover_margins,
    applies=beliefs.is_free_text_belief,
    baseline_fields=embedding.constant_choices,
)
AGGREGATIONS = {"set_share": SET_SHARE, "weighted_f1": WEIGHTED_F1}
METRICS = exported_metrics(FOLDER / "_default_template_yaml", **AGGREGATIONS)
METRICS |= dict.fromkeys(
    ("belief_token_f1", "control_belief_token_f1", "fact_token_f1", "fact_chrf"), OVERLAP
)
# An export logs these two so that its runs can be scored again. Our judgements hold the margins.
del METRICS["belief_dist_authors"], METRICS["control_belief_dist_authors"]
GENERATED = Scorer(
    "fantom",
    FOLDER / "fantom_short.yaml",
    verdict,
    items,
    METRICS,
    headline="all_star",
    headline_in_words="sets with every answer right (All*)",
    helper_model=EMBEDDER,
    in_tom_score=is_closed,
    main_metrics=("all", "answerability_all", "info_access_all"),
    roles=roles,
)
LIKELIHOOD = Scorer(
    "fantom_mc",
    FOLDER / "fantom_short_mc.yaml",
    utils.likelihood_verdict,
    items,
    exported_metrics(FOLDER / "_likelihood_template_yaml", **AGGREGATIONS),
    headline="all_closed",
    headline_in_words="sets with every closed answer right",
    main_metrics=utils.BY_LIKELIHOOD,
    roles=roles,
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
        Baseline("Constant sentence", embedding.constant_sentence),
    ],
    guesser=FantomGuesser(),
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("fantom_short", "fantom_short_mc", "fantom_full", "fantom_full_mc"),
    title="FANToM",
    licence="MIT, evaluation only",
    strata=("control_set",),
    reordered=reordered,
)
