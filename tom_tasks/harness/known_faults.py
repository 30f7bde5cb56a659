"""A fault outside this pack that gives scores which look right and are not."""

from tom_tasks.harness.window import load_config
from tom_tasks.utils.options import Options


def overwritten_head_warning(options: Options) -> str | None:
    """transformers 5 marks every T5 as tied, and lm-eval's `hf` then ties it, losing Flan-T5's own head."""
    if options.model is None:
        return None
    try:
        config = load_config(options.model)
    except Exception:  # not a transformers model
        return None
    has_own_head = not getattr(config, "scale_decoder_outputs", True)
    if has_own_head and config.tie_word_embeddings:
        return (
            f"lm-eval overwrites the output layer of {options.model.name} under this transformers release, "
            "so its scores will be noise. Load the model in Python, set `model.tie_weights = lambda: None`, "
            "and pass `HFLM(pretrained=model)` to simple_evaluate."
        )
    return None
