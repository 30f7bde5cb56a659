"""A user's YAML that includes ours and changes a key."""

import shutil
from dataclasses import fields

import pytest
from lm_eval.config.task import TaskConfig

from tests.support import (
    REAL_MODEL,
    SAMPLE_FOLDER,
    ScriptedLM,
    evaluate,
    guesser,
    log_run,
    scores,
    task_manager,
)
from tom_tasks import include_path
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.registry import benchmarks
from tom_tasks.runs.loading import load_runs

HOOKS = """
import datasets
from tom_tasks.yaml.mmtom_qa import pack
def length(doc, results): return {"length": len(results[0]), "acc": 0.25}
def longest(items): return max(items) + 100
def answerability(docs): return docs.filter(lambda doc: doc["kind"].startswith("answerability"))
def main_task(docs): return docs.filter(lambda doc: doc["labels"]["scenario"] == "main")
def only_prompts(docs): return docs.select_columns(["prompt"])
def first_three(**metadata): return {"test": pack.load(**metadata)["test"].select(range(3))}
def foreign(**metadata): return {"test": datasets.Dataset.from_list([{"text": "Hi"}])}
"""
FILTERS = """filter_list:
  - {name: whole, filter: [{function: take_first}]}
  - {name: last_word, filter: [{function: regex, regex_pattern: '(\\S+)$'}, {function: take_first}]}
"""
QA, MC, FANTOM = "mmtom_qa/mmtom_qa.yaml", "mmtom_qa/mmtom_qa_mc.yaml", "fantom/fantom_short.yaml"


@pytest.fixture
def mine(tmp_path):
    def run(keys, model=None, base=QA, **arguments):
        (tmp_path / "hooks.py").write_text(HOOKS)
        (tmp_path / "mine.yaml").write_text(f"include: {include_path()}/{base}\ntask: mine\n{keys}\n")
        return log_run(tmp_path / "runs", "mine", model, include=tmp_path, **arguments)

    return run


def test_their_own_process_results_metric_and_aggregation_are_called(mine, tmp_path, capsys):
    keys = """process_results: !function hooks.length
metric_list:
  - {metric: length, aggregation: !function hooks.longest, higher_is_better: false}
  - {metric: acc, aggregation: mean, higher_is_better: true}"""
    results = mine(keys)
    assert scores(results, "mine") == {"length": 101, "acc": 0.25}
    assert scores(results, "mine", errors=True) == {"length": "N/A", "acc": 0}
    assert results["configs"]["mine"]["metadata"]["signature"].count("|changed:process_results|") == 1
    assert main(["report", str(tmp_path / "runs")]) == 1
    assert "its own process_results" in capsys.readouterr().err


def test_their_own_aggregation_gets_our_items_and_lm_evals_own_metrics_can_be_had(mine):
    found = mine(
        "metric_list: [{metric: acc_goal, aggregation: !function hooks.longest, higher_is_better: true}]"
    )
    assert scores(found, "mine") == {"acc_goal": 101}
    stock = "process_results: null\nmetric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]"
    found = mine(stock)
    assert scores(found, "mine") == {"exact_match": 1}
    assert found["configs"]["mine"]["metadata"]["signature"].count("|changed:process_results|") == 1


def test_each_named_filter_is_scored_live_and_in_the_report(mine, tmp_path, capsys):
    model = ScriptedLM(lambda request: f"It's not {request.doc['target']}")
    found = mine(FILTERS, model)["results"]["mine"]
    assert (found["acc,whole"], found["acc,last_word"], found["acc_stderr,last_word"]) == (0, 1, 0)
    assert {run.label: run.scores()["acc"].value for run in load_runs([tmp_path / "runs"])} == {
        "org/model (filter: whole)": 0,
        "org/model (filter: last_word)": 1,
    }
    assert main(["compare", str(tmp_path / "runs"), str(tmp_path / "runs")]) == 0
    assert capsys.readouterr().out.count("### mine") == 2


def test_each_filters_replies_get_their_own_embeddings(mine):
    def reply(request):
        doc = request.doc
        return f"{doc['choices'][1 - doc['gold']]}\n" * 9 + f"@{doc['target']}" if doc["choices"] else "@"

    found = mine(FILTERS.replace("(\\S+)$", "@(.*)"), ScriptedLM(reply), FANTOM)["results"]["mine"]
    assert (found["belief_dist,whole"], found["belief_dist,last_word"]) == (0, 1)


