import json

import pytest

from tests.support import SAMPLE_FOLDER, load_task, real_data, scored, shown_baselines
from tom_tasks.errors import DataError

ROWS = json.loads((SAMPLE_FOLDER / "hitom/Hi-ToM_data.json").read_text())["data"]


def from_rows(rows, folder):
    (folder / "Hi-ToM_data.json").write_text(json.dumps({"data": rows}))
    return load_task("hitom", folder)


@pytest.mark.parametrize(
    ("name", "form", "own", "ours"),
    [
        ("hitom", "{letter}", True, True),
        ("hitom", "{letter}, since she entered last", False, True),
        ("hitom", "{choices}", True, False),
        ("hitom", "Let me think.\n{target}", True, True),
        ("hitom_cot", "let me think.\n{target}", False, True),
    ],
)
def test_the_two_readings(name, form, own, ours):
    task = load_task(name)
    for question in task.questions:
        reply = form.format(
            letter=question["target"][0], target=question["target"], choices=", ".join(question["choices"])
        )
        judged = task.scorer.judge(question, reply)
        assert (judged["right_authors"], judged["right"]) == (own, ours), reply


def test_the_vp_labels_are_a_second_key_for_the_same_replies(tmp_path):
    rows = [row | {"answer": "elsewhere"} if row["sample_id"] in (300, 301) else row for row in ROWS[:-1]]
    task = from_rows(rows, tmp_path)
    found = scored(task, [question["target"] for question in task.questions])
    assert (len(task.questions), found["acc"].value, found["acc_vp_labels"].value) == (20, 1, 17 / 19)


def test_a_correction_is_for_the_releases_story_alone(tmp_path):
    (question,) = from_rows([ROWS[0] | {"sample_id": 241}], tmp_path).questions
    assert question["labels"]["corrected"] == ROWS[0]["answer"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[20:], "no row has the prompting_type CoTP"),
        ([ROWS[0] | {"answer": "moon"}], "sample_id 0: choices must be"),
        ([ROWS[0] | {"choices": ROWS[0]["choices"].replace("B. ", "X. ")}], "sample_id 0: choices must be"),
        ([ROWS[0], ROWS[1] | {"question_order": 5}], "row 2, field 'question_order'"),
        ([ROWS[0], ROWS[0]], "row 2, field 'sample_id'"),
    ],
)
def test_a_bad_row_is_named(rows, message, tmp_path):
    with pytest.raises(DataError, match=message):
        from_rows(rows, tmp_path)


def test_the_releases_known_faults():
    keys = [(q["choices"][q["gold"]], q["labels"]) for q in load_task("hitom", real_data("hitom")).questions]
    assert [sum(gold != labels[key] for gold, labels in keys) for key in ("vp_label", "corrected")] == [
        138,
        17,
    ]


def test_baselines():
    found = shown_baselines("hitom")
    assert [found[name]["acc"] for name in ("Random", "True place", "First place")] == [6.7, 49.3, 44.8]
    assert found["First place"]["acc_vp_labels"] == 65.3
