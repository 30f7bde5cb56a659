"""Finds the parts of a reply that it does not stand by: what it takes back, and the answers that it only discusses."""

import re


MAX_CLAUSE = 300  # characters
CLAUSE = rf"(?:(?!, but |, however|; )[^.!?\n]){{0,{MAX_CLAUSE}}}"
OPENING = r"(?:(?<![a-z] )|(?<=but ))\b"  # so not `though actually it should be`
PAUSE = r"(?:wait|hmm+|hold on|sorry|oops)[,.!…—– -]{1,5}"
INTERJECTION = rf"{OPENING}(?:{PAUSE}|(?:actually|no),? )"
RETRACTION = re.compile(
    r"\b(?=[achimnosw])(?:"  # each form's first letter, which spares most of the scan
    # It admits a mistake.
    r"(?:oops|my (?:mistake|bad)|scratch that|(?<!if )(?<!unless )I (?:made a mistake|was wrong|misread)"
    rf"|{INTERJECTION}(?:that|this)(?:['’]s| is| was) (?:not (?:right|correct)|wrong|incorrect))\b"
    # It puts something in the earlier answer's place.
    r"|(?:no,? wait|wait[,.]? no(?=[,.!])|on second thoughts?)\b"
    rf"|correction\**:|{OPENING}I meant\b"
    rf"|(?:{INTERJECTION}|{OPENING}{PAUSE}{CLAUSE}\. )(?:it|that|the answer) should be\b(?! noted)"
    r"|(?:I|me)(?:['’]ll| now| will| must)? (?:change|revise|correct|switch) (?:it|that|my \w+)(?: to)?\b)",
    re.IGNORECASE,
)
ANSWERING = "(?:answer|choose|pick|select)"
DISCUSSED_ANSWER = re.compile(
    # Somebody else would give it.
    r"\b(?:(?:some(?:one|body)?|one|you|many|others|people|readers?) (?:\w+ )?(?:might|may|could|would) "
    rf"|it(?: is|['’]s| may be| might be) (?:tempting|easy) to )(?={CLAUSE}\b{ANSWERING}\b){CLAUSE}"
    rf"|\bthe (?:tempting|naive|intuitive|surface|common|wrong|incorrect) answer\b{CLAUSE}"
    # It is one among several: `a tempting answer` is not `the answer`.
    r"|\b(?:an?|another|one) (?!(?:\w+ )?(?:better|good|correct|final|short|direct|reasonable|likely|precise|accurate) )"
    rf"(?:\w+ ){{1,3}}answer (?:is|would be|might be)\b{CLAUSE}"
    # It would hold in another story.
    rf"|(?:\bif (?!I )(?={CLAUSE}\b(?:had|were)\b)|(?-i:\bHad )|\botherwise\b)(?={CLAUSE}\banswer (?:would|might|could)\b){CLAUSE}",
    re.IGNORECASE,
)


def around_retraction(reply: str) -> tuple[str, str] | None:
    """Returns what stands before and after the reply's last retraction."""
    retractions = list(RETRACTION.finditer(reply))
    if not retractions:
        return None
    last = retractions[-1]
    return reply[: last.start()], reply[last.end() :].lstrip(" ,.:;!*—–-")


def without_discussed_answers(reply: str) -> str:
    return DISCUSSED_ANSWER.sub("", reply)
