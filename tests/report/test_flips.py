import json
import shutil
import sys
from dataclasses import replace

import pytest

from tests.report.pages import data_in
from tests.support import ScriptedLM, guesser, log_run, task_manager
from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.question import distinct_orders, story_of
from tom_tasks.metrics.replies import CutOff
from tom_tasks.metrics.scoring import score
from tom_tasks.report.compare.flips import flips_of
from tom_tasks.report.compare.flips_output import SEED_RULE, flips_text
from tom_tasks.runs.loading import load_runs

MARKUP = "</script><!--<script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run of every task by its name, in which about half of the answers are right."""
    folder = tmp_path_factory.mktemp("runs")
    log_run(folder, task_manager().all_subtasks, guesser(0.5), metadata={"tom_stories": 3})
    return {run.task: run for run in load_runs([folder])}


def with_responses(run, responses, questions=None, seed=None):
    """The run as if it had got these responses."""
    questions = questions or run.questions
    measured = [judgement.get("measured") for judgement in run.judgements]
    scored = score(run.rules, questions, responses, lambda *_: measured[: len(questions)])
    return replace(
        run,
        questions=scored.questions,
        responses=scored.responses,
        judgements=scored.judgements,
        setup=replace(run.setup, seed=seed or run.setup.seed),
    )


def right_on(run, places, seed=None):
    """The run as if it were right on the questions at these places, and gave no answer to the others."""
    replies = [
        question["target"] if place in places else "Hm." for place, question in enumerate(run.questions)
    ]
    return with_responses(run, replies, seed=seed)


def with_fields(run, **fields):
    """Each field is a function of the question."""
    questions = [
        question | {name: make(question) for name, make in fields.items()} for question in run.questions
    ]
    return replace(run, questions=questions)


def call(prompt, reply, state="given", sample=0, order=0):
    return {"prompt": prompt, "reply": reply, "state": state, "sample": sample, "order": order}


def ids(run, *places):
    return {run.questions[place]["question_id"] for place in places}


def changed(flips, change):
    return {flip.question_id for flip in flips.flips if flip.change == change}


