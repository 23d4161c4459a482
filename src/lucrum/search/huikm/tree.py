"""HUIKM's tree, without node objects.

Only tail nodes carry data, so a tree is rows laid end to end in two parallel arrays, and a header table that links
each item to the rows whose paths pass through it: its bucket. A row lists items by ascending rank, after its head.

    items      [ LENGTH | SHARED | VISIBLE | rank    | rank    | ... | tail ... ]
    utilities  [ BASE   | COUNT  | SIZE    | utility | utility | ... | unused   ]
    header     [ CODE | FIRST | END | BOUND ]  for each rank
    links      [ row | row | ... ]             each bucket's rows, at FIRST:END

The paper pushes utilities up to the parent node after each item is mined. Here all of that happens before mining:
where paths meet, a new row holds their sum. The tree is then never written to, and threads can share it.
For closedness, a merged row goes on past its path with a tail: the further items that all its rows hold.
"""

from typing import NamedTuple

from lucrum.core.arrays import Int64s, Uint32s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import widen
from lucrum.search.bounds import clear_best, is_worth_ranking, keep_best

ROW_HEAD = 3
# In `items`: the length of the path; how much of that a merged row stands for; and the length with the tail.
LENGTH, SHARED, VISIBLE = range(3)
# In `utilities`: the utility of the fixed items; how many transactions the row stands for; and how many cells it takes.
BASE, COUNT, SIZE = range(3)

CODE, FIRST, END, BOUND = range(4)  # an item's entry in the header table. Its bucket is links[FIRST:END]
ENTRY = 4
PRUNED = -1  # as FIRST and END: no bucket is needed


class Tree(NamedTuple):
    items: Uint32s
    utilities: Int64s
    links: Uint32s  # where rows start
    header: Int64s


class Branching(NamedTuple):
    """Which items of a tree get buckets."""

    header: int  # where the header table starts
    first: int  # items before this are folded
    stop: int  # items from here on are only witnesses for closedness
    room: int  # how many items may follow the bucket's own
    needed: int  # how many must


@inlined
def write_head(tree: Tree, row: int, length: int, base: int, count: int) -> None:
    tree.items[row + LENGTH], tree.items[row + SHARED], tree.items[row + VISIBLE] = length, 0, length
    tree.utilities[row + BASE], tree.utilities[row + COUNT], tree.utilities[row + SIZE] = base, count, ROW_HEAD + length


@inlined
def cut_tail(items: Uint32s, parent: int, row: int) -> None:
    """Keep those items of the parent's tail that the row has too."""
    to = parent + ROW_HEAD + items[parent + LENGTH]
    at, end = to, parent + ROW_HEAD + items[parent + VISIBLE]
    other, other_end = row + (at - parent), row + ROW_HEAD + items[row + VISIBLE]
    while at < end and other < other_end:
        own, theirs = items[at], items[other]
        items[to] = own
        to += own == theirs
        at += own <= theirs
        other += own >= theirs
    items[parent + VISIBLE] = to - parent - ROW_HEAD


@inlined
def add_to_parent(tree: Tree, row: int, parent: int) -> None:
    """Algorithm 3, step 2, for all the items between a row's end and its parent's at once."""
    if parent >= 0:
        shared = tree.items[parent + LENGTH]
        tree.items[row + SHARED] = shared
        tree.utilities[parent + BASE] += tree.utilities[row + BASE]
        tree.utilities[parent + COUNT] += tree.utilities[row + COUNT]
        for cell in range(ROW_HEAD, ROW_HEAD + shared):
            tree.utilities[parent + cell] += tree.utilities[row + cell]
        cut_tail(tree.items, parent, row)


@inlined
def start_merged(tree: Tree, merged: int, rows: Int64s, low: int, high: int, common: int, with_tail: bool) -> None:
    """Write an empty row for the `common` path of `rows[low:high]`. Its tail starts as that of the shortest."""
    model = rows[low]
    for at in range(low, high if with_tail else low):
        if tree.items[rows[at] + LENGTH] < tree.items[model + LENGTH]:
            model = rows[at]
    visible = widen(tree.items[model + LENGTH]) if with_tail else common
    write_head(tree, merged, visible, 0, 0)
    tree.items[merged + LENGTH] = common
    for cell in range(ROW_HEAD, ROW_HEAD + visible):
        tree.items[merged + cell], tree.utilities[merged + cell] = tree.items[model + cell], 0


