"""Numbering keys in order of first appearance."""

import numpy as np
import pytest

from lucrum.core.numbering import Numbering


@pytest.mark.parametrize("spread", [5, 30_000, 2**63 - 1])
def test_keys_are_numbered_as_a_dictionary_would(spread):
    rng, numbering, expected = np.random.default_rng(spread), Numbering(), {}
    for size in (0, 7, 20_000, 20_000):
        keys = rng.integers(-spread - 1, spread, size, endpoint=True)
        assert numbering.add(keys).tolist() == [expected.setdefault(key, len(expected)) for key in keys.tolist()]
    assert numbering.keys.tolist() == list(expected)
