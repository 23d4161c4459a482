"""Amounts and ids are read exactly."""

import random
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from tables import read_rows, rows_of, save

import lucrum
from lucrum.core.amounts import without_noise
from lucrum.io.values.numbers import exact_text


def amounts(values):
    frame = pl.DataFrame({"order": range(len(values)), "item": 1, "amount": values})
    return [row[1] for row in read_rows(frame)]


def by_the_rule(text):
    value = Decimal(text)
    noisy = "." in text and len(value.normalize(Context(prec=99)).as_tuple().digits) >= 15
    if not noisy:
        return Fraction(value)
    return round(Fraction(value), max(6, 11 - value.adjusted()))


def from_every_reader(folder, texts):
    """The same numbers in one transaction, as each reader gets them."""
    items = range(len(texts))
    sources = [
        save(folder, "order,item,amount\n" + "".join(f"1,{item},{texts[item]}\n" for item in items)),
        save(
            folder, "order;item;amount\n" + "".join(f"1;{i};€ {texts[i].replace('.', ',')}\n" for i in items), "e.csv"
        ),
        save(folder, "".join(f'{{"order":1,"item":{item},"amount":{texts[item]}}}\n' for item in items), "s.jsonl"),
        save(folder, f"{' '.join(map(str, items))}:0:{' '.join(texts)}\n", "s.txt"),
        [dict(enumerate(texts))],
    ]
    values = list(map(float, texts))
    sources += [pl.DataFrame({"order": 1, "item": items, "amount": values}), [dict(enumerate(values))]]
    return [lucrum.read(source, decimal="," if source is sources[1] else None).dataset for source in sources]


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


@pytest.mark.parametrize("seed", range(0, 15, 2))
def test_every_reader_and_the_query_follow_the_rule_for_noise(tmp_path, seed):
    rng = random.Random(seed)
    size = 10.0 ** (seed - 4)
    floats = [float(f"{rng.uniform(1, 30) * size:.{rng.choice([3, 12, 13, 14, 15, 17])}g}") for _ in range(20)]
    texts = [repr(value * rng.choice([1, -1])) for value in floats]
    expected = list(map(by_the_rule, texts))
    for dataset in from_every_reader(tmp_path, texts):
        assert rows_of(dataset) == [dict(enumerate(expected))]
    assert [without_noise(float(text)) for text in texts] == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("1234567890123.45", "1234567890123.45"),
        ("4500000.25000143 0.5", "4500000.250001 0.5"),
        ("12345678.1234565 12345678.1234575", "12345678.123456 12345678.123458"),
        ("99.99999999999999 0.30000000000000004", "100 0.3"),
        ("4500000.25 5.551115123125783e-17 219.58199999999997", "4500000.25 0 219.582"),
        ("0.25 -5.6e-17 1e-16 5e-324 0.00000000000000005551115123125783", "0.25 0 0 0 0"),
        ("1e-15 3e-15", "1e-15 3e-15"),
        ("500000 1e-08", "500000 1e-8"),
    ],
)
def test_noise_and_residue_go_without_an_alarm_and_nothing_else_does(tmp_path, texts, expected):
    for dataset in from_every_reader(tmp_path, texts.split()):
        assert rows_of(dataset) == [dict(enumerate(map(Fraction, expected.split())))]
        assert not dataset.origin.rounded


@pytest.mark.parametrize("text", ["1234567890123456e-2", "1234567890123456789e-9", "1000000000000001e-15", "12e3"])
def test_text_without_a_point_is_exact(tmp_path, text):
    assert amounts([text]) == [Fraction(text)]
    assert read_rows(save(tmp_path, f"1:0:{text}\n", "s.txt")) == [{1: Fraction(text)}]


def test_digits_past_64_bits_are_rounded_and_that_is_noted(tmp_path):
    for dataset in from_every_reader(tmp_path, ["1e12", "0.25", "0.00000001"]):
        assert rows_of(dataset) == [{0: 10**12, 1: 0.25, 2: 0}]
        assert (dataset.decimals, dataset.origin.rounded) == (2, True)
    assert lucrum.read([{1: "123456789012345.123456"}]).dataset.origin.rounded


