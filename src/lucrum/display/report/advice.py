"""What to do about the leading rows of an answer, and the evidence for it, in a merchandiser's words."""

from decimal import Decimal
from typing import NamedTuple

from lucrum.core.answer import Answer
from lucrum.core.text import counted, first_few
from lucrum.display.figures import isolated, money, percent, ratio
from lucrum.display.report.charts import Scale
from lucrum.display.report.entries import Entry, Item

_LEADS = {
    "bundles": "Shelve, show or price these items together. Each bundle is bought more often than chance would have "
    "it, and they are ranked by what that difference earned. It is no promise of what a promotion will do, so try "
    "one out first.",
    "rules": "Make these offers at the till or in the online basket. They are ranked by what the offered item earned "
    "beyond chance. That is no promise of what an offer will do, so try one out first.",
    "mine": "This list goes by money alone, so best-sellers and large orders come first, whether or not their items "
    "belong together. Before you act on a row, see that it has no caution.",
    "score": "Keep what holds up on this data, and look again at whatever has a caution.",
    "sequences": "These purchases follow each other, on different days. Time an offer of the later one to customers "
    "who made the earlier. They go by money alone, and are not compared with chance.",
}

_LEAST_ADD_ON = Decimal("0.15")  # of the utility; with less, the companions only ride along

_AGAINST = {
    "absent": "Drop it: nobody bought this",
    "few": "Too few purchases to act on",
    "loss": "Find out why it loses money",
    "one buyer": "See who buys it before you act",
    "chance": "Do not count on it: it could be chance",
}


class Advice(NamedTuple):
    """A card at the top of the report."""

    entry: Entry
    tag: str  # its rank, or its group
    action: str
    evidence: str
    items: list[Item]  # the last may stand for several
    scale: Scale


def lead(answer: Answer, entries: list[Entry], common: list[tuple[Item, int]]) -> str:
    """What to do with the whole list. `common` has the items that are in most rows, with their counts."""
    doubted = sum(entry.caution is not None for entry in entries)
    sentences = [_LEADS[answer.verb]]
    if all(len(entry.items) == 1 for entry in entries) and answer.verb == "mine":
        sentences = ["These items earn the most, each on its own. Keep them in stock and easy to find."]
    if doubted and len(entries) > 1:
        sentences.append(
            f"{doubted:,} of the {len(entries):,} rows here {'has' if doubted == 1 else 'have'} a caution."
        )
    asked_for = answer.verb == "score" or answer.query.include or getattr(answer.query, "given", None)
    for item, count in [] if asked_for else common[:1]:
        if 2 * count > len(entries):
            sentences.append(f"{count:,} rows hold {_names([item])}: if that is no news, ask for a list without it.")
    if answer.verb == "mine" and any(len(entry.items) > 1 and entry.caution for entry in entries):
        sentences.append("A report of bundles lists only the items that truly sell together.")
    return " ".join(sentences)


def advise(entry: Entry, verb: str, tag: str) -> Advice:
    """The card of one row."""
    items = entry.leading
    if entry.others:
        parts = [item.part for item in entry.others if item.part is not None]
        items = [*items, Item(counted(len(entry.others), "more item"), part=sum(parts) if parts else None)]
    scale = Scale.from_zero([entry.figures["utility"], *(item.part for item in items)])
    evidence = {"rules": _rule_evidence, "sequences": _sequence_evidence}.get(verb, _itemset_evidence)(entry)
    return Advice(entry, tag, _action(entry, verb), evidence, items, scale)


def _action(entry: Entry, verb: str) -> str:
    if entry.figures["doubt"]:
        return _AGAINST[entry.figures["doubt"]]
    if len(entry.steps) > 1:
        *earlier, last = entry.steps
        again = all(any(item in step for step in earlier) for item in last)
        before = _names(list(dict.fromkeys(item for step in earlier for item in step)))
        if again:
            return f"Remind customers to buy {_names(last)} again"
        return f"{'With' if verb == 'rules' else 'After'} {before}, offer {_names(last)}"
    if len(entry.items) == 1:
        return "Keep it in stock"
    if verb == "sequences":
        return "Bought on one day"
    if entry.figures["affinity"] is None:
        return "Too many items for one offer"
    if verb == "score":
        return "It holds up, but is falling" if entry.history and entry.history.drift < -1 else "It holds up: keep it"
    if verb == "mine" and entry.figures["add_on"] < entry.figures["utility"] * _LEAST_ADD_ON:
        return "Little to gain: one item earns nearly all"
    return f"Offer {_names(entry.items[1:])} with {_names(entry.items[:1])}"


def _itemset_evidence(entry: Entry) -> str:
    row = entry.figures
    if not row["support"]:
        return "No order holds it." if len(entry.items) == 1 else "No order holds all of these."
    bought = "Bought together" if len(entry.items) > 1 else "Bought"
    sentences = [f"{bought} in {counted(row['support'], 'order')}{_by(entry)}{_chance(entry)}."]
    if row["affinity"] is not None and not row["doubt"] and row["excess"] > 0:
        sentences.append(f"The {'second item' if len(entry.items) == 2 else 'other items'} {_added(entry)}.")
    if row["utility"] < 0 < row["rest_of_basket"]:
        sentences.append(f"The rest of those orders earned {money(row['rest_of_basket'])}.")
    return " ".join(sentences)


def _rule_evidence(entry: Entry) -> str:
    row = entry.figures
    return (
        f"Of {counted(row['support'] + row['missing'], 'order')} with {_names(entry.steps[0])}, "
        f"{percent(row['confidence'])} also had the offer{_chance(entry)}. "
        f"It {_added(entry)}. "
        f"{counted(row['missing'], 'order')} went without it."
    )


def _sequence_evidence(entry: Entry) -> str:
    row, order = entry.figures, ", in this order" * (len(entry.steps) > 1)
    return f"{counted(row['support'], 'customer')} bought this{order}. It earned {money(row['utility'])}."


def _added(entry: Entry) -> str:
    return f"added {money(entry.figures['add_on'])}, of which {money(entry.figures['excess'])} is beyond chance"


def _by(entry: Entry) -> str:
    return f" by {counted(entry.figures['buyers'], 'customer')}" if "buyers" in entry.figures else ""


def _chance(entry: Entry) -> str:
    affinity = entry.figures["affinity"]
    return "" if affinity is None else f", {ratio(affinity)} times as often as chance would have it"


def _names(items: list[Item]) -> str:
    return first_few([isolated(item.name) for item in items], 3, "more item")
