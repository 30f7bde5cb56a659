import shutil
import zipfile

import pytest

from tests.support import SAMPLE_FOLDER, load_task, real_data, scored, shown_baselines
from tom_tasks.errors import DataError
from tom_tasks.yaml.tomi import utils


def test_the_own_rule_takes_both_containers_and_ours_either_spelling():
    task = load_task("tomi")
    question = next(q for q in task.questions if q["target"] == "tackle_box")
    judged = [task.scorer.judge(question, reply) for reply in ("locker, tackle_box", "In the Tackle Box.")]
    assert [(j["right_authors"], j["right"]) for j in judged] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("after", "together"),
    [
        ("", False),
        ("\n5 Bo entered the den.", True),
        ("\n5 Al exited the den.\n6 Bo entered the den.", False),
    ],
)
def test_two_people_share_a_move_only_in_the_movers_room(after, together):
    story = "1 Al entered the den.\n2 Bo entered the hall.\n3 The hat is in the urn.\n4 Al moved the hat to the tin."
    assert utils.share_the_move(story + after, ["Al", "Bo"]) == together


def test_the_original_may_come_in_its_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "tomi_balanced_story_types.zip", "w") as archive:
        for path in SAMPLE_FOLDER.glob("tomi/fb_*"):
            archive.writestr(f"any/{path.name}", path.read_text().replace("\n", "\r\n\r\n"))
    assert load_task("tomi_2019", tmp_path).questions == load_task("tomi_2019").questions


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("fb_all_test.txt", lambda text: text[:-30], "29 whole questions, and the trace has 30 lines"),
        (
            "fb_all_test.trace",
            lambda text: text.partition("\n")[2],
            "30 whole questions, and the trace has 29",
        ),
        (
            "fb_all_test.trace",
            lambda text: text.replace("reality", "dream"),
            "question 4: no type is 'dream'",
        ),
        (
            "fb_all_test.txt",
            lambda text: text.replace("moved", "took"),
            "question 1: its story moves no object",
        ),
        (
            "fb_all_test.txt",
            lambda text: text.replace("\tlocker", "\tmoon"),
            "question 2: 'moon' is not one of",
        ),
        (
            "fb_all_test.txt",
            lambda text: text.replace("6 Where will", "Where will"),
            "question 2: expected a number, a space, the question",
        ),
    ],
)
def test_a_damaged_original_is_named(name, change, message, tmp_path):
    shutil.copytree(SAMPLE_FOLDER / "tomi", tmp_path / "tomi")
    (tmp_path / "tomi" / name).write_text(change((SAMPLE_FOLDER / "tomi" / name).read_text()))
    with pytest.raises(DataError, match=message):
        load_task("tomi_2019", tmp_path)


def test_flawless_reasoning_on_the_original_and_its_known_faults():
    task = load_task("tomi_2019", real_data("tomi_2019"))
    assert task.setup.data_origin == "release"
    corrected = {q["question_id"] for q in task.questions if q["labels"]["corrected"] != q["target"]}
    assert len(corrected) == 464
    assert corrected == {name for name in task.benchmark.faulty_labels if name.startswith("tomi/2019/")}
    found = scored(task, [q["labels"]["corrected"] for q in task.questions], reading="robust")
    assert [round(100 * found[name].value, 1) for name in ("acc", "acc_joint", "acc_corrected")] == [
        92.3,
        76.8,
        100,
    ]


def test_baselines():
    found = shown_baselines("tomi")
    assert [found["First place"]["acc"], found["First place"]["acc_fb"], found["Destination"]["acc"]] == [
        50,
        100,
        50,
    ]
    assert shown_baselines("tomi_2019")["Destination"]["acc"] == 67.4
