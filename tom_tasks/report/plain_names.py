"""What the page and the plots call a metric."""

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.metrics.verdicts import BY_AUTHORS

SHARED_NAMES = {
    "acc": "Accuracy",
    "gold_prob": "Probability of the right answer",
    TOM_SCORE: f"Share known ({TOM_SCORE})",
}


def metric_name(metric: str, benchmark: Benchmark) -> str:
    """Its heading in the paper's table. Any other metric, or a line of a breakdown, is named after its parts."""
    names = SHARED_NAMES | dict(benchmark.columns)
    if metric in names:
        return names[metric]
    if metric.endswith(BY_AUTHORS):
        return f"{metric_name(metric.removesuffix(BY_AUTHORS), benchmark)}, by the authors' rule"
    if metric.startswith("control_"):
        return f"Control {metric_name(metric.removeprefix('control_'), benchmark)}"
    # A slice of a metric starts with that metric's name. Nearly all start with acc, which says nothing.
    wholes = [name for name in names if name != "acc" and metric.startswith((f"{name}_", f"{name},"))]
    whole = max(wholes, key=len, default="")
    words = metric.removeprefix(whole or "acc_").replace("_", " ").strip(", ")
    return f"{names[whole]}, {words}" if whole else words[:1].upper() + words[1:]
