"""A story as steps: each action, with what the tracker knows just before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import Action, Carry, Change, Enter, Leave, Modifiable, Put, Tell
from tom_tasks.yaml.exploretom.world.tracker import Tracker


@dataclass(frozen=True)
class Step:
    action: Action
    before: Tracker

    @property
    def plain(self) -> str:
        return " ".join(wording.sentences(self.action))

    @property
    def room(self) -> str | None:
        """Where the actor is as it begins."""
        return self.before.room_of(self.action.actor)

    @property
    def people(self) -> list[str]:
        """Those whom its plain sentences name."""
        action = self.action
        named: list[str | None] = [action.actor]
        if isinstance(action, Tell):
            named += [action.listener, action.fact.subject if action.about_person else None]
        if isinstance(action, Modifiable):
            named += [action.secret_witness, action.distracted]
        return list(dict.fromkeys(person for person in named if person))

    @property
    def things(self) -> list[str]:
        """The objects, places and topics that its prose must name."""
        match action := self.action:
            case Enter() | Leave():
                return [action.room]
            case Put():
                return [action.item, action.container]
            case Carry():
                return [action.item, action.room, *filter(None, [action.left_behind])]
            case Change():
                return [action.item]
            case Tell():
                subject = [] if action.about_person else [action.fact.subject]
                return [*subject, action.value] if isinstance(action.value, str) else subject
        raise TypeError(f"no names for {action!r}")

    @property
    def is_missed_by_some(self) -> bool:
        """Whether it is private, or has a secret witness or a distracted person."""
        action = self.action
        if isinstance(action, Tell) and action.listener:
            return True
        return isinstance(action, Modifiable) and bool(action.secret_witness or action.distracted)

    @property
    def bystanders(self) -> list[str]:
        """Those who witness it just by being there."""
        action = self.action
        if isinstance(action, Modifiable):
            present = self.before.audience(action)
        else:
            present = self.before.people_in(self.room)
            if isinstance(action, Enter | Carry):
                present += self.before.people_in(action.room)
        return [person for person in dict.fromkeys(present) if person not in self.people]


def steps_of(actions: Sequence[Action]) -> list[Step]:
    tracker = Tracker()
    steps = []
    for action in actions:
        steps.append(Step(action, tracker.copy()))
        tracker.apply(action)
    return steps
