"""SQL as analysts type it, rewritten into SQL that Polars evaluates.

The cells of a CSV file have no types, and Polars compares only equal types. So each mention of a column is replaced
by a view of it, as a number, text, day, time or truth value, and the words around the mention say which.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from lucrum.errors import InputError, QueryError
from lucrum.io import headers

Kind = Literal["number", "text", "day", "time", "flag"]

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\d.]+(?:[eE][-+]?\d+)?|\w+|[<>=!:|~]+|--.*|\S"""
)
_NUMBER = re.compile(r"[\d.]+(?:[eE][-+]?\d+)?")
_ISO_DATE = re.compile(r"'\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?'")


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


_KEYWORDS = _words("and or not in is null true false between like ilike case when then else end as from distinct")
_EQUALITY, _ORDER = _words("= == <> != in"), _words("< <= > >= between")
_ARITHMETIC = _words("+ - * / %")
_MATCHING = _words("like ilike rlike regexp || ~ !~")
_DATE_TYPES = _words("date timestamp datetime")
_DATE_FUNCTIONS = _words("year quarter month week day hour minute extract date_part strftime dayofweek")
_TEXT_FUNCTIONS = _words("upper lower left right substr substring length trim ltrim rtrim starts_with ends_with")
_TEXT_FUNCTIONS |= _words("concat replace regexp_like strpos split_part strptime")
# A table is read in chunks, so these would see only a part of it.
_ACROSS_ROWS = _words("sum avg min max count median stddev stdev variance first last lag lead over select")


class View(NamedTuple):
    """A column, read as one kind of value."""

    column: str
    kind: Kind


