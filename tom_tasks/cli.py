"""The `tom-tasks` command. Each subcommand's module has `add_arguments` and `run`."""

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence

from tom_tasks import __version__, include_path
from tom_tasks.utils.errors import TomTasksError

MODEL = "--model hf --model_args pretrained=HuggingFaceTB/SmolLM2-360M-Instruct --apply_chat_template"
# Its module, what it does, and the arguments of an example.
COMMANDS = {
    "data": (
        "prefetch.command",
        "show, prefetch and verify the data files and the embedder",
        "fantom --fetch",
    ),
    "report": (
        "report.command",
        "re-score logged runs and print their tables",
        "runs --format html -o report.html",
    ),
    "compare": (
        "report.compare_command",
        "the paired difference between two logged runs",
        "runs/base runs/tuned",
    ),
    "prompts": (
        "outside.prompts_command",
        "write a task's prompts, for any pipeline",
        "mmtom_qa --output prompts.jsonl",
    ),
    "score": (
        "outside.score_command",
        "score replies from any pipeline",
        "mmtom_qa replies.jsonl --output_path runs --model my-agent",
    ),
    "export": ("export.command", "write each benchmark as a folder for upstream", "lm_eval/tasks fantom"),
    "run": (
        "methods.run_command",
        "evaluate with a two-call method",
        f"--method simtom --tasks opentom {MODEL}",
    ),
    "tune": (
        "methods.tune_command",
        "search for few-shot examples on OpenToM",
        f"--output demos.json {MODEL}",
    ),
    "explore": (
        "explore.command",
        "generate ExploreToM stories, or search for hard ones",
        f"--output_path hard {MODEL}",
    ),
    "path": ("", "print the task folder, for lm_eval's --include_path", ""),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="tom-tasks", description="Tools around the theory-of-mind tasks. To run a task, use lm_eval."
    )
    parser.add_argument("--version", action="version", version=f"tom-tasks {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary, example) in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        command.epilog = f"example:\n  tom-tasks {name} {example}"
        command.set_defaults(run=lambda _: print(include_path()))
        if module_name and name in arguments[:1]:  # some take seconds to import
            module = importlib.import_module(f"tom_tasks.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)

    args = parser.parse_args(arguments)
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        args.run(args)
    except (TomTasksError, OSError) as error:
        print(f"tom-tasks: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
