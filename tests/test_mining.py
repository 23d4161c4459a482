"""Queries at their edges: ties, limits, refusals, interruption and the choice of algorithm."""

import _thread
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import combinations, islice
from math import comb

import polars as pl
import pytest
from oracle.itemsets import all_confidence, bond, brute_force
from random_cases import ALGORITHMS, mined, random_rows

import lucrum
from lucrum.api import running
from lucrum.display import progress
from lucrum.search import auto as choosing
from lucrum.search.families.collectors import Limit
from lucrum.search.huikm import root
from lucrum.search.inter_transaction import row_search as search
from lucrum.search.inter_transaction import scans

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
BIG_BASKET = [dict.fromkeys(range(100), 1)]


def dense_rows(count, width, seed=1):
    rng = random.Random(seed)
    return [{item: rng.randint(1, 9) for item in range(width) if rng.random() < 0.8} for _ in range(count)]


@every_algorithm
def test_a_loss_does_not_hide_a_gain(algorithm):
    assert mined([{"a": 10, "b": -8}], min_utility=5, algorithm=algorithm) == [(("a",), 10, 1)]


@pytest.mark.parametrize("threshold", [0.8, "0.8", Decimal("0.8"), 0.1 + 0.7, 0.791])
def test_cents_reach_their_threshold(threshold):
    assert mined([{"a": 0.1, "b": 0.7}], min_utility=threshold) == [(("a", "b"), Decimal("0.8"), 1)]


@every_algorithm
def test_sums_up_to_64_bits_are_exact(algorithm):
    rows = [{1: 2**61, 2: 2**60 + 1, 3: -(2**61)}, {1: 2**60, 2: 2**60 - 5, 3: 3, 4: -(2**59)}]
    for query in ({}, {"max_length": 2, "top": 3}, {"min_utility": 2**70}, {"min_utility": -(2**70)}):
        assert mined(rows, algorithm=algorithm, **query) == brute_force(rows, **query)


def test_more_items_than_16_bits_hold():
    rows = [{item: 1 + item % 7, item // 9000: 5} for item in range(70_000)]
    assert mined(rows, top=40, length=2) == brute_force(rows, top=40, length=2)


@every_algorithm
@pytest.mark.parametrize("length", [None, 50])
def test_ties_are_cut_without_listing_them(algorithm, length):
    rows = [dict.fromkeys(range(100), 0), dict.fromkeys(range(40, 140), 0)]
    found = mined(rows, top=7, length=length, algorithm=algorithm)
    assert [items for items, _, _ in found] == list(islice(combinations(range(100), length or 1), 7))


@every_algorithm
def test_closed_and_maximal_do_not_list_the_rest(algorithm):
    whole = [(tuple(range(100)), 100, 1)]
    assert mined(BIG_BASKET, min_utility=1, closed=True, algorithm=algorithm) == whole
    assert mined(BIG_BASKET, min_utility=1, maximal=True, algorithm=algorithm) == whole


def test_large_families_are_counted_exactly():
    utilities = [3, 5, 8, 13, -4, 0] * 5
    ways = {0: 1}
    for utility in utilities:
        ways = {total: ways.get(total, 0) + ways.get(total - utility, 0) for total in range(-20, 146)}
    expected = sum(count for total, count in ways.items() if total >= 70)
    for scale in (1, 10**9):  # the second has too many sums to tell apart
        row = {item: utility * scale for item, utility in enumerate(utilities)}
        assert lucrum.count([row], min_utility=70 * scale) == expected
    assert lucrum.count(BIG_BASKET, length=5) == comb(100, 5)
    assert lucrum.count(BIG_BASKET, top=9) == 9


@every_algorithm
def test_too_many_itemsets_are_refused(algorithm):
    with pytest.raises(lucrum.LimitError, match=r"20,000,000 itemsets.*`top=100`.*`max_itemsets`"):
        lucrum.mine(BIG_BASKET, min_utility=1, algorithm=algorithm)
    with pytest.raises(lucrum.LimitError, match="too many to count"):
        lucrum.count(BIG_BASKET, min_utility=1, algorithm=algorithm)


@pytest.mark.parametrize("query", [{"length": 2}, {"top": 4950}, {"max_length": 2, "maximal": True}])
def test_max_itemsets_is_inclusive(query):
    assert len(lucrum.mine(BIG_BASKET, max_itemsets=4950, **query)) == 4950
    with pytest.raises(lucrum.LimitError, match="4,949 itemsets"):
        lucrum.mine(BIG_BASKET, max_itemsets=4949, **query)


def test_long_itemsets_count_by_their_items():
    with pytest.raises(lucrum.LimitError, match="300,000,000 items"):
        lucrum.mine([dict.fromkeys(range(3000), 1)], min_utility=2998)


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(search, "MAX_CELLS", 100), (scans, "MOST_CANDIDATES", Limit(1, 10))]
)
def test_a_forced_algorithm_that_outgrows_memory_names_another(monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(lucrum.LimitError, match="huikm"):
        lucrum.mine(dense_rows(200, 12), min_share=0.2, algorithm="inter-transaction")


def test_data_past_one_machine_is_refused(monkeypatch):
    monkeypatch.setattr(root, "MAX_CELLS", 100)
    with pytest.raises(lucrum.LimitError, match="client"):
        lucrum.mine(dense_rows(200, 12), top=1)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"min_utility": 1, "min_share": 0.1}, "one of them"),
        ({"length": 2, "max_length": 3}, "already sets"),
        ({"min_length": 3, "max_length": 2}, "above"),
        ({"length": 0}, "at least 1"),
        ({"top": 2.5}, "whole number"),
        ({"min_utility": float("nan")}, "plain number"),
        ({"min_utility": "lots"}, "plain number"),
        ({"min_share": 4}, "between 0 and 1"),
        ({"algorithm": "efim"}, "one of auto"),
        ({"split_length": 3}, "hybrid"),
        ({"partition_size": 3, "algorithm": "huikm"}, "inter-transaction"),
        ({"threads": -1}, "at least 1"),
        ({"include": "tea", "exclude": "Green tea"}, "both"),
        ({"include": ["tea", "pot"], "length": 1}, "only 1"),
        ({"include": [1.5]}, "ids or labels"),
        ({"include": "gren tea"}, "did you mean 'Green tea'"),
        ({"exclude": "Cup"}, "label of 2 items.*'cup1', 'cup2'"),
    ],
)
def test_a_bad_query_says_what_is_wrong(options, complaint):
    items, labels = ["tea", "pot", "cup1", "cup2"], ["Green tea", "Teapot", "Cup", "Cup"]
    lines = pl.DataFrame({"order": [1] * 4, "item": items, "label": labels, "utility": [1] * 4})
    with pytest.raises(lucrum.QueryError, match=complaint):
        lucrum.mine(lines, **options)


