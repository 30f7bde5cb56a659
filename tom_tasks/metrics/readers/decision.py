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
RETRACTED = re.compile(r"\b(?:none|neither|nothing|either)\b")
QUESTION_LINE = re.compile(r"\| [^|?]{8,300}\?")

Ranked = list[tuple[Rank, Mention]]


def decide(
    text: str, mentions: Iterable[Mention], view: View | None = None
) -> str | None:
    """A `view` marks the reply as prose, where a last sentence may settle things."""
    mentions, ranked = _joined(text, mentions), []
    if not mentions or (
        mentions[0].start == 0 and text[mentions[0].end :] in ("", " .")
    ):
        return (
            mentions[0].option if mentions else None
        )  # most replies, so worth a short cut
    for mention in _not_listed(text, mentions):
        if (rank := rank_of(text, mention, view)) is not None:
            ranked.append(
                (
                    Rank.PASSING if mention.doubtful and rank < Rank.INFERRED else rank,
                    mention,
                )
            )
    text = text[: _next_question(text, ranked)]
    ranked = _after_answer_line(
        text, [(rank, mention) for rank, mention in ranked if mention.start < len(text)]
    )
    for rank in sorted({rank for rank, _ in ranked}, reverse=True):
        best = [mention for at, mention in ranked if at == rank]
        if rank == Rank.DECLARED:
            return best[-1].option
        if rank > Rank.PLAIN and rank != Rank.OPENING:
            best = [
                m for m in best if not SENTENCE_END.search(text, m.end, best[-1].start)
            ]
            best = _about_those_asked(text, best, view) if view else best
        elif view and rank == Rank.PLAIN and _breaks_off(text, ranked, view):
            return None
        elif view and rank == Rank.PLAIN and _ends_reply(text, best):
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
    """Drop `yes or no` and the like: naming the options answers nothing."""
    listed = set()
    for first, second in pairwise(mentions):
        if first.option != second.option and LISTED.fullmatch(
            text, first.end + 1, second.start
        ):
            between = text[first.end : second.start].split()
            refused = REFUSED.search(words_before(text, first))
            new_clause = {"is", "it's", "answer"} & set(between) or (
                "," in between and text.startswith((" is ", " was "), second.end)
            )
            shares_refusal = "and" in between and not text.startswith(
                (" is ", " was "), second.end
            )
            if {"or", "nor", "/"} & set(between) or not (
                new_clause or (refused and not shares_refusal)
            ):
                listed |= {first, second}
    return [mention for mention in mentions if mention not in listed]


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
    """Where a base model, having answered, makes up another question."""
    if not ranked or (
        ranked[0][0] < Rank.OPENING and "|" in text[: ranked[0][1].start]
    ):
        return None
    question = QUESTION_LINE.search(text, ranked[0][1].end)
    return (
        None
        if question is None or "final answer" in text[question.end() :]
        else question.start()
    )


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
        if only_doubts and not text.endswith(
            ("final ", "so the ", "so , the "), 0, line.start()
        ):
            return [
                pair
                for pair in ranked
                if pair[0] >= (Rank.CONCLUDED if pair in later else Rank.OPENING)
            ]
        return [(rank, mention) for rank, mention in later if rank >= Rank.CONCLUDED]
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
