"""The command's options and help. An option that is not given is left out, so the defaults are the library's."""

import argparse
import shutil
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from lucrum import __version__
from lucrum.errors import QueryError


class Option(NamedTuple):
    """An option by its Python name. `value` stands for its value in the help: N for a count, empty for a switch."""

    name: str
    value: str
    help: str
    repeats: bool = False


QUERY = (
    Option("top", "N", "the N best (20 with no threshold or support)"),
    Option("min_utility", "AMOUNT", "worth at least this much in all"),
    Option("min_share", "SHARE", "or at least this share of all gains: 0.004, 0.4%%"),
    Option("length", "N", "of exactly N items"),
    Option("min_length", "N", "of at least N items"),
    Option("max_length", "N", "of at most N items"),
    Option("min_support", "N", "in at least N transactions"),
    Option("include", "ITEM", "with this id or label; repeat it for more", repeats=True),
    Option("exclude", "ITEM", "without this id or label; repeat it for more", repeats=True),
    Option("closed", "", "no superset has the same support"),
    Option("maximal", "", "no superset meets the query"),
)
READING = (
    Option("transaction", "COLUMN", "the order; repeat it for a key of several columns", repeats=True),
    Option("item", "COLUMN", "the product's id"),
    Option("label", "COLUMN", "the product's name"),
    Option("utility", "COLUMN", "what a line is worth: a column or SQL expression"),
    Option("quantity", "COLUMN", "or else quantity * (price - cost)"),
    Option("price", "COLUMN", "the price of one unit"),
    Option("cost", "COLUMN", "the cost of one unit"),
    Option("prices", "FILE", "a table by item that holds price and cost"),
    Option("where", "SQL", "keep only these lines: 'Quantity > 0'", repeats=True),
    Option("layout", "NAME", "long, wide, spmf or baskets"),
    Option("sheet", "NAME", "the sheet of an Excel workbook"),
    Option("separator", "MARK", "what stands between the fields of a CSV file"),
    Option("decimal", "MARK", "the decimal mark: '.' or ','"),
    Option("encoding", "NAME", "the text's encoding, such as cp1252"),
)
OUTPUT = (
    Option("output", "FILE", "write here, in the format that its ending names"),
    Option("format", "NAME", "table, spmf (.txt), csv, jsonl, parquet, xlsx, html"),
    Option("count", "", "print only how many itemsets there are"),
)
RUNNING = (
    Option("algorithm", "NAME", "auto, huikm, inter-transaction or hybrid"),
    Option("partition_size", "N", "rows in each partition of inter-transaction"),
    Option("split_length", "N", "the longest itemsets that hybrid leaves to huikm"),
    Option("threads", "N", "all cores by default"),
    Option("scheduler", "ADDRESS", "run on a Dask cluster: tcp://HOST:8786"),
    Option("max_itemsets", "N", "refuse a result with more itemsets than this"),
    Option("progress", "", "show a bar; by default, on a terminal"),
)
GENERATING = (
    Option("transactions", "N", "how many transactions (default 100000)"),
    Option("length", "N", "their average length (10)"),
    Option("pattern_length", "N", "the average length of the patterns in them (4)"),
    Option("items", "N", "how many different items (1000)"),
    Option("seed", "N", "the same seed gives the same data (0)"),
)
OPTION_NAMES = frozenset(option.name for option in (*QUERY, *READING, *OUTPUT, *RUNNING, *GENERATING))

