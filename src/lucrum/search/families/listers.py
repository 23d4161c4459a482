"""Collectors that keep itemsets: all of them, the maximal ones, or the top N."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from lucrum.core.arrays import MAX_TOTAL, Ints, ItemsetArrays, code_type
from lucrum.core.threads import run_all
from lucrum.search.constraints import Constraints
from lucrum.search.families.collectors import Collector, Intake, Limit
from lucrum.search.families.counting import SATURATED, count_itemsets
from lucrum.search.families.listing import Output, list_itemsets
from lucrum.search.families.maximal import keep_maximal
from lucrum.search.families.ordering import in_order, join
from lucrum.search.families.walk import Walk, new_walk
from lucrum.search.relations import NO_RELATIONS, Relations

_FEWEST_SIFTED = 2**20  # itemsets, before those that are not maximal are dropped
_FEWEST_FOR_THREADS = 2**16
_BYTES_AN_ITEMSET = 24  # its offset, utility and support
_SPARE_ITEMSETS = 2048  # beyond the top N, that are listed at once where many tie
_MOST_BRIEF_ITEMS = 2**20
_FEWEST_LISTED = 64  # so few itemsets are quicker to list than to narrow down
_GALLOP = 16  # by which the steps of that search grow, until one goes too far
_FINEST_AVERAGE = Fraction(1, 1024)  # in the search for a threshold


class Keeper(Collector):
    """A collector of the itemsets themselves."""

    @abstractmethod
    def found(self, threads: int) -> ItemsetArrays:
        """All that was collected, in no order. To be called once."""

    def outcome(self) -> ItemsetArrays:
        return self.found(threads=1)

    def _new_output(self, itemsets: int, items: int, last: Ints | None = None) -> Output:
        offsets = np.empty(itemsets + 1, np.int64)
        offsets[0] = 0
        found = ItemsetArrays(offsets, np.empty(items, code_type(self._item_count)), *np.empty((2, itemsets), np.int64))
        return Output(found, np.zeros(2, np.int64), itemsets, items, found.items if last is None else last)


def _listed(output: Output) -> ItemsetArrays:
    found, used = output.found, output.used[0]
    items = found.items[: found.offsets[used]]
    return ItemsetArrays(found.offsets[: used + 1], items, found.utilities[:used], found.supports[:used])


class _Batch(NamedTuple):
    itemsets: int
    items: int
    content: ItemsetArrays | Ints  # listed, or still families
    constraints: Constraints = Constraints(0)


class Lister(Keeper):
    """Counts before it lists, so that a family of 2**100 itemsets is refused without filling memory.

    Families that are smaller than their itemsets are kept as they are until the search has ended.
    """

    def __init__(self, item_count: int, longest: int, limit: Limit, relations: Relations = NO_RELATIONS) -> None:
        super().__init__(item_count, longest, limit, relations)
        self._batches: list[_Batch] = []

    def _collect(self, walk: Walk, families: Ints, constraints: Constraints) -> None:
        itemsets, items = self._count(walk, families, constraints, with_items=True)
        self._admit(itemsets, items)
        if not itemsets:
            return
        if families.nbytes <= _BYTES_AN_ITEMSET * itemsets + np.dtype(code_type(self._item_count)).itemsize * items:
            self._batches.append(_Batch(itemsets, items, families.copy(), constraints))
        else:
            output = self._new_output(itemsets, items)
            list_itemsets(families, constraints, walk, output)
            self._batches.append(_Batch(itemsets, items, output.found))

    def absorb(self, found: ItemsetArrays) -> None:
        self._admit(len(found.utilities), len(found.items))
        self._batches.append(_Batch(len(found.utilities), len(found.items), found))

    def found(self, threads: int) -> ItemsetArrays:
        whole = self._new_output(self.itemsets, self._items).found

        def place(index: int, item: int, batch: _Batch) -> None:
            stop = index + batch.itemsets
            own = ItemsetArrays(
                whole.offsets[index : stop + 1], whole.items, whole.utilities[index:stop], whole.supports[index:stop]
            )
            if isinstance(batch.content, ItemsetArrays):
                own.offsets[1:] = batch.content.offsets[1:] + item
                own.items[item : item + batch.items] = batch.content.items
                own.utilities[:], own.supports[:] = batch.content.utilities, batch.content.supports
            else:
                output = Output(own, np.array([0, item]), batch.itemsets, item + batch.items, whole.items)
                list_itemsets(batch.content, batch.constraints, new_walk(self._longest, self._halt), output)

        def placed_batches() -> Iterator[tuple[int, int, _Batch]]:
            index = item = 0
            while self._batches:
                batch = self._batches.pop()
                yield index, item, batch
                index, item = index + batch.itemsets, item + batch.items

        run_all(lambda placed: place(*placed), placed_batches(), threads if self.itemsets > _FEWEST_FOR_THREADS else 1)
        return whole


class MaximalLister(Keeper):
    """Lists each family's maximal itemsets, and drops those that another contains whenever the list has grown."""

    def __init__(self, item_count: int, longest: int, limit: Limit, relations: Relations = NO_RELATIONS) -> None:
        # Later itemsets may yet contain those on the list, so it may grow past a small limit.
        super().__init__(item_count, longest, limit._replace(itemsets=max(limit.itemsets, _FEWEST_SIFTED)), relations)
        self._chunks = [_listed(self._new_output(0, 0))]
        self._sift_at = _FEWEST_SIFTED

    def _collect(self, walk: Walk, families: Ints, constraints: Constraints) -> None:
        room = len(families)
        while not list_itemsets(families, constraints, walk, output := self._new_output(room, 4 * room)):
            if self._halt[0]:
                return
            self._limit.check(*output.used)
            room *= 2
        self.absorb(ItemsetArrays(*(array.copy() for array in _listed(output))))

    def absorb(self, found: ItemsetArrays) -> None:
        with self._lock:
            self._chunks.append(found)
            self.itemsets += len(found.utilities)
            self._items += len(found.items)
            if self.itemsets > self._sift_at or self._items > self._limit.items:
                self._chunks = [kept := self.found(threads=1)]
                self.itemsets, self._items = len(kept.utilities), len(kept.items)
                self._limit.check(self.itemsets, self._items)
                self._sift_at = 2 * self.itemsets + _FEWEST_SIFTED

    def found(self, threads: int) -> ItemsetArrays:
        return keep_maximal(join(self._chunks), self._halt.item)


