"""The answer to a query."""

from lucrum.result import Result


class Itemsets:
    """What `mine` gives: itemsets by falling utility, then shorter first, then by their ids."""

    def __init__(self, result: Result) -> None:
        self.result = result

    def __len__(self) -> int:
        return len(self.result.found.utilities)
