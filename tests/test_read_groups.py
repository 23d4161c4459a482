"""Who bought and when: customers, dates, groups and periods, and the transactions behind a result."""

import random
from collections import Counter
from datetime import date, timedelta

import polars as pl
import pytest
from tables import read_rows, rows_of, save

import lucrum
from lucrum.io.tables import frames

SALES = """\
Order,Item,Amount,Customer ID,Order Date,Store
1,a,1,10,2011-04-01,North
1,b,2,9,2011-03-31 23:59,South
2,a,4,,2012-01-01,North
2,b,8,NULL,2012-01-01,North
3,c,16,,,
3,a,-32,10.0,,
"""


def groups_of(source, **options):
    dataset = lucrum.read(source, **options).dataset
    return [(name, group.gains - group.losses, group.row_count) for name, group in dataset.by_group()]


def facts_of(data):
    """Each transaction's lines, by all that is known of it."""
    found = {}
    for *facts, item, utility, _ in data.holding([]).iter_rows():
        found.setdefault(tuple(facts), {})[item] = utility
    return found


def test_a_transaction_has_its_least_customer_and_its_earliest_date(tmp_path):
    assert facts_of(lucrum.read(save(tmp_path, SALES))) == {
        (1, 9, date(2011, 3, 31)): {"a": 1, "b": 2},
        (2, None, date(2012, 1, 1)): {"a": 4, "b": 8},
        (3, 10, None): {"c": 16, "a": -32},
    }


@pytest.mark.parametrize(
    ("period", "names"),
    [
        ("day", ["2011-03-31", "2012-01-01"]),
        ("week", ["2011-W13", "2011-W52"]),
        ("month", ["2011-03", "2012-01"]),
        ("quarter", ["2011-Q1", "2012-Q1"]),
        ("year", ["2011", "2012"]),
    ],
)
def test_a_period_splits_no_transaction(tmp_path, period, names):
    assert groups_of(save(tmp_path, SALES), period=period) == [(names[0], 3, 1), (names[1], 12, 1), (None, -16, 1)]


def test_a_transaction_whose_lines_disagree_on_their_group_is_split(tmp_path):
    path = save(tmp_path, SALES)
    assert groups_of(path, by="store") == [("North", 13, 2), ("South", 2, 1), (None, -16, 1)]
    assert groups_of(path, by="Amount * 5")[:3] == [(-160, -32, 1), (5, 1, 1), (10, 2, 1)]
    assert [name for name, *_ in groups_of(path, by="Store", period="year")] == [
        "North, 2011",
        "North, 2012",
        "South, 2011",
        "(empty), (no date)",
    ]


def scattered_lines(seed):
    rng = random.Random(seed)
    lines = [
        (
            rng.randrange(60) * rng.choice([1, 10**9]),
            rng.randrange(9),
            rng.randint(-9, 30),
            rng.choice([None, *range(12)]),
            rng.choice([None, date(1969, 12, 1) + timedelta(rng.randrange(90))]),
            rng.choice(["x", "y", "y", None]),
        )
        for _ in range(700)
    ]
    return pl.DataFrame(lines, ["order", "item", "amount", "customer_id", "date", "shop"], orient="row")


def expected_facts(frame):
    lines = {}
    for order, item, amount, customer, day, shop in frame.iter_rows():
        lines.setdefault((shop, order), []).append((item, amount, customer, day))
    expected = {}
    for key, own in lines.items():
        customer, day = (min((line[at] for line in own if line[at] is not None), default=None) for at in (2, 3))
        totals = expected[*key, customer, day] = Counter()
        for item, amount, *_ in own:
            totals[item] += amount
    return {key: dict(totals) for key, totals in expected.items()}


@pytest.mark.parametrize("seed", range(3))
def test_scattered_lines_in_many_chunks(monkeypatch, seed):
    monkeypatch.setattr(frames, "CHUNK_CELLS", 1)
    frame = scattered_lines(seed)
    data = lucrum.read(frame, by="shop")
    assert facts_of(data) == expected_facts(frame)
    for name, group in data.dataset.by_group():
        assert rows_of(group) == read_rows(frame.filter(pl.col("shop").eq_missing(name)))


@pytest.mark.parametrize(
    ("column", "cells", "role"),
    [
        ("Date", ["01/02/2011", "03/04/2011"], "date"),
        ("Date", ["2011-01-02", "soon"], "date"),
        ("Customer", ["4.00638E+12", "7"], "customer"),
    ],
)
def test_a_picked_column_that_cannot_be_read_is_dropped_and_a_named_one_refused(column, cells, role):
    frame = pl.DataFrame({"order": [1, 2], "item": "a", "amount": [3, 4], column: cells})
    facts = lucrum.read(frame).describe()
    assert (facts.gains, facts.customers, facts.first_date, role in facts.origin.columns) == (7, None, None, False)
    assert f"the {role} is not used: the table, row" in facts.text()
    with pytest.raises(lucrum.InputError, match=f"in column '{column}'"):
        lucrum.read(frame, **{role: column})


def test_the_advice_for_unclear_dates_works():
    frame = pl.DataFrame({"order": [1, 2], "item": "a", "amount": [3, 4], "Date": ["01/02/2011", "03/04/2011"]})
    with pytest.raises(lucrum.InputError) as refusal:
        lucrum.read(frame, period="month")
    assert len(groups_of(frame, period="month", date=refusal.value.options["date"])) == 2
    with pytest.raises(lucrum.InputError, match="no date column"):
        lucrum.read(frame.drop("Date"), period="month")


