"""Opens replies to prompt rows of version 0.1.0, whose fingerprints hold what has since changed for ToMBench."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tom_tasks.harness.sampler import OtherStorySampler
from tom_tasks.harness.task import TomTask
from tom_tasks.replay.prompt_rows import PromptRow
from tom_tasks.replay.reply_files import ReplyRow

FORMER_BUDGETS = {"tombench": 32, "tombench_cot": 1024}  # by scorer


def task_as_asked(
    task: TomTask, rows_of: Callable[[TomTask], list[PromptRow]], replies: Sequence[ReplyRow]
) -> TomTask:
    """The task itself, or a copy that makes its former requests if the replies answer those."""
    if task.setup.scorer not in FORMER_BUDGETS:
        return task
    told = {reply.id.rpartition("-")[2] if reply.from_batch else reply.fingerprint for reply in replies}
    rows = rows_of(task)
    if generation := _former_generation(task, rows, told):
        return _former(task, generation)
    if not task.config.num_fewshot or told <= {"", *(row.fingerprint for row in rows)}:
        return task
    # With examples, those of a story that the files repeat may be all that tells the versions apart.
    former_rows = rows_of(_former(task, {}))
    generation = _former_generation(task, former_rows, told)
    return _former(task, generation) if generation or told & _only_in(former_rows, rows) else task


def _former_generation(task: TomTask, rows: list[PromptRow], told: set[str]) -> dict[str, Any]:
    """The generation arguments that only 0.1.0 gave, if the replies were asked under them."""
    budget = {} if task.terms.given_budget else {"max_gen_toks": FORMER_BUDGETS[task.setup.scorer]}
    # The Chinese tasks kept their stop strings in a chat.
    for former in (budget, budget | {"until": rows[0].stops}):
        if told & _only_in([replace(row, chat=row.chat | former) for row in rows], rows):
            return former
    return {}


def _only_in(these: list[PromptRow], others: list[PromptRow]) -> set[str]:
    return {row.fingerprint for row in these} - {row.fingerprint for row in others}


def _former(task: TomTask, generation: dict[str, Any]) -> TomTask:
    """0.1.0 took each `group` for a story of its own as it drew examples."""
    former = task.configured(gen_kwargs=generation, seed=task.fewshot_seed)
    if isinstance(former.sampler, OtherStorySampler):
        former.sampler.story_field = "group"
    return former
