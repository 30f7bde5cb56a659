"""The table of a paper on a method: seeds, the floor, tests against a baseline, and costs."""

import csv
import io
import json
import re
from statistics import fmean, stdev

import pytest

from tests.report.method_runs import STORIES, answerer, log_method, usage
from tests.report.test_paper import compiled, needs_latex
from tests.support import load_task, log_run, scores
from tom_tasks.metrics.usage import estimated_tokens
from tom_tasks.report.writers.latex import as_latex
from tom_tasks.report.writers.table import SUMMARY, Cell, Row, Table

HEADLINE = f"{STORIES}/acc_interesting"
MEAN = "mean/tom_score"
ODD_METHOD = "=my_<b>&$"
COSTS = ["cost/calls", "cost/prompt_tokens", "cost/reply_tokens"]


@pytest.fixture
def summary(report):
    def run(folder, *flags):
        (table,) = json.loads(report(folder, "--summary", "--format", "json", *flags))["tables"]
        return {row["name"]: row for row in table["rows"]}, " ".join(table["notes"])

    return run


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """One greedy baseline, a method that equals it, and one that is better."""
    folder, tasks = tmp_path_factory.mktemp("paper"), [STORIES, "opentom"]
    arguments = {"metadata": {"tom_stories": 24}}
    log_method(folder, tasks, skill=0.6, **arguments)
    live = []
    for seed in (1, 2, 3):
        log_method(folder, tasks, "cot", seed, 0.6, doc=lambda _: usage(2, 900, None), **arguments)
        cost = usage(10, 4000, 100 * seed)
        live.append(
            log_method(
                folder,
                tasks,
                ODD_METHOD,
                seed,
                0.95,
                {"vote": "5"},
                doc=lambda _, cost=cost: cost,
                **arguments,
            )
        )
    return folder, live


def test_seeds_are_one_row_with_their_mean_and_sample_deviation(paper, summary):
    rows, notes = summary(paper[0])
    assert list(rows) == ["m", f"m + {ODD_METHOD}, vote of 5", "m + cot", "Floor", "Shortcut"]
    for task, metric in ((STORIES, "acc_interesting"), ("opentom", "macro_f1")):
        values = [scores(results, task)[metric] for results in paper[1]]
        cell = rows[f"m + {ODD_METHOD}, vote of 5"]["cells"][f"{task}/{metric}"]
        assert (cell["value"], cell["seed_sd"]) == pytest.approx((fmean(values), stdev(values)))
        assert (cell["seeds"], cell["stderr"], cell["interval"]) == (3, None, None)
    single = rows["m"]["cells"][HEADLINE]
    assert single["seed_sd"] is None and single["interval"]
    assert "± the sample standard deviation over 3 seeds, or a single run's" in notes


def test_only_the_real_difference_gets_a_star(paper, summary):
    rows, notes = summary(paper[0], "--against", "direct")
    starred = [
        (name, column) for name in rows for column, cell in rows[name]["cells"].items() if "*" in cell["mark"]
    ]
    assert starred == [(f"m + {ODD_METHOD}, vote of 5", column) for column in (HEADLINE, MEAN)]
    cell = rows["m + cot"]["cells"][HEADLINE]
    assert cell["difference"] == pytest.approx(cell["value"] - rows["m"]["cells"][HEADLINE]["value"])
    assert cell["against"] == "m" and cell["p_holm"] > 0.05
    assert "Holm's correction for 6 comparisons" in notes
    assert "Not tested, because there are fewer than 10 stories" in notes


@pytest.mark.parametrize("style", ["markdown", "latex", "html"])
def test_every_printed_format_has_it_all(paper, report, style):
    text = report(paper[0], "--summary", "--against=direct", "--cost", "--format", style)
    for markup, plain in ((r"$\pm$", "±"), (r"$\approx$", "≈"), ("{*}", "*"), (r"\*", "*"), ("<small>", " ")):
        text = text.replace(markup, plain)
    assert len(re.findall(r"\d\.\d\*}? ± \d+\.\d", text)) == 2
    assert re.search(r"≈\d", text)
    assert all(words in text for words in ("Floor", "unknown", "4000", "over 3 seeds", "≈ Estimated", "Holm"))
    assert "<b>" not in text


def test_the_csv_has_the_numbers(paper, report):
    text = report(paper[0], "--summary", "--against", f"{ODD_METHOD}, vote of 5", "--cost", "--format=csv")
    lines = {(line["model"], line["metric"]): line for line in csv.DictReader(io.StringIO(text))}
    line = lines["m + cot", HEADLINE]
    assert (line["seeds"], line["stderr"], line["against"]) == ("3", "", f"m + {ODD_METHOD}, vote of 5")
    assert line["mark"].startswith("*") and float(line["difference"]) < 0 < float(line["p_holm"]) < 0.05
    assert line["floor"] == lines["Floor", HEADLINE]["value"]
    assert [lines["m + cot", name]["value"] for name in COSTS] == ["2.0", "900.0", ""]


