"""A user's own YAML in `run`, `prompts`, `score` and `load`, and its runs in the tools that read them."""

import json
import pickle
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import tom_tasks
from tests.methods.support import METADATA, questions, run
from tests.support import ScriptedLM, evaluate, load_task
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import story_of
from tom_tasks.registry import benchmarks
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.seeds import group_seeds

REWORDED = 'doc_to_text: "Read this.\\n{{prompt}}\\nBe brief."'
SUBSET = "process_docs: !function only.beliefs"
ONLY = "def beliefs(questions):\n    return questions.filter(lambda question: question['kind'] == 'belief')\n"
THINK = "Let's think step by step."


@pytest.fixture
def variant(tmp_path):
    """Writes the task `mine`, and gives its folder."""

    def write(base, *keys):
        folder = tmp_path / "my tasks"
        folder.mkdir()
        included = f"{tom_tasks.include_path()}/{base.partition('_')[0]}/{base}.yaml"
        (folder / "mine.yaml").write_text("\n".join([f"include: {included}", "task: mine", "tag: my", *keys]))
        (folder / "only.py").write_text(ONLY)
        return folder

    return write


def logged(folder):
    return ["--model_args=pretrained=m", "--log_samples", f"--output_path={folder}"]


@pytest.mark.parametrize(
    ("base", "keys"),
    [
        ("tombench", [REWORDED]),
        ("bigtom", ['doc_to_text: "Be brief. {{prompt}}"', "gen_prefix: Well,"]),
        ("tomi", ["doc_to_text: Where?", 'description: "{{prompt}}"']),
    ],
)
@pytest.mark.parametrize("is_chat", [False, True])
def test_the_direct_method_sends_what_lm_eval_sends(base, keys, is_chat, variant, loaded):
    folder, model = variant(base, *keys), ScriptedLM()
    evaluate("mine", model, include=folder, apply_chat_template=is_chat)
    assert run("direct", "mine", "--include_path", folder, *["--apply_chat_template"] * is_chat) == 0
    assert set(loaded[0].prompts) == set(model.prompts)


def test_a_method_gets_the_reworded_prompt_and_its_own_words_stay_as_they_are(variant, loaded):
    assert run("cot", "mine", "--include_path", variant("tomi", REWORDED, "description: 'Hello. '")) == 0
    firsts = [f"Read this.\n{question['prompt']}\nBe brief.\n{THINK}" for question in questions("tomi")]
    seconds = [f"Hello. {first} Recall {len(first)}.\n\nTherefore, the answer is:" for first in firsts]
    assert loaded[0].prompts == firsts + seconds


@pytest.mark.parametrize("base", ["tomi", "bigtom", "hitom"])
def test_simtom_takes_the_story_out_of_a_reworded_prompt(base, variant, loaded):
    assert run("simtom", "mine", "--include_path", variant(base, REWORDED)) == 0
    with_person = [question for question in questions(base) if question["person"]]
    seconds = [prompt for prompt in loaded[0].prompts if "Recall" in prompt]
    assert seconds and all("Read this." in prompt and "Be brief." in prompt for prompt in seconds)
    assert not any(story_of(question) in prompt for question in with_person for prompt in seconds)


def test_a_variants_run_is_signed_reported_compared_and_audited(
    variant, loaded, printed, tmp_path, monkeypatch
):
    monkeypatch.chdir(variant("tomi", REWORDED, SUBSET))
    assert run("cot", "mine", "--include_path", ".", *logged(tmp_path / "mine")) == 0
    monkeypatch.chdir(tmp_path)
    assert run("cot", "tomi", *logged("ours")) == 0
    beliefs = sum(question["kind"] == "belief" for question in questions("tomi"))
    (found,) = load_runs([tmp_path / "mine"])
    assert found.asked == beliefs < len(questions("tomi"))
    assert all(part in found.setup.signature for part in ("method:cot", "changed:process_docs", "(reworded)"))
    report = printed("report", "mine")
    assert "its own process_docs" in report and "reworded prompts" in report
    assert f"{beliefs} questions" in printed("compare", "ours", "mine")

    own, ours = json.loads(printed("audit", "mine", "ours", "--format=json"))["audits"]
    assert "--include_path" not in ours["missing"]["renamed"]
    assert main(shlex.split(own["missing"]["renamed"])[1:]) == 0
    (own,) = json.loads(printed("audit", "mine", "--format=json"))["audits"]
    assert own["probes"]["renamed"]["questions"] == beliefs


