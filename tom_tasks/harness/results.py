"""How judgements travel through lm-eval's aggregation, and come out as scores with error bars."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from tom_tasks.metrics.metric import Judgement, Mean, Metric
from tom_tasks.metrics.statistics import Estimate, estimates

NOT_AVAILABLE = "N/A"


class DocumentResult(dict):
    """What `process_results` returns.

    lm-eval logs a result's entries and aggregates its `items()`. The entries are the judgement, once,
    and the document's own value of each plain mean. `items()` hands that judgement to every metric and
    to its `_stderr` twin, which fills lm-eval's Stderr column. Logging those too would take 3 KB of
    key names a FANToM document.
    """

    def __init__(self, judgement: Judgement, metrics: Mapping[str, Metric]) -> None:
        values = {name: m.pick(judgement) if isinstance(m, Mean) else None for name, m in metrics.items()}
        super().__init__(values, judgement=judgement)

    def items(self) -> Iterator[tuple[str, Judgement]]:  # type: ignore[override]
        judgement = self["judgement"]
        for name in self:
            if name != "judgement":
                yield name, judgement
                yield f"{name}_stderr", judgement


class Scoreboard:
    """Computes every score at lm-eval's first request for one."""

    def __init__(self, metrics: Mapping[str, Metric], on_scored: Callable[[list[Judgement]], None]) -> None:
        self._metrics, self._on_scored = metrics, on_scored
        self._first_judgement: Judgement | None = None
        self._estimates: dict[str, Estimate] = {}

    def aggregations(self) -> dict[str, Callable[[list[Judgement]], float | str]]:
        return {
            name + suffix: partial(self._look_up, name, field)
            for name in self._metrics
            for suffix, field in (("", "value"), ("_stderr", "stderr"))
        }

    def _look_up(self, name: str, field: str, judgements: list[Judgement]) -> float | str:
        if judgements[0] is not self._first_judgement:
            self._first_judgement, self._estimates = judgements[0], estimates(self._metrics, judgements)
            self._on_scored(judgements)
        value = getattr(self._estimates[name], field)
        return NOT_AVAILABLE if value is None else value


def response_of(output_type: str, results: list[Any]) -> Any:
    """A document's filtered responses, live or logged, as a judge takes them."""
    return results[0] if output_type == "generate_until" else [float(result[0]) for result in results]
