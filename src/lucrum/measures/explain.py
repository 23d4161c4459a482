"""Driving the kernels, and the frame that `Itemsets.explain` gives."""

from functools import partial

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints, ItemsetArrays, Rows, cut_evenly, offsets_of
from lucrum.core.dataset import Dataset
from lucrum.core.rows import item_totals
from lucrum.core.threads import all_cores, run_all
from lucrum.io.writers.columns import amount_lists, in_chunks, itemset_frame, part_of, runs_of
from lucrum.measures.index import Index, add_parts, fill_index

_LOOKUPS_A_CALL = 2**22


def explain(found: ItemsetArrays, dataset: Dataset) -> pl.DataFrame:
    """The documented columns, and `parts`, `lift` and `log10_lift`."""
    supports, parts = np.zeros(len(dataset.catalog), np.int64), np.zeros(len(found.items), np.int64)
    for their_supports, their_parts in dataset.map_rows(partial(_measure, found=found, item_count=len(supports))):
        supports += their_supports
        parts += their_parts

    def explain_run(run: range) -> pl.DataFrame:
        chunk, own = part_of(found, run.start, run.stop), parts[found.offsets[run.start] : found.offsets[run.stop]]
        log_lift = _log_lift(chunk, supports, dataset.row_count)
        return itemset_frame(chunk, dataset).with_columns(
            parts=amount_lists(own, chunk.offsets, dataset.decimals),
            lift=(10.0**log_lift).round_sig_figs(12),  # the digits after these come from the logarithms
            log10_lift=log_lift,
        )

    return pl.concat(map(explain_run, runs_of(found.offsets)))


def _measure(rows: Rows, found: ItemsetArrays, item_count: int) -> tuple[Ints, Ints]:
    """Over these rows: each item's support, and its part in each itemset."""
    supports = item_totals(rows, item_count)[1]
    index = _index_of(rows, found, supports)
    return supports, np.concatenate([*in_chunks(found, lambda chunk: _parts(chunk, index, supports), threads=1)])


def _index_of(rows: Rows, found: ItemsetArrays, supports: Ints) -> Index:
    wanted = np.zeros(len(supports), bool)
    wanted[found.items] = True
    offsets = offsets_of(supports * wanted)
    index = Index(offsets, np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int64))
    filled = offsets[:-1].copy()
    for run in runs_of(rows.offsets):
        fill_index(rows, run.start, run.stop, index, filled)
    return index


def _parts(found: ItemsetArrays, index: Index, supports: Ints) -> Ints:
    lengths = np.diff(found.offsets)
    ranked = supports[found.items] * len(supports) + found.items
    fewest_rows, rarest = np.divmod(np.minimum.reduceat(ranked, found.offsets[:-1]), len(supports))
    lookups = offsets_of(fewest_rows * lengths)
    parts = np.zeros(len(found.items), np.int64)

    def add(run: range) -> None:
        add_parts(found, rarest, run.start, run.stop, index, np.empty(lengths.max(), np.int64), parts)

    run_all(add, cut_evenly(lookups, int(lookups[-1]) // _LOOKUPS_A_CALL + 1), all_cores())
    return parts


def _log_lift(found: ItemsetArrays, supports: Ints, transactions: int) -> pl.Series:
    """Logarithms, because the chance of a thousand items meeting is too small for a float."""
    by_chance = np.add.reduceat(np.log10(supports[found.items] / transactions), found.offsets[:-1])
    return pl.Series(np.log10(found.supports / transactions) - by_chance)
