import json
import subprocess
import sys

import pytest

import tom_tasks
from tests.support import EMBEDDER, evaluate, guesser, scores
from tom_tasks.errors import TomTasksError


@pytest.mark.parametrize("name", ["fantom_short", "opentom_cot", "mmtom_qa", "exploretom_fresh"])
def test_questions_judgements_and_scores_are_those_of_a_live_run(name):
    live = evaluate(name, guesser(0.6), metadata={"tom_stories": 3, "tom_seed": 2}, limit=40)
    task = tom_tasks.load(name, data="sample", tom_embedder=EMBEDDER, stories=3, seed=2, limit=40)
    samples = live["samples"][name]
    for sample in samples:
        sample["doc"].pop("constant_choice", None)  # The embedder adds it, for a baseline.
    assert task.questions == [sample["doc"] for sample in samples]
    replies = {sample["doc"]["question_id"]: sample["filtered_resps"][0] for sample in samples}
    for sample, asked in zip(samples, replies.items(), strict=True):
        found, logged = task.judge(*asked), sample["judgement"]
        assert found.pop("measured", None) == pytest.approx(logged.pop("measured", None), abs=1e-5)
        assert found == logged
    for field in ("value", "stderr"):
        expected = {n: None if v == "N/A" else v for n, v in scores(live, name, field == "stderr").items()}
        assert {metric: getattr(score, field) for metric, score in task.score(replies).items()} == expected


def test_mistakes_are_named():
    task = tom_tasks.load("mmtom_qa", data="sample")
    first = task.questions[0]
    some = {first["question_id"]: first["target"]}
    for call, message in [
        (lambda: task.score(some), "20 missing.*partial=True"),
        (
            lambda: task.score(some | {"nope": "a"}, partial=True),
            "1 not among the questions of mmtom_qa: nope",
        ),
        (lambda: task.judge("nope", "a"), "has no request 'nope'"),
        (lambda: task.judge(first["question_id"], [{"role": "assistant", "content": "a"}]), "must be text"),
        (lambda: tom_tasks.load("mmtom_qa_mc", data="sample").judge(*some, "a"), "generative form, mmtom_qa"),
        (lambda: tom_tasks.load("mmtom_qa", dta="sample"), "Unknown option 'tom_dta'"),
    ]:
        with pytest.raises(TomTasksError, match=message):
            call()
    assert task.score(some, partial=True)["acc"][:2] == (1, None)


def test_changing_a_question_changes_no_judgement():
    task = tom_tasks.load("mmtom_qa", data="sample")
    question = task.questions[0]
    right, question["target"] = question["target"], "c"
    assert task.judge(question["question_id"], right)["right"]


WITHOUT_TORCH = """
import json, sys
import tom_tasks
light = sorted({"lm_eval", "numpy", "datasets", "transformers", "torch", "yaml"} & set(sys.modules))
sys.modules["sentence_transformers"] = None
task = tom_tasks.load("fantom_short", data="sample")
found = task.score({question["question_id"]: question["target"] for question in task.questions})
print(json.dumps([light, found["all"].value, found["tom_score"].value, "all_star" in found, "torch" in sys.modules]))
"""


def test_the_import_is_light_and_scoring_needs_no_torch():
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert json.loads(done.stdout) == [[], 1, 1, False, False]
    assert "leaving out all_star" in done.stderr
