"""ExploreToM (Sclar et al. 2025): the released sample, or any rows with its columns."""

import re
from functools import lru_cache
from typing import Literal

from tom_tasks.questions.question import Question, make_question, number_repeats, short_hash
from tom_tasks.utils.records import Record
from tom_tasks.utils.releases import DataFile

FILES = (
    DataFile(
        "exploretom",
        "ExploreToM-data-sample.csv",
        sha256="f8462b1a2199819a2baef5ab321b7b9240249fe229b94c86d8d06c2c47fc448b",
        shape="csv",
        hub_repo="facebook/ExploreToM",
        hub_revision="a4ac6f257e0034945f829716047ae6306dc625a0",
    ),
)
ORDERS = {"1": "1st", "2": "2nd", "-1": "factual"}
CLOSED_ANSWERS = {"yes_no": ["yes", "no"], "knowledge": ["knows about it", "does not know about it"]}
ROOM = re.compile(
    r"(?:\b[A-Z]\w* (?:entered|left)|also located in) the ([^.,]+)|to the ([^.,]+), leaving the"
)
CONTAINER = re.compile(r".* to the ([^.,]+), which is also located")

Story = Literal["story_structure", "infilled_story"]


def build(rows: list[Record], story: Story = "story_structure", likelihood: bool = False) -> list[Question]:
    """`utils.records.as_rows` turns plain dicts into `rows`."""
    return number_repeats([_question(row, story, likelihood) for row in rows])


@lru_cache(maxsize=1024)
def places_in(structure: str) -> dict[str, list[str]]:
    """The rooms and containers that a story names, in order of first mention."""
    sentences = structure.split(". ")
    rooms = [entered or carried_to for entered, carried_to in ROOM.findall(structure)]
    containers = [found[1] for sentence in sentences if (found := CONTAINER.match(sentence))]
    return {"room": list(dict.fromkeys(rooms)), "container": list(dict.fromkeys(containers))}


def _question(row: Record, story_column: Story, likelihood: bool) -> Question:
    story, ask, story_id = row.text(story_column), row.text("question"), row.name("sprop=global_idx")
    places = places_in(row.text("story_structure"))
    if asked := re.match(r"In which (room|container)\b", ask):
        kind, choices = asked[1], places[asked[1]]
    else:
        kind = "knowledge" if "(knows about it" in ask else "yes_no"
        choices = CLOSED_ANSWERS[kind]
    order = ORDERS[row.one_of("qprop=nth_order", ORDERS)]
    # The release flags every factual question as interesting.
    interesting = row.one_of("qprop=non_unique_mental_state", ("true", "false")) == "true"
    return make_question(
        f"exploretom/{story_id}/{short_hash(ask)}",
        story_id,
        kind,
        story=story,
        prompt=f"{story}\n{ask} Short Answer." + ("\nAnswer:" if likelihood else ""),
        ask=ask,
        target=row.one_of("expected_answer", choices),
        choices=choices,
        labels={
            "order": order,
            "interesting": interesting and order != "factual",
            "story_type": str(row.fields.get("param=story_type") or ""),
        },
        extra={"other_places": places["container" if kind == "room" else "room"]},
    )
