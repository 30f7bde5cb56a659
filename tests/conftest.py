import gc
import os
from functools import cache

import pytest
from hypothesis import settings
from torch.utils import collect_env

from tests.server import server  # noqa: F401 (a fixture)
from tom_tasks.cli import main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch, tmp_path):
    monkeypatch.delenv("TOM_TASKS_DATA", raising=False)
    monkeypatch.setenv("TOM_TASKS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True, scope="session")
def one_look_at_the_environment():
    """lm-eval describes the machine after each evaluation, and runs `pip list` for it, which takes a second."""
    collect_env.get_pretty_env_info = cache(collect_env.get_pretty_env_info)


@pytest.fixture
def printed(capsys):
    """Runs a command, and returns its output, or its error if it is meant to fail."""

    def run(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()[status]

    return run


def pytest_collection_finish():
    """Otherwise the collector walks all of torch's and transformers' objects again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish(session):
    """A skip hides a check. CI allows it only where the benchmark data is absent."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("TOM_TASKS_FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("Tests were skipped although ../shared is present.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
