"""Choosing what a table holds, and setting it in LaTeX."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support import chance, guesser, log_run, scores

TASKS = ["fantom_short", "opentom", "mmtom_qa", "tinytom", "exploretom", "exploretom_fresh"]
MORE = ["tomi", "hitom", "bigtom", "tombench"]
MODELS = [
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "/scratch/sweeps/lr=1e-4/olmo_7b_sft_mixture/checkpoint-1000",
    "/scratch/sweeps/lr=1e-4/olmo_7b_sft_mixture/checkpoint-500",
    "W" * 70,
    "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B",
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    folder, live = tmp_path_factory.mktemp("five"), []
    for at, name in enumerate(MODELS):
        model = guesser(0.4 + 0.15 * at, at)
        if at == 4:
            model.reply = lambda r: "<think>" if chance(r.doc["question_id"]) < 0.3 else r.doc["target"]
        live.append(log_run(folder, TASKS + MORE, model, name, metadata={"tom_stories": 3}))
    return folder, live


def tables(report, *arguments):
    return json.loads(report(*arguments, "--format", "json"))["tables"]


def compiled(folder, tex, opening=r"\documentclass[twocolumn]{article}"):
    """The log, and the sizes of the fonts that reached a page."""
    (folder / "tables.tex").write_text(tex)
    (folder / "paper.tex").write_text(
        rf"\pdfcompresslevel=0 {opening}\usepackage{{booktabs}}\begin{{document}}\input{{tables}}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-1500:]
    sizes = re.findall(rb"/F\d+ ([\d.]+) Tf", (folder / "paper.pdf").read_bytes())
    return (folder / "paper.log").read_text(errors="replace"), set(map(float, sizes))


@needs_latex
@pytest.mark.parametrize(
    ("flags", "opening"),
    [
        ([], r"\documentclass[twocolumn]{article}"),
        (["--summary"], r"\documentclass[twocolumn]{article}"),
        (["--width", "345"], r"\documentclass[11pt]{article}"),
    ],
)
def test_five_models_fit_the_page_at_a_readable_size(five, report, tmp_path, flags, opening):
    tex = report(five[0], "--format", "latex", *flags)
    log, sizes = compiled(tmp_path, tex, opening)
    assert not re.findall("Overfull|Float too large", log)
    assert 7.9 < min(sizes) < 8.1
    assert "resizebox" not in tex
    labels = re.findall(r"\\label\{(.*)\}", tex)
    assert len(set(labels)) == tex.count(r"\caption{") == tex.count(r"\begin{tabular}") > 0


def test_a_split_table_loses_no_score(five, report):
    for flags in (["--tasks", "fantom_short"], ["--summary"]):
        tex = report(five[0], "--format", "latex", "--width", "250", *flags)
        cells = [
            cell
            for table in tables(report, five[0], *flags)
            for row in table["rows"]
            for cell in row["cells"].values()
        ]
        printed = re.findall(r"& \{\[\}(-?[\d.]+), ([\d.]+)\{\]\}", tex.replace("$-$", "-"))
        assert sorted(printed) == sorted(
            tuple(f"{100 * end:.1f}" for end in c["interval"]) for c in cells if c["interval"]
        )
        assert "(part 2 of" in tex


def test_the_summary_has_a_row_a_model_and_a_column_a_headline(five, report):
    (table,) = tables(report, five[0], "--summary", "--tasks", ",".join(TASKS))
    headlines = ["all_star", "macro_f1", "acc", "acc_token_norm", "acc", "acc_interesting"]
    columns = [f"{task}/{name}" for task, name in zip(TASKS, headlines, strict=True)]
    assert list(table["columns"]) == [*columns, "mean/tom_score"]
    *models, floor, _ = table["rows"]
    assert [row["name"] for row in models] == [MODELS[at] for at in (2, 1, 0, 3, 4)]  # 500 before 1000
    assert list(floor["cells"]) == list(table["columns"])
    for row in models:
        live = five[1][MODELS.index(row["name"])]
        assert [row["cells"][column]["value"] for column in columns] == [
            scores(live, task)[name] for task, name in zip(TASKS, headlines, strict=True)
        ]


def test_the_best_is_the_lowest_where_lower_is_better(tmp_path, report):
    log_run(tmp_path, "mmtom_qa", name="good")
    model = guesser(1)
    model.reply = lambda r: "No idea" if chance(r.doc["question_id"]) < 0.1 else r.doc["target"]
    log_run(tmp_path, "mmtom_qa", model, "poor")
    tex = report(tmp_path, "--format", "latex", "--metrics", "acc,unanswered")
    assert re.findall(r"^(\w+) .*textbf\{(.*?)\}.*textbf\{(.*?)\}", tex, re.M) == [("good", "100.0", "0.0")]
    assert tex.count("textbf") == 2


def test_a_models_runs_under_the_same_settings_share_a_summary_row(tmp_path, report):
    log_run(tmp_path, ["mmtom_qa", "opentom"])
    log_run(tmp_path, "opentom", num_fewshot=1)
    (table,) = tables(report, tmp_path, "--summary")
    assert {row["name"]: len(row["cells"]) for row in table["rows"]} == {
        "org/model": 3,
        "org/model (shots: 1)": 1,
        "Floor": 3,
        "Shortcut": 2,
    }


def test_tasks_metrics_and_names_are_the_users(five, report):
    renamings = ["--rename", f"{MODELS[1]}=Ours (n=1000)", "--rename", f"{MODELS[0]}=SmolLM2"]
    found = tables(
        report,
        five[0],
        "--tasks",
        "opentom, fantom_short,tinytom",
        "--metrics",
        "control_all,macro_f1,all",
        *renamings,
    )
    assert [(table["task"], list(table["columns"])) for table in found] == [
        ("opentom", ["macro_f1"]),
        ("fantom_short", ["control_all", "all"]),
    ]
    assert {"Ours (n=1000)", "SmolLM2", MODELS[2], "Random"} < {row["name"] for row in found[0]["rows"]}


def test_a_revision_is_renamed_with_its_model_or_alone(tmp_path, report):
    for step in (1000, 1500, 500):
        log_run(tmp_path, "mmtom_qa", revision=f"step{step}")
    (table,) = tables(
        report, tmp_path, "--summary", "--rename", "org/model=M", "--rename", "org/model@step1500=Z"
    )
    assert [row["name"] for row in table["rows"]] == ["M@step500", "M@step1000", "Z", "Floor", "Shortcut"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tasks", "OpenTom"], "no run of 'OpenTom'. The nearest are: opentom,"),
        (["--tasks", "opentom", "--metrics", "macrof1"], "no metric 'macrof1'. The nearest are: macro_f1,"),
        (
            ["--tasks", "tinytom", "--rename", "SmolLM2-360M-Instrukt=S"],
            "nearest are: SmolLM2-360M-Instruct,",
        ),
        (["--tasks", "tinytom", "--rename", "SmolLM2"], "takes OLD=NEW"),
        (["--width", "5"], "at least 200"),
    ],
)
def test_an_unknown_name_gets_the_nearest(five, report, flags, message):
    assert message in report(five[0], *flags, status=1)
