"""Escapes text for LaTeX, and breaks it into lines by counting its characters."""

import re
import string
import unicodedata

from tom_tasks.report.writers.markdown import one_line
from tom_tasks.report.writers.table import ESTIMATED, FLAGGED, NO_BETTER, OTHER_RULE

MINUS = "−"
ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # At the start of a row, these would be taken for options of the \\ before them.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    MINUS: "$-$",
    "±": r"$\pm$",
    ESTIMATED: r"$\approx$",
    # As superscripts, the marks would be only 6 points high.
    NO_BETTER: r"$\dagger$",
    OTHER_RULE: r"$\ddagger$",
    FLAGGED: r"$\mathsection$",
}
# In points, the most that a character of each sort takes in Computer Modern at 8 points. Times is narrower.
USUAL_WIDTH = 4.75
OTHER_WIDTHS = {
    **dict.fromkeys(" .,:;[]il", 2.85),
    **dict.fromkeys(f"{string.ascii_uppercase}w&+-=<>@æ±{ESTIMATED}Ø", 6.7),
    **dict.fromkeys("MWm%#Æ", 8.75),
}

WORDS = re.compile(r"\S+\s*")
PARTS_OF_A_NAME = re.compile(r"[^/_@-]*[/_@-]+|[^/_@-]+")


def escape(text: str) -> str:
    """Returns LaTeX that prints the text. A character that pdflatex would stop at becomes its code point."""
    return "".join(ESCAPES.get(character, character) for character in _printable(text))


def text_width(text: str) -> float:
    """Returns a width in points that the unescaped text does not exceed."""
    without_accents = (unicodedata.normalize("NFD", character)[0] for character in _printable(text))
    return sum(OTHER_WIDTHS.get(character, USUAL_WIDTH) for character in without_accents)


def wrap(text: str, width: float, longest_word: float) -> list[str]:
    """Breaks text into lines between words. Only a word wider than `longest_word` is broken itself."""
    lines = [""]
    for piece in _unbreakable_pieces(one_line(text), width, longest_word):
        if lines[-1] and text_width((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()] or [""]


def _unbreakable_pieces(text: str, width: float, longest_word: float) -> list[str]:
    """A long word, such as a path, breaks after its separators if that is enough, and otherwise anywhere."""
    if text_width(text.rstrip()) <= width:
        return [text]
    pieces = []
    for word in WORDS.findall(text):
        if text_width(word.rstrip()) <= longest_word:
            pieces.append(word)
            continue
        for part in PARTS_OF_A_NAME.findall(word):
            if text_width(part.rstrip()) <= longest_word:
                pieces.append(part)
            else:
                pieces.extend(list(part))
    return pieces


def _printable(text: str) -> str:
    return "".join(character if _can_be_set(character) else f"U+{ord(character):04X}" for character in text)


def _can_be_set(character: str) -> bool:
    """pdflatex sets accented Latin letters, and stops at most other characters beyond ASCII."""
    is_accented = "À" <= character <= "ÿ" and bool(unicodedata.decomposition(character))
    return character.isascii() or is_accented or character in ESCAPES or character in "ÆæØøß"
