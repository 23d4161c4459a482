"""The `lucrum` command. Numba and Polars are loaded only once the arguments ask for work."""

from lucrum.cli.process import main, run

__all__ = ["main", "run"]
