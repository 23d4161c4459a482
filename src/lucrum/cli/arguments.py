"""The table of commands, and parsing their arguments."""

import argparse
import shutil
from collections.abc import Sequence
from itertools import chain
from pkgutil import resolve_name
from typing import Any, NoReturn

from lucrum import __version__
from lucrum.cli.flags import NEGATABLE, Command, Flag
from lucrum.cli.messages import running
from lucrum.core.text import listed
from lucrum.errors import QueryError
from lucrum.io.files.urls import is_database_url, shown

# In the order of the help. Only the command that runs is imported.
COMMANDS = {
    "bundles": "bundle_commands:BUNDLES",
    "rules": "bundle_commands:RULES",
    "score": "bundle_commands:SCORE",
    "mine": "mine_command:MINE",
    "count": "mine_command:COUNT",
    "sequences": "sequences_command:SEQUENCES",
    "describe": "data_commands:DESCRIBE",
    "convert": "data_commands:CONVERT",
    "generate": "data_commands:GENERATE",
}


def command_named(name: str) -> Command:
    command: Command = resolve_name(f"lucrum.cli.{COMMANDS[name]}")
    return command


def parse(arguments: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    """The command, and the options that were given."""
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else list(COMMANDS)
    try:
        options = vars(_parser({name: command_named(name) for name in names}).parse_args(arguments or ["--help"]))
    except QueryError as error:  # it quotes the argument, and a database's URL may hold a password
        message = str(error)
        for url in filter(is_database_url, arguments):
            message = message.replace(repr(url), repr(shown(url)))
        raise QueryError(message) from None
    if conditions := options.get("where"):
        options["where"] = conditions[0] if len(conditions) == 1 else " AND ".join(f"({one})" for one in conditions)
    options |= {name: options[name][0] for name in ("sheet", "taxonomy") if len(options.get(name, ())) == 1}
    running.set(options["command"])
    return command_named(options.pop("command")), options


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


def _parser(commands: dict[str, Command]) -> _Parser:
    about = "Find the items that truly sell together, and the combinations that earn most."
    examples = _examples([example for command in commands.values() for example in command.examples[:1]])
    parser = _Parser(prog="lucrum", description=about, epilog=examples)
    parser.add_argument(
        "--version", action="version", version=f"lucrum {__version__}", help="show the version and exit"
    )
    parsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True, prog="lucrum")
    for name, command in commands.items():
        own = parsers.add_parser(
            name,
            usage=f"lucrum {name} {' '.join(argument.value for argument in command.arguments)} [options]",
            help=command.purpose,
            description="\n".join([f"{command.purpose.capitalize()}.", *(each.help for each in command.arguments)]),
            epilog=_examples(command.examples),
            add_help=False,
        )
        own.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
        for argument in command.arguments:
            own.add_argument(argument.name, metavar=argument.value, help=argparse.SUPPRESS)
        for title, flags in command.groups.items():
            _add_options(own.add_argument_group(title), flags)
    return parser


def _examples(examples: Sequence[str]) -> str | None:
    return "\n  ".join(["examples:", *examples]) if examples else None


def _add_options(group: Any, options: Sequence[Flag]) -> None:
    for option in options:
        flags = ["-o"] * (option.name == "output") + ["--" + option.name.replace("_", "-")]
        meaning = option.help.replace("%", "%%")
        if option.value:
            kind = {"N": _whole_number, "COUNT": _count, "FILE": str}.get(option.value, _text)
            action = "append" if option.repeats else "store"
            group.add_argument(*flags, action=action, type=kind, metavar=option.value, help=meaning)
        else:
            switch = argparse.BooleanOptionalAction if option.name in NEGATABLE else "store_true"
            group.add_argument(*flags, action=switch, help=meaning)


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs a whole number, not {text!r}") from None


def _count(text: str) -> int | str:
    try:
        return text if text.endswith("%") else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs a whole number, or a percentage such as 1%, not {text!r}") from None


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
    name = flag.lstrip("-").replace("-", "_")
    homes = [home for home in COMMANDS if any(name == one.name for one in chain(*command_named(home).groups.values()))]
    if homes and f"--{name.replace('_', '-')}" not in flags:  # the nearest option here may mean something else
        return f"{flag} is no option of this command, but of {listed(homes)}"
    near = get_close_matches(flag, flags, n=1, cutoff=0.7)
    return f"there is no option {flag}" + (f" (did you mean {near[0]}?)" if near else "")


def _formatter(prog: str) -> argparse.HelpFormatter:
    width = min(max(shutil.get_terminal_size().columns, 80), 100)
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=27, width=width)
