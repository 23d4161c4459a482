"""Tables and views of databases: DuckDB files through DuckDB, and all others through SQLAlchemy.

Only the columns in use are asked for. The `table` option is looked up among the database's own names, so it never
becomes SQL.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import polars as pl

from lucrum.core.extras import require_extra
from lucrum.errors import InputError, Option
from lucrum.io.files.sources import reporting
from lucrum.io.files.urls import shown
from lucrum.io.headers import folded, listed
from lucrum.io.options import ReadOptions
from lucrum.io.tables.frames import numbered
from lucrum.io.tables.objects import cell_column
from lucrum.io.tables.table import Chunk, Table, first_line_of

Outcome = TypeVar("Outcome")

_ROWS_A_CHUNK = 1 << 16
_FILE_URL = re.compile(r"(?:sqlite|duckdb)(?:\+\w+)?:///([^?]+).*")
_SECRET_PARAMETER = re.compile("pass|pwd|secret|token|key|odbc", re.IGNORECASE)


class _Name(NamedTuple):
    schema: str
    table: str
    is_default: bool  # its schema need not be named

    def __str__(self) -> str:
        return self.table if self.is_default else f"{self.schema}.{self.table}"


def open_database(source: str | Path, options: ReadOptions) -> Table:
    """Open the table that `table` names, in a database file or at a URL. Only its header is read."""
    require_extra("database", "reading a database")
    if isinstance(source, str) and (file := _FILE_URL.fullmatch(source)):
        source = Path(file[1])
    database = _open_file(source) if isinstance(source, Path) else _open_url(source)
    name = _find(database.guarded(database.names), options.table, database.shown)
    title = f"{database.shown}, table {str(name)!r}"

    def chunks(columns: Sequence[str]) -> Iterator[Chunk]:
        # All rows are fetched first: a reader that stops at a bad row would leave the database locked.
        return numbered(title, database.guarded(lambda: list(database.frames(name, columns))))

    files = (source,) if isinstance(source, Path) else ()
    return Table(title, database.guarded(lambda: database.columns(name)), chunks, files=files)


def _find(names: list[_Name], wanted: str | None, source: str) -> _Name:
    for spell in (str, folded) if wanted is not None else ():
        fits = [name for name in names if spell(str(wanted)) in (spell(str(name)), spell(".".join(name[:2])))]
        if len(fits) == 1:
            return fits[0]
    if not names:
        raise InputError(f"{source}: the database has no tables")
    names.sort(key=lambda name: (not name.is_default, name))
    problem = "name the table with the sales" if wanted is None else f"no table {wanted!r}"
    known = f"{source}: {problem}; the tables are {listed(list(map(str, names)))}. Add "
    raise InputError(known, Option("table", str(names[0])), " or the like")


class _Database:
    """A database that SQLAlchemy reads. Each method has a connection of its own, and closes it."""

    def __init__(self, shown: str, connect: Callable[[], AbstractContextManager[Any]], secrets: Sequence[str] = ()):
        self.shown, self._connect, self._secrets = shown, connect, secrets

    def guarded(self, action: Callable[[], Outcome]) -> Outcome:
        """A driver's failure as one line. It is raised outside the handler, so that no chain leads to a password."""
        try:
            return action()
        except ImportError as error:
            problem = f"its driver is missing; install the package that has the module {error.name}"
        except Exception as error:  # each driver has errors of its own
            problem = str(getattr(error, "orig", None) or error)
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            problem = problem.replace(secret, "***")
        raise InputError(f"{self.shown}: the database cannot be read: {first_line_of(Exception(problem))}")

    def names(self) -> list[_Name]:
        from sqlalchemy import inspect

        names = []
        with self._connect() as connection:
            inspector = inspect(connection)
            default = inspector.default_schema_name or "main"
            for schema in set(inspector.get_schema_names()) - {"information_schema", "performance_schema", "sys"}:
                for find in inspector.get_table_names, inspector.get_view_names, inspector.get_materialized_view_names:
                    with suppress(NotImplementedError):
                        names += [_Name(schema, table, schema == default) for table in find(schema)]
        return names

    def columns(self, name: _Name) -> list[str]:
        from sqlalchemy import inspect

        with self._connect() as connection:
            return [column["name"] for column in inspect(connection).get_columns(name.table, name.schema)]

    def frames(self, name: _Name, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """The columns are given no types, so that each value comes as the driver has it: a decimal stays exact."""
        from sqlalchemy import column, select, table

        query = select(table(name.table, *map(column, columns), schema=name.schema))
        with self._connect() as connection:
            for rows in connection.execution_options(yield_per=_ROWS_A_CHUNK).execute(query).partitions(_ROWS_A_CHUNK):
                yield pl.DataFrame(dict(zip(columns, map(cell_column, zip(*rows, strict=True)), strict=True)))


class _DuckDB(_Database):
    """DuckDB has no dialect within SQLAlchemy, and hands over whole columns."""

    def names(self) -> list[_Name]:
        query = "SELECT table_schema, table_name, table_schema = 'main' FROM information_schema.tables"
        with self._connect() as connection:
            return [_Name(*row) for row in connection.sql(query).fetchall()]

    def columns(self, name: _Name) -> list[str]:
        with self._connect() as connection:
            return list(_relation(connection, name).columns)

    def frames(self, name: _Name, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        with self._connect() as connection:
            wanted = _relation(connection, name).select(", ".join(map(_quoted, columns)))
            yield from map(pl.DataFrame, wanted.to_arrow_reader(4 * _ROWS_A_CHUNK))


def _relation(connection: Any, name: _Name) -> Any:
    """The file's own name is a part of the table's, as it may also be that of a schema."""
    [(file,)] = connection.sql("SELECT current_database()").fetchall()
    return connection.sql(f"FROM {'.'.join(map(_quoted, [file, name.schema, name.table]))}")


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _open_file(path: Path) -> _Database:
    """Files are opened for reading only, and DuckDB downloads no extension."""
    with reporting(str(path)), path.open("rb") as stream:
        is_sqlite = stream.read(6) == b"SQLite"
    if not is_sqlite:
        import duckdb

        settings: dict[str, Any] = {"autoinstall_known_extensions": False}
        return _DuckDB(str(path), lambda: duckdb.connect(path, read_only=True, config=settings))
    import sqlite3

    uri = f"{path.absolute().as_uri()}?mode=ro"
    return _Database(
        str(path), _connector("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True, check_same_thread=False))
    )


def _open_url(text: str) -> _Database:
    from sqlalchemy import make_url

    url = None
    with suppress(Exception):  # its complaint would quote a part of the password
        url = make_url(re.sub("^postgres:", "postgresql:", text))
    # After a stray @, the rest of a password would be looked up as a host.
    if url is None or shown(text).endswith("...") or re.search("//[^:]*:.*@.*@", text):
        remedy = "write it as postgresql://user:password@host:5432/name, with %40 for an @ in the password"
        raise InputError(f"{shown(text)}: this is no database URL; {remedy}")
    secrets = [
        value for key, values in url.normalized_query.items() if _SECRET_PARAMETER.search(key) for value in values
    ]
    return _Database(shown(text), _connector(url), [url.password or "", *secrets])


def _connector(url: Any, **settings: Any) -> Callable[[], Any]:
    from sqlalchemy import NullPool, create_engine

    return lambda: create_engine(url, poolclass=NullPool, **settings).connect()
