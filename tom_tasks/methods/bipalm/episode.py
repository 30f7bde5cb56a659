"""Parses a whole question. It is given the text alone, never the answer or the question's type."""

import re
from typing import NamedTuple

from tom_tasks.methods.bipalm.actions import Action, parse_actions
from tom_tasks.methods.bipalm.apartment import Apartment, Place, parse_apartment
from tom_tasks.methods.bipalm.vocabulary import Unparsable, terms

PARTS = re.compile(r"(.*)Actions taken by \w+:(.*)Question:(.*?)\(a\)(.*)\(b\)(.*)", re.S)


class Hypothesis(NamedTuple):
    goal: str
    not_in: list[Place]  # where the question says that she thinks it is not


class Episode(NamedTuple):
    apartment: Apartment
    start_room: str
    actions: list[Action]
    hypotheses: list[Hypothesis]  # the two goals, or a belief question's one
    asked_places: list[Place]  # for a belief question; several if its name fits several
    affirmative: str  # the letter that says `is inside`, for a belief question


def parse_episode(text: str) -> Episode:
    parts = PARTS.fullmatch(text)
    if parts is None:
        raise Unparsable("the apartment, the actions or an option is missing")
    apartment = parse_apartment(parts[1])
    start_room, actions = parse_actions(parts[2], apartment)
    condition, first, second = (part.lower() for part in parts.groups()[2:])
    if "thinks that" in first:
        if (" not " in first) == (" not " in second):
            raise Unparsable("the two beliefs are not opposites")
        # `the cabinet` is the one that she is going to, if it fits that one.
        places = _places(first, apartment)
        places = [place for place in places if place is actions[-1].target] or places
        goal = Hypothesis(_object(condition), [])
        affirmative = "b" if " not " in first else "a"
        return Episode(apartment, start_room, actions, [goal], places, affirmative)
    denied = {_object(condition): _places(condition, apartment)} if "isn't" in condition else {}
    goals = [Hypothesis(goal, denied.get(goal, [])) for goal in (_object(first), _object(second))]
    return Episode(apartment, start_room, actions, goals, asked_places=[], affirmative="")


def _object(text: str) -> str:
    if names := [term.name for term in terms(text) if term.sort == "object"]:
        return names[0]
    raise Unparsable(f"no known object in {text.strip()!r}")


def _places(text: str, apartment: Apartment) -> list[Place]:
    named = [term for term in terms(text) if term.sort in ("ordinal", "container", "surface")]
    places = apartment.find(named[0], room="") if named else []
    if not places:
        raise Unparsable(f"no known place in {text.strip()!r}")
    return places
