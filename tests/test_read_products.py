"""Tables with a row for each item: `prices` and `products`, and `level`."""

from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter
from tables import read_rows, save

import lucrum

LINES = pl.DataFrame({"order": [1, 1, 1, 2], "item_id": [7, 8, 9, 7], "amount": [1, 2, 4, 8]})
PRODUCTS = pl.DataFrame(
    {"id": [6, 7, 8], "name": ["Pot", "Tea", "Mate"], "category": ["Ware", "Drink", "Drink"], "margin": [1.0, 0.5, 2.0]}
)
SOLD = "order_id,item_id,quantity\n1,11,1\n1,12,2\n"


def followed(source, **options):
    """The rows that the advice of a refusal leads to."""
    with pytest.raises(lucrum.InputError) as refusal:
        lucrum.read(source, **options)
    return str(refusal.value), read_rows(source, **{**options, "where": refusal.value.options["where"]})


@pytest.mark.parametrize(
    "table",
    [
        "menu_item_id,item_name,price\n11,Soup,4.50\n12,Pie,6.00\n",
        "ProductKey,ProductName,ProductDescription,ProductCost,ProductPrice\n11,Soup,Hot,1,4.5\n12,Pie,Cold,2,6\n",
        "supplier_id,ProductID,ProductNumber,Name,StandardCost,ListPrice\n12,11,S-1,Soup,1,4.5\n11,12,P-2,Pie,2,6\n",
        "sku,id,name,price\nS,11.0,Soup,4.5\nP,12.0,Pie,6\n",
    ],
)
def test_the_key_and_the_price_may_have_other_names(tmp_path, table):
    options = {"source": save(tmp_path, SOLD), "prices": save(tmp_path, table, "menu.csv")}
    assert read_rows(**options) == [{11: 4.5, 12: 12}]
    assert lucrum.read(**options).dataset.catalog.labels.to_list() == ["Soup", "Pie"]


def test_a_key_is_not_guessed_between_equals_or_against_the_data():
    with pytest.raises(lucrum.InputError, match="any of 'sku', 'product_id'; call the right one 'item_id'"):
        lucrum.read(LINES, products=pl.DataFrame({"sku": [7, 8], "product_id": [8, 7]}))
    with pytest.raises(lucrum.InputError, match="no column has the items that were sold, such as '7'"):
        lucrum.read(LINES, products=pl.DataFrame({"sku": ["x"], "price": [7]}))


def test_a_line_is_one_unit_only_if_no_column_could_say_otherwise():
    lines = pl.DataFrame({"line_id": [1, 2], "order": 1, "order_date": "2020-01-31", "item": ["a", "a"]})
    assert read_rows(lines, prices={"a": 3}) == [{"a": 6}]
    with pytest.raises(lucrum.InputError, match=r'no quantity column.*quantity="Menge"'):
        lucrum.read(lines.with_columns(Menge=2), prices={"a": 3})


def test_a_name_in_both_tables_must_be_qualified(tmp_path):
    lines = save(tmp_path, "order_id,item_id,price,quantity\n1,11,4.00,1\n1,12,5.00,2\n")
    table = save(tmp_path, "item_id,item_name,Price\n11,Soup,4.50\n12,Pie,6.00\n", "table.csv")
    for option in ("prices", "products"):
        with pytest.raises(lucrum.InputError, match=f"both .* in `utility`, write lines.price or {option}.price"):
            lucrum.read(lines, utility="price * quantity", **{option: table})
        assert read_rows(lines, utility="lines.price * quantity", **{option: table}) == [{11: 4, 12: 10}]
        assert read_rows(lines, utility=f"{option}.price * quantity", **{option: table}) == [{11: 4.5, 12: 12}]
    assert read_rows(lines, products=table, where="item_id = 11") == [{11: 4}]
    with pytest.raises(lucrum.InputError, match="both the lines and") as refusal:
        lucrum.read(lines, prices=table)
    assert read_rows(lines, prices=table, price=refusal.value.options["price"]) == [{11: 4.5, 12: 12}]
    assert read_rows(lines, prices=table, utility=refusal.value.options["utility"]) == [{11: 4, 12: 10}]


def test_prices_on_another_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "shop.xlsx") as book:
        for name, rows in {
            "orders": [["Order ID", "Product ID", "Quantity"], [1, "a", 2]],
            "products": [["Product ID", "Product Name", "Unit Price"], ["a", "Tea", 3.5]],
        }.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert read_rows(path, sheet="orders", prices=path, prices_sheet="products") == [{"a": 7}]
    with pytest.raises(lucrum.InputError, match="`prices_sheet"):
        lucrum.read(path, sheet="orders", prices=path)


