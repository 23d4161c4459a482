"""Reading SPMF's sequence files."""

import gzip
import random
from decimal import Decimal
from itertools import pairwise

import pytest
from random_sequences import as_spmf, random_sequences

import lucrum
from lucrum.core.dataset import amount

GOOD = "1[5] 2[4] -1 3[10] -1 -2 SUtility:19\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="visits.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def sequences_in(data):
    dataset, ids = data.dataset, data.dataset.catalog.ids.to_list()
    rows, sequences = dataset.rows, {}
    items, values = rows.items.tolist(), rows.utilities.tolist()
    for customer, span in zip(dataset.customers.tolist(), pairwise(rows.offsets), strict=True):
        event = {ids[items[cell]]: amount(values[cell], dataset.decimals) for cell in range(*span)}
        sequences.setdefault(customer, []).append(event)
    return list(sequences.values())


@pytest.mark.parametrize("seed", range(15))
def test_random_sequences_read_back(seed, save):
    sequences = random_sequences(random.Random(seed))
    data = lucrum.read(save(as_spmf(sequences)))
    assert (sequences_in(data), len(data)) == (sequences, len(sequences))


@pytest.mark.parametrize(
    "content",
    [
        " 1[5]  2[4]\t-1 3[10] -1 -2  SUtility:19 \r\n\r\n7[1] -1 -2 SUtility:1",
        "# a[1] comment\n% another\n1[5] 2[4] -1 3[10] -1 -2\r7[1] -1 -2\r\x1a",
        "\ufeff2[4] 1[5] -1 -1 3[10] -2\n-2\n\ufeff7[1] -1 -2 SUtility:999\n",
        "1[2] 2[4] 1[3] -1 3[1e1] -1 -2\n7[+1.0] -1 -2\n",
        (GOOD + "7[1] -1 -2\n").encode("utf-16"),
        gzip.compress((GOOD + "7[1] -1 -2\n").encode()),
    ],
    ids=["blanks", "comments", "loose", "repeats", "utf-16", "gzip"],
)
def test_files_as_they_are_saved(content, save):
    assert sequences_in(lucrum.read(save(content))) == [[{1: 5, 2: 4}, {3: 10}], [{7: 1}]]


def test_decimals_losses_and_text_ids(save):
    expected = [[{"tea": Decimal("2.5"), "a:b": Decimal("-0.25")}, {"thé": 12345678901, "-1": -3}]]
    text = "tea[2.5] a:b[-0.25] -1 thé[12345678901] -1[-3] -1 -2 SUtility:0\n"
    assert sequences_in(lucrum.read(save(text))) == expected
    assert sequences_in(lucrum.read(save(text.replace(".", ",")), decimal=",")) == expected


def test_many_blocks_and_several_files(save):
    sequences = [[{line: 1, line + 1: 2}, {line: 3}] for line in range(20_000)]
    save(as_spmf(sequences[:-1]), "a.txt")
    assert sequences_in(lucrum.read(save(as_spmf(sequences[-1:]), "b.txt").parent)) == sequences


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("1[5] 2 -1 -2", r"not '2'; write the line as in 1\[5\]"),
        ("1[5] 2[4 -1 -2", r"not '2\[4'"),
        ("1[5] [4] -1 -2", r"not '\[4\]'"),
        ("1[5] -3 -2", "not '-3'"),
        ("1[5] -1 2[4]", "has no end; if the line is whole, end it with -2"),
        ("1[5] -1 SUtility:5", "has no end"),
        ("1[5] -1 -2 2[4] -1 -2", "put each sequence on a line of its own"),
        ("1[five] -1 -2", "the utility 'five' is not a number"),
        ("1[] -1 -2", "the utility '' is not a number"),
        ("1[2,5] -1 -2", "if the comma marks decimals"),
        ("1[5] \x01 -1 -2", "byte 0x01 is not text"),
        ("1[5] -1 2[9223372036854775800] -1 -2", "64 bits"),
    ],
)
def test_a_malformed_line_is_named_with_its_remedy(line, problem, save):
    with pytest.raises(lucrum.LucrumError, match=rf"visits\.txt, line 3: .*{problem}"):
        lucrum.read(save(f"# [a comment]\n{GOOD}{line}\n{GOOD}"))


def test_sequences_without_utilities_or_items(save):
    with pytest.raises(lucrum.InputError, match="line 1: expected an item with its utility"):
        lucrum.read(save("1 2 -1 3 -1 -2\n"))
    with pytest.raises(lucrum.InputError, match="only empty sequences"):
        lucrum.read(save("-2\n"), layout="sequences")
