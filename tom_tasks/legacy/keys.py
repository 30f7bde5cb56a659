"""The keys `files`, `questions`, `scorer` and `method`, as lm-eval's own."""

from functools import partial
from typing import Any

from tom_tasks.metrics import exploretom, mmtom_qa
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.question import as_splits


def _load_exploretom(
    story: str = "story_structure", likelihood: bool = False, **metadata: Any
) -> dict[str, Any]:
    questions = exploretom.utils.load(story, **metadata)["test"].to_list()
    return as_splits(exploretom.for_likelihood(questions) if likelihood else questions)


# These dataset_kwargs chose a variant of ours, which a benchmark's own loader does not know.
VARIANTS: list[Any] = [
    ("style", mmtom_qa.BENCHMARK, mmtom_qa.load),
    ("likelihood", exploretom.BENCHMARK, _load_exploretom),
]


def upgraded(config: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    """The configuration, and the method that it names."""
    files, method = config.pop("files", None), config.pop("method", None)
    if loader := config.pop("questions", None):
        if not loader.__module__.startswith("tom_tasks."):
            raise TomTasksError(
                f"{config['task']}: give your `questions` as custom_dataset; see CONTRIBUTING.md."
            )
        config["custom_dataset"] = loader
    for key, benchmark, loader in VARIANTS:
        if key in (config.get("dataset_kwargs") or ()) and benchmark.owns(config.get("custom_dataset")):
            config["custom_dataset"] = loader
    if files:
        config["custom_dataset"] = partial(config["custom_dataset"], **files)
    if scorer := config.pop("scorer", None):
        config["process_results"] = scorer
        if config.get("metadata", {}).get("version") == 1.0:  # that release's, whose rules are gone
            config["metadata"] = {**config["metadata"], "version": float(scorer.version)}
    return config, method
