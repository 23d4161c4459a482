"""The optional libraries, and how to install one that is missing."""

from importlib.util import find_spec

from lucrum.errors import LucrumError

_MODULES = {
    "cluster": ("distributed", "pandas", "pyarrow"),
    "database": ("duckdb", "sqlalchemy", "pyarrow"),
    "excel": ("xlsxwriter",),
    "pandas": ("pandas", "pyarrow"),
}


class MissingExtraError(LucrumError, ImportError):
    """A feature needs a library that the base install leaves out."""


def require_extra(extra: str, purpose: str) -> None:
    """Refuse to go on without the libraries of an extra. They are looked for, not imported."""
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise MissingExtraError(f'{purpose} needs the {extra} extra: run pip install ".[{extra}]" in a clone of lucrum')
