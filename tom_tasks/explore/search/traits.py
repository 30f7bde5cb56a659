"""What the tracker knows of a question that may bear on whether a model gets it right. No name is among it."""

from typing import NamedTuple

from tom_tasks.explore.stories.trials import Quiz
from tom_tasks.yaml.exploretom.world.actions import Action, Fact, Modifiable, Tell
from tom_tasks.yaml.exploretom.world.questions import Question
from tom_tasks.yaml.exploretom.world.shortcuts import Shortcuts
from tom_tasks.yaml.exploretom.world.story import Story
from tom_tasks.yaml.exploretom.world.tracker import Tracker

Traits = tuple[str, ...]


class _Event(NamedTuple):
    """An action that set a fact, or told it."""

    action: Action
    audience: list[str]
    actions_after: int


def traits_of(quiz: Quiz) -> list[Traits]:
    """One entry for each question."""
    story = quiz.draft.story
    rules, events = Shortcuts(story), _events(story)
    length = f"sentences={len(story.sentences) // 4}"
    return [(length, *_traits(question, rules, events[question.fact])) for question in quiz.questions]


def _traits(question: Question, rules: Shortcuts, events: list[_Event]) -> Traits:
    fact, mind, last = question.fact, question.mind, events[-1]
    order, kind = f"order={question.order}", f"{fact.aspect}, order={question.order}"
    found = [
        order,
        fact.aspect,
        kind,
        f"events={min(len(events), 3)}",
        f"back={min(last.actions_after // 2, 4)}",
    ]
    found += [f"last={_manner(last.action)}"]
    answer = f"answer={min(question.candidates.index(question.answer), 2)}"
    found += [answer, f"{kind}, {answer}"]
    if not mind:
        return (*found, question.relation)
    missed = [
        f"misses {rule.__name__}"
        for rule in (
            rules.true_state,
            rules.name_matching,
            rules.without_modifiers,
            rules.inner_belief,
            rules.outer_belief,
        )
        if question.answer_for(rule(mind, fact)) != question.answer
    ]
    parts = [
        f"{who} {_part(person, last)}" for who, person in zip(("inner", "outer"), mind[::-1], strict=False)
    ]
    parts += sorted({f"ever {_part(person, event)}" for person in mind for event in events})
    return (*found, *missed, *parts, *(f"{order}, {trait}" for trait in missed))


def _events(story: Story) -> dict[Fact, list[_Event]]:
    events: dict[Fact, list[_Event]] = {}
    tracker = Tracker()
    for at, action in enumerate(story.actions, 1):
        before = tracker.world.copy()
        tracker.apply(action)
        facts = [fact for fact, value in tracker.world.items() if before.get(fact) != value]
        if isinstance(action, Modifiable):
            audience = tracker.audience(action)
        else:
            audience = tracker.people_in(tracker.room_of(action.actor))
        for fact in [action.fact] if isinstance(action, Tell) else facts:
            events.setdefault(fact, []).append(_Event(action, audience, len(story.actions) - at))
    return events


def _manner(action: Action) -> str:
    if isinstance(action, Tell):
        return "told privately" if action.listener else "told aloud"
    return type(action).__name__


def _part(person: str, event: _Event) -> str:
    """How someone saw the event, or missed it."""
    action = event.action
    if isinstance(action, Modifiable) and person in (action.secret_witness, action.distracted):
        return "secret witness" if person == action.secret_witness else "distracted"
    return "actor" if person == action.actor else "present" if person in event.audience else "absent"
