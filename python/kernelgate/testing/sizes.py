"""Tells from a test's parameters that it is too large, once a smaller one of the same function has been."""

from collections import defaultdict

import pytest


def sizes_and_kind(item: pytest.Item) -> tuple[list[int], str]:
    """The whole numbers among its parameters, and all else that tells it from other tests."""
    sizes, others = [], [item.nodeid.partition("[")[0]]
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    for value in parameters.values():
        for part in value if isinstance(value, list | tuple) else [value]:
            others.append("" if type(part) is int else repr(part))
            sizes += [part] * (type(part) is int)
    return sizes, repr(others)


class LargeTests:
    def __init__(self) -> None:
        self.by_kind: dict[str, list[tuple[list[int], pytest.Item]]] = defaultdict(list)

    def add(self, item: pytest.Item) -> None:
        sizes, kind = sizes_and_kind(item)
        self.by_kind[kind].append((sizes, item))

    def smaller_than(self, item: pytest.Item) -> pytest.Item | None:
        """Small numbers tend to be options, and so must be equal."""
        sizes, kind = sizes_and_kind(item) if self.by_kind else ([], "")
        for known, large in self.by_kind.get(kind, ()):
            if sizes != known and all(
                own == other or own > other > 1 for own, other in zip(sizes, known, strict=True)
            ):
                return large
        return None
