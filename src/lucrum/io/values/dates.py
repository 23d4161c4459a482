"""Dates as exports write them."""

import re
from datetime import timedelta

import polars as pl

from lucrum.errors import Message, Option
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import as_text, distinct, read_ids
from lucrum.io.values.notation import is_missing

_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED_MONTH = r"\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}"
LOOKS_LIKE_DATE = rf"^{_WEEKDAY}(?:\d{{4}}[-./]\d\d?[-./]\d|\d\d?[-./]\d\d?[-./]\d\d|{_NAMED_MONTH})"

_TIME = r"[T, ]+(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d(?:\.\d+)?))?\s?(?<half>[AaPp][Mm])?"
_PARTS = rf"^{_WEEKDAY}(?<date>.+?)(?:{_TIME} ?[A-Z]{{0,4}}(?:[-+]\d\d:?(?:\d\d)?)?)?$"
_ONE_WAY = {"%Y/%m/%d": r"^\d{4}/", "%Y%m%d": r"^\d{8}$", "%d/%B/%Y": r"/\d{4}$", "%B/%d/%Y": r"/\d{4}$"}
_ONE_WAY |= {"%d/%B/%y": r"/\d\d$", "%B/%d/%y": r"/\d\d$"}
_ISO: dict[object, str] = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}  # by length: the usual column, read at once
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = "%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d"


def read_times(chunk: Chunk, column: str, orders: dict[str, str], option: str) -> pl.Series:
    """A column as local times. `orders` notes for each column whether its days, months or years come first."""
    cells = chunk.cells[column]
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return _local(cells)
    text = read_ids(chunk, column).cast(pl.String) if cells.dtype.is_numeric() else as_text(chunk, column)
    lengths = text.str.len_bytes()
    if lengths.min() == lengths.max() and (form := _ISO.get(lengths.min())):
        times = text.str.to_datetime(form, time_unit="us", strict=False)
        if times.null_count() == text.null_count():
            return times
    runs = text.fill_null("").rle().struct.unnest()  # the lines of an order stand together, and share their date
    values, codes = distinct(runs["value"])
    codes = codes.repeat(runs["len"].to_numpy())
    parts = values.str.strip_chars().str.extract_groups(_PARTS).struct.unnest()
    written, places = distinct(parts["date"].fill_null(""))
    days, doubtful = _read_days(written, orders, column)
    if doubtful.any():
        row = doubtful.gather(places).gather(codes).arg_true()[0]
        raise chunk.error(row, _two_ways(chunk, row, column, option))
    times = parts.select(days.gather(places).cast(pl.Datetime("us")) + _time_of_day()).to_series()
    if times.has_nulls() and (unreadable := times.is_null() & ~is_missing(values)).any():
        row = unreadable.gather(codes).arg_true()[0]
        is_serial = re.fullmatch(r"\d{5}(?:[.,]\d+)?", text[row].strip())
        remedy = (
            "if a spreadsheet counts days so, format the column as dates there"
            if is_serial
            else "write it as year-month-day"
        )
        raise chunk.error(row, f"{chunk.quote(row, column)} is not a date; {remedy}")
    return times.gather(codes)


def _local(times: pl.Series) -> pl.Series:
    """Polars knows zones by name only, and Arrow also has offsets."""
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)", getattr(times.dtype, "time_zone", None) or ""):
        utc = times.to_physical().cast(pl.Datetime(times.dtype.time_unit))  # type: ignore[attr-defined]
        times = utc + int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3]))
    return (times if times.dtype == pl.Date else times.dt.replace_time_zone(None)).cast(pl.Datetime("us"))


def _read_days(written: pl.Series, orders: dict[str, str], column: str) -> tuple[pl.Series, pl.Series]:
    """The dates, and which of them could be others. The order that reads more of them than any other is noted."""
    dates = written.str.replace_all(r"[-./, ]+", "/")
    plain = pl.select(pl.coalesce(_parse(dates, form, shape) for form, shape in _ONE_WAY.items())).to_series()
    if plain.null_count() == int("" in written):
        return plain, plain.is_null() & False
    readings = {
        form: _parse(dates, form, r"/\d{4}$").fill_null(_parse(dates, form.lower(), r"/\d\d$"))
        for form in (_DAY_FIRST, _MONTH_FIRST)
    }
    # Dates with points always have the day first, and only with dashes may a short year come first.
    readings[_MONTH_FIRST] = readings[_MONTH_FIRST].set(written.str.contains(r"^\d\d?\."), None)
    readings[_YEAR_FIRST] = _parse(written, "%y-%m-%d", r"^\d\d-\d\d-\d\d$")
    fewest = min(days.null_count() for days in readings.values())
    best = (
        [orders[column]] if column in orders else [form for form in readings if readings[form].null_count() == fewest]
    )
    if len(best) == 1:
        orders[column] = best[0]
    doubtful = pl.select(pl.any_horizontal(readings[form] != readings[best[0]] for form in best)).to_series()
    return plain.fill_null(readings[best[0]]), doubtful.fill_null(False)


def _parse(dates: pl.Series, form: str, shape: str) -> pl.Series:
    """Without the shape, %Y would also take a day or a month for a year."""
    return dates.set(~dates.str.contains(shape), None).str.to_date(form, strict=False)


def _two_ways(chunk: Chunk, row: int, column: str, option: str) -> Message:
    """The remedy has the format of this very cell."""
    cell = str(chunk.cells[column][row]).strip()
    form = re.sub(r"\d+(\D+)\d+(\D+)(\d+)", lambda m: f"%d{m[1]}%m{m[2]}%{'Yy'[len(m[3]) < 4]}", cell, count=1)
    hour = "%I" if re.search("(?i)[ap]m$", cell) else "%H"
    form = re.sub(r"\d\d?:\d\d(:\d\d[.\d]*)?", lambda m: f"{hour}:%M{':%S%.f' * bool(m[1])}", form, count=1)
    sql = f"""STRPTIME("{column.strip()}", '{re.sub("(?i)[ap]m$", "%p", form)}')"""
    remedy = Option(option, sql) if option == "date" else sql
    problem = f"{chunk.quote(row, column)} may have the day or the month first; say which, as in "
    return Message(problem, remedy, " (%d is the day, and %m the month)")


def _time_of_day() -> pl.Expr:
    hour, minute, second = (pl.col(name).cast(pl.Float64, strict=False) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int8))
    seconds = ((hour * 60 + minute) * 60 + second.fill_null(0)).fill_null(0)
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
