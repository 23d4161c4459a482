"""`lucrum bundles`, `lucrum rules` and `lucrum score`."""

from lucrum.cli import flags as shared
from lucrum.cli.flags import Flag
from lucrum.cli.verbs import verb_command

_MIN_SUPPORT = Flag("min_support", "COUNT", "in at least this many orders (5), or a share: 1%")
_MAX_BUYER_SHARE = Flag("max_buyer_share", "SHARE", "at most this much from one customer (25%)")

BUNDLES = verb_command(
    "bundles",
    "find the few items that truly sell together, and what that is worth",
    (
        Flag("top", "N", "the N best (20)"),
        shared.LENGTH,
        Flag("min_length", "N", "of at least N items (2)"),
        Flag("max_length", "N", "of at most N items (3), up to 6"),
        _MIN_SUPPORT,
        _MAX_BUYER_SHARE,
        shared.INCLUDE,
        shared.EXCLUDE,
        Flag("overlap", "", "also those that share an item with a better one"),
    ),
    (
        "lucrum bundles sales.csv",
        "lucrum bundles sales.csv --include Teapot -o report.html",
        "lucrum bundles sales.csv --by Country --top 5 -o bundles.xlsx",
    ),
    running=[shared.MAX_ITEMSETS],
)

RULES = verb_command(
    "rules",
    "find what to offer someone who has certain items",
    (
        Flag("given", "ITEM", "an id or label in the basket; repeat it for more", repeats=True),
        Flag("top", "N", "the N best (20)"),
        Flag("max_length", "N", "of at most N items with the offer (3), up to 6"),
        _MIN_SUPPORT,
        _MAX_BUYER_SHARE,
        Flag("min_confidence", "SHARE", "taken up at least this often: 0.2, 20%"),
        shared.EXCLUDE,
    ),
    ("lucrum rules sales.csv --given Teapot", "lucrum rules sales.csv --top 1000 --exclude Postage -o rules.csv"),
    running=[shared.MAX_ITEMSETS],
)

SCORE = verb_command(
    "score",
    "measure the itemsets of a saved result on this data",
    (),
    ("lucrum score next_quarter.csv bundles.csv", "lucrum score sales.csv bundles.xlsx --period month"),
    arguments=[
        Flag(
            "itemsets",
            "RESULT",
            "RESULT is a file that bundles, rules or mine wrote, but no table or report.",
        )
    ],
)
