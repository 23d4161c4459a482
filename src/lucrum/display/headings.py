"""The columns of results in a merchandiser's words, for the terminal, the workbook and the report alike."""

from typing import Literal, NamedTuple

Unit = Literal["amount", "count", "fraction", "ratio"]


class Heading(NamedTuple):
    """What a column is called, what its numbers are, and what it means in a sentence or two."""

    title: str
    unit: Unit
    meaning: str


_HEADINGS = {
    "excess": Heading(
        "Beyond chance",
        "amount",
        "What the items beside the top earner brought in, less what coincidence would have. It describes the past, and "
        "is no promise of what a promotion will do.",
    ),
    "utility": Heading("Earned", "amount", "What these items earned in the orders that hold all of them."),
    "average": Heading("Earned per item", "amount", "What they earned, divided by the number of items."),
    "support": Heading("Orders", "count", "How many orders hold all of these items."),
    "confidence": Heading(
        "Take-up", "fraction", "Of the orders that hold the first items, the share that also holds the offer."
    ),
    "missing": Heading(
        "Orders without it", "count", "Orders that hold the first items but not the offer: the room for making it."
    ),
    "affinity": Heading(
        "Times chance",
        "ratio",
        "How many times more often these items are bought together than chance would have it in orders of the same "
        "size. Near 1 is coincidence. It is given for two to six items.",
    ),
    "buyers": Heading(
        "Customers", "count", "How many different customers bought them. An order with no known customer counts as one."
    ),
    "buyer_share": Heading(
        "Top customer",
        "fraction",
        "The largest customer's share of what they earned. When it is high, one customer's habit is all there is.",
    ),
    "add_on": Heading("Add-on", "amount", "What the other items earned, beside the one that earned most."),
    "rest_of_basket": Heading(
        "Rest of order", "amount", "What everything else in those orders earned: the worth of a loss leader."
    ),
    "share": Heading(
        "Share of total",
        "fraction",
        "What they earned, as a share of all that the data earned before returns and losses.",
    ),
    "bond": Heading("Of orders with any", "fraction", "Of the orders with any of these items, the share with all."),
    "all_confidence": Heading(
        "Of best-seller's orders",
        "fraction",
        "Of the orders with the most often bought of these items, the share with all of them.",
    ),
    "lift": Heading(
        "Plain lift",
        "ratio",
        "Like times chance, but blind to the size of orders. Large orders hold everything, so it overstates.",
    ),
    "length": Heading("Item count", "count", "How many items there are in the row."),
}

_BY_VERB = {
    "rules": {
        "excess": Heading(
            "Beyond chance",
            "amount",
            "The add-on, less what coincidence would have brought in. It describes the past, and is no promise of "
            "what an offer will do.",
        ),
        "add_on": Heading("Add-on", "amount", "What the offer earned in the orders that also hold the first items."),
        "affinity": Heading(
            "Times chance",
            "ratio",
            "How many times more often the offer is bought with the first items than chance would have it in orders "
            "of the same size. Near 1 is coincidence.",
        ),
    },
    "sequences": {
        "utility": Heading(
            "Earned", "amount", "What these purchases earned. Each customer counts once, with their best run of them."
        ),
        "support": Heading("Customers", "count", "How many customers made these purchases, one after another."),
    },
}


def headings(verb: str) -> dict[str, Heading]:
    """The heading of each numeric column that a verb may give, the most telling first."""
    return _HEADINGS | _BY_VERB.get(verb, {})
