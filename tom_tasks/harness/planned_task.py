"""A task whose documents each bring their own list of log-likelihood requests."""

from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.harness.task import TomTask, logger
from tom_tasks.questions.question import Question


class PlannedTask(TomTask):
    def build_all_requests(self, **arguments: Any) -> None:
        if arguments.get("apply_chat_template") or arguments.get("system_instruction"):
            logger.warning(
                f"{self.config.task}: its prompts are fixed by the method, so they are sent without "
                "the chat template and the system instruction."
            )
        super().build_all_requests(**arguments)

    def construct_requests(self, doc: Question, ctx: str, **arguments: Any) -> list[Any]:
        return [
            Instance("loglikelihood", doc, (step["context"], step["action"]), at, arguments["metadata"])
            for at, step in enumerate(doc["extra"]["requests"])
        ]
