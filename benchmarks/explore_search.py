"""Whether the search beats random over-generation, against scripted models with planted weaknesses.

python benchmarks/explore_search.py [--trials 162] [--seed 0] [--search learned astar]

Each method has 100 questions a trial. The exit status is 1 if the learned search misses a target.
"""

import argparse
import hashlib
import sys
from collections.abc import Callable, Sequence
from functools import partial

from tom_tasks.explore.search import contest, summary
from tom_tasks.explore.search.effort import Marked, Verdict
from tom_tasks.explore.stories import settings
from tom_tasks.explore.stories.trials import Quiz, Trial, draw_trials
from tom_tasks.yaml.exploretom.world.questions import Question
from tom_tasks.yaml.exploretom.world.shortcuts import Shortcuts

QUESTIONS_A_TRIAL = 100
LEAST_GAIN, LEAST_RENAMED_GAIN = 0.05, 0.03
SLIP = 0.1  # the chance that a model goes against its rule, by a hash of the prompt

Model = Callable[[Quiz, Question], float]  # its chance of being right


def matches_names(quiz: Quiz, question: Question) -> float:
    belief = (
        Shortcuts(quiz.draft.story).name_matching(question.mind, question.fact) if question.mind else None
    )
    return 1 - SLIP if not question.mind or question.answer_for(belief) == question.answer else SLIP


def misses_modifiers(quiz: Quiz, question: Question) -> float:
    belief = Shortcuts(quiz.draft.story).without_modifiers(question.mind, question.fact)
    return 1 - SLIP if not question.mind or question.answer_for(belief) == question.answer else SLIP


def forgets(quiz: Quiz, question: Question) -> float:
    """Loses seven points for each sentence since the subject was last named. No trait says just that."""
    since = next(
        at for at, text in enumerate(quiz.draft.story.sentences[::-1]) if question.fact.subject in text
    )
    return max(0.3, 0.95 - 0.07 * since)


def coin(_quiz: Quiz, _question: Question) -> float:
    return 0.5


WEAK_MODELS = (matches_names, misses_modifiers, forgets)


def mark(model: Model, quizzes: Sequence[Quiz]) -> list[Marked]:
    def verdict(quiz: Quiz, question: Question) -> Verdict:
        luck = (
            int.from_bytes(hashlib.sha256(f"{quiz.text}{question.text}".encode()).digest()[:4], "big") / 2**32
        )
        return Verdict(right=luck < model(quiz, question), answered=True)

    return [Marked(quiz, [verdict(quiz, question) for question in quiz.questions]) for quiz in quizzes]


def gains(trials: Sequence[Trial], model: Model, search: str) -> list[tuple[float, float, float, int]]:
    """Random's accuracy less the search's, with its interval and trials: as found, and renamed."""
    budget, marker = 2 * QUESTIONS_A_TRIAL * len(trials), partial(mark, model)
    outcomes = contest.run_trials(trials, budget, marker, search)
    left = budget - sum(effort.spent for outcome in outcomes for effort in outcome)
    as_found = [(outcome.search.hardest, outcome.random.hardest) for outcome in outcomes]
    found = []
    for pairs in (as_found, contest.mark_renamed(trials, outcomes, left, marker)):
        searched, at_random = ([story.verdicts for story in side] for side in zip(*pairs, strict=True))
        gain = summary.difference(at_random, searched)
        found.append((gain["mean"], *gain["interval_95"], gain["trials"]))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--trials", type=int, default=162, help="default: one for each of the paper's settings"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--search", nargs="+", choices=summary.METHODS, default=list(summary.METHODS))
    args = parser.parse_args()
    trials, missed = draw_trials(settings.grid(), args.seed, args.trials), False
    print("Points by which the search's stories are harder than random's (95% interval; trials)")
    for search in args.search:
        for model in (*WEAK_MODELS, coin):
            plain, renamed = gains(trials, model, search)
            if model is coin:
                met = renamed[1] <= 0 <= renamed[2]
            else:
                met = plain[0] >= LEAST_GAIN and renamed[0] >= LEAST_RENAMED_GAIN and renamed[1] > 0
            missed |= search == "learned" and not met
            cells = (
                f"{100 * mean:+5.1f} ({100 * low:+.1f} to {100 * high:+.1f}; {n})"
                for mean, low, high, n in (plain, renamed)
            )
            print(f"{search:8}{model.__name__:17}", "   renamed ".join(cells), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
