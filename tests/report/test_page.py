"""The page of `report --format html`, in a browser."""

import csv
import io
import re
from dataclasses import replace

import pytest

from tests.report.edited_runs import right_on, with_fields, with_responses
from tests.report.method_runs import STORIES, log_method
from tests.report.pages import MARKUP, shown_ids
from tests.support import ScriptedLM, guesser, log_run
from tom_tasks.cli import main
from tom_tasks.report.replies.wrong_answers import wrong_answers
from tom_tasks.report.writers.html import as_html

ODD_NAME = "=SUM(A1) <b>|x_y$^{%}\\ & [模型](é)"
PHONE = {"width": 390, "height": 844}
SUMMARY = "body > .scroll >> nth=0"


def html_of(folder, *flags):
    assert main(["report", str(folder), "--format=html", f"--output={folder / 'report.html'}", *flags]) == 0
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The page of two checkpoints, which has every kind of picture."""
    folder = tmp_path_factory.mktemp("sweep")
    for revision in ("step100", "step2000"):
        model = guesser(0.5)
        model.reply = lambda request: MARKUP if request.doc["story_id"] == "2" else "Answer: b"
        log_run(folder, ["mmtom_qa", "tinytom"], model, ODD_NAME, revision)
    return html_of(folder)


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    """The page of three models whose names run against their ranks. The best fails once the people are renamed."""
    folder = tmp_path_factory.mktemp("rivals")
    for name, skill in (("a", 0.1), ("b", 0.72), ("c", 0.95)):
        log_method(folder, STORIES, skill=skill, name=name)
    log_method(folder, STORIES, skill=0.1, name="c", metadata={"tom_stories": 12, "tom_probe": "renamed"})
    return html_of(folder)


@pytest.fixture
def open_answers(open_page):
    """Opens only the wrong answers of some runs."""

    def opened(*runs):
        titles = {run.base_task: run.base_task for run in runs}
        return open_page(as_html("Wrong answers", [wrong_answers(runs, titles)]))

    return opened


def summary_of(page):
    """The texts of each row's cells, by its name."""
    rows = [row.locator("th, td").all_inner_texts() for row in page.locator(SUMMARY).locator("tr").all()]
    return {name.splitlines()[0]: cells for name, *cells in rows}


def test_the_first_screen_ranks_the_rows_and_shows_noise_and_the_audits_flag(rivals, open_page):
    page = open_page(rivals)
    rows = summary_of(page)
    assert list(rows) == ["Model", "c", "b", "a", "Floor [baseline]", "Shortcut [baseline]"]
    assert [rows[name][0].splitlines()[2:] for name in "cba"] == [
        ["flagged by the audit"],
        ["within noise of the floor"],
        ["below the floor"],
    ]
    score, low, high = map(float, re.findall(r"[\d.]+", rows["b"][0]))
    assert low < float(rows["Floor [baseline]"][0]) < score < high  # So no † marks it.

    first, tally, flag = page.locator("body > ul li").all_inner_texts()
    assert first.startswith(f"c ranks first, with {' '.join(rows['c'][0].splitlines()[:2])} on ExploreToM")
    assert tally == "Scores: 1 above the floor, 1 within noise of the floor, 1 below the floor."
    assert flag.startswith("The audit flags c on ExploreToM") and "new names" in flag.lower()
    assert page.is_visible("#audit ~ details li")
    for size in ({"width": 1280, "height": 720}, PHONE):
        page.set_viewport_size(size)
        box = page.locator(SUMMARY).bounding_box()
        assert box["y"] + box["height"] < size["height"]


def test_several_benchmarks_rank_by_their_mean_and_a_fault_rate_ranks_lowest_first(tmp_path, open_page):
    def replying(is_silent):
        return ScriptedLM(lambda request: "Hm." if is_silent(request) else request.doc["target"])

    tasks = ["hitom", "tomi"]
    log_run(tmp_path, tasks, replying(lambda request: request.task_name == "tomi"), "a")
    log_run(tmp_path, tasks, replying(lambda request: request.doc_id == 0), "b")
    log_run(tmp_path, "hitom", name="0")
    rows = summary_of(open_page(html_of(tmp_path)))
    assert list(rows)[1:4] == ["b", "a", "0"]  # On Hi-ToM alone, b is last.
    rows = summary_of(open_page(html_of(tmp_path, "--tasks=tomi", "--metrics=unanswered")))
    assert (list(rows)[1:], rows["Model"]) == (["b", "a"], ["ToMi: Unanswered"])


def test_a_mean_over_seeds_can_be_within_noise(tmp_path, open_page):
    for seed in (1, 2):
        log_method(tmp_path, STORIES, seed=seed, skill=0.78)
    score, spread, remark = summary_of(open_page(html_of(tmp_path)))["m"][0].splitlines()
    assert ("†" in score, spread[0], remark) == (False, "±", "within noise of the floor")


