"""`report --review` writes a sheet, and `--corrections` applies what a person typed into it."""

import csv
import io
import json
import shutil

import pytest

from tests.support import GENERATIVE, ScriptedLM, guesser, log_run
from tom_tasks.report.review.readings import NO_ANSWER, corrected_judgement, readings_in
from tom_tasks.runs.loading import load_runs

RIDDLE = 'Where else; "but"\nthe usual spot, café?'  # No rule finds an answer in it.


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def save(path, rows, encoding="utf-8", before="", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    path.write_bytes((before + text.getvalue()).encode(encoding, errors="replace"))


class Case:
    """A run of tomi in which every reply but the first is right, and its sheet."""

    def __init__(self, folder, printed):
        self.printed, self.runs, self.sheet = printed, folder / "runs", folder / "sheet.csv"
        self.questions = {}

        def reply(request):
            self.questions[request.doc["question_id"]] = request.doc
            return RIDDLE if len(self.questions) == 1 else request.doc["target"]

        log_run(self.runs, "tomi", ScriptedLM(reply))
        printed("report", self.runs, "--review", self.sheet)
        self.rows = rows_of(self.sheet)
        (self.misread,) = (row for row in self.rows if row["reply"] == RIDDLE)
        self.question = self.questions[self.misread["question_id"]]

    def report(self, *flags, status=0, **form):
        save(self.sheet, self.rows, **form)
        arguments = ("report", self.runs, "--corrections", self.sheet, "--summary", "--format=json", *flags)
        output = self.printed(*arguments, status=status)
        return output if status else json.loads(output)["tables"][0]


@pytest.fixture
def case(tmp_path, printed):
    return Case(tmp_path, printed)


def accuracy(table):
    return table["rows"][0]["cells"]["tomi/acc"]["value"]


def test_a_correction_moves_the_score_openly_and_leaves_the_logs(case):
    logs = {path: path.read_bytes() for path in case.runs.rglob("*.json*")}
    assert len(case.rows) == len(case.questions)
    assert (case.misread["read"], case.misread["correction"]) == (NO_ANSWER, "")
    plain = case.report()
    assert accuracy(plain) == 1 - 1 / len(case.rows)
    assert "corrections" not in plain["rows"][0]["source"]

    case.misread["correction"] = case.question["target"]
    table = case.report()
    assert accuracy(table) == 1
    assert "|corrections:1" in table["rows"][0]["source"]
    assert "the reading of 1 reply was corrected" in table["rows"][0]["flags"]
    assert logs == {path: path.read_bytes() for path in case.runs.rglob("*.json*")}


def test_a_sheet_that_was_not_saved_is_noticed(case, caplog):
    case.report()
    assert "has nothing under `correction`" in caplog.text


def test_a_correction_can_lower_the_score(case):
    row = next(row for row in case.rows if row is not case.misread)
    row["correction"] = "No answer"
    assert accuracy(case.report()) == 1 - 2 / len(case.rows)


def test_the_authors_rule_is_not_corrected(case):
    case.misread["correction"] = case.question["target"]
    cells = case.report("--metrics=acc,acc_authors")["rows"][0]["cells"]
    assert cells["tomi/acc_authors"]["value"] < cells["tomi/acc"]["value"]
    assert "cannot go with --reading authors" in case.report("--reading=authors", status=1)


def test_agreement_counts_only_the_checked_rows_of_the_random_sample(case, caplog):
    others = [row for row in case.rows if row is not case.misread]
    case.misread["correction"] = case.question["target"]
    assert not any("agreed" in note for note in case.report()["notes"])
    assert "none is confirmed" in caplog.text

    for row in others[:7]:
        row["correction"] = "OK"
    others[7]["correction"] = others[7]["read"]
    others[8] |= {"correction": "ok", "sample": "unsure"}
    table = case.report()
    assert "agreed on 8 of 9 (88.9%, 95% interval " in table["notes"][-1]
    assert "|corrections:1" in table["rows"][0]["source"]


@pytest.mark.parametrize(
    "form",
    [
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"encoding": "ascii", "lineterminator": "\r", "quoting": csv.QUOTE_ALL},
        {"encoding": "utf-8-sig", "before": "Checked on Monday,,\n,,\n"},
    ],
)
def test_the_sheet_comes_back_as_spreadsheets_save_it(case, form):
    case.misread["correction"] = f" ({'ab'[case.question['gold']]}) "
    case.rows = [{name.title(): cell for name, cell in reversed(row.items())} for row in reversed(case.rows)]
    case.rows.insert(2, {})
    assert accuracy(case.report(**form)) == 1


def test_a_reply_outside_the_sheet_is_corrected_in_a_row_of_ones_own(case):
    case.rows = [{"question_id": case.question["question_id"], "reply": RIDDLE}]
    case.rows[0]["correction"] = case.question["target"].upper()
    assert accuracy(case.report()) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"correction": "the moon"}, "'the moon' is no option"),
        ({"correction": "C"}, "'C' is no option"),
        ({"correction": "A", "reply": "Other words."}, "belongs to another reply"),
        ({"correction": "A", "question_id": "tomi/9999"}, "belongs to another reply"),
    ],
)
def test_a_bad_correction_is_refused_by_its_row(case, change, cause):
    case.rows[4] |= change
    error = case.report(status=1)
    assert "sheet.csv, row 6," in error and cause in error


