"""The end of a dense search. The lowest four lanes of a bucket need no tree, and most buckets have no more.

A table has a dense row for each subset of those lanes. Each row of the bucket is added to the entry of the lanes that
it holds, and each entry then to those of its subsets. An entry is then the sum of the rows that hold its subset.
Bit `b` of an entry's number stands for the `b`th lowest lane.

The table always has its full size, so that its loops unroll into code without branches.
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.jit.lanes import LANES, add, load, repeat, store
from lucrum.search.constraints import Constraints, threshold_from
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
    gains_of,
    next_vector,
)
from lucrum.search.huikm.stack import Stack

MOST_LAST_LANES = 4  # a larger table has too many entries that the bounds would have spared
_ENTRIES, _STRIDE = 1 << MOST_LAST_LANES, HEAD + WIDEST
TABLE_CELLS = _ENTRIES * _STRIDE
_GAIN = NEXT  # in an entry: the gains of the optional lanes
_EFFORT = 256
_Lanes = tuple[int, int, int, int]


@inlined
def last_lanes(branching: int) -> int:
    """The lanes that a table takes."""
    others = branching
    for _ in range(MOST_LAST_LANES):
        others &= others - 1
    return branching ^ others


@inlined
def _start_family(stack: Stack, fixed: int, utility: int, support: int) -> int:
    """Write a family's head and the path's `fixed` items, and give the place after those."""
    families = stack.families
    at, place = layout.start_family(families, stack.state[0].families_end, stack.path, 0, 0, utility, support), 0
    while place < fixed:  # what this copies past the end is overwritten
        store(families, at + place, load(stack.path, place))
        place += LANES
    return at + fixed


@inlined
def _end_family(stack: Stack, fixed_end: int, at: int, optional: int, columns: Int64s, start: int) -> None:
    """Add optional lanes, whose columns are at `start`, to a family that goes up to `at`."""
    state, families = stack.state[0], stack.families
    while optional:
        lane = lowest_bit(optional)
        optional &= optional - 1
        at = layout.add_optional(families, at, stack.lane_codes[lane], columns[start + lane])
    families[state.families_end + layout.FIXED_COUNT] = fixed_end - state.families_end - layout.HEAD
    families[state.families_end + layout.OPTIONAL_COUNT] = (at - fixed_end) >> 1
    state.families_end = at


@inlined
def emit_family(stack: Stack, fixed: int, optional: int, columns: Int64s, bucket: Bucket) -> None:
    at = _start_family(stack, fixed, bucket.base, bucket.support)
    _end_family(stack, at, at, optional, columns, 0)


@inlined
def _lane_numbers(branching: int) -> _Lanes:
    """The lowest four lanes. Where there are fewer, the first stands in, and no entry with that bit has a row."""
    first, second = lowest_bit(branching), branching & branching - 1
    third = second & second - 1
    fourth = third & third - 1
    return (
        first,
        lowest_bit(second) if second else first,
        lowest_bit(third) if third else first,
        lowest_bit(fourth) if fourth else first,
    )


@inlined
def _bits_of(mask: int, lanes: _Lanes) -> int:
    number = 0
    for bit in range(MOST_LAST_LANES):
        number |= (mask >> lanes[bit] & 1) << bit
    return number


@inlined
def _pair(step: int, bit: int) -> tuple[int, int]:
    """Where the `step`th entry without this bit starts, and the one with it."""
    number = step + (step >> bit << bit)
    return _STRIDE * number, _STRIDE * (number | 1 << bit)


@inlined
def _fill_table(cells: Int64s, table: int, bucket: Bucket, optional: int, branching: int, lanes: _Lanes) -> None:
    all_bits, row = (1 << count_bits(branching)) - 1, bucket.first
    for number in range(_ENTRIES):
        store(cells, table + _STRIDE * number, repeat(0))
    left = optional | branching
    while left:
        at, left = next_vector(left)
        for number in range(_ENTRIES):
            store(cells, table + HEAD + at + _STRIDE * number, repeat(0))
    while row:
        entry = table + _STRIDE * (_bits_of(cells[row + MASK], lanes) & all_bits)
        cells[entry + _GAIN] += gains_of(cells, row + HEAD, optional)[0]
        cells[entry + BASE] += cells[row + BASE] + cells[row + HEAD + bucket.lane]
        cells[entry + COUNT] += cells[row + COUNT]
        add_vectors(cells, entry + HEAD, cells, row + HEAD, optional | branching)
        row = cells[row + NEXT]


@inlined
def _sum_supersets(cells: Int64s, table: int, alive: int) -> None:
    """Add each entry to those of its subsets: first the heads, then a vector of lanes at a time."""
    at = -HEAD
    while True:
        for bit in range(MOST_LAST_LANES):
            for step in range(_ENTRIES // 2):
                target, source = _pair(step, bit)
                start = table + HEAD + at
                store(cells, start + target, add(load(cells, start + target), load(cells, start + source)))
        if not alive:
            break
        at, alive = next_vector(alive)


@inlined
def _in_all(cells: Int64s, bucket: Bucket, lanes: _Lanes, number: int) -> int:
    """The lanes, also those that were cut off, that all the rows of an entry hold."""
    chosen, in_all, row = 0, -1, bucket.first
    for bit in range(MOST_LAST_LANES):
        chosen |= (number >> bit & 1) << lanes[bit]
    while row:
        in_all &= cells[row + MASK] | -(cells[row + MASK] & chosen != chosen)
        row = cells[row + NEXT]
    return in_all


@inlined
def _folding_entries(cells: Int64s, table: int) -> int:
    """A bit for each entry with the rows of its parent, the subset without its lowest lane. That lane is folded."""
    folding = 0
    for number in range(1, _ENTRIES):
        parent = number & number - 1
        folding |= (cells[table + _STRIDE * number + COUNT] == cells[table + _STRIDE * parent + COUNT]) << number
    return folding


@inlined
def _is_folded(folding: int, number: int, bit: int) -> int:
    """1 if a lane is optional in an entry, as it is in all the rows that hold the entry's higher lanes."""
    return folding >> (number & -(2 << bit) | 1 << bit) & 1


