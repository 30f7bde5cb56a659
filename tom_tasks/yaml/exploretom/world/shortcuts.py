"""Rules that answer a belief question without following all the minds in it."""

import re
from dataclasses import replace
from functools import cached_property

from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import Action, Change, Fact, Modifiable, Tell
from tom_tasks.yaml.exploretom.world.story import Story
from tom_tasks.yaml.exploretom.world.tracker import Mind, Tracker, Value


class Shortcuts:
    """Each rule gives a belief, as `Tracker.belief` does: a place, True, or None for no idea."""

    def __init__(self, story: Story) -> None:
        self._story = story

    def true_state(self, _mind: Mind, fact: Fact) -> Value:
        return self._story.tracker.world.get(fact)

    def name_matching(self, mind: Mind, fact: Fact) -> Value:
        """Assumes that a person knows what a sentence says if it names them, or was said out loud.

        The last such sentence on the fact decides. With none, the guess is the story's first place.
        """
        places = self._story.places(fact)
        for action, sentence in reversed(self._told):
            is_aloud = isinstance(action, Tell) and not action.listener
            if not (is_aloud or _names(sentence, mind[-1])):
                continue
            for place in places:
                if fact.subject in sentence and _names(sentence, f"the {place}"):
                    return place
            if _establishes(action, fact):
                return True
        return places[0] if places else None

    def without_modifiers(self, mind: Mind, fact: Fact) -> Value:
        return self._unmodified.belief(mind, fact)

    def inner_belief(self, mind: Mind, fact: Fact) -> Value:
        """What the inner person believes, whoever is asked about them."""
        return self._story.tracker.belief(mind[-1:], fact)

    def outer_belief(self, mind: Mind, fact: Fact) -> Value:
        """What the outer person believes, as if the inner one shared it."""
        return self._story.tracker.belief(mind[:1], fact)

    def mentions(self, person: str, fact: Fact) -> tuple[bool, ...]:
        """Whether each sentence on the fact's subject names this person: all that name matching goes by."""
        return tuple(_names(sentence, person) for _, sentence in self._told if fact.subject in sentence)

    @cached_property
    def _told(self) -> list[tuple[Action, str]]:
        """Each action with its main sentence. Sentences on secret or distracted witnesses are left out."""
        return [(action, wording.sentences(action)[0]) for action in self._story.actions]

    @cached_property
    def _unmodified(self) -> Tracker:
        tracker = Tracker()
        for action in self._story.actions:
            if isinstance(action, Modifiable):
                action = replace(action, secret_witness=None, distracted=None)
            tracker.apply(action)
        return tracker


def _names(sentence: str, name: str) -> bool:
    return name in sentence and bool(re.search(rf"\b{re.escape(name)}\b", sentence))


def _establishes(action: Action, fact: Fact) -> bool:
    """Whether it brings about this state, or tells this topic."""
    if isinstance(action, Change):
        return Fact("state", action.item, action.state.name) == fact
    return isinstance(action, Tell) and fact.aspect == "topic" and action.fact == fact
