"""Makes 57f660c.tar.xz: a group's run at format 4, on the bundled sample, with a scripted model.

Run it from a checkout of that commit: PYTHONPATH=. python PATH/TO/make_57f660c.py
"""

import json
import tarfile
import tempfile
from pathlib import Path

from tests.support import guesser, log_run

with tempfile.TemporaryDirectory() as scratch:
    log_run(scratch, "theory_of_mind_all", guesser(0.7))
    for path in Path(scratch).rglob("results_*.json"):
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        for config in results["configs"].values():
            del config["metadata"]["config_source"]
        path.write_text(json.dumps(results).replace(f"{Path.cwd()}/", ""))
    with tarfile.open(Path(__file__).with_name("57f660c.tar.xz"), "w:xz") as archive:
        archive.add(scratch, ".")
