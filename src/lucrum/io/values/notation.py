"""Numbers as people write them: decimal commas, grouped thousands, currency signs, negatives in brackets."""

from dataclasses import dataclass, field, replace

import polars as pl

from lucrum.core.arrays import MAX_TOTAL
from lucrum.errors import InputError, Message, Option
from lucrum.io.tables.table import TRUE_NUMBER, Chunk
from lucrum.io.values.cells import SHEET_ERROR, as_text, distinct, says
from lucrum.io.values.currencies import CURRENCY, currency_of
from lucrum.io.values.numbers import Amounts, from_numbers, from_plain_text

NOT_A_VALUE = ("", "na", "n/a", "nan", "null", "none", "\\n", "-")
"""What exports put in the place of a missing number or date, in lower case. A spreadsheet's #N/A is an error."""

_REWRITES = (
    ("[\u2212\u2013]", "-"),
    (rf"^(?:{CURRENCY}\s*-|-\s*{CURRENCY})$", "0"),  # how Excel's accounting format shows it
    (rf"^([-+(]?)\s*{CURRENCY}\s*", "${1}"),
    (rf"\s*{CURRENCY}([-)]?)$", "${1}"),
    (r"^\(\s*(.*?)\s*\)$", "-${1}"),
    (r"^(.+?)\s*-$", "-${1}"),
    (r"^-\s+", "-"),
    (r"\s*%$", "e-2"),
)
_TWO_WAYS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}(?:e-2)?$"
_OTHER = {".": ",", ",": "."}


def _written_with(mark: str) -> str:
    """The pattern of a number with this decimal mark. Thousands go in threes, or in the Indian way."""
    gap = f"[{_OTHER[mark]} '\u2019]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    return rf"^[-+]?(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"


LEAVE_OUT = Message("leave the line out with ", Option("where"))


@dataclass
class Notation:
    """The decimal marks of one table, learnt from the cells that can be read only one way."""

    given: str | None  # the `decimal` option
    points_expected: bool  # whether 1.234 needs no further sign to be read with a decimal point
    marks: dict[str, str] = field(default_factory=dict)  # by column
    way_out: str = LEAVE_OUT  # what to do with a cell that is no number, other than to correct it

    def copy(self) -> "Notation":
        """A notation that knows as much, and learns on its own."""
        return replace(self, marks=dict(self.marks))

    def read(self, chunk: Chunk, columns: list[str], summed: bool = True) -> dict[str, Amounts]:
        """The numbers in these columns, with a null for an empty cell. Any other cell is an error.

        Numbers that are to be `summed` must be in one currency.
        """
        amounts, texts, currencies = {}, {}, {}
        for column in columns:
            cells = chunk.cells[column]
            if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
                amounts[column], currencies[column] = from_numbers(cells), currency_of(chunk, column)
                continue
            values, codes = distinct(as_text(chunk, column).fill_null(""))
            is_number = values.str.ends_with(TRUE_NUMBER)
            numbers, values = values.set(~is_number, None).str.strip_chars(), values.set(is_number, "")
            is_plain = _is_plain(values)
            currencies[column] = currency_of(chunk, column, (values, codes) if summed and not is_plain else None)
            texts[column] = (values if is_plain else _tidied(values)), numbers, codes, is_plain
            self._learn(column, texts[column][0])
        for column, (values, numbers, codes, is_plain) in texts.items():
            mark = self._mark(column, values)
            if mark is None:
                raise self._two_ways(chunk, column, int(values.str.contains(_TWO_WAYS).gather(codes).arg_max() or 0))
            plain = values if is_plain and mark == "." else _plain(values, mark)
            amounts[column] = from_plain_text(numbers.fill_null(plain)).gather(codes)
        for column, read in amounts.items():
            if read.units.null_count() > chunk.cells[column].null_count():
                self._refuse_unreadable(chunk, column, read)
        return {column: amounts[column]._replace(currency=currencies[column]) for column in columns}

    def _learn(self, column: str, values: pl.Series) -> None:
        """Note the mark that a column's values show, if they show one."""
        if self.given is None and column not in self.marks:
            telling = values.filter(values.str.contains("[.,]") & ~values.str.contains(_TWO_WAYS)).head(1000)
            votes = {mark: telling.str.contains(_written_with(mark)).sum() for mark in _OTHER} if len(telling) else {}
            if any(votes.values()):
                self.marks[column] = max(votes, key=votes.__getitem__)

    def _mark(self, column: str, values: pl.Series) -> str | None:
        """A column's own mark, or else the one that the other columns agree on. None if it matters and is open."""
        shown = set(self.marks.values())
        mark = self.given or self.marks.get(column) or (shown.pop() if len(shown) == 1 else None)
        if mark is not None and (self.given or mark == "." or not self.points_expected):
            return mark
        doubtful = values.filter(values.str.contains(_TWO_WAYS))
        if mark is not None:
            return None if doubtful.str.contains(".", literal=True).any() else mark
        if doubtful.is_empty():
            return "."
        return self.marks.setdefault(column, ".") if self.points_expected and _is_plain(doubtful) else None

    def _two_ways(self, chunk: Chunk, column: str, row: int) -> InputError:
        remedy = Message("name the decimal mark with ", Option("decimal", "."), " or ", Option("decimal", ","))
        return chunk.error(row, Message(f"{chunk.quote(row, column)} may have decimals or thousands; ", remedy))

    def _refuse_unreadable(self, chunk: Chunk, column: str, numbers: Amounts) -> None:
        text = as_text(chunk, column)
        unreadable = numbers.units.is_null() & ~is_missing(text)
        if not unreadable.any():
            return
        row = unreadable.arg_true()[0]
        cell, mark = text.slice(row, 1).str.strip_chars(), self.given or self.marks.get(column, ".")
        problem, has_digits = Message("is not a number; correct it, or ", self.way_out), cell.str.contains("[0-9]")[0]
        if says(cell, SHEET_ERROR)[0]:
            problem = Message("is a spreadsheet's error; correct its formula, or ", self.way_out)
        elif has_digits and abs(cell.cast(pl.Float64, strict=False)[0] or 0) > MAX_TOTAL:
            problem = Message("is past what 64 bits hold; use a larger unit")
        elif has_digits and _tidied(cell).str.contains(_written_with(_OTHER[mark]))[0]:
            problem = Message(
                f"does not fit the decimal mark {mark!r}; correct it, or name it with ", Option("decimal")
            )
        raise chunk.error(row, Message(f"{chunk.quote(row, column)} ", problem))


def is_missing(text: pl.Series) -> pl.Series:
    """Which cells are empty, or say that their number or date is missing."""
    return text.str.strip_chars().str.to_lowercase().is_in(NOT_A_VALUE).fill_null(True)


def _is_plain(values: pl.Series) -> bool:
    """Whether these are all numbers such as -12.5, or empty."""
    return bool((values.cast(pl.Float64, strict=False).is_not_null() | (values == "")).all())


def _tidied(values: pl.Series) -> pl.Series:
    """The values without padding and currency signs, and with any minus in front."""
    values = values.str.strip_chars().str.normalize("NFKC")
    for pattern, replacement in _REWRITES:
        values = values.str.replace(pattern, replacement)
    return values


def _plain(values: pl.Series, mark: str) -> pl.Series:
    """Tidied values as plain decimal text, with a null for what is no number."""
    plain = values.str.replace_all(f"[{_OTHER[mark]} '\u2019]", "").str.replace(mark, ".", literal=True)
    return plain.set(~values.str.contains(_written_with(mark)), None)
