"""Adding categories to a data set, and reading them from a file of `child,parent` lines. Integer ids need no Polars."""

import csv
import os
import re
import unicodedata
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lucrum.core.amounts import fitting_decimals, gains_and_losses, narrowed, rescaled
from lucrum.core.arrays import MAX_TOTAL, Ints, Rows, code_type
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.partition import Partition
from lucrum.errors import InputError, Option
from lucrum.io.files.blocks import utf8_blocks

if TYPE_CHECKING:
    import polars as pl

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def with_taxonomy(dataset: Dataset, path: str | os.PathLike[str], encoding: str | None) -> Dataset:
    """The data with the categories that a file gives its items."""
    file = Path(path).expanduser()
    parents = _read_parents(file, encoding, set(_ids(dataset.catalog)))
    dataset = with_categories(dataset, parents)
    return replace(dataset, origin=replace(dataset.origin, files=(*dataset.origin.files, file)))


def with_categories(dataset: Dataset, parents: Mapping[str, str]) -> Dataset:
    """The data with the ancestors of its items in its catalog. `parents` has no cycle, and no item for a parent."""
    items = _ids(dataset.catalog)
    names, level, levels = dict.fromkeys(items), set(items), 1
    while level := {parents[name] for name in level if name in parents}:
        names.update(dict.fromkeys(level))
        levels += 1
    categories = list(names)[len(items) :]
    are_integers = dataset.catalog.numbers is not None and all(map(_PLAIN_INTEGER.fullmatch, categories))
    ids = sorted(names, key=int) if are_integers else sorted(names)
    codes = {name: code for code, name in enumerate(ids)}
    labels = None
    if dataset.catalog.labels is not None:
        labelled = dict(zip(items, dataset.catalog.labels, strict=True))
        labels = [labelled.get(name, name) for name in ids]
    parent_codes = np.array([codes[parents[name]] if name in parents else -1 for name in ids], np.int64)
    catalog = Catalog(np.array(ids, np.int64) if are_integers else _text_ids(ids), labels, parent_codes)
    return _recoded(dataset, catalog, np.array([codes[item] for item in items], code_type(len(ids))), levels)


def _ids(catalog: Catalog) -> list[str]:
    return catalog.ids.to_list() if catalog.numbers is None else list(map(str, catalog.numbers.tolist()))


def _text_ids(ids: list[str]) -> "pl.Series":
    import polars as pl

    return pl.Series(ids, dtype=pl.String)


def _recoded(dataset: Dataset, catalog: Catalog, codes: Ints, levels: int) -> Dataset:
    """A search counts each amount once at each level, so the total must fit in 64 bits so many times."""
    total, decimals = (dataset.gains + dataset.losses) * levels, dataset.decimals
    if total > MAX_TOTAL:
        decimals = fitting_decimals(total, decimals, levels * sum(dataset.map_rows(_line_count)))
    changed = dataset.transform(partial(_changed, codes, dataset.decimals, decimals), catalog=catalog)
    if decimals == dataset.decimals:
        return changed
    gains, losses = map(sum, zip(*changed.map_rows(_totals), strict=True))
    return replace(changed, decimals=decimals, gains=gains, losses=losses, origin=replace(dataset.origin, rounded=True))


def _changed(codes: Ints, before: int, after: int, partition: Partition) -> Partition:
    offsets, items, utilities = partition.rows
    if after != before:
        utilities = narrowed(rescaled(utilities, np.full(len(utilities), before), after)[0])
    return partition._replace(rows=Rows(offsets, codes[items], utilities))


def _line_count(rows: Rows) -> int:
    return len(rows.items)


def _totals(rows: Rows) -> tuple[int, int]:
    return gains_and_losses(rows.utilities)


def _read_parents(file: Path, encoding: str | None, items: set[str]) -> dict[str, str]:
    """Each child's parent. A header or a comment with one comma does no harm, as no item leads to it."""
    text = unicodedata.normalize("NFC", b"".join(utf8_blocks(file, encoding)).decode())
    first = re.search(r"(?m)^(?![#%@]).*?([,;\t])", text)
    reader = csv.reader(text.split("\n"), delimiter=first[1] if first else ",", skipinitialspace=True, strict=True)
    parents, lines = dict[str, str](), dict[str, int]()

    def error(line: int, problem: str) -> InputError:
        return InputError(f"{file}, line {line}: {problem}")

    try:
        for cells in reader:
            if len(cells) != 2 and (not "".join(cells).strip() or cells[0].startswith(("#", "%", "@"))):
                continue
            if len(cells) < 2 or (len(cells) > 2 and "".join(cells[2:]).strip()):
                raise error(reader.line_num, "expected child,parent; give each id its own line, with its one parent")
            child, parent = _id(cells[0], items), _id(cells[1], items)
            if not (child and parent):
                continue
            if parents.setdefault(child, parent) != parent:
                both = f"{parent!r} here, and {parents[child]!r} in line {lines[child]}"
                raise error(reader.line_num, f"{child!r} has two parents: {both}; keep one")
            lines.setdefault(child, reader.line_num)
    except csv.Error:
        raise error(reader.line_num, "a quote is not closed, or stands within a cell; close it, or double it") from None
    if cycle := _cycle(parents):
        path = " > ".join([*cycle[:8], *["..."] * (len(cycle) > 8), cycle[0]])
        raise error(max(map(lines.__getitem__, cycle)), f"the categories form a cycle, {path}; remove one of its lines")
    for child, parent in parents.items():
        if parent in items:
            remedy = "give the category an id of its own, and write the child first"
            raise error(lines[child], f"{parent!r} is both an item and a category; {remedy}")
    if items and items.isdisjoint(parents):
        raise InputError(
            f"{file}: no item of the data has a parent in it; ", Option("taxonomy"), " takes child,parent lines"
        )
    return parents


def _id(cell: str, items: Container[str]) -> str:
    """pandas writes 7 as 7.0 in a column that has an empty cell."""
    name = cell.strip()
    return name[:-2] if name.endswith(".0") and name[:-2].isdigit() and name not in items else name


def _cycle(parents: Mapping[str, str]) -> list[str]:
    """The ids on one cycle, or none. No id is passed twice."""
    walks: dict[str, int] = {}
    for walk, name in enumerate(dict.fromkeys(parents.values())):
        path = []
        while name in parents and name not in walks:
            walks[name] = walk
            path.append(name)
            name = parents[name]
        if walks.get(name) == walk:
            return path[path.index(name) :]
    return []
