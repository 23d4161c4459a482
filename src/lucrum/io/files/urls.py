"""Database URLs, told from paths without loading a library."""

import re

_URL = re.compile(r"(?!(?:https?|s?ftps?|s3a?|gc?s|az|abfss?|hdfs|hf|file):)[a-z][\w+:]+://", re.IGNORECASE)


def is_database_url(source: object) -> bool:
    """Whether a source is text such as postgresql://host/shop."""
    return isinstance(source, str) and _URL.match(source) is not None


def shown(url: str) -> str:
    """A URL without its user, password and parameters. If it is unclear where those end, only the scheme is left."""
    scheme, _, rest = url.partition("://")
    user, _, place = rest.rpartition("@")
    place = re.split("[?;&]", place)[0]
    is_unclear = re.search("[?;&].*=", user) or re.search(r":(?!\d+(?:/|$))", re.sub(r"\[.*\]", "", place))
    return f"{scheme}://{'...' if is_unclear else place}"
