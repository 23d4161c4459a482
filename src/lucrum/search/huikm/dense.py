"""HUIKM on at most 64 items, where a row is a bit mask and a vector with a lane for each item.

Rows are chained in buckets by their highest branching lane. Push-up is done in place, as in the paper: once a lane is
mined its rows move to their next bucket, and are added to an equal row if the frame's hash table knows one. That table
forgets on a collision, which costs time, never exactness. A lane that is no longer alive keeps its stale utility.
"""

from typing import NamedTuple

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import bit_length, count_bits, lowest_bit
from lucrum.jit.lanes import LANES, add, larger, largest, load, repeat, store, total, where
from lucrum.search.bounds import MOST_RANKED, clear_best, keep_best, raise_bound
from lucrum.search.constraints import LOWEST, Constraints, threshold_for
from lucrum.search.families.layout import add_optional, family_size, start_family
from lucrum.search.huikm.stack import Scratch, Stack
from lucrum.search.pausing import Record, has_room

WIDEST = 64
MASK, NEXT, BASE, COUNT = range(4)  # a row's head. Its mask keeps the items that were cut off, for closedness
HEAD = 4
_GOLDEN = -0x61C8864680B583EB  # 2**64 divided by the golden ratio, for multiplicative hashing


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
    width: int = (bit_length(lanes) + LANES - 1) & -LANES
    return width


@inlined
def clear(cells: Int64s, start: int, width: int) -> None:
    at = 0
    while at < width:
        store(cells, start + at, repeat(0))
        at += LANES


@inlined
def frame_size(rows: int, width: int) -> int:
    """At most how many cells a frame takes."""
    return WIDEST + 2 * LANES + rows * (8 + HEAD + width)


@inlined
def start_frame(cells: Int64s, frame: Record, start: int, rows: int, fixed: int, optional: int, branching: int) -> int:
    """Make an empty frame for up to `rows` rows, and give the place of the first."""
    slot_bits = bit_length(4 * rows - 1)
    slots = (start + WIDEST + LANES - 1) & -LANES
    frame.fixed, frame.start, frame.slots, frame.shift = fixed, start, slots, 64 - slot_bits
    frame.optional, frame.branching, frame.filled, frame.own = optional, branching, 0, -1
    clear(cells, slots, 1 << slot_bits)
    first: int = slots + (1 << slot_bits)
    return first


@inlined
def settle(cells: Int64s, frame: Record, row: int, key: int, width: int) -> bool:
    """Chain a row into the bucket of its branching lanes `key`, or add it to an equal row and give False."""
    slot = frame.slots + ((key * _GOLDEN >> frame.shift) & ((1 << (64 - frame.shift)) - 1))
    other = cells[slot]
    if other and other != row and cells[other + MASK] & frame.branching == key:
        cells[other + MASK] &= cells[row + MASK]
        cells[other + BASE] += cells[row + BASE]
        cells[other + COUNT] += cells[row + COUNT]
        cells[row + MASK] = 0
        at = HEAD
        while at < HEAD + width:
            store(cells, other + at, add(load(cells, other + at), load(cells, row + at)))
            at += LANES
        return False
    lane = bit_length(key) - 1
    cells[row + NEXT] = cells[frame.start + lane] & -(frame.filled >> lane & 1)
    cells[slot] = cells[frame.start + lane] = row
    frame.filled |= 1 << lane
    return True


@inlined
def fewest_branching(frame: Record, constraints: Constraints) -> int:
    """How many branching lanes a row needs to be of use."""
    fewest: int = max(constraints.min_length - frame.fixed - count_bits(frame.optional), 1)
    return fewest


@inlined
def push_up(cells: Int64s, frame: Record, row: int, constraints: Constraints) -> None:
    """Move the chain from `row`, whose lane was just cut off, to the buckets below (Algorithm 3, step 2)."""
    branching, fewest = frame.branching, fewest_branching(frame, constraints)
    width = width_of(branching | frame.optional)
    while row:
        following, key = cells[row + NEXT], cells[row + MASK] & branching
        if count_bits(key) >= fewest:
            settle(cells, frame, row, key, width)
        row = following


@inlined
def add_columns(cells: Int64s, first: int, lane: int, width: int, columns: Int64s) -> Bucket:
    clear(columns, 0, width)
    row, in_all = first, -1
    rows = base = support = in_any = 0
    while row:
        at = 0
        while at < width:
            store(columns, at, add(load(columns, at), load(cells, row + HEAD + at)))
            at += LANES
        rows += 1
        base += cells[row + BASE] + cells[row + HEAD + lane]
        support += cells[row + COUNT]
        in_all &= cells[row + MASK]
        in_any |= cells[row + MASK]
        row = cells[row + NEXT]
    return Bucket(lane, first, rows, base, support, in_all, in_any)