@needs_latex
def test_the_latex_compiles(paper, report, tmp_path):
    tex = report(paper[0], "--summary", "--against=direct", "--cost", "--format=latex")
    log, sizes = compiled(tmp_path, tex)
    assert not re.findall("Overfull|Float too large|Missing character", log)
    assert min(sizes) > 7.9 and "U+" not in tex


@needs_latex
def test_many_bold_means_fit_the_page(tmp_path):
    cell = Cell(0.888, mark="*§", is_best=True, seeds=3, seed_sd=0.111)
    columns = {f"t{number}": "acc" for number in range(42)}
    rows = [[Row("m" * length, "model", dict.fromkeys(columns, cell))] for length in range(1, 9)]
    log, _ = compiled(tmp_path, as_latex([Table(SUMMARY, "scores", columns, row) for row in rows], 469))
    assert "Overfull \\hbox" not in log


@pytest.mark.parametrize("style", ["markdown", "latex", "csv"])
def test_a_note_on_one_task_is_no_star(tmp_path, report, style):
    log_method(tmp_path, ["tomi", "hitom"])
    log_method(tmp_path, "tomi", "cot")
    log_method(tmp_path, "hitom", "cot", limit=5)
    text = report(tmp_path, "--summary", "--format", style).replace("table*", "")
    assert "*" not in text
    assert (r"\mathsection" if style == "latex" else "§") in text


def test_the_floor_is_the_best_trivial_baseline_and_nothing_under_it_is_bold(tmp_path, summary, report):
    for method, skill in (("direct", 0.1), ("cot", 0.3)):
        log_method(tmp_path, "tomi", method, skill=skill)
    rows, _ = summary(tmp_path)
    task_rows = json.loads(report(tmp_path, "--format=json"))["tables"][0]["rows"]
    baselines = {row["name"]: row["cells"]["acc"]["value"] for row in task_rows if row["kind"] == "baseline"}
    following_the_story = baselines.pop("Who left")
    floor = max(baselines.values())
    assert floor < following_the_story
    assert rows["Floor"]["cells"]["tomi/acc"]["value"] == floor
    for flags in (["--summary"], ["--metrics=acc"], ["--summary", "--metrics=tom_score"]):
        assert "textbf" not in report(tmp_path, "--format=latex", *flags)
    log_method(tmp_path, "tomi", "simtom", skill=1)
    assert re.findall(r"textbf\{(.*?)\}", report(tmp_path, "--summary", "--format=latex")) == ["100.0"]


@pytest.mark.parametrize(
    ("seeds", "counted"),
    [([1, 2, 1], [1, 2]), ([None, None], [1]), ([0, 1, None], [0, 1]), (["random"] * 3, [1, 2])],
)
def test_no_seed_counts_twice(tmp_path, summary, caplog, seeds, counted):
    """The first two runs with a random seed have the same replies, as if from a cache."""
    skills = [0.9, 0.9 if "random" in seeds else 0.6, 0.3]
    live = [
        log_method(tmp_path, "tomi", "cot", seed, skill) for seed, skill in zip(seeds, skills, strict=False)
    ]
    rows, _ = summary(tmp_path)
    cell = rows["m + cot"]["cells"]["tomi/acc"]
    assert cell["seeds"] == len(counted)
    assert cell["value"] == pytest.approx(fmean(scores(live[at], "tomi")["acc"] for at in counted))
    assert caplog.text.count("Left out: tomi in") == 1


@pytest.mark.parametrize(
    ("other", "detail"),
    [
        ({"limit": 7}, "limit: 7"),
        ({"record": {"data_sha256": "f" * 64}}, "data: ffffffffffff"),
        ({"settings": {"method-file": "abc"}}, "method's file: abc"),
    ],
)
def test_seeds_of_different_set_ups_are_not_averaged(tmp_path, summary, other, detail):
    log_method(tmp_path, "tomi", "cot", 1)
    log_method(tmp_path, "tomi", "cot", 2, **other)
    rows, _ = summary(tmp_path)
    assert f"m + cot ({detail})" in rows
    assert [row["cells"]["tomi/acc"]["seeds"] for row in rows.values()] == [1, 1, None, None]


def test_two_models_under_one_name_are_not_seeds(tmp_path, summary):
    for seed, name in enumerate("ab"):
        log_method(tmp_path, "tomi", seed=seed, name=name)
    assert list(summary(tmp_path, "--rename=a=m", "--rename=b=m")[0]) == [
        "m (model: a)",
        "m (model: b)",
        "Floor",
        "Shortcut",
    ]


def test_settings_that_differ_by_task_do_not_split_a_row(tmp_path, summary):
    for task, limit, seeds in (("tomi", 8, (1, 2, 3)), ("hitom", 6, (1, 2, 3, 3)), ("mmtom_qa", 7, (1, 2))):
        for seed in seeds:
            log_method(
                tmp_path,
                task,
                "mine",
                seed,
                settings={"budget": str(limit), "method-file": task},
                limit=limit,
            )
    rows, notes = summary(tmp_path)
    assert list(rows) == ["m + mine", "Floor", "Shortcut"] and len(rows["m + mine"]["cells"]) == 3
    assert "the method's file differs between the tasks" in rows["m + mine"]["flags"]
    assert "over 3 seeds (2 for m, mine on MMToM-QA)" in notes


