"""`tom-tasks path`."""

import argparse

from tom_tasks import include_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    print(include_path())
