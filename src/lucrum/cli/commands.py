"""What each command does. Whatever can be refused without the data is refused before it is read."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lucrum
from lucrum.api.writing import check_output, write_result
from lucrum.cli.arguments import READING
from lucrum.cli.messages import respell, say
from lucrum.core.extras import require_extra
from lucrum.core.text import counted
from lucrum.errors import QueryError
from lucrum.io.files.replacing import STANDARD_OUTPUT, Destination, check_destination, replacing

if TYPE_CHECKING:
    from lucrum.core.dataset import Catalog, Dataset

DEFAULT_TOP = 20
_BOUNDS = {"min_utility", "min_share", "min_support", "top"}


def mine(source: str, output: str = "-", format: str | None = None, count: bool = False, **options: Any) -> None:
    """Write the itemsets, or how many there are."""
    destination: Destination = STANDARD_OUTPUT if output == "-" else output
    if count and (output != "-" or format):
        raise QueryError("`count` prints one number, so it takes no `output` or `format`")
    check_output(destination, format, keep=[Path(source)])
    unbounded = not count and not _BOUNDS & options.keys()
    with _prepared(source, options | ({"top": DEFAULT_TOP} if unbounded else {})) as (data, query):
        check_destination(destination, keep=data.dataset.origin.files)
        if count:
            _count(data, query)
            return
        found = lucrum.mine(data, **query)
        write_result(found.result, destination, format)
        summary = found.summary()
    remarks = {
        f"with no threshold given, the top {DEFAULT_TOP} are shown (see `top`)": unbounded and len(found) > 0,
        f"wrote {output}": output != "-",
    }
    say("; ".join([summary, *(remark for remark, applies in remarks.items() if applies)]))


def describe(source: str, **reading: Any) -> None:
    """Print what the data holds."""
    _show(lucrum.read(source, **reading).describe().text(respell))


def convert(source: str, output: str, **reading: Any) -> None:
    """Save the data in another format."""
    check_destination(output, keep=[Path(source)])
    from lucrum.display import sentences
    from lucrum.io.writers.export import format_ending

    format_ending(output)
    dataset = lucrum.read(source, **reading).dataset
    _export([dataset], output, f"wrote {sentences.source(dataset, f' to {output}')}")


def generate(output: str, **shape: Any) -> None:
    """Write synthetic data, chunk by chunk."""
    check_destination(output)
    from lucrum.api.synthetic import generate_chunks

    _export(generate_chunks(**shape), output, f"wrote synthetic transactions to {output}")


@contextmanager
def _prepared(source: str, options: dict[str, Any]) -> Iterator[tuple["lucrum.Transactions", Any]]:
    """The data, and the options that are left for `mine` or `count`."""
    from lucrum.api.mining import check_options

    reading = {option.name: options[option.name] for option in READING if option.name in options}
    query: Any = {name: value for name, value in options.items() if name not in (*reading, "scheduler")}
    check_options(query)
    with _client(options.get("scheduler")) as client:
        data = lucrum.read(source, client=client, **reading)
        for option in query.keys() & {"include", "exclude"}:
            query[option] = [name for text in query[option] for name in _item_names(text, data.dataset.catalog)]
        yield data, query | {"client": client}


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    """Closing the client, also on Ctrl-C, cancels its work."""
    if scheduler is None:
        return nullcontext()
    require_extra("cluster", "`scheduler`")
    from lucrum.cluster.connection import connect

    client: AbstractContextManager[Any] = connect(scheduler)
    return client


def _item_names(text: str, catalog: "Catalog") -> list[str]:
    """One name, or a list with commas if the whole is no item's name and some part of it is."""
    if "," not in text:
        return [text]
    parts = [part.strip() for part in text.split(",") if part.strip()]
    names = [column.cast(str) for column in (catalog.ids, catalog.labels) if column is not None]

    def known(candidates: list[str]) -> bool:
        return any(column.is_in(candidates).any() for column in names)

    return parts if not known([text.strip()]) and known(parts) else [text]


def _count(data: "lucrum.Transactions", query: Any) -> None:
    from lucrum.display import sentences

    total = lucrum.count(data, **query)
    _show(str(total))
    say(f"counted {counted(total, 'itemset')} in {sentences.source(data.dataset)}")


def _export(datasets: Iterable["Dataset"], output: str, summary: str) -> None:
    from lucrum.io.writers.export import export

    say("; ".join([summary, *export(datasets, output)]))


def _show(text: str) -> None:
    with replacing(STANDARD_OUTPUT) as stream:
        stream.write(f"{text}\n".encode())
