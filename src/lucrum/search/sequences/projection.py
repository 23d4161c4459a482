"""Projecting the sequences on a pattern, and removing the items that no wanted extension of it can hold."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.search.bounds import best_gains
from lucrum.search.constraints import LOWEST, Constraints, threshold_from
from lucrum.search.pausing import Record
from lucrum.search.sequences import tallying
from lucrum.search.sequences.columns import drop_rows
from lucrum.search.sequences.pattern_stack import (
    BEGIN,
    CELL,
    EARLIER,
    END,
    FIRST,
    IS_KEPT,
    ITEM_TALLY,
    KEY,
    LINK,
    LOW_BITS,
    LOW_HALF,
    MOST_RANKED_GAINS,
    OCCURRENCE,
    PLACE,
    ROW,
    STOP,
    UNKNOWN,
    UTILITY,
    Scratch,
)

# Up to this many words of stack, cells are copied whenever items can be removed. Past it they are copied only if that
# halves them, so that a deep stack stays within twice the data.
_FREE_WORDS = 2**21
_LEAST_ROOM_FOR_COLUMNS, _SHORTEST_DROPPED = 4, 32  # else it is quicker to search than to bound each row by columns
_FEW_ROWS = 5  # columns pay where so few rows can make a pattern wanted
_MOST_ROWS_A_NEEDED = 8  # or where few can be dropped before the support falls short
_COLUMNS_EFFORT = 2  # as a multiple of a turn's

# An item's tally over the rows, all 0 at first: the end of the LATEST row that held it, and its bound there; its bound
# over all rows; and `support << 32 | cells`. Once it is complete, IS_KEPT takes the place of LATEST.
_LATEST, _ROW_BOUND, _BOUND, _COUNTS = range(4)


@helper
def project(
    source: Int64s, cells: Int64s, parent: Record, child: int, memory: Int64s, frame: Record, lacks: tuple[int, int]
) -> None:
    """Lay the child's rows and occurrences from `frame.rows` on. The parent lies in `source`.

    A row is left out if it has too few items or events left for what the pattern `lacks` of each.
    """
    link, stop = source[child + FIRST], source[child + STOP]
    row, size = frame.rows, 0
    occurrence = row + (stop - link) // LINK * ROW
    while link < stop:
        number = source[link + PLACE] >> LOW_BITS
        begin, end = source[parent.rows + ROW * number + BEGIN], source[parent.rows + ROW * number + END]
        after = begin + CELL * (source[link + PLACE] & LOW_HALF) + CELL
        first, earlier = occurrence, LOWEST
        while link < stop and source[link + PLACE] >> LOW_BITS == number:
            memory[occurrence + KEY] = cells[begin + CELL * (source[link + PLACE] & LOW_HALF) + KEY]
            memory[occurrence + UTILITY], memory[occurrence + EARLIER] = source[link + UTILITY], earlier
            earlier = max(earlier, source[link + UTILITY])
            occurrence, link = occurrence + OCCURRENCE, link + LINK
        events = (cells[end - CELL + KEY] >> LOW_BITS) - (memory[first + KEY] >> LOW_BITS)
        if end - after >= CELL * lacks[0] and events >= lacks[1]:
            memory[row + BEGIN], memory[row + END] = after, end
            memory[row + FIRST], memory[row + STOP] = first, occurrence
            row, size = row + ROW, size + (end - after) // CELL
    frame.rows_end, frame.size, frame.end = row, size, occurrence


@inlined
def _count_gaining(cells: Int64s, begin: int, end: int) -> int:
    count = 0
    for cell in range(begin, end, CELL):
        count += cells[cell + UTILITY] > 0
    return count


@inlined
def note_gains(cells: Int64s, memory: Int64s, parent: Record, frame: Record, gains: int, room: int) -> None:
    """For a pattern that occurs once: keep the `gains` of its bound if they are all of its row's, and their number."""
    begin = memory[frame.rows + BEGIN]
    if parent.gains == UNKNOWN:
        gaining = _count_gaining(cells, begin, memory[frame.rows + END])
    else:
        gaining = parent.gaining - _count_gaining(cells, memory[parent.rows + BEGIN], begin)
    if room >= min(gaining, MOST_RANKED_GAINS + 1):
        frame.gains, frame.gaining = gains, gaining


