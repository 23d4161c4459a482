"""A picked column must fit its cells, lists of items, and the advice for roles that are left open."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tables import read_rows, save

import lucrum

SHOPIFY = """\
Name,Email,Paid at,Currency,Subtotal,Shipping,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,\
Lineitem compare at price,Lineitem sku,Payment Reference,Id,Lineitem discount,Receipt Number
#1001,a@example.com,2024-01-02 10:00:00 -0500,USD,35.00,3,38.00,2024-01-02 09:00:00 -0500,1,Kettle,30.00,,K1,r1,71,0,
#1001,a@example.com,,,,,,2024-01-02 09:00:00 -0500,1,Mug,5.00,,,,,0,
#1002,,2024-01-03 10:00:00 -0500,USD,10.00,0,10.00,2024-01-03 09:00:00 -0500,2,Mug,5.00,,,r2,72,0,1-1001
"""
ETSY = """\
Sale Date,Item Name,Buyer,Quantity,Price,Coupon Code,Discount Amount,Order Shipping,Item Total,Currency,\
Transaction ID,Listing ID,Date Paid,Ship Name,Order ID,Variations,Order Type,SKU
01/15/24,Kettle,A (a1),1,30.00,,0.00,3,30,USD,901,55,01/15/2024,A,71,,online,
01/15/24,Mug,A (a1),1,5.00,,0.00,0,5,USD,902,56,01/15/2024,A,71,,online,
01/16/24,Mug,B (b1),2,5.00,,0.00,3,10,USD,903,56,01/16/2024,B,72,,online,
"""
ORDER_DETAIL = """\
SalesOrderID,SalesOrderDetailID,CarrierTrackingNumber,OrderQty,ProductID,SpecialOfferID,UnitPrice,UnitPriceDiscount,\
LineTotal,ModifiedDate
71,1,4911-403C-98,1,776,1,60,.50,30.000000,2011-05-31 00:00:00.000
71,2,4911-403C-98,1,777,1,10,.50,5.000000,2011-05-31 00:00:00.000
72,3,6431-4D57-83,2,777,1,5,.00,10.000000,2011-05-31 00:00:00.000
"""
INTERNET_SALES = """\
ProductKey,OrderDateKey,CustomerKey,SalesOrderNumber,SalesOrderLineNumber,OrderQuantity,UnitPrice,ExtendedAmount,\
ProductStandardCost,TotalProductCost,SalesAmount,TaxAmt
776,20101229,21768,SO71,1,1,30,30,9,9,30,2.4
777,20101229,21768,SO71,2,1,5,5,1,1,5,0.4
777,20101229,28389,SO72,1,2,5,10,1,2,10,0.8
"""
BASKETS = [{"tea": 1, "jam": 1, "bun": 1}, {"tea": 1, "jam": 1}, {"tea": 1}]
LISTS = [list(basket) for basket in BASKETS]


def amounts_of(source, **options):
    return [list(row.values()) for row in read_rows(source, **options)]


def refusal(source, **options):
    """The message, and the options of the call that it says to try."""
    with pytest.raises(lucrum.InputError) as caught:
        lucrum.read(source, **options)
    [call] = [part for part in caught.value.message.parts if isinstance(part, lucrum.errors.ReadCall)]
    return str(caught.value), {option.name: option.value for option in call.options}


@pytest.mark.parametrize(
    "text",
    [
        SHOPIFY,
        ETSY,
        ORDER_DETAIL,
        INTERNET_SALES,
        "Order ID,Item Name,Quantity,Price,SKU\n1,Kettle,1,30,\n1,Mug,1,5,\n2,Mug,2,5,\n",
        "order_id,dish_name,bar_code,amount\n1,Soup,NA,30\n1,Pie,NA,5\n2,Pie,NA,10\n",
        "order,item,qty,price,total\n1,a,1,30,38\n1,b,1,5,\n2,b,2,5,13\n",
        "order,item,qty,price,total\n1,a,1,30,30\n1,b,1,5,5\n2,b,2,5,10\n",
        "Receipt No,order_id,item,amount\n,1,a,30\n,1,b,5\n,2,b,10\n",
        "invoice_no,order_id,item,amount\n7,1,a,30\n7,1,b,5\n8,2,b,10\n",
    ],
    ids=lambda text: text[:24],
)
def test_real_headers_need_no_options(tmp_path, text):
    data = lucrum.read(path := save(tmp_path, text))
    assert (amounts_of(path), len(data.dataset.catalog)) == ([[30, 5], [10]], 2)


def test_an_orders_total_on_each_of_its_lines_is_no_utility(tmp_path):
    path = save(tmp_path, "order,item,total\n1,a,9\n1,b,9\n2,a,7\n2,c,7\n")
    assert "'total' has one amount for each order" in refusal(path)[0]
    assert amounts_of(path, utility="total") == [[9, 9], [7, 7]]


def test_a_price_that_is_the_lines_total_is_not_multiplied(tmp_path):
    text = "order_id,quantity,item_name,item_price\n1,1,Water,$1.50\n1,1,Wrap,$8.00\n2,4,Water,${}\n"
    path = save(tmp_path, text.format("6.00"))
    assert amounts_of(path, **refusal(path)[1]) == [[1.5, 8], [6]]
    assert amounts_of(path, quantity="quantity", price="item_price") == [[1.5, 8], [24]]
    assert amounts_of(save(tmp_path, text.format("1.50"))) == [[1.5, 8], [6]]


def test_a_column_of_currencies_keeps_them_apart(tmp_path):
    path = save(tmp_path, "order,item,amount,Currency\n1,a,5,USD\n2,a,500,JPY\n")
    with pytest.raises(lucrum.InputError, match=r'in JPY and USD.*`by="Currency"`'):
        lucrum.read(path)
    assert (amounts_of(path, by="Currency"), amounts_of(path, where="Currency = 'USD'")) == ([[5], [500]], [[5]])


def test_one_error_names_all_missing_roles_with_a_call_that_works(tmp_path):
    path = save(tmp_path, "Bon;Tag;Ware;Wert\n1;31.01.2020;Tee;2,5\n1;31.01.2020;Zimt;1\n2;31.01.2020;Tee;5\n")
    message, options = refusal(path, where="Wert > 1")
    assert "no transaction, item or utility column" in message
    assert f'lucrum.read("{path}", ' in message
    assert read_rows(path, **options) == [{"Tee": 2.5}, {"Tee": 5}]


def test_a_column_is_suggested_only_if_the_cells_leave_one():
    lines = pl.DataFrame({"order_id": [1, 1, 2], "invoice_no": [1, 2, 2], "item": "a", "Menge": 2, "Preis": 3})
    message, options = refusal(lines)
    assert '`transaction="order_id"` or `transaction="invoice_no"`' in message
    assert options == {"transaction": "order_id", "utility": "COLUMN"}


def test_a_header_with_a_prefix_is_suggested():
    lines = pl.DataFrame({"WebOrderNumber": [1, 2], "Shop": "x", "Vendor Item Code": "a", "Amount": 2})
    assert refusal(lines)[1] == {"transaction": "WebOrderNumber", "item": "Vendor Item Code"}


@pytest.mark.parametrize(
    "cells",
    [pl.Series([b"\xff"]), pl.Series([[1]]), pl.Series([1], dtype=pl.Duration), pl.Series([int], dtype=pl.Object)],
)
def test_a_column_of_an_odd_type_is_not_picked(cells):
    lines = pl.DataFrame({"order": [1], "item": "a", "qty": 2, "price": 3, "customer": cells, "date": cells})
    assert read_rows(lines) == [{"a": 6}]


def test_a_lone_quantity_points_to_prices():
    lines = pl.DataFrame({"OrderNumber": ["A1"], "ProductKey": 7, "OrderQuantity": 2, "OrderDate": "2020-01-31"})
    assert "`prices=" in refusal(lines)[0]
    assert "`prices=" in refusal(lines.drop("OrderDate"))[0]
    assert "for money, add `prices`" in repr(lucrum.read(lines.drop("OrderDate").rename({"OrderQuantity": "qty"})))
    assert read_rows(lines, prices={7: 4}) == [{7: 8}]


def test_other_shapes_are_suggested(tmp_path):
    flags = save(tmp_path, "tea,jam,bun\nTrue,True,TRUE\nTrue,yes,False\nt,?,no\n")
    assert read_rows(flags, **refusal(flags)[1]) == BASKETS
    bare = save(tmp_path, "1,tea\n1,jam\n1,bun\n2,tea\n2,jam\n3,tea\n")
    assert refusal(bare)[1] == {"header": False}
    assert read_rows(bare, **refusal(bare, header=False)[1]) == BASKETS


@pytest.mark.parametrize("index", [[5, 3, 9], pd.Index([5, 3, 9], name="who")])
def test_a_pandas_index_in_parquet_is_no_item(tmp_path, index):
    pd.DataFrame(BASKETS, index=index).to_parquet(tmp_path / "wide.parquet")
    assert read_rows(tmp_path / "wide.parquet", layout="wide") == BASKETS


@pytest.mark.parametrize("spell", [", ".join, str, lambda items: ",".join(items) + ","])
def test_a_list_in_a_cell(spell):
    lines = pl.DataFrame({"Transaction ID": [1, 2, 3], "Product": list(map(spell, LISTS)), "Total": [9, 5, 2]})
    assert 'one item, but the items look like lists: to split them, add `item_separator=","`' in repr(
        lucrum.read(lines)
    )
    assert read_rows(lines, **refusal(lines, item_separator=",")[1]) == BASKETS
    with pytest.raises(lucrum.InputError, match="'Total' cannot be shared out"):
        lucrum.read(lines, item_separator=",", utility="Total")


def test_single_items_with_commas_are_no_lists():
    lines = pl.DataFrame({"order": [1, 2], "item": ["Tea, green", "Jam, plum"], "amount": 1})
    assert repr(lucrum.read(lines)).endswith("every transaction has one item>")


def test_a_column_of_lists_needs_no_option(tmp_path):
    frame = pl.DataFrame({"bought": LISTS, "shop": ["x", "x", "y"]})
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_parquet(tmp_path / "a.parquet")
    for source in (frame, frame.to_pandas(), tmp_path / "a.jsonl", tmp_path / "a.parquet"):
        assert read_rows(source) == BASKETS
    assert read_rows(frame, transaction="shop", where="bought <> 'jam'") == [{"tea": 2, "bun": 1}, {"tea": 1}]
    assert amounts_of(frame, prices={"tea": 2, "jam": 3, "bun": 4}, by="shop") == [[2, 3, 4], [2, 3], [2]]


def test_an_orders_total_is_not_taken_because_most_orders_have_one_line(tmp_path):
    path = save(tmp_path, "order,item,qty,price,total\n1,a,1,30,35\n1,b,1,5,35\n2,b,2,5,10\n3,b,1,5,5\n4,b,1,5,5\n")
    assert '`quantity="qty"` with `price="price"`' in refusal(path)[0]


def test_a_file_without_ids_has_the_items_of_one_with_them(tmp_path):
    save(tmp_path, "order,sku,product name,amount\n1,,Tea,2\n1,,Jam,3\n", "january.csv")
    save(tmp_path, "order,sku,product name,amount\n2,7,Tea,4\n", "june.csv")
    assert read_rows(tmp_path) == [{"7": 2, "Jam": 3}, {"7": 4}]


@pytest.mark.parametrize(("items", "cents"), [(1, 10_000), (20, 10_000), (20, 500), (500, 2000), (3, 20)])
def test_prices_that_vary_at_will_are_unit_prices(items, cents):
    columns = np.random.default_rng(items).integers(1, [[900], [items + 1], [11], [cents]], (4, 3000))
    lines = pl.DataFrame(list(columns), ["order", "item", "quantity", "price"]).with_columns(pl.col("price") / 100)
    assert lucrum.read(lines).describe().gains * 100 == int(columns[2] @ columns[3])


def test_a_quoted_item_keeps_its_commas_and_records_are_no_items():
    saved = pl.DataFrame({"product": [str(["Ketchup", "Cream, sour", "Ben's"]), "[1,2]"]})
    assert read_rows(saved, item_separator=",") == [{"Ketchup": 1, "Cream, sour": 1, "Ben's": 1}, {"1": 1, "2": 1}]
    with pytest.raises(lucrum.InputError, match="lists of records"):
        lucrum.read(pl.DataFrame({"items": [[{"sku": "a", "price": 2}]]}))


def test_the_amount_to_try_is_that_of_a_line():
    lines = pl.DataFrame({"order": [1, 1, 2], "item": ["a", "b", "a"], "Order Total": [10, None, 4], "freight": 1.5})
    assert refusal(lines.drop("freight"))[1] == {"utility": "1"}
    assert refusal(lines.with_columns(price=2))[1] == {"utility": "price"}


def test_files_with_different_kinds_of_item_id_are_refused(tmp_path):
    save(tmp_path, "order,sku,barcode,amount\n1,A,111,6\n", "a.csv")
    save(tmp_path, "order,sku,barcode,amount\n2,,111,3\n", "b.csv")
    with pytest.raises(lucrum.InputError, match="kind of item id"):
        lucrum.read(tmp_path)
    assert read_rows(tmp_path, item="barcode") == [{111: 6}, {111: 3}]


def test_an_id_that_pandas_saved_as_a_float_in_one_file_is_the_same_item(tmp_path):
    save(tmp_path, "order,sku,amount\n1,7,6\n", "a.csv")
    save(tmp_path, "order,sku,amount,description\n2,7.0,3,Tea\n2,8.0,1,Jam\n2,,,\n", "b.csv")
    assert read_rows(tmp_path) == [{7: 6}, {7: 3, 8: 1}]
    assert lucrum.read(tmp_path).dataset.catalog.labels.to_list() == ["Tea", "Jam"]


@pytest.mark.parametrize("name", ["*", "^a$"])
@pytest.mark.parametrize("role", ["transaction", "item", "utility", "by"])
def test_a_header_is_no_pattern(tmp_path, name, role):
    names = {"transaction": "a", "item": "b", "utility": "c", "by": "d", role: name}
    path = save(tmp_path, ",".join(names.values()) + "\n1,tea,2,x\n1,jam,3,x\n")
    assert read_rows(path, **names) == [{"tea": 2, "jam": 3}]


def test_a_total_with_zeros_on_the_other_lines_is_the_orders(tmp_path):
    lines = "order,item,total\n1,a,12\n1,gift,0\n2,a,5\n"
    assert read_rows(save(tmp_path, lines)) == [{"a": 12, "gift": 0}, {"a": 5}]
    with pytest.raises(lucrum.InputError, match="one amount for each order"):
        lucrum.read(save(tmp_path, lines + "2,c,0\n"))


def test_lists_that_arrow_has_no_type_for():
    frame = pd.DataFrame({"order": [1, 2], "items": [["a", 7], frozenset("a")]})
    assert read_rows(frame) == [{"a": 1, "7": 1}, {"a": 1}]


def test_a_frame_of_baskets_gets_that_advice():
    with pytest.raises(lucrum.InputError, match='layout="baskets"'):
        lucrum.read(pd.DataFrame([["a", "b"], ["a", None]]))


def test_what_lucrum_wrote_may_have_placeholders_for_all_its_items(tmp_path):
    lucrum.read([{"-": 1, "NA": 2}]).write(tmp_path / "a.csv")
    assert read_rows(tmp_path / "a.csv") == [{"-": 1, "NA": 2}]
