import json
import shutil
from collections import defaultdict
from statistics import fmean

import pytest

from tests.support import (
    SAMPLE_FOLDER,
    ScriptedLM,
    chance,
    evaluate,
    load_task,
    real_data,
    scores,
    shown_baselines,
)
from tom_tasks.errors import DataError
from tom_tasks.harness.closing import summary_of
from tom_tasks.yaml.muma_tom import pack


@pytest.mark.parametrize("task", ["muma_tom", "muma_tom_mc"])
def test_the_prompts_and_scores_are_those_counted_from_the_files(task):
    folder = real_data(task)
    episodes, texts = (json.loads((folder / file.path).read_bytes()) for file in pack.FILES)

    def letter_for(prompt):
        return "ABC"[int(3 * chance(prompt))]

    prompts, rights = set(), defaultdict(list)
    for name, episode in episodes.items():
        for number, question in episode["questions"].items():
            prompt = f"{texts[name].strip()}\n\n{question}\nAnswer:"
            prompts.add(prompt)
            polarity = "least" if "LEAST" in question else "most"
            for metric in ("acc", f"acc_{episode['labels'][number]}", f"acc_{polarity}"):
                rights[metric].append(letter_for(prompt) == episode["answers"][number][0])

    model = ScriptedLM(
        lambda r: letter_for(r.args[0]), lambda r: -1.0 if r.args[1] == f" {letter_for(r.args[0])}" else -2.0
    )
    found = scores(evaluate(task, model, folder, log_samples=False), task)
    assert set(model.prompts) == prompts
    assert len(rights["acc"]) == 900
    assert {name: found[name] for name in rights} == pytest.approx({n: fmean(r) for n, r in rights.items()})


@pytest.mark.parametrize(
    ("reply", "most", "least"),
    [
        ("The most likely is B. The least likely is C.", "B", "C"),
        ("C is the **LEAST** likely, since B is the most likely.", "B", "C"),
        ("B is the most plausible, and the least plausible is C.", "B", "C"),
        ("C is unlikely.", None, "C"),
        ("The answer is most likely C.", "C", "C"),
        ("C is most likely the answer.", "C", "C"),
        ("{statement}", "C", "C"),
        ("{prompt}", None, None),
    ],
)
def test_a_reply_is_read_for_what_the_question_asks(reply, most, least):
    task = load_task("muma_tom")
    for question in task.questions:
        said = reply.format(statement=question["extra"]["statements"][2], prompt=question["prompt"])
        expected = least if "LEAST" in question["ask"] else most
        assert task.scorer.judge(question, said)["read"] == expected


def test_rules_without_theory_of_mind_get_most_questions_and_hardly_any_tom_score():
    found = shown_baselines("muma_tom")
    rules = found["Wording rules"]
    by_kind = [rules[f"acc_{kind}"] for kind in ("belief", "social_goal", "belief_of_goal")]
    assert (by_kind, rules["acc"], found["Longest option"]["acc"]) == ([93.7, 50.0, 99.0], 80.9, 40.8)
    assert rules["tom_score"] == 3.0  # by its luck where two options name the quoted object


def test_the_belief_rule_with_its_ties_broken_at_random():
    beliefs = [q for q in load_task("muma_tom", real_data("muma_tom")).questions if q["kind"] == "belief"]
    offered = [(pack.roles_of_options(question), question["gold"]) for question in beliefs]
    assert round(fmean((own[gold] == "quoted") / own.count("quoted") for own, gold in offered), 3) == 0.919


def test_the_summary_has_the_rules_and_no_published_figure():
    summary = summary_of(evaluate("muma_tom_mc", data=real_data("muma_tom"), log_samples=False))
    assert '"Wording rules" gets acc 0.809, acc_belief 0.937, acc_social_goal 0.500' in summary
    assert "Humans" not in summary and "Best published" not in summary


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("texts.json", '"6":', '"7":', r"texts\.json: field '6': that story is missing"),
        ("questions.json", r"\nC) ", " C) ", r"questions\.json: episode 1, question 1: expected a line"),
        ("questions.json", '"answers": {"1": "', '"answers": {"1": "?', r"its answer starts with '\?'"),
        ("questions.json", '"social_goal"', '"goal"', "expected one of belief, social_goal"),
    ],
)
def test_a_damaged_file_is_named(name, old, new, message, tmp_path):
    path = shutil.copytree(SAMPLE_FOLDER / "muma_tom", tmp_path / "muma_tom") / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(DataError, match=message):
        load_task("muma_tom", tmp_path)


def test_reordering_moves_the_right_statement_with_its_letter():
    plain, moved = (load_task("muma_tom", **probe).questions for probe in ({}, {"tom_probe": "reordered"}))
    for before, after in zip(plain, moved, strict=True):
        assert after["target"] != before["target"]
        assert f"\n{after['target']}) {before['extra']['statements'][before['gold']]}\n" in after["prompt"]
