"""The checks that need no model: a passage names its step's people, object and place, and no others."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks.explore.infill.instruction import EXAMPLE_PEOPLE, EXAMPLE_THINGS
from tom_tasks.explore.infill.steps import Step
from tom_tasks.explore.stories import vocabulary
from tom_tasks.probes.genders import USUAL_GENDER
from tom_tasks.yaml.exploretom.world.actions import Put
from tom_tasks.yaml.exploretom.world.tracker import Tracker

KNOWN_PEOPLE = {*vocabulary.NAMES, *USUAL_GENDER, *EXAMPLE_PEOPLE}
KNOWN_THINGS = {
    *EXAMPLE_THINGS,
    *vocabulary.CONTAINERS,
    *(name for theme in vocabulary.THEMES for names in theme for name in names),
}
MOST_ADDED_WORDS = 20  # In a longer passage, events that no check asks about can hide.
HIDING = re.compile(
    r"\b(?:un(?:detected|noticed|observed|seen)|secretly|in secret|stealthily|discreetly)\b", re.I
)
WHOLE_SENTENCE = re.compile(r"[.!?][\"'”’]?$")
CAPITALISED = re.compile(r"\b[A-Z][a-z]+")
INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,;] )[A-Z][a-z]+")


class Fault(NamedTuple):
    reason: str  # under which a dropped story is counted
    advice: str  # for the writer's next try


def fault_by_rules(passage: str, step: Step, story: Sequence[Step]) -> Fault | None:
    if not WHOLE_SENTENCE.search(passage):
        return Fault("the passage is empty or unfinished", "Write one or two whole sentences.")
    if len(passage.split()) > len(step.plain.split()) + MOST_ADDED_WORDS:
        return Fault("the passage is too long", "Make it much shorter.")
    if missing := [person for person in step.people if not _names(passage, person)]:
        return Fault("a person is missing", f"It must name {' and '.join(missing)}.")
    if missing := [thing for thing in step.things if not _names(passage, thing)]:
        return Fault("an object or place is missing", f"It must have the exact words: {', '.join(missing)}.")
    if extra := _other_people(passage, step, story):
        return Fault("another person is brought in", f"It must not mention {' or '.join(extra)}.")
    if extra := _other_things(passage, step, story):
        return Fault("another object or place is brought in", f"It must not mention the {extra[0]}.")
    if (hiding := HIDING.search(passage)) and not step.is_missed_by_some:
        return Fault("an open event is hidden", f"It happens openly, so do not write {hiding[0]}.")
    if isinstance(step.action, Put) and _invents_a_return(passage, step.action, step.before):
        return Fault("an earlier place is implied", "It must not say that the object goes back.")
    return None


def _invents_a_return(passage: str, action: Put, before: Tracker) -> bool:
    """That would change where the object was at the beginning."""
    phrases = (f"back {preposition} the {action.container}" for preposition in ("in", "into", "inside", "to"))
    says_so = _names(passage, "returned the " + action.item) or any(
        _names(passage, phrase) for phrase in phrases
    )
    return says_so and action.container not in before.containers


def _other_people(passage: str, step: Step, story: Sequence[Step]) -> list[str]:
    """Any capital inside a sentence is taken for a name. The judge asks about people who have none."""
    people = KNOWN_PEOPLE.union(*(other.people for other in story))
    named = {*INSIDE_A_SENTENCE.findall(passage), *people.intersection(CAPITALISED.findall(passage))}
    return sorted(name for name in named if not _names(step.plain, name))


def _other_things(passage: str, step: Step, story: Sequence[Step]) -> list[str]:
    """The room in which the step begins is no news to anyone who witnesses it."""
    allowed = f"{step.plain} {step.room or ''}"
    of_story = {thing for other in story for thing in other.things}
    short_forms = {thing.split()[-1] for thing in of_story} - {"room"}  # as "the crate" for the pine crate
    others = KNOWN_THINGS | of_story | short_forms
    return sorted(thing for thing in others if _names(passage, thing) and not _names(allowed, thing))


def _names(text: str, name: str) -> bool:
    return f" {_words(name)} " in f" {_words(text)} "


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
