"""Results with awkward names, for the tests of what users see."""

import polars as pl

import lucrum

AWKWARD = [
    "007",
    "4006381333931",
    "=1+1",
    "@SUM(A1)",
    "Crème brûlée",
    "a + b",
    'the "best", really',
    "two\nlines",
    "\x1b[31mred\x9b0m",
    "[bold]x[/bold]",
    "</script><b>x",
    "<r>rich</r>",
    "back\\slash",
    "https://example.com",
]


def singles(names=AWKWARD):
    """Each name as an itemset of its own, in the order given."""
    return lucrum.mine([{name: len(names) - place} for place, name in enumerate(names)])


def labelled(**query):
    lines = {
        "order": [1, 1, 2, 2, 3],
        "sku": ["007", "7", "007", "7", "7"],
        "name": ["Tea, green", "Pot", "Tea, green", "Pot", "Pot"],
        "worth": ["0.10", "1200.70", "0.25", "3.00", "-4.00"],
    }
    return lucrum.mine(
        lucrum.read(pl.DataFrame(lines), transaction="order", item="sku", label="name", utility="worth"), **query
    )


def all_subsets(items, **query):
    """Every subset of one basket: a large result that is quick to find."""
    return lucrum.mine([{item: 1000 + item for item in range(items)}], **query)
