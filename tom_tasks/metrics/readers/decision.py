"""Decides which of the options that a reply mentions is its answer: the one of the strongest rank."""

import re
from collections.abc import Iterable
from itertools import pairwise

from .ranks import (
    FILLER,
    NOT_ANY_ANSWER,
    REFUSED,
    SENTENCE_END,
    UNDECIDED,
    WINDOW,
    Mention,
    Rank,
    main_clause,
    rank_of,
    sentence_before,
    words_before,
)
from .views import View


LISTED = re.compile(
    rf"(?:(?:[,)] ){{0,2}}(?:(?:or|and|nor|/|versus|vs \.|vs) |, |(?:\. ){{3}}or ){FILLER})?"
)
ANSWER_LINE = re.compile(
    rf"(?:{NOT_ANY_ANSWER}\banswer :|(?<=\| )answer \|"
    r"|(?<!wrong )(?<!incorrect )\banswer is (?!(?:based|\w+ed|clear|obvious|simple)\b))"
    r"[ |:]*(?=\w)([^.!?|]*)"
)
CUT_OFF = re.compile(r"\b(?:the|in|to|that)$")
DECLINED = re.compile(
    rf"{UNDECIDED.pattern}|\b(?:unknown|undetermined|none|neither|nothing|not know|no idea|not enough)\b"
)
GIVES_UP = re.compile(
    r"\b(?:therefore|thus|hence|so|conclusion)\b[^.!?|]{0,80}?"
    r"\b(?:(?:can not|not possible to|impossible to|unable to|no way to) (?:\w+ly )?(?:be )?determined?"
    r"|(?:not enough|insufficient) information)\b"
    r"|\b(?:i|we) can not determine where\b|^(?:it |this )?can not be determined\b"
)
RETRACTED = re.compile(r"\b(?:none|neither|nothing|either)\b")
QUESTION_LINE = re.compile(r"\| [^|?]{8,300}\?")

Ranked = list[tuple[Rank, Mention]]


def decide(
    text: str, mentions: Iterable[Mention], view: View | None = None
) -> str | None:
    """Returns the option that the text gives as its answer, or None if there is no single one.

    With a `view`, the text is read as prose, which may also tell of things that were
    not asked, and in which the last sentence may settle the matter.
    """
    mentions = _joined(text, mentions)
    if not mentions:
        return None
    # Most replies are only the option, so that is worth a short cut.
    if mentions[0].start == 0 and text[mentions[0].end :] in ("", " ."):
        return mentions[0].option
    ranked: Ranked = []
    for mention in _not_listed(text, mentions):
        rank = rank_of(text, mention, view)
        if rank is None:
            continue
        if mention.doubtful and rank < Rank.INFERRED:
            rank = Rank.PASSING
        ranked.append((rank, mention))
    text = text[: _next_question(text, ranked)]
    ranked = [(rank, mention) for rank, mention in ranked if mention.start < len(text)]
    ranked = _after_giving_up(text, _after_answer_line(text, ranked))
    return _strongest(text, ranked, view)


def _strongest(text: str, ranked: Ranked, view: View | None) -> str | None:
    """Returns the option on which the mentions of the highest rank agree."""
    ranks = {rank for rank, _ in ranked}
    for rank in sorted(ranks, reverse=True):
        best = [mention for its_rank, mention in ranked if its_rank == rank]
        if rank == Rank.DECLARED:
            return best[-1].option
        if rank > Rank.PLAIN and rank != Rank.OPENING:
            # Only the last sentence with such a mention counts.
            best = [
                m for m in best if not SENTENCE_END.search(text, m.end, best[-1].start)
            ]
            if view:
                best = _about_those_asked(text, best, view)
        elif view and rank == Rank.PLAIN:
            if _breaks_off(text, ranked, view):
                return None
            if _ends_reply(text, best):
                best = best[-1:]
        if len({mention.option for mention in best}) == 1:
            return best[0].option
        # They disagree. A lower rank decides only if sentences open with several
        # options, as in a review of them, and the reply then draws a conclusion.
        if not (rank == Rank.OPENING and Rank.CONCLUDED in ranks):
            return None
    return None


def _joined(text: str, mentions: Iterable[Mention]) -> list[Mention]:
    """An option's letter followed by its own words is one mention."""
    joined: list[Mention] = []
    for mention in sorted(mentions):
        last = joined[-1] if joined else None
        if (
            last
            and last.option == mention.option
            and not text[last.end : mention.start].strip(" ().:,-")
        ):
            joined[-1] = last._replace(end=max(last.end, mention.end))
        else:
            joined.append(mention)
    return joined


