"""Decides which of the options that a reply mentions is its answer.

Each mention is ranked by the words around it, in a window of fixed size, and the strongest rank
decides. Texts here are lower-case and `spaced`.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

WINDOW = 200
FILLER = (
    r"(?:(?:the|a|an|in|inside|into|at|on|to|of|it|it's|is|be|that|option|choice|statement|letter|answer|still"
    r"|his|her|their|own|most|likely|probably|clearly|definitely|simply|just|therefore|thus|then|indeed"
    r"|[(:,=-]) ){0,7}"
)
SENTENCE_END = re.compile(r"[.!?|]")
CLAUSE_END = re.compile(r"[.!?|,;:] | - |\b(?:but|so|and|therefore|thus|hence|meaning|suggesting) ")
LISTED = re.compile(rf"(?:(?:[,)] ){{0,2}}(?:(?:or|and|nor|/|versus|vs \.|vs) |, |(?:\. ){{3}}or ){FILLER})?")
UNDECIDED = re.compile(
    r"\b(?:whether|either|if|unless|unclear|uncertain|unsure|not (?:sure|clear|certain)|i do not know"
    r"|(?:hard|difficult|impossible) to|can not (?:be )?(?:say|tell|determine))\b"
)
REFUSED = re.compile(
    rf"\b(?:not|never|neither|nor|(?<!less likely )than|instead of|no longer|unlike|rules? out) {FILLER}$"
    r"|\b(?:over|eliminate) (?:option )?$"
)
NEGATED = re.compile(r"\b(?:not|never|no longer|unaware|doubt) (?:(?!which |making )[\w'()]+ ){0,8}$")
DENIED = re.compile(
    r"(?:\) )?(?:(?:is|was|seems|looks|would be|must be|[:,(-]) (?:\w+ly |also )?"
    r"(?:wrong|incorrect|false(?! belief)|unlikely|less likely|implausible|ruled out|empty)\b"
    r"|(?:is|was|does|can|would|could) not\b)"
)
DECLARED_BEFORE = re.compile(
    r"\b(?:(?:answer|conclusion|verdict|response)(?: [\w']+){0,6}? (?:is|be|was)"
    r"|(?:my|best|final) choice is|(?:answer|conclusion|verdict|response|above)(?: \( \w+ \))? [:=-]"
    r"|(?:^|(?<=\| ))(?:final )?answer(?= \|)"
    r"|(?:correct|right|best|better|likelier|(?:more|most) (?:likely|plausible|accurate))(?: \w+){0,5} (?:is|:)"
    r"|(?:i|i'd|i'll|we)(?: \w+){0,2} (?:say|choose|pick|select|go with|answer|conclude))"
    rf" (?:: )?(?:\| )?{FILLER}$"
)
DECLARED_AFTER = re.compile(
    r"(?:\) )?(?:is|seems|would be|must be|the|[:(-]) (?:(?:the|my|to|be|therefore|much|far|final) ){0,3}"
    r"(?:correct|right(?! (?:next|by|there|in|beside)\b)"
    r"|true|best|better|answer|likelier|(?:more|most) (?:likely|plausible|accurate))\b"
)
DISBELIEVED = re.compile(r"\bnot (?:\w+ )?(?:think|believe|say|mean)\b")
COUNTERFACTUAL = re.compile(r"^(?:if .*\b(?:had|were)\b|had |otherwise ).*\bwould\b")
CORRECTED = re.compile(
    rf"\b(?:actually|wait|correction|i mean|on second thoughts?|on reflection) (?:no , )?{FILLER}$"
)
CONCLUDING = re.compile(
    r"\b(?:so|therefore|thus|hence|overall|consequently|conclusion|in short|answer|means)\b"
)
CONCLUDED = re.compile(rf"{CONCLUDING.pattern} {FILLER}$")
ASIDE = re.compile(
    r"\b(?:because|since|although|though|while|whereas|after|before|when|despite|making)\b"
    rf"|\b(?:from|out of) {FILLER}$"
)
EARLIER = re.compile(r"\b(?:originally|initially|at first|used to)\b")
OPENS_SENTENCE = re.compile(rf"(?:(?:well|oh|ok|okay|sure|hmm|\d) )?{FILLER}")
CLOSES_CLAUSE = re.compile(r"(?:\) )?(?:$|[.!|,;:(-]|because|since|as )")
QUESTION_LINE = re.compile(r"\| [^|?]{8,300}\?")


class Mention(NamedTuple):
    start: int
    end: int
    option: str
    stands_alone: bool = False  # can open a sentence as its answer with no pause after it


class Rank(IntEnum):
    ASIDE = 0  # "... although it began in the box"
    PLAIN = 1
    FOCUSED = 2  # in a clause about what was asked
    CONCLUDED = 3  # "So she will look in the box"
    OPENING = 4  # "The box. ..."
    DECLARED = 5  # "The answer is the box"


def decide(text: str, mentions: Iterable[Mention], focus: re.Pattern[str] | None = None) -> str | None:
    """`focus` matches words that tie a clause to the question. Giving it marks the reply as prose,
    in which a last sentence may settle what earlier ones left open."""
    ranked = []
    for mention in _not_listed(text, _joined(text, mentions)):
        if (rank := _rank(text, mention, focus)) is not None:
            ranked.append((rank, mention))
    ranked = _before_next_question(text, ranked)
    for rank in sorted({rank for rank, _ in ranked}, reverse=True):
        best = [mention for at, mention in ranked if at == rank]
        if rank == Rank.DECLARED:
            return best[-1].option
        if rank in (Rank.CONCLUDED, Rank.FOCUSED):
            best = [m for m in best if not SENTENCE_END.search(text, m.end, best[-1].start)]
        elif rank == Rank.PLAIN and focus and _ends_reply(text, best):
            best = best[-1:]
        if len({mention.option for mention in best}) == 1:
            return best[0].option
        if rank != Rank.OPENING or not any(at == Rank.CONCLUDED for at, _ in ranked):
            break
    return None


def _joined(text: str, mentions: Iterable[Mention]) -> list[Mention]:
    """An option's letter followed by its own words is one mention."""
    joined: list[Mention] = []
    for mention in sorted(mentions):
        last = joined[-1] if joined else None
        if last and last.option == mention.option and not text[last.end : mention.start].strip(" ().:,-"):
            joined[-1] = last._replace(end=max(last.end, mention.end))
        else:
            joined.append(mention)
    return joined


