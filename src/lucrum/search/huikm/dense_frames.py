"""The tree on at most 64 items, where a row is a bit mask and a vector with a lane for each item.

Rows are chained in buckets by their highest branching lane that is not passive. Push-up is done in place, as in the
paper: once a lane is mined its rows move to their next bucket, and are added to an equal row if the frame's hash table
knows one. That table forgets on a collision, which costs time, never exactness. A lane that is no longer alive keeps
its stale utility.

    frame  [ first row of each lane's bucket | hash table of rows | row | row | ... ]
    row    [ MASK | NEXT | BASE | COUNT | utility of lane 0 | of lane 1 | ... ]
"""

from typing import NamedTuple

from lucrum.core.arrays import SIGNED_GOLDEN, Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import bit_length, count_bits, lowest_bit
from lucrum.jit.lanes import LANES, add, larger, largest, load, repeat, store, total, where
from lucrum.search.constraints import Constraints
from lucrum.search.pausing import Record

WIDEST = 64
MASK, NEXT, BASE, COUNT = range(4)  # a row's head. Its mask keeps the items that were cut off, for closedness
HEAD = 4
_SLOTS_A_ROW = 4  # at least, in a hash table
_NARROWEST = 2 * LANES  # the commonest items' lanes are nearly always alive, so they are handled without a branch
_HIGH_LANES = -1 << _NARROWEST


class Bucket(NamedTuple):
    """The rows that hold a lane's item, which is now fixed. Their column sums are in `Scratch.columns`."""

    lane: int
    first: int
    rows: int
    base: int
    support: int
    in_all: int
    in_any: int


@inlined
def width_of(lanes: int) -> int:
    width: int = max((bit_length(lanes) + LANES - 1) & -LANES, _NARROWEST)
    return width


@inlined
def next_vector(lanes: int) -> tuple[int, int]:
    """The first lane of the lowest vector that has any of these lanes, and the lanes that are then left.

    A loop over these skips dead vectors. It is also not unrolled, which for its one or two turns would be a loss.
    """
    at = lowest_bit(lanes) & -LANES
    return at, lanes & -(1 << LANES) << at


@inlined
def _add_high_vectors(target: Int64s, to: int, source: Int64s, start: int, lanes: int) -> None:
    lanes &= _HIGH_LANES
    while lanes:
        at, lanes = next_vector(lanes)
        store(target, to + at, add(load(target, to + at), load(source, start + at)))


@inlined
def add_vectors(target: Int64s, to: int, source: Int64s, start: int, lanes: int) -> None:
    for at in range(0, _NARROWEST, LANES):
        store(target, to + at, add(load(target, to + at), load(source, start + at)))
    _add_high_vectors(target, to, source, start, lanes)


@inlined
def clear_vectors(cells: Int64s, start: int, lanes: int) -> None:
    clear(cells, start, _NARROWEST)
    lanes &= _HIGH_LANES
    while lanes:
        at, lanes = next_vector(lanes)
        store(cells, start + at, repeat(0))


@inlined
def clear(cells: Int64s, start: int, width: int) -> None:
    at = 0
    while at < width:
        store(cells, start + at, repeat(0))
        at += LANES


@inlined
def frame_size(rows: int, width: int) -> int:
    """At most how many cells a frame takes."""
    return WIDEST + 2 * LANES + rows * (2 * _SLOTS_A_ROW + HEAD + max(width, _NARROWEST))


@inlined
def start_frame(
    cells: Int64s, frame: Record, start: int, rows: int, fixed: int, optional: int, branching: int, passive: int
) -> int:
    """Make an empty frame for up to `rows` rows, and give the place of the first."""
    slot_bits = bit_length(_SLOTS_A_ROW * rows - 1)
    slots = (start + WIDEST + LANES - 1) & -LANES
    frame.fixed, frame.start, frame.slots, frame.shift = fixed, start, slots, 64 - slot_bits
    frame.optional, frame.branching, frame.passive = optional, branching, passive
    frame.filled, frame.own = 0, ~passive
    clear_vectors(cells, start, branching & ~passive)
    clear(cells, slots, 1 << slot_bits)
    first: int = slots + (1 << slot_bits)
    return first


@inlined
def settle(cells: Int64s, frame: Record, row: int, key: int) -> bool:
    """Chain a row into the bucket of its branching lanes `key`, or add it to an equal row and give False."""
    slot = frame.slots + ((key * SIGNED_GOLDEN >> frame.shift) & ((1 << (64 - frame.shift)) - 1))
    other = cells[slot]
    if other and other != row and cells[other + MASK] & frame.branching == key:
        cells[other + MASK] &= cells[row + MASK]
        cells[other + BASE] += cells[row + BASE]
        cells[other + COUNT] += cells[row + COUNT]
        cells[row + MASK] = 0
        add_vectors(cells, other + HEAD, cells, row + HEAD, frame.branching | frame.optional)
        return False
    lane = bit_length(key & ~frame.passive) - 1
    cells[row + NEXT] = cells[frame.start + lane]
    cells[slot] = cells[frame.start + lane] = row
    frame.filled |= 1 << lane
    return True