def _not_listed(text: str, mentions: list[Mention]) -> list[Mention]:
    """Drops `yes or no` and the like, since naming the options answers nothing."""
    listed = set()
    for first, second in pairwise(mentions):
        if first.option != second.option and _are_listed(text, first, second):
            listed |= {first, second}
    return [mention for mention in mentions if mention not in listed]


def _are_listed(text: str, first: Mention, second: Mention) -> bool:
    if not LISTED.fullmatch(text, first.end + 1, second.start):
        return False
    between = set(text[first.end : second.start].split())
    if between & {"or", "nor", "/"}:
        return True
    second_has_verb = text.startswith((" is ", " was "), second.end)
    if between & {"is", "it's", "answer"} or ("," in between and second_has_verb):
        return False  # the second is in a new clause
    if REFUSED.search(words_before(text, first)):
        # `not a and b` refuses both, but `not a, b` chooses b.
        return "and" in between and not second_has_verb
    return True


def _about_those_asked(text: str, mentions: list[Mention], view: View) -> list[Mention]:
    """Of beliefs told side by side, those whose clause names the most of the question's people."""
    named = [
        view.people_in(main_clause(sentence_before(text, mention)))
        for mention in mentions
    ]
    return [
        mention
        for mention, count in zip(mentions, named, strict=True)
        if count == max(named)
    ]


def _next_question(text: str, ranked: Ranked) -> int | None:
    """Finds where a base model, having answered, makes up another question."""
    if not ranked:
        return None
    rank, first = ranked[0]
    if rank < Rank.OPENING and "|" in text[: first.start]:
        return None  # a weak mention after the first line may be reasoning
    question = QUESTION_LINE.search(text, first.end)
    if question is None or "final answer" in text[question.end() :]:
        return None
    return question.start()


def _after_answer_line(text: str, ranked: Ranked) -> Ranked:
    """What follows the last `Answer:` overrules what came before, even if it is no option."""
    lines = list(ANSWER_LINE.finditer(text))
    if not lines or CUT_OFF.search(lines[-1][1]):
        return ranked
    line = lines[-1]
    later = [(rank, mention) for rank, mention in ranked if mention.end > line.start()]
    if later and later[0][1].start < line.end():
        return later if ":" in line[0] else ranked
    if DECLINED.search(line[1]):
        # Doubt about an answer that was given outright does not take it back.
        only_doubts = line[0].startswith("answer is") and not RETRACTED.search(line[1])
        is_final = text.endswith(("final ", "so the ", "so , the "), 0, line.start())
        concluded = [(rank, m) for rank, m in later if rank >= Rank.CONCLUDED]
        if only_doubts and not is_final:
            earlier = [(rank, m) for rank, m in ranked if m.end <= line.start()]
            return [
                (rank, m) for rank, m in earlier if rank >= Rank.OPENING
            ] + concluded
        return concluded
    # The line may only put in other words, or explain, an answer that was given outright.
    is_sentence = line[0].startswith("answer is") and re.match(
        r"that |(?:\S+ ){4}", line[1]
    )
    outright = Rank.INFERRED if is_sentence else Rank.OPENING
    return [
        (rank, mention)
        for rank, mention in ranked
        if rank >= outright or mention.end > line.start()
    ]


def _after_giving_up(text: str, ranked: Ranked) -> Ranked:
    """A conclusion that there is no telling overrules the reasoning that led to it."""
    conclusions = list(GIVES_UP.finditer(text))
    if not conclusions:
        return ranked
    end = conclusions[-1].end()
    return [
        (rank, mention)
        for rank, mention in ranked
        if rank >= Rank.OPENING or (mention.start > end and rank >= Rank.FOCUSED)
    ]


def _breaks_off(text: str, ranked: Ranked, view: View) -> bool:
    """Whether the reply has told of several options, and is cut off as it draws its conclusion."""
    last = SENTENCE_END.split(text[-WINDOW:])[-1]
    unnamed = ranked[-1][1].end < len(text) - len(last)
    return bool(
        unnamed
        and len({m.option for _, m in ranked}) > 1
        and view.told_by(last) == "asked"
    )


def _ends_reply(text: str, mentions: list[Mention]) -> bool:
    """Whether the last mention is alone in the last sentence, and is no mere alternative."""
    last = mentions[-1]
    sentence = sentence_before(text, last)
    alone = len(mentions) < 2 or SENTENCE_END.search(text, mentions[-2].end, last.start)
    hedged = re.search(
        r"\b(?:could|might|may|maybe|perhaps|possibly|also|or|alternatively)\b",
        sentence,
    )
    return bool(
        alone
        and not hedged
        and not SENTENCE_END.search(text[last.end :].rstrip(".!| )"))
    )
