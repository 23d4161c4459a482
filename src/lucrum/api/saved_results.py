"""The itemsets of a result, from its frame or from a file that it was written to."""

import json
import re
from contextlib import suppress

import polars as pl

from lucrum.core.catalog import Catalog
from lucrum.display.workbook import saved_itemsets
from lucrum.errors import InputError
from lucrum.io.files.blocks import utf8_blocks
from lucrum.io.files.sources import File, find_files, kind_of, name_of
from lucrum.io.layouts import first_lines
from lucrum.io.options import ReadOptions
from lucrum.io.tables import open_table

NO_SEQUENCES = "holds sequences, and only itemsets can be scored"

_TEXTS = pl.List(pl.String)
_JOINED_NAME = re.compile(r'(?:"((?:[^"]|"")*)"|(.+?))(?: \+ |$)', re.DOTALL)
_SAVE_AS = "save the result as .csv, .jsonl, .parquet or .xlsx"


def read_itemsets(path: object, catalog: Catalog) -> pl.DataFrame:
    """As `itemsets_in`, for a path or an open file. `catalog` has the items that it will be matched with."""
    file, *others = find_files(path)
    name, kind = name_of(file), kind_of(file)
    if others:
        raise InputError(f"{path}: these are {len(others) + 1} files; name the one that holds the itemsets")
    if kind in ("text", "jsonl"):
        first = "".join(first_lines(file, None)[:1])
        if first.lower().startswith("<!doctype"):
            raise InputError(f"{name}: a report holds no ids to score; {_SAVE_AS}")
        if not first or (" #" in first and not first.startswith("{")):
            return itemsets_in(_read_spmf(file, catalog), name)
    table = open_table(file, ReadOptions(sheet=1 if kind == "excel" else None))
    frames = [chunk.cells for chunk in table.chunks(table.columns)]
    frame = (
        pl.concat(frames, how="vertical_relaxed") if frames else pl.DataFrame(schema=dict.fromkeys(table.columns, str))
    )
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))  # the blank rows of a list that someone typed
    listed = saved_itemsets(frame)
    return itemsets_in(frame if listed is None else listed, name)


def itemsets_in(frame: pl.DataFrame, source: str) -> pl.DataFrame:
    """The column `items` as lists of text, and `labels` if there are any. A rule's items are both its sides."""
    frame = frame.rename(lambda column: column.strip().lower())
    if "events" in frame:
        raise InputError(f"{source} {NO_SEQUENCES}")
    if "items" in frame:
        columns = [_lists(frame[name]) for name in ("items", "labels") if name in frame]
    elif "antecedent" in frame and "consequent" in frame:
        offered = frame["consequent"].cast(pl.String)
        columns = [_lists(frame["antecedent"]).list.concat(offered).alias("items")]
    else:
        raise InputError(f"{source} has no column 'items', so it is no result of bundles, rules or mine; {_SAVE_AS}")
    if not columns[0].list.len().equals(columns[-1].list.len()):  # someone has edited the items
        del columns[1]
    itemsets = pl.DataFrame(columns)
    return once_each(itemsets) if "group" in frame else itemsets


def once_each(itemsets: pl.DataFrame) -> pl.DataFrame:
    """Without the itemsets that an earlier group had. Workbooks and rules have their items in varying order."""
    return itemsets.filter(pl.col("items").list.sort().is_first_distinct())


def _lists(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return column.cast(_TEXTS).list.drop_nulls()
    return pl.Series(column.name, [_names(cell or "") for cell in column.cast(pl.String)], _TEXTS)


def _names(cell: str) -> list[str]:
    """A JSON array, or names that are joined by plus signs as in the workbooks of release 0.1.0."""
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(cell), list):
            return [str(name) for name in names]
    return [plain or quoted.replace('""', '"') for quoted, plain in _JOINED_NAME.findall(cell.strip())]


def _read_spmf(file: File, catalog: Catalog) -> pl.DataFrame:
    """Lines such as `1 4 #UTIL: 37` and `1 ==> 4 #UTIL: 37`. Blanks part the ids, so none can hold one."""
    lines = pl.Series(b"".join(utf8_blocks(file, None)).decode("utf-8-sig").split("\n")).str.strip_chars()
    patterns = lines.filter(lines != "").str.replace(r" #[A-Z]+: .*", "")
    ids = catalog.ids.cast(pl.String)
    spaced = " " + ids.filter(ids.str.contains(" ")) + " "
    if len(spaced) and len(met := (" " + patterns + " ").str.extract_many(spaced.implode()).explode().drop_nulls()):
        raise InputError(f"{name_of(file)}: SPMF text cannot tell {met[0].strip()!r} from several items; {_SAVE_AS}")
    is_sequence = patterns.str.ends_with(" -1").all() and len(patterns) and "-1" not in ids
    words = patterns.str.replace(" ==> ", " ").str.extract_all(r"\S+")
    frame = pl.DataFrame({"events" if is_sequence else "items": words})
    return frame.with_columns(group=None) if lines.str.contains(" #GROUP: ").any() else frame
