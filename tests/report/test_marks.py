"""A row says why it cannot be taken at face value, and a sound one says nothing."""

import json
import re

import pytest

from tests.support import (
    REAL_MODEL,
    ScriptedLM,
    chance,
    load_task,
    log_run,
    real_data,
    scores,
)
from tom_tasks import include_path

FORMATS = ["markdown", "latex", "csv", "json", "html"]


def flags(report, folder, *arguments):
    rows = json.loads(report(folder, "--format", "json", *arguments))["tables"][0]["rows"]
    return {
        r["name"]: [f for f in r["flags"] if "release's data" not in f] for r in rows if r["kind"] == "model"
    }


def failing(share, reply):
    return ScriptedLM(lambda r: reply if chance(r.doc["question_id"]) < share else r.doc["target"])


@pytest.fixture(scope="module")
def opentom(tmp_path_factory):
    """All of OpenToM's long stories, so that no limit marks them. The authors' rule prefers the damaged run."""
    folder = tmp_path_factory.mktemp("opentom")
    sound = ScriptedLM(lambda r: r.doc["choices"][r.doc["gold"] - (chance(r.doc["question_id"]) < 0.45)])
    live = {
        name: log_run(
            folder / name,
            "opentom_long",
            model,
            name,
            **flags,
            data=real_data("opentom_long"),
            apply_chat_template=True,
        )
        for name, model, flags in (
            ("sound", sound, {}),
            (
                "thinker",
                ScriptedLM(lambda r: "<think>So she" if r.doc_id % 10 else r.doc["target"]),
                {"gen_kwargs": "max_gen_toks=128"},
            ),
        )
    }
    assert (
        scores(live["thinker"], "opentom_long")["macro_f1_authors"]
        > scores(live["sound"], "opentom_long")["macro_f1_authors"]
    )
    return folder


@pytest.mark.parametrize("summary", [[], ["--summary"]], ids=["tables", "summary"])
@pytest.mark.parametrize("style", FORMATS)
def test_unfinished_replies_are_marked_and_a_sound_run_is_not(opentom, report, style, summary):
    damaged, sound = (report(opentom / name, "--format", style, *summary) for name in ("thinker", "sound"))
    assert "90% of replies are unfinished and give no answer" in damaged.replace("\\%", "%")
    without_stories = re.sub(r"<script.*?</script>", "", sound, flags=re.S)
    for trace in ("unfinished", "% of", "sound (", "sound [", "(a)", 'class="flag"', "damaged repl"):
        assert trace not in without_stories


def test_a_damaged_run_is_not_set_in_bold(opentom, report):
    assert flags(report, opentom)["sound"] == []
    lines = report(opentom, "--summary", "--format", "latex", "--reading", "authors").splitlines()
    assert [line.split()[0] for line in lines if r"\textbf" in line] == ["sound"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"apply_chat_template": True}, []),
        ({"model": ScriptedLM(lambda r: "ab"[1 - r.doc["gold"]])}, []),
        ({"model": ScriptedLM(lambda _: "Hard to say")}, ["100% of closed questions are unanswered"]),
        ({"model": failing(0.1, "")}, ["10% of replies are empty"]),
        ({"num_fewshot": 2}, ["2-shot"]),
        ({"gen_kwargs": "max_gen_toks=99"}, ["a reply budget of 99 tokens"]),
        ({"gen_kwargs": "temperature=0.5"}, ["other sampling settings (temperature=0.5)"]),
        ({"system_instruction": "Be brief."}, ["a system instruction (fecef222)"]),
    ],
)
def test_each_cause_has_its_note(tmp_path, report, arguments, expected):
    log_run(tmp_path, "mmtom_qa", **arguments)
    assert flags(report, tmp_path) == {"org/model": expected}


def test_a_format_that_only_the_own_rule_misses_gets_a_note(tmp_path, report):
    log_run(tmp_path, "mmtom_qa", ScriptedLM(lambda r: f"({r.doc['target']})"))
    assert "differ on many replies: org/model 100%" in report(tmp_path)


def test_reworded_prompts(tmp_path, report):
    (tmp_path / "mine.yaml").write_text(
        f"include: {include_path()}/mmtom_qa/mmtom_qa_mc.yaml\ntag: mine\ndescription: 'Read. '\n"
    )
    log_run(tmp_path, "mmtom_qa_mc", include=tmp_path)
    assert flags(report, tmp_path) == {"org/model": ["reworded prompts"]}


@pytest.mark.parametrize("predict_only", [False, True])
def test_cut_prompts_are_marked_with_their_share(tmp_path, report, predict_only):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    lengths = sorted(
        len(tokenizer.encode(question["prompt"])) for question in load_task("mmtom_qa").questions
    )
    window, cut = lengths[10] + 32, sum(length > lengths[10] for length in lengths)
    log_run(tmp_path, "mmtom_qa", name=REAL_MODEL, metadata={"max_length": window}, predict_only=predict_only)
    assert 0 < cut < 21
    assert flags(report, tmp_path) == {
        REAL_MODEL: [f"{cut / 21:.0%} of prompts were cut to a window of {window} tokens"]
    }


@pytest.mark.parametrize(
    ("seeds", "odd"), [([4], []), ([4, 4], []), ([0, 4], [1]), ([4, 4, 0], [2]), ([3, 4], [0, 1])]
)
def test_the_row_with_another_seed_of_stories_is_marked(tmp_path, report, seeds, odd):
    for at, seed in enumerate(seeds):
        log_run(tmp_path, "exploretom_fresh", name=f"m{at}", metadata={"tom_seed": seed, "tom_stories": 2})
    found = flags(report, tmp_path)
    assert [at for at in range(len(seeds)) if found[f"m{at}"]] == odd
    assert all(found[f"m{at}"][0].startswith(f"seed of stories: {seeds[at]}, where other rows") for at in odd)
