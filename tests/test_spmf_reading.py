import gzip
import io
import random
from decimal import ROUND_HALF_EVEN, Decimal
from functools import partial

import polars as pl
import pytest
from flat_rows import rows_of

import lucrum
from lucrum import InputError, LimitError, LucrumError, QueryError
from lucrum.io.files import blocks
from lucrum.io.files.blocks import cut_file
from lucrum.io.joining import agree, concatenate, conform
from lucrum.io.spmf.reader import read_spmf

CLEAN = "@ITEM=1=Crème brûlée\n@ITEM=20=Café = thé\n1 20 3:9:2 3 4\n3 1:5:-1 5\n20:7:7\n"
ROWS = [{1: 2, 20: 3, 3: 4}, {3: -1, 1: 5}, {20: 7}]
LABELS = ["Crème brûlée", "3", "Café = thé"]


def read(text, layout="spmf", **options):
    return read_spmf([text.encode() if isinstance(text, str) else text], layout=layout, **options)


def lines_of(rows, end="\n"):
    return "".join(f"{' '.join(map(str, row))}:0:{' '.join(map(str, row.values()))}{end}" for row in rows)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_LARGEST_BLOCK", 61)


SAVED = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "blank lines": ("\n \n" + CLEAN.replace("\n", "\n\t\n\n")).encode(),
    "padded": CLEAN.replace("\n", "  \n  ").replace(":", " : ").replace("2 3 4", "2  3\t4").encode(),
    "comments": ("# a: b\n% c\n@CONVERTED_FROM_TEXT\n" + CLEAN + "# not @ITEM=3=this\n").encode(),
    "names last": "".join(CLEAN.splitlines(True)[index] for index in (2, 3, 4, 0, 1)).encode(),
    "tabs": (CLEAN.partition("1 20 3")[0] + "1\t20\t3:9:2\t3\t4\n3\t1:5:-1\t5\n20:7:7\n").encode(),
    "timestamps": CLEAN.replace("3 4\n", "3 4:17\n").replace("7:7", "7:7:2024-01-01 10:30:00").encode(),
    "wrong totals": CLEAN.replace(":9:", ":-1.5:").encode(),
    "whole decimals": CLEAN.replace("2 3 4", "2.0 +3 0.4e1").encode(),
    "dos end": CLEAN.encode() + b"\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "joined with marks": b"".join(line.encode("utf-8-sig") for line in CLEAN.splitlines(True)),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 gzip": gzip.compress(CLEAN.encode("utf-16")),
    "utf-32": CLEAN.encode("utf-32"),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("block", [4, 2**20])
def test_a_file_reads_the_same_however_it_was_saved(way, block, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_LARGEST_BLOCK", block)
    path = tmp_path / "data.txt"
    path.write_bytes(SAVED[way])
    for source in (path, SAVED[way]):
        dataset = read_spmf([source], layout="spmf")
        assert (rows_of(dataset), dataset.catalog.labels.to_list(), dataset.decimals) == (ROWS, LABELS, 0)


def test_options_settle_what_the_text_does_not():
    assert rows_of(read("чай:1:1".encode("cp1251"), encoding="cp1251")) == [{"чай": 1}]
    assert rows_of(read(CLEAN.encode("utf-16-le"), encoding="utf-16-le")) == ROWS
    assert rows_of(read("1,2:3:1,2", separator=",")) == [{1: 1, 2: 2}]
    assert rows_of(read("1 2:3:1,5 2", decimal=",")) == [{1: 1.5, 2: 2}]
    for options in ({"encoding": "klingon"}, {"encoding": "hex"}, {"separator": "ab"}, {"decimal": "x"}):
        with pytest.raises(QueryError, match=next(iter(options))):
            lucrum.read(io.StringIO(CLEAN), layout="spmf", **options)


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7"],
        ["Crème", "crème", "4006381333931"],
        ["+1", "1"],
        ["-0", "0"],
        [str(2**63), "1"],
        ["12345678", "123456789", "12345678a", "x" * 5000],
        [4006381333931, 7, 0, 12345678, 123456789],
        [-5, 3, 2**63 - 1],
    ],
)
def test_ids_come_back_as_written(ids):
    rows = [{item: place for place, item in enumerate(ids)}] * 2
    assert rows_of(read(lines_of(rows))) == rows


@pytest.mark.parametrize("between", ["\t", ",", " , ", ";"])
def test_ids_hold_spaces_where_something_else_separates(between):
    text = f"whole milk{between}7 up\n7{between}{between}whole milk \n"
    assert rows_of(read(text, "baskets")) == [{"whole milk": 1, "7 up": 1}, {"7": 1, "whole milk": 1}]


