"""Whether the audit's "no problem larger than N points" and "about N questions would settle it" hold.

Simulated models answer stories drawn from the real data, and lose a known number of points: where the shortcut
fails, with new names, or when the right option stands later. They lose whole stories at once, the hardest case.
Each of the first unclear verdicts is followed by a fresh run with the questions that it asked for, and one with half.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import groupby, product
from operator import itemgetter

import numpy as np

from tom_tasks.harness.catalog import load_task
from tom_tasks.metrics import statistics
from tom_tasks.metrics.scoring import score
from tom_tasks.probes.probing import probed
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.runs.run import Run

SHORTCUTS = {"hitom": "Place at exit", "tomi": "Who left", "bigtom": "Negation rule"}
CHECKS = ("shortcut", "renamed", "reordered")
LOSSES = (0, 0.03, 0.06, 0.11, 0.2)
SKILLS = (0.7, 1.0)
FIRST_SIZES = (150, 600)
REDRAWN = 0.3  # the share of answers that a probe draws anew
FOLLOWED = 3  # unclear verdicts, in each case


class Simulation:
    def __init__(self, name: str) -> None:
        task = load_task(name, {})
        sound = [q for q in task.questions if q["question_id"] not in task.benchmark.faulty_labels]
        judgements = score(task.rules, sound, [question["target"] for question in sound]).judgements
        rule = next(baseline for baseline in task.benchmark.baselines if baseline.name == SHORTCUTS[name])
        moved = {q["question_id"]: q["gold"] for q in probed("reordered", task.benchmark, sound, seed=0)}
        questions = [
            q | {"judgement": j, "is_missed": rule.answer(q) != q["gold"], "moved": moved[q["question_id"]]}
            for q, j in zip(sound, judgements, strict=True)
            if q["question_id"] in moved
        ]
        story = itemgetter("story_id")
        self.stories = [list(own) for _, own in groupby(sorted(questions, key=story), key=story)]
        self.generator = np.random.default_rng(0)
        # With this rule alone, a small draw cannot make another shortcut the strongest.
        benchmark = replace(task.benchmark, baselines=[rule])
        self.blank = Run(
            task=name,
            rules=task.rules,
            questions=[],
            judgements=[],
            setup=task.setup,
            benchmark=benchmark,
            total=0,
        )

    def finding(self, check: str, size: int, skill: float, loss: float):
        random = self.generator.random
        plain, changed = [], []
        while len(plain) < size:
            story = self.stories[self.generator.integers(len(self.stories))]
            chance, is_lost = skill + (1 - skill) * (2 * random() - 1), random() < loss / skill
            story_id = f"story {len(plain)}"
            for question in story:
                question = question | {"question_id": f"drawn/{len(plain)}", "story_id": story_id}
                before = random() < chance
                after = random() < chance if random() < REDRAWN else before
                is_later = question["moved"] > question["gold"]
                loses_before = {
                    "shortcut": question["is_missed"],
                    "renamed": False,
                    "reordered": not is_later,
                }
                loses_after = check == "renamed" or is_later
                plain.append((question, before and not (is_lost and loses_before[check])))
                moved = {"gold": question["moved"]} if check == "reordered" else {}
                changed.append((question | moved, after and not (is_lost and loses_after)))
        runs = [self._run(plain, "")] + ([] if check == "shortcut" else [self._run(changed, check)])
        return audits_of(runs)[0].findings[check]

    def _run(self, answers: list, probe: str) -> Run:
        judgements = [
            q["judgement"] | {"question_id": q["question_id"], "story_id": q["story_id"], "right": right}
            for q, right in answers
        ]
        setup = replace(self.blank.setup, probe=probe, plain_prompts=self.blank.setup.prompts)
        return replace(self.blank, questions=[q for q, _ in answers], judgements=judgements, setup=setup)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=40, help="of each case")
    repeats = parser.parse_args().repeats
    statistics.paired_difference.__defaults__ = (500,)  # resamples
    simulations = [Simulation(name) for name in SHORTCUTS]
    for check, loss in product(CHECKS, LOSSES):
        counts: Counter[str] = Counter()
        for simulation, skill, size in product(simulations, SKILLS, FIRST_SIZES):
            findings = [simulation.finding(check, size, skill, loss) for _ in range(repeats)]
            counts.update(finding.verdict for finding in findings)
            counts["bound too low"] += sum((finding.at_most or 1) < loss for finding in findings)
            for needed in [found.questions_needed for found in findings if found.questions_needed][:FOLLOWED]:
                counts["followed"] += 1
                for name, questions in (("settled", needed), ("settled by half", needed // 2)):
                    counts[name] += simulation.finding(check, questions, skill, loss).verdict != "unclear"
        print(f"{check}, true loss {loss:.0%}: {dict(sorted(counts.items()))}", flush=True)


if __name__ == "__main__":
    main()
