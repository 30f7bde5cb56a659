"""What can happen in a story, and the facts that it can change."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

Aspect = Literal["room", "container", "state", "topic"]


class Fact(NamedTuple):
    """Something that has a value: a place's name, or True for a state or a topic."""

    aspect: Aspect
    subject: str
    state: str = ""


# Cached, as building these tuples is otherwise a fifth of the cost of sampling.
@lru_cache(maxsize=4096)
def room_fact(name: str) -> Fact:
    return Fact("room", name)


@lru_cache(maxsize=4096)
def container_fact(item: str) -> Fact:
    return Fact("container", item)


class State(NamedTuple):
    name: str  # completes "the lamp ..."
    deed: str  # completes "Ann ...", with {} for the object
    visible: bool


@dataclass(frozen=True)
class Action:
    actor: str


@dataclass(frozen=True)
class Enter(Action):
    room: str


@dataclass(frozen=True)
class Leave(Action):
    room: str


@dataclass(frozen=True)
class Carry(Action):
    item: str
    room: str
    left_behind: str | None = None  # the container that the sentence names


@dataclass(frozen=True, kw_only=True)
class Modifiable(Action):
    secret_witness: str | None = None
    distracted: str | None = None


@dataclass(frozen=True)
class Put(Modifiable):
    item: str
    container: str
    room: str


@dataclass(frozen=True)
class Change(Modifiable):
    item: str
    state: State


@dataclass(frozen=True)
class Tell(Modifiable):
    listener: str | None  # None: the whole room
    fact: Fact
    value: str | bool
    about_person: bool = False
