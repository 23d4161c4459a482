"""The steps that all layouts share, once they know the item of each line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import polars as pl

from lucrum.core.amounts import TOO_LARGE
from lucrum.core.arrays import Bools
from lucrum.core.dataset import Origin, amount
from lucrum.core.numbering import Numbering
from lucrum.core.partition import NO_DATE
from lucrum.core.threads import stream
from lucrum.errors import InputError, LimitError, Message, Option
from lucrum.io import headers
from lucrum.io.categories import category_paths
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.sales.evidence import Sample
from lucrum.io.sales.lines import Batch, Lines, LineStats, Runs, Unplaced, join_lines
from lucrum.io.sales.runs import RunReader
from lucrum.io.sales.scope import Scope
from lucrum.io.tables.table import Chunk, Table
from lucrum.io.values.cells import read_ids
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import LEAVE_OUT, Notation
from lucrum.io.values.numbers import Amounts
from lucrum.machine import all_cores, free_memory

Part = TypeVar("Part")

_MOST_THREADS = 8  # each holds a few chunks, and one thread feeds them all
_FEW_CHUNKS = 16  # so many take less memory than Polars itself
_LEAST_FREE_BYTES = 2**27  # for the chunks that are being read
_TABLE_VOTES = 2**40  # the label in a table of items outvotes any number of lines
_LABELS = pl.Schema({"id": pl.String, "label": pl.String, "count": pl.Int64})


def sampled(table: Table, columns: Sequence[str], whole: Table | None) -> tuple[Iterator[Chunk], Sample]:
    """A table's chunks, and its first rows. Those come from `whole` if it is a later share, so that all pick alike."""
    chunks = table.chunks(columns)
    first = list(islice(chunks if whole is None else whole.chunks(columns), 1))
    cells = first[0].cells if first else pl.DataFrame(schema=dict.fromkeys(table.columns, pl.String))
    return chain(first, chunks) if whole is None else chunks, Sample(cells)


