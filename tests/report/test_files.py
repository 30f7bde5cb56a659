"""Run folders as people link, copy and pack them."""

import gzip
import json
import shutil

import pytest

from tests.support import REAL_MODEL, guesser, log_run, scores
from tom_tasks.runs.loading import load_runs


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    log_run(folder, "mmtom_qa", guesser(0.5))
    return folder / "org__model"


def linked_folder(run, place):
    (place / "link").symlink_to(run)
    (place / "again").symlink_to(run)
    (place / "loop").symlink_to(place)


def linked_to_blobs(run, place):
    (place / "blobs").mkdir()
    for number, file in enumerate(run.iterdir()):
        (place / file.name).symlink_to(shutil.copy(file, place / "blobs" / str(number)))


def linked_results_alone(run, place):
    file = next(run.glob("results*"))
    (place / file.name).symlink_to(file)


def from_macos(run, place):
    for file in run.iterdir():
        shutil.copy(file, place)
        (place / f"._{file.name}").write_bytes(b"\0\5\26\7Mac OS X")


def packed(run, place, pattern="*"):
    for file in run.iterdir():
        if file.match(pattern):
            (place / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        else:
            shutil.copy(file, place)


def packed_samples(run, place):
    packed(run, place, "samples*")


def packed_and_kept(run, place):
    packed(run, place)
    shutil.copytree(run, place, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "store",
    [
        linked_folder,
        linked_to_blobs,
        linked_results_alone,
        from_macos,
        packed,
        packed_samples,
        packed_and_kept,
    ],
)
def test_the_report_is_that_of_the_plain_folder(original, report, tmp_path, store):
    store(original, tmp_path)
    assert report(tmp_path) == report(original)


def test_a_link_with_a_name_of_its_own(original, report, tmp_path):
    (tmp_path / "latest.json").symlink_to(next(original.glob("results*")))
    assert report(tmp_path / "latest.json") == report(original)


def test_a_cut_archive_is_named(original, report, tmp_path):
    packed_samples(original, tmp_path)
    archive = next(tmp_path.glob("*.gz"))
    archive.write_bytes(archive.read_bytes()[:-200])
    assert f"{archive}, line" in report(tmp_path, status=1)


@pytest.mark.parametrize("release", ["this", "the first"])
def test_tinytom_keeps_its_headline_under_predict_only(tmp_path, release):
    live = log_run(tmp_path / "live", "tinytom", guesser(0.5))
    log_run(tmp_path / "later", "tinytom", guesser(0.5), predict_only=True)
    path = next((tmp_path / "later").rglob("results*"))
    if release == "this":  # the counts were stored, so the tokenizer may be gone
        path.write_text(path.read_text().replace(REAL_MODEL, str(tmp_path / "gone")))
    else:
        path.write_text(path.read_text().replace(f'"tokenizer": "{REAL_MODEL}"', '"tokenizer": null'))
        samples = next(path.parent.glob("samples*"))
        lines = [json.loads(line) | {"judgement": {}} for line in samples.read_text().splitlines()]
        samples.write_text("\n".join(map(json.dumps, lines)))
    (run,) = load_runs([tmp_path / "later"])
    assert run.scores()["acc_token_norm"].value == scores(live, "tinytom")["acc_token_norm"]


def test_runs_share_their_questions_and_keep_what_differs(original, tmp_path):
    for name in ("a", "b", "c"):
        shutil.copytree(original, tmp_path / name)
    path = next((tmp_path / "b").glob("samples*"))
    samples = [json.loads(line) for line in path.read_text().splitlines()]
    own = samples[0]["doc"]
    own |= {"ask": "Another question?", "note": None}
    del own["group"]
    path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))

    a, b, c = (run.questions[0] for run in load_runs([tmp_path]))
    assert a == load_runs([original])[0].questions[0] != own == b
    assert a is c and a["prompt"] is b["prompt"]
