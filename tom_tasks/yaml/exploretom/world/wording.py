"""Actions and questions as text. The templates are ExploreToM's (Sclar et al. 2025), word for word."""

from tom_tasks.yaml.exploretom.world.actions import (
    Action,
    Carry,
    Change,
    Enter,
    Fact,
    Leave,
    Modifiable,
    Put,
    Tell,
)
from tom_tasks.yaml.exploretom.world.tracker import Mind

MEANWHILE = "While this action was happening, "
SECRETLY = " witnessed this action in secret (and only this action)"
DISTRACTEDLY = (
    " got distracted and did not realize what happened, without anyone noticing the brief lack of attention,"
    " and going back to paying attention immediately after the action was finished"
)


def sentences(action: Action) -> list[str]:
    """The action's sentence, and one more if it has modifiers."""
    where = f", which is also located in the {action.room}" if isinstance(action, Put) else ""
    told = [f"{clause(action)}{where}."]
    if isinstance(action, Modifiable):
        asides = []
        if action.secret_witness:
            asides.append(action.secret_witness + SECRETLY)
        if action.distracted:
            asides.append(action.distracted + DISTRACTEDLY)
        if asides:
            told.append(f"{MEANWHILE}{'; also, '.join(asides)}.")
    return told


def clause(action: Action) -> str:
    """The action as a "before" question names it."""
    match action:
        case Enter():
            return f"{action.actor} entered the {action.room}"
        case Leave():
            return f"{action.actor} left the {action.room}"
        case Put():
            return f"{action.actor} moved the {action.item} to the {action.container}"
        case Carry():
            text = f"{action.actor} moved the {action.item} to the {action.room}"
            if action.left_behind:
                text += f", leaving the {action.left_behind} in its original location"
            return text
        case Change():
            return f"{action.actor} {action.state.deed.format(action.item)}"
        case Tell():
            manner = f"privately to {action.listener}" if action.listener else "out loud"
            opening = f"{action.actor} told {manner}"
            if action.fact.aspect == "topic":
                return f"{opening} about the {action.fact.subject}"
            article = "" if action.about_person else "the "
            return f"{opening} that {article}{action.fact.subject} is in the {action.value}"
    raise TypeError(f"no wording for {action!r}")


def belief_question(mind: Mind, fact: Fact) -> str:
    aspect, subject, state = fact
    if len(mind) == 1:
        if aspect == "topic":
            return f"Does {mind[0]} know about {subject}? Answer yes or no."
        if aspect == "state":
            return f"Does {mind[0]} believe that the {subject} {state}? Answer yes or no."
        return f"In which {aspect} will {mind[0]} search for the {subject}?"
    thinker, other = mind
    if aspect == "topic":
        return (
            f"What does {thinker} think about {other}'s belief on {subject}?"
            " (knows about it / does not know about it)"
        )
    if aspect == "state":
        return f"Does {thinker} think that {other} believes that the {subject} {state}? Answer yes or no."
    return f"In which {aspect} does {thinker} think that {other} will search for the {subject}?"


def closed_answers(mind: Mind, fact: Fact) -> tuple[str, str]:
    """The affirmative and the negative answer to a question on a state or a topic."""
    if fact.aspect == "topic" and len(mind) == 2:
        return "knows about it", "does not know about it"
    return "yes", "no"


def beginning_question(fact: Fact) -> str:
    return f"In which {fact.aspect} was the {fact.subject} at the beginning?"


def now_question(fact: Fact) -> str:
    return f"In which {fact.aspect} is the {fact.subject} now?"


def before_question(fact: Fact, event: str) -> str:
    return f"In which {fact.aspect} was the {fact.subject} before {event}?"
