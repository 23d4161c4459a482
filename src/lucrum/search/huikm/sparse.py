"""HUIKM on any number of items: opening one bucket of a tree (Algorithm 3, MHUIK)."""

from typing import NamedTuple

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import count_bits, prefetch, raw
from lucrum.search.bounds import best_gains, raise_bound, sum_gains
from lucrum.search.constraints import LOWEST, Constraints, threshold_for
from lucrum.search.families.layout import add_optional, family_size, start_family
from lucrum.search.huikm import dense
from lucrum.search.huikm.stack import Scratch, Stack
from lucrum.search.huikm.tree import (
    BASE,
    BOUND,
    CODE,
    COUNT,
    END,
    ENTRY,
    FIRST,
    PRUNED,
    ROW_HEAD,
    VISIBLE,
    Branching,
    Tree,
    link_buckets,
    measure_buckets,
    push_up,
    write_head,
)
from lucrum.search.pairs import sort_pairs
from lucrum.search.pausing import has_room

# An item's tally over a bucket. PLACE is its rank in the child plus 1, or 0 if it is dropped.
TWUK, UTILITY, SUPPORT, PLACE = range(4)
TALLY = 4
_FOLDED, _BRANCHING, _WITNESS = 3 << 60, 2 << 60, 1 << 60  # sort keys for the kinds of item in a child
_AHEAD = 8  # how many rows of a bucket are being fetched from memory


class Bucket(NamedTuple):
    """The rows of `tree` whose paths pass through `item`. The items before it remain."""

    tree: Tree
    header: int
    item: int
    first: int
    end: int
    fixed: int  # with the item
    room: int


class Survey(NamedTuple):
    base: int
    support: int
    bound: int
    cells: int
    seen: int  # how many items have a tally


class Kinds(NamedTuple):
    """How many items of each kind the child has. `Scratch.pairs` lists them, in this order."""

    folded: int  # in every row: optional, never branched on
    branching: int
    witnesses: int  # cut off before, but able to show that an itemset is not closed
    dense: bool


@inlined
def fetch_row(bucket: Bucket, link: int) -> tuple[int, int]:
    """Where a row of the bucket starts, and the cell of the bucket's item."""
    tree = bucket.tree
    if link + _AHEAD < bucket.end:
        ahead = tree.links[link + _AHEAD] + 0
        prefetch(tree.items, ahead)
        prefetch(tree.items, ahead + 16)
        prefetch(tree.utilities, ahead)
        prefetch(tree.utilities, ahead + 8)
        prefetch(tree.utilities, ahead + 16)
    row = tree.links[link] + 0
    own = row + ROW_HEAD
    while tree.items[own] != bucket.item:
        own += 1
    return row, own


@inlined
def visible_end(bucket: Bucket, row: int, own: int, constraints: Constraints) -> int:
    """Where the items end that matter below the bucket: closedness depends on the later ones too."""
    end: int = row + ROW_HEAD + bucket.tree.items[row + VISIBLE] if constraints.closed else own
    return end


@helper
def survey(bucket: Bucket, scratch: Scratch, constraints: Constraints) -> Survey:
    """Tally each item's TWUK, utility and support. With room for only one item, its TWUK is its itemset's utility."""
    items, utilities, tallies = bucket.tree.items, bucket.tree.utilities, scratch.tallies
    total_base = support = cells = seen = 0
    bound = LOWEST
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        base, count = utilities[row + BASE] + utilities[own], utilities[row + COUNT]
        total_base += base
        support += count
        cell, end = row + ROW_HEAD, own
        cells += visible_end(bucket, row, own, constraints) - row
        if bucket.room <= 1 and not constraints.closed:
            while cell < end and bucket.room:
                tally = TALLY * items[cell]
                scratch.seen[seen] = tally
                seen += tallies[tally + SUPPORT] == 0
                tallies[tally + TWUK] += base + utilities[cell]
                tallies[tally + SUPPORT] += count
                cell += 1
            continue
        gain, least = best_gains(utilities, cell, own, bucket.room, scratch.best)
        bound = raise_bound(bound, base + gain)
        cap = LOWEST if constraints.closed else least  # as in `root.py`
        while cell < end:
            tally, utility = TALLY * items[cell], utilities[cell]
            scratch.seen[seen] = tally
            seen += tallies[tally + SUPPORT] == 0
            tallies[tally + TWUK] += max(base + gain + (min(utility, cap) - cap), 0)
            tallies[tally + UTILITY] += utility
            tallies[tally + SUPPORT] += count
            cell += 1
    return Survey(total_base, support, bound, cells, seen)


