"""Files as people save them give the same transactions, or an error that names the cause."""

import gzip
import io
import json
import sys
from fractions import Fraction

import pandas as pd
import polars as pl
import pytest
from tables import EXPECTED, LABELS, SALES, read_rows, rows_of, save

import lucrum
from lucrum.io.tables import delimited, json_lines

HEADER, *LINES = SALES.splitlines(keepends=True)
FRAME = pl.read_csv(SALES.encode(), schema_overrides={"Item": pl.String})
EUROPEAN = FRAME.write_csv(separator=";", decimal_comma=True)

SAVED = {
    "clean": SALES,
    "tabs": FRAME.write_csv(separator="\t"),
    "all quoted": FRAME.write_csv(quote_style="always"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250,75", "1.250,75").replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1250,75", "1\u202f250,75 €"),
    "thousands commas": SALES.replace("1250.75", '"$1,250.75"').replace("1200", '"1,200"'),
    "brackets": SALES.replace("-1", "(1)"),
    "trailing minus": SALES.replace("-1", "1-"),
    "typographic minus": SALES.replace("-1", "\u22121"),
    "percent": SALES.replace("0.1", "10%"),
    "exponents": SALES.replace("1200", "1.2E+03"),
    "cp1252": SALES.replace("3.50", "£3.50").encode("cp1252"),
    "utf-16": SALES.encode("utf-16"),
    "byte-order mark": SALES.encode("utf-8-sig"),
    "decomposed accents": SALES.replace("è", "e\u0300", 1),
    "crlf": SALES.replace("\n", "\r\n"),
    "cr": SALES.replace("\n", "\r"),
    "no last line end": SALES.rstrip(),
    "gzip": gzip.compress(SALES.encode()),
    "titles": "Sales report: March\nProduct,all\n\n" + SALES,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": SALES.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": HEADER + "".join(LINES).replace("\n", ",,\n"),
    "padding": SALES.replace(",", " , ").replace("Tea ,  green", "Tea, green"),
    "space before a quote": SALES.replace(",007", ', "007"'),
    "header case": HEADER.upper() + "".join(LINES),
    "totals and notes": SALES + "Total,,,1202,\n,Prices exclude VAT,,,\n",
    "json lines": "".join(json.dumps(row) + "\n\n" for row in FRAME.to_dicts()),
}


@pytest.fixture(params=[(48, 0), (1 << 20, 0), (1 << 20, 100)], ids=["many blocks", "one block", "few lines"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", request.param[0])
    monkeypatch.setattr(delimited, "FEW_ROWS", request.param[1])


@pytest.mark.parametrize("few_rows", [0, 100], ids=["Polars", "Python"])
@pytest.mark.parametrize("kind", SAVED)
def test_a_saved_file_reads_like_the_clean_one(tmp_path, monkeypatch, kind, few_rows):
    monkeypatch.setattr(delimited, "FEW_ROWS", few_rows)
    dataset = lucrum.read(save(tmp_path, SAVED[kind], "sales.txt")).dataset
    assert rows_of(dataset) == EXPECTED
    assert dataset.catalog.labels.to_list() == LABELS
    assert dataset.origin.skipped_lines == 2 * (kind == "totals and notes")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (",B2,x,1,2", "no transaction in column 'Order'"),
        ("9,B2,x,,2", "no number in column 'Quantity'"),
        ("9,B2,x,1", "no number in column 'Price'"),
        ("9,B2,x,1,NaN", "'NaN' in column 'Price'"),
        ("9,B2,x,1,inf", "'inf' in column 'Price' is not a number"),
        ("9,B2,x,1,about 2", "'about 2' in column 'Price' is not a number"),
        ("9,B2,x,1,1e30", "past what 64 bits hold"),
        ('9,B2,x,1,"2,5"', "does not fit the decimal mark"),
        ("9,B2,cups, large,1,2", "6 cells under a header of 5"),
        ('9,B2,"x,1,2\n9,A1,"y",1,2', "a quote opens here"),
        ('9,B2,"x,1,2\n9,A1," ",1,2\n9,A1,5",1,2', "a quote opens here"),
        ('9,B2,"x,1,2', "a quote opens here"),
        ("9,4.00638E+12,x,1,2", "lost digits"),
    ],
)
@pytest.mark.usefixtures("blocks")
def test_a_bad_line_is_named_by_its_true_number(tmp_path, line, complaint):
    text = "Title\n\n" + SALES.replace("Tea, green", "Tea,\ngreen") + "\nTotal,,,,\n" + line + "\n"
    with pytest.raises(lucrum.InputError, match=rf"sales.csv, line 11: .*{complaint}"):
        lucrum.read(save(tmp_path, text))


