"""Escapes text for LaTeX, and works out how wide LaTeX will set it."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from tom_tasks.report.markdown import one_line
from tom_tasks.report.tables import ESTIMATED, FLAGGED, NO_BETTER, OTHER_RULE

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
    "±": r"$\pm$",
    ESTIMATED: r"$\approx$",
    # As superscripts, the marks would be only 6 points high.
    NO_BETTER: r"$\dagger$",
    OTHER_RULE: r"$\ddagger$",
    FLAGGED: r"$\mathsection$",
}
DIGIT_WIDTH = 4.25  # This is in points, for Computer Modern at 8 points. Times is narrower.
# Computer Modern's text font lacks these characters, so each is measured as one that is at least as wide.
STAND_INS = {
    **dict.fromkeys(["_", "{", "}", "\\", "|", "~", "^", "–", NO_BETTER, OTHER_RULE, FLAGGED], "0"),
    **dict.fromkeys([*"<>ÆæØøß±", ESTIMATED], "M"),
}

WORDS = re.compile(r"\S+\s*")
PARTS_OF_A_NAME = re.compile(r"[^/_@-]*[/_@-]+|[^/_@-]+")


def escape(text: str) -> str:
    """Returns LaTeX that prints the text. A character that pdflatex would stop at becomes its code point."""
    return "".join(ESCAPES.get(character, character) for character in _printable(text))


def text_width(text: str) -> float:
    """Returns the width of the unescaped text, in points."""
    return sum(_character_width(character) for character in _printable(text))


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


def _character_width(character: str) -> float:
    without_accent = unicodedata.normalize("NFD", character)[0]
    measured = STAND_INS.get(character, without_accent)
    return _ascii_widths().get(measured, DIGIT_WIDTH)


@cache
def _ascii_widths() -> dict[str, float]:
    """Reads the Computer Modern that comes with matplotlib. That is the 10-point design, so it is scaled."""
    # Importing matplotlib is slow, and the other formats of a report do without it.
    import matplotlib
    from matplotlib.ft2font import FT2Font

    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", "cmr10.ttf")))
    font.set_size(10, 72)
    widths = {chr(code): font.load_char(code).linearHoriAdvance for code in range(ord(" "), ord("~") + 1)}
    return {character: DIGIT_WIDTH * width / widths["0"] for character, width in widths.items()}
