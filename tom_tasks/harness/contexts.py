"""Builds the requests of a question that has a system message, a closing cue, or several orders of its options."""

from collections.abc import Callable
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask

from tom_tasks.harness.monitor import RunMonitor
from tom_tasks.harness.yaml_keys import refusal
from tom_tasks.metrics.question import Question, distinct_orders, request_parts
from tom_tasks.metrics.settings import is_sampled

Messages = list[dict[str, str]]
Order = dict[str, Any]  # one `listing` of a question's options, with its `target`


class ContextTask(ConfigurableTask):
    monitor: RunMonitor

    def orders_asked(self, doc: Question) -> list[Order]:
        """A greedy request gets the same reply each time, so a repeated order is sent once."""
        return doc["orders"] if is_sampled(self.config.generation_kwargs or {}) else distinct_orders(doc)

    def in_each_order(self, doc: Question) -> list[Question]:
        """The question as each of its requests shows it, with that one order."""
        if not doc.get("orders"):
            return [doc]
        return [self._shown(doc, order) | {"orders": [order]} for order in self.orders_asked(doc)]

    def _shown(self, doc: Question, order: Order) -> Question:
        return doc | {"prompt": self._reordered(doc["prompt"], doc, order), "target": order["target"]}

    def times_asked(self, doc: Question) -> int:
        return len(self.orders_asked(doc)) if doc.get("orders") else 1

    def fewshot_context(
        self,
        doc: Question,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., Any] | None = None,
        gen_prefix: str | None = None,
    ) -> Any:
        """For a question with orders, it gives a list: one context for each order that is asked."""
        is_plain = not request_parts(doc)
        template = chat_template if apply_chat_template else None
        if doc.get("system"):
            system_instruction = (
                f"{system_instruction}\n\n{doc['system']}" if system_instruction else doc["system"]
            )
            if template is None:  # lm-eval puts nothing between a system message and a plain prompt
                system_instruction = f"{system_instruction}\n\n"
        made = super().fewshot_context(
            doc=doc,
            num_fewshot=num_fewshot,
            system_instruction=system_instruction,
            apply_chat_template=apply_chat_template,
            fewshot_as_multiturn=fewshot_as_multiturn,
            chat_template=chat_template if is_plain or template is None else _unrendered,
            gen_prefix=gen_prefix,
        )
        if is_plain:
            return made

        def context(order: Order | None) -> Any:
            if template is None:
                return self._reordered(made, doc, order)
            messages = _without_cue(made, doc.get("cue") or "")
            asking = messages[-2 if gen_prefix else -1]
            asking["content"] = self._reordered(asking["content"], doc, order)
            if self.monitor.drops_system():
                messages = _system_folded(messages)
            return template(messages, add_generation_prompt=not gen_prefix)

        if doc.get("orders"):
            return [context(order) for order in self.orders_asked(doc)]
        return context(None)

    def context_of_messages(
        self, messages: Messages, system_instruction: str | None, template: Callable[..., Any] | None
    ) -> Any:
        """Without a chat template, their contents follow one another."""
        if system_instruction and messages[0]["role"] == "system":
            messages = [
                messages[0] | {"content": f"{system_instruction}\n\n{messages[0]['content']}"},
                *messages[1:],
            ]
        elif system_instruction:
            messages = [{"role": "system", "content": system_instruction}, *messages]
        if template is None:
            return "\n\n".join(message["content"] for message in messages)
        if messages[0]["role"] == "system" and len(messages) > 1 and self.monitor.drops_system():
            messages = _system_folded(messages)
        return template(messages, add_generation_prompt=messages[-1]["role"] != "assistant")

    def construct_requests(self, doc: Question, ctx: Any, **arguments: Any) -> Instance | list[Instance]:
        if not doc.get("orders"):
            return super().construct_requests(doc=doc, ctx=ctx, **arguments)
        requests = []
        for place, (order, context) in enumerate(zip(self.orders_asked(doc), ctx, strict=True)):
            request = super().construct_requests(doc=self._shown(doc, order), ctx=context, **arguments)
            request.idx = place
            requests.append(request)
        return requests

    def _reordered(self, text: str, doc: Question, order: Order | None) -> str:
        if order is None:
            return text
        before, listed, after = text.rpartition(doc["orders"][0]["listing"])
        if not listed:
            why = "the options are shuffled for each request, so it must hold {{orders[0].listing}}"
            raise refusal(self.config.task, "doc_to_text", why)
        return before + order["listing"] + after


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


def _system_folded(messages: Messages) -> Messages:
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
