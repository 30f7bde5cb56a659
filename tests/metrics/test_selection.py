"""`tom_questions`, on the real data. `pytest -s` prints the simulation's figures."""

import json
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest

import tom_tasks
from tests.support import ScriptedLM, evaluate, load_task, log_run, real_data, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import short_hash
from tom_tasks.metrics.selection import chosen_ids
from tom_tasks.metrics.statistics import by_story, estimate

TASKS = ["fantom_short", "opentom", "mmtom_qa", "tomi", "hitom", "bigtom", "tombench"]
# Against --limit. macro_f1 gains less, since a seventh of it rests on the attitude questions, which are 1 in 23.
MOST_WIDTH = {"tom_score": 0.5, "macro_f1": 0.55}


@cache
def real(name):
    task = load_task(name, real_data(name))
    return task, task.questions


def chosen(name, wanted):
    task, questions = real(name)
    ids = chosen_ids(task.benchmark, task.scorer, questions, wanted)
    return [question for question in questions if question["question_id"] in ids]


def counted(questions, field):
    return Counter(question[field] for question in questions)


@pytest.mark.parametrize("name", TASKS)
def test_the_choice_is_spread_in_proportion_and_nested(name):
    _, everything = real(name)
    smaller = set()
    for wanted in (30, 100, 300, 301):
        some = chosen(name, wanted)
        groups, sizes = counted(some, "group"), counted(everything, "group")
        units = len(some)
        if name in ("fantom_short", "bigtom"):
            assert all(count == sizes[group] for group, count in groups.items())
            assert wanted <= len(some) < wanted + max(sizes.values())
            units = len(groups)
        else:
            assert len(some) == wanted
        assert len(counted(some, "story_id")) == min(units, len(counted(everything, "story_id")))
        if name != "fantom_short":  # every set has every kind
            for kind, count in counted(everything, "kind").items():
                assert abs(counted(some, "kind")[kind] - len(some) * count / len(everything)) <= 2
        assert smaller < counted(some, "question_id").keys() or wanted == 301
        smaller = counted(some, "question_id").keys()


def test_the_choice_is_fixed_whatever_the_order_of_the_file():
    """A change to it moves scores, and so must raise the tasks' versions."""
    ids = [question["question_id"] for name in TASKS[1:] for question in chosen(name, 300)]
    assert short_hash(" ".join(sorted(ids))) == "6f248a65dcda"
    task, questions = real("opentom")
    assert chosen_ids(task.benchmark, task.scorer, questions[::-1], 300) <= set(ids)


def test_generated_stories_stay_whole_so_that_name_matching_stays_at_chance():
    whole = counted(load_task("exploretom_hard", tom_stories=20).questions, "story_id")
    task = load_task("exploretom_hard", tom_stories=20, tom_questions=30)
    assert counted(task.questions, "story_id").items() < whole.items()


def simulated_items(items, questions, accuracy, generator):
    """Each story has its own accuracy, from a beta distribution under which its questions correlate by 0.2."""
    stories = {
        name: generator.beta(4 * accuracy, 4 * (1 - accuracy)) for name in counted(questions, "story_id")
    }
    rights = generator.random(len(questions)) < [stories[question["story_id"]] for question in questions]
    wrongs = generator.integers(2, size=len(questions))
    return [
        options[0] if right else options[1 + wrong % (len(options) - 1)]
        for options, right, wrong in zip(items, rights, wrongs, strict=True)
    ]


@pytest.mark.parametrize("draws", [200, pytest.param(2000, marks=pytest.mark.slow)])
def test_on_opentom_it_halves_the_interval_of_a_limit_and_covers_the_full_score(draws):
    task, questions = real("opentom")
    items = []  # for each question, those of its right answer and then of each wrong one
    for question in questions:
        judged = [task.scorer.judge(question, choice) for choice in question["choices"]]
        items.append([task.rules.items(one) for one in sorted(judged, key=lambda one: not one["right"])])
    ids = counted(chosen("opentom", 300), "question_id")
    metrics = {name: task.rules.metrics()[name] for name in MOST_WIDTH}
    generator = np.random.default_rng(0)
    found = {name: [] for name in metrics}
    for accuracy in np.linspace(0.4, 0.85, draws):
        rows = simulated_items(items, questions, accuracy, generator)
        spread, limited = by_story(row for row in rows if row["question_id"] in ids), by_story(rows[:300])
        for name, metric in metrics.items():
            low, high = estimate(metric, name, spread).interval()
            limit_low, limit_high = estimate(metric, name, limited).interval()
            is_covered = low <= estimate(metric, name, [rows]).value <= high
            found[name].append([high - low, limit_high - limit_low, is_covered])
    for name in metrics:
        width, limit_width, coverage = np.mean(found[name], axis=0)
        print(
            f"\n{name}: width {width:.3f} against {limit_width:.3f}, coverage {coverage:.1%} of {draws} draws"
        )
        assert width <= MOST_WIDTH[name] * limit_width
        assert coverage >= 0.93


def metadata_of(results, task):
    return results["configs"][task]["metadata"]


def test_a_run_names_it_and_keeps_the_prompts_and_examples_of_the_whole_task():
    models = ScriptedLM(), ScriptedLM()
    whole = evaluate("opentom", models[0], num_fewshot=1)
    some = evaluate("opentom", models[1], num_fewshot=1, metadata={"tom_questions": 20})
    assert len(models[1].prompts) == 20 and set(models[1].prompts) < set(models[0].prompts)
    assert (
        metadata_of(some, "opentom")["signature"]
        == metadata_of(whole, "opentom")["signature"] + "|questions:20"
    )

    everything = evaluate("opentom", num_fewshot=1, metadata={"tom_questions": 10**9})
    assert metadata_of(everything, "opentom")["signature"] == metadata_of(whole, "opentom")["signature"]


def test_sets_are_scored_and_the_report_says_that_the_run_is_limited(tmp_path, printed):
    results = log_run(tmp_path, ["fantom_short", "bigtom"], metadata={"tom_questions": 25})
    assert scores(results, "fantom_short")["all_star"] == scores(results, "bigtom")["acc_tb_and_fb"] == 1
    assert "limited: about 25 questions" in printed("report", tmp_path, "--summary")


def test_a_probe_changes_the_questions_that_a_plain_run_asks():
    plain, probed = (
        counted(load_task("bigtom", real_data("bigtom"), tom_questions=300, **probe).questions, "question_id")
        for probe in ({}, {"tom_probe": "renamed"})
    )
    assert probed.keys() <= plain.keys() and len(probed) > 280


def test_replies_to_all_questions_can_be_scored_on_the_chosen_ones(tmp_path, printed):
    rows = [{"question_id": q["question_id"], "reply": q["target"]} for q in load_task("tomi").questions]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    metadata = json.dumps({"tom_data": "sample", "tom_questions": 4})
    said = printed("score", "tomi", tmp_path / "replies.jsonl", "--metadata", metadata)
    assert "|questions:4|" in said and re.search(r"^tomi +acc +1\.000", said, re.MULTILINE)
    assert len(tom_tasks.load("tomi", data="sample", questions=4).questions) == 4


@pytest.mark.parametrize("value", [0, -1, 0.5, "300", True])
def test_a_bad_number_is_refused(value):
    with pytest.raises(TomTasksError, match="tom_questions must be"):
        load_task("tomi", tom_questions=value)
