"""How a result shows in a notebook: its summary, and the first rows of the report's table."""

from lucrum.core.answer import Answer
from lucrum.display.report.entries import in_order, ranking
from lucrum.display.report.rendering import template
from lucrum.display.sentences import summary

ROWS = 20


def notebook_html(answer: Answer) -> str:
    """A fragment that leaves the notebook's own styles, and other displays, alone."""
    table = in_order(ranking(answer, ROWS))
    return template("notebook.html").render(summary=summary(answer).splitlines(), table=table, total=len(answer.table))
