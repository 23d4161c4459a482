"""Containers' limits, and forked processes."""

import os
import subprocess
import sys

import pytest

from lucrum import machine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_PROCESS", tmp_path / "proc/self")
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", tmp_path)

    def write(groups, files):
        usual = {"proc/self/status": "VmSize: 1 kB\nVmData: 1 kB", "proc/meminfo": "MemAvailable: 8 kB"}
        for name, text in (usual | {"proc/self/cgroup": groups} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/pod/job", {"pod/cpu.max": "50000 100000", "pod/job/cpu.max": "400000 100000"}, 1),
        ("3:cpu,cpuacct:/hidden", {"cpu,cpuacct/cpu.cfs_quota_us": "300", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
    ],
)
def test_cpu_quota(system, groups, files, cores):
    system(groups, files)
    assert machine.cpu_quota.__wrapped__() == cores


@pytest.mark.parametrize(
    ("groups", "files", "free"),
    [
        ("0::/", {"memory.max": "max"}, 8192),
        ("0::/job", {"job/memory.max": "3000", "job/memory.stat": "anon 1000\nfile 1900"}, 2000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "3000", "memory/memory.stat": "total_rss 500"}, 2500),
    ],
)
def test_free_memory(system, groups, files, free):
    system(groups, files)
    assert machine.free_memory() == free


FORK = """
import multiprocessing, lucrum, polars
def job(_):
    try:
        return len(lucrum.mine([{"a": 1, "b": 2}]).to_polars())
    except lucrum.LucrumError as error:
        return str(error)
for _ in range(2):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.map_async(job, [0]).get(300)[0])
    job(0)
"""


@pytest.mark.slow
def test_a_forked_process_works_or_is_told_to_spawn():
    fresh, after_use = subprocess.check_output([sys.executable, "-c", FORK], text=True).splitlines()
    assert fresh == "3"
    assert "spawn" in after_use


@pytest.mark.parametrize(("limit", "setting"), [(2**34, "retain:false"), (-1, "None")])
def test_under_a_ulimit_a_program_has_polars_unmap_freed_memory(limit, setting):
    script = (
        f"import os, resource, sys; resource.setrlimit(resource.RLIMIT_DATA, ({limit}, -1));"
        "import lucrum; lucrum.read; assert 'polars' not in sys.modules; print(os.environ.get('_RJEM_MALLOC_CONF'))"
    )
    environment = {name: value for name, value in os.environ.items() if name != "_RJEM_MALLOC_CONF"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == setting
