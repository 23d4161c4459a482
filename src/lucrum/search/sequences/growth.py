"""The depth-first search: a pattern grows by an item that joins its last event, or that starts a new one.

A child's bound in a sequence is the best, over its occurrences, of the occurrence's utility and the largest gains after
it that still fit the length. Every extension of the child begins with one of those occurrences, so none is worth more.
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.search.constraints import LOWEST, Constraints, accepts, threshold_from
from lucrum.search.pairs import sort_pairs
from lucrum.search.pausing import Record, has_room
from lucrum.search.sequences import tallying
from lucrum.search.sequences.pattern_stack import (
    BEGIN,
    BOUND,
    CELL,
    CHILD,
    COUNT,
    CURSOR,
    EARLIER,
    END,
    FIRST,
    KEY,
    LINK,
    LOW_BITS,
    LOW_HALF,
    OCCURRENCE,
    PLACE,
    ROW,
    SLOT,
    STOP,
    SUPPORT,
    TALLY,
    UNKNOWN,
    UTILITY,
    Scratch,
    Stack,
)
from lucrum.search.sequences.projection import far_cells, note_gains, project, remove_items

_CELL_EFFORT = 8  # a cell is visited several times, and each visit goes to a tally
_FRAME_EFFORT = 128
_PATTERN_EFFORT = 256  # Python has yet to collect it


@kernel
def grow(root_memory: Int64s, own: Stack, work_space: Scratch, constraints: Constraints) -> None:
    """Search until the effort is spent or an array is full. Frame `n` is that of the pattern's first `n` items."""
    root, stack, scratch, state = raw(root_memory), raw(own), raw(work_space), own.state[0]
    slots = len(work_space.seen)
    while state.depth and state.effort > 0:
        length = state.depth - 1
        frame, source = stack.frames[length], stack.memory if length else root
        if not frame.opened:
            # A cell may be copied, and may be in a child that joins the event and in one that does not.
            needed = (CELL + 2 * LINK) * frame.size + CHILD * min(2 * frame.size, slots) + CELL
            if has_room(state, 0, frame.end + needed):
                _open(root, stack, length, scratch, constraints)
        elif frame.unlisted < frame.stop:
            if has_room(state, length + 1, 0):
                _list_child(source, stack, length, constraints)
        elif frame.next < frame.stop:
            _descend(root, source, stack, length, constraints)
        else:
            state.depth -= 1


@helper
def _open(root: Int64s, stack: Stack, length: int, scratch: Scratch, constraints: Constraints) -> None:
    """Find the children of the top frame that are wanted, or that may lead to a pattern that is."""
    frame, state, room = stack.frames[length], stack.state[0], constraints.max_length - length
    if room > 1 and frame.gains == UNKNOWN:
        state.effort -= _CELL_EFFORT * remove_items(root, stack.memory, frame, length, scratch, constraints)
    cells = root if frame.in_root else stack.memory
    far, far_gains = far_cells(cells, stack.memory, frame, constraints.threshold)
    seen = _tally_children(cells, stack.memory, frame, room - 1, far, far_gains, scratch)
    _choose_children(stack, length, scratch, seen, constraints)
    if frame.next < frame.stop:
        _link_children(cells, stack.memory, frame, far, scratch.tallies)
    tallying.clear(scratch, seen)
    frame.opened = True
    state.effort -= _CELL_EFFORT * (frame.size - far) + _FRAME_EFFORT


