"""`lucrum.sequences` and its command, on sequence files and on sales."""

import csv
import json
import random
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from oracle import sequences as oracle
from random_sequences import as_spmf, random_query, random_sequences

import lucrum
from lucrum.cli import run

EXAMPLES = Path(__file__).parent.parent / "examples"
VISITS, SHOP = EXAMPLES / "visits.txt", EXAMPLES / "shop.csv"


def rows_of(found):
    return [(row.events, row.utility, row.support) for row in found]


def random_sales(rng):
    """Lines in no order, with returns, cents, several orders a day, and orders without a customer."""
    lines = []
    for customer in [*range(rng.randint(1, 5)), None]:
        for order in range(rng.randint(1, 4)):
            shared = (f"{customer}-{order}", customer, date(1969, 12, 29) + timedelta(rng.randint(0, 5)))
            items = rng.choices("abcd", k=rng.randint(1, 2))
            lines += [(*shared, item, Decimal(rng.randint(-300, 900)) / 100) for item in items]
    rng.shuffle(lines)
    schema = {"order": str, "customer": int, "date": pl.Date, "item": str, "profit": pl.Decimal(9, 2)}
    return pl.DataFrame(lines, schema=schema, orient="row")


def read_sales(sales, **options):
    return lucrum.read(sales, transaction="order", item="item", utility="profit", **options)


def patterns_in(sales):
    return oracle.all_patterns(oracle.from_purchases(sales.select("customer", "date", "item", "profit").rows()))


@pytest.mark.parametrize("seed", range(15))
def test_random_files(seed, tmp_path):
    rng = random.Random(seed)
    sequences = random_sequences(rng)
    (tmp_path / "data.txt").write_text(as_spmf(sequences))
    patterns = oracle.all_patterns(sequences)
    for query in (random_query(rng, patterns) for _ in range(3)):
        assert rows_of(lucrum.sequences(tmp_path / "data.txt", **query)) == oracle.select(patterns, **query), query


@pytest.mark.parametrize("seed", range(15))
def test_random_sales(seed):
    rng = random.Random(seed)
    sales = random_sales(rng)
    data, patterns = read_sales(sales), patterns_in(sales)
    for query in (random_query(rng, patterns) for _ in range(3)):
        assert rows_of(lucrum.sequences(data, **query)) == oracle.select(patterns, **query), query


@pytest.mark.parametrize("seed", range(3))
def test_each_group_is_mined_as_if_it_were_the_whole(seed):
    sales = random_sales(random.Random(seed))
    found = lucrum.sequences(read_sales(sales, period="year"), top=4, min_support="50%")
    assert found.columns[:2] == ["group", "events"]
    for year in (1969, 1970):
        own = sales.filter(pl.col("date").dt.year() == year)
        support = (own["customer"].drop_nulls().n_unique() + 1) // 2
        assert rows_of(found.filter(group=str(year))) == oracle.select(patterns_in(own), top=4, min_support=support)


def test_a_level_takes_the_place_of_the_items():
    sales = random_sales(random.Random(0)).with_columns(kind=pl.col("item").replace({"b": "a", "d": "c"}))
    expected = patterns_in(sales.with_columns(item="kind"))
    assert rows_of(lucrum.sequences(read_sales(sales, level="kind"))) == expected


def test_transactions_without_a_customer_or_date_are_left_out_and_counted():
    lines = [(1, 7, "2026-01-01", "a", 30), (2, 7, "2026-01-02", "b", 10), (3, 7, None, "a", 5)]
    lines += [(4, None, "2026-01-01", "a", 100), (5, None, None, "a", 100)]
    sales = pl.DataFrame(lines, schema=["order", "customer", "date", "item", "profit"], orient="row")
    found = lucrum.sequences(read_sales(sales), min_share="75%")
    assert [(row.events, row.share) for row in found] == [((("a",), ("b",)), 1.0), ((("a",),), 0.75)]
    assert "2 patterns worth at least 30 (75% of all gains), from 1 customer" in found.summary()
    assert "left out 2 transactions with no customer\nleft out 1 transaction with no date" in found.summary()
    none = lucrum.sequences(read_sales(sales, where="profit IN (5, 100)"), top=3)
    assert (len(none), none.summary().splitlines()[-1]) == (0, "no transaction has both a customer and a date")


def test_the_columns():
    frame = lucrum.sequences(VISITS, top=1).to_polars()
    assert frame.rows(named=True) == [
        {
            "events": [[1, 2], [3]],
            "utility": 40,
            "support": 3,
            "length": 3,
            "share": 40 / 71,
            "labels": [["bread", "butter"], ["jam"]],
        }
    ]
    assert lucrum.sequences(VISITS, min_utility=1000).to_polars().schema == frame.schema