def test_reversed_options_are_refused_and_reworded_ones_are_scored(mine):
    model = ScriptedLM()
    with pytest.raises(TomTasksError, match="doc_to_choice or doc_to_target"):
        mine('doc_to_choice: "{{choices[::-1]}}"\ndoc_to_target: "{{1 - gold}}"', model, MC)
    assert model.requests == []
    assert scores(mine("doc_to_choice: ['(a)', '(b)']", model, MC), "mine")["acc"] == 1
    assert model.requests[0].args[1] == " (a)"


def test_a_selection_of_questions_gets_the_scores_that_it_holds_whole(mine, tmp_path):
    whole = scores(evaluate("fantom_short", guesser(0.8, 3)), "fantom_short")
    kept = scores(mine("process_docs: !function hooks.answerability", guesser(0.8, 3), FANTOM), "mine")
    assert 0 < whole["answerability_all"] + whole["control_answerability_all"] < 2
    del kept["unanswered"], kept["tom_score"]
    assert kept == {name: whole[name] if "answerability" in name else "N/A" for name in kept}
    (run,) = load_runs([tmp_path / "runs"])
    assert [run.scores()[name].value for name in ("answerability_all", "all")] == [
        whole["answerability_all"],
        None,
    ]
    assert main(["report", str(tmp_path / "runs")]) == 0
    kept = scores(mine("process_docs: !function hooks.main_task", guesser(0.8, 3), FANTOM), "mine")
    assert (kept["all_star"], kept["control_all"]) == (whole["all_star"], "N/A")


def test_a_new_task_name_leaves_our_tags_as_they_are(mine, tmp_path):
    mine("", base=FANTOM, limit=1)
    for tag in ("tom", "tom_generate"):
        assert (
            task_manager(include=tmp_path).load([tag])["tasks"].keys() == task_manager().task_index[tag].tags
        )


def test_metadata_needs_no_version(mine):
    assert "|version:5.0|" in mine("metadata: {note: mine}")["configs"]["mine"]["metadata"]["signature"]


@pytest.mark.parametrize("benchmark", benchmarks().values(), ids=benchmarks())
def test_a_copied_folder_with_a_comment_in_utils_py_scores_as_the_original(benchmark, tmp_path, caplog):
    copy = shutil.copytree(benchmark.folder, tmp_path / "copy")
    with (copy / "utils.py").open("a") as utils:
        utils.write("# A comment.\n")
    task = benchmark.main_task
    original, copied = (
        evaluate(
            task, guesser(0.7), data=SAMPLE_FOLDER, include=folder, metadata={"tom_tokenizer": REAL_MODEL}
        )
        for folder in (None, copy)
    )
    metadata, copied_metadata = (results["configs"][task]["metadata"] for results in (original, copied))
    assert copied_metadata["config_source"].startswith(str(copy))
    assert copied["results"] == original["results"]
    assert copied_metadata["signature"] == metadata["signature"]
    assert caplog.text.count("edits to its Python files have no effect") == (1 if benchmark.exported else 0)


def prompt(model):
    return model.prompts[0]


