"""The papers' worked examples, with their errors corrected as docs/how-it-works.md lists them."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from oracle.itemsets import brute_force
from random_cases import ALGORITHMS, mined

import lucrum
from lucrum.search.constraints import Constraints
from lucrum.search.huikm.root import tally_items
from lucrum.search.problem import Problem

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)

QUANTITIES = [
    {"A": 4, "C": 3, "F": 1},
    {"C": 1, "D": 4, "E": 10},
    {"A": 4, "B": 4, "D": 2, "E": 6},
    {"A": 1, "E": 1},
    {"A": 6, "B": 2, "D": 2, "E": 1},
    {"A": 3, "B": 3, "D": 1, "G": 1},
    {"B": 2, "G": 2},
    {"A": 3, "B": 7, "C": 1, "E": 3},
]
PROFITS = {"A": 4, "B": 3, "C": 10, "D": 7, "E": 2, "F": 1, "G": 2}

WIDE_TABLE = [
    (0, 0, 5, 0, 1),
    (2, 3, 0, 0, 0),
    (3, 5, 15, 7, 4),
    (0, 0, 4, 7, 2),
    (4, 5, 8, 0, 0),
    (9, 4, 0, 0, 2),
    (6, 0, 8, 3, 6),
    (0, 0, 0, 6, 3),
    (3, 0, 0, 9, 5),
    (3, 5, 6, 1, 8),
]
INTERSECTED = [
    dict(zip("ABCDEF", map(Decimal, row.split()), strict=True))
    for row in ("2 1 1 0.3 1 0.5", "3 1 2 0.3 1 0.5", "1 2 2 0.4 1 1")
]


def by_name(data, **options):
    return {"".join(items): (utility, support) for items, utility, support in mined(data, **options)}


@pytest.fixture
def first_paper():
    return lucrum.read(QUANTITIES, prices=PROFITS)


@pytest.fixture
def second_paper():
    return lucrum.read(pl.DataFrame(WIDE_TABLE, schema=list("ABCDE"), orient="row"), layout="wide")


@every_algorithm
def test_huikm_example_2(first_paper, algorithm):
    expected = {"ABD": (114, 3), "ABE": (111, 3), "ADE": (82, 2), "BDE": (60, 2)}
    assert by_name(first_paper, length=3, min_utility=60, algorithm=algorithm) == expected
    assert by_name(first_paper, length=3, min_share=0.2, algorithm=algorithm) == expected


def test_huikm_definitions_3_and_5(first_paper):
    assert by_name(first_paper, length=2)["AC"] == (68, 2)
    assert first_paper.describe().gains == 300


def test_huikm_definition_11(first_paper):
    problem = Problem(first_paper.dataset.rows, len(PROFITS), np.empty(0, np.int64))
    bounds, *_ = tally_items(problem, threads=1, constraints=Constraints(0, min_length=2, max_length=2))
    assert bounds["ABCDEFG".index("C")] == 115


@every_algorithm
def test_inter_transaction_table_1(second_paper, algorithm):
    found = by_name(second_paper, algorithm=algorithm)
    assert [found[items] for items in ("AB", "ABC", "ABCD", "ABCDE")] == [(43, 5), (54, 3), (45, 2), (57, 2)]
    assert second_paper.describe().gains == 162


@pytest.mark.parametrize("partition_size", range(1, 11))
def test_a_subset_of_an_intersection_counts_all_its_rows(second_paper, partition_size):
    """ABC is worth 37 in the rows of ABCDE, and 54 in all."""
    options = {"algorithm": "inter-transaction", "partition_size": partition_size}
    assert by_name(second_paper, min_utility=50, min_length=3, **options)["ABC"] == (54, 3)


@every_algorithm
def test_inter_transaction_tables_3_and_4(algorithm):
    found = by_name(INTERSECTED, min_utility=18, min_length=4, algorithm=algorithm)
    assert found == {"ABCDEF": (21, 3), "ABCEF": (20, 3), "ABCDE": (19, 3), "ABCE": (18, 3), "ABCDF": (18, 3)}


@every_algorithm
def test_a_subset_that_no_single_swap_reaches(algorithm):
    """ACFD is two swaps from ACBE, and one from no window of the sorted items ACBEFD that reaches the threshold."""
    query = {"min_utility": 14, "length": 4}
    assert by_name(INTERSECTED, algorithm=algorithm, **query)["ACDF"] == (14, 3)
    assert mined(INTERSECTED, algorithm=algorithm, **query) == brute_force(INTERSECTED, **query)


def test_inter_transaction_table_5():
    lists = [[1, 3, 4, 5, 6, 9, 10, 14, 15, 19], [1, 18, 19], [1, 3, 4, 5, 6, 9, 10, 12, 14, 15, 19]]
    rows = [dict.fromkeys(items, 1) for items in lists]
    assert mined(rows, min_support=3, closed=True, algorithm="inter-transaction") == [((1, 19), 6, 3)]
