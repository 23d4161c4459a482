"""What every result can do, shown on those of `mine`."""

import inspect
import io
import pickle
import random
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from named_results import all_subsets, labelled

import lucrum
from lucrum.core.arrays import offsets_of
from lucrum.core.flat_table import Column, concatenate
from lucrum.io.writers import columns

BASKETS = [{"tea": 3, "pot": 20}, {"tea": 6}]


@pytest.mark.parametrize(
    "part",
    [slice(5), slice(3, 40), slice(-4, None), slice(None, None, -1), slice(2, 50, 7), slice(9, 3), slice(99, 200)],
)
def test_a_slice_is_a_result_of_those_rows(part, monkeypatch):
    monkeypatch.setattr(columns, "CHUNK_ITEMS", 50)
    found = all_subsets(6)
    assert isinstance(found[part], lucrum.Itemsets)
    assert list(found[part]) == list(found)[part]


def test_a_filter_sees_the_whole_result(monkeypatch):
    monkeypatch.setattr(columns, "CHUNK_ITEMS", 50)
    found, above = all_subsets(6), pl.col("utility") > pl.col("utility").mean()
    for conditions in ([above], [above, pl.col("items").list.contains(2)], [pl.lit(False)], [pl.nth(3) == 2]):
        assert found.filter(*conditions).to_polars().equals(found.to_polars().filter(*conditions))