def test_products_give_labels_and_columns():
    assert lucrum.read(LINES, products=PRODUCTS).dataset.catalog.labels.to_list() == ["Tea", "Mate", "9"]
    assert read_rows(LINES, products=PRODUCTS, where="category IS NULL") == [{9: 4}]
    assert read_rows(LINES, products=PRODUCTS, utility="amount * COALESCE(margin, 0)") == [{7: 0.5, 8: 4, 9: 0}, {7: 4}]
    assert read_rows(LINES.head(2), products=PRODUCTS, quantity="amount", price="margin") == [{7: 0.5, 8: 4}]
    groups = lucrum.read(LINES, products=PRODUCTS, by="category").describe().groups
    assert groups.select("group", "utility").rows() == [("Drink", 11), (None, 4)]


def test_a_level_counts_the_lines_that_have_none():
    message, rows = followed(LINES, products=PRODUCTS, level="category", where="amount > 1")
    assert "row 3: the item has no category (1 line worth 4)" in message
    assert rows == [{"Drink": 2}, {"Drink": 8}]
    data = lucrum.read(LINES, products=PRODUCTS, level="category", where="category <> 'x'")
    assert (data.dataset.catalog.labels, data.dataset.origin.merged_lines) == (None, 1)


def test_a_level_in_the_lines(tmp_path):
    path = save(tmp_path, "Order,SKU,Description,Sub-Category,Amount\n1,a,A,x,1\n1,b,B,x,2\n2,c,C,,0.25\n3,d,D,,0.5\n")
    message, rows = followed(path, level="Sub-Category")
    assert ("(2 lines worth 0.75 in all)" in message, rows) == (True, [{"x": 3}])
    assert read_rows(LINES.rename({"item_id": "aisle"}).head(2), level="aisle") == [{7: 1, 8: 2}]


def test_wide_tables_and_mappings_take_products_too():
    wide = pl.DataFrame({"7": [1, 0], "8": [2, 3], "9": [4, 0]})
    assert followed(wide, layout="wide", products=PRODUCTS, level="category")[1] == [{"Drink": 3}, {"Drink": 3}]
    assert read_rows([{7: 1, 8: Decimal("2.5"), 6: 1}], products=PRODUCTS, level="category") == [
        {"Drink": 3.5, "Ware": 1}
    ]


def test_an_item_may_be_listed_twice_if_the_columns_in_use_agree():
    twice = pl.concat([PRODUCTS, PRODUCTS.with_columns(margin=9.0)])
    assert read_rows(LINES.head(2), products=twice, level="category") == [{"Drink": 3}]
    with pytest.raises(lucrum.InputError, match="row 4: item '6' is listed again"):
        lucrum.read(LINES, products=twice, where="margin > 0")


def test_spmf_text_and_baskets_take_products_too(tmp_path):
    spmf = save(tmp_path, "@ITEM=9=Gift\n7 8 9:7.5:1 2.5 4\n7:8:8\n", "lines.txt")
    assert lucrum.read(spmf, products=PRODUCTS).dataset.catalog.labels.to_list() == ["Tea", "Mate", "Gift"]
    message, rows = followed(spmf, products=PRODUCTS, level="category")
    assert ("transaction 1: the item has no category" in message, rows) == (True, [{"Drink": 3.5}, {"Drink": 8}])
    for baskets in (save(tmp_path, "6,7\n8\n"), pl.DataFrame({"a": [6, 8], "b": [7, None]})):
        assert read_rows(baskets, layout="baskets", products=PRODUCTS, utility="margin") == [{6: 1, 7: 0.5}, {8: 2}]


@pytest.mark.parametrize("option", ["level", "taxonomy"])
def test_a_failed_lookup_is_no_category(option):
    lines = pl.DataFrame({"order": 1, "sku": ["a", "b"], "amount": [2, 3]})
    options = {"products": pl.DataFrame({"sku": ["a", "b"], "kind": ["x", "#N/A"]}), option: "kind"}
    with pytest.raises(lucrum.InputError, match="row 2: '#N/A' in column 'kind' is a spreadsheet's error"):
        lucrum.read(lines, **options)
    assert lucrum.read(lines, where="kind <> '#N/A'", **options).describe().gains == 2


def test_prices_in_several_currencies_are_not_added_up(tmp_path):
    lines = save(tmp_path, SOLD)
    prices = save(tmp_path, "item_id,price,Currency\n11,4,EUR\n12,6,usd\n", "prices.csv")
    with pytest.raises(lucrum.InputError, match="prices are in EUR and USD"):
        lucrum.read(lines, prices=prices)
    assert read_rows(lines, prices=prices, price="price") == [{11: 4, 12: 12}]
    prices.write_text("item_id,price,Currency\n11,4,EUR\n12,6,eur\n")
    assert read_rows(lines, prices=prices) == [{11: 4, 12: 12}]


def test_a_product_is_not_said_to_be_left_out_of_its_category():
    data = lucrum.read(LINES.head(2), products=PRODUCTS, level="category")
    with pytest.raises(lucrum.QueryError, match="leave a product out with `where`"):
        lucrum.mine(data, top=1, exclude=7)
