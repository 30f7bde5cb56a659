"""`tom-tasks list`, which describes every task without loading any data."""

import argparse

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.registry import named_benchmarks
from tom_tasks.report.writers.markdown import markdown_grid

HEADER = ["Task", "Questions", "Headline", "Floor", "Suits", "Licence of the data"]
LEGEND = """\
Floor: the headline score of the best trivial baseline, which uses no model. ~ marks an estimate.
Suits: a base model compares the options' likelihoods. An instruct model, local or behind an API, writes a reply.
For one number, run the group theory_of_mind_all (instruct) or theory_of_mind_all_likelihood (base)."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")


def run(args: argparse.Namespace) -> None:
    lines = [
        _line(benchmark, task)
        for benchmark in named_benchmarks(args.benchmarks)
        for task in sorted(benchmark.definitions)
        if "process_results" in benchmark.definitions[task]
    ]
    print(markdown_grid([HEADER, *lines], escape=str), LEGEND, sep="\n\n")


def _line(benchmark: Benchmark, task: str) -> list[str]:
    scorer = benchmark.scorer_of(task)
    size = benchmark.sizes.get(task, {})
    return [
        task,
        size.get("questions", "unknown"),
        scorer.headline,
        size.get("floor", "unknown"),
        "instruct" if scorer.is_generative else "base",
        size.get("licence") or benchmark.licence or "unknown",
    ]
