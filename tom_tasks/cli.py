"""The `tom-tasks` command."""

import argparse
import gc
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks import __version__
from tom_tasks.errors import TomTasksError
from tom_tasks.help_texts import DETAILS

MODEL = "--model hf --model_args pretrained=HuggingFaceTB/SmolLM2-360M-Instruct --apply_chat_template"
FULL_COLLECTION_EVERY = 1000  # younger ones; Python's default is 10


class Command(NamedTuple):
    summary: str
    example: str  # its arguments


# Each has a module of its name in commands/.
SECTIONS = {
    "everyday commands": {
        "list": Command("show each task's size, headline, floor and licence", "fantom opentom"),
        "run": Command(
            "evaluate with a prompting method, a vote, several seeds or probes",
            f"--method simtom --tasks opentom {MODEL}",
        ),
        "report": Command("turn logged runs into tables, or into one HTML page", "runs --summary"),
        "compare": Command("test the difference between two logged runs", "runs/base runs/tuned"),
        "audit": Command("check whether a score comes from a shortcut, the options' order or memory", "runs"),
    },
    "other pipelines, clusters and lm-eval": {
        "prompts": Command("write a task's prompts, for any pipeline", "mmtom_qa --output prompts.jsonl"),
        "score": Command(
            "score replies from any pipeline", "mmtom_qa replies.jsonl --output_path runs --model my-agent"
        ),
        "data": Command("show, fetch and verify the data files and the embedder", "fantom --fetch"),
        "export": Command(
            "write benchmarks as folders for a pull request to lm-eval", "lm_eval/tasks fantom"
        ),
        "path": Command("print the task folder, for lm_eval's --include_path", ""),
    },
    "research tools": {
        "tune": Command("search for few-shot examples on OpenToM", f"--output demos.json {MODEL}"),
        "explore": Command(
            "generate ExploreToM stories, or search for hard ones", f"--output_path hard {MODEL}"
        ),
        "infill": Command("have a model retell generated stories as prose", f"--output_path prose {MODEL}"),
    },
}
COMMANDS = {name: command for commands in SECTIONS.values() for name, command in commands.items()}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Questions and judgements live until the command ends, so full collections free little, and took a fifth of `score`.
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_EVERY)
    args = _parser(chosen=arguments[0] if arguments else "").parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # lm-eval's table has arrows, which an ASCII terminal lacks
        sys.stdout.reconfigure(errors="replace")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        args.run(args)
    except (TomTasksError, OSError) as error:
        print(f"tom-tasks: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _overview() -> str:
    """argparse cannot list subcommands under headings."""
    lines = [
        "Tools around the theory-of-mind tasks. To score a model, use: lm_eval --tasks fantom_short,tinytom"
    ]
    for heading, commands in SECTIONS.items():
        lines += ["", f"{heading}:", *(f"  {name:9} {command.summary}" for name, command in commands.items())]
    return "\n".join(lines)


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command gets its arguments, since some modules take seconds to import."""
    parser = argparse.ArgumentParser(
        prog="tom-tasks", description=_overview(), formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", action="version", version=f"tom-tasks {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those above")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            description=command.summary,
            epilog=f"{DETAILS.get(name, '')}\nexample:\n  tom-tasks {name} {command.example}".lstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name == chosen:
            module = importlib.import_module(f"tom_tasks.commands.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser
