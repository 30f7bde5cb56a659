import shutil

import pytest

import tom_tasks
from tests.support import (
    SAMPLE_FOLDER,
    ScriptedLM,
    evaluate,
    load_task,
    real_data,
    scored,
    scores,
    shown_baselines,
)
from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.question import distinct_orders

# Five shuffles of three options; the fourth repeats the first.
QUESTION = {
    "question_id": "tombench/x/0",
    "story_id": "x",
    "kind": "3_options",
    "system": "",
    "prompt": "",
    "ask": "",
    "choices": ["Tea", "Rice", "Coins"],
    "gold": 0,
    "orders": [{"listing": o, "options": list(map(int, o))} for o in ("012", "102", "210", "012", "120")],
    "labels": {},
}


@pytest.mark.parametrize(
    ("replies", "own", "ours", "each", "unanswered"),
    [
        (("[[A]]", "[[B]]", "[[C]]", "[[C]]"), "Tea", "Tea", 1, 0),
        (("[[B]]", "[[B]]", "[[C]]", "[[B]]"), "Rice", "Rice", 0.4, 0),  # a tie, with the first counted twice
        (("[[B]]", "[[B]]", "[[C]]", "[[A]]", "[[B]]"), "Tea", "Tea", 0.6, 0),  # sampled
        (("", "[[B]]", "", ""), "Tea", "Tea", 0.6, 0.8),
        (("", "", "", ""), "Tea", None, 0.4, 1),
        (("[[D]]", "[[D]]", "[[C]]", "[[C]]"), "(a letter that was not offered)", "Tea", 0.4, 0.6),
        (("Not [[A]] but [[B]]", None, None, None), "Tea", "Rice", 1, 0),
        (("Coins", "coins", "B. Anna", "Rice"), "Coins", "Coins", 0, 0),
    ],
)
def test_replies_vote_for_the_text_under_their_letter(replies, own, ours, each, unanswered):
    judged = load_task("tombench").scorer.judge(QUESTION, replies)
    assert [judged[key] for key in ("read_authors", "read", "right_each_authors", "unanswered")] == [
        own,
        ours,
        each,
        unanswered,
    ]


def test_the_means_are_over_tasks_and_over_dimensions_of_abilities():
    task = load_task("tombench")

    def without(ability):
        answers = [
            tuple("[[A]]" if o["target"] != "[[A]]" else "[[B]]" for o in q["orders"]) for q in task.questions
        ]
        golds = [tuple(o["target"] for o in q["orders"]) for q in task.questions]
        found = scored(
            task,
            [
                a if q["labels"]["ability"] == ability else g
                for q, a, g in zip(task.questions, answers, golds, strict=True)
            ],
        )
        return [found[name].value for name in ("acc_task_avg", "acc_dimension_avg", "acc")]

    assert without("faux_pas") == pytest.approx([7 / 8, (5 + 3 / 4) / 6, 26 / 28])
    assert without("multiple_desires") == pytest.approx([1, (5 + 3 / 4) / 6, 27 / 28])


def test_no_question_sends_a_greedy_request_twice():
    model = ScriptedLM()
    assert scores(evaluate("tombench", model), "tombench")["acc_no_vote"] == 1
    assert 28 * 3 < len(set(model.prompts)) == len(model.prompts) < 28 * 5


def test_each_request_has_a_numbered_id_that_judge_and_score_take():
    task = tom_tasks.load("tombench_zh", data="sample")
    gold = {
        f"{q['question_id']}@{number}": order["target"]
        for q in task.questions
        for number, order in enumerate(distinct_orders(q), 1)
    }
    assert [row["question_id"] for row in task.prompts] == list(gold)
    assert [message["role"] for message in task.prompts[0]["messages"]] == ["system", "user"]
    assert all(task.judge(*pair)["right"] for pair in gold.items())
    assert task.score(gold)["acc_task_avg"].value == 1
    with pytest.raises(TomTasksError, match="has no request"):
        task.judge(task.questions[0]["question_id"], "[[A]]")


def changed(folder, old, new):
    shutil.copytree(SAMPLE_FOLDER / "tombench", folder / "tombench")
    path = folder / "tombench/Strange Story Task.jsonl"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    return load_task("tombench", folder)


@pytest.mark.parametrize(
    ("old", "new"),
    [("NaN", "null"), ("NaN", '""'), ('ANSWER": "A"', 'ANSWER": "a. "'), ('INDEX": 1', 'INDEX": 1.0')],
)
def test_other_spellings_give_the_same_questions(old, new, tmp_path):
    assert changed(tmp_path, old, new).questions == load_task("tombench").questions


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('ANSWER": "A"', 'ANSWER": "C"', "row 1: the answer 'C' is not among AB"),
        ("Humor", "Wit", "row 2: .*Wit' is none of its abilities"),
        ('"He is lost"', "NaN", "row 2, field 'OPTION-A': expected text"),
        ('"He sells tickets"', "NaN", "row 2, field 'OPTION-D': it is missing"),
    ],
)
def test_a_bad_row_is_named_with_its_file(old, new, message, tmp_path):
    with pytest.raises(DataError, match=rf"Strange Story Task\.jsonl.*{message}.*Strange%20Story"):
        changed(tmp_path, old, new)


def test_five_empty_replies_get_chance_by_the_authors_rule_and_nothing_by_ours():
    task = load_task("tombench", real_data("tombench"))
    assert len({question["story_id"] for question in task.questions}) == 1159
    assert len({q["story_id"] for q in task.questions if "moral_emotions" in q["question_id"]}) == 20
    found = scored(task, [("",) * 5] * 2860)
    assert found["acc_task_avg_authors"].value == pytest.approx(0.281, abs=0.03)
    assert (found["acc_task_avg"].value, found["unanswered"].value) == (0, 1)


@pytest.mark.parametrize(("task", "longest"), [("tombench", 29.3), ("tombench_zh", 32.2)])
def test_baselines(task, longest):
    found = shown_baselines(task)
    assert [found[name]["acc_task_avg"] for name in ("Random", "Longest option")] == [28.1, longest]
