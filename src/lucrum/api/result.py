"""What the results of all verbs have in common."""

import copy
import operator
import os
import re
from collections import namedtuple
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import IO, TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from lucrum.api.checks import switch
from lucrum.api.writing import write_answer, write_to_open_file
from lucrum.core.answer import Answer
from lucrum.core.extras import require_extra
from lucrum.core.flat_table import FlatTable, Selection
from lucrum.core.query import Query
from lucrum.core.text import counted, printable
from lucrum.display.sentences import summary
from lucrum.errors import QueryError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Row = TypeVar("Row", bound=tuple[Any, ...])

_REPR_ROWS = 10


class Result(Generic[Row]):
    """The rows that a verb gives, in its order. A result never changes; a slice or a filter of one is a result again.

    Iterating, or `result[0]`, gives named tuples with the columns of `to_polars`, in which lists are tuples.

    Examples:
        >>> import lucrum
        >>> found = lucrum.mine("examples/bakery.txt", top=4)
        >>> found[0].labels
        ('cake', 'coffee')
        >>> [row.utility for row in found[1:3]]
        [30, 27]
    """

    row_type: ClassVar[type[tuple[Any, ...]]]  # a NamedTuple, whose fields that the table lacks are None

    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    @property
    def query(self) -> Query:
        """What was asked."""
        return self.answer.query

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.answer.table.columns)

    def __len__(self) -> int:
        return len(self.answer.table)

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self.answer.table)

    @overload
    def __getitem__(self, position: int) -> Row: ...
    @overload
    def __getitem__(self, position: slice) -> Self: ...
    def __getitem__(self, position: int | slice) -> Row | Self:
        if isinstance(position, slice):
            rows = range(len(self))[position]
            parts = position.start, position.stop, *([] if position.step is None else [position.step])
            text = f"[{':'.join('' if part is None else str(part) for part in parts)}]"
            return self._select(rows if rows and rows.step == 1 else np.arange(rows.start, rows.stop, rows.step), text)
        if isinstance(position, str):
            raise TypeError(f"a result is indexed by row; for a column, use to_polars()[{position!r}]")
        if not -len(self) <= operator.index(position) < len(self):
            raise IndexError(f"there is no row {position} in a result of {counted(len(self), 'row')}")
        start = operator.index(position) % len(self)
        return next(self._rows(self.answer.table.take(range(start, start + 1))))

    def __repr__(self) -> str:
        from lucrum.display.terminal import table_text

        table = "".join(table_text(self.answer, _REPR_ROWS)).splitlines()
        return "\n".join([f"{type(self).__name__}: {self.summary()}", *table, *(self.answer.legend if self else ())])

    def _repr_html_(self) -> str | None:
        from lucrum.display.report.notebook import notebook_html

        return notebook_html(self.answer)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's protocol, by which `pl.DataFrame(result)` and `pyarrow.table(result)` work."""
        return self.to_polars().__arrow_c_stream__(requested_schema)

    def summary(self) -> str:
        """A few lines: what was asked and found, how the data was read, and what to try for better rows."""
        return summary(self.answer)

    def head(self, count: int = 5) -> Self:
        """The first rows, as `result[:count]`."""
        return self[:count]

    def filter(self, *conditions: "pl.Expr", **values: object) -> Self:
        """Keep the rows that meet all the conditions, in their order.

        Args:
            *conditions: Polars expressions on the columns of `to_polars`, or masks with a value for each row.
            **values: Columns and the values that they must have, such as `group="France"`.

        Returns:
            A result of the same kind.

        Raises:
            QueryError: A condition does not fit the columns.

        Examples:
            >>> import lucrum, polars as pl
            >>> found = lucrum.mine("examples/bakery.txt", top=4)
            >>> len(found.filter(pl.col("labels").list.contains("cake"), length=2))
            1
        """
        import polars as pl

        from lucrum.io.writers.columns import scan

        try:
            equals = [pl.col(name).eq_missing(value) for name, value in values.items()]
            kept = scan(self.answer.table).select(
                pl.int_range(pl.len()).filter(*map(_as_condition, conditions), *equals)
            )
            places = kept.collect().to_series().to_numpy()
        except (pl.exceptions.PolarsError, TypeError) as error:
            cause = printable(str(error).splitlines()[0].partition("; valid columns")[0])
            advice = f"give Polars expressions on the columns {', '.join(self.columns)}"
            raise QueryError(f"cannot filter the result ({cause}); {advice}") from None
        text = " and ".join([*map(_in_words, conditions), *(f"{name} = {value!r}" for name, value in values.items())])
        return self._select(places, text)

    def to_polars(self) -> "pl.DataFrame":
        """The rows as a Polars frame. Amounts are exact: Int64, or Decimal where the data has decimal places."""
        from lucrum.io.writers.columns import to_frame

        return to_frame(self.answer.table)

    def to_pandas(self, *, exact: bool = False) -> "pd.DataFrame":
        """The rows as a pandas frame, in which lists are tuples, so that they can be merged and grouped on.

        Args:
            exact: Give amounts with decimal places as Arrow decimals. By default they are float64. Whole amounts are
                always int64.

        Returns:
            The columns of `to_polars`.

        Raises:
            LucrumError: The pandas extra is not installed.

        Examples:
            >>> import lucrum
            >>> lucrum.mine("examples/bakery.txt", top=2).to_pandas()["items"].tolist()
            [(4, 5), (1, 2, 3)]
        """
        require_extra("pandas", "to_pandas()")
        from lucrum.io.writers.python_values import to_pandas

        return to_pandas(self.answer.table, switch("exact", exact))

    def write(self, path: str | os.PathLike[str] | IO[Any], format: str | None = None) -> None:
        """Save the rows. A file is replaced only once the new one is complete, and never if the data came from it.

        Args:
            path: The file's name, to which .gz may be added for compression; or an open file, which stays open.
            format: "table", "spmf", "csv", "tsv", "jsonl", "parquet", "xlsx" or "html". By default the ending says.

        Raises:
            OutputError: The file cannot be written, or the rows do not fit the format.
        """
        if isinstance(path, str | os.PathLike):
            write_answer(self.answer, path, format)
        else:
            write_to_open_file(self.answer, path, format)

    def _select(self, rows: Selection, text: str) -> Self:
        answer, chosen = self.answer, copy.copy(self)
        before = len(self) if answer.selected_from is None else answer.selected_from
        table, selections = answer.table.take(rows), (*answer.selections, text)
        chosen.answer = replace(answer, table=table, selections=selections, selected_from=before)
        return chosen

    def _rows(self, table: FlatTable) -> Iterator[Row]:
        from lucrum.io.writers.python_values import python_rows

        make = _row_class(self.row_type, tuple(table.columns))
        return (make(*cells) for cells in python_rows(table))


