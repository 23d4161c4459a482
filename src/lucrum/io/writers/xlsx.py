"""Excel's limits, and a workbook that is written row by row."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

SHEET_ROWS = 1_048_576
CELL_LENGTH = 32_767  # in UTF-16 units
NUMBER_DIGITS = 15


@contextmanager
def workbook(stream: BinaryIO) -> Iterator[Any]:
    """An XlsxWriter workbook that goes to the stream once it is complete. A failure to write is an OSError."""
    import xlsxwriter

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="lucrum-", ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield book
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
    stream.write(packed.getbuffer())
