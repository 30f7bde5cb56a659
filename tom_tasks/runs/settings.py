"""The settings that move a score."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

UNKNOWN, REWORDED = "unknown", "(reworded)"
OUTSIDE = "outside"  # the backend of replies that came through `tom-tasks score`


class Setting(NamedTuple):
    name: str  # in reports
    standard: str  # how reports call its standard value
    mark: str  # what a report says of another value; empty if that is within the protocol


def _setting(name: str, standard: str, mark: str = "") -> Any:
    return field(default="", metadata={"setting": Setting(name, standard, mark)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each is the short text that the signature shows, in this order, and is empty at its standard value."""

    prompts: str = _setting("prompts", "")
    probe: str = _setting("probe", "none", "not the benchmark's score: the probe {} changed its questions")
    probe_seed: str = _setting("seed of the probe", "0")
    probe_left_out: str = _setting("questions left out by the probe", "0")
    method_file: str = _setting("method's file", "none")
    reading: str = _setting("reading", "robust")
    shots: str = _setting("shots", "0", "{}-shot")
    shots_seed: str = _setting("seed of shots", "none")
    shots_form: str = _setting("form of shots", "standard")
    shots_turns: str = _setting("turns of shots", "several")
    system: str = _setting("system instruction", "none", "a system instruction ({})")
    chat: str = _setting("chat template", "no")
    thinking: str = _setting("thinking", "default")
    template_args: str = _setting("chat template's arguments", "none")
    bos: str = _setting("BOS token", "the tokenizer's")
    budget: str = _setting("reply budget", "standard", "a reply budget of {} tokens")
    first_budget: str = _setting("first call's budget", "standard", "a first call's budget of {} tokens")
    sampling: str = _setting("sampling", "greedy", "other sampling settings ({})")
    seed: str = _setting("seed", "none")
    vote: str = _setting("vote", "1")
    stops: str = _setting("stop strings", "standard", "other stop strings ({})")
    repeats: str = _setting("repeats", "1", "{} repeats")
    filters: str = _setting("filters", "none", "filtered replies ({})")
    scoring: str = _setting("scoring", "standard", "scored {}, without a tokenizer")
    questions: str = _setting("tom_questions", "all", "limited: about {} questions a task")
    limit: str = _setting("limit", "none")
    left_out: str = _setting(
        "questions left out", "0", "{} questions left out, which the provider will never answer"
    )
    window: str = _setting("window", "wide enough")
    stories: str = _setting("stories", "none")
    story_seed: str = _setting("seed of stories", "none")
    replies: str = _setting("replies", "live")
    partial: str = _setting("partial", "no", "partial: {}")

    def __post_init__(self) -> None:
        for key, setting in SETTINGS.items():
            if getattr(self, key) == setting.standard:
                object.__setattr__(self, key, "")

    @property
    def settings(self) -> dict[str, str]:
        """Those that are not at their standard value, by their fields."""
        return {key: getattr(self, key) for key in SETTINGS if getattr(self, key)}


SETTINGS: dict[str, Setting] = {own.name: own.metadata["setting"] for own in fields(Settings)}
