"""Cutting one line into cells when its quotes may not follow the rules of CSV."""

import re


def split_line(line: str, separator: str) -> list[str] | None:
    """The cells of a line; None if one opens a quote that it does not close, unless the separator is a tab.

    A quote counts only around a whole cell, so `12" pizza`, `"Big" mug` and `"Pizza 12""` keep their inch marks and
    inner quotes.
    """
    if '"' not in line:
        return line.split(separator)
    mark = re.escape(separator)
    quoted = rf' *"((?:[^"]|"")*+|(?:\\"|[^"])*+|[^{mark}]*)" *?(?={mark}|$)'
    cells = []
    for match in re.finditer(rf"{mark}(?:{quoted}|([^{mark}]*))", separator + line):
        inside, bare = match.groups()
        if inside is None and separator != "\t" and bare.lstrip().startswith('"') and bare.count('"') % 2:
            return None
        cells.append(bare if inside is None else inside.replace('""', '"').replace('\\"', '"'))
    return cells
