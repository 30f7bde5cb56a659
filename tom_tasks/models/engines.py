"""The backends that start an inference engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from lm_eval.api.model import LM

from tom_tasks.metrics.generation import Generation
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.replies import Reply
from tom_tasks.models.backend import Template
from tom_tasks.models.decoding import without_neutral
from tom_tasks.models.marks import as_content
from tom_tasks.models.sampling import seed_for
from tom_tasks.models.tokenizing import Tokenizing
from tom_tasks.utils.patching import replaced

REQUESTS_AT_ONCE = 1024  # enough to keep a GPU busy, and the most that a kill can lose
READS_STORIES_AGAIN = (
    "For likelihoods, this backend reads each story again for every option. --model vllm-prefix takes the same "
    "arguments, gives the same results, and is several times faster."
)


class Engine(Tokenizing):
    reads_last_token = True

    @property
    def takes_trials(self) -> bool:
        return super().takes_trials and not self._restarts_for_each_call

    @property
    def requests_at_once(self) -> int | None:
        """Under `--batch_size auto`, it gives no reply until it has them all."""
        return None if self._restarts_for_each_call else REQUESTS_AT_ONCE

    @property
    def _restarts_for_each_call(self) -> bool:
        return getattr(self.model, "data_parallel_size", 1) > 1

    def signed(self, generation: Generation, prompt: Any) -> dict[str, Any]:
        """It reads no decoding settings from the checkpoint, so a neutral one is as good as none."""
        return super().signed(generation, prompt) | {"sampling": without_neutral(generation)}


class Sglang(Engine):
    window_argument = "context_length"


class Vllm(Engine):
    reserved_tokens = 1  # it has to generate one
    has_faster_twin = True

    def __init__(self, model: LM | None, options: Options, chat_template: Template | None = None) -> None:
        super().__init__(model, options, chat_template and partial(self._render_as_hf_does, chat_template))

    def _render_as_hf_does(self, template: Template, *args: Any, **kwargs: Any) -> Any:
        """lm-eval passes enable_thinking=None, which many templates read as off, even over chat_template_args."""
        stock = self.tokenizer.apply_chat_template
        overwritten = self.options.template_arguments.get("enable_thinking")

        def render(*messages: Any, enable_thinking: bool | None = None, **others: Any) -> Any:
            switch = overwritten if enable_thinking is None else enable_thinking
            return stock(*messages, **others, **({} if switch is None else {"enable_thinking": switch}))

        with replaced(self.tokenizer, "apply_chat_template", render):
            return template(*args, **kwargs)

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        """lm-eval drops the finish reason."""
        with super().unaltered(), ExitStack() as stack:
            if stock := getattr(self.model, "_model_generate", None):
                stack.enter_context(
                    replaced(self.model, "_model_generate", partial(_with_cuts_marked, stock))
                )
            yield

    @property
    def seed(self) -> int | None:
        return getattr(self.model, "model_args", {}).get("seed")

    def seed_arguments(self, seed: int, prompt: Any) -> dict[str, Any]:
        return {"seed": seed_for(seed, prompt)}

    @property
    def likelihoods(self) -> Callable[..., list[Any]]:
        if self.has_faster_twin and not self._restarts_for_each_call:
            self.warn_once("vllm", "prefix", READS_STORIES_AGAIN)
        return super().likelihoods


class PrefixVllm(Vllm):
    has_faster_twin = False


def _with_cuts_marked(stock: Any, *, sampling_params: list[Any], **arguments: Any) -> list[Any]:
    results = stock(sampling_params=sampling_params, **arguments)
    for result, asked in zip(results, sampling_params, strict=True):
        reply = result.outputs[0]
        marked = as_content(Reply(reply.text, "cut_off"))
        # lm-eval cuts the text at each stop string once more, which must not leave half a mark.
        if reply.finish_reason == "length" and not any(stop in marked for stop in asked.stop):
            reply.text = marked
    return results
