"""MMToM-QA, text only (Jin et al. 2024)."""

import re
from typing import Literal

from tom_tasks.questions.question import Question, make_question, number_repeats, short_hash
from tom_tasks.utils.records import Record
from tom_tasks.utils.releases import DataFile

COMMIT = "cba94f39369828bf6f6173d3b8fd36f128fa0926"
FILES = (
    DataFile(
        "mmtom_qa",
        "questions.json",
        sha256="54a6b908f793f660554f31bc60ae04d58c289f057229f50f74ed696589c45ede",
        url=f"https://raw.githubusercontent.com/chuanyangjin/MMToM-QA/{COMMIT}/Benchmark/questions.json",
    ),
)
TYPES = ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")
# The authors end theirs with a space, which spoils a base model's tokenization.
ENDINGS = {
    "direct": "\nAnswer:",
    "cot": '\nReason step by step before answering. End with "Answer: a" or "Answer: b".',
}


def build(rows: list[Record], style: Literal["direct", "cot"] = "direct") -> list[Question]:
    return number_repeats([_question(row, ENDINGS[style]) for row in rows])


def _question(row: Record, ending: str) -> Question:
    text, question_type, episode = (
        row.text("question"),
        row.one_of("question_type", TYPES),
        row.name("episode"),
    )
    story, marker, ask = text.rpartition("Question:")
    first, _, second = ask.partition("(a)")[2].partition("(b)")
    actor = re.search(r"Actions taken by (\w+)", text)
    return make_question(
        f"mmtom_qa/{episode}/{short_hash(text)}",
        episode,
        "belief" if question_type.startswith("1") else "goal",
        story=story.rstrip() if marker else text,
        prompt=text + ending,
        ask=ask.strip(),
        target=row.one_of("answer", ("a", "b")),
        choices=["a", "b"],
        person=actor[1] if actor else "",
        labels={"type": question_type},
        extra={"statements": [first.strip(), second.partition("Please respond")[0].strip()]},
    )
