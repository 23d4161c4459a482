import ast
import pickle
import re
from pathlib import Path

import pytest

import lucrum
from lucrum.errors import Message, Option

SOURCE = Path(lucrum.__file__).parent


def strings_in_code(path):
    """The line and text of each string that is no docstring. A placeholder of an f-string stands as "x"."""
    tree = ast.parse(path.read_text("utf-8"))
    documentation = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            yield node.lineno, "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in documentation:
            yield node.lineno, node.value


@pytest.mark.slow
def test_no_message_spells_an_option_itself():
    """The command could not respell it."""
    spelled = {
        f"{path.name}:{line}"
        for path in SOURCE.rglob("*.py")
        if path.name != "errors.py" and "`" in path.read_text("utf-8")
        for line, text in strings_in_code(path)
        if re.search(r"`[a-z_]+[`=]", text)
    }
    assert sorted(spelled) == []


def test_an_error_keeps_its_options_through_a_pickle():
    error = pickle.loads(pickle.dumps(lucrum.InputError("add ", Message(Option("decimal", ",")))))
    assert (type(error), str(error), error.options) == (lucrum.InputError, 'add `decimal=","`', {"decimal": ","})


def test_a_message_breaks_only_at_its_own_line_breaks():
    first, second = Message("no item 'a\nb'", "\n", "add ", Option("top")).lines()
    assert (first, second.parts) == ("no item 'a\nb'", ("add ", Option("top")))