def test_a_selection_can_be_written_and_says_what_it_is(tmp_path):
    chosen = labelled().filter(pl.col("support") > 1, length=1).head(1)
    chosen.write(tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "7 #UTIL: 1199.70\n"
    assert chosen.summary().splitlines()[:2] == [
        "1 of 3 itemsets, from 3 transactions by huikm",
        "selected by support > 1 and length = 1 and [:1]",
    ]


@pytest.mark.parametrize("condition", [pl.col("profit") > 1, pl.col("utility"), "utility > 1", lambda row: True])
def test_a_wrong_filter_names_the_columns(condition):
    with pytest.raises(lucrum.QueryError, match="on the columns items, utility, support"):
        labelled().filter(condition)


def test_frames_are_made_straight_from_a_result():
    found = labelled()
    assert pl.DataFrame(found).equals(found.to_polars())
    with pytest.raises(TypeError, match=r"to_polars\(\)\['utility'\]"):
        found["utility"]


def test_an_open_file_is_written_to_and_left_open(tmp_path):
    labelled(top=1).write(text := io.StringIO(), "spmf")
    assert text.getvalue() == "007 7 #UTIL: 1204.05\n"
    with (tmp_path / "out.parquet").open("wb") as file:
        labelled().write(file)
        assert not file.closed
    assert pl.read_parquet(tmp_path / "out.parquet").equals(labelled().to_polars())
    with pytest.raises(lucrum.OutputError, match='"wb"'):
        labelled().write(text, "parquet")


def test_pandas_gets_floats_and_tuples():
    frame = labelled().to_pandas()
    assert frame.dtypes.astype(str).tolist() == ["object", "float64", "int64", "int64", "float64", "object"]
    assert frame.nlargest(1, "utility")["labels"].tolist() == [("Tea, green", "Pot")]
    assert frame["utility"].cumsum().tolist() == [1204.05, 1204.05 + 1199.7, 1204.05 + 1199.7 + 0.35]
    assert frame.describe().loc["min", "utility"] == 0.35
    assert frame.merge(labelled(length=1).to_pandas(), on="items")["items"].tolist() == [("7",), ("007",)]
    assert labelled(min_utility=5000).to_pandas().dtypes.equals(frame.dtypes)


def test_results_and_rows_can_be_pickled():
    found = labelled(min_bond=0.1)
    assert pickle.loads(pickle.dumps(found[0])).bond == 2 / 3
    assert isinstance(found[0], lucrum.Itemset)
    assert list(pickle.loads(pickle.dumps(found))) == list(found)


@pytest.mark.parametrize("seed", range(10))
def test_lists_of_lists_are_taken_and_joined_as_in_python(seed):
    def column(rows):
        inner = [part for row in rows for part in row]
        offsets = tuple(offsets_of(np.array([*map(len, level)], np.int64)) for level in (rows, inner))
        return Column(np.array([value for part in inner for value in part], np.int64), "number", offsets)

    def plain(column):
        return column.values.tolist(), [level.tolist() for level in column.offsets]

    rng = random.Random(seed)
    rows = [[rng.sample(range(99), rng.randint(0, 3)) for _ in range(rng.randint(0, 3))] for _ in range(9)]
    places = rng.choices(range(9), k=rng.randint(0, 12))
    taken = concatenate([column(rows).take(np.array(places, np.int64)), column(rows).take(range(2, 7))])
    assert plain(taken) == plain(column([rows[place] for place in places] + rows[2:7]))


@pytest.mark.parametrize("name", [name for name in lucrum.__all__ if name.islower()])
def test_every_function_shows_its_options_and_corrects_a_misspelt_one(name):
    function = getattr(lucrum, name)
    parameters = inspect.signature(function).parameters
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    assert name == "count" or all(f"{option}:" in function.__doc__ for option in parameters)
    last = list(parameters)[-1]
    with pytest.raises(TypeError, match=f"did you mean `{last}`") as caught:
        function(**{last + "s": 1})
    assert isinstance(caught.value, lucrum.QueryError)


def test_count_takes_the_options_of_mine():
    mining, counting = (inspect.signature(function).parameters for function in (lucrum.mine, lucrum.count))
    assert dict(counting) == {name: each for name, each in mining.items() if name != "explain"}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"closed": "no"}, "`closed` must be True or False"),
        ({"progress": "never"}, "`progress` must be True or False"),
        ({"min_support": 0.01}, '`min_support="1%"`'),
        ({"min_support": "150%"}, "between 0 and 1"),
        ({"where": "x > 1"}, r"`where` goes to lucrum.read\(\)"),
        ({"top_k": 3}, "did you mean `top`"),
    ],
)
def test_a_slip_is_refused_before_reading(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        lucrum.mine("missing.csv", **options)


@pytest.mark.parametrize(("share", "least"), [("7%", 7), ("7.01%", 8), ("0%", 1), ("100%", 100)])
def test_a_percentage_of_support_is_exact_and_rounded_up(share, least):
    rows = [{item: 1 for item in (1, 7, 8, 100) if row < item} for row in range(100)]
    assert min(row.support for row in lucrum.mine(rows, length=1, min_support=share)) == least


def test_float_noise_in_a_threshold_is_dropped():
    assert lucrum.mine(BASKETS, min_utility=0.1 + 0.2).query.min_utility == Decimal("0.3")


def test_excluding_an_unknown_item_warns_where_it_was_asked():
    with pytest.warns(lucrum.LucrumWarning, match="'tee', which is no item.*did you mean 'tea'") as caught:
        assert lucrum.count(BASKETS, exclude=["tee", "pot"]) == 1
    assert caught[0].filename == __file__


def test_an_item_that_where_removed_can_be_excluded_but_not_included():
    lines = pl.DataFrame({"order": [1, 1], "item": ["a", "b"], "label": ["Tea", "Postage"], "utility": [1, 2]})
    data = lucrum.read(lines, where="item = 'a'")
    assert lucrum.count(data, exclude=["b", "Postage"]) == 1
    with pytest.raises(lucrum.QueryError, match="all of whose lines `where` left out"):
        lucrum.count(data, include="b")


def test_memory_that_runs_out_is_blamed_on_the_query_only_in_the_search(monkeypatch):
    def run_out(*_arguments, **_options):
        raise MemoryError

    monkeypatch.setattr("lucrum.api.mining.find_itemsets", run_out)
    with pytest.raises(lucrum.LimitError, match=r"raise `min_utility`.*Dask"):
        lucrum.mine(BASKETS, min_utility=1)
    monkeypatch.setattr("lucrum.api.routing._read_any", run_out)
    with pytest.raises(lucrum.LimitError, match="to read this data") as caught:
        lucrum.mine(BASKETS, min_utility=1)
    assert caught.value.options.keys() == {"where", "client"}


def test_a_filter_takes_a_mask_of_any_library_and_none_as_a_value():
    found = all_subsets(4)
    mask = found.to_pandas()["length"] == 2
    for each in (mask, mask.to_numpy(), mask.tolist(), pl.Series(mask)):
        assert list(found.filter(each)) == list(found.filter(length=2)) != []
    lines = pl.DataFrame({"order": [1, 2], "item": "a", "utility": [1, 2], "shop": ["x", None]})
    unnamed = lucrum.mine(lucrum.read(lines, by="shop")).filter(group=None)
    assert [row.utility for row in unnamed] == [2]
    assert "(empty)" in repr(unnamed)
    with pytest.raises(IndexError, match="no row 1 in a result of 1 row"):
        unnamed[1]
