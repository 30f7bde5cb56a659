import pytest

from tom_tasks.cli import main


@pytest.fixture
def report(capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        assert main(["report", *map(str, arguments)]) == status
        return capsys.readouterr()[status]

    return run
