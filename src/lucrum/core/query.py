"""The validated question, in the user's own terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from numbers import Integral

from lucrum.errors import QueryError

ALGORITHMS = ("auto", "huikm", "inter-transaction", "hybrid")

Number = int | float | Decimal | str
ItemNames = int | str | Iterable[int | str]


@dataclass(frozen=True)
class Query:
    """Which itemsets are wanted. Thresholds and lengths are inclusive."""

    min_utility: Decimal | None = None
    min_share: Decimal | None = None  # a fraction
    top: int | None = None
    min_length: int = 1
    max_length: int | None = None
    min_support: int = 1
    include: tuple[int | str, ...] = ()  # ids or labels, as given
    exclude: tuple[int | str, ...] = ()
    closed: bool = False
    maximal: bool = False


def make_query(
    *,
    min_utility: Number | None,
    min_share: Number | None,
    top: int | None,
    length: int | None,
    min_length: int | None,
    max_length: int | None,
    min_support: int | None,
    include: ItemNames | None,
    exclude: ItemNames | None,
    closed: bool,
    maximal: bool,
) -> Query:
    """Check the options of `mine`, alone and against each other."""
    if min_utility is not None and min_share is not None:
        raise QueryError("`min_utility` and `min_share` both set the threshold; give one of them")
    if length is not None and (min_length is not None or max_length is not None):
        raise QueryError("`length` already sets `min_length` and `max_length`; give either it or them")
    length = positive("length", length)
    shortest, longest = length or positive("min_length", min_length) or 1, length or positive("max_length", max_length)
    if longest is not None and shortest > longest:
        raise QueryError(f"`min_length` is {shortest}, above the `max_length` of {longest}; swap or change them")
    return Query(
        min_utility=None if min_utility is None else _exact("min_utility", min_utility),
        min_share=None if min_share is None else _share(min_share),
        top=positive("top", top),
        min_length=shortest,
        max_length=longest,
        min_support=positive("min_support", min_support) or 1,
        include=_names("include", include),
        exclude=_names("exclude", exclude),
        closed=bool(closed),
        maximal=bool(maximal),
    )


def positive(option: str, value: object) -> int | None:
    """A count of at least 1, or None if the option was not given."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise QueryError(f"`{option}` must be a whole number of at least 1, not {value!r}")
    return int(value)


def _exact(option: str, value: object) -> Decimal:
    try:
        number = Decimal(str(value).strip())
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or abs(number.adjusted()) > 1000:
        raise QueryError(f"`{option}` must be a plain number such as 1500 or 0.25, not {value!r}")
    if isinstance(value, float) and not value.is_integer() and len(number.as_tuple().digits) >= 15:
        return Decimal(f"{value:.12g}")  # float noise, as in the data: 0.1 + 0.2 is 0.3
    return number


def _share(value: Number) -> Decimal:
    if isinstance(value, str) and value.rstrip().endswith("%"):
        share = _exact("min_share", value.rstrip()[:-1]).scaleb(-2)
    else:
        share = _exact("min_share", value)
    if not 0 <= share <= 1:
        raise QueryError(f"`min_share` must be between 0 and 1, such as 0.004 or 0.4%, not {value}")
    return share


def _names(option: str, names: object) -> tuple[int | str, ...]:
    if names is None:
        return ()
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str | bytes) else [names]
    if wrong := [name for name in listed if isinstance(name, bool) or not isinstance(name, str | Integral)]:
        raise QueryError(f"`{option}` takes ids or labels, as text or whole numbers, not {wrong[0]!r}")
    return tuple(int(name) if isinstance(name, Integral) else str(name) for name in listed)
