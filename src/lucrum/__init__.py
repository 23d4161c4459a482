"""Exact, fast high-utility itemset mining: the item combinations that earn the most."""

from importlib import import_module
from typing import TYPE_CHECKING

from lucrum.errors import ClusterError, InputError, LimitError, LucrumError, LucrumWarning, OutputError, QueryError

if TYPE_CHECKING:
    from lucrum.api.bundling import bundles, rules
    from lucrum.api.itemsets import Counts, Itemset, Itemsets
    from lucrum.api.measured import Bundle, Bundles, Rule, Rules, Scores
    from lucrum.api.mining import count, mine
    from lucrum.api.reading import read
    from lucrum.api.result import Result
    from lucrum.api.scoring import score
    from lucrum.api.sequences import Pattern, Patterns, sequences
    from lucrum.api.synthetic import generate
    from lucrum.api.transactions import Transactions
    from lucrum.core.query import Query
    from lucrum.display.description import Description

__version__ = "0.2.0"
__all__ = [
    "Bundle",
    "Bundles",
    "ClusterError",
    "Counts",
    "Description",
    "InputError",
    "Itemset",
    "Itemsets",
    "LimitError",
    "LucrumError",
    "LucrumWarning",
    "OutputError",
    "Pattern",
    "Patterns",
    "Query",
    "QueryError",
    "Result",
    "Rule",
    "Rules",
    "Scores",
    "Transactions",
    "bundles",
    "count",
    "generate",
    "mine",
    "read",
    "rules",
    "score",
    "sequences",
]

# Loaded on first use, so that a job imports only what it needs.
_HOMES = {
    "api.bundling": ("bundles", "rules"),
    "api.itemsets": ("Counts", "Itemset", "Itemsets"),
    "api.measured": ("Bundle", "Bundles", "Rule", "Rules", "Scores"),
    "api.mining": ("count", "mine"),
    "api.reading": ("read",),
    "api.result": ("Result",),
    "api.scoring": ("score",),
    "api.sequences": ("Pattern", "Patterns", "sequences"),
    "api.synthetic": ("generate",),
    "api.transactions": ("Transactions",),
    "core.query": ("Query",),
    "display.description": ("Description",),
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any misspelt name

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"lucrum.{home}"), name)
        raise AttributeError(f"module 'lucrum' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
