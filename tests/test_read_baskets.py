"""Baskets as people keep them: only items are taken for items."""

import io
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from tables import read_rows, save

import lucrum

BASKETS = [["tea", "whole milk", "bun"], ["tea", "whole milk"], ["tea"]]
ROWS = [dict.fromkeys(basket, 1) for basket in BASKETS]
PADDED = pd.DataFrame([basket + [None] * (3 - len(basket)) for basket in BASKETS])

KEPT = {
    "plain": "tea,whole milk,bun\ntea,whole milk\ntea\n",
    "for Excel": "sep=;\ntea;whole milk;bun\ntea;whole milk\ntea\n",
    "bars": "tea|whole milk|bun\ntea|whole milk\ntea\n",
    "quoted items": '"tea","whole milk","bun"\n"tea", "whole milk"\n"tea"\n',
    "quoted between spaces": 'tea "whole milk"  bun\ntea "whole milk"\ntea\n',
    "quoted baskets": '"tea,whole milk,bun"\n"tea,whole milk"\n"tea"\n',
    "numbered": "1,tea,whole milk,bun\n2,tea,whole milk\n3,tea\n",
    "numbered under a header": ",itemList\n1,tea,whole milk,bun\n2,tea,whole milk\n3,tea\n",
    "named": "T10: tea, whole milk, bun\nT20: tea, whole milk\nT30: tea\n",
    "dated": "2024-01-01;tea;whole milk;bun\n2024-01-01;tea;whole milk\n2024-01-02;tea\n",
    "counted": "Item(s),Item 1,Item 2,Item 3\n3,tea,whole milk,bun\n2,tea,whole milk,\n1,tea,,\n",
    "headings": "Item1,Item2,Item3\ntea,whole milk,bun\ntea,whole milk,\ntea,,\n",
    "lists": 'TID,Items\n7,"tea, whole milk, bun"\n8,"tea, whole milk"\n9,tea\n',
    "lists from Python": pd.DataFrame({"items": BASKETS}).to_csv(),
    "under a title": "Groceries, March 2024\n\ntea,whole milk,bun\ntea,whole milk\ntea\n",
    "under a title and a header": "Export\nItem 1,Item 2,Item 3\ntea,whole milk,bun\ntea,whole milk,\ntea,,\n",
    "numbered under any words": "Bon,Waren\n1,tea,whole milk,bun\n2,tea,whole milk\n3,tea\n",
    "among others": "Who,Ware 1,Ware 2,Ware 3,Paid\nA,tea,whole milk,bun,3.5\nB,tea,whole milk,NA,2\nA,tea,,,1\n",
    "courses": "Main,Side 1,Side 2\ntea,whole milk,bun\ntea,whole milk,\ntea,,\n",
    "lists beside names": 'Customer,Products\nAnn,"tea, whole milk, bun"\nBob,"tea, whole milk"\nAnn,tea\n',
    "from arules": 'items,transactionID\n"{tea,whole milk,bun}",1\n"{tea,whole milk}",2\n"{tea}",3\n',
    "printed lists": "".join(f"{basket}\n" for basket in BASKETS),
    "enumerated": "1. tea, whole milk, bun\n2. tea, whole milk\n3. tea\n",
    "order numbers": "ORD-7,tea,whole milk,bun\nORD-8,tea,whole milk\nORD-11,tea\n",
    "padded with null": "tea,whole milk,bun\ntea,whole milk,null\ntea,N/A,N/A\n",
    "from pandas": PADDED.to_csv(),
    "from pandas with tabs": PADDED.to_csv(sep="\t"),
    "from pandas without its index": PADDED.to_csv(index=False),
    "from R": '"","V1","V2","V3"\n"1","tea","whole milk","bun"\n"2","tea","whole milk",NA\n"3","tea",NA,NA\n',
}


def baskets(text, **options):
    return read_rows(io.StringIO(text), layout="baskets", **options)


@pytest.mark.parametrize("way", KEPT)
def test_text(way):
    assert baskets(KEPT[way]) == ROWS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('cola,12" pizza\ncola,12" pizza,salad\n', [["cola", '12" pizza'], ["cola", '12" pizza', "salad"]]),
        ('"Big" mug,"Pizza 12"","tea, green"\n', [['"Big" mug', 'Pizza 12"', "tea, green"]]),
        ('"Big mug\tcup\n', [['"Big mug', "cup"]]),
        ("Alien,Alien: Covenant\nAlien\n", [["Alien", "Alien: Covenant"], ["Alien"]]),
        ("thé,jam\nthe\u0301\n", [["thé", "jam"], ["thé"]]),
        ('"USB 3.0",NA\nNA\n', [["USB 3.0", "NA"], ["NA"]]),
        ("1,5\n2,5\n3,6\n", [[1, 5], [2, 5], [3, 6]]),
        ("t\nd\ne,c\n", [["t"], ["d"], ["e", "c"]]),
        ("basket\na,b\n", [["a", "b"]]),
        ("0,1,2\n1,2\n", [[0, 1, 2], [1, 2]]),
        ("Item1,Item2\nItem3,Item4\n", [["Item1", "Item2"], ["Item3", "Item4"]]),
        ("A1,B1\nA2,B2\n", [["A1", "B1"], ["A2", "B2"]]),
        (pd.DataFrame([[7, 8], [8, None]]).to_csv(), [[7, 8], [8]]),
        (pd.DataFrame([[7, 8], [8, None]]).to_csv(index=False), [[7, 8], [8]]),
        ("['a, b', \"it's\"]\n['c']\n", [["a, b", "it's"], ["c"]]),
        ("1,tea,501\n2,jam\n3,bun\n", [["tea", "501"], ["jam"], ["bun"]]),
        ("".join(f"{number},3,5\n" for number in range(8)), [[3, 5]] * 8),
        ("Retail data\n1 2\n2\n3\n", [[1, 2], [2], [3]]),
        ("a\n\nb,c\na\nb\n", [["a"], ["b", "c"], ["a"], ["b"]]),
        ("7,8\n" * 1100 + "7.0,NA\n", [[7, 8]] * 1100 + [[7]]),
        ("a,b\n" * 40 + 'a,"b,c"\n', [["a", "b"]] * 40 + [["a", "b,c"]]),
    ],
)
def test_what_only_looks_like_more_than_items(text, expected):
    assert baskets(text) == [dict.fromkeys(basket, 1) for basket in expected]


