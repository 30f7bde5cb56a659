"""The tracker against `observation_log`, which shares no code with it."""

import random
from collections import Counter
from itertools import permutations

import pytest

from tests.explore.observation_log import Log, Universe
from tom_tasks.explore.stories import sampler, settings
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Enter, Fact, Leave, Put, State, Tell
from tom_tasks.yaml.exploretom.world.questions import ask
from tom_tasks.yaml.exploretom.world.tracker import Tracker

SMALL = Universe(("Ann", "Bob"), ("hall", "shed"), ("key",), ("box", "bag"), ("red",), ("warm",), ("news",))
LARGE = Universe(
    ("Ann", "Bob", "Cy", "Di"),
    ("hall", "shed", "loft"),
    ("key", "pen"),
    ("box", "bag", "jar", "tub"),
    ("red", "bent"),
    ("warm", "old"),
    ("news", "plan"),
)
TWIN_OF = {"Bob": "Ann", "shed": "hall", "bag": "box"}


def as_action(step, log):
    kind, who, *rest = step
    if kind in ("enter", "leave", "carry"):
        return {"enter": Enter, "leave": Leave, "carry": Carry}[kind](who, *rest)
    *rest, spy, dreamer = rest
    modifiers = {"secret_witness": spy, "distracted": dreamer}
    if kind == "put":
        return Put(who, *rest, log.world["room", who], **modifiers)
    if kind == "change":
        thing, state = rest
        return Change(who, thing, State(state, "", state in log.universe.visible_states), **modifiers)
    listener, key, value = rest
    return Tell(who, listener, Fact(*key), value, **modifiers)


def as_key(fact):
    return tuple(fact) if fact.state else tuple(fact[:2])


def as_step(action):
    match action:
        case Enter() | Leave():
            return type(action).__name__.lower(), action.actor, action.room
        case Carry():
            return "carry", action.actor, action.item, action.room
        case Put():
            step = "put", action.actor, action.item, action.container
        case Change():
            step = "change", action.actor, action.item, action.state.name
        case Tell():
            step = "tell", action.actor, action.listener, as_key(action.fact), action.value
    return *step, action.secret_witness, action.distracted


def known(facts):
    return {as_key(fact): value for fact, value in facts.items() if value}


def assert_agree(tracker, log, steps):
    people = log.universe.people
    assert known(tracker.world) == {key: value for key, value in log.world.items() if value}, steps
    for mind in (*permutations(people, 1), *permutations(people, 2)):
        assert known(tracker.minds.get(mind, {})) == log.view(*mind), (mind, steps)


def names_after(step, used):
    """The names in use after the step; None if it brings in a name before that name's twin."""
    used = set(used)
    for part in step:
        for name in part if isinstance(part, tuple) else (part,):
            if name in TWIN_OF and TWIN_OF[name] not in used:
                return None
            used.add(name)
    return used


def test_every_two_person_story_of_up_to_five_actions():
    """Of stories that differ only by swapping the two people, rooms or containers, one is enough."""
    stories = Counter()

    def visit(tracker, log, steps, used):
        for step in log.possible_steps():
            if names := names_after(step, used):
                next_tracker, next_log, story = tracker.copy(), log.after(step), (*steps, step)
                next_tracker.apply(as_action(step, log))
                assert_agree(next_tracker, next_log, story)
                stories[len(story)] += 1
                if len(story) < 5:
                    visit(next_tracker, next_log, story, names)

    visit(Tracker(), Log(SMALL), (), set())
    assert stories == {1: 3, 2: 22, 3: 330, 4: 6086, 5: 128284}


def test_long_stories_of_four_people():
    kinds = Counter()
    for seed in range(30):
        chooser, tracker, log, steps = random.Random(seed), Tracker(), Log(LARGE), []
        for _ in range(40):
            possible = list(log.possible_steps())
            # The kind first, or tellings would crowd out all else.
            kind = chooser.choice(sorted({step[0] for step in possible}))
            steps.append(chooser.choice([step for step in possible if step[0] == kind]))
            tracker.apply(as_action(steps[-1], log))
            log = log.after(steps[-1])
            assert_agree(tracker, log, steps)
            kinds[kind] += 1
    assert len(kinds) == 6 and min(kinds.values()) > 100


@pytest.mark.parametrize("story_type", settings.STORY_TYPES)
def test_sampled_stories_are_possible_and_rightly_labelled(story_type):
    draws, checked = Draws(story_type), 0
    for setting in settings.grid([story_type], rooms=[2]) + settings.grid([story_type]):
        draft = sampler.sample(sampler.blank(setting, draws), draws)
        people, rooms, item, containers, states, topics = draft.cast
        visible = tuple(state.name for state in states if state.visible)
        hidden = tuple(state.name for state in states if not state.visible)
        log = Log(Universe(people, rooms, (item,), containers, visible, hidden, topics))
        for action in draft.story.actions:
            assert as_step(action) in log.possible_steps(), draft.story.text
            log = log.after(as_step(action))
        for question in ask(draft.story):
            if question.mind:
                belief = log.view(*question.mind).get(as_key(question.fact))
                closed = {True: ("yes", "knows about it"), None: ("no", "does not know about it")}
                assert question.answer in closed.get(belief, (belief,)), (draft.story.text, question)
                checked += 1
    assert checked > 50
