"""Synthetic transactions by the IBM Quest method.

The items follow section 2.4.3 of Agrawal and Srikant, "Fast Algorithms for Mining Association Rules". The utilities
follow "Mining Long High Utility Itemsets in Transaction Databases": a Gaussian quantity times the id modulo 100.
"""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from lucrum.api.checks import suggests_options
from lucrum.api.transactions import Transactions
from lucrum.core.arrays import Codes, Floats, Int32s, Int64s, Rows, Uint64s, code_type, offsets_of
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, Origin
from lucrum.core.threads import stream
from lucrum.errors import LimitError, Option, QueryError
from lucrum.io.joining import concatenate
from lucrum.jit.decorators import inlined, kernel
from lucrum.machine import all_cores

MAX_TRANSACTIONS = 10**12
MAX_ITEMS = 10**7
MAX_LENGTH = 10_000
MAX_IN_MEMORY = 10**9  # transactions times their length

_PATTERNS = 2000
_CORRELATION = 0.5  # the mean share of a pattern that comes from the one before
_CORRUPTION_MEAN, _CORRUPTION_VARIANCE = 0.5, 0.1
_QUANTITY_MEAN, _QUANTITY_DEVIATION = 5.0, 1.5
_CHUNK_ITEMS = 2**19
_PATIENCE = 50  # patterns in a row that add nothing, before a transaction is left short


class _Patterns(NamedTuple):
    """The paper's potentially large itemsets."""

    offsets: Int64s
    items: Int64s
    weights: Floats  # running totals, up to 1
    corruptions: Floats


@suggests_options
def generate(
    *, transactions: int = 100_000, length: int = 10, pattern_length: int = 4, items: int = 1000, seed: int = 0
) -> Transactions:
    """Make synthetic transactions by the IBM Quest method. The defaults are the classic T10.I4.D100K.

    Args:
        transactions: How many to make.
        length: Their average number of items.
        pattern_length: The average length of the patterns that they are made of.
        items: How many different items there are. Their ids run from 1.
        seed: The same options with the same seed give the same data.

    Returns:
        `Transactions`, as `read` would give.

    Raises:
        QueryError: An option is out of range.
        LimitError: The data would be too large to hold in memory.

    Examples:
        >>> import lucrum
        >>> len(lucrum.generate(transactions=500, items=50))
        500
    """
    chunks = generate_chunks(
        transactions=transactions, length=length, pattern_length=pattern_length, items=items, seed=seed
    )
    if transactions * max(length, pattern_length) > MAX_IN_MEMORY:
        raise LimitError(
            f"over {MAX_IN_MEMORY:,} items in all are too many to hold; lower ",
            Option("transactions"),
            ", or write them to a file with the command lucrum generate",
        )
    return Transactions(_without_unused_items(concatenate(chunks, transactions)))


def generate_chunks(
    *, transactions: int = 100_000, length: int = 10, pattern_length: int = 4, items: int = 1000, seed: int = 0
) -> Iterator[Dataset]:
    """The rows of `generate` a few at a time. All chunks share one catalog, which also has the items never drawn."""
    _check("transactions", transactions, 1, MAX_TRANSACTIONS)
    _check("items", items, 1, MAX_ITEMS)
    _check("length", length, 1, MAX_LENGTH)
    _check("pattern_length", pattern_length, 1, MAX_LENGTH)
    _check("seed", seed, 0, 2**64 - 1)
    for option, value in (("length", length), ("pattern_length", pattern_length)):
        if value > items:
            raise QueryError(Option(option), f" is {value}, but ", Option("items"), f" is only {items}; change one")

    patterns = _draw_patterns(np.random.default_rng([seed, 0]), pattern_length, items)
    catalog = Catalog(np.arange(1, items + 1))
    origin = Origin(f"T{length}.I{pattern_length}.D{transactions}")
    step = _CHUNK_ITEMS // (length + pattern_length)

    def draw_chunk(first: int) -> Dataset:
        random = np.random.default_rng([seed, first + 1])  # its own, so that threads change nothing
        rows = _draw_rows(random, patterns, min(step, transactions - first), length, items)
        return Dataset(rows, catalog, 0, int(rows.utilities.sum(dtype=np.int64)), 0, origin)

    return stream(draw_chunk, range(0, transactions, step), all_cores())


