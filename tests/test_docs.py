"""Runs the examples of the README and the manual, each page in a scratch folder that holds examples/."""

import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest

from lucrum.cli import run
from lucrum.cli.arguments import parse

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:uv run .*?|python3? -m |\S*/)?lucrum (.*)")
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


def commands(block):
    """The arguments of each lucrum command in a console block, with the lines shown after it."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, *shown = entry.rstrip().splitlines()
        if command := COMMAND.match(line):
            words = shlex.split(command[1], comments=True)
            arguments = list(takewhile(lambda word: word not in ("|", ">", ">>", "<", "&&"), words))
            yield arguments, shown if arguments == words else []  # what the shell goes on to do is not followed


def can_run(arguments):
    """Whether a command's input is at hand. Parsing also checks the options of those that cannot run."""
    if {"--help", "--version"} & set(arguments):
        return True
    options = parse(arguments)[1]
    source = options.get("source", "examples")
    return "scheduler" not in options and (source.startswith("examples") or any(Path().glob(source)))


def check_command(arguments, shown, capfd):
    """Shown lines that start with "lucrum: " are from standard error, and a line of "..." ends the comparison."""
    capfd.readouterr()
    status = run(arguments)
    out, err = (text.splitlines() for text in capfd.readouterr())
    messages = [line for line in shown if line.startswith("lucrum: ")]
    assert status == (2 if any(line.startswith("lucrum: error: ") for line in messages) else 0), err
    assert [line for line in messages if line not in err] == [], err
    expected = [line for line in shown if line not in messages]
    if "..." in expected:
        expected = expected[: expected.index("...")]
        out = out[: len(expected)]
    if expected:
        assert [line.rstrip() for line in out] == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_as_shown(page, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, f"<{page.name}>", "exec"), namespace)
            continue
        for arguments, shown in commands(block):
            if can_run(arguments):
                check_command(arguments, shown, capfd)