@inlined
def _tally_children(
    cells: Int64s, memory: Int64s, frame: Record, room: int, far: int, far_gains: int, scratch: Scratch
) -> int:
    """Tally the utility, support and bound of each child, which has `room` for so many more items.

    The last `far` cells of a row are no children, and count only with their gains.
    """
    seen = 0
    for row in range(frame.rows, frame.rows_end, ROW):
        begin, end = memory[row + BEGIN], memory[row + END]
        ranked = tallying.start_ranking(scratch.best, room, (end - begin) // CELL)
        cell, gains = end - CELL * far, far_gains
        for occurrence in range(memory[row + STOP] - OCCURRENCE, memory[row + FIRST] - 1, -OCCURRENCE):
            last, here, earlier = memory[occurrence + KEY], memory[occurrence + UTILITY], memory[occurrence + EARLIER]
            while cell > begin and cells[cell - CELL + KEY] > last:
                cell -= CELL
                key, own = cells[cell + KEY], cells[cell + UTILITY]
                slot, goes_on, before = 2 * (key & LOW_HALF), cell + CELL < end, max(here, earlier)
                if key <= last | LOW_HALF:  # in the occurrence's event, which only earlier ones are before
                    bound = here + own + gains if goes_on else LOWEST
                    seen, before = tallying.count(scratch, seen, slot + 1, row, here + own, bound), earlier
                if before != LOWEST:
                    bound = before + own + gains if goes_on else LOWEST
                    seen = tallying.count(scratch, seen, slot, row, before + own, bound)
                if room:
                    gains += tallying.add_gain(scratch.best, ranked, own)
    return seen


@inlined
def _is_wanted(state: Record, constraints: Constraints, length: int, events: int, utility: int, support: int) -> bool:
    return bool(events >= state.min_events and accepts(constraints, length, utility, support))


@inlined
def _may_grow(state: Record, constraints: Constraints, length: int, events: int, bound: int) -> bool:
    has_space = constraints.max_length - length >= max(state.min_events - events, 1)
    return bool(has_space and bound >= threshold_from(constraints, length + 1))


@inlined
def _choose_children(stack: Stack, length: int, scratch: Scratch, seen: int, constraints: Constraints) -> None:
    """Lay out the children that are only wanted, then those that may grow, and leave room for their links.

    A top N takes the highest bound first, which raises its threshold soonest. Other searches take the lowest first: if
    too many patterns qualify, that reaches the limit on results while the stack is still small.
    """
    frame, state, memory, tallies = stack.frames[length], stack.state[0], stack.memory, scratch.tallies
    child, growing = frame.end, 0
    for index in range(seen):
        slot = scratch.seen[index]
        tally, events = tallying.settled(tallies, slot), frame.events + 1 - slot % 2
        if tallies[tally + SUPPORT] < constraints.min_support:
            continue
        if _may_grow(state, constraints, length + 1, events, tallies[tally + BOUND]):
            scratch.pairs[2 * growing] = tallies[tally + BOUND] if state.best_first else -tallies[tally + BOUND]
            scratch.pairs[2 * growing + 1] = slot
            growing += 1
        elif _is_wanted(state, constraints, length + 1, events, tallies[tally + UTILITY], tallies[tally + SUPPORT]):
            child = _put_child(memory, child, tallies, slot)
    sort_pairs(scratch.pairs, 0, growing)
    frame.unlisted, frame.next, frame.step, frame.stop = frame.end, child, CHILD, child + CHILD * growing
    link = frame.stop
    for index in range(growing):
        tally = TALLY * scratch.pairs[2 * index + 1]
        memory[child + FIRST] = link
        memory[child + STOP] = tallies[tally + CURSOR] = link = link + LINK * tallies[tally + COUNT]
        child = _put_child(memory, child, tallies, scratch.pairs[2 * index + 1])
    frame.end = link


@inlined
def _put_child(memory: Int64s, child: int, tallies: Int64s, slot: int) -> int:
    memory[child + SLOT], memory[child + UTILITY] = slot, tallies[TALLY * slot + UTILITY]
    memory[child + SUPPORT], memory[child + BOUND] = tallies[TALLY * slot + SUPPORT], tallies[TALLY * slot + BOUND]
    return child + CHILD


@inlined
def _link_children(cells: Int64s, memory: Int64s, frame: Record, far: int, tallies: Int64s) -> None:
    """Note the occurrences of the children that may grow. Their links fill from the end, so those of a row ascend."""
    for row in range(frame.rows_end - ROW, frame.rows - 1, -ROW):
        begin, cell, number = memory[row + BEGIN], memory[row + END] - CELL * far, (row - frame.rows) // ROW
        for occurrence in range(memory[row + STOP] - OCCURRENCE, memory[row + FIRST] - 1, -OCCURRENCE):
            last, here, earlier = memory[occurrence + KEY], memory[occurrence + UTILITY], memory[occurrence + EARLIER]
            while cell > begin and cells[cell - CELL + KEY] > last:
                cell -= CELL
                key, own, place = cells[cell + KEY], cells[cell + UTILITY], number << LOW_BITS | (cell - begin) // CELL
                slot, before = 2 * (key & LOW_HALF), max(here, earlier)
                if key <= last | LOW_HALF:
                    _link(memory, tallies, slot + 1, place, here + own)
                    before = earlier
                if before != LOWEST:
                    _link(memory, tallies, slot, place, before + own)


@inlined
def _link(memory: Int64s, tallies: Int64s, slot: int, place: int, utility: int) -> None:
    if tallies[TALLY * slot + CURSOR]:
        link = tallies[TALLY * slot + CURSOR] = tallies[TALLY * slot + CURSOR] - LINK
        memory[link + PLACE], memory[link + UTILITY] = place, utility


@inlined
def _extend_pattern(stack: Stack, length: int, slot: int) -> int:
    """Put a child's item after the first `length` of the pattern, and give how many events that makes."""
    frame, joins = stack.frames[length], slot % 2
    frame.token, stack.frames[length + 1].token = frame.token & ~1 | joins, slot - joins
    events: int = frame.events + 1 - joins
    return events


@inlined
def _list_child(source: Int64s, stack: Stack, length: int, constraints: Constraints) -> None:
    """Add the top frame's next child to the result, if it is wanted."""
    frame, state = stack.frames[length], stack.state[0]
    child, frame.unlisted = frame.unlisted, frame.unlisted + CHILD
    events = _extend_pattern(stack, length, source[child + SLOT])
    if _is_wanted(state, constraints, length + 1, events, source[child + UTILITY], source[child + SUPPORT]):
        for place in range(length + 1):
            stack.tokens[state.families_end + place] = stack.frames[place + 1].token
        at = 3 * state.patterns
        stack.measures[at] = state.families_end = state.families_end + length + 1
        stack.measures[at + 1], stack.measures[at + 2] = source[child + UTILITY], source[child + SUPPORT]
        state.patterns += 1
        state.effort -= _PATTERN_EFFORT + length


@inlined
def _descend(root: Int64s, source: Int64s, stack: Stack, length: int, constraints: Constraints) -> None:
    """Push a frame for the top frame's next child, unless the threshold has since risen past its bound."""
    parent, frame, state = stack.frames[length], stack.frames[length + 1], stack.state[0]
    child, start = parent.next, parent.end if length else 0
    events = _extend_pattern(stack, length, source[child + SLOT])
    if _may_grow(state, constraints, length + 1, events, source[child + BOUND]):
        links = (source[child + STOP] - source[child + FIRST]) // LINK
        if not has_room(state, 0, start + (ROW + OCCURRENCE) * links):
            return
        frame.rows, frame.events, frame.opened, frame.owns_cells = start, events, False, False
        frame.stored, frame.in_root = parent.stored, parent.in_root or not length
        lacks = max(constraints.min_length - length - 1, 1), state.min_events - events
        cells, bound = root if frame.in_root else stack.memory, source[child + BOUND]
        project(source, cells, parent, child, stack.memory, frame, lacks)
        frame.gains, frame.gaining = UNKNOWN, 0
        if links == 1 and frame.size:
            gains, room = bound - source[child + UTILITY], constraints.max_length - length - 1
            note_gains(cells, stack.memory, parent, frame, gains, room)
        # To tie with the last of a top N, an extension must take all those gains, and may then be too long.
        state.depth += bound >= threshold_from(constraints, length + 1 + frame.gaining)
        state.effort -= _CELL_EFFORT * links
    parent.next += parent.step