def _not_listed(text: str, mentions: list[Mention]) -> list[Mention]:
    """Drop `yes or no` and the like: naming the options answers nothing."""
    listed = set()
    for first, second in pairwise(mentions):
        if first.option != second.option and LISTED.fullmatch(text, first.end + 1, second.start):
            between = text[first.end : second.start].split()
            refused = REFUSED.search(text[max(0, first.start - WINDOW) : first.start])
            if {"or", "nor", "/"} & set(between) or not (refused or {"is", "it's", "answer"} & set(between)):
                listed |= {first, second}
    return [mention for mention in mentions if mention not in listed]


def _rank(text: str, mention: Mention, focus: re.Pattern[str] | None) -> Rank | None:
    """None if the reply only asks about this option, doubts it or rejects it."""
    before, after = (
        text[max(0, mention.start - WINDOW) : mention.start],
        text[mention.end + 1 : mention.end + WINDOW],
    )
    sentence, clause = SENTENCE_END.split(before)[-1].lstrip(), CLAUSE_END.split(before)[-1]
    closes = bool(CLOSES_CLAUSE.match(after))
    opens = bool(OPENS_SENTENCE.fullmatch(sentence)) and (closes or mention.stands_alone)
    if focus and re.search(r"\b(?:is|it's)\b", sentence):
        opens = False  # in prose, `It is in the box` may be background
    ending = SENTENCE_END.search(after)
    if (
        DENIED.match(after)
        or REFUSED.search(before)
        or (ending and ending[0] == "?" and not (opens and closes))
    ):
        return None
    if COUNTERFACTUAL.match(sentence):
        return Rank.ASIDE
    if declared := DECLARED_BEFORE.search(before):
        preamble = CLAUSE_END.split(before[: declared.start()])[-1]
        return None if UNDECIDED.search(preamble) or DISBELIEVED.search(preamble) else Rank.DECLARED
    if DECLARED_AFTER.match(after):
        return None if UNDECIDED.search(clause) or DISBELIEVED.search(clause) else Rank.DECLARED
    contrasted = not focus and before.endswith(", but ")
    if closes and (contrasted or CORRECTED.search(before) or CONCLUDED.search(before)):
        return Rank.DECLARED
    if opens:
        return Rank.OPENING
    if UNDECIDED.search(clause) or NEGATED.search(clause):
        return None
    if ASIDE.search(clause):
        return Rank.ASIDE
    if focus and focus.search(f"{clause} {CLAUSE_END.split(after + ' ')[0]}"):
        return Rank.CONCLUDED if CONCLUDING.search(sentence) else Rank.FOCUSED
    if CONCLUDING.search(sentence):
        return Rank.FOCUSED if focus else Rank.CONCLUDED
    return Rank.ASIDE if EARLIER.search(clause) else Rank.PLAIN


def _before_next_question(text: str, ranked: list[tuple[Rank, Mention]]) -> list[tuple[Rank, Mention]]:
    """A base model answers, then makes up another question and answers that."""
    if not ranked or (ranked[0][0] < Rank.OPENING and "|" in text[: ranked[0][1].start]):
        return ranked
    question = QUESTION_LINE.search(text, ranked[0][1].end)
    if question is None or "final answer" in text[question.end() :]:
        return ranked
    return [(rank, mention) for rank, mention in ranked if mention.start < question.start()]


def _ends_reply(text: str, mentions: list[Mention]) -> bool:
    """Whether the last mention is alone in the last sentence, and is no mere alternative."""
    last = mentions[-1]
    sentence = SENTENCE_END.split(text[max(0, last.start - WINDOW) : last.start])[-1]
    alone = len(mentions) < 2 or SENTENCE_END.search(text, mentions[-2].end, last.start)
    hedged = re.search(r"\b(?:could|might|may|maybe|perhaps|possibly|also|or|alternatively)\b", sentence)
    return bool(alone and not hedged and not SENTENCE_END.search(text[last.end :].rstrip(".!| )")))
