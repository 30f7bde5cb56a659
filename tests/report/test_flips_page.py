"""The page of `compare --flips`, in a browser."""

import json
from dataclasses import replace

import pytest

from tests.report.edited_runs import call, ids, opposite, right_on, with_fields, with_responses
from tests.report.pages import MARKUP, data_in, shown_ids
from tom_tasks.metrics.question import story_of
from tom_tasks.report.compare.flips import flips_of
from tom_tasks.report.compare.flips_output import SEED_RULE, flips_text


@pytest.fixture
def open_flips(open_page):
    return lambda *tasks: open_page(flips_text(tasks, "html"))


def test_the_filters(runs, open_flips):
    tomi, hitom = runs["tomi"], runs["hitom"]
    noted = with_fields(hitom, calls=lambda q: [call("Take notes.", f"Purple notes on {q['question_id']}!")])
    page = open_flips(
        flips_of([right_on(tomi, range(3))], [right_on(tomi, range(3, 15))]),
        flips_of([right_on(hitom, {0})], [right_on(noted, {1, 2})]),
    )
    assert page.inner_text("#count") == "18 of 18 flips: 14 fixed, 4 broke"
    page.select_option("#tag", "broke")
    assert shown_ids(page) == ids(tomi, 0, 1, 2) | ids(hitom, 0)
    page.select_option("#task", "0")
    assert shown_ids(page) == ids(tomi, 0, 1, 2)
    page.select_option("#tag", "fixed")
    page.select_option("[name=kind]", "belief")
    beliefs = ids(tomi, *(place for place in range(3, 15) if tomi.questions[place]["kind"] == "belief"))
    assert 0 < len(beliefs) < 12
    assert shown_ids(page) == beliefs

    page.select_option("#task", "1")  # It has no such kind, so that filter is lifted.
    assert page.locator("[name=kind] option").all_inner_texts() == ["kind: any", "kind: place"]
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


def test_each_seeds_reply_and_calls(runs, open_flips):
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
    page = open_flips(flips_of([right_on(tomi, ())], b))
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


def test_every_task_and_two_wordings(runs, open_flips):
    english, chinese = runs["tombench"], runs["tombench_zh"]
    tasks = [flips_of([run], [opposite(run)]) for run in runs.values()]
    tasks.append(flips_of([english], [opposite(chinese)]))
    page = open_flips(*tasks)
    page.set_viewport_size({"width": 400, "height": 800})
    for index, flips in enumerate(tasks):
        page.select_option("#task", str(index))
        assert page.text_content(".answer") == flips.flips[0].asked.answer
        assert page.evaluate("document.documentElement.scrollWidth") == 400, flips.task
    first, flip = page.locator("article").first, tasks[-1].flips[0]
    assert flip.asked.story != flip.asked_of_b.story
    assert first.locator(".story").all_text_contents() == [flip.asked.story, flip.asked_of_b.story]
    assert first.locator(".a .listing").all_text_contents() == [reply.listing for reply in flip.a[0].replies]


def test_markup_stays_text(runs, open_flips):
    marked = with_fields(
        replace(runs["tomi"], name=MARKUP, task=MARKUP),
        prompt=lambda _: MARKUP * 2,
        story_span=lambda _: [0, len(MARKUP)],
        kind=lambda _: MARKUP,
        labels=lambda question: question["labels"] | {MARKUP: MARKUP},
        calls=lambda _: [call([{"role": MARKUP, "content": MARKUP}], f"{MARKUP} half a character: \ud83d")],
    )
    a = with_responses(marked, [MARKUP] * 25, seed=MARKUP)
    page = open_flips(flips_of([a, a], [right_on(marked, {0})]))
    page.select_option("[name=kind]", MARKUP)
    page.fill("#search", "</SCRIPT>")
    for place in (".story", ".question", ".a .reply", ".a .prompt", "tr + tr th"):
        assert page.text_content(place) == MARKUP
    assert page.text_content("summary") == f"{MARKUP}: B fixed 1 and broke 0 of 25 questions."
    for place in (".a h3", ".seeds button", ".call-reply", "body > details .note", "#task"):
        assert MARKUP in page.text_content(place)
    assert (page.title(), page.locator("img").count()) == ("Theory of mind: flips", 0)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_thousands_of_flips(runs, open_flips):
    fantom = runs["fantom_full"]
    noted = with_fields(fantom, calls=lambda question: [call(question["prompt"], "Notes")])
    flips = flips_of([fantom], [opposite(noted)])
    many = [replace(flips.flips[0], question_id=f"copy/{number}/") for number in range(5000)]
    page = open_flips(replace(flips, flips=many))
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


def test_a_page_without_flips(runs, open_flips):
    page = open_flips(flips_of([runs["tomi"]], [runs["tomi"]]))
    assert page.inner_text("#count") == "0 of 0 flips: 0 fixed, 0 broke"
    assert page.is_hidden("#more")
