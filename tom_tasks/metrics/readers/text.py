"""Strips a reply down to the words that carry its answer. Every pattern here scans in linear time."""

import json
import re
import unicodedata
from collections.abc import Callable
from itertools import islice
from typing import TypeVar

from .structure import WRAPPED_ANSWERS, last_wrapped, with_answer_fields_only
from .voice import around_retraction, without_discussed_answers


Reading = TypeVar("Reading")

MAX_READ_CHARACTERS = 8_000  # of a longer reply, this much of each end is read
# In characters. A longer opening may be reasoning, which a final answer overrules.
MAX_BARE_ANSWER = 40
MAX_BARE_WORDS = 4
RUN_ON = re.compile(
    r"(?:\n[ \t#*>\d.]{0,8}(?:Question ?\d{0,3}|Q\d{0,3}|Target|Information|User|Human|Story|Passage)\*{0,2}:"
    r"|[.!] Question:|\n(?:Read and comprehend|What's inside the apartment))"
)
# The special tokens of chat templates that end a turn or start one, with the role that they name.
TURN = re.compile(
    r"(?:</?[|｜](?:im_|eot|end\b|end(?:of|_of_)text|end▁of|\w{0,10}_header|user|assistant|system)"
    r"[\w▁]{0,20}[|｜]?>?|</s>|<(?:start|end)_of_turn>|\[/?INST\])(?:assistant|model)?",
    re.IGNORECASE,
)
# A prompt's heading, a role's name, or any other special token. These end only a reply that has answered.
NEW_PROMPT = re.compile(
    r"(?i)\[ ?(?:story|question) ?\]|\n(?:assistant|system|user)(?::|\n)|<\|(?![^<>]{0,20}box)[^<>|]{1,40}\|>"
)
MAX_NEW_PROMPTS = 8  # that are tried as the end
BRACKETED_LETTER = re.compile(r"(?:\[ ?\[|【) ?[A-Oa-o](?![^\W_])")
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
# What comes before a heading that only repeats the question.
LEAD_IN = re.compile(
    r"(?i):[\s*#]*$|\b(?:let me|let['’]?s|let us|i(?: will|['’]ll)|sure|ok(?:ay)?|certainly|alright|first|here"
    r"|restat\w+|re-?read\w*|repeat\w*|recap\w*|question|ask(?:s|ed|ing)?|step|analy\w+)\b(?<!not sure)"
)
DECLARATION = re.compile(
    r"(?i)\b(?:answer|(?:best|correct|right) (?:option|choice))[ *]{0,4}(?::|is\b)|\bI (?:choose|pick)\b"
)
LATEX_TEXT = re.compile(r"\\(?:text|math)[a-z]{0,4}\{([^{}]{0,300})\}")
MARKUP = re.compile(r"</?[a-zA-Z_]{1,20}/?>|\\n(?![a-z])|\\[a-zA-Z]{1,20}|\\[()\[\]]")
TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[.,;:!?()/|=&]|(?<!\w)-|-(?!\w)")
PLAIN_CHARACTERS = str.maketrans("’‘[]{}–—|", "''()()--/")
SHORT_FORMS = re.compile(
    r"(?i)\b(?:(can)(?:'t|not)|(w)on't|(do|does|did|is|are|was|were|has|had|would|could)n'?t)\b"
)


def read_answer(
    reply: str, read: Callable[[str], Reading], asked: str = "", amends: bool = False
) -> Reading:
    """Calls `read` on the part of the reply that holds its answer.

    `amends` says that a correction may change only a part of the answer, so that `read`
    must see what came before it.
    """

    def read_text(text: str) -> Reading:
        return _read_own_answer(text, read) if amends else _read_last_word(text, read)

    reply = next((turn for turn in TURN.split(unescaped(reply)) if turn.strip()), "")
    reply = _up_to_new_prompt(with_answer_fields_only(reply), read_text)
    return _read_up_to_run_on(reply, read_text, asked)


def _read_last_word(text: str, read: Callable[[str], Reading]) -> Reading:
    """A retraction cancels what it retracts, even if no other answer follows."""
    if parts := around_retraction(text[-MAX_READ_CHARACTERS:]):
        before, after = parts
        corrected = _read_own_answer(after, read)
        last_line = before.strip().rpartition("\n")[2]
        if corrected or (_is_outright(last_line) and _read_own_answer(last_line, read)):
            return corrected
    return _read_own_answer(text, read)


