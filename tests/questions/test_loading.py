"""Each benchmark's files, saved in other ways or damaged."""

import csv
import io
import json
import shutil

import pytest

from tom_tasks.questions import exploretom, fantom, mmtom_qa, opentom, tinytom
from tom_tasks.questions.loading import load_files
from tom_tasks.utils.errors import DataError
from tom_tasks.utils.files import SAMPLE_FOLDER
from tom_tasks.utils.records import Record, as_rows

BENCHMARKS = {
    "fantom": (fantom.FILES, lambda rows: fantom.build(rows, "short")),
    "tinytom": (tinytom.FILES, tinytom.build),
    "opentom": (opentom.FILES, opentom.build),
    "mmtom_qa": (mmtom_qa.FILES, mmtom_qa.build),
    "exploretom": (exploretom.FILES, exploretom.build),
}


def other_layout(text):
    """JSON as JSON Lines, and the reverse; CSV as a European spreadsheet saves it."""
    if text.startswith("story_structure"):
        saved = io.StringIO()
        rows = [
            [{"True": "TRUE", "False": "FALSE"}.get(c, c) for c in row]
            for row in csv.reader(io.StringIO(text))
        ]
        csv.writer(saved, delimiter=";").writerows([["Exported rows"], *rows, [""] * len(rows[0])])
        return saved.getvalue()
    try:
        whole = json.loads(text)
    except json.JSONDecodeError:
        return json.dumps([json.loads(line) for line in text.splitlines()], indent=1)
    return "\n".join(map(json.dumps, whole if isinstance(whole, list) else [{k: whole[k]} for k in whole]))


def load(benchmark, folder, change):
    files, build = BENCHMARKS[benchmark]
    shutil.copytree(SAMPLE_FOLDER / benchmark, folder / benchmark)
    path = folder / benchmark / files[0].name
    changed = change(path.read_text())
    path.write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    return load_files(files, build, str(folder))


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
    assert loaded.origin == "local"
    assert "is not the release" in caplog.text
    assert loaded.questions == load_files(*BENCHMARKS[benchmark_name], "sample").questions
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
    with pytest.raises(DataError, match=f"{BENCHMARKS[benchmark_name][0][0].name}.*the release: https"):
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
        ("opentom", '"106"', '"107"', "location_cg_fo.json, field '107'"),
        ("mmtom_qa", "2.4", "2.5", "row 7, field 'question_type'"),
        ("exploretom", ",tin trunk,", ",moon,", "line 3, field 'expected_answer'"),
    ],
)
def test_a_bad_field_is_named_with_its_row(benchmark_name, old, new, message, tmp_path):
    with pytest.raises(DataError, match=message):
        load(benchmark_name, tmp_path, lambda text: text.replace(old, new))


@pytest.mark.parametrize("label", [2, "2"])
@pytest.mark.parametrize(("context", "space"), [("She looks", " "), ("She looks ", ""), ("She looks ", " ")])
def test_tinytom_accepts_every_form_that_its_file_may_have(label, context, space):
    row = {"ctx": context, "endings": [space + word for word in ("up", "down", "in", "out")], "label": label}
    (question,) = tinytom.build(as_rows([row], "file"))
    assert (question["prompt"], question["choices"][question["gold"]]) == ("She looks", "in")


def test_a_question_keeps_its_id_in_every_variant():
    def ids(files, build):
        return {q["question_id"]: q["ask"] for q in load_files(files, build, "sample").questions}.items()

    short = ids(*BENCHMARKS["fantom"])
    assert ids(fantom.FILES, lambda rows: fantom.build_likelihood(rows, "short")) < short
    assert short < ids(fantom.FILES, lambda rows: fantom.build(rows, "full"))
    assert ids(opentom.FILES, lambda *files: opentom.build(*files, style="cot")) == ids(
        *BENCHMARKS["opentom"]
    )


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
    load_files(*BENCHMARKS["opentom"], str(tmp_path))
    assert "is used in its place" not in caplog.text
    (tmp_path / "opentom/attitude.json").unlink()
    load_files(*BENCHMARKS["opentom"], str(tmp_path))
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
    files = [Record({"1": [{"question": "Where?", "answer": gold}] * (at == 2)}, "file") for at in range(7)]
    stories = Record({"1": {"narrative": "Once.", "plot_info": plot}}, "stories")
    if place is None:
        with pytest.raises(DataError, match="field 'answer': expected one of the story's two places"):
            opentom.build(stories, *files)
    else:
        assert opentom.build(stories, *files)[0]["gold"] == place


def test_tinytoms_metadata_may_be_saved_as_a_string(tmp_path):
    def stringified(text):
        rows = map(json.loads, text.splitlines())
        return "\n".join(json.dumps(row | {"metadata": json.dumps(row["metadata"])}) for row in rows)

    clean = load_files(*BENCHMARKS["tinytom"], "sample").questions
    assert any(label.startswith("metadata.") for label in clean[0]["labels"])
    assert load("tinytom", tmp_path, stringified).questions == clean
