"""`tom_tasks.questions`, where that release's `!function` paths lead. `tom_tasks.__path__` gives it that name."""

import sys
from types import ModuleType

from tom_tasks.metrics import fantom
from tom_tasks.metrics.benchmark import benchmarks

# A `files` value is now the arguments that choose those files.
EXTRAS: dict[str, dict[str, object]] = {
    "fantom": {"build_likelihood": fantom.load_likelihood},
    "opentom": {"FILES": {"stories": "meta_data.json"}, "LONG_FILES": {"stories": "meta_data_long.json"}},
}
for name in benchmarks():
    if declaration := sys.modules.get(f"tom_tasks.metrics.{name}"):
        module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
        vars(module).update({"FILES": {}, "build": declaration.utils.load, **EXTRAS.get(name, {})})
