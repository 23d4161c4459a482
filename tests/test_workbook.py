"""The workbook of each verb, and the writer of any frame."""

import io
import re
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from named_results import AWKWARD, all_subsets, labelled, singles

import lucrum
from lucrum.io.writers import xlsx

SHOP = Path(__file__).parent.parent / "examples" / "shop.csv"


@pytest.fixture(scope="module")
def shop():
    return lucrum.read(SHOP)


@pytest.fixture
def saved(tmp_path):
    """Writes a result, and gives its sheets by name."""

    def save(found):
        found.write(tmp_path / "out.xlsx")
        return pl.read_excel(tmp_path / "out.xlsx", sheet_id=0, raise_if_empty=False, drop_empty_cols=False)

    return save


def part(path, name="worksheets/sheet1"):
    with zipfile.ZipFile(path) as book:
        return book.read(f"xl/{name}.xml").decode()


def test_bundles_have_names_first_then_the_measures(saved, shop, tmp_path):
    found = lucrum.bundles(shop, length=2)
    sheets = saved(found)
    sheet = sheets["Bundles"]
    assert list(sheets) == ["Bundles", "What the columns mean", "About"]
    assert sheet.columns[:6] == ["Item 1", "Item 2", "Beyond chance", "Earned", "Orders", "Times chance"]
    for cells, row in zip(sheet.iter_rows(named=True), found, strict=True):
        items = [[cells[f"Item {place}{ending}"] for ending in (" earned", "", " ID")] for place in (1, 2)]
        assert items == sorted(map(list, zip(map(float, row.parts), row.labels, row.items, strict=True)), reverse=True)
        assert (cells["Earned"], cells["Orders"], cells["Customers"]) == (float(row.utility), row.support, row.buyers)
        assert cells["Beyond chance"] == pytest.approx(float(row.excess))
    assert f'<autoFilter ref="A1:{chr(64 + sheet.width)}{len(found) + 1}"' in part(tmp_path / "out.xlsx")
    assert 'xSplit="2" ySplit="1"' in part(tmp_path / "out.xlsx")
    assert {"0.0%", "#,##0.0"} <= set(re.split(r'["\];]', part(tmp_path / "out.xlsx", "styles")))


@pytest.mark.parametrize(
    ("ask", "first"),
    [
        (lambda data: lucrum.mine(data, top=5, length=2, min_bond=0.01, average=True), ["Item 1", "Item 2"]),
        (lambda data: lucrum.rules(data, max_length=2), ["Item 1", "Offer"]),
        (lambda data: lucrum.score(data, [["Teapot"], ["Teapot", "Unknown"]]), ["Item 1", "Item 2"]),
        (lambda data: lucrum.sequences(data, top=5, length=2, min_events=2), ["Purchase 1", "Purchase 2"]),
    ],
)
def test_every_verb_has_its_measures_explained(saved, shop, ask, first):
    found = ask(shop)
    sheet, meanings, _ = saved(found).values()
    assert (sheet.columns[:2], sheet.height) == (first, len(found))
    assert sheet["Earned"].to_list() == [float(row.utility) for row in found]
    measures = [title for title in sheet.columns if not re.match(r"Item \d|Purchase \d|Offer", title)]
    assert set(measures) <= set(meanings["Column"])
    assert len(next(iter(saved(found[:0]).values()))) == 0


def test_mined_rows_get_the_evidence_of_their_own_group(saved):
    data = lucrum.read(SHOP, by="Country", where="Quantity > 0")
    found = lucrum.mine(data, top=3, length=2)[::-1]
    sheets = saved(found)
    assert sheets["Itemsets"]["Group"].to_list() == [row.group for row in found]
    scores = {(row.group, row.items): row for row in lucrum.score(data, sorted({row.items for row in found}))}
    assert sheets["Itemsets"]["Times chance"].to_list() == pytest.approx([scores[row[:2]].affinity for row in found])
    assert sheets["Groups"]["Orders"].sum() == len(data)
    assert "Quantity > 0" in dict(sheets["About"].iter_rows())["Filters"]


def test_cautions(saved):
    baskets = [{"a": 90, "b": 30}, *[{"c": -2, "d": 1}] * 5, {"e": 50, "f": 50}, *[{"e": 1, "f": 1}] * 5]
    baskets += [{"g": 1, "h": 1}] * 200 + [{"i": 1, "j": 1}] * 30
    sheet = saved(lucrum.score(baskets, [list(pair) for pair in ("ab", "cd", "ef", "gh", "ij", "aj")]))["Scores"]
    expected = ["Only 1 order", "Loses money", "One order brings 91%", "Could be chance", None, "In no order"]
    assert sheet["Caution"].to_list() == expected


