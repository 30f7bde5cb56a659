"""Every form of reasoning, through a task and through the tools."""

import pytest

from tests.support import ScriptedLM, chance, evaluate, our_warnings, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.replies import answer_text, reply_state

# The opening and the closing marker.
FORMS = [
    ("<think>", "</think>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought\n", "<channel|>"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<thinking>", "</thinking>"),
    ("Sure.\n<think>", "</think>\n\n"),
]
TAGGED = [form for form in FORMS if form[0] not in ("analysis", "Sure.\n<think>")]


def wrong(request):
    return "ab".replace(request.doc["target"], "")


def accuracies(model, **arguments):
    found = scores(evaluate("mmtom_qa", model, **arguments), "mmtom_qa")
    return found["acc_authors"], found["acc"]


def reasoning_warnings(caplog):
    return [text for text in our_warnings(caplog) if "reasoning" in text and "max_gen_toks" in text]


def opening(marker, *scripts):
    class Reasoner(ScriptedLM):
        def apply_chat_template(self, *args, **kwargs):
            return super().apply_chat_template(*args, **kwargs) + marker

    return Reasoner(*scripts)


@pytest.mark.parametrize(("opener", "closer"), FORMS)
def test_only_what_follows_a_block_is_read_and_one_that_never_closes_is_empty(opener, closer, caplog):
    finished = ScriptedLM(lambda r: f"{opener}The answer is {wrong(r)}.{closer}{r.doc['target']}")
    assert accuracies(finished) == (1, 1)
    assert our_warnings(caplog) == []
    with pytest.raises(TomTasksError, match="16 of 16 replies were still reasoning"):
        accuracies(ScriptedLM(lambda r: f"{opener}The answer is {r.doc['target']}."))


@pytest.mark.parametrize("task", ["fantom_short", "opentom", "opentom_cot", "mmtom_qa_cot", "exploretom"])
def test_every_task_removes_every_form(task):
    def reply(request):
        opener, closer = FORMS[int(chance(request.args[0]) * len(FORMS))]
        return f"{opener}Yes, no, (a), (b), neutral, less full.{closer}{request.doc['target']}"

    assert evaluate(task, ScriptedLM(reply))["results"] == evaluate(task)["results"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("analysis of her path shows b", "analysis of her path shows b"),
        ("Analysis: b", "Analysis: b"),
        ("analysis\nb", "analysis\nb"),
        ("b, by analysis(1) of to=self", "b, by analysis(1) of to=self"),
        ("<|channel|>final<|message|>b", "b"),
        ("<think>one</think><thinking>two</thinking>b", "b"),
        ("<think>one</think>Wait.<think>two", None),
        ("<think>I could write </thinking> here", None),
        ("b" + " and so on" * 30 + " <think>a", "b" + " and so on" * 30),
        ("<think>done</think>", ""),
        (
            [{"type": "thinking", "text": "a"}, {"type": "text", "text": "b"}, {"type": "text", "text": "."}],
            "b.",
        ),
        ([{"type": "thinking", "thinking": "a"}], ""),
    ],
)
def test_what_is_a_block(reply, answer):
    assert answer_text(reply) == (answer or "")
    assert reply_state(reply) == {None: "unfinished", "": "empty"}.get(answer, "given")


@pytest.mark.parametrize(("opener", "closer"), TAGGED)
@pytest.mark.parametrize("visible", [True, False], ids=["our template", "the server's"])
def test_where_the_template_opened_the_block_a_reply_must_close_it(opener, closer, visible, caplog):
    def reply(request):
        return f"{request.doc['target']}, I guess" + (closer + request.doc["target"]) * (
            request.doc_id % 3 == 0
        )

    model = opening(opener if visible else "", reply)
    found = accuracies(model, apply_chat_template=True, gen_kwargs={"max_gen_toks": 500})
    assert found == pytest.approx((1 / 3, 1 / 3))
    assert "67% of replies are unfinished" in reasoning_warnings(caplog)[0]


def test_a_template_that_closes_its_own_block_opens_none(caplog):
    assert accuracies(opening("<think>\n\n</think>\n\n"), apply_chat_template=True) == (1, 1)
    assert our_warnings(caplog) == []


def test_one_stray_closing_marker_does_not_void_a_run():
    model = ScriptedLM(lambda r: "Hm</think>" * (r.doc_id == 0) + r.doc["target"])
    assert scores(evaluate("opentom", model), "opentom")["macro_f1"] == 1


def test_if_no_reply_closes_the_templates_block_both_causes_are_named():
    with pytest.raises(TomTasksError, match=r"max_gen_toks=16384.*think_end_token"):
        accuracies(opening("<think>\n"), apply_chat_template=True)


def test_a_users_class_that_removes_reasoning_is_believed_with_a_warning(caplog):
    found = accuracies(
        opening("<think>\n"), apply_chat_template=True, metadata={"think_end_token": "</think>"}
    )
    assert found == (1, 1)
    assert "cannot see whether it finished" in reasoning_warnings(caplog)[0]


def test_gemmas_unmarked_reasoning_stops_the_run():
    with pytest.raises(TomTasksError, match="think_end_token"):
        accuracies(ScriptedLM(lambda r: f"thought\nThe answer is {r.doc['target']}"))


def test_a_block_that_the_template_opens_is_closed_before_options_are_scored():
    model = opening("<think>\n")
    results = evaluate("mmtom_qa_mc", model, apply_chat_template=True)
    assert all(prompt.endswith("<assistant><think>\n\n</think>\n\n") for prompt in model.prompts)
    assert results["configs"]["mmtom_qa_mc"]["metadata"]["signature"].endswith("|chat:yes|thinking:off")


def test_a_chat_model_is_not_stopped_at_a_question_that_it_restates():
    def reply(request):
        text = f"Let me restate.\n\nQuestion: which one?\nFinal answer: {request.doc['target']}"
        return text.partition(request.args[1]["until"][0])[0]

    assert accuracies(ScriptedLM(reply), apply_chat_template=True)[1] == 1
    assert accuracies(ScriptedLM(reply))[1] == 0


@pytest.mark.parametrize("until", [["END"], ["\n\nQuestion:"]])
def test_a_users_own_stop_strings_are_kept(until):
    model = ScriptedLM()
    evaluate("mmtom_qa", model, apply_chat_template=True, gen_kwargs={"until": until})
    assert model.requests[0].args[1]["until"] == until
