"""The plain names are ours, and `tom_reading` gives them to the authors' rule."""

import json

import pytest

import tom_tasks
from tests.support import ScriptedLM, evaluate, guesser, log_run, scores
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError

HEADLINES = {
    "fantom_short": "all_star",
    "opentom": "macro_f1",
    "mmtom_qa": "acc",
    "tomi": "acc",
    "hitom": "acc",
    "bigtom": "acc_tb_and_fb",
    "tombench": "acc_task_avg",
}


def signature(results, task):
    return results["configs"][task]["metadata"]["signature"]


@pytest.mark.parametrize(("task", "headline"), HEADLINES.items())
def test_the_option_gives_the_headline_the_value_of_its_authors_twin(task, headline):
    ours, theirs = (evaluate(task, guesser(0.7), metadata={"tom_reading": x}) for x in ("robust", "authors"))
    twin = f"{headline}_authors"
    assert scores(theirs, task)[headline] == scores(theirs, task)[twin] == scores(ours, task)[twin]
    assert not [name for name in scores(ours, task) if "robust" in name]
    assert signature(theirs, task) == signature(ours, task) + "|reading:authors"


def names_both(request):
    return " or ".join(request.doc["choices"])


@pytest.mark.parametrize("stored", ["robust", "authors"])
def test_every_tool_leads_with_our_reading(stored, tmp_path, capsys):
    log_run(tmp_path / "both", "tomi", ScriptedLM(names_both), metadata={"tom_reading": stored})
    log_run(tmp_path / "right", "tomi")

    def printed(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    for flags, expected in (([], 0), (["--reading=authors"], 1)):
        table = json.loads(printed("report", tmp_path / "both", "--format=json", *flags))["tables"][0]
        row = next(row for row in table["rows"] if row["kind"] == "model")
        assert row["cells"]["acc"]["value"] == expected
        assert ("|reading:authors" in row["source"]) == bool(flags)
        assert "They were read by the authors' rule" in " ".join(table["notes"])
        compared = printed("compare", tmp_path / "both", tmp_path / "right", *flags)
        assert ("+100.0" in next(line for line in compared.splitlines() if "| acc " in line)) != bool(flags)


def test_load_takes_the_option():
    for reading, expected in (("robust", 0), ("authors", 1)):
        task = tom_tasks.load("tomi", data="sample", reading=reading)
        assert (
            task.score({q["question_id"]: " or ".join(q["choices"]) for q in task.questions})["acc"].value
            == expected
        )


def test_an_unknown_reading_is_refused():
    with pytest.raises(TomTasksError, match='"robust" or "authors"'):
        evaluate("tomi", metadata={"tom_reading": "own"})
