"""Kernels in processes of their own: the cache, and bounds checks."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent
MINE = "import lucrum; print(lucrum.count([{1: 2, 2: 3}, {1: 1}], min_utility=3))"
GENERATE = "import lucrum; print(len(lucrum.generate(transactions=5)))"


def python(*arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_a_second_process_loads_the_cache(tmp_path):
    first, second = (python("-c", MINE, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stdout == second.stdout == "3\n"
    assert first.stderr.count("compiling") == 1
    assert second.stderr == ""


def test_processes_never_share_a_name_for_compiled_code(tmp_path):
    """As if two had compiled at once, each unaware of the other's entry in the index."""
    python("-c", GENERATE, NUMBA_CACHE_DIR=str(tmp_path))
    alone = len(list(tmp_path.rglob("*.nbc*")))
    for index in tmp_path.rglob("*.nbi"):
        index.unlink()
    python("-c", GENERATE, NUMBA_CACHE_DIR=str(tmp_path))
    assert len(list(tmp_path.rglob("*.nbc*"))) == 2 * alone > 0


def test_no_writable_cache_folder(tmp_path):
    (tmp_path / "file").touch()
    done = python("-c", GENERATE, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert done.stdout == "5\n"
    assert "set NUMBA_CACHE_DIR" in done.stderr


def test_the_engines_stay_within_their_arrays():
    chosen = ["-q", "-p", "no:cacheprovider", str(TESTS / "test_contract.py"), "-k", "not hybrid and not auto"]
    assert "passed" in python("-m", "pytest", *chosen, NUMBA_BOUNDSCHECK="1").stdout
