"""Calling kernels, and in processes of their own: compiling, the cache and bounds checks."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sample_kernels import Pair, dot, element

from lucrum.jit import calling

TESTS = Path(__file__).parent
PRELUDE = """
import sys, numpy as np
from sample_kernels import *
values = np.arange(10, 16)
"""
CALL = "print(element(values, 1), 'numba' in sys.modules)"


@pytest.fixture
def start(tmp_path):
    shutil.copy(TESTS / "sample_kernels.py", tmp_path)

    def start(code=CALL, **settings):
        path = os.pathsep.join([str(tmp_path), *sys.path])
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": path} | settings
        command, pipe = [sys.executable, "-B", "-c", PRELUDE + code], subprocess.PIPE
        return subprocess.Popen(command, env=settings, stdout=pipe, stderr=pipe, text=True, start_new_session=True)

    return start


def finish(process):
    """What it printed, and whether it compiled."""
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out.strip(), "compiling" in err


@pytest.mark.parametrize("kind", [np.uint16, np.uint32])
def test_arguments_and_results_pass_both_ways(kind):
    products = np.empty(2)
    assert dot(Pair(np.array([1, 2], kind), np.array([3, 4], kind), 0.5), True, products) == (-5.5, 2, True)
    assert products.tolist() == [1.5, 4.0]


@pytest.mark.parametrize(
    "arguments",
    [
        (np.arange(8)[::2], 0),
        (np.arange(8).reshape(2, 4), 0),
        (np.arange(8, dtype=np.int32), 0),
        (np.arange(8, dtype=">i8"), 0),
        ([1, 2], 0),
        (None, 0),
        (np.arange(8), 0.5),
        (np.arange(8), 2**63),
        (np.arange(8),),
    ],
)
def test_a_wrong_argument_is_an_exception(arguments):
    with pytest.raises(TypeError, match=r"sample_kernels\.element"):
        element(*arguments)


def test_codes_have_one_type_in_a_call():
    with pytest.raises(TypeError, match="right is uint32"):
        dot(Pair(np.ones(1, np.uint16), np.ones(1, np.uint32), 1.0), False, np.empty(1))


@pytest.mark.skipif(len(calling.shipped_targets()) == 1, reason="this architecture has one level")
@pytest.mark.parametrize("lacking", [None, "avx2", "bmi2", "fma", "lzcnt", "movbe"])
def test_avx2_code_needs_every_feature_of_its_level(lacking, monkeypatch):
    features = {name: name != lacking for name in calling.llvm.get_host_cpu_features()}
    monkeypatch.setattr(calling.llvm, "get_host_cpu_features", lambda: features)
    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    assert calling.host_target.__wrapped__().cpu == ("x86-64" if lacking else "x86-64-v3")


@pytest.mark.slow
def test_two_first_runs_compile_once_and_damage_is_mended(start, tmp_path):
    assert sorted(map(finish, [start(), start()])) == [("22 False", False), ("22 False", True)]
    assert finish(start()) == ("22 False", False)
    [file] = tmp_path.rglob("element_*")
    stored = file.read_bytes()
    for damaged in (stored[:200], stored[:-1] + b"?"):
        file.write_bytes(damaged)
        assert finish(start()) == ("22 False", True)
    assert finish(start()) == ("22 False", False)


@pytest.mark.slow
def test_an_edit_is_compiled(start, tmp_path):
    source = tmp_path / "sample_kernels.py"
    assert finish(start()) == ("22 False", True)
    source.write_text(source.read_text().replace("FACTOR * value", "FACTOR + value"))
    assert finish(start()) == ("13 False", True)


@pytest.mark.slow
def test_no_writable_cache_folder(start, tmp_path):
    (tmp_path / "cache").touch()
    out, err = start("print(element(values, 1), sum_four(values, 0))").communicate()
    assert out == "22 46\n"
    assert err.count("NUMBA_CACHE_DIR") == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process group")
def test_ctrl_c_ends_the_compilers(start):
    process = start()
    assert "compiling" in process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate()[1]
    assert finish(start())[0] == "22 False"


@pytest.mark.slow
def test_bounds_checks_refuse_what_a_bare_pointer_would_follow(start):
    code = """
for function, last in [(element, 5), (sum_four, 2), (clear, 5)]:
    for index in (-1, 0, last, last + 1):
        try:
            print(function(values, index))
        except IndexError:
            print("refused")
"""
    printed = finish(start(code, NUMBA_BOUNDSCHECK="1"))[0].split()
    assert printed == [
        word for results in ("20 30", "46 54", "None None") for word in f"refused {results} refused".split()
    ]
