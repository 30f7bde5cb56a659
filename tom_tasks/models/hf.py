"""The backends that run a transformers model in our own process."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import Generation
from tom_tasks.metrics.helper_models import Role
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.reasoning import closes_block
from tom_tasks.models import appended_tokens
from tom_tasks.models.decoding import as_transformers_applies
from tom_tasks.models.special_markers import MarkerDecoder
from tom_tasks.models.tokenizing import Tokenizing
from tom_tasks.utils.hashes import digest
from tom_tasks.utils.patching import replaced

SAMPLED_WEIGHTS = 256  # of each tensor


class Transformers(Tokenizing):
    @cached_property
    def config(self) -> Any:
        return self.model.config

    @property
    def weights(self) -> str:
        """A folder may be overwritten by a later checkpoint, and a model in memory has no name."""
        if not hasattr(self.model.model, "parameters"):
            return super().weights
        flat = (tensor.detach().flatten() for tensor in self.model.model.parameters() if not tensor.is_meta)
        return digest(str(weights[:: len(weights) // SAMPLED_WEIGHTS + 1].tolist()) for weights in flat)[:12]

    def helper_model(self, role: Role, options: Options) -> tuple[str, Any]:
        """A model that came as an object brings its own tokenizer."""
        if role == "tokenizer" and options.tokenizer is None:
            return self.tokenizer.name_or_path or type(self.tokenizer).__name__, self.tokenizer
        return super().helper_model(role, options)

    def require_fit(self, task: str, generation: Generation | None) -> None:
        if self._has_overwritten_head:
            raise TomTasksError(
                f"{task}: under this transformers release, lm-eval has overwritten the model's output layer with "
                "its embeddings, so any score would be noise. Load the model in Python and pass it to "
                "tom_tasks.evaluate; or set `model.tie_weights = lambda: None` before `HFLM(pretrained=model)`."
            )
        super().require_fit(task, generation)

    def signed(self, generation: Generation, prompt: Any) -> dict[str, Any]:
        applied = as_transformers_applies(generation, getattr(self.model.model, "generation_config", None))
        return super().signed(generation, prompt) | {"sampling": applied}

    @property
    def _has_overwritten_head(self) -> bool:
        """transformers 5 marks every T5 as tied, and lm-eval's `hf` then ties it, losing Flan-T5's own head."""
        if getattr(self.config, "scale_decoder_outputs", True):
            return False
        network = self.model.model
        return network.get_output_embeddings().weight is network.get_input_embeddings().weight

    def encode(self, text: str) -> list[int]:
        with self._appending_nothing():
            return super().encode(text)

    def heed_appended(self, task: str, appended: str) -> None:
        warning = (
            f"The tokenizer ends each text with {appended}, after which the model would start a new text. We leave "
            "it out of this task's requests, and of all likelihood requests that are sent along with them."
        )
        self.warn_once(task, "appended", warning)

    def _appending_nothing(self) -> AbstractContextManager[None]:
        return appended_tokens.left_out(self.model, self.appended) if self.appended else nullcontext()

    def sending_likelihoods(self) -> AbstractContextManager[None]:
        return self._appending_nothing()

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        """`hf` drops reasoning markers that are special tokens, and the model's own budget beats the one passed."""
        markers = MarkerDecoder(self.model.tok_decode)  # before a think_end_token changes that method
        with super().unaltered(), self._appending_nothing(), ExitStack() as stack:
            decode = partial(_decode_with_markers, self.model.tok_decode, markers)
            stack.enter_context(replaced(self.model, "tok_decode", decode))
            if defaults := getattr(self.model.model, "generation_config", None):
                stack.enter_context(replaced(defaults, "max_new_tokens", None))
            yield


class PrefixTransformers(Transformers):
    def seed_arguments(self, seed: int, prompt: Any) -> dict[str, Any]:
        """It mixes the prompt in by itself."""
        return {"seed": seed} if self.model.takes_seeds else {}


def _decode_with_markers(
    decode: Callable[..., str], markers: MarkerDecoder, tokens: Any, skip_special_tokens: bool = True
) -> str:
    plain = decode(tokens, skip_special_tokens=skip_special_tokens)
    marked = markers.with_markers(tokens) if skip_special_tokens and isinstance(tokens, list) else None
    if marked is None:
        return plain
    is_closed_by_users_token = closes_block(plain) and not closes_block(marked)
    return plain if is_closed_by_users_token else marked