@every_algorithm
def test_nothing_to_mine(algorithm):
    for data, query in [([], {}), ([{}], {"top": 1}), ([{1: 1}], {"exclude": 1, "maximal": True})]:
        assert mined(data, algorithm=algorithm, **query) == []


def test_mining_from_several_threads_changes_neither_answer_nor_data():
    rows = random_rows(random.Random(5))
    data = lucrum.read(rows)
    before = [array.copy() for array in data.dataset.rows]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda name: mined(data, top=50, maximal=True, algorithm=name), ALGORITHMS * 3))
    assert answers == [brute_force(rows, top=50, maximal=True)] * 12
    assert all((array == copy).all() for array, copy in zip(data.dataset.rows, before, strict=True))


def test_auto_goes_by_shape():
    assert lucrum.mine(dense_rows(6, 500), top=5, min_length=100).algorithm == "inter-transaction"
    skewed = [{item: 100 * utility for item, utility in row.items()} for row in dense_rows(1, 500)] + dense_rows(
        11, 500
    )
    assert lucrum.mine(skewed, min_utility=sum(skewed[0].values()), closed=True).algorithm == "inter-transaction"
    assert lucrum.mine(dense_rows(6, 500), top=5, length=2).algorithm == "huikm"
    assert lucrum.mine(dense_rows(500, 20), top=5).algorithm == "huikm"


@pytest.mark.slow
def test_auto_recovers_from_a_wrong_favourite(monkeypatch):
    """A tree would not finish on these rows."""
    rows = dense_rows(40, 1500)
    query = {"min_length": 900, "min_support": 2, "closed": True}
    expected = mined(rows, algorithm="inter-transaction", **query)
    monkeypatch.setattr(choosing, "_favours_rows", lambda *_: False)
    assert len(expected) > 100
    assert mined(rows, **query) == expected
    assert lucrum.mine(rows, **query).algorithm == "inter-transaction"


