"""Our widths of text, against LaTeX's own."""

import re
import shutil
import subprocess

import pytest

from tom_tasks.report.latex_text import escape, text_width, wrap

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
def test_widths_are_close_to_those_that_latex_measures(tmp_path):
    boxes = "".join(rf"\sbox0{{{escape(text)}}}\typeout{{WIDTH \the\wd0}}" for text in TEXTS)
    (tmp_path / "widths.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\fontsize{{8}}{{9.5}}\selectfont {boxes}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "widths"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    measured = [float(width) for width in re.findall(rb"WIDTH ([\d.]+)pt", done.stdout)]
    for text, width in zip(TEXTS, measured, strict=True):
        assert 0.99 * width < text_width(text) < 1.1 * width, text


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
    assert wrap(text, 40, 40) == lines
