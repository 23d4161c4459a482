"""The steps that all layouts share, once they know the item of each line."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import polars as pl

from lucrum.core.amounts import TOO_LARGE
from lucrum.core.dataset import Origin, amount
from lucrum.core.partition import NO_DATE
from lucrum.core.threads import all_cores, stream
from lucrum.errors import LimitError, Message, Option
from lucrum.io import headers
from lucrum.io.sales.coded import Coded, join_ids
from lucrum.io.sales.lines import Batch, Lines, LineStats, Runs, Unplaced, join_lines
from lucrum.io.sales.runs import RunReader
from lucrum.io.sales.scope import Scope
from lucrum.io.tables.table import Chunk
from lucrum.io.values.cells import read_ids
from lucrum.io.values.expressions import Evaluator
from lucrum.io.values.notation import Notation
from lucrum.io.values.numbers import Amounts

Part = TypeVar("Part")

_MOST_THREADS = 8  # each holds a few chunks, and one thread feeds them all
_TABLE_VOTES = 2**40  # the label in a table of items outvotes any number of lines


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
        if self.level:  # an item's name is not its category's
            self.label = self.scope.column(self.options.label, "label")
        else:
            self.scope.column(self.options.label, "label")
        self.joiner = self.scope.bind(item, sold, [*more, *filter(None, [self.label])])
        self.prices = self.joiner.lookups.get("prices") if self.options.utility is None else None

    def read_all(
        self,
        chunks: Iterator[Part],
        read: Callable[[Part, Evaluator], Lines],
        ids: Sequence[str],
        origin: Origin,
    ) -> Lines:
        """Infer the decimal mark and the date order from the first chunk, then read the others in parallel.

        Each of those starts from what the first showed, so the threads' timing changes nothing.
        """
        evaluator = Evaluator(Notation(self.options.decimal, self.table.points_expected), tuple(ids))
        parts = [read(chunk, evaluator) for chunk in islice(chunks, 1)]
        parts += stream(lambda chunk: read(chunk, evaluator.copy()), chunks, min(all_cores(), _MOST_THREADS))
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

    def left_out(self, chunk: Chunk, items: Coded, wanted: pl.Series, evaluator: Evaluator) -> Lines:
        """The count and the names of the lines that `where` leaves out."""
        chunk, items = chunk.keep(~wanted), items.at(~wanted.to_numpy())
        if self.level:
            items = Coded.of(evaluator.groups(self.level, chunk))
        names = join_ids([items.values, *(labels["label"] for labels in self._labels(chunk, items))])
        return Lines([], LineStats(Origin(filtered_lines=len(items.codes)), seen={"filtered": names}))

    def batch(self, chunk: Chunk, items: Coded, amounts: Amounts, runs: Runs, evaluator: Evaluator) -> Lines:
        """Lines in their narrowest types, with what must be known of them. The chunk has a row for each."""
        if amounts.units.has_nulls():  # every cell was a number, so a product was too large to be one
            raise LimitError(TOO_LARGE)
        amounts = amounts.compact()
        if self.level:
            items = Coded.of(evaluator.groups(self.level, chunk))
            if items.values.has_nulls():
                lacking = pl.Series(items.marked(items.values.is_null()))
                name = (
                    headers.in_sql(self.level.columns[0])
                    if self.level.tree.operation == "column"
                    else f"({self.level.text})"
                )
                problem = f"the item has no {self.level.text.strip()}"
                return self.unplaced(
                    chunk.keep(lacking), amounts.gather(lacking.arg_true().to_numpy()), problem, f"{name} IS NOT NULL"
                )
        seen = {
            "item": items.values,
            **{topic: coded.values for topic, coded in (("customer", runs.customers), ("group", runs.groups)) if coded},
        }
        if runs.days is not None and runs.days.min(initial=NO_DATE) < NO_DATE:
            seen["date"] = pl.Series([runs.days.min()])
        categories = {statement.text: evaluator.groups(statement, chunk) for statement in self.taxonomy}
        stats = LineStats(
            Origin(rounded=amounts.rounded),
            lines=len(items.codes),
            runs=len(runs.lengths),
            decimals=amounts.decimals,
            magnitude=amounts.magnitude(),
            seen=seen,
            labels=self._labels(chunk, items),
            paths=[_paths(chunk, items, categories)] if categories else (),
            currencies={amounts.currency: chunk.source},
        )
        return Lines([Batch(runs, items, amounts)], stats)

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

    def _labels(self, chunk: Chunk, items: Coded) -> list[pl.DataFrame]:
        """The labels of these items, as `LineStats` holds them."""
        ids, found = items.values.cast(pl.String), []
        if self.label is not None:
            lines = pl.DataFrame({"code": items.codes, "label": chunk.cells[self.label]})
            counts = lines.group_by("code", "label").len("count").cast({"count": pl.Int64})
            labels = read_ids(Chunk(chunk.source, counts, lambda _: "a label"), "label").cast(pl.String)
            found.append(pl.DataFrame({"id": ids.gather(counts["code"]), "label": labels, "count": counts["count"]}))
        for lookup in self.joiner.lookups.values():
            if lookup.labels is not None and not self.level:
                labelled = pl.DataFrame({"id": ids, "label": lookup.labels.gather(lookup.rows_of(ids))})
                return [*found, labelled.with_columns(count=pl.lit(_TABLE_VOTES, pl.Int64))]
        return found


def _paths(chunk: Chunk, items: Coded, categories: dict[str, pl.Series]) -> pl.DataFrame:
    from lucrum.io.categories import category_paths

    return category_paths(chunk, items.values.gather(items.codes), categories)
