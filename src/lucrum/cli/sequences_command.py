"""`lucrum sequences`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import lucrum
from lucrum.cli import flags as shared
from lucrum.cli.flags import Flag
from lucrum.cli.verbs import verb_command
from lucrum.core.text import listed
from lucrum.errors import Message, Option, Part

if TYPE_CHECKING:
    from lucrum.api.running import LazyData

DEFAULT_TOP, DEFAULT_EVENTS, DEFAULT_LENGTH, DEFAULT_SUPPORT = 20, 2, 3, 5
_LEAST_SHARED = 2


def _defaults(query: dict[str, Any]) -> dict[str, Any]:
    """What stands in for a threshold. By utility alone, the best patterns are giant orders and single customers.

    An option that was given wins, and the others give way so as not to contradict it.
    """
    if {"min_utility", "min_share"} & query.keys():
        return {}
    longest = query.get("length", query.get("max_length"))
    defaults = {"top": DEFAULT_TOP, "min_events": DEFAULT_EVENTS, "min_support": DEFAULT_SUPPORT}
    if longest is None:
        defaults["max_length"] = max(DEFAULT_LENGTH, query.get("min_length", 1), query.get("min_events", 1))
    elif longest < DEFAULT_EVENTS:
        del defaults["min_events"]
    return {name: value for name, value in defaults.items() if name not in query}


def _sequences(data: "LazyData", **query: Any) -> tuple["lucrum.Result[Any]", Sequence[Part]]:
    defaults = _defaults(query)
    found = lucrum.sequences(data, **query, **defaults)
    if not found and "min_support" in defaults:  # the data may be a small sample
        defaults["min_support"] = _LEAST_SHARED
        found = lucrum.sequences(data, **query, **defaults)
    assumed = listed([Option(name, value) for name, value in defaults.items()], "and")
    return found, [Message("with no threshold given, this assumed ", assumed)] if defaults else []


SEQUENCES = verb_command(
    "sequences",
    "find the purchases that, one after another, earn the most",
    (
        Flag("top", "N", f"the N best ({DEFAULT_TOP} with no threshold)"),
        shared.MIN_UTILITY,
        shared.MIN_SHARE,
        shared.LENGTH,
        shared.MIN_LENGTH,
        Flag("max_length", "N", f"of at most N items ({DEFAULT_LENGTH} with no threshold)"),
        Flag("min_events", "N", f"on at least N days ({DEFAULT_EVENTS} with no threshold)"),
        Flag("min_support", "COUNT", f"of this many customers: 10, 1% ({DEFAULT_SUPPORT} with no threshold)"),
        shared.EXCLUDE,
    ),
    (
        "lucrum sequences sales.csv --customer CustomerID --date InvoiceDate",
        "lucrum sequences sales.csv --max-length 4 --min-support 1% -o report.html",
        "lucrum sequences data.txt --min-utility 8880 -o patterns.txt",
    ),
    call=_sequences,
    running=[shared.MAX_ITEMSETS],
)
