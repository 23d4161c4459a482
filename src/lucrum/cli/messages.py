"""Lines for standard error, with options respelled from Python's way to the command's."""

import ast
import re
import shlex
import sys
from contextlib import suppress

from lucrum.cli.arguments import OPTION_NAMES
from lucrum.core.text import printable


def say(message: str) -> None:
    """Print one line to standard error."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(f"lucrum: {printable(respell(message))}", file=sys.stderr, flush=True)


def respell(text: str) -> str:
    """Turn `min_utility` into --min-utility and `decimal=","` into --decimal ','. Other backticks stay."""
    return re.sub(r"`([a-z_]+(?:=[^`]+)?)`", lambda match: _as_options(match[1]) or match[0], text)


def _as_options(spelling: str) -> str | None:
    try:
        settings = _settings(spelling)
    except (SyntaxError, ValueError):  # a placeholder, such as top=N
        name, _, placeholder = spelling.partition("=")
        return f"{_as_option(name, True)} {placeholder}" if name in OPTION_NAMES else None
    if not settings.keys() <= OPTION_NAMES:
        return None
    return " ".join(_as_option(name, value) for name, value in settings.items())


def _settings(spelling: str) -> dict[str, object]:
    if "=" not in spelling:
        return {spelling: True}
    call = ast.parse(f"f({spelling})", mode="eval").body
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}


def _as_option(name: str, value: object) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if isinstance(value, list | tuple):
        return " ".join(_as_option(name, each) for each in value)
    # A bare mark would look like the sentence's own punctuation.
    return f"--{flag} {repr(value) if value in ('.', ',') else shlex.quote(str(value))}"
