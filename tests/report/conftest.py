from functools import partial

import pytest


@pytest.fixture
def report(printed):
    return partial(printed, "report")
