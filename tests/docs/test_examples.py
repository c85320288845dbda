"""Every example in the manual, the README and the docstrings runs, and prints what it shows."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("pacbounds", "networks")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def find_examples(page):
    return re.findall(r"^```(pycon|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_transcript(transcript, cli):
    for step in re.split(r"^\$ ", transcript.replace("\\\n", " "), flags=re.M)[1:]:
        command, _, expected = step.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        if program == "cat":
            Path(arguments[0]).write_text(expected.rstrip("\n") + "\n", encoding="utf-8")
            continue
        assert program == "pacbounds"
        run = cli(*arguments)
        # Beside an answer, standard error holds only progress, which depends on the clock.
        printed_output = (run.out or run.err).strip()
        assert doctest.OutputChecker().check_output(expected.strip(), printed_output, FLAGS), (
            f"$ {command}\n{printed_output}"
        )


@pytest.mark.parametrize("page", [page for page in PAGES if find_examples(page)], ids=lambda page: page.stem)
def test_page_examples_match_output(page, cli, request, tmp_path, monkeypatch):
    if "import torch" in page.read_text(encoding="utf-8"):
        request.getfixturevalue("torch")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in find_examples(page):
        if kind == "console":
            run_transcript(block, cli)
            continue
        example, report = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0), []
        result = doctest.DocTestRunner(optionflags=FLAGS).run(example, out=report.append, clear_globs=False)
        assert not result.failed, "".join(report)
        names = example.globs


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples_match_output(name):
    result = doctest.testmod(importlib.import_module(name), optionflags=FLAGS)
    assert result.attempted and not result.failed


def test_catalogue_page_is_up_to_date():
    from docs.remake.catalogue import PAGE_PATH, build_page

    assert PAGE_PATH.read_text(encoding="utf-8") == build_page(), "run python -m docs.remake.catalogue"