def test_two_answers_for_one_reply_are_refused(case):
    case.misread["correction"] = "A"
    case.rows.append(case.misread | {"correction": "B"})
    assert "an earlier row gives this reply another answer" in case.report(status=1)


@pytest.mark.parametrize("name", ["org/model", "org/another"])
def test_the_sheet_of_another_run_is_refused(case, name):
    case.misread["correction"] = "A"
    shutil.rmtree(case.runs)
    log_run(case.runs, "tomi", ScriptedLM(lambda _: "Something new."), name=name)
    assert "belongs to another reply" in case.report(status=1)


def test_a_filled_sheet_is_never_overwritten(case, printed):
    case.misread["correction"] = "A"
    save(case.sheet, case.rows)
    filled = case.sheet.read_bytes()
    assert "would overwrite" in printed("report", case.runs, "--review", case.sheet, status=1)
    for command in (["report", case.runs], ["audit", case.runs], ["compare", case.runs, case.runs]):
        printed(*command, "--corrections", case.sheet, "-o", case.sheet, status=1)
    assert case.sheet.read_bytes() == filled


def test_compare_and_audit_apply_it(case, printed, tmp_path):
    case.misread["correction"] = case.question["target"]
    save(case.sheet, case.rows)
    log_run(tmp_path / "perfect", "tomi", name="perfect")
    compared = printed(
        "compare", case.runs, tmp_path / "perfect", "--corrections", case.sheet, "--format=json"
    )
    assert json.loads(compared)["comparisons"][0]["differences"]["acc"]["gain"] == 0
    audited = printed("audit", case.runs, "--corrections", case.sheet, "--format=json")
    assert "|corrections:1" in json.loads(audited)["audits"][0]["signature"]


def test_a_large_run_gives_a_seeded_sample_and_the_unsure_replies_apart(tmp_path, report):
    def reply(request):
        return RIDDLE if request.doc_id % 10 == 0 else request.doc["target"]

    log_run(tmp_path / "runs", "exploretom_fresh", ScriptedLM(reply), metadata={"tom_stories": 20})
    for name in ("a.csv", "b.csv"):
        report(tmp_path / "runs", "--summary", "--review", tmp_path / name)
    rows = rows_of(tmp_path / "a.csv")
    assert rows == rows_of(tmp_path / "b.csv")
    assert [row["sample"] for row in rows[:100]] == ["random"] * 100
    assert {(row["sample"], row["reply"]) for row in rows[100:]} == {("unsure", RIDDLE)}
    assert len({row["reply_id"] for row in rows}) == len(rows)


@pytest.mark.parametrize("reply", ["=1+1", "@home", "1/2", " -3", "May 4", "x" * 40_000 + " the end"])
def test_replies_stay_text_and_fit_a_cell(tmp_path, report, reply):
    log_run(tmp_path / "runs", "tomi", ScriptedLM(lambda _: reply), limit=1)
    report(tmp_path / "runs", "--review", tmp_path / "sheet.csv")
    (row,) = rows_of(tmp_path / "sheet.csv")
    assert row["reply"] == f"'{reply}" or (len(row["reply"]) < 32_767 and row["reply"].endswith("x the end"))
    save(tmp_path / "sheet.csv", [row | {"reply": row["reply"].removeprefix("'"), "correction": "A"}])
    assert "1 reply was corrected" in report(tmp_path / "runs", "--corrections", tmp_path / "sheet.csv")


def test_an_id_that_ends_in_digits_comes_back(tmp_path, printed, monkeypatch):
    numbers = {}
    monkeypatch.setattr(
        "tom_tasks.report.review.readings.fingerprint",
        lambda value: f"{numbers.setdefault(repr(value), len(numbers)):08}",
    )
    case = Case(tmp_path, printed)
    case.misread["correction"] = case.question["target"]
    assert accuracy(case.report()) == 1


def test_likelihoods_have_no_sheet(tmp_path, report):
    log_run(tmp_path / "runs", "tomi_mc", guesser(0.5))
    assert "needs generated replies" in report(tmp_path / "runs", "--review", tmp_path / "s.csv", status=1)


def test_typing_the_right_answers_makes_every_task_perfect(tmp_path, report):
    """That includes FANToM's lists and free text, and each of ToMBench's orders."""
    folder, sheet = tmp_path / "runs", tmp_path / "sheet.csv"
    log_run(folder, GENERATIVE, ScriptedLM(lambda _: RIDDLE))
    rows = []
    for reading in readings_in(load_runs([folder])):
        question = reading.question
        typed = question["target"] if reading.is_list else question["choices"][question["gold"]]
        named = {"question_id": question["question_id"], "reply_id": reading.id}
        rows.append(named | {"reply": RIDDLE, "correction": typed})
    save(sheet, rows)
    (table,) = json.loads(report(folder, "--corrections", sheet, "--summary", "--format=json"))["tables"]
    models = [row for row in table["rows"] if row["kind"] == "model"]
    assert {cell["value"] for row in models for cell in row["cells"].values()} == {1.0}


def test_what_the_sheet_shows_as_read_changes_no_verdict(runs):
    for reading in readings_in(list(runs.values())):
        assert reading.reads_as(reading.read)
        after = corrected_judgement([(reading, reading.read)])
        assert after["right"] == reading.run.judgements[reading.index]["right"]
