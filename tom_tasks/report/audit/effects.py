"""What a probe does to a model's answers, on the questions that it shares with the plain run."""

from collections.abc import Mapping, Sequence
from itertools import product
from statistics import fmean
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.options import NO_STORY, REORDERED
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.statistics import Difference, Judgement, paired_difference
from tom_tasks.probes.blind_learner import NO_CHOICE
from tom_tasks.probes.renaming import name_replacer
from tom_tasks.report.audit.rights import rights_of, verdicts_of
from tom_tasks.runs.run import Run

Pairs = Mapping[str, tuple[float, float]]  # by question, how right it was on each of two sides


class Effect(NamedTuple):
    questions: int
    left_out: int  # of the plain run's questions
    change: Difference  # from the plain run to the probed one
    same_answer: float | None
    later_option: Difference | None  # from where the right option stood earlier to where it stood later
    above_learner: Difference | None  # from the story-blind learner to the model without the story


def effect_of(plain: Sequence[Run], probed: Sequence[Run]) -> Effect | None:
    """None if they share no question that counts."""
    before, after = rights_of(plain), rights_of(probed)
    pairs = {name: (before[name], after[name]) for name in before if name in after}
    originals, changed = ({q["question_id"]: q for q in seeds[0].questions} for seeds in (plain, probed))
    change = _difference(pairs, changed)
    if change is None:
        return None

    by_position, by_answerer = {}, {}
    for name, (right_before, right_after) in pairs.items():
        question = changed[name]
        if probed[0].setup.probe == REORDERED and (moved := _position(question) - _position(originals[name])):
            by_position[name] = (right_before, right_after) if moved > 0 else (right_after, right_before)
        if probed[0].setup.probe == NO_STORY and question["blind_choice"] != NO_CHOICE:
            by_answerer[name] = (float(question["blind_choice"] == question["gold"]), right_after)
    return Effect(
        questions=len(pairs),
        left_out=len(before) - len(pairs),
        change=change,
        same_answer=_share_of_same_answers(plain, probed, originals, changed),
        later_option=_difference(by_position, changed),
        above_learner=_difference(by_answerer, changed),
    )


def _position(question: Question) -> float:
    """Where its prompt lists the right option. For one that is asked in several orders, it is their mean."""
    if orders := question.get("orders"):
        return fmean(order["options"].index(question["gold"]) for order in orders)
    return question["gold"]


def _difference(pairs: Pairs, questions: Mapping[str, Question]) -> Difference | None:
    if not pairs:
        return None
    first, second = (
        [
            {"question_id": name, "story_id": questions[name]["story_id"], "right": pair[side]}
            for name, pair in pairs.items()
        ]
        for side in (0, 1)
    )
    return paired_difference(MEAN, "right", first, second)


def _share_of_same_answers(
    plain: Sequence[Run],
    probed: Sequence[Run],
    originals: Mapping[str, Question],
    changed: Mapping[str, Question],
) -> float | None:
    """Over all pairs of seeds. A question that neither run answered is left out."""
    same = []
    for before, after in product(map(verdicts_of, plain), map(verdicts_of, probed)):
        for name in before.keys() & after.keys():
            answers = (
                _answer(before[name]),
                _as_before(_answer(after[name]), originals[name], changed[name]),
            )
            if answers != (None, None):
                same.append(_parts(answers[0]) == _parts(answers[1]))
    return fmean(same) if same else None


def _answer(verdict: Judgement) -> str | None:
    """Free text has no `read`. It is nearer to one of two references, and so has one of two verdicts."""
    return verdict.get("read", str(verdict["right"])) or None


def _as_before(answer: str | None, original: Question, question: Question) -> str | None:
    """The answer to a probed question, in the plain question's letters and names."""
    alphabet = ascii_uppercase if answer and answer.isupper() else ascii_lowercase
    letters = list(alphabet[: len(question["choices"])])
    # ToMBench's answer is an option's text, even where that is one letter.
    if answer in letters and not question.get("orders"):
        moved_by = question["gold"] - original["gold"]
        return letters[(letters.index(answer) - moved_by) % len(letters)]
    if answer and question.get("renamed"):
        old_names = {new: old for old, new in question["renamed"]}
        return name_replacer(old_names)(answer)
    return answer


def _parts(answer: str | None) -> set[str]:
    """A list of people is sorted by their names, which a probe may have changed."""
    return set((answer or "").split(", "))
