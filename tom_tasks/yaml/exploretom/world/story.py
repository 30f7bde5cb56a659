"""A story so far: its actions, its text, and the tracker that has followed it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import Action, Carry, Change, Enter, Fact, Put
from tom_tasks.yaml.exploretom.world.tracker import Tracker


class Handling(NamedTuple):
    """An action on an object, and where the object was just before it."""

    action: Put | Carry | Change
    container: str | None
    room: str | None


@dataclass
class Story:
    actions: list[Action] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    handlings: list[Handling] = field(default_factory=list)
    rooms: list[str] = field(default_factory=list)
    tracker: Tracker = field(default_factory=Tracker)

    @classmethod
    def of(cls, actions: Iterable[Action]) -> Story:
        story = cls()
        for action in actions:
            story.add(action)
        return story

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    def places(self, fact: Fact) -> tuple[str, ...]:
        """Returns the places that could be the fact's value, in order of first mention."""
        if fact.aspect == "room":
            return tuple(self.rooms)
        if fact.aspect == "container":
            return self.tracker.containers
        return ()

    def add(self, action: Action) -> None:
        if isinstance(action, Put | Carry | Change):
            item = action.item
            self.handlings.append(
                Handling(action, self.tracker.container_of(item), self.tracker.room_of(item))
            )
        if isinstance(action, Enter | Carry) and action.room not in self.rooms:
            self.rooms.append(action.room)
        self.actions.append(action)
        self.sentences += wording.sentences(action)
        self.tracker.apply(action)

    def copy(self) -> Story:
        return Story(
            self.actions[:], self.sentences[:], self.handlings[:], self.rooms[:], self.tracker.copy()
        )
