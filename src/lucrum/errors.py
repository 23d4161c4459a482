"""The errors that input or a query can cause.

A message is one line: where, what is wrong, and what to do. It names an option in backticks, in Python's spelling
(`min_utility` or `decimal=","`), which the command line rewrites to its own.
"""


class LucrumError(Exception):
    """The base of every error that input or a query can cause."""


class InputError(LucrumError):
    """The data cannot be read, or could be read in more than one way."""


class QueryError(LucrumError):
    """An option is out of range, or contradicts another."""


class LimitError(LucrumError):
    """The job is past a stated limit."""


class ClusterError(LucrumError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class OutputError(LucrumError):
    """A result cannot be written where, or as, it was asked for."""
