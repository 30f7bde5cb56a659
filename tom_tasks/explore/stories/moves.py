"""The actions that may come next in a story.

Beyond the paper's preconditions, this leaves out actions after which a careful reader could dispute a label.
"""

from dataclasses import replace

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.settings import ActionSet, Kind
from tom_tasks.explore.stories.vocabulary import Cast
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
)
from tom_tasks.yaml.exploretom.world.tracker import Mind, Tracker

_TOLD_ASPECTS = {"tell_place": ("room", "container"), "tell_topic": ("topic",)}


def propose(kind: Kind, tracker: Tracker, cast: Cast, allowed: ActionSet, draws: Draws) -> Action | None:
    """Draws an action of this kind whose preconditions hold. Returns None if this draw finds none."""
    if kind == "enter":
        return _entering(tracker, cast, draws)
    if kind in ("tell_place", "tell_topic"):
        return _telling(kind, tracker, cast, allowed, draws)
    # Anyone who is in a room can leave it. To handle the item, one must be in its room, if it has one yet.
    needed_room = None if kind == "leave" else tracker.room_of(cast.item)
    able = []
    for person in tracker.people:
        room = tracker.room_of(person)
        if room and needed_room in (None, room):
            able.append((person, room))
    if not able:
        return None
    actor, here = draws.one(able)
    if kind == "leave":
        return Leave(actor, here)
    return _handling(kind, actor, here, tracker, cast, draws)


def with_modifiers(action: Modifiable, tracker: Tracker, cast: Cast, draws: Draws) -> Modifiable:
    """Adds a secret witness, a distracted person or both, where there is someone to play the part."""
    audience = tracker.audience(action)
    outsiders = [person for person in cast.people if person not in audience]
    onlookers = [person for person in audience if person != action.actor]
    if isinstance(action, Change) and action.state.visible:
        onlookers = []  # they would see the change as soon as they looked up
    wants_secret, wants_distracted = draws.one(((True, False), (False, True), (True, True)))
    # If nobody can play the part that was drawn, the other part is used.
    secret_witness = distracted = None
    if outsiders and (wants_secret or not onlookers):
        secret_witness = draws.one(outsiders)
    if onlookers and (wants_distracted or not outsiders):
        distracted = draws.one(onlookers)
    return replace(action, secret_witness=secret_witness, distracted=distracted)


def gives_away_more(action: Action, tracker: Tracker) -> bool:
    """Whether watching this would show someone something that the tracker's rules do not credit them with."""
    if not isinstance(action, Put | Carry | Change):
        return False
    on_show = list(tracker.visible_states)
    if isinstance(action, Change) and tracker.container_of(action.item):
        if action.state.visible:
            return True  # the text would not say whether it is out of sight again
        on_show.append(Fact("container", action.item))
    if not on_show:
        return False
    if isinstance(action, Carry):
        real = apparent = tracker.people_in(tracker.room_of(action.actor))
    else:
        real, apparent = tracker.witnesses(action)
    minds: list[Mind] = [(witness,) for witness in real]
    minds += [(witness, other) for witness in real for other in apparent if other != witness]
    return any(tracker.belief(mind, fact) != tracker.world[fact] for fact in on_show for mind in minds)


def reads_oddly(action: Action, tracker: Tracker) -> bool:
    """Whether it tells of someone who speaks or hears it, or handles an object that its actor could not find."""
    if isinstance(action, Tell):
        return action.fact.subject in (*tracker.audience(action), action.secret_witness)
    if isinstance(action, Put | Carry | Change):
        where = Fact("container", action.item)
        return tracker.belief((action.actor,), where) != tracker.world.get(where)
    return False


def _entering(tracker: Tracker, cast: Cast, draws: Draws) -> Enter | None:
    entries = [
        (person, room) for person in cast.people for room in cast.rooms if room != tracker.room_of(person)
    ]
    # Newcomers are listed twice, or most stories would run out of sentences before everyone appears.
    entries += [(person, room) for person, room in entries if person not in tracker.people]
    if not entries:
        return None
    person, room = draws.one(entries)
    return Enter(person, room)


def _handling(kind: Kind, actor: str, here: str, tracker: Tracker, cast: Cast, draws: Draws) -> Action | None:
    """Draws an action that puts, changes or carries the story's item."""
    item = cast.item
    holder = tracker.container_of(item)
    if kind == "put":
        free = [
            container
            for container in cast.containers
            if container != holder and tracker.room_of(container) in (None, here)
        ]
        return Put(actor, item, draws.one(free), here) if free else None
    if kind == "change":
        new = [state for state in cast.states if Fact("state", item, state.name) not in tracker.world]
        return Change(actor, item, draws.one(new))
    elsewhere = [room for room in cast.rooms if room != here]
    if not elsewhere or not tracker.room_of(item):
        return None
    return Carry(actor, item, draws.one(elsewhere), holder)


def _telling(kind: Kind, tracker: Tracker, cast: Cast, allowed: ActionSet, draws: Draws) -> Tell | None:
    """Draws a telling of something true that the teller believes, and takes to be news to a hearer."""
    teller = draws.one(cast.people)
    listeners: list[str | None] = []
    if allowed.aloud:
        listeners.append(None)  # the whole room
    if allowed.private:
        listeners += [person for person in cast.people if person != teller]
    listener = draws.one(listeners)
    company = [person for person in tracker.people_in(tracker.room_of(teller)) if person != teller]
    hearers = [listener] if listener else company
    if not hearers:
        return None
    believed = tracker.minds.get((teller,), {})
    sayable = [
        (fact, value)
        for fact, value in believed.items()
        if value and fact.aspect in _TOLD_ASPECTS[kind] and tracker.world[fact] == value
    ]
    if kind == "tell_topic":
        new_topic = next(topic for topic in cast.topics if Fact("topic", topic) not in tracker.world)
        sayable.append((Fact("topic", new_topic), True))
    news = [
        (fact, value)
        for fact, value in sayable
        if any(fact.subject != other and tracker.belief((teller, other), fact) != value for other in hearers)
    ]
    if not news:
        return None
    fact, value = draws.one(news)
    return Tell(teller, listener, fact, value, about_person=fact.subject in cast.people)
