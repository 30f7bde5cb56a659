"""CONTRIBUTING.md's toy benchmark, built from the page's own blocks.

`python -m tests.toy DIR` copies the repository to DIR/tom-tasks, and adds the toy to the pack there.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GUIDE = (ROOT / "CONTRIBUTING.md").read_text()


def write_package(folder):
    """A second block of one name is added to the end of the first."""
    for name, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", GUIDE, re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a") as file:
            file.write(content)


def copy_with_toy(folder):
    copy = folder / "tom-tasks"
    shutil.copytree(ROOT, copy, ignore=_left_out)
    if (ROOT.parent / "shared").is_dir():
        (folder / "shared").symlink_to(ROOT.parent / "shared")
    write_package(folder / "package")
    (folder / "package/toy_tom").rename(copy / "toy_tom")
    commands = re.search(r"```bash\n(mv toy_tom .*?)```", GUIDE, re.S)[1]
    subprocess.run(["sh", "-ec", commands], cwd=copy, check=True)
    return copy


def _left_out(folder, names):
    """Hidden files, caches and runs, and the toy itself if this is such a copy already."""
    unwanted = (ROOT / "runs", ROOT / "tom_tasks/yaml/toy")
    return [name for name in names if name.startswith((".", "__pycache__")) or Path(folder, name) in unwanted]


if __name__ == "__main__":
    print(copy_with_toy(Path(sys.argv[1]).resolve()))
