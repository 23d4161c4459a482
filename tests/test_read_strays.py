"""What stands among the sales and is none: totals, notes, ids, placeholders and prices."""

from decimal import Decimal

import pandas as pd
import pytest
from tables import read_rows, rows_of, save

import lucrum
from lucrum.io.tables import frames

LINES = "Order,Item,Amount\n1,a,2\n{}\n2,b,3\n"


@pytest.mark.parametrize(
    "row",
    [",Total,5", "Total,Total,5", "TOTAL:,-,5", "Grand Total,2 items,5", "1,Subtotal,2", "\ufeffOrder,Item,Amount"],
)
def test_a_total_or_a_repeated_header_is_skipped_and_counted(tmp_path, row):
    dataset = lucrum.read(save(tmp_path, LINES.format(row))).dataset
    assert (rows_of(dataset), dataset.origin.skipped_lines) == ([{"a": 2}, {"b": 3}], 1)


@pytest.mark.parametrize("item", ["Total", "Item"])
def test_an_item_in_an_order_may_have_any_name(tmp_path, item):
    assert read_rows(save(tmp_path, LINES.format(f"1,{item},4"))) == [{"a": 2, item: 4}, {"b": 3}]


@pytest.mark.parametrize("order", ["NULL", "NA", "\\N"])
def test_a_placeholder_is_no_order(tmp_path, order):
    path = save(tmp_path, LINES.format(f"{order},c,1"))
    with pytest.raises(lucrum.InputError, match=r"line 3: .* is no transaction"):
        lucrum.read(path)
    assert read_rows(path, where=f"Order <> '{order}'") == [{"a": 2}, {"b": 3}]


def test_na_may_be_a_part_of_a_key(tmp_path):
    path = save(tmp_path, "Region,Order,Item,Amount\nNA,1,a,2\nEU,1,b,3\n")
    assert read_rows(path, transaction=["Region", "Order"]) == [{"a": 2}, {"b": 3}]


def test_currencies_are_not_added_and_an_accounting_dash_is_zero(tmp_path):
    path = save(tmp_path, "Order,Item,Amount\n1,a, $-  \n1,b,$2\n2,c,3 €\n")
    with pytest.raises(lucrum.InputError, match=r"line 4: '3 €' .* among amounts in \$"):
        lucrum.read(path)
    assert read_rows(path, where="Order = 1 AND Amount >= 0") == [{"a": 0, "b": 2}]


@pytest.mark.parametrize("where", ["NOT Returned", "Returned != true", "Returned = FALSE", "Returned IS NOT TRUE"])
def test_truth_values_in_text(tmp_path, where):
    path = save(tmp_path, "Order,Item,Amount,Returned\n1,a,2,TRUE\n2,b,3,False\n")
    assert read_rows(path, where=where) == [{"b": 3}]


def test_other_text_is_not_compared_with_true(tmp_path):
    path = save(tmp_path, "Order,Item,Amount,Returned\n1,a,2,Yes\n2,b,3,no\n3,c,4,partly\n")
    with pytest.raises(lucrum.InputError, match=r"line 4: 'partly' .* neither true nor false"):
        lucrum.read(path, where="Returned != true")


@pytest.mark.parametrize(
    "text",
    [
        "TID,A,B\n,kg,m2\nT1,1,2\nT2,3,0\n",
        "TID,A,B\n(id),,\nT1,1,2\nT2,3,0\nSource: a survey\n",
        "```csv\nA,B\n1,2\n3,0\n```\n",
        "TID,A,B,Totals\nT1,1,2,3\nT2,3,0,3\nSum:,4,2,6\n",
        "TID,Date,A,B,Remarks\nT1,45306,1,2,checked\nT2,45307,3,0,\n",
        "CustomerID,A,B\n17850,1,2\n13047,3,0\n",
        ",TID,A,B\n0,7,1,2\n1,8,3,0\n",
        "Unnamed: 0,Order,A,B\n0,7,1,2\n1,8,3,0\n",
    ],
)
def test_only_items_and_transactions_are_taken_from_a_wide_file(tmp_path, text):
    assert read_rows(save(tmp_path, text), layout="wide") == [{"A": 1, "B": 2}, {"A": 3}]


