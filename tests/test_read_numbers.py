"""Amounts and ids are read exactly."""

import random
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from tables import read_rows, rows_of, save

import lucrum


def amounts(values):
    frame = pl.DataFrame({"order": range(len(values)), "item": 1, "amount": values})
    return [row[1] for row in read_rows(frame)]


def by_the_rule(text):
    value = Decimal(text)
    noisy = "." in text and len(value.normalize(Context(prec=99)).as_tuple().digits) >= 15
    return Fraction(Context(prec=12).plus(value) if noisy else value)


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ((0.1, 0.7), "0.8"),
        ((16777216, 1), "16777217"),
        ((2e9, 2e9), "4000000000"),
        ((2**62, 1), str(2**62 + 1)),
        ((219.58199999999997, -0.1 - 0.2), "219.282"),
        ((2.5164000000001, 0.1), "2.6164000000001"),
        ((2.51640000000012, 0.1), "2.6164"),
        ((12345678901.234, 0), "12345678901.234"),
    ],
)
def test_sums_are_exact_from_every_source(tmp_path, values, total):
    frame = pl.DataFrame({"order": 1, "item": "a", "amount": values}, strict=False)
    text = save(tmp_path, "order,item,amount\n" + "".join(f"1,a,{value}\n" for value in values))
    assert read_rows(frame) == read_rows(text) == [{"a": Fraction(total)}]
    assert sum(read_rows([dict(enumerate(values))])[0].values()) == Fraction(total)


def test_decimals_and_integers_are_never_noise():
    long = Decimal("1234567.123456789")
    assert amounts([long]) == [long]
    assert amounts(["123456789012345678"]) == [123456789012345678]
    assert read_rows([{"a": long, "b": np.float32(0.1), "c": np.int8(3)}]) == [{"a": long, "b": Decimal("0.1"), "c": 3}]


@pytest.mark.parametrize("seed", range(40))
def test_floats_and_text_follow_the_rule_for_noise(seed):
    rng = random.Random(seed)
    size, digits = 10.0 ** rng.randint(-3, 10), rng.choice([3, 12, 13, 14, 15, 17])
    floats = [float(f"{rng.uniform(1, 30) * size:.{digits}g}") * rng.choice([1, -1]) for _ in range(50)]
    expected = [by_the_rule(repr(value)) for value in floats]
    assert amounts(floats) == amounts(list(map(repr, floats))) == expected


@pytest.mark.parametrize("convert", [float, str])
def test_digits_past_64_bits_are_rounded_and_that_is_noted(convert):
    values = [convert(value) for value in (1e6, 0.25, 1.110223e-16, 5e-324)]
    dataset = lucrum.read(pl.DataFrame({"order": 1, "item": range(4), "amount": values})).dataset
    assert rows_of(dataset) == [{0: 10**6, 1: 0.25, 2: 0, 3: 0}]
    assert (dataset.decimals, dataset.origin.rounded) == (2, True)
    assert not lucrum.read([{1: 0.25}]).dataset.origin.rounded


def test_rounding_keeps_what_fits_and_ties_go_to_even():
    assert read_rows([{1: 10**17, 2: 0.25, 3: -0.35, 4: 0.26}]) == [
        {1: 10**17, 2: Fraction("0.2"), 3: Fraction("-0.4"), 4: Fraction("0.3")}
    ]


@pytest.mark.parametrize("values", [[2**62, -(2**62)], [2**63], [-(2**63)], [10**30], [1e300], [10**5000]])
def test_a_total_past_64_bits_is_refused(values):
    with pytest.raises(lucrum.LucrumError, match="64 bits"):
        lucrum.read([dict(enumerate(values))])


def test_a_product_past_64_bits_is_refused():
    with pytest.raises(lucrum.LimitError, match="64 bits"):
        lucrum.read([{1: 9e18}], prices={1: 9e18, 2: 1e-9})


def test_utilities_are_narrow_where_they_fit():
    assert lucrum.read([{1: 2**31 - 1, 2: 5}]).dataset.rows.utilities.dtype == np.int32
    assert lucrum.read([{1: 2**31}]).dataset.rows.utilities.dtype == np.int64


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        ("7|007|4006381333931", ["007", "4006381333931", "7"]),
        (" 7 |10|4006381333931|7", [7, 10, 4006381333931]),
        ("tea|Tea|NA|null", ["NA", "Tea", "null", "tea"]),
        ("1|99999999999999999999|+1", ["+1", "1", "99999999999999999999"]),
    ],
)
def test_ids_come_back_as_given(tmp_path, cells, ids):
    path = save(tmp_path, "order,item,amount\n" + "".join(f"1,{cell},1\n" for cell in cells.split("|")))
    assert lucrum.read(path).dataset.catalog.ids.to_list() == ids
