import json
import sys
from dataclasses import replace

import pytest

from tests.report.edited_runs import call, ids, opposite, right_on, with_fields, with_responses
from tests.report.pages import data_in
from tests.support import ScriptedLM, log_run
from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.question import distinct_orders, story_of
from tom_tasks.metrics.replies import CutOff
from tom_tasks.report.compare.flips import flips_of
from tom_tasks.report.compare.flips_output import SEED_RULE, flips_text
from tom_tasks.runs.loading import load_runs


def changed(flips, change):
    return {flip.question_id for flip in flips.flips if flip.change == change}


def test_flips_are_listed_and_counted_by_kind(runs):
    tomi = runs["tomi"]
    flips = flips_of([right_on(tomi, {0, 1, 2})], [right_on(tomi, {2, 3, 4, 5})])
    assert (changed(flips, "fixed"), changed(flips, "broke")) == (ids(tomi, 3, 4, 5), ids(tomi, 0, 1))
    assert flips.total == {"fixed": 3, "broke": 2, "both_right": 1, "both_wrong": 19, "tied": 0}
    kinds = [question["kind"] for question in tomi.questions]
    assert {kind: (counts["fixed"], counts["broke"]) for kind, counts in flips.by_kind.items()} == {
        kind: (kinds[3:6].count(kind), kinds[:2].count(kind)) for kind in kinds
    }


def test_most_seeds_decide_and_a_tie_is_no_flip(runs):
    tomi = runs["tomi"]
    a = [right_on(tomi, {1, 2}, "1"), right_on(tomi, {2}, "2")]
    b = [right_on(tomi, {0, 1}, "10"), right_on(tomi, {0, 1, 3}, "2"), right_on(tomi, {1, 2}, "1")]
    flips = flips_of(a, b)
    assert (changed(flips, "fixed"), changed(flips, "broke")) == (ids(tomi, 0), ids(tomi, 2))
    assert flips.total["tied"] == flips_of(b, a).total["tied"] == 1
    (fixed,) = (flip for flip in flips.flips if flip.change == "fixed")
    assert [(attempt.seed, attempt.right) for attempt in fixed.b] == [("1", False), ("2", True), ("10", True)]
    assert SEED_RULE in flips_text([flips], "markdown")


def test_a_flag_of_only_some_seeds_names_them(runs):
    seeds = [right_on(runs["tomi"], range(25), "1"), right_on(runs["tomi"], range(5), "2")]
    assert flips_of(seeds, seeds).a.flags == [
        "bundled sample, not the release's data",
        "seed 2: 80% of closed questions are unanswered",
    ]


def test_unshared_questions_and_those_without_a_verdict_are_counted(runs):
    fantom = runs["fantom_short"]
    limited = with_responses(fantom, fantom.responses[:40], fantom.questions[:40])
    flips = flips_of([fantom], [fantom, limited])
    facts = sum(question["kind"] == "fact" for question in limited.questions)
    assert facts > 0
    assert (flips.unshared, flips.no_verdict, sum(flips.total.values())) == (39, facts, 40 - facts)
    text = flips_text([flips], "markdown")
    assert "not every run asked them: 39." in text
    assert f"no right or wrong verdict: {facts}." in text
    with pytest.raises(TomTasksError, match="share no question"):
        flips_of([fantom], [runs["tomi"]])


def test_the_reading_decides_what_flips(runs):
    mmtom = runs["mmtom_qa"]
    plain = right_on(mmtom, range(21))
    bold = with_responses(mmtom, [f"**{reply}**" for reply in plain.responses])
    assert flips_of([plain], [bold], "robust").flips == []
    by_authors = flips_of([plain], [bold], "authors")
    assert by_authors.total["broke"] == 21
    assert {flip.b[0].read for flip in by_authors.flips} == {""}


@pytest.mark.parametrize("reading", ["robust", "authors"])
def test_every_task_has_flips_in_every_format(runs, reading):
    tasks = [flips_of([run], [opposite(run)], reading) for run in runs.values()]
    stored = json.loads(flips_text(tasks, "json"))["tasks"]
    markdown, data = flips_text(tasks, "markdown"), data_in(flips_text(tasks, "html"))
    for run, found in zip(runs.values(), stored, strict=True):
        verdicts = [run.scorer.under(reading, judgement).get("right") for judgement in run.judgements]
        assert found["total"]["fixed"] == verdicts.count(False), run.task
        assert found["total"]["broke"] == verdicts.count(True), run.task
        assert all(flip["asked"]["story"] and flip["asked"]["answer"] for flip in found["flips"]), run.task
        assert found["flips"][0]["question_id"] in markdown
        assert found["flips"][0]["question_id"] in data


def test_a_likelihood_task_shows_the_chosen_option(runs):
    by_likelihood = [run for run in runs.values() if not run.scorer.is_generative]
    assert len(by_likelihood) > 5
    for run in by_likelihood:
        for flip in flips_of([run], [opposite(run)]).flips:
            (attempt,) = flip.a
            assert attempt.replies == []
            assert attempt.read in flip.asked.options, flip.question_id
            assert (attempt.read == flip.asked.answer) == attempt.right, flip.question_id


