"""Bundles and rules are exactly those of their definitions, and mean what they are meant to."""

import _thread
import random
import threading
from decimal import Decimal
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from oracle.bundles import Shop
from polars.testing import assert_frame_equal
from random_shops import assert_same, lines_of, random_question, random_shop, shop_data

import lucrum
from lucrum.measures import ranking, sound, steps


def check_random_shops(seeds, verb):
    rows_found = 0
    for seed in seeds:
        rng = random.Random(seed)
        rows, customers = random_shop(rng)
        data, shop = shop_data(rows, customers), Shop(rows, customers)
        for _ in range(4):
            question = random_question(rng, rows, verb)
            found = getattr(lucrum, verb)(data, threads=rng.choice([1, 3]), **question)
            assert_same(found, getattr(shop, verb)(**question))
            rows_found += len(found)
    assert rows_found >= len(seeds)


@pytest.fixture
def small_batches(monkeypatch):
    """The bar then rises, and rounds follow each other, on small data too."""
    monkeypatch.setattr(sound, "_FIRST_BATCH", 1)
    monkeypatch.setattr(sound, "_FULL_BATCH", 4)
    monkeypatch.setattr(ranking, "_SPARE", 1)


@pytest.mark.parametrize("verb", ["bundles", "rules"])
def test_answers_are_the_oracles(verb):
    check_random_shops(range(5), verb)


@pytest.mark.parametrize("verb", ["bundles", "rules"])
def test_pruning_loses_nothing(verb, small_batches):
    check_random_shops(range(100, 105), verb)


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["bundles", "rules"])
def test_pruning_loses_nothing_on_many_shops(verb, small_batches):
    check_random_shops(range(200, 260), verb)


def read_cells(held, utilities, **options):
    """From matrices of orders by items."""
    orders, items = np.nonzero(held)
    lines = pl.DataFrame({"order": orders, "item": items, "utility": np.broadcast_to(utilities, held.shape)[held]})
    return lucrum.read(lines, transaction="order", item="item", utility="utility", **options)


def independent(seed, orders=6000, items=150):
    """Which items are in which orders, where orders differ a hundredfold in size and items in popularity."""
    rng = np.random.default_rng(seed)
    chances = rng.lognormal(0, 1.1, (orders, 1)) / np.arange(5, items + 5)
    return rng.random(chances.shape) < 1 - np.exp(-chances), rng.integers(100, 3000, items)


