"""CONTRIBUTING.md's toy benchmark, built from its blocks and run with the real commands."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from tests.toy import GUIDE, ROOT, copy_with_toy, write_package
from tom_tasks import registry
from tom_tasks.cli import COMMANDS, main
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.catalog import load_tasks


@pytest.fixture
def toy(tmp_path):
    write_package(tmp_path)
    return tmp_path


@pytest.mark.usefixtures("toy")
def test_a_benchmark_from_outside_gets_error_bars_and_a_report(tmp_path):
    # What `pip install` would make of pyproject.toml.
    entry = re.search(r'\[project.entry-points."(.+)"\]\n(.+)', (tmp_path / "pyproject.toml").read_text())
    points = f"[{entry[1]}]\n{entry[2]}\n".replace('"', "")
    (tmp_path / "toy_tom-1.dist-info").mkdir()
    (tmp_path / "toy_tom-1.dist-info/entry_points.txt").write_text(points)
    (tmp_path / "toy_tom-1.dist-info/METADATA").write_text("Name: toy_tom\nVersion: 1\n")

    def shell(command, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", **variables}
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout.replace(" ", "")

    _, evaluation, report = re.search(r"```bash\n(pip install --editable \.\n.*?)```", GUIDE, re.S)[
        1
    ].splitlines()
    table = shell(evaluation.replace("--tasks toy", "--tasks toy,toy_mc,mmtom_qa_mc"))
    assert re.search(r"\|unanswered\|↓\|1(\.0+)?\|±\|0(\.0+)?\|", table)  # the dummy model answers nothing
    assert re.search(r"\|mmtom_qa_mc\|3\|none\|0\|acc\|↑\|0\.\d+\|±\|0\.\d+\|", table)
    assert re.search(r"\|toy_mc\|1\|none\|0\|acc\|↑\|[01]", table)
    toy = shell(report).partition("###toy")[2]
    assert "|0.0†[0.0," in toy
    assert "|Random[baseline]|50.0|" in toy
    assert "|Majority[baseline]|60.0|" in toy


def test_its_folder_alone_adds_it_to_the_pack(tmp_path):
    """`python -m tests.toy DIR` makes the same copy, in which the whole suite must pass."""
    copy = copy_with_toy(tmp_path)
    command = [Path(sys.executable).with_name("tom-tasks"), "prompts", "toy", "--output", "prompts.jsonl"]
    environment = {**os.environ, "PYTHONPATH": str(copy), "TOM_TASKS_DATA": "sample"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert len((tmp_path / "prompts.jsonl").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    ("right", "slip", "message"),
    [
        (
            "read_yes_no(answer))",
            "len(answer))",
            "judges every right answer wrong. On toy/. it read [23], and",
        ),
        ('{"acc": float', '{"acc_all": float', "declares the metric acc, but its items give only acc_all"),
        ('{"order": "1st"}', '{"state": "1st"}', "toy: the label 'state' would clash"),
        ('{"gold": gold,', '{"order": 1, "gold": gold,', "toy: the label 'order' would clash"),
        ("scorers=[SCORER, LIKELIHOOD]", "scorers=[SCORER]", "toy_mc is not among the scorers"),
        ('format="csv"', 'format="jsonl"', "format 'jsonl' is not among json, "),
        ('format="csv"', 'format="lines"', "has no columns. JSON Lines is `json`"),
        ('url="https://example.org/rows.csv",', "", "toy/rows.csv has no url. Set TOM_TASKS_DATA"),
    ],
)
def test_a_slip_in_a_declaration_stops_the_task_as_it_loads(right, slip, message, toy, monkeypatch, request):
    pack = toy / "toy_tom/pack.py"
    pack.write_text(pack.read_text().replace(right, slip))
    monkeypatch.syspath_prepend(toy)
    entry = EntryPoint("toy", "toy_tom.pack:BENCHMARK", registry.ENTRY_POINTS)
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry])
    registry.benchmarks.cache_clear()
    request.addfinalizer(registry.benchmarks.cache_clear)
    request.addfinalizer(lambda: [sys.modules.pop(name, None) for name in ("toy_tom", "toy_tom.pack")])
    with pytest.raises(TomTasksError, match=message):
        load_tasks(["toy", "toy_mc"], {"tom_data": "sample"} if slip else {})


def test_a_benchmark_that_cannot_be_loaded_is_named_and_leaves_ours_alone(monkeypatch, caplog):
    broken = EntryPoint("old", "no_such_package:BENCHMARK", registry.ENTRY_POINTS)
    monkeypatch.setattr(registry, "entry_points", lambda group: [broken])
    assert list(registry.benchmarks.__wrapped__().values()) == list(registry.OURS)
    assert "no_such_package:BENCHMARK is left out" in caplog.text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(command, capsys, monkeypatch):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    program, *arguments = shlex.split(capsys.readouterr().out.partition("example:")[2])
    ran = []
    monkeypatch.setattr(f"tom_tasks.commands.{command}.run", ran.append)
    assert (program, arguments[0], main(arguments), len(ran)) == ("tom-tasks", command, 0, 1)
