"""Filling in the report's templates. The page holds its own scripts, and forbids itself any request."""

from typing import Any, BinaryIO

import jinja2
from plotly.offline import get_plotlyjs

from lucrum.core.dataset import Origin
from lucrum.core.result import Result
from lucrum.core.text import counted, number, printable, rounded, to_cents
from lucrum.display.description import describe
from lucrum.display.report.charts import Chart, charts
from lucrum.display.report.entries import top_entries
from lucrum.display.sentences import question, reading_notes, what_to_try

_FRAME_ITEMSETS = 200


def write_report(result: Result, stream: BinaryIO) -> None:
    """The whole report."""
    entries, origin = top_entries(result), result.dataset.origin
    page = _render(
        "report.html",
        charts(entries, _measure(origin)),
        question=question(result, "combination"),
        source=printable(origin.name),
        measure=_measure(origin),
        data=describe(result.dataset),
        notes=reading_notes(origin),
        algorithm=result.algorithm,
        total=len(result.found.supports),
        entries=entries,
        advice="" if entries else what_to_try(result).replace("`", ""),
    )
    stream.write(page.encode())


def chart_page(result: Result) -> tuple[str, int]:
    """A page of the charts alone, and its height in pixels."""
    drawn = charts(top_entries(result, _FRAME_ITEMSETS), _measure(result.dataset.origin))
    return _render("charts.html", drawn), sum(chart.figure["layout"]["height"] + 130 for chart in drawn)


def _measure(origin: Origin) -> str:
    """What utility stands for in this data, such as "Profit" or "Quantity * Price"."""
    columns = origin.columns
    if "utility" in columns:
        return printable(columns["utility"])
    if not {"quantity", "price"} <= columns.keys():
        return "Utility"
    margin = f"({columns['price']} - {columns['cost']})" if "cost" in columns else columns["price"]
    return printable(f"{columns['quantity']} \N{MULTIPLICATION SIGN} {margin}")


def _render(template: str, drawn: list[Chart], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lucrum.display.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "counted": counted, "rounded": rounded, "to_cents": to_cents}
    return environment.get_template(template).render(charts=drawn, plotly=get_plotlyjs() if drawn else "", **values)
