"""A story's text back into actions: the inverse of `wording`, tolerant of the release's slips."""

import re
from dataclasses import replace

from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import (
    Action,
    Carry,
    Change,
    Enter,
    Fact,
    Leave,
    Modifiable,
    Put,
    State,
    Tell,
)
from tom_tasks.yaml.exploretom.world.states import STATES

_NAME = r"[A-Z][a-z]+"
_TOLD = rf"({_NAME}) told (?:privately to ({_NAME})|out loud)"


def split_sentences(text: str) -> list[str]:
    """Some released state changes lack a full stop, so a known opening also starts a sentence."""
    actors = set(re.findall(rf"({_NAME}) (?:entered the|left the|told)", text))
    openings = "|".join([wording.MEANWHILE, *(f"{actor} " for actor in sorted(actors))])
    not_inside_a_template = r"(?<! to)(?<! that)(?<!,)"
    parts = re.split(rf"\.['\"]? (?={_NAME} )|{not_inside_a_template} (?={openings})", text)
    return [part.removesuffix(".") for part in parts]


def parse(text: str, item: str) -> list[Action]:
    """Returns the story's actions.

    A sentence that fits no template and no known deed is taken for an invisible change to the story's `item`.
    """
    rooms = set(re.findall(r"(?:entered|left|located in) the ([^.]+)", text))
    actions: list[Action] = []
    for sentence in split_sentences(text):
        if sentence.startswith(wording.MEANWHILE) and actions and isinstance(actions[-1], Modifiable):
            secret = re.search(rf"({_NAME}){re.escape(wording.SECRETLY)}", sentence)
            distracted = re.search(rf"({_NAME}){re.escape(wording.DISTRACTEDLY)}", sentence)
            actions[-1] = replace(
                actions[-1],
                secret_witness=secret[1] if secret else None,
                distracted=distracted[1] if distracted else None,
            )
            continue
        action = _action(sentence, item, rooms)
        if isinstance(action, Carry):
            rooms.add(action.room)
        actions.append(action)
    return actions


def _action(sentence: str, item: str, rooms: set[str]) -> Action:
    if found := re.fullmatch(rf"({_NAME}) entered the (.+)", sentence):
        return Enter(*found.groups())
    if found := re.fullmatch(rf"({_NAME}) left the (.+)", sentence):
        return Leave(*found.groups())
    moved = rf"({_NAME}) moved the (.+?) to the (.+?)"
    if found := re.fullmatch(rf"{moved}, which is also located in the (.+)", sentence):
        return Put(*found.groups())
    if found := re.fullmatch(rf"{moved}(?:, leaving the (.+) in its original location)?", sentence):
        return Carry(*found.groups())
    if found := re.fullmatch(rf"{_TOLD} about (?:the )?(.+)", sentence):
        return Tell(found[1], found[2], Fact("topic", found[3]), True)
    if found := re.fullmatch(rf"{_TOLD} that (the )?(.+?) is in the (.+)", sentence):
        teller, listener, article, subject, place = found.groups()
        fact = Fact("room" if place in rooms else "container", subject)
        return Tell(teller, listener, fact, place, about_person=not article)
    actor, _, deed = sentence.partition(" ")
    for state in STATES:
        pattern = re.escape(state.deed).replace(re.escape("{}"), "(.+)")
        if found := re.fullmatch(pattern, deed):
            return Change(actor, found[1], state)
    return Change(actor, item, State(deed, deed.replace("{", "{{").replace("}", "}}"), visible=False))
