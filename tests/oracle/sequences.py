"""Sequential patterns by brute force: every subset of a sequence's items is an occurrence of some pattern."""

from collections import defaultdict
from itertools import combinations, product


def occurrences(sequence):
    """Each pattern in a list of `{item: utility}` events, with the utility of one occurrence. Patterns repeat."""
    choices = [
        [subset for size in range(len(event) + 1) for subset in combinations(sorted(event), size)] for event in sequence
    ]
    for chosen in product(*choices):
        if pattern := tuple(subset for subset in chosen if subset):
            yield pattern, sum(event[item] for event, subset in zip(sequence, chosen, strict=True) for item in subset)


def all_patterns(sequences):
    """The (events, utility, support) of every pattern that occurs, in the documented order."""
    values = defaultdict(list)
    for sequence in sequences:
        best = {}
        for pattern, utility in occurrences(sequence):
            best[pattern] = max(utility, best.get(pattern, utility))
        for pattern, utility in best.items():
            values[pattern].append(utility)
    found = [(pattern, sum(each), len(each)) for pattern, each in values.items()]
    return sorted(found, key=lambda row: (-row[1], length_of(row[0]), row[0]))


def length_of(pattern):
    return sum(map(len, pattern))


def select(
    patterns, *, min_utility=None, top=None, min_length=1, max_length=None, min_events=1, min_support=1, exclude=()
):
    """Those of `all_patterns` that meet a query."""
    return [
        (pattern, utility, support)
        for pattern, utility, support in patterns
        if (min_utility is None or utility >= min_utility)
        and min_length <= length_of(pattern) <= (max_length or length_of(pattern))
        and len(pattern) >= min_events
        and support >= min_support
        and not any(item in exclude for event in pattern for item in event)
    ][:top]


def from_purchases(purchases):
    """The sequences of (customer, day, item, utility) lines. Those without a customer or a day are left out."""
    customers = defaultdict(lambda: defaultdict(lambda: defaultdict(int)))
    for customer, day, item, utility in purchases:
        if customer is not None and day is not None:
            customers[customer][day][item] += utility
    return [[days[day] for day in sorted(days)] for days in customers.values()]
