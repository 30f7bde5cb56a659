"""`tom-tasks infill`, against a scripted writer that plants faults and a scripted judge that reads its prose."""

import csv
import json
import re
import shlex

import pytest
from lm_eval.api.registry import model_registry

from tests.support import ScriptedLM, guesser, log_run
from tom_tasks.cli import main
from tom_tasks.explore.fresh import fresh_rows
from tom_tasks.explore.hard import hard_rows
from tom_tasks.explore.infill.judging import checks_of
from tom_tasks.explore.infill.rules import fault_by_rules
from tom_tasks.explore.infill.sources import matched_sources
from tom_tasks.explore.infill.steps import steps_of
from tom_tasks.explore.stories.export import STORIES_FILE
from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import Enter, Put

RETELLINGS = {
    " entered the ": " walked into the ",
    " left the ": " walked out of the ",
    ", which is also located in the ": ", there in the ",
    wording.MEANWHILE: "Meanwhile, ",
    wording.SECRETLY: " took it all in from a hiding place",
    wording.DISTRACTEDLY: " was lost in thought",
}
HIDDEN = r" Meanwhile, (\w+) took it all in from a hiding place\."
# Each has what it replaces in a faithful passage, with what, and the reason that it must be dropped for.
FAULTS = {
    "missing_witness": (HIDDEN, "", "a person is missing"),
    "blind_witness": (HIDDEN, r" \1 was asleep.", "the judge disagrees on who witnessed it"),
    "attentive": ("was lost in thought", "paid attention", "the judge disagrees on who witnessed it"),
    "extra_witness": (r"(there in the .*)", r"\1 Zainab watched, as did Imani.", "another person is brought in"),
    "invented_witness": (r"(there in the [^.]*)", r"\1, beside Xanthippe", "another person is brought in"),
    "nameless_witness": (r"(there in the .*)", r"\1 A porter looked on.", "the judge disagrees on what else happens"),
    "wrong_container": (r"to the [^,.]+, there", "to the old basket, there", "an object or place is missing"),
    "second_container": (", there", ", then the clay urn or steel trunk,", "another object or place is brought in"),
    "unfinished": (r"(there in the [^.]*).*", r"\1 and", "the passage is empty or unfinished"),
}  # fmt: skip


def faithful(event):
    for plain, prose in RETELLINGS.items():
        event = event.replace(plain, prose)
    return event


def judged(passage, question):
    """It knows the scripted writer's phrases, and nothing of the tracker."""
    if who := re.match(r"Does (\w+) (?:see|hear) what", question):
        return not re.search(rf"{who[1]} was (?:lost in thought|asleep)", passage)
    if "any person other than" in question:
        return "porter" in passage
    if "look different" in question:
        return not re.search("without|invisible|cannot be seen|as before", passage)
    return not re.search(
        "then leave|come back|taken out|is hiding|know that|anyone|name a room|arriving", question
    )


class Writer(ScriptedLM):
    asked = None
    calls_before_kill = None

    def __init__(self, pretrained="faithful", mends=False, **_):
        def reply(request):
            prompt = request.args[0]
            Writer.asked.append((pretrained, prompt))
            if len(Writer.asked) == Writer.calls_before_kill:
                raise KeyboardInterrupt
            if check := re.search(r"Passage: (.*)\n\nQuestion: (.*)", prompt):
                return (
                    pretrained.removeprefix("says_")
                    if "says_" in pretrained
                    else ["No.", "Yes."][judged(*check.groups())]
                )
            passage = faithful(re.findall("Event: (.*)", prompt)[-1])
            if pretrained in FAULTS and not (mends and "Take care" in prompt):
                return re.sub(*FAULTS[pretrained][:2], passage)
            return f"<think>Hm.</think>{passage}\n\nI hope that this helps, said Omar."

        super().__init__(reply)


