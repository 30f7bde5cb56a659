"""What `tom-tasks infill` does: has the stories written, and saves those that passed."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.infill.desk import Desk, Model
from tom_tasks.explore.infill.sources import Source, matched_sources
from tom_tasks.explore.infill.writing import JUDGE, WRITER, Ask, Draft, write_story
from tom_tasks.explore.search.folder import SUMMARY, Folder
from tom_tasks.explore.stories.export import as_csv
from tom_tasks.explore.stories.rows import Row
from tom_tasks.methods.rounds import Rounds
from tom_tasks.models.spec import ModelSpec
from tom_tasks.utils.hashes import fingerprint

PARTNER_DROPPED = "the other story of its pair was dropped"


@dataclass
class Retelling:
    source: Source
    draft: Draft
    why_dropped: str = PARTNER_DROPPED  # empty once it is kept


def infill(rows: dict[Path, list[Row]], writer: ModelSpec, judge: ModelSpec, tries: int, path: Path) -> None:
    """`rows` are the stories, by their file."""
    matched = [[Retelling(source, Draft()) for source in sources] for sources in matched_sources(rows)]
    retellings = [retelling for together in matched for retelling in together]
    stories = [[row["story_structure"], row["question"]] for own in rows.values() for row in own]
    plan = {"stories": fingerprint(stories), "tries": tries, WRITER: writer.record(), JUDGE: judge.record()}
    folder = Folder(path, plan)
    models = {WRITER: Model(writer)}
    models[JUDGE] = models[WRITER] if judge is writer else Model(judge)

    with folder.claimed():
        with tqdm(total=sum(len(retelling.source.steps) for retelling in retellings), desc="Steps") as bar:
            jobs = [partial(_write_together, together, tries, bar) for together in matched]
            Rounds(Desk(models, folder).answer).run(jobs)
        credit = f"model-written by {writer.name}, checked by {judge.name}"
        kept = [retelling for retelling in retellings if not retelling.why_dropped]
        for file in dict.fromkeys(retelling.source.file for retelling in kept):
            told = [
                row for retelling in kept if retelling.source.file == file for row in _rows(retelling, credit)
            ]
            folder.write(file, as_csv(told))
        summary = _summary(retellings, credit)
        folder.write(SUMMARY, json.dumps(folder.plan | summary, indent=2) + "\n")
    print(_as_text(summary, path))
    if not kept:
        raise TomTasksError(
            f"No story was kept. {path / SUMMARY} shows each rejected passage. Use a stronger --model or "
            "--judge_model, with --apply_chat_template for an instruct model, and a new --output_path."
        )


async def _write_together(together: list[Retelling], tries: int, bar: tqdm, ask: Ask) -> None:
    for retelling in together:
        retelling.draft = await write_story(retelling.source.steps, tries, ask, bar.update)
        if not retelling.draft.is_whole:
            retelling.why_dropped = retelling.draft.rejections[-1].fault.reason
            bar.update(sum(len(other.source.steps) - len(other.draft.passages) for other in together))
            return
    for retelling in together:
        retelling.why_dropped = ""


def _rows(retelling: Retelling, credit: str) -> list[Row]:
    prose = {"infilled_story": " ".join(retelling.draft.passages), "infilled_by": credit}
    return [row | prose for row in retelling.source.rows]


def _summary(retellings: list[Retelling], credit: str) -> dict[str, Any]:
    kept = [retelling for retelling in retellings if not retelling.why_dropped]
    told = [pair for one in kept for pair in zip(one.source.steps, one.draft.passages, strict=True)]
    return {
        "prose": credit,
        "kept": len(kept),
        "dropped": dict(Counter(one.why_dropped for one in retellings if one.why_dropped).most_common()),
        "steps_kept": len(told),
        "steps_copied": sum(step.plain == passage for step, passage in told),
        "drafts": [
            {
                "file": retelling.source.file.as_posix(),
                "story_id": retelling.source.story_id,
                "why_dropped": retelling.why_dropped or None,
                "passages": retelling.draft.passages,
                "rejected": [
                    {"step": one.step, "passage": one.passage, **one.fault._asdict()}
                    for one in retelling.draft.rejections
                ],
            }
            for retelling in retellings
        ],
    }


def _as_text(summary: dict[str, Any], path: Path) -> str:
    kept, total = summary["kept"], len(summary["drafts"])
    lines = [f"Kept {kept} of {total} stories ({kept / total:.0%})."]
    lines += [f"  {count} dropped: {reason}" for reason, count in summary["dropped"].items()]
    if kept:
        lines.append(f"The prose is {summary['prose']}.")
        lines.append(
            f"{summary['steps_copied']} of its {summary['steps_kept']} steps only copy the plain sentence."
        )
        lines.append(f"To score a model on it, run exploretom_infilled with tom_data set to {path}.")
    return "\n".join(lines)
