"""Real SQLite and DuckDB files, and a PostgreSQL server that is started here."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import duckdb
import psycopg
import pytest
from tables import read_rows

import lucrum
from lucrum.cli import run
from lucrum.io.files.urls import shown

PASSWORD = "s3cret-Kettle"
ODD_NAME = 'x"; DROP TABLE sales; -- 5% :a'
SCRIPT = """
CREATE TABLE sales ("order" INTEGER, item TEXT, "Unit Price" DECIMAL(20, 9), quantity INTEGER, day DATE, photo BYTEA);
INSERT INTO sales VALUES
    (1, '007', 2.55, 3, '2024-01-31', NULL), (1, 'Café', 1.234, -1, '2024-01-31', NULL), (2, '007', 10, 1, NULL, NULL);
CREATE VIEW "x""; DROP TABLE sales; -- 5% :a" AS SELECT * FROM sales WHERE quantity > 0;
CREATE TABLE stock (item TEXT, shelf TEXT);
INSERT INTO stock VALUES ('007', 'top'), ('Café', 'low');
CREATE TABLE precise ("order" INTEGER, item INTEGER, amount DECIMAL(20, 9));
INSERT INTO precise VALUES (1, 1, 1234567.123456789), (1, 2, NULL);
"""
EXPECTED = [{"007": Fraction("7.65"), "Café": Fraction("-1.234")}, {"007": 10}]


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "my shop #1.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCRIPT)
    return path


@pytest.fixture(scope="module")
def duck(tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(SCRIPT + "CREATE SCHEMA old; CREATE VIEW old.sales AS SELECT * FROM main.sales LIMIT 1;")
    return path


@pytest.fixture(scope="module")
def postgres():
    """The server refuses to run as root, so root starts it as nobody."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("there is no PostgreSQL server program")
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True, timeout=120)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "ann", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8", "--locale=C")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            url = f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(
                    SCRIPT + "CREATE SCHEMA old; CREATE MATERIALIZED VIEW old.sales AS TABLE sales LIMIT 1;"
                )
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


POSTGRES = pytest.param("postgres", marks=pytest.mark.slow)


@pytest.fixture(params=["sqlite", "duck", POSTGRES])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_table_reads_as_a_file_does(database):
    assert read_rows(database, table="sales") == read_rows(database, table="SALES") == EXPECTED
    assert read_rows(database, table="sales", where="day >= '2024-01-01'") == EXPECTED[:1]


def test_a_name_stays_a_name(database):
    assert read_rows(database, table=ODD_NAME) == [{"007": Fraction("7.65")}, {"007": 10}]
    with pytest.raises(lucrum.InputError, match="no table"):
        lucrum.read(database, table="sales; DROP TABLE sales")
    assert read_rows(database, table="sales") == EXPECTED


def test_without_a_table_the_tables_are_listed(database):
    with pytest.raises(lucrum.InputError, match="the tables are 'precise', 'sales', 'stock', 'x"):
        lucrum.read(database)


def test_a_bad_row_is_named(database):
    with pytest.raises(lucrum.InputError, match="table 'precise', row 2: no number"):
        lucrum.read(database, table="precise")


@pytest.mark.parametrize("name", ["duck", POSTGRES])
def test_decimals_are_exact_and_a_schema_can_be_named(request, name):
    database = request.getfixturevalue(name)
    assert read_rows(database, table="precise", where="item = 1") == [{1: Fraction("1234567.123456789")}]
    assert read_rows(database, table="old.sales") == [{"007": Fraction("7.65")}]


def test_a_file_may_be_given_as_a_url_and_is_never_written(sqlite, duck, tmp_path):
    before = sqlite.read_bytes(), duck.read_bytes()
    assert read_rows(f"sqlite:///{sqlite}", table="sales") == read_rows(f"duckdb:///{duck}", table="sales") == EXPECTED
    assert (sqlite.read_bytes(), duck.read_bytes()) == before
    with pytest.raises(lucrum.InputError, match="No such file"):
        lucrum.read(f"sqlite:///{tmp_path}/missing.db", table="sales")
    assert not list(tmp_path.iterdir())


