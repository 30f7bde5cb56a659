"""A task whose documents each bring their own list of log-likelihood requests."""

import logging
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness.task import TomTask
from tom_tasks.harness.yaml_keys import refusal
from tom_tasks.metrics.question import Question

logger = logging.getLogger(__name__)
FIXED = {
    "doc_to_text": "prompt",
    "doc_to_target": "target",
    "description": "",
    "gen_prefix": None,
    "num_fewshot": 0,
}


class PlannedTask(TomTask):
    def __init__(self, config: dict[str, Any]) -> None:
        for key, value in FIXED.items():
            if config.get(key, value) != value:
                raise refusal(config["task"], key, "the method fixes this task's prompts. Remove it")
        super().__init__(config)

    def build_all_requests(self, **arguments: Any) -> None:
        if arguments.get("apply_chat_template") or arguments.get("system_instruction"):
            logger.warning(
                f"{self.config.task}: its prompts are fixed by the method, so they are sent without "
                "the chat template and the system instruction."
            )
        super().build_all_requests(**arguments)
        self.provenance.settings |= dict.fromkeys(("chat", "thinking", "system"), "")

    def wording(self, doc: Question) -> list[Any]:
        return [[step["context"], step["action"]] for step in doc["extra"]["requests"]]

    def construct_requests(self, doc: Question, ctx: str, **arguments: Any) -> list[Instance]:
        return [
            Instance("loglikelihood", doc, (step["context"], step["action"]), at, arguments["metadata"])
            for at, step in enumerate(doc["extra"]["requests"])
        ]