def test_options_settle_what_the_text_does_not():
    assert baskets("tea, green\n", separator=";") == [{"tea, green": 1}]
    assert baskets("first,second\na,b\n", header=True) == [{"a": 1, "b": 1}]
    assert baskets("item,price\na,b\n", header=False) == [{"item": 1, "price": 1}, {"a": 1, "b": 1}]
    assert (
        baskets("1,a + b\n2,a\n", item_separator="+")
        == baskets("a^b\na\n", separator="^")
        == [{"a": 1, "b": 1}, {"a": 1}]
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1,tea\n1,jam\n2,tea\n", "repeat, as in sales lines"),
        ("order,item,price\n1,tea,2\n", "columns of a table"),
        ("tea,jam,bun\nTrue,True,False\nTrue,False,False\n", 'layout="wide"'),
        ('tea,jam\n\ntea,"jam\n', "line 3: a quote opens"),
        ("tea,#N/A\ntea,jam\n", "the error #N/A"),
        ("whole milk\n" * 500 + "whole milk,tea\n", "later ones ','"),
        ("a\tb:3:1\t2\n", "SPMF lines"),
        ("@relation shop\n@attribute tea {y,n}\n@attribute jam {y,n}\n@DATA\ny n\n", "ARFF"),
    ],
)
def test_what_is_not_baskets_is_refused(text, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        baskets(text)


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("@ITEM=tea=Tea\ntea,jam\n#2 pencil,tea\n% milk\n", "skipped 2 lines starting with #"),
        ('"tea",jam\n#2 pencil,tea\n', "skipped 1 line starting with #"),
        (KEPT["numbered"], "first column"),
        (KEPT["headings"], "first row"),
        (KEPT["under a title"], "1 row at the top for a title"),
        (KEPT["among others"], "no items from 'Who', 'Paid'"),
    ],
)
def test_the_summary_says_what_was_not_taken_for_items(text, remark):
    assert remark in lucrum.mine(lucrum.read(io.StringIO(text), layout="baskets"), length=1).summary()


@pytest.mark.parametrize("way", ["plain", "numbered", "headings"])
def test_a_workbook(tmp_path, way):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_numbers": True}) as book:
        for sheet in (book.add_worksheet(), book.add_worksheet()):
            for number, line in enumerate(KEPT[way].splitlines()):
                sheet.write_row(number + 1, 1, line.split(","))
    assert read_rows(tmp_path / "a.xlsx", layout="baskets", sheet=[1, 2]) == ROWS * 2
    with pytest.raises(lucrum.InputError, match="named twice"):
        lucrum.read(tmp_path / "a.xlsx", layout="baskets", sheet=[1, 1])


def test_frames(tmp_path):
    PADDED.rename(columns=str).set_axis([7, 9, 8]).to_parquet(tmp_path / "a.parquet")
    lists = pl.DataFrame({"who": ["a", "b", "c"], "bought": BASKETS})
    for source in (PADDED, PADDED.rename_axis("customer"), lists, lists.lazy(), tmp_path / "a.parquet"):
        assert read_rows(source, layout="baskets") == ROWS
    assert read_rows(pd.DataFrame([[7, 8], [8, None]]), layout="baskets") == [{7: 1, 8: 1}, {8: 1}]


def test_lists():
    for source in (BASKETS, iter(BASKETS), PADDED.to_numpy(), pd.Series(BASKETS), pl.Series(BASKETS)):
        assert read_rows(source, layout="baskets") == ROWS
    with pytest.raises(lucrum.InputError, match="not a dict"):
        lucrum.read(ROWS, layout="baskets")


def test_integer_ids_need_no_polars(tmp_path):
    files = [save(tmp_path, "@ITEM=1=Tea\n1 2:3.5:1.5 2\n", "a.txt"), save(tmp_path, "1 2 1\n3\n", "b.dat")]
    script = "import lucrum, sys; print([len(lucrum.read(file)) for file in sys.argv[1:]], 'polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, *files], text=True) == "[1, 2] False\n"