@inlined
def _add_own_columns(cells: Int64s, table: int, lanes: _Lanes, folding: int) -> None:
    """Add the chosen lanes to each entry's base, and the folded ones to its gain."""
    for bit in range(MOST_LAST_LANES):
        column = table + HEAD + lanes[bit]
        for step in range(_ENTRIES // 2):
            entry = _pair(step, bit)[1]
            cells[table + entry + BASE] += cells[column + entry]
        for number in range(2 << bit, _ENTRIES):
            if not number >> bit & 1:
                gain = max(cells[column + _STRIDE * number], 0)
                cells[table + _STRIDE * number + _GAIN] += gain & -_is_folded(folding, number, bit)


@inlined
def _promising_entries(cells: Int64s, table: int, folding: int, threshold: int, min_support: int) -> int:
    """A bit for each entry that is a family of its own, and may reach the threshold."""
    promising = 0
    for number in range(1, _ENTRIES):
        entry = table + _STRIDE * number
        reaches = cells[entry + BASE] + cells[entry + _GAIN] >= threshold
        promising |= (reaches & (cells[entry + COUNT] >= min_support)) << number
    for bit in range(MOST_LAST_LANES):  # the entries below one whose lowest lane is `bit` come right after it
        lowest = (2**_ENTRIES - 1) // ((1 << (2 << bit)) - 1) << (1 << bit)
        promising &= ~((folding & lowest) * ((1 << (1 << bit)) - 1))
    return promising


@inlined
def emit_subsets(
    stack: Stack, table: int, bucket: Bucket, fixed: int, optional: int, branching: int, constraints: Constraints
) -> None:
    """Emit the families that a tree on these lanes would give."""
    cells, lanes, families = stack.tree.utilities, _lane_numbers(branching), stack.families
    stack.state[0].effort -= _EFFORT
    _fill_table(cells, table, bucket, optional, branching, lanes)
    _sum_supersets(cells, table, optional | branching)
    folding = _folding_entries(cells, table)
    _add_own_columns(cells, table, lanes, folding)
    wanted = _promising_entries(cells, table, folding, threshold_from(constraints, fixed + 1), constraints.min_support)
    while wanted:
        number = lowest_bit(wanted)
        wanted &= wanted - 1
        entry, length, folded = table + _STRIDE * number, fixed + count_bits(number), 0
        for bit in range(MOST_LAST_LANES - 1):
            folded |= _is_folded(folding, number, bit) << bit
        longest = length + count_bits(folded) + count_bits(optional)
        if length > constraints.max_length or longest < constraints.min_length:
            continue
        if constraints.closed and count_bits(_in_all(cells, bucket, lanes, number)) != longest - fixed + 1:
            continue
        at = _start_family(stack, fixed, cells[entry + BASE], cells[entry + COUNT])
        for bit in range(MOST_LAST_LANES):  # a lane that does not belong is overwritten by the next
            families[at] = stack.lane_codes[lanes[bit]]
            at += number >> bit & 1
        fixed_end = at
        for bit in range(MOST_LAST_LANES - 1):
            layout.add_optional(families, at, stack.lane_codes[lanes[bit]], cells[entry + HEAD + lanes[bit]])
            at += 2 * (folded >> bit & 1)
        _end_family(stack, fixed_end, at, optional, cells, entry + HEAD)
