"""Opens replies to the prompt rows of earlier releases, whose fingerprints hold what has since changed.

Up to version 0.5.0, a row had the task's standard budget. In 0.1.0, ToMBench had smaller budgets, kept its Chinese
stop strings in a chat, and took each `group` for a story of its own as it drew examples.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tom_tasks.harness.sampler import OtherStorySampler
from tom_tasks.harness.task import TomTask
from tom_tasks.replay.prompt_rows import PromptRow
from tom_tasks.replay.reply_files import ReplyRow

FIRST_BUDGETS = {"tombench": 32, "tombench_cot": 1024}  # by scorer


def task_as_asked(
    task: TomTask, rows_of: Callable[[TomTask], list[PromptRow]], replies: Sequence[ReplyRow]
) -> tuple[TomTask, list[PromptRow]]:
    """The form of the task whose requests most of the replies answer, with its rows. On a tie, it is the latest."""
    told = {reply.id.rpartition("-")[2] if reply.from_batch else reply.fingerprint for reply in replies} - {
        ""
    }
    most = -1
    for form in _forms(task):
        rows = rows_of(form)
        fitting = len(told & {row.fingerprint for row in rows}) if told else 0
        if fitting > most:
            best, most = (form, rows), fitting
        if most == len(told):
            break
    return best


def _forms(task: TomTask) -> Iterator[TomTask]:
    def under(budget: int, **generation: Any) -> TomTask:
        generation["max_gen_toks"] = task.terms.given_budget or budget
        return task.configured(gen_kwargs=generation, seed=task.fewshot_seed)

    yield task
    yield under(task.terms.standard_budget)
    if budget := FIRST_BUDGETS.get(task.setup.scorer):
        for first in (under(budget), under(budget, until=task.config.generation_kwargs["until"])):
            if isinstance(first.sampler, OtherStorySampler):
                first.sampler.story_field = "group"
            yield first
