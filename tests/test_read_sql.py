"""`where` and `utility`, typed as an analyst would, on cells with and without types."""

import math
import random
import subprocess
import sys
from datetime import date
from fractions import Fraction

import polars as pl
import pytest
from tables import read_rows, rows_of, save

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


MARGINS = """\
order,item,qty,cents,profit,sales,day
1,2,30000,99999,10,30,12/31/99
1,3,0,5,300000.01,3000000,1/15/00
2,2,2,5,1,30,1/16/00
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    return [save(folder, each, f"{name}.csv") if isinstance(each, str) else each for name, each in SOURCES.items()]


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
        ("Date + INTERVAL '1 day' > '2011-01-31' AND Date < DATE '2011-01-01' + INTERVAL 1 MONTH", [2]),
        ("Date - DATE '2011-01-01' BETWEEN 2 AND 31", [2, 3]),
        ("Date - DATE '2011-01-01' < INTERVAL '2 days'", [1]),
        ("STRFTIME(Date, '%Y-%m') = '2011-02' OR Date::time > '12:00:00' -- or late", [2, 3]),
        ("DATE_PART('hour', Date) = 8 AND Date < CURRENT_DATE", [1]),
        ("((Quantity)) /* it's a comment */ > (9)", [2]),
        ("Order ~ '^A' AND Country !~ 'Fr' AND TRIM(LEADING 'A' FROM Order) = 2", [2]),
        ("SUBSTRING(Order FROM 2 FOR 1) > 1 AND POSITION('r' IN Country) = 2 AND LEFT(Country, Item) = 'Fra'", [3]),
        ("Order || '-' || Item ILIKE 'a1-1' OR LENGTH(`Sub-Category`) = 4", [1, 3]),
        ("Discount IS DISTINCT FROM 0", [1, 3]),
        ("(Discount > 0) IS NOT TRUE", [2, 3]),
        ("NOT Discount > 0", [2]),
        ("Discount NOT IN (0.150, 7)", [2]),
        ("CASE Item WHEN 1 THEN 'x' WHEN 2 THEN Country END IS NOT NULL", [1, 2]),
        ("Quantity / 3 * 3 = Quantity AND 1 / Discount > 6", [1]),
        (pl.col("country") == "France", [1, 3]),
        (pl.col("Unit Price") * pl.col("Quantity") == 7.65, [1]),
        (~pl.col("Order").str.starts_with("C") & pl.col("Item").is_in([2, 3]), [2]),
        (pl.col("Quantity").is_between(3, 9) | pl.col("Discount").is_null(), [1, 3]),
        (pl.col("Order") + "-" + pl.col("Country") == "C3-France", [3]),
        (pl.col("Date").dt.month() == 1, [1, 2]),
        (pl.col("Date") >= date(2011, 1, 31), [2, 3]),
    ],
    ids=str,
)
def test_where(sources, where, items):
    for source in sources if "Date" in str(where) else sources[1:4:2]:  # the others differ only in their dates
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
        ("-(Quantity - 1.5) * -2", ["3", "17", "-5"]),
        ("Quantity--1", ["3", "10", "-1"]),
        ("ROUND(Unit Price * Quantity, 1) + Quantity % 2 + Quantity // 4", ["8.7", "103", "-1.1"]),
        ("GREATEST(Discount, Quantity / 10) + LEAST(0, ABS(Quantity))", ["0.3", "1", "-0.1"]),
        ("POWER(Quantity, 2) * IFNULL(NULLIF(Discount, 0), 1)", ["1.35", "100", "1"]),
        ("CAST(Unit Price AS INT) + CEIL(Unit Price) + Unit Price::decimal(9, 1)", ["7.6", "31.1", "1.1"]),
        ("RIGHT(Order, 1)::int * IF(Quantity > 0, 1, 10)", ["1", "2", "30"]),
        (pl.col("Unit Price") * pl.col("Quantity") * (1 - pl.col("Discount").fill_null(0)), ["6.5025", "101", "-0.07"]),
        ((pl.col("Unit Price") + 1e9 - 1e9).alias("x") * 0.175, ["0.44625", "1.7675", "0.01225"]),
        (pl.when(pl.col("Country") == "France").then(pl.col("Quantity").clip(0) / 8).otherwise(2), ["0.375", "2", "0"]),
    ],
    ids=str,
)
def test_utility_is_exact(sources, utility, values):
    for source in sources[0], sources[1], sources[3]:
        dataset = lucrum.read(source, utility=utility).dataset
        assert rows_of(dataset) == [{item: Fraction(value)} for item, value in enumerate(values, 1)]
        assert not dataset.origin.rounded


def random_expression(rng, depth):
    """Its SQL, and a function that works it out on a row of fractions. None is a null."""
    if not depth:
        name = rng.choice(["a", "b", "c", "0", "3", "0.7"])
        return name, lambda row: row[name] if name.isalpha() else Fraction(name)
    (left, of_left), (right, of_right) = (random_expression(rng, rng.randrange(depth)) for _ in "lr")
    form, rule = rng.choice(
        [
            ("({} + {})", lambda x, y: x + y),
            ("({} - {})", lambda x, y: x - y),
            ("({} * {})", lambda x, y: x * y),
            ("({} / {})", lambda x, y: x / y if y else None),
            ("({} % {})", lambda x, y: x - math.trunc(x / y) * y if y else None),
            ("(FLOOR({}) + CAST({} AS INT))", lambda x, y: Fraction(math.floor(x) + math.trunc(y))),
        ]
    )

    def work_out(row):
        x, y = of_left(row), of_right(row)
        return None if x is None or y is None else rule(x, y)

    return form.format(left, right), work_out


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 60))])
def test_conditions_agree_with_fractions(seed):
    rng = random.Random(seed)
    cells = [None, "0", "-1", "0.1", "0.7", "2.1", "3", "-4611686018427387904", "9223372036854775806", "99999.99999"]
    columns = {name: rng.choices(cells, k=40) for name in "abc"}
    rows = [{name: columns[name][at] and Fraction(columns[name][at]) for name in "abc"} for at in range(40)]
    (left, of_left), (right, of_right) = random_expression(rng, 3), random_expression(rng, 2)
    sides = [(of_left(row), of_right(row)) for row in rows]
    expected = [at for at, (x, y) in enumerate(sides) if at == 0 or (None not in (x, y) and x >= y)]
    lines = pl.DataFrame({"order": 1, "item": range(40), **columns})
    assert list(read_rows(lines, utility="1", where=f"item = 0 OR {left} >= {right}")[0]) == expected


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"utility": "qty::int * cents::integer"}, 2999970010),
        ({"utility": "qty::smallint * cents::tinyint * 1000000"}, 2999970010000000),
        ({"where": "profit / sales >= 1 / 3 OR profit / sales > 0.1"}, 2),
        ({"where": "qty <> 0 AND sales / qty > 1"}, 1),
        ({"where": "COALESCE((item), 0) = 2 /* the teapot */"}, 2),
        ({"where": "day >= '2000-01-01'"}, 2),
    ],
)
def test_casts_quotients_brackets_and_short_years(tmp_path, options, total):
    assert lucrum.read(save(tmp_path, MARGINS), **{"utility": "1", **options}).dataset.gains == total


def test_a_guard_keeps_cells_from_being_read(tmp_path):
    path = save(tmp_path, "order,item,amount,day\n1,a,2,2024-01-02\n1,b,3,2024-01-02\n2,POST,free,soon\n")
    assert read_rows(path, where="item <> 'POST' AND amount > 2 AND day > '2024-01-01'") == [{"b": 3}]
    assert read_rows(path, utility="CASE WHEN item = 'POST' THEN 0.5 ELSE amount END")[1] == {"POST": 0.5}
    assert read_rows(path, utility="COALESCE(TRY_CAST(amount AS DOUBLE), 0.5)")[1] == {"POST": 0.5}


@pytest.mark.slow
def test_plain_arithmetic_loads_no_sql_parser():
    program = (
        "import sys; from lucrum.io.values.sql import Statement;"
        "Statement('a * (1 - b) / 2.5', 'utility', 'ab', ''); Statement('c d', 'by', ['c d'], '');"
        "sys.exit('sqlglot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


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
        ({"utility": "Quantity Discount"}, "not an SQL expression"),
        ({"utility": "Quantity; 1"}, "not an SQL expression"),
        ({"utility": ""}, "not an SQL expression"),
        ({"utility": "ROUND()"}, "too few or too many"),
        ({"utility": "Quantity * 1e999999999"}, "where a plain number should be"),
        ({"utility": "Quantity * 1e18 * 1e18"}, "64 bits"),
        ({"utility": "(" * 500 + "1" + ")" * 500}, "nested too deeply|not an SQL expression"),
        ({"where": "Quantity > QUANTILE_CONT(Quantity, 0.5)"}, "cannot use QUANTILE_CONT"),
        ({"where": "Item IN (FROM read_csv('other.csv'))"}, "cannot use READ_CSV"),
        ({"where": "Item IN (SELECT 1)"}, "one line at a time"),
        ({"where": "ABS(Item) OVER () = 1"}, "one line at a time"),
        ({"where": pl.col("Quantity") > pl.col("Quantity").mean()}, "one line at a time"),
        ({"utility": pl.all()}, "one value for each line"),
        ({"where": pl.col("Quantty") > 1}, "no column 'Quantty'"),
    ],
)
def test_a_mistake_is_explained(sources, options, complaint):
    for source in sources[0], sources[3]:
        with pytest.raises(lucrum.LucrumError, match=complaint):
            lucrum.read(source, **options)


def test_where_leaves_out_lines_that_could_not_be_read(tmp_path):
    path = save(tmp_path, "order,item,amount\n1,007,2\n,7,3\n2,POST,free\n")
    assert read_rows(path, where="item <> 7 AND item <> 'POST'") == [{"007": 2}]
