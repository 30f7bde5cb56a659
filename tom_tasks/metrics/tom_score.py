"""`tom_score`: the share of questions that the model knows, by Peirce's skill score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tom_tasks.metrics.metric import Metric, ratio
from tom_tasks.metrics.roles import Roles

TOM_SCORE = "tom_score"


@dataclass(frozen=True, kw_only=True)
class ShareKnown(Metric):
    """The right answers, less those that the same answers would get if they were shuffled among the questions
    of each kind, as a share of what a perfect model would gain in this way. An item is a `Roles`.
    """

    slots: tuple[tuple[str, str], ...] = ()  # each kind, with each role that is ever right in it

    lowest = -1.0
    if_nothing_to_score = 0.0  # since lm-eval's groups need a number

    def fitted_to(self, items: Iterable[Roles]) -> "ShareKnown":
        return replace(self, slots=tuple(sorted({(item.kind, item.gold) for item in items})))

    def tally(self, items: list[Roles]) -> list[float]:
        golds, chances, answers = ([0.0] * len(self.slots) for _ in range(3))
        for item in items:
            gold = self._places[item.kind, item.gold]
            golds[gold] += 1
            chances[gold] += 1 / item.alike if item.alike else 0
            if (read := self._places.get((item.kind, item.read))) is not None:
                answers[read] += 1
        return [sum(item.right for item in items), *golds, *chances, *answers]

    def score(self, totals: np.ndarray) -> np.ndarray:
        golds, chances, answers = np.split(totals[..., 1:], 3, axis=-1)
        # The chance that an answer in each role is right, when it is given to any question of its kind.
        luck = chances / np.maximum(golds @ self._same_kind, 1)
        gained = totals[..., 0] - (luck * answers).sum(axis=-1)
        possible = ((1 - luck) * golds).sum(axis=-1)
        # Rounding keeps a model that always gives one answer from being shown as -0.0000.
        return ratio(gained.round(9) + 0.0, possible.round(9))

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        return {slot: place for place, slot in enumerate(self.slots)}

    @cached_property
    def _same_kind(self) -> np.ndarray:
        kinds = np.array([kind for kind, _ in self.slots])
        return (kinds[:, None] == kinds).astype(float)


SHARE_KNOWN = ShareKnown()
