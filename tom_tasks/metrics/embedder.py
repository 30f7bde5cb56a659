"""A sentence-transformers model that embeds no text twice, and keeps the reference answers between runs."""

import hashlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from tqdm import tqdm

from tom_tasks.metrics.vector_cache import Vector, VectorCache

BATCH_TEXTS = 16
FEWEST_WITH_A_BAR = 4  # judging one reply takes three texts
MOST_REMEMBERED = 20_000  # a reward function meets new replies without end


class Embedder:
    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.name, self.model = name, SentenceTransformer(name, device=device)
        self.references: set[str] = set()
        """The texts to keep on disk. Replies are the user's, and stay in memory."""
        self.was_interrupted = False
        self._remembered: dict[str, Vector] = {}

    def encode(self, texts: Sequence[str], **_: Any) -> list[Vector]:
        """Vectors of length 1."""
        cache = VectorCache(self._identity)
        found = {text: self._known(text, cache) for text in texts}
        missing = self._longest_first([text for text, vector in found.items() if vector is None])
        quiet = {"disable": True} if len(missing) < FEWEST_WITH_A_BAR else {}
        with tqdm(total=len(missing), desc="Embedding answers", unit="text", **quiet) as bar:
            for start in range(0, len(missing), BATCH_TEXTS):
                batch = missing[start : start + BATCH_TEXTS]
                vectors = self.model.encode(batch, normalize_embeddings=True, show_progress_bar=False)
                for text, vector in zip(batch, vectors, strict=True):
                    found[text] = self._remembered[text] = vector
                    if text in self.references:
                        cache.put(text, vector)
                bar.update(len(batch))
        for text in list(self._remembered)[:-MOST_REMEMBERED]:
            del self._remembered[text]
        return [found[text] for text in texts]

    def _known(self, text: str, cache: VectorCache) -> Any:
        if text not in self.references:
            return self._remembered.get(text)
        vector = cache.get(text)
        if vector is None and (vector := self._remembered.get(text)) is not None:
            cache.put(text, vector)
        return vector

    def _longest_first(self, texts: Collection[str]) -> list[str]:
        """By tokens, since a batch is padded to its longest."""
        return sorted(texts, key=lambda text: -len(self.model.tokenizer.encode(text, verbose=False)))

    @cached_property
    def _identity(self) -> str:
        """Its revision is a hash of what was loaded, since a local folder has none and may be retrained."""
        import torch

        model, revision = self.model, hashlib.sha256()
        for weights in model.state_dict().values():
            revision.update(weights.cpu().flatten().view(torch.uint8).numpy())
        settings = [model, model.max_seq_length, model.prompts, model.default_prompt_name]
        revision.update(ascii([*settings, sorted(model.tokenizer.get_vocab().items())]).encode())
        return f"{self.name}@{revision.hexdigest()} on {model.device.type}"
