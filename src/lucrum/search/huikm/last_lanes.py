"""The end of a dense search. Most of its buckets have only a few lanes left to branch on, and need no tree.

A table has a dense row for each subset of those lanes. Each row of the bucket is added to the entry of the lanes that
it holds, and each entry then to those of its subsets. An entry is then the sum of the rows that hold its subset.
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.jit.lanes import LANES, add, larger, load, repeat, store, total, where
from lucrum.search.constraints import Constraints, may_accept
from lucrum.search.families import layout
from lucrum.search.huikm.dense_frames import (
    BASE,
    COUNT,
    HEAD,
    MASK,
    NEXT,
    WIDEST,
    Bucket,
    add_vectors,
    clear,
    next_vector,
    width_of,
)
from lucrum.search.huikm.stack import Stack

MOST_LAST_LANES = 4  # a larger table has too many entries that the bounds would have spared
TABLE_CELLS = (HEAD + WIDEST) << MOST_LAST_LANES
_LACKING, _FOLDED = (
    MASK,
    NEXT,
)  # in an entry: the lanes that some row lacks, and the optional ones (-1 if it is no family)
_EFFORT_AN_ENTRY = 16


@inlined
def emit_family(
    stack: Stack, fixed: int, chosen: int, optional: int, columns: Int64s, start: int, utility: int, support: int
) -> None:
    """Emit the path's `fixed` items and the `chosen` lanes, with optional lanes whose columns are at `start`."""
    state, families = stack.state[0], stack.families
    at = layout.start_family(families, state.families_end, stack.path, 0, count_bits(optional), utility, support)
    families[state.families_end + layout.FIXED_COUNT] = fixed + count_bits(chosen)
    place = 0
    while place < fixed:  # what this copies past the end is overwritten
        store(families, at + place, load(stack.path, place))
        place += LANES
    at += fixed
    while chosen:
        families[at] = stack.lane_codes[lowest_bit(chosen)]
        chosen &= chosen - 1
        at += 1
    while optional:
        lane = lowest_bit(optional)
        optional &= optional - 1
        at = layout.add_optional(families, at, stack.lane_codes[lane], columns[start + lane])
    state.families_end = at


@inlined
def _fill_table(cells: Int64s, table: int, stride: int, bucket: Bucket, alive: int, branching: int) -> None:
    """Bit `b` of an entry's number stands for the `b`th lowest branching lane."""
    count, row = count_bits(branching), bucket.first
    clear(cells, table, stride << count)
    while row:
        mask, lanes, number = cells[row + MASK], branching, 0
        for bit in range(MOST_LAST_LANES):
            number |= (mask & lanes & -lanes != 0) << bit
            lanes &= lanes - 1
        entry = table + stride * number
        cells[entry + _LACKING] |= ~mask
        cells[entry + BASE] += cells[row + BASE] + cells[row + HEAD + bucket.lane]
        cells[entry + COUNT] += cells[row + COUNT]
        add_vectors(cells, entry + HEAD, cells, row + HEAD, alive)
        row = cells[row + NEXT]
    for bit in range(count):
        number = 1 << bit
        while True:
            number = (number + 1) | 1 << bit  # the next with this bit. The empty subset is not needed
            if number >> count:
                break
            source, target = table + stride * number, table + stride * (number ^ 1 << bit)
            cells[target + _LACKING] |= cells[source + _LACKING]
            cells[target + BASE] += cells[source + BASE]
            cells[target + COUNT] += cells[source + COUNT]
            add_vectors(cells, target + HEAD, cells, source + HEAD, alive)


@inlined
def emit_subsets(
    stack: Stack, table: int, bucket: Bucket, fixed: int, optional: int, branching: int, constraints: Constraints
) -> None:
    """Emit the families that a tree below the bucket would give: a subset's parent lacks its lowest lane."""
    cells, width, count = stack.tree.utilities, width_of(optional | branching), count_bits(branching)
    stride, chosen = HEAD + width, 0
    stack.state[0].effort -= _EFFORT_AN_ENTRY << count
    _fill_table(cells, table, stride, bucket, optional | branching, branching)
    cells[table + _FOLDED] = optional
    for number in range(1, 1 << count):
        chosen = (chosen - branching) & branching  # the next subset
        entry, lowest = table + stride * number, chosen & -chosen
        in_all, support = ~cells[entry + _LACKING], cells[entry + COUNT]
        folded = cells[table + stride * (number & number - 1) + _FOLDED]
        is_family = (folded & lowest == 0) & (support >= constraints.min_support)
        folded |= in_all & branching & (lowest - 1)
        cells[entry + _FOLDED] = folded if is_family else -1
        sums = gains = repeat(0)
        left = optional | branching
        while left:
            at, left = next_vector(left)
            columns = load(cells, entry + HEAD + at)
            sums = add(sums, where(chosen >> at, columns))
            gains = add(gains, where(folded >> at, larger(columns, repeat(0))))
        utility, length = cells[entry + BASE] + total(sums), fixed + count_bits(chosen)
        is_family &= (length <= constraints.max_length) & (
            (in_all == folded | chosen | 1 << bucket.lane) | (not constraints.closed)
        )
        if is_family & may_accept(constraints, length, length + count_bits(folded), utility + total(gains)):
            emit_family(stack, fixed, chosen, folded, cells, entry + HEAD, utility, support)
