"""From the user's names and money to the engines' codes and integers."""

import difflib
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from lucrum.core.arrays import Ints
from lucrum.core.dataset import Catalog, Dataset
from lucrum.core.query import Query
from lucrum.errors import QueryError
from lucrum.search.constraints import ANY_LENGTH, Constraints

_MOST_NAMED = 5


class Plan(NamedTuple):
    constraints: Constraints
    required: Ints
    excluded: Ints
    threshold: int | None  # as asked for, where the goal's is cut to the range that utilities can have


def plan(dataset: Dataset, query: Query) -> Plan:
    required = _codes(dataset.catalog, "include", query.include)
    excluded = _codes(dataset.catalog, "exclude", query.exclude)
    if len(both := np.intersect1d(required, excluded)):
        raise QueryError(
            f"{dataset.catalog.ids[int(both[0])]!r} is in both `include` and `exclude`; take it out of one"
        )
    if query.max_length is not None and len(required) > query.max_length:
        raise QueryError(
            f"`include` names {len(required)} items, but an itemset may have only {query.max_length}; allow longer ones"
        )
    threshold = _threshold(dataset, query)
    constraints = Constraints(
        threshold=-dataset.losses if threshold is None else min(max(threshold, -dataset.losses), dataset.gains + 1),
        min_length=min(query.min_length, ANY_LENGTH),
        max_length=min(query.max_length or ANY_LENGTH, ANY_LENGTH),
        min_support=min(query.min_support, ANY_LENGTH),
        closed=query.closed,
        maximal=query.maximal,
        losses=dataset.losses > 0,
    )
    return Plan(constraints, required, excluded, threshold)


def _threshold(dataset: Dataset, query: Query) -> int | None:
    if query.min_utility is not None:
        return math.ceil(Fraction(query.min_utility) * Fraction(10) ** dataset.decimals)
    return None if query.min_share is None else math.ceil(Fraction(query.min_share) * dataset.gains)


def _codes(catalog: Catalog, option: str, names: tuple[int | str, ...]) -> Ints:
    """An id wins over an equal label."""
    if not names:
        return np.empty(0, np.int64)
    ids, codes = catalog.ids.cast(pl.String), set()
    for name in (str(name).strip() for name in names):
        matches = (ids == name).arg_true()
        if matches.is_empty() and catalog.labels is not None:
            matches = (catalog.labels == name).arg_true()
        if matches.is_empty():
            raise QueryError(f"`{option}` names {name!r}, which is no item of the data; {_suggestion(catalog, name)}")
        if len(matches) > 1:
            shown = ", ".join(map(repr, ids.gather(matches.head(_MOST_NAMED))))
            raise QueryError(f"`{option}` names {name!r}, the label of {len(matches)} items; give ids instead: {shown}")
        codes.add(matches[0])
    return np.array(sorted(codes), np.int64)


def _suggestion(catalog: Catalog, name: str) -> str:
    names = catalog.ids.cast(pl.String)
    if catalog.labels is not None:
        names = pl.concat([catalog.labels.rename(names.name), names]).unique(maintain_order=True)
    spelling = dict(zip(names.str.to_lowercase(), names, strict=True))
    wanted = name.lower()
    holding = sorted((known for known in spelling if wanted in known), key=len)
    near = dict.fromkeys([*holding[:3], *difflib.get_close_matches(wanted, spelling, _MOST_NAMED)])
    if not near:
        return "give an id or a label as the data spells it"
    return f"did you mean {' or '.join(repr(spelling[known]) for known in list(near)[:_MOST_NAMED])}?"
