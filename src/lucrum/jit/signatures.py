"""What a kernel's annotations declare, and how its arguments are checked and packed.

The machine code takes one block of 8-byte words, with the leaves of the arguments in order:

    an int, a float or a bool    [ value ]
    an array                     [ address of its data pointer | length ]
"""

import struct
from collections.abc import Callable, Iterator
from itertools import product
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

Variant = tuple[np.dtype[Any], ...]
"""For each kind of array that may have several types, the one that it has."""

_FORMATS = {int: "q", float: "d", bool: "?7x"}
# In NumPy's C interface the data pointer is an array's first field. Asking Python for it takes ten times as long.
_DATA_POINTER = object.__basicsize__


class Array(NamedTuple):
    """A contiguous array of one dimension and one of these types."""

    dtypes: tuple[np.dtype[Any], ...]


class Group(NamedTuple):
    """A named tuple, or all the parameters."""

    type: type
    members: dict[str, "Kind"]


Kind = type | Array | Group


class Signature:
    """The parameters and the results of one kernel."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        hints = get_type_hints(function, include_extras=True)
        returned = hints.pop("return")
        self.returns_tuple = get_origin(returned) is tuple
        self.results = get_args(returned) if self.returns_tuple else () if returned is type(None) else (returned,)
        self.parameters = self._group(tuple, hints)
        leaves = list(_leaves(self.parameters))
        self.choices = list(dict.fromkeys(leaf for leaf in leaves if isinstance(leaf, Array) and leaf.dtypes[1:]))
        self._words = struct.Struct("".join("Pn" if isinstance(leaf, Array) else _FORMATS[leaf] for leaf in leaves))
        self.result_words = struct.Struct("".join(_FORMATS[result] for result in self.results))

    def variants(self) -> Iterator[Variant]:
        """Every combination of types that the kernel is compiled for."""
        return product(*(array.dtypes for array in self.choices))

    def pack(self, arguments: tuple[Any, ...]) -> tuple[Variant, bytes]:
        """The variant to call, and its block of words. That is valid while the arguments live."""
        words: list[Any] = []
        chosen: dict[Array, np.dtype[Any]] = {}
        self._flatten(self.parameters, arguments, words, chosen)
        try:
            return tuple(chosen.values()), self._words.pack(*words)
        except struct.error as error:
            raise TypeError(f"{self.name} was given a wrong number: {error}") from None

    def _flatten(self, group: Group, values: Any, words: list[Any], chosen: dict[Array, np.dtype[Any]]) -> None:
        if not isinstance(values, tuple) or not isinstance(values, group.type) or len(values) != len(group.members):
            raise TypeError(f"{self.name} takes a {group.type.__name__} of {', '.join(group.members)}")
        for (name, kind), value in zip(group.members.items(), values, strict=True):
            if isinstance(kind, Array):
                if not (isinstance(value, np.ndarray) and value.ndim == 1 and value.flags.c_contiguous):
                    raise TypeError(f"{self.name} takes {name} as a contiguous array of one dimension")
                dtype = value.dtype
                if dtype not in kind.dtypes or (len(kind.dtypes) > 1 and chosen.setdefault(kind, dtype) != dtype):
                    raise TypeError(f"{self.name} cannot take {name} as {dtype}")
                words += id(value) + _DATA_POINTER, len(value)
            elif isinstance(kind, Group):
                self._flatten(kind, value, words, chosen)
            else:
                words.append(value)

    def _group(self, holder: type, hints: dict[str, Any]) -> Group:
        return Group(holder, {name: self._kind(name, hint) for name, hint in hints.items()})

    def _kind(self, name: str, hint: Any) -> Kind:
        if get_origin(hint) is Annotated:
            return Array(tuple(map(np.dtype, hint.__metadata__)))
        if hasattr(hint, "_fields"):
            return self._group(hint, get_type_hints(hint, include_extras=True))
        if hint not in _FORMATS:
            raise TypeError(f"{self.name} must declare {name} as a number, an array such as Int64s, or a named tuple")
        scalar: type = hint
        return scalar


def _leaves(group: Group) -> Iterator[type | Array]:
    for kind in group.members.values():
        yield from _leaves(kind) if isinstance(kind, Group) else [kind]
