"""`tom-tasks explore`."""

import argparse
from pathlib import Path

from tom_tasks.commands.model_flags import add_model_arguments, model_spec
from tom_tasks.explore.run import explore
from tom_tasks.explore.search.plan import BUDGET_PER_STORY
from tom_tasks.explore.stories import settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    output.add_argument(
        "--output_path", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume"
    )
    output.add_argument("--stories", type=int, default=20, metavar="N", help="stories to write (default: 20)")
    output.add_argument(
        "--seed", type=int, default=0, help="the same seed gives the same stories (default: 0)"
    )
    output.add_argument(
        "--chat_jsonl", action="store_true", help="also write chat-format files for fine-tuning"
    )
    output.add_argument(
        "--balanced",
        action="store_true",
        help="sample only stories with interesting questions, and keep pairs that name matching cannot tell apart",
    )
    output.add_argument(
        "--validation_share",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="share of stories that --chat_jsonl holds out (default: 0.1)",
    )

    shape = parser.add_argument_group("settings", "Every combination of the values given takes its turn.")
    shape.add_argument(
        "--story_type",
        nargs="+",
        default=[],
        metavar="TYPE",
        help=f"{', '.join(settings.ACTION_SETS)}; each also with +asymmetric (default: all of them)",
    )
    for flag, default, meaning in (
        ("--people", settings.PEOPLE, "2 to 4 (default: all three)"),
        ("--moves", settings.MOVES, "important actions, 2 to 4 (default: all three)"),
        ("--rooms", (), "1 or 2 (default: 2 if objects can be carried, else 1)"),
    ):
        shape.add_argument(flag, nargs="+", type=int, default=default, metavar="N", help=meaning)
    shape.add_argument(
        "--max_sentences",
        type=int,
        default=settings.MAX_SENTENCES,
        metavar="N",
        help="at most 15 (default: 15)",
    )

    add_model_arguments(parser, default=None)
    search = parser.add_argument_group("search", "Without --model, stories are sampled at random.")
    search.add_argument(
        "--search",
        choices=("learned", "astar"),
        help="learn where the model errs (default), or the paper's A*; a resumed folder keeps its own",
    )
    search.add_argument(
        "--scoring",
        choices=("generate", "likelihood"),
        help="read the model's replies (default), or compare the candidates' likelihoods, for base models",
    )
    search.add_argument(
        "--budget",
        type=int,
        metavar="N",
        help=f"most questions to ask in all, half of them for the random comparison"
        f" (default: {BUDGET_PER_STORY} a story)",
    )
    search.add_argument(
        "--checkpoint_every",
        type=int,
        default=256,
        metavar="N",
        help="questions sent to the model at once, and so the most that a kill can lose (default: 256)",
    )
    search.add_argument(
        "--transfer_from",
        type=Path,
        metavar="DIR",
        help="do not search: score the stories of the finished search in DIR with --model",
    )


def run(args: argparse.Namespace) -> None:
    args.spec = model_spec(args) if args.model else None
    explore(args)