@pytest.mark.parametrize(("row", "complaint"), [(",1,2", "the row has no id"), ("Profit,3,5", "`prices`")])
def test_a_doubtful_row_of_a_wide_file_is_refused(tmp_path, row, complaint):
    with pytest.raises(lucrum.InputError, match=f"line 3: .*{complaint}"):
        lucrum.read(save(tmp_path, f"TID,A,B\nT1,1,2\n{row}\n"), layout="wide")


def test_pandas_pivots():
    lines = pd.DataFrame({"shop": [9, 9, 9], "who": [55, 55, 56], "item": ["a", "b", "a"], "amount": [1, 2, 3]})
    with_margins = lines.pivot_table("amount", "who", "item", "sum", margins=True)
    for pivot in (lines.pivot(index=["shop", "who"], columns="item"), with_margins):
        assert read_rows(pivot, layout="wide") == [{"a": 1, "b": 2}, {"a": 3}]


def test_mixed_pandas_columns_keep_their_values():
    long = Decimal("1234567.123456789")
    frame = pd.DataFrame({"order": [1, 1.0, "C1", None], "item": [7.0, "b", 7, None], "amount": [long, 2.5, 1, None]})
    assert read_rows(frame) == [{"7": long, "b": 2.5}, {"7": 1}]


def test_records_are_not_mined_as_mappings():
    with pytest.raises(lucrum.InputError, match="columns of sales lines"):
        lucrum.read([{"order": 1, "item": 5, "amount": 2}])


def test_sequences_are_not_mined_as_baskets(tmp_path):
    with pytest.raises(lucrum.InputError, match="sequences"):
        lucrum.read(save(tmp_path, "1 2 -1 3 -1 -2\n", "sequences.txt"))


def test_a_cost_is_not_taken_for_the_price(tmp_path):
    lines, costs = save(tmp_path, "Order,Item,Qty,Price\n1,a,2,10\n"), save(tmp_path, "Item,Cost\na,4\n", "costs.csv")
    with pytest.raises(lucrum.InputError, match="no price column"):
        lucrum.read(lines, prices=costs)
    assert read_rows(lines, prices=costs, utility="qty * (price - cost)") == [{"a": 12}]


@pytest.mark.parametrize("corner", ["Item", ""])
def test_a_price_table_on_its_side(tmp_path, corner):
    prices = save(tmp_path, f"{corner},A,B\nProfit,3,0.5\n")
    assert read_rows([{"A": 2, "B": 3}], prices=prices) == [{"A": 6, "B": 1.5}]


def test_folders_give_the_columns_that_an_option_names(tmp_path):
    for folder, item in (("store=New%20York/month=9", "a"), ("store=Oslo/month=10", "b")):
        save(tmp_path / "sku=1" / folder, f"order,item,amount\n1,{item},2\n")
    assert read_rows(tmp_path, transaction=["store", "order"]) == [{"a": 2}, {"b": 2}]
    assert read_rows(tmp_path, where="store = 'New York'") == [{"a": 2}]
    assert read_rows(tmp_path, where="month > 9") == [{"b": 2}]


def test_a_line_with_a_name_and_no_id_is_that_named_item(tmp_path):
    text = (
        "Order,SKU,Product Name,Amount\n1,K1,Kettle,30\n1,,Gift box,25\n2,N/A,Kettle,30\n2,,Gift box,25\n2,,Thanks!,\n"
    )
    data = lucrum.read(save(tmp_path, text))
    assert rows_of(data.dataset) == [{"K1": 30, "Gift box": 25}] * 2
    assert "took the name for the item on 3 lines with no id" in repr(data)


@pytest.mark.parametrize("cell", ["", " ", "NULL", "#N/A", "#REF!"])
def test_lines_with_an_amount_and_no_item_are_refused_with_their_count_and_sum(tmp_path, cell):
    save(tmp_path, LINES.format(f"1,{cell},50"), "one.csv")
    save(tmp_path, LINES.format(f"2,{cell},-0.25\n2,{cell},0"), "two.csv")
    with pytest.raises(lucrum.InputError, match=r"one.csv, line 3: .* \(2 lines worth 49.75 in all\)") as refusal:
        lucrum.read(tmp_path)
    assert read_rows(tmp_path, **refusal.value.options) == [{"a": 4}, {"b": 6}]


def test_the_advice_for_lines_without_an_item_keeps_the_named_ones(tmp_path):
    path = save(tmp_path, "Order,Stock Code,Description,Amount\n1,,Box,2\n1,,,3\n")
    with pytest.raises(lucrum.InputError, match="1 line worth 3") as refusal:
        lucrum.read(path)
    assert read_rows(path, **refusal.value.options) == [{"Box": 2}]


