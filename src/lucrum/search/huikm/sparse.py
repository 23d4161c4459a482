"""HUIKM on any number of items: opening one bucket of a tree (Algorithm 3, MHUIK)."""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined, kernel
from lucrum.jit.intrinsics import raw
from lucrum.search.bounds import MOST_RANKED, clear_best, keep_best
from lucrum.search.constraints import (
    Constraints,
    accepts,
    is_last_level,
    may_accept,
    may_extend,
    threshold_from,
)
from lucrum.search.correlation import take_effort
from lucrum.search.families.layout import add_optional, family_size, start_family
from lucrum.search.huikm import dense, dense_frames
from lucrum.search.huikm.bucket import (
    BASES,
    GAIN,
    PLACE,
    SUPPORT,
    TALLY,
    TWUK,
    Bucket,
    Survey,
    clear_tallies,
    code_of,
    drop_items,
    drop_rows,
    fetch_row,
    has_uncounted,
    keep_item,
    shares_later_item,
    survey,
    survey_tails,
    visible_end,
    with_seen,
)
from lucrum.search.huikm.ranking import Kinds, items_held, rank_items, rank_passive_first, suits_dense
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
    Branching,
    Tree,
    link_buckets,
    measure_buckets,
    push_up,
    write_head,
)
from lucrum.search.pausing import has_room
from lucrum.search.relations import support_needed

_SHORTEST_DROPPED = 8  # in rows of fewer items on average, it is quicker to search than to bound each row
_LEAST_SHRINKING = 8  # rows and items are dropped in turn while a turn sheds one cell in this many
_EFFORT_A_CELL, _EFFORT_A_BUCKET = 8, 64


@helper
def emit_last_items(stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, constraints: Constraints) -> bool:
    """With room for at most one more item, the tallies are the answer. False without room."""
    state, tallies, fixed = stack.state[0], scratch.tallies, bucket.fixed
    if not has_room(state, (found.seen + 1) * family_size(fixed + 1, 0), 0):
        return False
    at = state.families_end
    if accepts(constraints, fixed, found.base, found.support):
        at = start_family(stack.families, at, stack.path, fixed, 0, found.base, found.support)
    for index in range(found.seen):
        tally = scratch.seen[index]
        utility, support = tallies[tally + TWUK], tallies[tally + SUPPORT]
        if accepts(constraints, fixed + 1, utility, support):
            stack.path[fixed] = code_of(bucket, tally)
            at = start_family(stack.families, at, stack.path, fixed + 1, 0, utility, support)
    state.families_end = at
    return True


@helper
def add_witnesses(
    bucket: Bucket, scratch: Scratch, found: Survey, min_support: int, constraints: Constraints
) -> Survey:
    """Tally the later items that may be in all the rows of a wanted itemset."""
    tallies, kept, threshold = scratch.tallies, found.seen, threshold_from(constraints, bucket.fixed)
    for index in range(found.seen, survey_tails(bucket, scratch, found).seen):
        tally = scratch.seen[index]
        is_kept = (tallies[tally + TWUK] >= threshold) & (tallies[tally + SUPPORT] >= min_support)
        kept = keep_item(scratch, kept, tally, is_kept)
    return with_seen(found, kept)


@helper
def emit_family(
    stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, folded: int, constraints: Constraints
) -> None:
    state, families, tallies, best = stack.state[0], stack.families, scratch.tallies, found.base
    first = at = start_family(families, state.families_end, stack.path, bucket.fixed, folded, found.base, found.support)
    for index in range(folded):
        tally = scratch.pairs[2 * index + 1]
        best += tallies[tally + GAIN]
        at = add_optional(families, at, code_of(bucket, tally), tallies[tally + GAIN])
    if not may_accept(constraints, bucket.fixed, bucket.fixed + folded, best):
        return
    state.families_end = at
    for link in range(bucket.first, bucket.end if folded and constraints.losses else bucket.first):
        row, own = fetch_row(bucket, link)
        for cell in range(row + ROW_HEAD, own):
            place = tallies[TALLY * bucket.items[cell] + PLACE] - 1
            if bucket.utilities[cell] < 0 and 0 <= place < folded:  # a column left its losses out
                families[first + 2 * place] += bucket.utilities[cell]


