"""Few-shot examples on a task whose prompt asks for reasoning."""

import pytest

import tom_tasks
from tests.support import ScriptedLM, evaluate
from tom_tasks.errors import TomTasksError

SAMPLES = "fewshot_config: {samples: [{prompt: 'Which?', target: 'She saw it. Answer: a'}]}"


@pytest.mark.parametrize(
    "task", ["hitom_cot", "opentom_cot", "mmtom_qa_cot", "tombench_cot", "tombench_zh_cot"]
)
def test_bare_answers_are_refused_as_examples_of_reasoning(task):
    model = ScriptedLM()
    with pytest.raises(TomTasksError, match=rf"{task}: .*bare answers.*Drop --num_fewshot"):
        evaluate(task, model, num_fewshot=1, limit=2)
    assert not model.requests


def test_prompts_for_an_outside_model_are_refused_too():
    with pytest.raises(TomTasksError, match="bare answers"):
        tom_tasks.load("hitom_cot", data="sample", num_fewshot=1).as_dataset()


def first_prompt(folder, keys):
    included = f"{tom_tasks.include_path()}/mmtom_qa/mmtom_qa_cot.yaml"
    (folder / "worked.yaml").write_text(f"include: {included}\ntask: worked\n{keys}\n")
    (folder / "worked_hooks.py").write_text(
        "def explained(docs):\n    return docs.map(lambda doc: {'target': 'She saw it. ' + doc['target']})\n"
    )
    model = ScriptedLM()
    evaluate("worked", model, include=folder, num_fewshot=1, limit=1)
    return model.prompts[0]


@pytest.mark.parametrize(
    "keys",
    [
        f"fewshot_split: null\n{SAMPLES}",
        "fewshot_config: {doc_to_target: 'She saw it. Answer: {{target}}'}",
        "fewshot_config: {process_docs: !function worked_hooks.explained }",
    ],
)
def test_a_users_own_examples_are_sent(tmp_path, keys):
    assert "She saw it." in first_prompt(tmp_path, keys)


@pytest.mark.parametrize("keys", ["fewshot_delimiter: '---'", SAMPLES])
def test_a_yaml_whose_examples_still_come_from_the_data_is_refused(tmp_path, keys):
    with pytest.raises(TomTasksError, match="fewshot_split: null"):
        first_prompt(tmp_path, keys)