def _read_own_answer(text: str, read: Callable[[str], Reading]) -> Reading:
    """An answer that the reply only discusses never overrules one that it gives."""
    head, tail = text[:-MAX_READ_CHARACTERS], text[-MAX_READ_CHARACTERS:]
    own = head + without_discussed_answers(tail)
    if own != text and (reading := read(_answer_part(own))):
        return reading
    return read(_answer_part(text))


def _read_up_to_run_on(
    reply: str, read: Callable[[str], Reading], asked: str
) -> Reading:
    """A new question ends the reply, unless it only restates the one that was `asked`."""
    run_on = RUN_ON.search(reply)
    if not run_on:
        return read(reply)
    head, rest = reply[: run_on.start()], reply[run_on.end() :]
    if run_on[0].endswith("Q:"):
        rest = rest.replace("\nA:", "\nAnswer:", 1)
    reading = read(head)
    concludes = "final answer" in rest.lower()
    repeats = bool(asked) and spaced(asked).lower() in spaced(rest).lower()
    # A restated question may have been removed already, as a copy of the prompt's.
    restates = (
        repeats
        or _is_shortened(rest, asked)
        or ("?" not in rest and _is_blank_line(rest))
    )
    if restates and not _is_outright(head) and _is_declared(rest):
        return read(rest)
    ends_with_colon = head.rstrip(" \n*#").endswith(":")
    goes_on = ends_with_colon or (concludes and len(head) > MAX_BARE_ANSWER)
    if reading and not goes_on:
        return reading
    if concludes or repeats or LEAD_IN.search(head[-300:]):
        return read(reply)
    return reading


def _up_to_new_prompt(reply: str, read: Callable[[str], Reading]) -> str:
    for new_prompt in islice(NEW_PROMPT.finditer(reply), MAX_NEW_PROMPTS):
        head = reply[: new_prompt.start()]
        if _is_outright(head) and read(head):
            return head
    return reply


def unescaped(reply: str) -> str:
    """Decodes the characters that a reply in JSON spells by their codes."""
    return ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), reply)


def has_closed_answer(reply: str) -> bool:
    """Whether it boxes, tags or brackets an answer."""
    return any(
        pattern.search(reply) for pattern in (*WRAPPED_ANSWERS, BRACKETED_LETTER)
    )


def _is_declared(text: str) -> bool:
    return has_closed_answer(text) or bool(DECLARATION.search(text))


def _is_outright(text: str) -> bool:
    return len(text.split()) <= MAX_BARE_WORDS or _is_declared(text)


def _is_shortened(text: str, asked: str) -> bool:
    """Whether `text` opens with the question `asked`, less some words and with the same people."""
    question, mark, _ = text[:MAX_READ_CHARACTERS].partition("?")
    told = [word for word in spaced(question).split()[1:] if word.isalnum()]
    whole = [word for word in spaced(asked).split()[1:] if word.isalnum()]
    same_people = [w for w in told if w.istitle()] == [w for w in whole if w.istitle()]
    return bool(mark and told) and same_people and set(told) <= set(whole)


def _is_blank_line(text: str) -> bool:
    return not text.partition("\n")[0].strip(" *")


def _answer_part(reply: str) -> str:
    """The last answer that the reply boxes or tags, with any that it declares after that; or all of it."""
    if wrapped := last_wrapped(reply):
        answer, end = wrapped
        later = DECLARATION.search(reply, end)
        if not later:
            return answer
        reply = f"The answer is {answer}\n{reply[later.start() :]}"
    if len(reply) > 2 * MAX_READ_CHARACTERS:
        head, tail = reply[:MAX_READ_CHARACTERS], reply[-MAX_READ_CHARACTERS:]
        reply = f"{head.rpartition(' ')[0]}\n{tail.partition(' ')[2]}"  # no half words
    return reply


def spaced(text: str) -> str:
    """Words and punctuation, one space apart and with case kept. `|` stands for a line break."""
    text = unicodedata.normalize("NFKC", text[: 4 * MAX_READ_CHARACTERS])
    text = LATEX_TEXT.sub(r"\1", text)
    text = MARKUP.sub(" ", text.replace("—", " - ")).translate(PLAIN_CHARACTERS)
    text = SHORT_FORMS.sub(lambda form: f"{form[1] or form[3] or 'will'} not", text)
    lines = (" ".join(TOKEN.findall(line)) for line in text.splitlines())
    return " | ".join(line for line in lines if line)
