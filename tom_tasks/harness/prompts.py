"""Has lm-eval word a task's requests for one backend, with any system message, closing cue and orders of options."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.task import TomTask
from tom_tasks.harness.yaml_keys import refusal
from tom_tasks.metrics.generation import is_sampled
from tom_tasks.metrics.open_blocks import with_block_closed
from tom_tasks.metrics.question import Question, distinct_orders, request_parts
from tom_tasks.models.backend import Backend, Messages
from tom_tasks.runs import departures

FIXED_PROMPTS = "its prompts are fixed by the method, so they are sent without the chat template and the system instruction."
BARE_EXAMPLES = (
    "its prompt asks for reasoning, but the examples of --num_fewshot are bare answers, which would teach the model "
    "to skip it. Drop --num_fewshot, or run the task without _cot. To show worked examples, write a YAML with "
    "`fewshot_split: null` and your own `samples` under `fewshot_config`."
)

# With these keys, a task takes all its words from the question, and adds none.
AS_WORDED = {
    "description": "description",
    "doc_to_text": "prompt",
    "gen_prefix": "{{gen_prefix}}",
    "doc_to_choice": None,
    "doc_to_target": "target",
}

Order = dict[str, Any]  # one `listing` of a question's options, with its `target`


class Prompter:
    def __init__(
        self,
        task: TomTask,
        backend: Backend,
        system_instruction: str | None = None,
        is_multiturn: bool = True,
    ) -> None:
        """Stops if the backend cannot answer this task. `is_multiturn` gives each example its own chat turns."""
        self.task, self.backend, self.name = task, backend, task.config.task
        if task.options.demos and task.config.num_fewshot:
            raise TomTasksError("tom_demos brings its own examples. Drop --num_fewshot, or tom_demos.")
        if backend.model is not None:  # replies that were stored before this refusal must still be scored
            require_worked_examples(task)
        self._template, self._system = backend.chat_template, system_instruction
        if task.has_fixed_prompts and (self._template or self._system):
            backend.warn_once(self.name, "fixed prompts", FIXED_PROMPTS)
            self._template = self._system = None
        self._is_multiturn = is_multiturn
        self.generation = (
            backend.fitted(task.terms, task.config.generation_kwargs) if task.is_generative else {}
        )
        backend.require_fit(self.name, self.generation if task.is_generative else None)
        self._has_closed_a_block = False

    def settings(self) -> dict[str, Any]:
        """Those of the requests that it has built, by the fields of `Settings`."""
        task = self.task
        found = departures.settings_of(
            task.config.to_dict(keep_callable=True) | {"generation_kwargs": self.generation},
            task.protocol,
            task.options,
            is_chat=self._template is not None,
            is_multiturn=self._is_multiturn,
            system=self._system,
            fewshot_seed=task.fewshot_seed,
        )
        return {"thinking": "off"} | found if self._has_closed_a_block else found

    def instances(self, question: Question, number: int) -> list[Instance]:
        """All requests of the question that has this number in its task."""
        instances = []
        for shown, context in zip(self._as_shown(question), self._contexts(self.task, question), strict=True):
            made = self.task.construct_requests(
                doc=shown,
                ctx=context,
                metadata=(self.name, number, self.task.config.repeats),
                apply_chat_template=self._template is not None,
                chat_template=self._template,
            )
            instances += made if isinstance(made, list) else [made]
        if self.task.is_generative:
            for place, instance in enumerate(instances):
                instance.idx = place
                instance.arguments = (instance.args[0], dict(self.generation), *instance.args[2:])
        return instances

    def in_each_order(self, question: Question) -> list[Question]:
        """The question as each of its requests shows it, with that one order."""
        if not question.get("orders"):
            return [question]
        each = zip(self._as_shown(question), orders_asked(self.task, question), strict=True)
        return [shown | {"orders": [order]} for shown, order in each]

    def _as_shown(self, question: Question) -> list[Question]:
        if not question.get("orders"):
            return [question]
        return [
            question
            | {"prompt": self._reordered(question["prompt"], question, order), "target": order["target"]}
            for order in orders_asked(self.task, question)
        ]

    def worded(self, question: Question) -> list[Question]:
        """As `in_each_order`, but with the templates of the task's YAML filled in."""
        task = self.task
        text = task.doc_to_text(question)
        framing = {
            "description": task.resolve_field(question, task.config.description),
            "gen_prefix": task.doc_to_prefix(question) or "",
        }
        orders: Sequence[Order | None] = orders_asked(task, question) if question.get("orders") else [None]
        return [
            shown | framing | {"prompt": self._reordered(text, question, order)}
            for shown, order in zip(self.in_each_order(question), orders, strict=True)
        ]

    def context(self, question: Question) -> Any:
        """The prompt of a question that is `worded` already. {"prompt": text} will do for a question."""
        blank = {"target": "", "description": "", "gen_prefix": ""}
        return self._contexts(self._task_as_worded, blank | question | {"orders": None})[0]

    @cached_property
    def _task_as_worded(self) -> TomTask:
        task = self.task.configured(seed=self.task.fewshot_seed)
        for key, value in AS_WORDED.items():
            task.set_config(key, value)
        return task

    def context_of_messages(self, messages: Messages) -> Any:
        if self._system and messages[0]["role"] == "system":
            messages = [
                messages[0] | {"content": f"{self._system}\n\n{messages[0]['content']}"},
                *messages[1:],
            ]
        elif self._system:
            messages = [{"role": "system", "content": self._system}, *messages]
        return self.backend.context(self.name, messages, is_open=messages[-1]["role"] != "assistant")

    def _contexts(self, task: TomTask, question: Question) -> list[Any]:
        """One for each order that is asked."""
        is_plain, is_chat = not request_parts(question), self._template is not None
        system, prefix = self._system, task.doc_to_prefix(question)
        if question.get("system"):
            system = f"{system}\n\n{question['system']}" if system else question["system"]
            if not is_chat:  # lm-eval puts nothing between a system message and a plain prompt
                system = f"{system}\n\n"
        made = task.fewshot_context(
            doc=question,
            num_fewshot=task.config.num_fewshot or 0,
            system_instruction=system,
            apply_chat_template=is_chat,
            fewshot_as_multiturn=self._is_multiturn,
            chat_template=_unrendered if is_chat and not is_plain else self._template,
            gen_prefix=prefix,
        )

        def context(order: Order | None) -> Any:
            if is_plain or not is_chat:
                return self._reordered(made, question, order)
            messages = _without_cue(made, question.get("cue") or "")
            asking = messages[-2 if prefix else -1]
            asking["content"] = self._reordered(asking["content"], question, order)
            return self.backend.context(self.name, messages, is_open=not prefix)

        if question.get("orders"):
            return [context(order) for order in orders_asked(self.task, question)]
        return [self._outside_reasoning(context(None))]

    def _outside_reasoning(self, context: Any) -> Any:
        """Otherwise the options would be scored as the first words of the reasoning, or as part of a header."""
        if not (self.task.terms.has_options and isinstance(context, str)):
            return context
        closed = with_block_closed(context)
        self._has_closed_a_block |= closed != context
        return closed

    def _reordered(self, text: str, question: Question, order: Order | None) -> str:
        if order is None:
            return text
        before, listed, after = text.rpartition(question["orders"][0]["listing"])
        if not listed:
            why = "the options are shuffled for each request, so it must hold {{orders[0].listing}}"
            raise refusal(self.name, "doc_to_text", why)
        return before + order["listing"] + after


