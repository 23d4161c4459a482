"""One bucket of a sparse tree: tallying its items, and dropping the items and rows that no wanted itemset has.

Items are dropped as in HUIKM, and rows as in inter-transaction: every itemset in a row is a subset of it, so it is
worth at most the columns of that row's items. If those fall short, the row can go. Its itemsets then lose a row and
may be tallied wrongly, but never above that bound. Dropping rows lowers the items' bounds, and dropping items the
rows', so the two take turns. That is what ends a search among a few huge rows and many short ones.

`Scratch.tallies` has four numbers for each rank. They are all 0 unless `Scratch.seen` lists where they start:

    [ TWUK | GAIN | SUPPORT | BASES ]
"""

from typing import NamedTuple

from lucrum.core.arrays import Int64s, Uint32s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import prefetch, widen
from lucrum.jit.lanes import add, lanes_of, larger, load, repeat, smaller, store
from lucrum.search.ancestors import are_related, marked_ancestor
from lucrum.search.bond_bound import Growth, bond_allows
from lucrum.search.bounds import base_needed, best_gains, raise_bound, sum_gains
from lucrum.search.constraints import HIGHEST, LOWEST, Constraints, is_last_level, shortest_with, threshold_from
from lucrum.search.huikm.stack import Scratch
from lucrum.search.huikm.tree import BASE, CODE, COUNT, ENTRY, LENGTH, ROW_HEAD, VISIBLE, write_head
from lucrum.search.relations import spoils_correlation

TWUK, GAIN, SUPPORT, BASES = range(4)  # GAIN is the item's column. BASES sums the positive bases of its rows
TALLY = 4
PLACE = TWUK  # once the child's items are chosen, this tally is an item's rank there plus 1, or 0 if it is dropped
_SKIP = 16  # cells at a time, in the search for an item in a row
FEW_ROWS = 16
_AHEAD = 8  # how many rows of a bucket are being fetched from memory


class Bucket(NamedTuple):
    """The rows at `links[first:end]`, whose paths pass through the rank `item`. The items before it remain."""

    items: Uint32s
    utilities: Int64s
    counted: Int64s  # the utilities that a row's bound adds up: 0 for the items of `Scratch.uncounted`
    links: Uint32s
    first: int
    end: int
    header: Int64s
    header_start: int
    item: int
    fixed: int  # with the item


class Survey(NamedTuple):
    """Sums over a bucket's rows. A row's base is the utility of the fixed items in it."""

    base: int
    positive_base: int
    support: int
    bound: int
    cells: int
    seen: int  # how many items have a tally


@inlined
def with_seen(found: Survey, seen: int) -> Survey:
    return Survey(found.base, found.positive_base, found.support, found.bound, found.cells, seen)


