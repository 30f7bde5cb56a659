"""Finds a reply that breaks off before it has answered, where no marker shows it.

A chat template may open the reasoning block itself, and a budget may cut plain reasoning. Either leaves text
that mentions options without choosing one.
"""

import re
from collections import Counter
from collections.abc import Callable

from tom_tasks.metrics.readers.chinese import SIMPLIFIED
from tom_tasks.metrics.readers.text import (
    MAX_BARE_WORDS,
    MAX_READ_CHARACTERS,
    has_closed_answer,
)


# In UTF-8 bytes, so that a Chinese character counts as three. A shorter reply is unfinished only if it
# stops while it thinks aloud.
LONG = 600
# A reply loops if one of its last LOOP_WINDOW sentences occurs at least LOOP_REPEATS times.
LOOP_REPEATS = 5
LOOP_WINDOW = 4
MIN_LOOPED_SENTENCE = 25  # characters
MAX_BARE_LINE = 60  # bytes

SENTENCE_BREAK = re.compile(r"(?<=[^\W\d][.!?])[ \t]+(?=\S)|(?<=[。！？])|\n")
NUMBER = re.compile(r"^(?:Step )?\d+[.:)] ")
ENDED = re.compile(
    r"""(?:[.!?。！？\])}>）】|]|```|\*\*|["'”’$]|[☀-➿🌀-🫿]\ufe0f?)[\s*_"'”’]*$"""
)
LAST_WORD = re.compile(r"(?:[一-鿿]|[^\s一-鿿]{1,40})$")
REASON = re.compile(r", (?:because|since|as) |，(?:因为|由于)")
LIST_ITEM = re.compile(r"[-*•] ")
DANGLING = re.compile(
    r"(?:[,;:(，；：、（-]|\b(?:the|an|(?-i:a)|and|or|but|so|then|that|which|because|since|if|when|while|as"
    r"|of|to|in|into|at|for|from|with|by|is|was|are|were|be|will|would|has|had|let|me|wait))$",
    re.IGNORECASE,
)
THINKS_ALOUD = re.compile(
    r"(?:^|[.,!?;]\s|\n|\bbut )(?:wait|hmm+|hold on)\b|\blet(?: me|['’]s) (?:re-?\w+|think|see|check|double|go back)"
    r"|等等|等一下|让我再|再想想|嗯",
    re.IGNORECASE,
)
RECONSIDERS = re.compile(
    rf"{THINKS_ALOUD.pattern}|\b(?:alternatively|but maybe|on second thoughts?)\b",
    re.IGNORECASE,
)
# An opening with one of these sets out the story, or the work to be done.
NARRATES = re.compile(
    r"^\W*(?:\d|(?:ok(?:ay)?|alright|so|well|to|we|i need|given)\b)|\b(?:let['’]?s|let (?:me|us)|step|first(?:ly)?,"
    r"|initially|originally|at first)(?!\w)|首先|让我|我们|好的|分析"
    r"|^(?!.*\b(?:think|believe|know|(?:un)?aware|look|search)).*\b(?:start(?:s|ed)|beg[ai]ns?|entered|moved)\b",
    re.IGNORECASE,
)
# A sentence that is cut off after one of these had not yet come to its point.
LEAVES_OPEN = re.compile(
    r"\b(?:but|however|then|if|or|whether|(?:al)?though|while|might|could|may(?:be)?|perhaps)\b|但|如果|或",
    re.IGNORECASE,
)
YES_OR_NO = re.compile(r"\W*(?:yes|no)[,.!]", re.IGNORECASE)
DECLARES = re.compile(
    r"\b(?:answer|conclusion|verdict|(?:best|correct|right|final|likely) (?:option|choice))\b[^.\n]{0,60}?"
    r"(?::|\b(?:is|be)\b)|\bin (?:conclusion|summary|short)\b|\bI(?:['’]ll| will| would)? (?:choose|pick|go with)\b"
    r"|\b(?:is|be|seems) (?:the )?(?:correct|best|most likely)\b|\b(?:which|that|this) leaves\b|\bcan conclude\b"
    r"|答案|综上|[我应故]该?选|最(?:有?可能|符合|合[理适]|佳)",
    re.IGNORECASE,
)
CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|consequently|overall|(?:based on|given) (?:this|the above))\b|^\W*so\b|因此|所以",
    re.IGNORECASE,
)

# It returns the answer that a text gives, or something false if it gives none.
Read = Callable[[str], object]