def _check(option: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise QueryError(Option(option), f" must be a whole number from {least} to {most:,}, not {value!r}")


def _draw_patterns(random: np.random.Generator, mean_size: int, item_count: int) -> _Patterns:
    sizes = random.poisson(mean_size, _PATTERNS).clip(1, item_count)
    shares = random.exponential(_CORRELATION, _PATTERNS).clip(max=1)
    patterns = [np.empty(0, np.int64)]
    for size, share in zip(sizes, shares, strict=True):
        kept = random.permutation(patterns[-1])[: round(share * size)]
        fresh = random.choice(item_count, size, replace=False)
        patterns.append(np.concatenate([kept, fresh[~np.isin(fresh, kept, assume_unique=True, kind="sort")]])[:size])
    weights = random.exponential(1, _PATTERNS).cumsum()
    corruptions = random.normal(_CORRUPTION_MEAN, _CORRUPTION_VARIANCE**0.5, _PATTERNS).clip(0, 1)
    return _Patterns(offsets_of(sizes), np.concatenate(patterns), weights / weights[-1], corruptions)


def _draw_rows(random: np.random.Generator, patterns: _Patterns, count: int, length: int, item_count: int) -> Rows:
    sizes = random.poisson(length, count).clip(1, item_count)
    longest = int(np.diff(patterns.offsets).max())
    offsets, items = np.zeros(count + 1, np.int64), np.empty(sizes.sum() + count * longest, code_type(item_count))
    state = random.integers(2**64, size=1, dtype=np.uint64)
    _fill_rows(patterns, sizes, state, np.zeros(item_count, np.int32), offsets, items)
    items = items[: offsets[-1]]
    quantities = np.rint(_QUANTITY_MEAN + _QUANTITY_DEVIATION * random.standard_normal(len(items), np.float32))
    return Rows(offsets, items, quantities.clip(min=1).astype(np.int32) * ((items.astype(np.int32) + 1) % 100))


@kernel
def _fill_rows(
    patterns: _Patterns, sizes: Int64s, state: Uint64s, last_rows: Int32s, offsets: Int64s, items: Codes
) -> None:
    """Fill each row with corrupted patterns up to its size.

    A pattern that does not fit is put in anyway half the time, and otherwise opens the next row. A row's first
    pattern always goes in, so none is empty.
    """
    end, pattern, size = 0, 0, 0
    for row in range(len(sizes)):
        full, idle = end + sizes[row], 0
        while end < full and idle < _PATIENCE:
            if size == 0:
                pattern, size = _pick_pattern(patterns, state)
            if end > offsets[row] and end + size > full and _uniform(state) < 0.5:
                break
            before, stop = end, patterns.offsets[pattern + 1]
            for place in range(patterns.offsets[pattern], stop):
                if _uniform(state) * (stop - place) < size:  # keeps `size` of the items, all equally likely
                    item, size = patterns.items[place], size - 1
                    if last_rows[item] != row + 1:
                        last_rows[item], items[end] = row + 1, item
                        end += 1
            idle = idle + 1 if end == before else 0
        offsets[row + 1] = end


@inlined
def _pick_pattern(patterns: _Patterns, state: Uint64s) -> tuple[int, int]:
    """A pattern by its weight, and how many of its items are left after corruption: at least one."""
    target, low, high = _uniform(state), 0, len(patterns.weights) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if patterns.weights[middle] <= target else (low, middle)
    size = patterns.offsets[low + 1] - patterns.offsets[low]
    while size > 1 and _uniform(state) < patterns.corruptions[low]:
        size -= 1
    return low, size


@inlined
def _uniform(state: Uint64s) -> float:
    """A number from 0 up to 1, by SplitMix64. NumPy's generators need Numba's runtime, which kernels go without."""
    mixed = state[0] = state[0] + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((mixed ^ mixed >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53)


def _without_unused_items(dataset: Dataset) -> Dataset:
    used = np.zeros(len(dataset.catalog), np.bool_)
    used[dataset.rows.items] = True
    if used.all():
        return dataset
    codes = (used.cumsum() - 1).astype(code_type(int(used.sum())))
    rows = dataset.rows._replace(items=codes[dataset.rows.items])
    return replace(dataset, rows=rows, catalog=Catalog(np.flatnonzero(used) + 1))
