"""A real cluster of worker processes, on loopback, gives the answers of one machine."""

import _thread
import gzip
import os
import random
import signal
import socket
import threading
import time

import pandas as pd
import polars as pl
import pytest
from oracle.itemsets import brute_force
from polars.testing import assert_frame_equal
from random_cases import ALGORITHMS, mined, random_method, random_query, random_rows

import lucrum
from lucrum.cli import run
from lucrum.cluster import dask_backend, loading
from lucrum.core import rows as rows_module
from lucrum.io.options import ReadOptions
from lucrum.io.tables import delimited, open_table
from lucrum.io.tables.table import Share

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(rows_module, "_CHUNK_CELLS", 100)
    monkeypatch.setattr(loading, "_SPMF_BYTES_A_TASK", 2000)
    monkeypatch.setattr(loading, "_LINES_A_PARTITION", 200)
    monkeypatch.setattr(loading, "_PARQUET_BYTES_A_TASK", 1000)


@pytest.fixture(params=["copied", "shuffled", "pruned and shuffled"])
def sharing(request, monkeypatch):
    """The ways in which rows get to their shards."""
    if request.param != "copied":
        monkeypatch.setattr(dask_backend, "_FEWEST_SHUFFLED_CELLS", 0)
        monkeypatch.setattr(dask_backend, "_CELLS_A_TALLY", 10**9 if request.param == "shuffled" else 0)


def sales_lines():
    rng = random.Random(7)
    lines = [(rng.randrange(150), f"p{rng.randrange(25)}", rng.randint(-200, 900) / 100) for _ in range(700)]
    return pl.DataFrame(lines, schema=["order", "item", "profit"], orient="row")


def same_answers(spread, local):
    assert len(spread) == len(local)
    for query in ({"top": 30}, {"min_share": 0.004, "closed": True}):
        assert_frame_equal(lucrum.mine(spread, **query).explain(), lucrum.mine(local, **query).explain())


def test_random_queries(client, sharing, request):
    for seed, algorithm in enumerate([*ALGORITHMS * 2, *["huikm"] * 6]):
        rng = random.Random(f"{request.node.name} {seed}")
        rows = random_rows(rng)
        query, method = random_query(rng, rows), random_method(rng, algorithm)
        expected = brute_force(rows, **query)
        assert mined(rows, client=client, **query, **method) == expected, (seed, query, method)
        if seed % 4 == 0:
            assert lucrum.count(rows, client=client, **query, **method) == len(expected), (seed, query, method)


@pytest.mark.parametrize("query", [{"maximal": True}, {"maximal": True, "max_length": 4, "top": 9, "include": [1]}])
def test_maximal_rows(client, sharing, query):
    rng = random.Random(3)
    rows = [{item: rng.randint(-3, 9) for item in rng.sample(range(12), rng.randint(1, 5))} for _ in range(90)]
    assert mined(rows, client=client, **query) == brute_force(rows, **query)


def test_ties_at_a_raised_threshold(client, sharing, monkeypatch):
    monkeypatch.setattr(rows_module, "_CHUNK_CELLS", 1000)
    rows = [dict.fromkeys(range(first, first + 4), 10) for first in range(0, 800, 4)] * 4
    query = {"top": 20, "min_utility": 100}
    method = {"algorithm": "hybrid", "split_length": 3, "partition_size": 50}
    assert mined(rows, client=client, **query, **method) == brute_force(rows, **query)


def test_an_order_in_several_files_of_several_formats(client, tmp_path):
    lines = sales_lines()
    lines[:300].write_parquet(tmp_path / "a.parquet")
    lines[300:500].with_columns(pl.col("order").cast(pl.String)).write_ndjson(tmp_path / "b.jsonl")
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(lines[500:].write_csv().encode()))
    spread, local = lucrum.read(tmp_path, client=client), lucrum.read(tmp_path)
    assert len(spread.dataset.rows.items) == 0
    assert len(spread.dataset.distributed.futures) > 2
    assert str(spread.describe()) == str(local.describe())
    same_answers(spread, local)


def test_spmf_files_are_cut(client, tmp_path):
    local = lucrum.generate(transactions=200, length=6, items=40, seed=2)
    local.write(tmp_path / "data.txt")
    spread = lucrum.read(tmp_path / "data.txt", client=client)
    assert len(spread.dataset.distributed.futures) > 2
    same_answers(spread, lucrum.read(tmp_path / "data.txt"))
    spread.write(tmp_path / "again.txt")
    same_answers(lucrum.read(tmp_path / "again.txt"), spread)


