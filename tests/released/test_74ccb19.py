"""What the first release stored. make_74ccb19.py made the archive."""

import json
import shutil
from pathlib import Path

import pytest

from tests.explore.test_command import SEARCH, calls, contents, explore, rows_of, summary_of  # noqa: F401 (a fixture)
from tests.released.support import (
    READING_NOW,
    assert_same_cells,
    assert_same_scores,
    report_of,
    results_in,
    unpacked,
)
from tests.support import REAL_MODEL, SAMPLE_FOLDER, evaluate, guesser, load_task, scores
from tom_tasks import include_path
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.report.marks import flags_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.upgrade import todays_record

METADATA = {"tom_stories": 3, "tom_tokenizer": REAL_MODEL}
CORRECTED = "mmtom_qa_bipalm"  # its requests have changed
AUTHORS = {"tom_reading": "authors"}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("74ccb19", tmp_path_factory.mktemp("released"))


@pytest.mark.parametrize("name", ["runs", "limited"])
@pytest.mark.parametrize("reading", READING_NOW)
def test_stored_runs_give_the_same_report(stored, name, reading, tmp_path):
    report = report_of(stored / name, READING_NOW[reading], tmp_path / "report.json")
    released = json.loads((stored / f"{name}_{reading}.json").read_text())
    assert_same_cells(report, released)
    rows = {(t["task"], t["title"], row["name"]): row for t in report["tables"] for row in t["rows"]}
    for table in released["tables"]:
        for old in table["rows"]:
            new = rows[table["task"], table["title"], old["name"]]
            assert set(old["flags"]) <= set(new["flags"])
            assert new["source"].startswith(old["source"])
            assert ("|prompts:unknown|" in new["source"]) == (new["kind"] == "model")


def test_stored_runs_give_the_same_csv_columns_and_tell_their_shots(stored, capsys):
    main(["report", str(stored / "limited"), "--format=csv"])
    header, line = capsys.readouterr().out.splitlines()[:2]
    assert header.startswith("task,table,model,kind,flags,metric,value,stderr,low,high,mark,source,")
    assert "; 1-shot" in line
    assert '|prompts:unknown|shots:1|shots-seed:1234|limit:50|window:unknown",' in line


def test_stored_inverse_planning_keeps_its_scores_and_says_how_they_were_made(stored):
    (run,) = load_runs([stored / "runs"], tasks=[CORRECTED])
    assert run.scores()["acc"].value == scores(results_in(stored / "runs"), CORRECTED)["acc"]
    assert "scored per-word, without a tokenizer" in flags_of(run)


def test_the_report_says_where_a_corrected_rule_applies(stored, capsys):
    assert scores(results_in(stored / "reasoning"), "mmtom_qa")["acc"] == 0
    assert load_runs([stored / "reasoning"])[0].scores()["acc"].value == 1
    main(["report", str(stored / "reasoning")])
    assert "run at version 1.0, scored again by the rules of 5.0" in capsys.readouterr().out


@pytest.fixture
def its_sample(tmp_path):
    """The bundled sample as that release had it, without FANToM's last set."""
    folder = shutil.copytree(SAMPLE_FOLDER, tmp_path / "sample")
    file = folder / "fantom/fantom_v1.json"
    file.write_text(json.dumps(json.loads(file.read_text())[:-1], indent=1) + "\n")
    return folder


def test_todays_tasks_give_the_same_scores_documents_and_judgements(stored, its_sample):
    released = results_in(stored / "runs")
    results = evaluate(list(released["results"]), guesser(0.8), its_sample, metadata=METADATA | AUTHORS)
    del released["results"][CORRECTED], released["configs"][CORRECTED]
    assert "|version:5.0|" in results["configs"][CORRECTED]["metadata"]["signature"]
    assert_same_scores(results, released)
    for task, config in released["configs"].items():
        now, then = results["configs"][task]["metadata"], config["metadata"]
        assert now["provenance"]["version"] == load_task(task, tom_stories=1).scorer.version
        assert now["provenance"]["scorer"] == todays_record(then["provenance"], released, task)["scorer"]
        assert "reworded" not in now["signature"]
        for field in ("method", "data_sha256", "embedder", "tokenizer"):
            assert now["provenance"][field] == then["provenance"][field]
        lines = next((stored / "runs").rglob(f"samples_{task}_2*")).read_text().splitlines()
        for old, new in zip(map(json.loads, lines), results["samples"][task], strict=True):
            # ExploreToM's questions named no `person` then.
            fields = [field for field in old["doc"] if field != "person" or old["doc"]["person"]]
            assert [old["doc"][field] for field in fields] == [new["doc"][field] for field in fields]
            was, is_now = old["judgement"], new["judgement"]
            assert is_now.get("right_authors", is_now.get("right")) == was.get("right")
            assert is_now.get("right") == was.get("right_robust", was.get("right"))


