"""The world, what each person believes of it, and what each believes that each other believes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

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
    container_fact,
    room_fact,
)

Value = str | bool | None
Facts = dict[Fact, Value]
Mind = tuple[str, ...]  # ("Ann",) is Ann's view; ("Ann", "Bob") is her idea of Bob's


class Tracker:
    """Follows a story's actions, which it trusts to be possible. None stands for unknown, or nowhere."""

    def __init__(self) -> None:
        self.world: Facts = {}
        self.minds: dict[Mind, Facts] = {}
        self.people: tuple[str, ...] = ()
        self.items: tuple[str, ...] = ()
        self.containers: tuple[str, ...] = ()
        self.visible_states: tuple[Fact, ...] = ()

    def copy(self) -> Tracker:
        twin = Tracker()
        twin.__dict__.update(self.__dict__)
        twin.world = self.world.copy()
        twin.minds = {mind: facts.copy() for mind, facts in self.minds.items()}
        return twin

    def belief(self, mind: Mind, fact: Fact) -> Value:
        facts = self.minds.get(mind)
        return facts.get(fact) if facts else None

    def room_of(self, name: str) -> str | None:
        return self.world.get(room_fact(name))  # type: ignore[return-value]

    def container_of(self, item: str) -> str | None:
        return self.world.get(container_fact(item))  # type: ignore[return-value]

    def people_in(self, room: str | None) -> list[str]:
        return [person for person in self.people if self.room_of(person) == room] if room else []

    def audience(self, action: Modifiable) -> list[str]:
        """Those who seem to witness the action, its actor among them."""
        if isinstance(action, Tell) and action.listener:
            return [action.actor, action.listener]
        return self.people_in(self.room_of(action.actor))

    def witnesses(self, action: Modifiable) -> tuple[list[str], list[str]]:
        """The real witnesses and the apparent ones."""
        apparent = self.audience(action)
        real = [person for person in apparent if person != action.distracted]
        if action.secret_witness:
            real.append(action.secret_witness)
        return real, apparent

    def apply(self, action: Action) -> None:
        self.people = _including(self.people, action.actor)
        match action:
            case Enter():
                self._depart(action.actor, {})
                self._arrive(action.actor, action.room)
            case Leave():
                self._depart(action.actor, {})
            case Carry():
                self.items = _including(self.items, action.item)
                self._depart(action.actor, {room_fact(action.item): None, container_fact(action.item): None})
                self.world[room_fact(action.item)] = action.room
                self._arrive(action.actor, action.room)
            case Put():
                self.items = _including(self.items, action.item)
                self.containers = _including(self.containers, action.container)
                self._perform(
                    action,
                    {
                        container_fact(action.item): action.container,
                        room_fact(action.item): action.room,
                        room_fact(action.container): action.room,
                    },
                )
            case Change():
                self.items = _including(self.items, action.item)
                state = Fact("state", action.item, action.state.name)
                if action.state.visible:
                    self.visible_states += (state,)
                self._perform(action, {state: True, room_fact(action.item): self.room_of(action.actor)})
            case Tell():
                self.people = _including(self.people, action.listener)
                self.people = _including(self.people, action.secret_witness)
                if action.fact.aspect == "topic":  # words move nothing, and may be out of date
                    self.world[action.fact] = True
                self._show({action.fact: action.value}, *self.witnesses(action))

    def _perform(self, action: Modifiable, facts: Facts) -> None:
        self.people = _including(self.people, action.secret_witness)
        self.world.update(facts)
        self._show(facts, *self.witnesses(action))

    def _depart(self, person: str, taken_along: Facts) -> None:
        """Those left behind see that the person has gone, but not where."""
        present = self.people_in(self.room_of(person))
        facts = {room_fact(person): None, **taken_along}
        self.world.update(facts)
        self._show(facts, present, present)

    def _arrive(self, person: str, room: str) -> None:
        self.world[room_fact(person)] = room
        present = self.people_in(room)
        in_view: Facts = {
            room_fact(name): room for name in (*present, *self.containers) if self.room_of(name) == room
        }
        for item in self.items:
            if self.room_of(item) == room and not self.container_of(item):
                in_view[room_fact(item)] = room
                in_view[container_fact(item)] = None
                in_view.update((state, True) for state in self.visible_states if state.subject == item)
            else:
                self._notice_absence(item, room, person, present)
        self._show(in_view, present, present)

    def _notice_absence(self, item: str, room: str, newcomer: str, present: Sequence[str]) -> None:
        """A newcomer who expected the item to lie in the open here sees that it does not.

        Each onlooker updates their own idea of what the newcomer expected.
        """
        for onlooker in present:
            mind = (newcomer,) if onlooker == newcomer else (onlooker, newcomer)
            facts = self.minds.get(mind, {})
            if facts.get(room_fact(item)) == room and not facts.get(container_fact(item)):
                facts[room_fact(item)] = None

    def _show(self, facts: Mapping[Fact, Value], real: Sequence[str], apparent: Sequence[str]) -> None:
        """Each real witness learns the facts, and believes that each apparent witness has learned them."""
        for witness in real:
            self.minds.setdefault((witness,), {}).update(facts)
            for other in apparent:
                if other != witness:
                    self.minds.setdefault((witness, other), {}).update(facts)


def _including(names: tuple[str, ...], name: str | None) -> tuple[str, ...]:
    if name is None or name in names:
        return names
    return (*names, name)
