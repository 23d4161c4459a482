"""SQL as analysts type it, parsed by sqlglot into the tree of `syntax`."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from lucrum.errors import Option, QueryError
from lucrum.io.headers import folded, squeezed
from lucrum.io.values.syntax import EXACT, FALSE, FUNCTIONS, NULL, Kind, Node, coalesce, negative, node

_DIALECT = Dialect.get_or_raise("sqlite")  # it has all three ways to quote a name
_KEYWORDS = frozenset(["and", "or", "not", "in", "is", "null", "true", "false", "between", "like", "ilike", "case"])
_KEYWORDS |= {"when", "then", "else", "end", "as", "from", "for", "distinct", "rlike", "regexp"}
_OWN_SYNTAX = ("cast", "try_cast", "extract", "position", "substring", "trim")
_CALL = "call_"  # before a function's name, it keeps sqlglot from giving the call a dialect's meaning
_SIGNS = {"~": TokenType.RLIKE, "//": TokenType.DIV, "<=>": TokenType.NULLSAFE_EQ}

_OPERATIONS: dict[type[exp.Expr], str] = {
    **{exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div", exp.DPipe: "||"},
    **{exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=", exp.NullSafeEQ: "<=>"},
    **{exp.NullSafeNEQ: "distinct", exp.Between: "between", exp.In: "in", exp.Not: "not", exp.Neg: "negative"},
    **{exp.Like: "like", exp.ILike: "ilike", exp.RegexpLike: "regexp_like", exp.RegexpILike: "~*"},
    **{exp.Substring: "substr", exp.StrPosition: "strpos", exp.Extract: "date_part", exp.Paren: "()", exp.Pos: "()"},
    **{exp.CurrentDate: "current_date", exp.CurrentTimestamp: "current_timestamp"},
}


def _same(left: Node, right: Node) -> Node:
    return coalesce(node("=", left, right), node("and", node("is null", left), node("is null", right)))


def _extreme(order: str, left: Node, right: Node) -> Node:
    return node("case", node("or", node("is null", right), node(order, left, right)), left, right)


_SHORTHANDS: dict[str, Callable[..., Node]] = {
    "()": lambda value: value,
    "negative": negative,
    "<=>": _same,
    "distinct": lambda left, right: node("not", _same(left, right)),
    "between": lambda value, low, high: node("and", node(">=", value, low), node("<=", value, high)),
    "coalesce": coalesce,
    "ifnull": coalesce,
    "nullif": lambda value, other: node("case", node("=", value, other), NULL, value),
    "if": lambda condition, value, other: node("case", condition, value, other),
    "greatest": lambda *values: reduce(lambda left, right: _extreme(">", left, right), values),
    "least": lambda *values: reduce(lambda left, right: _extreme("<", left, right), values),
    "mod": lambda left, right: node("%", left, right),
    "div": lambda left, right: node("trunc", node("/", left, right)),
    "ceiling": lambda value: node("ceil", value),
    "truncate": lambda *arguments: node("trunc", *arguments),
    "date": lambda value, form=None: node("date", value, form) if form else _as("day", value),
    "timestamp": lambda value, form=None: node("strptime", value, form) if form else _as("time", value),
}
_SHORTHANDS["datetime"] = _SHORTHANDS["timestamp"]


def parse_sql(text: str, option: str, columns: Sequence[str], column: Callable[[str], Node]) -> Node:
    """The tree of an expression. `column` gives the leaf for a name."""
    text = f"({text}\n)"  # so that no word starts a statement, and a stray last word is no alias
    try:
        tokens = list(_named(_DIALECT.tokenize(text), text, columns, option))
        [tree] = _DIALECT.parser().parse(tokens, text)
        assert tree is not None
        return _Translator(option, column).translate(tree)
    except QueryError:
        raise
    except (SqlglotError, ValueError):
        raise QueryError(Option(option), " is not an SQL expression; check its brackets and quotes") from None


def _named(tokens: list[Token], text: str, columns: Sequence[str], option: str) -> Iterator[Token]:
    """The tokens, with each bare name as one quoted name: even Order, Unit Price or Sub-Category."""
    spaced = {folded(name) for name in columns if name.strip()[:1].isalpha() and not name.strip().isidentifier()}
    simple, longest = set(map(squeezed, columns)), max(map(len, spaced), default=0) + 2
    words, at = [folded(text[token.start : token.end + 1]) for token in tokens], 1
    yield tokens[0]
    while at < len(tokens) - 1:
        token, (before, word, after) = tokens[at], words[at - 1 : at + 2]
        runs = {end: text[token.start : last.end + 1] for end, last in enumerate(tokens[at : at + longest], at + 1)}
        end = max((end for end, run in runs.items() if folded(run) in spaced or run in _SIGNS), default=0)
        is_name = word.isidentifier() and word not in _KEYWORDS and before not in ("as", "::")
        if end:
            token = Token(_SIGNS.get(runs[end], TokenType.IDENTIFIER), runs[end])
        elif is_name and after == "(" and word not in _OWN_SYNTAX:
            if word not in {**FUNCTIONS, **EXACT, **_SHORTHANDS}:
                raise _not_allowed(option, word.upper())
            token = Token(TokenType.VAR, _CALL + word)
        elif is_name and after[0] not in "('" and after != "from" and before[0] != "'" and squeezed(word) in simple:
            token = Token(TokenType.IDENTIFIER, token.text)
        yield token
        at = end or at + 1
    yield tokens[-1]


def _not_allowed(option: str, what: str) -> QueryError:
    remedy = "it looks at one line at a time, with the operators and functions that the manual lists"
    return QueryError(Option(option), f" cannot use {what[:60]}: {remedy}")


def _as(kind: Kind, value: Node) -> Node:
    """DATE '2024-01-31' is the same as the bare literal."""
    return value if value.operation == "text" and kind in ("day", "time") else Node("as", (value,), kind)


class _Translator:
    """Takes the constructs that are listed here, and no other."""

    def __init__(self, option: str, column: Callable[[str], Node]) -> None:
        self._option, self._column = option, column

    def translate(self, tree: exp.Expr) -> Node:
        match tree:
            case exp.Column():
                return self._column(".".join(part.name for part in tree.parts))
            case exp.Literal() | exp.Var():  # the second is a part of a date, as in EXTRACT(year FROM ...)
                return Node("number" if tree.is_number else "text", value=tree.name)
            case exp.Boolean():
                return Node("flag", value=str(tree.this).lower())
            case exp.Null():
                return NULL
            case exp.And() | exp.Or():
                return node(tree.key, *map(self.translate, tree.flatten()))
            case exp.Is():
                value, other = self.translate(tree.this), self.translate(tree.expression)
                return node("is null", value) if other == NULL else coalesce(node("=", value, other), FALSE)
            case exp.Case():
                tests = [(exp.EQ(this=tree.this, expression=w.this) if tree.this else w.this) for w in tree.args["ifs"]]
                pairs = zip(tests, (when.args["true"] for when in tree.args["ifs"]), strict=True)
                parts = [*(part for pair in pairs for part in pair), tree.args.get("default") or exp.Null()]
                return node("case", *map(self.translate, parts))
            case exp.Cast():
                return self._cast(tree, self.translate(tree.this))
            case exp.Interval() if isinstance(tree.this, exp.Literal):
                return node("interval", Node("text", value=f"{tree.name} {tree.text('unit')}".strip().lower()))
            case exp.Trim():
                ends = {"LEADING": ["ltrim"], "TRAILING": ["rtrim"]}.get(
                    tree.args.get("position", ""), ["ltrim", "rtrim"]
                )
                marks = [self.translate(tree.expression)] if tree.expression else []
                return reduce(lambda value, end: node(end, value, *marks), ends, self.translate(tree.this))
            case exp.Anonymous() if tree.name.startswith(_CALL):
                return self._call(tree.name.removeprefix(_CALL), tree.expressions)
            case _ if type(tree) in _OPERATIONS and not any(map(tree.args.get, ("query", "field", "symmetric"))):
                call = self._call(_OPERATIONS[type(tree)], list(tree.iter_expressions()))
                return node("not", call) if tree.args.get("negate") else call
            case exp.Alias() | exp.Tuple():
                raise ValueError("a stray word, or none")
        raise _not_allowed(self._option, tree.sql())

    def _call(self, name: str, trees: list[exp.Expr]) -> Node:
        arguments = list(map(self.translate, trees))
        try:
            return _SHORTHANDS[name](*arguments) if name in _SHORTHANDS else node(name, *arguments)
        except (TypeError, IndexError):
            raise QueryError(Option(self._option), f" gives {name.upper()} too few or too many values") from None

    def _cast(self, tree: exp.Cast, value: Node) -> Node:
        """An integer type cuts the decimals off, as in Polars, and has no width that could wrap."""
        kind, types = tree.to.this, exp.DataType
        if kind in types.NUMERIC_TYPES:
            number = Node("as", (value,), "number or null" if isinstance(tree, exp.TryCast) else "number")
            places = [Node("number", value=size.name) for size in tree.to.expressions[1:]]
            if kind in types.INTEGER_TYPES:
                return node("trunc", number)
            return node("round", number, *places) if places else number
        if kind == exp.DType.TIME:
            return node("time of day", value if value.operation == "text" else _as("time", value))
        if kind in types.TEMPORAL_TYPES:
            return _as("day" if kind == exp.DType.DATE else "time", value)
        if kind in types.TEXT_TYPES or kind == exp.DType.BOOLEAN:
            return _as("flag" if kind == exp.DType.BOOLEAN else "text", value)
        raise _not_allowed(self._option, f"the type {tree.to.sql()}")
