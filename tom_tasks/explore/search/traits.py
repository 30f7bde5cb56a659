"""The features of a question from which the error model predicts whether a model gets it right.

They come from the tracker, and never hold the name of a person, a place or an object.
"""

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
    """Returns the traits of each of the quiz's questions."""
    story = quiz.draft.story
    rules = Shortcuts(story)
    events = _events(story)
    length = f"sentences={len(story.sentences) // 4}"
    return [(length, *_traits(question, rules, events[question.fact])) for question in quiz.questions]


def _traits(question: Question, rules: Shortcuts, events: list[_Event]) -> Traits:
    fact, mind = question.fact, question.mind
    last = events[-1]
    order = f"order={question.order}"
    kind = f"{fact.aspect}, {order}"
    answer = f"answer={min(question.candidates.index(question.answer), 2)}"
    traits = [
        order,
        fact.aspect,
        kind,
        f"events={min(len(events), 3)}",
        f"back={min(last.actions_after // 2, 4)}",
        f"last={_manner(last.action)}",
        answer,
        f"{kind}, {answer}",
    ]
    if not mind:
        return (*traits, question.relation)
    shortcuts = (
        rules.true_state,
        rules.name_matching,
        rules.without_modifiers,
        rules.inner_belief,
        rules.outer_belief,
    )
    missed = [
        f"misses {rule.__name__}"
        for rule in shortcuts
        if question.answer_for(rule(mind, fact)) != question.answer
    ]
    traits += missed
    traits.append(f"inner {_role(mind[-1], last)}")
    if len(mind) == 2:
        traits.append(f"outer {_role(mind[0], last)}")
    traits += sorted({f"ever {_role(person, event)}" for person in mind for event in events})
    traits += [f"{order}, {trait}" for trait in missed]
    return tuple(traits)


def _events(story: Story) -> dict[Fact, list[_Event]]:
    events: dict[Fact, list[_Event]] = {}
    tracker = Tracker()
    for number, action in enumerate(story.actions, 1):
        before = tracker.world.copy()
        tracker.apply(action)
        if isinstance(action, Tell):
            facts = [action.fact]
        else:
            facts = [fact for fact, value in tracker.world.items() if before.get(fact) != value]
        if isinstance(action, Modifiable):
            audience = tracker.audience(action)
        else:
            audience = tracker.people_in(tracker.room_of(action.actor))
        for fact in facts:
            events.setdefault(fact, []).append(_Event(action, audience, len(story.actions) - number))
    return events


def _manner(action: Action) -> str:
    if isinstance(action, Tell):
        return "told privately" if action.listener else "told aloud"
    return type(action).__name__


def _role(person: str, event: _Event) -> str:
    """Says how someone saw the event, or missed it."""
    action = event.action
    if isinstance(action, Modifiable):
        if person == action.secret_witness:
            return "secret witness"
        if person == action.distracted:
            return "distracted"
    if person == action.actor:
        return "actor"
    return "present" if person in event.audience else "absent"
