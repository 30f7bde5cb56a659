"""The signature changes with each setting that moves a score, and with nothing else."""

import json

import pytest

from tests.support import SAMPLE_FOLDER, ScriptedLM, evaluate, log_run
from tom_tasks import include_path
from tom_tasks.runs.loading import load_runs

SHOTS, CHAT = {"num_fewshot": 2}, {"apply_chat_template": True}


def fields(task="mmtom_qa", **arguments):
    signature = evaluate(task, data=SAMPLE_FOLDER, **arguments)["configs"][task]["metadata"]["signature"]
    return dict(part.split(":", 1) for part in signature.split("|"))


def changed(before, after):
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def own_yaml(folder, lines, task="mmtom_qa"):
    (folder / "mine.yaml").write_text(f"include: {include_path()}/mmtom_qa/{task}.yaml\ntag: mine\n{lines}\n")
    return folder


def test_a_standard_run_has_the_released_fields_and_its_prompts():
    assert list(fields()) == ["task", "version", "data", "method", "embedder", "tom-tasks", "prompts"]


@pytest.mark.parametrize(
    ("base", "change", "expected"),
    [
        ({}, SHOTS, {"shots": "2", "shots-seed": "1234"}),
        (SHOTS, {"num_fewshot": 3}, {"shots": "3"}),
        (SHOTS, {"fewshot_random_seed": 7}, {"shots-seed": "7"}),
        (SHOTS | CHAT, {"fewshot_as_multiturn": False}, {"shots-turns": "one"}),
        ({}, CHAT, {"chat": "yes", "budget": "4096"}),
        (CHAT, {"metadata": {"enable_thinking": False}}, {"thinking": "off"}),
        ({}, {"gen_kwargs": "max_gen_toks=64"}, {"budget": "64"}),
        ({}, {"gen_kwargs": "max_tokens=64"}, {"budget": "64"}),
        (
            {},
            {"gen_kwargs": "do_sample=True,temperature=0.7"},
            {"sampling": "do_sample=True,temperature=0.7", "seed": "1234"},
        ),
        ({"gen_kwargs": "top_p=0.9"}, {"gen_kwargs": "top_p=0.8"}, {"sampling": "top_p=0.8"}),
        ({}, {"gen_kwargs": "reasoning_effort=high"}, {"sampling": "reasoning_effort=high"}),
        ({}, {"limit": 7}, {"limit": "7"}),
        ({}, {"limit": 0.5}, {"limit": "11"}),
    ],
)
def test_a_setting_changes_its_own_field_alone(base, change, expected):
    assert changed(fields(**base), fields(**base | change)) == expected


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("system", {"system_instruction": "Be brief."}, {"system_instruction": "Be kind."}),
        ("stops", {"gen_kwargs": {"until": ["."]}}, {"gen_kwargs": {"until": ["!"]}}),
        ("limit", {"samples": {"mmtom_qa": [1, 2]}}, {"samples": {"mmtom_qa": [1, 3]}}),
    ],
)
def test_a_text_or_a_choice_enters_as_a_hash(field, one, other):
    standard, first, second = fields(), fields(**one), fields(**other)
    assert list(changed(standard, first)) == list(changed(first, second)) == [field]
    assert "Be " not in first[field]


@pytest.mark.parametrize(
    ("task", "lines", "expected"),
    [
        ("mmtom_qa", "doc_to_text: 'Read: {{prompt}}'", ["prompts"]),
        ("mmtom_qa", "description: 'Think of her view. '", ["prompts"]),
        ("mmtom_qa", "gen_prefix: 'I pick'", ["prompts"]),
        ("mmtom_qa_mc", "doc_to_choice: ['(a)', '(b)']", ["prompts"]),
        ("mmtom_qa_mc", "target_delimiter: ''", ["prompts"]),
        ("mmtom_qa_cot", "dataset_kwargs: {style: direct}", ["prompts"]),
        ("mmtom_qa", "doc_to_text: '{{prompt}}'", []),
        ("mmtom_qa", "fewshot_delimiter: '---'", []),
        ("mmtom_qa", "metadata: {version: 7}", []),
        ("mmtom_qa", "repeats: 3", ["repeats"]),
        (
            "mmtom_qa",
            "filter_list: [{name: none, filter: [{function: regex}, {function: take_first}]}]",
            ["filters"],
        ),
    ],
)
def test_a_users_yaml(task, lines, expected, tmp_path):
    found = changed(fields(task), fields(task, include=own_yaml(tmp_path, lines, task)))
    assert list(found) == expected
    assert found.get("prompts", "(reworded)").endswith("(reworded)")


