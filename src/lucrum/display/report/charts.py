"""Where the marks of each chart go. Places are percentages, so a chart takes any width and its text keeps its size."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from lucrum.core.text import number

Number = int | float | Decimal

SCATTER_HEIGHT = 300  # in pixels, as are the next three
_PLOT_WIDTHS = (220, 290, 400, 560, 800, 1000)  # from a small phone to the widest page
_DIGIT_WIDTH, _LABEL_HEIGHT = 8, 17
_DOT_RADIUS = 5
_MOST_TICKS = 5


class Scale(NamedTuple):
    """A range of values, laid on 0 to 100."""

    low: float
    high: float

    @classmethod
    def from_zero(cls, values: Iterable[Number | None]) -> "Scale":
        """The range of the values and zero."""
        known = [0.0, *(float(value) for value in values if value is not None)]
        return cls(min(known), max(known))

    def place(self, value: Number) -> float:
        return round(100 * (float(value) - self.low) / (self.high - self.low or 1), 1)

    def bar(self, value: Number) -> str:
        """The style of a bar between zero and the value, so that a loss runs to the left."""
        start, end = sorted([self.place(0), self.place(value)])
        return f"left:{start:g}%;width:{end - start:.4g}%"


class Tick(NamedTuple):
    place: float
    text: str


class Label(NamedTuple):
    """A dot's number: how far from the dot its middle is, in pixels."""

    text: str
    dx: float
    dy: float


class Dot(NamedTuple):
    x: float
    y: float  # from the top
    label: Label | None


class Scatter(NamedTuple):
    dots: list[Dot]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    height: int = SCATTER_HEIGHT


def scatter(counts: Sequence[int], amounts: Sequence[Number], labels: Sequence[str]) -> Scatter:
    """Amounts against counts. The first dots get the labels, but for any that would overprint another."""
    (across, x_ticks), (up, y_ticks) = _axis(counts, least_step=1), _axis(amounts)
    places = [(across.place(x), round(100 - up.place(y), 1)) for x, y in zip(counts, amounts, strict=True)]
    dots: list[Dot] = []
    for (x, y), text in zip(places, labels, strict=False):
        half_width, half_height = _half_size(text)
        dx, dy = half_width + _DOT_RADIUS + 1, half_height + _DOT_RADIUS - 2
        sides = [Dot(x, y, Label(text, *offset)) for offset in ((0, -dy), (dx, 0), (-dx, 0), (0, dy))]
        free = [dot for dot in sides if not any(_overprints(dot, other) for other in dots)]
        dots.append(min(free, key=lambda dot: _covered(dot, places), default=Dot(x, y, None)))
    dots += [Dot(x, y, None) for x, y in places[len(dots) :]]
    return Scatter(dots, x_ticks, [Tick(100 - place, text) for place, text in y_ticks])


def line_points(values: Sequence[float | None], height: int) -> str:
    """The points of an SVG polyline with one unit for each value, from zero to the greatest. It passes over None."""
    top = max(filter(None, values), default=1)
    return " ".join(f"{x},{round(height * (1 - y / top))}" for x, y in enumerate(values) if y is not None)


def _axis(values: Sequence[Number], least_step: float = 0) -> tuple[Scale, list[Tick]]:
    """Round numbers that enclose the values."""
    low, high = float(min(values)), float(max(values))
    if high - low <= 1e-3 * max(abs(low), abs(high)):  # ticks this close would differ only in late digits
        low, high = min(low, 0), max(high, 0)
    rough = max(((high - low) or 1) / (_MOST_TICKS - 1), least_step)
    exponent = math.floor(math.log10(rough))
    step = next(size for digit in (1, 2, 5, 10) if float(size := Decimal(digit).scaleb(exponent)) >= rough)
    marks = [step * count for count in range(math.floor(low / float(step)), math.ceil(high / float(step)) + 1)]
    scale = Scale(float(marks[0]), float(marks[-1]))
    return scale, [Tick(scale.place(mark), _short(mark, step)) for mark in marks]


def _short(mark: Decimal, step: Decimal) -> str:
    for exponent, suffix in ((12, "tn"), (9, "bn"), (6, "m"), (3, "k")):
        if mark and step.adjusted() >= exponent:
            return number(mark.scaleb(-exponent).normalize()) + suffix
    return number(mark.normalize())


def _half_size(text: str) -> tuple[float, float]:
    return _DIGIT_WIDTH * len(text) / 2, _LABEL_HEIGHT / 2


def _overprints(one: Dot, other: Dot) -> bool:
    """Whether two labels touch at any width of the page."""
    if one.label is None or other.label is None:
        return False
    room = _half_size(one.label.text)[0] + _half_size(other.label.text)[0] + _DIGIT_WIDTH / 2
    apart = [(one.x - other.x) * width / 100 + one.label.dx - other.label.dx for width in _PLOT_WIDTHS]
    above = (one.y - other.y) * SCATTER_HEIGHT / 100 + one.label.dy - other.label.dy
    return abs(above) < _LABEL_HEIGHT and min(apart) < room and max(apart) > -room


def _covered(dot: Dot, places: list[tuple[float, float]]) -> int:
    """How many dots lie under a label, over all widths of the page."""
    assert dot.label is not None
    half_width, half_height = _half_size(dot.label.text)
    return sum(
        abs((dot.x - x) * width / 100 + dot.label.dx) < half_width + _DOT_RADIUS
        for x, y in places
        if abs((dot.y - y) * SCATTER_HEIGHT / 100 + dot.label.dy) < half_height + _DOT_RADIUS
        for width in _PLOT_WIDTHS
    )
