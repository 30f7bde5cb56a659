"""Scripted models with a planted fault, a sound one in simulation, and the published Hi-ToM runs."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tests.support import SHARED, ScriptedLM, chance, load_task, log_run, needs_shared, real_data
from tom_tasks.cli import main
from tom_tasks.metrics.options import PROBES
from tom_tasks.metrics.question import story_of
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.yaml.hitom.pack import place_at_exit


def guess(question, *salt):
    return question["choices"][int(chance(question["prompt"], *salt) * len(question["choices"]))]


def sound(question, skill=0.7):
    """It needs the story, and is otherwise right by a chance that does not depend on names or order."""
    is_right = story_of(question) and chance(question["prompt"], "skill") < skill
    return question["choices"][question["gold"]] if is_right else guess(question)


def by_heart(known):
    answers = {
        (story_of(question), question["ask"]): question["choices"][question["gold"]] for question in known
    }
    return lambda question: answers.get((story_of(question), question["ask"])) or sound(question, 0.3)


def first_option(question):
    return question["choices"][0]


def by_the_rule(question):
    option = place_at_exit(question)
    return guess(question) if option is None else question["choices"][option]


def ignoring_the_story(question):
    """It links each object to one of the places."""
    thing = question["ask"].split()[-2]
    return sorted(question["choices"])[int(chance(thing) * len(question["choices"]))]


def log_all(folder, answer, probes=PROBES):
    model = ScriptedLM(lambda request: answer(request.doc))
    for metadata in ({}, *({"tom_probe": probe} for probe in probes)):
        log_run(folder, "hitom", model, data=real_data("hitom"), metadata=metadata)
    return load_runs([folder])


def flags_of(audit):
    return {check: finding.text for check, finding in audit.findings.items() if finding.is_flagged}


def test_a_model_that_knows_the_test_set_by_heart_is_found_by_renaming(tmp_path):
    (audit,) = audits_of(log_all(tmp_path, by_heart(load_task("hitom", real_data("hitom")).questions)))
    assert list(flags_of(audit)) == ["renamed"]
    assert audit.effects["renamed"].change.first == 1
    assert audit.effects["reordered"].same_answer == 1


def test_a_model_that_picks_the_first_option_is_found_by_reordering(tmp_path):
    (audit,) = audits_of(log_all(tmp_path, first_option))
    assert list(flags_of(audit)) == ["no_story", "reordered"]  # It does not read the story either.
    assert "favours the earlier options" in flags_of(audit)["reordered"]
    assert [audit.effects[probe].same_answer for probe in PROBES] == [1, 1, 0]


@pytest.mark.parametrize(("task", "reply"), [("tombench", "[[A]]"), ("bigtom", "a)"), ("mmtom_qa", "a")])
def test_the_first_letter_is_found_however_a_task_lists_its_options(tmp_path, task, reply):
    for metadata in ({}, {"tom_probe": "reordered"}):
        log_run(
            tmp_path, task, ScriptedLM(lambda _: reply), data=real_data(task), metadata=metadata, limit=150
        )
    (audit,) = audits_of(load_runs([tmp_path]))
    assert "favours the earlier options" in flags_of(audit)["reordered"]


def test_a_model_that_follows_the_rule_is_found_by_the_split(tmp_path):
    (audit,) = audits_of(log_all(tmp_path, by_the_rule))
    assert list(flags_of(audit)) == ["shortcut"]
    assert (audit.split.where_right.accuracy.value, audit.split.where_wrong.accuracy.value) == (1, 0)
    assert audit.effects["renamed"].same_answer == 1


def test_a_model_that_ignores_the_story_is_found_without_it(tmp_path):
    (audit,) = audits_of(log_all(tmp_path, ignoring_the_story))
    assert list(flags_of(audit)) == ["no_story"]
    assert audit.effects["no_story"].same_answer == 1


def test_a_sound_model_is_falsely_flagged_in_at_most_six_percent_of_audits(tmp_path, monkeypatch):
    """Its stories and questions differ in difficulty, and higher orders are harder, as they are for the rule."""
    monkeypatch.setattr("tom_tasks.metrics.statistics.paired_difference.__defaults__", (400,))
    runs = log_all(tmp_path, sound)
    (audit,) = audits_of(runs)
    assert not flags_of(audit) and "It uses the story" in audit.findings["no_story"].text

    generator, questions = np.random.default_rng(0), runs[0].questions
    _, stories = np.unique([question["story_id"] for question in questions], return_inverse=True)
    orders = np.array([int(question["labels"]["order"]) for question in questions])

    def simulated(run, chances):
        rights = generator.random(len(chances)) < (1 / 15 if run.setup.probe == "no_story" else chances)
        judgements = [j | {"right": bool(right)} for j, right in zip(run.judgements, rights, strict=True)]
        return replace(run, judgements=judgements)

    flagged = []
    for _ in range(300):
        difficulty = generator.normal(size=stories.max() + 1)[stories] + generator.normal(size=len(stories))
        chances = expit(generator.uniform(0, 3) - 0.5 * orders - difficulty)
        (audit,) = audits_of([simulated(run, chances) for run in runs])
        flagged.append(bool(flags_of(audit)))
    print(f"Falsely flagged: {sum(flagged)} of {len(flagged)}")
    assert np.mean(flagged) <= 0.06


@needs_shared
@pytest.mark.parametrize(
    ("run", "split"), [("gpt-4o", (75.2, 54.2)), ("qwen2.5-7b", (60.3, 33.3)), ("qwen2.5-0.5b", (32.9, 25.4))]
)
def test_the_split_of_a_published_run(run, split, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TOM_TASKS_DATA", str(SHARED / "data"))
    assert (
        main(["score", "hitom", str(SHARED / f"replies/hitom_runs/{run}.jsonl"), f"--output_path={tmp_path}"])
        == 0
    )
    capsys.readouterr()
    assert main(["audit", str(tmp_path), "--format=json"]) == 0
    (audit,) = json.loads(capsys.readouterr().out)["audits"]
    sides = audit["shortcut"]["where_right"], audit["shortcut"]["where_wrong"]
    assert [side["questions"] for side in sides] == [423, 177]
    assert [100 * side["accuracy"] for side in sides] == pytest.approx(split, abs=0.5)
    assert list(audit["missing"]) == list(PROBES)
