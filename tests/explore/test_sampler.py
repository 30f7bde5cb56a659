import re

import pytest

from tom_tasks.explore.stories import settings, vocabulary
from tom_tasks.explore.stories.rows import story_rows
from tom_tasks.explore.stories.trials import draw_trials
from tom_tasks.yaml.exploretom.pack import GENERATED, generated_questions
from tom_tasks.yaml.exploretom.utils import places_in

SIGNS = {
    "put": "which is also located",
    "carry": r"moved the [^.,]+(, leaving[^.]+)?\.",
    "change": "|".join(state.deed.format("[^.]+") for state in vocabulary.STATES),
    "tell_place": r"told (privately to \w+|out loud) that",
    "tell_topic": r"told (privately to \w+|out loud) about",
}


@pytest.fixture(scope="module")
def quizzes():
    return [trial.opening for trial in draw_trials(settings.grid(), seed=3, count=2 * 162)]


def test_the_default_grid_is_the_papers(quizzes):
    assert len({quiz.draft.setting for quiz in quizzes}) == 9 * 2 * 3 * 3


def test_the_text_has_the_requested_shape(quizzes):
    for quiz in quizzes:
        setting, text = quiz.draft.setting, quiz.text
        counts = {kind: len(re.findall(sign, text)) for kind, sign in SIGNS.items()}
        present = {kind for kind, count in counts.items() if count}
        required, optional, private, aloud = setting.actions
        assert {*required} <= present <= {*required, *optional}, text
        assert sum(counts.values()) - counts["tell_place"] == setting.moves, text
        assert len(set(re.findall(r"[A-Z]\w+", text)) - {"While"}) == setting.people, text
        assert len(places_in(text)["room"]) == setting.rooms, text
        assert text.count(".") <= 15
        assert ("While this action" in text) == setting.asymmetric
        assert (private or "privately" not in text) and (aloud or "out loud" not in text)


def test_the_tasks_reader_finds_the_same_candidates_and_accepts_every_answer(quizzes):
    for quiz in quizzes:
        documents = generated_questions(story_rows(quiz, 0, 1))
        assert len({document["ask"] for document in documents}) == len(quiz.questions) > 0
        for question, document in zip(quiz.questions, documents, strict=True):
            assert list(question.candidates) == document["choices"]
            if question.fact.aspect in ("room", "container"):
                verdicts = [GENERATED.judge(document, place)["right"] for place in question.candidates]
                assert verdicts == [place == question.answer for place in question.candidates]


def test_no_word_hides_inside_another():
    for theme in vocabulary.THEMES:
        words = [*vocabulary.NAMES, *vocabulary.CONTAINERS, *theme.rooms, *theme.items, *theme.topics]
        assert [word for word in words if sum(word in other for other in words) > 1] == []


def test_one_room_leaves_out_the_type_that_needs_two():
    left_out = set(settings.STORY_TYPES) - {setting.story_type for setting in settings.grid(rooms=[1])}
    assert left_out == {"tomi+room-changes", "tomi+room-changes+asymmetric"}
