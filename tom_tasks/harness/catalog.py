"""Our own tasks, loaded without the seconds that indexing lm-eval's built-in ones takes."""

from functools import cache
from pathlib import Path
from typing import Any

from lm_eval.tasks import TaskManager

from tom_tasks import include_path
from tom_tasks.utils.options import read_options


def task_manager(metadata: dict[str, Any] | None = None) -> Any:
    return TaskManager(include_path=include_path(), include_defaults=False, metadata=metadata)


def task_config(name: str) -> dict[str, Any]:
    """A task's YAML, with its includes merged and its hooks resolved."""
    from lm_eval.tasks._yaml_loader import load_yaml

    return load_yaml(next(Path(include_path()).glob(f"*/{name}.yaml")), resolve_func=True)


@cache
def stop_lists(benchmark: str) -> list[list[str]]:
    """The stop strings that we give a benchmark's tasks."""
    from lm_eval.tasks._yaml_loader import load_yaml

    configs = (load_yaml(path, resolve_func=False) for path in Path(include_path(), benchmark).glob("*.yaml"))
    return [config["generation_kwargs"]["until"] for config in configs if "generation_kwargs" in config]


def check_early(manager: Any, metadata: dict[str, Any]) -> None:
    """lm-eval's command line matches task names, then loads the model, and only then the tasks.

    Checking ours as they are matched lets a wrong option or `tom_demos` file fail before the model's turn.
    """
    match_tasks = manager.match_tasks

    def match_and_check(patterns: list[str]) -> list[str]:
        names = match_tasks(patterns)
        for name in set(task_manager().all_tasks).intersection(names):
            if read_options(metadata).demos:
                manager.load([name])
        return names

    manager.match_tasks = match_and_check
