"""Our widths of text, against LaTeX's own."""

import re
import shutil
import string
import subprocess

import pytest

from tom_tasks.report.writers.latex_text import escape, text_width, wrap

TEXTS = [
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "olmo_7b_sft_mixture",
    "[12.5, 100.0]",
    "37.5†",
    "W" * 9,
    "Æsop é <b>|{x}",
    "模型",
]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_no_text_is_wider_than_counted_and_usual_ones_are_not_much_narrower(tmp_path):
    characters = string.ascii_letters + string.digits + string.punctuation + "ÆæØøßÉéÿ±≈†‡§"
    texts = [*TEXTS, "–", *(character * 5 for character in characters)]
    boxes = "".join(rf"\sbox0{{{escape(text)}}}\typeout{{WIDTH \the\wd0}}" for text in texts)
    (tmp_path / "widths.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\fontsize{{8}}{{9.5}}\selectfont {boxes}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "widths"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    measured = [float(width) for width in re.findall(rb"WIDTH ([\d.]+)pt", done.stdout)]
    for text, width in zip(texts, measured, strict=True):
        assert 0.99 * width < text_width(text), text
        assert text not in TEXTS or text_width(text) < 1.3 * width, text


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1111 2222 3333", ["1111 2222", "3333"]),
        ("111111/222222-333333", ["111111/", "222222-", "333333"]),
        ("1" * 12, ["1" * 9, "111"]),
        ("", [""]),
    ],
)
def test_text_breaks_between_words_then_after_separators_then_anywhere(text, lines):
    assert wrap(text, text_width("1" * 9), text_width("1" * 9)) == lines
