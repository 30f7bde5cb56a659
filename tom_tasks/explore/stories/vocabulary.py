"""Draws what one story may mention from the lists in vocabulary.yml."""

from pathlib import Path
from typing import NamedTuple

import yaml

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.yaml.exploretom.world.actions import State
from tom_tasks.yaml.exploretom.world.states import STATES


class Theme(NamedTuple):
    rooms: list[str]
    items: list[str]
    topics: list[str]


_LISTS = yaml.safe_load(Path(__file__).with_suffix(".yml").read_bytes())
NAMES = _LISTS["names"]
CONTAINERS = _LISTS["containers"]
THEMES = [Theme(**lists) for lists in _LISTS["themes"]]
_CONTAINERS_PER_STORY = 4
_STATES_PER_STORY = 5


class Cast(NamedTuple):
    """What one story may mention."""

    people: list[str]
    rooms: list[str]
    item: str
    containers: list[str]
    states: list[State]
    topics: list[str]


def draw_cast(draws: Draws, people: int, rooms: int) -> Cast:
    theme = draws.one(THEMES)
    return Cast(
        people=draws.some(NAMES, people),
        rooms=draws.some(theme.rooms, rooms),
        item=draws.one(theme.items),
        containers=draws.some(CONTAINERS, _CONTAINERS_PER_STORY),
        states=draws.some(STATES, _STATES_PER_STORY),
        topics=draws.shuffled(theme.topics),
    )