@pytest.mark.parametrize("numbers", ["1.234 -22.5", "1234567.123456789 0.5", "1000 0.0000000001", "7 -8"])
def test_exact_text_reads_back_the_same(tmp_path, numbers):
    values = list(map(Decimal, numbers.split()))
    lines = "".join(f"1\t{item}\t{text}\n" for item, text in enumerate(exact_text(pl.Series(values))))
    assert read_rows(save(tmp_path, "order\titem\tamount\n" + lines, "s.tsv")) == [dict(enumerate(values))]


def test_a_true_number_beside_text_is_not_parsed_again():
    rows = read_rows([{"a": 1.234, "b": "5,5", "c": "1.234", "d": Decimal("2.500")}], decimal=",")
    assert rows == [{"a": Fraction("1.234"), "b": Fraction("5.5"), "c": 1234, "d": Fraction("2.5")}]


@pytest.mark.parametrize(
    "cells", [("5 USD", "5 EUR"), ("$5", "C$5"), ("R$ 5", "US$ 5"), ("CHF 5", "5 €"), ("5 kr", "5 zł")]
)
def test_different_currencies_have_no_sum(cells):
    with pytest.raises(lucrum.InputError, match=r"row 2: .* another currency"):
        amounts(cells)


@pytest.mark.parametrize("cells", [("5 USD", "$5", "US$ 5"), ("EUR 5", "5 €", "5"), ("5 kr", "kr. 5", "5")])
def test_one_currency_may_be_spelled_in_several_ways(cells):
    assert amounts(cells) == [5, 5, 5]


def test_a_price_and_a_cost_must_share_their_currency():
    lines = pl.DataFrame({"order": [1], "item": [1], "quantity": [1], "price": ["$5"], "cost (EUR)": [2]})
    with pytest.raises(lucrum.InputError, match="the price is in USD, and the cost is in EUR"):
        lucrum.read(lines, price="price", cost="cost (EUR)")


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_is_not_an_empty_cell(error):
    lines = pl.DataFrame({"order": 1, "item": [1, 2, 3], "amount": 5, "discount": ["0.1", "0", error]})
    with pytest.raises(lucrum.InputError, match=r"row 3: .* is a spreadsheet's error"):
        lucrum.read(lines, utility="amount * (1 - COALESCE(discount, 0))")


def test_decimal_ids_are_the_numbers_that_they_hold():
    items = pl.Series([7, 80]).cast(pl.Decimal(38, 10))
    lines = pl.DataFrame({"order": items, "item": items, "quantity": [1.1, 2.2]})
    assert read_rows(lines, prices={7: 1, Decimal("80.0"): 2}) == [{7: Fraction("1.1")}, {80: Fraction("4.4")}]
    assert lucrum.read(lines.with_columns(item=items / 100)).dataset.catalog.ids.to_list() == ["0.07", "0.8"]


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
        ("tea|Tea|NA|Nan", ["NA", "Nan", "Tea", "tea"]),
        ("1|99999999999999999999|+1", ["+1", "1", "99999999999999999999"]),
    ],
)
def test_ids_come_back_as_given(tmp_path, cells, ids):
    path = save(tmp_path, "order,item,amount\n" + "".join(f"1,{cell},1\n" for cell in cells.split("|")))
    assert lucrum.read(path).dataset.catalog.ids.to_list() == ids


@pytest.mark.parametrize(("second", "cell"), [("amount", "5 EUR"), ("amount", "C$5"), ("amount (EUR)", "5")])
def test_files_must_share_their_currency(tmp_path, second, cell):
    save(tmp_path, "order,item,amount\n1,a,$5\n", "a.csv")
    save(tmp_path, f"order,item,{second}\n2,a,{cell}\n", "b.csv")
    with pytest.raises(lucrum.InputError, match="currenc"):
        lucrum.read(tmp_path)


def test_a_json_number_beside_text_is_not_parsed_again(tmp_path):
    lines = '{"order":1,"item":"a","amount":1.234}\n{"order":1,"item":"b","amount":"5,5"}\n'
    expected = [{"a": Fraction("1.234"), "b": Fraction("5.5")}]
    assert read_rows(save(tmp_path, lines, "s.jsonl"), decimal=",") == expected
