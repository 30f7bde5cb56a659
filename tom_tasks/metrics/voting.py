"""A vote among several samples of one request."""

from collections import Counter
from collections.abc import Sequence

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.scorer import Scorer


def winner(scorer: Scorer, question: Question, replies: Sequence[str]) -> int:
    """The place of the first reply with the commonest answer. A reply with no answer abstains.

    A question with `orders` must have only the one that these replies answer.
    """
    if len(replies) == 1:
        return 0
    judgements = [scorer.judge(question, reply) for reply in replies]
    finished = [at for at, judgement in enumerate(judgements) if judgement["state"] == "given"]
    ballots = {at: repr(judgements[at]["read"]) for at in finished if judgements[at].get("read") is not None}
    if not ballots:  # an open question has no reading, so its replies' words decide
        ballots = {at: " ".join(answer_text(replies[at]).lower().split()).rstrip(".") for at in finished}
    counts = Counter(ballots.values())
    return max(ballots, key=lambda at: counts[ballots[at]], default=0)
