"""A story's questions. Every answer comes from the tracker, never from a model."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from tom_tasks.yaml.exploretom.world import wording
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Fact, Put
from tom_tasks.yaml.exploretom.world.story import Handling, Story
from tom_tasks.yaml.exploretom.world.tracker import Mind, Tracker, Value


class Question(NamedTuple):
    text: str
    answer: str
    candidates: tuple[str, ...]  # the possible answers that the story or the question names
    fact: Fact
    mind: Mind  # empty for a factual question
    relation: str  # the release's name for what is asked
    interesting: bool

    @property
    def order(self) -> int:
        return len(self.mind) or -1

    def answer_for(self, belief: Value) -> str | None:
        """Returns the answer that follows from this belief, or None if it is no idea of a place."""
        if self.fact.aspect in ("room", "container"):
            return str(belief) if belief else None
        return self.candidates[0 if belief else 1]


def ask(story: Story) -> list[Question]:
    """The questions worth asking: those with a choice of answers, and one right answer."""
    questions = list(factual_questions(story))
    for fact in story.tracker.world:
        if fact.subject not in story.tracker.people and len(story.places(fact)) != 1:
            questions += belief_questions(story, fact, skip_torn=True)
    return [question for question in questions if len(question.candidates) > 1]


def belief_questions(story: Story, fact: Fact, *, skip_torn: bool = False) -> list[Question]:
    """Returns the first- and second-order questions on a fact.

    Nobody is asked about a place of which they have no idea. `skip_torn` also leaves out those whose
    beliefs about the object's room and its container contradict each other.
    """
    tracker = story.tracker
    is_place = fact.aspect in ("room", "container")
    minds: list[Mind] = []
    if fact.aspect != "room":  # a room is asked about only at the second order
        minds += [(person,) for person in tracker.people]
    minds += permutations(tracker.people, 2)
    beliefs = {mind: tracker.belief(mind, fact) for mind in minds}
    if is_place:
        beliefs = {
            mind: place
            for mind, place in beliefs.items()
            if place and not (skip_torn and _is_torn(tracker, mind, fact.subject))
        }
    interesting = len(set(beliefs.values())) > 1
    places = story.places(fact)
    questions = []
    for mind, belief in beliefs.items():
        if is_place:
            candidates = places
            answer = str(belief)
        else:
            candidates = wording.closed_answers(mind, fact)
            answer = candidates[0] if belief else candidates[1]
        text = wording.belief_question(mind, fact)
        relation = _relation(tracker, mind, fact, belief)
        questions.append(Question(text, answer, candidates, fact, mind, relation, interesting))
    return questions


def factual_questions(story: Story) -> Iterator[Question]:
    """Where each object was at first, is now, and was before each move that a question can single out."""
    for item in story.tracker.items:
        handlings = [handling for handling in story.handlings if handling.action.item == item]
        yield from _place_questions(story, Fact("container", item), handlings)
        if any(isinstance(handling.action, Carry) for handling in handlings):
            yield from _place_questions(story, Fact("room", item), handlings)


def _place_questions(story: Story, fact: Fact, handlings: list[Handling]) -> Iterator[Question]:
    """Yields the factual questions on one object's container, or on its room."""

    def place_before(handling: Handling) -> str | None:
        return handling.room if fact.aspect == "room" else handling.container

    now = story.tracker.world.get(fact)
    # The object's first place is where its first handling left it.
    first = place_before(handlings[1]) if len(handlings) > 1 else now
    asked = [
        (wording.beginning_question(fact), first, "memory"),
        (wording.now_question(fact), now, "ground_truth"),
    ]
    moves = [handling for handling in handlings if not isinstance(handling.action, Change)]
    # Moves are compared without their "leaving ..." part, since one's clause may be the start of another's.
    gists = [wording.clause(move.action).partition(", leaving ")[0] for move in moves]
    for move, gist in zip(moves, gists, strict=True):
        if gists.count(gist) > 1:
            continue  # a question could not say which of these moves it means
        if fact.aspect == "room" and isinstance(move.action, Put):
            continue
        text = wording.before_question(fact, wording.clause(move.action))
        asked.append((text, place_before(move), "memory_before_event"))
    for text, place, when in asked:
        if place:
            relation = f"{when}-{fact.aspect}_location"
            # The release flags every factual question as interesting; its scorer sets them apart.
            yield Question(text, str(place), story.places(fact), fact, (), relation, interesting=True)


def _is_torn(tracker: Tracker, mind: Mind, item: str) -> bool:
    """Hearsay can put an object in one room and in another room's container: no answer is then right."""
    container = tracker.belief(mind, Fact("container", item))
    if not container:
        return False
    return tracker.belief(mind, Fact("room", item)) not in (None, tracker.room_of(str(container)))


def _relation(tracker: Tracker, mind: Mind, fact: Fact, belief: Value) -> str:
    """Returns the release's name for what is asked. Its suffix says whether the belief is true."""
    if fact.aspect == "state":
        return f"<state_update> {fact.state}"
    if fact.aspect == "topic":
        return f"<knowledge>-{belief == tracker.belief(mind[-1:], fact)}"
    return f"{fact.aspect}_location-{belief == tracker.world.get(fact)}"
