"""FANToM's embedder in a run: its cache, its progress bar, and a run that outlives it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from tests.support import EMBEDDER, ScriptedLM, evaluate, log_run, our_warnings, scores
from tom_tasks.cli import main
from tom_tasks.harness.helper_runner import HelperRunner
from tom_tasks.metrics import embedder, helper_models
from tom_tasks.metrics.vector_cache import VectorCache
from tom_tasks.utils.download import cache_folder
from tom_tasks.yaml.fantom import pack as fantom

VECTOR = np.arange(4, dtype=np.float32)


def talker():
    def reply(request):
        doc = request.doc
        return (
            f"As for {doc['question_id']}: {doc['target']}" if doc["kind"] == "belief_dist" else doc["target"]
        )

    return ScriptedLM(reply)


def new_process():
    helper_models.load_embedder(EMBEDDER, "cpu")._remembered.clear()


def entries():
    return sorted(path for path in cache_folder().rglob("*") if path.is_file())


@pytest.fixture
def batches(monkeypatch):
    seen, encode = [], SentenceTransformer.encode
    monkeypatch.setattr(SentenceTransformer, "encode", lambda *a, **k: seen.append(a[1]) or encode(*a, **k))
    new_process()
    return seen


@pytest.fixture
def breaks(monkeypatch):
    def install(error):
        calls = []

        def encode(*_, **__):
            calls.append(error)
            raise error

        monkeypatch.setattr(SentenceTransformer, "encode", encode)
        new_process()
        return calls

    return install


def test_a_second_run_embeds_only_the_replies(batches, capsys):
    first = evaluate("fantom_short", talker())
    texts = [text for batch in batches for text in batch]
    replies = [text for text in texts if text.startswith("As for")]
    lengths = [
        len(helper_models.load_embedder(EMBEDDER, "cpu").model.tokenizer.encode(text)) for text in texts
    ]
    assert len(texts) == len(set(texts)) == len(replies) + len(entries())
    assert lengths[:-1] == sorted(lengths[:-1], reverse=True)  # A baseline's sentence comes last.
    assert "Embedding answers" in capsys.readouterr().err
    batches.clear()
    new_process()
    assert scores(evaluate("fantom_short", talker()), "fantom_short") == scores(first, "fantom_short")
    assert sorted(text for batch in batches for text in batch) == sorted(replies)
    assert len(replies) <= 0.45 * len(texts)


def test_two_tasks_embed_no_text_twice(batches):
    evaluate(["fantom_short", "fantom_full"], ScriptedLM(lambda _: "Nobody knows."))
    texts = [text for batch in batches for text in batch]
    assert len(texts) == len(set(texts)) == len(entries()) + 1


def test_damaged_entries_are_computed_again(batches):
    expected = scores(evaluate("fantom_short"), "fantom_short")
    empty, cut, flipped, swapped, other, *_ = entries()
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-4])
    flipped.write_bytes(flipped.read_bytes()[:-4] + b"\1\2\3\4")
    shutil.copy(other, swapped)
    for damaged in (4, 0):
        batches.clear()
        new_process()
        assert scores(evaluate("fantom_short"), "fantom_short") == expected
        assert sum(map(len, batches)) == damaged


def test_a_folder_that_was_retrained_is_another_embedder(tmp_path):
    def embed():
        loaded = embedder.Embedder(str(tmp_path / "model"), "cpu")
        loaded.references.add("A reference.")
        return loaded.encode(["A reference."])[0]

    model = SentenceTransformer(EMBEDDER, device="cpu")
    model.save(str(tmp_path / "model"), create_model_card=False)
    before = embed()
    assert np.array_equal(embed(), before)
    assert len(entries()) == 1
    next(model.parameters()).data.neg_()
    model.save(str(tmp_path / "model"), create_model_card=False)
    assert not np.allclose(embed(), before)


def test_writers_at_once_never_show_a_reader_half_an_entry():
    def write_and_read(_):
        VectorCache("one").put("text \ud800", VECTOR)
        return VectorCache("one").get("text \ud800").tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_and_read, range(200))) == [VECTOR.tolist()] * 200
    assert len(entries()) == 1
    assert VectorCache("another").get("text \ud800") is None


def test_a_cache_that_cannot_be_written_warns_once(caplog):
    cache_folder().write_text("a file")
    assert scores(evaluate("fantom_short"), "fantom_short")["all_star"] == 1.0
    assert [text.split()[0] for text in our_warnings(caplog)] == ["Replies", "Embeddings"]
    assert all("TOM_TASKS_CACHE" in text for text in our_warnings(caplog))


def test_its_memory_is_bounded(batches, monkeypatch):
    monkeypatch.setattr(embedder, "MOST_REMEMBERED", 2)
    loaded = helper_models.load_embedder(EMBEDDER, "cpu")
    for texts in (["one"], ["two"], ["three"], ["one", "three"]):
        loaded.encode(texts)
    assert batches == [["one"], ["two"], ["three"], ["one"]]


def test_a_device_that_does_not_exist_is_named_before_inference(caplog):
    def reply(request):
        assert "tom_embedder_device=abacus" in caplog.text
        return request.doc["target"]

    found = evaluate("fantom_short", ScriptedLM(reply), metadata={"tom_embedder_device": "abacus"})
    assert "all_star" not in scores(found, "fantom_short")


@pytest.mark.parametrize(
    ("error", "cause", "tries"),
    [
        (KeyboardInterrupt(), "was interrupted", 1),
        (MemoryError("no room"), "failed (MemoryError: no room)", 2),
    ],
)
def test_the_run_outlives_it_and_report_finishes_the_job(
    error, cause, tries, breaks, monkeypatch, tmp_path, caplog
):
    tasks, calls = ["fantom_short", "fantom_full"], breaks(error)
    stopped = log_run(tmp_path / "run", tasks, talker())
    assert len(calls) == tries
    assert all(cause in text and f"--embedder {EMBEDDER}" in text for text in our_warnings(caplog))
    assert len(our_warnings(caplog)) == 2
    monkeypatch.undo()
    monkeypatch.setenv("TOM_TASKS_CACHE", str(tmp_path / "cache"))
    whole = evaluate(tasks, talker())
    for task in tasks:
        assert scores(stopped, task) == {
            m: v for m, v in scores(whole, task).items() if m not in fantom.EMBEDDER.metrics
        }
        assert "embedder:none" in stopped["configs"][task]["metadata"]["signature"]
    table = tmp_path / "table.json"
    main(
        ["report", str(tmp_path / "run"), "--embedder", EMBEDDER, "--format", "json", "--output", str(table)]
    )
    cells = json.loads(table.read_text())["tables"][0]["rows"][0]["cells"]
    for metric in ("all_star", "belief_dist", "belief_token_f1"):
        assert cells[metric]["value"] == pytest.approx(scores(whole, "fantom_full")[metric])


def test_one_ranks_failure_leaves_the_scores_out_for_all(monkeypatch, caplog):
    measure = HelperRunner.measure

    def on_half(self, questions, *arguments):
        measured = zip(questions, measure(self, questions, *arguments), strict=True)
        return [value if question["question_id"].endswith("0") else None for question, value in measured]

    monkeypatch.setattr(HelperRunner, "measure", on_half)
    found = scores(evaluate("fantom_short"), "fantom_short")
    assert found["all"] == 1.0
    assert not set(found) & set(fantom.EMBEDDER.metrics)
    assert "stopped in another process" in caplog.text
