"""What a kernel's annotations declare, and how its arguments are checked and packed.

The machine code takes one block of 8-byte words, made of the leaves of the arguments:

    [ where an array keeps its data pointer | each array's address | each array's length | each number ]
"""

import struct
from collections.abc import Callable, Iterator
from itertools import product
from operator import attrgetter
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np

Variant = tuple[np.dtype[Any], ...]
"""For each kind of array that may have several types, the one that it has."""

_FORMATS = {int: "q", float: "d", bool: "?7x"}
# In NumPy's C interface the data pointer is an array's first field. Asking Python for it takes ten times as long.
_DATA_POINTER = object.__basicsize__
_TRAITS = attrgetter("__class__", "dtype", "ndim", "flags.c_contiguous")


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
        hints = dict(function.__annotations__)
        returned = hints.pop("return")
        self.returns_tuple = get_origin(returned) is tuple
        self.results = get_args(returned) if self.returns_tuple else () if returned is None else (returned,)
        self.parameters = self._group(tuple, hints)
        self.leaves = dict(_leaves(self.parameters))
        self.arrays = {path: kind for path, kind in self.leaves.items() if isinstance(kind, Array)}
        numbers = {path: kind for path, kind in self.leaves.items() if not isinstance(kind, Array)}
        self.choices = list(dict.fromkeys(array for array in self.arrays.values() if array.dtypes[1:]))
        self.result_words = struct.Struct("".join(_FORMATS[result] for result in self.results))
        formats = "P" * len(self.arrays) + "n" * len(self.arrays) + "".join(_FORMATS[one] for one in numbers.values())
        self._words = struct.Struct(f"n{formats}")
        self._get_leaves = attrgetter(*self.arrays, *numbers, "__class__")  # with a spare, so that it gives a tuple
        self._variants: dict[tuple[Any, ...], Variant] = {}

    def variants(self) -> Iterator[Variant]:
        """Every combination of types that the kernel is compiled for."""
        return product(*(array.dtypes for array in self.choices))

    def pack(self, arguments: tuple[Any, ...]) -> tuple[Variant, bytes]:
        """The variant to call, and its block of words. That is valid while the arguments live.

        Small jobs make many calls, so the arrays are checked only the first time that they have these traits.
        """
        try:
            leaves = self._get_leaves(SimpleNamespace(**dict(zip(self.parameters.members, arguments, strict=True))))
            arrays, numbers = leaves[: len(self.arrays)], leaves[len(self.arrays) : -1]
            traits = tuple(map(_TRAITS, arrays))
            if (variant := self._variants.get(traits)) is None:
                variant = self._variants[traits] = self._variant(arrays)
            return variant, self._words.pack(_DATA_POINTER, *map(id, arrays), *map(len, arrays), *numbers)
        except (AttributeError, TypeError, ValueError, struct.error) as error:
            raise TypeError(f"{self.name} cannot take these arguments: {error}") from None

    def _variant(self, arrays: tuple[Any, ...]) -> Variant:
        chosen: dict[Array, np.dtype[Any]] = {}
        for (path, kind), array in zip(self.arrays.items(), arrays, strict=True):
            if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.flags.c_contiguous):
                raise TypeError(f"{path} is no contiguous array of one dimension")
            if array.dtype not in kind.dtypes or chosen.setdefault(kind, array.dtype) != array.dtype:
                raise TypeError(f"{path} is {array.dtype}")
        return tuple(chosen[kind] for kind in self.choices)

    def _group(self, holder: type, hints: dict[str, Any]) -> Group:
        return Group(holder, {name: self._kind(name, hint) for name, hint in hints.items()})

    def _kind(self, name: str, hint: Any) -> Kind:
        if get_origin(hint) is Annotated:
            return Array(tuple(map(np.dtype, hint.__metadata__)))
        if hasattr(hint, "_fields"):
            return self._group(hint, hint.__annotations__)
        if hint not in _FORMATS:
            raise TypeError(f"{self.name} must declare {name} as a number, an array such as Int64s, or a named tuple")
        scalar: type = hint
        return scalar


def _leaves(group: Group, above: str = "") -> Iterator[tuple[str, type | Array]]:
    """Each array or number, with a path such as `rows.items`."""
    for name, kind in group.members.items():
        yield from _leaves(kind, f"{above}{name}.") if isinstance(kind, Group) else [(above + name, kind)]
