"""The draft of a pull request's description, made from the benchmarks' READMEs."""

import re
from collections.abc import Sequence

from tom_tasks.export.folders import SHARED
from tom_tasks.metrics.benchmark import Benchmark

SECTION = re.compile(r"^##+ (.*)\n((?s:.*?))(?=^##|\Z)", re.MULTILINE)
LEFT_OUT = ("Citation", "Groups, Tags, and Tasks", "Groups", "Metrics", "Notes", "Changelog")
OPENING = """\
<!-- Paste what follows this comment into the pull request, and do not commit this file. Before you open that:
1. Export straight into lm_eval/tasks. Anywhere else, each utils.py gets a few lines that only --include_path needs.
2. Add the rows below to the table in lm_eval/tasks/README.md, in alphabetical order.
3. If a section "Requirements" below names an extra, add it to pyproject.toml.
4. The results and the checks below are those of tom-tasks. Run each command under "Results" yourself, and put your
   figures here and in the task's README.
-->

# Add {names}

This adds theory-of-mind tasks. `lm_eval/tasks/{shared}/` holds the rule-based readers of free-text replies and the other
helpers that such tasks share, and its README says why they are needed. The data is loaded with
`custom_dataset`, since each file is pinned, and its rows have to be turned into questions.

The table in `lm_eval/tasks/README.md` gets these rows:

```markdown
{rows}
```
"""


def draft(benchmarks: Sequence[Benchmark]) -> str:
    readmes = {
        benchmark.name: (benchmark.folder / "README.md").read_text("utf-8") for benchmark in benchmarks
    }
    rows = "\n".join(_row(name, readme) for name, readme in readmes.items())
    parts = [OPENING.format(names=", ".join(readmes), shared=SHARED, rows=rows)]
    for readme in readmes.values():
        parts.append("#" + readme.partition("\n")[0] + "\n")
        for heading, text in SECTION.findall(readme):
            if heading not in LEFT_OUT:
                parts.append(f"### {heading}\n\n{text.strip()}\n")
    return "\n".join(parts)


def _row(name: str, readme: str) -> str:
    """A README opens with its title and a description, and has a line for its languages."""
    _title, description, *_ = readme.split("\n\n")
    languages = re.search(r"^Languages: (.+)\.$", readme, re.MULTILINE)
    cells = [f"[{name}]({name}/README.md)", " ".join(description.split()), languages[1] if languages else ""]
    return f"| {' | '.join(cells)} |"