@inlined
def far_cells(cells: Int64s, memory: Int64s, frame: Record, threshold: int) -> tuple[int, int]:
    """How many cells at the end of a lone row cannot come next, as too much would be skipped; and their gains.

    The best patterns are often one long sequence less a few items. This keeps each step along it short.
    """
    if frame.gains == UNKNOWN:
        return 0, 0
    cell, end, gains = memory[frame.rows + BEGIN], memory[frame.rows + END], frame.gains
    while cell < end and memory[memory[frame.rows + FIRST] + UTILITY] + gains >= threshold:
        gains -= max(cells[cell + UTILITY], 0)
        cell += CELL
    return (end - cell) // CELL, gains


@helper
def remove_items(
    root: Int64s, memory: Int64s, frame: Record, length: int, scratch: Scratch, constraints: Constraints
) -> int:
    """Remove the items whose bound or support is too low, and then such rows, and give the effort.

    That lowers the bounds of the others, so it is repeated for as long as a quarter of the cells go.
    """
    tallies, threshold, effort = scratch.item_tallies, threshold_from(constraints, length + 1), 0
    room = constraints.max_length - length
    while frame.size:
        cells, before, rows = root if frame.in_root else memory, frame.size, (frame.rows_end - frame.rows) // ROW
        seen, kept, fewest_rows = _bound_items(cells, memory, frame, room, scratch), 0, constraints.min_support
        has_columns = room >= _LEAST_ROOM_FOR_COLUMNS and (before >= _SHORTEST_DROPPED * rows or rows <= _FEW_ROWS)
        while has_columns and fewest_rows <= _FEW_ROWS:
            if best_gains(memory, frame.end, frame.end + rows, fewest_rows)[0] >= threshold:
                break
            fewest_rows += 1
        for index in range(seen):
            tally = scratch.seen[index]
            counts = tallies[tally + _COUNTS]
            chosen = tallies[tally + _BOUND] >= threshold and counts >> LOW_BITS >= fewest_rows
            tallies[tally + IS_KEPT] = chosen
            kept += (counts & LOW_HALF) * chosen
        _keep_items(cells, memory, frame, scratch, seen, kept)
        effort += before
        columns_pay = fewest_rows <= _FEW_ROWS or rows <= _MOST_ROWS_A_NEEDED * constraints.min_support
        if has_columns and columns_pay and rows > 1 and 4 * frame.size > 3 * before:
            effort += _COLUMNS_EFFORT * frame.size
            cells = root if frame.in_root else memory
            seen = drop_rows(cells, memory, frame, scratch, threshold, room, fewest_rows)
            _keep_items(cells, memory, frame, scratch, seen, _count_kept(cells, memory, frame, tallies))
        if 4 * frame.size > 3 * before:
            break
    return effort