def _as_condition(condition: Any) -> Any:
    """A mask becomes a Series. Polars would take each of its values for a condition on all rows."""
    import polars as pl

    is_mask = isinstance(condition, list) and all(isinstance(each, bool | np.bool_) for each in condition)
    return pl.Series(np.asarray(condition)) if is_mask or hasattr(condition, "__array__") else condition


def _in_words(condition: object) -> str:
    """Polars' own text of an expression, without its marks around columns and numbers: `support > 9`."""
    if not hasattr(condition, "meta"):
        return "a mask"
    bare = re.sub(r'col\("([^"]*)"\)|dyn \w+: ', r"\1", str(condition))
    return re.sub(r"^\[([^][]*)\]$", r"\1", re.sub(r'(?<![\w.])\(([-\w.]+|"[^"]*")\)', r"\1", bare))


@cache
def _row_class(declared: Any, columns: tuple[str, ...]) -> Any:
    """The declared named tuple or, where groups or options add columns, a subclass with the table's fields."""
    if declared._fields[: len(columns)] == columns:
        return declared
    absent = [field for field in declared._fields if field not in columns]
    fields = namedtuple(declared.__name__, [*columns, *absent], defaults=[None] * len(absent))  # type: ignore[misc]
    members = {"__slots__": (), "__reduce__": lambda row: (_row, (declared, columns, *row))}
    return type(declared.__name__, (fields, declared), members)


def _row(declared: Any, columns: tuple[str, ...], *cells: object) -> object:
    return _row_class(declared, columns)(*cells)
