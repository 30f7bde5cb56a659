"""The shortcut rules as `report`'s baselines. They work from a question's text, so on any logged run."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import get_args

from tom_tasks.metrics.question import Question, story_of
from tom_tasks.yaml.exploretom.world import parsing, wording
from tom_tasks.yaml.exploretom.world.actions import Aspect, Change, Fact
from tom_tasks.yaml.exploretom.world.shortcuts import Shortcuts
from tom_tasks.yaml.exploretom.world.story import Story
from tom_tasks.yaml.exploretom.world.tracker import Mind, Value

_BLANKS = {"OUTER": r"\w+", "INNER": r"\w+", "SUBJECT": ".+?", "STATE": ".+"}


def _form(mind: Mind, aspect: Aspect) -> re.Pattern[str]:
    """A belief question's wording, with a group for each blank."""
    text = re.escape(wording.belief_question(mind, Fact(aspect, "SUBJECT", "STATE")))
    return re.compile(re.sub("|".join(_BLANKS), lambda blank: f"(?P<{blank[0]}>{_BLANKS[blank[0]]})", text))


_FORMS = {
    _form(mind, aspect): aspect for mind in (("OUTER", "INNER"), ("INNER",)) for aspect in get_args(Aspect)
}


def choice_by(rule: Callable[[Shortcuts, Mind, Fact], Value], question: Question) -> int | None:
    """None for a factual question, and for a story that is not in the generator's sentences."""
    matches = (form.fullmatch(question["ask"]) for form in _FORMS)
    found = next((match for match in matches if match), None)
    parsed = _read(story_of(question)) if found else None
    if found is None or parsed is None:
        return None
    story, rules = parsed
    fact = Fact(_FORMS[found.re], found["SUBJECT"])
    if fact.aspect == "state":
        fact = _state(story, f"{found['SUBJECT']} {found['STATE']}")
    mind = tuple(found[blank] for blank in ("OUTER", "INNER") if blank in found.re.groupindex)
    belief = rule(rules, mind, fact)
    if fact.aspect in ("state", "topic"):
        return 0 if belief else 1
    return question["choices"].index(belief) if belief in question["choices"] else 0


@lru_cache(maxsize=64)
def _read(text: str) -> tuple[Story, Shortcuts] | None:
    moved = re.search(r" moved the (.+?) to the ", text)
    story = Story()
    for action in parsing.parse(text, moved[1] if moved else "object"):
        if isinstance(action, Change) and not story.tracker.room_of(action.actor):
            return None  # prose
        story.add(action)
    return story, Shortcuts(story)


def _state(story: Story, description: str) -> Fact:
    """The release words a state freely, so it is taken for the change that shares most words with it."""
    states = [fact for fact in story.tracker.world if fact.aspect == "state"]
    stems = _stems(description)
    return max(
        states,
        key=lambda fact: (description == f"{fact.subject} {fact.state}", len(stems & _stems(fact.state))),
        default=Fact("state", description),
    )


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"\w{4,}", text.lower())}


true_state = partial(choice_by, Shortcuts.true_state)
name_matching = partial(choice_by, Shortcuts.name_matching)
without_modifiers = partial(choice_by, Shortcuts.without_modifiers)
first_order = partial(choice_by, Shortcuts.inner_belief)
