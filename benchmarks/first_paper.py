"""Figures 3 and 4 of "An Algorithm for Mining Fixed-Length High Utility Itemsets"."""

from functools import partial

import lucrum
from benchmarks.bench import Bench, seconds, table, timed, warm_up

# The Complete Journey stands in for the paper's Chainstore.
LENGTHS = {"journey": (2, 3), "retail": (2, 3), "pumsb": (4, 6), "connect": (4, 6), "mushroom": (4, 6), "chess": (4, 6)}
STEPS = (1, 1.2, 1.4, 1.7, 2)
FEWEST_AT_LOWEST = 50_000


def run(bench: Bench) -> None:
    warm_up()
    counts, times, rows = bench.panels(2, 3), bench.panels(2, 3), []
    for (name, lengths), count_panel, time_panel in zip(LENGTHS.items(), counts, times, strict=True):
        data = lucrum.read(bench.file(name))
        lowest = lucrum.mine(data, length=lengths[0], top=FEWEST_AT_LOWEST)[-1].share
        shares = [lowest * step for step in STEPS]
        percents = [100 * share for share in shares]
        for length in lengths:
            found = [lucrum.count(data, length=length, min_share=share) for share in shares]
            taken = [timed(partial(lucrum.mine, data, length=length, min_share=share)) for share in shares]
            count_panel.semilogy(percents, found, "o-", label=f"length {length}")
            time_panel.semilogy(percents, taken, "o-", label=f"length {length}")
            span = f"{percents[0]:.2g}% to {percents[-1]:.2g}%"
            rows.append([name, length, span, f"{found[0]:,} to {found[-1]:,}", seconds(taken[0]), seconds(taken[-1])])
        count_panel.set(title=name, xlabel="threshold, % of all utility", ylabel="itemsets")
        time_panel.set(title=name, xlabel="threshold, % of all utility", ylabel="seconds")
        for panel in (count_panel, time_panel):
            panel.locator_params(axis="x", nbins=4)
    bench.save(counts, "fixed-length-itemsets")
    bench.save(times, "fixed-length-time")
    table(["Data", "Length", "Thresholds", "Itemsets", "Time at the lowest", "At the highest"], rows)
