"""How fast the ExploreToM generator samples, and how much of a search's time is not the model's.

python benchmarks/explore_speed.py
python benchmarks/explore_speed.py --model hf-prefix --model_args pretrained=NAME --scoring likelihood

Any further arguments go to `tom-tasks explore`. The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tom_tasks.commands import explore as command
from tom_tasks.explore.stories import sampler, settings
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.rows import story_rows
from tom_tasks.explore.stories.trials import Quiz

LEAST_STORIES_A_SECOND = 500
MOST_OUTSIDE_MODEL = 0.10
ROUNDS, STORIES_PER_SETTING = 5, 10


def sampling_is_fast() -> bool:
    """Complete stories over all the paper's settings, as finished rows. Discarded drafts count as time."""
    shapes = settings.grid() * STORIES_PER_SETTING
    rates, questions = [], 0
    for seed in range(ROUNDS):
        draws, start = Draws(seed), time.perf_counter()
        for index, setting in enumerate(shapes):
            draft = sampler.sample(sampler.blank(setting, draws), draws)
            questions += len(story_rows(Quiz.on(draft), index, len(shapes)))
        rates.append(len(shapes) / (time.perf_counter() - start))
    print(
        f"Sampling: {median(rates):.0f} stories a second (median of {ROUNDS} rounds of {len(shapes)};"
        f" {min(rates):.0f} to {max(rates):.0f}), with {questions / ROUNDS / len(shapes):.1f} questions each"
    )
    return median(rates) >= LEAST_STORIES_A_SECOND


def search_is_lean(arguments: list[str]) -> bool:
    """From checking the settings to writing the files, less imports and loading the model."""
    parser = argparse.ArgumentParser(description=__doc__)
    command.add_arguments(parser)
    with tempfile.TemporaryDirectory() as folder:
        args = parser.parse_args(["--stories", "2", "--budget", "400", *arguments, "--output_path", folder])
        command.run(args)
        timing = json.loads(Path(folder, "summary.json").read_text())["last_invocation"]
    outside = timing["seconds"] - timing["seconds_in_model"]
    print(
        f"Search: {timing['questions_asked']} questions in {timing['seconds']:.1f} s,"
        f" of which {outside:.2f} s ({outside / timing['seconds']:.1%}) outside the model"
    )
    return outside / timing["seconds"] < MOST_OUTSIDE_MODEL


if __name__ == "__main__":
    lean = search_is_lean(sys.argv[1:]) if sys.argv[1:] else True
    sys.exit(0 if sampling_is_fast() and lean else 1)
