"""Cutting an intersection into families.

A subset belongs to an intersection only if no other row holds it; otherwise its utility here is not its whole utility.
So while some partner holds a subset that is good enough, the search takes the best item that the partner lacks, and
either fixes it or leaves it out. Once no such partner is left, the fixed and the undecided items are a family.
"""

from lucrum.core.arrays import Int8s, Int64s, Rows
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.search.bounds import base_needed
from lucrum.search.constraints import Constraints
from lucrum.search.families.layout import add_optional, family_size, start_family
from lucrum.search.inter_transaction.intersections import SearchState
from lucrum.search.pausing import Record, has_room

_NONE, _ALL_HELD = -1, -2  # in place of an item to decide: no partner is in the way, or no subset is left
_EFFORT_A_PARTNER, _EFFORT_AN_ITEM = 16, 4  # for testing a partner, beside its items, and for emitting an item


@inlined
def _flip(bits: Int64s, place: int) -> None:
    bits[place >> 6] ^= 1 << (place & 63)


@helper
def start_subsets(rows: Rows, search: SearchState, frame: Record, is_required: Int8s) -> None:
    """Allow all the frame's items, and fix the required ones."""
    state = search.state[0]
    for word in range(state.words):
        search.fixed[word], search.allowed[word] = 0, search.cells[frame.bits + word]
    for place in range(state.length):
        if is_required[rows.items[state.base + place]]:
            _flip(search.fixed, place)
    state.choices, search.trail[1] = 0, frame.partners


@helper
def _holds_wanted(search: SearchState, frame: Record, bits: int, constraints: Constraints) -> bool:
    """Whether the bit vector holds the fixed items, and with allowed ones may make a wanted itemset."""
    state, cells = search.state[0], search.cells
    fixed = length = base = count = 0
    for word in range(state.words):
        if search.fixed[word] & ~cells[bits + word]:
            return False
        fixed += count_bits(search.fixed[word])
        length += count_bits(search.allowed[word] & cells[bits + word])
    state.effort -= length + _EFFORT_A_PARTNER
    if length < constraints.min_length or fixed > constraints.max_length:
        return False
    for word in range(state.words):
        shared = search.allowed[word] & cells[bits + word]
        while shared:
            bit = lowest_bit(shared)
            shared &= shared - 1
            column = cells[frame.columns + 64 * word + bit]
            is_fixed = search.fixed[word] >> bit & 1
            base += column * is_fixed
            search.scratch[count] = max(column, 0)
            count += 1 - is_fixed
    return base >= base_needed(constraints, fixed, fixed, search.scratch, count)[0]


@inlined
def _best_lacking(search: SearchState, frame: Record, partner: int) -> int:
    """The place of the best allowed item that a partner lacks."""
    cells, best = search.cells, _ALL_HELD
    for word in range(search.state[0].words):
        lacking = search.allowed[word] & ~cells[partner + word]
        while lacking:
            place = 64 * word + lowest_bit(lacking)
            lacking &= lacking - 1
            if best < 0 or cells[frame.columns + place] > cells[frame.columns + best]:
                best = place
    return best


@helper
def emit_family(rows: Rows, search: SearchState, frame: Record) -> None:
    """Emit the fixed items, with the other allowed ones as optional."""
    state, cells = search.state[0], search.cells
    fixed = optional = utility = 0
    for place in range(state.length):
        if search.fixed[place >> 6] >> (place & 63) & 1:
            search.scratch[fixed] = rows.items[state.base + place]
            utility += cells[frame.columns + place]
            fixed += 1
        else:
            optional += search.allowed[place >> 6] >> (place & 63) & 1
    at = start_family(search.families, state.families_end, search.scratch, fixed, optional, utility, frame.support)
    for place in range(state.length):
        if (search.allowed[place >> 6] & ~search.fixed[place >> 6]) >> (place & 63) & 1:
            at = add_optional(search.families, at, rows.items[state.base + place], cells[frame.columns + place])
    state.families_end = at
    state.effort -= _EFFORT_AN_ITEM * state.length


@helper
def search_subsets(rows: Rows, search: SearchState, frame: Record, constraints: Constraints) -> None:
    """Go on until the frame's families are all out, or effort or room runs out.

    For each choice the trail has the item's place, and the first pair whose partner may still be in the way.
    """
    state, trail = search.state[0], search.trail
    while state.choices >= 0 and state.effort > 0 and has_room(state, family_size(0, state.length), 0):
        place, pair = _ALL_HELD, trail[2 * state.choices + 1]
        if _holds_wanted(search, frame, frame.bits, constraints):
            # Only the whole intersection is closed, and no partner holds that.
            while pair < frame.end and (
                constraints.closed or not _holds_wanted(search, frame, search.cells[pair], constraints)
            ):
                pair += 2
            place = _best_lacking(search, frame, search.cells[pair]) if pair < frame.end else _NONE
        if place >= 0:
            state.choices += 1
            trail[2 * state.choices], trail[2 * state.choices + 1] = place, pair
            _flip(search.fixed, place)
            continue
        if place == _NONE:
            emit_family(rows, search, frame)
        while state.choices > 0:
            place = trail[2 * state.choices]
            _flip(search.allowed, place)
            if search.fixed[place >> 6] >> (place & 63) & 1:
                _flip(search.fixed, place)
                break
            state.choices -= 1
        if not state.choices:
            state.choices = -1
