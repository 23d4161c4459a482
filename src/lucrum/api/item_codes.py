"""From the ids and labels that users give to the catalog's codes."""

from collections.abc import Sequence

import numpy as np

from lucrum.core.arrays import Int64s
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.query import Query
from lucrum.errors import Message, Option, QueryError, warn

_MOST_NAMED = 5


def included_and_excluded(dataset: Dataset, query: Query) -> tuple[Int64s, Int64s]:
    """The codes of `include` and of `exclude`, checked against each other and the length."""
    required = item_codes(dataset, "include", query.include)
    excluded = item_codes(dataset, "exclude", query.exclude, must_exist=False)
    if both := set(required.tolist()) & set(excluded.tolist()):
        options = Message(Option("include"), " and ", Option("exclude"))
        raise QueryError(f"{dataset.catalog.ids[min(both)]!r} is in both ", options, "; take it out of one")
    if query.max_length is not None and len(required) > query.max_length:
        excess = f" names {len(required)} items, but an itemset may have only {query.max_length}; allow longer ones"
        raise QueryError(Option("include"), excess)
    return required, excluded


def item_codes(dataset: Dataset, option: str, names: Sequence[int | str], must_exist: bool = True) -> Int64s:
    """The ascending codes of ids or labels. An id wins over an equal label.

    An unknown name is an error, with suggestions. Unless it `must_exist` it is a warning, or passes silently if
    `where` removed the item. Among categories it is always an error.
    """
    catalog, codes = dataset.catalog, set()
    for name in (str(name).strip() for name in names):
        matches = matching_codes(catalog, name)
        named = Message(Option(option), f" names {name!r}, ")
        if len(matches) > 1:
            shown = ", ".join(map(repr, catalog.ids.cast(str).gather(matches[:_MOST_NAMED])))
            raise QueryError(named, f"the label of {len(matches)} items; give ids instead: {shown}")
        if not matches and name not in dataset.origin.filtered_names:
            unknown = Message(named, f"which is no item of the data; {_suggestion(catalog, name)}")
            if must_exist:
                raise QueryError(unknown)
            if level := dataset.origin.columns.get("level"):  # a product's sales would stay in its category
                remedy = Message("; leave a product out with ", Option("where"), f"; {_suggestion(catalog, name)}")
                raise QueryError(named, "which is no value of ", Option("level", level), remedy)
            warn(unknown)
        elif not matches and must_exist:
            raise QueryError(named, "all of whose lines ", Option("where"), " left out; widen that filter")
        codes.update(matches)
    return np.array(sorted(codes), np.int64)


def matching_codes(catalog: Catalog, name: str) -> list[int]:
    """The item with this id, or else the items with this label."""
    if catalog.numbers is None:
        matches: list[int] = (catalog.ids == name).arg_true().to_list()
    else:
        is_number = name.removeprefix("-").isdecimal() and len(name) <= len(str(-(2**63))) and str(int(name)) == name
        matches = np.flatnonzero(catalog.numbers == int(name)).tolist() if is_number else []
    return matches if matches or catalog.labels is None else (catalog.labels == name).arg_true().to_list()


def _suggestion(catalog: Catalog, name: str) -> str:
    from difflib import get_close_matches

    names = [*(() if catalog.labels is None else catalog.labels), *catalog.ids.cast(str)]
    spelling, wanted = {known.lower(): known for known in names}, name.lower()
    holding = sorted((known for known in spelling if wanted in known), key=len)
    near = dict.fromkeys([*holding[:3], *get_close_matches(wanted, spelling, _MOST_NAMED)])
    if not near:
        return "give an id or a label as the data spells it"
    return f"did you mean {' or '.join(repr(spelling[known]) for known in list(near)[:_MOST_NAMED])}?"
