import pytest

import lucrum
from lucrum.display import progress
from lucrum.errors import Message, Option

WITH_POSTAGE = [{"post": 50, f"item {row % 6}": 1 + row % 6} for row in range(30)]
RARE = [{f"item {row}": row, "bag": 0} for row in range(30)]


def advice(rows, **query):
    return lucrum.mine(rows, **query).summary().splitlines()[1:]


def test_an_item_in_most_rows_is_named_with_the_way_out():
    (line,) = advice(WITH_POSTAGE, top=5, exclude="item 0")
    assert line.startswith('post is in 5 of the 5 itemsets; add `exclude=["item 0", "post"]`, or ')
    assert line.endswith("lucrum.bundles()")
    assert advice(WITH_POSTAGE, top=2)[0].startswith("post is in 2 of the 2 ")


@pytest.mark.parametrize("query", [{"exclude": "post"}, {"include": "post"}, {"length": 1}, {"min_utility": 9999}])
def test_no_item_is_blamed_without_cause(query):
    assert not any("itemsets; add" in line for line in advice(WITH_POSTAGE, top=5, **query))


def test_rows_that_rest_on_few_transactions_are_named_with_the_way_out():
    (line,) = advice(RARE, top=5, length=1)
    assert line.startswith("5 of the 5 itemsets rest on only one or two transactions; add `min_support=5`")
    assert advice(RARE[:6], top=5, length=1) == []


def test_a_long_search_says_once_how_to_shorten_it(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", -1)
    monkeypatch.setattr(progress, "_LONG_SECONDS", -1)
    for wanted in (None, True):
        with progress.progress_bar(wanted, "itemset", Message("add ", Option("max_length", 4))) as report:
            report(0.1, 1)
            report(0.2, 2)
        assert capsys.readouterr().err.count("to shorten it, add `max_length=4`") == bool(wanted)
