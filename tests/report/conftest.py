import shutil
from functools import partial

import pytest

from tests.support import guesser, log_run, task_manager
from tom_tasks.runs.loading import load_runs


@pytest.fixture
def report(printed):
    return partial(printed, "report")


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A run of every task by its name, in which about half of the answers are right."""
    folder = tmp_path_factory.mktemp("runs")
    log_run(folder, task_manager().all_subtasks, guesser(0.5), metadata={"tom_stories": 3})
    return {run.task: run for run in load_runs([folder])}


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens some HTML, and checks in the end that it raised no error and fetched nothing."""
    page, fetched, errors = browser.new_page(offline=True), set(), []
    page.on("request", lambda request: fetched.add(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: errors.append(error))
    path = tmp_path / "page.html"

    def opened(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("#count:not(:empty)")
        return page

    yield opened
    page.close()
    assert ({url for url in fetched if not url.startswith("data:")}, errors) == ({path.as_uri()}, [])