def test_the_plots_name_the_floor_and_the_shortcut_and_draw_the_tables_numbers(rivals, open_page):
    page = open_page(rivals)
    rows = summary_of(page)
    floor, shortcut = rows["Floor [baseline]"][0], rows["Shortcut [baseline]"][0]
    assert float(floor) < float(shortcut)
    in_summary = page.locator(".panel").first
    for panel in (in_summary, page.locator(".panel", has=page.locator("h4:text-is('Interesting')"))):
        assert panel.locator(".legend span").all_inner_texts() == [f"Floor {floor}", f"Shortcut {shortcut}"]
        assert panel.locator(".dots > span").all_inner_texts() == ["c", "b", "a"]

    track = in_summary.locator(".track").nth(1)
    axis, dot, bar = (part.bounding_box() for part in (track, track.locator(".dot"), track.locator(".bar")))
    levels = [level.bounding_box()["x"] + 1 for level in track.locator(".level").all()]
    pixels = [dot["x"] + dot["width"] / 2, bar["x"], bar["x"] + bar["width"], *levels]
    printed = map(float, [*re.findall(r"[\d.]+", rows["b"][0]), floor, shortcut])
    assert [100 * (x - axis["x"]) / axis["width"] for x in pixels] == pytest.approx(list(printed), abs=0.2)


def test_every_picture_has_a_caption_and_metrics_have_plain_names(sweep, open_page):
    page = open_page(sweep)
    captions = [figure.locator("figcaption").text_content() for figure in page.locator("figure").all()]
    for words in ("highest first", "over checkpoints", "stronger the colour", "under each check"):
        assert any(words in caption for caption in captions)
    assert page.locator("img, .panel").count() == page.locator("figure img, figure .panel").count()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("nav a").all_inner_texts()[:3] == ["Summary", "MMToM-QA", "Tiny ToM"]
    names = set(page.locator("th, .panel h4").all_text_contents())
    assert {"All, by the authors' rule", "Per token, easy", "White lie", "Share known (tom_score)"} <= names
    assert [name for name in names if name.startswith(("acc", "gold_"))] == []


def test_no_plot_is_cut_off_on_a_phone(sweep, open_page):
    page = open_page(sweep)
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for part in page.locator("img, .dots").all():
        box = part.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["width"]
        assert part.evaluate("part => part.scrollWidth <= part.clientWidth")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_stands_out_in_either_theme(sweep, open_page, theme):
    page = open_page(sweep)
    page.emulate_media(color_scheme=theme)

    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{style}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / (3 * 255)

    for paper in ("body", "tr", ".baseline", ".track", ".controls", ".reply", ".badge"):
        assert abs(brightness(paper, "backgroundColor") - (theme == "light")) < 0.2
    for ink in ("body", "a", ".note", ".flag", "small", ".badge"):
        assert abs(brightness(ink, "color") - (theme == "light")) > 0.5
    is_inverted = "invert" in page.locator("img").first.evaluate("image => getComputedStyle(image).filter")
    assert is_inverted == (theme == "dark")


def test_names_and_replies_stay_text_and_can_be_searched(sweep, open_page):
    page = open_page(sweep)
    page.fill("#search", "<SCRIPT>")
    assert page.locator(".reply").all_inner_texts() == [MARKUP] * 14
    page.fill("#search", 'step2000 "img src" <script>')
    assert page.locator("article").count() == 7
    page.fill("#search", '"src img"')
    assert page.locator("article").count() == 0
    page.fill("#search", "src img")
    page.select_option("#task", "0")
    assert page.locator("article").count() == 7
    assert page.title() == "Theory of mind: report"
    for place in ("table", "li", ".dots"):
        assert ODD_NAME in page.inner_text(place)


def test_search_takes_curly_and_straight_quotes_alike(runs, open_answers):
    tomi = runs["tomi"]
    replies = ["It’s a ‘riddle’.", "It's a 'riddle'.", *["A riddle. It's so."] * 23]
    page = open_answers(with_responses(tomi, replies))
    for typed in ("\"it's a 'riddle'\"", "“it’s a ‘riddle’”"):
        page.fill("#search", typed)
        assert page.locator(".reply").all_inner_texts() == replies[:2]


def test_wrong_answers_are_filtered_by_any_labels(runs, open_answers):
    hitom = runs["hitom"]
    page = open_answers(right_on(hitom, ()), right_on(runs["mmtom_qa"], ()))
    assert page.locator("#labels select").count() == 1  # They share only the kind.
    page.select_option("#task", "0")
    for chosen in ({"order": "3"}, {"order": "3", "deception": True}):
        for name, value in chosen.items():
            page.select_option(f"[name={name}]", str(value).lower())
        fitting = {q["question_id"] for q in hitom.questions if chosen.items() <= q["labels"].items()}
        assert shown_ids(page) == fitting and len(fitting) == 4 // len(chosen)