def test_names_and_ids_stay_text(saved, tmp_path):
    assert saved(singles([*AWKWARD, "_x0041_"]))["Itemsets"]["Item 1"].to_list() == [*AWKWARD, "_x0041_"]
    assert not any(tag in part(tmp_path / "out.xlsx") for tag in ("<f>", "<hyperlink", "\x1b"))
    row = saved(labelled())["Itemsets"].select("Item 1", "Item 2", "Item 1 ID", "Item 2 ID", "Earned").row(0)
    assert row == ("Pot", "Tea, green", "7", "007", 1204.05)
    row = saved(lucrum.mine([{4006381333931: 2**62 + 1}]))["Itemsets"].select("Item 1", "Earned").row(0)
    assert row == ("4006381333931", str(2**62 + 1))


def test_a_long_itemset_leaves_the_measures_in_sight(saved):
    columns = saved(all_subsets(40, length=40))["Itemsets"].columns
    assert columns.index("Earned") < 10
    assert {f"Item {place}" for place in range(1, 41)} <= set(columns)


def test_score_reads_the_itemsets_back(tmp_path, shop):
    awkward = [dict.fromkeys(AWKWARD, 1)]
    numbered = [{7: 1, 4006381333931: 2, 2**62: 3}]
    for data, found in [
        (shop, lucrum.bundles(shop)),
        *((data, lucrum.mine(data, max_length=2)) for data in (awkward, numbered)),
    ]:
        found.write(tmp_path / "out.xlsx")
        scores = lucrum.score(data, tmp_path / "out.xlsx")
        assert [(row.items, row.utility) for row in scores] == [(row.items, row.utility) for row in found]


def test_score_reads_a_sheet_that_was_edited_and_saved_as_csv(saved, shop, tmp_path):
    found = lucrum.rules(shop, max_length=2, top=2)
    added = pl.DataFrame({"Item 1": ["Teapot"], "Offer": ["Matcha"]})
    pl.concat([saved(found)["Rules"][1], added], how="diagonal").write_csv(tmp_path / "edited.csv")
    expected = [{*found[1].antecedent_labels, found[1].consequent_label}, {"Teapot", "Matcha"}]
    assert [set(row.labels) for row in lucrum.score(shop, tmp_path / "edited.csv")] == expected

    saved(lucrum.sequences(shop, top=2, length=2))
    with pytest.raises(lucrum.InputError, match="holds sequences"):
        lucrum.score(shop, tmp_path / "out.xlsx")


def test_what_does_not_fit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(lucrum.OutputError, match="cell holds only 32,767 characters"):
        singles(["\N{TEAPOT}" * 16_384]).write(tmp_path / "out.xlsx")
    with pytest.raises(lucrum.OutputError, match="sheet holds only 16,384 columns"):
        all_subsets(9000, length=9000).write(tmp_path / "out.xlsx")
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 7)
    with pytest.raises(lucrum.OutputError, match="sheet holds only 6 rows"):
        all_subsets(3).write(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_any_frame_is_written_without_loss():
    frame = pl.DataFrame(
        {
            "whole": [10**15 - 1, 10**15 + 1],
            "exact": [Decimal("0.25"), Decimal("-12345678901234.56")],
            "float": [0.25, float("inf")],
            "date": [date(2026, 3, 1), date(1850, 3, 1)],
            "list": [["a + b", "c"], None],
        }
    )
    stream = io.BytesIO()
    xlsx.write_workbook([xlsx.Sheet("Any", [frame[:1], frame[1:]])], stream)
    assert pl.read_excel(stream.getvalue(), infer_schema_length=0).rows() == [
        ("999999999999999", "0.25", "0.25", "2026-03-01 00:00:00", '"a + b" + c'),
        ("1000000000000001", "-12345678901234.56", "inf", "1850-03-01", None),
    ]
    texts = re.findall(r'<c r="(\w[23])"[^>]* t="inlineStr"', part(stream))
    assert texts == ["E2", "A3", "B3", "C3", "D3"]


def test_groups_of_sequences_count_customers_and_only_what_those_bought(saved):
    days = [date(2026, 1, day) for day in (1, 2, 3, 1)]
    lines = {"order": range(5), "item": "a", "utility": [1, 2, 4, 8, 16], "store": list("xxxyy")}
    sales = pl.DataFrame(lines | {"customer": [7, 7, None, 7, 8], "date": [*days, None]})
    found = lucrum.sequences(lucrum.read(sales, by="store", customer="customer", date="date"))
    assert saved(found)["Groups"]["Group", "Customers", "Earned in all"].rows() == [("x", 1, 3), ("y", 1, 8)]
    assert "from 1 customer in 2 groups" in found.summary()