@inlined
def _bound_items(cells: Int64s, memory: Int64s, frame: Record, room: int, scratch: Scratch) -> int:
    """Tally for each item the most that an extension which holds it can be worth, as HUIKM's TWUK does for itemsets.

    In a row that is the best of an occurrence and the `room` largest gains after it, of which the item must be one.
    The rows' own bounds are left past the frame's end.
    """
    seen = 0
    for row in range(frame.rows, frame.rows_end, ROW):
        begin, end = memory[row + BEGIN], memory[row + END]
        bound, without_least = _row_bound(cells, memory, row, room, scratch.best)
        cell, memory[frame.end + (row - frame.rows) // ROW] = begin, max(bound, 0)
        while cell < end:
            own = without_least + min(cells[cell + UTILITY], bound - without_least)
            seen = _count_item(scratch, seen, cells[cell + KEY] & LOW_HALF, end, own)
            cell += CELL
    return seen


@inlined
def _row_bound(cells: Int64s, memory: Int64s, row: int, room: int, best: Int64s) -> tuple[int, int]:
    """The best of an occurrence and the `room` largest gains after it, and the same without the least of those."""
    begin, end, occurrence = memory[row + BEGIN], memory[row + END], memory[row + STOP]
    ranked = tallying.start_ranking(best, room, (end - begin) // CELL)
    cell, gains, bound, without_least = end, 0, LOWEST, LOWEST
    if not ranked and occurrence == memory[row + FIRST] + OCCURRENCE:  # most rows, and quicker without the keys
        while cell > begin:
            cell -= CELL
            gains += max(cells[cell + UTILITY], 0)
        bound = memory[occurrence - OCCURRENCE + UTILITY] + gains
        return bound, bound
    while occurrence > memory[row + FIRST]:
        occurrence -= OCCURRENCE
        while cell > begin and cells[cell - CELL + KEY] > memory[occurrence + KEY]:
            cell -= CELL
            gains += tallying.add_gain(best, ranked, cells[cell + UTILITY])
        if cell < end:
            reach = memory[occurrence + UTILITY] + gains
            bound = max(bound, reach)
            without_least = max(without_least, reach - best[ranked - 1] if ranked else reach)
    return bound, without_least


@inlined
def _count_item(scratch: Scratch, seen: int, item: int, row_end: int, bound: int) -> int:
    """Count one cell, and give how many items have been seen by now. A row adds its best bound, if that is a gain."""
    tallies = scratch.item_tallies
    tally = scratch.seen[seen] = ITEM_TALLY * item
    counts, is_new = tallies[tally + _COUNTS], tallies[tally + _LATEST] != row_end
    counted = tallies[tally + _ROW_BOUND] & (is_new - 1)
    bound = max(bound, counted)
    tallies[tally + _BOUND] += bound - counted
    tallies[tally + _LATEST], tallies[tally + _ROW_BOUND] = row_end, bound
    tallies[tally + _COUNTS] = counts + 1 + (is_new << LOW_BITS)
    return seen + int(counts == 0)


@inlined
def _count_kept(cells: Int64s, memory: Int64s, frame: Record, tallies: Int64s) -> int:
    kept = 0
    for row in range(frame.rows, frame.rows_end, ROW):
        for cell in range(memory[row + BEGIN], memory[row + END], CELL):
            kept += tallies[ITEM_TALLY * (cells[cell + KEY] & LOW_HALF) + IS_KEPT]
    return kept


@inlined
def _keep_items(cells: Int64s, memory: Int64s, frame: Record, scratch: Scratch, seen: int, kept: int) -> None:
    """Leave the frame with the `kept` cells of the kept items, where that is worth a copy, and clear the tallies."""
    may_copy = frame.owns_cells or frame.end + CELL * kept <= _FREE_WORDS or 2 * kept <= frame.stored
    if not kept:
        frame.rows_end, frame.size = frame.rows, 0
    elif kept < frame.size and may_copy:
        _compact(cells, memory, frame, scratch.item_tallies)
    for index in range(seen):
        for field in range(ITEM_TALLY):
            scratch.item_tallies[scratch.seen[index] + field] = 0


@inlined
def _compact(cells: Int64s, memory: Int64s, frame: Record, tallies: Int64s) -> None:
    """Move the cells of the kept items to the frame's end, or together if it has its own, and drop emptied rows."""
    start = memory[frame.rows + BEGIN] if frame.owns_cells else frame.end
    to, kept_row = start, frame.rows
    for row in range(frame.rows, frame.rows_end, ROW):
        begin = to
        cell, end = memory[row + BEGIN], memory[row + END]
        while cell < end:
            key = cells[cell + KEY]
            memory[to + KEY], memory[to + UTILITY] = key, cells[cell + UTILITY]
            to += CELL * tallies[ITEM_TALLY * (key & LOW_HALF) + IS_KEPT]
            cell += CELL
        memory[kept_row + BEGIN], memory[kept_row + END] = begin, to
        memory[kept_row + FIRST], memory[kept_row + STOP] = memory[row + FIRST], memory[row + STOP]
        kept_row += ROW * (to > begin)
    frame.rows_end, frame.end, frame.in_root, frame.owns_cells = kept_row, to, False, True
    frame.size = frame.stored = (to - start) // CELL