def test_dask_frame(client):
    import dask.dataframe as dd

    frame = pd.DataFrame(sales_lines().to_dict(as_series=False))
    same_answers(lucrum.read(dd.from_pandas(frame, npartitions=3), client=client), lucrum.read(frame))
    same_answers(lucrum.read(dd.from_pandas(frame, npartitions=3)), lucrum.read(frame))


def test_shares_of_a_csv_file_hold_each_row_once(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    path = tmp_path / "lines.csv"
    notes = ["plain" * 9] * 30_000 + ['"two\nlines, of note"'] * 30_000
    path.write_text("order,item,profit,note\n" + "".join(f"{n},a,1,{note}\n" for n, note in enumerate(notes)))
    tables = [open_table(path, ReadOptions(), Share(number, 3)) for number in range(3)]
    shares = [[int(n) for chunk in table.chunks(["order"]) for n in chunk.cells["order"]] for table in tables]
    assert all(shares)
    assert sorted(n for share in shares for n in share) == list(range(len(notes)))


def test_a_bad_line_is_named(client, tmp_path):
    (tmp_path / "data.txt").write_text("1 2:3:1 2\n" * 999 + "1 2:3:1\n")
    with pytest.raises(lucrum.InputError, match=r"data\.txt, line 1000"):
        lucrum.read(tmp_path / "data.txt", client=client)


def test_too_many_itemsets(client):
    with pytest.raises(lucrum.LimitError, match="max_itemsets"):
        lucrum.mine([dict.fromkeys(range(100), 1)], min_utility=1, client=client)


def test_the_command(client, tmp_path, capfd):
    sales_lines().write_csv(tmp_path / "lines.csv")
    command = ["mine", str(tmp_path / "lines.csv"), "--top", "5", "--format", "spmf"]
    assert run(command) == 0
    expected = capfd.readouterr().out
    assert run([*command, "--scheduler", client.scheduler.address]) == 0
    assert capfd.readouterr().out == expected != ""


def test_no_scheduler(capfd):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert run(["mine", "data.txt", "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"]) == 2
    assert "no Dask scheduler answers" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("change", "complaint"),
    [("lucrum.__version__ = '0.0.1'", "has lucrum 0.0.1"), ("sys.modules['lucrum'] = None", "has no lucrum")],
)
def test_a_worker_with_other_code(client, change, complaint):
    worker = [next(iter(client.nthreads()))]
    client.run(exec, f"import sys, lucrum; sys.real_lucrum = lucrum; {change}", {}, workers=worker)
    try:
        with pytest.raises(lucrum.ClusterError, match=complaint):
            lucrum.mine([{1: 1}], client=client)
    finally:
        undo = f"import sys; sys.modules['lucrum'] = m = sys.real_lucrum; m.__version__ = {lucrum.__version__!r}"
        client.run(exec, undo, {}, workers=worker)


def running(client):
    """The kinds of task that the workers' threads are busy with, cancelled ones too."""
    keys = client.run(lambda dask_worker: list(dask_worker.active_threads.values()))
    return {worker: str(busy) for worker, busy in keys.items() if busy}


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never came to pass")


def mining_workers(client):
    return [worker for worker, keys in running(client).items() if "unpack" in keys or "find_in_shard" in keys]


def test_ctrl_c_stops_the_workers(client, monkeypatch):
    monkeypatch.undo()
    rng = random.Random(1)
    endless = [{item: 1 for item in range(80) if rng.random() < 0.8} for _ in range(2000)]
    interrupter = threading.Thread(
        target=lambda: wait_until(lambda: mining_workers(client)) and _thread.interrupt_main()
    )
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        lucrum.count(endless, min_length=30, min_support=40, client=client)
    interrupter.join()
    assert wait_until(lambda: not running(client))


@pytest.mark.parametrize("sharing", ["copied", "pruned and shuffled"], indirect=True)
def test_a_killed_worker_changes_nothing(client, sharing, tmp_path, monkeypatch):
    client.wait_for_workers(2)
    monkeypatch.setattr(loading, "_SPMF_BYTES_A_TASK", 2**20)
    lucrum.generate(transactions=20_000, length=30, pattern_length=8, items=150, seed=1).write(tmp_path / "data.txt")
    query, killed, processes = {"length": 4, "min_share": 0.0006}, [], client.run(os.getpid)

    def kill():
        killed.append(wait_until(lambda: mining_workers(client))[0])
        os.kill(processes[killed[0]], signal.SIGKILL)

    spread = lucrum.read(tmp_path / "data.txt", client=client)
    killer = threading.Thread(target=kill)
    killer.start()
    found = lucrum.mine(spread, **query).to_polars()
    killer.join()
    assert killed[0] not in client.nthreads()
    assert len(found) > 100
    assert_frame_equal(found, lucrum.mine(tmp_path / "data.txt", **query).to_polars())
