"""The measures as the columns of a result."""

from dataclasses import replace

import numpy as np

from lucrum.core.arrays import Floats, Ints, ItemsetArrays, code_type
from lucrum.core.catalog import Catalog
from lucrum.core.dataset import Dataset
from lucrum.core.flat_table import Column, FlatTable, itemset_table
from lucrum.machine import all_cores
from lucrum.measures.chance import count_data, excess_of, to_12_digits
from lucrum.measures.measuring import Evidence, Measures, numbered
from lucrum.measures.ranking import Ranking
from lucrum.measures.steps import ONE_THREAD
from lucrum.search.scheduler import Scheduler


def measure_columns(found: ItemsetArrays, dataset: Dataset, scheduler: Scheduler | None = None) -> dict[str, Column]:
    """What `explain()` adds: `parts`, `lift`, `log10_lift`, and the other measures of `bundles`."""
    return _score(found.offsets, found.items, dataset, scheduler or ONE_THREAD._replace(threads=all_cores()))[1]


def score_table(offsets: Ints, codes: Ints, catalog: Catalog, dataset: Dataset, scheduler: Scheduler) -> FlatTable:
    """The columns of `score`. The catalog is the data's, perhaps with unknown items at its end."""
    measures, columns = _score(offsets, codes, dataset, scheduler)
    table = replace(_itemset_table(offsets, codes, measures, dataset), catalog=catalog)
    del columns["log10_lift"]
    lift = columns.pop("lift")
    return table.with_columns(**columns, lift=lift)


def bundle_table(ranking: Ranking, dataset: Dataset) -> FlatTable:
    """The columns of `bundles`."""
    offsets, codes, measures, _ = ranking
    table = _itemset_table(offsets, codes.astype(code_type(len(dataset.catalog))), measures, dataset)
    return table.with_columns(**_bundle_columns(offsets, measures, dataset.decimals))


def rule_table(ranking: Ranking, dataset: Dataset) -> FlatTable:
    """The columns of `rules`."""
    offsets, codes, measures, _ = ranking
    codes, last, supports = codes.astype(code_type(len(dataset.catalog))), offsets[1:] - 1, measures.supports
    antecedent = Column(np.delete(codes, last), "id", (offsets - np.arange(len(offsets)),))
    columns = {
        "antecedent": antecedent,
        "consequent": Column(codes[last], "id"),
        "utility": Column(_utilities(offsets, measures), "amount"),
        "support": Column(supports),
        "confidence": Column(supports / measures.others[last], "fraction"),
        "missing": Column(measures.others[last] - supports),
        **_beyond_columns(measures.parts[last], measures, measures.splits[last], dataset.decimals),
    }
    if dataset.catalog.has_labels:
        columns["antecedent_labels"] = antecedent._replace(kind="label")
        columns["consequent_label"] = columns["consequent"]._replace(kind="label")
    return FlatTable(columns, dataset.catalog, dataset.decimals)


def _score(offsets: Ints, codes: Ints, dataset: Dataset, scheduler: Scheduler) -> tuple[Measures, dict[str, Column]]:
    distinct, lists = numbered(offsets, codes)
    evidence = Evidence(dataset, count_data(dataset), distinct, scheduler)
    measures = evidence.measure(lists)
    columns = _bundle_columns(offsets, measures, dataset.decimals)
    # Logarithms, because the chance of a thousand items meeting is too small for a float.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        shares = np.log10(evidence.supports() / dataset.row_count)[lists.items]
        log_lift = np.log10(measures.supports / dataset.row_count) - np.add.reduceat(shares, offsets[:-1])
        lift = Column(to_12_digits(10.0**log_lift))
    return measures, {"parts": columns.pop("parts"), "lift": lift, "log10_lift": Column(log_lift), **columns}


def _utilities(offsets: Ints, measures: Measures) -> Ints:
    return np.add.reduceat(measures.parts, offsets[:-1])


def _itemset_table(offsets: Ints, codes: Ints, measures: Measures, dataset: Dataset) -> FlatTable:
    return itemset_table(ItemsetArrays(offsets, codes, _utilities(offsets, measures), measures.supports), dataset)


def _bundle_columns(offsets: Ints, measures: Measures, decimals: int) -> dict[str, Column]:
    utilities = _utilities(offsets, measures)
    add_ons = utilities - np.maximum.reduceat(measures.parts, offsets[:-1])
    return {
        "parts": Column(measures.parts, "amount", (offsets,)),
        **_beyond_columns(add_ons, measures, measures.expected, decimals),
        "rest_of_basket": Column(measures.baskets - utilities, "amount"),
    }


def _beyond_columns(add_ons: Ints, measures: Measures, expected: Floats, decimals: int) -> dict[str, Column]:
    with np.errstate(invalid="ignore"):  # 0 / 0 is null
        affinities, buyer_shares = measures.supports / expected, measures.best / measures.positive
    # It is rounded in the rows' units first, as it was for the order.
    excess = to_12_digits(excess_of(add_ons, measures.supports, expected))
    return {
        "affinity": Column(to_12_digits(affinities)),
        "add_on": Column(add_ons, "amount"),
        "excess": Column(to_12_digits(excess / 10.0**decimals) if decimals else excess),
        "buyers": Column(measures.buyers),
        "buyer_share": Column(buyer_shares, "fraction"),
    }
