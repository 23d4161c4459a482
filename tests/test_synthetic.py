import numpy as np
import pytest
from flat_rows import rows_of

import lucrum
from lucrum.api.synthetic import generate_chunks
from lucrum.io.joining import concatenate

T40 = {"transactions": 20_000, "length": 40, "pattern_length": 30, "items": 4000, "seed": 1}


@pytest.fixture(scope="module")
def t40():
    return lucrum.generate(**T40).dataset


def test_rows_have_the_asked_shape(t40):
    lengths = np.diff(t40.rows.offsets)
    assert len(lengths) == 20_000
    assert lengths.min() >= 1
    assert 38 < lengths.mean() < 45
    assert t40.catalog.ids.is_between(1, 4000).all()
    assert len(t40.catalog) == len(np.unique(t40.rows.items)) > 3900


def test_utility_is_a_gaussian_quantity_times_the_id_modulo_100(t40):
    profits = t40.catalog.ids.to_numpy()[t40.rows.items] % 100
    assert not t40.rows.utilities[profits == 0].any()
    quantities, rest = np.divmod(t40.rows.utilities[profits > 0], profits[profits > 0])
    assert not rest.any()
    assert quantities.min() == 1
    assert (quantities.mean(), quantities.std()) == pytest.approx((5, 1.5), abs=0.05)


def test_rows_share_long_patterns(t40):
    rows = [set(t40.rows.items[t40.rows.offsets[row] : t40.rows.offsets[row + 1]]) for row in range(1000)]
    assert sum(len(row & other) >= 20 for row in rows[:100] for other in rows[100:]) > 50


def test_chunks_are_the_whole_and_the_seed_decides(t40, monkeypatch):
    monkeypatch.setattr("lucrum.api.synthetic.all_cores", lambda: 1)
    chunks = list(generate_chunks(**T40))
    joined = concatenate(chunks)
    assert len(chunks) > 1
    assert np.array_equal(joined.rows.offsets, t40.rows.offsets)
    assert np.array_equal(joined.rows.utilities, t40.rows.utilities)
    assert joined.catalog.ids.gather(joined.rows.items).equals(t40.catalog.ids.gather(t40.rows.items))
    assert lucrum.generate(**{**T40, "seed": 2}).dataset.gains != t40.gains


@pytest.mark.parametrize(
    ("length", "pattern_length", "items"), [(1, 1, 1), (5, 5, 5), (3000, 1, 3000), (2, 50, 70_000)]
)
def test_extreme_shapes_end_with_valid_rows(length, pattern_length, items):
    data = lucrum.generate(transactions=20, length=length, pattern_length=pattern_length, items=items)
    rows = rows_of(data.dataset)
    assert len(rows) == 20
    assert all(rows)


@pytest.mark.parametrize(
    "options",
    [{"transactions": 0}, {"length": 1.5}, {"length": 1001}, {"pattern_length": -1}, {"items": True}, {"seed": -1}],
)
def test_bad_options_are_refused_before_any_chunk_is_asked_for(options):
    with pytest.raises(lucrum.QueryError, match=f"`{next(iter(options))}`"):
        generate_chunks(**options)


def test_too_much_to_hold_is_refused():
    with pytest.raises(lucrum.LimitError, match="lucrum generate"):
        lucrum.generate(transactions=10**10)
