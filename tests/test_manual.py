"""The manual's commands and Python examples, run page by page on the sample, and its links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sybil import Sybil
from sybil.parsers.markdown import CodeBlockParser, PythonCodeBlockParser, SkipParser
from sybil.parsers.rest import DocTestParser
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from tests.support import EMBEDDER, REAL_MODEL, SAMPLE_FOLDER, chance

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
LINKED_FROM = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md"]
FILE_NAME = re.compile(r"# (\S+\.py)\n")


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """It stands in for every model in a command, since the real ones would take many minutes."""
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = AutoTokenizer.from_pretrained(f"{REAL_MODEL}-Instruct")
    widths = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=8192, **widths)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def commands_in(block):
    """In a block that shows output, each command starts with $ and goes on in indented lines."""
    return "".join(re.findall(r"^\$ (.*\n(?: +\S.*\n)*)", block, re.MULTILINE))


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("jq")), reason="needs pdflatex and jq")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_example_runs(page, tiny_model, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TOM_TASKS_DATA", str(SAMPLE_FOLDER))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for step in (500, 1000):
        shutil.copytree(tiny_model, tmp_path / f"out/checkpoint-{step}")
    server.content = lambda body: "AB"[chance(body) < 0.5]
    stand_ins = {
        r"HuggingFaceTB/[\w-]+": str(tiny_model),
        r"http://127\.0\.0\.1:8080": server.url,
        r"--tasks fantom_short,\w+": rf"""\g<0> --metadata '{{"tom_embedder": "{EMBEDDER}"}}'""",
        r'"tom_questions": 400': '"tom_questions": 20, "tom_stories": 4',
    }

    def in_a_shell(script):
        assert script
        for written, standing_in in stand_ins.items():
            script = re.sub(written, standing_in, script)
        done = subprocess.run(
            ["bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stderr[-3000:]}"

    python = PythonCodeBlockParser()

    def python_blocks(document):
        """One that names its file is saved, and not run."""
        for region in python(document):
            if named := FILE_NAME.match(str(region.parsed)):
                (tmp_path / Path(named[1]).name).write_text(region.parsed)
            else:
                yield region

    def doctests(document):
        """To doctest, the fence that ends a block would be part of the last output."""
        document.text = re.sub(r"^```$", "\n\n\n", document.text, flags=re.MULTILINE)
        return DocTestParser()(document)

    parsers = [
        SkipParser(),
        CodeBlockParser("bash", lambda example: in_a_shell(example.parsed)),
        CodeBlockParser("console", lambda example: in_a_shell(commands_in(example.parsed))),
        python_blocks,
        doctests,
    ]
    examples = list(Sybil(parsers).parse(page))
    assert examples
    for example in examples:
        example.evaluate()


def anchors_in(path):
    prose = re.sub(r"```.*?```", "", path.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKED_FROM, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_link_is_broken(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_in(target), f"{name}#{anchor}"
