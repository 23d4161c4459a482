"""What the command of any verb does. Whatever can be refused without the data is refused before it is read."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lucrum
from lucrum.api.writing import check_output, write_answer
from lucrum.cli.flags import INPUT, OUTPUT, READING, RUNNING, Command, Flag
from lucrum.cli.messages import respell, say
from lucrum.core.extras import require_extra
from lucrum.errors import Part
from lucrum.io.files.replacing import STANDARD_OUTPUT, Destination, check_destination

if TYPE_CHECKING:
    from lucrum.api.result import Result
    from lucrum.api.running import LazyData

Call = Callable[..., "tuple[Result[Any] | None, Sequence[Part]]"]
"""`call(data, **options)` gives the result to write, if there is one, and further lines for the summary.

The data is read only when the verb asks for it, after it has checked its options.
"""


def verb_command(
    name: str,
    purpose: str,
    question: Sequence[Flag],
    examples: Sequence[str],
    *,
    call: Call | None = None,
    arguments: Sequence[Flag] = (),
    output: Sequence[Flag] = (),
    running: Sequence[Flag] = (),
) -> Command:
    """The command that reads INPUT, calls the verb `lucrum.<name>` or else `call`, and writes the result.

    `question` has the verb's own options. `arguments` follow INPUT; `output` and `running` add to the shared options.
    """

    def call_verb(data: object, **options: Any) -> tuple["Result[Any]", Sequence[Part]]:
        return getattr(lucrum, name)(data, **options), ()

    groups = {
        "what to find": question,
        "where the result goes": (*OUTPUT, *output),
        **READING,
        "how to run": (*RUNNING, *running),
    }
    run = partial(_run, call or call_verb, [flag.name for flag in question if flag.value == "ITEM"])
    return Command(
        purpose, run, {title: flags for title, flags in groups.items() if flags}, (INPUT, *arguments), examples
    )


def _run(
    call: Call, item_options: list[str], /, source: str, output: str = "-", format: str | None = None, **options: Any
) -> None:
    destination: Destination = STANDARD_OUTPUT if output == "-" else output
    inputs = [source, *(options[name] for name in ("prices", "products", "itemsets") if name in options)]
    chosen = check_output(destination, format, keep=[Path(name) for name in inputs])
    reading = {
        flag.name: options.pop(flag.name) for flags in READING.values() for flag in flags if flag.name in options
    }
    from lucrum.api.running import LazyData
    from lucrum.display.progress import spelling
    from lucrum.display.sentences import summary_lines

    spelling.set(respell)
    with _client(options.pop("scheduler", None)) as client:

        def read() -> "lucrum.Transactions":
            data = lucrum.read(source, client=client, **reading)
            check_destination(destination, keep=data.dataset.origin.files)
            return data

        data = LazyData(read)
        for name in options.keys() & item_options:
            options[name] = [each for text in options[name] for each in _item_names(text, data)]
        result, remarks = call(data, client=client, **options)
        if result is not None:
            write_answer(result.answer, destination, format)
            legend = result.answer.legend if chosen == "table" and result else ()
            remarks = [
                *summary_lines(result.answer),
                *legend,
                *remarks,
                *([] if output == "-" else [f"wrote {output}"]),
            ]
    say(*remarks)


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    """Closing the client, also on Ctrl-C, cancels its work."""
    if scheduler is None:
        return nullcontext()
    require_extra("cluster", "mining on a cluster")
    from lucrum.cluster.connection import connect

    client: AbstractContextManager[Any] = connect(scheduler)
    return client


def _item_names(text: str, data: "LazyData") -> list[str]:
    """One name, or a list with commas if the whole is no item's name and some part of it is."""
    from lucrum.api.item_codes import matching_codes

    def is_known(name: str) -> bool:
        return bool(matching_codes(data.dataset.catalog, name)) or name in data.dataset.origin.filtered_names

    parts = [part.strip() for part in text.split(",") if part.strip()]
    return parts if "," in text and not is_known(text.strip()) and any(map(is_known, parts)) else [text]
