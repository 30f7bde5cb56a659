"""Builds the requests of a question that has a system message, a closing cue, or several orders of its options."""

from collections.abc import Callable
from typing import Any

from lm_eval.api.task import ConfigurableTask

from tom_tasks.harness.encounter import Encounter
from tom_tasks.harness.keys import refusal
from tom_tasks.metrics.question import Question, distinct_orders, frame_of

Messages = list[dict[str, str]]


class FramedTask(ConfigurableTask):
    encounter: Encounter

    def orders_asked(self, doc: Question) -> list[dict[str, Any]]:
        """A greedy request gets the same reply each time, so a repeated order is sent once."""
        generation = self.config.generation_kwargs or {}
        samples = generation.get("do_sample") or generation.get("temperature")
        return doc["orders"] if samples else distinct_orders(doc)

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
        """For a question with orders, a list: one context for each that is asked."""
        is_framed, template = bool(frame_of(doc)), chat_template if apply_chat_template else None
        if doc.get("system"):  # lm-eval puts nothing between a system message and a plain prompt
            system = "\n\n".join(filter(None, [system_instruction, doc["system"]]))
            system_instruction = system if template else f"{system}\n\n"
        made = super().fewshot_context(
            doc=doc,
            num_fewshot=num_fewshot,
            system_instruction=system_instruction,
            apply_chat_template=apply_chat_template,
            fewshot_as_multiturn=fewshot_as_multiturn,
            chat_template=(lambda messages, **_: messages) if is_framed and template else chat_template,
            gen_prefix=gen_prefix,
        )
        if not is_framed:
            return made

        def context(order: dict[str, Any] | None = None) -> Any:
            if template is None:
                return self._reordered(made, doc, order)
            messages = _without_cue(made, doc.get("cue") or "")
            asking = messages[-2 if gen_prefix else -1]
            asking["content"] = self._reordered(asking["content"], doc, order)
            messages = _system_folded(messages) if self.encounter.drops_system() else messages
            return template(messages, add_generation_prompt=not gen_prefix)

        return list(map(context, self.orders_asked(doc))) if doc.get("orders") else context()

    def construct_requests(self, doc: Question, ctx: Any, **arguments: Any) -> Any:
        if not doc.get("orders"):
            return super().construct_requests(doc=doc, ctx=ctx, **arguments)
        requests = []
        for order, context in zip(self.orders_asked(doc), ctx, strict=True):
            shown = doc | {"prompt": self._reordered(doc["prompt"], doc, order), "target": order["target"]}
            requests.append(super().construct_requests(doc=shown, ctx=context, **arguments))
            requests[-1].idx = len(requests) - 1
        return requests

    def _reordered(self, text: str, doc: Question, order: dict[str, Any] | None) -> str:
        if order is None:
            return text
        before, listed, after = text.rpartition(doc["orders"][0]["listing"])
        if not listed:
            why = "the options are shuffled for each request, so it must hold {{orders[0].listing}}"
            raise refusal(self.config, "doc_to_text", why)
        return before + order["listing"] + after


def _without_cue(messages: Messages, cue: str) -> Messages:
    """In a chat the model says the cue itself, as the examples' answers then do."""
    found, owed = [], ""
    for message in messages:
        content = owed * (message is not messages[-1]) + message["content"]
        asks = message["role"] == "user" and content.endswith(cue)
        found.append(message | {"content": content.removesuffix(cue) if asks else content})
        owed = cue.strip() * asks if message["role"] == "user" else ""
    return found


def _system_folded(messages: Messages) -> Messages:
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
