"""How items are spelled. Each function gives one text for each item code, so its cost does not grow with a result."""

import json
from collections.abc import Callable

import polars as pl

from lucrum.core.catalog import Catalog
from lucrum.core.text import UNPRINTABLE, printable

PLUS = " + "
THEN = " \N{RIGHTWARDS ARROW} "  # between the events of a sequence
NO_GROUP = "(empty)"  # the group of the lines with an empty cell

_UNPRINTABLE = UNPRINTABLE.replace(r"\ud800-\udfff", "")  # Polars holds no surrogates, and its patterns refuse them


def delimited(names: pl.Series) -> pl.Series:
    """Names to join with `PLUS`. One that could be taken for two is put in quotes."""
    name = pl.first().cast(pl.String)
    quoted = '"' + name.str.replace_all('"', '""', literal=True) + '"'
    ambiguous = name.str.contains(r'(^| )[+\u2192]( |$)|^"')
    return names.to_frame().select(pl.when(ambiguous).then(quoted).otherwise(name)).to_series()


def shown(catalog: Catalog) -> pl.Series:
    """For reading in a terminal: the label with the id after it, and nothing that the terminal would obey."""
    if catalog.labels is None and catalog.ids.dtype.is_integer():
        return catalog.ids.cast(pl.String)
    names = delimited(catalog.ids)
    if catalog.labels is not None:
        labels = delimited(catalog.labels)
        names = names.zip_with(labels == names, labels + " (" + names + ")")
    return escaped(names)


def escaped(names: pl.Series) -> pl.Series:
    """Text with nothing that a terminal would obey."""
    return _escape(names.cast(pl.String), _UNPRINTABLE, printable)


def short(catalog: Catalog) -> pl.Series:
    """For charts and pages: the label alone, unless several items share it."""
    if catalog.labels is None:
        return shown(catalog)
    return shown(catalog).zip_with(catalog.labels.is_duplicated(), shown(Catalog(catalog.labels)))


def as_json(names: pl.Series) -> pl.Series:
    """JSON numbers or strings, escaped further than JSON demands so that they are safe in a terminal too."""
    texts = names.cast(pl.String)
    if names.dtype.is_numeric() or names.dtype == pl.Boolean:
        return texts
    return '"' + _escape(texts, rf'["\\]|{_UNPRINTABLE}', lambda character: json.dumps(character)[1:-1]) + '"'


def _escape(names: pl.Series, pattern: str, spell: Callable[[str], str]) -> pl.Series:
    characters = names.str.join().str.extract_all(pattern).list.unique().item().to_list()
    return names.str.replace_many(characters, [spell(character) for character in characters]) if characters else names
