"""`where` and `utility`, typed as an analyst would, on cells with and without types."""

from fractions import Fraction

import polars as pl
import pytest
from tables import read_rows, save

import lucrum

TEXT = """\
Order,Item,Unit Price,Quantity,Discount,Date,Country,Sub-Category
A1,1,2.55,3,0.15,2011-01-02 08:30:00,France,Tea
A2,2,10.10,10,0,2011-01-31 17:00:00,Côte d'Ivoire,Tea
C3,3,0.07,-1,,2011-02-01 00:00:00,France,Cups
"""
FRAME = pl.read_csv(TEXT.encode(), try_parse_dates=True)
SOURCES = {
    "csv": TEXT,
    "european": FRAME.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M"),
    "american": FRAME.write_csv(datetime_format="%-m/%-d/%y %I:%M %p"),
    "typed": FRAME,
    "zoned": FRAME.with_columns(pl.col("Date").dt.replace_time_zone("Asia/Tokyo")),
}


@pytest.fixture(params=SOURCES)
def source(request, tmp_path):
    content = SOURCES[request.param]
    return save(tmp_path, content) if isinstance(content, str) else content


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("country = 'France'", [1, 3]),
        ("Country <> 'Côte d''Ivoire' AND quantity > 0", [1]),
        ("Order NOT LIKE 'C%'", [1, 2]),
        ("lower(Country) IN ('france', 'spain')", [1, 3]),
        ("Quantity > 9", [2]),
        ("9 < Quantity", [2]),
        ("Quantity >= '9'", [2]),
        ("Quantity IN (-1, 3)", [1, 3]),
        ("Quantity = -1", [3]),
        ("Quantity > Unit Price", [1]),
        ('"unit price" BETWEEN 0.07 AND 2.55', [1, 3]),
        ("[Unit Price] * Quantity = 7.65", [1]),
        ("unit_price < 1 OR Sub-Category = 'none'", [3]),
        ("Discount IS NULL", [3]),
        ("Item NOT IN (1, 2)", [3]),
        ("Item = '2'", [2]),
        ("Item <> -1", [1, 2, 3]),
        ("Date BETWEEN '2011-01-01' AND '2011-01-31'", [1, 2]),
        ("Date = '2011-01-31'", [2]),
        ("Date >= DATE '2011-02-01'", [3]),
        ("Date < '2011-01-31 17:00'", [1]),
        ("month(Date) = 1 AND EXTRACT(year FROM Date) = 2011", [1, 2]),
        ("CAST(Date AS DATE) = '2011-01-02'", [1]),
        ("date(Date) > '2011-01-02'", [2, 3]),
        ("Date::date IN ('2011-01-02', '2011-02-01')", [1, 3]),
    ],
)
def test_where(source, where, items):
    dataset = lucrum.read(source, where=where).dataset
    assert dataset.catalog.ids.to_list() == items
    assert dataset.origin.filtered_lines == 3 - len(items)


@pytest.mark.parametrize(
    ("utility", "values"),
    [
        ("Unit Price * Quantity * (1 - COALESCE(Discount, 0))", ["6.5025", "101", "-0.07"]),
        ("Unit Price * 0.175", ["0.44625", "1.7675", "0.01225"]),
        ("Quantity / 8", ["0.375", "1.25", "-0.125"]),
        ("CASE WHEN Country = 'France' THEN Quantity ELSE 0.5 END", ["3", "0.5", "-1"]),
        ("1", ["1", "1", "1"]),
    ],
)
def test_utility_is_exact(source, utility, values):
    assert read_rows(source, utility=utility) == [{item: Fraction(value)} for item, value in enumerate(values, 1)]
    assert not lucrum.read(source, utility=utility).dataset.origin.rounded


def test_a_quotient_without_an_end_is_rounded_and_noted():
    assert read_rows(FRAME, utility="Quantity / 3")[1] == {2: Fraction("3.33333333333")}
    assert lucrum.read(FRAME, utility="Quantity / 3").dataset.origin.rounded


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"where": 'Country = "France"'}, "no column 'France'.*single quotes"),
        ({"where": "Country = 'france'"}, "no line meets `where`"),
        ({"where": "Quantity"}, "must be a condition"),
        ({"where": "Quantity > (1"}, "not an SQL expression"),
        ({"where": "Quantity > avg(Quantity)"}, "one line at a time"),
        ({"where": "Date > '01/02/2011'"}, "write '2024-01-31'"),
        ({"where": "Date > '2011-02-30'"}, "is no date"),
        ({"where": "Country > 5"}, "(line 2|row 1): 'France' in column 'Country' is not a number"),
        ({"utility": "Quantity * Discount"}, "(line 4|row 3): `utility` gives no number"),
        ({"utility": "1 / (Quantity - 10)"}, "(line 3|row 2): `utility` gives no number"),
        ({"utility": "Quantity > 1"}, "gives a number"),
    ],
)
def test_a_mistake_is_explained(source, options, complaint):
    with pytest.raises(lucrum.LucrumError, match=complaint):
        lucrum.read(source, **options)


def test_where_leaves_out_lines_that_could_not_be_read(tmp_path):
    path = save(tmp_path, "order,item,amount\n1,007,2\n,7,3\n2,POST,free\n")
    assert read_rows(path, where="item <> 7 AND item <> 'POST'") == [{"007": 2}]


def test_a_date_with_two_readings_is_not_guessed(tmp_path):
    path = save(tmp_path, "order,item,amount,day\n1,a,2,01/02/2024\n2,b,2,03/01/2024\n")
    with pytest.raises(lucrum.InputError, match=r"line 2: .*day or the month first.*STRPTIME"):
        lucrum.read(path, where="day >= '2024-02-01'")
    assert read_rows(path, where="STRPTIME(day, '%d/%m/%Y') >= '2024-02-01'") == [{"a": 2}]