@pytest.mark.parametrize(("algorithm", "rows"), [("huikm", 2000), ("inter-transaction", 90), ("auto", 90)])
def test_ctrl_c_ends_a_search_and_its_threads(monkeypatch, algorithm, rows):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    reports = []

    def scheduler(threads, _report):
        def interrupt_once(*told):
            reports.append(told)
            if len(reports) == 3:
                _thread.interrupt_main()

        return real_scheduler(threads, interrupt_once)

    real_scheduler = running.Scheduler
    monkeypatch.setattr(running, "Scheduler", scheduler)
    with pytest.raises(KeyboardInterrupt):
        lucrum.mine(dense_rows(rows, 400), top=1, length=40, algorithm=algorithm)
    workers = [thread for thread in threading.enumerate() if thread.name == "lucrum"]
    for thread in workers:
        thread.join(120)
    assert not any(thread.is_alive() for thread in workers)


def test_the_bar_shows_only_when_wanted(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", -1)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for wanted, shown in [(None, False), (False, False), (True, True)]:
        with progress.progress_bar(wanted) as report:
            report(0.5, 1234)
        assert ("1,234 itemsets" in capsys.readouterr().err) == shown


def test_hybrid_finds_maximal_itemsets_without_listing_short_ones():
    rng = random.Random(1)
    rows = [dict.fromkeys(rng.sample(range(100, 400), 3), 1) for _ in range(500)] + BIG_BASKET * 2 + [{100: -1}]
    query = {"maximal": True, "min_support": 2}
    assert mined(rows, algorithm="hybrid", split_length=6, **query) == mined(rows, algorithm="huikm", **query)


@pytest.mark.slow
def test_ties_beside_an_outlier_are_in_order():
    rows = [dict.fromkeys(range(17), 0), {99: 2**61}]
    assert mined(rows) == brute_force(rows)


def test_a_huge_basket_can_hold_the_top():
    rows = [*dense_rows(500, 12), {item: 1 + item for item in range(100, 20_100)}]
    total, found = sum(rows[-1].values()), mined(rows, top=3)
    assert [(len(items), utility) for items, utility, _ in found] == [
        (20_000, total),
        (19_999, total - 101),
        (19_999, total - 102),
    ]


def test_correlation_and_average_add_their_columns():
    for seed in range(8):
        rows = random_rows(random.Random(seed))
        found = lucrum.mine(rows, top=40, min_bond=0, min_all_confidence="1%", average=True)
        assert len(found)
        for itemset in found:
            assert itemset.bond == float(bond(itemset.items, rows))
            assert itemset.all_confidence == float(all_confidence(itemset.items, rows))
            assert itemset.average == pytest.approx(itemset.utility / itemset.length)


@pytest.mark.parametrize("option", ["min_bond", "min_all_confidence"])
def test_ratios_are_compared_exactly(option):
    rows = [{1: 1, 2: 1}] * 7 + [{1: 1}] * 3
    assert lucrum.count(rows, length=2, **{option: 0.7}) == 1
    assert lucrum.count(rows, length=2, **{option: "0.70000000000000000000000001"}) == 0
    assert lucrum.count(rows, length=2, **{option: "0.69999999999999999999999999"}) == 1


def test_an_average_threshold_is_not_rounded():
    rows = [{1: 1, 2: 0, 3: 0}]
    assert [items for items, _, _ in mined(rows, min_utility=0.5, average=True)] == [(1,), (1, 2), (1, 3)]
    assert lucrum.count(rows, min_utility="0.33333333333333333333334", average=True) == 3
    assert lucrum.count(rows, min_utility="0.33333333333333333333333", average=True) == 4


@every_algorithm
def test_relations_and_averages_do_not_list_a_huge_basket(algorithm, tmp_path):
    assert [items for items, _, _ in mined(BIG_BASKET, top=2, average=True, algorithm=algorithm)] == [(0,), (1,)]
    assert lucrum.count(BIG_BASKET + [{item: 1} for item in range(100)], min_bond=0.3, algorithm=algorithm) == 5050
    (tmp_path / "parents.txt").write_text("".join(f"{item},{100 + item % 25}\n" for item in range(100)))
    data = lucrum.read(BIG_BASKET, taxonomy=tmp_path / "parents.txt")
    assert mined(data, top=1, algorithm=algorithm) == [(tuple(range(100, 125)), 100, 1)]


@pytest.mark.parametrize(
    ("query", "reason"), [({"closed": True}, "closure"), ({"include": [1, 9]}, "1 and 9.*category")]
)
def test_what_has_no_meaning_with_a_taxonomy_is_refused(query, reason, tmp_path):
    (tmp_path / "parents.txt").write_text("1,8\n8,9\n")
    with pytest.raises(lucrum.QueryError, match=reason):
        lucrum.mine(lucrum.read([{1: 1, 2: 1}], taxonomy=tmp_path / "parents.txt"), **query)