# For each key: the YAML, and what shows that it was honoured. None if it must be refused.
KEYS = [
    ("task", "", lambda r, m: list(r["results"]) == ["mine"]),
    ("task_alias", "task_alias: Mine", lambda r, m: r["results"]["mine"]["alias"] == "Mine"),
    ("custom_dataset", "custom_dataset: !function hooks.first_three", lambda r, m: len(m.requests) == 3),
    ("custom_dataset", "custom_dataset: !function hooks.foreign", None),
    ("custom_dataset", "custom_dataset: null", None),
    ("dataset_path", "dataset_path: json", None),
    ("dataset_name", "dataset_name: easy", None),
    ("dataset_kwargs", "dataset_kwargs: {style: cot}", lambda r, m: "step by step" in prompt(m)),
    ("dataset_kwargs", "dataset_kwargs: {data_files: x.json}", None),
    ("training_split", "training_split: train", None),
    ("validation_split", "validation_split: test\ntest_split: null", lambda r, m: len(m.requests) == 21),
    ("validation_split", "validation_split: dev", None),
    ("test_split", "test_split: dev", None),
    ("fewshot_split", "fewshot_split: train", None),
    ("process_docs", "process_docs: !function hooks.only_prompts", None),
    ("doc_to_text", 'doc_to_text: "Q: {{ask}}"', lambda r, m: prompt(m).startswith("Q: ")),
    ("doc_to_target", 'doc_to_target: "({{target}})"\nnum_fewshot: 1', lambda r, m: "Answer: (" in prompt(m)),
    ("doc_to_target", "doc_to_target: \"{{'ba'[gold]}}\"", None),
    ("doc_to_choice", "doc_to_choice: [b, a]\ndoc_to_target: gold", None),
    ("doc_to_image", "doc_to_image: prompt", lambda r, m: "visual" in m.requests[0].args[2]),
    ("doc_to_audio", "doc_to_audio: prompt", lambda r, m: "audio" in m.requests[0].args[2]),
    ("process_results", "process_results: !function hooks.length", lambda r, m: scores(r, "mine")["acc"] == 0.25),
    ("use_prompt", 'use_prompt: "promptsource:*"', None),
    ("description", 'description: "Think. "', lambda r, m: prompt(m).startswith("Think. ")),
    ("target_delimiter", 'target_delimiter: "=>"\nnum_fewshot: 1', lambda r, m: "Answer:=>" in prompt(m)),
    ("fewshot_delimiter", 'fewshot_delimiter: "###"\nnum_fewshot: 1', lambda r, m: "###" in prompt(m)),
    ("fewshot_config", 'fewshot_config: {doc_to_text: "Hi"}\nnum_fewshot: 1', lambda r, m: prompt(m)[:3] == "Hi "),
    ("num_fewshot", "num_fewshot: 2", lambda r, m: prompt(m).count("Answer:") == 3),
    ("metric_list", "metric_list: [{metric: acc_goal}]", lambda r, m: scores(r, "mine") == {"acc_goal": 1}),
    ("metric_list", "metric_list: [{metric: bleu}]", None),
    ("output_type", "output_type: loglikelihood", None),
    ("generation_kwargs", "generation_kwargs: {until: [END]}", lambda r, m: m.requests[0].args[1] == {"until": ["END"]}),
    ("repeats", "repeats: 3", lambda r, m: len(m.requests) == 63 and scores(r, "mine")["acc"] == 1),
    ("filter_list", "filter_list: [{name: up, filter: [{function: uppercase}]}]", lambda r, m:
     r["results"]["mine"]["acc,up"] == 1),
    ("filter_list", "filter_list: [{name: up, filter: [{function: uppercase}]}]\nrepeats: 2", None),
    ("should_decontaminate", "should_decontaminate: true", None),
    ("doc_to_decontamination_query", "doc_to_decontamination_query: prompt", None),
    ("gen_prefix", "gen_prefix: Surely", lambda r, m: prompt(m).endswith("Surely")),
    ("metadata", "metadata: {version: 7}", lambda r, m: r["versions"]["mine"] == 7),
    ("doc_to_txt", "doc_to_txt: prompt", None),
]  # fmt: skip


@pytest.mark.parametrize(("key", "keys", "honoured"), KEYS, ids=[row[0] for row in KEYS])
def test_a_key_is_honoured_or_refused_by_name(mine, key, keys, honoured):
    model = ScriptedLM()
    model.MULTIMODAL = True
    if honoured:
        assert honoured(mine(keys, model), model)
    else:
        with pytest.raises(TomTasksError, match=key):
            mine(keys, model)
        assert model.requests == []


def test_the_other_two_keys_and_that_none_is_left(mine, tmp_path):
    with pytest.raises(ValueError, match="unsafe"):
        mine("unsafe_code: true\ntag: my_tag")
    assert task_manager(include=tmp_path).task_index["my_tag"].tags == {"mine"}
    assert {field.name for field in fields(TaskConfig)} <= {"unsafe_code", "tag", *(row[0] for row in KEYS)}


@pytest.mark.parametrize(
    ("base", "keys"),
    [
        ("mmtom_qa/mmtom_qa_bipalm.yaml", "doc_to_text: ask"),
        (FANTOM, "metric_list: [{metric: all, aggregation: mean}]"),
    ],
)
def test_a_key_that_one_task_cannot_honour(mine, base, keys):
    with pytest.raises(TomTasksError, match=r"(doc_to_text|aggregation) cannot be honoured"):
        mine(keys, base=base)


def test_a_users_group_averages_our_scores_and_errors(tmp_path):
    (tmp_path / "both.yaml").write_text(
        "group: both\ntask: [mmtom_qa, mmtom_qa_mc]\naggregate_metric_list: [{metric: acc, weight_by_size: false}]\n"
    )
    results = evaluate("both", guesser(0.5), include=tmp_path)
    each = [scores(results, task)["acc"] for task in ("mmtom_qa", "mmtom_qa_mc")]
    assert scores(results, "both")["acc"] == pytest.approx(sum(each) / 2)
    assert scores(results, "both", errors=True)["acc"] > 0
