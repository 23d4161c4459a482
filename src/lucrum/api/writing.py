"""Writing an answer in any format. A format's libraries are loaded only when it is written."""

import os
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lucrum.errors import Option, OutputError
from lucrum.io.files.replacing import Destination, check_destination, replacing
from lucrum.io.writers.formats import FORMATS, choose_format, write_tables

if TYPE_CHECKING:
    from lucrum.core.answer import Answer

# The formats for people, which tell the question too. Each function takes the answer and a stream.
_FOR_READERS = {
    "table": "lucrum.display.terminal:write_table",
    "xlsx": "lucrum.display.workbook:write_xlsx",
    "html": "lucrum.display.report.page:write_report",
}


def check_output(destination: Destination, name: str | None, keep: Iterable[Path] = ()) -> str:
    """The format that `name` or the file's ending asks for. Refuses all that can be known before there is a result."""
    check_destination(destination, keep)
    name = choose_format(destination, name, ", or set ", Option("format"))
    if isinstance(destination, int) and os.isatty(destination) and not FORMATS[name].for_terminals:
        raise OutputError(f"{name} cannot be shown in a terminal; name a file with ", Option("output"))
    return name


def write_answer(answer: "Answer", destination: Destination, name: str | None = None) -> None:
    """A file is replaced only once the new one is complete."""
    name = check_output(destination, name)
    with replacing(destination, keep=answer.dataset.origin.files) as stream:
        if name in _FOR_READERS:
            resolve_name(_FOR_READERS[name])(answer, stream)
        else:
            write_tables(name, [answer.table], stream)
