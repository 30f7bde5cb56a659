"""Sends the system message, and one request for each shuffle of the options."""

from functools import partial
from typing import Any

from lm_eval.api.task import ConfigurableTask


class Task(ConfigurableTask):
    def __init__(self, config: dict) -> None:
        super().__init__(config={key: config[key] for key in config if key != "class"})

    def shuffles(self, doc: dict) -> list[dict]:
        """The question as each request shows it."""
        orders, generation = doc["orders"], self.config.generation_kwargs
        asking = doc["prompt"].removesuffix(orders[0]["listing"])
        if not (generation.get("do_sample") or generation.get("temperature")):
            # A greedy reply to the same order would only repeat.
            orders = {order["listing"]: order for order in orders}.values()
        return [doc | order | {"prompt": asking + order["listing"]} for order in orders]

    def fewshot_context(self, doc: dict, **arguments: Any) -> list:
        given = arguments.pop("system_instruction", None)
        system = f"{given}\n\n{doc['system']}" if given else doc["system"]
        gap = "" if arguments.get("apply_chat_template") else "\n\n"
        build = partial(super().fewshot_context, system_instruction=system + gap)
        return [build(doc=shown, **arguments) for shown in self.shuffles(doc)]

    def construct_requests(self, doc: dict, ctx: list | str, **arguments: Any) -> list:
        if isinstance(ctx, str):  # one context, as lm-eval's tests give it
            return [super().construct_requests(doc, ctx, **arguments)]
        requests = []
        for shown, context in zip(self.shuffles(doc), ctx, strict=True):
            requests.append(super().construct_requests(shown, context, **arguments))
            requests[-1].idx = len(requests) - 1
        return requests