@inlined
def fewest_branching(frame: Record, constraints: Constraints) -> int:
    """How many branching lanes a row needs to be of use."""
    fewest: int = max(constraints.min_length - frame.fixed - count_bits(frame.optional), 1)
    return fewest


@inlined
def is_of_use(frame: Record, key: int, fewest: int) -> bool:
    """Whether a row with these branching lanes belongs in a bucket."""
    of_use: bool = (count_bits(key) >= fewest) & (key & ~frame.passive != 0)
    return of_use


@inlined
def push_up(cells: Int64s, frame: Record, row: int, constraints: Constraints) -> None:
    """Move the chain from `row`, whose lane was just cut off, to the buckets below (Algorithm 3, step 2)."""
    branching, fewest = frame.branching, fewest_branching(frame, constraints)
    while row:
        following, key = cells[row + NEXT], cells[row + MASK] & branching
        if is_of_use(frame, key, fewest):
            settle(cells, frame, row, key)
        row = following


@inlined
def add_columns(cells: Int64s, first: int, lane: int, alive: int, columns: Int64s) -> Bucket:
    clear_vectors(columns, 0, alive)
    row, in_all = first, -1
    lowest = second = repeat(0)  # the two vectors below `_HIGH_LANES` are summed in registers
    rows = base = support = in_any = 0
    while row:
        lowest, second = add(lowest, load(cells, row + HEAD)), add(second, load(cells, row + HEAD + LANES))
        _add_high_vectors(columns, 0, cells, row + HEAD, alive)
        rows += 1
        base += cells[row + BASE] + cells[row + HEAD + lane]
        support += cells[row + COUNT]
        in_all &= cells[row + MASK]
        in_any |= cells[row + MASK]
        row = cells[row + NEXT]
    store(columns, 0, lowest)
    store(columns, LANES, second)
    return Bucket(lane, first, rows, base, support, in_all, in_any)


@helper
def add_gains(cells: Int64s, bucket: Bucket, width: int, gains: Int64s) -> int:
    """Add up the columns again, without the losses. Gives the sum of the positive bases."""
    clear(gains, 0, width)
    row, base = bucket.first, 0
    while row:
        at = 0
        while at < width:
            store(gains, at, add(load(gains, at), larger(load(cells, row + HEAD + at), repeat(0))))
            at += LANES
        base += max(cells[row + BASE] + cells[row + HEAD + bucket.lane], 0)
        row = cells[row + NEXT]
    return base


@inlined
def gains_of(vector: Int64s, start: int, lanes: int) -> tuple[int, int]:
    """The sum and the largest of the gains in the given lanes."""
    sums = best = repeat(0)
    for at in range(0, _NARROWEST, LANES):
        gains = where(lanes >> at, larger(load(vector, start + at), repeat(0)))
        sums, best = add(sums, gains), larger(best, gains)
    left = lanes & _HIGH_LANES
    while left:
        at, left = next_vector(left)
        gains = where(lanes >> at, larger(load(vector, start + at), repeat(0)))
        sums, best = add(sums, gains), larger(best, gains)
    return total(sums), largest(best)


@inlined
def project(cells: Int64s, bucket: Bucket, child: Record, to: int, constraints: Constraints) -> None:
    """Copy the bucket's rows into the child frame, from `to` on, merging those that are equal there."""
    branching, fewest = child.branching, fewest_branching(child, constraints)
    width = width_of(branching | child.optional)
    row = bucket.first
    while row:
        key = cells[row + MASK] & branching
        if is_of_use(child, key, fewest):
            cells[to + MASK] = cells[row + MASK] & ~(1 << bucket.lane)
            cells[to + BASE] = cells[row + BASE] + cells[row + HEAD + bucket.lane]
            cells[to + COUNT] = cells[row + COUNT]
            for at in range(0, _NARROWEST, LANES):
                store(cells, to + HEAD + at, load(cells, row + HEAD + at))
            left = (branching | child.optional) & _HIGH_LANES
            while left:
                at, left = next_vector(left)
                store(cells, to + HEAD + at, load(cells, row + HEAD + at))
            if settle(cells, child, to, key):
                to += HEAD + width
        row = cells[row + NEXT]
    child.end = to
