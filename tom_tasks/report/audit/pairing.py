"""Finds the plain run that each probed run belongs to."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks.runs.run import Run
from tom_tasks.runs.seeds import group_seeds
from tom_tasks.runs.settings import SETTINGS

logger = logging.getLogger(__name__)
# A probe changes these, or they only choose the questions, and the audit pairs those that both runs hold.
MAY_DIFFER = {
    "questions",
    *(
        SETTINGS[key].name
        for key in ("probe", "probe_seed", "probe_left_out", "limit", "partial", "window", "left_out")
    ),
}

Seeds = list[Run]


class Subject(NamedTuple):
    """One model and set-up, on one task."""

    plain: Seeds
    probed: dict[str, Seeds]  # by probe


def subjects_in(runs: Sequence[Run]) -> list[Subject]:
    groups = group_seeds(runs)
    subjects = [Subject(seeds, {}) for seeds in groups if not seeds[0].setup.probe]
    by_set_up = defaultdict(list)
    for subject in subjects:
        by_set_up[frozenset(_set_up(subject.plain[0]).items())].append(subject)
    for seeds in (seeds for seeds in groups if seeds[0].setup.probe):
        run = seeds[0]
        alike = by_set_up[frozenset(_set_up(run).items())]
        fitting = [subject for subject in alike if _shared(subject.plain[0], run)]
        if not fitting:
            logger.warning(
                f"Left out: {run.task} under {run.setup.probe} in {run.path}. {_why_alone(run, subjects)}"
            )
        for plain, probed in fitting:
            # Of several runs of one probe, the one with most questions counts, and then the latest.
            rivals = [seeds, probed.get(run.setup.probe, seeds)]
            probed[run.setup.probe] = max(
                rivals, key=lambda rival: (_shared(plain[0], rival[0]), rival[0].date)
            )
    return subjects


def _set_up(run: Run) -> dict[str, str]:
    set_up = {name: value for name, value in run.all_but_seed.items() if name not in MAY_DIFFER}
    if run.setup.probe:
        set_up["prompts"] = run.setup.plain_prompts
    return set_up | {"task": run.task, "method": run.setup.method, "filter": run.filter}


def _shared(first: Run, second: Run) -> int:
    ids = ({question["question_id"] for question in run.questions} for run in (first, second))
    return len(set.intersection(*ids))


def _why_alone(run: Run, subjects: Sequence[Subject]) -> str:
    own = _set_up(run)
    others = [_set_up(subject.plain[0]) for subject in subjects if subject.plain[0].task == run.task]
    if not others:
        return "There is no plain run of that task. Repeat it without tom_probe."
    differing = [sorted(key for key in own | other if own.get(key) != other.get(key)) for other in others]
    nearest = ", ".join(min(differing, key=lambda keys: len(keys))) or "its questions"
    return f"The nearest plain run differs in {nearest}. `tom-tasks run --probes` makes both alike."
