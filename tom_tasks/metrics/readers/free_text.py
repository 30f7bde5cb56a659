"""Tells whether a reply to an open question says anything."""

import re

from .text import spaced


APOLOGY = r"(?:(?:i am |i'm )?sorry |i apologi[sz]e |unfortunately )(?:but )?"
REFUSAL = re.compile(
    rf"(?:{APOLOGY})?(?:i (?:do not know|have no idea)|(?:i am|i'm) (?:not sure|unsure)|n a|no answer"
    r"|(?:i can not|i will not|(?:i am|i'm) (?:unable|not able) to) (?:answer|say|tell|help|assist)"
    r"(?: (?:you|with|this|that|the|your|question|request))*)"
)


def gives_an_answer(reply: str, question: str) -> bool:
    """False for a reply with no words, one that only repeats the question, and a bare refusal."""
    said = _words(reply).replace(_words(question), "").strip()
    return said not in ("", "question", "answer") and not REFUSAL.fullmatch(said)


def _words(text: str) -> str:
    return " ".join(
        token for token in spaced(text).lower().split() if token[0].isalnum()
    )
