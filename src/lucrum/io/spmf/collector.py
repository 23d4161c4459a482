"""Collecting parsed chunks in the arrays that the engines will use, and settling codes, decimals and repeats there."""

from dataclasses import replace

import numpy as np

from lucrum.core import amounts
from lucrum.core.arrays import MAX_TOTAL, Codes, Ints, Rows, Uint32s, code_type
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset, Origin
from lucrum.core.rows import merge_repeats
from lucrum.core.threads import run_all
from lucrum.io.joining import Column
from lucrum.io.spmf.parser import Chunk, whole_parts
from lucrum.jit.decorators import kernel

_SPANS_A_TASK = 16  # a span is one block's codes, too few to be worth a task
_FLOAT_MARGIN = 1 + 1e-12  # more than the error of a sum of floats
_CHUNK_VALUES = 2**17  # values handled at a time: their temporaries stay in the processor's cache


class RowCollector:
    """Takes chunks in order, then gives the data set once."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._offsets, self._items, self._values = Column(np.int64), Column(np.uint16), Column(np.int32)
        self._offsets.extend(np.zeros(1, np.int64), np.int64, 0)
        self._places = Column(np.int8)  # empty while there are no decimals
        self._spans: list[tuple[slice, int]] = []
        self._gains = self._losses = self._repeats = 0
        self._rounded = False

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def add(self, chunk: Chunk, lexicon: int, decimals: int, progress: float) -> None:
        """Append a chunk with the codes of the numbered lexicon, whose values have `decimals` more places."""
        start = len(self._items)
        self._spans.append((slice(start, start + len(chunk.codes)), lexicon))
        self._offsets.extend(chunk.ends + np.int64(start), np.int64, progress)
        self._items.extend(chunk.codes, code_type(chunk.lexicon.counts[0]), progress)
        self._values.extend(chunk.values, amounts.utility_type(chunk.largest), progress)
        if chunk.places is not None or decimals or len(self._places):
            self._places.extend(np.broadcast_to(np.int8(0), start - len(self._places)), np.int8, 0)
            places = np.zeros(len(chunk.codes), np.int8) if chunk.places is None else chunk.places
            self._places.extend(places + np.int8(decimals), np.int8, progress)
        self._gains += chunk.gains
        self._losses += chunk.losses
        self._repeats += chunk.repeats
        self._rounded |= chunk.rounded

    def first_overflow(self, chunk: Chunk) -> int | None:
        """The place in a chunk, not yet added, at which the total of all values would pass 64 bits."""
        room = MAX_TOTAL - self._gains - self._losses
        if chunk.gains + chunk.losses <= room:
            return None
        sizes = np.abs(chunk.values if chunk.places is None else whole_parts(chunk.values, chunk.places))
        return int(np.argmax(np.cumsum(sizes, dtype=np.uint64) > room))

    def finish(self, catalog: Catalog, codes: list[Ints], origin: Origin) -> Dataset:
        """The data set. `codes` gives, by lexicon, the catalog's code for each of its own."""
        values, decimals, rounded = self._values.filled(), 0, False
        if len(self._places):
            values, decimals, rounded = self._in_one_unit(values, self._places.filled())
        if rounded:  # a speck such as 4e-16 may have been all that asked for so many places
            values, decimals = amounts.trimmed(values, decimals)
        rows = Rows(self._offsets.filled(), self._recoded(codes, len(catalog)), values)
        if self._repeats:
            rows = merge_repeats(rows, len(catalog))
        gains, losses = self._gains, self._losses
        if len(self._places) or self._repeats:
            sums = run_all(lambda span: amounts.gains_and_losses(rows.utilities[span]), _chunks(values), self._threads)
            gains, losses = map(sum, zip(*sums, strict=True))
        origin = replace(origin, merged_lines=self._repeats, rounded=rounded or self._rounded)
        return Dataset(rows, catalog, decimals, gains, losses, origin)

    def _recoded(self, codes: list[Ints], item_count: int) -> Ints:
        items = self._items.filled()
        items = items.astype(np.promote_types(items.dtype, code_type(item_count)), copy=False)
        tables = [table.astype(np.uint32) for table in codes]

        def recode(spans: list[tuple[slice, int]]) -> None:
            for span, lexicon in spans:
                _recode(items[span], tables[lexicon])

        run_all(
            recode,
            (self._spans[at : at + _SPANS_A_TASK] for at in range(0, len(self._spans), _SPANS_A_TASK)),
            self._threads,
        )
        return items.astype(code_type(item_count), copy=False)

    def _in_one_unit(self, values: Ints, places: Ints) -> tuple[Ints, int, bool]:
        """The values with as many decimals as their total leaves room for; how many; and whether any was rounded."""
        wanted = int(places.max())

        def measure(span: slice) -> tuple[float, float]:
            sizes = np.abs(values[span]) * amounts.TENTHS.take(places[span])
            return sizes.sum(), sizes.max()

        totals, peaks = zip(*run_all(measure, _chunks(values), self._threads), strict=True)
        decimals = amounts.fitting_decimals(int(sum(totals) * _FLOAT_MARGIN * 10.0**wanted), wanted, len(values))
        kind = amounts.utility_type(round(max(peaks) * 10.0**decimals * _FLOAT_MARGIN))
        scaled = values if values.dtype == kind else np.empty(len(values), kind)

        def rescale(span: slice) -> bool:
            scaled[span], rounded = amounts.rescaled(values[span], places[span], decimals)
            return rounded

        return scaled, decimals, any(run_all(rescale, _chunks(values), self._threads))


def _chunks(values: Ints) -> list[slice]:
    return [slice(start, start + _CHUNK_VALUES) for start in range(0, len(values), _CHUNK_VALUES)]


@kernel
def _recode(items: Codes, table: Uint32s) -> None:
    """Replace each code by its entry in `table`. Every entry fits the type of `items`."""
    for place in range(len(items)):
        items[place] = table[items[place]]