@inlined
def gains_of(vector: Int64s, start: int, lanes: int, width: int) -> tuple[int, int]:
    """The sum and the largest of the gains in the given lanes."""
    sums = best = repeat(0)
    at = 0
    while at < width:
        gains = where(lanes >> at, larger(load(vector, start + at), repeat(0)))
        sums, best = add(sums, gains), larger(best, gains)
        at += LANES
    return total(sums), largest(best)


@inlined
def best_columns(scratch: Scratch, lanes: int, width: int, room: int) -> int:
    """The sum of the `room` largest gains among the given columns."""
    if room > MOST_RANKED or room >= count_bits(lanes):
        return gains_of(scratch.columns, 0, lanes, width)[0]
    gain = 0
    if room:
        clear_best(scratch.best, room)
        while lanes:
            gain += keep_best(scratch.best, room, scratch.columns[lowest_bit(lanes)])
            lanes &= lanes - 1
    return gain


@inlined
def spread(target: Int64s, lanes: int, width: int, value: int) -> None:
    """Add a value to the given lanes."""
    at = 0
    while at < width:
        store(target, at, add(load(target, at), where(lanes >> at, repeat(value))))
        at += LANES


@inlined
def clear_tallies(scratch: Scratch, width: int) -> None:
    at = 0
    while at < width:
        store(scratch.bounds, at, repeat(0))
        store(scratch.supports, at, repeat(0))
        at += LANES


@inlined
def bound_lanes(
    cells: Int64s, bucket: Bucket, alive: int, branching: int, room: int, constraints: Constraints, scratch: Scratch
) -> int:
    """Tally each branching lane's TWUK, and its support if that matters. Gives the bound of the whole bucket.

    A row's best `room` gains are bounded by `room` times its best one, which needs no ranking.
    """
    width, tallied = width_of(alive), width_of(branching)
    clear_tallies(scratch, tallied)
    bound, row = LOWEST, bucket.first
    while row:
        mask, base = cells[row + MASK], cells[row + BASE] + cells[row + HEAD + bucket.lane]
        if room < count_bits(alive):
            gain, best = gains_of(cells, row + HEAD, alive, width)
            limited = best < 1 << 56 and room * best < gain  # a larger product could overflow
            gain = room * best if limited else gain
        else:
            gain, best, limited = gains_of(cells, row + HEAD, alive, width)[0], 0, False
        if limited and not constraints.closed:
            at = 0
            while at < tallied:
                forced = larger(add(load(cells, row + HEAD + at), repeat(base + gain - best)), repeat(0))
                store(scratch.bounds, at, add(load(scratch.bounds, at), where(mask >> at, forced)))
                at += LANES
        else:
            spread(scratch.bounds, mask, tallied, max(base + gain, 0))
        if constraints.min_support > 1:
            spread(scratch.supports, mask, tallied, cells[row + COUNT])
        bound = raise_bound(bound, base + gain)
        row = cells[row + NEXT]
    return bound


@inlined
def promising_lanes(scratch: Scratch, lanes: int, threshold: int, min_support: int) -> int:
    kept = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        frequent = (min_support == 1) | (scratch.supports[lane] >= min_support)
        kept |= ((scratch.bounds[lane] >= threshold) & frequent) << lane
    return kept


@inlined
def emit_last_items(
    stack: Stack, scratch: Scratch, bucket: Bucket, alive: int, fixed: int, constraints: Constraints
) -> None:
    """With room for one more item no tree is needed: its utility is its column plus the base of its rows."""
    cells, state, width = stack.tree.utilities, stack.state[0], width_of(alive)
    clear_tallies(scratch, width)
    row = bucket.first
    while row:
        spread(scratch.bounds, cells[row + MASK], width, cells[row + BASE] + cells[row + HEAD + bucket.lane])
        spread(scratch.supports, cells[row + MASK], width, cells[row + COUNT])
        row = cells[row + NEXT]
    while alive:
        lane = lowest_bit(alive)
        alive &= alive - 1
        utility, support = scratch.bounds[lane] + scratch.columns[lane], scratch.supports[lane]
        if utility >= constraints.threshold and support >= constraints.min_support:
            stack.path[fixed] = stack.lane_codes[lane]
            state.families_end = start_family(
                stack.families, state.families_end, stack.path, fixed + 1, 0, utility, support
            )


