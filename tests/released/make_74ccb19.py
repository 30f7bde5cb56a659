"""Makes 74ccb19.tar.xz: what that release stores, on its bundled sample, with scripted models.

Run it from a checkout of that commit: PYTHONPATH=. python PATH/TO/make_74ccb19.py
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)
from lm_eval.api.registry import model_registry

from tests.explore.test_command import SEARCH, Guesser
from tests.support import ScriptedLM, guesser, log_run, task_manager
from tom_tasks import include_path
from tom_tasks.cli import main

model_registry.register("guesser", target=Guesser)
Guesser.calls = []


class Learner(ScriptedLM):
    """Right only after an example."""

    def __init__(self, **_):
        questions = task_manager().load(["opentom_cot"])["tasks"]["opentom_cot"].questions
        targets = {f"\n\n{question['prompt']}": question["target"] for question in questions}
        super().__init__(lambda r: next((targets[end] for end in targets if r.args[0].endswith(end)), "Pass"))


model_registry.register("learner", target=Learner)

with tempfile.TemporaryDirectory() as scratch:
    folder, tasks = Path(scratch), task_manager().all_subtasks
    shutil.copytree(include_path(), folder / "yaml", ignore=shutil.ignore_patterns("*.md", "*.py", "__*"))
    log_run(folder / "runs", tasks, guesser(0.8), metadata={"tom_stories": 3})
    log_run(folder / "limited", ["fantom_short", "opentom"], guesser(0.9), limit=50, num_fewshot=1)
    log_run(folder / "reasoning", "mmtom_qa", ScriptedLM(lambda r: f"[THINK]Hm.[/THINK]{r.doc['target']}"))
    for name in ("runs", "limited"):
        for reading in ("own", "robust"):
            output = folder / f"{name}_{reading}.json"
            main(
                ["report", str(folder / name), "--format=json", f"--reading={reading}", f"--output={output}"]
            )
    tune = ["tune", "--model=learner", "--kinds=attitude", '--metadata={"tom_data": "sample"}']
    main([*tune, f"--output={folder / 'demos.json'}"])
    log_run(folder / "tuned", "opentom_cot", guesser(0.8), metadata={"tom_demos": str(folder / "demos.json")})
    main(["explore", *SEARCH.split(), f"--output_path={folder / 'search'}"])
    fresh = task_manager().load(["exploretom_fresh"])["tasks"]["exploretom_fresh"]
    (folder / "fresh.sha256").write_text(fresh.provenance.data_sha256)

    for path in folder.rglob("results_*.json"):  # without what describes the machine
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        for config in results["configs"].values():
            config["metadata"].pop("config_source")
            config["metadata"].pop("tom_demos", None)
        path.write_text(json.dumps(results))
    with tarfile.open(Path(__file__).with_name("74ccb19.tar.xz"), "w:xz") as archive:
        archive.add(folder, ".")
