"""A cluster gives the bundles, rules and scores of one machine, and its rows stay on the workers."""

import random
from pathlib import Path

import polars as pl
import pytest
from oracle.bundles import Shop
from polars.testing import assert_frame_equal
from random_shops import assert_same, random_question, random_shop, shop_data

import lucrum
from lucrum.cluster import dask_rows, loading

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr("lucrum.core.rows._CHUNK_CELLS", 400)
    monkeypatch.setattr(loading, "_LINES_A_PARTITION", 1200)
    monkeypatch.delattr(dask_rows.DaskRows, "fetch")


@pytest.mark.parametrize("seed", range(4))
def test_rows_that_are_sent_give_the_oracles_answers(client, seed):
    rng = random.Random(seed)
    rows, customers = random_shop(rng)
    data, shop = shop_data(rows, customers), Shop(rows, customers)
    for verb in ("bundles", "rules"):
        question = random_question(rng, rows, verb)
        assert_same(getattr(lucrum, verb)(data, client=client, **question), getattr(shop, verb)(**question))
    itemsets = [*map(list, rng.sample(rows, 5)), [0, 999]]
    assert_same(lucrum.score(data, itemsets, client=client), list(map(shop.score, itemsets)))


def test_rows_that_were_read_there_give_the_same_to_the_last_digit(client, tmp_path):
    lines = pl.read_csv(Path(__file__).parent.parent / "examples" / "shop.csv")
    lines.with_columns((pl.col("Customer") % 9).replace(0, None)).write_csv(path := tmp_path / "sales.csv")
    here, there = (lucrum.read(path, client=each) for each in (None, client))
    assert len(there.dataset.distributed.partitions) > 1
    for call in (
        lambda data: lucrum.bundles(data, max_length=4),
        lambda data: lucrum.bundles(data, include="Teapot"),
        lambda data: lucrum.rules(data, given=["Teapot", "Whisk"]),
        lambda data: lucrum.score(data, lucrum.mine(here, top=20)),
    ):
        wanted = call(here).to_polars()
        assert len(wanted) > 0
        assert_frame_equal(call(there).to_polars(), wanted, check_exact=True)