@pytest.mark.parametrize("orders_of", [distinct_orders, lambda question: question["orders"]])
def test_each_of_tombenchs_replies_stands_with_its_order(runs, orders_of):
    tombench = runs["tombench"]
    replies = [tuple(order["target"] for order in orders_of(question)) for question in tombench.questions]
    cut = [(CutOff("Hm"), None) for _ in replies]
    flips = flips_of([with_responses(tombench, cut)], [with_responses(tombench, replies)]).flips
    questions = {question["question_id"]: question for question in tombench.questions}
    assert len(flips) == len(questions)
    for flip in flips:
        orders = orders_of(questions[flip.question_id])
        assert [(reply.text, reply.answer, reply.listing) for reply in flip.b[0].replies] == [
            (order["target"], order["target"], order["listing"]) for order in orders
        ]
        assert flip.b[0].read == flip.asked.answer
        assert [(reply.text, reply.cut_off) for reply in flip.a[0].replies] == [("Hm", True)]


def test_the_json_of_a_method_with_logged_calls(tmp_path):
    log_run(tmp_path / "a", "tomi", ScriptedLM(lambda _: "Hm."), limit=1)
    log_run(tmp_path / "b", "tomi", limit=1)
    calls = [
        call("Take notes.", "<think>", "unfinished"),
        call([{"role": "user", "content": "Go."}], "Ok", sample=1),
    ]
    samples = next((tmp_path / "b").rglob("samples_*"))
    logged = json.loads(samples.read_text())
    logged["doc"]["calls"] = calls
    samples.write_text(json.dumps(logged))
    question = logged["doc"]

    stored = json.loads(
        flips_text([flips_of(load_runs([tmp_path / "a"]), load_runs([tmp_path / "b"]))], "json")
    )
    assert stored["format"] == 1
    (task,) = stored["tasks"]
    assert list(task) == ["task", "reading", "a", "b", "unshared", "no_verdict", "total", "by_kind", "flips"]
    assert list(task["a"]) == ["model", "task", "seeds", "signatures", "flags"]
    answer = question["target"]
    reply = {"cut_off": False, "order": None, "listing": None, "answer": None}
    attempt = {"seed": None, "state": "given", "correction": None}
    assert task["flips"] == [
        {
            "question_id": question["question_id"],
            "change": "fixed",
            "kind": question["kind"],
            "labels": question["labels"],
            "asked": {
                "story": story_of(question),
                "question": question["prompt"].removeprefix(story_of(question)).strip(),
                "options": [],
                "answer": answer,
            },
            "asked_of_b": None,
            "a": [attempt | {"right": False, "read": "", "replies": [reply | {"text": "Hm."}], "calls": []}],
            "b": [
                attempt
                | {"right": True, "read": answer, "replies": [reply | {"text": answer}], "calls": calls}
            ],
        }
    ]


def test_damaged_calls_are_refused_with_their_question(runs):
    damaged = with_fields(right_on(runs["tomi"], {0}), calls=lambda _: [{"prompt": "Take notes."}])
    with pytest.raises(DataError, match=runs["tomi"].questions[0]["question_id"]):
        flips_of([right_on(runs["tomi"], ())], [damaged])


def test_older_two_call_runs_show_both_calls_and_the_real_story(runs):
    opentom = runs["opentom"]
    question = opentom.questions[0]
    first_call = {"prompt": "Who knows what?", "reply": "Little."}
    simtom = with_fields(
        opentom, first_call=lambda _: first_call, prompt=lambda _: "Little. So?", story_span=lambda _: [0, 7]
    )
    cot = with_fields(opentom, first_call=lambda _: first_call, prompt=lambda q: f"{q['prompt']} Little. So?")
    no_first_call = with_fields(opentom, first_call=lambda _: None)

    def only_flip(a, b):
        (flip,) = flips_of([right_on(a, {0})], [right_on(b, ())]).flips
        return flip

    flip = only_flip(simtom, no_first_call)
    assert [(call.prompt, call.reply) for call in flip.a[0].calls] == [
        ("Who knows what?", "Little."),
        ("Little. So?", question["target"]),
    ]
    assert (flip.asked, flip.asked_of_b, flip.b[0].calls) == (only_flip(opentom, opentom).asked, None, [])
    assert only_flip(opentom, simtom).asked == flip.asked
    from_cot = only_flip(simtom, cot).asked
    assert (from_cot.story, from_cot.question) == (story_of(question), question["ask"])
    assert only_flip(simtom, simtom).asked.story is None


def test_markdown_has_the_counts_and_the_ids_and_keeps_names_as_text(runs):
    hitom = runs["hitom"]
    text = flips_text(
        [flips_of([replace(right_on(hitom, ()), name="<b>*x*")], [right_on(hitom, {0})])], "markdown"
    )
    assert "B fixed 1 and broke 0 of 20 questions." in text
    assert r"A: \<b\>\*x\*" in text
    (line,) = (line for line in text.splitlines() if line.startswith("| place"))
    assert line.replace("|", " ").split() == ["place", "1", "0", "0", "19"]
    assert text.endswith(f"B fixed:\n\n- place: {hitom.questions[0]['question_id']}\n")


def test_the_page_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(TomTasksError, match="`report` extra"):
        flips_text([], "html")
