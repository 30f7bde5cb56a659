"""Our reading of what capable models really replied, against model-labelled readings."""

import json
from collections import Counter

from tests.support import SHARED, needs_shared
from tom_tasks.metrics.readers.labels import read_label
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.replies import answer_text


def our_reading(row):
    text, options, question = answer_text(row["reply"]), row["options"], row["question"]
    if row["kind"] == "place":
        place = read_place(text, options, question, row.get("rooms") or ())
        return place if place in options else None  # a room is no option
    if row["kind"] == "names":
        return sorted(read_names(text, options))
    if row["kind"] == "letter":
        return read_letter(text, options)
    return read_label(text, options, question) if row["kind"] == "label" else read_yes_no(text, question)


@needs_shared
def test_real_replies_are_read_as_labelled():
    asked, right, wrong = Counter(), Counter(), 0
    for row in map(json.loads, (SHARED / "replies/real_replies.jsonl").read_text().splitlines()):
        labelled = sorted(row["reading"] or []) if row["kind"] == "names" else row["reading"]
        ours = our_reading(row)
        asked[row["sample"]] += 1
        right[row["sample"]] += ours == labelled
        wrong += bool(ours) and ours != labelled
    print(f"right: {dict(right)} of {dict(asked)}; a wrong option: {wrong}")
    assert asked == {"random": 350, "hard": 86}
    assert right["random"] >= 349
    assert right["hard"] >= 80
    assert wrong <= 2
