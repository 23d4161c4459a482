"""The rows that a search runs on."""

from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import Ints, Rows, longest_row
from lucrum.core.rows import filter_rows, sum_by_row


class Problem(NamedTuple):
    """Rows without excluded items, each of which holds all the required ones."""

    rows: Rows
    item_count: int
    required: Ints  # int64 codes that are part of every itemset
    counts: Ints | None = None  # only in a shard whose equal rows were merged: the transactions that each stands for

    @property
    def row_count(self) -> int:
        return len(self.rows.offsets) - 1

    @property
    def longest(self) -> int:
        return longest_row(self.rows)


def narrow(problem: Problem, threads: int, excluded: Ints) -> Problem:
    """Drop excluded items, and rows that lack a required one, so that the search never sees what they rule out."""
    required = problem.required
    is_required, allowed = np.zeros(problem.item_count, np.bool_), np.ones(problem.item_count, np.bool_)
    is_required[required], allowed[excluded] = True, False

    def choose(chunk: Rows) -> Ints:
        kept: Ints = allowed[chunk.items]
        if len(required):
            kept &= np.repeat(sum_by_row(chunk, is_required[chunk.items]) == len(required), np.diff(chunk.offsets))
        return kept

    return problem._replace(rows=filter_rows(problem.rows, choose, threads))
