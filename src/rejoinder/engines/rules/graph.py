"""The Graphmaster: a trie of pattern paths, built in memory or mapped from disk.

A path is the input pattern, then NEXT and the `that` pattern, then NEXT and the topic. Trailing patterns that
are a lone `*` are left off, which halves the trie and lets most matches ignore `that` and the topic.
"""

from bisect import bisect_left
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from rejoinder.storage.files import damaged, load_array, load_json, save_array, save_json, within
from rejoinder.storage.ragged import offsets_of

# The kinds of step, in AIML 2.0's order of priority. END takes the node's own rule.
PRIORITY, SHARP, UNDERSCORE, WORD, NEXT, END, SET, CARET, STAR = (1 << bit for bit in range(9))
WILDCARDS = {"#": SHARP, "_": UNDERSCORE, "^": CARET, "*": STAR}

Edge = tuple[int, str]  # a kind, and the word or the set's name where it has one


@dataclass(slots=True)
class Outlook:
    """A wildcard's target node, and the words that can follow it, for pruning the search."""

    node: int
    kinds: int
    next_words: Set[str]
    # For the edges that are not words: the first words met beyond them, in this section and in later ones.
    later_words: Set[str] = frozenset()
    context_words: Set[str] = frozenset()
    needs_words: bool = False  # or else those edges may lead to a rule without any word


class Edges(dict[tuple[int, int, str], int]):
    """Where a node's edge of some kind and word leads, or 0."""

    def __missing__(self, edge: tuple[int, int, str]) -> int:
        return 0

    def copy(self) -> "Edges":
        return Edges(self)


@dataclass
class GrowingGraph:
    """Built in memory: by the compiler, by `<learn>`, and for a condition's pattern. Node 0 is the root."""

    edges: Edges = field(default_factory=Edges)
    kinds: list[int] = field(default_factory=lambda: [0])  # by node: a mask of the steps that leave it
    rules: list[int] = field(default_factory=lambda: [-1])  # by node: the rule that ends there, or -1
    set_names: dict[int, tuple[str, ...]] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)

    def outlook(self, parent: int, wildcard: int) -> Outlook:
        node = self.edges[parent, wildcard, ""]
        return Outlook(node, self.kinds[node], self.words)

    def followers(self, node: int, word: str) -> None:
        return None

    def add(self, path: Sequence[Edge]) -> int:
        """The node at the end of a path, whose entry in `rules` the caller fills."""
        node = 0
        for kind, word in path:
            child = self.edges.setdefault((node, kind, word), len(self.kinds))
            if child == len(self.kinds):
                self.kinds[node] |= kind
                self.kinds.append(0)
                self.rules.append(-1)
                if kind == SET:
                    self.set_names[node] = (*self.set_names.get(node, ()), word)
                elif word:
                    self.words.add(word)
            node = child
        self.kinds[node] |= END
        return node

    def copy(self) -> "GrowingGraph":
        return GrowingGraph(*(part.copy() for part in vars(self).values()))

    def save(self, folder: Path) -> None:
        ids: dict[str, int] = {}
        labels = np.array([ids.setdefault(word, len(ids)) * _KINDS + kind for _, kind, word in self.edges])
        parents = np.array([node for node, _, _ in self.edges])
        order = np.lexsort((labels, parents))
        save_array(folder, "graph.labels", labels[order].astype(np.int64))
        save_array(folder, "graph.children", np.array(list(self.edges.values()), np.int32)[order])
        offsets = offsets_of(np.bincount(parents, minlength=len(self.kinds)))
        save_array(folder, "graph.offsets", offsets.astype(np.int32))
        save_array(folder, "graph.kinds", np.array(self.kinds, np.int16))
        save_array(folder, "graph.rules", np.array(self.rules, np.int32))
        save_json(folder, "graph", {"words": list(ids), "set_names": list(self.set_names.items())})


