"""Each benchmark's files, saved in other ways or damaged."""

import csv
import io
import json
import shutil

import pytest

from tests.support import SAMPLE_FOLDER, load_task
from tom_tasks.errors import DataError
from tom_tasks.registry import benchmarks
from tom_tasks.utils.columns import text
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.opentom import pack as opentom
from tom_tasks.yaml.tinytom import pack as tinytom

BENCHMARKS = benchmarks()


def main_task(benchmark, data="sample"):
    return load_task(BENCHMARKS[benchmark].main_task, data)


def other_layout(text):
    """JSON as JSON Lines, and the reverse; CSV as a European spreadsheet saves it."""
    if not text.startswith(("{", "[")) and ";" not in text.splitlines()[0]:  # with a header
        saved = io.StringIO()
        rows = [
            [{"True": "TRUE", "False": "FALSE"}.get(c, c) for c in row]
            for row in csv.reader(io.StringIO(text))
        ]
        csv.writer(saved, delimiter=";").writerows([["Exported rows"], *rows, [""] * len(rows[0])])
        return saved.getvalue()
    if not text.startswith(("{", "[")):  # with no header, and split by semicolons
        saved = io.StringIO()
        csv.writer(saved).writerows([["Exported rows"], *csv.reader(io.StringIO(text), delimiter=";")])
        return saved.getvalue()
    try:
        whole = json.loads(text)
    except json.JSONDecodeError:
        return json.dumps([json.loads(line) for line in text.splitlines()], indent=1)
    whole = whole["data"] if list(whole) == ["data"] else whole
    return "\n".join(map(json.dumps, whole if isinstance(whole, list) else [{k: whole[k]} for k in whole]))


def load(benchmark, folder, change):
    shutil.copytree(SAMPLE_FOLDER / benchmark, folder / benchmark)
    path = folder / BENCHMARKS[benchmark].files[0].path
    changed = change(path.read_text())
    path.write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    return main_task(benchmark, folder)


@pytest.mark.parametrize("benchmark_name", BENCHMARKS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n\n"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        other_layout,
    ],
)
def test_another_way_of_saving_gives_the_same_questions(benchmark_name, save, tmp_path, caplog):
    loaded = load(benchmark_name, tmp_path, save)
    assert loaded.setup.data_origin == "local"
    assert "is not the release" in caplog.text
    assert loaded.questions == main_task(benchmark_name).questions
    assert len({question["question_id"] for question in loaded.questions}) == len(loaded.questions)


@pytest.mark.parametrize("benchmark_name", BENCHMARKS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-40],
        lambda _: "",
        lambda _: "[1, 2]",
        lambda _: '{"error": "not found"}',
        lambda _: "[" * 100_000,
        lambda _: "<html>Sign in</html>",
        lambda _: '[{"ctx": "\\ud800"}]',
        lambda text: text.encode() + b"\xff",
    ],
)
def test_a_damaged_file_is_named_with_the_way_out(benchmark_name, damage, tmp_path):
    with pytest.raises(DataError, match=f"{BENCHMARKS[benchmark_name].files[0].name}.*the release: https"):
        load(benchmark_name, tmp_path, damage)


@pytest.mark.parametrize(
    ("benchmark_name", "old", "new", "message"),
    [
        ("fantom", '"no:long"', '"perhaps"', r"row 1, answerabilityQAs_binary\[3\], field 'correct_answer'"),
        ("fantom", '"0-0-1"', '"0-0-0"', "row 2, field 'set_id'"),
        (
            "tinytom",
            '"label": "1"',
            '"label": 4',
            "row 2, field 'label': expected one of 0, 1, 2, 3, found 4",
        ),
        ("opentom", '"narrative"', '"tale"', "101, field 'narrative': expected text, but it is missing"),
        ("opentom", '"106"', '"107"', "location_cg_fo.json: field '107'"),
        ("mmtom_qa", "2.4", "2.5", "row 7, field 'question_type'"),
        ("exploretom", ",tin trunk,", ",moon,", "row 2, field 'expected_answer'"),
    ],
)
def test_a_bad_field_is_named_with_its_row(benchmark_name, old, new, message, tmp_path):
    with pytest.raises(DataError, match=message):
        load(benchmark_name, tmp_path, lambda text: text.replace(old, new))


