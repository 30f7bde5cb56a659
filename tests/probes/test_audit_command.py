"""What `tom-tasks audit` prints, and how it pairs runs."""

import json
import shlex
import shutil
import subprocess
from functools import partial

import pytest

from tests.support import ScriptedLM, guesser, log_run
from tom_tasks.cli import main
from tom_tasks.runs.loading import load_runs

TASK, NAME = "exploretom_fresh", "a_b & <i>c</i>"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    log_run(folder, TASK, guesser(0.9), metadata={"tom_stories": 12})
    log_run(folder, TASK, guesser(0.1), metadata={"tom_stories": 12, "tom_probe": "renamed"})
    return folder


@pytest.fixture
def audit(printed):
    return partial(printed, "audit")


def test_markdown_has_the_verdicts_and_names_the_probe_that_fits_and_is_missing(runs, audit):
    text = audit(runs)
    assert text.startswith(f"Suspect: org/model on {TASK} (new names).")
    assert "- New names: a problem. Accuracy falls" in text and "Probes still to run: no_story." in text
    assert "|" not in text and "lm_eval" not in text


def test_the_details_add_the_figures_and_the_command(runs, audit):
    text = audit(runs, "--details")
    assert "- New names: a problem." in text and "| Renamed: change" in text
    assert "have not been run for org/model: no_story." in text and f"lm_eval --tasks {TASK}" in text
    assert "sk-secret" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("flags", [[], ["--details"]])
def test_the_latex_compiles(flags, runs, audit, tmp_path):
    audit(runs, *flags, "--format=latex", f"--rename=org/model={NAME}", "-o", tmp_path / "audit.tex")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "audit.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout
    source = (tmp_path / "audit.tex").read_text()
    assert "New names: a problem." in source and ("tabular" in source) == bool(flags)


def test_the_html_report_has_the_picture_and_the_finding(runs, tmp_path):
    page = tmp_path / "report.html"
    assert main(["report", str(runs), "--format=html", f"--rename=org/model={NAME}", f"--output={page}"]) == 0
    section = page.read_text().partition('<h2 id="audit">')[2].partition("<h2")[0]
    assert "<figure>" in section and "New names: a problem." in section
    assert "&lt;i&gt;c" in section and "<i>c" not in section


def test_the_printed_command_makes_the_missing_run(server, audit, tmp_path):
    model = [
        "--model=local-completions",
        f"--model_args=model=m,base_url={server.url},tokenizer_backend=none",
    ]
    flags = ["--tasks=tomi", '--metadata={"tom_data": "sample"}', "--limit=5", "--gen_kwargs=max_gen_toks=9"]
    assert main(["run", "--method=cot", *model, *flags, f"--output_path={tmp_path}", "--log_samples"]) == 0
    (before,) = json.loads(audit(tmp_path, "--format=json"))["audits"]
    words = shlex.split(before["missing"]["reordered"])
    words[words.index("--model_args") + 1] += f",base_url={server.url}"
    assert main(words[1:]) == 0
    (after,) = json.loads(audit(tmp_path, "--format=json"))["audits"]
    assert (after["probes"]["reordered"]["questions"], list(after["missing"])) == (5, ["no_story", "renamed"])


def test_a_probed_run_under_other_settings_is_not_paired(audit, tmp_path, caplog):
    log_run(tmp_path, "tomi")
    log_run(tmp_path, "tomi", metadata={"tom_probe": "renamed"}, apply_chat_template=True)
    log_run(tmp_path, "tomi", metadata={"tom_probe": "no_story"}, name="org/other")
    assert len(load_runs([tmp_path])) == 3
    (found,) = json.loads(audit(tmp_path, "--format=json"))["audits"]
    assert found["probes"] == {}
    assert caplog.text.count("The nearest plain run differs in") == 2


def test_too_few_stories_give_no_finding(audit, tmp_path):
    log_run(tmp_path, "tomi", limit=6)
    log_run(tmp_path, "tomi", guesser(0), limit=6, metadata={"tom_probe": "renamed"})
    text = audit(tmp_path)
    assert "takes 10 stories" in text and text.startswith("No check found a problem.")


def test_probed_runs_alone_are_refused(audit, tmp_path):
    log_run(tmp_path, "tomi", metadata={"tom_probe": "renamed"})
    assert "tom-tasks run --probes" in audit(tmp_path, status=1)


@pytest.mark.parametrize("task", ["bigtom", "hitom", "mmtom_qa", "muma_tom", "simpletom"])
@pytest.mark.parametrize(
    ("reply", "same"), [(lambda request: request.doc["target"], 1), (lambda _: "(A)", 0)]
)
def test_the_same_answer_is_the_same_option_and_not_the_same_letter(task, reply, same, tmp_path, printed):
    for probe in ({}, {"tom_probe": "reordered"}):
        log_run(tmp_path, task, ScriptedLM(reply), metadata=probe)
    (audit,) = json.loads(printed("audit", tmp_path, "--format=json"))["audits"]
    assert audit["probes"]["reordered"]["same_answer"] == same
