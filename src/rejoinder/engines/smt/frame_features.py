"""What the frame model reads: hashed n-grams of the history, of the phrase to copy, and of the frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rejoinder.engines.smt.phrase_pairs import MAX_WORDS
from rejoinder.engines.smt.sentences import (
    BY_FREQUENCY,
    BY_LEFT_NEIGHBOUR,
    BY_RIGHT_NEIGHBOUR,
    LITERAL,
    SLOT,
    salient_sentences,
)
from rejoinder.models.bags import Bags
from rejoinder.runtime.jit import kernel
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import Spans

_EDGE = -1  # stands before and after each field's words
_FRAME_SALT, _HISTORY_SALT = 0, 100  # each field adds its number, so that no two share n-grams
_MIX = 0x2545F4914F6CDD1D


class Queries(NamedTuple):
    """The frame model's input, with a row for each sentence to predict.

    Each pair of columns is a span of one array of words, and may be empty.
    """

    earlier: np.ndarray  # the start of the turn before the last, which ends at `earlier_end`
    earlier_end: np.ndarray
    turn: np.ndarray
    turn_end: np.ndarray
    salient: np.ndarray  # the turn's salient sentence
    salient_end: np.ndarray
    said: np.ndarray  # the reply's previous sentence
    said_end: np.ndarray
    copied: np.ndarray  # the phrase of the turn that is to fill a slot
    copied_end: np.ndarray

    def take(self, rows: np.ndarray) -> "Queries":
        return Queries(*(column[rows] for column in self))


class _Field(NamedTuple):
    """A span for each bag, whose n-grams are hashed apart from those of other fields."""

    firsts: np.ndarray
    ends: np.ndarray
    order: int  # of its longest n-grams, edges included
    reading: int = LITERAL


class Featuriser(NamedTuple):
    """Makes bags of hashed n-grams. Their rows are below `buckets`, a power of two."""

    classes: np.ndarray  # from `word_classes`
    buckets: int

    def queries(self, words: np.ndarray, queries: Queries) -> Bags:
        history = [
            _Field(queries.earlier, queries.earlier_end, 1),
            _Field(queries.turn, queries.turn_end, 2),
            _Field(queries.salient, queries.salient_end, 3),
            _Field(queries.said, queries.said_end, 2),
        ]
        return self._bags(words, [*_around_copied(queries), *history], _HISTORY_SALT)

    def copied(self, words: np.ndarray, queries: Queries) -> Bags:
        return self._bags(words, _around_copied(queries), _HISTORY_SALT)

    def frames(self, frames: Ragged) -> Bags:
        """The words beside a slot are also fields of their own, since they decide what can fill it."""
        firsts, ends = frames.offsets[:-1], frames.offsets[1:]
        fields = [_Field(firsts, ends, 3)]
        if len(slots := np.flatnonzero(frames.values == SLOT)):
            fields += [
                _Field(np.maximum(slots - 2, firsts), slots + 1, 3),
                _Field(slots, np.minimum(slots + 2, ends), 2),
            ]
        return self._bags(frames.values, fields, _FRAME_SALT)

    def _bags(self, words: np.ndarray, fields: Sequence[_Field], first_salt: int) -> Bags:
        spans = np.array([field[:2] for field in fields], np.int64)
        forms = np.array([(first_salt + salt, *field[2:]) for salt, field in enumerate(fields)], np.int64)
        most = int((spans[:, 1] - spans[:, 0] + 2).sum(axis=1) @ forms[:, 1])
        offsets = np.zeros(spans.shape[2] + 1, np.int64)
        rows, weights = np.empty(most, np.int32), np.empty(most, np.float32)
        _hash_ngrams(words, self.classes, spans, forms, self.buckets, Bags(Ragged(rows, offsets), weights))
        return Bags(Ragged(rows[: offsets[-1]], offsets), weights[: offsets[-1]])


def history_queries(turns: Ragged, last: np.ndarray, openings: np.ndarray, kinds: np.ndarray) -> Queries:
    """For the first sentence of a reply to each of the turns `last`, with nothing copied."""
    turn = Spans.of(turns, last).tail(MAX_WORDS)
    earlier = Spans(turns.values, turns.offsets[np.maximum(last - 1, openings)], turns.offsets[last])
    spans = earlier.tail(MAX_WORDS), turn, salient_sentences(turn, kinds)
    return Queries(*(column for each in spans for column in each[1:]), *[turn.firsts] * 4)


def _around_copied(queries: Queries) -> list[_Field]:
    """The copied phrase, its word classes, its neighbours in the turn, and whether it is salient."""
    first, end = queries.copied, queries.copied_end
    copies = end > first
    before, after = (first - queries.turn) * copies, (queries.turn_end - end) * copies
    is_salient = copies & (first >= queries.salient) & (end <= queries.salient_end)
    return [
        _Field(first, end, 2),
        _Field(first, end, 4, BY_FREQUENCY),
        _Field(first, first + copies, 1, BY_LEFT_NEIGHBOUR),
        _Field(end - copies, end, 1, BY_RIGHT_NEIGHBOUR),
        _Field(first - np.minimum(before, 3), first, 4),
        _Field(end, end + np.minimum(after, 2), 3),
        _Field(first - np.minimum(before, 1), end + np.minimum(after, 1), 3, BY_FREQUENCY),
        _Field(queries.salient_end - is_salient, queries.salient_end, 1, BY_FREQUENCY),
    ]


@kernel
def _hash_ngrams(
    words: np.ndarray, classes: np.ndarray, spans: np.ndarray, forms: np.ndarray, buckets: int, bags: Bags
) -> None:
    """`spans` is [field, first and end, bag], and `forms` [field, salt and order and reading]."""
    size = 0
    for bag in range(spans.shape[2]):
        for field in range(len(forms)):
            first, end, field_start = spans[field, 0, bag], spans[field, 1, bag], size
            for start in range(first - 1, end if end > first else first - 1):
                key = forms[field, 0]
                for place in range(start, min(start + forms[field, 1], end + 1)):
                    word = classes[forms[field, 2], words[place]] if first <= place < end else _EDGE
                    key = (key * 1_000_003 + word) * _MIX
                    if place >= first:
                        bags.rows.values[size] = (key >> 36) & (buckets - 1)
                        size += 1
            for place in range(field_start, size):
                bags.weights[place] = (size - field_start) ** -0.5
        bags.rows.offsets[bag + 1] = size