@pytest.mark.parametrize("label", [2, "2"])
@pytest.mark.parametrize(("context", "space"), [("She looks", " "), ("She looks ", ""), ("She looks ", " ")])
def test_tinytom_accepts_every_form_that_its_file_may_have(label, context, space):
    row = {"ctx": context, "endings": [space + word for word in ("up", "down", "in", "out")], "label": label}
    (question,) = tinytom.load(lambda file: parse(json.dumps(row).encode(), file, "file"))["test"]
    assert (question["prompt"], question["choices"][question["gold"]]) == ("She looks", "in")


def test_a_question_keeps_its_id_in_every_variant():
    def ids(task):
        return {q["question_id"]: q["ask"] for q in load_task(task).questions}.items()

    assert ids("fantom_short_mc") < ids("fantom_short") < ids("fantom_full")
    assert ids("opentom_cot") == ids("opentom")


@pytest.mark.parametrize("benchmark_name", BENCHMARKS)
@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PAR1\x15\x04\xff", "Parquet"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS pointer"),
    ],
)
def test_another_kind_of_file_is_called_what_it_is(benchmark_name, content, name, tmp_path):
    with pytest.raises(DataError, match=name):
        load(benchmark_name, tmp_path, lambda _: content)


def test_a_folder_that_lacks_a_file_says_that_the_release_takes_its_place(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(
        "tom_tasks.utils.files.cached_path", lambda file: SAMPLE_FOLDER / file.folder / file.name
    )
    shutil.copytree(SAMPLE_FOLDER, tmp_path, dirs_exist_ok=True)
    main_task("opentom", tmp_path)
    assert "is used in its place" not in caplog.text
    (tmp_path / "opentom/attitude.json").unlink()
    main_task("opentom", tmp_path)
    assert "lacks opentom/attitude.json, so the release is used" in caplog.text


@pytest.mark.parametrize(
    ("gold", "place"),
    [
        ("The_Tub", 0),
        ("edge of the porch table", 1),
        ("edge of the pirch table", 1),
        ("the moon", None),
        ("tab", None),
    ],
)
def test_a_fine_location_gold_must_be_one_of_its_places(gold, place):
    plot = {
        "original_place": "tub",
        "move_to_place": "edge of the porch table",
        "mover": "A",
        "observer": "B",
    }

    def read(file):
        name = file.name
        asked = [{"question": "Where?", "answer": gold}] * ("fg_fo" in name)
        return {"1": {"narrative": "Once.", "plot_info": plot} if "meta" in name else asked}

    if place is None:
        with pytest.raises(ValueError, match=r"field 'answer': expected one of \['tub'"):
            opentom.load(read)
    else:
        assert opentom.load(read)["test"][0]["gold"] == place


def test_tinytoms_metadata_may_be_saved_as_a_string(tmp_path):
    def stringified(text):
        rows = map(json.loads, text.splitlines())
        return "\n".join(json.dumps(row | {"metadata": json.dumps(row["metadata"])}) for row in rows)

    clean = main_task("tinytom").questions
    assert any(label.startswith("metadata.") for label in clean[0]["labels"])
    assert load("tinytom", tmp_path, stringified).questions == clean


@pytest.mark.parametrize(
    "saved",
    [
        "a,b,c\nd,e,f\n",
        "a;b;c\nd;e;f\n",
        "\ufeffMy rows\n\na\tb\tc\r\n\r\nd\te\tf",
        "Title;;\na;b;c\nd;e;f\n;;\n",
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(saved):
    file = DataFile("toy/rows.csv", "", dict.fromkeys("xyz", text), "headerless_csv")
    assert [list(row.values()) for row in parse(saved.encode(), file, "file")] == [list("abc"), list("def")]


def test_a_missing_header_or_story_is_named(tmp_path):
    with pytest.raises(DataError, match="expected a header with the columns story_structure, "):
        load("exploretom", tmp_path / "a", lambda text: text.partition("\n")[2])
    with pytest.raises(DataError, match="field 'short_context' is missing"):
        load("fantom", tmp_path / "b", lambda text: text.replace("short_context", "context"))
    with pytest.raises(DataError, match=r"the story of fantom/.* is empty"):
        load(
            "fantom",
            tmp_path / "c",
            lambda text: text.replace('"short_context":', '"short_context": "", "x":'),
        )
