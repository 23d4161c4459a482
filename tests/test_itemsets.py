import math
import random
import sys
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest
from named_results import all_subsets, labelled
from oracle.itemsets import brute_force
from random_cases import random_rows

import lucrum
from lucrum.io.writers import columns


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(columns, "CHUNK_ITEMS", 50)


def test_frame_has_the_documented_columns():
    frame = labelled().to_polars()
    assert frame.schema == {
        "items": pl.List(pl.String),
        "utility": pl.Decimal(38, 2),
        "support": pl.Int64,
        "length": pl.Int64,
        "share": pl.Float64,
        "labels": pl.List(pl.String),
    }
    assert frame.row(0) == (["007", "7"], Decimal("1204.05"), 2, 2, 1.0, ["Tea, green", "Pot"])


def test_iteration_and_indexing_agree_across_chunks(small_chunks):
    found = all_subsets(8)
    rows = list(found)
    assert [row[:3] for row in rows] == brute_force([{item: 1000 + item for item in range(8)}])
    assert (found[0], found[100], found[-1]) == (rows[0], rows[100], rows[-1])
    assert found.to_polars()["items"].to_list() == [list(row.items) for row in rows]
    with pytest.raises(IndexError):
        found[255]


def test_utilities_keep_all_their_digits():
    assert lucrum.mine([{1: 2**62 + 1}]).to_pandas()["utility"].tolist() == [2**62 + 1]
    large = Decimal("46116860184273879.05")
    assert lucrum.mine([{1: large}]).to_pandas(exact=True)["utility"].tolist() == [large]


def test_pandas_can_calculate_with_decimal_utilities():
    frame = labelled().to_pandas(exact=True)
    assert (frame["utility"] / frame["support"])[0] == Decimal("602.025")
    assert frame.explode("labels")["labels"].tolist()[:2] == ["Tea, green", "Pot"]
    assert frame["support"].dtype == "int64"


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert len(labelled().to_polars()) == 3
    with pytest.raises(lucrum.LucrumError, match=r'pip install "\.\[pandas\]"'):
        labelled().to_pandas()


def test_data_without_gains_has_no_shares():
    found = lucrum.mine([{"a": -1}])
    assert found[0].share is None
    assert repr(found).splitlines()[-1].split() == ["-1", "1", "1", "a"]


def test_result_records_how_it_was_made():
    found = labelled(min_share=0.5, algorithm="huikm")
    assert (found.query.min_share, found.threshold, found.algorithm) == (Decimal("0.5"), Decimal("602.03"), "huikm")
    assert "2 itemsets worth at least 602.03 (50% of all gains), from 3 transactions by huikm" in found.summary()
    assert labelled().threshold is None


def test_empty_result_keeps_its_columns_and_says_what_to_try():
    found = labelled(min_utility=5000, min_support=2, include="7")
    assert found.to_polars().schema == labelled().to_polars().schema
    assert found.explain().schema == labelled().explain().schema
    assert "no itemsets worth at least 5,000.00, in at least 2 transactions, with Pot (7)" in found.summary()
    assert "a lower `min_utility`" in found.summary()
    assert "the longest transaction has 2 items" in labelled(length=3).summary()


def test_repr_says_how_many_rows_it_leaves_out():
    assert repr(all_subsets(5)).endswith("... and 21 more itemsets")


@pytest.mark.parametrize("seed", range(20))
def test_explain_follows_the_definitions(seed, small_chunks):
    rows = random_rows(random.Random(seed))
    for row in lucrum.mine(rows, top=60).explain().iter_rows(named=True):
        holding = [other for other in rows if other.keys() >= set(row["items"])]
        chance = math.prod(Fraction(sum(item in other for other in rows), len(rows)) for item in row["items"])
        assert row["parts"] == [sum(other[item] for other in holding) for item in row["items"]]
        assert row["lift"] == pytest.approx(float(Fraction(len(holding), len(rows)) / chance))


def test_explain_gives_decimal_parts():
    assert labelled().explain(top=1)["parts"].to_list() == [[Decimal("0.35"), Decimal("1203.70")]]


def test_explain_is_sound_for_a_thousand_items():
    rows = [dict.fromkeys(range(1000), 2)] + [{1000: 1}] * 9
    row = lucrum.mine(rows, top=1).explain().row(0, named=True)
    assert (row["parts"], row["lift"], row["log10_lift"]) == ([2] * 1000, math.inf, pytest.approx(999))


def test_describe_measures_the_data(small_chunks):
    data = lucrum.read([{"a": 5, "b": -2}] * 40 + [{"b": 100, "c": 1, "d": 7}])
    facts = data.describe()
    assert (len(data), facts.items, facts.lines, facts.gains, facts.losses) == (41, 4, 83, 308, 80)
    assert (facts.min_length, facts.median_length, facts.max_length) == (2, 2, 3)
    assert facts.density == pytest.approx(83 / 41 / 4)
    assert facts.top_items.drop("name").rows() == [("a", 200, 40), ("b", 20, 41), ("d", 7, 1), ("c", 1, 1)]
    assert facts.heaviest.rows()[:2] == [(108, 3, "b + d + 1 more"), (3, 2, "a + b")]
    assert "41 transactions of 4 items" in repr(data)
