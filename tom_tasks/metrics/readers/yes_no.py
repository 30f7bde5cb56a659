"""Reads a yes or a no, said outright or by restating the question."""

import re
from collections.abc import Iterator

from .decision import decide
from .ranks import CLAUSE_END, UNDECIDED, WINDOW, Mention
from .text import read_answer, spaced
from .views import view_of


# `no` is an answer only before a pause or a new clause: not in `no idea` or `no one`.
PAUSE = (
    r"(?= [.,;:!?|()/-]|$| (?:or|and|nor|because|since|as|but|is|would|seems|rather)\b)"
)
NEW_CLAUSE = r"(?= (?:he|she|they|it|it's|i|the|that|this|there|not|no)\b| \w+ (?:does|did|is|was) not\b)"
DECLARED_NO = (
    r"(?:(?<=answer is )|(?<=answer : )|(?<=it's a )|(?<=yes or ))"
    r"no\b(?! (?:one|idea|longer|clue|more|information)\b)"
)
# Words that say yes or no only as a sentence of their own.
ALONE_BEFORE = (
    r"(?:(?<=[.|:(] )|^|(?<=answer is )|(?<=that is )|(?<=this is )|(?<=statement is ))"
)
ALONE_AFTER = r"(?= [.;!|)]|$| (?:because|since|or|he|she|they)\b| , (?!the answer))"
SURELY = "absolutely|definitely|certainly|of course"
OUTRIGHT = re.compile(
    rf"\b(?:(?P<yes>(?:yes|yeah|yep|yup)\b|^y(?: \.)?$|{ALONE_BEFORE}(?:true|affirmative|{SURELY}){ALONE_AFTER})"
    rf"|no(?:{PAUSE}|{NEW_CLAUSE})|{DECLARED_NO}|(?:nope|nah)\b|^n(?: \.)?$|{ALONE_BEFORE}"
    rf"(?:false|negative|no way|not (?:at all|true|really|likely)|(?:{SURELY}|probably) not){ALONE_AFTER})"
)
NEGATION = re.compile(
    r"\b(?:(?:does )?not|never|no|unaware|unlikely|doubt|lacks?|nothing|untrue|false(?! belie))\b"
)
SHORT_ANSWER = re.compile(r"(?:he|she|they|it) (?:does|do|did|is|would)( not)?(?: \.)?")
THOUGHT = re.compile(r"i (do not )?(?:think|believe) (?:so|(not))\b")
KNOWING = re.compile(r"\b(?:knows?|knew|(?:un)?aware|knowledge|idea)\b")
IN_PLACE = re.compile(
    r"\bin (?:its|their|the) (?:initial|original) (?:location|place|position|spot)\b"
)
TRUTH = re.compile(r"\b(?:(?:un)?true|false)\b(?! belie)")
# This `might` is no shrug: the reply still says what somebody thinks.
LEANING = re.compile(r"\b(?:might|may) (?=(?:\w+ ){0,3}(?:think|believe)\b)")
SHRUG = re.compile(
    rf"{UNDECIDED.pattern}|\b(?:i|we) (?:\w+ly )?(?:do not (?:\w+ly )?know|have no|am (?:un|not )aware)"
    r"|\b(?:maybe|perhaps|might|may|what|no (?:information|mention|way (?:to|of))|not (?:say|state|mention|specify))\b"
)


def read_yes_no(reply: str, question: str = "") -> str | None:
    return read_answer(
        reply, lambda part: _read_yes_no(spaced(part).lower(), question), question
    )


def _read_yes_no(text: str, asked: str) -> str | None:
    question = spaced(asked).lower()
    if person := re.match(r"does (\w+) ", question):
        text = text.replace(f"no {person[1]} ", f"no , {person[1]} ")
    said = [
        Mention(*found.span(), "yes" if found["yes"] else "no", stands_alone=True)
        for found in OUTRIGHT.finditer(text)
    ]
    if answer := decide(text, said):
        return answer
    says_both = len({mention.option for mention in said}) == 2
    if says_both and not re.search(r"\byes or no\b", text):
        return None
    if short := SHORT_ANSWER.fullmatch(text) or THOUGHT.match(text):
        is_negated = any(short.groups())
        return "no" if is_negated else "yes"
    view = view_of(asked) if IN_PLACE.search(question) else None
    return decide(text, _restatements(text, question), view)


def _restatements(text: str, question: str) -> Iterator[Mention]:
    """`Ann is unaware of it` answers `Does Ann know?`; the same about somebody else does not."""
    asked = re.match(r"does ([\w ]{1,40}?) know\b", question)
    nested = re.match(
        r"does [\w ]{1,40}? (?:think|believe) that ([\w ]{1,40}?) knows\b", question
    )
    if subject := nested or asked:
        claim = KNOWING
        subjects = rf"\b(?:{subject[1]}|he|she|they)\b"
    elif IN_PLACE.search(question):
        claim = IN_PLACE
        subjects = ""  # any subject will do
    elif question.endswith(" true ?"):
        claim = TRUTH
        subjects = ""
    else:
        return
    for found in claim.finditer(text):
        clause = clause_up_to(text, found.end())
        rest = text[found.end() : found.end() + 9]
        if (
            re.search(subjects, clause)
            and not SHRUG.search(LEANING.sub("", clause))
            and not rest.startswith((" whether", " if "))
        ):
            mention = polar_mention(text, found, "yes", "no")
            if found[0] != "idea" or mention.option == "no":
                yield mention


def clause_up_to(text: str, end: int) -> str:
    return CLAUSE_END.split(text[max(0, end - WINDOW) : end])[-1]


def polar_mention(
    text: str, claim: re.Match[str], affirmed: str, denied: str
) -> Mention:
    """Returns a mention of `affirmed`, or of `denied` if the claim's clause negates it.

    The mention starts at the first negation, so that ranking does not count it again.
    """
    whole_clause = clause_up_to(text, claim.end())
    clause = re.split(r"\b(?:because|since|as|who) ", whole_clause)[-1]
    negations = list(NEGATION.finditer(clause))
    start = claim.start()
    if negations:
        clause_start = claim.end() - len(clause)
        start = min(start, clause_start + negations[0].start())
    flips = len(negations)
    if text.startswith(" nothing", claim.end()):
        flips += 1
    return Mention(start, claim.end(), denied if flips % 2 else affirmed)
