"""The backends that start an inference engine."""

from typing import Any

from tom_tasks.models.sampling import seed_for
from tom_tasks.models.tokenizing import Tokenizing


class Vllm(Tokenizing):
    @property
    def seed(self) -> int | None:
        return getattr(self.model, "model_args", {}).get("seed")

    def seed_arguments(self, seed: int, prompt: Any) -> dict[str, Any]:
        return {"seed": seed_for(seed, prompt)}
