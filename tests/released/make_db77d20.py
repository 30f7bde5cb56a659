"""Makes db77d20.tar.xz: runs at format 3, on the bundled sample, with a scripted model.

Run it from a checkout of that commit: PYTHONPATH=. python PATH/TO/make_db77d20.py
"""

import json
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.support import ScriptedLM, guesser
from tom_tasks.cli import main
from tom_tasks.harness.models import ModelSpec

model = ScriptedLM(lambda request: guesser(0.7).reply(request) if "target" in request.doc else "Notes.")
with tempfile.TemporaryDirectory() as scratch, patch.object(ModelSpec, "load", return_value=model):
    flags = [
        "--tasks=opentom",
        '--metadata={"tom_data": "sample"}',
        "--model_args=pretrained=m",
        "--log_samples",
    ]
    main(["run", "--method=cot", *flags, f"--output_path={scratch}/cot"])
    main(["run", "--method=simtom", "--first_max_gen_toks=64", *flags, f"--output_path={scratch}/simtom"])
    for path in Path(scratch).rglob("results_*.json"):
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        del results["configs"]["opentom"]["metadata"]["config_source"]
        path.write_text(json.dumps(results).replace(f"{Path.cwd()}/", ""))
    with tarfile.open(Path(__file__).with_name("db77d20.tar.xz"), "w:xz") as archive:
        archive.add(scratch, ".")
