"""Finds the settings in which a task's config departs from its protocol."""

import re
from collections.abc import Mapping
from typing import Any

from tom_tasks.metrics.generation import NO_STOP, Generation, is_sampled
from tom_tasks.metrics.options import Options
from tom_tasks.utils.hashes import fingerprint
from tom_tasks.utils.secrets import CREDENTIAL

Config = Mapping[str, Any]  # a task's, as lm-eval dumps it or as its YAML has it

# lm-eval's defaults for the keys that word a prompt.
WORDING = {"doc_to_text": None, "doc_to_choice": None, "description": "", "gen_prefix": None}
DELIMITERS = {"target_delimiter": " ", "fewshot_delimiter": "\n\n"}
GREEDY = {"do_sample": False, "temperature": 0}
OF_TEMPLATE = ("thinking", "template_args")  # a task with fixed prompts is sent without it
# Any other text in --gen_kwargs may be a secret, so only its key is named; a credential's not even that.
NAMED_ARGUMENTS = frozenset(
    {"reasoning_effort", "reasoning", "thinking", "verbosity", "chat_template_kwargs", "response_format"}
    | {"stop", "stop_strings", "logit_bias", "sequence_bias", "bad_words", "bad_words_ids", "suppress_tokens"}
)


def seed_setting(seed: int | None) -> str:
    return "random" if seed is None else str(seed)


def rewords(config: Config, protocol: Config) -> bool:
    """Whether a key that words the prompts is not the benchmark's."""
    defaults = WORDING | {"target_delimiter": " "}
    return not all(_same(config.get(key, usual), protocol.get(key, usual)) for key, usual in defaults.items())


def _same(value: Any, standard: Any) -> bool:
    """The protocol holds a hook as its name."""
    return value == standard or (
        callable(value) and str(standard).endswith(f".{getattr(value, '__name__', '')}")
    )


def asks_another_variant(config: Config, protocol: Config) -> bool:
    """Whether it loads other prompts under the name of one of our tasks."""
    kwargs = [side.get("dataset_kwargs") or {} for side in (config, protocol)]
    return config["task"] == protocol.get("task") and kwargs[0] != kwargs[1]


def settings_of(
    config: Config,
    protocol: Config,
    options: Options,
    *,
    is_chat: bool,
    is_multiturn: bool,
    system: str | None,
    fewshot_seed: Any,
) -> dict[str, Any]:
    """Those that say how the questions were asked, by the fields of `Settings`."""
    found = _of_shots(config, protocol, fewshot_seed, is_chat and not is_multiturn) | _of_replies(
        config, protocol
    )
    if is_chat and options.thinking is not None:
        found["thinking"] = "on" if options.thinking else "off"
    return found | {"system": fingerprint(system) if system else "", "chat": "yes" if is_chat else "no"}


def as_sent(asked: Mapping[str, Any], sent: Mapping[str, Any], protocol: Config) -> dict[str, Any]:
    """The settings that were `asked` for, corrected by those of `Backend.signed`."""
    found = {key: value for key, value in sent.items() if asked["chat"] == "yes" or key not in OF_TEMPLATE}
    if "sampling" in found:
        found["sampling"] = _sampling(found["sampling"], protocol)
    return {**asked, **found}


def story_settings(options: Options) -> dict[str, Any]:
    """Those of generated stories."""
    return {"stories": str(options.stories), "story_seed": str(options.seed)}


def _of_shots(config: Config, protocol: Config, seed: Any, in_one_turn: bool) -> dict[str, str]:
    if not config.get("num_fewshot"):
        return {}
    standard = {**WORDING, **DELIMITERS, **protocol, "split": "test"}
    own = {
        key: value
        for key, value in (config.get("fewshot_config") or {}).items()
        if not (value is None or _same(value, standard.get(key)) or "OtherStorySampler" in str(value))
    }
    return {
        "shots": str(config["num_fewshot"]),
        "shots_seed": seed_setting(seed),
        "shots_form": fingerprint(own) if own else "",
        "shots_turns": "one" if in_one_turn else "",
    }


def _of_replies(config: Config, protocol: Config) -> dict[str, str]:
    """How replies are generated and filtered."""
    found = {
        "repeats": str(config.get("repeats", 1)),
        "filters": fingerprint(config["filter_list"]) if config.get("filter_list") else "",
    }
    if config.get("output_type") != "generate_until":
        return found
    given = config["generation_kwargs"]
    standard = GREEDY | protocol.get("generation_kwargs", {})
    stops = given.get("until")
    budget = given.get("max_gen_toks", "unset")
    if is_sampled(given) and "seed" in given:
        found["seed"] = re.sub(r"\W", "_", seed_setting(given["seed"]))
    return found | {
        "budget": "" if budget == standard.get("max_gen_toks", "unset") else str(budget),
        "sampling": _sampling(given, protocol),
        "stops": "" if stops in (standard.get("until"), [NO_STOP]) else fingerprint(stops),
    }


def _sampling(generation: Generation, protocol: Config) -> str:
    """The arguments that are not the protocol's, and that have no setting of their own."""
    standard = GREEDY | protocol.get("generation_kwargs", {})
    apart = ("until", "max_gen_toks", "seed") if is_sampled(generation) else ("until", "max_gen_toks")
    described = [
        _argument(key, value)
        for key, value in sorted(generation.items())
        if key not in apart and value != standard.get(key)
    ]
    return ",".join(text for text in described if text)


def _argument(key: str, value: Any) -> str:
    key = re.sub(r"\W", "_", key)
    if isinstance(value, bool):
        return f"{key}={value}"
    if key in NAMED_ARGUMENTS:
        return f"{key}={value if re.fullmatch(r'[a-z]{1,12}', str(value)) else fingerprint(value)}"
    if CREDENTIAL.search(key):
        return ""
    return f"{key}={value:.12g}" if isinstance(value, int | float) else key
