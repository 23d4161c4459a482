import csv
import json
import random

import polars as pl
import pytest
from oracle.itemsets import brute_force

import lucrum
from lucrum.io.writers.formats import FORMATS

SHOPS = {"order": [1, 1, 2, 3, 4], "item": [1, 2, 1, 2, 1], "utility": [5, 3, 4, 9, 1]}
NAMES = ["=North", "=North", "=North", "South\nEnd", None]


def shops(names=NAMES):
    return lucrum.read(pl.DataFrame({**SHOPS, "shop": names}), by="shop")


def grouped(groups):
    lines = [
        (shop, f"{shop}-{order}", item, utility)
        for shop, rows in enumerate(groups)
        for order, row in enumerate(rows)
        for item, utility in row.items()
    ]
    random.Random(0).shuffle(lines)
    return lucrum.read(pl.DataFrame(lines, ["shop", "order", "item", "utility"], orient="row"), by="shop")


def random_groups(rng):
    return [
        [
            {item: rng.randint(-9, 30) for item in rng.sample(range(7), rng.randint(1, 5))}
            for _ in range(rng.randint(1, 9))
        ]
        for _ in range(6)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_each_group_is_answered_as_if_it_were_the_whole(seed):
    rng = random.Random(seed)
    groups = random_groups(rng)
    query = [{"top": 3}, {"min_utility": 30, "closed": True}, {"include": [2], "min_support": 2}, {"maximal": True}][
        seed % 4
    ]
    expected = [(shop, *row) for shop, rows in enumerate(groups) for row in brute_force(rows, **query)]
    data = grouped(groups)
    assert [row[:4] for row in lucrum.mine(data, threads=1 + seed % 3, **query)] == expected
    assert dict(lucrum.count(data, **query)) == {shop: sum(row[0] == shop for row in expected) for shop in range(6)}


@pytest.mark.parametrize("seed", range(60))
def test_the_direct_search_of_small_groups_is_exact(seed):
    rng = random.Random(seed)
    scale, least = rng.choice([1, 1, 2**40, 2**52]), rng.choice([-9, -2, 0, 1])
    groups = [
        [
            {item: scale * rng.randint(least, rng.choice([2, 9])) for item in rng.sample(range(8), rng.randint(1, 7))}
            for _ in range(rng.randint(1, 7))
        ]
        for _ in range(4)
    ]
    options = {
        "top": rng.randint(1, 12),
        "min_utility": scale * rng.randint(-5, 25),
        "min_length": rng.randint(1, 3),
        "max_length": rng.randint(3, 5),
        "min_support": rng.randint(1, 3),
        "exclude": [next(iter(groups[0][0]))],
    }
    query = {name: value for name, value in options.items() if rng.random() < 0.5}
    expected = [(shop, *row) for shop, rows in enumerate(groups) for row in brute_force(rows, **query)]
    found = lucrum.mine(grouped(groups), **query)
    assert [row[:4] for row in found] == expected
    assert "enumeration" in found.algorithm or scale == 2**52


@pytest.mark.parametrize("query", [{"top": 20}, {"top": 3, "min_length": 30}, {"min_utility": 230, "max_length": 2}])
def test_an_engine_takes_the_groups_that_the_direct_search_gives_up(query):
    rng = random.Random(2)
    ties = [dict.fromkeys(range(200), 0) | {200: 300}]
    dense = [{item: rng.randint(1, 9) for item in rng.sample(range(110), 100)} for _ in range(5)] * 20
    data = grouped([ties, [{1: 500, 2: 1}], dense[:5], dense if "max_length" in query else [{1: 1}]])
    found = lucrum.mine(data, **query)
    assert found.to_polars().equals(lucrum.mine(data, algorithm="huikm", **query).to_polars())
    assert found.algorithm.startswith("enumeration and ")


@pytest.mark.parametrize("query", [{"min_share": 0.2}, {"min_support": "40%"}, {"min_bond": 0.5, "average": True}])
def test_shares_and_measures_refer_to_the_group(query):
    groups = random_groups(random.Random(1))
    found = lucrum.mine(grouped(groups), **query)
    apart = [lucrum.mine(rows, **query).explain().with_columns(group=shop) for shop, rows in enumerate(groups)]
    expected = pl.concat(apart).select("group", pl.exclude("group"))
    assert found.explain().rows() == expected.rows()
    assert found[::-1].explain().rows() == expected.rows()[::-1]
    assert found.threshold is None


def test_every_format_tells_the_group(tmp_path):
    def lines(format):
        lucrum.mine(shops(), top=1).write(tmp_path / "out", format)
        return (tmp_path / "out").read_text().splitlines(keepends=True)

    assert lines("table") == [
        "group       utility  support  length   share  items\n",
        "=North            9        2       1   75.0%  1\n",
        "South\\nEnd        9        1       1  100.0%  2\n",
        "(empty)           1        1       1  100.0%  1\n",
    ]
    assert lines("spmf") == ["1 #UTIL: 9 #GROUP: =North\n", "2 #UTIL: 9 #GROUP: South\\nEnd\n", "1 #UTIL: 1\n"]
    assert [row["group"] for row in csv.DictReader(lines("csv"))] == [" =North", "South\nEnd", ""]
    assert [json.loads(line)["group"] for line in lines("jsonl")] == ["=North", "South\nEnd", None]


@pytest.mark.parametrize("format", FORMATS)
def test_counts_are_written_in_every_format(format, tmp_path):
    lucrum.count(shops(["<b>"] * 5)).write(tmp_path / "out", format)
    if format in ("xlsx", "parquet"):
        assert (pl.read_excel if format == "xlsx" else pl.read_parquet)(tmp_path / "out").rows() == [("<b>", 3)]
    else:
        assert ("&lt;b&gt;" if format == "html" else "<b>") in (tmp_path / "out").read_text()


def test_the_summary_counts_the_groups():
    assert (
        lucrum.mine(shops(), top=1)
        .summary()
        .startswith("3 itemsets, from 4 transactions in 3 groups by enumeration; the top 1")
    )
    assert lucrum.count(shops()).summary().startswith("counted 5 itemsets, from 4 transactions in 3 groups")


def test_the_limit_holds_for_all_groups_together():
    assert len(lucrum.mine(shops(), max_itemsets=5)) == 5
    with pytest.raises(lucrum.LimitError, match="more than 4 itemsets"):
        lucrum.mine(shops(), max_itemsets=4)
