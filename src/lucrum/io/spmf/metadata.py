"""The comments that carry what SPMF's rows cannot: `@ITEM` names, and lucrum's own line.

That line comes before the rows: `#lucrum {"decimals": 2, "ids": ["85123A", "POST"], "names": {"2": "two\\nlines"}}`.
It says that utilities count hundredths, that items 1 and 2 stand for those ids, and what the `@ITEM` line of item 2
could not hold. Each key is optional.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lucrum.core.amounts import MAX_DECIMALS
from lucrum.errors import InputError

OWN_MARK = "#lucrum "
_METADATA_LINE = re.compile(rb"[\r\n](?:[ \t]|\xef\xbb\xbf)*+((?:@ITEM=|#lucrum \{)[^\r\n]*+)")


def find_metadata(text: bytes) -> list[str]:
    """The comment lines that mean something."""
    return list(map(bytes.decode, _METADATA_LINE.findall(b"\n" + text)))


class Metadata:
    """What the comments of one file say, given the text `above` its first row."""

    def __init__(self, file: str, above: bytes) -> None:
        self._file = file
        lines = find_metadata(above) if OWN_MARK.encode() in above else []
        self._own = next((line for line in lines if line.startswith(OWN_MARK)), None)
        self._item_lines: list[str] = []
        self._names: dict[str, str] = {}  # by the item as written
        self.ids: dict[str, str] = {}  # the same; empty if items are written as their ids
        self.decimals = 0
        if self._own:
            self._read_own_line(self._own)

    def add(self, lines: list[str]) -> None:
        """Take in lines from `find_metadata`."""
        if any(line != self._own for line in lines if line.startswith(OWN_MARK)):
            raise InputError(f"{self._file} has a #lucrum line below the top; give the files apart, not as one")
        self._item_lines += [line for line in lines if line != self._own]

    def restore(self, written: Iterable[str]) -> list[str]:
        """The ids that the items in the rows stand for."""
        try:
            return [self.ids[item] for item in written]
        except KeyError as error:
            problem = f"item {error.args[0][:40]} has no id in the #lucrum line"
            raise InputError(f"{self._file}: {problem}; convert the data again") from None

    def labels(self) -> Iterator[tuple[str, str]]:
        """The id and the label of each `@ITEM` line."""
        for line in self._item_lines:
            written, _, label = line.removeprefix("@ITEM=").partition("=")
            written = written.strip()
            yield self.ids.get(written, "") if self.ids else written, self._names.get(written, label.strip())

    def _read_own_line(self, line: str) -> None:
        import json

        with suppress(AttributeError, RecursionError, TypeError, ValueError):
            given = json.loads(line.removeprefix(OWN_MARK))
            self.decimals, ids = given.get("decimals", 0), list(given.get("ids", ()))
            self.ids, self._names = {str(at): item for at, item in enumerate(ids, 1)}, given.get("names", {})
            "".join([*ids, *self._names, *self._names.values()]).encode()  # fails unless all are text
            if type(self.decimals) is int and 0 <= self.decimals <= MAX_DECIMALS and len(set(ids)) == len(ids):
                return
        raise InputError(f"{self._file}: the #lucrum line is damaged; convert the data again")


def choose_labels(ids: Iterable[object], named: list[tuple[str, str]]) -> list[str] | None:
    """For each id its commonest label, of equals the first in order, or else the id itself. None if no id has one."""
    votes = Counter((item, unicodedata.normalize("NFC", label)) for item, label in named if label not in ("", item))
    best = dict(sorted(sorted(votes, reverse=True), key=votes.__getitem__))  # the last of an id's labels stays
    shown = list(map(str, ids))
    return None if best.keys().isdisjoint(shown) else [best.get(item, item) for item in shown]
