"""Finds the slips in a benchmark or its questions that would otherwise give wrong scores in silence."""

from collections.abc import Sequence

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.verdicts import BY_AUTHORS
from tom_tasks.registry import OURS

TRIED_QUESTIONS = 200
WRONG_LIKELIHOOD = -1e6  # it loses per character too
TRIED_OUTPUT_TYPES = ("generate_until", "multiple_choice")  # we can make up a right response to these
# The pack writes these fields of a judgement, or reads them wherever it finds them.
RESPONSE_FIELDS = {
    "question_id",
    "story_id",
    "kind",
    "state",
    "states",
    "cut_off",
    "finished",
    "prompt_cut",
    "measured",
}
VERDICT_FIELDS = {"gold", "read", "chosen", "gold_prob", "unanswered", "disputed", "roles"}


def check_declaration(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> None:
    """The tests hold our own scorers, but a user's YAML can change the labels of any benchmark."""
    _check_labels(benchmark, scorer, questions)
    if not any(benchmark is ours for ours in OURS):
        _check_scorer(benchmark, scorer, questions)


def _check_labels(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> None:
    taken = RESPONSE_FIELDS | VERDICT_FIELDS | _fields_of_verdicts(scorer, questions)
    for label in sorted({label for question in questions for label in question["labels"]}):
        # The Random baseline averages every field that starts with `right`.
        if label in taken or label.startswith("right") or label.endswith(BY_AUTHORS):
            raise TomTasksError(
                f"{benchmark.name}: the label {label!r} would clash with a field of the judgement, into which "
                "labels are copied. Rename it in the custom_dataset or process_docs that sets it, "
                f"for example to 'my_{label.removesuffix(BY_AUTHORS)}'."
            )


def _fields_of_verdicts(scorer: Scorer, questions: Sequence[Question]) -> set[str]:
    """Those on one question of each kind. X_authors counts as X, whose place it takes under that reading."""
    if scorer.output_type not in TRIED_OUTPUT_TYPES:
        return set()
    unmeasured = [None] if scorer.helper_model else []
    tried = {question["kind"]: question for question in questions}.values()
    verdicts = (
        scorer.verdict(question, _right_response(scorer, question), *unmeasured) for question in tried
    )
    return {field.removesuffix(BY_AUTHORS) for verdict in verdicts for field in verdict}


def _check_scorer(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> None:
    where = f"{benchmark.name}: the scorer {scorer.name}"
    is_listed = any(scorer.name == listed.name for listed in benchmark.scorers)
    if not is_listed and scorer.task.is_relative_to(benchmark.folder):
        raise TomTasksError(f"{where} is not among the scorers of its Benchmark. Add it to that list.")
    if scorer.helper_model or scorer.output_type not in TRIED_OUTPUT_TYPES:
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
        return (question["target"],) if question.get("orders") else question["target"]
    return [-1.0 if at == question["gold"] else WRONG_LIKELIHOOD for at in range(len(question["choices"]))]
