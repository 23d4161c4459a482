"""The tree that every expression is parsed into, and the list of what it may hold. All of it works on one line.

An operation is one of `FUNCTIONS`, or of the following, which `Evaluation` works out itself:

    column, number, text, flag, null   leaves, with a column's name or the literal's text as their value
    polars                             a Polars expression as the value, on the columns that are the arguments
    = <> < <= > >= in                  comparisons; `in` compares its first argument with each other one
    and, or, is null
    case                               condition, value, condition, value, ..., the value for the other lines
    as                                 its argument, read as the kind that is the value
    + - * / % and `EXACT`              exact arithmetic; + and - also work on dates
"""

from typing import Any, Literal, NamedTuple

Kind = Literal["number", "text", "day", "time", "flag", "other"]
"""How a cell is read. A duration or a time of day is "other"."""


class Node(NamedTuple):
    """An operation with its arguments."""

    operation: str
    arguments: tuple["Node", ...] = ()
    value: Any = None

    def columns(self) -> list[str]:
        """The columns that it mentions, each once."""
        if self.operation == "column":
            return [self.value]
        return list(dict.fromkeys(column for argument in self.arguments for column in argument.columns()))


class Function(NamedTuple):
    """What Polars' SQL works out."""

    takes: tuple[Kind, ...]  # the last stands for any further arguments
    gives: Kind
    sql: str = ""  # with a {} for each argument, unless it is written as a call


NULL, FALSE = Node("null"), Node("flag", value="false")
ORDERS = ("<", "<=", ">", ">=")
COMPARISONS = ("=", "<>", "in", *ORDERS)

EXACT = {"abs": 1, "sign": 1, "floor": 1, "ceil": 1, "round": 2, "trunc": 2, "negative": 1}
"""Functions of numbers that lose no digit, with the most arguments that each takes."""


def _calls(names: str, gives: Kind, *takes: Kind) -> dict[str, Function]:
    return dict.fromkeys(names.split(), Function(takes, gives))


FUNCTIONS = {
    "not": Function(("flag",), "flag", "NOT {}"),
    "like": Function(("text",), "flag", "{} LIKE {}"),
    "ilike": Function(("text",), "flag", "{} ILIKE {}"),
    "~*": Function(("text",), "flag", "{} ~* {}"),
    "||": Function(("text",), "text", "{} || {}"),
    "interval": Function(("text",), "other", "INTERVAL {}"),
    "time of day": Function(("other",), "other", "CAST({} AS TIME)"),
    "current_date": Function(("text",), "day", "CURRENT_DATE"),
    "current_timestamp": Function(("text",), "time", "CURRENT_TIMESTAMP"),
    **_calls("cbrt exp ln log log10 log1p log2 pi pow power sqrt degrees radians", "number", "number"),
    **_calls("acos asin atan atan2 cos cot sin tan acosd asind atand atan2d cosd cotd sind tand", "number", "number"),
    **_calls("concat concat_ws initcap lower ltrim replace reverse rtrim upper", "text", "text"),
    **_calls("left right substr lpad rpad", "text", "text", "number", "other"),
    **_calls("split_part regexp_extract regexp_replace", "text", "text", "text", "other"),
    **_calls("length char_length character_length bit_length octet_length strpos", "number", "text"),
    **_calls("starts_with ends_with regexp_like", "flag", "text"),
    **_calls("year quarter month week day hour minute second dayofweek dayofmonth dayofyear", "number", "time"),
    **_calls("date_part date_diff", "number", "text", "time"),
    **_calls("strftime", "text", "time", "text"),
    **_calls("date_trunc", "time", "text", "time"),
    **_calls("strptime try_strptime", "time", "text"),
    **_calls("date", "day", "text"),
    **_calls("make_date", "day", "number"),
    **_calls("now", "time", "text"),
}


def node(operation: str, *arguments: Node) -> Node:
    return Node(operation, arguments)


def negative(number: Node) -> Node:
    """-1 stays a literal, so that it can also be the id "-1"."""
    is_literal = number.operation == "number" and number.value[0] != "-"
    return Node("number", value="-" + number.value) if is_literal else node("negative", number)


def coalesce(*values: Node) -> Node:
    """The first value that is not null."""
    tests = [each for value in values[:-1] for each in (node("not", node("is null", value)), value)]
    return node("case", *tests, values[-1])
