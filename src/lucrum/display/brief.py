"""What was asked, and of which data, in a merchandiser's words. The workbook and the report open with it."""

import re
from dataclasses import dataclass
from functools import cached_property

from lucrum.core.answer import Answer
from lucrum.core.dataset import amount
from lucrum.core.partition import NO_CUSTOMER, Partition
from lucrum.core.text import counted, exact_percentage, listed, number, printable, rounded
from lucrum.display.figures import isolated
from lucrum.display.sentences import item_list, reading_notes, what_to_try
from lucrum.errors import Message, Option, Verb

_OPTIONS = {
    "min_utility": "minimum amount",
    "min_share": "minimum share",
    "min_support": "minimum number of purchases",
    "min_confidence": "minimum take-up",
    "max_buyer_share": "no limit on one customer's share",
    "min_bond": "minimum share of orders",
    "min_all_confidence": "minimum share of orders",
    "min_length": "at least {} items",
    "top": "the top {}",
    "length": "combination",
    "level": "a product table",
    "min_events": "the number of days of purchase",
    "given": "items",
    "include": "those that each row must have",
    "exclude": "those to leave out",
    "closed": "the condition on further items",
}
_VERBS = {"mine": "a list by money alone", "bundles": "a list of bundles"}


@dataclass(frozen=True)
class Brief:
    """Each property is plain text."""

    answer: Answer

    @cached_property
    def noun(self) -> str:
        """What a row is. A single item is no combination."""
        answer = self.answer
        if answer.verb not in ("mine", "score"):
            return {"bundles": "bundle", "rules": "offer", "sequences": "purchase sequence"}[answer.verb]
        lengths = answer.table["length"].values if len(answer.table) else None
        shortest, longest = (
            (answer.query.min_length, answer.query.max_length) if lengths is None else (lengths.min(), lengths.max())
        )
        return "item" if longest == 1 else "combination" if shortest > 1 else "item or combination"

    @property
    def title(self) -> str:
        count, verb = len(self.answer.table), self.answer.verb
        plural = "items and combinations" if self.noun == "item or combination" else f"{self.noun}s"
        if not count:
            return f"No {plural.replace(' and ', ' or ')} to show"
        rows = self.noun if count == 1 else plural
        if "group" in self.answer.table:
            start = {"bundles": "Bundles to promote", "rules": "Offers to make", "score": f"How the {plural} did"}
            return f"{start.get(verb, f'{plural.capitalize()} by what they earned')}, for each {self.grouping}"
        ending = {"bundles": "to promote", "rules": "to make", "score": "put to the test"}
        return f"{count:,} {rows} {ending.get(verb, 'by what they earned' if count > 1 else 'and what it earned')}"

    @property
    def by_period(self) -> bool:
        """Whether the groups are periods and nothing else."""
        return self.answer.dataset.origin.columns.keys() & {"by", "period"} == {"period"}

    @property
    def grouping(self) -> str:
        """What the groups are."""
        columns = self.answer.dataset.origin.columns
        return listed([printable(columns[option]) for option in ("by", "period") if option in columns]) or "group"

    @property
    def source(self) -> str:
        """The data, and what its amounts are."""
        origin = self.answer.dataset.origin
        columns = {option: isolated(printable(column)) for option, column in origin.columns.items()}
        sentences = [f"From {isolated(printable(origin.name))}."] if origin.files else []
        if "utility" in columns:
            counting = columns["utility"].replace(".", "", 1).isdigit()
            sentences.append(
                f"Each item counts as {columns['utility']}." if counting else f"Amounts are {columns['utility']}."
            )
        elif {"quantity", "price"} <= columns.keys():
            margin = f"({columns['price']} \N{MINUS SIGN} {columns['cost']})" if "cost" in columns else columns["price"]
            sentences.append(f"Amounts are {columns['quantity']} \N{MULTIPLICATION SIGN} {margin}.")
        if "level" in columns:
            sentences.append(f"An item here is a whole {columns['level']}.")
        if self.answer.verb != "sequences" and (unknown := sum(self.answer.dataset.map_partitions(_without_customer))):
            sentences.append(f"Each order with no known customer ({unknown:,}) counts as a customer of its own.")
        return " ".join(sentences)

    @property
    def conditions(self) -> str:
        """What a row had to meet."""
        answer, query = self.answer, self.answer.query
        catalog, unit = answer.dataset.catalog, "customer" if answer.verb == "sequences" else "order"
        support = query.min_support_share
        conditions = [
            query.top and f"the top {query.top:,}" + (f" of each {self.grouping}" if "group" in answer.table else ""),
            query.average and "by what they earned per item",
            self._lengths(),
            query.min_utility is not None and f"earning at least {number(query.min_utility)}",
            query.min_share is not None and f"earning at least {exact_percentage(query.min_share)} of the total",
            support is not None and f"in at least {exact_percentage(support)} of the {unit}s",
            support is None and query.min_support > 1 and f"at least {counted(query.min_support, unit)}",
            query.min_bond
            and f"together in at least {exact_percentage(query.min_bond)} of the orders with any of them",
            query.min_all_confidence
            and f"together in at least {exact_percentage(query.min_all_confidence)} of their best-seller's orders",
            query.include and f"with {item_list(query.include, 'and', catalog)}",
            query.exclude and f"without {item_list(query.exclude, 'or', catalog)}",
            query.closed and "none that always comes with some further item",
            query.maximal and "none that is part of a larger one that qualifies",
            *(re.sub(" events$", " days of purchase", condition) for condition in answer.conditions),
        ]
        asked = "; ".join(printable(condition) for condition in conditions if isinstance(condition, str))
        return f"Asked for: {asked}." if asked else ""

    @property
    def filters(self) -> list[str]:
        """What was left out of the data, and of the answer."""
        answer, origin, filters = self.answer, self.answer.dataset.origin, []
        if origin.where:
            left_out = counted(origin.filtered_lines, "line")
            filters.append(f"Only the sales lines where {printable(origin.where)} count. That left out {left_out}.")
        if answer.verb == "sequences":  # its notes count the orders that are in no sequence
            filters += map(_sentences, answer.notes)
        if answer.selected_from is not None:
            how = printable(", then ".join(answer.selections))
            filters.append(
                f"This is a selection: {len(answer.table):,} of {counted(answer.selected_from, 'row')}, by {how}."
            )
        return filters

    @property
    def facts(self) -> dict[str, str]:
        """The size of the data."""
        dataset, counted_in = self.answer.dataset, self.answer.counted_in
        facts = {"Orders": f"{dataset.row_count:,}"} if counted_in is None else {"Customers": f"{counted_in[0]:,}"}
        if dataset.customer_ids is not None:
            facts.setdefault("Customers", f"{len(dataset.customer_ids):,}")
        facts["Different items" if dataset.catalog.parents is None else "Items and categories"] = (
            f"{len(dataset.catalog):,}"
        )
        facts["Earned in all"] = rounded(amount(dataset.gains - dataset.losses, dataset.decimals))
        if dataset.losses:
            facts["After returns and losses of"] = rounded(amount(dataset.losses, dataset.decimals))
        return facts

    @property
    def reading(self) -> str:
        """How the data was read, for whoever has to make this again."""
        return "; ".join(reading_notes(self.answer.dataset.origin))

    @property
    def why_empty(self) -> str:
        """Why there are no rows, and what to ask for instead."""
        if self.answer.selected_from:
            return "The selection keeps no row."
        return _sentences(what_to_try(self.answer))

    def _lengths(self) -> str | None:
        shortest, longest = self.answer.query.min_length, self.answer.query.max_length
        if longest is None:
            return f"{shortest:,} or more items" if shortest > 1 else None
        most = counted(longest, "item")
        return most if shortest == longest else f"{shortest:,} to {most}" if shortest > 1 else f"up to {most}"


def _without_customer(partition: Partition) -> int:
    return 0 if partition.customers is None else int((partition.customers == NO_CUSTOMER).sum())


def _sentences(message: Message) -> str:
    """A message for a reader who types no options."""

    def words(part: object) -> str:
        if isinstance(part, Option):
            plain = part.name.replace("_", " ") + ("" if part.value is None else " {}")
            return _OPTIONS.get(part.name, plain).format(part.value)
        return _VERBS.get(part.name, part.name) if isinstance(part, Verb) else str(part).replace("transaction", "order")

    return " ".join(f"{line[0].upper()}{line[1:]}." for line in "".join(map(words, message.parts)).splitlines())