@inlined
def append_ranks(
    tree: Tree, at: int, tallies: Int64s, bucket: Bucket, begin: int, end: int, low: int, high: int
) -> int:
    """Copy to `at` those of the cells `begin:end` whose ranks in the child are in `low:high`. Gives their end."""
    while begin < end:
        rank = tallies[TALLY * bucket.items[begin] + PLACE] - 1
        # Any other is written too, and overwritten by the next: that is cheaper than a branch.
        tree.items[at], tree.utilities[at] = rank, bucket.utilities[begin]
        at += (rank >= low) & (rank < high)
        begin += 1
    return at


@helper
def project_sparse(tree: Tree, to: int, tallies: Int64s, bucket: Bucket, kinds: Kinds, constraints: Constraints) -> int:
    """Copy the bucket's rows to `to` with the child's ranks, one kind of item after another. Gives the end."""
    utilities, active, stop = bucket.utilities, kinds.folded + kinds.passive, kinds.folded + kinds.branching
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        first, start = row + ROW_HEAD, to + ROW_HEAD
        at = append_ranks(tree, start, tallies, bucket, first, own if kinds.folded else first, 0, kinds.folded)
        last = append_ranks(tree, at, tallies, bucket, first, own if kinds.passive else first, kinds.folded, active)
        at = append_ranks(tree, last, tallies, bucket, first, own, active, stop)
        if at > last and bucket.fixed + at - start >= constraints.min_length:
            if kinds.witnesses:
                last, end = at, visible_end(bucket, row, own, constraints)
                at = append_ranks(tree, at, tallies, bucket, first, end, stop, stop + kinds.witnesses)
                for cell in range(last, at):
                    tree.utilities[cell] = 0
            write_head(tree, to, at - start, utilities[row + BASE] + utilities[own], utilities[row + COUNT])
            to = at
    return to


@inlined
def bound_by_columns(header: Int64s, branching: Branching, scratch: Scratch) -> None:
    """Lower each bucket's bound to its own utility plus the best columns before it that fit."""
    room, gain = branching.room, 0
    if 0 < room <= MOST_RANKED:
        clear_best(scratch.best, room)
        for rank in range(branching.stop):
            entry, tally = branching.header + ENTRY * rank, scratch.ranked[rank]
            column = scratch.tallies[tally + GAIN]
            header[entry + BOUND] = min(header[entry + BOUND], scratch.tallies[tally + BASES] + column + gain)
            gain += keep_best(scratch.best, room, column)


@helper
def push_sparse(
    stack: Stack, scratch: Scratch, bucket: Bucket, kinds: Kinds, start: int, constraints: Constraints
) -> None:
    """Build the bucket's conditional tree and its header table as a new frame."""
    tree, state, fixed = stack.tree, stack.state[0], bucket.fixed
    stop, count = kinds.folded + kinds.branching, kinds.folded + kinds.branching + kinds.witnesses
    for rank in range(count):
        entry, scratch.ranked[rank] = start + ENTRY * rank, scratch.pairs[2 * rank + 1]
        tree.header[entry + CODE] = code_of(bucket, scratch.ranked[rank])
        tree.header[entry + END] = tree.header[entry + BOUND] = 0
    end = project_sparse(tree, start, scratch.tallies, bucket, kinds, constraints)
    end = push_up(tree, start, end, constraints.closed, scratch.rows, scratch.ends, scratch.pairs)
    room, needed = constraints.max_length - fixed - 1, constraints.min_length - fixed - 1
    branching = Branching(start, kinds.folded, stop, room, needed)
    measure_buckets(tree, start, end, branching, scratch.best)
    bound_by_columns(tree.header, branching, scratch)
    link, threshold = start, threshold_from(constraints, fixed + 1)
    for rank in range(count):
        entry = start + ENTRY * rank
        size = tree.header[entry + END]
        wanted = kinds.folded + kinds.passive <= rank < stop and tree.header[entry + BOUND] >= threshold
        tree.header[entry + FIRST] = tree.header[entry + END] = link if wanted else PRUNED
        link += size * wanted
    link_buckets(tree, start, end, branching)
    frame = stack.sparse_frames[state.sparse_depth]
    frame.fixed, frame.start, frame.end = fixed, start, max(end, start + ENTRY * count)
    frame.next, frame.stop, frame.step = 0, stop, 1
    state.sparse_depth += 1


