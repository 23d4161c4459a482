"""Dropping the sequences and items that no wanted extension of a pattern has, as HUIKM's tree does by columns.

An item has a column for each time that it comes: the first sums its largest gain in each row, the second its next
largest, and so on. An extension that takes an item `n` times gains at most its first `n` columns, and occurs only in
rows that have it as often. If those are too few, the `n`th column is void. If the columns of a row's cells fall short,
the row can go: its patterns may then be tallied wrongly, but never above that bound. An item can go if its first
column, with the best others, falls short.

The work space lies past the frame's end:

    | columns | how many rows each has | one row's gains, in the same places |
              | later, one row's columns
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.search.bounds import best_gains
from lucrum.search.pausing import Record
from lucrum.search.sequences.pattern_stack import (
    BEGIN,
    CELL,
    EARLIER,
    END,
    IS_KEPT,
    ITEM_TALLY,
    KEY,
    LOW_HALF,
    OCCURRENCE,
    ROW,
    STOP,
    UTILITY,
    Scratch,
)

_TIMES, _MOST_TIMES, _START = range(3)  # an item's tally: in the row at hand, in any row, and of its columns
_MOST_SORTED = 256  # times that a row may hold an item: its gains are sorted by insertion


@inlined
def _tally_of(cells: Int64s, cell: int) -> int:
    tally: int = ITEM_TALLY * (cells[cell + KEY] & LOW_HALF)
    return tally


@inlined
def _place_columns(cells: Int64s, memory: Int64s, frame: Record, scratch: Scratch) -> tuple[int, int, int]:
    """Give each item its start. Gives the number of items, that of columns, and the most that one item has."""
    tallies, seen, count, most = scratch.item_tallies, 0, 0, 0
    for row in range(frame.rows, frame.rows_end, ROW):
        for cell in range(memory[row + BEGIN], memory[row + END], CELL):
            tally = scratch.seen[seen] = _tally_of(cells, cell)
            seen += tallies[tally + _MOST_TIMES] == 0
            tallies[tally + _TIMES] += 1
            tallies[tally + _MOST_TIMES] = max(tallies[tally + _MOST_TIMES], tallies[tally + _TIMES])
        for cell in range(memory[row + BEGIN], memory[row + END], CELL):
            tallies[_tally_of(cells, cell) + _TIMES] = 0
    for index in range(seen):
        tally = scratch.seen[index]
        tallies[tally + _START], most = frame.end + count, max(most, tallies[tally + _MOST_TIMES])
        count += tallies[tally + _MOST_TIMES]
    return seen, count, most


@inlined
def _add_row(cells: Int64s, memory: Int64s, row: int, count: int, tallies: Int64s) -> None:
    for cell in range(memory[row + BEGIN], memory[row + END], CELL):
        tally, gain = _tally_of(cells, cell), max(cells[cell + UTILITY], 0)
        first = tallies[tally + _START] + 2 * count
        place = first + tallies[tally + _TIMES]
        while place > first and memory[place - 1] < gain:
            memory[place] = memory[place - 1]
            place -= 1
        memory[place] = gain
        tallies[tally + _TIMES] += 1
    for cell in range(memory[row + BEGIN], memory[row + END], CELL):
        tally = _tally_of(cells, cell)
        tallies[tally + _TIMES] -= 1
        column = tallies[tally + _START] + tallies[tally + _TIMES]
        memory[column] += memory[column + 2 * count]
        memory[column + count] += 1


@inlined
def _row_gain(cells: Int64s, memory: Int64s, row: int, start: int, room: int, tallies: Int64s) -> int:
    """The best `room` columns of a row's cells, which are listed from `start`."""
    end = start
    for cell in range(memory[row + BEGIN], memory[row + END], CELL):
        tally = _tally_of(cells, cell)
        memory[end] = memory[tallies[tally + _START] + tallies[tally + _TIMES]]
        tallies[tally + _TIMES] += 1
        end += 1
    for cell in range(memory[row + BEGIN], memory[row + END], CELL):
        tallies[_tally_of(cells, cell) + _TIMES] = 0
    return best_gains(memory, start, end, room)[0]


@helper
def drop_rows(
    cells: Int64s, memory: Int64s, frame: Record, scratch: Scratch, threshold: int, room: int, fewest_rows: int
) -> int:
    """Keep the rows that may hold a wanted extension. That has up to `room` more items, and `fewest_rows` or more.

    Gives the number of items seen. Their tallies then say which of them such an extension may hold.
    """
    tallies = scratch.item_tallies
    seen, count, most = _place_columns(cells, memory, frame, scratch)
    gain = level = 0
    if most <= _MOST_SORTED:
        for place in range(frame.end, frame.end + 2 * count):
            memory[place] = 0
        for row in range(frame.rows, frame.rows_end, ROW):
            _add_row(cells, memory, row, count, tallies)
            last = memory[row + STOP] - OCCURRENCE
            threshold -= max(memory[last + UTILITY], memory[last + EARLIER], 0)
        for column in range(frame.end, frame.end + count):
            memory[column] *= memory[column + count] >= fewest_rows
        gain, level = best_gains(memory, frame.end, frame.end + count, room)
        kept, size = frame.rows, 0
        for row in range(frame.rows, frame.rows_end if gain >= threshold else frame.rows, ROW):
            if _row_gain(cells, memory, row, frame.end + count, room, tallies) >= threshold:
                for field in range(ROW):
                    memory[kept + field] = memory[row + field]
                kept, size = kept + ROW, size + (memory[row + END] - memory[row + BEGIN]) // CELL
        frame.rows_end, frame.size = kept, size
    for index in range(seen):
        tally = scratch.seen[index]
        is_kept = most > _MOST_SORTED or gain - level + min(memory[tallies[tally + _START]], level) >= threshold
        tallies[tally + IS_KEPT] = is_kept
    return seen
