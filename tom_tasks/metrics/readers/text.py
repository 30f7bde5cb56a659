"""Strips a reply down to the words that carry its answer. Every pattern here scans in linear time."""

import re
import unicodedata

MAX_READ_CHARACTERS = 8_000  # of a longer reply, this much of each end is read
RUN_ON = re.compile(
    r"(?:\n[ \t#*>\d.]{0,8}(?:Question ?\d{0,3}|Q\d{0,3}|Target|Information|User|Human|Story|Passage)\*{0,2}:"
    r"|[.!] Question:|\n(?:Read and comprehend|What's inside the apartment)|<\|(?:im_|eot|endoftext|user))"
)
WRAPPED_ANSWERS = (
    re.compile(r"\\(?:boxed|fbox)\s{0,3}\{((?:[^{}]|\{[^{}]{0,300}\}){1,300})\}"),
    re.compile(r"<(?:final[_ ]?)?answer>([^<]{1,2000})", re.I),
    re.compile(r"\[(?:final[_ ]?)?answer\]([^\[]{1,2000})\[/", re.I),
    re.compile(
        r"""[{,]\s{0,20}["']?(?:final[_ ]?)?(?:answer|choice|option|label|response|result)["']?\s{0,3}:"""
        r"""\s{0,20}("[^"]{0,2000}"|'[^']{0,2000}'|\[[^\[\]]{0,2000}\]|\w{1,20}(?=\s{0,20}\}|,\s{0,20}["']))""",
        re.I,
    ),
)
MARKUP = re.compile(r"</?[a-zA-Z_]{1,20}/?>|\\[a-zA-Z]{1,20}|\\[()\[\]]")
TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[.,;:!?()/|=&]|(?<!\w)-|-(?!\w)")
PLAIN_CHARACTERS = str.maketrans("’‘[]{}–—|", "''()()--/")
SHORT_FORMS = re.compile(
    r"(?i)\b(?:(can)(?:'t|not)|(w)on't|(do|does|did|is|are|was|were|has|had|would|could)n'?t)\b"
)


def answer_part(reply: str) -> str:
    """The reply up to where it runs on into a new question, or just an answer that it boxes or tags."""
    run_on = RUN_ON.search(reply)
    # A heading that ends in a colon has not answered yet: the reply is restating its question.
    if run_on and not reply[: run_on.start()].rstrip(" \n*#").endswith(":"):
        restated = re.search(r"(?i)final answer", reply[run_on.end() :]) and run_on.start() > 40
        reply = reply if restated else reply[: run_on.start()]
    for pattern in WRAPPED_ANSWERS:
        wrapped = [text for text in pattern.findall(reply) if text.strip()]
        if wrapped:
            return wrapped[-1]
    if len(reply) > 2 * MAX_READ_CHARACTERS:
        head, tail = reply[:MAX_READ_CHARACTERS], reply[-MAX_READ_CHARACTERS:]
        reply = f"{head.rpartition(' ')[0]}\n{tail.partition(' ')[2]}"  # no half words
    return reply


def spaced(text: str) -> str:
    """Words and punctuation, one space apart and with case kept. `|` stands for a line break."""
    text = unicodedata.normalize("NFKC", text[: 4 * MAX_READ_CHARACTERS])
    text = MARKUP.sub(" ", text.replace("—", " - ")).translate(PLAIN_CHARACTERS)
    text = SHORT_FORMS.sub(lambda form: f"{form[1] or form[3] or 'will'} not", text)
    lines = (" ".join(TOKEN.findall(line)) for line in text.splitlines())
    return " | ".join(line for line in lines if line)