@helper
def survey_tails(bucket: Bucket, scratch: Scratch, found: Survey) -> Survey:
    """Tally the items after the bucket's own, whose support shows whether anything here is closed."""
    items, utilities, tallies, seen = bucket.tree.items, bucket.tree.utilities, scratch.tallies, found.seen
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        bound = max(utilities[row + BASE] + utilities[own] + sum_gains(utilities, row + ROW_HEAD, own), 0)
        for cell in range(own + 1, row + ROW_HEAD + items[row + VISIBLE]):
            tally = TALLY * items[cell]
            scratch.seen[seen] = tally
            seen += tallies[tally + SUPPORT] == 0
            tallies[tally + TWUK] += bound
            tallies[tally + SUPPORT] += utilities[row + COUNT]
    return Survey(found.base, found.support, found.bound, found.cells, seen)


@inlined
def is_promising(scratch: Scratch, found: Survey, constraints: Constraints) -> bool:
    """Whether the bucket's own itemset may reach the goal, or one with some item more."""
    promising = found.base >= constraints.threshold
    for index in range(found.seen):
        promising |= scratch.tallies[scratch.seen[index] + TWUK] >= constraints.threshold
    return promising


@inlined
def code_of(bucket: Bucket, tally: int) -> int:
    code: int = bucket.tree.header[bucket.header + ENTRY * (tally // TALLY) + CODE]
    return code


@helper
def emit_last_items(stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, constraints: Constraints) -> bool:
    """With room for at most one more item, the tallies are the answer."""
    state, tallies, fixed = stack.state[0], scratch.tallies, bucket.fixed
    if not has_room(state, (found.seen + 1) * family_size(fixed + 1, 0), 0):
        return False
    at = state.families_end
    if fixed >= constraints.min_length and found.base >= constraints.threshold:
        at = start_family(stack.families, at, stack.path, fixed, 0, found.base, found.support)
    for index in range(found.seen):
        tally = scratch.seen[index]
        utility, support = tallies[tally + TWUK], tallies[tally + SUPPORT]
        if utility >= constraints.threshold and support >= constraints.min_support:
            stack.path[fixed] = code_of(bucket, tally)
            at = start_family(stack.families, at, stack.path, fixed + 1, 0, utility, support)
    state.families_end = at
    return True


@helper
def rank_items(scratch: Scratch, bucket: Bucket, found: Survey, constraints: Constraints) -> Kinds:
    """Choose and order the child's items. `folded` is -1 if a witness is in every row: nothing here is closed."""
    tallies, pairs = scratch.tallies, scratch.pairs
    folded = branching = witnesses = count = held = 0
    threshold = threshold_for(constraints, bucket.fixed + (not constraints.closed))
    for index in range(found.seen):
        tally = scratch.seen[index]
        support = tallies[tally + SUPPORT]
        if tallies[tally + TWUK] < threshold or support < constraints.min_support:
            continue
        if tally > TALLY * bucket.item:
            if support == found.support:
                return Kinds(-1, 0, 0, False)
            pairs[2 * count] = _WITNESS
            witnesses += 1
        elif support == found.support:
            pairs[2 * count] = _FOLDED
            folded += 1
        else:
            pairs[2 * count] = _BRANCHING
            branching += 1
        pairs[2 * count + 1] = tally
        count += 1
        held += support
    # A dense row costs a lane for each item, held or not. Its lanes are free to reorder, unlike a sorted row.
    is_dense = count <= dense.WIDEST and (count - 16) * found.support <= 12 * held
    if is_dense:
        for index in range(count):
            pairs[2 * index] += tallies[pairs[2 * index + 1] + SUPPORT]
    sort_pairs(pairs, 0, count)
    for index in range(count):
        tallies[pairs[2 * index + 1] + PLACE] = index + 1
    return Kinds(folded, branching, witnesses, is_dense)


@inlined
def emit_family(
    stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, folded: int, constraints: Constraints
) -> None:
    state, best = stack.state[0], found.base
    at = start_family(stack.families, state.families_end, stack.path, bucket.fixed, folded, found.base, found.support)
    for index in range(folded):
        tally = scratch.pairs[2 * index + 1]
        best += max(scratch.tallies[tally + UTILITY], 0)
        at = add_optional(stack.families, at, code_of(bucket, tally), scratch.tallies[tally + UTILITY])
    if best >= constraints.threshold and bucket.fixed + folded >= constraints.min_length:
        state.families_end = at


@helper
def project_sparse(tree: Tree, to: int, tallies: Int64s, bucket: Bucket, kinds: Kinds, constraints: Constraints) -> int:
    """Copy the bucket's rows to `to` with the child's ranks, folded items first. Gives the end."""
    items, utilities = bucket.tree.items, bucket.tree.utilities
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        at = to + ROW_HEAD + kinds.folded
        cell, end, remaining = row + ROW_HEAD, visible_end(bucket, row, own, constraints), kinds.folded
        while cell < end:
            rank = tallies[TALLY * items[cell] + PLACE] - 1
            # A dropped item is written too, and overwritten by the next: that is cheaper than a branch.
            place = to + ROW_HEAD + rank if (rank >= 0) & (rank < kinds.folded) else at
            tree.items[place], tree.utilities[place] = rank, utilities[cell]
            at += rank >= kinds.folded
            remaining += (rank >= kinds.folded) & (cell < own)
            cell += 1
        if remaining > kinds.folded and bucket.fixed + remaining >= constraints.min_length:
            write_head(tree, to, at - to - ROW_HEAD, utilities[row + BASE] + utilities[own], utilities[row + COUNT])
            to = at
    return to


@helper
def push_sparse(
    stack: Stack, scratch: Scratch, bucket: Bucket, kinds: Kinds, start: int, constraints: Constraints
) -> None:
    """Build the bucket's conditional tree and its header table as a new frame."""
    tree, state = stack.tree, stack.state[0]
    stop, count = kinds.folded + kinds.branching, kinds.folded + kinds.branching + kinds.witnesses
    for rank in range(count):
        entry = start + ENTRY * rank
        tree.header[entry + CODE] = code_of(bucket, scratch.pairs[2 * rank + 1])
        tree.header[entry + END] = tree.header[entry + BOUND] = 0
    end = project_sparse(tree, start, scratch.tallies, bucket, kinds, constraints)
    end = push_up(tree, start, end, constraints.closed, scratch.rows, scratch.ends, scratch.pairs)
    branching = Branching(start, kinds.folded, stop, bucket.room - 1, constraints.min_length - bucket.fixed - 1)
    measure_buckets(tree, start, end, branching, scratch.best)
    link = start
    for rank in range(count):
        entry = start + ENTRY * rank
        size = tree.header[entry + END]
        wanted = rank < stop and tree.header[entry + BOUND] >= constraints.threshold
        tree.header[entry + FIRST] = tree.header[entry + END] = link if wanted else PRUNED
        link += size * wanted
    link_buckets(tree, start, end, branching)
    frame = stack.sparse_frames[state.sparse_depth]
    frame.fixed, frame.start, frame.end = bucket.fixed, start, max(end, start + ENTRY * count)
    frame.next, frame.stop, frame.step = 0, stop, 1
    state.sparse_depth += 1


@helper
def push_dense(
    stack: Stack, scratch: Scratch, bucket: Bucket, kinds: Kinds, start: int, constraints: Constraints
) -> None:
    """Build the bucket's conditional tree as the first dense frame."""
    items, utilities, cells = bucket.tree.items, bucket.tree.utilities, stack.tree.utilities
    frame, count = stack.dense_frames[0], kinds.folded + kinds.branching + kinds.witnesses
    for lane in range(count):
        stack.lane_codes[lane] = code_of(bucket, scratch.pairs[2 * lane + 1])
    optional = (1 << kinds.folded) - 1
    branching = ((2 << (kinds.branching - 1)) - 1) << kinds.folded
    to = dense.start_frame(cells, frame, start, bucket.end - bucket.first, bucket.fixed, optional, branching)
    width, fewest = dense.width_of(optional | branching), dense.fewest_branching(frame, constraints)
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        dense.clear(cells, to + dense.HEAD, width)
        cell, end, mask = row + ROW_HEAD, visible_end(bucket, row, own, constraints), 0
        while cell < end:
            place = scratch.tallies[TALLY * items[cell] + PLACE]
            # A dropped item lands in the row's head, and a witness past its end. Both are written later.
            cells[to + dense.HEAD - 1 + place] = utilities[cell]
            mask |= (place > 0) << ((place - 1) & 63)
            cell += 1
        if count_bits(mask & branching) >= fewest:
            cells[to + dense.MASK], cells[to + dense.COUNT] = mask, utilities[row + COUNT]
            cells[to + dense.BASE] = utilities[row + BASE] + utilities[own]
            if dense.settle(cells, frame, to, mask & branching, width):
                to += dense.HEAD + width
    frame.end = to
    stack.state[0].dense_depth = 1


@inlined
def grow(stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, start: int, constraints: Constraints) -> bool:
    """Emit the bucket's family, and push its conditional tree if longer itemsets may follow. False without room."""
    if found.support < constraints.min_support:
        return True
    if bucket.room <= 1 and not constraints.closed:
        return emit_last_items(stack, scratch, bucket, found, constraints)
    if found.bound < threshold_for(constraints, bucket.fixed):
        return True
    kinds = rank_items(scratch, bucket, found, constraints)
    if kinds.folded < 0:
        return True
    count = kinds.folded + kinds.branching + kinds.witnesses
    size = (
        dense.frame_size(bucket.end - bucket.first + 1, count + 4) if kinds.dense else 2 * found.cells + ENTRY * count
    )
    if not has_room(stack.state[0], family_size(bucket.fixed, kinds.folded), start + size + 4):
        return False
    emit_family(stack, scratch, bucket, found, kinds.folded, constraints)
    if kinds.branching and (not constraints.closed or kinds.folded < bucket.room):
        if kinds.dense:
            push_dense(stack, scratch, bucket, kinds, start, constraints)
        else:
            push_sparse(stack, scratch, bucket, kinds, start, constraints)
    return True


@kernel
def search(root: Tree, stack: Stack, scratch: Scratch, constraints: Constraints) -> None:
    """Go on with a depth-first search until its stack is empty, or effort or room runs out."""
    root, stack, scratch = raw(root), raw(stack), raw(scratch)
    state = stack.state[0]
    while state.sparse_depth and state.effort > 0:
        if state.dense_depth:
            dense.search_dense(stack, scratch, constraints)
            continue
        frame = stack.sparse_frames[state.sparse_depth - 1]
        if frame.next >= frame.stop:
            state.sparse_depth -= 1
            continue
        # For a top N, the root's cheap first buckets set a threshold. Below it, the last ones raise that fastest.
        tree, item = (root, frame.next) if state.sparse_depth == 1 else (stack.tree, frame.stop - 1 - frame.next)
        entry, fixed = frame.start + ENTRY * item, frame.fixed + 1
        first, end = tree.header[entry + FIRST], tree.header[entry + END]
        promising = first < end and tree.header[entry + BOUND] >= threshold_for(constraints, fixed)
        if promising and constraints.closed and end - first == 1:
            # The commonest way not to be closed, and the cheapest to see: a single row that goes on past the item.
            row = tree.links[first]
            promising = tree.items[row + ROW_HEAD + tree.items[row + VISIBLE] - 1] == item
        if promising:
            stack.path[frame.fixed] = tree.header[entry + CODE]
            bucket = Bucket(tree, frame.start, item, first, end, fixed, constraints.max_length - fixed)
            found = survey(bucket, scratch, constraints)
            if constraints.closed and is_promising(scratch, found, constraints):
                found = survey_tails(bucket, scratch, found)
            state.effort -= 8 * found.cells + 64
            done = grow(stack, scratch, bucket, found, frame.end, constraints)
            for index in range(found.seen):
                dense.clear(scratch.tallies, scratch.seen[index], TALLY)
            if not done:
                return
        frame.next += frame.step