@pytest.mark.usefixtures("blocks")
def test_stray_quotes_lose_no_lines(tmp_path):
    path = save(tmp_path, 'order,item,note,amount\n1,a,5" disk,1\n1,b,x,2\n2,c,7" disk,3\n2,d,"two\n\nlines",4\n')
    assert read_rows(path) == [{"a": 1, "b": 2}, {"c": 3, "d": 4}]


@pytest.mark.parametrize("text", ["order;item;amount\n1;a;1.234\n", 'order,item,amount\n1,a,"1,234"\n'])
def test_a_number_with_two_readings_needs_the_option(tmp_path, text):
    path = save(tmp_path, text)
    with pytest.raises(lucrum.InputError, match=r'line 2: .*`decimal=","`'):
        lucrum.read(path)
    assert {float(read_rows(path, decimal=mark)[0]["a"]) for mark in ".,"} == {1.234, 1234}


@pytest.mark.slow
def test_an_accent_far_down_a_windows_file(tmp_path):
    text = "order,item,amount\n" + "1,a,1\n" * 800_000 + "2,Café,3\n"
    assert read_rows(save(tmp_path, text.encode("cp1252"))) == [{"a": 800_000}, {"Café": 3}]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", HEADER, "no transactions"),
        ("a.csv.gz", gzip.compress(SALES.encode())[:-20], "cut short"),
        ("a.csv", SALES.replace("è", "e").replace("û", "u").replace("é", "e").encode("utf-16-le"), "UTF-16"),
        ("a.parquet", "PAR1 and no more", "cannot be read as Parquet"),
        ("a.xlsx", "PK\x03\x04", "cannot be read as a workbook"),
        ("a.jsonl", '{"order": 1, "item": 2, "amount": 3}\n\n{"order": \n', "line 3: not a JSON object"),
        ("a.jsonl", '{"order": 1, "item": 2, "amount": 3}\n\n{"order": 1, "item": 3}\n', "line 3: no number"),
        ("a.csv", "order,item,amount,Amount\n1,a,2,3\n", "leave the utility open"),
        ("a.csv", "order,item,amount,amount\n1,a,2,3\n", "2 columns are called"),
    ],
)
def test_a_broken_file_says_what_is_wrong(tmp_path, name, content, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        lucrum.read(save(tmp_path, content, name))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('order,item,amount,vat\n"1","Pizza 12"","2","20"\n"1","cola","1","20"\n', [{'Pizza 12"': 2, "cola": 1}]),
        ('order,item,note,amount,vat\n"1","a 12"","b 3"","4","20"\n', [{'a 12"': 4}]),
        ('order,item,amount\n1,"Pizza 12\\"",2\n1,"Big" mug,1\n', [{'Pizza 12"': 2, '"Big" mug': 1}]),
        (
            'order\titem\tamount\n1\t"Big mug\t5\n1\tcup\t6\n2\truler 12"\t7\n3\t"pen\t1\n',
            [{'"Big mug': 5, "cup": 6}, {'ruler 12"': 7}, {'"pen': 1}],
        ),
        ('order\titem\tsize\tamount\tvat\n1\t"Big\t12"\t5\t20\n', [{'"Big': 5}]),
        ('order\titem\tamount\n1\t"a\tb\nc"\t5\n', [{"a\tb\nc": 5}]),
        ('order,item,amount,note\n1,a,5,"one\nb, c, d, e"\n', [{"a": 5}]),
        *((f"order{mark}item{mark}amount\n1{mark}tea{mark}2\n", [{"tea": 2}]) for mark in "^~|\x01"),
        ("transaction\titem\tutility\n1\ta\t1.250\n", [{"a": 1.25}]),
    ],
)
@pytest.mark.usefixtures("blocks")
def test_quotes_and_separators_as_programs_write_them(tmp_path, text, expected):
    assert read_rows(save(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('order,item,amount\n1,"Big mug,5\n1,cup,6\n2,ruler 12",7\n', "line 2: a quote opens"),
        ("order,item,qty,price,vat\n1,a,5,2,0\norder,item,vat,qty,price\n2,c,0,7,3\n", "line 3: a second header"),
        ("order,item,qty,price,vat\n1,a,5,2,0\nSHOP,ORDER,ITEM,QTY,PRICE\n2,3,0,7,3\n", "line 3: a second header"),
    ],
)
@pytest.mark.usefixtures("blocks")
def test_lines_that_would_be_misread_are_refused(tmp_path, text, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        lucrum.read(save(tmp_path, text))


@pytest.mark.parametrize("text", ["09:00,1,tea,2.5\n09:05,1,jam,0.5\n", "09:00;1;tea;2,5\n09:05;1;jam;0,5\n"])
def test_no_header(tmp_path, text):
    columns = {"transaction": "column_2", "item": "column_3", "utility": "column_4"}
    assert read_rows(save(tmp_path, text), header=False, **columns) == [{"tea": 2.5, "jam": 0.5}]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Smørrebrød Crème"),
        ("cp1251", "Чай Молоко Хлеб Сыр"),
        ("cp932", "お茶 牛乳 食パン"),
        ("utf-8", "ÀÉÎ ★™®"),
    ],
)
def test_an_encoding_is_recognised(tmp_path, encoding, names):
    text = "order,item,amount\n" + "".join(f"1,{name},1\n" for name in names.split())
    assert read_rows(save(tmp_path, text.encode(encoding))) == [dict.fromkeys(names.split(), 1)]


