"""The settings of a run that recorded none, as far as lm-eval's results file tells them."""

from typing import Any

from tom_tasks.metrics import settings
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.settings import REWORDED, UNKNOWN, Config, Settings, fingerprint
from tom_tasks.metrics.signature import Provenance


def told_by_results(
    results: dict[str, Any], record: Provenance, protocol: Config, options: Options
) -> Settings:
    config, counts = results["configs"][record.task], results["n-samples"][record.task]
    reworded = settings.rewords(config, protocol) or settings.asks_another_variant(config, protocol)
    # An API's template is logged as empty, and none as null. A plain `loglikelihood` task of ours uses none.
    can_have_chat = config.get("output_type") != "loglikelihood"
    is_chat = can_have_chat and results.get("chat_template") is not None
    system = results.get("system_instruction") if can_have_chat else None
    seed = results["config"].get("fewshot_seed", UNKNOWN)
    told = {
        "prompts": UNKNOWN + REWORDED if reworded else UNKNOWN,
        **settings.of_shots(config, protocol, seed, is_chat and not results.get("fewshot_as_multiturn")),
        **settings.of_replies(config, protocol),
        **options.as_settings(record.data_origin, is_chat),
        "system": fingerprint(system) if system else "",
        "chat": "yes" if is_chat else "no",
        "limit": str(counts["effective"]) if counts["effective"] < counts["original"] else "",
        "window": UNKNOWN,
    }
    if "system_instruction" not in results:
        told["system"] = UNKNOWN
    if "chat_template" not in results:
        told["chat"] = UNKNOWN
    if str(config.get("task_alias")).endswith(f"({record.method})"):
        told["first-budget"] = UNKNOWN
    return told
