"""The questions of one task that B fixed and broke, where each side is one or more seeds of a set-up."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.options import ROBUST
from tom_tasks.report.marks import flags_of
from tom_tasks.report.replies.attempts import (
    Attempt,
    Judged,
    Wording,
    attempt_of,
    judged_by_id,
    wordings_of,
)
from tom_tasks.runs.names import natural_order, plain_label
from tom_tasks.runs.run import Run

FIXED, BROKE = "fixed", "broke"
OUTCOMES = (FIXED, BROKE, "both_right", "both_wrong", "tied")


# The fields of the classes below are stored in the JSON under these names.
@dataclass(frozen=True)
class Side:
    model: str
    task: str
    seeds: list[str | None]
    signatures: list[str]
    flags: list[str]


@dataclass(frozen=True)
class Flip:
    question_id: str
    change: str  # FIXED or BROKE
    kind: str
    labels: dict[str, object]
    asked: Wording
    asked_of_b: Wording | None  # only if it differs
    a: list[Attempt]  # one for each of the side's seeds
    b: list[Attempt]


@dataclass(frozen=True)
class Flips:
    task: str
    reading: str
    a: Side
    b: Side
    unshared: int  # questions that some of the runs did not ask
    no_verdict: int  # shared questions that are neither right nor wrong in some run
    total: dict[str, int]  # how many of the other questions had each of OUTCOMES
    by_kind: dict[str, dict[str, int]]
    flips: list[Flip]


def flips_of(a_runs: Sequence[Run], b_runs: Sequence[Run], reading: str = ROBUST) -> Flips:
    """Pairs questions by their ids alone, so the caller checks that the runs had the same data."""
    a_runs, b_runs = _by_seed(a_runs), _by_seed(b_runs)
    a_seeds = [judged_by_id(run, reading) for run in a_runs]
    b_seeds = [judged_by_id(run, reading) for run in b_runs]
    ids_of_runs = [set(seed) for seed in (*a_seeds, *b_seeds)]
    shared = set.intersection(*ids_of_runs)
    if not shared:
        raise TomTasksError(f"The runs of {a_runs[0].task} in A and {b_runs[0].task} in B share no question.")

    no_verdict = 0
    outcomes_by_kind: dict[str, list[str]] = defaultdict(list)
    flips = []
    for question_id in sorted(shared, key=natural_order):
        a = [seed[question_id] for seed in a_seeds]
        b = [seed[question_id] for seed in b_seeds]
        if any(judged.judgement.get("right") is None for judged in (*a, *b)):
            no_verdict += 1
            continue
        outcome = _outcome(_is_mostly_right(a), _is_mostly_right(b))
        outcomes_by_kind[a[0].question["kind"]].append(outcome)
        if outcome in (FIXED, BROKE):
            flips.append(_flip(outcome, a, b))

    return Flips(
        task=a_runs[0].task,
        reading=reading,
        a=_side(a_runs),
        b=_side(b_runs),
        unshared=len(set.union(*ids_of_runs) - shared),
        no_verdict=no_verdict,
        total=_counted([outcome for outcomes in outcomes_by_kind.values() for outcome in outcomes]),
        by_kind={kind: _counted(outcomes_by_kind[kind]) for kind in sorted(outcomes_by_kind)},
        flips=flips,
    )


def _by_seed(runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: natural_order(run.setup.seed or ""))


def _is_mostly_right(seeds: list[Judged]) -> bool | None:
    """None on a tie."""
    right = sum(bool(judged.judgement["right"]) for judged in seeds)
    wrong = len(seeds) - right
    return None if right == wrong else right > wrong


def _outcome(a_is_right: bool | None, b_is_right: bool | None) -> str:
    if a_is_right is None or b_is_right is None:
        return "tied"
    if a_is_right == b_is_right:
        return "both_right" if a_is_right else "both_wrong"
    return FIXED if b_is_right else BROKE


def _counted(outcomes: list[str]) -> dict[str, int]:
    counts = Counter(outcomes)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _flip(change: str, a: list[Judged], b: list[Judged]) -> Flip:
    question = a[0].question
    asked, asked_of_b = wordings_of(a[0], b[0])
    return Flip(
        question_id=question["question_id"],
        change=change,
        kind=question["kind"],
        labels=question["labels"],
        asked=asked,
        asked_of_b=asked_of_b,
        a=[attempt_of(judged) for judged in a],
        b=[attempt_of(judged) for judged in b],
    )


def _side(runs: Sequence[Run]) -> Side:
    return Side(
        model=plain_label(runs[0]),
        task=runs[0].task,
        seeds=[run.setup.seed or None for run in runs],
        signatures=[run.setup.signature for run in runs],
        flags=_flags(runs),
    )


def _flags(runs: Sequence[Run]) -> list[str]:
    """Those of all the seeds come first. Any other names its seed."""
    of_runs = [flags_of(run) for run in runs]
    common = [flag for flag in of_runs[0] if all(flag in flags for flags in of_runs)]
    own = [
        f"seed {run.setup.seed or 'none'}: {flag}"
        for run, flags in zip(runs, of_runs, strict=True)
        for flag in flags
        if flag not in common
    ]
    return common + own
