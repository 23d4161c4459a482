"""Workbooks: no cell that Excel shows is taken for empty, and no damage or size ends the process."""

import io
import random
import struct
import zipfile
from datetime import date, datetime
from fractions import Fraction

import pytest
import xlsxwriter
import xlwt
from tables import read_rows, save

import lucrum

HEADER = ["order", "item", "amount"]
LINES = [HEADER, [1, "tea", 5], [1, "cup", 6]]
ROWS = [{"tea": 5, "cup": 6}]


def workbook(folder, change=None, **sheets):
    """An xlsx file. `change` is given its sheets."""
    with xlsxwriter.Workbook(folder / "a.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if change:
            change(*book.worksheets())
    return folder / "a.xlsx"


def old_workbook(rows, change=None):
    book, stream = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sales", cell_overwrite_ok=True)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(
                number, column, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd" if isinstance(cell, date) else "0")
            )
    if change:
        change(book, sheet)
    book.save(stream)
    return stream.getvalue()


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    return path


def test_titles_and_other_sheets(tmp_path):
    sales = [[], ["Report"], [], *([None, *row] for row in LINES), [], [None, "Total", None, 11]]
    path = workbook(tmp_path, Notes=[["Read me"]], Sales=sales, Empty=[])
    assert read_rows(path) == read_rows(path, sheet="sales") == read_rows(path, sheet=2) == ROWS
    with pytest.raises(lucrum.InputError, match="'Notes', 'Sales'"):
        lucrum.read(path, sheet="March")
    with pytest.raises(lucrum.InputError, match="empty"):
        lucrum.read(path, sheet="Empty")


def test_several_sheets_are_one_data_set_only_when_named(tmp_path):
    path = workbook(tmp_path, jan=LINES, feb=[[], ["amount", "order", "item"], [3, 2, "tea"], [1, 1, "tea"]])
    with pytest.raises(lucrum.InputError, match="any of 'jan', 'feb'") as caught:
        lucrum.read(path)
    assert read_rows(path, **caught.value.options) == [{"tea": 6, "cup": 6}, {"tea": 3}]
    with pytest.raises(lucrum.InputError, match="named twice"):
        lucrum.read(path, sheet=["jan", 1])


def test_a_bad_cell_is_named_by_sheet_and_row(tmp_path):
    path = workbook(tmp_path, May=LINES, June=[[], *LINES, [7, "x", "free"]])
    with pytest.raises(lucrum.InputError, match="sheet 'June', row 5: 'free'"):
        lucrum.read(path, sheet=["May", "June"])


def test_a_hidden_sheet_is_read_only_when_named(tmp_path):
    path = workbook(tmp_path, lambda _, old: old.hide(), Now=[["Bon", "item", "amount"], [1, "jam", 5]], Old=LINES)
    with pytest.raises(lucrum.InputError, match="Bon"):
        lucrum.read(path)
    assert read_rows(path, transaction="Bon") == [{"jam": 5}]
    assert read_rows(path, sheet="Old") == ROWS


def test_numbers_beside_text_keep_their_digits(tmp_path):
    rows = [HEADER, [1, 4006381333931, 1.25e-7], [1, "007", "2,5"], [1, 7, 1.234]]
    expected = [{"4006381333931": Fraction("1.25e-7"), "007": 2.5, "7": Fraction("1.234")}]
    for path in (workbook(tmp_path, Sales=rows), save(tmp_path, old_workbook(rows), "a.xls")):
        assert read_rows(path) == read_rows(path, decimal=",") == expected


def test_dates_with_and_without_times(tmp_path):
    rows = [[*HEADER, "day"], [1, "tea", 5, date(2024, 1, 31)], [2, "cup", 6, datetime(2024, 2, 1, 9, 30)]]
    for path in (workbook(tmp_path, Sales=rows), save(tmp_path, old_workbook(rows), "a.xls")):
        assert read_rows(path, where="day >= '2024-02-01'") == [{"cup": 6}]


def test_an_error_cell_is_not_empty(tmp_path):
    rows = [[*HEADER, "discount"], [1, "tea", 5, 0.5], [1, "cup", 6]]
    new = workbook(tmp_path, lambda sheet: sheet.write_formula("D3", "=1/0", None, "#DIV/0!"), Sales=rows)
    old = save(tmp_path, old_workbook(rows, lambda _, sheet: sheet.row(2).set_cell_error(3, "#DIV/0!")), "a.xls")
    for path in (new, old):
        with pytest.raises(lucrum.InputError, match="row 3: '#DIV/0!'"):
            lucrum.read(path, utility="amount * (1 - COALESCE(discount, 0))")
        assert read_rows(path, utility="amount") == ROWS


