"""Seeded sequences and queries for the property tests."""

from oracle.sequences import length_of

UTILITIES = [
    lambda rng: rng.randint(1, 30),
    lambda rng: rng.choice([0, 0, 1, 2]),
    lambda rng: rng.randint(-15, 25),
    lambda rng: rng.randint(-9, 1),
    lambda rng: rng.choice([1, 1, 2, 3, 500]),
]


def random_sequences(rng):
    """Lists of `{item: utility}` events, short enough for brute force. Few items, so that they come again."""
    utility, widest = rng.choice(UTILITIES), rng.choice([1, 2, 4])
    items = rng.sample(range(1, 200), rng.choice([1, 2, 3, 5, 12]))
    sequences = []
    for _ in range(rng.choice([1, 2, 4, 9])):
        events, room = [], rng.randint(1, 8)
        while room:
            size = min(rng.randint(1, widest), len(items), room)
            events.append({item: utility(rng) for item in rng.sample(items, size)})
            room -= size
        sequences.append(events)
    sequences += rng.choices(sequences, k=rng.choice([0, 0, 2]))
    if rng.random() < 0.2:  # as close to 64 bits as is allowed
        total = sum(abs(value) for events in sequences for event in events for value in event.values())
        factor = (2**63 - 2) // max(total, 1)
        return [[{item: value * factor for item, value in event.items()} for event in events] for events in sequences]
    return sequences


def random_query(rng, patterns):
    """Any combination of the options. The limits are those of patterns that exist, as they are inclusive."""
    some = rng.choice(patterns)
    choices = {
        "min_utility": (0.6, rng.choice(patterns[: rng.choice([3, 20, len(patterns)])])[1]),
        "top": (0.45, rng.choice([1, 2, 3, 10, 100])),
        "min_length": (0.25, rng.randint(1, length_of(some[0]))),
        "max_length": (0.5, length_of(some[0]) + rng.choice([0, 0, 1])),
        "min_events": (0.3, rng.randint(1, len(some[0]))),
        "min_support": (0.25, rng.randint(1, 3)),
        "exclude": (0.15, [rng.choice(patterns)[0][0][0]]),
    }
    return {name: value for name, (chance, value) in choices.items() if rng.random() < chance}


def as_spmf(sequences):
    def event_text(event):
        return "".join(f"{item}[{value}] " for item, value in event.items()) + "-1 "

    return "".join(f"{''.join(map(event_text, events))}-2 SUtility:0\n" for events in sequences)