@helper
def push_dense(
    stack: Stack, scratch: Scratch, bucket: Bucket, kinds: Kinds, start: int, constraints: Constraints
) -> None:
    """Build the bucket's conditional tree as the first dense frame."""
    items, utilities, cells = bucket.items, bucket.utilities, stack.tree.utilities
    frame, count = stack.dense_frames[0], kinds.folded + kinds.branching + kinds.witnesses
    for lane in range(count):
        stack.lane_codes[lane] = code_of(bucket, scratch.pairs[2 * lane + 1])
    if scratch.checker.relations.has_taxonomy:
        dense.relate_lanes(stack, scratch.checker, count)
    optional = (1 << kinds.folded) - 1
    branching = ((2 << (kinds.branching - 1)) - 1) << kinds.folded
    passive, rows = ((1 << kinds.passive) - 1) << kinds.folded, bucket.end - bucket.first
    to = dense_frames.start_frame(cells, frame, start, rows, bucket.fixed, optional, branching, passive)
    width, fewest = dense_frames.width_of(optional | branching), dense_frames.fewest_branching(frame, constraints)
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        dense_frames.clear(cells, to + dense_frames.HEAD, width)
        cell, end, mask = row + ROW_HEAD, visible_end(bucket, row, own, constraints), 0
        while cell < end:
            place = scratch.tallies[TALLY * items[cell] + PLACE]
            # A dropped item lands in the row's head, and a witness past its end. Both are written later.
            cells[to + dense_frames.HEAD - 1 + place] = utilities[cell]
            mask |= (place > 0) << ((place - 1) & 63)
            cell += 1
        if dense_frames.is_of_use(frame, mask & branching, fewest):
            cells[to + dense_frames.MASK], cells[to + dense_frames.COUNT] = mask, utilities[row + COUNT]
            cells[to + dense_frames.BASE] = utilities[row + BASE] + utilities[own]
            if dense_frames.settle(cells, frame, to, mask & branching):
                to += dense_frames.HEAD + width
    frame.end = to
    stack.state[0].dense_depth = 1


@inlined
def grow(stack: Stack, scratch: Scratch, bucket: Bucket, found: Survey, start: int, constraints: Constraints) -> bool:
    """Emit the bucket's family, and push its conditional tree if longer itemsets may follow. False without room."""
    kinds = rank_items(scratch, bucket, found, constraints.closed)
    if kinds.folded < 0:
        return True
    rows = bucket.end - bucket.first
    size = (
        dense_frames.frame_size(rows + 1, found.seen + dense_frames.HEAD)
        if kinds.dense
        else 2 * found.cells + ENTRY * found.seen
    )
    if not has_room(stack.state[0], family_size(bucket.fixed, kinds.folded), start + size + dense_frames.HEAD):
        return False
    emit_family(stack, scratch, bucket, found, kinds.folded, constraints)
    if kinds.branching and may_extend(constraints, bucket.fixed, kinds.folded):
        kinds = rank_passive_first(scratch, bucket, found, kinds, threshold_from(constraints, bucket.fixed + 1))
        if kinds.passive == kinds.branching:
            return True
        if kinds.dense:
            push_dense(stack, scratch, bucket, kinds, start, constraints)
        else:
            push_sparse(stack, scratch, bucket, kinds, start, constraints)
    return True


