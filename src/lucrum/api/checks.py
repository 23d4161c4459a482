"""Checking the options of a verb, before any data is read."""

from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from functools import wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar

import numpy as np

from lucrum.core.amounts import without_noise
from lucrum.core.query import Query
from lucrum.errors import Message, Option, QueryError

Number = int | float | Decimal | str
ItemNames = int | str | Iterable[int | str]

Parameters = ParamSpec("Parameters")
Outcome = TypeVar("Outcome")
AnyQuery = TypeVar("AnyQuery", bound=Query)


class UnknownOptionError(QueryError, TypeError):
    """A function was given a keyword that it does not take."""


def suggests_options(function: Callable[Parameters, Outcome]) -> Callable[Parameters, Outcome]:
    """Make a public function answer an unknown keyword with the one that was probably meant."""
    known = _keywords(function)

    @wraps(function)
    def checked(*arguments: Parameters.args, **options: Parameters.kwargs) -> Outcome:
        for name in options:
            if name not in known:
                raise UnknownOptionError(f"{function.__name__}() has no option {name!r}; ", _meant(name, function))
        return function(*arguments, **options)

    return checked


def _keywords(function: Callable[..., Any]) -> tuple[str, ...]:
    code = getattr(function, "__wrapped__", function).__code__
    return tuple(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def _meant(name: str, function: Callable[..., Any]) -> Message:
    from difflib import get_close_matches

    import lucrum

    for home in ("read", "mine", "bundles", "rules", "sequences"):
        if name in _keywords(getattr(lucrum, home)):
            return Message(Option(name), f" goes to lucrum.{home}()")
    known = _keywords(function)
    if near := get_close_matches(name, known, n=1) or [each for each in known if each in name]:
        return Message("did you mean ", Option(near[0]), "?")
    return Message(f"see help(lucrum.{function.__name__})")


def make_query(
    kind: type[AnyQuery],
    *,
    min_utility: Number | None = None,
    min_share: Number | None = None,
    top: int | None = None,
    length: int | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: int | str | None = None,
    include: ItemNames | None = None,
    exclude: ItemNames | None = None,
    **checked: Any,
) -> AnyQuery:
    """Check the options that verbs share, alone and against each other. The other fields are taken as they are."""
    if min_utility is not None and min_share is not None:
        raise QueryError(
            Option("min_utility"), " and ", Option("min_share"), " both set the threshold; give one of them"
        )
    bounds = Option("min_length"), Option("max_length")
    if length is not None and (min_length is not None or max_length is not None):
        raise QueryError(Option("length"), " already sets ", Message.joined(" and ", bounds), "; give it or them")
    length = positive("length", length)
    shortest, longest = length or positive("min_length", min_length) or 1, length or positive("max_length", max_length)
    if longest is not None and shortest > longest:
        raise QueryError(bounds[0], f" is {shortest}, above the ", bounds[1], f" of {longest}; swap or change them")
    return kind(
        min_utility=None if min_utility is None else exact("min_utility", min_utility),
        min_share=fraction("min_share", min_share),
        top=positive("top", top),
        min_length=shortest,
        max_length=longest,
        min_support=1 if _is_percentage(min_support) else _support(min_support),
        min_support_share=fraction("min_support", min_support) if _is_percentage(min_support) else None,
        include=item_names("include", include),
        exclude=item_names("exclude", exclude),
        **checked,
    )


def positive(option: str, value: object) -> int | None:
    """A count of at least 1, or None if the option was not given."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise QueryError(Option(option), f" must be a whole number of at least 1, not {value!r}")
    return int(value)


def switch(option: str, value: object) -> bool:
    """True or False. Text such as "no" is refused, as Python would take it for true."""
    if value is not None and not (isinstance(value, Integral | np.bool_) and value in (0, 1)):
        raise QueryError(Option(option), f" must be True or False, not {value!r}")
    return bool(value)


def exact(option: str, value: object) -> Decimal:
    """The number as it was written: 0.7 is seven tenths."""
    try:
        number = Decimal(str(value).strip())
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or abs(number.adjusted()) > 1000:
        raise QueryError(Option(option), f" must be a plain number such as 1500 or 0.25, not {value!r}")
    return without_noise(value) if isinstance(value, float) else number


def fraction(option: str, value: Number | None) -> Decimal | None:
    """An exact number from 0 to 1, given as 0.004 or "0.4%", or None if the option was not given."""
    if value is None:
        return None
    share = exact(option, str(value).rstrip()[:-1]).scaleb(-2) if _is_percentage(value) else exact(option, value)
    if not 0 <= share <= 1:
        raise QueryError(Option(option), f" must be between 0 and 1, such as 0.25 or 25%, not {value}")
    return share


def item_names(option: str, names: object) -> tuple[int | str, ...]:
    """One id or label, or any number of them."""
    if names is None:
        return ()
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str | bytes) else [names]
    if wrong := [name for name in listed if isinstance(name, bool) or not isinstance(name, str | Integral)]:
        raise QueryError(Option(option), f" takes ids or labels, as text or whole numbers, not {wrong[0]!r}")
    return tuple(int(name) if isinstance(name, Integral) else str(name) for name in listed)


def _is_percentage(value: object) -> bool:
    return isinstance(value, str) and value.rstrip().endswith("%")


def _support(value: object) -> int:
    if isinstance(value, float) and 0 < value < 1:
        percentage = Option("min_support", f"{exact('min_support', value).scaleb(2):f}%")
        raise QueryError(Option("min_support"), " is a number of transactions; for a share of them, give ", percentage)
    return positive("min_support", value) or 1