@inlined
def code_of(bucket: Bucket, tally: int) -> int:
    code: int = bucket.header[bucket.header_start + ENTRY * (tally // TALLY) + CODE]
    return code


@inlined
def fetch_row(bucket: Bucket, link: int) -> tuple[int, int]:
    """Where a row of the bucket starts, and the cell of the bucket's item."""
    if link + _AHEAD < bucket.end:
        ahead = widen(bucket.links[link + _AHEAD])
        for line in range(2):  # of the cache, at 64 bytes each
            prefetch(bucket.items, ahead + 16 * line)
        for line in range(3):
            prefetch(bucket.utilities, ahead + 8 * line)
    row = widen(bucket.links[link])
    own = row + ROW_HEAD
    last = own + bucket.items[row + LENGTH] - _SKIP
    while own < last and bucket.items[own + _SKIP] <= bucket.item:
        own += _SKIP
    while bucket.items[own] != bucket.item:
        own += 1
    return row, own


@inlined
def visible_end(bucket: Bucket, row: int, own: int, constraints: Constraints) -> int:
    """Where the items end that matter below the bucket: closedness depends on the later ones too."""
    end: int = row + ROW_HEAD + bucket.items[row + VISIBLE] if constraints.closed else own
    return end


@inlined
def add_to_tally(scratch: Scratch, seen: int, item: int, bound: int, count: int) -> int:
    """Add a row to an item's TWUK and support. Gives how many items have a tally now."""
    tally = TALLY * item
    scratch.seen[seen] = tally
    is_new: bool = scratch.tallies[tally + SUPPORT] == 0
    scratch.tallies[tally + TWUK] += bound
    scratch.tallies[tally + SUPPORT] += count
    return seen + is_new


@inlined
def clear_tallies(scratch: Scratch, seen: int) -> None:
    for index in range(seen):
        store(scratch.tallies, scratch.seen[index], repeat(0))


@inlined
def bounds_whole_rows(scratch: Scratch, constraints: Constraints) -> bool:
    """Whether an item's bound must not count on its own utility, as it does in Definition 10.

    An item can spoil the closedness of an itemset that it is no part of, and can stand in for its category.
    """
    return constraints.closed or scratch.checker.relations.has_taxonomy


@helper
def survey(bucket: Bucket, scratch: Scratch, constraints: Constraints) -> Survey:
    """Tally the remaining items. At the last level, an item's TWUK is the utility of its itemset."""
    items, utilities, tallies = bucket.items, bucket.utilities, scratch.tallies
    total_base = positive_base = support = cells = seen = 0
    bound, room = LOWEST, constraints.max_length - bucket.fixed
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        base, count, cell = utilities[row + BASE] + utilities[own], utilities[row + COUNT], row + ROW_HEAD
        total_base += base
        positive_base += max(base, 0)
        support += count
        cells += visible_end(bucket, row, own, constraints) + 1 - row
        if is_last_level(constraints, bucket.fixed):
            while cell < own and room:
                seen = add_to_tally(scratch, seen, items[cell], base + utilities[cell], count)
                cell += 1
            continue
        gain, level = best_gains(bucket.counted, cell, own, room)
        bound = raise_bound(bound, base + gain)
        level = LOWEST if bounds_whole_rows(scratch, constraints) else level
        # An item adds `max(min(utility, limit) + rest, 0)` to each of its tallies. The sums may wrap, and wrap back.
        limits = lanes_of(level, HIGHEST, LOWEST, LOWEST)
        rests = add(lanes_of(base + gain, 0, count, base), lanes_of(~level, -1, HIGHEST, HIGHEST))
        rests = add(rests, repeat(1))
        while cell < own:
            tally = TALLY * widen(items[cell])
            scratch.seen[seen] = tally
            seen += tallies[tally + SUPPORT] == 0
            added = larger(add(smaller(repeat(utilities[cell]), limits), rests), repeat(0))
            store(tallies, tally, add(load(tallies, tally), added))
            cell += 1
    return Survey(total_base, positive_base, support, bound, cells, seen)


@helper
def shares_later_item(bucket: Bucket, cursors: Int64s) -> bool:
    """Whether all of a few rows hold some item after the bucket's own, so that nothing here is closed.

    That is the commonest end of such a bucket, and far cheaper to see than its tallies. `cursors` has `FEW_ROWS` cells.
    """
    items, rows, wanted = bucket.items, bucket.end - bucket.first, bucket.item + 1
    if not 0 < rows <= FEW_ROWS:
        return False
    for index in range(rows):
        cursors[index] = -1
    index = agreeing = 0
    while agreeing < rows:
        row = widen(bucket.links[bucket.first + index])
        cell, end = max(cursors[index], row + ROW_HEAD), row + ROW_HEAD + items[row + VISIBLE]
        if items[end - 1] < wanted:
            return False
        while items[cell] < wanted:
            cell += 1
        agreeing = agreeing + 1 if items[cell] == wanted else 1
        cursors[index], wanted, index = cell, widen(items[cell]), index + 1 if index + 1 < rows else 0
    return True


@helper
def survey_tails(bucket: Bucket, scratch: Scratch, found: Survey) -> Survey:
    """Tally the items after the bucket's own, whose support shows whether anything here is closed."""
    items, utilities, seen = bucket.items, bucket.utilities, found.seen
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        bound = max(utilities[row + BASE] + utilities[own] + sum_gains(utilities, row + ROW_HEAD, own), 0)
        for cell in range(own + 1, row + ROW_HEAD + items[row + VISIBLE]):
            seen = add_to_tally(scratch, seen, items[cell], bound, utilities[row + COUNT])
    return with_seen(found, seen)


@inlined
def keep_item(scratch: Scratch, kept: int, tally: int, is_kept: bool) -> int:
    """Move an item to the place `kept` of `Scratch.seen`, or else clear its tally. Gives the next place."""
    scratch.seen[kept] = tally
    if not is_kept:
        store(scratch.tallies, tally, repeat(0))
    return kept + is_kept


@helper
def find_included(bucket: Bucket, scratch: Scratch, count: int) -> None:
    """Note which items have one of their categories among the others. Without losses they add nothing to a bound."""
    parents, marks = scratch.checker.relations.parents, scratch.checker.marks
    for index in range(count):
        marks[code_of(bucket, scratch.seen[index])] = 1
    for index in range(count):
        tally = scratch.seen[index]
        scratch.uncounted[tally // TALLY] = marked_ancestor(parents, code_of(bucket, tally), marks, 1) >= 0
    for index in range(count):
        marks[code_of(bucket, scratch.seen[index])] = 0


@inlined
def counts_categories(scratch: Scratch, constraints: Constraints) -> bool:
    return scratch.checker.relations.has_taxonomy and not constraints.losses


@inlined
def has_uncounted(scratch: Scratch, constraints: Constraints) -> bool:
    """Whether bounds are tight only after `drop_rows`, which leaves some items out of them."""
    return counts_categories(scratch, constraints) or (constraints.closed and scratch.checker.relations.is_correlated)


@helper
def drop_items(
    bucket: Bucket, scratch: Scratch, found: Survey, path: Int64s, min_support: int, constraints: Constraints
) -> Survey:
    """Keep the tallies of only the promising items: by TWUK (Definition 12), support, relations and columns."""
    tallies, relations, count = scratch.tallies, scratch.checker.relations, 0
    shortest = shortest_with(constraints, bucket.fixed)
    threshold, own_code = threshold_from(constraints, shortest), code_of(bucket, TALLY * bucket.item)
    for index in range(found.seen):
        tally = scratch.seen[index]
        is_kept = (tallies[tally + TWUK] >= threshold) & (tallies[tally + SUPPORT] >= min_support)
        if is_kept and relations.is_correlated:
            spoils = spoils_correlation(
                scratch.checker, path, bucket.fixed, code_of(bucket, tally), tallies[tally + SUPPORT]
            )
            # For closedness it must stay, to show what it spoils.
            is_kept, scratch.uncounted[tally // TALLY] = constraints.closed or not spoils, spoils
        if is_kept and relations.has_taxonomy:
            is_kept = not are_related(relations.parents, code_of(bucket, tally), own_code)
        count = keep_item(scratch, count, tally, is_kept)
    if counts_categories(scratch, constraints):
        find_included(bucket, scratch, count)
    for index in range(count):
        tally = scratch.seen[index]
        scratch.row_columns[index] = 0 if scratch.uncounted[tally // TALLY] else tallies[tally + GAIN]
    needed, level = base_needed(constraints, bucket.fixed, shortest, scratch.row_columns, count)
    if relations.bond_numerator and not relations.has_taxonomy and found.positive_base >= needed:
        for index in range(count):
            scratch.ranked[index] = code_of(bucket, scratch.seen[index])
        growth = Growth(
            path, bucket.fixed, found.positive_base, found.support, scratch.ranked, 0, scratch.row_columns, count
        )
        if not bond_allows(scratch.checker, growth, constraints):
            needed = HIGHEST
    level, kept = 0 if bounds_whole_rows(scratch, constraints) else level, 0
    for index in range(count):
        tally = scratch.seen[index]
        kept = keep_item(scratch, kept, tally, tallies[tally + BASES] + min(tallies[tally + GAIN] - level, 0) >= needed)
    return with_seen(found, kept)


@helper
def drop_rows(bucket: Bucket, scratch: Scratch, found: Survey, constraints: Constraints) -> Bucket:
    """Copy the rows that may hold a wanted itemset to `Scratch.kept`, with only the items that have a tally.

    The bucket may lie there already, as no row moves to a later place.
    """
    items, utilities, kept, columns = bucket.items, bucket.utilities, scratch.kept, scratch.row_columns
    skips = has_uncounted(scratch, constraints)
    if counts_categories(scratch, constraints):
        find_included(bucket, scratch, found.seen)
    rows = to = 0
    for link in range(bucket.first, bucket.end):
        row, own = fetch_row(bucket, link)
        base, count, end = utilities[row + BASE], utilities[row + COUNT], visible_end(bucket, row, own, constraints)
        first = at = to + ROW_HEAD
        for cell in range(row + ROW_HEAD, own):
            item = widen(items[cell])
            kept.items[at], kept.utilities[at] = item, utilities[cell]
            columns[at - first] = scratch.tallies[TALLY * item + GAIN]
            at += scratch.tallies[TALLY * item + SUPPORT] > 0
        for cell in range(first, at if skips else first):
            is_counted = not scratch.uncounted[kept.items[cell]]
            kept.header[cell] = kept.utilities[cell] * is_counted
            columns[cell - first] *= is_counted
        if found.positive_base >= base_needed(constraints, bucket.fixed, bucket.fixed, columns, at - first)[0]:
            kept.utilities[at] = utilities[own]
            for cell in range(own, max(end, own + 1)):
                kept.items[at] = items[cell]
                at += 1
            write_head(kept, to, at - first, base, count)
            kept.links[rows], rows, to = to, rows + 1, at
    counted = kept.header if skips else kept.utilities
    return Bucket(
        kept.items,
        kept.utilities,
        counted,
        kept.links,
        0,
        rows,
        bucket.header,
        bucket.header_start,
        bucket.item,
        bucket.fixed,
    )
