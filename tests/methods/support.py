"""Runs `tom-tasks run` on the bundled sample."""

import json

from tests.support import EMBEDDER, task_manager
from tom_tasks.cli import main

METADATA = json.dumps({"tom_data": "sample", "tom_embedder": EMBEDDER})


def questions(task, data="sample"):
    return task_manager(data).load([task])["tasks"][task].questions


def run(method, task, *flags):
    return main(["run", "--method", method, "--tasks", task, "--metadata", METADATA, *map(str, flags)])
