import pytest

from tests.support import ScriptedLM
from tom_tasks.models.spec import ModelSpec


@pytest.fixture
def loaded(monkeypatch):
    """Each model that a command loads; `loaded.scripts` gives their replies, by --model."""

    class Loaded(list):
        scripts = None

    def load(spec):
        models.append(ScriptedLM(models.scripts[spec.backend]))
        return models[-1]

    models = Loaded()
    models.scripts = {"hf": lambda request: request.doc.get("target", f" Recall {len(request.args[0])}. ")}
    monkeypatch.setattr(ModelSpec, "load", load)
    return models
