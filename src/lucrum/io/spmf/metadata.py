"""The comments that carry what SPMF's rows cannot: `@ITEM` names, and lucrum's own line.

That line comes before the rows: `#lucrum {"decimals": 2, "ids": ["85123A", "POST"], "names": {"2": "two\\nlines"}}`.
It says that utilities count hundredths, that items 1 and 2 stand for those ids, and what the `@ITEM` line of item 2
could not hold. Each key is optional.
"""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from lucrum.core.amounts import MAX_DECIMALS
from lucrum.errors import InputError
from lucrum.io.spmf.output import one_line

_OWN_MARK = b"#lucrum "
_NOTE = re.compile(rb"[\r\n](?:[ \t]|\xef\xbb\xbf)*+((?:@ITEM=|#lucrum \{)[^\r\n]*+)")


class Key(NamedTuple):
    """How to get from a file's numbers back to the data that was exported."""

    decimals: int = 0
    ids: pl.Series | None = None  # String: item 1's first
    names: dict[str, str] | None = None


def find_notes(text: bytes) -> list[bytes]:
    """The comment lines that mean something."""
    return _NOTE.findall(b"\n" + text)


class Metadata:
    """The notes of one file, given the text `above` its first row."""

    def __init__(self, file: str, above: bytes) -> None:
        self._file = file
        self._own = [line for line in find_notes(above) if line.startswith(_OWN_MARK)][:1] if _OWN_MARK in above else []
        self.key = self._read_key(self._own[0]) if self._own else Key()
        self.names: list[bytes] = []  # the `@ITEM` lines

    def add(self, lines: list[bytes]) -> None:
        """Take in lines from `find_notes`."""
        if any(line not in self._own for line in lines if line[0] == _OWN_MARK[0]):
            raise InputError(f"{self._file} has a #lucrum line below the top; give the files apart, not as one")
        self.names += [line for line in lines if line not in self._own]

    def restore(self, written: pl.Series) -> pl.Series:
        """The ids that the items in the rows stand for."""
        ids = self._ids(written)
        if ids.has_nulls():
            item = written.filter(ids.is_null())[0]
            raise InputError(f"{self._file}: item {item!r} has no id in the #lucrum line; convert the data again")
        return ids

    def labels(self, lines: list[str]) -> pl.DataFrame:
        """The `id` and `label` of each of `names`, given as text."""
        fields = pl.Series(lines).str.splitn("=", 3).struct.unnest()
        written, names = fields["field_1"].str.strip_chars(), fields["field_2"].str.strip_chars()
        if self.key.names:
            names = written.replace_strict(self.key.names, default=None, return_dtype=pl.String).fill_null(names)
        return pl.DataFrame({"id": self._ids(written), "label": names}).drop_nulls()

    def _ids(self, written: pl.Series) -> pl.Series:
        if self.key.ids is None:
            return written
        numbers = pl.int_range(1, len(self.key.ids) + 1, eager=True).cast(pl.String)
        return written.cast(pl.String).replace_strict(numbers, self.key.ids, default=None, return_dtype=pl.String)

    def _read_key(self, line: bytes) -> Key:
        with suppress(AttributeError, RecursionError, TypeError, ValueError):
            given = json.loads(line.removeprefix(_OWN_MARK))
            decimals, ids, names = given.get("decimals", 0), list(given.get("ids", ())), given.get("names", {})
            "".join([*ids, *names, *names.values()]).encode()  # fails unless all are text
            if type(decimals) is int and 0 <= decimals <= MAX_DECIMALS and len(set(ids)) == len(ids):
                return Key(decimals, pl.Series(ids) if ids else None, names)
        raise InputError(f"{self._file}: the #lucrum line is damaged; convert the data again")


def heading(numbers: pl.Series, names: pl.Series | None, ids: pl.Series | None, decimals: int) -> bytes:
    """The lines before the rows, for items written as `numbers`. `ids` is None where those are the ids."""
    key: dict[str, Any] = {"decimals": decimals} if decimals else {}
    if ids is not None:
        key["ids"] = ids.cast(pl.String).to_list()
    first, items = [], []
    if names is not None:
        shown = one_line(names).str.strip_chars().replace("", "?")  # SPMF stops at an empty name
        if (changed := shown != names).any():
            key["names"] = dict(zip(numbers.filter(changed).cast(pl.String), names.filter(changed), strict=True))
        first = ["@CONVERTED_FROM_TEXT"]  # as the first line, it has SPMF print the names
        items = ("@ITEM=" + numbers.cast(pl.String) + "=" + shown).to_list()
    own = [_OWN_MARK.decode() + json.dumps(key)] if key else []
    return "".join(f"{line}\n" for line in (*first, *own, *items)).encode()
