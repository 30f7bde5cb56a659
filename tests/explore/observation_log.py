"""A second formulation of who believes what, which imports nothing from the package.

It keeps no beliefs. It simulates the world and logs observations, each with its real and apparent witnesses.
A's belief replays those that A really witnessed; A's idea of B, those among them where B was an apparent one.

A step is a tuple, whose modifiers are None when absent:
    ("enter", who, room)                  ("leave", who, room)             ("carry", who, thing, room)
    ("put", who, thing, box, spy, dreamer)
    ("change", who, thing, state, spy, dreamer)
    ("tell", who, listener or None, key, value, spy, dreamer)
"""

from typing import NamedTuple


class Universe(NamedTuple):
    people: tuple
    rooms: tuple
    things: tuple
    boxes: tuple
    visible_states: tuple
    hidden_states: tuple
    topics: tuple


class Observation(NamedTuple):
    real: frozenset
    apparent: frozenset
    shown: tuple = ()  # (key, value) pairs
    not_shown: tuple = ()  # (newcomer, thing, room): what entering failed to show


class Log:
    def __init__(self, universe, world=(), observations=()):
        self.universe = universe
        self.world = dict(world)
        self.observations = list(observations)

    def view(self, holder, about=None):
        """`holder`'s beliefs, or their idea of those of `about`."""
        picture = {}
        for real, apparent, shown, not_shown in self.observations:
            if holder in real and (about is None or about in apparent):
                picture.update(shown)
                for newcomer, thing, room in not_shown:
                    expected = picture.get(("room", thing)) == room and not picture.get(("container", thing))
                    if expected and newcomer == (about or holder):
                        del picture["room", thing]
        return {key: value for key, value in picture.items() if value}

    def after(self, step):
        log = Log(self.universe, self.world, self.observations)
        getattr(log, f"_{step[0]}")(*step[1:])
        return log

    def possible_steps(self):
        """Every step whose preconditions hold, with every choice of modifiers."""
        universe, world = self.universe, self.world
        for who in universe.people:
            here = world.get(("room", who))
            company = self._company(who)
            yield from (("leave" if room == here else "enter", who, room) for room in universe.rooms)
            for thing in universe.things:
                if not here or world.get(("room", thing), here) != here:
                    continue
                if ("room", thing) in world:
                    yield from (("carry", who, thing, room) for room in universe.rooms if room != here)
                for box in universe.boxes:
                    if world.get(("room", box), here) == here and world.get(("container", thing)) != box:
                        yield from self._modified(("put", who, thing, box), company)
                for state in universe.visible_states + universe.hidden_states:
                    if ("state", thing, state) not in world:
                        yield from self._modified(("change", who, thing, state), company)
            mine = self.view(who)
            sayable = [(("topic", topic), True) for topic in universe.topics]
            sayable += [(k, v) for k, v in mine.items() if k[0] in ("room", "container") and world[k] == v]
            for listener in universe.people:
                if listener != who:
                    theirs = self.view(who, listener)
                    for key, value in sayable:
                        if theirs.get(key) != value:
                            yield from self._modified(("tell", who, listener, key, value), {who, listener})
            if len(company) > 1:
                for key, value in sayable:
                    yield from self._modified(("tell", who, None, key, value), company)

    def _modified(self, step, audience):
        spies = [person for person in self.universe.people if person not in audience]
        dreamers = [person for person in self.universe.people if person in audience and person != step[1]]
        return [(*step, spy, dreamer) for spy in [None, *spies] for dreamer in [None, *dreamers]]

    def _company(self, who):
        here = self.world.get(("room", who))
        return frozenset(p for p in self.universe.people if here and self.world.get(("room", p)) == here)

    def _observe(self, audience, shown, spy=None, dreamer=None, not_shown=()):
        real = frozenset({*audience, spy} - {None, dreamer})
        self.observations.append(Observation(real, frozenset(audience), tuple(shown), tuple(not_shown)))

    def _happen(self, who, changes, spy=None, dreamer=None):
        self._observe(self._company(who), changes.items(), spy, dreamer)
        self.world.update(changes)

    def _leave(self, who, room):
        self._happen(who, {("room", who): None})

    def _enter(self, who, room):
        self._leave(who, None)
        self.world["room", who] = room
        covered = {thing for thing in self.universe.things if self.world.get(("container", thing))}
        seen = [k[1] for k, v in self.world.items() if k[0] == "room" and v == room and k[1] not in covered]
        shown = [(("room", name), room) for name in seen]
        missing = []
        for thing in self.universe.things:
            if thing in seen:
                marks = [("state", thing, state) for state in self.universe.visible_states]
                shown += [(("container", thing), None), *((m, True) for m in marks if m in self.world)]
            else:
                missing.append((who, thing, room))
        self._observe(self._company(who), shown, not_shown=missing)

    def _carry(self, who, thing, room):
        self._happen(who, {("room", thing): None, ("container", thing): None})
        self.world["room", thing] = room
        self._enter(who, room)

    def _put(self, who, thing, box, spy, dreamer):
        here = self.world["room", who]
        self._happen(
            who, {("container", thing): box, ("room", thing): here, ("room", box): here}, spy, dreamer
        )

    def _change(self, who, thing, state, spy, dreamer):
        here = self.world["room", who]
        self._happen(who, {("state", thing, state): True, ("room", thing): here}, spy, dreamer)

    def _tell(self, who, listener, key, value, spy, dreamer):
        self.world.setdefault(key, value)
        self._observe({who, listener} if listener else self._company(who), [(key, value)], spy, dreamer)
