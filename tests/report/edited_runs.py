"""Runs with other replies, questions or verdicts than they were logged with."""

from dataclasses import replace

from tom_tasks.metrics.scoring import score


def with_responses(run, responses, questions=None, seed=None):
    """The run as if it had got these responses."""
    questions = questions or run.questions
    measured = [judgement.get("measured") for judgement in run.judgements]
    scored = score(run.rules, questions, responses, lambda *_: measured[: len(questions)])
    return replace(
        run,
        questions=scored.questions,
        responses=scored.responses,
        judgements=scored.judgements,
        setup=replace(run.setup, seed=seed or run.setup.seed),
    )


def right_on(run, places, seed=None):
    """The run as if it were right on the questions at these places, and gave no answer to the others."""
    replies = [
        question["target"] if place in places else "Hm." for place, question in enumerate(run.questions)
    ]
    return with_responses(run, replies, seed=seed)


def with_fields(run, **fields):
    """Each field is a function of the question."""
    questions = [
        question | {name: make(question) for name, make in fields.items()} for question in run.questions
    ]
    return replace(run, questions=questions)


def call(prompt, reply, state="given", sample=0, order=0):
    return {"prompt": prompt, "reply": reply, "state": state, "sample": sample, "order": order}


def ids(run, *places):
    return {run.questions[place]["question_id"] for place in places}


def opposite(run):
    """The run with each verdict turned round, so that every question with a verdict flips."""
    judgements = [
        judgement
        | {
            name: not judgement[name]
            for name in ("right", "right_authors")
            if judgement.get(name) is not None
        }
        for judgement in run.judgements
    ]
    return replace(run, judgements=judgements)
