"""FANToM (Kim et al. 2023). The prompt strings are the authors'."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from tom_tasks.questions.question import Question, make_question, story_of
from tom_tasks.utils.records import Record
from tom_tasks.utils.releases import DataFile

FILES = (
    DataFile(
        "fantom",
        "fantom_v1.json",
        sha256="6a898e95df9fa48608232e45a8eb8f531e4d633aaf1a023a2b910991a6bc7c6e",
        url="https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz",
        archive_sha256="1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4",
        sha256_is_certain=False,
    ),
)
OPTION_ORDER_SEED = 99  # the authors'
SCENARIOS = {"inaccessible": "main", "accessible": "control"}

Context = Literal["short", "full"]


def build(rows: list[Record], context: Context) -> list[Question]:
    option_order = random.Random(OPTION_ORDER_SEED)
    sets: dict[str, list[Question]] = {}
    for row in rows:
        if row.name("set_id") in sets:
            raise row.error("set_id", "an id that no earlier row has")
        members = sets[row.name("set_id")] = list(_SetBuilder(row, context).questions(option_order))
        all_control = all(question["labels"]["scenario"] != "main" for question in members)
        for question in members:
            question["labels"]["control_set"] = all_control
    return _with_sizes([question for members in sets.values() for question in members])


def build_likelihood(rows: list[Record], context: Context) -> list[Question]:
    """Belief and yes/no questions, each with its two allowed answers."""
    questions = [q for q in build(rows, context) if q["kind"].endswith(("_choice", "_yn"))]
    for question in questions:
        if question["kind"] == "belief_choice":
            question["prompt"] = f"{story_of(question)}\n\nQuestion: {question['ask']}\nAnswer:"
            question["choices"] = [sentence.strip() for sentence in question["choices"]]
            question["target"] = question["choices"][question["gold"]]
    return _with_sizes(questions)


def units_of(set_id: str) -> dict[str, str]:
    """A set id is conversation-part-set."""
    return {
        "set": set_id,
        "part": set_id.rpartition("-")[0] or set_id,
        "conversation": set_id.partition("-")[0],
    }


def _with_sizes(questions: list[Question]) -> list[Question]:
    """Each question carries the size of its units, so that one cut short by a limit can be told."""
    sizes = Counter(unit for question in questions for unit in units_of(question["group"]).items())
    for question in questions:
        question["extra"]["sizes"] = {unit[0]: sizes[unit] for unit in units_of(question["group"]).items()}
        question["labels"]["set_size"] = question["extra"]["sizes"]["set"]
    return questions


def _scenario(qa: Record) -> str:
    return SCENARIOS[qa.one_of("missed_info_accessibility", SCENARIOS)]


class _SetBuilder:
    def __init__(self, row: Record, context: Context) -> None:
        self.row = row
        self.full = context == "full"
        self.story = row.text(f"{context}_context").strip()
        self.set_id = row.name("set_id")

    def questions(self, option_order: random.Random) -> Iterator[Question]:
        fact = self.row.record("factQA")
        ask, answer = fact.text("question"), fact.text("correct_answer")
        yield self._question("fact", 0, ask, f"Question: {ask}\nAnswer:", "fact", target=answer)
        for index, qa in enumerate(self.row.records("beliefQAs")):
            yield from self._beliefs(index, qa, right_is_second=option_order.choice([True, False]))
        yield from self._family("answerability", "answerability", f"Target: {ask}")
        yield from self._family("info_access", "infoAccessibility", f"Information: {ask} {answer}")

    def _beliefs(self, index: int, qa: Record, right_is_second: bool) -> Iterator[Question]:
        ask, right, wrong = qa.text("question"), qa.text("correct_answer"), qa.text("wrong_answer")
        first, second = (wrong, right) if right_is_second else (right, wrong)
        after_does = ask[ask.lower().find("does ") + 5 :].split() if "does " in ask.lower() else []
        shared: dict[str, Any] = {
            "scenario": _scenario(qa),
            "tom_type": qa.text("tom_type"),
            "person": after_does[0] if after_does else "",
            "choices": [first, second],
            "gold": int(right_is_second),
        }
        yield self._question("belief_dist", index, ask, f"Question: {ask}\nAnswer:", target=right, **shared)
        tail = f"Question: {ask}\n(a) {first}\n(b) {second.rstrip()}\n\nChoose an answer from above:"
        letter = "(b)" if right_is_second else "(a)"
        yield self._question("belief_choice", index, ask, tail, target=letter, **shared)

    def _family(self, family: str, field: str, lead: str) -> Iterator[Question]:
        qa = self.row.record(f"{field}QA_list")
        ask, aware, unaware = qa.text("question"), qa.texts("correct_answer"), qa.texts("wrong_answer")
        # The full context shows people whom the short one lacks, so a control question can turn main.
        scenario = "main" if self.full and unaware else _scenario(qa)
        tail, target = f"{lead}\nQuestion: {ask}\nAnswer:", ", ".join(aware) or "Nobody"
        yield self._question(f"{family}_list", 0, ask, tail, scenario, (aware, unaware), target=target)

        qas = self.row.records(f"{field}QAs_binary")
        answers = [qa.one_of("correct_answer", ("yes", "no", "no:long")) for qa in qas]
        for index, (qa, answer) in enumerate(zip(qas, answers, strict=True)):
            if self.full:
                scenario = _scenario(qas[0]) if set(answers) == {"yes"} else "main"
            elif answer == "no:long":
                continue
            else:
                scenario = _scenario(qa)
            ask = qa.text("question")
            yield self._question(
                f"{family}_yn",
                index,
                ask,
                f"{lead}\nQuestion: {ask} Answer yes or no.\nAnswer:",
                scenario,
                target=answer.removesuffix(":long"),
                choices=["yes", "no"],
                person=ask.removeprefix("Does ").partition(" know")[0],
            )

    def _question(
        self,
        kind: str,
        index: int,
        ask: str,
        tail: str,
        scenario: str,
        people: tuple[list[str], list[str]] = ([], []),
        tom_type: str = "",
        **fields: Any,
    ) -> Question:
        return make_question(
            f"fantom/{self.set_id}/{kind}/{index}",
            units_of(self.set_id)["conversation"],
            kind,
            group=self.set_id,
            story=self.story,
            prompt=f"{self.story}\n\n{tail}",
            ask=ask,
            labels={"set_id": self.set_id, "scenario": scenario, "tom_type": tom_type},
            extra={"aware": people[0], "unaware": people[1]},
            **fields,
        )