@inlined
def may_close(scratch: Scratch, bucket: Bucket, found: Survey, constraints: Constraints) -> bool:
    """Whether the items in all rows, which a closed itemset must hold, may all join, and enough others with them."""
    shortest = longest = bucket.fixed
    for index in range(found.seen):
        tally = scratch.seen[index]
        is_in_all, is_ruled_out = (
            scratch.tallies[tally + SUPPORT] == found.support,
            scratch.uncounted[tally // TALLY] > 0,
        )
        if is_in_all & is_ruled_out:
            return False
        shortest, longest = shortest + is_in_all, longest + (not is_ruled_out)
    return shortest <= constraints.max_length and longest >= constraints.min_length


@inlined
def is_worth_dropping_rows(scratch: Scratch, found: Survey, constraints: Constraints) -> bool:
    held = items_held(scratch, found)
    is_long = held >= _SHORTEST_DROPPED * found.support
    return (is_long or has_uncounted(scratch, constraints)) and not suits_dense(found, held)


@inlined
def open_bucket(stack: Stack, scratch: Scratch, bucket: Bucket, start: int, constraints: Constraints) -> bool:
    """Shrink a bucket, and grow its itemsets. False without room: the bucket is then to be opened again."""
    state, fixed, done, last_cells = stack.state[0], bucket.fixed, True, 0
    min_support = support_needed(scratch.checker, constraints, stack.path, fixed)
    while True:
        if constraints.closed and shares_later_item(bucket, scratch.best):
            state.effort -= _EFFORT_A_BUCKET * (bucket.end - bucket.first)
            return True
        found = survey(bucket, scratch, constraints)
        state.effort -= _EFFORT_A_CELL * found.cells + _EFFORT_A_BUCKET + take_effort(scratch.checker.union)
        if found.support < min_support:
            break
        if is_last_level(constraints, fixed):
            done = emit_last_items(stack, scratch, bucket, found, constraints)
            break
        if not may_accept(constraints, fixed, fixed + found.seen, found.bound):
            break
        found = drop_items(bucket, scratch, found, stack.path, min_support, constraints)
        if constraints.closed and not may_close(scratch, bucket, found, constraints):
            break
        if not found.seen and not accepts(constraints, fixed, found.base, found.support):
            break
        is_shrinking = not last_cells or (last_cells - found.cells) * _LEAST_SHRINKING > last_cells
        if not (is_shrinking and is_worth_dropping_rows(scratch, found, constraints)):
            if constraints.closed:
                found = add_witnesses(bucket, scratch, found, min_support, constraints)
            done = grow(stack, scratch, bucket, found, start, constraints)
            break
        done = has_room(state, 0, found.cells)
        if not done:
            break
        bucket, last_cells = drop_rows(bucket, scratch, found, constraints), found.cells
        clear_tallies(scratch, found.seen)
    clear_tallies(scratch, found.seen)
    return done


@kernel
def search(root: Tree, stack: Stack, scratch: Scratch, constraints: Constraints) -> None:
    """Go on with a depth-first search until its stack is empty, or effort or room runs out.

    Each frame's buckets before `next` are done: their families are out, or a later frame holds their tree.
    """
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
        promising = first < end and tree.header[entry + BOUND] >= threshold_from(constraints, fixed)
        if promising:
            stack.path[frame.fixed] = tree.header[entry + CODE]
            bucket = Bucket(
                tree.items,
                tree.utilities,
                tree.utilities,
                tree.links,
                first,
                end,
                tree.header,
                frame.start,
                item,
                fixed,
            )
            if not open_bucket(stack, scratch, bucket, frame.end, constraints):
                return
        frame.next += frame.step
