"""Theory-of-mind benchmarks for lm-evaluation-harness.

Every Python start-up imports this file (see harness/discovery.py), so it must stay this light.
"""

__version__ = "0.2.0"
__path__.append(f"{__path__[0]}/legacy")  # for legacy/questions.py

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tom_tasks.api.callback import TomCallback as TomCallback
    from tom_tasks.api.task import load as load
    from tom_tasks.api.training import evaluate as evaluate

_LAZY = {"load": "task", "evaluate": "training", "TomCallback": "callback"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'tom_tasks' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"tom_tasks.api.{_LAZY[name]}"), name)


def include_path() -> str:
    """The folder of task YAML, for lm-eval's `include_path` where discovery is off."""
    from pathlib import Path

    return str(Path(__file__).parent / "yaml")
