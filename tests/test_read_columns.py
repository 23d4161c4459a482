"""Which columns are read, and what they mean: headers, price tables, labels, frames, wide tables, mappings."""

from collections import Counter
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from tables import EXPECTED, SALES, read_rows, rows_of, save

import lucrum
from lucrum.io.tables import frames

FRAME = pl.read_csv(SALES.encode(), schema_overrides={"Item": pl.String})
LINES = pl.DataFrame({"order": [1, 1, 2], "item": [7, 8, 7], "quantity": [2, 1, 3]})


def table(header):
    return pl.DataFrame({name: [number] for number, name in enumerate(header.split(","), 1)})


@pytest.mark.parametrize(
    ("header", "picked"),
    [
        ("InvoiceNo,StockCode,Description,Quantity,UnitPrice", "InvoiceNo,StockCode,Description,Quantity,UnitPrice"),
        ("store_id,basket_id,product_id,quantity,sales_value", "basket_id,product_id,sales_value"),
        (" Order # ,SKU,Product,Amount (EUR)", "Order #,SKU,Product,Amount (EUR)"),
        ("tid,item,qty", "tid,item,qty"),
    ],
)
def test_columns_are_picked_from_the_headers(header, picked):
    assert ",".join(lucrum.read(table(header)).dataset.origin.columns.values()) == picked


@pytest.mark.parametrize(
    ("header", "options", "complaint"),
    [
        ("order,item,Sales,Profit", {}, '`utility="Sales"` or `utility="Profit"`'),
        ("order,item,qty,price,total", {}, '`utility="total"` or `quantity="qty"` with `price="price"`'),
        ("order,item,qty,price,cost", {}, '`cost="cost"` for profit'),
        ("order,item,qty,Preis", {}, "no utility column"),
        ("a,b,c", {}, 'layout="wide"'),
        ("order,item,amount", {"item": "sku"}, "no column 'sku' for `item`; the columns are 'order', 'item'"),
        ("order,item,amount", {"utility": "profit"}, "no column 'profit' for `utility`"),
        ("order,item,amount", {"utility": "amount", "price": "amount"}, "not both"),
        ("order,item,amount", {"layout": "tall"}, "`layout` must be"),
        ("order,item,amount", {"layout": "wide", "item": "item"}, "`item` does not apply"),
        ("order,item,amount", {"decimal": ";"}, "`decimal` must be"),
    ],
)
def test_an_open_choice_or_a_wrong_option_is_explained(header, options, complaint):
    with pytest.raises(lucrum.LucrumError, match=complaint):
        lucrum.read(table(header), **options)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas().set_index("Order"),
        lambda frame: frame.to_pandas().astype({"Item": "category", "Order": float, "Price": "float32"}),
        lambda frame: frame.cast({"Item": pl.Categorical, "Price": pl.Decimal(10, 4), "Order": pl.UInt16}),
    ],
)
def test_frames(convert):
    assert read_rows(convert(FRAME)) == EXPECTED


def test_a_pandas_column_of_numbers_and_text():
    frame = pd.DataFrame({"order": [1, 1, 1], "item": [71053, "85123A", None], "amount": [1, Decimal("2.5"), None]})
    assert read_rows(frame) == [{"71053": 1, "85123A": 2.5}]


def test_scattered_and_repeated_lines_in_many_chunks(monkeypatch):
    monkeypatch.setattr(frames, "CHUNK_CELLS", 1)
    lines = [(number * 7 % 31, number % 3, number * 11 % 17, number - 400) for number in range(2000)]
    expected = {}
    for day, till, item, amount in lines:
        expected.setdefault((day, till), Counter())[item] += amount
    frame = pl.DataFrame(lines, ["day", "till", "item", "amount"], orient="row")
    dataset = lucrum.read(frame, transaction=["Day", "till"]).dataset
    assert rows_of(dataset) == list(map(dict, expected.values()))
    assert dataset.origin.merged_lines == len(lines) - sum(map(len, expected.values()))


def test_an_item_takes_its_commonest_label():
    names = ["lost", "Tea", " Tea", None, "b", "a"]
    frame = pl.DataFrame({"order": range(6), "sku": [1, 1, 1, 2, 3, 3], "description": names, "amount": 1})
    assert lucrum.read(frame).dataset.catalog.labels.to_list() == ["Tea", "2", "a"]
    assert lucrum.read(frame.rename({"sku": "category"}), item="category").dataset.catalog.labels is None


