"""The `tom-tasks` command. Each subcommand's module has `add_arguments` and `run`."""

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence

from tom_tasks import __version__, include_path
from tom_tasks.utils.errors import TomTasksError

COMMANDS = {
    "data": ("prefetch.command", "show, prefetch and verify the data files and the embedder"),
    "report": ("report.command", "re-score logged runs and print each benchmark's table"),
    "compare": ("report.compare_command", "the paired difference between two logged runs"),
    "export": ("export.command", "write each benchmark as a folder for lm_eval/tasks/"),
    "run": ("methods.run_command", "evaluate with a two-call prompting method"),
    "tune": ("methods.tune_command", "search for few-shot examples on OpenToM"),
    "explore": ("explore.command", "generate ExploreToM stories, at random or against a model"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="tom-tasks", description="Tools around the theory-of-mind tasks. To run a task, use lm_eval."
    )
    parser.add_argument("--version", action="version", version=f"tom-tasks {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:  # some take seconds to import
            module = importlib.import_module(f"tom_tasks.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    path = commands.add_parser("path", help="print the task folder, for lm_eval's --include_path")
    path.set_defaults(run=lambda _: print(include_path()))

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
