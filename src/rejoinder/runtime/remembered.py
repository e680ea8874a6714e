"""A lazy attribute for objects that are made for each request or each turn."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Found = TypeVar("Found")


class remembered(Generic[Found]):
    """`cached_property` without the lock that, before Python 3.12, all of a class's instances share."""

    def __init__(self, find: Callable[[Any], Found]) -> None:
        self._find, self._name = find, find.__name__

    def __get__(self, instance: object, owner: type) -> Found:
        found = self._find(instance)
        setattr(instance, self._name, found)
        return found
