"""Hands a method's replies to lm-eval's own loop, which scores and logs them as it does any run's."""

import logging
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.errors import SpoiledRunError, TomTasksError
from tom_tasks.harness import internals
from tom_tasks.harness.asker import Asker
from tom_tasks.harness.sampling import seed_of
from tom_tasks.harness.task import TomTask
from tom_tasks.methods.method import Method
from tom_tasks.methods.records import logged_fields
from tom_tasks.methods.runner import Answer, MethodError, MethodRunner
from tom_tasks.metrics.diagnosis import LIMITS, percent
from tom_tasks.metrics.settings import is_sampled, seed_setting

logger = logging.getLogger(__name__)


class MethodEvaluation:
    """One method on one loaded model. It can be run under several seeds."""

    def __init__(
        self, method: Method, tasks: list[TomTask], asker: Asker, text_budget: int | None, vote: int
    ) -> None:
        self._method = method
        self._asker = asker
        self._vote = vote
        self._runners = []
        self.has_sampled = False
        for task in tasks:  # any task's stop comes before every task's requests
            asker.prepare(task)
            task.sign_method(method.name)
            budget = text_budget or task.budget_for(method.text_budget)
            if text_budget:
                asker.prepare(task, budget)
            self._runners.append(MethodRunner(method, task, asker, budget, vote))

    def run(self, seed: int | None, names_seed: bool, **arguments: Any) -> dict[str, Any]:
        """`arguments` are those of `simple_evaluate`. With `names_seed`, even a greedy run is signed with it."""
        self._asker.reseed(seed)
        answers: dict[str, list[Answer]] = {}
        for runner in self._runners:
            task = runner.task
            questions = task.questions[: internals.questions_within(arguments["limit"], task)]
            own = answers[task.config.task] = self._answers(runner, questions)
            self._sign(runner, own, seed, names_seed)
            uses = [answer.uses for answer in own]
            ids = [question["question_id"] for question in questions]
            fields = logged_fields(uses, task.monitor.backend) if arguments["log_samples"] else []
            task.logged_fields = dict(zip(ids, fields, strict=False))
            cut = {
                name for name, used in zip(ids, uses, strict=True) if any(u.made.is_prompt_cut for u in used)
            }
            task.use_method_replies(cut)

        def replay(_: str, requests: list[Instance]) -> list[str]:
            return [answers[request.task_name][request.doc_id].replies[request.idx] for request in requests]

        with internals.divert_requests(self._asker.model, replay):
            return internals.simple_evaluate(model=self._asker.model, **arguments)

    def _answers(self, runner: MethodRunner, questions: list[dict[str, Any]]) -> list[Answer]:
        """Whatever ends the run, the replies that were paid for are kept."""
        sender = self._asker.sender
        try:
            return runner.answer(questions)
        except SpoiledRunError:
            raise
        except MethodError as error:
            raise sender.stop(runner.task, str(error)) from error
        except TomTasksError as error:
            raise TomTasksError(f"{error}{sender.keep_paid_responses(runner.task)}") from None
        except KeyboardInterrupt:
            logger.warning(f"Interrupted.{sender.keep_paid_responses(runner.task)}")
            raise

    def _sign(self, runner: MethodRunner, answers: list[Answer], seed: int | None, names_seed: bool) -> None:
        task, method = runner.task, self._method
        made = {use.made for answer in answers for use in answer.uses}
        is_sampling = any(is_sampled(one.call.generation) for one in made)
        self.has_sampled |= is_sampling
        # How a judged reply ended shows in its judgement.
        unjudged = made - {one for answer in answers for one in answer.judged}
        spoiled = sum(one.state != "given" for one in unjudged) / max(len(unjudged), 1)

        task.provenance.spoiled_calls = spoiled
        is_usual_budget = (
            all(one.call.is_question for one in made) or runner.text_budget == method.text_budget
        )
        used_seed = seed_of(task.config.generation_kwargs, task.monitor.backend, seed)
        task.use_no_model(
            {
                "method-file": method.file_hash,
                "first-budget": "" if is_usual_budget else str(runner.text_budget),
                "vote": str(self._vote),
                "seed": seed_setting(used_seed) if is_sampling or names_seed else "",
            }
        )

        remarks = [method.name]
        if self._vote > 1:
            remarks.append(f"vote of {self._vote}")
        if spoiled > LIMITS["unfinished"]:
            remarks.append(f"{percent(spoiled)} of calls spoiled")
            logger.warning(
                f"{task.config.task}: {percent(spoiled)} of the method's intermediate calls were empty, unfinished or cut "
                "off. To give them more room, raise --first_max_gen_toks, or max_gen_toks in --gen_kwargs."
            )
        task.show_remarks(remarks)