def test_after_back_the_filters_and_the_list_agree(sweep, open_page):
    page = open_page(sweep)
    page.select_option("#task", "1")
    page.select_option("[name=type]", index=1)
    page.fill("#search", "<script>")

    def state():
        values = [control.input_value() for control in page.locator(".controls :is(select, input)").all()]
        return values, page.inner_text("#count"), shown_ids(page)

    before = state()
    assert len(before[2]) == 1
    page.click("nav >> text=Signatures")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("article")
    assert state() == before


def test_show_more_keeps_the_place_and_what_is_open_and_moves_the_focus_on(runs, open_answers):
    tombench = runs["tombench"]
    page = open_answers(with_responses(tombench, [("Hm.",) * 5] * len(tombench.questions)), runs["tomi"])
    last = page.locator("article").nth(24)
    last.locator("summary").first.click()
    page.focus("#more")
    page.wait_for_function("new Promise(requestAnimationFrame)")
    place = last.bounding_box()
    page.keyboard.press("Enter")
    page.wait_for_function("new Promise(requestAnimationFrame)")
    assert last.bounding_box() == place and last.locator(".listing").first.is_visible()
    assert page.locator("article").nth(25).evaluate("card => card === document.activeElement")


def test_both_readings_stand_under_a_question_that_is_called_so_once(runs, open_answers):
    mmtom = runs["mmtom_qa"]
    first, *others = (question["target"] for question in mmtom.questions)
    page = open_answers(with_responses(mmtom, [f"({first})", *others]))
    assert page.inner_text("#count") == "1 of 1 answers that either reading finds wrong: 1 disputed"
    assert page.locator(".side h3").all_inner_texts() == ["Our reading", "The authors' rule"]
    assert page.locator(".reading").all_inner_texts() == [f"rightRead as {first}", "wrongNo answer was read."]
    assert page.inner_text("article").count("Question") == 1


def test_a_long_reply_opens_at_its_end_and_an_unfinished_one_is_marked(runs, open_answers):
    long = "Well. " + "Hm. " * 2000 + "That is all."
    page = open_answers(with_responses(runs["tomi"], [long, "<think>Let me see", *["Hm."] * 23]))
    reply = page.locator(".reply").first
    assert (
        reply.text_content() == f"{long[:1000]}\n[… {len(long) - 4000} characters left out …]\n{long[-3000:]}"
    )
    hidden_below = reply.evaluate(
        """box => {
            const text = new Range();
            text.selectNodeContents(box);
            return text.getBoundingClientRect().bottom - box.getBoundingClientRect().bottom;
        }"""
    )
    assert hidden_below <= 0 < reply.evaluate("box => box.scrollHeight - box.clientHeight")

    page.select_option("#tag", "unfinished")
    assert page.locator(".reply").all_inner_texts() == ["<think>Let me see"]
    assert page.inner_text("h3 .unfinished") == "Unfinished reply"
    assert page.inner_text(".reading") == "wrong (unfinished)The reply ends before it answers."


def test_a_faulty_label_is_marked_with_its_reason(runs, open_answers):
    sample = right_on(runs["hitom"], ())
    faulty_id, reason = next(iter(sample.benchmark.faulty_labels.items()))
    first_id = sample.questions[0]["question_id"]
    sample = with_fields(sample, question_id=lambda q: q["question_id"].replace(first_id, faulty_id))
    assert open_answers(sample).locator(".faulty, .fault").count() == 0  # The ids are the release's.

    page = open_answers(replace(sample, setup=replace(sample.setup, data_origin="release")))
    page.select_option("#tag", "faulty")
    assert shown_ids(page) == {faulty_id}
    assert (page.inner_text(".faulty"), page.inner_text(".fault")) == ("Faulty label", reason)


def test_a_corrected_reading_is_marked_on_our_side_alone(tmp_path, report, open_page):
    log_run(tmp_path, "mmtom_qa", ScriptedLM(lambda request: "Hm."))
    sheet = tmp_path / "sheet.csv"
    report(tmp_path, "--review", sheet)
    row = next(csv.DictReader(io.StringIO(sheet.read_text(encoding="utf-8-sig")))) | {"correction": "b"}
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    page = open_page(html_of(tmp_path, f"--corrections={sheet}"))
    page.select_option("#tag", "corrected")
    assert (shown_ids(page), page.inner_text("h3 .corrected")) == ({row["question_id"]}, "Reading corrected")
    ours, theirs = page.locator(".reading").all_inner_texts()
    assert ours.endswith("Corrected to b") and theirs.endswith("No answer was read.")