def test_pami_lines_with_names():
    assert rows_of(read("whole milk\tbread:3.5:1.5\t2\n")) == [{"whole milk": 1.5, "bread": 2}]


def test_baskets():
    assert rows_of(read("1 2\t3 \n\n# c\n2\n", "baskets")) == [{1: 1, 2: 1, 3: 1}, {2: 1}]


def test_an_item_twice_in_a_row_is_summed_and_counted():
    dataset = read("1 2 1 1:0:2000000000 3 2000000000 -1\n:0:\n2 1 2:0:5 1 -7\n")
    assert rows_of(dataset) == [{1: 3999999999, 2: 3}, {}, {2: -2, 1: 1}]
    assert dataset.origin.merged_lines == 3


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, text) for text in ["0.1", ".5", "5.", "-0.25", "1e3", "1.5E-2", "0e999", "16777217", "123456789"]),
        *((text, text) for text in ["9223372036854775806", "1234567890123456", "1234567890123.4", "1e18"]),
        ("219.58199999999997", "219.582"),
        ("0.30000000000000004", "0.3"),
        ("1234567890123.000", "1234567890123"),
        ("0.33333333333333333333333333", "0.333333333333"),
        ("-1.2345678901234567e+5", "-123456.789012"),
    ],
)
def test_numbers_are_exact(text, value):
    dataset = read(f"1:0:{text}")
    assert rows_of(dataset) == [{1: Decimal(value)}]
    assert not dataset.origin.rounded


def test_digits_past_64_bits_are_rounded_once(tiny_blocks):
    values = ["0.00149", "0.0015", "-0.0025", "1e-300"] * 20 + ["5000000000000000"]
    dataset = read(lines_of({1: value} for value in values))
    assert (dataset.decimals, dataset.origin.rounded) == (3, True)
    assert rows_of(dataset) == [{1: Decimal(value).quantize(Decimal("0.001"), ROUND_HALF_EVEN)} for value in values]


def test_a_speck_that_rounds_away_adds_no_decimals():
    dataset = read("1 2:0:4.44e-16 90000.25")
    assert (rows_of(dataset), dataset.decimals, dataset.origin.rounded) == ([{1: 0, 2: 90000.25}], 2, False)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:3:1", r"items \(2\) and utilities \(1\)"),
        ("1:3:1 2 3", r"items \(1\) and utilities \(3\)"),
        ("1 2:3:1 NaN", "'NaN' is not a number"),
        ("1:3:inf", "'inf' is not a number"),
        ("1:3:1.2.3", "'1.2.3' is not a number"),
        ("1:3:1e", "'1e' is not a number"),
        ("1:3:-", "'-' is not a number"),
        ("1:3:1,5", 'decimal=","'),
        ("items:total:utilities", "total 'total' is not a number"),
        ("1 2:3", "expected items:total:utilities"),
        ("Sales of March", "expected items:total:utilities"),
        ("1\0:1:1", "is not text"),
        ("1:0:9223372036854775806", "64 bits"),
        ("1:0:-99999999999999999999", "64 bits"),
        ("1:0:1e400", "64 bits"),
    ],
)
def test_a_bad_line_is_named(line, message, end, tmp_path, tiny_blocks):
    path = tmp_path / "bad.txt"
    path.write_bytes(end.join(["# top", "", *["1 2:3:1 2"] * 40, "% c", line, "1:1:1"]).encode())
    with pytest.raises(LucrumError, match=rf"bad\.txt, line 44: .*{message}"):
        read_spmf([path], layout="spmf")


def test_a_bad_file_is_named(tmp_path, monkeypatch):
    packed = gzip.compress(CLEAN.encode() * 50)
    for data, layout, message in [
        (packed[:-9], "spmf", "cut short"),
        (packed[:20] + bytes(30) + packed[50:], "spmf", "damaged"),
        (CLEAN.encode("utf-16")[:-1], "spmf", "not utf-16"),
        (b"", "spmf", "no transactions"),
        (b"# only this\n", "baskets", "no transactions"),
        (b"1 2\n1:2:2\n", "baskets", "line 2: a basket has a colon"),
        ("1\xa02 3\n".encode(), "baskets", "space of a special kind"),
        (b'#lucrum {"decimals": -1}\n1:1:1', "spmf", "damaged"),
        (b'#lucrum {"ids": ["a"]}\n2:1:1', "spmf", "item 2 has no id"),
        (b'1:1:1\n#lucrum {"decimals": 2}\n1:1:1', "spmf", "below the top"),
    ]:
        with pytest.raises(InputError, match=message):
            read(data, layout)
    with pytest.raises(InputError, match=r"absent.txt: cannot be read"):
        read_spmf([tmp_path / "absent.txt"], layout="spmf")
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 100)
    with pytest.raises(LimitError, match="one transaction on each line"):
        read("1 " * 100, "baskets")


