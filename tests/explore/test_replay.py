"""The tracker against the released sample, and against its own stories read back from text."""

import csv
from collections import Counter

import pytest

from benchmarks.labels.replay import replay
from tests.support import real_data
from tom_tasks.explore.fresh import fresh_rows
from tom_tasks.explore.stories import vocabulary
from tom_tasks.explore.stories.export import STORIES_FILE
from tom_tasks.yaml.exploretom.utils import places_in
from tom_tasks.yaml.exploretom.world import parsing
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Put, Tell
from tom_tasks.yaml.exploretom.world.story import Story


@pytest.fixture(scope="module")
def release():
    with (real_data("exploretom") / STORIES_FILE).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_release_disagrees_only_where_the_docs_say(release):
    replayed = list(replay(release))
    assert len(release) - len(replayed) == 1327 == sum("<state_update>" in r["qprop=params"] for r in release)
    disagreements = Counter(result.row["sprop=global_idx"] for result in replayed if not result.agrees)
    assert disagreements == {"244": 2, "484": 1, "493": 3, "542": 1, "543": 2, "544": 3, "575": 1}
    assert disagreements.total() / len(replayed) < 0.01

    flagged_otherwise = Counter(
        row["sprop=global_idx"]
        for row, _, interesting in replayed
        if interesting is not None and str(interesting) != row["qprop=non_unique_mental_state"]
    )
    assert flagged_otherwise == {"484": 1, "542": 1, "543": 3}


def test_our_wording_and_our_count_of_moves_are_the_releases(release):
    for text, count in {(row["story_structure"], row["param=num_moves"]) for row in release}:
        actions = parsing.parse(text, "object")
        assert Story.of(actions).text.replace(".", "") == text.replace(".", "")
        topics = sum(isinstance(action, Tell) and action.fact.aspect == "topic" for action in actions)
        assert topics + sum(isinstance(action, Put | Carry | Change) for action in actions) == int(count)


def test_our_columns_are_the_releases_and_our_words_are_not(release):
    assert list(fresh_rows(0, 1)[0]) == [*release[0], "format_version"]
    stories = {row["story_structure"] for row in release}
    theirs = {place for story in stories for places in places_in(story).values() for place in places}
    theirs |= {word for story in stories for word in story.split() if word.istitle()}
    subjects = " ".join({row["qprop=params"] for row in release})
    ours = [
        *vocabulary.NAMES,
        *vocabulary.CONTAINERS,
        *(w for t in vocabulary.THEMES for ws in t for w in ws),
    ]
    assert [word for word in ours if word in theirs or f"'{word}'" in subjects] == []


def test_generated_text_says_all_that_its_labels_rest_on():
    replayed = list(replay(fresh_rows(5, 54)))
    assert len(replayed) > 300
    assert [result for result in replayed if not result.agrees] == []
