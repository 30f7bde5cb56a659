"""Finds the answer that a reply gives in a structure: a JSON object, a box or a tag."""

import json
import re
from itertools import islice


# A field of the first kind outweighs one of the second, and so on.
ANSWER_KEYS = (
    r"final[_ ]?answer",
    r"answer",
    r"(?:final[_ ]?)?(?:choice|option|label)",
    r"(?:final[_ ]?)?(?:response|result)",
)
ANSWER_KEY = f"(?:{'|'.join(ANSWER_KEYS)})"
OPENS_OBJECT = re.compile(r'\{\s{0,20}"')
MAX_OBJECTS = 20  # that are tried
BOX = re.compile(r"\\(?:boxed|fbox)\s{0,3}\{((?:[^{}]|\{[^{}]{0,300}\}){1,300})\}")
WRAPPED_ANSWERS = (
    BOX,
    re.compile(r"<(?:final[_ ]?)?answer>([^<]{1,2000})", re.IGNORECASE),
    re.compile(r"\[(?:final[_ ]?)?answer\]([^\[]{1,2000})\[/", re.IGNORECASE),
    # A field of JSON that does not parse. A value that is not well formed runs to the line's end.
    re.compile(
        rf"""(?:["'“]{ANSWER_KEY}["'”]|\{{\s{{0,20}}{ANSWER_KEY}|["'],\s{{0,20}}{ANSWER_KEY})\s{{0,3}}:\s{{0,20}}"""
        r"""((?:"[^"]{0,2000}"|'[^']{0,2000}'|\[[^\[\]]{0,2000}\]|[\w ]{1,80})"""
        r"""(?=\s{0,20}(?:\}|,? ?\s{0,20}["']\w{1,40}["']\s?:))"""
        r"|[^\n]{1,2000})",
        re.IGNORECASE,
    ),
)
SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
MAX_SENTENCE = 600  # characters


def with_answer_fields_only(reply: str) -> str:
    """Reduces each JSON object that has a field for the answer to that field."""
    kept, position = [], 0
    for opening in islice(OPENS_OBJECT.finditer(reply), MAX_OBJECTS):
        if opening.start() < position:
            continue
        try:
            fields, end = json.JSONDecoder(strict=False).raw_decode(
                reply, opening.start()
            )
        except (ValueError, RecursionError):
            continue
        if key := _answer_key(fields):
            only = json.dumps({"answer": fields[key]}, ensure_ascii=False)
            kept += [reply[position : opening.start()], only]
            position = end
    return "".join([*kept, reply[position:]])


def _answer_key(fields: dict[str, object]) -> str | None:
    for wanted in ANSWER_KEYS:
        for key, value in fields.items():
            if re.fullmatch(wanted, key, re.IGNORECASE) and value != "":
                return key
    return None


def last_wrapped(reply: str) -> tuple[str, int] | None:
    """Returns the last answer that the reply wraps, and where it ends.

    Boxes that share a sentence are read with it, since it may join, reject or doubt them.
    """
    wrapped = [
        found
        for pattern in WRAPPED_ANSWERS
        for found in pattern.finditer(reply)
        if found[1].strip()
    ]
    if not wrapped:
        return None
    last = max(wrapped, key=re.Match.start)
    if last.re is BOX:
        before = reply[max(0, last.start() - MAX_SENTENCE) : last.start()]
        sentence = SENTENCE_END.split(before)[-1]
        if BOX.search(sentence):
            rest = SENTENCE_END.split(reply[last.end() :][:MAX_SENTENCE])[0]
            return BOX.sub(r"\1", sentence + last[0] + rest), last.end() + len(rest)
    return last[1], last.end()