def test_the_formats(tmp_path):
    best = lucrum.sequences(VISITS, length=3)[:1]
    for ending in ("txt", "csv", "jsonl", "parquet"):
        best.write(tmp_path / f"best.{ending}")
    assert (tmp_path / "best.txt").read_text() == "1 2 -1 3 -1 #UTIL: 40\n"
    [row] = csv.DictReader((tmp_path / "best.csv").read_text("utf-8-sig").splitlines())
    assert (row["events"], row["labels"]) == ("[[1, 2], [3]]", '[["bread", "butter"], ["jam"]]')
    assert json.loads((tmp_path / "best.jsonl").read_text())["events"] == [[1, 2], [3]]
    assert pl.read_parquet(tmp_path / "best.parquet").equals(best.to_polars())
    assert "bread + butter → jam" in repr(best)


@pytest.mark.slow
def test_the_report_and_the_workbook(tmp_path):
    best = lucrum.sequences(VISITS, top=3)
    best.write(tmp_path / "best.html")
    best.write(tmp_path / "best.xlsx")
    assert "→ <bdi>jam</bdi>" in (tmp_path / "best.html").read_text("utf-8")
    assert pl.read_excel(tmp_path / "best.xlsx").row(0)[:4] == ("bread", "butter", "jam", 40)


def test_the_limit_on_results():
    with pytest.raises(lucrum.LimitError, match=r"more than 5 patterns meet the query; add `max_length=4`"):
        lucrum.sequences(VISITS, max_itemsets=5)


@pytest.mark.parametrize(
    ("dropped", "options", "problem"),
    [
        (["customer"], {}, "has no customer; name that column with `customer`"),
        (["customer", "date"], {}, "name those columns with `customer` and `date`"),
        ([], {"taxonomy": ["kind"]}, "`taxonomy` does not apply to sequences; for categories, use `level`"),
    ],
)
def test_unfit_sales_are_refused_with_the_remedy(dropped, options, problem):
    sales = random_sales(random.Random(0)).with_columns(kind=pl.lit("all")).drop(dropped)
    with pytest.raises(lucrum.LucrumError, match=problem):
        lucrum.sequences(read_sales(sales, **options), top=1)


def test_unfit_files_and_options_are_refused_with_the_remedy():
    with pytest.raises(lucrum.InputError, match="give sales lines with both, or SPMF's sequences"):
        lucrum.sequences(EXAMPLES / "bakery.txt", top=1)
    with pytest.raises(lucrum.QueryError, match="`min_events` is 3, above the `length` of 2"):
        lucrum.sequences("not read yet", min_events=3, length=2)


@pytest.mark.parametrize("words", [["mine"], ["mine", "--count"], ["bundles"], ["rules"], ["describe"]], ids=" ".join)
def test_other_commands_point_to_sequences(words, capfd):
    assert run([words[0], str(VISITS), *words[1:]]) == 2
    assert "visits.txt holds SPMF's sequences, not transactions; mine it with" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("words", "query", "remark"),
    [
        ([], {"top": 20, "min_events": 2, "max_length": 3, "min_support": 5}, "--top 20, --min-events 2"),
        (["--top", "3", "--length", "1"], {"top": 3, "length": 1, "min_support": 5}, "assumed --min-support 5"),
        (["--min-events", "4"], {"top": 20, "min_events": 4, "max_length": 4, "min_support": 5}, "--max-length 4"),
        (["--min-share", "5%", "--max-length", "2"], {"min_share": "5%", "max_length": 2}, None),
    ],
)
def test_the_command_says_what_stands_in_for_a_threshold(words, query, remark, capfd):
    assert run(["sequences", str(SHOP), "--format", "jsonl", *words]) == 0
    out, err = capfd.readouterr()
    expected = lucrum.sequences(SHOP, **query).to_polars()["events"].to_list()
    assert [json.loads(line)["events"] for line in out.splitlines()] == expected != []
    assert remark in err if remark else "no threshold" not in err


def test_on_a_small_sample_two_customers_are_enough(capfd):
    assert run(["sequences", str(VISITS)]) == 0
    out, err = capfd.readouterr()
    assert out.splitlines()[1].endswith("bread + butter → jam")
    assert "--min-support 2" in err


@pytest.mark.slow
def test_a_cluster_gives_the_same(client, tmp_path):
    for seed in range(6):
        rng = random.Random(seed)
        sales = random_sales(rng)
        sales.write_parquet(path := tmp_path / f"{seed}.parquet")
        patterns = patterns_in(sales)
        query = random_query(rng, patterns) | ({"top": 5} if seed < 2 else {})
        data = read_sales(path, client=client if seed % 2 else None)
        assert rows_of(lucrum.sequences(data, client=client, **query)) == oracle.select(patterns, **query), query
    assert rows_of(lucrum.sequences(VISITS, client=client)) == rows_of(lucrum.sequences(VISITS))
    with pytest.raises(lucrum.LimitError, match="more than 5 patterns"):
        lucrum.sequences(VISITS, client=client, max_itemsets=5)


def test_groups_too_short_for_a_second_event_are_named_as_the_cause():
    days = read_sales(random_sales(random.Random(0)), period="day")
    assert "on more than 1 day within a group" in lucrum.sequences(days, min_events=2).summary()
