"""`tom-tasks explore` from its arguments to its files, against scripted models."""

import argparse
import csv
import json
import logging
import shlex
import traceback
from statistics import fmean

import pytest
from filelock import FileLock
from lm_eval.api.registry import model_registry

from tests.explore.text_rules import BLIND
from tests.support import ScriptedLM, chance, evaluate
from tom_tasks.commands import explore as command
from tom_tasks.errors import TomTasksError
from tom_tasks.explore.search import learned
from tom_tasks.explore.stories import matched
from tom_tasks.explore.stories.export import STORIES_FILE
from tom_tasks.yaml.exploretom.pack import generated_questions

SHAPE = "--story_type tomi+asymmetric fantom-private --people 3 --moves 3 --stories 4"
SEARCH = f"{SHAPE} --budget 600 --model guesser --checkpoint_every 50"
SECRET = "sk-very-secret-1234"


class Guesser(ScriptedLM):
    """Guesses by a hash of its name and the prompt. The class keeps every instance's calls."""

    calls = None
    calls_before_kill = None

    def __init__(self, pretrained="first", api_key=None, fault=None, **_):
        def reply(request):
            choices = request.doc["choices"]
            guess = choices[int(chance(pretrained, request.args[0]) * len(choices))]
            thought = f"◁think▷The answer is {choices[0]}."
            return {"mute": "", "reasons": f"{thought}◁/think▷{guess}", "unfinished": thought}.get(
                fault, guess
            )

        super().__init__(reply, lambda request: -chance(pretrained, *request.args))
        self.api_key, self.fault = api_key, fault
        if pretrained == "absent":
            raise OSError(f"no such model for the key {api_key}")

    def _answer(self, kind, requests, script):
        if self.fault == "offline":
            raise ConnectionError(f"refused the key {self.api_key}")
        if len(Guesser.calls) == Guesser.calls_before_kill:
            raise KeyboardInterrupt
        Guesser.calls.append([request.args for request in requests])
        return super()._answer(kind, requests, script)


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)

    if "guesser" not in model_registry:
        model_registry.register("guesser", target=Guesser)
    monkeypatch.setattr(Guesser, "calls", [])
    monkeypatch.setattr(learned, "STORIES_DRAWN", 20)
    return Guesser.calls