def test_sqlite_may_have_numbers_beside_text(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mixed.db")) as connection:
        connection.executescript(
            "CREATE TABLE t (tid, item, amount); INSERT INTO t VALUES (1, 7, 1.234), (1, 'b', '5,5');"
        )
    assert read_rows(tmp_path / "mixed.db", table="t", decimal=",") == [{"7": Fraction("1.234"), "b": Fraction("5.5")}]


@pytest.mark.parametrize("name", ["sqlite", "duck"])
def test_a_damaged_file_is_refused(request, name, tmp_path):
    (tmp_path / "cut.db").write_bytes(request.getfixturevalue(name).read_bytes()[:200])
    with pytest.raises(lucrum.InputError, match=r"cut\.db: the database cannot be read"):
        lucrum.read(tmp_path / "cut.db", table="sales")


@pytest.mark.slow
def test_no_password_reaches_a_summary_or_a_report(postgres, tmp_path):
    as_parameter = postgres.replace(f":{PASSWORD}", "").replace("postgresql:", "postgres:") + f"?password={PASSWORD}"
    for url in postgres, as_parameter:
        data = lucrum.read(url, table="sales")
        found = lucrum.mine(data, top=2)
        found.write(tmp_path / "report.html")
        shows = [repr(data), str(data.describe()), repr(found), found.summary(), (tmp_path / "report.html").read_text()]
        assert "127.0.0.1" in str(data.describe())
        assert not any("Kettle" in text for text in shows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("s3cret", "wrong", "password authentication failed"),
        ("/postgres", "/missing", "does not exist"),
        ("s3cret-", "a@", "%40"),
        ("@127.0.0.1:", "", "no database URL"),
        ("postgresql:", "postgresql+pg8000:", "driver is missing"),
        ("postgresql:", "postgressql:", "cannot be read"),
    ],
)
def test_no_password_reaches_an_error(postgres, capfd, old, new, complaint):
    url = postgres.replace(old, new)
    with pytest.raises(lucrum.InputError, match=complaint) as refusal:
        lucrum.read(url, table="sales")
    assert "Kettle" not in str(refusal.value)
    assert (refusal.value.__cause__, refusal.value.__context__) == (None, None)
    assert run(["describe", url, "--table", "sales"]) != 0
    assert "Kettle" not in "".join(capfd.readouterr())


@pytest.mark.slow
def test_no_password_reaches_a_command_to_try(postgres, capfd):
    with pytest.raises(lucrum.InputError, match=r"try lucrum\.read") as refusal:
        lucrum.read(postgres, table="stock")
    assert run(["mine", postgres, "--table", "stock"]) != 0
    assert "Kettle" not in str(refusal.value) + "".join(capfd.readouterr())


def test_products_may_be_in_the_database_too(database):
    data = lucrum.read(database, table="sales", products=database, prices_sheet="stock", level="shelf")
    assert data.dataset.catalog.ids.to_list() == ["low", "top"]
    with pytest.raises(lucrum.InputError, match="the tables are") as refusal:
        lucrum.read(database, table="sales", products=database)
    assert "prices_sheet" in refusal.value.options
    assert "Kettle" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("postgresql://ann:p@ss/w:rd@host:5432/shop?sslmode=require", "postgresql://host:5432/shop"),
        ("postgresql://[::1]:5432/shop", "postgresql://[::1]:5432/shop"),
        ("mssql://host/shop;PWD=secret", "mssql://host/shop"),
        ("postgresql://host/shop?password=top@secret", "postgresql://..."),
        ("postgresql://ann:secret/shop", "postgresql://..."),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, text):
    assert shown(url) == text
