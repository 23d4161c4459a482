import csv
import json
import random
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from flat_rows import dataset_of, rows_of

import lucrum
from lucrum.api.synthetic import generate_chunks
from lucrum.io.writers.export import export

ENDINGS = ["csv", "csv.gz", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"]
SALES = [{"007": 1530, "7": -5}, {"=1+1": 0, 'a,"b"\tc\nd': 250, "007": 1}]
NAMES = [
    *["Subtotal", "Total", "Grand total", "item", "transaction", "utility", "NULL", "NA", "007", "1.50", "-", "=A1"],
    *['12" pizza', '"Big mug', 'a\\"b', "a,b;c", "a\tb", "two\nlines", "#2 pencil", "a: b", "Crème", "お茶", '": 1.5}'],
]
LABELS = {"007": "@SUM(A1)", "7": "<b>Crème</b>", "=1+1": "https://example.org"}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "dataset", [dataset_of(SALES, 2, LABELS), dataset_of([{-1: 2**60 + 1, 4006381333931: 3}, {2**60 + 1: 2}])]
)
def test_sales_lines_read_back_as_the_same_data(dataset, ending, tmp_path):
    assert export([dataset], tmp_path / f"out.{ending}") == []
    back = lucrum.read(tmp_path / f"out.{ending}").dataset
    assert rows_of(back) == rows_of(dataset)
    assert dataset.catalog.labels is None or back.catalog.labels.to_list() == dataset.catalog.labels.to_list()


@pytest.mark.parametrize("ending", ["txt", "csv", "tsv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("rounds", [2, pytest.param(60, marks=pytest.mark.slow)])
def test_random_data_reads_back_the_same(ending, rounds, tmp_path):
    rng = random.Random(rounds)
    for _ in range(rounds):
        decimals, digits = rng.choice([0, 2, 3, 3, 7, 12, 18]), rng.choice([1, 4, 14, 15, 16, 17])
        ids = [*rng.sample(NAMES, 4), "tea"] if rng.random() < 0.8 else [-3, 0, 7, 1234, 2**62]
        rows = [
            {item: rng.randint(-(10**digits), 10**digits) for item in rng.sample(ids, rng.randint(1, 4))}
            for _ in range(rng.randint(1, 3))
        ]
        rows[0][ids[-1]] = 1
        labels = {item: rng.choice(NAMES) for item in ids} | {ids[-1]: "Tea"} if rng.random() < 0.5 else None
        dataset = dataset_of(rows, decimals, labels)
        export([dataset], tmp_path / f"out.{ending}")
        back = lucrum.read(tmp_path / f"out.{ending}").dataset
        assert rows_of(back) == rows_of(dataset)
        assert not back.origin.rounded
        assert not labels or back.catalog.labels.to_list() == dataset.catalog.labels.to_list()


@pytest.mark.parametrize("ending", ENDINGS)
def test_transactions_are_numbered_on_through_the_chunks(ending, tmp_path, monkeypatch):
    monkeypatch.setattr("lucrum.api.synthetic._CHUNK_ITEMS", 300)
    monkeypatch.setattr("lucrum.io.writers.columns.CHUNK_ITEMS", 70)
    export(generate_chunks(transactions=90), tmp_path / f"out.{ending}")
    assert rows_of(lucrum.read(tmp_path / f"out.{ending}").dataset) == rows_of(lucrum.generate(transactions=90).dataset)


def test_names_stay_text_and_utilities_numbers(tmp_path):
    for ending in ("csv", "jsonl", "xlsx"):
        export([dataset_of(SALES, 2, LABELS)], tmp_path / f"out.{ending}")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as lines:
        assert list(csv.reader(lines))[:4] == [
            ["transaction", "item", "utility", "label"],
            ["1", "007", "15.30", " @SUM(A1)"],
            ["1", "7", "-0.05", "<b>Crème</b>"],
            ["2", " =1+1", "0.00", "https://example.org"],
        ]
    line = json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[0], parse_float=Decimal)
    assert line == {"transaction": 1, "item": "007", "utility": Decimal("15.3"), "label": "@SUM(A1)"}
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet
    assert "<f>" not in sheet
    assert "hyperlink" not in sheet


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("out.pdf", [{1: 1}], "cannot tell a format"),
        ("out.parquet.gz", [{1: 1}], "drop the .gz"),
        ("out.xlsx", [{1: 1}] * 5, "sheet holds only"),
        ("out.xlsx", [{"x" * 40_000: 1}], "cell holds only"),
    ],
)
def test_what_cannot_be_written_is_refused_and_leaves_nothing(name, rows, message, tmp_path, monkeypatch):
    monkeypatch.setattr("lucrum.io.writers.xlsx.SHEET_ROWS", 5)
    with pytest.raises(lucrum.OutputError, match=message):
        export([dataset_of(rows)], tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("ending", ["txt", *ENDINGS])
def test_a_full_disk_is_one_clear_error(ending, tmp_path):
    (tmp_path / f"out.{ending}").symlink_to("/dev/full")
    with pytest.raises(lucrum.OutputError, match="No space left"):
        export(generate_chunks(transactions=1000), tmp_path / f"out.{ending}")


def test_notes_on_writing_are_lucrums_own_warnings(tmp_path):
    with pytest.warns(lucrum.LucrumWarning, match="numbered from 1"):
        lucrum.read([{"tea": 1}]).write(tmp_path / "a.txt")
