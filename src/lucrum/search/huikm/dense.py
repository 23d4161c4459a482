"""HUIKM on at most 64 items: opening the buckets of the frames in `dense_frames.py`."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import bit_length, count_bits, lowest_bit
from lucrum.jit.lanes import LANES, add, larger, load, repeat, store, where
from lucrum.search.bond_bound import Growth, bond_allows
from lucrum.search.bounds import base_needed, raise_bound
from lucrum.search.constraints import (
    LOWEST,
    Constraints,
    accepts,
    is_last_level,
    may_accept,
    may_extend,
    threshold_from,
)
from lucrum.search.correlation import take_effort
from lucrum.search.families.layout import family_size, start_family
from lucrum.search.huikm.dense_frames import (
    BASE,
    COUNT,
    HEAD,
    MASK,
    NEXT,
    WIDEST,
    Bucket,
    add_columns,
    add_gains,
    clear_vectors,
    gains_of,
    next_vector,
    project,
    push_up,
    start_frame,
    width_of,
)
from lucrum.search.huikm.last_lanes import MOST_LAST_LANES, TABLE_CELLS, emit_family, emit_subsets, last_lanes
from lucrum.search.huikm.offsetting import passive_lanes
from lucrum.search.huikm.stack import Scratch, Stack
from lucrum.search.pausing import Record, has_room
from lucrum.search.relations import Checker, spoils_correlation, support_needed

_LARGEST_MULTIPLIED = 2**56  # times a room of less than 64, it cannot overflow
_MOST_UNBOUNDED = 8  # branching lanes: so few are quicker to search than to bound, unless the base falls short
_EFFORT_A_ROW = 16  # beside its lanes


@helper
def relate_lanes(stack: Stack, checker: Checker, count: int) -> None:
    """Note which lanes are above and below each other in the taxonomy."""
    for lane in range(count):
        checker.marks[stack.lane_codes[lane]] = lane + 1
        stack.lane_relatives[lane] = stack.lane_descendants[lane] = 0
    for lane in range(count):
        code = checker.relations.parents[stack.lane_codes[lane]]
        while code >= 0:
            above = checker.marks[code] - 1
            if above >= 0:
                stack.lane_relatives[lane] |= 1 << above
                stack.lane_relatives[above] |= 1 << lane
                stack.lane_descendants[above] |= 1 << lane
            code = checker.relations.parents[code]
    for lane in range(count):
        checker.marks[stack.lane_codes[lane]] = 0


@inlined
def counted_lanes(stack: Stack, scratch: Scratch, lanes: int, constraints: Constraints) -> int:
    """The lanes that a bound adds up. Without losses, a category includes all that its descendants gain."""
    counted = lanes
    while lanes and scratch.checker.relations.has_taxonomy and not constraints.losses:
        counted &= ~stack.lane_descendants[lowest_bit(lanes)]
        lanes &= lanes - 1
    return counted


@inlined
def columns_suffice(
    scratch: Scratch, base: int, gains: Int64s, alive: int, counted: int, fixed: int, constraints: Constraints
) -> bool:
    """Whether the best columns that fit may lift an itemset of the bucket to the threshold."""
    count = count_bits(alive)
    if fixed + count <= constraints.max_length and not constraints.average:
        return may_accept(constraints, fixed, fixed + count, base + gains_of(gains, 0, counted)[0])
    for place in range(count):
        lane = lowest_bit(alive)
        alive &= alive - 1
        scratch.row_columns[place] = gains[lane] * (counted >> lane & 1)
    return base >= base_needed(constraints, fixed, fixed, scratch.row_columns, count)[0]


@inlined
def spread(target: Int64s, lanes: int, held: int, value: int) -> None:
    """Add a value to those of the lanes that a row holds."""
    while lanes:
        at, lanes = next_vector(lanes)
        store(target, at, add(load(target, at), where(held >> at, repeat(value))))


@inlined
def clear_tallies(scratch: Scratch, lanes: int) -> None:
    clear_vectors(scratch.bounds, 0, lanes)
    clear_vectors(scratch.supports, 0, lanes)


@inlined
def bound_lanes(
    cells: Int64s,
    bucket: Bucket,
    alive: int,
    branching: int,
    room: int,
    min_support: int,
    constraints: Constraints,
    scratch: Scratch,
) -> int:
    """Tally each branching lane's TWUK, and its support if that matters. Gives the bound of the whole bucket.

    A row's best `room` gains are bounded by `room` times its best one, which needs no ranking.
    """
    clear_tallies(scratch, branching)
    bound, row = LOWEST, bucket.first
    while row:
        mask, base = cells[row + MASK], cells[row + BASE] + cells[row + HEAD + bucket.lane]
        if room < count_bits(alive):
            gain, best = gains_of(cells, row + HEAD, alive)
            limited = best < _LARGEST_MULTIPLIED and room * best < gain
            gain = room * best if limited else gain
        else:
            gain, best, limited = gains_of(cells, row + HEAD, alive)[0], 0, False
        if limited and not constraints.closed and not scratch.checker.relations.has_taxonomy:
            left = branching
            while left:
                at, left = next_vector(left)
                forced = larger(add(load(cells, row + HEAD + at), repeat(base + gain - best)), repeat(0))
                store(scratch.bounds, at, add(load(scratch.bounds, at), where(mask >> at, forced)))
        else:
            spread(scratch.bounds, branching, mask, max(base + gain, 0))
        if min_support > 1:
            spread(scratch.supports, branching, mask, cells[row + COUNT])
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


@helper
def correlated_lanes(stack: Stack, scratch: Scratch, bucket: Bucket, alive: int, fixed: int, min_support: int) -> int:
    """The lanes that may each join the fixed items, as far as bond and all-confidence go."""
    cells, row, left = stack.tree.utilities, bucket.first, alive
    clear_vectors(scratch.supports, 0, alive)
    while row:
        spread(scratch.supports, alive, cells[row + MASK], cells[row + COUNT])
        row = cells[row + NEXT]
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        support, code = scratch.supports[lane], stack.lane_codes[lane]
        alive ^= (
            support < min_support or spoils_correlation(scratch.checker, stack.path, fixed, code, support)
        ) << lane
    return alive


@inlined
def growth_by_lanes(
    stack: Stack, scratch: Scratch, fixed: int, base: int, support: int, gains: Int64s, lanes: int
) -> Growth:
    count = count_bits(lanes)
    for place in range(count):
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        scratch.ranked[place], scratch.row_columns[place] = stack.lane_codes[lane], gains[lane]
    return Growth(stack.path, fixed, base, support, scratch.ranked, 0, scratch.row_columns, count)


@inlined
def emit_last_items(
    stack: Stack, scratch: Scratch, bucket: Bucket, alive: int, fixed: int, constraints: Constraints
) -> None:
    """With room for one more item no tree is needed: its utility is its column plus the base of its rows."""
    cells, state = stack.tree.utilities, stack.state[0]
    clear_tallies(scratch, alive)
    row = bucket.first
    while row:
        spread(scratch.bounds, alive, cells[row + MASK], cells[row + BASE] + cells[row + HEAD + bucket.lane])
        spread(scratch.supports, alive, cells[row + MASK], cells[row + COUNT])
        row = cells[row + NEXT]
    while alive:
        lane = lowest_bit(alive)
        alive &= alive - 1
        utility, support = scratch.bounds[lane] + scratch.columns[lane], scratch.supports[lane]
        if accepts(constraints, fixed + 1, utility, support):
            stack.path[fixed] = stack.lane_codes[lane]
            state.families_end = start_family(
                stack.families, state.families_end, stack.path, fixed + 1, 0, utility, support
            )


@inlined
def open_bucket(
    stack: Stack, scratch: Scratch, frame: Record, child: Record, lane: int, constraints: Constraints
) -> bool:
    """Emit the family of a lane's bucket. True if longer itemsets may follow: `child` is then their tree."""
    cells, fixed = stack.tree.utilities, frame.fixed + 1
    alive = (frame.optional | frame.branching) & ~stack.lane_relatives[lane]
    width, room = width_of(alive), constraints.max_length - fixed
    bucket = add_columns(cells, cells[frame.start + lane], lane, alive, scratch.columns)
    stack.state[0].effort -= (bucket.rows + 2) * (width + _EFFORT_A_ROW)
    optional = alive & bucket.in_all
    folded = count_bits(optional)
    if constraints.closed and (bucket.in_all != optional | 1 << lane or folded > room):
        return False
    alive &= bucket.in_any
    counted = counted_lanes(stack, scratch, alive, constraints)
    base, gains = bucket.base, scratch.columns
    if constraints.losses:
        base, gains = add_gains(cells, bucket, width_of(alive), scratch.gains), scratch.gains
    if not columns_suffice(scratch, base, gains, alive, counted, fixed, constraints):
        return False
    stack.path[fixed - 1] = stack.lane_codes[lane]
    min_support = support_needed(scratch.checker, constraints, stack.path, fixed)
    if bucket.support < min_support:
        return False
    if scratch.checker.relations.is_correlated:
        alive = correlated_lanes(stack, scratch, bucket, alive, fixed, min_support)
        if constraints.closed and optional & ~alive:
            return False
        stack.state[0].effort -= take_effort(scratch.checker.union)
        optional, folded = optional & alive, count_bits(optional & alive)
        counted = counted_lanes(stack, scratch, alive, constraints)
        if scratch.checker.relations.bond_numerator:
            growth = growth_by_lanes(stack, scratch, fixed, base, bucket.support, gains, alive)
            if not bond_allows(scratch.checker, growth, constraints):
                return False

    if is_last_level(constraints, fixed):
        if room:
            emit_last_items(stack, scratch, bucket, alive, fixed, constraints)
        alive = optional = folded = 0
    if may_accept(constraints, fixed, fixed + folded, bucket.base + gains_of(scratch.columns, 0, optional)[0]):
        emit_family(stack, fixed, optional, scratch.columns, bucket)
    branching = alive & ~optional
    if not branching or not may_extend(constraints, fixed, folded):
        return False

    threshold = threshold_from(constraints, fixed + 1)
    if count_bits(branching) > (_MOST_UNBOUNDED if base >= threshold else MOST_LAST_LANES):
        if bound_lanes(cells, bucket, counted, branching, room, min_support, constraints, scratch) < threshold:
            return False
        branching = promising_lanes(scratch, branching, threshold, min_support)
    slack, passive = threshold - 1 - base - gains_of(gains, 0, optional)[0], 0
    if slack >= 0 and count_bits(branching) > _MOST_UNBOUNDED:
        passive = passive_lanes(cells, bucket, optional, branching, gains, slack, scratch.bounds)
    if branching and count_bits(passive) < MOST_LAST_LANES:
        passive = last_lanes(branching)
        emit_subsets(stack, frame.end, bucket, fixed, optional, passive, constraints)
    if passive == branching:
        return False
    to = start_frame(cells, child, frame.end, bucket.rows, fixed, optional, branching, passive)
    project(cells, bucket, child, to, constraints)
    return True


@helper
def search_dense(stack: Stack, scratch: Scratch, constraints: Constraints) -> None:
    """Work on the dense frames until none is left, or effort or room runs out."""
    state, cells = stack.state[0], stack.tree.utilities
    depth = state.dense_depth
    families_needed = (WIDEST + 1) * family_size(stack.dense_frames[0].fixed, WIDEST)
    while depth and state.effort > 0:
        frame = stack.dense_frames[depth - 1]
        if not frame.filled:
            depth -= 1
            continue
        cells_needed = frame.end + max(frame.end - frame.start + LANES, TABLE_CELLS)  # no child outgrows its parent
        if not has_room(state, families_needed, cells_needed):
            break
        lane = bit_length(frame.filled) - 1
        frame.filled ^= 1 << lane
        frame.branching &= (1 << lane) - 1 | frame.passive
        if frame.own >> lane & 1:
            depth += open_bucket(stack, scratch, frame, stack.dense_frames[depth], lane, constraints)
        if frame.branching & frame.own:
            push_up(cells, frame, cells[frame.start + lane], constraints)
        else:
            frame.filled = 0
    state.dense_depth = depth
