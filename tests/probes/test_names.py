"""Which stories can be renamed, and with which names."""

import pytest

from tom_tasks.probes.genders import EITHER, FEMALE, MALE, NAMES, USUAL_GENDER, genders_of
from tom_tasks.probes.renaming import renamed


def question(story, people=None, ask="Who knows?", number=0):
    known = {} if people is None else {"people": people}
    return known | {
        "question_id": f"Anna/{number}",
        "story_id": "s",
        "prompt": f"Story: {story}\n{ask}",
        "story_span": [7, 7 + len(story)],
        "ask": ask,
        "choices": ["nobody", "everybody"],
        "target": "nobody",
    }


def test_a_name_changes_everywhere_but_inside_another_word_and_in_the_id():
    story = "Anna read the Annapolis news. Anna's key was gone."
    first, second = renamed(
        [question(story, ["Anna"], "Where is Anna?", number) for number in (0, 1)], seed=0
    )
    ((old, new),) = first["renamed"]
    assert (old, USUAL_GENDER[new], second["renamed"]) == ("Anna", FEMALE, first["renamed"])
    assert first["prompt"] == f"Story: {new} read the Annapolis news. {new}'s key was gone.\nWhere is {new}?"
    assert first["prompt"][slice(*first["story_span"])].endswith("gone.")
    assert (first["question_id"], first["ask"]) == ("Anna/0", f"Where is {new}?")


def test_the_seed_chooses_the_names():
    def name(seed):
        return renamed([question("Anna left.", ["Anna"])], seed)[0]["renamed"][0][1]

    assert name(1) == name(1)
    assert len({name(seed) for seed in range(10)}) > 5


@pytest.mark.parametrize(
    ("story", "people"),
    [
        ("Benjamin left, and so Ben missed it.", ["Benjamin"]),
        ("Kathleen left, and so Kathlene missed it.", ["Kathleen"]),
        ("Peter left, and so peter missed it.", ["Peter"]),
        ("Hope came in. Hope you slept well, she said.", ["Hope"]),
        ("Anna left, and so did Zebulon.", None),
        ("Xiao Li left. Li Hua stayed.", None),
        ("The cat left.", None),
    ],
)
def test_a_story_is_left_out_sooner_than_renamed_by_half(story, people):
    other = question("We hope so.", []) | {"story_id": "other", "question_id": "other"}
    assert renamed([question(story, people), other], seed=0) == []


def test_without_a_list_the_people_are_found_by_their_names():
    (changed,) = renamed([question("Anna told Xiao Ming who left.")], seed=0)
    assert [old for old, _ in changed["renamed"]] == ["Anna", "Xiao Ming"]


@pytest.mark.parametrize(
    ("story", "gender"),
    [
        ("Zed packed her bag. She left.", FEMALE),
        ("Zed packed his bag. He left.", MALE),
        ("Zed packed a bag.", EITHER),
        ("Zed: She took her bag.", EITHER),
    ],
)
def test_pronouns_give_the_gender_of_an_unknown_name(story, gender):
    assert genders_of(["Zed"], [story]) == {"Zed": gender}


def test_no_name_has_two_genders():
    assert len(USUAL_GENDER) == sum(map(len, NAMES.values()))
