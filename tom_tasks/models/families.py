"""Which of our classes stands for each of lm-eval's. A backend's quirk goes into a method of its family."""

from lm_eval.api.model import LM

from tom_tasks.metrics.options import Options
from tom_tasks.models import apis, engines, hf
from tom_tasks.models.backend import Backend, Template
from tom_tasks.models.server import Server
from tom_tasks.models.tokenizing import Tokenizing

# They go by name, since importing a backend needs its packages.
FAMILIES: dict[str, type[Backend]] = {
    "TemplateLM": Tokenizing,
    "HFLM": hf.Transformers,
    "PrefixHFLM": hf.PrefixTransformers,
    "VLLM": engines.Vllm,
    "PrefixVLLM": engines.PrefixVllm,
    "SGLangLM": engines.Sglang,
    "TemplateAPI": Server,
    "LocalCompletionsAPI": apis.CompletionsServer,
    "SGLANGGENERATEAPI": apis.SglangServer,
    "LocalChatCompletion": apis.ChatServer,
    "AnthropicChat": apis.AnthropicChat,
    "OpenAIChatCompletion": apis.OpenAIChat,
    "LiteLLMChatCompletion": apis.LiteLLM,
    "GGUFLM": apis.Gguf,
}


def backend_of(model: LM, options: Options, chat_template: Template | None) -> Backend:
    """The family is that of the nearest listed class that the model's own derives from."""
    families = (FAMILIES[base.__name__] for base in type(model).__mro__ if base.__name__ in FAMILIES)
    return next(families, Backend)(model, options, chat_template)