def test_a_price_table_overrides_the_lines(tmp_path):
    prices = save(tmp_path, "Item;Name;Price;Cost\n7;Tea;2,50;1\n8;Cup;4;4,5\n9;Old;;\n7;Tea;2,50;1\n", "prices.csv")
    dataset = lucrum.read(LINES.with_columns(price=99), prices=prices, price="price", cost="cost").dataset
    assert rows_of(dataset) == [{7: 3, 8: -0.5}, {7: 4.5}]
    assert dataset.catalog.labels.to_list() == ["Tea", "Cup"]
    assert dataset.origin.files == (prices,)
    assert read_rows(LINES, prices=prices, utility="quantity * (price - cost)") == rows_of(dataset)


@pytest.mark.parametrize(
    "prices", [{7: 0.5, 8: 3}, pd.Series({7: 0.5, 8: 3}), pl.DataFrame({"code": ["7", "8"], "gain": [0.5, 3]})]
)
@pytest.mark.parametrize(
    ("source", "layout"),
    [(LINES, None), ([{7: 2, 8: 1}, {7: 3}], None), (pl.DataFrame({"7": [2, 3], "8": [1, 0], "9": 0}), "wide")],
)
def test_quantities_times_prices_in_every_shape(source, layout, prices):
    assert read_rows(source, prices=prices, layout=layout) == [{7: 1, 8: 3}, {7: 1.5}]


@pytest.mark.parametrize(
    ("prices", "complaint"),
    [
        ({7: 1}, "row 2: item 8 has no price"),
        ({7: 1, 8: "ask"}, "row 2: 'ask' .* or empty it"),
        ({7: 1, 8: None}, "row 2: item 8 has no price"),
        (pl.DataFrame({"item": [7, 8, 7], "price": [1, 2, 3]}), "price table, row 3: item '7' is listed again"),
    ],
)
def test_a_price_that_is_missing_or_given_twice(prices, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        lucrum.read(LINES, prices=prices)


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C\n1,0,0\n,2.5,0.0\n0,0,0\n",
        "TID,A,B,C\nT1,1,0,\nT2,,2.5,\nT3,,,\n",
        "Title\n\n;A;B;C;Total\n0;1;0;0;1\n1;0;2,5;0;2,5\n2;0;0;0;0\nTotal;1;2,5;0;3,5\n",
    ],
)
def test_a_wide_file(tmp_path, text):
    assert read_rows(save(tmp_path, text), layout="wide") == [{"A": 1}, {"B": 2.5}, {}]


def test_wide_frames():
    frame = pl.DataFrame({"who": ["x", "y", "x"], "A": [True, False, True], "B": [float("nan"), -0.5, None], "C": 2})
    assert read_rows(frame, layout="wide", transaction="who") == [{"A": 2, "C": 4}, {"B": -0.5, "C": 2}]
    assert read_rows(frame.drop("who"), layout="wide", where="B < 0") == [{"B": -0.5, "C": 2}]
    sparse = pd.DataFrame({3: [0, 5], 10: [1, 0]}).astype(pd.SparseDtype(int, 0))
    assert read_rows(sparse, layout="wide") == [{10: 1}, {3: 5}]
    with pytest.raises(lucrum.InputError, match=r"row 1: 'x' in column 'who' is not a number.*`transaction`"):
        lucrum.read(frame, layout="wide")


def test_mappings_and_collections():
    rows = (row for row in [{"a": 1, "b": 0}, {}, Counter("aab"), ["a", "c", "a"]])
    assert read_rows(rows) == [{"a": 1, "b": 0}, {}, {"a": 2, "b": 1}, {"a": 2, "c": 1}]
    assert read_rows([]) == []
    assert (
        read_rows(pd.Series([["a", "b"], ["a"]]))
        == read_rows(pl.Series([["a", "b"], ["a"]]))
        == [{"a": 1, "b": 1}, {"a": 1}]
    )
    with pytest.raises(lucrum.InputError, match="no item names"):
        lucrum.read(LINES.to_numpy())


@pytest.mark.parametrize("row", [{"b": None}, {"b": float("nan")}, {"b": "lots"}, {None: 1}, {"b": [1]}, "ab", 5, [{}]])
def test_a_bad_mapping_is_named(row):
    with pytest.raises(lucrum.InputError, match="transaction 3: "):
        lucrum.read([{"a": 1}, {}, row])
