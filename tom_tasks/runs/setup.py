"""How a task's scores were made. The signature, a row's name and the grouping of seeds all derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from tom_tasks import __version__
from tom_tasks.metrics.diagnosis import LIMITS, percent
from tom_tasks.runs.settings import SETTINGS, Settings

RUN_FORMAT = 6  # of the stored record and of logged samples; upgrade.py reads the earlier ones
ORIGIN_MARKS = {
    "release": "release",
    "local": "NOT-THE-RELEASE",
    "sample": "sample,NOT-THE-RELEASE",
    "generated": "generated",
    "exported": "unverified",
}
# Reports use these names for other things, so a model's argument cannot go by one of them.
TAKEN_NAMES = {
    *(setting.name for setting in SETTINGS.values()),
    *(
        "model",
        "backend",
        "version",
        "embedder",
        "tokenizer",
        "data",
        "questions",
        "task",
        "method",
        "filter",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Setup(Settings):
    task: str
    version: str
    scorer: str  # empty under the user's own process_results
    data_sha256: str
    data_origin: str
    method: str = "direct"
    stories_left_out: int = 0  # because tuning saw them
    embedder: str | None = None
    tokenizer: str | None = None
    changed: Sequence[str] = ()  # the hooks that are the user's own
    plain_prompts: str = ""  # under a probe, the setting `prompts` that a plain run has
    # The groups that it was run in, each with the members whose tom_score it averages, or none if it weights them.
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)

    # lm-eval's results file names the model and the backend, so only a logged run has those two.
    model: str = ""
    backend: str = ""
    model_arguments: Mapping[str, str] = field(default_factory=dict)  # from `identity_of`

    cut_prompts: float = 0.0  # the share of questions whose prompt lost its beginning
    cut_replies: float = 0.0  # the share that ran out of tokens, where a server said so
    spoiled_calls: float = 0.0  # the share of a method's own calls that were empty, unfinished or cut off

    bad_replies: Mapping[str, float] = field(
        default_factory=dict
    )  # the shares that were unfinished, empty or tied
    fault: str = ""  # why the run has no score

    # A report may set these, and no run stores them.
    corrections: int = 0  # the replies whose reading the user corrected
    labels: str = ""  # `sound`, if the questions with faulty labels are left out
    faulty_left_out: int = 0

    pack_version: str = __version__
    format: int = RUN_FORMAT  # that in which it was stored

    @property
    def signature(self) -> str:
        parts = {
            "task": self.task,
            "version": self.version,
            "data": f"{self.data_sha256[:12]}({ORIGIN_MARKS[self.data_origin]})",
            "method": self.method,
            "tuning-stories-left-out": self.stories_left_out,
            "embedder": self.embedder or "none",
            "tokenizer": self.tokenizer,
            "tom-tasks": self.pack_version,
            "changed": ",".join(self.changed),
            **self._signed_settings,
            "corrections": self.corrections,
            "labels": self.labels,
            "damage": ",".join(
                f"{name}={percent(share)}".replace(" ", "-") for name, share in self.damage.items()
            ),
        }
        return "|".join(f"{key}:{value}" for key, value in parts.items() if value)

    @property
    def damage(self) -> dict[str, float]:
        """The shares that keep the scores from showing what the model knows. Cut prompts always count."""
        shares = {"cut_replies": self.cut_replies, "spoiled_calls": self.spoiled_calls, **self.bad_replies}
        past_limit = {name: share for name, share in shares.items() if share > LIMITS["unfinished"]}
        return ({"cut_prompts": self.cut_prompts} if self.cut_prompts else {}) | past_limit

    @property
    def revision(self) -> str:
        return self.model_arguments.get("revision", "")

    @property
    def checkpoint(self) -> str:
        """The model at its revision."""
        return f"{self.model}@{self.revision}" if self.revision else self.model

    def named_settings(self, standard_budget: str) -> dict[str, str]:
        """By their names in reports, the standard ones and the model's arguments included."""
        values = {key: setting.standard for key, setting in SETTINGS.items()} | {"budget": standard_budget}
        return self._named(values | self.settings)

    def all_but_seed(self) -> dict[str, str]:
        """What may move the scores of a method on a task, by the names in reports.

        A setting at its standard value is left out, since that value may differ from task to task.
        """
        described = {
            "model": self.checkpoint,
            **self._named({key: value for key, value in self.settings.items() if key != "seed"}),
            "version": self.version,
            "own hooks": " and ".join(self.changed),
            "embedder": self.embedder,
            "tokenizer": self.tokenizer,
            "data": self.data_sha256[:12],
        }
        return {name: value for name, value in described.items() if value}

    def as_metadata(self) -> dict[str, Any]:
        """What a task's config holds of it in lm-eval's results."""
        unstored = {*SETTINGS, "model", "backend", "corrections", "labels", "faulty_left_out"}
        record = {key: value for key, value in asdict(self).items() if key not in unstored}
        record |= {"changed": list(self.changed), "settings": self._signed_settings}
        return {"signature": self.signature, "provenance": record}

    @classmethod
    def from_record(cls, record: Mapping[str, Any], **more: Any) -> "Setup":
        settings = {key.replace("-", "_"): value for key, value in record["settings"].items()}
        return cls(**{key: value for key, value in record.items() if key != "settings"} | settings | more)

    @property
    def _signed_settings(self) -> dict[str, str]:
        return {key.replace("_", "-"): value for key, value in self.settings.items()}

    def _named(self, settings: Mapping[str, str]) -> dict[str, str]:
        arguments = {
            f"model's {key}" if key in TAKEN_NAMES else key: value
            for key, value in self.model_arguments.items()
            if key != "revision" and value != self.model  # the model's name shows those
        }
        named = {SETTINGS[key].name: value for key, value in settings.items()}
        return {"dtype": "auto", **named, "backend": self.backend, **arguments}
