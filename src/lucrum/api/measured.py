"""What `bundles`, `rules` and `score` give."""

from decimal import Decimal
from typing import NamedTuple

from lucrum.api.result import Result


class Bundle(NamedTuple):
    """One row of `Bundles` or `Scores`. It also has `group`, if the data has groups."""

    items: tuple[int | str, ...]
    utility: int | Decimal
    support: int
    length: int
    share: float | None  # None if the data has no gains
    labels: tuple[str, ...] | None = None
    parts: tuple[int | Decimal, ...] = ()
    affinity: float | None = None
    add_on: int | Decimal = 0
    excess: float | None = None
    buyers: int = 0
    buyer_share: float | None = None
    rest_of_basket: int | Decimal = 0
    lift: float | None = None  # only in `Scores`


class Bundles(Result[Bundle]):
    """What `bundles` gives: itemsets by falling excess, then shorter first, then by their ids.

    After the columns of `mine` come:

    - `parts`: each item's part of the utility.
    - `affinity`: how many times more often the items meet than by chance, in transactions of the same size.
    - `add_on`: the utility less the largest part.
    - `excess`: `add_on * (1 - 1 / affinity)`, what the companions of the lead item earn beyond chance.
    - `buyers`: the different customers. A transaction with none counts as one.
    - `buyer_share`: the best buyer's share of the utility.
    - `rest_of_basket`: what the other items of its transactions earn.
    """

    row_type = Bundle


class Scores(Result[Bundle]):
    """What `score` gives: the given itemsets in their order, with the columns of `Bundles` and `lift`."""

    row_type = Bundle


class Rule(NamedTuple):
    """One row of `Rules`. It also has `group`, if the data has groups."""

    antecedent: tuple[int | str, ...]
    consequent: int | str
    utility: int | Decimal
    support: int
    confidence: float
    missing: int
    affinity: float
    add_on: int | Decimal
    excess: float
    buyers: int
    buyer_share: float
    antecedent_labels: tuple[str, ...] | None = None
    consequent_label: str | None = None


class Rules(Result[Rule]):
    """What `rules` gives: rules by falling excess, then shorter antecedent first, then by their ids.

    - `antecedent` and `consequent`: with these items, offer that one. `antecedent_labels` and `consequent_label` name
      them, if the data has labels.
    - `utility`, `support`, `buyers` and `buyer_share`: of all these items together, as in `Bundles`.
    - `confidence`: the share of the transactions with the antecedent that have the consequent. `missing` counts those
      that do not.
    - `affinity`: how many times more often the two sides meet than by chance, in transactions of the same size.
    - `add_on`: the consequent's part of the utility.
    - `excess`: `add_on * (1 - 1 / affinity)`.
    """

    row_type = Rule