class ChunkReader:
    """Knows what the options mean for one table. A subclass finds the lines in its chunks."""

    def __init__(self, scope: Scope, by_items: bool) -> None:
        self.scope, self.table, self.options = scope, scope.table, scope.request.options
        self.runs = RunReader(scope, by_items)
        self.where = scope.statement(self.options.where, "where")
        self.level = scope.statement(self.options.level, "level")
        self.taxonomy = [each for name in scope.request.taxonomy if (each := scope.statement(name, "taxonomy"))]
        self.label: str | None = None  # a column with a label for each line

    def bind(self, item: str | None, sold: pl.Series, more: Sequence[str] = ()) -> None:
        """Find the items in their tables. `more` has the names in use that no statement mentions."""
        named = self.scope.column(self.options.label, "label")
        if self.level:  # an item's name is not its category's
            self.label = named
        self.joiner = self.scope.bind(item, sold, [*more, *filter(None, [self.label])])
        self.prices = self.joiner.lookups.get("prices") if self.options.utility is None else None

    def read_all(
        self,
        chunks: Iterator[Part],
        read: Callable[[Part, Evaluator], Lines],
        ids: Sequence[str],
        origin: Origin,
        way_out: str = LEAVE_OUT,
    ) -> Lines:
        """Infer the decimal mark and the date order from the first chunk, then read the others in parallel.

        Each of those starts from what the first showed, so the threads' timing changes nothing.
        """
        evaluator = Evaluator(Notation(self.options.decimal, self.table.points_expected, way_out=way_out), tuple(ids))
        parts = [read(chunk, evaluator) for chunk in islice(chunks, 1)]
        for part in stream(lambda chunk: read(chunk, evaluator.copy()), chunks, min(all_cores(), _MOST_THREADS)):
            parts.append(part)
            if len(parts) > _FEW_CHUNKS and (free := free_memory()) is not None and free < _LEAST_FREE_BYTES:
                raise MemoryError  # now, as Polars ends the process when it runs out
        columns = dict(origin.columns)
        for lookup in self.joiner.lookups.values():
            columns |= lookup.summary
        if self.level:
            columns = {**{name: text for name, text in columns.items() if name != "label"}, "level": self.level.text}
        origin = replace(
            origin,
            files=origin.files + tuple(file for table in self.scope.request.item_tables for file in table.files),
            columns={**columns, **self.runs.summary()},
            where=self.where.text if self.where else None,
            unread=self.runs.unread,
        )
        keys, joins = tuple(key.strip() for key in self.runs.keys), self.runs.joins
        return join_lines([Lines([], LineStats(origin, keys=frozenset([keys]), joins=frozenset([joins]))), *parts])

    def filter(self, chunk: Chunk, items: Coded, evaluator: Evaluator) -> tuple[Bools | None, list[Lines]]:
        """The lines that `where` keeps, unless it keeps all; and the count and the names of the others."""
        if self.where is None:
            return None, []
        cells, rows = self.joiner.of_items(self.where.columns, chunk, items)
        wanted = evaluator.filter(self.where, cells).to_numpy()
        if wanted.all():
            return None, []
        wanted = wanted if rows is None else wanted[rows]
        chunk, items = chunk.keep(pl.Series(~wanted)), items.at(~wanted)
        names = items.values
        with suppress(InputError):  # they may have been left out for a cell that cannot be read
            mined = self._mined(chunk, items, evaluator)
            names = join_ids([mined.values, *(labels["label"] for labels in self._labels(chunk, items, mined))])
        return wanted, [Lines([], LineStats(Origin(filtered_lines=len(items.codes)), seen={"filtered": names}))]

    def batch(self, chunk: Chunk, items: Coded, amounts: Amounts, runs: Runs, evaluator: Evaluator) -> Lines:
        """Lines in their narrowest types, with what must be known of them. The chunk has a row for each."""
        if amounts.units.has_nulls():  # every cell was a number, so a product was too large to be one
            raise LimitError(TOO_LARGE)
        amounts, mined = amounts.compact(), self._mined(chunk, items, evaluator)
        if self.level and mined.values.has_nulls():
            lacking, text = mined.marked(mined.values.is_null()), self.level.text.strip()
            condition = headers.in_sql(text) if self.level.tree.operation == "column" else f"({text})"
            chunk, amounts = chunk.keep(pl.Series(lacking)), amounts.gather(np.flatnonzero(lacking))
            return self.unplaced(chunk, amounts, f"the item has no {text}", f"{condition} IS NOT NULL")
        columns = {"item": mined, "customer": runs.customers, "group": runs.groups}
        seen = {topic: coded.values for topic, coded in columns.items() if coded}
        if runs.days is not None and runs.days.min(initial=NO_DATE) < NO_DATE:
            seen["date"] = pl.Series([runs.days.min()])
        stats = LineStats(
            Origin(rounded=amounts.rounded),
            lines=len(items.codes),
            runs=len(runs.lengths),
            decimals=amounts.decimals,
            magnitude=amounts.magnitude(),
            seen=seen,
            labels=self._labels(chunk, items, mined),
            paths=[self._paths(chunk, items, mined, evaluator)] if self.taxonomy else (),
            currencies={amounts.currency: chunk.source},
        )
        return Lines([Batch(runs, mined, amounts).set_apart()], stats)

    def unplaced(self, chunk: Chunk, amounts: Amounts | None, problem: str, condition: str) -> Lines:
        """Lines that have no item to count for, and the condition that leaves them out."""
        total = None if amounts is None else amount(int(amounts.units.cast(pl.Int128).sum()), amounts.decimals)
        if isinstance(self.options.where, str):
            condition = f"({self.options.where}) AND {condition}"
        remedy = Message("fill it in, or leave such lines out with ", Option("where", condition))
        if not self.table.columns:  # mappings take no condition
            remedy = Message("fill it in")
        place = f"{chunk.source}, {chunk.place(0)}"
        return Lines([], LineStats(Origin(), unplaced=Unplaced(place, problem, remedy, chunk.cells.height, total)))

    def _mined(self, chunk: Chunk, items: Coded, evaluator: Evaluator) -> Coded:
        """What each line counts for: its item, or that item's `level`."""
        if self.level is None:
            return items
        cells, rows = self.joiner.of_items(self.level.columns, chunk, items)
        values, codes = Coded.of(evaluator.groups(self.level, cells))
        return Coded(values, codes if rows is None else codes[rows])

    def _labels(self, chunk: Chunk, items: Coded, mined: Coded) -> list[pl.DataFrame]:
        """The labels of what is mined, as `LineStats` holds them."""
        found = []
        if self.label is not None:
            cells = self.joiner.of_lines([self.label], chunk, items).cells[self.label]
            # Two labels of one item that shared a hash would only share their votes.
            pairs = Numbering().add((cells.hash().to_numpy() + mined.codes).view(np.int64))
            counts = np.bincount(pairs)
            lines = np.empty(len(counts), np.int64)
            lines[pairs] = np.arange(len(pairs))
            labels = read_ids(Chunk(chunk.source, cells.gather(lines).to_frame("label"), lambda _: "a label"), "label")
            found.append((mined.values.gather(mined.codes[lines]), labels, pl.Series(counts)))
        lookup = next((each for each in self.joiner.lookups.values() if each.labels is not None), None)
        if lookup and lookup.labels is not None and not self.level:
            votes = pl.repeat(_TABLE_VOTES, len(items.values), eager=True)
            found.append((items.values, lookup.labels.gather(lookup.rows_of(items.values)), votes))
        return [pl.DataFrame(dict(zip(_LABELS, columns, strict=True)), _LABELS) for columns in found]

    def _paths(self, chunk: Chunk, items: Coded, mined: Coded, evaluator: Evaluator) -> pl.DataFrame:
        """What is mined, with its categories."""
        names = [name for statement in self.taxonomy for name in statement.columns]
        cells, rows = (
            (self.joiner.of_lines(names, chunk, items), None)
            if self.level
            else self.joiner.of_items(names, chunk, items)
        )
        categories = {statement.text: evaluator.groups(statement, cells) for statement in self.taxonomy}
        return category_paths(cells, mined.values.gather(mined.codes) if rows is None else mined.values, categories)