def test_a_true_number_in_json_is_not_parsed_again(tmp_path):
    text = '{"order": 1, "item": 7.0, "amount": 1.234}\n{"order": 1, "item": "b\\": 1.5}", "amount": "2,5"}\n'
    path = save(tmp_path, text, "a.jsonl")
    assert read_rows(path) == read_rows(path, decimal=",") == [{"7": Fraction("1.234"), 'b": 1.5}': 2.5}]


def test_parquet_from_pandas(tmp_path):
    pd.DataFrame({"tea": [1, 2], "cup": [3, 0]}, index=[7, 4]).to_parquet(tmp_path / "wide.parquet")
    assert read_rows(tmp_path / "wide.parquet", layout="wide") == [{"tea": 1, "cup": 3}, {"tea": 2}]
    frame = pd.DataFrame({"order": [1], "item": [7], "amount": [1.5], "at": pd.Timestamp("2024-01-02 04:30+05:30")})
    frame.to_parquet(tmp_path / "long.parquet")
    for source in (frame, tmp_path / "long.parquet"):
        assert read_rows(source) == read_rows(source, where="at = '2024-01-02'") == [{7: 1.5}]


@pytest.mark.slow
def test_a_dask_frame_reads_as_its_pandas_frame():
    import dask.dataframe as dd

    frame = FRAME.to_pandas().set_index("Order")
    assert read_rows(dd.from_pandas(frame, npartitions=2)) == read_rows(frame) == EXPECTED


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("a.txt", {name: "x"}) for name in ("customer", "date", "by", "level", "item_separator")),
        *((name, options) for name in ("a.txt", "a.csv") for options in ({"sheet": 1}, {"table": "x"})),
        ("a.txt", {"header": False}),
        ("a.parquet", {"header": False}),
        ("a.csv", {"prices_sheet": 1}),
        *(("a.csv", {name: []}) for name in ("header", "sheet", "period", "where", "separator", "item_separator")),
    ],
)
def test_no_option_is_ignored(tmp_path, name, options):
    save(tmp_path, "1:2:2", "a.txt")
    FRAME.write_csv(tmp_path / "a.csv")
    FRAME.write_parquet(tmp_path / "a.parquet")
    with pytest.raises(lucrum.QueryError) as caught:
        lucrum.read(tmp_path / name, **options)
    assert set(options) <= set(caught.value.options)


def test_an_order_split_across_files_is_one_order(tmp_path):
    first = save(tmp_path, HEADER + LINES[0] + LINES[2], "a [1]/one.csv")
    FRAME[[1, 3]].write_parquet(tmp_path / "a [1]/two.parquet")
    save(tmp_path, "", "a [1]/_SUCCESS")
    assert read_rows(first.parent) == read_rows(f"{tmp_path}/*/*.*") == EXPECTED
    assert len(lucrum.read(first.parent).dataset.origin.files) == 2