def breaks_off_unanswered(reply: str, read: Read, was_cut_off: bool = False) -> bool:
    """Whether the reply stops before it has given an answer.

    `reply` comes without its reasoning blocks. `was_cut_off` says that the backend reported a cut.
    """
    reply = reply.translate(SIMPLIFIED)
    if was_cut_off and reply:
        return not _answered_before_the_cut(reply, read)
    is_long = len(reply.encode()) > LONG
    if not (is_long or THINKS_ALOUD.search(reply)):
        return False
    tail = reply[-MAX_READ_CHARACTERS:]
    sentences = _sentences(tail)
    if is_long:
        is_cut = not ENDED.search(tail[-20:])
        loop = _closing_loop(sentences, is_cut)
    else:
        is_cut = bool(DANGLING.search(tail[-20:]))
        loop = []
    if (
        not (is_cut or loop)
        or has_closed_answer(reply)
        or _opens_with_answer(reply, read)
    ):
        return False
    if any(map(read, loop)):  # it is still drawing its conclusion, over and over
        return True
    # An opening `Let me think` is no sign of doubt.
    has_doubted = any(map(THINKS_ALOUD.search, sentences[1:] or sentences))
    if not has_doubted:  # the cut may have taken only the reason for an answer
        sentences[-1] = REASON.split(sentences[-1])[0]
    return not (
        _has_settled(sentences, read)
        or _ends_with_answer(tail, sentences[-1], has_doubted, read)
    )


def _answered_before_the_cut(reply: str, read: Read) -> bool:
    if has_closed_answer(reply):
        return True
    sentences = _sentences(reply[-MAX_READ_CHARACTERS:])
    if not ENDED.search(reply[-20:]):
        sentences[-1] = REASON.split(sentences[-1])[0]
        if LEAVES_OPEN.search(sentences[-1]):
            sentences.pop()
    return bool(sentences) and (
        _opens_with_answer(reply, read) or _has_settled(sentences, read)
    )


def _sentences(text: str) -> list[str]:
    return [
        sentence.strip() for sentence in SENTENCE_BREAK.split(text) if sentence.strip()
    ]


def _closing_loop(sentences: list[str], is_cut: bool) -> list[str]:
    """Returns the sentences that the reply keeps repeating as it ends.

    A reply that is not cut loops only if its very last sentence is one of them.
    """
    whole_sentences = sentences[:-1] if is_cut else sentences
    unnumbered = [NUMBER.sub("", sentence) for sentence in whole_sentences]
    counts = Counter(
        sentence for sentence in unnumbered if len(sentence) >= MIN_LOOPED_SENTENCE
    )
    if not (is_cut or counts[unnumbered[-1]] >= LOOP_REPEATS):
        return []
    return [
        sentence
        for sentence in unnumbered[-LOOP_WINDOW:]
        if counts[sentence] >= LOOP_REPEATS
    ]


def _opens_with_answer(reply: str, read: Read) -> bool:
    """Whether the answer comes first, as from a base model that then runs on until its budget ends."""
    opening = _sentences(reply[:LONG])[:2]
    # A heading, such as `These people know:`, takes the next line with it.
    is_heading = opening[0].rstrip("* ").endswith((":", "："))
    first = "\n".join(opening) if is_heading else opening[0]
    if not read(first):
        return False
    if YES_OR_NO.match(first) or DECLARES.search(first):
        return not THINKS_ALOUD.search(first)
    is_bare = len(first.split()) <= MAX_BARE_WORDS
    reasons_on = THINKS_ALOUD.search(reply) or CONCLUDES.search(reply, len(first))
    return not NARRATES.search(first) and (is_bare or not reasons_on)


def _has_settled(sentences: list[str], read: Read) -> bool:
    """Whether it declared an answer, or has just drawn its conclusion, and did not doubt that afterwards."""
    for at in reversed(range(len(sentences))):
        sentence = sentences[at]
        is_near_end = at >= len(sentences) - 2
        is_cut = at == len(sentences) - 1 and DANGLING.search(sentence)
        if DECLARES.search(sentence):
            if read("\n".join(sentences[at : at + 2])):
                return True
        elif (
            is_near_end and not is_cut and CONCLUDES.search(sentence) and read(sentence)
        ):
            return True
        if RECONSIDERS.search(sentence):
            break
    return False


def _ends_with_answer(tail: str, last: str, has_doubted: bool, read: Read) -> bool:
    """Whether only the full stop of the `last` sentence is missing."""
    if DANGLING.search(last) or RECONSIDERS.search(last):
        return False
    answer = read(last)
    if not answer or NARRATES.search(last) or LIST_ITEM.match(last):
        return False
    if last == tail.rpartition("\n")[2].strip() and len(last.encode()) <= MAX_BARE_LINE:
        return True
    last_word = LAST_WORD.search(last)
    if has_doubted or not last_word:
        return False
    ends_on_it = (
        read(last_word[0]) == answer or read(last[: last_word.start()]) != answer
    )
    return ends_on_it or ", so " in last