_KINDS = 2 * STAR  # a saved label is word id * _KINDS + kind
_WORDS = WORD | PRIORITY


class _SavedEdges(Edges):
    """Node `n` has the edges `offsets[n]:offsets[n + 1]`, sorted by label. One that is found is kept."""

    __slots__ = ("_children", "_ids", "_labels", "_offsets", "_words")

    def __init__(
        self, labels: np.ndarray, children: np.ndarray, offsets: np.ndarray, words: list[str]
    ) -> None:
        # A memoryview yields Python integers, several times faster than an array yields NumPy's.
        self._labels, self._children, self._offsets = labels.data, children.data, offsets.data
        self._ids = dict(zip(words, range(0, len(words) * _KINDS, _KINDS), strict=True))
        self._words = tuple(words)

    def __missing__(self, edge: tuple[int, int, str]) -> int:
        node, kind, word = edge
        label = self._ids.get(word)
        if label is None:
            return 0
        label += kind
        end = self._offsets[node + 1]
        found = bisect_left(self._labels, label, self._offsets[node], end)
        if found >= end or self._labels[found] != label:
            return 0
        child = self[edge] = self._children[found]
        return child

    def words_from(self, node: int) -> frozenset[str]:
        labels = self._labels[self._offsets[node] : self._offsets[node + 1]]
        return frozenset([self._words[label // _KINDS] for label in labels if label & _WORDS])


class SavedGraph:
    """A `GrowingGraph` as it was saved, mapped from disk. Nothing is built on opening."""

    def __init__(self, folder: Path, rule_count: int) -> None:
        labels = load_array(folder, "graph.labels", np.int64)
        nodes = len(labels) + 1
        children = load_array(folder, "graph.children", np.int32, len(labels))
        offsets = load_array(folder, "graph.offsets", np.int32, nodes + 1)
        kinds = load_array(folder, "graph.kinds", np.int16, nodes)
        rules = load_array(folder, "graph.rules", np.int32, nodes)
        names = load_json(folder, "graph")
        if not (
            within(labels, len(names["words"]) * _KINDS)
            and within(kinds, _KINDS)
            and within(offsets, nodes)
            and within(children, nodes)
            and within(rules[kinds & END > 0], rule_count)
        ):
            raise damaged(folder, "the graph of patterns does not fit together")
        self.edges = _SavedEdges(labels, children, offsets, names["words"])
        self.kinds: Sequence[int] = kinds.data
        self.rules: Sequence[int] = rules.data
        self.outlook = cache(self._outlook)
        self.followers = cache(self._followers)
        self.set_names: dict[int, list[str]] = dict(names["set_names"])

    def _outlook(self, parent: int, wildcard: int) -> Outlook:
        node = self.edges[parent, wildcard, ""]
        kinds = self.kinds[node]
        next_words = self.edges.words_from(node) if kinds & WORD else frozenset()
        later = self._later_words(node)
        return Outlook(node, kinds, next_words, *later, True) if later else Outlook(node, kinds, next_words)

    def _followers(self, node: int, word: str) -> Set[str] | None:
        """The words of which one must come after `word`, or None if something else may."""
        child = self.edges[node, WORD, word]
        return self.edges.words_from(child) if self.kinds[child] == WORD else None

    def _later_words(self, start: int) -> tuple[set[str], set[str]] | None:
        later: tuple[set[str], set[str]] = set(), set()
        pending = [(start, False)]
        while pending:
            node, in_context = pending.pop()
            kinds = self.kinds[node]
            if kinds & (END | SET):
                return None
            if kinds & PRIORITY or (kinds & WORD and node != start):
                later[in_context].update(self.edges.words_from(node))
            for kind in (*WILDCARDS.values(), NEXT):
                # Children are numbered after their parents, so not even a damaged graph sends this round.
                if kinds & kind and (child := self.edges[node, kind, ""]) > node:
                    pending.append((child, in_context or kind == NEXT))
        return later


Graph = GrowingGraph | SavedGraph
