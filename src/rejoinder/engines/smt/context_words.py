"""Chooses the words that go in front of a source: sections 3.2 and 3.3 of Shin et al. (2015).

Training and replying both come through `context_words`. They differ only in the length that they ask for.
"""

from typing import NamedTuple

import numpy as np

from rejoinder.runtime.jit import kernel
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import Spans
from rejoinder.storage.vocabulary import FIRST_WORD

WINDOW = 8  # utterances, counting the source and its target
EARLIER_TURNS = WINDOW - 2
TURN_WORDS = 200  # only so many are read from the end of a turn, since pairs of words grow with the square


class Statistics(NamedTuple):
    """What a model has learned. The arrays of the other model are empty."""

    partners: Ragged  # by word: the words of a next turn that are significantly associated with it, rising
    idf: np.ndarray  # float64 by word, with conversations as the documents


class Requests(NamedTuple):
    sources: np.ndarray  # int64; the turns to find context words for
    openings: np.ndarray  # int64; the first turn of each one's conversation
    lengths: np.ndarray  # int64; how long each may become, with its context words


def context_words(turns: Ragged, requests: Requests, statistics: Statistics) -> Spans:
    """The words to put in front of each source. The first choice comes last, nearest to the source."""
    ends = np.cumsum(np.maximum(requests.lengths - Spans.of(turns, requests.sources).lengths(), 0))
    found = Spans(np.empty(ends.max(initial=0), np.int32), np.append(0, ends)[:-1], ends)
    marks = np.zeros(max(len(statistics.idf), statistics.partners.rows), np.int32)
    scratch = _Scratch(marks, np.empty(WINDOW * TURN_WORDS, np.int32), np.empty(WINDOW * TURN_WORDS))
    _choose(turns, requests, statistics, scratch, found)
    return found


class _Scratch(NamedTuple):
    marks: np.ndarray  # by word, and all zero between sources: _TAKEN, or else a count of occurrences
    words: np.ndarray  # the words chosen, best first
    scores: np.ndarray


_TAKEN = -1


@kernel
def _first_read(offsets: np.ndarray, turn: int) -> int:
    return max(offsets[turn], offsets[turn + 1] - TURN_WORDS)


@kernel
def _are_associated(partners: Ragged, earlier: int, later: int) -> bool:
    words, offsets = partners
    first, count = offsets[earlier], offsets[earlier + 1] - offsets[earlier]
    while count > 1:
        half = count >> 1
        first += half * (words[first + half] <= later)
        count -= half
    return count == 1 and words[first] == later


@kernel
def _choose_by_pairs(
    turns: Ragged, source: int, oldest: int, room: int, partners: Ragged, scratch: _Scratch
) -> int:
    """Crawl up through neighbouring turns, taking both words of each significant pair, latest first."""
    (words, offsets), (marks, chosen, _) = turns, scratch
    size = 0
    for later in range(source, oldest, -1):
        for turn in range(later, later - 2, -1):
            other = later - 1 if turn == later else later
            for i in range(offsets[turn + 1] - 1, _first_read(offsets, turn) - 1, -1):
                if marks[words[i]] == _TAKEN or words[i] < FIRST_WORD:
                    continue
                for j in range(_first_read(offsets, other), offsets[other + 1]):
                    if _are_associated(partners, words[min(i, j)], words[max(i, j)]):
                        marks[words[i]] = _TAKEN
                        chosen[size] = words[i]
                        size += 1
                        break
                if size == room:
                    return size
    return size


@kernel
def _choose_by_tf_idf(
    turns: Ragged, source: int, oldest: int, room: int, idf: np.ndarray, scratch: _Scratch
) -> int:
    """Take the window's words with the highest tf-idf, and the latest among equals."""
    (words, offsets), (marks, chosen, scores) = turns, scratch
    distinct = 0
    for turn in range(source - 1, oldest - 1, -1):
        for i in range(offsets[turn + 1] - 1, _first_read(offsets, turn) - 1, -1):
            if marks[words[i]] != _TAKEN and words[i] >= FIRST_WORD and idf[words[i]] > 0:
                chosen[distinct] = words[i]
                distinct += marks[words[i]] == 0
                marks[words[i]] += 1
    size = 0
    for i in range(distinct):
        word = chosen[i]
        score = marks[word] * idf[word]
        marks[word] = 0
        if size < room or score > scores[size - 1]:
            size = min(size + 1, room)
            place = size - 1
            while place and score > scores[place - 1]:
                chosen[place], scores[place] = chosen[place - 1], scores[place - 1]
                place -= 1
            chosen[place], scores[place] = word, score
    return size


@kernel
def _choose(turns: Ragged, requests: Requests, statistics: Statistics, scratch: _Scratch, out: Spans) -> None:
    """Each span of `out` arrives as the room for one source, and is narrowed to the words chosen."""
    marks, chosen, _ = scratch
    for row, source in enumerate(requests.sources):
        room = out.ends[row] - out.firsts[row]
        if not room:
            continue
        own_words = turns.values[turns.offsets[source] : turns.offsets[source + 1]]
        oldest = max(requests.openings[row], source - EARLIER_TURNS)
        for word in own_words:
            marks[word] = _TAKEN
        if len(statistics.idf):
            size = _choose_by_tf_idf(turns, source, oldest, room, statistics.idf, scratch)
        else:
            size = _choose_by_pairs(turns, source, oldest, room, statistics.partners, scratch)
        out.firsts[row] = out.ends[row] - size
        for i in range(size):
            out.words[out.ends[row] - 1 - i], marks[chosen[i]] = chosen[i], 0
        for word in own_words:
            marks[word] = 0
