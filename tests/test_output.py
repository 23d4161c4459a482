import csv
import gzip
import json
import os
import random
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from named_results import AWKWARD, all_subsets, labelled, singles

import lucrum
from lucrum.display.terminal import table_text
from lucrum.io.files.replacing import replacing
from lucrum.io.writers import columns
from lucrum.io.writers.formats import FORMATS


def text_of(found, folder, format):
    found.write(folder / "out", format)
    return (folder / "out").read_text(encoding="utf-8")


def test_table_shows_labels_and_exact_amounts(tmp_path):
    assert text_of(labelled(), tmp_path, None).splitlines() == [
        " utility  support  length   share  items",
        "1,204.05        2       2  100.0%  Tea, green (007) + Pot (7)",
        "1,199.70        3       1   99.6%  Pot (7)",
        "    0.35        2       1    0.0%  Tea, green (007)",
    ]


@pytest.mark.parametrize("seed", range(30))
def test_table_aligns_numbers_of_any_size(seed, tmp_path):
    rng = random.Random(seed)
    decimals, digits = rng.choice([0, 0, 1, 2, 5]), rng.randint(1, 17)
    units = [rng.choice([1, 1, -1]) * rng.randint(0, 10 ** rng.randint(1, digits)) for _ in range(9)]
    found = lucrum.mine([{item: Decimal(unit).scaleb(-decimals)} for item, unit in enumerate(units)])
    header, *lines = text_of(found, tmp_path, "table").splitlines()
    width = header.index("utility") + len("utility")
    assert [line[:width] for line in lines] == [f"{Decimal(row.utility):,f}".rjust(width) for row in found]
    assert [line[header.index("items") :] for line in lines] == [str(row.items[0]) for row in found]


def test_table_shows_control_characters_as_escapes(tmp_path):
    lines = text_of(singles(), tmp_path, "table").splitlines()
    shown = [line[lines[0].index("items") :] for line in lines[1:]]
    changed = {"two\nlines": r"two\nlines", "\x1b[31mred\x9b0m": r"\x1b[31mred\x9b0m", "a + b": '"a + b"'}
    assert shown == [changed.get(name, name) for name in AWKWARD]


def test_names_that_come_first_are_padded_and_wrapped():
    rows = [{"A very long name of a teapot for six": 1234.567, "Cup": 1}, {"緑茶": 5}]
    answer = replace(lucrum.mine(rows, closed=True).answer, headings={"items": "Bundle", "utility": "Worth"})
    assert "".join(table_text(answer, 9, width=30)).splitlines() == [
        "Bundle                   Worth",
        "A very long name of   1,235.57",
        "  a teapot for six",
        "+ Cup",
        "緑茶                      5.00",
    ]


def test_csv_keeps_names_as_text(tmp_path):
    lines = text_of(singles(), tmp_path, "csv").splitlines()
    assert all(line.isprintable() for line in lines)
    assert [json.loads(row["items"]) for row in csv.DictReader(lines)] == [[name] for name in AWKWARD]


def test_jsonl_has_names_unchanged_and_utilities_as_numbers(tmp_path):
    rows = map(json.loads, text_of(singles(), tmp_path, "jsonl").splitlines())
    assert [row["items"] for row in rows] == [[name] for name in AWKWARD]
    assert json.loads(text_of(labelled(top=1), tmp_path, "jsonl"), parse_float=Decimal) == {
        "items": ["007", "7"],
        "utility": Decimal("1204.05"),
        "support": 2,
        "length": 2,
        "share": 1,
        "labels": ["Tea, green", "Pot"],
    }


@pytest.mark.parametrize("format", ["table", "csv", "jsonl"])
def test_chunks_do_not_show_in_text(format, tmp_path, monkeypatch):
    whole = text_of(all_subsets(9), tmp_path, format)
    monkeypatch.setattr(columns, "CHUNK_ITEMS", 40)
    assert text_of(all_subsets(9), tmp_path, format) == whole
    assert whole.count("\n") == 511 + (format != "jsonl")


def test_parquet_holds_the_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "CHUNK_ITEMS", 40)
    for found in (all_subsets(9), labelled(), labelled(min_utility=5000)):
        found.write(tmp_path / "out.parquet")
        written = pl.read_parquet(tmp_path / "out.parquet")
        assert (written.schema, written.rows()) == (found.to_polars().schema, found.to_polars().rows())


def test_ending_picks_the_format_and_compression(tmp_path):
    labelled(min_utility=5000).write(tmp_path / "OUT.CSV.GZ")
    assert gzip.decompress((tmp_path / "OUT.CSV.GZ").read_bytes()) == b"items,utility,support,length,share,labels\n"
    with pytest.raises(lucrum.OutputError, match="cannot tell a format"):
        labelled().write(tmp_path / "out.xls")


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    source = tmp_path / "data.txt"
    source.write_text("1:2:2\n")
    (tmp_path / "soft.txt").symlink_to(source)
    (tmp_path / "hard.txt").hardlink_to(source)
    data = lucrum.read(source)
    for name in ("data.txt", "soft.txt", "hard.txt"):
        for writer in (data, lucrum.mine(data)):
            with pytest.raises(lucrum.OutputError, match="is an input"):
                writer.write(tmp_path / name)
    assert source.read_text() == "1:2:2\n"


def test_a_link_and_the_mode_survive_replacing(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_an_interruption_leaves_the_old_file_alone(tmp_path):
    def interrupted():
        with replacing(tmp_path / "out.gz") as stream:
            stream.write(os.urandom(100_000))
            raise KeyboardInterrupt

    (tmp_path / "out.gz").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("items", [2, 12])
def test_a_full_disk_is_an_output_error(format, items):
    with pytest.raises(lucrum.OutputError, match=r"^cannot write /dev/full: No space left on device$"):
        all_subsets(items).write("/dev/full", format)


def test_columns_that_do_not_fit_a_terminal_go_on_in_further_tables():
    found = lucrum.mine([{"a long name " * 3: 123456, "another one " * 3: 654321}], length=2, explain=True)
    tables = "".join(table_text(found.answer, 9, width=80)).split("\n\n")
    assert max(len(line) for table in tables for line in table.splitlines()) <= 80
    headings = [table.splitlines()[0].split() for table in tables]
    assert all(own.pop() == "items" for own in headings)
    assert [name for own in headings for name in own] == [
        name for name in found.columns if name not in ("items", "log10_lift")
    ]
