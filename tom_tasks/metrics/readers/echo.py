"""Removes what a reply only copies from its prompt, whose story and examples name options too."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise


# In characters. A shorter line may be an answer, or a heading that marks a run-on.
MIN_LINE = 15
MIN_BROKEN_LINE = 40
SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")
WORD = re.compile(r"[^\W\d_]+")


def without_story(reply: str, story: str) -> str:
    """Removes from the reply any two sentences that follow each other in the story.

    A single sentence of the story stays, since it may be given as the answer.
    """
    if len(reply) < MIN_BROKEN_LINE:
        return reply
    sentences = _sentences(reply)
    following = _following(story)
    copied = set()
    for (first, words), (second, next_words) in pairwise(sentences):
        # The budget may end the copy in the middle of a sentence.
        is_last = second == sentences[-1][0]
        told = following.get(words, ())
        if any(
            sequel == next_words or (is_last and sequel.startswith(next_words))
            for sequel in told
        ):
            copied |= {first, second}
    kept = []
    position = 0
    for start, end in sorted(copied):
        kept.append(reply[position:start])
        position = end
    return "\n".join([*kept, reply[position:]])


def _sentences(text: str) -> list[tuple[tuple[int, int], str]]:
    """Returns each sentence's span, and its words without numbering or markup."""
    found = (
        (match.span(), " ".join(WORD.findall(match[0].lower())))
        for match in SENTENCE.finditer(text)
    )
    return [(span, words) for span, words in found if words]


@lru_cache(maxsize=1024)
def _following(story: str) -> dict[str, set[str]]:
    following: dict[str, set[str]] = {}
    for (_, first), (_, second) in pairwise(_sentences(story)):
        following.setdefault(first, set()).add(second)
    return following


def without_echo(reply: str, prompt: str, options: Sequence[str] = ()) -> str:
    """Removes from the reply the lines that it copies from the prompt.

    `options` are the prompt's lines that offer an option each. A reply that copies
    only one of them is giving its answer, so that line stays.
    """
    if len(reply) < MIN_LINE:
        return reply
    lines = [line.strip() for line in prompt.split("\n")]
    offered = [option.strip() for option in options]
    rest = _without_listing(reply, offered)
    for line in lines:
        if len(line) >= MIN_LINE and line not in offered:
            rest = rest.replace(line, "\n")
    # The budget may end the copy in the middle of a line.
    head, _, last = rest.rstrip().rpartition("\n")
    last = last.strip().rstrip("\ufffd")
    is_copying = len(last) >= MIN_BROKEN_LINE or (
        rest != reply and len(last) >= MIN_LINE
    )
    is_option = any(line.rstrip(".").endswith(last.rstrip(".")) for line in offered)
    if (
        is_copying
        and not is_option
        and any(line.startswith(last) for line in lines if line not in offered)
    ):
        return head
    return rest


def _without_listing(reply: str, offered: list[str]) -> str:
    """Removes a copy of the list of options, even one that is cut short."""
    if not offered or offered[0] not in reply:
        return reply
    start = end = reply.index(offered[0])
    copied = 0
    for line in offered:
        rest = reply[end:].lstrip()
        if not (rest.startswith(line) or (rest and line.startswith(rest))):
            break
        copied += 1
        end = len(reply) - len(rest) + len(line)
    return f"{reply[:start]}\n{reply[end:]}" if copied > 1 else reply
