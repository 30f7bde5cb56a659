"""Sentence embeddings for FANToM's free-text belief questions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tom_tasks.questions.question import Question

MAX_EMBEDDED_CHARACTERS = 20_000  # far past any embedder's window


@lru_cache(maxsize=2)
def load_embedder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu")  # the model under test may hold all GPU memory


def belief_margins(embedder: Any, questions: Sequence[Question], beliefs: Sequence[str]) -> list[float]:
    """For each stated belief: its cosine with the right answer, less that with the wrong one."""
    triples = [
        (belief[:MAX_EMBEDDED_CHARACTERS], q["choices"][q["gold"]], q["choices"][1 - q["gold"]])
        for q, belief in zip(questions, beliefs, strict=True)
    ]
    texts = sorted({text for triple in triples for text in triple})
    encoded = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False) if texts else []
    vector = dict(zip(texts, encoded, strict=True))
    return [
        float(vector[said] @ vector[right] - vector[said] @ vector[wrong]) for said, right, wrong in triples
    ]
