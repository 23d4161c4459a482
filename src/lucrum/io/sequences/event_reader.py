"""Reading SPMF's sequences as transactions: each line is a customer, and each of its events is a day."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from lucrum.core.arrays import Ints, offsets_of
from lucrum.core.dataset import Dataset
from lucrum.errors import InputError
from lucrum.io.files.blocks import PADDING
from lucrum.io.files.sources import File
from lucrum.io.options import ReadOptions
from lucrum.io.sequences import event_scan
from lucrum.io.spmf.parser import Chunk, LineParser, Style
from lucrum.io.spmf.reader import read_spmf
from lucrum.io.spmf.scan import Lexicon, Scanned

_EXAMPLE = "as in 1[5] 2[4] -1 3[10] -1 -2"
_COMMENT_OR_ITEM = re.compile(rb"(?:\A|[\r\n])(?:[ \t]|\xef\xbb\xbf)*+[#%@][^\r\n]*|(\[)")
_SHOWN = 40  # characters of a word, in a message


class _EventParser(LineParser):
    def __init__(self, style: Style, sample: bytes, size: int) -> None:
        super().__init__(style, sample, size)
        self.kinds = event_scan.sequence_byte_kinds()

    def scan(self, text: Ints, lexicon: Lexicon, out: Scanned) -> tuple[int, ...]:
        return event_scan.scan_events(text, len(text) - len(PADDING), self.kinds, lexicon, out)

    def row_start(self, chunk: Chunk, place: int) -> int:
        items = (match.start() for match in _COMMENT_OR_ITEM.finditer(chunk.block.text) if match[1])
        return next(islice(items, place, None))

    def explain(self, outcome: int, block: bytes, at: int) -> str:
        if outcome == event_scan.AFTER_END:
            return "items follow the -2 that ends the sequence; put each sequence on a line of its own"
        word = re.split(rb"[\0- ]", block[at : at + _SHOWN])[0].decode(errors="replace")
        if outcome == event_scan.NO_END or word.startswith("SUtility"):
            return f"the sequence has no end; if the line is whole, end it with -2, {_EXAMPLE}"
        if outcome == event_scan.BAD_ITEM:
            return f"expected an item with its utility, or -1 or -2, not {word!r}; write the line {_EXAMPLE}"
        return super().explain(outcome, block, at)


def read_sequences(files: Sequence[File], options: ReadOptions) -> Dataset:
    """Read files as one data set. An item that is twice in an event has its utilities added."""
    dataset = read_spmf(
        files, _EventParser, layout="sequences", encoding=options.encoding, separator=" ", decimal=options.decimal
    )
    offsets = dataset.rows.offsets
    events = np.flatnonzero(np.diff(offsets))
    if not len(events):
        raise InputError(f"there are no items in {dataset.origin.name}, only empty sequences")
    # An empty row ends each line, so a gap between the rows of two events shows that a new sequence starts.
    customers = offsets_of(np.diff(events) > 1).astype(np.int32)
    rows = dataset.rows._replace(offsets=np.concatenate([[0], offsets[events + 1]]))
    days = np.arange(len(events), dtype=np.int32)
    return replace(dataset, rows=rows, customers=customers, days=days, is_sequence_file=True)
