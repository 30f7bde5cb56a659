"""OpenToM (Xu et al. 2024). The prompt strings are the authors'."""

import re
from difflib import get_close_matches
from typing import Literal

from tom_tasks.questions.question import Question, make_question
from tom_tasks.utils.records import Record
from tom_tasks.utils.releases import DataFile

# This commit corrected 1,330 fine-location labels; the repository's opentom.json is older.
COMMIT = "3f22b66276b2d7ca5fe573c28c79cc0d077aafc5"
BASE_URL = f"https://raw.githubusercontent.com/seacowx/OpenToM/{COMMIT}/data/opentom_data/"
CHECKSUMS = {
    "meta_data.json": "db3a568059c665fcf924f67af00d77bcce8a6a587b034fa0476b954a66e259c8",
    "meta_data_long.json": "6008fed8ef8f195a20a239356425278d50a7e2a54cab6b4685730c2140f199d4",
    "location_cg_fo.json": "4486b3a7dcc029c3e2c05a242d9e6f2e8175a08590253c4ebecc228fe4b394da",
    "location_cg_so.json": "ef3a711096b660a3a23bf9103d1a2b9babf9b57ed516f233d46f65fd8079f2b3",
    "location_fg_fo_new.json": "957b153a8dd55aa1495a82bda59397004bbf83c87c1039bd917ee6d02f7f29c2",
    "location_fg_so_new.json": "cddb5437c2697be99ce3642240b96af513f69ee06be7fe975b5ce02f8bfcfeb8",
    "multihop_fo.json": "fcd394c8aa4d080d0d5a8298dd62504dea7435935db7c7887792cd623f6dc121",
    "multihop_so.json": "f7fdc822dc5cc806b07735013a89a2e1879484010661523defbdcd8ef13d9561",
    "attitude.json": "8c1d0cdd68d60ea6534700ae3d67436fb9a5b6c9cfab84c0d70185c9222e4047",
}
_PINNED = [DataFile("opentom", name, sha256, "by_id", BASE_URL + name) for name, sha256 in CHECKSUMS.items()]
FILES = (_PINNED[0], *_PINNED[2:])
LONG_FILES = (_PINNED[1], *_PINNED[2:])
# What each question file holds, in the order above.
FAMILIES = [
    ("loc_coarse", "1st"),
    ("loc_coarse", "2nd"),
    ("loc_fine", "1st"),
    ("loc_fine", "2nd"),
    ("multihop", "1st"),
    ("multihop", "2nd"),
    ("attitude", ""),
]

PREAMBLE = "Read and comprehend the following short story. Then, answer the question that follows."
LABELS = {
    "loc_coarse": ["Yes", "No"],
    "fullness": ["more full", "equally full", "less full"],
    "accessibility": ["more accessible", "equally accessible", "less accessible"],
    "attitude": ["positive", "neutral", "negative"],
}
INSTRUCTIONS = {
    "loc_coarse": ' Answer the question with "Yes" or "No".',
    "loc_fine": "",
    "fullness": ' Answer with "more full", "equally full", or "less full".',
    "accessibility": ' Answer with "more accessible", "equally accessible", or "less accessible".',
    "attitude": ', assuming that you observed the action? Answer with "positive", "neutral", or "negative".',
}
NO_EXPLANATION = "Answer the question without any explanation."
CLOSINGS = {"loc_coarse": "Do not give any explanation.", "attitude": "Answer without any explanation."}
STEP_BY_STEP = "Reason step by step before answering. Write the answer in the end."

Style = Literal["direct", "cot", "likelihood"]


def build(
    stories: Record, *question_files: Record, narrative: str = "narrative", style: Style = "direct"
) -> list[Question]:
    plots = {story_id: stories.record(story_id) for story_id in stories.fields}
    return [
        _question(story_id, story, narrative, family, order, index, qa, style)
        for story_id, story in plots.items()
        for (family, order), file in zip(FAMILIES, question_files, strict=True)
        for index, qa in enumerate(file.records(story_id))
    ]


def _question(
    story_id: str,
    story: Record,
    narrative: str,
    family: str,
    order: str,
    index: int,
    qa: Record,
    style: Style,
) -> Question:
    plot, text, ask = story.record("plot_info"), story.text(narrative), qa.text("question")
    kind = family
    if family == "multihop":
        kind = "fullness" if "fullness" in ask else "accessibility"
    if kind == "loc_fine":
        choices = [_place_name(plot.text("original_place")), _place_name(plot.text("move_to_place"))]
        target = _gold_place(qa, choices)
    else:
        choices, target = LABELS[kind], qa.one_of("answer", LABELS[kind])

    stem = ask.partition("?")[0].strip() if kind == "attitude" else ask
    closing = STEP_BY_STEP if style == "cot" else CLOSINGS.get(kind, NO_EXPLANATION)
    prompt = f"{PREAMBLE}\n\n{text}\n\nQuestion: {stem}{INSTRUCTIONS[kind]} {closing}"
    roles = {plot.text("mover"): "mover", plot.text("observer"): "observer"}
    viewer = re.match(r"From (.+?)'s? perspective|As (.+?),", ask)
    person = (viewer[1] or viewer[2]) if viewer else ""
    scored_under = f"{family}_{order}" if order else family
    return make_question(
        f"opentom/{story_id}/{scored_under}/{index}",
        story_id,
        kind,
        story=text,
        prompt=prompt + "\nAnswer:" if style == "likelihood" else prompt,
        ask=ask,
        target=target,
        choices=choices,
        person=person if person in roles else "",
        labels={"family": scored_under, "order": order, "role": roles.get(person, "narrator")},
    )


def _gold_place(qa: Record, places: list[str]) -> str:
    """In two released stories it differs from its place, by an article or by one letter."""
    gold = _place_name(qa.text("answer"))
    for spelling in (str.lower, lambda name: re.sub(r"^(?:an?|the) ", "", name.lower())):
        names = list(map(spelling, places))
        if close := get_close_matches(spelling(gold)[:200], names, n=1, cutoff=0.95):
            return places[names.index(close[0])]
    raise qa.error("answer", f"one of the story's two places, {places[0]!r} or {places[1]!r}")


def _place_name(name: str) -> str:
    return name.replace("_", " ").replace('"', "").strip(" .")
