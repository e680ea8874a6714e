"""Keeps a rater from reading a question's actual reply in another question's history before ranking it.

Leaving out every reply that some history shows would leave out a support desk's stock replies, half of all
that it says. So such a question is kept, and asked before the histories that show its reply.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise

from rejoinder.conversation import Exchange
from rejoinder.study.entries import ACTUAL, Question


class BlindSet:
    """The questions chosen for one set so far, and what their histories show."""

    def __init__(self, checks: Iterable[Sequence[str]]) -> None:
        """`checks` are the histories of the check questions, whose own answers are no secret."""
        self.size = 0
        self._asked_pairs: set[tuple[str, str]] = set()
        self._shown_pairs = {pair for history in checks for pair in _pairs(history)}
        self._replies_after: defaultdict[str, set[str]] = defaultdict(set)  # by a text that a history shows

    def add(self, exchange: Exchange) -> None:
        self.size += 1
        self._asked_pairs.add(_asked_pair(exchange))
        self._shown_pairs.update(_pairs(exchange.context))
        for text in _shown(exchange.context):
            self._replies_after[text].add(_plain(exchange.reply))

    def overlaps(self, exchange: Exchange) -> bool:
        """Whether a history would show a question's last turn together with its actual reply."""
        is_shown = _asked_pair(exchange) in self._shown_pairs
        return is_shown or not self._asked_pairs.isdisjoint(_pairs(exchange.context))

    def can_order(self, exchange: Exchange) -> bool:
        """Whether a blind order still exists with this exchange added, that is, it closes no cycle."""
        shown, later, reached = _shown(exchange.context), {_plain(exchange.reply)}, set[str]()
        while later and later.isdisjoint(shown):
            reached |= later
            later = {reply for text in later for reply in self._replies_after.get(text, ())} - reached
        return not later


def blind_order(questions: Sequence[Question]) -> list[int]:
    """An order of the questions in which no history gives away the actual reply of a later one."""
    waits = TopologicalSorter[int | str]()
    for place, question in enumerate(questions):
        waits.add(place, *_shown(question.context))
        if not question.is_check:
            waits.add(_plain(question.replies[question.authors[ACTUAL]]), place)
    waits.prepare()
    order: list[int] = []
    ready: list[int] = []
    while waits.is_active():
        while freed := waits.get_ready():
            for each in freed:
                if isinstance(each, str):
                    waits.done(each)
                else:
                    heapq.heappush(ready, each)
        if ready:
            order.append(heapq.heappop(ready))
            waits.done(order[-1])
    return order


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _shown(history: Sequence[str]) -> set[str]:
    """The texts that a history shows: each turn, and each message of a turn that has several."""
    return {_plain(text) for turn in history for text in (turn, *turn.splitlines())}


def _pairs(history: Sequence[str]) -> Iterable[tuple[str, str]]:
    return pairwise(map(_plain, history))


def _asked_pair(exchange: Exchange) -> tuple[str, str]:
    return _plain(exchange.context[-1]), _plain(exchange.reply)
