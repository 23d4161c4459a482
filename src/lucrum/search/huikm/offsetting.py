"""Items that need no bucket, because what each can gain is offset by the rows that it would lose.

The first few items of a tree are passive: with all their columns, the fixed items stay below the threshold. A row is
worth its base and its passive items, and an itemset forfeits that worth if it takes any item that the row lacks. So
each row's worth may be set against the columns of the items that it lacks, in any shares. An item is passive too if
what is left of its column still fits below the threshold. Every wanted itemset then holds one of the other items, so
those go last, and only they get buckets.

On long rows the passive columns can so add up to twice the threshold.
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import helper, inlined
from lucrum.jit.intrinsics import count_bits, lowest_bit
from lucrum.search.huikm import bucket as sparse
from lucrum.search.huikm import dense_frames as dense
from lucrum.search.huikm.stack import Scratch
from lucrum.search.huikm.tree import BASE, ROW_HEAD

_FEWEST_SPARED_AN_ITEM, _MOST_ROWS_A_LACK = 3, 20


@inlined
def is_worth_reordering(spared: int, others: int, support: int, commonest: int) -> bool:
    """Whether to move the `others`, of which the first has the support `commonest`, behind `spared` passive items.

    An item in nearly all rows is better left in front, where it is soon folded, unless that spares many buckets.
    """
    return spared >= _FEWEST_SPARED_AN_ITEM * others or (support - commonest) * _MOST_ROWS_A_LACK >= support


@inlined
def _set_against(columns: Int64s, start: int, lacking: int, worth: int) -> tuple[int, int]:
    """Take a row's worth off the columns of up to 64 items, commonest first, as fewest rows lack those.

    Gives what is left of the worth, and a bit for each column that is used up.
    """
    used_up = 0
    while lacking and worth:
        place = start + lowest_bit(lacking)
        share = min(worth, columns[place])
        columns[place] -= share
        worth -= share
        used_up |= lacking & -lacking if columns[place] == 0 else 0
        lacking &= lacking - 1
    return worth, used_up


@helper
def passive_lanes(
    cells: Int64s, bucket: dense.Bucket, optional: int, branching: int, gains: Int64s, slack: int, left: Int64s
) -> int:
    """The passive ones of the branching lanes. `slack` is what they may add to the base and the optional lanes."""
    remaining = branching
    while remaining and gains[lowest_bit(remaining)] <= slack:
        slack -= gains[lowest_bit(remaining)]
        remaining &= remaining - 1
    passive, unspent, row = branching ^ remaining, remaining, bucket.first
    for lane in range(dense.width_of(remaining)):
        left[lane] = gains[lane]
    while row and unspent:
        lacking = unspent & ~cells[row + dense.MASK]
        if lacking:
            worth = max(cells[row + dense.BASE] + cells[row + dense.HEAD + bucket.lane], 0)
            worth += dense.gains_of(cells, row + dense.HEAD, passive | optional)[0]
            unspent ^= _set_against(left, 0, lacking, worth)[1]
        row = cells[row + dense.NEXT]
    while remaining:
        lane = lowest_bit(remaining)
        remaining &= remaining - 1
        fits = left[lane] <= slack
        slack -= left[lane] * fits
        passive |= fits << lane
    others = branching ^ passive
    leading = passive & (others & -others) - 1
    commonest, row = 0, bucket.first
    while row and passive != leading:
        commonest += cells[row + dense.COUNT] * (cells[row + dense.MASK] & others & -others != 0)
        row = cells[row + dense.NEXT]
    reorders = is_worth_reordering(count_bits(passive ^ leading), count_bits(others), bucket.support, commonest)
    return passive if reorders else leading


@helper
def offset_columns(bucket: sparse.Bucket, scratch: Scratch, passive: int, stop: int) -> None:
    """Lower `Scratch.row_columns[passive:stop]`, the columns of the child's ranks, by the worth of the rows."""
    unspent, held, end = scratch.unspent, scratch.held, (stop + 63) >> 6
    for word in range(end + 1):
        unspent[word] = held[word] = 0
    for rank in range(passive, stop):
        unspent[rank >> 6] |= 1 << (rank & 63)
    first = 0
    for link in range(bucket.first, bucket.end):
        while first < end and not unspent[first]:
            first += 1
        if first == end:
            break
        row, own = sparse.fetch_row(bucket, link)
        worth = max(bucket.utilities[row + BASE] + bucket.utilities[own], 0)
        for cell in range(row + ROW_HEAD, own):
            rank = scratch.tallies[sparse.TALLY * bucket.items[cell] + sparse.PLACE] - 1
            worth += max(bucket.utilities[cell], 0) * ((rank >= 0) & (rank < passive))
            held[max(rank, 0) >> 6] |= (rank >= 0) << (rank & 63)
        for word in range(first, end):
            worth, used_up = _set_against(scratch.row_columns, 64 * word, unspent[word] & ~held[word], worth)
            unspent[word] ^= used_up
            held[word] = 0
