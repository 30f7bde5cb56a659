"""Random stories of a requested shape, grown a few actions at a time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.stories import moves
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.settings import IMPORTANT, Kind, Setting
from tom_tasks.explore.stories.vocabulary import Cast, draw_cast
from tom_tasks.yaml.exploretom.world.actions import Action, Modifiable
from tom_tasks.yaml.exploretom.world.story import Story

_MODIFIER_CHANCE = 0.4
_ENDING_CHANCE = 0.6  # after each action, once the story has its shape
_PROPOSALS_PER_ACTION = 60
# A setting is feasible if this many tries give this many stories of its shape.
_PROBE_TRIES = 1000
_PROBE_STORIES = 3


@dataclass
class Draft:
    """A story on its way to a setting's shape."""

    setting: Setting
    cast: Cast
    story: Story = field(default_factory=Story)
    kinds: tuple[Kind, ...] = ()
    ended: bool = False
    # Whether to leave out actions that read oddly. It is off where a seed's stories must never change.
    natural: bool = False

    @property
    def complete(self) -> bool:
        return self.ended and self._has_shape()

    def extended(self, draws: Draws, actions: int | None = None) -> Draft:
        """A copy with this many more random actions, or fewer if it ends; by default, all that remain."""
        draft = replace(self, story=self.story.copy())
        for _ in range(actions or self.setting.max_sentences):
            if draft.ended:
                break
            draft._grow(draws)
        return draft

    def cut(self, actions: int) -> Draft:
        """A copy with only its first actions, ready to grow again."""
        story = Story.of(self.story.actions[:actions])
        return replace(self, story=story, kinds=self.kinds[:actions], ended=False)

    def _grow(self, draws: Draws) -> None:
        kinds = self._open_kinds()
        for _ in range(_PROPOSALS_PER_ACTION):
            kind = draws.one(kinds)
            if action := self._proposal(kind, draws):
                self.story.add(action)
                self.kinds += (kind,)
                if self._sentences_left() == 0:
                    self.ended = True
                elif self._has_shape():
                    self.ended = draws.chance(_ENDING_CHANCE)
                return
        self.ended = True

    def _proposal(self, kind: Kind, draws: Draws) -> Action | None:
        tracker = self.story.tracker
        action = moves.propose(kind, tracker, self.cast, self.setting.actions, draws)
        if isinstance(action, Modifiable) and self.setting.asymmetric and self._sentences_left() > 1:
            last_chance = self._moves_left() == 1 and not self._has_modifier()
            if last_chance or draws.chance(_MODIFIER_CHANCE):
                action = moves.with_modifiers(action, tracker, self.cast, draws)
        if action is None or moves.gives_away_more(action, tracker):
            return None
        if self.natural and moves.reads_oddly(action, tracker):
            return None
        return action

    def _open_kinds(self) -> list[Kind]:
        """Lists the kinds of action that may come next. A kind that is listed twice is twice as likely.

        The story's last important actions are reserved for the kinds that it still lacks.
        """
        required = self.setting.actions.required
        lacking = [kind for kind in required if kind in IMPORTANT and kind not in self.kinds]
        has_spare_move = self._moves_left() > len(lacking)
        kinds: list[Kind] = ["enter", "enter", "leave"]
        for kind in required + self.setting.actions.optional:
            if kind not in IMPORTANT:
                kinds.append(kind)
            elif kind in lacking or has_spare_move:
                kinds += (kind, kind)
        return kinds

    def _moves_left(self) -> int:
        return self.setting.moves - sum(map(self.kinds.count, IMPORTANT))

    def _sentences_left(self) -> int:
        return self.setting.max_sentences - len(self.story.sentences)

    def _has_modifier(self) -> bool:
        return len(self.story.sentences) > len(self.story.actions)

    def _has_shape(self) -> bool:
        story, setting = self.story, self.setting
        return (
            len(story.tracker.people) == setting.people
            and len(story.rooms) == setting.rooms
            and self._moves_left() == 0
            and all(kind in self.kinds for kind in setting.actions.required)
            and setting.asymmetric == self._has_modifier()
        )


def blank(setting: Setting, draws: Draws, natural: bool = False) -> Draft:
    return Draft(setting, draw_cast(draws, setting.people, setting.rooms), natural=natural)


def sample(start: Draft, draws: Draws) -> Draft:
    """A complete random story from a blank draft whose setting passes `check_feasible`."""
    while True:
        draft = start.extended(draws)
        if draft.complete:
            return draft


def check_feasible(setting: Setting) -> None:
    """Refuses a shape that random stories (almost) never take, where sampling would not end."""
    draws = Draws("probe")
    found = 0
    for _ in range(_PROBE_TRIES):
        if blank(setting, draws).extended(draws).complete:
            found += 1
        if found == _PROBE_STORIES:
            return
    raise TomTasksError(
        f"Stories with {setting} are impossible, or too rare to sample: {found} of {_PROBE_TRIES} tries fit."
        " Raise --max_sentences, or ask for fewer --people, --moves or --rooms."
    )
