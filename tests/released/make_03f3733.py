"""Makes 03f3733.tar.xz: a run of that release's exported tasks, on its bundled sample, with a scripted model.

Run it from a checkout of that commit: PYTHONPATH=. python PATH/TO/make_03f3733.py
"""

import json
import tarfile
import tempfile
from pathlib import Path

from tests.support import ScriptedLM, chance, log_run
from tom_tasks.cli import main

TASKS = ["fantom_short", "hitom", "opentom", "tinytom"]


def reply(request):
    """The right answer, in some of the forms that divide the two readings."""
    target, options = request.doc["target"], ", ".join(request.doc["choices"])
    forms = [target, target, target, f"**{target}**", f"It is one of {options}.", "I cannot say."]
    return forms[int(len(forms) * chance(request.args[0]))]


with tempfile.TemporaryDirectory() as exported, tempfile.TemporaryDirectory() as runs:
    main(["export", exported])
    log_run(runs, TASKS, ScriptedLM(reply, lambda request: -1 - chance(request.args)), include=exported)
    for path in Path(runs).rglob("results_*.json"):  # without what describes the machine
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        for config in results["configs"].values():
            del config["metadata"]["config_source"], config["metadata"]["tom_data"]
        path.write_text(json.dumps(results))
    with tarfile.open(Path(__file__).with_name("03f3733.tar.xz"), "w:xz") as archive:
        archive.add(runs, ".")
