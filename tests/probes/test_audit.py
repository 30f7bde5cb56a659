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
from tom_tasks.metrics.scorer import identify
from tom_tasks.registry import benchmarks
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.run import Run
from tom_tasks.yaml.hitom.pack import place_at_exit, place_of_object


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
    errors = audit.split.errors
    assert errors.shortcuts_own == errors.answers == audit.split.where_wrong.questions
    assert errors.by_chance == pytest.approx(errors.answers / 14) and errors.by_habit < 0.75 * errors.answers


def test_habit_explains_the_errors_of_a_model_that_only_names_likely_places(tmp_path):
    def first_or_last_place(question):
        return question["choices"][place_of_object(-(chance(question["prompt"]) < 0.5), question)]

    (audit,) = audits_of(log_all(tmp_path, first_or_last_place, probes=()))
    errors = audit.split.errors
    assert errors.shortcuts_own > 3 * errors.by_chance
    assert errors.shortcuts_own == pytest.approx(errors.by_habit, rel=0.2)


def flawless_run(task):
    """It is right by the story, and so wrong by each faulty label."""
    task = load_task(task, real_data(task))
    faulty = task.benchmark.faulty_labels
    judgements = [
        identify(question, question["target"])
        | question["labels"]
        | {"right": question["question_id"] not in faulty}
        for question in task.questions
    ]
    return Run(
        task=task.config.task,
        rules=task.rules,
        questions=task.questions,
        judgements=judgements,
        setup=task.setup,
        benchmark=task.benchmark,
        total=len(judgements),
    )


@needs_shared
@pytest.mark.parametrize("name", [name for name in benchmarks() if (SHARED / "data" / name).is_dir()])
def test_a_flawless_reasoner_is_flagged_on_no_benchmark(name):
    run = flawless_run(benchmarks()[name].main_task)
    (audit,) = audits_of([run])
    assert not flags_of(audit)
    assert audit.faulty_labels == sum(not judgement["right"] for judgement in run.judgements)


def test_it_would_be_flagged_on_tomi_if_the_faulty_labels_counted(monkeypatch):
    run = flawless_run("tomi")
    monkeypatch.setattr(Run, "faulty_labels", {})
    (audit,) = audits_of([run])
    assert list(flags_of(audit)) == ["shortcut"]


def test_a_model_that_ignores_the_story_is_found_without_it(tmp_path):
    (audit,) = audits_of(log_all(tmp_path, ignoring_the_story))
    assert list(flags_of(audit)) == ["no_story"]
    assert audit.effects["no_story"].same_answer == 1


def test_a_sound_model_is_falsely_flagged_in_at_most_six_percent_of_audits(tmp_path, monkeypatch):
    """Its stories and questions differ in difficulty, and higher orders are harder, as they are for the rule."""
    monkeypatch.setattr("tom_tasks.metrics.statistics.paired_difference.__defaults__", (400,))
    runs = log_all(tmp_path, sound)
    (audit,) = audits_of(runs)
    assert not flags_of(audit) and "so it uses the story" in audit.findings["no_story"].text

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


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    flags = [f"--metadata=tom_data={SHARED / 'data'}", f"--output_path={folder}"]
    for file in (SHARED / "replies/hitom_runs").glob("*.jsonl"):
        assert main(["score", "hitom", str(file), f"--model={file.stem}", *flags]) == 0
    return folder


@needs_shared
@pytest.mark.parametrize(
    ("run", "split"), [("gpt-4o", (75.2, 54.2)), ("qwen2.5-7b", (60.3, 33.3)), ("qwen2.5-0.5b", (32.9, 25.4))]
)
def test_the_split_of_a_published_run(run, split, published, monkeypatch, printed):
    monkeypatch.setattr(Run, "faulty_labels", {})  # These figures are by all the released labels.
    (audit,) = json.loads(printed("audit", published / run, "--format=json"))["audits"]
    sides = audit["shortcut"]["where_right"], audit["shortcut"]["where_wrong"]
    assert [side["questions"] for side in sides] == [423, 177]
    assert [100 * side["accuracy"] for side in sides] == pytest.approx(split, abs=0.5)
    assert list(audit["missing"]) == list(PROBES)


@needs_shared
def test_the_default_output_names_the_suspect_among_the_published_runs(published, printed):
    text = printed("audit", published)
    assert text.startswith("Suspect: qwen2.5-7b-rl on hitom (shortcut).")
    suspect, *others = [line for line in text.splitlines() if line.startswith("- Shortcut")]
    assert "a problem" in suspect and "are the rule's answer. Chance would give" in suspect
    assert len(others) == 3 and all(line.endswith("but the task has only 600.") for line in others)
    assert f"faulty labels: {len(benchmarks()['hitom'].faulty_labels)}." in text
    assert len(text.split()) < 260
