"""Every way in gives the same judgements and scores."""

import json

import pytest

import tom_tasks
from tests.support import ScriptedLM, chance, log_run, scores
from tom_tasks.cli import main
from tom_tasks.runs.loading import load_runs

TASK = "mmtom_qa"
# Each is the reply of a model that has not finished, and that of one which has.
STYLES = {
    "marked": ("<think>It is {}", "<think>Hm.</think>{}"),
    "opened by a server": ("{} is one option.", "Hm.</think>{}"),
    "with no marker": ("thought\nThe answer is {}.", "{}"),
    "broken off": ("Wait, it may be {}, or the", "{}"),
}


@pytest.mark.parametrize("style", STYLES)
def test_a_live_run_score_report_and_load_agree_on_unfinished_reasoning(style, tmp_path):
    task = tom_tasks.load(TASK, data="sample")
    finished = {question["question_id"]: chance(question["question_id"]) < 0.7 for question in task.questions}
    replies = {
        q["question_id"]: STYLES[style][finished[q["question_id"]]].format(q["target"])
        for q in task.questions
    }
    expected = pytest.approx(sum(finished.values()) / len(finished))
    assert 0.5 < expected.expected < 1

    model = ScriptedLM(lambda request: replies[request.doc["question_id"]])
    assert scores(log_run(tmp_path / "live", TASK, model), TASK)["acc"] == expected
    assert task.score(replies)["acc"].value == expected

    rows = [{"question_id": name, "reply": reply} for name, reply in replies.items()]
    (tmp_path / "replies.json").write_text(json.dumps(rows))
    flags = ['--metadata={"tom_data": "sample"}', f"--output_path={tmp_path / 'outside'}"]
    assert main(["score", TASK, str(tmp_path / "replies.json"), *flags]) == 0

    # A log that holds the replies as the model gave them, as an export's or an older one may.
    log_run(tmp_path / "raw", TASK, model)
    (samples,) = (tmp_path / "raw").rglob("samples_*")
    logged = [json.loads(line) for line in samples.read_text().splitlines()]
    unmarked = [sample | {"filtered_resps": [replies[sample["doc"]["question_id"]]]} for sample in logged]
    samples.write_text("".join(json.dumps(sample) + "\n" for sample in unmarked))
    (results,) = (tmp_path / "raw").rglob("results_*")
    results.write_text(results.read_text().replace('"format": 6', '"format": 5'))

    for folder in ("live", "outside", "raw"):
        (run,) = load_runs([tmp_path / folder])
        assert run.scores()["acc"].value == expected
        assert run.judgements == [sample["judgement"] for sample in logged]
    opened = style == "opened by a server"  # one reply cannot show that
    assert [task.judge(name, reply, opened=opened) for name, reply in replies.items()] == run.judgements
