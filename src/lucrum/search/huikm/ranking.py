"""The order of the items in a bucket's conditional tree: folded, passive, branching, and witnesses."""

from typing import NamedTuple

from lucrum.jit.decorators import helper, inlined
from lucrum.search.huikm import dense_frames
from lucrum.search.huikm.bucket import GAIN, PLACE, SUPPORT, TALLY, Bucket, Survey
from lucrum.search.huikm.offsetting import is_worth_reordering, offset_columns
from lucrum.search.huikm.stack import Scratch
from lucrum.search.pairs import sort_pairs

_FOLDED, _BRANCHING, _WITNESS = 3 << 60, 2 << 60, 1 << 60  # sort keys for the kinds of item in a child
_FREE_LANES, _LANES_AN_ITEM = 16, 12  # a dense row is quicker up to this many lanes, plus that many for each item held
_MOST_RANKS_A_CELL = 64  # offsetting passes over a bit for each rank, row by row


class Kinds(NamedTuple):
    """How many items of each kind the child has. `Scratch.pairs` lists them, in this order."""

    folded: int  # in every row: optional, never branched on
    branching: int
    passive: int  # of the branching ones, the first: they get no bucket
    witnesses: int  # cut off before or ruled out, but able to show that an itemset is not closed
    dense: bool


@inlined
def items_held(scratch: Scratch, found: Survey) -> int:
    """The sum of the tallied items' supports."""
    held = 0
    for index in range(found.seen):
        held += scratch.tallies[scratch.seen[index] + SUPPORT]
    return held


@inlined
def suits_dense(found: Survey, held: int) -> bool:
    return found.seen <= dense_frames.WIDEST and (found.seen - _FREE_LANES) * found.support <= _LANES_AN_ITEM * held


@helper
def rank_items(scratch: Scratch, bucket: Bucket, found: Survey, closed: bool) -> Kinds:
    """Order the child's items. `folded` is -1 if a witness is in every row: nothing here is closed."""
    tallies, pairs, is_dense = scratch.tallies, scratch.pairs, suits_dense(found, items_held(scratch, found))
    folded = witnesses = 0
    for index in range(found.seen):
        tally = scratch.seen[index]
        support = tallies[tally + SUPPORT]
        is_witness = tally > TALLY * bucket.item or (closed and scratch.uncounted[tally // TALLY] > 0)
        if is_witness and support == found.support:
            return Kinds(-1, 0, 0, 0, False)
        kind = _WITNESS if is_witness else _FOLDED if support == found.support else _BRANCHING
        witnesses += is_witness
        folded += kind == _FOLDED
        # The lanes of a dense row are free to reorder, unlike the items of a sorted one.
        pairs[2 * index], pairs[2 * index + 1] = kind + support * is_dense, tally
    sort_pairs(pairs, 0, found.seen)
    for index in range(found.seen):
        tallies[pairs[2 * index + 1] + PLACE] = index + 1
    return Kinds(folded, found.seen - folded - witnesses, 0, witnesses, is_dense)


@helper
def rank_passive_first(scratch: Scratch, bucket: Bucket, found: Survey, kinds: Kinds, threshold: int) -> Kinds:
    """Find the passive items. Both they and the others keep their order."""
    tallies, pairs, columns, stop = scratch.tallies, scratch.pairs, scratch.row_columns, kinds.folded + kinds.branching
    slack, passive = threshold - 1 - found.positive_base, 0
    for rank in range(stop):
        columns[rank] = tallies[pairs[2 * rank + 1] + GAIN]
    while passive < stop and columns[passive] <= slack:
        slack -= columns[passive]
        passive += 1
    if passive < kinds.folded or slack < 0:
        return kinds
    if stop * (bucket.end - bucket.first) <= _MOST_RANKS_A_CELL * found.cells:
        offset_columns(bucket, scratch, passive, stop)
    while passive < stop and columns[passive] <= slack:
        slack -= columns[passive]
        passive += 1
    spared = 0
    for rank in range(passive, stop):
        fits = columns[rank] <= slack
        slack -= columns[rank] * fits
        spared += fits
        pairs[2 * rank] = fits * stop - rank
    commonest = tallies[pairs[2 * passive + 1] + SUPPORT] if spared else 0
    if spared and is_worth_reordering(spared, stop - passive - spared, found.support, commonest):
        sort_pairs(pairs, 2 * passive, stop - passive)
        passive += spared
    for rank in range(stop):
        tallies[pairs[2 * rank + 1] + PLACE] = rank + 1
    return Kinds(kinds.folded, kinds.branching, passive - kinds.folded, kinds.witnesses, kinds.dense)
