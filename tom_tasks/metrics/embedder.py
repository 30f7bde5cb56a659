"""A sentence-transformers model that embeds no text twice, and keeps the reference answers between runs."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

from tqdm import tqdm

from tom_tasks.metrics.vector_cache import Vector, VectorCache

BATCH_TEXTS = 16
FEWEST_WITH_A_BAR = 4  # Judging one reply takes three texts, and should show no progress bar.
MOST_REMEMBERED = 20_000  # A reward function meets new replies without end, so memory needs a limit.


class Embedder:
    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.name = name
        self.model = SentenceTransformer(name, device=device)
        self.references: set[str] = set()
        """The texts to keep on disk. Replies are the user's, and stay in memory."""
        self.was_interrupted = False
        self._remembered: dict[str, Vector] = {}

    def encode(self, texts: Sequence[str], **_options: object) -> list[Vector]:
        """Returns a vector of length 1 for each text.

        SentenceTransformer's options are accepted and ignored, so that a benchmark can call either class.
        """
        cache = VectorCache(self._identity)
        vectors = {}
        missing = []
        for text in dict.fromkeys(texts):
            vector = self._recall(text, cache)
            if vector is None:
                missing.append(text)
            else:
                vectors[text] = vector

        for text, vector in self._embed(missing):
            vectors[text] = vector
            self._remembered[text] = vector
            if text in self.references:
                cache.put(text, vector)

        oldest = list(self._remembered)[:-MOST_REMEMBERED]
        for text in oldest:
            del self._remembered[text]
        return [vectors[text] for text in texts]

    def _recall(self, text: str, cache: VectorCache) -> Vector | None:
        remembered = self._remembered.get(text)
        if text not in self.references:
            return remembered
        stored = cache.get(text)
        if stored is not None:
            return stored
        if remembered is not None:  # It was a reply before it became a reference.
            cache.put(text, remembered)
        return remembered

    def _embed(self, texts: list[str]) -> Iterator[tuple[str, Vector]]:
        """Yields batch by batch, so that an interrupted run keeps what it has computed."""
        # A batch is padded to its longest text, so texts of similar length go together.
        texts = sorted(texts, key=self._count_tokens, reverse=True)
        # Passing disable=False would override the user's TQDM_DISABLE.
        bar_options = {"disable": True} if len(texts) < FEWEST_WITH_A_BAR else {}
        with tqdm(total=len(texts), desc="Embedding answers", unit="text", **bar_options) as bar:
            for start in range(0, len(texts), BATCH_TEXTS):
                batch = texts[start : start + BATCH_TEXTS]
                vectors = self.model.encode(batch, normalize_embeddings=True, show_progress_bar=False)
                yield from zip(batch, vectors, strict=True)
                bar.update(len(batch))

    def _count_tokens(self, text: str) -> int:
        return len(self.model.tokenizer.encode(text, verbose=False))

    @cached_property
    def _identity(self) -> str:
        """Names the model by a hash of what was loaded, since a local folder may be retrained in place."""
        import torch

        model = self.model
        revision = hashlib.sha256()
        for weights in model.state_dict().values():
            revision.update(weights.cpu().flatten().view(torch.uint8).numpy())
        settings = [model, model.max_seq_length, model.prompts, model.default_prompt_name]
        revision.update(ascii([*settings, sorted(model.tokenizer.get_vocab().items())]).encode())
        return f"{self.name}@{revision.hexdigest()} on {model.device.type}"
