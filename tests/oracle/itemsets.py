"""The itemsets that `mine` must give."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def brute_force(
    rows,
    *,
    min_utility=None,
    min_share=None,
    top=None,
    length=None,
    min_length=1,
    max_length=None,
    min_support=1,
    include=(),
    exclude=(),
    closed=False,
    maximal=False,
):
    """The answer for `rows`, a list of {item: utility}, as (items, utility, support) in the documented order."""
    if length is not None:
        min_length = max_length = length
    if min_share is not None:
        min_utility = Fraction(str(min_share)) * Fraction(sum(u for row in rows for u in row.values() if u > 0))
    rows = [{item: u for item, u in row.items() if item not in exclude} for row in rows]

    utility, support = Counter(), Counter()
    for row in rows:
        for size in range(min_length, min(len(row), max_length or len(row)) + 1):
            for items in combinations(sorted(row), size):
                utility[items] += sum(row[item] for item in items)
                support[items] += 1

    def is_closed(items):
        return set.intersection(*(set(row) for row in rows if row.keys() >= set(items))) == set(items)

    answer = [
        items
        for items in support
        if (min_utility is None or utility[items] >= min_utility)
        and support[items] >= min_support
        and set(include) <= set(items)
        and (not closed or is_closed(items))
    ]
    if maximal:
        kept = []
        for items in sorted(answer, key=len, reverse=True):
            if not any(set(items) < other for other in kept):
                kept.append(set(items))
        answer = [tuple(sorted(items)) for items in kept]
    answer.sort(key=lambda items: (-utility[items], len(items), items))
    return [(items, utility[items], support[items]) for items in answer[:top]]
