"""Reads what a text says that somebody believes, apart from the facts and reasons that it gives.

A text takes one of two stances: the person is unaware of the matter, or holds some belief about it.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from .text import MAX_BARE_WORDS, read_answer, spaced


Stance = Literal["unaware", "believes"]

SENTENCE_BREAK = re.compile(r"(?<=[.!?])[\"”*)]*\s+(?=[^a-z])|\n+")
LIST_ITEM = re.compile(r"\s*(?:[-*•] |\d+[.)] )")
HEDGES = (
    r"(?:(?:\w+ly|would|will|might|may|must|can|could|should|is|was|are|be|been|has|have|had|does|do|did"
    r"|still|also|then|now|therefore|thus|most|just|even|yet|seems?|appears?|remains?|to|himself|herself) ){0,5}"
)
THINKS = (
    r"(?:believes?|believed|thinks?|thought|assumes?|expects?|supposes?|suspects?|imagines?|considers?"
    r"|perceives?|infers?|concludes?|views?|sees?|regards?|feels?|under the impression|convinced)\b"
)
KNOWS = r"(?:knows?|known|knew|aware|understands?|reali[sz]es?|recogni[sz]es?)\b"
KNOWLEDGE = (
    r"(?:knowledge|idea|clue|beliefs?|information|awareness|understanding|insight|opinions?|views?|thoughts"
    r"|basis|grounds|(?:way|means|reason|position) (?:of|to))\b"
)
IGNORANT = (
    r"(?:un(?:aware|informed|sure|certain|familiar)\b|oblivious|ignorant|in the dark"
    rf"|(?:not|never|unlikely|unable) {HEDGES}(?:{KNOWS}|(?:informed|privy|familiar|sure)\b)"
    rf"|not {HEDGES}(?:have|hold|form|formed|possess|in) (?:\w+ ){{0,3}}{KNOWLEDGE}"
    rf"|(?:holds? |formed )?(?:no|little|lacks?) (?:\w+ ){{0,3}}{KNOWLEDGE}(?! (?:doubt|disbelieve))"
    rf"|(?:{KNOWS}|{THINKS}) (?:nothing|little|none)\b"
    rf"|not {HEDGES}{THINKS} (?:\w+ ){{0,5}}(?:{KNOWS}|any(?:thing)?\b))"
)
# Each starts at the subject's last word. They hold no names, since compiling them is slow.
SAID_TO_THINK = re.compile(rf"[\w,]+ {HEDGES}{THINKS}")
SAID_TO_KNOW = re.compile(rf"[\w,]+ {HEDGES}{KNOWS}")
SAID_IGNORANT = re.compile(rf"[\w,]+ {HEDGES}{IGNORANT}")
THAT_KNOWS_ONLY = re.compile(rf" (?:that )?(\w+) {HEDGES}(?:{KNOWS} only|only {KNOWS})")
# These leave the person unaware, unless the text goes on to tell of a belief all the same.
LEFT_OUT = re.compile(
    rf"\b(?:(?:not|never) {HEDGES}(?:present|there|around|involved|part|hear|heard|told|learn\w*|witness|catch|join)"
    rf"|absent|missed|(?:joined|arrived|returned|came)(?: \w+){{0,4}} (?:after\w*|later?)|only {KNOWS}|{KNOWS} only"
    r"|before \w+ (?:joined|arrived|returned|came)|(?:was|were) (?:away|out|gone)|had (?:already )?left)\b"
)
UNTOLD = re.compile(
    rf"\b(?:(?:not|never) {HEDGES}(?:say|state|mention|specif|provid|express|indicat|reveal|shar|giv|contain|includ)\w*"
    r"|no (?:\w+ ){0,2}(?:information|indication|evidence|mention)|unknown|unclear|not be determined)\b"
)
THE_TEXT = "conversation|dialogue|text|passage|story|context|information"
NO_SIGN = re.compile(
    r"\b(?:no (?:\w+ )?(?:indication|evidence|sign)|nothing (?:\w+ ){0,4}(?:suggests|indicates|shows)|unlikely)"
    rf" (?:\w+ ){{0,8}}(?:{KNOWS}|any\b)"
    rf"|\bneither \w+ nor (?:\w+ ){{1,5}}(?:{KNOWS}|{KNOWLEDGE})"
)
# `... what Ann believes` tells no belief.
ASKED_IN_PASSING = re.compile(
    rf"\b(?:what|whether) (?:\w+ ){{1,2}}{HEDGES}(?:{THINKS}|{KNOWS})[^,;:]*"
)
# A question with two of these asks what one person thinks that another believes.
MIND = re.compile(
    r"\b(?:belie[fv]|think|thought|understand|know|aware|perce|perspective|interpret|view|opinion|feel|assum)"
)
SUPPOSING = re.compile(r"(?:- )?(?:if|had|unless|otherwise|(?:you|one|some) might)\b")
# What is conceded is not the point: `Although she came late, ...`, `She came late, but ...`.
CONCEDED = re.compile(
    r"\b(?:(?:al)?though|despite)\b[^,]*|^.*, but (?=s?he (?!\w+ not|never|only))"
)
CONCLUDING = re.compile(
    r"(?:- |\d+ [.)] )?(?:so|therefore|thus|hence|(?:final |short )?answer|(?:in )?(?:conclusion|summary|short)"
    r"|actually|wait|correction|on (?:reflection|second thought))\b"
)
# A short opening with one of these is no belief.
NO_CONTENT = re.compile(r"\b(?:no\w*|s?he|ok(?:ay)?|sure|well|let|hmm|question|\d+)\b")


class Weight(IntEnum):
    """How directly a sentence answers the question, from least to most."""

    HINT = auto()  # "She had left by then"
    OF_ANOTHER = auto()  # "Bob thinks ...", where Ann's belief was asked
    # "She knows that he had left", or her own view where the question is her view of his
    BACKGROUND = auto()
    ANSWER = auto()
    CONCLUSION = auto()


class Belief(NamedTuple):
    stance: Stance | None  # None if no sentence speaks of a mind
    words: str  # the sentences that tell the belief, or else the whole text


class Claim(NamedTuple):
    weight: Weight
    stance: Stance
    words: str


@lru_cache(maxsize=1024)
def read_belief(text: str, person: str, question: str) -> Belief:
    """`person` is the one whose belief the question asks for."""

    def read(part: str) -> Belief:
        claims = list(
            _claims(part, spaced(person).lower().rpartition(" ")[2], question)
        )
        if _opens_with_bare_answer(part, question):  # no circumstance overrules it
            claims = [claim for claim in claims if claim.weight > Weight.HINT]
        if not claims:
            return Belief(None, part)
        weight = max(claim.weight for claim in claims)
        strongest = [claim for claim in claims if claim.weight == weight]
        stance = strongest[-1 if weight == Weight.CONCLUSION else 0].stance
        told = [
            claim.words
            for claim in claims
            if claim.stance == stance and claim.weight >= min(weight, Weight.ANSWER)
        ]
        return Belief(stance, " ".join(told))

    return read_answer(text, read, question)


def _sentences(text: str) -> list[str]:
    """A list belongs to the sentence that introduces it."""
    sentences: list[str] = []
    is_listing = False
    for piece in filter(str.strip, SENTENCE_BREAK.split(text)):
        if is_listing and LIST_ITEM.match(piece):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
            is_listing = piece.rstrip("* ").endswith(":") and bool(
                re.search(THINKS, piece)
            )
    return sentences


def _opens_with_bare_answer(text: str, question: str) -> bool:
    """As in `A canoe.` It names nobody, and is no heading."""
    opening = spaced(next(iter(_sentences(text)), "")).lower()
    words = opening.split()
    return (
        1 < len(words) <= MAX_BARE_WORDS
        and words[-1] == "."
        and not any(cue.search(opening) for cue in (NO_CONTENT, LEFT_OUT, UNTOLD))
        and names_in(question).isdisjoint(words)
    )


def names_in(question: str) -> set[str]:
    return {name.lower() for name in re.findall(r"(?<= )[A-Z]\w+", question)}


def _claims(text: str, person: str, question: str) -> Iterator[Claim]:
    named = names_in(question)
    is_nested = len(MIND.findall(question)) > 1
    others = frozenset(named - {person} if is_nested else ())
    is_person_in_view = True  # so that `she` is the person who was asked about
    for sentence in _sentences(text):
        words = spaced(sentence).lower().replace("'d ", " would ")
        if person in words.replace("'s ", " ").split():
            is_person_in_view = True
        elif set(words.split()[:1]) & named:
            is_person_in_view = False
        if words.endswith("?") or SUPPOSING.match(words):
            continue
        subject = re.escape(person) + ("|s?he" if is_person_in_view else "")
        if found := _claim_in(ASKED_IN_PASSING.sub("", words), subject, others):
            weight, stance = found
            if weight == Weight.ANSWER and CONCLUDING.match(words):
                weight = Weight.CONCLUSION
            yield Claim(weight, stance, sentence)


def _claim_in(
    words: str, subject: str, others: frozenset[str]
) -> tuple[Weight, Stance] | None:
    """`subject` matches the person asked about. `others` are those whose minds that person is asked about."""
    minds = "|".join(
        [subject, *map(re.escape, sorted(others)), "s?he" if others else "him|her"]
    )
    thought = _said_of(subject, SAID_TO_THINK, words)
    ignorance = NO_SIGN.search(words) or _said_of(minds, SAID_IGNORANT, words)
    if ignorance and not (thought and _is_within(thought, ignorance)):
        return Weight.ANSWER, "unaware"
    if thought:
        content = words[thought.end() :]
        partly = THAT_KNOWS_ONLY.match(content)
        if partly and re.fullmatch(minds, partly[1]):
            return Weight.ANSWER, "unaware"
        is_of_others = others & set(content.replace("'s ", " ").split())
        is_asked = (
            not others or is_of_others or re.search(rf"{THINKS}|{KNOWS}", content)
        )
        return Weight.ANSWER if is_asked else Weight.BACKGROUND, "believes"
    if knowing := _said_of(subject, SAID_TO_KNOW, words):
        is_only = "only" in words[knowing.start() : knowing.end() + 5].split()
        if is_only or re.search(r"\bbut not(?:hing)?\b", words[knowing.end() :]):
            return Weight.HINT, "unaware"
        return Weight.BACKGROUND, "believes"
    if SAID_IGNORANT.match(words):
        return Weight.OF_ANOTHER, "unaware"
    if SAID_TO_THINK.match(words) or SAID_TO_KNOW.match(words):
        return Weight.OF_ANOTHER, "believes"
    asserted = CONCEDED.sub("", words)
    # In a retold fact, somebody else may have missed something, or not said it.
    for hint, about in ((LEFT_OUT, minds), (UNTOLD, f"{subject}|{THE_TEXT}")):
        is_bare = len(words.split()) <= MAX_BARE_WORDS
        if hint.search(asserted) and (is_bare or re.search(rf"\b(?:{about})\b", words)):
            return Weight.HINT, "unaware"
    return None


def _said_of(
    subject: str, predicate: re.Pattern[str], words: str
) -> re.Match[str] | None:
    """The predicate follows the subject, or is a later one of a sentence that names the subject."""
    named = re.search(rf"\b(?:{subject})\b", words)
    if named is None:
        return None
    leads = re.compile(rf"(?:\b(?:{subject}|and|but|so)|,) ").finditer(
        words, named.start()
    )
    return next(
        filter(None, (predicate.match(words, lead.start()) for lead in leads)), None
    )


def _is_within(thought: re.Match[str], ignorance: re.Match[str]) -> bool:
    """Whether the ignorance is only a detail of what is believed, as in `thinks that he fell as he did not know`."""
    if ignorance.start() < thought.end():
        return False
    between = thought.string[thought.end() : ignorance.start()]
    is_what_is_thought = re.fullmatch(r" (?:that )?(?:, [^,]* , )?", between)
    is_new_clause = between.endswith(("but ", "so ", "; ")) or ignorance[0].startswith(
        ("but ", "so ")
    )
    # In `thinks that he is away and is unaware`, the second verb has the subject of the first.
    shares_subject = ignorance[0].startswith("and ") and "," not in between
    return not (is_what_is_thought or is_new_clause or shares_subject)