def orders_asked(task: TomTask, question: Question) -> list[Order]:
    """A greedy request gets the same reply each time, so a repeated order is sent once."""
    return (
        question["orders"] if is_sampled(task.config.generation_kwargs or {}) else distinct_orders(question)
    )


def times_asked(task: TomTask, question: Question) -> int:
    return len(orders_asked(task, question)) if question.get("orders") else 1


def require_worked_examples(task: TomTask) -> None:
    if task.config.num_fewshot and task.rules.scorer.method == "cot" and not _has_own_examples(task):
        raise TomTasksError(f"{task.config.task}: {BARE_EXAMPLES}")


def _has_own_examples(task: TomTask) -> bool:
    """Whether the user's YAML lists examples, makes them, or words their answers."""
    examples = task.fewshot_cfg
    are_listed = examples.samples is not None and examples.split is None  # lm-eval prefers a split
    are_made = examples.process_docs not in (None, task.config.process_docs)
    return are_listed or are_made or examples.doc_to_target != task.protocol.get("doc_to_target")


def _unrendered(messages: Messages, **_: Any) -> Messages:
    """Stands in for the chat template, so that the messages can be changed before it renders them."""
    return messages


def _without_cue(messages: Messages, cue: str) -> Messages:
    """In a chat the model says the cue itself, so it moves from each example's question to its answer."""
    changed = []
    is_owed = False  # the message before this one lost the cue
    for message in messages:
        content = message["content"]
        if is_owed and message is not messages[-1]:
            content = cue.strip() + content
        is_owed = message["role"] == "user" and content.endswith(cue)
        changed.append(message | {"content": content.removesuffix(cue) if is_owed else content})
    return changed
