"""The same events, with other people, rooms, objects and topics."""

from dataclasses import fields, replace
from typing import Any

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.vocabulary import Cast, draw_cast
from tom_tasks.yaml.exploretom.world.actions import Action, Fact
from tom_tasks.yaml.exploretom.world.story import Story


def renamed(draft: Draft, draws: Draws) -> Draft:
    """Retells the story with a cast that shares no name with the old one.

    The states are kept, since whether a state is visible is part of the events.
    """
    old = cast = draft.cast
    while set(_names(cast)) & set(_names(old)):
        cast = draw_cast(draws, len(old.people), len(old.rooms))._replace(states=old.states)
    new_names = dict(zip(_names(old), _names(cast), strict=True))

    def with_new_name(value: Any) -> Any:
        """Takes the value of any field of an action."""
        if isinstance(value, Fact):
            return value._replace(subject=new_names[value.subject])
        return new_names.get(value, value)

    def retold(action: Action) -> Action:
        values = {field.name: with_new_name(getattr(action, field.name)) for field in fields(action)}
        return replace(action, **values)

    return replace(draft, cast=cast, story=Story.of(map(retold, draft.story.actions)))


def _names(cast: Cast) -> list[str]:
    return [*cast.people, *cast.rooms, cast.item, *cast.containers, *cast.topics]
