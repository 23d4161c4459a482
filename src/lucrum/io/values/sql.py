"""The expressions that options take: a column's name, SQL or a Polars expression."""

import ast
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from lucrum.errors import InputError, Option, QueryError
from lucrum.io import headers
from lucrum.io.values.syntax import Node, coalesce, negative, node

# Here Python's grammar and SQL's agree: no comments, no quotes, and no numbers such as 0x1f or 1_000.
_ARITHMETIC = re.compile(r"(?:[A-Za-z_]\w*+|[0-9.]++(?!\w)|[ ()+*]|-(?!-)|/(?!\*))+", re.ASCII)
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_POLARS_OPERATIONS = {
    **{"Plus": "+", "Minus": "-", "Multiply": "*", "TrueDivide": "/", "Negate": "negative", "Abs": "abs"},
    **{"Eq": "=", "NotEq": "<>", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">=", "And": "and", "Or": "or"},
}


class Statement:
    """An expression of one option, with the columns that it mentions."""

    def __init__(self, given: str | pl.Expr, option: str, columns: Sequence[str], source: str) -> None:
        self.option, self.source, self.text, self._known = option, source, str(given), columns
        try:
            self.tree = (
                self._parse(unicodedata.normalize("NFC", given)) if isinstance(given, str) else self._polars(given)
            )
            self.columns = self.tree.columns()
        except RecursionError:
            raise QueryError(Option(option), " is nested too deeply; write it with fewer steps") from None

    def _parse(self, text: str) -> Node:
        """sqlglot takes a third as long to load as Polars does, so a name and plain arithmetic do without it."""
        if text.strip() and not text.strip().isdigit() and headers.lookup(self._known, text, self.source) is not None:
            return self._column(text)
        spaced = (headers.folded(name) for name in self._known if name.strip() and not name.strip().isidentifier())
        if _ARITHMETIC.fullmatch(text) and not any(name in headers.folded(text) for name in spaced):
            with suppress(SyntaxError, KeyError, InputError):
                return self._arithmetic(ast.parse(text.strip(), mode="eval").body, text.strip())
        from lucrum.io.values.sql_parser import parse_sql

        return parse_sql(text, self.option, self._known, self._column)

    def _arithmetic(self, tree: ast.expr, text: str) -> Node:
        match tree:
            case ast.Name(name):
                return self._column(name)
            case ast.Constant(int() | float()) if not isinstance(tree.value, bool):
                return Node("number", value=text[tree.col_offset : tree.end_col_offset])
            case ast.UnaryOp(ast.USub(), value):
                return negative(self._arithmetic(value, text))
            case ast.BinOp(left, sign, right):
                return node(_SIGNS[type(sign)], self._arithmetic(left, text), self._arithmetic(right, text))
        raise SyntaxError

    def _polars(self, expression: pl.Expr) -> Node:
        """Arithmetic is taken apart, to be exact. Polars is left to work out any other part."""
        described = None
        with suppress(pl.exceptions.PolarsError):  # a Python function within it has no description
            described = json.loads(expression.meta.serialize(format="json"))
        match described:
            case {"Column": str(name)}:
                return self._column(name)
            case {"Literal": {"Dyn": {"Int": value} | {"Float": float(value)}}}:
                return Node("number", value=str(value))
            case {"Literal": {"Scalar": {"String": str(value)}}}:
                return Node("text", value=value)
            case {"Alias": [inner, _]}:
                return self._parts(inner)[0]
            case {"BinaryExpr": {"left": left, "op": str(name), "right": right}} if name in _POLARS_OPERATIONS:
                sides = self._parts(left, right)
                joins_text = name == "Plus" and any(side.operation in ("text", "||") for side in sides)
                return node("||" if joins_text else _POLARS_OPERATIONS[name], *sides)
            case {"Function": {"input": inputs, "function": str(name)}} if name in _POLARS_OPERATIONS:
                return node(_POLARS_OPERATIONS[name], *self._parts(*inputs))
            case {"Function": {"input": inputs, "function": "FillNull" | "Coalesce"}}:
                return coalesce(*self._parts(*inputs))
            case {"Function": {"input": inputs, "function": {"Boolean": "Not"}}}:
                return node("not", *self._parts(*inputs))
            case {"Ternary": {"predicate": condition, "truthy": value, "falsy": other}}:
                return node("case", *self._parts(condition, value, other))
        if expression.meta.has_multiple_outputs():
            raise QueryError(Option(self.option), f" gives one value for each line, so it cannot use {expression}")
        return Node("polars", tuple(map(self._column, expression.meta.root_names())), expression)

    def _parts(self, *described: Any) -> list[Node]:
        return [self._polars(pl.Expr.deserialize(json.dumps(part).encode(), format="json")) for part in described]

    def _column(self, name: str) -> Node:
        column = headers.lookup(self._known, name, self.source)
        alike = [column for column in self._known if headers.squeezed(column) == headers.squeezed(name) != ""]
        if column is None and len(alike) != 1:
            hint = "; text goes in single quotes" if self.option == "where" else ""
            known = f"; the columns are {headers.listed(self._known)}{hint}"
            raise InputError(f"{self.source}: no column {name!r} for ", Option(self.option), known)
        return Node("column", value=alike[0] if column is None else column)
