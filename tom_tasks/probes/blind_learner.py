"""What can be learnt from a task's questions and options alone: the fair baseline of `no_story`."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from tom_tasks.metrics.question import Question, short_hash

FOLDS = 5
NO_CHOICE = -1
WORDS_OF_A_SHORT_OPTION = 4


def blind_choices(questions: Sequence[Question]) -> list[int]:
    """The option that a logistic regression picks for each question, having learnt only from other stories."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    choices = [NO_CHOICE] * len(questions)
    closed = [at for at, question in enumerate(questions) if question["choices"]]
    if not closed:
        return choices
    # One row for each option of each closed question.
    rows = [(at, option) for at in closed for option in range(len(questions[at]["choices"]))]
    features = DictVectorizer().fit_transform(_features(questions[at], option) for at, option in rows)
    is_right = np.array([option == questions[at]["gold"] for at, option in rows])
    folds = np.array([int(short_hash(questions[at]["story_id"]), 16) % FOLDS for at, _ in rows])

    scores = np.zeros(len(rows))
    for fold in np.unique(folds):
        is_held_out = folds == fold
        if len(set(is_right[~is_held_out])) < 2:  # too few stories to learn from
            return choices
        model = LogisticRegression(max_iter=1000).fit(features[~is_held_out], is_right[~is_held_out])
        scores[is_held_out] = model.decision_function(features[is_held_out])

    ends = np.cumsum([len(questions[at]["choices"]) for at in closed])
    for at, own in zip(closed, np.split(scores, ends[:-1]), strict=True):
        choices[at] = int(own.argmax())
    return choices


def _features(question: Question, option: int) -> dict[str, float]:
    """The option's words and length. A short one says little by itself, so it is paired with the question's words."""
    statements = (question.get("extra") or {}).get("statements")  # where the choices are only letters
    text = (statements or question["choices"])[option]
    words = _words(text)
    features = dict.fromkeys(words, 1.0) | {"(length)": len(text) / 100}
    if len(words) <= WORDS_OF_A_SHORT_OPTION:
        asked = _words(question.get("ask") or question["prompt"])
        features |= {f"{word} {other}": 1.0 for word, other in product(words, asked)}
    return features


def _words(text: str) -> list[str]:
    """Chinese has no spaces, so each of its characters counts as a word."""
    return re.findall(r"[a-z0-9']+|[^\W_]", text.lower())
