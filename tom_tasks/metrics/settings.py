"""The settings that move a score, as short texts. One that is at its standard value is left out."""

import inspect
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tom_tasks.metrics.question import short_hash
from tom_tasks.utils.secrets import CREDENTIAL

Settings = dict[str, str]
Config = Mapping[str, Any]  # a task's, as lm-eval dumps it or as its YAML has it

UNKNOWN, REWORDED = "unknown", "(reworded)"
NO_STOP = "<|no-stop|>"  # never occurs; an empty list would reach some APIs as [null]


class Setting(NamedTuple):
    name: str  # in reports
    standard: str
    mark: str = ""  # what a report says of another value; empty if that is within the protocol


# By their names in the signature, and in its order.
SETTINGS = {
    "prompts": Setting("prompts", UNKNOWN),
    "probe": Setting("probe", "none", "not the benchmark's score: the probe {} changed its questions"),
    "probe-seed": Setting("seed of the probe", "0"),
    "probe-left-out": Setting("questions left out by the probe", "0"),
    "method-file": Setting("method's file", "none"),
    "reading": Setting("reading", "robust"),
    "shots": Setting("shots", "0", "{}-shot"),
    "shots-seed": Setting("seed of shots", "none"),
    "shots-form": Setting("form of shots", "standard"),
    "shots-turns": Setting("turns of shots", "several"),
    "system": Setting("system instruction", "none", "a system instruction ({})"),
    "chat": Setting("chat template", "no"),
    "thinking": Setting("thinking", "default"),
    "budget": Setting("reply budget", "standard", "a reply budget of {} tokens"),
    "first-budget": Setting("first call's budget", "standard", "a first call's budget of {} tokens"),
    "sampling": Setting("sampling", "greedy", "other sampling settings ({})"),
    "seed": Setting("seed", "none"),
    "vote": Setting("vote", "1"),
    "stops": Setting("stop strings", "standard", "other stop strings ({})"),
    "repeats": Setting("repeats", "1", "{} repeats"),
    "filters": Setting("filters", "none", "filtered replies ({})"),
    "scoring": Setting("scoring", "standard", "scored {}, without a tokenizer"),
    "questions": Setting("tom_questions", "all", "limited: about {} questions a task"),
    "limit": Setting("limit", "none"),
    "window": Setting("window", "wide enough"),
    "stories": Setting("stories", "none"),
    "story-seed": Setting("seed of stories", "none"),
    "replies": Setting("replies", "live"),
    "partial": Setting("partial", "no", "partial: {}"),
}
# lm-eval's defaults for the keys that word a prompt.
WORDING = {"doc_to_text": None, "doc_to_choice": None, "description": "", "gen_prefix": None}
DELIMITERS = {"target_delimiter": " ", "fewshot_delimiter": "\n\n"}
GREEDY = {"do_sample": False, "temperature": 0}
# Any other text in --gen_kwargs may be a secret, so only its key is named; a credential's not even that.
PUBLIC_KEYS = frozenset(
    {"reasoning_effort", "reasoning", "thinking", "verbosity", "chat_template_kwargs", "response_format"}
    | {"stop", "stop_strings", "logit_bias", "sequence_bias", "bad_words", "bad_words_ids", "suppress_tokens"}
)


def is_sampled(generation: Mapping[str, Any]) -> bool:
    return bool(generation.get("do_sample") or generation.get("temperature"))


def seed_setting(seed: int | None) -> str:
    return "random" if seed is None else str(seed)


def fingerprint(value: Any) -> str:
    return short_hash(json.dumps(value, sort_keys=True, default=_source))[:8]


def _source(hook: Any) -> str:
    try:
        return inspect.getsource(hook)
    except (TypeError, OSError):
        return getattr(hook, "__qualname__", type(hook).__qualname__)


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


def of_shots(config: Config, protocol: Config, seed: Any, in_one_turn: bool) -> Settings:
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
        "shots-seed": seed_setting(seed),
        "shots-form": fingerprint(own) if own else "",
        "shots-turns": "one" if in_one_turn else "",
    }


def of_replies(config: Config, protocol: Config) -> Settings:
    """How replies are generated and filtered."""
    found = {
        "repeats": str(config.get("repeats", 1)),
        "filters": fingerprint(config["filter_list"]) if config.get("filter_list") else "",
    }
    if config.get("output_type") != "generate_until":
        return found
    given = dict(config["generation_kwargs"])
    standard = GREEDY | protocol.get("generation_kwargs", {})
    stops = given.pop("until", None)
    budget = given.pop("max_gen_toks", "unset")
    if is_sampled(given) and "seed" in given:
        found["seed"] = re.sub(r"\W", "_", seed_setting(given.pop("seed")))
    described = [_argument(key, value) for key, value in sorted(given.items()) if value != standard.get(key)]
    return found | {
        "budget": "" if budget == standard.get("max_gen_toks", "unset") else str(budget),
        "sampling": ",".join(text for text in described if text),
        "stops": "" if stops in (standard.get("until"), [NO_STOP]) else fingerprint(stops),
    }


def _argument(key: str, value: Any) -> str:
    key = re.sub(r"\W", "_", key)
    if isinstance(value, bool):
        return f"{key}={value}"
    if key in PUBLIC_KEYS:
        return f"{key}={value if re.fullmatch(r'[a-z]{1,12}', str(value)) else fingerprint(value)}"
    if CREDENTIAL.search(key):
        return ""
    return f"{key}={value:.12g}" if isinstance(value, int | float) else key


def in_order(settings: Settings) -> Settings:
    """Without the empty and the standard ones. `prompts` always stands."""
    return {
        key: settings[key]
        for key, setting in SETTINGS.items()
        if settings.get(key) and (settings[key] != setting.standard or key == "prompts")
    }
