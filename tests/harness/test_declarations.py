"""A label may not have the name of a judgement's field, and our own scorers pass the checks of others'."""

import pytest

from tests.support import ScriptedLM, evaluate, guesser, load_task, task_manager
from tom_tasks import include_path
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import declarations
from tom_tasks.harness.declarations import check_declaration

HOOKS = """
from tom_tasks.yaml.tomi import pack

def process_docs(questions):
    return questions.map(lambda question: {"labels": question["labels"] | {LABEL: "mine"}})

def custom_dataset(read, **metadata):
    return {"test": process_docs(pack.load(read)["test"])}
"""


def run_with_label(label, key, folder, model):
    (folder / "hooks.py").write_text(HOOKS.replace("LABEL", repr(label)))
    (folder / "mine.yaml").write_text(
        f"include: {include_path()}/tomi/tomi.yaml\ntask: mine\n{key}: !function hooks.{key}\n"
    )
    return evaluate("mine", model, include=folder)


@pytest.mark.parametrize("key", ["process_docs", "custom_dataset"])
@pytest.mark.parametrize("label", ["state", "cut_off", "prompt_cut", "right_side", "paper_authors"])
def test_a_users_label_is_refused_before_any_request_and_the_suggested_name_works(label, key, tmp_path):
    model, suggested = ScriptedLM(), "my_" + label.removesuffix("_authors")
    with pytest.raises(TomTasksError, match=f"the label '{label}' .* Rename it .* to '{suggested}'"):
        run_with_label(label, key, tmp_path, model)
    assert model.requests == []
    (tmp_path / "renamed").mkdir()
    samples = run_with_label(suggested, key, tmp_path / "renamed", model)["samples"]["mine"]
    assert {sample["judgement"][suggested] for sample in samples} == {"mine"}


@pytest.mark.parametrize("name", task_manager().all_subtasks)
def test_every_field_of_a_runs_judgements_is_refused_as_a_label(name):
    samples = evaluate(name, guesser(0.5), metadata={"tom_stories": 2})["samples"][name]
    task = load_task(name, tom_stories=2)
    *others, last = task.questions
    for field in {field for sample in samples for field in sample["judgement"]} - last["labels"].keys():
        relabelled = last | {"labels": last["labels"] | {field: ""}}
        with pytest.raises(TomTasksError, match=f"the label '{field}'"):
            check_declaration(task.benchmark, task.scorer, [*others, relabelled])


@pytest.mark.parametrize("name", task_manager().all_subtasks)
def test_our_scorers_pass_the_checks_that_loading_spares_them(name, monkeypatch):
    monkeypatch.setattr(declarations, "OURS", ())
    load_task(name, tom_stories=2)
