"""Parses the description of an apartment: its places, and what each holds."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from tom_tasks.methods.bipalm.vocabulary import ORDINALS, Term, Unparsable, terms

LIST_GAP = re.compile(
    r"(?:[ ,]|\b(?:and|as well as|along with|the|an?|another|single|pieces? of"
    r"|one|two|three|four|five|six|seven|eight)\b)*"
)
# `... a book rests on the sofa`: what stands between objects and the place that follows them.
LIES_IN = re.compile(
    r"(?: (?:is|are|can be|\w+ing|rests?|sits?|lies|placed|stored|found|displayed|located|arranged|set))*"
    r" (?:on|in|inside|adorns?) (?:one of )?(?:the|one|another|a) "
)
# Bare, these words mean a particular piece of furniture in these rooms.
ROOM_BOUND = {("kitchen", "cabinet"), ("bathroom", "cabinet"), ("kitchen", "table")}
CABINET_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}
NUMBERED = list(ORDINALS.values())


@dataclass(eq=False)
class Place:
    name: str
    room: str
    is_container: bool
    contents: set[str] = field(default_factory=set)


class Apartment:
    def __init__(self) -> None:
        self.places: list[Place] = []

    def label(self, place: Place) -> str:
        """Its name, with its room where two rooms have one."""
        twins = sum(other.name == place.name for other in self.places)
        return f"{place.room} {place.name}" if twins > 1 else place.name

    def find(self, term: Term, room: str) -> list[Place]:
        """The places that a term may mean to somebody in `room`."""
        name = _place_name(term, room)
        named = [place for place in self.places if place.name == name]
        if not named and name == "bathroomcabinet":
            named = [place for place in self.places if place.name == "cabinet"]
        return [place for place in named if place.room == room] or named

    def add(self, term: Term, room: str) -> list[Place]:
        """Returns the places that the term names in `room`, after adding one if there is none yet."""
        name = _place_name(term, room)
        if name == "kitchencabinet":  # the cabinets in general; each is known by its number
            return []
        if name == "table":
            name = "coffeetable"
        here = [place for place in self.places if (place.name, place.room) == (name, room)]
        if here:
            return here
        place = Place(name, room, is_container=term.sort != "surface")
        self.places.append(place)
        return [place]


def _place_name(term: Term, room: str) -> str:
    if term.sort == "ordinal":
        return f"{term.name} kitchencabinet"
    return room + term.name if (room, term.name) in ROOM_BOUND else term.name


def parse_apartment(text: str) -> Apartment:
    apartment = Apartment()
    room = ""
    for sentence in text.lower().split("."):
        found = list(terms(sentence))
        rooms = [term.name for term in found if term.sort == "room"]
        if len(set(rooms)) > 2:
            continue  # the opening list of rooms
        if rooms:
            room = rooms[0]
        elif "bathroom cabinet" in sentence:
            room = "bathroom"
        if found and not room:
            raise Unparsable("furniture is described before any room")
        if room == "kitchen" and (count := re.search(r"(\w+) (?:kitchen )?cabinets", sentence)):
            for name in NUMBERED[: CABINET_COUNTS.get(count[1], 0)]:
                apartment.add(Term("ordinal", name, 0, 0), room)
        _furnish(apartment, room, sentence, [term for term in found if term.sort != "room"])
    if not apartment.places:
        raise Unparsable("no furniture is described")
    return apartment


def _furnish(apartment: Apartment, room: str, sentence: str, found: list[Term]) -> None:
    """Adds the sentence's places to the apartment, and puts each of its objects into the place that holds it."""
    runs = _runs(sentence, found)
    places = [[] if run[0].sort == "object" else _places(apartment, room, sentence, run) for run in runs]
    for index, run in enumerate(runs):
        if run[0].sort != "object":
            continue
        if not apartment.places:
            raise Unparsable("objects are described before any furniture")
        for term, holders in zip(run, _holders(sentence, runs, places, index), strict=True):
            # Objects for which the sentence names no place are in the place that was added last.
            for place in holders or [apartment.places[-1]]:
                place.contents.add(term.name)


def _holders(
    sentence: str, runs: list[list[Term]], places: list[list[Place]], index: int
) -> list[list[Place]]:
    """Returns, for each object of `runs[index]`, the places that hold it. `places` has each run's places."""
    run = runs[index]
    earlier = next((named for named in reversed(places[:index]) if named), [])
    link = None
    if index + 1 < len(runs) and places[index + 1]:
        link = LIES_IN.fullmatch(sentence, run[-1].end, runs[index + 1][0].start)
    if not link:
        if "respectively" in sentence[run[-1].end :][:16] and len(earlier) == len(run):
            return [[place] for place in earlier]
        return [earlier] * len(run)

    # The objects lie in the place that follows them. But in `the fridge holds a plate, and a salmon is
    # in the stove`, those before the last `, and` belong to the earlier place.
    lead = sentence[runs[index - 1][-1].end : run[0].start] if index > 0 else ""
    has_earlier_verb = re.search(r"contain|hold|hous|store", lead)
    has_own_verb = re.search(r" (?:is|are|can be|rests?|sits?|lies) ", link[0])
    split = 0
    if has_earlier_verb and has_own_verb:
        for position, (left, right) in enumerate(pairwise(run), 1):
            if ", and" in sentence[left.end : right.start]:
                split = position
    later = places[index + 1][:1]
    return [earlier if position < split else later for position in range(len(run))]


def _places(apartment: Apartment, room: str, sentence: str, run: list[Term]) -> list[Place]:
    """Registers a run of places, and returns those that the words after it speak of."""
    named = [place for term in run for place in apartment.add(term, room)]
    rest = sentence[run[-1].end :]
    plural = r"(?:,? from (?:the )?left(?: to right)?)?,? (?:each|both|all|contain|hold|house|have)\b"
    return named if re.match(plural, rest) else named[-1:]


def _runs(sentence: str, found: list[Term]) -> list[list[Term]]:
    """Splits the terms into runs: objects that are listed together, or places that are."""
    runs: list[list[Term]] = []
    for term in found:
        last = runs[-1][-1] if runs else None
        alike = last and (last.sort == "object") == (term.sort == "object")
        if last and alike and LIST_GAP.fullmatch(sentence, last.end, term.start):
            runs[-1].append(term)
        else:
            runs.append([term])
    return runs
