"""Seeded fuzzing: whatever the input, reading gives a sound data set or a one-line `LucrumError`."""

import csv
import io
import os
import random

import pytest
from tables import SALES, read_rows, save

import lucrum

ROUNDS = int(os.environ.get("LUCRUM_FUZZ_ROUNDS", "150"))
SCRAPS = [*'",;\t\n\r\0 .-+e()$:{}[]\\0179é', '""', "1e400", "9" * 40, "NaN", "1.234", "\ufeff", "0." + "0" * 50 + "1"]
WORDS = """Price Quantity Item Order Description + - * / % ( ) , = < >= <> AND NOT IN BETWEEN LIKE IS NULL CASE WHEN
THEN END 0 1 2.5 1e40 . '' 'A1' '2024-01-31' '7' ' " :: DATE year round coalesce cast AS || -- ; [ ` true""".split()  # noqa: SIM905
OPERANDS = ["Price", "Quantity", "0", "1", "2.5", "1e40", "NULL", "'A1'", "-", "*", "/"]
TEMPLATES = {
    "where": ["{}", "Price {}", "Item = {}", "Price > {}", "Price * {} > 0", "Price > 0 OR Quantity = {}"],
    "utility": ["{}", "Price {}", "Item = {}", "Price * {}"],
}
SAMPLES = {
    "a.csv": (SALES, {}),
    "b.txt": ("order;item;amount\n1;a;1.234,5\n1;b;(2)\n2;a;3 €\n", {}),
    "c.csv": ("TID,A,B\nT1,1,0\nT2,,2.5\n", {"layout": "wide"}),
    "d.jsonl": (
        '{"order": 1, "item": "green tea", "amount": 2.5, "note": "wrapped as a gift"}\n'
        '{"order": 1, "item": 7, "amount": -1}\n',
        {},
    ),
    "f.csv": (',items\n1,"tea, green",jam\n2,12" pizza\n', {"layout": "baskets"}),
    "e.csv": (
        "order,item,qty,day\n1,a,2,31/01/2024 9:30\n2,b,3,2024-02-01\n",
        {"utility": "qty/4", "where": "day>'2024-01-01'"},
    ),
}


def complaint_about(source, **options):
    try:
        read_rows(source, **options)
    except lucrum.LucrumError as error:
        return str(error)
    return ""


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(tmp_path, name):
    rng = random.Random(name)
    text, options = SAMPLES[name]
    read = 0
    for _ in range(ROUNDS):
        content = bytearray(text.encode())
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(content) + 1)
            scrap = rng.choice(SCRAPS).encode() if rng.random() < 0.9 else rng.randbytes(1)
            content[at : at + rng.choice([0, 0, 0, 1, 1, 3, 40])] = scrap
        complaint = complaint_about(save(tmp_path, content, name), **options)
        assert "\n" not in complaint, content
        read += not complaint
    assert read >= ROUNDS // 20


@pytest.mark.slow
@pytest.mark.parametrize("option", ["where", "utility"])
def test_random_sql(tmp_path, option):
    rng, path, read = random.Random(option), save(tmp_path, SALES), 0
    for _ in range(ROUNDS):
        sql = " ".join(rng.choices(rng.choice([WORDS, OPERANDS]), k=rng.choice([0, 1, 1, 2, 3, 5])))
        sql = rng.choice(TEMPLATES[option]).format(sql)
        complaint = complaint_about(path, **{option: sql})
        assert "\n" not in complaint, sql
        read += not complaint
    assert read >= ROUNDS // 20


@pytest.mark.slow
@pytest.mark.parametrize("few_lines", [0, 100])
def test_odd_quoting_loses_no_line_that_the_standard_library_reads(tmp_path, monkeypatch, few_lines):
    monkeypatch.setattr("lucrum.io.tables.delimited.FEW_ROWS", few_lines)
    rng, agreed = random.Random(0), 0
    for _ in range(ROUNDS):
        notes = ["".join(rng.choices('"""x x,\n', k=rng.randint(0, 4))) for _ in range(4)]
        text = "order,item,amount,note,end\n" + "".join(f"1,i{at},1,{note},z\n" for at, note in enumerate(notes))
        path = save(tmp_path, text)
        if not complaint_about(path):
            records = list(csv.reader(io.StringIO(text), skipinitialspace=True))[1:]
            [found] = read_rows(path)
            assert {row[1] for row in records if row[2:3] == ["1"]} <= set(found) <= {"i0", "i1", "i2", "i3"}, text
            assert set(found.values()) == {1}
            agreed += 1
    assert agreed > ROUNDS // 20
