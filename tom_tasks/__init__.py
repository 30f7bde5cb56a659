"""Theory-of-mind benchmarks for lm-evaluation-harness.

Every Python start-up imports this file (see harness/discovery.py), so it must stay this light.
"""

__version__ = "0.8.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tom_tasks.api.callback import TomCallback as TomCallback
    from tom_tasks.api.task import load as load
    from tom_tasks.api.training import evaluate as evaluate


def __getattr__(name: str) -> object:
    """Imports the Python interface on first use."""
    if name == "load":
        from tom_tasks.api.task import load

        return load
    if name == "evaluate":
        from tom_tasks.api.training import evaluate

        return evaluate
    if name == "TomCallback":
        from tom_tasks.api.callback import TomCallback

        return TomCallback
    raise AttributeError(f"module 'tom_tasks' has no attribute {name!r}")


def include_path() -> str:
    """The folder of task YAML, for lm-eval's `include_path` where discovery is off."""
    from pathlib import Path

    return str(Path(__file__).parent / "yaml")
