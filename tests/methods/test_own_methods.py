"""`tom-tasks run --method FILE.py:NAME`."""

import hashlib
import json
import re
from dataclasses import asdict
from textwrap import dedent

import pytest

from tests.methods.support import questions, run
from tests.support import ScriptedLM, evaluate, guesser, load_task, real_data, scores
from tom_tasks.methods.question import shown_of
from tom_tasks.metrics.question import story_of
from tom_tasks.registry import benchmarks
from tom_tasks.replay.prompt_rows import outside_prompter
from tom_tasks.runs.loading import load_runs

GENERATIVE = [
    task
    for benchmark in benchmarks().values()
    for task in benchmark.exported
    if benchmark.scorer_of(task).is_generative
]
BELIEFS = """
async def beliefs(question, ask):
    notes = await ask(f"{question.story} List the beliefs.")
    return await ask(question.with_story(f"{question.story} {notes}"))
"""


@pytest.fixture
def own(tmp_path):
    """Runs the last function of this source, and gives the exit status."""

    def run_own(source, task, *flags):
        (tmp_path / "mine.py").write_text(dedent(source))
        name = re.findall(r"def (\w+)", source)[-1]
        logging = ["--output_path", tmp_path / "runs", "--log_samples", "--model_args", "pretrained=m"]
        return run(f"{tmp_path / 'mine.py'}:{name}", task, *logging, *flags)

    return run_own


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that a scripted model gets."""
    sizes, stock = [], ScriptedLM.generate_until

    def counted(model, requests):
        sizes.append(len(requests))
        return stock(model, requests)

    monkeypatch.setattr(ScriptedLM, "generate_until", counted)
    return sizes


@pytest.mark.parametrize("task", [*GENERATIVE, "exploretom_hard"])
def test_direct_sends_and_scores_what_lm_eval_does(task, loaded, tmp_path):
    model = guesser(0.6)
    loaded.scripts = {"hf": model.reply}
    stock = evaluate(task, model, limit=14, apply_chat_template=True, system_instruction="Hi")
    flags = ["--limit", 14, "--apply_chat_template", "--system_instruction", "Hi", "--output_path", tmp_path]
    assert run("direct", task, *flags) == 0
    assert {repr(r.args) for r in loaded[0].requests} == {repr(r.args) for r in model.requests}
    ours = json.loads(next(tmp_path.rglob("results_*")).read_text())
    assert scores(ours, task) == pytest.approx(scores(stock, task))
    assert ours["configs"][task]["metadata"]["signature"] == stock["configs"][task]["metadata"]["signature"]


def test_a_users_method_is_signed_logged_and_shares_equal_calls(own, loaded, tmp_path, batches):
    assert own(BELIEFS, "hitom") == 0
    (logged,) = load_runs([tmp_path / "runs"])
    file_hash = hashlib.sha256(BELIEFS.encode()).hexdigest()[:8]
    assert re.search(rf"\|method:beliefs\|.*\|method-file:{file_hash}\b", logged.setup.signature)
    assert logged.scores()["acc"].value == 1

    stories = {story_of(question) for question in logged.questions}
    assert batches == [len(stories), len(logged.questions)]
    assert sum(question["usage"]["calls"] for question in logged.questions) == pytest.approx(sum(batches))
    for question in logged.questions:
        first, second = question["calls"]
        story = story_of(question)
        assert first["prompt"] == f"{story} List the beliefs."
        assert second["prompt"] == question["prompt"].replace(story, f"{story} {first['reply'].strip()}")
    assert [request.args[1]["max_gen_toks"] for request in loaded[0].requests[:: len(stories)][:2]] == [
        512,
        64,
    ]


def test_gathered_and_delayed_calls_still_go_together(own, loaded, batches):
    source = """
    import asyncio

    async def many(question, ask):
        await asyncio.to_thread(len, question.story)
        await asyncio.gather(*(asyncio.wait_for(ask(f"{question.prompt} {n}"), 600) for n in range(3)))
        return await ask(question)
    """
    assert own(source, "tomi", "--limit", 5) == 0
    assert batches == [15, 5]


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        (["--apply_chat_template"], "<system>Hi\n\nBe kind<user>Who?<assistant>"),
        ([], "Hi\n\nBe kind\n\nWho?"),
    ],
)
def test_ask_takes_messages_and_generation_arguments(flags, sent, own, loaded):
    source = """
    async def chat(question, ask):
        messages = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Who?"}]
        return await ask(messages, max_tokens=7, temperature=0.5)
    """
    assert own(source, "tomi", "--limit", 2, "--system_instruction", "Hi", *flags) == 0
    assert loaded[0].prompts == [sent, sent]  # samples are not shared
    assert {"max_gen_toks": 7, "do_sample": True}.items() <= loaded[0].requests[0].args[1].items()


def test_each_order_of_the_options_is_asked_and_read_by_itself(own, loaded, tmp_path):
    source = """
    async def alphabetical(question, ask):
        return f"[[{'ABCD'[question.options.index(min(question.options))]}]]"
    """
    assert own(source, "tombench", "--limit", 8) == 0
    (logged,) = load_runs([tmp_path / "runs"])
    assert [j["read"] for j in logged.judgements] == [min(q["choices"]) for q in logged.questions]
    assert loaded[0].requests == []


def test_a_reply_that_the_method_wrote_is_not_taken_for_reasoning(own, loaded, tmp_path):
    source = """
    async def tidy(question, ask):
        reply = await ask(question)
        return reply if len(question.prompt) % 2 else reply.lower()
    """
    loaded.scripts = {"hf": lambda request: f"Hm.</think>{request.doc['target']}"}
    assert own(source, "mmtom_qa") == 0
    assert load_runs([tmp_path / "runs"])[0].scores()["acc"].value == 1


def test_an_exception_names_the_question_and_keeps_what_was_paid_for(own, loaded, capsys):
    broken = BELIEFS.replace("    return await", "    {}[question.text]\n    return await")
    assert own(broken, "tomi") == 1
    message = capsys.readouterr().err
    assert re.search(
        rf"beliefs failed on {questions('tomi')[0]['question_id']}\. KeyError.*mine.py, line 4", message
    )
    assert own(BELIEFS, "tomi", "--use_cache", re.search(r"--use_cache (\S+) reuses", message)[1]) == 0
    assert loaded[0].prompts
    assert not set(loaded[0].prompts) & set(loaded[1].prompts)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, ConnectionError])
def test_earlier_rounds_outlive_an_interrupt_or_a_dead_backend(ending, own, loaded, capsys, caplog):
    def reply(request):
        if "target" in request.doc:
            raise ending
        return "Notes"

    loaded.scripts = {"hf": reply}
    assert own(BELIEFS, "tomi") in (1, 130)
    assert "replies so far are kept" in capsys.readouterr().err + caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(question, ask): pass", "async def NAME"),
        ("async def f(question): pass", "async def NAME"),
        ("async def f(question, ask) pass", "cannot be imported. SyntaxError"),
        (
            "async def f(question, ask): await ask(question)",
            "must return its reply as text, and this returned None",
        ),
        ("async def f(question, ask): return await ask(3)", "takes text, a question, or a list of messages"),
        ("async def f(question, ask): return question.target", "no attribute 'target'"),
        ("async def f(question, ask): return await ask('?', max_tokens=0)", "a whole number above 0"),
    ],
)
def test_a_faulty_method_is_named_with_its_cause(source, message, own, loaded, capsys):
    assert own(source, "tomi") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("given", "message"),
    [("simtomm", "direct, cot, simtom or FILE.py:NAME"), ("no.py:f", "no.py is no file")],
)
def test_an_unknown_method_is_refused_before_the_model_loads(given, message, loaded, capsys):
    assert run(given, "tomi") == 1
    assert message in capsys.readouterr().err
    assert loaded == []


def test_a_users_function_does_not_pass_for_a_published_one(own, loaded, tmp_path):
    assert own("async def direct(question, ask): return 'a'", "mmtom_qa") == 0
    assert load_runs([tmp_path / "runs"])[0].label == "m + own-direct"


@pytest.mark.parametrize(
    ("first_reply", "cause"), [("", "are empty"), ("<think>Hm", "first_max_gen_toks|max_gen_toks")]
)
@pytest.mark.parametrize("limit", [2, 100])
def test_simtom_without_first_replies_gets_no_score(first_reply, cause, limit, loaded, capsys):
    loaded.scripts = {"hf": lambda request: request.doc.get("target", first_reply)}
    assert run("simtom", "mmtom_qa", "--limit", limit) == 1
    printed = capsys.readouterr()
    assert re.search(cause, printed.err)
    assert "acc" not in printed.out


def test_a_guess_does_not_hide_that_the_question_got_no_reply(own, loaded, capsys):
    loaded.scripts = {"hf": lambda _: ""}
    assert own("async def guess(question, ask): return await ask(question) or 'a'", "mmtom_qa") == 0
    assert "mmtom_qa (guess, 100% of calls damaged)" in capsys.readouterr().out


def test_a_method_imports_the_files_beside_it(own, loaded, tmp_path):
    (tmp_path / "my_prompts.py").write_text("GREETING = 'Hello'")
    assert (
        own("from my_prompts import GREETING\nasync def f(q, ask): return await ask(GREETING)", "tomi") == 0
    )
    assert loaded[0].prompts == ["Hello"]


def test_some_spoiled_calls_show_in_the_row(loaded, tmp_path, capsys):
    loaded.scripts = {"hf": lambda request: request.doc.get("target", "Notes" if request.doc_id else "")}
    assert run("cot", "mmtom_qa", "--limit", 4, "--output_path", tmp_path, "--log_samples") == 0
    assert "mmtom_qa (cot, 25% of calls damaged)" in capsys.readouterr().out
    assert load_runs([tmp_path])[0].setup.spoiled_calls == 0.25


@pytest.mark.parametrize("method", ["cot", "simtom"])
@pytest.mark.parametrize("task", ["tomi", "tomi_2019", "bigtom", "hitom", "exploretom"])
def test_the_published_methods_ask_twice_and_are_scored(method, task, loaded, tmp_path):
    assert run(method, task, "--limit", 12, "--output_path", tmp_path, "--log_samples") == 0
    (logged,) = load_runs([tmp_path])
    for question in logged.questions:
        *firsts, last = question["calls"]
        assert len(firsts) == (1 if method == "cot" or question["person"] else 0)
        assert question["ask"] in last["prompt"]
        assert all(first["reply"].strip() in last["prompt"] for first in firsts)
        if method == "cot":
            assert not re.search("without explanations|Short Answer|Answer:", firsts[0]["prompt"])


def test_simtom_words_tomi_and_bigtom_as_its_authors_do(loaded):
    loaded.scripts = {"hf": lambda _: "Sees/Notices/Realizes: No\nStory: It rained."}
    assert run("simtom", "bigtom", "--limit", 1, "--apply_chat_template") == 0
    question = questions("bigtom")[0]
    name, (a, b) = story_of(question).split()[0], question["choices"]
    first, second = loaded[0].prompts
    assert first.startswith(f"<user>\nImagine you are {name}, and consider this story that has an unexpected")
    assert second == (
        f"<user>It rained.\nYou are {name}.\nBased on the above information, answer the following question:\n"
        f"{question['ask']}\nChoose one of the following:\na){a}\nb){b}\n{question['system']}\n<assistant>"
    )

    loaded.scripts = {"hf": lambda _: "It rained."}
    assert run("simtom", "tomi") == 0
    for question in questions("tomi"):
        name = question["ask"].split()[2]
        asking = (
            f"Based on the above information, answer the following question:\n{question['ask']}\n"
            f"Choose from the following:\n{', '.join(question['choices'])}\n"
        )
        if name.istitle():
            assert any(
                p.startswith(f"It rained.\nYou are {name}.\n{asking}\nKeep your") for p in loaded[1].prompts
            )
        else:
            assert f"{story_of(question)}\n{asking}" in loaded[1].prompts


@pytest.mark.parametrize(
    "name", ["fantom_short", "opentom", "mmtom_qa", "exploretom", "tomi", "hitom", "bigtom", "tombench"]
)
def test_a_method_sees_nothing_that_the_prompt_does_not_show(name):
    task = load_task(name, real_data(name))
    prompter = outside_prompter(task, None, is_chat=False)
    for document in task.questions:
        shown = shown_of(prompter.in_each_order(document)[-1], prompter.worded(document)[-1]["prompt"])
        fields = asdict(shown)
        assert fields.keys() == {"benchmark", "story", "text", "options", "person", "prompt", "story_at"}
        assert len(shown.options) != 1
        for text in (shown.story, shown.text, shown.person or "", *shown.options):
            assert text.strip(" ?").lower() in shown.prompt.lower()
