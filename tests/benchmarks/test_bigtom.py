import pytest

from tests.support import (
    SAMPLE_FOLDER,
    ScriptedLM,
    evaluate,
    load_task,
    scored,
    scores,
    shown_baselines,
)
from tom_tasks.errors import DataError

TEXT = (SAMPLE_FOLDER / "bigtom/bigtom.csv").read_text()


@pytest.mark.parametrize(
    ("form", "own", "ours"),
    [
        ("Answer:{right})", True, True),
        ("{right}", False, True),
        ("{sentence}", False, True),
        ("{right}) is wrong, so {wrong})", True, False),
    ],
)
def test_the_two_readings(form, own, ours):
    task = load_task("bigtom")
    for q in task.questions:
        reply = form.format(right="ab"[q["gold"]], wrong="ba"[q["gold"]], sentence=q["choices"][q["gold"]])
        judged = task.scorer.judge(q, reply)
        assert (judged["right_authors"], judged["right"]) == (own, ours), reply


def test_a_pair_needs_both_answers_and_half_a_pair_counts_for_nothing():
    task = load_task("bigtom")
    aware = scored(task, [f"{'ab'[q['extra']['aware']]})" for q in task.questions])
    assert [aware[name].value for name in ("acc_tb_and_fb", "acc", "acc_tb", "acc_fb")] == [0, 0.5, 1, 0]
    third = task.questions[2]["question_id"]
    model = ScriptedLM(lambda r: "" if r.doc["question_id"] == third else r.doc["target"])
    found = scores(evaluate("bigtom", model, limit=3), "bigtom")
    assert (found["acc_tb_and_fb"], found["acc"]) == (1, 2 / 3)


def test_the_controls_percept_questions_want_the_unaware_answer_and_count_alone():
    task = load_task("bigtom_control")
    assert all(q["gold"] != q["extra"]["aware"] for q in task.questions)
    found = scored(task, ["" if q["kind"] == "percept" else q["target"] for q in task.questions])
    assert [found[name].value for name in ("acc_percept_to_belief", "acc", "acc_tb_and_fb")] == [0, 1, 1]


def test_a_first_row_with_as_many_commas_as_columns_is_still_split_by_semicolons(tmp_path):
    first, _, rest = TEXT.partition("\n")
    (tmp_path / "bigtom.csv").write_text(
        first.replace("lake", "lake" + "," * (18 - first.count(","))) + "\n" + rest
    )
    assert len(load_task("bigtom", tmp_path).questions) == 48


@pytest.mark.parametrize(("old", "new"), [("\n", ";\n"), ("\n", ";;;\n"), (";", "; ")])
def test_spare_separators_and_spaces_change_no_question(old, new, tmp_path):
    (tmp_path / "bigtom.csv").write_text(TEXT.replace(old, new))
    assert load_task("bigtom", tmp_path).questions == load_task("bigtom").questions


def test_a_header_is_named(tmp_path):
    (tmp_path / "bigtom.csv").write_text(";".join(map(str, range(19))) + "\n" + TEXT)
    with pytest.raises(DataError, match=r"row 1: expected five sentences first.*no header"):
        load_task("bigtom", tmp_path)


def test_baselines():
    found = shown_baselines("bigtom")
    assert [found[name]["acc_tb_and_fb"] for name in ("Always b)", "Random", "Always aware")] == [52, 25, 0]
