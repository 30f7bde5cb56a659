"""A finished run, live or logged. Every tool reads it, and none changes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.diagnosis import FINDINGS, LIMITS, faults
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Items
from tom_tasks.metrics.usage import Usage
from tom_tasks.runs.setup import Setup
from tom_tasks.utils.hashes import fingerprint


@dataclass(frozen=True, kw_only=True)
class Run(Scored):
    """One task of one evaluation, under one of its filters."""

    setup: Setup
    benchmark: Benchmark
    total: int  # questions that the task has, asked or not
    filter: str = "none"
    label: str = ""  # of its row in a table

    # Only a logged run has these.
    path: Path = Path()
    date: str = ""
    name: str = ""  # the model at its revision, or what the user renamed it to
    method_title: str = ""  # what the user renamed its method to
    task_title: str = ""  # and its task
    usage: Usage | None = None  # of its average question
    has_todays_requests: bool = True  # whether its replies can stand beside those of a new run
    has_todays_stories: bool = True  # whether its questions are sure to be clustered as a new run's are

    @property
    def asked(self) -> int:
        return len(self.judgements)

    @cached_property
    def rows(self) -> list[Items]:
        """Each question's items."""
        return [self.rules.items(judgement) for judgement in self.judgements]

    @cached_property
    def faulty_labels(self) -> Mapping[str, str]:
        """The benchmark's, if the run's ids are the release's."""
        return self.benchmark.faulty_labels if self.has_released_ids else {}

    @property
    def has_released_ids(self) -> bool:
        """Some ids are row numbers. A file that was only saved again keeps them, and a sample or a part does not."""
        if self.setup.data_origin == "local":
            size = self.benchmark.sizes.get(self.task, {}).get("questions", "")
            return size.replace(",", "") == str(self.total)
        return self.setup.data_origin != "sample"

    @property
    def base_task(self) -> str:
        """The task without its prompting method: runs that share it ask the same questions."""
        return self.task.removesuffix(f"_{self.scorer.method}")

    @property
    def named_settings(self) -> dict[str, str]:
        """All that may tell two runs of a model apart."""
        generation = self.benchmark.protocol(self.task, self.scorer).get("generation_kwargs", {})
        return self.setup.named_settings(str(generation.get("max_gen_toks", "none")))

    @cached_property
    def all_but_seed(self) -> dict[str, str]:
        """Runs of one task and method that agree in this are seeds of each other, whatever they are renamed to."""
        question_ids = sorted(question["question_id"] for question in self.questions)
        return self.setup.all_but_seed() | {"questions": fingerprint(question_ids)}

    @property
    def damage(self) -> dict[str, float]:
        """What keeps the scores from showing what the model knows: each sentence, with the share that goes into it."""
        setup = self.setup
        # That two readings disagree is no damage to the replies.
        found = {
            FINDINGS[fault]: share for fault, share in faults(self.judgements).items() if fault != "disputed"
        }
        if setup.cut_prompts:
            found[f"{{}} of prompts were cut to a window of {setup.window} tokens"] = setup.cut_prompts
        if setup.spoiled_calls > LIMITS["unfinished"]:
            found["{} of the method's calls were empty, unfinished or cut off"] = setup.spoiled_calls
        return found

    @property
    def findings(self) -> dict[str, float]:
        """The damage, and the replies that were cut off, which may have answered before the cut."""
        share = self.setup.cut_replies
        cause = "their budget" if self.setup.cut_prompts or not self.setup.window else "the server's window"
        cut = {f"{{}} of replies were cut off by {cause}": share} if share > LIMITS["unfinished"] else {}
        return cut | self.damage
