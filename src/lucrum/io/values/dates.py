"""Dates as exports write them."""

import polars as pl

from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import as_text, distinct
from lucrum.io.values.notation import NOT_A_VALUE

LOOKS_LIKE_DATE = r"^(?:\d{1,4}[-./]\d\d?[-./]\d{2,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})"

_TIME = r"[T ]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<half>[AaPp][Mm])?"
_PARTS = rf"^(?<date>.+?)(?:{_TIME} ?(?:Z|UTC|[-+]\d\d:?\d\d)?)?$"
_PLAIN_FORMATS = ("%Y/%m/%d", "%d/%B/%Y", "%B/%d/%Y")
_DAY_FIRST, _MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"


def read_times(chunk: Chunk, column: str, orders: dict[str, str]) -> pl.Series:
    """A column as local times. `orders` notes for each column whether its days or its months come first."""
    cells = chunk.cells[column]
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return (cells if cells.dtype == pl.Date else cells.dt.replace_time_zone(None)).cast(pl.Datetime("us"))
    values, codes = distinct(as_text(chunk, column).str.strip_chars().fill_null(""))
    parts = values.str.extract_groups(_PARTS).struct.unnest()
    dates = parts["date"].str.replace_all(r"[-./, ]+", "/").str.replace(r"^(\w{1,9}/\w+/)(\d\d)$", "${1}20${2}")
    dates = parts["date"].str.replace_all(r"[-./, ]+", "/").zip_with(parts["date"].str.contains(r"^\d{4}"), dates)
    readings = {form: _parse(dates, form) for form in (*_PLAIN_FORMATS, _DAY_FIRST, _MONTH_FIRST)}
    day_first, month_first = readings[_DAY_FIRST], readings[_MONTH_FIRST]
    if column not in orders and day_first.null_count() != month_first.null_count():
        orders[column] = _DAY_FIRST if day_first.null_count() < month_first.null_count() else _MONTH_FIRST
    # Dates with points always have the day first.
    doubtful = (day_first != month_first).fill_null(False) & ~parts["date"].str.contains(".", literal=True)
    if column not in orders and doubtful.any():
        row = doubtful.gather(codes).arg_true()[0]
        remedy = f"""say which in SQL, as in STRPTIME("{column.strip()}", '%d/%m/%Y')"""
        raise chunk.error(row, f"{chunk.quote(row, column)} may have the day or the month first; {remedy}")
    days = pl.coalesce(*(readings[form] for form in (*_PLAIN_FORMATS, orders.get(column, _DAY_FIRST))))
    times = parts.select(days.cast(pl.Datetime("us")) + _time_of_day()).to_series()
    unreadable = times.is_null() & ~values.str.to_lowercase().is_in(NOT_A_VALUE)
    if unreadable.any():
        row = unreadable.gather(codes).arg_true()[0]
        raise chunk.error(row, f"{chunk.quote(row, column)} is not a date; write it as year-month-day")
    return times.gather(codes)


def _parse(dates: pl.Series, form: str) -> pl.Series:
    """%Y would also take a day or a month for a year."""
    shape = r"^\d{4}/" if form.startswith("%Y") else r"/\d{4}$"
    return dates.set(~dates.str.contains(shape).fill_null(False), None).str.to_date(form, strict=False)


def _time_of_day() -> pl.Expr:
    hour, minute, second = (pl.col(name).cast(pl.Float64, strict=False) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int8))
    seconds = ((hour * 60 + minute) * 60 + second.fill_null(0)).fill_null(0)
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
