"""Task classes for what lm-eval's YAML cannot say."""

from typing import Any

from lm_eval.api.task import ConfigurableTask


class TaskWithHelperModel(ConfigurableTask):
    """Its scoring needs a second model, such as an embedder.

    It scores one blank result as a run starts, so a missing model stops the run early.
    Building the task and its requests needs no such model.
    """

    def __init__(self, config: dict) -> None:
        super().__init__(config={key: config[key] for key in config if key != "class"})

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        """`simple_evaluate` calls this on each task, just before it evaluates them."""
        super().set_fewshot_seed(seed)
        if not callable(self.config.process_results):  # --predict_only scores nothing
            return
        doc = self.eval_docs[0]
        if self.OUTPUT_TYPE == "multiple_choice":
            self.process_results(doc, [(0.0, False) for _ in self.doc_to_choice(doc)])
        else:
            self.process_results(doc, [""])


class TaskWithSystemMessage(ConfigurableTask):
    """It sends a document's `system`, which `description` would join to the story with no gap."""

    def __init__(self, config: dict) -> None:
        super().__init__(config={key: config[key] for key in config if key != "class"})

    def fewshot_context(self, doc: dict, **arguments: Any) -> Any:
        given = arguments.pop("system_instruction", None)
        system = f"{given}\n\n{doc['system']}" if given else doc["system"]
        if arguments.get("apply_chat_template"):
            doc = doc | {"prompt": doc["prompt"].removesuffix(doc.get("cue", ""))}
        else:
            system += "\n\n"
        return super().fewshot_context(doc=doc, system_instruction=system, **arguments)
