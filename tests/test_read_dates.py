"""Dates as exports write them, and the groups that expressions give."""

from datetime import UTC, date, datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lucrum
from lucrum.io.tables.table import Chunk
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import Notation
from lucrum.io.values.sql import Statement


def evaluate(method, cells, text):
    chunk = Chunk("sales", pl.DataFrame({"day": cells}), lambda row: f"row {row + 1}")
    return method(Evaluator(Notation(None, True)), Statement(text, "date", ["day"], "sales"), chunk).to_list()


def days(cells, text="day"):
    return pl.Series(evaluate(Evaluator.days, cells, text)).cast(pl.Date).cast(pl.String).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *["2011-03-31", "2011/3/31 23:59", "2011-03-31T23:30:00.123-08:00", "2011-03-31 23:30:00+01", "20110331"],
        *["31.03.2011", "31. 3. 2011", "31/03/2011", "3/31/11", "3/31/2011, 11:30:00 PM", "31-03-2011", " 31.03.11 "],
        *["31 Mar 2011", "31-MAR-11", "March 31, 2011", "Thu, 31 Mar 2011 23:30:00 GMT", "Thursday, March 31, 2011"],
        *[20110331, date(2011, 3, 31), datetime(2011, 3, 31, 23, 30), datetime(2011, 3, 31, 23, 30, tzinfo=UTC)],
    ],
)
def test_the_usual_spellings(cell):
    assert days([cell, None, cell]) == ["2011-03-31", None, "2011-03-31"]


@pytest.mark.parametrize(("zone", "day"), [("+05:30", "2011-04-01"), ("-03:30", "2011-03-31")])
def test_a_zone_may_be_an_offset(tmp_path, zone, day):
    times = pa.array([datetime(2011, 3, 31, 19, tzinfo=UTC)] * 2, pa.timestamp("us", zone))
    lines = pa.table({"order": [1, 2], "item": [1, 2], "amount": [1.1, 5.5], "at": times})
    pq.write_table(lines, tmp_path / "sales.parquet")
    for source in tmp_path / "sales.parquet", lines, lines.to_pandas():
        assert lucrum.read(source).dataset.gains == lucrum.read(source, where=f"at = '{day}'").dataset.gains == 66


def test_a_time_keeps_the_day_of_its_own_zone():
    assert days(pl.Series([datetime(2011, 3, 31, 0, 30)]).dt.replace_time_zone("Asia/Tokyo")) == ["2011-03-31"]


def test_short_years_run_from_1970_to_2069():
    assert days(["12/31/99", "1/15/00", "1/1/69", "1/1/70"]) == ["1999-12-31", "2000-01-15", "2069-01-01", "1970-01-01"]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/2024", "02/13/2024"], "2024-01-02"),
        (["01.02.2024", "NA"], "2024-02-01"),
        (["02/02/2024"], "2024-02-02"),
    ],
)
def test_other_cells_show_the_order(cells, first):
    assert days(cells)[0] == first


@pytest.mark.parametrize("cell", ["01/02/2024", "1/2/24 8:30", "01-02-2024 08:30:15 PM", "01-02-24"])
def test_a_date_with_two_readings_is_not_guessed_and_the_remedy_works(cell):
    with pytest.raises(lucrum.InputError, match=r"row 1: .*day or the month first") as refusal:
        days([cell])
    assert days([cell], refusal.value.options["date"]) == ["2024-02-01"]


def test_a_short_year_may_come_first_between_dashes():
    with pytest.raises(lucrum.InputError, match="say which"):
        days(["24-03-15", "24-03-16"])


@pytest.mark.parametrize("cell", ["2011-02-30", "soon", "40633", "2011-03-31 25:00", "#N/A", "02/13/2024"])
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(lucrum.InputError, match=r"row 3: .* is not a date"):
        days(["13/02/2024", "14/02/2024", cell])


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("day", ["2011-03-31 10:00", None]),
        ("DATE(day)", ["2011-03-31", None]),
        ("MONTH(day) * 2", [6, None]),
        ("MONTH(day) / 2", ["1.5", None]),
        ("CASE WHEN day < '2012-01-01' THEN 'early' ELSE 'other' END", ["early", "other"]),
        ("day IS NULL", ["false", "true"]),
        (pl.col("day").dt.year(), [2011, None]),
    ],
    ids=str,
)
def test_groups_are_integers_or_text(text, groups):
    assert evaluate(Evaluator.groups, ["2011-03-31 10:00", ""], text) == groups