def test_every_released_yaml_path_can_still_be_included(stored):
    paths = [path.relative_to(stored / "yaml") for path in (stored / "yaml").rglob("*.yaml")]
    assert len(paths) > 12
    assert [path for path in paths if not Path(include_path(), path).is_file()] == []


def test_a_limit_and_examples_give_the_same_prompts_and_scores(stored, its_sample):
    model = guesser(0.9)
    assert_same_scores(
        evaluate(["fantom_short", "opentom"], model, its_sample, metadata=AUTHORS, limit=50, num_fewshot=1),
        results_in(stored / "limited"),
    )
    lines = [
        line for path in (stored / "limited").rglob("samples_*") for line in path.read_text().splitlines()
    ]
    assert {json.loads(line)["arguments"]["gen_args_0"]["arg_0"] for line in lines} == set(model.prompts)


def test_stored_demos_give_the_same_questions_and_scores(stored):
    assert json.loads((stored / "demos.json").read_text())["examples"]["attitude"]
    results = evaluate(
        "opentom_cot", guesser(0.8), metadata={"tom_demos": str(stored / "demos.json"), **AUTHORS}
    )
    assert_same_scores(results, results_in(stored / "tuned"))
    (run,) = load_runs([stored / "tuned"])
    for sample, question in zip(results["samples"]["opentom_cot"], run.questions, strict=True):
        assert question.items() <= sample["doc"].items()
    assert run.setup.method in results["configs"]["opentom_cot"]["metadata"]["signature"]


@pytest.mark.parametrize("flag", ["", " --search astar"])
def test_a_stored_search_resumes_without_a_question_to_the_same_files(stored, calls, tmp_path, flag):  # noqa: F811
    folder = explore(shutil.copytree(stored / "search", tmp_path / "search"), SEARCH + flag)
    assert calls == []
    now, then = contents(folder), contents(stored / "search")
    assert [name for name in then if now[name] != then[name]] == [Path("summary.json")]
    for field in ("story_accuracy", "search_minus", "questions"):
        assert summary_of(folder)[field] == summary_of(stored / "search")[field]


def test_a_stored_search_that_was_cut_short_ends_with_a_star_as_a_new_one_does(stored, tmp_path):
    cut = shutil.copytree(
        stored / "search", tmp_path / "cut", ignore=shutil.ignore_patterns("*.csv", "summary*")
    )
    (cut / "responses.jsonl").write_text((cut / "responses.jsonl").read_text().splitlines(keepends=True)[0])
    with pytest.raises(TomTasksError, match="search was astar, is learned"):
        explore(cut, f"{SEARCH} --search learned")
    for folder in (explore(cut, SEARCH), explore(tmp_path / "new", f"{SEARCH} --search astar")):
        assert rows_of(folder) == rows_of(stored / "search")


def test_the_fresh_stories_are_the_same(stored):
    assert load_task("exploretom_fresh").setup.data_sha256 == (stored / "fresh.sha256").read_text()


def test_a_note_beside_an_example_leaves_the_signature_as_it_is(stored, tmp_path):
    demos = json.loads((stored / "demos.json").read_text())
    demos["examples"]["attitude"][0]["note"] = "mine"
    (tmp_path / "demos.json").write_text(json.dumps(demos))
    task = load_task("opentom_cot", tom_demos=str(tmp_path / "demos.json"))
    assert task.setup.method == load_runs([stored / "tuned"])[0].setup.method


def test_parts_that_a_predict_only_run_stored_as_reprs_are_not_scored(stored, tmp_path):
    path = next(shutil.copytree(stored / "reasoning", tmp_path / "run").rglob("samples_*"))
    parts = {"filtered_resps": [[str({"type": "text", "text": "a"})]]}
    path.write_text(
        "".join(json.dumps(json.loads(line) | parts) + "\n" for line in path.read_text().splitlines())
    )
    with pytest.raises(TomTasksError, match="line 1 is cut off or damaged"):
        load_runs([tmp_path])


def test_an_exported_run_that_names_no_helper_model_opens_without_its_scores(stored, tmp_path):
    path = next(shutil.copytree(stored / "runs", tmp_path / "runs").rglob("results_*"))
    results, tasks = json.loads(path.read_text()), ("fantom_short", "tinytom")
    results["configs"] = {task: results["configs"][task] | {"metadata": {}} for task in tasks}
    path.write_text(json.dumps(results))
    found = {run.task: run.scores() for run in load_runs([tmp_path], reading="authors")}
    for task, kept, left_out in zip(tasks, ("all", "acc_norm"), ("all_star", "acc_token_norm"), strict=True):
        assert found[task][kept].value == scores(results, task)[kept]
        assert left_out not in found[task]
