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
    framed = config.get("output_type") != "loglikelihood"
    chat, system = (
        framed and results.get("chat_template") is not None,
        framed and results.get("system_instruction"),
    )
    seed = results["config"].get("fewshot_seed", UNKNOWN)
    return {
        "prompts": UNKNOWN + REWORDED * reworded,
        **settings.of_shots(config, protocol, seed, chat and not results.get("fewshot_as_multiturn")),
        **settings.of_replies(config, protocol),
        **options.as_settings(record.data_origin, chat),
        "system": fingerprint(system) if system else "" if "system_instruction" in results else UNKNOWN,
        "chat": "yes" if chat else "no" if "chat_template" in results else UNKNOWN,
        "first-budget": UNKNOWN * str(config.get("task_alias")).endswith(f"({record.method})"),
        "limit": str(counts["effective"]) * (counts["effective"] < counts["original"]),
        "window": UNKNOWN,
    }
