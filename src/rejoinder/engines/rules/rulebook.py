"""Compiled rules, opened: everything about a bot's AIML that no conversation changes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from rejoinder.conversation import Source
from rejoinder.engines.rules.graph import SavedGraph
from rejoinder.engines.rules.markup import Content
from rejoinder.engines.rules.patterns import PatternReader
from rejoinder.engines.rules.substitutions import Substitutions
from rejoinder.engines.rules.text import Splitter
from rejoinder.engines.rules.triples import TripleStore
from rejoinder.storage.files import damaged, load_array, load_json, within
from rejoinder.storage.ragged import Ragged

_RULES_CACHED = 4096
_INTEGER = re.compile(r"-?\d{1,100}")


def _counting(step: int) -> Callable[[str], str | None]:
    return lambda text: str(int(text) + step) if _INTEGER.fullmatch(text) else None


def _plural(noun: str) -> str:
    if re.search(r"(?i)[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search(r"(?i)(s|x|z|[cs]h)$", noun) else "s")


def _singular(noun: str) -> str:
    if re.search(r"(?i)..ies$", noun):
        return noun[:-3] + "y"
    return re.sub(r"(?i)(?:(?<=ss|ch|sh|zz)es|(?<=x)es|(?<=[^su])s)$", "", noun)


# As in Program AB, these need no file. A file of the same name adds to them, say irregular plurals.
BUILT_IN_SETS = {"number": str.isdecimal}
BUILT_IN_MAPS = {
    "successor": _counting(1),
    "predecessor": _counting(-1),
    "plural": _plural,
    "singular": _singular,
}


def key_of(text: str, normal: Substitutions) -> str:
    """The form in which a set holds a member and a map a key."""
    return " ".join(normal.words(text))


def _read_set(members: Sequence[str]) -> tuple[frozenset[str], int]:
    """The members, and the number of words in the longest."""
    return frozenset(members), 1 + max((member.count(" ") for member in members), default=0)


_TABLE_KINDS: dict[str, Callable[[Any], Any]] = {
    "set": _read_set,
    "map": dict,
    "substitutions": Substitutions,
    "triples": TripleStore,
}


class _JsonRows:
    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{name}.values.npy"
        values, offsets = Ragged.load(folder, name)
        if values.dtype != np.uint8:
            raise damaged(self._path, "it has the wrong type")
        self._values, self._offsets = values.data, offsets.data
        self.count = len(offsets) - 1

    def row(self, index: int) -> Any:
        try:
            return orjson.loads(self._values[self._offsets[index] : self._offsets[index + 1]])
        except orjson.JSONDecodeError as error:
            raise damaged(self._path, str(error)) from error


class Rulebook:
    """Tables are decoded on first use. Two threads may both decode one, to the same effect."""

    def __init__(self, folder: Path) -> None:
        self._templates = _JsonRows(folder, "templates")
        self._tables = _JsonRows(folder, "tables")
        places = load_array(folder, "places")
        self.size = self._templates.count
        settings = load_json(folder, "rules")
        try:
            self.graph = SavedGraph(folder, self.size)
            self.language = str(settings["language"])
            self.properties: dict[str, str] = dict(settings["properties"])
            self.predicates: dict[str, str] = dict(settings["predicates"])
            self.pronouns = frozenset(settings["pronouns"])
            self.vocabulary = int(settings["vocabulary"])
            self._files = list(settings["files"])
            self._table_rows = dict(zip(settings["tables"], range(self._tables.count), strict=True))
            self.splitter = Splitter(self.properties.get("sentence-splitters"))
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder, f"the settings of its rules are incomplete: {error!r}") from error
        if places.shape != (self.size, 2) or not within(places[:, 0], len(self._files)):
            raise damaged(folder / "places.npy", "it does not give each rule a file")
        self._places = places.data
        self._decoded = cache(self._decode)
        self.normal: Substitutions = self.table("substitutions", "normal")
        self.sentence = self.normal.sentence
        # A few rules, such as the catch-all and its list of lines, serve a large share of all turns.
        self.template: Callable[[int], Content] = lru_cache(_RULES_CACHED)(self._templates.row)
        self.source = lru_cache(_RULES_CACHED)(self._source)
        self.fixed_sentence = lru_cache(_RULES_CACHED)(self.sentence)
        self.patterns = PatternReader(self.normal, self.properties)

    def _source(self, rule: int) -> Source:
        return Source(self._files[self._places[rule, 0]], line=self._places[rule, 1])

    def table(self, kind: str, name: str = "") -> Any:
        """What `_TABLE_KINDS` makes of a table. One that has no file is empty."""
        # Cached by row and not by name, since a template can compute any number of names.
        return self._decoded(kind, self._table_rows.get(f"{kind} {name}".rstrip()))

    def _decode(self, kind: str, row: int | None) -> Any:
        return _TABLE_KINDS[kind](() if row is None else self._tables.row(row))

    def member_ends(self, name: str, words: Sequence[str], start: int) -> Iterator[int]:
        """Where the members of a set that begin at `start` end, shortest first."""
        members, longest = self.table("set", name)
        is_built_in = BUILT_IN_SETS.get(name)
        for end in range(start + 1, min(start + longest, len(words)) + 1):
            phrase = " ".join(words[start:end])
            if phrase in members or (is_built_in and is_built_in(phrase)):
                yield end

    def look_up(self, name: str, key: str) -> str | None:
        """A map's value for a key."""
        value = self.table("map", name).get(key_of(key, self.normal))
        return BUILT_IN_MAPS[name](key) if value is None and key and name in BUILT_IN_MAPS else value
