"""Finds the slips in somebody else's benchmark that would otherwise give wrong scores in silence."""

from collections.abc import Sequence

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.registry import OURS

TRIED_QUESTIONS = 200
WRONG_LIKELIHOOD = -1e6  # it loses per character too


def check_declaration(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> None:
    """Ours are held by the tests."""
    if any(benchmark is ours for ours in OURS):
        return
    where = f"{benchmark.name}: the scorer {scorer.name}"
    is_listed = any(scorer.name == listed.name for listed in benchmark.scorers)
    if not is_listed and scorer.task.is_relative_to(benchmark.folder):
        raise TomTasksError(f"{where} is not among the scorers of its Benchmark. Add it to that list.")
    if scorer.helper_model or scorer.output_type not in ("generate_until", "multiple_choice"):
        return

    tried = questions[:TRIED_QUESTIONS]
    judgements = [scorer.judge(question, _right_response(scorer, question)) for question in tried]
    verdicts = [judgement for judgement in judgements if judgement.get("right") is not None]
    if verdicts and not any(judgement["right"] for judgement in verdicts):
        first = verdicts[0]
        raise TomTasksError(
            f"{where} judges every right answer wrong. On {first['question_id']} it read {first.get('read')!r}, "
            f"and compared that with {first.get('gold')!r}. Mend its verdict, or the questions' target."
        )
    given = {name for judgement in judgements for name in scorer.items(judgement)}
    lacking = scorer.metrics.keys() - given - set(scorer.authors_metrics)
    if lacking:
        raise TomTasksError(
            f"{where} declares the metric {min(lacking)}, but its items give only {', '.join(sorted(given))}. "
            "Give every metric an item, with None where a question does not count."
        )


def _right_response(scorer: Scorer, question: Question) -> Response:
    if scorer.is_generative:
        return question["target"]
    return [-1.0 if at == question["gold"] else WRONG_LIKELIHOOD for at in range(len(question["choices"]))]
