"""What `tom-tasks explore` does: sample, search, or score an earlier search with another model."""

import argparse
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.search import contest, summary
from tom_tasks.explore.search.effort import Marked, Verdict
from tom_tasks.explore.search.examiner import Examiner
from tom_tasks.explore.search.folder import METHOD, SUMMARY, Folder, method_of, method_plan, read_plan
from tom_tasks.explore.search.plan import budget_of, check_arguments, model_record
from tom_tasks.explore.search.summary import ALL_RANDOM, BEST_OF_RANDOM, RENAMED, SEARCH, UNSELECTED
from tom_tasks.explore.stories import settings
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.export import STORIES_FILE, as_chat_files, as_csv, read_rows
from tom_tasks.explore.stories.matched import Quota, matched_quizzes
from tom_tasks.explore.stories.rows import Row, story_rows
from tom_tasks.explore.stories.sampler import check_feasible
from tom_tasks.explore.stories.settings import Setting
from tom_tasks.explore.stories.trials import Trial, draw_trials
from tom_tasks.metrics.diagnosis import diagnose

_STORY_FILES = {
    SEARCH: STORIES_FILE,
    BEST_OF_RANDOM: BEST_OF_RANDOM / STORIES_FILE,
    UNSELECTED: UNSELECTED / STORIES_FILE,
}


def explore(args: argparse.Namespace) -> None:
    """Takes the command's arguments, with its model's flags gathered in `spec`."""
    check_arguments(args)
    if args.transfer_from:
        _transfer(args)
    elif args.model is None:
        _sample(args)
    else:
        _search(args)


def _sample(args: argparse.Namespace) -> None:
    plan = _story_plan(args)
    if args.balanced:
        plan["balanced"] = True
        # These draws have a name of their own, so that no seed gives the stories of `exploretom_hard`.
        endless = matched_quizzes(_settings(args), Quota(), Draws("balanced", args.seed))
        quizzes = list(islice(endless, args.stories))
    else:
        quizzes = [trial.opening for trial in _trials(args)]
    folder = Folder(args.output_path, plan)
    with folder.claimed():
        rows = [row for index, quiz in enumerate(quizzes) for row in story_rows(quiz, index, len(quizzes))]
        _write_stories(folder, rows, args)


def _search(args: argparse.Namespace) -> None:
    started = time.perf_counter()
    trials = _trials(args)
    budget = budget_of(args)
    contest.allowance(trials, budget)  # refuses too small a budget before the model loads
    model = model_record(args)
    method = method_plan(args.output_path, args.search)
    folder = Folder(args.output_path, {**_story_plan(args), **method, "budget": budget, **model})
    with _examining(folder, args, budget) as examiner:
        outcomes = contest.run_trials(trials, budget, examiner.mark, method_of(folder.plan))
        kept = {
            SEARCH: [outcome.search.hardest for outcome in outcomes],
            BEST_OF_RANDOM: [outcome.random.hardest for outcome in outcomes],
            UNSELECTED: [outcome.random.stories[0] for outcome in outcomes],
        }
        _write_stories(folder, _marked_rows(kept[SEARCH]), args)
        for name in (BEST_OF_RANDOM, UNSELECTED):
            folder.write(_STORY_FILES[name], as_csv(_marked_rows(kept[name])))
        groups = {**kept, ALL_RANDOM: [story for outcome in outcomes for story in outcome.random.stories]}
        findings = {"caveat": summary.caveat(model), **_compared(groups)}
        spent = {
            SEARCH: sum(outcome.search.spent for outcome in outcomes),
            BEST_OF_RANDOM: sum(outcome.random.spent for outcome in outcomes),
        }
        # A plan that names no method was stored before searches renamed their stories.
        # Such a run must resume without asking anything new.
        if METHOD in folder.plan:
            asked = len(examiner.judgements)
            pairs = contest.mark_renamed(trials, outcomes, budget - asked, examiner.mark)
            renamed = {SEARCH: [ours for ours, _ in pairs], BEST_OF_RANDOM: [theirs for _, theirs in pairs]}
            findings[RENAMED] = _compared(renamed) if pairs else None
            spent[RENAMED] = len(examiner.judgements) - asked
        findings["questions"] = {"budget": budget, **spent, "distinct": len(examiner.judgements)}
        _report(folder, findings, examiner, started)