def test_files_that_do_not_belong_together(tmp_path):
    save(tmp_path, "order,item,sales\n1,a,2\n", "one.csv")
    save(tmp_path, "order,item,profit\n1,a,2\n", "two.csv")
    with pytest.raises(lucrum.InputError, match="differ in their amounts"):
        lucrum.read(tmp_path)
    save(tmp_path, "1:2:2\n", "three.txt")
    with pytest.raises(lucrum.InputError, match="differ in layout"):
        lucrum.read(tmp_path)
    with pytest.raises(lucrum.InputError, match="no such file"):
        lucrum.read(tmp_path / "*.parquet")


@pytest.mark.parametrize("kind", ["clean", "gzip", "json lines"])
def test_standard_input(monkeypatch, kind):
    content = SAVED[kind] if kind == "gzip" else SAVED[kind].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read_rows("-") == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.txt", "# note, with: marks\n1 2:5:2 3\n", {}, [{1: 2, 2: 3}]),
        ("a.csv", "1\t2:5:2\t3\n", {}, [{1: 2, 2: 3}]),
        ("a.txt", "1:10:10\n", {}, [{1: 10}]),
        ("a.dat", "1 2\n3\n", {}, [{1: 1, 2: 1}, {3: 1}]),
        ("a.csv", "whole milk,tea\ntea,,\n", {"layout": "baskets"}, [{"whole milk": 1, "tea": 1}, {"tea": 1}]),
        ("a.txt", "whole milk;tea\n", {"layout": "baskets", "separator": ";"}, [{"whole milk": 1, "tea": 1}]),
        ("a.txt", "Printed 10:30:15\norder\titem\tamount\n1\t2\t3\n", {}, [{2: 3}]),
        ("a.xls", "order\titem\tamount\n1\t2\t3\n", {}, [{2: 3}]),
        ("a", "Bon;Ware;Wert\n1;2;3,5\n", {"transaction": "bon", "item": "ware", "utility": "wert*2"}, [{2: 7}]),
    ],
)
def test_layouts_are_told_apart(tmp_path, name, text, options, expected):
    assert read_rows(save(tmp_path, text, name), **options) == expected


def test_baskets_with_commas_are_told_how_to_be_read(tmp_path):
    with pytest.raises(lucrum.InputError, match='layout="baskets"'):
        lucrum.read(save(tmp_path, "tea,jam\n" * 60 + "tea,jam,bun\n"))


def test_running_out_of_memory_is_one_line_about_reading():
    def rows():
        yield {"tea": 1}
        raise MemoryError

    with pytest.raises(lucrum.LimitError, match="not enough memory to read") as caught:
        lucrum.read(rows())
    assert set(caught.value.options) == {"where", "client"}


def test_a_table_with_unknown_headers_is_not_taken_for_baskets(tmp_path):
    with pytest.raises(
        lucrum.InputError, match="no transaction, item or utility column found among 'Bon', 'Ware', 'Wert'"
    ):
        lucrum.read(save(tmp_path, "Bon\tWare\tWert\n1\t2\t3\n", "a.txt"))


@pytest.mark.parametrize(
    "text", ["order item amount\n1 tea 2.5\n", "order,item,amount\n-----,----,------\n1,tea,2.5\n(1 row affected)\n"]
)
def test_tables_as_programs_print_them(text):
    assert read_rows(io.StringIO(text)) == [{"tea": 2.5}]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1,jam,9\norder,item,amount\n2,tea,3\n", "row 1: this looks like data"),
        ("order,item,sales\n1,jam,9\norder,item,profit\n2,tea,3\n", "line 3: a second header has other columns"),
    ],
)
def test_rows_that_the_header_does_not_describe_are_refused(text, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        lucrum.read(io.StringIO(text))


@pytest.mark.parametrize("key", ["quantity", "Units Sold", "unit_cost", "Cost (EUR)", "currency"])
def test_a_json_key_that_decides_totals_is_not_missed_for_coming_late(key, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", 100)
    line = '{"order": 1, "item": "a", "price": 2}\n'
    path = save(tmp_path, line * 9 + line.replace("}", f', "{key}": 3}}'), "a.jsonl")
    with pytest.raises(lucrum.InputError, match="line 10: the first lines have no key"):
        lucrum.read(path)
    assert read_rows(path, utility="price") == [{"a": 20}]
    path.write_text(line * 9 + line.replace("}", f', "extra": {{"{key}": 3}}}}'))
    assert read_rows(path) == [{"a": 20}]
