"""`tom-tasks infill`."""

import argparse
from pathlib import Path

from tom_tasks.commands.model_flags import (
    add_model_arguments,
    add_second_model,
    model_spec,
    second_model_spec,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.explore.hard import hard_rows
from tom_tasks.explore.infill.run import infill
from tom_tasks.explore.infill.sources import rows_in
from tom_tasks.explore.stories.export import STORIES_FILE
from tom_tasks.explore.stories.rows import Row
from tom_tasks.metrics.options import MAX_STORIES

DEFAULT_STORIES, MAX_TRIES = 20, 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output_path", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume"
    )
    parser.add_argument(
        "--tries",
        type=int,
        default=4,
        metavar="N",
        help="at one step, before its story is dropped (default: 4)",
    )
    stories = parser.add_argument_group("stories", "Without --input_path, they are those of exploretom_hard.")
    stories.add_argument("--input_path", type=Path, metavar="DIR", help="a folder from `tom-tasks explore`")
    stories.add_argument("--seed", type=int, help="as tom_seed (default: 0)")
    stories.add_argument(
        "--stories", type=int, metavar="N", help=f"as tom_stories (default: {DEFAULT_STORIES})"
    )
    add_second_model(add_model_arguments(parser), "judge", "checks each step")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.tries <= MAX_TRIES:
        raise TomTasksError(f"--tries takes a number from 1 to {MAX_TRIES}.")
    writer = model_spec(args)
    infill(_rows(args), writer, second_model_spec(args, "judge") or writer, args.tries, args.output_path)


def _rows(args: argparse.Namespace) -> dict[Path, list[Row]]:
    if args.input_path:
        if args.seed is not None or args.stories is not None:
            raise TomTasksError("--input_path brings its own stories. Drop it, or --seed and --stories.")
        return rows_in(args.input_path)
    stories = DEFAULT_STORIES if args.stories is None else args.stories
    if not 1 <= stories <= MAX_STORIES:
        raise TomTasksError(f"--stories takes a number from 1 to {MAX_STORIES:,}.")
    return {STORIES_FILE: hard_rows(args.seed or 0, stories)}
