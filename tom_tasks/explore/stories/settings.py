"""The shapes of story that can be asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from tom_tasks.errors import TomTasksError

Kind = Literal["enter", "leave", "put", "carry", "change", "tell_place", "tell_topic"]

# What the release's `num_moves` counts: telling someone a location is not among them.
IMPORTANT: tuple[Kind, ...] = ("put", "carry", "change", "tell_topic")
PEOPLE = (2, 3, 4)
MOVES = (2, 3, 4)
ROOMS = (1, 2)
MAX_SENTENCES = 15
_ASYMMETRIC = "+asymmetric"


class ActionSet(NamedTuple):
    required: tuple[Kind, ...]  # entering and leaving are always allowed
    optional: tuple[Kind, ...] = ()
    private: bool = True
    aloud: bool = True

    @property
    def usual_rooms(self) -> int:
        return 2 if "carry" in self.required + self.optional else 1


ACTION_SETS = {
    "tomi": ActionSet(("put",)),
    "tomi-object-state": ActionSet(("change",)),
    "tomi+object-state": ActionSet(("put", "change")),
    "tomi+room-changes": ActionSet(("put", "carry")),
    "tomi+info-exchange": ActionSet(("put", "tell_place")),
    "allbutfantom": ActionSet(("put", "tell_place"), ("carry",)),
    "fantom-private": ActionSet(("tell_topic",), aloud=False),
    "fantom-public": ActionSet(("tell_topic",), private=False),
    "all": ActionSet(("put", "tell_place", "tell_topic"), ("carry",)),
}
STORY_TYPES = tuple(name + suffix for name in ACTION_SETS for suffix in ("", _ASYMMETRIC))


@dataclass(frozen=True)
class Setting:
    story_type: str
    people: int
    moves: int
    rooms: int
    max_sentences: int = MAX_SENTENCES

    def __post_init__(self) -> None:
        for flag, value, allowed in (
            ("story_type", self.story_type, STORY_TYPES),
            ("people", self.people, PEOPLE),
            ("moves", self.moves, MOVES),
            ("rooms", self.rooms, ROOMS),
        ):
            if value not in allowed:
                raise TomTasksError(
                    f"--{flag} cannot be {value}. Choose from {', '.join(map(str, allowed))}."
                )
        if not 1 <= self.max_sentences <= MAX_SENTENCES:
            raise TomTasksError(
                f"--max_sentences must be from 1 to {MAX_SENTENCES}, not {self.max_sentences}."
            )
        if "carry" in self.actions.required and self.rooms == 1:
            raise TomTasksError(
                f"{self.story_type} carries an object to another room, which one room does not allow."
                " Use --rooms 2, or another --story_type."
            )

    def __str__(self) -> str:
        return (
            f"--story_type {self.story_type} --people {self.people} --moves {self.moves}"
            f" --rooms {self.rooms} --max_sentences {self.max_sentences}"
        )

    @cached_property
    def actions(self) -> ActionSet:
        return action_set(self.story_type)

    @property
    def asymmetric(self) -> bool:
        return self.story_type.endswith(_ASYMMETRIC)


def action_set(story_type: str) -> ActionSet:
    if story_type not in STORY_TYPES:
        raise TomTasksError(f"--story_type cannot be {story_type}. Choose from {', '.join(STORY_TYPES)}.")
    return ACTION_SETS[story_type.removesuffix(_ASYMMETRIC)]


def grid(
    story_types: Sequence[str] = (),
    people: Sequence[int] = PEOPLE,
    moves: Sequence[int] = MOVES,
    rooms: Sequence[int] = (),
    max_sentences: int = MAX_SENTENCES,
) -> list[Setting]:
    """Every combination. By default, all story types, each with the rooms that the release gives it."""
    settings = []
    for story_type in story_types or STORY_TYPES:
        actions = action_set(story_type)
        for head_count, move_count, room_count in product(people, moves, rooms or [actions.usual_rooms]):
            is_impossible = room_count == 1 and "carry" in actions.required
            if is_impossible and not story_types:
                continue  # `Setting` refuses it, which is right only if the user named this type
            settings.append(Setting(story_type, head_count, move_count, room_count, max_sentences))
    return list(dict.fromkeys(settings))
