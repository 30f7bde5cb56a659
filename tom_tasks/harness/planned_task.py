"""A task whose documents each bring their own list of log-likelihood requests."""

from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness.task import TomTask
from tom_tasks.harness.yaml_keys import refusal
from tom_tasks.metrics.question import Question

FIXED = {
    "doc_to_text": "prompt",
    "doc_to_target": "target",
    "description": "",
    "gen_prefix": None,
    "num_fewshot": 0,
}


class PlannedTask(TomTask):
    has_fixed_prompts = True

    def __init__(self, config: dict[str, Any]) -> None:
        for key, value in FIXED.items():
            if config.get(key, value) != value:
                raise refusal(config["task"], key, "the method fixes this task's prompts. Remove it")
        super().__init__(config)

    def wording(self, doc: Question) -> list[Any]:
        return [[step["context"], step["action"]] for step in doc["extra"]["requests"]]

    def construct_requests(self, doc: Question, ctx: str, **arguments: Any) -> list[Instance]:
        return [
            Instance("loglikelihood", doc, (step["context"], step["action"]), at, arguments["metadata"])
            for at, step in enumerate(doc["extra"]["requests"])
        ]
