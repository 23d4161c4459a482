"""Cutting an intersection into families.

A subset belongs to an intersection only if no other row holds it; otherwise its utility here is not its whole utility.
So while some partner holds a subset that is good enough, the search takes the best item that the partner lacks, and
either fixes it or leaves it out. Once no such partner is left, the fixed and the undecided items are a family.
"""

from lucrum.core.arrays import Ints, Rows
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.search.constraints import Goal, threshold_for
from lucrum.search.families.layout import add_optional, family_size, start_family
from lucrum.search.inter_transaction.intersections import Meeting
from lucrum.search.pausing import Record, has_room

_NONE, _ALL_HELD = -1, -2


@inlined
def _flip(bits: Ints, place: int) -> None:
    bits[place >> 6] ^= 1 << (place & 63)


@helper
def start_subsets(rows: Rows, meeting: Meeting, frame: Record, is_required: Ints) -> None:
    """Allow all the frame's items, and fix the required ones."""
    state = meeting.state[0]
    for word in range(state.words):
        meeting.fixed[word], meeting.allowed[word] = 0, meeting.cells[frame.bits + word]
    for place in range(state.length):
        if is_required[rows.items[state.base + place]]:
            _flip(meeting.fixed, place)
    state.choices, meeting.trail[1] = 0, frame.partners


@helper
def _holds_wanted(meeting: Meeting, frame: Record, bits: int, goal: Goal) -> bool:
    """Whether the bit vector holds the fixed items, and with allowed ones may reach the goal."""
    state, cells = meeting.state[0], meeting.cells
    fixed = length = best = 0
    for word in range(state.words):
        if meeting.fixed[word] & ~cells[bits + word]:
            return False
        fixed += count_bits(meeting.fixed[word])
        length += count_bits(meeting.allowed[word] & cells[bits + word])
    state.effort -= length + 16
    if length < goal.min_length or fixed > goal.max_length:
        return False
    for word in range(state.words):
        shared = meeting.allowed[word] & cells[bits + word]
        while shared:
            bit = lowest_bit(shared)
            shared &= shared - 1
            column = cells[frame.columns + 64 * word + bit]
            if meeting.fixed[word] >> bit & 1 or (column > 0 and fixed < goal.max_length):
                best += column
    return best >= threshold_for(goal, max(fixed, goal.min_length))


@inlined
def _best_lacking(meeting: Meeting, frame: Record, partner: int) -> int:
    """The place of the best allowed item that a partner lacks."""
    cells, best = meeting.cells, _ALL_HELD
    for word in range(meeting.state[0].words):
        lacking = meeting.allowed[word] & ~cells[partner + word]
        while lacking:
            place = 64 * word + lowest_bit(lacking)
            lacking &= lacking - 1
            if best < 0 or cells[frame.columns + place] > cells[frame.columns + best]:
                best = place
    return best


@helper
def emit_family(rows: Rows, meeting: Meeting, frame: Record) -> None:
    state, cells = meeting.state[0], meeting.cells
    fixed = optional = utility = 0
    for place in range(state.length):
        if meeting.fixed[place >> 6] >> (place & 63) & 1:
            meeting.scratch[fixed] = rows.items[state.base + place]
            utility += cells[frame.columns + place]
            fixed += 1
        else:
            optional += meeting.allowed[place >> 6] >> (place & 63) & 1
    at = start_family(meeting.families, state.families_end, meeting.scratch, fixed, optional, utility, frame.support)
    for place in range(state.length):
        if (meeting.allowed[place >> 6] & ~meeting.fixed[place >> 6]) >> (place & 63) & 1:
            at = add_optional(meeting.families, at, rows.items[state.base + place], cells[frame.columns + place])
    state.families_end = at
    state.effort -= 4 * state.length


@helper
def search_subsets(rows: Rows, meeting: Meeting, frame: Record, goal: Goal) -> None:
    """Go on until the frame's families are all out, or effort or room runs out.

    For each choice the trail has the item's place, and the first pair whose partner may still be in the way.
    """
    state, trail = meeting.state[0], meeting.trail
    while state.choices >= 0 and state.effort > 0 and has_room(state, family_size(0, state.length), 0):
        place, pair = _ALL_HELD, trail[2 * state.choices + 1]
        if _holds_wanted(meeting, frame, frame.bits, goal):
            # Only the whole intersection is closed, and no partner holds that.
            while pair < frame.end and (goal.closed or not _holds_wanted(meeting, frame, meeting.cells[pair], goal)):
                pair += 2
            place = _best_lacking(meeting, frame, meeting.cells[pair]) if pair < frame.end else _NONE
        if place >= 0:
            state.choices += 1
            trail[2 * state.choices], trail[2 * state.choices + 1] = place, pair
            _flip(meeting.fixed, place)
            continue
        if place == _NONE:
            emit_family(rows, meeting, frame)
        while state.choices > 0:
            place = trail[2 * state.choices]
            _flip(meeting.allowed, place)
            if meeting.fixed[place >> 6] >> (place & 63) & 1:
                _flip(meeting.fixed, place)
                break
            state.choices -= 1
        if not state.choices:
            state.choices = -1