def test_merged_cells_hold_for_each_row_unless_they_are_amounts(tmp_path):
    rows = [[*HEADER, "country", "paid"], [None, "tea", 5], [None, "cup", 6], [2, "jam", 7, "Spain", 7]]
    merges = [(0, 1), (3, "France"), (4, 11)]
    new = workbook(tmp_path, lambda sheet: [sheet.merge_range(1, at, 2, at, cell) for at, cell in merges], Sales=rows)
    old = old_workbook(rows, lambda _, sheet: [sheet.write_merge(1, 2, at, at, cell) for at, cell in merges])
    for path in (new, save(tmp_path, old, "a.xls")):
        assert read_rows(path, utility="amount", where="country = 'France'") == ROWS
        for utility in ("paid", "paid * 2"):
            with pytest.raises(lucrum.InputError, match="row 2: column 'paid' has merged cells"):
                lucrum.read(path, utility=utility)


@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v></v>", b"<v/>", b"<v />", b""])
def test_a_formula_with_no_stored_value_is_refused(tmp_path, stored):
    rows = [[*HEADER, "rebate"], [1, "tea", 5, 1], [1, "cup", 6, "=C3/2"]]
    path = rewritten(workbook(tmp_path, Sales=rows), b"</f><v>0</v>", b"</f>" + stored)
    if b"0" not in stored:
        rewritten(path, b'fullCalcOnLoad="1"', b"")
    with pytest.raises(lucrum.InputError, match="row 3: a formula in column 'rebate' has no stored value"):
        lucrum.read(path, utility="amount - COALESCE(rebate, 0)")
    assert read_rows(path, utility="amount") == ROWS


def test_a_formula_gives_its_stored_value(tmp_path):
    path = workbook(tmp_path, lambda sheet: sheet.write_formula("C3", "=2*3", None, 6), Sales=LINES)
    assert read_rows(path) == ROWS
    rewritten(rewritten(path, b"<v>6</v>", b"<v>0</v>"), b'fullCalcOnLoad="1"', b"")
    assert read_rows(path) == [{"tea": 5, "cup": 0}]


@pytest.mark.slow
def test_the_extent_of_a_sheet_is_checked_before_it_is_loaded(tmp_path):
    path = workbook(tmp_path, lambda sheet: sheet.write("XFD1048576", "x"), Sales=LINES)
    with pytest.raises(lucrum.LimitError, match="row 1,048,576 and column 16,384"):
        lucrum.read(rewritten(path, b'ref="A1:XFD1048576"', b'ref="A1"'))
    rewritten(path, b'<c r="XFD1048576" t="s"><v>5</v></c>', b'<c r="XFD1048576" s="0"/>')  # formatted, and empty
    assert read_rows(path) == ROWS


def ods(rows):
    manifest = '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"/>'
    content = f'<office:spreadsheet><table:table table:name="Sales">{rows}</table:table></office:spreadsheet>'
    mime = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mime, "META-INF/manifest.xml": manifest, "content.xml": content})


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return io.BytesIO(stream.getvalue())


def test_the_extent_of_ods_and_xlsb_is_checked_too():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in LINES)
    gap = '<table:table-cell table:number-columns-repeated="999"/>'
    empty = f'<table:table-row table:number-rows-repeated="99996">{gap}</table:table-row>'
    assert read_rows(ods(lines + empty)) == ROWS
    sheet = b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 99_999, 0, 999)
    xlsb = zipped({"[Content_Types].xml": "", "xl/worksheets/sheet1.bin": sheet})
    for far in (ods(f"{lines}{empty}<table:table-row>{gap}{cell('x')}</table:table-row>"), xlsb):
        with pytest.raises(lucrum.LimitError, match="row 100,000 and column 1,000"):
            lucrum.read(far)


