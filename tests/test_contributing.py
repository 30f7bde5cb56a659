"""CONTRIBUTING.md's toy benchmark, built from its blocks and run with the real commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tom_tasks.cli import COMMANDS, main

GUIDE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text()


def test_a_benchmark_from_outside_gets_error_bars_a_report_and_an_export(tmp_path):
    for name, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", GUIDE, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    # What `pip install` would make of pyproject.toml.
    points = (tmp_path / "pyproject.toml").read_text().replace("project.entry-points.", "").replace('"', "")
    (tmp_path / "toy_tom-1.dist-info").mkdir()
    (tmp_path / "toy_tom-1.dist-info/entry_points.txt").write_text(points)
    (tmp_path / "toy_tom-1.dist-info/METADATA").write_text("Name: toy_tom\nVersion: 1\n")

    def shell(command, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "PYTHONPATH": str(tmp_path), **variables}
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout.replace(" ", "")

    evaluation, report, export = re.search(r"```bash\n(.*?)```", GUIDE, re.S)[1].splitlines()
    table = shell(evaluation.replace("--tasks toy", "--tasks toy,mmtom_qa_mc"))
    assert re.search(r"\|unanswered\|↓\|1(\.0+)?\|±\|0(\.0+)?\|", table)  # the dummy model answers nothing
    assert re.search(r"\|mmtom_qa_mc\|1\|none\|0\|acc\|↑\|0\.\d+\|±\|0\.\d+\|", table)
    toy = shell(report).partition("###toy")[2]
    assert "|0.0†[0.0," in toy
    assert "|Random[baseline]|50.0|" in toy
    assert "|Majority[baseline]|60.0|" in toy  # 3 of 5, so the first row was kept
    shell(export)
    assert "tom_tasks" not in (tmp_path / "upstream/toy/toy.yaml").read_text()
    stock = shell(
        "lm_eval --tasks upstream/toy --model dummy", TOM_TASKS_DISCOVERY="0", TOM_TASKS_DATA="toy_tom/sample"
    )
    assert "|toy|1|none|0|acc|" in stock


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(command, capsys, monkeypatch):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    program, *arguments = shlex.split(capsys.readouterr().out.partition("example:")[2])
    ran = []
    monkeypatch.setattr(f"tom_tasks.commands.{command}.run", ran.append)
    assert (program, arguments[0], main(arguments), len(ran)) == ("tom-tasks", command, 0, 1)
