import pytest

from tests.replay.test_round_trip import read, results_in, write
from tom_tasks.cli import main


@pytest.fixture
def tool(tmp_path, capsys):
    class Tool:
        def prompts(self, task, *flags):
            assert main(["prompts", task, "--output", str(tmp_path / "prompts.jsonl"), *map(str, flags)]) == 0
            return read(tmp_path / "prompts.jsonl")

        def batch(self, task, *flags):
            return self.prompts(task, "--format", "openai-batch", "--model", "m", *flags)

        def score(self, task, rows, *flags, status=0):
            files = [write(tmp_path / "replies.jsonl", rows)] if isinstance(rows[0], dict) else rows
            capsys.readouterr()
            assert (
                main(["score", task, *map(str, [*files, "--output_path", tmp_path / "runs", *flags])])
                == status
            )
            self.printed = capsys.readouterr()
            return self.printed.err if status else results_in(tmp_path / "runs")

    return Tool()
