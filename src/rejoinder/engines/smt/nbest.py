"""The best distinct replies in a search graph."""

import heapq
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from rejoinder.engines.smt.search import ROOT

Words = tuple[int, ...]


def best_paths(
    arcs: np.ndarray, best_arcs: np.ndarray, goal: int, words_of: Callable[[int], Words]
) -> Iterator[tuple[float, Words, tuple[int, ...]]]:
    """Yield the score, words and options of each distinct reply's best path, best first.

    This is A* from the goal backwards, for which the search's own scores are an exact estimate. Many paths
    spell one reply, so a hypothesis is expanded only once for each ending that follows it. `best_arcs` has
    each hypothesis's best arc.
    """

    @cache
    def arcs_into(head: int) -> np.ndarray:
        into = arcs[np.flatnonzero(arcs["head"] == head)]
        return into[np.argsort(-into["score"], kind="stable")]

    expanded: set[tuple[int, Words]] = set()
    best = float(arcs[best_arcs[goal]]["score"])
    # A partial path: what it loses against the best, the hypothesis that it has reached, the rank of the arc
    # into that which it takes next, and the words and options that follow.
    queue: list[tuple[float, int, int, Words, tuple[int, ...]]] = [(0.0, goal, 0, (), ())]
    while queue:
        loss, head, rank, words, options = heapq.heappop(queue)
        forks = []
        while head != ROOT:
            forks.append((head, rank, words, options))
            arc = arcs_into(head)[rank] if rank else arcs[best_arcs[head]]
            head, option = int(arc["tail"]), int(arc["option"])
            rank, words, options = 0, words_of(option) + words, (option, *options)
            if (head, words) in expanded:
                break
            expanded.add((head, words))
        else:
            yield best - loss, words, options
        # Queue the next best arc at each step. This sorts arcs, so it waits until another reply is wanted.
        for head, rank, words, options in forks:
            if len(scores := arcs_into(head)["score"][rank : rank + 2].tolist()) == 2:
                heapq.heappush(queue, (loss + scores[0] - scores[1], head, rank + 1, words, options))
