"""The itemsets that `mine` must give."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def ancestors(item, parents):
    return [parents[item], *ancestors(parents[item], parents)] if item in parents else []


def with_categories(row, parents):
    """A category is in a row if one of its descendants is, and is worth their sum."""
    whole = dict(row)
    for item, utility in row.items():
        for category in ancestors(item, parents):
            whole[category] = whole.get(category, 0) + utility
    return whole


def bond(items, rows):
    return Fraction(
        sum(row.keys() >= set(items) for row in rows), sum(not row.keys().isdisjoint(items) for row in rows)
    )


def all_confidence(items, rows):
    return Fraction(sum(row.keys() >= set(items) for row in rows), max(sum(i in row for row in rows) for i in items))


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
    min_bond=None,
    min_all_confidence=None,
    average=False,
    parents=None,
):
    """The answer for `rows`, a list of {item: utility}, as (items, utility, support) in the documented order.

    `parents` is a taxonomy, as {child: parent}.
    """
    if length is not None:
        min_length = max_length = length
    if min_share is not None:
        min_utility = Fraction(str(min_share)) * Fraction(sum(u for row in rows for u in row.values() if u > 0))
    min_utility = None if min_utility is None else Fraction(min_utility)
    parents = parents or {}
    rows = [{item: u for item, u in with_categories(row, parents).items() if item not in exclude} for row in rows]

    utility, support = Counter(), Counter()
    for row in rows:
        for size in range(min_length, min(len(row), max_length or len(row)) + 1):
            for items in combinations(sorted(row), size):
                utility[items] += sum(row[item] for item in items)
                support[items] += 1

    def worth(items):
        return Fraction(utility[items]) / len(items) if average else utility[items]

    def is_closed(items):
        return set.intersection(*(set(row) for row in rows if row.keys() >= set(items))) == set(items)

    answer = [
        items
        for items in support
        if (min_utility is None or worth(items) >= min_utility)
        and support[items] >= min_support
        and set(include) <= set(items)
        and not (parents and any(category in items for item in items for category in ancestors(item, parents)))
        and (min_bond is None or bond(items, rows) >= Fraction(str(min_bond)))
        and (min_all_confidence is None or all_confidence(items, rows) >= Fraction(str(min_all_confidence)))
        and (not closed or is_closed(items))
    ]
    if maximal:
        kept = []
        for items in sorted(answer, key=len, reverse=True):
            if not any(set(items) < other for other in kept):
                kept.append(set(items))
        answer = [tuple(sorted(items)) for items in kept]
    answer.sort(key=lambda items: (-worth(items), len(items), items))
    return [(items, utility[items], support[items]) for items in answer[:top]]