class CandidateLister(MaximalLister):
    """Keeps whole families, whatever the lengths that are wanted."""

    def _collect(self, walk: Walk, families: Ints, constraints: Constraints) -> None:
        super()._collect(walk, families, Constraints(0))


class _Bar(NamedTuple):
    """An itemset that at least N others reach in order, itself included."""

    worth: Fraction | int  # its utility, or its average
    codes: Ints

    def place(self) -> tuple[Fraction | int, int, list[int]]:
        return -self.worth, len(self.codes), self.codes.tolist()


class TopLister(Keeper):
    """Keeps the first N itemsets in order. The last of them is the bar that later ones must clear."""

    raises_threshold = True

    def __init__(
        self,
        item_count: int,
        longest: int,
        limit: Limit,
        top: int,
        relations: Relations = NO_RELATIONS,
        average: bool = False,
    ) -> None:
        super().__init__(item_count, longest, limit, relations)
        self._top, self._average = top, average
        self._chunks = [_listed(self._new_output(0, 0))]
        self._bar: _Bar | None = None
        self._trim_at = top

    def blank(self) -> Callable[[], Collector]:
        return partial(
            TopLister, self._item_count, self._longest, self._limit, self._top, self.relations, self._average
        )

    def is_brief(self, intake: Intake, families: Ints, constraints: Constraints) -> bool:
        """No more than a few times N are ever counted or listed at once."""
        is_small = self._top * self._longest <= _MOST_BRIEF_ITEMS and intake.refiner is None
        return is_small or super().is_brief(intake, families, constraints)

    def tighten(self, constraints: Constraints) -> Constraints:
        return self._constraints_for(constraints, self._bar)

    @property
    def share_found(self) -> float:
        return self.itemsets / self._top

    def reached(self, constraints: Constraints) -> Constraints:
        """The constraints for a new search, with a threshold that N itemsets are known to reach."""
        bar = self._bar
        return constraints.at(bar.worth) if bar and bar.worth > constraints.exact_threshold else constraints

    @staticmethod
    def _constraints_for(constraints: Constraints, bar: _Bar | None) -> Constraints:
        if bar is None or bar.worth < (constraints.exact_threshold if constraints.average else constraints.threshold):
            return constraints
        if constraints.average:
            return constraints.at(bar.worth, len(bar.codes))
        return constraints._replace(threshold=int(bar.worth), tie_length=len(bar.codes))

    def _collect(self, walk: Walk, families: Ints, constraints: Constraints) -> None:
        constraints, itemsets, items = self._narrowed(walk, families, self.tighten(constraints))
        while itemsets and not self._halt[0]:
            bar = self._bar
            output = self._new_output(itemsets, items, bar.codes if bar else None)
            complete = list_itemsets(families, self._constraints_for(constraints, bar), walk, output)
            found = _listed(output)
            if complete:
                if len(found.utilities):
                    self.absorb(found)
                return
            # There are many ties. Those that did fit raise the bar, and the families are listed again against it.
            if len(found.utilities) > self._top:
                with self._lock:
                    self._raise_bar(in_order(found, top=self._top, average=self._average))
            self._check(found)
            if len(found.utilities) < itemsets:
                items *= 2
            elif itemsets < 4 * self._top + _SPARE_ITEMSETS:
                itemsets, items = 2 * itemsets, 2 * items

    def _narrowed(self, walk: Walk, families: Ints, constraints: Constraints) -> tuple[Constraints, int, int]:
        """The constraints, with a threshold that N of these itemsets reach but few more, and room to list those.

        Bisection by counting is cheap, where listing a long itemset only to drop it is not.
        """
        most = 2 * min(self._top, self._limit.itemsets, SATURATED // 4) + _FEWEST_LISTED
        itemsets, items = count_itemsets(families, constraints, walk, most, True)
        self._limit.check(min(itemsets, self._top), 0)
        unit, low = (_FINEST_AVERAGE, constraints.exact_threshold) if self._average else (1, constraints.threshold)
        low, step, high = low // unit, 1, (MAX_TOTAL + 1 - constraints.losses) // unit + 1
        while itemsets > most and low + 1 < high and not self._halt[0]:
            middle = min(low + step, (low + high) // 2)
            counted = count_itemsets(families, probe := constraints.at(middle * unit), walk, most, True)
            if counted[0] >= self._top:
                constraints, low, step, (itemsets, items) = probe, middle, _GALLOP * step, counted
            else:
                high = middle
        # Room for one more, as an itemset is written before it is compared with the bar.
        room = min(itemsets, most)
        return constraints, room and room + 1, min(items * room // max(itemsets, 1), self._limit.items) + self._longest

    def _check(self, found: ItemsetArrays) -> None:
        kept = min(len(found.utilities), self._top)
        self._limit.check(kept, found.offsets[kept])

    def absorb(self, found: ItemsetArrays) -> None:
        with self._lock:
            self._chunks.append(found)
            self.itemsets += len(found.utilities)
            if self.itemsets >= min(self._trim_at, self._limit.itemsets + 1):
                self._chunks = [best := self.found(threads=1)]
                self._raise_bar(best)
                self.itemsets, self._trim_at = self._top, self._top + self._top // 4 + 1

    def _raise_bar(self, best: ItemsetArrays) -> None:
        utility, codes = int(best.utilities[-1]), best.items[best.offsets[-2] :].copy()
        bar = _Bar(Fraction(utility, len(codes)) if self._average else utility, codes)
        if self._bar is None or bar.place() < self._bar.place():
            self._bar = bar

    def found(self, threads: int) -> ItemsetArrays:
        """The first N, in order."""
        best = in_order(join(self._chunks), threads, self._top, self._average)
        self._check(best)
        return best
