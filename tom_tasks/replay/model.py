"""A model that gives replies which were made elsewhere, so that lm-eval's own loop scores and logs them."""

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM

from tom_tasks.replay.requests import as_messages

BACKEND = "outside"  # its name in results files


class Replay(LM):
    tokenizer_name = BACKEND
    apply_chat_template = staticmethod(as_messages)
    loglikelihood = loglikelihood_rolling = None

    def __init__(self, question_ids: list[str], replies: list[str]) -> None:
        """Both are in the order of the requests."""
        super().__init__()
        self._question_ids = question_ids
        self._replies = replies

    def generate_until(self, requests: list[Instance]) -> list[str]:
        if [request.doc["question_id"] for request in requests] != self._question_ids:
            raise RuntimeError("lm-eval sent other requests than those that the replies were matched with")
        return self._replies
