"""Writing an answer in any format. A format's libraries are loaded only when it is written."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, TYPE_CHECKING, Any, BinaryIO, cast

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
_FOR_COUNTS = {"table": _FOR_READERS["table"], "html": "lucrum.display.terminal:write_as_page"}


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
        _write(answer, stream, name)


def write_to_open_file(answer: "Answer", file: IO[Any], name: str | None) -> None:
    """Without a format's name, the ending of the file's own name picks it."""
    name = choose_format(str(getattr(file, "name", "")), name, ", or set ", Option("format"))
    if not isinstance(file, io.TextIOBase):
        return _write(answer, cast(BinaryIO, file), name)
    if name in ("parquet", "xlsx"):
        raise OutputError(f'{name} is no text; open the file with mode "wb"')
    _write(answer, text := io.BytesIO(), name)
    file.write(text.getvalue().decode())
    return None


def _write(answer: "Answer", stream: BinaryIO, name: str) -> None:
    writers = _FOR_COUNTS if answer.verb == "count" else _FOR_READERS
    if name in writers:
        resolve_name(writers[name])(answer, stream)
    else:
        write_tables(name, [answer.table], stream)
