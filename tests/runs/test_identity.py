"""Which runs are of one model, and which groups they were run in."""

import json

import pytest

from tests.support import EMBEDDER, ScriptedLM, evaluate, guesser, log_run, scores
from tom_tasks.metrics.model_arguments import identity_of
from tom_tasks.models.spec import ModelSpec
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.seeds import group_seeds

SECRETS = {"api_key": "sk-hush", "token": "hf_hush", "header": {"Authorization": "hush"}, "session": "hush"}


def log_seeds(folder, first, second):
    """A model that is always right under one seed, and one that is always wrong under another."""
    for seed, (arguments, model) in enumerate([(first, ScriptedLM()), (second, ScriptedLM(lambda _: "Hm."))]):
        sampling = {"gen_kwargs": "temperature=0.5", "torch_random_seed": seed}
        log_run(folder / str(seed), "tomi", model, model_args=arguments, **sampling)


def as_format_5(folder):
    for path in folder.rglob("results_*.json"):
        results = json.loads(path.read_text())
        for config in results["configs"].values():
            record = config["metadata"]["provenance"]
            del record["model_arguments"], record["groups"]
            record["format"] = 5
        path.write_text(json.dumps(results))


def model_rows(printed, folder):
    (table,) = json.loads(printed("report", folder, "--summary", "--format=json"))["tables"]
    return {row["name"]: row["cells"] for row in table["rows"] if row["kind"] == "model"}


@pytest.mark.parametrize("is_older", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        ({"subfolder": "stage1"}, {"subfolder": "stage2"}, "org/model (subfolder: stage2)"),
        ({}, {"gguf_file": "q4.gguf"}, "org/model (gguf_file: q4.gguf)"),
        (
            {"peft": "me/lora"},
            {"peft": "me/lora", "pretrained": "org/other"},
            "me/lora (pretrained: org/other)",
        ),
        (
            {"chat_template_args": {"enable_thinking": True}},
            {"chat_template_args": {"enable_thinking": False}},
            'org/model (chat_template_args: {"enable_thinking": false})',
        ),
        ({"rope_theta": 1}, {"rope_theta": 2}, "org/model (rope_theta: 2)"),
        ({}, {"tokenizer": "org/other"}, "org/model (model's tokenizer: org/other)"),
    ],
)
def test_runs_of_different_models_are_different_rows(first, second, shown, is_older, printed, tmp_path):
    log_seeds(tmp_path, first, second)
    if is_older:
        as_format_5(tmp_path)
    rows = model_rows(printed, tmp_path)
    found = sorted((cells["tomi/acc"]["value"], cells["tomi/acc"]["seeds"]) for cells in rows.values())
    assert (found, rows[shown]["tomi/acc"]["value"]) == ([(0, 1), (1, 1)], 0)
    assert shown.partition("(")[2].partition(":")[0] in printed("compare", tmp_path / "0", tmp_path / "1")


@pytest.mark.parametrize(
    "second",
    [{"batch_size": 8, "device": "cuda:1", "tensor_parallel_size": 2, "seed": 7}, {"api_key": "sk-other"}],
)
def test_harmless_arguments_and_secrets_leave_runs_seeds_of_each_other(second, tmp_path):
    log_seeds(tmp_path, {}, second)
    as_format_5(tmp_path / "0")
    assert [len(seeds) for seeds in group_seeds(load_runs([tmp_path]))] == [2]


def test_no_secret_is_stored_and_unknown_text_counts_by_its_digest():
    address = "https://me:hush@example.org/hush/v1?key=hush"
    arguments = SECRETS | {"base_url": address, "quantization_config": {"bits": 4, "token": "hush"}}
    metadata = evaluate("tomi", metadata=arguments, limit=1)["configs"]["tomi"]["metadata"]
    stored = metadata["provenance"]["model_arguments"]
    assert "hush" not in json.dumps(metadata["provenance"])
    assert list(stored) == ["base_url", "quantization_config", "session"]
    assert identity_of({"base_url": "https://example.org/hush/v1"})["base_url"] == stored["base_url"]
    assert identity_of({"eos_token": "</s>"}) != identity_of({"eos_token": "<end>"})


@pytest.mark.parametrize(
    "arguments",
    [
        lambda name, key: {"base_url": f"https://example.org/v1?deployment={name}&api-key={key}"},
        lambda name, key: {"header": {"x-deployment": name, "Authorization": key}},
    ],
    ids=["query", "header"],
)
def test_what_a_gateway_may_choose_the_model_by_counts_but_its_key_does_not(arguments):
    for known in (identity_of, lambda given: ModelSpec("local-completions", given).record()):
        assert known(arguments("A", "old")) == known(arguments("A", "new")) != known(arguments("B", "old"))


def test_model_args_count_where_the_task_manager_was_not_given_them():
    results = evaluate("tomi", model_args="pretrained=org/model,subfolder=stage1", limit=1)
    stored = results["configs"]["tomi"]["metadata"]["provenance"]["model_arguments"]
    assert stored == {"pretrained": "org/model", "subfolder": "stage1"}


@pytest.mark.parametrize("is_older", [False, True])
def test_a_group_that_was_only_predicted_has_its_score(is_older, printed, tmp_path):
    group = "theory_of_mind_all"
    log_run(tmp_path, group, guesser(0.7), predict_only=True)
    if is_older:
        as_format_5(tmp_path)
    live = scores(evaluate(group, guesser(0.7)), group)["tom_score"]
    flags = ["--summary", "--format=json", f"--tasks={group}", f"--embedder={EMBEDDER}"]
    (table,) = json.loads(printed("report", tmp_path, *flags))["tables"]
    assert table["rows"][0]["cells"][f"{group}/tom_score"]["value"] == pytest.approx(live)
