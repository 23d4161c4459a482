"""`lucrum mine`, and `lucrum count`, which is `mine --count`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import lucrum
from lucrum.cli import flags as shared
from lucrum.cli.flags import Flag
from lucrum.cli.messages import show
from lucrum.cli.verbs import verb_command
from lucrum.core.text import counted
from lucrum.errors import Message, Option, Part, QueryError

if TYPE_CHECKING:
    from lucrum.api.running import LazyData

DEFAULT_TOP = 20
_BOUNDS = {"min_utility", "min_share", "min_support", "top"}


def _mine(data: "LazyData", count: bool = False, **query: Any) -> tuple["lucrum.Result[Any] | None", Sequence[Part]]:
    if count:
        return _count(data, **query)
    if _BOUNDS & query.keys():
        return lucrum.mine(data, **query), ()
    found = lucrum.mine(data, top=DEFAULT_TOP, **query)
    remark = Message(f"with no threshold given, the top {DEFAULT_TOP} are shown (see ", Option("top"), ")")
    return found, [remark] if found else []


def _count(data: "LazyData", **query: Any) -> tuple["lucrum.Counts | None", Sequence[Part]]:
    from lucrum.display.sentences import population, reading_notes

    total = lucrum.count(data, **query)
    if not isinstance(total, int):
        return total, ()
    show(str(total))
    return None, [
        f"counted {counted(total, 'itemset')} in {population(data.dataset)}",
        *reading_notes(data.dataset.origin),
    ]


def _run(**options: Any) -> None:
    if "count" in options and "explain" in options:
        raise QueryError(Option("count"), " keeps no itemsets to ", Option("explain"), "; leave one of them out")
    is_written = options.get("output", "-") != "-" or "format" in options
    if "count" in options and is_written and not {"by", "period"} & options.keys():
        raise QueryError(
            "a count without groups is one number, so it takes no ", Option("output"), " or ", Option("format")
        )
    _VERB.run(**options)


_QUESTION = (
    shared.MIN_UTILITY,
    shared.MIN_SHARE,
    shared.LENGTH,
    shared.MIN_LENGTH,
    shared.MAX_LENGTH,
    shared.MIN_SUPPORT,
    shared.INCLUDE,
    shared.EXCLUDE,
    Flag("closed", "", "no superset has the same support"),
    Flag("maximal", "", "no superset meets the query"),
    Flag("min_bond", "SHARE", "support / transactions with any of its items"),
    Flag("min_all_confidence", "SHARE", "support / the support of its commonest item"),
    Flag("average", "", "judge and rank by utility per item"),
)
_RUNNING = (
    Flag("algorithm", "NAME", "auto, huikm, inter-transaction or hybrid"),
    Flag("partition_size", "N", "rows in each partition of inter-transaction"),
    Flag("split_length", "N", "the longest itemsets that hybrid leaves to huikm"),
    shared.MAX_ITEMSETS,
)

_VERB = verb_command(
    "mine",
    "find the itemsets that earn the most",
    (
        Flag("top", "N", f"the N best ({DEFAULT_TOP} with no threshold or support)"),
        *_QUESTION,
    ),
    (
        "lucrum mine sales.csv --length 3 --top 20 --exclude POSTAGE",
        "lucrum mine sales.csv --utility Profit --include Copiers -o report.html",
        "lucrum mine data.txt --min-length 6 --min-share 0.4% -o long.parquet",
    ),
    call=_mine,
    output=(
        Flag("explain", "", "add each item's part, the affinity and other measures"),
        Flag("count", "", "print only how many itemsets there are"),
    ),
    running=_RUNNING,
)
MINE = _VERB._replace(run=_run)
COUNT = verb_command(
    "count",
    "count the itemsets that mine would give",
    (Flag("top", "N", "stop counting at N"), *_QUESTION),
    ("lucrum count data.txt --min-utility 1989000", "lucrum count sales.csv --length 2 --by Country"),
    running=_RUNNING,
)._replace(run=partial(_run, count=True))