def test_a_subtotal_is_skipped_only_if_it_is_the_sum(tmp_path):
    text = "Order,SKU,Description,Qty,Price\n1,a,A,2,1.5\n1,b,B,1,4\n{}\n"
    for total in ("1,,Subtotal,1,7", "1,,Subtotal,,7\n1,,Total,,7.70", "1 Total,,,3,5.5", ",,Sum of all,3,5.5"):
        assert read_rows(save(tmp_path, text.format(total))) == [{"a": 3, "b": 4}]
    for doubtful in ("1,Subtotal,,,50", "1,Subtotal,,1,8", "1,,Total,1,8"):
        with pytest.raises(lucrum.InputError, match=r"line 4: .* is not the sum of its order"):
            lucrum.read(save(tmp_path, text.format(doubtful)))
    with pytest.raises(lucrum.InputError, match="line 4: no transaction"):
        lucrum.read(save(tmp_path, text.format(",,Gift box,1,8")))


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_any_item_comes_back_from_what_lucrum_wrote(tmp_path, ending):
    rows = [{"a": 2, "Subtotal": 2}, {"NULL": 1, "Grand Total": 5, "item": 1}]
    lucrum.read(rows).write(tmp_path / f"lines.{ending}")
    assert read_rows(tmp_path / f"lines.{ending}") == rows


def test_each_total_is_judged_by_its_own_order(tmp_path):
    text = "Order,Item,Amount\n1,a,2\n1,b,3\n1,{0},5\n2,a,9\n2,{0},{1}\n"
    assert read_rows(save(tmp_path, text.format("Total", 9))) == [{"a": 2, "b": 3}, {"a": 9}]
    assert read_rows(save(tmp_path, text.format("Total", 4))) == [{"a": 2, "b": 3, "Total": 5}, {"a": 9, "Total": 4}]
    with pytest.raises(lucrum.InputError, match="line 6: 'Subtotal' is not the sum"):
        lucrum.read(save(tmp_path, text.format("Subtotal", 4)))


def test_subtotals_are_skipped_wherever_a_chunk_ends(monkeypatch):
    monkeypatch.setattr(frames, "CHUNK_CELLS", 1)
    lines = [(order, *line) for order in range(400) for line in (("a", 2), ("b", 3), ("Subtotal", 5))]
    assert read_rows(pd.DataFrame(lines, columns=["order", "item", "amount"])) == [{"a": 2, "b": 3}] * 400


def test_a_bare_amount_among_the_sales_must_be_a_sum(tmp_path):
    assert read_rows(save(tmp_path, LINES.format(",,2") + ",,5\n")) == [{"a": 2}, {"b": 3}]
    with pytest.raises(lucrum.InputError, match=r"line 3: there is no item .*1 line worth 7"):
        lucrum.read(save(tmp_path, LINES.format(",,7")))


@pytest.mark.parametrize(
    ("text", "options", "total"),
    [
        ("Bon,a,b\n536365,1,0\n536366,2,3\n", {"transaction": "Bon"}, 6),
        ("o,a\n" + "".join(f"{row},1\n" for row in range(8)), {"transaction": "o"}, 8),
        ("1,0,1\n0,1,1\n", {"header": False}, 4),
    ],
)
def test_ids_and_cells_are_not_taken_for_wide_items(tmp_path, text, options, total):
    with pytest.raises(lucrum.InputError) as refusal:
        lucrum.read(path := save(tmp_path, text), layout="wide")
    assert refusal.value.options == options
    assert lucrum.read(path, layout="wide", **options).describe().gains == total


def test_an_order_called_total_that_buys_items_is_skipped_only_if_it_is_their_sum(tmp_path):
    lines = "order,item,amount\nAnn,a,1\nBob,a,2\nBob,b,4\n"
    expected = [{"a": 1}, {"a": 2, "b": 4}]
    for totals in ("Total,a,3\nTotal,b,4\n", "Total,all,7.7\n", "Sum,b,7\n"):
        assert read_rows(save(tmp_path, lines + totals)) == expected
    with pytest.raises(lucrum.InputError, match="line 5: 'Total' in column 'order' is no sum"):
        lucrum.read(path := save(tmp_path, lines + "Total,a,50\n"))
    assert read_rows(path, where="order <> 'Total'") == expected
