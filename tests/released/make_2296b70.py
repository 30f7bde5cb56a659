"""Makes 2296b70.tar.xz: what version 0.1.0 stores, on its bundled sample, with scripted models.

Run it from a checkout of that commit: PYTHONPATH=. python PATH/TO/make_2296b70.py
"""

import json
import tarfile
import tempfile
from pathlib import Path

import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)
from lm_eval.api.registry import model_registry

from tests.support import ScriptedLM, guesser, load_task, log_run, task_manager
from tom_tasks.cli import main

SAMPLE = '--metadata={"tom_data": "sample"}'


class Learner(ScriptedLM):
    """Right only after an example."""

    def __init__(self, **_):
        self.targets = {f"\n\n{q['prompt']}": q["target"] for q in load_task("opentom_cot").questions}
        super().__init__(self.answer)

    def answer(self, request):
        return next((target for end, target in self.targets.items() if request.args[0].endswith(end)), "Pass")


def store_runs(folder):
    log_run(folder / "runs", task_manager().all_subtasks, guesser(0.8), metadata={"tom_stories": 3})
    log_run(folder / "limited", ["hitom", "mmtom_qa", "tombench"], guesser(0.7), limit=10)
    for reading in ("own", "robust"):
        output = f"--output={folder / f'runs_{reading}.json'}"
        main(["report", str(folder / "runs"), "--format=json", f"--reading={reading}", output])


def store_prompts(folder):
    for task in ("mmtom_qa", "tombench", "tombench_zh_cot"):
        main(["prompts", task, SAMPLE, f"--output={folder / f'{task}_prompts.jsonl'}"])
        batch = ["--format=openai-batch", "--model=m", f"--output={folder / f'{task}_batch.jsonl'}"]
        main(["prompts", task, SAMPLE, *batch])


def store_demos(folder):
    model_registry.register("learner", target=Learner)
    main(["tune", "--model=learner", "--kinds=attitude", SAMPLE, f"--output={folder / 'demos.json'}"])
    log_run(folder / "tuned", "opentom_cot", guesser(0.8), metadata={"tom_demos": str(folder / "demos.json")})


def forget_the_machine(folder):
    for path in folder.rglob("results_*.json"):
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        for config in results["configs"].values():
            config["metadata"].pop("config_source")
            config["metadata"].pop("tom_demos", None)
        path.write_text(json.dumps(results).replace(f"{Path.cwd()}/", ""))


with tempfile.TemporaryDirectory() as scratch:
    for step in (store_runs, store_prompts, store_demos, forget_the_machine):
        step(Path(scratch))
    with tarfile.open(Path(__file__).with_name("2296b70.tar.xz"), "w:xz") as archive:
        archive.add(scratch, ".")