@pytest.fixture
def infill(printed, monkeypatch, tmp_path):
    import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)

    if "writer" not in model_registry:
        model_registry.register("writer", target=Writer)
    monkeypatch.setattr(Writer, "asked", [])

    def run(arguments="--stories 12", folder="prose", status=0):
        return printed(
            "infill",
            "--model",
            "writer",
            "--output_path",
            tmp_path / folder,
            *shlex.split(arguments),
            status=status,
        )

    return run


def rows_of(folder):
    with (folder / STORIES_FILE).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def test_a_faithful_writer_loses_no_story_and_is_credited(infill, tmp_path):
    said = infill("--stories 40 --seed 3 --model_args pretrained=org/model,api_key=sk-secret-123")
    assert "Kept 40 of 40 stories (100%)" in said
    credit = "model-written by org/model, checked by org/model"
    assert rows_of(tmp_path / "prose") == [
        row | {"infilled_story": faithful(row["story_structure"]), "infilled_by": credit}
        for row in hard_rows(3, 40)
    ]
    assert not any(b"sk-secret" in path.read_bytes() for path in (tmp_path / "prose").rglob("*.*"))


def test_every_kind_of_generated_step_passes_when_it_is_told_faithfully():
    for (source,) in matched_sources({STORIES_FILE: fresh_rows(0, 180)}):
        for step in source.steps:
            checks = checks_of(step)
            assert fault_by_rules(step.plain, step, source.steps) is None
            assert [judged(faithful(step.plain), c.question) for c in checks] == [c.answer for c in checks]
            assert {check.answer for check in checks} == {True, False}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_costs_exactly_the_stories_that_have_it(infill, tmp_path, fault):
    pattern, _, reason = FAULTS[fault]
    stories = {row["sprop=global_idx"]: faithful(row["story_structure"]) for row in hard_rows(0, 12)}
    sound = {name for name, text in stories.items() if not re.search(pattern, text)}
    assert 0 < len(sound) < 12
    said = infill(f"--stories 12 --model_args pretrained={fault}")
    assert {row["sprop=global_idx"] for row in rows_of(tmp_path / "prose")} == sound
    assert f"{12 - len(sound)} dropped: {reason}" in said
    assert {len(draft["rejected"]) for draft in summary_of(tmp_path / "prose")["drafts"]} == {0, 4}


def test_a_step_that_fails_is_written_again_with_the_reason(infill, tmp_path):
    assert "Kept 12 of 12" in infill("--stories 12 --model_args pretrained=missing_witness,mends=True")
    assert all(
        row["infilled_story"] == faithful(row["story_structure"]) for row in rows_of(tmp_path / "prose")
    )
    assert any("It must name Tariq." in prompt for _, prompt in Writer.asked)


@pytest.mark.parametrize(
    ("passage", "reason"),
    [
        ("In the Hay Barn, Ann’s hands tucked the cow-bell into the pine crate.", None),
        ("Ann put the cow bell in the pine crate" + ", very slowly" * 15 + ".", "the passage is too long"),
        (
            "Ann put the cow bell in the pine crate, by the bread bin.",
            "another object or place is brought in",
        ),
        ("Unnoticed, Ann put the cow bell in the pine crate.", "an open event is hidden"),
        ("Ann put the cow bell back into the pine crate.", "an earlier place is implied"),
        ("Bob looked on as Ann put the cow bell in the pine crate.", "another person is brought in"),
        ("Ann and Annabel put the cow bell in the pine crate.", "another person is brought in"),
        ("Annabel put the cow bell in the pine crate.", "a person is missing"),
        ("Ann moved the cow bell from the sack to the pine crate.", "another object or place is brought in"),
        ("Ann took the cow bell to the pine crate in the net loft.", "another object or place is brought in"),
    ],
)
def test_the_rules_take_any_spelling_and_nothing_that_moves_a_label(passage, reason):
    puts = [Put("Ann", "cow bell", container, "hay barn") for container in ("felt sack", "pine crate")]
    steps = steps_of([Enter("Bob", "hay barn"), Enter("Ann", "hay barn"), *puts])
    fault = fault_by_rules(passage, steps[-1], steps)
    assert (fault and fault.reason) == reason


