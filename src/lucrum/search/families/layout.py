"""Families: what every engine gives.

A family is some fixed items, with their utility and support, and some optional items, each with its utility over the
same rows. It stands for the fixed items together with each subset of the optional ones. Families lie end to end in
an int64 array:

    [ UTILITY | SUPPORT | FIXED_COUNT | OPTIONAL_COUNT | code | code | ... | utility, code | utility, code | ... ]
                                                         the fixed items     the optional items
"""

from lucrum.core.arrays import Int64s
from lucrum.jit.decorators import inlined

UTILITY, SUPPORT, FIXED_COUNT, OPTIONAL_COUNT = range(4)
HEAD = 4


@inlined
def family_size(fixed: int, optional: int) -> int:
    return HEAD + fixed + 2 * optional


@inlined
def start_family(
    families: Int64s, at: int, codes: Int64s, fixed: int, optional: int, utility: int, support: int
) -> int:
    """Write a head and `codes[:fixed]`. Gives the place for the first of the `optional` items that must follow."""
    families[at + UTILITY] = utility
    families[at + SUPPORT] = support
    families[at + FIXED_COUNT] = fixed
    families[at + OPTIONAL_COUNT] = optional
    for place in range(fixed):
        families[at + HEAD + place] = codes[place]
    return at + HEAD + fixed


@inlined
def add_optional(families: Int64s, at: int, code: int, utility: int) -> int:
    families[at], families[at + 1] = utility, code
    return at + 2
