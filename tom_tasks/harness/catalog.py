"""Our own tasks, loaded without the seconds that indexing lm-eval's built-in ones takes."""

from pathlib import Path
from typing import Any

from lm_eval.tasks import TaskManager

from tom_tasks import include_path


def task_manager(metadata: dict[str, Any] | None = None) -> Any:
    return TaskManager(include_path=include_path(), include_defaults=False, metadata=metadata)


def task_config(name: str) -> dict[str, Any]:
    """A task's YAML, with its includes merged and its hooks resolved."""
    from lm_eval.tasks._yaml_loader import load_yaml

    return load_yaml(next(Path(include_path()).glob(f"*/{name}.yaml")), resolve_func=True)


def load_early(manager: Any) -> None:
    """lm-eval's command line matches task names, then loads the model, and only then the tasks.

    Loading ours as they are matched lets a wrong `tom_demos` file fail before the model's turn.
    """
    match_tasks, ours = manager.match_tasks, set(task_manager().all_tasks)

    def match_and_load(patterns: list[str]) -> list[str]:
        names = match_tasks(patterns)
        for name in ours.intersection(names):
            manager.load([name])
        return names

    manager.match_tasks = match_and_load
