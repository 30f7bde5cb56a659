"""Theory-of-mind benchmarks for lm-evaluation-harness.

Every Python start-up imports this file (see harness/discovery.py), so it must stay this light.
"""

__version__ = "0.1.0"
__path__.append(f"{__path__[0]}/legacy")  # for legacy/questions.py


def include_path() -> str:
    """The folder of task YAML, for lm-eval's `include_path` where discovery is off."""
    from pathlib import Path

    return str(Path(__file__).parent / "yaml")
