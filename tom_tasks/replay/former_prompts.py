"""Opens replies to prompt rows of version 0.1.0, whose fingerprints hold what has since changed for ToMBench."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tom_tasks.harness.sampler import OtherStorySampler
from tom_tasks.harness.task import TomTask
from tom_tasks.replay.reply_files import Reply
from tom_tasks.replay.requests import Request

FORMER_BUDGETS = {"tombench": 32, "tombench_cot": 1024}  # by scorer


def requests_as_asked(
    task: TomTask, build: Callable[[], list[Request]], replies: Sequence[Reply]
) -> list[Request]:
    """The task's requests. If the replies answer its former ones, the task is set to make those."""
    requests = build()
    if task.provenance.scorer not in FORMER_BUDGETS:
        return requests
    told = {reply.id.rpartition("-")[2] if reply.from_batch else reply.fingerprint for reply in replies}
    if not _use_former_generation(task, requests, told):
        # With examples, those of a story that the files repeat may be all that tells the versions apart.
        is_current = told <= {"", *(request.fingerprint for request in requests)}
        if is_current or not _draw_examples_by(task, "group"):
            return requests
        former = build()
        if not (_use_former_generation(task, former, told) or told & _only_in(former, requests)):
            _draw_examples_by(task, "story_id")
        return build()
    _draw_examples_by(task, "group")
    return build()


def _use_former_generation(task: TomTask, requests: list[Request], told: set[str]) -> bool:
    """Whether the replies were asked under generation arguments that only 0.1.0 gave."""
    budget = {} if task.has_given_budget else {"max_gen_toks": FORMER_BUDGETS[task.provenance.scorer]}
    # The Chinese tasks kept their stop strings in a chat.
    for former in (budget, budget | {"until": requests[0].stops}):
        changed = [replace(request, chat=request.chat | former) for request in requests]
        if told & _only_in(changed, requests):
            task.set_config("generation_kwargs", former, update=True)
            return True
    return False


def _only_in(these: list[Request], others: list[Request]) -> set[str]:
    return {request.fingerprint for request in these} - {request.fingerprint for request in others}


def _draw_examples_by(task: TomTask, story_field: str) -> bool:
    """0.1.0 took each `group` for a story of its own. False if the task draws no examples."""
    if not (task.config.num_fewshot and isinstance(task.sampler, OtherStorySampler)):
        return False
    task.sampler.story_field = story_field
    return True