def explore(folder, arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args([*shlex.split(arguments), "--output_path", str(folder)]))
    return folder


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def rows_of(folder):
    with (folder / STORIES_FILE).open(newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def accuracies_by_story(results):
    samples = results["samples"]["exploretom"]
    return [fmean(s["acc"] for s in samples if s["doc"]["story_id"] == str(n)) for n in range(4)]


def requests_in(calls):
    return [repr(request) for call in calls for request in call]


@pytest.mark.parametrize(
    ("flags", "label", "usual_batch"),
    [
        ("--scoring generate", "Learned search", 12),
        ("--scoring likelihood", "Learned search", 12),
        ("--search astar", "A* search", 20),
    ],
)
def test_a_search_batches_asks_nothing_twice_and_keeps_to_its_budget(
    tmp_path, calls, capsys, flags, label, usual_batch
):
    summary = summary_of(explore(tmp_path, f"{SEARCH} {flags}"))
    requests = requests_in(calls)
    assert len(set(requests)) == len(requests)
    prompts = [len({prompt for prompt, _ in call}) for call in calls]
    assert 400 < sum(prompts) == summary["questions"]["distinct"] <= 600
    assert max(prompts) == 50 and fmean(prompts) > usual_batch
    assert summary["format_version"] == 1
    printed, progress = capsys.readouterr()
    assert "were chosen against a model (--model guesser" in printed and "95% interval" in printed
    assert f"| {label} " in printed and f"{label} minus hardest of random, renamed: " in printed
    assert "/600" in progress


def test_renaming_takes_a_guessers_luck_away(tmp_path):
    shape = "--story_type tomi-object-state --people 2 --moves 2 --stories 12"
    summary = summary_of(explore(tmp_path, f"{shape} --budget 1800 --model guesser"))
    found, renamed = summary["story_accuracy"], summary["renamed"]["story_accuracy"]
    for name in ("search", "best_of_random"):
        assert found[name]["questions"] == renamed[name]["questions"]
        assert found[name]["mean"] < 0.3 and 0.4 < renamed[name]["mean"] < 0.6
    low, high = summary["renamed"]["search_minus"]["best_of_random"]["interval_95"]
    assert low < 0 < high


def test_a_budget_with_no_room_for_renaming_says_so(tmp_path, capsys):
    shape = "--story_type tomi-object-state --people 2 --moves 2 --stories 1"
    summary = summary_of(explore(tmp_path, f"{shape} --budget 16 --model guesser --search astar"))
    assert summary["renamed"] is None and summary["questions"]["distinct"] <= 16
    assert "room to rename 0 of the 1 trials" in capsys.readouterr().out


def test_a_folder_keeps_its_search_method(tmp_path, calls):
    explore(tmp_path, f"{SEARCH} --search astar")
    calls.clear()
    assert summary_of(explore(tmp_path, SEARCH))["search"] == "astar"
    assert calls == []
    with pytest.raises(TomTasksError, match="search was astar, is learned"):
        explore(tmp_path, f"{SEARCH} --search learned")


@pytest.mark.parametrize("chat", [False, True])
def test_exploretom_sends_the_same_requests_and_gets_the_summarys_accuracies(tmp_path, calls, chat):
    folder = explore(tmp_path, SEARCH + " --apply_chat_template" * chat)
    searched = set(requests_in(calls))
    for name, data in (("search", folder), ("best_of_random", folder / "best_of_random")):
        results = evaluate("exploretom", Guesser(), data, apply_chat_template=chat, log_samples=True)
        assert accuracies_by_story(results) == summary_of(folder)["story_accuracy"][name]["values"]
    assert set(requests_in(calls)) == searched


def test_the_unselected_stories_are_those_sampled_with_no_model(tmp_path):
    searched, sampled = explore(tmp_path / "a", SEARCH), explore(tmp_path / "b", SHAPE)
    unscored = [{**row, "sprop=story_accuracy_1st_raw": ""} for row in rows_of(searched / "unselected")]
    assert unscored == rows_of(sampled)


@pytest.mark.parametrize("calls_made", [3, 12])
def test_a_killed_search_resumes_to_the_same_result(tmp_path, calls, monkeypatch, calls_made):
    whole = explore(tmp_path / "whole", SEARCH)
    expected = requests_in(calls)
    calls.clear()
    monkeypatch.setattr(Guesser, "calls_before_kill", calls_made)
    with pytest.raises(KeyboardInterrupt):
        explore(tmp_path / "killed", SEARCH)
    with (tmp_path / "killed" / "responses.jsonl").open("a") as checkpoint:
        checkpoint.write('{"format_version": 1, "respon')
    monkeypatch.setattr(Guesser, "calls_before_kill", None)
    for _ in range(2):  # the second time there is nothing left to ask
        resumed = explore(tmp_path / "killed", SEARCH)
        assert requests_in(calls) == expected
        assert rows_of(resumed) == rows_of(whole)
        assert summary_of(resumed)["story_accuracy"] == summary_of(whole)["story_accuracy"]


def test_transfer_scores_the_same_stories_with_another_model(tmp_path):
    source = explore(tmp_path / "search", f"{SEARCH} --model_args pretrained=first")
    same, other = (
        summary_of(
            explore(
                tmp_path / name, f"--transfer_from {source} --model guesser --model_args pretrained={name}"
            )
        )
        for name in ("first", "second")
    )
    assert same["search_minus"] == summary_of(source)["search_minus"]
    by_task = accuracies_by_story(evaluate("exploretom", Guesser("second"), source, log_samples=True))
    assert (
        other["story_accuracy"]["search"]["values"] == by_task != same["story_accuracy"]["search"]["values"]
    )
    assert "chosen against first" in other["caveat"] and "those of second" in other["caveat"]


def test_a_model_that_never_answers_is_not_passed_off_as_beaten(tmp_path):
    summary = summary_of(explore(tmp_path, f"{SEARCH} --model_args fault=mute"))
    assert summary["story_accuracy"]["search"]["unanswered"] == 1
    assert "--apply_chat_template" in summary["warning"]


def test_gen_kwargs_reach_the_model(tmp_path, calls):
    explore(tmp_path, f"{SEARCH} --gen_kwargs max_gen_toks=7")
    assert {arguments["max_gen_toks"] for call in calls for _, arguments in call} == {7}


def test_chat_files_are_split_by_story(tmp_path):
    folder = explore(tmp_path, "--story_type all --stories 10 --chat_jsonl --validation_share 0.3")
    train, validation = (
        [json.loads(line)["messages"] for line in (folder / f"{name}.jsonl").read_text().splitlines()]
        for name in ("train", "validation")
    )
    seen, held_out = ({user["content"].split("\n")[0] for user, _ in part} for part in (train, validation))
    assert (len(seen), len(held_out), seen & held_out) == (7, 3, set())
    assert sorted((user["content"], reply["content"]) for user, reply in train + validation) == sorted(
        (f"{row['story_structure']}\n{row['question']} Short Answer.", row["expected_answer"])
        for row in rows_of(folder)
    )


def test_balanced_chat_files_have_each_answer_equally_often_in_every_story(tmp_path):
    folder = explore(
        tmp_path, "--people 3 --moves 3 --stories 12 --chat_jsonl --balanced --validation_share 0"
    )
    assert len((folder / "train.jsonl").read_text().splitlines()) == len(rows_of(folder))
    documents = generated_questions(rows_of(folder))
    for story in map(str, range(12)):
        asked = [doc for doc in documents if doc["story_id"] == story]
        beliefs = [doc for doc in asked if doc["labels"]["interesting"]]
        assert fmean(doc["gold"] for doc in asked) == 0.5
        assert fmean(BLIND["name matching"](doc) == doc["target"] for doc in beliefs) == 0.5
    with pytest.raises(TomTasksError, match="balanced was True"):
        explore(tmp_path, "--people 3 --moves 3 --stories 12")


def test_settings_with_nothing_to_balance_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(matched, "_MOST_TRIES", 100)
    with pytest.raises(TomTasksError, match="Allow more --people"):
        explore(tmp_path / "out", "--story_type fantom-private --people 2 --balanced")
    assert not (tmp_path / "out").exists()


def test_a_new_split_leaves_nothing_of_the_old_one(tmp_path):
    explore(tmp_path, f"{SHAPE} --chat_jsonl --validation_share 0.5")
    explore(tmp_path, f"{SHAPE} --chat_jsonl --validation_share 0")
    assert (tmp_path / "validation.jsonl").read_text() == ""
    assert len((tmp_path / "train.jsonl").read_text().splitlines()) == len(rows_of(tmp_path))


def test_no_secret_is_written_or_logged(tmp_path, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    for fault, message in (("pretrained=absent", "cannot be loaded"), ("fault=offline", "model failed")):
        with pytest.raises(TomTasksError, match=message) as raised:
            explore(tmp_path, f"{SEARCH} --model_args api_key={SECRET},{fault}")
        assert SECRET not in "".join(traceback.format_exception(raised.value))
    # Neither failure has claimed the folder.
    explore(tmp_path, f"{SEARCH} --model_args '{json.dumps({'api_key': SECRET})}'")
    assert SECRET not in repr([contents(tmp_path), capsys.readouterr(), caplog.text])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--story_type tomi+room-changes --rooms 1", "Use --rooms 2"),
        ("--story_type tomi --people 4 --moves 4 --max_sentences 7 --model guesser", "impossible"),
        ("--story_type tom", "Choose from tomi, "),
        ("--people 1", "--people cannot be 1"),
        ("--moves 5", "--moves cannot be 5"),
        ("--rooms 0", "--rooms cannot be 0"),
        ("--max_sentences 16", "from 1 to 15"),
        ("--stories 0", "at least 1"),
        ("--chat_jsonl --stories 1", "cannot be split"),
        ("--validation_share nan", "below 1"),
        ("--search astar", "--search needs --model"),
        (f"{SEARCH} --balanced", "Drop --balanced or --model"),
        ("--budget 0", "--budget needs --model"),
        ("--model_args pretrained=x", "--model_args needs --model"),
        (f"{SEARCH} --budget 20", "Give at least"),
        (f"{SEARCH} --model_args first", "without '='"),
        (f"{SEARCH} --model_args {{", "not valid JSON"),
        (f"{SEARCH} --scoring likelihood --gen_kwargs a=1", "no effect"),
        ("--model guesser --transfer_from nowhere", "cannot be read"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, calls, arguments, message):
    with pytest.raises(TomTasksError, match=message):
        explore(tmp_path / "out", arguments)
    assert not calls and not (tmp_path / "out").exists()


def test_nothing_in_a_folder_is_lost(tmp_path):
    folder = explore(tmp_path / "run", SEARCH)

    def refused(target, arguments, message):
        before = {path: data for path, data in contents(tmp_path).items() if data}
        with pytest.raises(TomTasksError, match=message):
            explore(target, arguments)
        assert {path: data for path, data in contents(tmp_path).items() if data} == before

    refused(folder, f"{SEARCH} --seed 1", "seed was 0, is 1")
    refused(folder, f"{SEARCH} --model_args pretrained=second", "model_args was")
    refused(folder, SHAPE, "a different run")
    refused(tmp_path, SHAPE, "holds other files")
    refused(folder / "run.json", SHAPE, "Cannot use")
    with FileLock(folder / ".lock"):
        refused(folder, SEARCH, "Another run")
    checkpoint = folder / "responses.jsonl"
    checkpoint.write_text("oops\n" + checkpoint.read_text())
    refused(folder, SEARCH, "line 1 is damaged")
    (folder / "run.json").write_text('{"format_version": 2}')
    refused(folder, SEARCH, "format version 2")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("load_in_4bit=False", "load_in_4bit=True"),
        ("pretrained=first", "pretrained=first,enable_thinking=True"),
        (
            f"base_url=http://u:{SECRET}@127.0.0.1:1/{SECRET}",
            f"base_url=http://u:{SECRET}@127.0.0.1:2/{SECRET}",
        ),
    ],
)
def test_no_reply_is_replayed_for_a_changed_model(tmp_path, calls, first, second):
    explore(tmp_path, f"{SEARCH} --model_args {first},api_key=old")
    with pytest.raises(TomTasksError, match="a different run") as raised:
        explore(tmp_path, f"{SEARCH} --model_args {second}")
    assert SECRET not in repr([contents(tmp_path), raised.value])
    calls.clear()
    explore(tmp_path, f"{SEARCH} --model_args {first.replace('u:', 'other:')},api_key=new")
    assert calls == []


def test_a_folder_stored_without_the_models_settings_resumes_and_gains_them(tmp_path, calls, caplog):
    arguments = f"{SEARCH} --model_args load_in_4bit=True"
    plan = json.loads((explore(tmp_path, arguments) / "run.json").read_text())
    del plan["model_settings"]
    (tmp_path / "run.json").write_text(json.dumps(plan))
    calls.clear()
    explore(tmp_path, arguments)
    assert calls == []
    assert "does not record load_in_4bit" in caplog.text
    with pytest.raises(TomTasksError, match="a different run"):
        explore(tmp_path, SEARCH)


def test_reasoning_is_no_part_of_an_answer(tmp_path):
    plain, reasoned = (
        summary_of(explore(tmp_path / fault, f"{SEARCH} --model_args fault={fault}"))
        for fault in ("plain", "reasons")
    )
    assert reasoned["story_accuracy"] == plain["story_accuracy"]
    with pytest.raises(TomTasksError, match=r"still reasoning.*max_gen_toks"):
        explore(tmp_path / "unfinished", f"{SEARCH} --model_args fault=unfinished")
