"""Parses what the person does, spelling out what the text abbreviates."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tom_tasks.methods.bipalm.apartment import LIST_GAP, Apartment, Place
from tom_tasks.methods.bipalm.vocabulary import Term, Unparsable, terms

VERB = re.compile(
    r"(?P<about_to>(?:about|prepar\w+|poised|ready) to open|verge of opening)"
    r"|(?P<both>open\w* and (?:then )?(?:clos|shut)\w*|repeat\w*(?: \w+){1,3}?(?= with|[.,])|do\w* the same)"
    r"|(?P<open>\bopen)\w*|(?P<close>\b(?:clos(?:e|es|ed|ing)|shuts?|shutting|seals|secures)\b)"
)
# A verb before these acts on what the text names next; any other, on what it named last.
BEFORE_ITS_OBJECT = re.compile(r"(?: (?:with|for|up|on))? (?:the|an?|another|both the) ")


class Action(NamedTuple):
    verb: Literal["walktowards", "open", "close"]
    target: Place | str  # a place, or the name of a room or of an object


@dataclass
class _Visit:
    target: Place | str
    opened: bool = False
    closed: bool = False

    def apply(self, verb: str) -> None:
        """`verb` names a group of `VERB`. As for the authors, being about to open a place changes nothing."""
        if verb in ("open", "close", "both"):
            self.opened = True
        if verb in ("close", "both"):
            self.closed = True


def parse_actions(text: str, apartment: Apartment) -> tuple[str, list[Action]]:
    """Returns the room where the person starts, and what they do."""
    text = text.lower()
    found = _without_repeats(text, list(terms(text)))
    if not found or found[0].sort != "room":
        raise Unparsable("the first room is not named")
    room = start = found[0].name
    visits: list[_Visit] = []
    group: list[_Visit] = []  # the visits that were last listed together, on which a later verb acts
    pending_verb = ""  # a verb that came before its objects
    previous_end = found[0].end
    events: list[Term | re.Match[str]] = [*VERB.finditer(text), *found[1:]]
    for event in sorted(events, key=_position):
        if not isinstance(event, Term):
            verb = str(event.lastgroup)
            if BEFORE_ITS_OBJECT.match(text, event.end()):
                pending_verb = verb
                group = []
            else:
                pending_verb = ""
                for visit in group:
                    visit.apply(verb)
        elif event.sort == "room":
            if event.name != room:
                visits.append(_Visit(event.name))
            room = event.name
        else:
            gap = re.sub(r"\b(?:then|finally|followed by|lastly)\b", "", text[previous_end : event.start])
            if group and not LIST_GAP.fullmatch(gap):
                # In `opens and closes it, as well as the stove`, the stove gets the same.
                gets_the_same = group[-1].closed and gap.endswith("as well as the ")
                pending_verb = "both" if gets_the_same else ""
                group = []
            target = event.name if event.sort == "object" else _place(text, event, room, apartment)
            # `walks to the stove and opens the stove` is one visit.
            if not (visits and visits[-1].target is target and not visits[-1].closed):
                visits.append(_Visit(target))
            group.append(visits[-1])
            visits[-1].apply(pending_verb)
            if isinstance(target, Place):
                room = target.room
            previous_end = event.end
    if not visits:
        raise Unparsable("no action is described")
    return start, [action for visit in visits for action in _spelled_out(visit)]


def _position(event: Term | re.Match[str]) -> int:
    return event.start if isinstance(event, Term) else event.start()


def _without_repeats(text: str, found: list[Term]) -> list[Term]:
    """Drops the terms that name no new place.

    In `the second kitchen cabinet` the ordinal names the place, and in `a desk in the bedroom` the desk does.
    The adverb `first` names none, and `each cabinet` only refers back.
    """
    kept = []
    for before, term in zip([None, *found], found, strict=False):
        gap = text[before.end : term.start] if before else ""
        numbered = before and before.sort == "ordinal" and term.name.endswith("cabinet") and gap == " "
        locates = before and before.sort != "room" and term.sort == "room" and gap == " in the "
        adverb = term.name == "1st" and not text.endswith(("the ", ", ", "and "), 0, term.start)
        recalls = text.endswith("each ", 0, term.start)
        if not (numbered or locates or adverb or recalls):
            kept.append(term)
    return kept


def _place(text: str, term: Term, room: str, apartment: Apartment) -> Place:
    if text.startswith(" in the ", term.end):
        following = terms(text[term.end : term.end + 20])
        room = next((other.name for other in following if other.sort == "room"), room)
    places = apartment.find(term, room)
    if len(places) != 1:
        raise Unparsable(f"{text[term.start : term.end]!r} fits {len(places)} places")
    return places[0]


def _spelled_out(visit: _Visit) -> list[Action]:
    actions = [Action("walktowards", visit.target)]
    if isinstance(visit.target, Place) and visit.target.is_container:
        if visit.opened:
            actions.append(Action("open", visit.target))
        if visit.closed:
            actions.append(Action("close", visit.target))
    return actions
