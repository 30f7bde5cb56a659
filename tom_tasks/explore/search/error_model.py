"""A ridge logistic model of the chance that the model under test gets a question right."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from tom_tasks.explore.search.traits import Traits

INVERSE_PENALTY = 0.5  # scikit-learn's C


class ErrorModel:
    """Many questions have the same traits, so each distinct set is kept once, as a numbered *profile*."""

    def __init__(self) -> None:
        self._profiles: dict[Traits, int] = {}
        self._columns: dict[str, int] = {}
        # A sparse matrix in CSR form, with a row for each profile and a column for each trait.
        self._cells: list[int] = []
        self._ends = [0]
        self._seen: Counter[tuple[int, bool]] = Counter()

    def profiles(self, questions: Iterable[Traits]) -> np.ndarray:
        return np.array([self._profile(traits) for traits in questions])

    def observe(self, profile: int, right: bool) -> None:
        self._seen[profile, right] += 1

    def chances(self) -> np.ndarray:
        """Fits the model to all that was observed, and returns each profile's chance of a right answer."""
        from scipy.sparse import csr_matrix
        from sklearn.linear_model import LogisticRegression

        if len({right for _, right in self._seen}) < 2:
            return np.full(len(self._profiles), 0.5)
        traits = csr_matrix((np.ones(len(self._cells)), self._cells, self._ends))
        profiles, rights = zip(*self._seen, strict=True)
        fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(
            traits[list(profiles)], rights, sample_weight=list(self._seen.values())
        )
        # Rounded, so that a resumed search does not turn on another machine's last digits.
        return fitted.predict_proba(traits)[:, 1].round(3)

    def _profile(self, traits: Traits) -> int:
        if traits not in self._profiles:
            self._profiles[traits] = len(self._profiles)
            self._cells += [self._columns.setdefault(trait, len(self._columns)) for trait in traits]
            self._ends.append(len(self._cells))
        return self._profiles[traits]
