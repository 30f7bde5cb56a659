"""What is asked of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tom_tasks.metrics.generation import DEFAULT_BUDGET, Generation
from tom_tasks.metrics.question import Question


@dataclass(frozen=True)
class Terms:
    """What holds for all requests of one task or tool."""

    name: str
    standard_budget: int = DEFAULT_BUDGET
    given_budget: int | None = None  # the user's own
    our_stops: Sequence[str] | None = None  # unless the user gave stop strings
    has_options: bool = False  # whether a question's requests are for the likelihoods of its options

    def under(self, given: Generation) -> "Terms":
        """With the user's generation arguments, whose budget has its one name."""
        return replace(
            self,
            given_budget=given.get("max_gen_toks", self.given_budget),
            our_stops=None if "until" in given else self.our_stops,
        )


@dataclass(frozen=True, eq=False)
class Request:
    """It asks either for a reply under `generation`, or for the likelihood of `continuation`."""

    terms: Terms
    prompt: Any  # text, or a chat API's wrapper of its messages
    generation: Generation = field(default_factory=dict)
    continuation: str | None = None
    question: Question = field(default_factory=dict)  # a method's own prompt is none
    number: int = 0  # of the question in its task
    place: int = 0  # among the question's requests
    attachments: tuple[Any, ...] = ()  # images and audio

    @property
    def is_generative(self) -> bool:
        return self.continuation is None