def test_picking_a_customer_never_refuses_a_file(tmp_path):
    twice = save(tmp_path, "order,item,amount,customer_id,customer_id,user_id\n1,a,2,5,6,7\n")
    nested = save(tmp_path, '{"order": 1, "item": "a", "amount": 2, "customer": {"id": [5]}, "date": [1]}\n', "a.jsonl")
    assert read_rows(twice) == read_rows(nested) == [{"a": 2}]


def test_files_may_differ_in_what_they_know(tmp_path):
    save(tmp_path, "order,item,amount\n1,a,2\n2,a,1\n", "one.csv")
    save(tmp_path, "invoice,item,amount,client,date\n2,b,3,Ann,2020-02-29\nC3,b,4,7,\n", "two.csv")
    assert list(facts_of(lucrum.read(tmp_path))) == [
        ("1", None, None),
        ("2", "Ann", date(2020, 2, 29)),
        ("C3", "7", None),
    ]


def test_a_wide_table_has_customers_dates_and_groups(tmp_path):
    path = save(tmp_path, "CustomerID,Date,Shop,Tea,Jam\n7,2020-01-05,x,1,0\n7,2020-02-05,y,2,3\n")
    assert facts_of(lucrum.read(path, layout="wide", by="Shop")) == {
        ("x", 7, 7, date(2020, 1, 5)): {"Tea": 1},
        ("y", 7, 7, date(2020, 2, 5)): {"Tea": 2, "Jam": 3},
    }
    assert read_rows(pl.DataFrame({"Date": [2], "Fig": [1]}), layout="wide") == [{"Date": 2, "Fig": 1}]


def test_each_row_of_a_result_has_its_evidence():
    data = lucrum.read(scattered_lines(5), by="shop")
    for row in lucrum.mine(data, length=2, top=3):
        lines = data.holding(row)
        assert (lines["transaction"].n_unique(), lines.filter("in_itemset")["utility"].sum()) == (
            row.support,
            row.utility,
        )


def test_holding_numbers_rows_and_takes_labels_keys_and_categories():
    assert lucrum.read([{"a": 1}, {}, {"b": 2, "a": 3}]).holding("b").rows() == [(3, "b", 2, True), (3, "a", 3, False)]
    frame = pl.DataFrame(
        {"till": [1, 2], "order": 7, "sku": [5, 6], "product name": ["Tea", "Jam"], "amount": 2, "kind": "Food"}
    )
    data = lucrum.read(frame, transaction=["till", "order"], taxonomy="kind")
    assert data.holding("Jam").to_dicts() == [
        {"transaction.till": 2, "transaction.order": 7, "item": "6", "label": "Jam", "utility": 2, "in_itemset": True}
    ]
    assert (data.holding("Food").height, data.holding([5, 6]).height) == (2, 0)
    assert (data.describe().items, data.describe().categories) == (2, 1)
    with pytest.raises(lucrum.QueryError, match="did you mean 'Tea'"):
        data.holding("Tee")


def test_the_description_has_customers_dates_and_groups(tmp_path):
    facts = lucrum.read(save(tmp_path, SALES), by="Store").describe()
    assert facts.groups.rows() == [("North", 2, 3, 13), ("South", 1, 1, 2), (None, 1, 2, -16)]
    assert "customers     2, and 1 transaction with none\ndates         2011-03-31 to 2012-01-01\n" in facts.text()
    assert "(empty)" in facts.text()


def test_the_names_that_a_filter_left_out_are_known():
    frame = pl.DataFrame({"order": 1, "sku": [5, 6], "description": ["Tea", "Postage"], "amount": [1, 2]})
    assert lucrum.read(frame, where="amount < 2").dataset.origin.filtered_names == {"6", "Postage"}


@pytest.mark.slow
def test_a_cluster_gives_the_same(client, tmp_path, monkeypatch):
    from lucrum.cluster import loading
    from lucrum.core import dataset

    monkeypatch.setattr(loading, "_LINES_A_PARTITION", 200)
    monkeypatch.setattr(dataset, "_MOST_FETCHED_LINES", 200)
    frame = scattered_lines(1)
    frame[:300].write_csv(tmp_path / "one.csv")
    frame[300:].write_parquet(tmp_path / "two.parquet")
    spread = lucrum.read(tmp_path, by="shop", client=client)
    assert facts_of(spread) == expected_facts(frame)
    assert {group.distributed is None for _, group in spread.dataset.by_group()} == {True, False}
    for options in ({"by": "shop"}, {"period": "week"}):
        here, there = (lucrum.read(tmp_path, **options, client=where) for where in (None, client))
        assert there.describe().groups.equals(here.describe().groups)
        assert list(lucrum.mine(there, top=2, length=2)) == list(lucrum.mine(here, top=2, length=2))
    wide = save(tmp_path, "a,b\n1,0\n0,2\n", "wide/one.csv").parent
    save(wide, "a,b\n3,4\n", "two.csv")
    assert lucrum.read(wide, layout="wide", client=client).holding("b")["transaction"].to_list() == [2, 3, 3]


def test_holding_takes_an_event_but_no_sequence():
    data = lucrum.read(pl.DataFrame({"order": 1, "item": "a", "amount": 2, "customer": 1, "date": "2024-01-31"}))
    row = lucrum.sequences(data, top=1)[0]
    assert data.holding(row.events[0])["utility"].to_list() == [2]
    with pytest.raises(lucrum.QueryError, match="one of its events"):
        data.holding(row)
