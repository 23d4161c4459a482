"""The options that commands share, and what a command is. Nothing here loads NumPy, so that help is quick."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple


class Flag(NamedTuple):
    """An option by its Python name. One that is not given is left out, so the defaults are the library's.

    `value` stands for its value in the help, and says how it is read: empty for a switch, N for a whole number, FILE
    for a path, ITEM for an id or label (several may be joined by commas), and anything else for text.
    """

    name: str
    value: str
    help: str
    repeats: bool = False


class Command(NamedTuple):
    """A command. `run` is called with its arguments and with the options that were given, all by name."""

    purpose: str
    run: Callable[..., None]
    groups: Mapping[str, Sequence[Flag]]  # the options under each heading of the help
    arguments: Sequence[Flag]  # the positional ones, whose help is a paragraph
    examples: Sequence[str] = ()


INPUT = Flag(
    "source",
    "INPUT",
    "INPUT is a table (CSV, Parquet, Excel, JSON Lines), an SPMF file, a database, a\n"
    "folder, a quoted glob, or - for standard input.",
)

MIN_UTILITY = Flag("min_utility", "AMOUNT", "worth at least this much in all")
MIN_SHARE = Flag("min_share", "SHARE", "or at least this share of all gains: 0.004, 0.4%")
LENGTH = Flag("length", "N", "of exactly N items")
MIN_LENGTH = Flag("min_length", "N", "of at least N items")
MAX_LENGTH = Flag("max_length", "N", "of at most N items")
MIN_SUPPORT = Flag("min_support", "COUNT", "in at least this many transactions: 5, 1%")
INCLUDE = Flag("include", "ITEM", "with this id or label; repeat it for more", repeats=True)
EXCLUDE = Flag("exclude", "ITEM", "without this id or label; repeat it for more", repeats=True)
MAX_ITEMSETS = Flag("max_itemsets", "N", "refuse a result with more rows than this")

READING: Mapping[str, Sequence[Flag]] = {
    "the columns of INPUT (picked for you where there is one reading)": (
        Flag("transaction", "COLUMN", "the order; repeat it for a key of several columns", repeats=True),
        Flag("item", "COLUMN", "the product's id"),
        Flag("label", "COLUMN", "the product's name"),
        Flag("utility", "COLUMN", "what a line is worth: a column or SQL expression"),
        Flag("quantity", "COLUMN", "or else quantity * (price - cost)"),
        Flag("price", "COLUMN", "the price of one unit"),
        Flag("cost", "COLUMN", "the cost of one unit"),
        Flag("customer", "COLUMN", "who bought"),
        Flag("date", "COLUMN", "when"),
    ),
    "filters, groups and categories": (
        Flag("where", "SQL", "keep only these lines: 'Quantity > 0'", repeats=True),
        Flag("by", "COLUMN", "answer for each value of a column or SQL expression"),
        Flag("period", "NAME", "or for each day, week, month, quarter or year"),
        Flag("prices", "FILE", "a table by item that holds price and cost"),
        Flag("products", "FILE", "a table by item with names, categories and so on"),
        Flag("level", "COLUMN", "mine this column, such as a category, for the items"),
        Flag("taxonomy", "COLUMN", "categories too: columns, narrowest first, or a file", repeats=True),
    ),
    "how INPUT is stored": (
        Flag("layout", "NAME", "long, wide, spmf or baskets"),
        Flag("header", "", "whether the first row names the columns"),
        Flag("sheet", "NAME", "the sheet of an Excel workbook; repeat it for more", repeats=True),
        Flag("prices_sheet", "NAME", "the sheet of the price or product table"),
        Flag("table", "NAME", "the table or view of a database"),
        Flag("separator", "MARK", "what stands between the fields of a CSV file"),
        Flag("item_separator", "MARK", "what stands between several items in one cell"),
        Flag("decimal", "MARK", "the decimal mark: '.' or ','"),
        Flag("encoding", "NAME", "the text's encoding, such as cp1252"),
    ),
}
OUTPUT = (
    Flag("output", "FILE", "write here, in the format that its ending names"),
    Flag("format", "NAME", "table, spmf, csv, tsv, jsonl, parquet, xlsx or html"),
)
RUNNING = (
    Flag("threads", "N", "all cores by default"),
    Flag("scheduler", "ADDRESS", "run on a Dask cluster: tcp://HOST:8786"),
    Flag("progress", "", "show a bar; by default, on a terminal"),
)
NEGATABLE = ("header", "progress")