def _compared(groups: Mapping[str, Sequence[Marked]]) -> dict[str, Any]:
    return summary.compare({name: [story.verdicts for story in group] for name, group in groups.items()})


def _transfer(args: argparse.Namespace) -> None:
    """Scores the stories of a finished search with another model."""
    source: Path = args.transfer_from
    searched = read_plan(source)
    if "budget" not in searched or not (source / SUMMARY).exists():
        raise TomTasksError(
            f"{source} holds no finished search. Give a search's --output_path, or resume it."
        )
    rows = {name: read_rows(source / file) for name, file in _STORY_FILES.items()}
    story_ids = [{row["sprop=global_idx"] for row in group} for group in rows.values()]
    if any(ids != story_ids[0] for ids in story_ids):
        raise TomTasksError(f"The story files in {source} no longer pair up. Repeat that search's command.")
    model = model_record(args)
    started = time.perf_counter()
    folder = Folder(args.output_path, {"transfer_from": searched, **model})
    with _examining(folder, args, sum(map(len, rows.values()))) as examiner:
        groups = {name: _by_story(group, examiner.verdicts(group)) for name, group in rows.items()}
        findings = {"caveat": summary.caveat(searched, model), **summary.compare(groups)}
        _report(folder, findings, examiner, started)


def _story_plan(args: argparse.Namespace) -> dict[str, Any]:
    flags = ("seed", "stories", "story_type", "people", "moves", "rooms", "max_sentences")
    return {flag: getattr(args, flag) for flag in flags}


def _settings(args: argparse.Namespace) -> list[Setting]:
    grid = settings.grid(args.story_type, args.people, args.moves, args.rooms, args.max_sentences)
    for setting in grid:
        check_feasible(setting)
    return grid


def _trials(args: argparse.Namespace) -> list[Trial]:
    return draw_trials(_settings(args), args.seed, args.stories)


@contextmanager
def _examining(folder: Folder, args: argparse.Namespace, most_questions: int) -> Iterator[Examiner]:
    with folder.claimed(), tqdm(total=most_questions, desc="Questions", unit="q") as bar:
        yield Examiner(args.spec, folder, args.checkpoint_every, bar.update)


def _marked_rows(stories: Sequence[Marked]) -> list[Row]:
    return [
        row
        for index, (quiz, verdicts) in enumerate(stories)
        for row in story_rows(quiz, index, len(stories), [verdict.right for verdict in verdicts])
    ]


def _write_stories(folder: Folder, rows: list[Row], args: argparse.Namespace) -> None:
    files = {str(STORIES_FILE): as_csv(rows)}
    if args.chat_jsonl:
        files |= as_chat_files(rows, args.validation_share, args.seed)
    for name, text in files.items():
        folder.write(name, text)
    tqdm.write(
        f"Wrote {args.stories} stories with {len(rows)} questions to {folder.path}: {', '.join(files)}"
    )


def _by_story(rows: Sequence[Row], verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    stories: dict[str, list[Verdict]] = {}
    for row, verdict in zip(rows, verdicts, strict=True):
        stories.setdefault(row["sprop=global_idx"], []).append(verdict)
    in_numeric_order = sorted(stories, key=lambda story_id: (len(story_id), story_id))
    return [stories[story_id] for story_id in in_numeric_order]


def _report(folder: Folder, findings: Mapping[str, Any], examiner: Examiner, started: float) -> None:
    report = {
        **folder.plan,
        **findings,
        "warning": diagnose(list(examiner.judgements.values()), folder.plan["apply_chat_template"]),
        "last_invocation": {
            "questions_asked": examiner.asked_now,
            "seconds": time.perf_counter() - started - examiner.seconds_loading,
            "seconds_in_model": examiner.seconds_in_model,
        },
    }
    folder.write(SUMMARY, json.dumps(report, indent=2) + "\n")
    tqdm.write(summary.render(report))