def test_a_sheet_of_products_is_no_rival_but_more_sales_are(tmp_path):
    assert read_rows(workbook(tmp_path, Sales=LINES, Stock=[["item", "description", "price"], ["tea", "T", 1]])) == ROWS
    for more in ([["order", "item", "Betrag"], [2, "jam", 1]], [[2, "jam", 1], [3, "tea", 2]]):
        with pytest.raises(lucrum.InputError, match="any of 'Sales', 'More'"):
            lucrum.read(workbook(tmp_path, Sales=LINES, More=more))


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [([*LINES, [2, "jam", True]], "row 4: 'True'"), ([[2, "jam", 1], *LINES], "row 1: this looks like data")],
)
def test_what_would_change_the_total_is_refused(tmp_path, rows, complaint):
    with pytest.raises(lucrum.InputError, match=complaint):
        lucrum.read(workbook(tmp_path, Sales=rows))


def test_a_note_far_to_the_right_adds_one_column(tmp_path):
    assert read_rows(workbook(tmp_path, lambda sheet: sheet.write("XFD2", "x"), Sales=LINES)) == ROWS


def test_no_header(tmp_path):
    path = workbook(tmp_path, Sales=LINES[1:])
    assert read_rows(path, header=False, transaction="column_1", item="column_2", utility="column_3") == ROWS


def test_a_zip_archive_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "sales.zip", "w") as archive:
        archive.writestr("sales.csv", "order,item,amount")
    with pytest.raises(lucrum.InputError, match="unpack it"):
        lucrum.read(tmp_path / "sales.zip")


def test_an_xls_whose_sectors_form_a_circle():
    data = bytearray(old_workbook(LINES))
    entry = data.index("Workbook".encode("utf-16-le"))
    struct.pack_into("<ii", data, entry + 116, 0, 100)  # the workbook is in the small sectors, from sector 0
    struct.pack_into("<ii", data, data.index("Root Entry".encode("utf-16-le")) + 116, 0, 512 * 7)
    struct.pack_into("<ii", data, 60, 7, 1)  # their table is sector 7, in which each entry is 0
    data[512 * 8 : 512 * 9] = bytes(512)
    struct.pack_into("<i", data, 512 * 9 + 4 * 6, -2)  # the container of the small sectors ends before it
    with pytest.raises(lucrum.InputError, match="it is damaged"):
        lucrum.read(io.BytesIO(data))


def test_a_damaged_xls_gives_a_result_or_a_one_line_error():
    rng, whole, messages, results = random.Random(0), old_workbook(LINES), [], 0
    for _ in range(60):
        data = bytearray(whole[: rng.choice([None, None, None, rng.randrange(8, len(whole))])])
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(8, len(data))] = rng.choice([0, 1, 127, 255])
        try:
            results += bool(read_rows(io.BytesIO(data)))
        except lucrum.LucrumError as error:
            messages.append(str(error))
    assert min(results, len(messages)) >= 10
    assert all(message.isprintable() for message in messages)


def with_formats(kind, folder, amounts):
    """A workbook of one order, whose amounts are (number, format) pairs."""
    if kind == "xls":

        def change(_, sheet):
            for row, (amount, code) in enumerate(amounts, 1):
                sheet.write(row, 2, amount, xlwt.easyxf(num_format_str=code))

        (folder / "a.xls").write_bytes(old_workbook(LINES, change))
        return folder / "a.xls"
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        book.add_worksheet().write(0, 0, 1, book.add_format({"num_format": "[$CHF] 0"}))
        sheet.write_row(0, 0, HEADER)
        for row, (amount, code) in enumerate(amounts, 1):
            sheet.write_row(row, 0, LINES[row][:2])
            sheet.write(row, 2, amount, book.add_format({"num_format": code}))
    return folder / "a.xlsx"


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_currencies_that_only_number_formats_show_are_not_added_up(kind, tmp_path):
    path = with_formats(kind, tmp_path, [(1.234, '"$"#,##0.00'), (-6, r"#,##0.00\ [$€-407]")])
    with pytest.raises(lucrum.InputError, match=r"row 3: .*EUR.* another currency among amounts in USD"):
        lucrum.read(path)
    assert read_rows(path, where="item = 'tea'") == [{"tea": Fraction("1.234")}]
    assert read_rows(path, where="item = 'cup'") == [{"cup": -6}]


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
@pytest.mark.parametrize("other", ["[$£-809]#,##0.00", r"#,##0.00\ _€", "[$-409]0.00", "[Red]0.00", '0 "GBP"'])
def test_formats_of_one_currency_or_none_change_nothing(kind, other, tmp_path):
    assert read_rows(with_formats(kind, tmp_path, [(5, '"£"0.00'), (6, other)])) == ROWS
