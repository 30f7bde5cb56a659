"""Sends the system message, which `description` would join to the story with no gap."""

from typing import Any

from lm_eval.api.task import ConfigurableTask


class Task(ConfigurableTask):
    def __init__(self, config: dict) -> None:
        super().__init__(config={key: config[key] for key in config if key != "class"})

    def fewshot_context(self, doc: dict, **arguments: Any) -> Any:
        given = arguments.pop("system_instruction", None)
        system = f"{given}\n\n{doc['system']}" if given else doc["system"]
        if arguments.get("apply_chat_template"):
            doc = doc | {"prompt": doc["prompt"].removesuffix(doc["cue"])}
        else:
            system += "\n\n"
        return super().fewshot_context(doc=doc, system_instruction=system, **arguments)