class Statement:
    """An expression of one option, with the columns that it mentions."""

    def __init__(self, text: str, option: str, columns: Sequence[str], source: str) -> None:
        self.option, self.source = option, source
        found = _TOKEN.findall(_quote_spaced(unicodedata.normalize("NFC", text), columns))
        self.tokens = [token for token in found if not token.startswith("--")]
        self.mentions: dict[int, str] = {}
        for at in range(len(self.tokens)):
            self._resolve(at, columns)

    @property
    def columns(self) -> list[str]:
        """The columns that it mentions, each once."""
        return list(dict.fromkeys(self.mentions.values()))

    def bind(self, natural: Callable[[str], Kind]) -> tuple[str, list[View]]:
        """SQL in which view `n` is the column "n". `natural` gives the kind of most of a column's cells."""
        tokens, views = list(self.tokens), []
        for at, column in self.mentions.items():
            view = View(column, self._kind(at, natural(column), tokens))
            if view not in views:
                views.append(view)
            tokens[at] = f'"{views.index(view)}"'
        return " ".join(tokens), views

    def _word(self, at: int) -> str:
        return self.tokens[at].lower() if 0 <= at < len(self.tokens) else ""

    def _resolve(self, at: int, columns: Sequence[str]) -> None:
        """Note the column that a token mentions, if any."""
        token, word, before, after = self.tokens[at], self._word(at), self._word(at - 1), self._word(at + 1)
        if word in _ACROSS_ROWS and (after == "(" or word == "select"):
            raise QueryError(f"`{self.option}` looks at one line at a time, so it cannot use {token.upper()}")
        quoted = len(token) > 1 and token[0] in '"`['
        is_syntax = word in _KEYWORDS or after[:1] in ("(", "'") or before in ("as", "::")
        if not quoted and (not token.isidentifier() or is_syntax or (after == "from" and before == "(")):
            return
        name = token[1:-1].replace('""', '"') if quoted else token
        column = headers.lookup(columns, name, self.source)
        alike = [column for column in columns if headers.squeezed(column) == headers.squeezed(name) != ""]
        if column is not None or len(alike) == 1:
            self.mentions[at] = alike[0] if column is None else column
        else:
            hint = "; text goes in single quotes" if self.option == "where" else ""
            known = f"the columns are {headers.listed(columns)}{hint}"
            raise InputError(f"{self.source}: no column {name!r} for `{self.option}`; {known}")

    def _kind(self, at: int, natural: Kind, tokens: list[str]) -> Kind:
        """The view for one mention. Literals that it is compared with are rewritten in `tokens` to match."""
        before, after = self._word(at - 1), self._word(at + 1 + (self._word(at + 1) == "not"))
        function = self._word(at - 2) if before == "(" else ""
        cast = self._word(at + 2) if after in ("as", "::") else ""
        if function in _DATE_TYPES or function == "strptime" or cast in _DATE_TYPES:
            self._match_converted(at, after == "::", tokens)
        if function in _DATE_TYPES:
            if after != ")":
                return "text"  # a format follows
            tokens[at - 2] = ""  # Polars' own function takes only text
            return "day" if function == "date" else "time"
        if after in _MATCHING or before == "||" or function in _TEXT_FUNCTIONS:
            return "text"
        if function in _DATE_FUNCTIONS or cast in _DATE_TYPES or before == "from" or self._is_date_argument(at):
            return "time"
        if self._meets_truth(at):
            return "flag"
        if natural != "time" and _ARITHMETIC & {before, after}:
            return "number"
        comparison, literals = self._compared_with(at)
        if not literals:
            is_amount = self.option == "utility" and not comparison and after != "is" and natural != "flag"
            return "number" if is_amount else natural
        return self._match(self.mentions[at], natural, comparison in _ORDER, literals, tokens)

    def _match_converted(self, at: int, postfix: bool, tokens: list[str]) -> None:
        """Make dates of the literals that a converted mention, such as DATE(x) or x::DATE, is compared with."""
        end = at + 2 if postfix else next((end for end in range(at, len(tokens)) if tokens[end] == ")"), at)
        if literals := self._compared_with(end)[1]:
            self._match(self.mentions[at], "time", True, literals, tokens)

    def _meets_truth(self, at: int) -> bool:
        """Whether a mention is compared with TRUE or FALSE. Polars would compare its text with "true"."""
        sides = ((at + 1, at + 2 + (self._word(at + 2) == "not")), (at - 1, at - 2))
        return any(
            self._word(sign) in {*_EQUALITY, "is"} and self._word(other) in ("true", "false") for sign, other in sides
        )

    def _is_date_argument(self, at: int) -> bool:
        return self._word(at - 1) == "," and self._word(at - 4) == "date_part"

    def _compared_with(self, at: int) -> tuple[str, list[int]]:
        """The comparison that a mention is part of, and the places of the literals on its other side."""
        start = at + 1 + (self._word(at + 1) == "not")
        comparison = self._word(start)
        if comparison not in _EQUALITY | _ORDER:
            comparison = self._word(at - 1)
            if comparison not in _EQUALITY | _ORDER:
                return "", []
            return comparison, [at - 2] if self._is_literal(at - 2) else []
        most = {"in": len(self.tokens), "between": 2}.get(comparison, 1)
        literals: list[int] = []
        for place in range(start + 1, len(self.tokens)):
            if self._is_literal(place) and len(literals) < most:
                literals.append(place)
            elif self._word(place) not in {"(", ",", "-", "+", "and", *_DATE_TYPES} or len(literals) == most:
                break
        return comparison, literals

    def _is_literal(self, at: int) -> bool:
        return self._word(at).startswith("'") or _NUMBER.fullmatch(self._word(at)) is not None

    def _match(self, column: str, natural: Kind, ordered: bool, literals: list[int], tokens: list[str]) -> Kind:
        values = [self.tokens[at] for at in literals]
        if all(_ISO_DATE.fullmatch(value) for value in values):
            # Against a bare date a time counts as its day, so that BETWEEN takes in the whole of the last one.
            kind: Kind = "day" if all(len(value) == len("'2000-01-01'") for value in values) else "time"
            for at in literals:
                tokens[at] = self._date_literal(self.tokens[at], kind)
                if self._word(at - 1) in _DATE_TYPES:
                    tokens[at - 1] = ""
            return kind
        if natural == "time" and (ordered or not values[0].startswith("'")):
            raise QueryError(f"`{self.option}` compares the dates in {column!r} with {values[0]}; write '2024-01-31'")
        if all(_NUMBER.fullmatch(value.strip("'").removeprefix("-")) for value in values):
            quoted = values[0].startswith("'")
            if (natural == "number" and (ordered or not quoted)) or (ordered and not quoted):
                for at in literals:
                    tokens[at] = self.tokens[at].strip("'")
                return "number"
        for at in literals:
            if self._word(at - 1) == "-":
                tokens[at - 1 : at + 1] = "", f"'-{self.tokens[at]}'"
            elif not self.tokens[at].startswith("'"):
                tokens[at] = f"'{self.tokens[at]}'"
        return "text"

    def _date_literal(self, literal: str, kind: Kind) -> str:
        try:
            moment = datetime.fromisoformat(literal.strip("'"))
        except ValueError:
            raise QueryError(f"{literal} in `{self.option}` is no date; write it as year-month-day") from None
        return f"DATE '{moment.date()}'" if kind == "day" else f"TIMESTAMP '{moment}'"


def _quote_spaced(text: str, columns: Sequence[str]) -> str:
    """Put quotes around names such as Unit Price and Sub-Category, where they were typed without."""
    spaced = [name for name in map(str.strip, columns) if name[:1].isalpha() and not name.isidentifier()]
    if not spaced:
        return text
    names = "|".join(map(re.escape, sorted(spaced, key=len, reverse=True)))
    pattern = rf"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|(?<!\w)({names})(?!\w)"""
    return re.sub(pattern, lambda match: f"[{match[1]}]" if match[1] else match[0], text, flags=re.IGNORECASE)
