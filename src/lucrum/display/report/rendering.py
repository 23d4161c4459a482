"""The templates. They escape every value, so users' text stays text."""

from functools import cache

import jinja2

from lucrum.core.text import counted, number
from lucrum.display.figures import figure, money, percent
from lucrum.display.report.charts import line_points


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lucrum.display.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in (counted, figure, line_points, money, number, percent)}
    return environment