def blocks(size, prices=1, count=4, orders=1200):
    """Each order has all items of one block, so that every subset of a block is sound."""
    return read_cells(np.arange(orders)[:, None] % count == np.arange(count * size) // size, prices)


@pytest.mark.parametrize("seed", range(3))
def test_independent_baskets_of_uneven_size_give_none(seed):
    data = read_cells(*independent(seed))
    found = lucrum.bundles(data)
    assert len(found) == len(lucrum.rules(data)) == 0
    assert "no association" in found.summary()
    assert lucrum.score(data, combinations(range(20, 26), 3)).to_polars()["lift"].median() > 3


def test_planted_bundles_are_found_and_the_best_seller_is_in_none():
    (held, prices), rng = independent(7), np.random.default_rng(1)
    planted = [(10, 90), (40, 41, 120), (70, 149)]
    for items in planted:
        held[np.ix_(rng.choice(len(held), 200, replace=False), items)] = True
    prices[0] = 50_000
    data = read_cells(held, prices)
    assert sorted(row.items for row in lucrum.bundles(data)) == planted
    assert all(0 in row.items for row in lucrum.mine(data, top=20, length=2))
    assert {row.consequent for row in lucrum.rules(data, given=[0, 40])} == {41, 120}


def test_the_top_prunes_among_billions_of_sound_itemsets():
    data = blocks(100, np.random.default_rng(0).permutation(400) + 1000)
    prices = dict(
        lucrum.mine(data, length=1, top=400).to_polars().select(pl.col("items").list.first(), "utility").rows()
    )
    sixes = [
        sorted(range(start, start + 100), key=prices.get, reverse=True)[place : place + 6]
        for start in range(0, 400, 100)
        for place in range(0, 96, 6)
    ]
    sixes.sort(key=lambda items: -sum(map(prices.get, items[1:])))
    assert [list(row.items) for row in lucrum.bundles(data, max_length=6, top=6)] == list(map(sorted, sixes[:6]))


@pytest.mark.slow
def test_the_top_prunes_among_billions_of_ties():
    data = blocks(100)
    assert [row.items for row in lucrum.bundles(data, max_length=6, top=3)] == [
        tuple(range(start, start + 6)) for start in (0, 6, 12)
    ]
    assert [row.items[-1] for row in lucrum.bundles(data, max_length=6, top=3, overlap=True)] == [5, 6, 7]
    assert [row[:2] for row in lucrum.rules(data, max_length=6, top=2)] == [((0,), 1), ((0,), 2)]
    offers = lucrum.rules(data, given=range(50, 100), max_length=6, top=None)
    assert [row[:2] for row in offers] == [((50,), item) for item in range(50)]


def test_one_customers_habit_is_no_bundle_and_is_not_searched():
    rows = [dict.fromkeys(range(n % 4 * 80, n % 4 * 80 + 80), 5) for n in range(400)]
    data = shop_data(rows, [n % 4 for n in range(400)])
    found = lucrum.bundles(data, max_length=6)
    assert len(found) == 0
    assert "`max_buyer_share=1`" in found.summary()
    assert len(lucrum.bundles(data, max_buyer_share=1, top=3)) == 3


def test_sums_near_64_bits_and_the_buyer_share_are_exact():
    unit = 2**54 + 1
    rows = [{0: unit, 1: unit + 2} for _ in range(200)] + [{2 + n % 5: 1, 7 + n % 3: -1} for n in range(900)]
    customers = [n % 5 for n in range(len(rows))]
    (found,) = lucrum.bundles(shop_data(rows, customers), max_buyer_share=0.2)
    assert (found.utility, found.add_on, found.parts) == (400 * unit + 400, 200 * unit, (200 * unit, 200 * unit + 400))
    rows[0][0] += 1
    assert len(lucrum.bundles(shop_data(rows, customers), max_buyer_share=0.2)) == 0


def test_decimals_scale_every_amount():
    rows, customers = random_shop(random.Random(3))
    columns = {"transaction": "order", "item": "item", "customer": "who"}
    whole, cents = (
        lucrum.bundles(lucrum.read(lines_of(rows, customers), utility=utility, **columns), max_buyer_share=1)
        for utility in ("utility", "utility * 0.01")
    )
    assert len(whole) > 0
    for one, other in zip(whole, cents, strict=True):
        assert (other.items, other.add_on, other.affinity) == (one.items, Decimal(one.add_on) / 100, one.affinity)
        assert other.excess == pytest.approx(one.excess / 100)


@pytest.mark.parametrize("verb", ["bundles", "rules"])
def test_each_group_is_answered_as_if_it_were_the_whole(verb):
    shops = [random_shop(random.Random(seed)) for seed in range(4)] + [([{500: 1}], [None])]
    lines = pl.concat(lines_of(*shop).with_columns(shop=n) for n, shop in enumerate(shops))
    data = lucrum.read(lines, transaction=["shop", "order"], item="item", utility="utility", customer="who", by="shop")
    for question in ({}, {"include": [20]} if verb == "bundles" else {"given": [20, 500]}):
        found = getattr(lucrum, verb)(data, top=4, **question)
        assert len(found) > 0
        for n, shop in enumerate(shops):
            assert_same(found.filter(group=n), getattr(Shop(*shop), verb)(top=4, **question))


@pytest.mark.slow
def test_threads_change_nothing():
    rng = np.random.default_rng(5)
    held = (np.arange(9000)[:, None] % 9 == np.arange(180) // 20) & (rng.random((9000, 180)) < 0.7)
    data = read_cells(held, rng.integers(-2, 9, held.shape))
    for verb in (lucrum.bundles, lucrum.rules):
        one, many = (verb(data, top=300, threads=threads).to_polars() for threads in (1, 5))
        assert len(one) >= 60
        assert_frame_equal(one, many, check_exact=True)


def test_the_limit_on_results_holds():
    data = blocks(10)
    assert len(lucrum.bundles(data, top=None, max_itemsets=12)) == 12
    for call in (lucrum.bundles, lucrum.rules):
        with pytest.raises(lucrum.LimitError, match=r"more than 11 .*`max_itemsets`"):
            call(data, max_itemsets=11)
    with pytest.raises(lucrum.LimitError, match="more than 1,000 bundles"):
        lucrum.bundles(blocks(100), top=None, max_length=6, overlap=True, max_itemsets=1000)


def test_a_job_that_would_outgrow_memory_is_refused(monkeypatch):
    data = blocks(300, orders=200)
    monkeypatch.setattr(steps, "_FEW_BYTES", 0)
    monkeypatch.setattr(steps, "free_memory", lambda: 5_000_000)  # enough for the index, but not for the pairs
    assert len(lucrum.score(data, [[0, 1]])) == 1
    with pytest.raises(lucrum.LimitError, match=r"not enough memory.*`min_support`"):
        lucrum.bundles(data)


@pytest.mark.slow
def test_a_long_search_shows_progress_and_stops_at_ctrl_c(capfd, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    held = (np.arange(4000)[:, None] % 4 == np.arange(400) // 100) & (
        np.random.default_rng(0).random((4000, 400)) < 0.9
    )
    data = read_cells(held, 1)
    lucrum.bundles(data, length=2)
    threading.Timer(2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lucrum.bundles(data, max_length=6, progress=True)
    assert "%" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        ("bundles", {"max_length": 7}, "`max_length` must be from 2 to 6"),
        ("bundles", {"length": 1}, "`length` must be from 2 to 6"),
        ("bundles", {"length": 3, "max_length": 3}, "already sets"),
        ("bundles", {"max_buyer_share": 0}, "above 0"),
        ("bundles", {"max_buyer_share": 25}, "between 0 and 1"),
        ("bundles", {"include": 1, "exclude": 1}, "in both"),
        ("bundles", {"include": [1, 2, 3], "max_length": 2}, "names 3 items"),
        ("rules", {"given": "nothing"}, "no item of the data"),
        ("rules", {"min_confidence": 2}, "between 0 and 1"),
    ],
)
def test_wrong_options_are_refused(verb, options, message):
    with pytest.raises(lucrum.QueryError, match=message):
        getattr(lucrum, verb)(blocks(3), **options)


def test_the_default_length_makes_room_for_what_is_asked():
    data = blocks(6)
    assert lucrum.bundles(data, min_length=5)[0].length == 5
    assert lucrum.bundles(data, include=[0, 1, 2, 3])[0].items == (0, 1, 2, 3)
    assert len(lucrum.rules(data, given=[])) == 0
    assert len(lucrum.bundles(data, min_support="25%")) > len(lucrum.bundles(data, min_support="26%")) == 0
