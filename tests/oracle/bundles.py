"""What `score`, `bundles` and `rules` must give, in exact fractions. A row is a dict from item to utility."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations


class Shop:
    def __init__(self, rows, customers=None):
        self.rows = rows
        self.buyers = [("row", n) if who is None else who for n, who in enumerate(customers or [None] * len(rows))]
        self.bands = [(len(row) ** 2).bit_length() for row in rows]
        self.sizes = Counter(self.bands)
        self.items = sorted({item for row in rows for item in row})
        self.holders, self.by_band, self.beyond = cache(self._holders), cache(self._by_band), cache(self._beyond)
        self.expected = cache(self._expected)

    def _holders(self, items):
        before = self.holders(items[:-1]) if items[1:] else range(len(self.rows))
        return [n for n in before if items[-1] in self.rows[n]]

    def _by_band(self, items):
        return Counter(self.bands[n] for n in self.holders(items))

    def split(self, items, one):
        ours, theirs = self.by_band(one), self.by_band(tuple(item for item in items if item not in one))
        return sum(Fraction(ours[band] * theirs[band], size) for band, size in self.sizes.items())

    def _expected(self, items):
        return max(self.split(items, one) for size in range(1, len(items)) for one in combinations(items, size))

    def _beyond(self, items):
        support, k = len(self.holders(items)), len(items)
        if not support or support <= (expected := self.expected(items)):
            return False
        hurdle = math.log(20 * math.comb(len(self.items), k)) + (k - 1) * math.log(2)
        return support * math.log(support / expected) - support + expected >= hurdle

    def score(self, items):
        items = tuple(sorted(set(items)))
        holders, spent = self.holders(items), defaultdict(int)
        parts = [sum(self.rows[n][item] for n in holders) for item in items]
        for n in holders:
            spent[self.buyers[n]] += sum(self.rows[n][item] for item in items)
        positive = [amount for amount in spent.values() if amount > 0]
        support, add_on, expected = len(holders), sum(parts) - max(parts), None
        if 2 <= len(items) <= 6:
            expected = self.expected(items)
        by_chance = math.prod(Fraction(len(self.holders((item,))), len(self.rows)) for item in items) * len(self.rows)
        return {
            "items": list(items),
            "utility": sum(parts),
            "support": support,
            "parts": parts,
            "affinity": support / expected if expected else None,
            "add_on": add_on,
            "excess": None if expected is None else add_on * (1 - expected / support) if support else 0,
            "buyers": len(spent),
            "buyer_share": Fraction(max(positive), sum(positive)) if positive else None,
            "rest_of_basket": sum(sum(self.rows[n].values()) for n in holders) - sum(parts),
            "lift": support / by_chance if by_chance else None,
        }

    def sound(self, max_length, min_support, max_buyer_share, exclude):
        allowed = [sorted(row.keys() - set(exclude)) for row in self.rows]
        for length in range(2, max_length + 1):
            for items in {items for row in allowed for items in combinations(row, length)}:
                if all(self.beyond(some) for size in range(2, length + 1) for some in combinations(items, size)):
                    row = self.score(items)
                    share = row["buyer_share"]
                    if row["support"] >= min_support and share is not None and share <= Fraction(str(max_buyer_share)):
                        yield row

    def bundles(
        self,
        top=20,
        min_length=2,
        max_length=3,
        min_support=5,
        max_buyer_share=0.25,
        include=(),
        exclude=(),
        overlap=False,
    ):
        rows = [
            {name: value for name, value in row.items() if name != "lift"}
            for row in self.sound(max_length, min_support, max_buyer_share, exclude)
            if row["excess"] > 0 and len(row["items"]) >= min_length and set(include) <= set(row["items"])
        ]
        kept, used = [], set()
        for row in sorted(rows, key=lambda row: (-_digits(row["excess"]), len(row["items"]), row["items"])):
            if overlap or not used & set(row["items"]):
                kept.append(row)
                used |= set(row["items"]) - set(include)
        return kept[:top]

    def rules(
        self, given=None, top=20, max_length=3, min_support=5, max_buyer_share=0.25, min_confidence=0, exclude=()
    ):
        rules = []
        for row in self.sound(max_length, min_support, max_buyer_share, exclude):
            items, support = tuple(row["items"]), row["support"]
            for consequent, part in zip(items, row["parts"], strict=True):
                antecedent = tuple(item for item in items if item != consequent)
                affinity, had = support / self.split(items, antecedent), len(self.holders(antecedent))
                rule = {name: row[name] for name in ("utility", "support", "buyers", "buyer_share")} | {
                    "antecedent": list(antecedent),
                    "consequent": consequent,
                    "confidence": Fraction(support, had),
                    "missing": had - support,
                    "affinity": affinity,
                    "add_on": part,
                    "excess": part * (1 - 1 / affinity),
                }
                fits = given is None or (set(antecedent) <= set(given) and consequent not in given)
                if fits and rule["excess"] > 0 and rule["confidence"] >= Fraction(str(min_confidence)):
                    rules.append(rule)
        rules.sort(key=lambda r: (-_digits(r["excess"]), len(r["antecedent"]), r["antecedent"], r["consequent"]))
        if given is not None:
            rules = [r for n, r in enumerate(rules) if all(r["consequent"] != e["consequent"] for e in rules[:n])]
        return rules[:top]


def _digits(excess):
    """Excesses that agree in 12 significant digits tie."""
    return float(f"{float(excess):.11e}")
