"""The likelihood form of a question whose options are phrases: none is listed, and each follows the question."""

from tom_tasks.metrics.question import FRAME, Question, story_of
from tom_tasks.metrics.scorer import chosen
from tom_tasks.metrics.statistics import Judgement


def for_likelihood(question: Question, lead: str = "") -> Question:
    story = story_of(question)
    return {key: value for key, value in question.items() if key not in FRAME} | {
        "prompt": f"{lead}{story}\nQuestion: {question['ask']}\nAnswer:",
        "story_span": [len(lead), len(lead) + len(story)],
        "target": question["choices"][question["gold"]],
    }


def per_character(question: Question, log_likelihoods: list[float]) -> Judgement:
    return chosen(question["choices"], question["gold"], log_likelihoods, question["choices"])