@inlined
def emit_family(stack: Stack, scratch: Scratch, bucket: Bucket, optional: int, fixed: int) -> None:
    state = stack.state[0]
    at = start_family(
        stack.families, state.families_end, stack.path, fixed, count_bits(optional), bucket.base, bucket.support
    )
    while optional:
        lane = lowest_bit(optional)
        optional &= optional - 1
        at = add_optional(stack.families, at, stack.lane_codes[lane], scratch.columns[lane])
    state.families_end = at


@inlined
def project(cells: Int64s, bucket: Bucket, child: Record, to: int, constraints: Constraints) -> None:
    """Copy the bucket's rows into the child frame, from `to` on, merging those that are equal there."""
    branching, fewest = child.branching, fewest_branching(child, constraints)
    width = width_of(branching | child.optional)
    row = bucket.first
    while row:
        key = cells[row + MASK] & branching
        if count_bits(key) >= fewest:
            cells[to + MASK] = cells[row + MASK] & ~(1 << bucket.lane)
            cells[to + BASE] = cells[row + BASE] + cells[row + HEAD + bucket.lane]
            cells[to + COUNT] = cells[row + COUNT]
            at = HEAD
            while at < HEAD + width:
                store(cells, to + at, load(cells, row + at))
                at += LANES
            if settle(cells, child, to, key, width):
                to += HEAD + width
        row = cells[row + NEXT]
    child.end = to


@inlined
def open_bucket(
    stack: Stack, scratch: Scratch, frame: Record, child: Record, lane: int, constraints: Constraints
) -> bool:
    """Emit the family of a lane's bucket. True if longer itemsets may follow: `child` is then their tree."""
    cells, fixed = stack.tree.utilities, frame.fixed + 1
    room, threshold = constraints.max_length - fixed, threshold_for(constraints, fixed)
    alive = frame.optional | frame.branching
    width = width_of(alive)
    bucket = add_columns(cells, cells[frame.start + lane], lane, width, scratch.columns)
    stack.state[0].effort -= (bucket.rows + 2) * (width + 16)
    optional = alive & bucket.in_all
    folded = count_bits(optional)
    if constraints.closed and (bucket.in_all != optional | 1 << lane or folded > room):
        return False
    alive &= bucket.in_any
    if bucket.support < constraints.min_support:
        return False
    if not constraints.losses and bucket.base + best_columns(scratch, alive, width, room) < threshold:
        return False

    stack.path[fixed - 1] = stack.lane_codes[lane]
    last = room == 1 and not constraints.closed
    if last:
        emit_last_items(stack, scratch, bucket, alive, fixed, constraints)
        optional = folded = 0
    if (
        fixed + folded >= constraints.min_length
        and bucket.base + gains_of(scratch.columns, 0, optional, width)[0] >= threshold
    ):
        emit_family(stack, scratch, bucket, optional, fixed)
    branching = alive & ~optional
    if last or not branching or room == (folded if constraints.closed else 0):
        return False

    threshold = threshold_for(constraints, fixed + 1)
    if constraints.losses or count_bits(branching) > 2:
        if bound_lanes(cells, bucket, alive, branching, room, constraints, scratch) < threshold:
            return False
        branching = promising_lanes(scratch, branching, threshold, constraints.min_support)
        if not branching:
            return False
    project(
        cells, bucket, child, start_frame(cells, child, frame.end, bucket.rows, fixed, optional, branching), constraints
    )
    return True


@helper
def search_dense(stack: Stack, scratch: Scratch, constraints: Constraints) -> None:
    """Work on the dense frames until none is left, or effort or room runs out."""
    state, cells = stack.state[0], stack.tree.utilities
    depth = state.dense_depth
    families_needed = (WIDEST + 1) * family_size(stack.dense_frames[0].fixed + WIDEST, 0)
    while depth and state.effort > 0:
        frame = stack.dense_frames[depth - 1]
        if not frame.filled:
            depth -= 1
            continue
        if not has_room(state, families_needed, 2 * frame.end - frame.start + LANES):  # no child outgrows its parent
            break
        lane = bit_length(frame.filled) - 1
        frame.filled ^= 1 << lane
        frame.branching &= (1 << lane) - 1
        if frame.own >> lane & 1:
            depth += open_bucket(stack, scratch, frame, stack.dense_frames[depth], lane, constraints)
        if frame.branching & frame.own:
            push_up(cells, frame, cells[frame.start + lane], constraints)
        else:
            frame.filled = 0
    state.dense_depth = depth
