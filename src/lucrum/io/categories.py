"""A taxonomy from columns: each item's categories, from the narrowest to the widest.

An empty cell is passed over. A name that stands at several levels is a category at each, such as "TOYS (department)".
"""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from lucrum.errors import InputError, Message, Option
from lucrum.io.headers import in_sql
from lucrum.io.tables.table import Chunk

_ITEM, _ROW, _SOURCE = "\0item", "\0row", "\0source"  # no column of the user's has such a name


def category_paths(chunk: Chunk, items: pl.Series, levels: Mapping[str, pl.Series]) -> pl.DataFrame:
    """The different items of a chunk with their categories. A fault within the chunk is refused here, with its line."""
    paths = pl.DataFrame({_ITEM: items, **levels}).with_row_index(_ROW).drop_nulls(_ITEM)
    paths = paths.unique([_ITEM, *levels], keep="first", maintain_order=True).cast(
        dict.fromkeys([_ITEM, *levels], pl.String)
    )
    _links(paths, list(levels), lambda row, problem: chunk.error(paths[_ROW][row], problem))
    return paths.drop(_ROW).with_columns(pl.lit(chunk.source).alias(_SOURCE))


def parents_of(parts: Sequence[pl.DataFrame]) -> dict[str, str]:
    """Each item's and category's parent, from what `category_paths` gave for one or more chunks."""
    levels = parts[0].columns[1:-1]
    paths = pl.concat(part.rename(dict(zip(part.columns, parts[0].columns, strict=True))) for part in parts)
    paths = paths.unique([_ITEM, *levels], keep="first", maintain_order=True)
    links = _links(paths, levels, lambda row, problem: InputError(f"{paths[_SOURCE][row]}: ", problem))
    return dict(zip(links["child"], links["parent"], strict=True))


def _links(paths: pl.DataFrame, levels: list[str], error: Callable[[int, Message], InputError]) -> pl.DataFrame:
    """Each child with its one parent."""
    names = pl.concat([paths[level].drop_nulls().unique() for level in levels])
    shared = names.filter(names.is_duplicated()).implode()
    named = [
        pl.lit((paths[level] + f" ({level.strip()})").zip_with(paths[level].is_in(shared), paths[level]))
        for level in levels
    ]
    ladder = [pl.col(_ITEM), *named]
    steps = [
        paths.select(child=child, parent=pl.coalesce(ladder[at + 1 :]), level=at, row=pl.int_range(pl.len()))
        for at, child in enumerate(ladder[:-1])
    ]
    links = pl.concat(steps).drop_nulls().unique(["child", "parent"], keep="first", maintain_order=True)
    quoted = [level if "||" in level else in_sql(level) for level in levels]  # an earlier remedy is SQL already
    for at, category in enumerate(named):
        is_item = paths.select(category.is_in(paths[_ITEM].implode()).fill_null(False)).to_series()
        if is_item.any():
            row = is_item.arg_true()[0]
            renamed = [*levels[:at], f"'all ' || {quoted[at]}", *levels[at + 1 :]]
            problem = f"{paths[levels[at]][row]!r} is both an item and a category; rename one, as with "
            raise error(row, Message(problem, Option("taxonomy", renamed)))
    for child, parent, level, row in links.filter(~pl.col("child").is_first_distinct()).sort("row").head(1).rows():
        first = links.filter(pl.col("child") == child)["parent"][0]
        problem = f"{child!r} has two parents, {first!r} and {parent!r}; keep one"
        apart = [
            " || ' / ' || ".join([quoted[at], *(f"COALESCE({wider}, '')" for wider in quoted[at + 1 :])])
            for at in range(len(levels) - 1)
        ]
        remedy = Message(", or tell them apart with ", Option("taxonomy", [*apart, levels[-1]])) if level else ""
        raise error(row, Message(problem, remedy))
    return links