@pytest.mark.parametrize("lines", ["fewshot_delimiter: '---'", "fewshot_config: {sampler: default}"])
def test_the_form_of_shots_counts_once_there_are_any(lines, tmp_path):
    assert list(changed(fields(**SHOTS), fields(include=own_yaml(tmp_path, lines), **SHOTS))) == [
        "shots-form"
    ]


def test_generated_stories_name_their_seed_and_number():
    first, second = (
        fields("exploretom_fresh", metadata={"tom_stories": 2, "tom_seed": seed}) for seed in (0, 5)
    )
    assert (first["stories"], first["story-seed"], second["story-seed"]) == ("2", "0", "5")


def test_a_window_counts_only_if_it_cuts():
    def within(window):
        return fields(metadata={"pretrained": "HuggingFaceTB/SmolLM2-135M", "max_length": window})

    assert changed(fields(), within(4000)) == {}
    assert changed(fields(), within(100)) == {"window": "100", "damage": "cut_prompts=100%"}


@pytest.mark.parametrize(
    ("task", "idle"),
    [
        ("mmtom_qa", {"batch_size": 8, "device": "cuda:1"}),
        ("mmtom_qa", {"metadata": {"api_key": "sk-secret", "base_url": "https://me:pw@example.org"}}),
        (
            "mmtom_qa",
            {"gen_kwargs": {"api_key": "sk-secret", "extra_headers": {"Authorization": "sk-secret"}}},
        ),
        ("mmtom_qa", {"metadata": {"version": 77, "signature": "mine", "provenance": "mine"}}),
        ("mmtom_qa", {"metadata": {"tom_seed": 3, "tom_stories": 9, "enable_thinking": True}}),
        ("mmtom_qa", {"fewshot_random_seed": 7, "random_seed": 7, "fewshot_as_multiturn": False}),
        ("mmtom_qa", {"gen_kwargs": "max_gen_toks=32,temperature=0,do_sample=False"}),
        ("mmtom_qa", {"limit": 1000, "bootstrap_iters": 0, "log_samples": False, "system_instruction": ""}),
        ("mmtom_qa", {"model": ScriptedLM(lambda _: "b")}),
        ("mmtom_qa_mc", {"gen_kwargs": "max_gen_toks=9,do_sample=True"}),
        ("mmtom_qa_bipalm", {"system_instruction": "Unsent.", "num_fewshot": 2, **CHAT}),
    ],
)
def test_nothing_else_changes_it(task, idle):
    assert fields(task, **idle) == fields(task)


def test_an_unknown_argument_is_named_without_its_text():
    assert fields(gen_kwargs={"route": "sk-secret"})["sampling"] == "route"


def test_a_users_version_leaves_lm_evals_table_too():
    assert evaluate("mmtom_qa", metadata={"version": 77})["versions"]["mmtom_qa"] == 5


def test_a_run_that_stored_no_settings_shows_what_its_results_file_tells(tmp_path):
    arguments = {"system_instruction": "Be brief.", "gen_kwargs": "max_gen_toks=9,top_p=0.5", "limit": 9}
    own = own_yaml(tmp_path, "description: 'Read. '")
    log_run(tmp_path, "mmtom_qa", include=own, fewshot_as_multiturn=False, **arguments, **SHOTS, **CHAT)
    (live,) = load_runs([tmp_path])
    results = json.loads(live.path.read_text())
    record = results["configs"]["mmtom_qa"]["metadata"]["provenance"]
    del record["settings"]
    record["format"] = 1
    live.path.write_text(json.dumps(results))
    (stored,) = load_runs([tmp_path])
    assert len(live.setup.settings) == 9
    assert changed(live.setup.settings, stored.setup.settings) == {
        "prompts": "unknown(reworded)",
        "window": "unknown",
    }