def test_spoiled_calls_in_one_seed_damage_the_row(tmp_path, summary):
    log_method(tmp_path, "tomi", "cot", skill=0.9, record={"spoiled_calls": 0.02})
    for seed, share in enumerate((0, 0.4, 0.1)):
        log_method(tmp_path, "tomi", "simtom", seed, 1, record={"spoiled_calls": share})
    rows, _ = summary(tmp_path)
    assert [flag for row in rows.values() for flag in row["flags"] if "calls" in flag] == [
        "40% of the method's calls were empty, unfinished or cut off in the worst seed"
    ]
    assert [name for name, row in rows.items() if row["cells"]["tomi/acc"]["is_best"]] == ["m + cot"]


def test_the_baseline_is_the_same_models_with_the_same_settings(tmp_path, summary):
    for shots in ("0", "1"):
        log_method(tmp_path, "tomi", settings={"shots": shots})
    log_method(tmp_path, "tomi", settings={"vote": "3"})
    log_method(tmp_path, "tomi", "cot", settings={"shots": "1"})
    log_method(tmp_path, "tomi", "simtom", settings={"shots": "2"})
    log_method(tmp_path, "tomi", "short", limit=5)
    log_method(tmp_path, "tomi", "edited", record={"data_sha256": "f" * 64})
    log_method(tmp_path, "tomi", "cot", name="other")
    rows, notes = summary(tmp_path, "--against=direct")
    against = {name: row["cells"]["tomi/acc"]["against"] for name, row in rows.items()}
    assert {name: baseline for name, baseline in against.items() if baseline} == {
        "m + cot": "m (shots: 1)",
        "m, vote of 3": "m",
    }
    for note in (
        "only one of them): m, SimToM on ToMi",
        "different questions: m, short on ToMi",
        "compare): m, edited on ToMi",
        "no run of that method on the task: other, chain of thought on ToMi",
    ):
        assert note in notes


def test_bad_flags_name_the_way_out(tmp_path, report):
    log_method(tmp_path, "tomi", "simtom")
    assert "no method 'SimToM'. The nearest are: simtom" in report(
        tmp_path, "--summary", "--against=SimToM", status=1
    )
    assert "No score could be compared" in report(tmp_path, "--summary", "--against=simtom")
    for flag in ("--cost", "--against=simtom"):
        assert "pass --summary" in report(tmp_path, flag, status=1)


def costs(rows, name):
    return [(rows[name]["cells"][column]["value"], rows[name]["cells"][column]["mark"]) for column in COSTS]


def test_recorded_costs_are_averaged_and_one_unknown_number_is_not_zero(tmp_path, summary):
    log_method(tmp_path, "tomi", "a", doc=lambda number: usage(1 + number % 2, 10, 4), limit=4)
    log_method(
        tmp_path, "tomi", "b", doc=lambda number: usage(None, 10, 4 if number else None, True), limit=4
    )
    rows, notes = summary(tmp_path, "--cost")
    assert costs(rows, "m + a") == [(1.5, ""), (10, ""), (4, "")]
    assert costs(rows, "m + b") == [(None, ""), (10, "≈"), (None, "")]
    assert "unknown" in notes


@pytest.mark.parametrize("task", ["tomi", "tombench", "tomi_mc"])
def test_other_costs_are_estimated_from_what_the_model_got(tmp_path, summary, task):
    model = answerer(1, 0)
    log_run(tmp_path, task, model, "m", limit=4)
    is_likelihood = task.endswith("_mc")
    prompts = ["".join(request.args) if is_likelihood else request.args[0] for request in model.requests]
    replies = [] if is_likelihood else [request.doc["target"] for request in model.requests]
    assert costs(summary(tmp_path, "--cost")[0], "m") == [
        (len(prompts) / 4, ""),
        (sum(map(estimated_tokens, prompts)) / 4, "≈"),
        (sum(map(estimated_tokens, replies)) / 4, "≈"),
    ]


def test_repeats_count_and_a_shared_first_call_counts_once(tmp_path, summary):
    call = {"prompt": "p" * 400, "reply": "r" * 40}
    log_method(
        tmp_path, "tomi", "simtom", doc=lambda number: {"first_call": call if number else None}, limit=4
    )
    (path,) = tmp_path.rglob("samples_*")
    samples = [json.loads(line) | {"resps": [["four"] * 3]} for line in path.read_text().splitlines()]
    path.write_text("\n".join(map(json.dumps, samples)))
    prompts = sum(estimated_tokens(question["prompt"]) for question in load_task("tomi").questions[:4])
    assert costs(summary(tmp_path, "--cost")[0], "m + simtom") == [
        (13 / 4, ""),
        ((3 * prompts + 100) / 4, "≈"),
        ((12 + 10) / 4, "≈"),
    ]
