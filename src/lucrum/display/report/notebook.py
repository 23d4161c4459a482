"""How `Itemsets` shows in a notebook: a plain table, and below it the report's charts if their extra is there."""

from html import escape

from lucrum.core.extras import MissingExtraError, require_extra
from lucrum.core.result import Result
from lucrum.core.text import counted, number
from lucrum.display.sentences import summary
from lucrum.display.terminal import share_places
from lucrum.io.writers import names
from lucrum.io.writers.columns import joined, measures, part_of

ROWS = 20

# These classes keep a notebook's MathJax from reading the text between two dollar signs as a formula.
_PLAIN_TEXT = "tex2jax_ignore mathjax_ignore"


def notebook_html(result: Result) -> str:
    """The summary, the first rows and the charts."""
    return f'<div class="{_PLAIN_TEXT}"><p>{escape(summary(result))}</p>{_table(result)}{_charts(result)}</div>'


def _table(result: Result) -> str:
    found, dataset = part_of(result.found, 0, ROWS), result.dataset
    places = share_places(found, dataset)
    frame = measures(found, dataset).with_columns(items=joined(found, names.shown(dataset.catalog), names.PLUS))
    rows = "".join(
        f'<tr><td style="text-align:left">{escape(items)}</td><td>{number(utility)}</td><td>{support:,}</td>'
        f"<td>{length:,}</td><td>{'' if share is None else f'{share:.{places}%}'}</td></tr>"
        for utility, support, length, share, items in frame.iter_rows()
    )
    header = '<th style="text-align:left">items</th><th>utility</th><th>support</th><th>length</th><th>share</th>'
    left_out = len(result.found.supports) - len(frame)
    footer = f"<p>... and {counted(left_out, 'more itemset')}</p>" if left_out else ""
    return f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>{footer}"


def _charts(result: Result) -> str:
    """In a frame of their own, which works offline and in any notebook without an extension."""
    if not len(result.found.supports):
        return ""
    try:
        require_extra("report", "Drawing charts")
    except MissingExtraError as missing:
        return f"<p>{escape(str(missing))}</p>"
    from lucrum.display.report.page import chart_page

    page, height = chart_page(result)
    style = f"width:100%;height:{height}px;border:0"
    return f'<iframe title="Charts" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