@pytest.mark.parametrize("judge", ["says_yes", "says_no", "says_perhaps"])
def test_a_judge_that_does_not_read_keeps_nothing_and_that_is_an_error(infill, tmp_path, judge):
    assert "No story was kept" in infill(f"--stories 2 --judge_model_args pretrained={judge}", status=1)
    assert not (tmp_path / "prose" / STORIES_FILE).exists()
    assert sum(summary_of(tmp_path / "prose")["dropped"].values()) == 2
    assert all((model == judge) == ("Passage:" in prompt) for model, prompt in Writer.asked)


def test_a_killed_run_resumes_to_the_same_files(infill, tmp_path, monkeypatch):
    infill(folder="whole")
    needed = len(Writer.asked)
    monkeypatch.setattr(Writer, "calls_before_kill", needed + needed // 2)
    assert (
        main(["infill", "--model", "writer", "--stories", "12", "--output_path", str(tmp_path / "prose")])
        == 130
    )
    infill()
    assert len(Writer.asked) < 2 * needed + 64
    assert rows_of(tmp_path / "prose") == rows_of(tmp_path / "whole")
    Writer.asked.clear()
    assert "Kept 12" in infill() and not Writer.asked
    assert "holds a different run" in infill("--stories 12 --model_args pretrained=other", status=1)


def test_the_two_stories_of_a_search_trial_stay_or_go_together(infill, printed, tmp_path):
    sides = {"": "tomi-object-state", "best_of_random": "tomi tomi-object-state"}
    for side, kinds in sides.items():
        printed(
            "explore", "--output_path", tmp_path / "in" / side, "--stories", 6, "--story_type", *kinds.split()
        )
    randoms = rows_of(tmp_path / "in/best_of_random")
    sound = {row["sprop=global_idx"] for row in randoms if "also located" not in row["story_structure"]}
    assert 0 < len(sound) < 6

    said = infill(f"--input_path {tmp_path / 'in'} --model_args pretrained=wrong_container")
    assert f"{6 - len(sound)} dropped: the other story of its pair was dropped" in said
    for side in sides:
        assert {row["sprop=global_idx"] for row in rows_of(tmp_path / "prose" / side)} == sound


def test_the_prose_is_scored_and_paired_with_its_plain_form(infill, printed, tmp_path):
    infill()
    models = {"exploretom": guesser(0.6), "exploretom_infilled": guesser(0.6)}
    for task, model in models.items():
        log_run(tmp_path / task, task, model, data=tmp_path / "prose")
    assert all("walked" in prompt for prompt in models["exploretom_infilled"].prompts)
    (found,) = json.loads(printed("compare", *(tmp_path / task for task in models), "--format", "json"))[
        "comparisons"
    ]
    assert found["questions"] == len(hard_rows(0, 12))
    # The model answers both forms alike, so no metric may differ.
    assert {difference["gain"] for difference in found["differences"].values() if difference} == {0}


def test_bad_input_is_refused_before_a_model_is_asked(infill, printed, tmp_path):
    printed("explore", "--output_path", tmp_path / "in", "--stories", 2)
    source = f"--input_path {tmp_path / 'in'}"
    assert "holds a different run" in infill(source, folder="in", status=1)
    assert "Drop it, or --seed" in infill(f"{source} --seed 0", status=1)
    assert "--tries takes" in infill("--tries 0", status=1)
    assert "--stories takes" in infill("--stories 0", status=1)
    assert "that `tom-tasks explore` wrote" in infill(f"--input_path {tmp_path}", status=1)
    file = tmp_path / "in" / STORIES_FILE
    file.write_text(file.read_text().replace(". ", ". It rained. "))
    assert "not in our generator's sentences" in infill(source, status=1)
    assert not Writer.asked and not (tmp_path / "prose").exists()