def test_prompts_score_and_load_agree_on_a_variant(variant, printed, tmp_path, monkeypatch):
    monkeypatch.chdir(variant("tomi", REWORDED, SUBSET))
    task = tom_tasks.load("mine", include_path=".", data="sample")
    flags = ["mine", "--include_path=.", f"--metadata={METADATA}"]
    printed("prompts", *flags, "--output=rows.jsonl")
    assert list(map(json.loads, Path("rows.jsonl").read_text().splitlines())) == task.prompts
    with Path("replies.jsonl").open("w") as file:
        for row, question in zip(task.prompts, task.questions, strict=True):
            print(json.dumps(row | {"reply": question["target"]}), file=file)
    assert "changed:process_docs" in printed("score", *flags, "replies.jsonl", "-o", tmp_path / "runs")

    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(pickle.dumps(task)).prompts == task.prompts
    (audit,) = json.loads(printed("audit", tmp_path / "runs", "--format=json"))["audits"]
    assert audit["missing"]["renamed"].count(f"--include_path '{tmp_path / 'my tasks'}'") == 2


@pytest.mark.parametrize(
    ("name", "key", "place", "message"),
    [
        ("mine", "", "mine.yaml", "not a folder"),
        ("mien", "", "", "nearest are: mine"),
        ("mine", "doc_to_text: {{prompt", "", "mine.yaml, which cannot be read"),
        ("mine", "include: PATH/tomi.yaml", "", "cannot be read: .*PATH/tomi.yaml"),
        ("mine", 'doc_to_text: "{{promt}}"', "", "'promt' is undefined"),
        ("mine", "process_docs: !function only.belefs", "", "cannot be loaded.*belefs"),
    ],
)
def test_a_wrong_path_name_or_file_is_named(name, key, place, message, variant):
    with pytest.raises(TomTasksError, match=message):
        tom_tasks.load(name, include_path=variant("tomi", key) / place, data="sample")


@pytest.mark.parametrize(
    ("base", "key", "message"),
    [
        ("tombench_zh", "", "Chinese"),
        ("hitom_cot", "", "so run hitom."),
        ("tomi", "num_fewshot: 1", "zero-shot"),
        ("tombench", 'doc_to_text: "{{ask}}"', "orders[0].listing"),
    ],
)
def test_a_variant_that_does_not_fit_costs_no_call(base, key, message, variant, loaded, capsys):
    assert run("cot", "mine", "--include_path", variant(base, key)) == 1
    assert message in capsys.readouterr().err
    assert not any(model.requests for model in loaded)


@pytest.mark.parametrize(
    "task", [b.main_task for b in benchmarks().values() if not b.is_bare_text and b.name != "fantom"]
)
def test_cot_gives_its_instruction_a_line_of_its_own(task, loaded):
    assert run("cot", task, "--limit", 2) == 0
    first = loaded[0].prompts[0]
    assert first.splitlines()[-1] == THINK
    assert not any(ban in first for ban in ("explanation", "Short Answer", "Respond with just"))


@pytest.mark.parametrize(("task", "set_ups"), [("tombench", 2), ("fantom_short", 1)])
def test_an_earlier_cot_run_is_another_set_up_only_where_its_prompt_changed(task, set_ups, loaded, tmp_path):
    assert run("cot", task, "--limit", 2, "--seeds", 1, *logged(tmp_path)) == 0
    (today,) = load_runs([tmp_path])
    # Up to version 0.7.0 it was signed with the task's own hash.
    earlier = replace(today, setup=replace(today.setup, seed="2", prompts=load_task(task).setup.prompts))
    assert len(group_seeds([earlier, today])) == set_ups


def test_the_story_is_found_again_after_process_docs_has_moved_it(variant):
    folder = variant("tomi", "process_docs: !function only.longer")
    (folder / "only.py").write_text(
        "def longer(questions):\n    return questions.map(lambda q: {'prompt': 'Read this. ' + q['prompt']})\n"
    )
    moved = tom_tasks.load("mine", include_path=folder, data="sample").questions
    assert list(map(story_of, moved)) == list(map(story_of, questions("tomi")))
