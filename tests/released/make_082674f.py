"""Makes 082674f.tar.xz: runs at format 5, and all that `snapshot` saw of them and of their reports.

Copy tests/ into a checkout of that commit, and run there: python -m tests.released.make_082674f
"""

import json
import os
import tarfile
import tempfile
from pathlib import Path

from tests.released.snapshot import make_reports, make_runs

with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
    os.environ["TOM_TASKS_CACHE"] = cache
    folder = Path(scratch)
    seen = {"runs": make_runs(folder), "reports": make_reports(folder)}
    (folder / "seen.json").write_text(json.dumps(seen))
    for path in folder.rglob("results_*.json"):
        results = json.loads(path.read_text())
        del results["pretty_env_info"]
        for config in results["configs"].values():
            del config["metadata"]["config_source"]
        path.write_text(json.dumps(results).replace(f"{Path.cwd()}/", ""))
    with tarfile.open(Path(__file__).with_name("082674f.tar.xz"), "w:xz") as archive:
        archive.add(scratch, ".")