_FILES = {
    "INPUT": "INPUT is a table (CSV, Parquet, Excel, JSON Lines), an SPMF file, a folder, a\n"
    "quoted glob, or - for standard input.",
    "OUTPUT": "The ending of OUTPUT picks its format: .txt (SPMF), or a row for each sales\n"
    "line in .csv, .tsv, .jsonl, .parquet or .xlsx. Add .gz to compress text.",
}
_EXAMPLES = """examples:
  lucrum mine sales.csv --length 3 --top 20 --exclude POSTAGE
  lucrum mine sales.csv --utility Profit --include Copiers -o report.html
  lucrum mine data.txt --min-length 6 --min-share 0.4% -o long.parquet
  lucrum mine data.txt --min-utility 1989000 --count"""


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command's name, and the options that were given."""
    options = vars(_parser().parse_args(arguments or ["--help"]))
    if conditions := options.get("where"):
        options["where"] = conditions[0] if len(conditions) == 1 else " AND ".join(f"({one})" for one in conditions)
    return options.pop("command"), options


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_formatter, argument_default=argparse.SUPPRESS, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise QueryError(f"{message}; see {self.prog} --help")

    def parse_known_args(self, *arguments: Any, **settings: Any) -> Any:
        """Refuse what is left over here, where the message can point to the help of the command that was meant."""
        parsed, unknown = super().parse_known_args(*arguments, **settings)
        if unknown:
            self.error(_about_unknown(unknown[0], list(self._option_string_actions)))
        return parsed, unknown


def _parser() -> _Parser:
    parser = _Parser(prog="lucrum", description="Find the item combinations that earn the most.", epilog=_EXAMPLES)
    parser.add_argument(
        "--version", action="version", version=f"lucrum {__version__}", help="show the version and exit"
    )
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    def add(name: str, files: list[str], purpose: str, groups: dict[str, Sequence[Option]]) -> _Parser:
        about = "\n".join([f"{purpose.capitalize()}.", *(_FILES[file] for file in files)])
        usage = f"lucrum {name} {' '.join(files)} [options]"
        command = commands.add_parser(
            name, prog=f"lucrum {name}", usage=usage, help=purpose, description=about, add_help=False
        )
        command.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
        for file in files:
            command.add_argument("source" if file == "INPUT" else "output", metavar=file, help=argparse.SUPPRESS)
        for title, options in groups.items():
            _add_options(command.add_argument_group(title), options)
        return command

    reading: dict[str, Sequence[Option]] = {"how to read INPUT (picked for you where there is one reading)": READING}
    mining = {"which itemsets": QUERY, **reading, "where the result goes": OUTPUT, "how to run": RUNNING}
    add("mine", ["INPUT"], "find the itemsets that earn the most", mining).epilog = _EXAMPLES
    add("describe", ["INPUT"], "show what the data holds and how it is read", reading)
    add("convert", ["INPUT", "OUTPUT"], "save the data in another format", reading)
    add("generate", ["OUTPUT"], "make synthetic transactions", {"options": GENERATING})
    return parser


def _add_options(group: Any, options: Sequence[Option]) -> None:
    for option in options:
        flags = ["-o"] * (option.name == "output") + ["--" + option.name.replace("_", "-")]
        if option.value:
            kind = {"N": _whole_number, "FILE": str}.get(option.value, _text)
            action = "append" if option.repeats else "store"
            group.add_argument(*flags, action=action, type=kind, metavar=option.value, help=option.help)
        else:
            switch = argparse.BooleanOptionalAction if option.name == "progress" else "store_true"
            group.add_argument(*flags, action=switch, help=option.help)


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs a whole number, not {text!r}") from None


def _text(text: str) -> str:
    try:
        text.encode()
    except UnicodeError:
        raise argparse.ArgumentTypeError(f"{text!r} is not in the encoding that the terminal is set to") from None
    return text


def _about_unknown(word: str, flags: list[str]) -> str:
    from difflib import get_close_matches

    if not word.startswith("-"):
        return f"{word!r} is one argument too many: put a glob, or a name with spaces, in quotes"
    flag = word.partition("=")[0]
    near = get_close_matches(flag, flags, n=1, cutoff=0.7)
    return f"there is no option {flag}" + (f" (did you mean {near[0]}?)" if near else "")


def _formatter(prog: str) -> argparse.HelpFormatter:
    width = min(max(shutil.get_terminal_size().columns, 80), 100)
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=27, width=width)