def opposite(run):
    """The run with each verdict turned round, so that every question with a verdict flips."""
    judgements = [
        judgement
        | {
            name: not judgement[name]
            for name in ("right", "right_authors")
            if judgement.get(name) is not None
        }
        for judgement in run.judgements
    ]
    return replace(run, judgements=judgements)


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
    attempt = {"seed": None, "state": "given"}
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


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens the page of some flips, and checks in the end that it raised no error and fetched nothing."""
    page, fetched, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    path = tmp_path / "flips.html"

    def open_flips(*tasks):
        path.write_text(flips_text(tasks, "html"), encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("#count:not(:empty)")
        return page

    yield open_flips
    page.close()
    assert (fetched, errors) == ([path.as_uri()], [])


def shown_ids(page):
    return set(page.locator("article .id").all_inner_texts())


def test_the_filters_in_a_browser(runs, open_page):
    tomi, hitom = runs["tomi"], runs["hitom"]
    noted = with_fields(hitom, calls=lambda q: [call("Take notes.", f"Purple notes on {q['question_id']}!")])
    page = open_page(
        flips_of([right_on(tomi, range(3))], [right_on(tomi, range(3, 15))]),
        flips_of([right_on(hitom, {0})], [right_on(noted, {1, 2})]),
    )
    assert page.inner_text("#count") == "18 of 18 flips: 14 fixed, 4 broke"
    page.select_option("#tag", "broke")
    assert shown_ids(page) == ids(tomi, 0, 1, 2) | ids(hitom, 0)
    page.select_option("#task", "0")
    assert shown_ids(page) == ids(tomi, 0, 1, 2)
    page.select_option("#tag", "fixed")
    page.select_option("#kind", "belief")
    beliefs = ids(tomi, *(place for place in range(3, 15) if tomi.questions[place]["kind"] == "belief"))
    assert 0 < len(beliefs) < 12
    assert shown_ids(page) == beliefs

    page.select_option("#task", "1")  # It has no such kind, so that filter is lifted.
    assert page.locator("#kind option").all_inner_texts() == ["All kinds", "place"]
    assert shown_ids(page) == ids(hitom, 1, 2)

    page.select_option("#task", "")
    page.fill("#search", "notes PURPLE")
    assert shown_ids(page) == ids(hitom, 1, 2)
    page.fill("#search", f'"on {hitom.questions[2]["question_id"]}!"')
    assert shown_ids(page) == ids(hitom, 2)
    page.fill("#search", '"notes purple"')
    assert (shown_ids(page), page.inner_text("#count")) == (set(), "0 of 18 flips: 0 fixed, 0 broke")
    sentence = story_of(tomi.questions[14]).splitlines()[0]
    page.fill("#search", f'"{sentence}"')
    assert shown_ids(page) == ids(
        tomi, *(at for at in range(3, 15) if sentence in story_of(tomi.questions[at]))
    )


def test_each_seeds_reply_and_calls_in_a_browser(runs, open_page):
    tomi = runs["tomi"]
    story, answer = story_of(tomi.questions[0]), tomi.questions[0]["target"]
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": f"{story} Again: {story}"},
    ]

    def seed_of_method(seed, places):
        calls = [call(f"{story}\nTake notes.", f"Notes {seed}"), call(chat, "So", "cut_off", sample=1)]
        return with_fields(right_on(tomi, places, seed), calls=lambda _: calls)

    b = [seed_of_method("1", ()), seed_of_method("2", {0}), seed_of_method("3", {0})]
    page = open_page(flips_of([right_on(tomi, ())], b))
    assert SEED_RULE in page.inner_text("body > details")
    assert (page.inner_text(".story"), page.inner_text(".answer")) == (story, answer)
    assert page.inner_text(".b .tally") == "Right in 2 of 3 seeds"
    assert page.inner_text("[aria-pressed=true]") == "seed 2: right"
    assert page.locator(".reply").all_inner_texts() == ["Hm.", answer]

    page.click("text=seed 1: wrong")
    assert page.inner_text(".b .reply") == "Hm."
    assert page.locator(".call-name").all_inner_texts() == ["Call 1, sample 1", "Call 2, sample 2 (cut off)"]
    assert page.locator(".call-reply").all_inner_texts() == ["Notes 1", "So"]
    for summary in page.locator(".call summary").all():
        summary.click()
    prompts = [f"{story}\nTake notes.", *(message["content"] for message in chat)]
    assert page.locator(".prompt").all_inner_texts() == prompts

    in_a, in_b = (page.locator(side).bounding_box() for side in (".side.a", ".side.b"))
    assert in_a["y"] == in_b["y"] and in_a["x"] + in_a["width"] <= in_b["x"]


def test_every_task_and_two_wordings_in_a_browser(runs, open_page):
    english, chinese = runs["tombench"], runs["tombench_zh"]
    tasks = [flips_of([run], [opposite(run)]) for run in runs.values()]
    tasks.append(flips_of([english], [opposite(chinese)]))
    page = open_page(*tasks)
    page.set_viewport_size({"width": 400, "height": 800})
    for index, flips in enumerate(tasks):
        page.select_option("#task", str(index))
        assert page.text_content(".answer") == flips.flips[0].asked.answer
        assert page.evaluate("document.documentElement.scrollWidth") == 400, flips.task
    first, flip = page.locator("article").first, tasks[-1].flips[0]
    assert flip.asked.story != flip.asked_of_b.story
    assert first.locator(".story").all_text_contents() == [flip.asked.story, flip.asked_of_b.story]
    assert first.locator(".a .listing").all_text_contents() == [reply.listing for reply in flip.a[0].replies]


def test_markup_stays_text_in_a_browser(runs, open_page):
    marked = with_fields(
        replace(runs["tomi"], name=MARKUP, task=MARKUP),
        prompt=lambda _: MARKUP * 2,
        story_span=lambda _: [0, len(MARKUP)],
        kind=lambda _: MARKUP,
        labels=lambda question: question["labels"] | {MARKUP: MARKUP},
        calls=lambda _: [call([{"role": MARKUP, "content": MARKUP}], f"{MARKUP} half a character: \ud83d")],
    )
    a = with_responses(marked, [MARKUP] * 25, seed=MARKUP)
    page = open_page(flips_of([a, a], [right_on(marked, {0})]))
    page.select_option("#kind", MARKUP)
    page.fill("#search", "</SCRIPT>")
    for place in (".story", ".question", ".a .reply", ".a .prompt", "tr + tr th"):
        assert page.text_content(place) == MARKUP
    assert page.text_content("summary") == f"{MARKUP}: B fixed 1 and broke 0 of 25 questions."
    for place in (".a h3", ".seeds button", ".call-reply", "body > details .note", "#task"):
        assert MARKUP in page.text_content(place)
    assert (page.title(), page.locator("img").count()) == ("Theory of mind: flips", 0)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_thousands_of_flips_in_a_browser(runs, open_page):
    fantom = runs["fantom_full"]
    noted = with_fields(fantom, calls=lambda question: [call(question["prompt"], "Notes")])
    flips = flips_of([fantom], [opposite(noted)])
    many = [replace(flips.flips[0], question_id=f"copy/{number}/") for number in range(5000)]
    page = open_page(replace(flips, flips=many))
    last_line = many[0].asked.story.strip().splitlines()[-1]
    stored = json.loads(data_in(page.content()))
    assert len(stored["stories"]) == len(stored["questions"]) == 1
    assert json.dumps(last_line).strip('"') not in json.dumps(stored["cards"])

    assert page.locator("article").count() == 25
    page.locator(".call summary").first.click()
    page.click("#more")
    assert shown_ids(page) == {flip.question_id for flip in many[:50]}
    assert page.locator(".prompt").first.is_visible()
    page.fill("#search", "copy/4999/")
    assert shown_ids(page) == {"copy/4999/"}
    assert page.is_hidden("#more")


def test_a_page_without_flips_in_a_browser(runs, open_page):
    page = open_page(flips_of([runs["tomi"]], [runs["tomi"]]))
    assert page.inner_text("#count") == "0 of 0 flips: 0 fixed, 0 broke"
    assert page.is_hidden("#more")
