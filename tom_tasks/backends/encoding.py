"""Tokenizes likelihood requests on several cores. With prefixes shared, a GPU would otherwise wait for this."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import TemplateLM

EncodedPair = tuple[tuple[str, str] | None, list[int], list[int]]
THREADS = 8  # beyond this, they wait for Python's lock


class EncodesInThreads(TemplateLM):
    _encoded: dict[tuple[str, str], tuple[list[int], list[int]]]

    def loglikelihood(self, requests: list[Instance], disable_tqdm: bool = False) -> list[tuple[float, bool]]:
        pairs = list(dict.fromkeys(request.args for request in requests if request.args[0]))
        encode: Any = super()._encode_pair
        # The first call may change the tokenizer's settings, which it cannot do beside another.
        self._encoded = {pair: encode(*pair) for pair in pairs[:1]}
        try:
            with ThreadPoolExecutor(THREADS) as threads:
                self._encoded |= zip(
                    pairs[1:], threads.map(lambda pair: encode(*pair), pairs[1:]), strict=True
                )
            return super().loglikelihood(requests, disable_tqdm=disable_tqdm)
        finally:
            self._encoded = {}

    def _encode_pair(self, context: str, continuation: str) -> tuple[list[int], list[int]]:
        known = vars(self).get("_encoded", {}).get((context, continuation))
        return known or super()._encode_pair(context, continuation)
