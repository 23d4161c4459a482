"""Every data file in a folder is read once, or named in an error."""

import bz2
import gzip
import io
import json
import lzma
import tempfile

import polars as pl
import pytest
from tables import EXPECTED, SALES, read_rows, rows_of, save

import lucrum

HEADER = "order,item,amount\n"


def order(number):
    return f"{HEADER}{number},tea,{number}\n".encode()


def orders(*numbers):
    return [{"tea": number} for number in numbers]


def test_other_compressions_no_ending_and_links_are_read_once(tmp_path):
    folder = tmp_path / "exports"
    save(folder, order(1), "a.csv")
    save(folder, bz2.compress(order(2)), "b.csv.bz2")
    save(folder, lzma.compress(order(3)), "c.CSV.XZ")
    save(folder, gzip.compress(order(4)), "d.gz")
    save(folder, order(5), "e-00000")
    (folder / "f").symlink_to(save(tmp_path / "elsewhere", order(6)).parent)
    (folder / "latest.csv").symlink_to(folder / "a.csv")
    (folder / "loop").symlink_to(folder)
    for name in ("README", "readme.txt", "LICENSE", "chart.png", "export.py", "_SUCCESS", ".a.csv.crc", "~$a.xlsx"):
        save(folder, "no data", name)
    assert read_rows(folder) == orders(1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize("name", ["feb.csv.zst", "feb.zip", "feb.csv.bak", "feb.orc", "deep/feb.psv"])
def test_a_file_that_may_be_data_is_named(tmp_path, name):
    save(tmp_path, order(1), "jan.csv")
    save(tmp_path, order(2), name)
    with pytest.raises(lucrum.InputError, match=name):
        lucrum.read(tmp_path)
    assert read_rows(tmp_path / "*.csv") == orders(1)


def test_a_table_with_the_name_of_a_document_is_read(tmp_path):
    for number, name in enumerate(["license.2024.csv", "notice.csv"], 1):
        save(tmp_path, order(number), name)
    assert read_rows(tmp_path) == orders(1, 2)


def test_a_file_beside_its_compressed_copy_is_refused(tmp_path):
    save(tmp_path, order(1), "jan.csv")
    save(tmp_path, gzip.compress(order(1)), "jan.csv.gz")
    with pytest.raises(lucrum.InputError, match="counted twice"):
        lucrum.read(tmp_path)


def test_a_list_of_paths(tmp_path):
    paths = [save(tmp_path, order(number), f"{number}.csv") for number in (1, 2, 3)]
    assert read_rows([str(paths[2]), paths[0], paths[0]]) == orders(1, 3)
    with pytest.raises(lucrum.InputError, match=r"4\.csv: no such file"):
        lucrum.read([paths[0], tmp_path / "4.csv"])


def test_a_broken_link_is_named(tmp_path):
    save(tmp_path, order(1), "jan.csv")
    (tmp_path / "feb.csv").symlink_to(tmp_path / "gone")
    with pytest.raises(lucrum.InputError, match=r"feb\.csv: cannot be read"):
        lucrum.read(tmp_path)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_compressed_file(tmp_path, pack):
    packed = pack(order(1) * 50)
    for content in (packed[:-12], packed[:20] + bytes(12) + packed[32:]):
        with pytest.raises(lucrum.InputError, match="damaged or cut short"):
            lucrum.read(save(tmp_path, content))


@pytest.mark.parametrize(("head", "kind"), [(b"\x28\xb5\x2f\xfd", "Zstandard"), (b"ARROW1\0\0", "Arrow")])
def test_a_format_that_is_not_read_is_named(tmp_path, head, kind):
    with pytest.raises(lucrum.InputError, match=kind):
        lucrum.read(save(tmp_path, head + order(1)))


@pytest.fixture
def delta(tmp_path):
    """A Delta table that was written, and then overwritten."""
    for name, amount in (("old.parquet", 10), ("new one.parquet", 11)):
        pl.DataFrame({"order": 1, "item": ["a", "b"], "amount": [5, amount]}).write_parquet(tmp_path / name)
    commit(tmp_path, 0, protocol={"minReaderVersion": 1}, add={"path": "old.parquet"})
    commit(tmp_path, 1, add={"path": "new%20one.parquet"}, remove={"path": "old.parquet"})
    return tmp_path


def commit(folder, version, **actions):
    return save(folder / "_delta_log", "\n".join(json.dumps({k: v}) for k, v in actions.items()), f"{version:020}.json")


def test_a_delta_table_is_read_as_its_current_version(delta):
    assert read_rows(delta) == [{"a": 5, "b": 11}]
    with pytest.raises(lucrum.InputError, match="is a Delta table"):
        lucrum.read(delta / "*.parquet")


@pytest.mark.parametrize(
    ("version", "actions"), [(2, {"protocol": {"minReaderVersion": 3}}), (9, {"txn": {}}), (2, {"add": None})]
)
def test_a_delta_table_that_needs_more_than_its_log_is_refused(delta, version, actions):
    commit(delta, version, **actions)
    with pytest.raises(lucrum.InputError, match="scan_delta"):
        lucrum.read(delta)


@pytest.mark.slow
def test_many_small_files_read_as_each_does_alone(tmp_path):
    for number in range(1, 41):
        save(tmp_path / f"store={number % 2}", order(number), f"{number:02}.csv")
    data = lucrum.read(tmp_path, where="store = 0").dataset
    assert (rows_of(data), len(data.origin.files)) == (orders(*range(2, 41, 2)), 40)
    save(tmp_path, f'{HEADER}41,tea,"0,5"\n', "x.csv")
    save(tmp_path, f"{HEADER}42,tea,0.25\n", "y.csv")
    assert read_rows(tmp_path)[-2:] == orders(0.5, 0.25)
    save(tmp_path, f"{HEADER}\n43,tea,free\n", "z.csv")
    with pytest.raises(lucrum.InputError, match=r"z\.csv, line 3: 'free'"):
        lucrum.read(tmp_path)


def test_many_small_files_whose_types_differ(tmp_path):
    for number in range(20):
        amount = number + 0.5 if number % 2 else number
        pl.DataFrame({"order": number, "item": "tea", "amount": amount}).write_parquet(tmp_path / f"{number:02}.pq")
    assert read_rows(tmp_path) == orders(*(number + number % 2 / 2 for number in range(20)))


def test_open_files(tmp_path):
    path = save(tmp_path, SALES)
    with path.open(encoding="utf-8") as text, path.open("rb") as binary, tempfile.TemporaryFile() as unnamed:
        unnamed.write(gzip.compress(SALES.encode("cp1252")))
        unnamed.seek(0)
        for stream in (text, binary, unnamed, io.StringIO(SALES), io.BytesIO(SALES.encode("utf-16"))):
            assert read_rows(stream) == EXPECTED
            assert not stream.closed
    assert read_rows(io.StringIO("thé 7:3:1 2"), encoding="cp1252") == [{"thé": 1, "7": 2}]
    assert read_rows(io.BytesIO(pl.read_csv(order(3)).write_ndjson().encode())) == orders(3)
    with pytest.raises(lucrum.InputError, match=r"sales\.csv: cannot be read"):
        lucrum.read(text)


def test_an_open_file_is_not_written_over(tmp_path):
    with save(tmp_path, SALES).open("rb") as stream:
        data = lucrum.read(stream)
    with pytest.raises(lucrum.OutputError, match="it is an input"):
        data.write(tmp_path / "sales.csv")