def test_several_files_are_one_data_set(tmp_path):
    texts = ["@ITEM=9=nine\n7 10:3:1 2\n", "", "007 9:1:0.25 3\n", '#lucrum {"decimals": 1, "ids": ["7"]}\n1:5:5\n']
    paths = [tmp_path / f"{index}.txt" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    dataset = read_spmf(paths, layout="spmf")
    assert rows_of(dataset) == [{"7": 1, "10": 2}, {"007": 0.25, "9": 3}, {"7": 0.5}]
    assert dataset.catalog.labels.to_list() == ["007", "10", "7", "nine"]
    assert dataset.origin.files == tuple(paths)


def test_an_id_takes_its_commonest_name():
    assert read("@ITEM=1=b\n@ITEM=1=c\n@ITEM=1=a\n@ITEM=1=c\n@ITEM=1\n1:1:1").catalog.labels.to_list() == ["c"]


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("spelling", [int, "article-number-{}".format])
def test_more_items_than_16_bits_or_the_first_lexicon_hold(threads, spelling):
    ids = random.Random(1).sample(range(10**9), 70_000)
    rows = [{spelling(item): item % 1000 for item in ids[start : start + 100]} for start in range(0, len(ids), 70)]
    assert rows_of(read(lines_of(rows), threads=threads)) == rows


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 17, 100, 10**6])
def test_parts_of_a_file_join_to_the_whole(end, size, tmp_path):
    rows = [{item: Decimal(item * row) / (8 if row > 15 else 1) for item in (row, row + 1)} for row in range(20)]
    path = tmp_path / "data.txt"
    path.write_bytes(f'#lucrum {{"decimals": 1}}{end}@ITEM=20=last{end}{lines_of([*rows, {"x": 1}], end)}'.encode())
    whole = read_spmf([path], layout="spmf")
    parts = [read_spmf([part], layout="spmf") for part in cut_file(path, size)]
    catalog, decimals, codes = agree(parts)
    joined = concatenate(map(partial(conform, catalog=catalog, decimals=decimals), parts, codes))
    assert len(parts) >= min(20, path.stat().st_size // (size + 40))
    assert rows_of(joined) == rows_of(whole)
    assert joined.catalog.labels.equals(whole.catalog.labels)
    assert joined.catalog.ids.dtype == pl.String

    path.write_bytes(path.read_bytes() + b"1:1:x")
    with pytest.raises(InputError, match="line 24:"):
        read_spmf(cut_file(path, size)[-1:], layout="spmf")


@pytest.mark.parametrize("way", ["gzip", "utf-16"])
def test_what_cannot_be_cut_is_one_part(way, tmp_path):
    path = tmp_path / "data.txt"
    path.write_bytes(SAVED[way])
    (part,) = cut_file(path, 5)
    assert rows_of(read_spmf([part], layout="spmf")) == ROWS


def test_random_files_read_as_python_reads_them(tiny_blocks):
    chance = random.Random(2)
    for _ in range(100):
        digits, places = chance.randint(1, 13), chance.choice([0, 0, 1, 4])
        rows = [
            {
                chance.randrange(10 ** chance.randint(1, 12)): Decimal(chance.randint(-9, 10**digits)).scaleb(-places)
                for _ in range(chance.randint(1, 6))
            }
            for _ in range(chance.randint(1, 12))
        ]
        assert rows_of(read(lines_of(rows, chance.choice(["\n", "\r\n", " \r"])))) == rows


@pytest.mark.slow
def test_damaged_files_give_a_result_or_a_one_line_error(tiny_blocks):
    chance = random.Random(3)
    seeds = [*SAVED.values(), b'#lucrum {"decimals": 2, "ids": ["a", "b"], "names": {"1": "x"}}\n@ITEM=1=y\n1 2:3:1 2']
    scraps = [*(bytes([byte]) for byte in b' \t\r\n:#@=-+.e09,;"[{\0\xff'), b"9" * 19, b"e-99", b"\xef\xbb\xbf", b""]
    messages, results = [], 0
    for _ in range(1500):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.choice([0, 0, 1, 9])] = chance.choice(scraps)
        layout = chance.choice(["spmf", "spmf", "baskets"])
        try:
            results += bool(rows_of(read(bytes(data if layout == "spmf" else data.replace(b":", b" ")), layout)))
        except LucrumError as error:
            messages.append(str(error))
    assert min(results, len(messages)) > 200
    assert all(message.isprintable() for message in messages)
