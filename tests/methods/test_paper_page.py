"""docs/paper.md, run command by command against a scripted server."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.report.pages import data_in
from tests.support import chance, load_task
from tom_tasks.cli import main

PAGE = (Path(__file__).parents[2] / "docs/paper.md").read_text()
NOTES = "Each believes what they saw."


def helped_by_notes():
    """It is nearly always right after the method's notes, and otherwise about half of the time."""
    questions = [question for task in ("tomi", "bigtom") for question in load_task(task).questions]

    def reply(body):
        prompt = body["messages"][-1]["content"]
        if prompt.endswith("what each person believes."):
            return NOTES
        plain = prompt.replace(f"\n\n{NOTES}", "")
        asked = [q for q in questions if q["prompt"].removesuffix(q.get("cue", "")) == plain]
        if asked and chance(body["seed"]) < (0.95 if NOTES in prompt else 0.5):
            return asked[0]["target"]
        return "Hm."

    return reply


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_pages_commands_lead_from_a_method_to_the_table_and_the_flips(server, tmp_path, capsys):
    server.content = helped_by_notes()
    name, source = re.search(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S).groups()
    (tmp_path / name).write_text(source)
    commands = [
        block if kind == "bash" else block.splitlines()[0].removeprefix("$ ")
        for kind, block in re.findall(r"```(bash|console)\n(.*?)```", PAGE, re.S)
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "\n".join(commands).replace("http://127.0.0.1:8080", server.url)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "TOM_TASKS_DATA": "sample"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]

    rows = re.findall(
        r"^\| SmolLM2-360M-Instruct(?: \+ (\w+))? .* ± .* ± .*\| ([12]\.\d) ", done.stdout, re.M
    )
    assert [method for method, _ in rows] == ["", "beliefs", "cot", "simtom"]
    assert (rows[0][1], rows[2][1]) == ("1.0", "2.0")
    assert (tmp_path / "table.pdf").stat().st_size > 1000
    fixed, broke = map(int, re.search(r"B fixed (\d+) and broke (\d+)", done.stdout).groups())
    assert fixed > broke
    assert NOTES in data_in((tmp_path / "flips.html").read_text())

    sides = [str(tmp_path / "runs" / method) for method in ("direct", "beliefs")]
    assert main(["compare", *sides, "--tasks=tomi", "--flips", "--format=json"]) == 0
    (task,) = json.loads(capsys.readouterr().out)["tasks"]
    assert (task["total"]["fixed"], task["b"]["seeds"]) == (fixed, ["1", "2", "3"])
    assert {attempt["calls"][0]["reply"] for flip in task["flips"] for attempt in flip["b"]} == {NOTES}
    assert main(["compare", *sides, "--format=html"]) == 1
    assert "Add --flips" in capsys.readouterr().err