@inlined
def common_length(items: Uint32s, rows: Int64s, low: int, high: int, known: int) -> int:
    """How many leading items `rows[low:high]` have in common, given that `known` are."""
    first = rows[low]
    common: int = widen(items[first + LENGTH])
    for at in range(low + 1, high):
        row = rows[at]
        stop, common = min(common, items[row + LENGTH]), known
        while common < stop and items[row + ROW_HEAD + common] == items[first + ROW_HEAD + common]:
            common += 1
        if common == known:
            break
    return common


@inlined
def group_by_item(
    items: Uint32s, rows: Int64s, low: int, high: int, spare: int, place: int, ends: Int64s, seen: Int64s
) -> int:
    """Group `rows[low:high]` by the item at `place`, plus 1, or by 0 where a row ends before it.

    Gives the number of groups. `seen` lists their keys in order, and `ends[key]`, which was 0, is where each ends.
    """
    groups = 0
    for at in range(low, high):
        row = rows[at]
        key = items[row + ROW_HEAD + place] + 1 if place < items[row + LENGTH] else 0
        rows[spare + at] = key << 32 | row
        seen[groups] = key
        groups += ends[key] == 0
        ends[key] += 1
    start = low
    for group in range(groups):
        start, ends[seen[group]] = start + ends[seen[group]], start
    for at in range(low, high):
        key = rows[spare + at] >> 32
        rows[ends[key]] = rows[spare + at] & 0xFFFFFFFF
        ends[key] += 1
    return groups


@helper
def push_up(tree: Tree, begin: int, end: int, with_tails: bool, work: Int64s, ends: Int64s, seen: Int64s) -> int:
    """Add a merged row wherever the paths of the rows in `begin:end` meet, and give the new end.

    That at most doubles the cells. `work` has room for five numbers a row; `ends` is all 0, before and after.
    """
    count, row = 0, begin
    while row < end:
        work[count] = row
        count += 1
        row += tree.utilities[row + SIZE]
    if count < 2:
        return end
    # A stack of (low, high, parent) for groups of rows, and of (-1, merged row, parent) for when its group is done.
    top = 2 * count + 3
    work[top - 3], work[top - 2], work[top - 1] = 0, count, -1
    while top > 2 * count:
        top -= 3
        low, high, parent = work[top], work[top + 1], work[top + 2]
        if low < 0:
            add_to_parent(tree, high, parent)
            continue
        common = common_length(tree.items, work, low, high, tree.items[parent + LENGTH] + 1 if parent >= 0 else 0)
        merged = end
        start_merged(tree, merged, work, low, high, common, with_tails)
        end += tree.utilities[merged + SIZE]
        work[top], work[top + 1] = -1, merged
        top += 3
        for group in range(group_by_item(tree.items, work, low, high, count, common, ends, seen)):
            key = seen[group]
            high, ends[key] = ends[key], 0
            if key and high - low > 1:
                work[top], work[top + 1], work[top + 2] = low, high, merged
                top += 3
            else:
                for at in range(low, high):
                    add_to_parent(tree, work[at], merged)
            low = high
    return end


@inlined
def first_linked(tree: Tree, row: int, branching: Branching) -> int:
    """The first place in a row whose item's bucket needs the row."""
    place: int = max(widen(tree.items[row + SHARED]), branching.first, branching.needed)
    return place


@helper
def measure_buckets(tree: Tree, begin: int, end: int, branching: Branching, best: Int64s) -> None:
    """Add to each item's END how many rows its bucket has, and to its BOUND their RTWUK (Definition 13)."""
    row, room = begin, branching.room
    while row < end:
        length, first = widen(tree.items[row + LENGTH]), first_linked(tree, row, branching)
        bound = tree.utilities[row + BASE]
        ranked = is_worth_ranking(room, length - 1)
        if ranked:
            clear_best(best, room)
        for place in range(length if first < length else 0):
            utility = tree.utilities[row + ROW_HEAD + place]
            if place >= first:
                entry = branching.header + ENTRY * tree.items[row + ROW_HEAD + place]
                tree.header[entry + END] += 1
                tree.header[entry + BOUND] += max(bound + utility, 0)
            if ranked:
                bound += keep_best(best, room, utility)
            elif room:
                bound += max(utility, 0)
        row += tree.utilities[row + SIZE]


@helper
def link_buckets(tree: Tree, begin: int, end: int, branching: Branching) -> None:
    """Append the rows to their items' buckets, each at its END."""
    row = begin
    while row < end:
        length = widen(tree.items[row + LENGTH])
        for place in range(first_linked(tree, row, branching), length):
            entry = branching.header + ENTRY * tree.items[row + ROW_HEAD + place]
            link = tree.header[entry + END]
            if link != PRUNED:
                tree.links[link] = row
                tree.header[entry + END] = link + 1
        row += tree.utilities[row + SIZE]
