"""Runs a method on a task, and hands its replies to lm-eval's loop, which scores and logs them as it does any."""

import logging

from tom_tasks.errors import SpoiledRunError
from tom_tasks.harness.internals import questions_within
from tom_tasks.harness.sitting import Answered, Sitting
from tom_tasks.methods.method import signed_method, signed_prompts
from tom_tasks.methods.records import logged_fields
from tom_tasks.methods.runner import MethodError, MethodRunner
from tom_tasks.metrics.diagnosis import LIMITS, percent
from tom_tasks.metrics.generation import is_sampled
from tom_tasks.runs.departures import seed_setting

logger = logging.getLogger(__name__)


def method_sitting(runner: MethodRunner, limit: float | None, named_seed: str, logs_calls: bool) -> Sitting:
    """With a `named_seed`, even a greedy run is signed with its seed."""
    prompter, method = runner.prompter, runner.method
    questions = prompter.task.questions[: questions_within(limit, prompter.task)]
    try:
        answers = runner.answer(questions)
    except (SpoiledRunError, MethodError) as error:  # the other tasks go on
        runner.client.give_up(prompter.name, str(error))
        return Sitting(prompter, {}, runner.client, Answered({}, remarks=[method.name]))

    made = {use.made for answer in answers for use in answer.uses}
    # How a judged reply ended shows in its judgement.
    unjudged = made - {one for answer in answers for one in answer.judged}
    spoiled = sum(one.reply.state != "given" for one in unjudged) / max(len(unjudged), 1)
    has_seed = named_seed or any(is_sampled(one.request.generation) for one in made)
    is_usual_budget = all(one.call.is_question for one in made) or runner.text_budget == method.text_budget
    signed = {
        "method": signed_method(prompter.task, method.name),
        **signed_prompts(prompter.task, method),
        "method_file": method.file_hash,
        "first_budget": "" if is_usual_budget else str(runner.text_budget),
        "vote": str(runner.vote),
        "seed": seed_setting(runner.client.draws.seed_of(prompter.generation)) if has_seed else "",
        "spoiled_calls": spoiled,
    }

    remarks = [method.name]
    if runner.vote > 1:
        remarks.append(f"vote of {runner.vote}")
    if spoiled > LIMITS["unfinished"]:
        remarks.append(f"{percent(spoiled)} of calls damaged")
        logger.warning(
            f"{prompter.name}: {percent(spoiled)} of the method's intermediate calls were empty, unfinished or cut "
            "off. To give them more room, raise --first_max_gen_toks, or max_gen_toks in --gen_kwargs."
        )

    ids = [question["question_id"] for question in questions]
    replies = {name: answer.replies for name, answer in zip(ids, answers, strict=True)}
    fields = logged_fields([answer.uses for answer in answers], prompter.backend) if logs_calls else []
    return Sitting(
        prompter, signed, runner.client, Answered(replies, dict(zip(ids, fields, strict=False)), remarks)
    )
