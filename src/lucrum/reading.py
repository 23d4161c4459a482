"""Reading any source into transactions."""

import os
from pathlib import Path
from typing import Any

from lucrum.formats.spmf import read_spmf
from lucrum.transactions import Transactions


def read(source: str | os.PathLike[str], **options: Any) -> Transactions:
    """Read an SPMF or baskets file."""
    layout = options.get("layout") or "spmf"
    return Transactions(read_spmf([Path(source)], layout=layout, encoding=options.get("encoding")))
