"""Handing out the columns of a table, and saying in one error what is left open."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields

from lucrum.core.text import listed
from lucrum.errors import InputError, Message, Option, Part, ReadCall
from lucrum.io import headers
from lucrum.io.files.urls import is_database_url, shown
from lucrum.io.options import ReadOptions
from lucrum.io.sales.evidence import Sample

PLACEHOLDER = "COLUMN"
ID_ENDING = re.compile(r"(?i:(?:^|[ _.-]|customer|user|sample)id|^(?:no|nr))\.?\s*$|[a-z]I[Dd]\s*$")


class Picker:
    """Gives each role the column that an option names, or the one that its header and its cells speak for."""

    def __init__(self, source: str, columns: Sequence[str], sample: Sample, named: Sequence[str]) -> None:
        self.source, self.columns, self.sample = source, columns, sample
        self.taken = {headers.lookup(columns, name, source) for name in named}
        self.misfits: dict[str, str] = {}  # columns whose header fits a role, with why their cells do not
        self.missing: list[str] = []
        self.doubts: list[Part] = []
        self.hints: list[Part] = []
        self.settings: dict[str, object] = {}  # what to try

    def free(self) -> list[str]:
        """The named columns that play no role yet."""
        return [name for name in self.columns if name not in self.taken and name not in self.misfits and name.strip()]

    def free_numbers(self) -> list[str]:
        """The free columns that may hold amounts."""
        others = [headers.candidates(self.free(), names) for names in (headers.CUSTOMER, headers.DATE)]
        columns = [
            name for name in self.free() if not ID_ENDING.search(name) and not any(name in each for each in others)
        ]
        return [name for name in columns if self.sample.holds_numbers(name)]

    def fitting(self, names: headers.Names) -> list[str]:
        """The free columns that fit a role best, and are not empty."""
        fits = headers.candidates(self.free(), names)
        empty = [column for column in fits if self.sample.is_empty(column)]
        self.misfits.update(dict.fromkeys(empty, "is empty"))
        return self.fitting(names) if empty else fits

    def pick(
        self, option: str, name: str | None, names: headers.Names, narrow: Callable[[list[str]], list[str]] = list
    ) -> str | None:
        """The column for an option, or None if no header fits. `narrow` may choose among several."""
        fits = self.fitting(names) if name is None else [headers.require(self.columns, name, option, self.source)]
        if len(fits) > 1:
            headers.lookup(self.columns, fits[0], self.source)
            fits = narrow(fits)
        if len(fits) > 1:
            self.leave_open(option, [{option: column} for column in fits])
        self.taken.update(fits)
        return fits[0] if fits else None

    def margin(self, options: ReadOptions, names: headers.Names) -> tuple[str | None, str | None]:
        """The price and cost columns. A cost that nobody asked for leaves two readings: revenue and profit."""
        price, cost = self.pick("price", options.price, names), self.pick("cost", options.cost, ())
        if price and not cost and options.price is None and (costs := self.fitting(headers.COST)):
            self.leave_open("utility", [{"price": price}, {"cost": costs[0]}], (" for revenue", " for profit"))
        return price, cost

    def lack(self, option: str, guesses: Sequence[str] = ()) -> str | None:
        """Note a role that no header fits. If the cells leave one column for it, that is the one to try."""
        guess = guesses[0] if len(guesses) == 1 else None
        self.missing.append(option)
        self.settings[option] = PLACEHOLDER if guess is None else guess.strip()
        self.taken.add(guess)
        return guess

    def leave_open(
        self, what: str, readings: Sequence[Mapping[str, str]], remarks: Sequence[str] = (), why: str = ""
    ) -> None:
        """Note that there are several readings, each given as the options that choose it."""
        spelled = [{option: " ".join(column.split()) for option, column in each.items()} for each in readings]
        choices = [
            Message(Message.joined(" with ", map(Option, each, each.values())), remark)
            for each, remark in zip(spelled, remarks or [""] * len(spelled), strict=True)
        ]
        self.doubts.append(
            Message(why or f"the headers leave the {what} open", ": add ", Message.joined(" or ", choices))
        )
        self.settings.update(spelled[0])

    def finish(self, options: ReadOptions, typed: str | None) -> None:
        """Raise the one error that names all that is missing or open, with a whole call to try."""
        if not self.missing and not self.doubts:
            return
        parts = list(self.doubts)
        if self.missing:
            misfits = ", ".join(f"{column.strip()!r} {why}" for column, why in self.misfits.items())
            among = headers.listed(self.columns) + (f" ({misfits})" if misfits else "")
            parts.insert(0, f"no {listed(self.missing, 'or')} column found among {among}")
        given = {name: getattr(options, name) for name in options.given([field.name for field in fields(options)])}
        settings = {name: os.fspath(one) if isinstance(one, os.PathLike) else one for name, one in given.items()}
        settings = {name: shown(one) if is_database_url(one) else one for name, one in settings.items()}
        tried = [Option(name, value) for name, value in {**settings, **self.settings}.items() if value is not None]
        if all(isinstance(value, str | int | list | tuple) for value in settings.values()):
            parts.append(Message("try ", ReadCall(typed, tuple(tried))))
        else:  # a frame or an expression cannot be spelled out
            parts.append(Message("try ", Message.joined(" with ", (one for one in tried if one.name in self.settings))))
        raise InputError(f"{self.source}: ", Message.joined("; ", [*parts, *self.hints]))
