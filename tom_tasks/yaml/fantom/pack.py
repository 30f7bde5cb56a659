"""FANToM: our reading, the likelihood variant, baselines and the paper's table."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, each_choice
from tom_tasks.metrics.instruments import Instrument
from tom_tasks.metrics.question import Question, as_splits, story_of
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.free_text import gives_an_answer
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.scorer import Scorer, as_authors, chosen, with_our_reading
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.fantom import utils
from tom_tasks.yaml.fantom.analyses import breakdowns

FOLDER = Path(utils.__file__).parent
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
        **{f"{family}QA_list": LISTING for family in ("answerability", "infoAccessibility")},
        **{f"{family}QAs_binary": [BINARY] for family in ("answerability", "infoAccessibility")},
    },
    unique="set_id",
    url=utils.URL,
    archive_sha256=utils.SHA256,
    sha256_is_certain=False,
)
RANDOM_LISTS = 12


def load_likelihood(context: str, **metadata: Any) -> dict[str, Any]:
    """Belief and yes/no questions, each with its two allowed answers."""
    everything = utils.load(context, **metadata)["test"].to_list()
    questions = [question for question in everything if question["kind"].endswith(("_choice", "_yn"))]
    for question in (question for question in questions if question["kind"] == "belief_choice"):
        question["prompt"] = f"{story_of(question)}\n\nQuestion: {question['ask']}\nAnswer:"
        question["choices"] = [sentence.strip() for sentence in question["choices"]]
        question["target"] = question["choices"][question["gold"]]
    return as_splits(utils.with_sizes(questions))


def after_selection(kept: list[Question], everything: list[Question]) -> list[Question]:
    """A set-level score skips a set that has lost a question it needs, or all sets if none kept that kind."""

    def slot(question: Question) -> str:
        return f"{question['labels']['scenario']}/{question['kind']}"

    ids, sizes, lost = ({q["question_id"] for q in kept}, Counter(q["group"] for q in kept), defaultdict(set))
    for question in (question for question in everything if question["question_id"] not in ids):
        lost[question["group"]].add(slot(question))
    absent = set(map(slot, everything)) - set(map(slot, kept))
    for question in kept:
        question["labels"] |= {
            "set_size": sizes[question["group"]],
            "lacks": sorted(absent | lost[question["group"]]),
        }
    return kept


def sides(question: Question) -> tuple[list[str], list[str]]:
    """One released list has `and Cindy` as aware and `Cindy` as unaware, which no reply can satisfy."""
    aware = [person.strip().removeprefix("and ") for person in question["extra"]["aware"]]
    return aware, [person.strip() for person in question["extra"]["unaware"] if person.strip() not in aware]


def verdict(question: Question, answer: str, margin: float | None) -> Judgement:
    published, kind = utils.judge(question, answer, margin), question["kind"]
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
        return chosen("ab", question["gold"], log_likelihoods, question["choices"])
    return chosen(question["choices"], question["gold"], log_likelihoods)


def items(judgement: Judgement) -> Items:
    found = utils.items(judgement)
    for scenario, _, kind in (slot.partition("/") for slot in judgement.get("lacks", ())):
        prefix = "" if scenario == "main" else "control_"
        found |= {prefix + share: None for share, kinds in utils.SET_SHARES.items() if kind in kinds}
    closed = {f"{prefix}all_closed": found[f"{prefix}all"] for prefix in ("", "control_")}
    return found | closed | {"fact_chrf": judgement.get("chrf")}


def measure_beliefs(
    embedder: Any, questions: list[Question], replies: list[str], _requests: Any
) -> list[Any]:
    embedder.references.update(said for q in questions if q["kind"] == "belief_dist" for said in q["choices"])
    return utils.belief_margins(embedder, questions, list(map(answer_text, replies)))


def recover_margin(sample: dict[str, Any]) -> tuple[str, float | None]:
    """Only its sign counts."""
    if "belief_dist" not in sample or "tom_embedder" not in sample["doc"]:
        return "", None
    return sample["doc"]["tom_embedder"], 1.0 if sample["belief_dist"] or sample[
        "control_belief_dist"
    ] else -1.0


def people(question: Question) -> list[str]:
    return question["extra"]["aware"] + question["extra"]["unaware"]


def guesses(question: Question, generator: Random) -> list[tuple[str, Any]]:
    kind, choices = question["kind"], question["choices"]
    if kind.endswith("_list"):
        return [
            (", ".join(p for p in people(question) if generator.random() < 0.5), None)
            for _ in range(RANDOM_LISTS)
        ]
    if kind == "belief_dist":  # each sentence embeds closest to itself
        return [(said, 1.0 if said != choices[1 - question["gold"]] else -1.0) for said in choices]
    return [("(a)", None), ("(b)", None)] if kind == "belief_choice" else each_choice(question, generator)


def chances(question: Question) -> dict[str, float]:
    if not question["kind"].endswith("_list"):
        return {}
    aware, unaware = sides(question)
    return {"Random": 0.5 ** len({*aware, *unaware})}


def is_closed(labels: Mapping[str, Any]) -> bool:
    return labels["kind"] not in ("fact", "belief_dist")


NEED_EMBEDDER = (
    *(prefix + metric for prefix in ("", "control_") for metric in utils.NEED_EMBEDDER),
    "all_star_authors",
)
EMBEDDER = Instrument(
    "embedder", measure_beliefs, NEED_EMBEDDER, recover_margin, lambda q: q["kind"] == "belief_dist"
)
GENERATED = Scorer(
    "fantom",
    FOLDER / "fantom_short.yaml",
    verdict,
    items,
    "all_star",
    instrument=EMBEDDER,
    in_tom_score=is_closed,
)
LIKELIHOOD = Scorer("fantom_mc", FOLDER / "fantom_short_mc.yaml", likelihood_verdict, items, "all_closed")
BENCHMARK = Benchmark(
    "fantom",
    FOLDER,
    [FILE],
    [GENERATED, LIKELIHOOD],
    exported=["fantom_short", "fantom_full"],
    columns={
        "all_star": "All*", "all": "All", "all_closed": "All closed",
        "belief_choice": "Belief Choice", "belief_dist": "Belief Dist.", "belief_token_f1": "Belief token-F1",
        "answerability_all": "Answerability All", "answerability_list": "Answerability List",
        "answerability_yn": "Answerability Y/N", "info_access_all": "Info-Access All",
        "info_access_list": "Info-Access List", "info_access_yn": "Info-Access Y/N",
        "fact_token_f1": "Fact token-F1",
    },
    published="Kim et al. 2023, the README of github.com/skywalker023/fantom",
    guesses=guesses,
    chances=chances,
    policies={"Majority": lambda q: ", ".join(people(q)) if q["kind"].endswith("_list") else None},  # most do know
    no_baseline=("token_f1", "chrf"),
    breakdowns=breakdowns,
    after_selection=after_selection,
    open_prompt=lambda prompt: prompt.removesuffix("Answer:"),
)  # fmt: skip
