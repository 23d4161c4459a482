"""Numbers as people write them: decimal commas, grouped thousands, currency signs, negatives in brackets."""

from dataclasses import dataclass, field, replace

import polars as pl

from lucrum.core.arrays import Ints
from lucrum.errors import InputError
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import as_text, distinct
from lucrum.io.values.numbers import MAX_WHOLE_DIGITS, Amounts, from_numbers, from_plain_text

NOT_A_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-")
"""What exports put in the place of a missing number or date, in lower case."""

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|kr\\.?|zł|Kč|Ft"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES})"
_REWRITES = (
    ("[\u2212\u2013]", "-"),
    (rf"^(?:{_CURRENCY}\s*-|-\s*{_CURRENCY})$", "0"),  # how Excel's accounting format shows it
    (rf"^([-+(]?)\s*{_CURRENCY}\s*", "${1}"),
    (rf"\s*{_CURRENCY}([-)]?)$", "${1}"),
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


@dataclass
class Notation:
    """The decimal marks of one table, learnt from the cells that can be read only one way."""

    given: str | None  # the `decimal` option
    points_expected: bool  # whether 1.234 needs no further sign to be read with a decimal point
    marks: dict[str, str] = field(default_factory=dict)  # by column

    def copy(self) -> "Notation":
        """A notation that knows as much, and learns on its own."""
        return replace(self, marks=dict(self.marks))

    def read(self, chunk: Chunk, columns: list[str], summed: bool = True) -> dict[str, Amounts]:
        """The numbers in these columns, with a null for an empty cell. Any other cell is an error."""
        amounts, texts = {}, {}
        for column in columns:
            cells = chunk.cells[column]
            if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
                amounts[column] = from_numbers(cells)
            else:
                values, codes = distinct(as_text(chunk, column).fill_null(""))
                is_plain = _is_plain(values)
                if summed and not is_plain:
                    _refuse_currencies(chunk, column, values, codes)
                texts[column] = (values if is_plain else _tidied(values)), codes, is_plain
                self._learn(column, texts[column][0])
        for column, (values, codes, is_plain) in texts.items():
            mark = self._mark(column, values)
            if mark is None:
                raise self._two_ways(chunk, column, int(values.str.contains(_TWO_WAYS).gather(codes).arg_max() or 0))
            amounts[column] = from_plain_text(values if is_plain and mark == "." else _plain(values, mark)).gather(
                codes
            )
        for column, numbers in amounts.items():
            if numbers.units.null_count() > chunk.cells[column].null_count():
                self._refuse_unreadable(chunk, column, numbers)
        return amounts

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
        # In a sheet, true numbers can stand among text with decimal commas, and they come with points.
        if mark is not None and (self.given or mark == "." or not self.points_expected):
            return mark
        doubtful = values.filter(values.str.contains(_TWO_WAYS))
        if mark is not None:
            return None if doubtful.str.contains(".", literal=True).any() else mark
        if doubtful.is_empty():
            return "."
        return self.marks.setdefault(column, ".") if self.points_expected and _is_plain(doubtful) else None

    def _two_ways(self, chunk: Chunk, column: str, row: int) -> InputError:
        remedy = 'name the decimal mark with `decimal="."` or `decimal=","`'
        return chunk.error(row, f"{chunk.quote(row, column)} may have decimals or thousands; {remedy}")

    def _refuse_unreadable(self, chunk: Chunk, column: str, numbers: Amounts) -> None:
        text = as_text(chunk, column).str.strip_chars()
        unreadable = numbers.units.is_null() & ~text.str.to_lowercase().is_in(NOT_A_VALUE).fill_null(True)
        if not unreadable.any():
            return
        row = unreadable.arg_true()[0]
        cell, mark = text.slice(row, 1), self.given or self.marks.get(column, ".")
        remedy = (
            "if it is the row's id, name the column in `transaction`"
            if chunk.heading
            else "leave the line out with `where`"
        )
        problem, has_digits = f"is not a number; correct it, or {remedy}", cell.str.contains("[0-9]")[0]
        if has_digits and abs(cell.cast(pl.Float64, strict=False)[0] or 0) >= 10**MAX_WHOLE_DIGITS:
            problem = "is past what 64 bits hold; use a larger unit"
        elif has_digits and cell.str.contains(_written_with(_OTHER[mark]))[0]:
            problem = f"does not fit the decimal mark {mark!r}; correct it, or name the mark with `decimal`"
        raise chunk.error(row, f"{chunk.quote(row, column)} {problem}")


def _is_plain(values: pl.Series) -> bool:
    """Whether these values, each there once, are all numbers such as -12.5, but for an empty one."""
    unread = values.cast(pl.Float64, strict=False).null_count()
    return unread == 0 or (unread == 1 and "" in values)


def _refuse_currencies(chunk: Chunk, column: str, values: pl.Series, codes: Ints) -> None:
    """Dollars and euros have no sum."""
    signs = values.str.extract(r"(\p{Sc})")
    if signs.drop_nulls().n_unique() > 1:
        signs = signs.gather(codes)
        first = signs.drop_nulls()[0]
        row, remedy = (signs != first).arg_true()[0], "convert the amounts, or keep one currency with `where`"
        raise chunk.error(row, f"{chunk.quote(row, column)} stands among amounts in {first}; {remedy}")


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
