"""Sentences in word ids, and the phrases that a reply's sentence copies from the turn that it answers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rejoinder.engines.smt.phrase_pairs_ranking import PHRASE_WORDS
from rejoinder.runtime.jit import kernel
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import Spans
from rejoinder.storage.vocabulary import START, UNKNOWN, Vocabulary

# The kinds of word. A sentence ends after a run of the first two.
QUESTION_MARK, FULL_STOP, MARK, FUNCTION, CONTENT = range(5)
# The ways to featurise a word: as itself, or as one of the classes that `word_classes` gives it.
READINGS = LITERAL, BY_FREQUENCY, BY_LEFT_NEIGHBOUR, BY_RIGHT_NEIGHBOUR = range(4)
SLOT = START  # an id that no sentence holds
LONGEST_SENTENCE = 24  # tokens

_QUESTION_MARKS, _FULL_STOPS = frozenset("?？"), frozenset(".!。！．")
# A word this frequent in the logs counts as a function word, whatever it means.
_COMMON_SHARE, _COMMON_COUNT = 1 / 1500, 200
_COUNTED_WORDS = 8_000_000
_DISCOUNT = 0.33  # a neighbour's count is divided by this power of its overall count


class Replies(NamedTuple):
    """Sentences of replies, by row. Places are in the array of words that holds both reply and turn."""

    pairs: np.ndarray  # which reply
    previous: np.ndarray  # where the sentence before it starts; for a first sentence, its own start
    firsts: np.ndarray
    ends: np.ndarray
    slots: np.ndarray  # where it has the copied phrase
    sources: np.ndarray  # where the turn has that phrase
    lengths: np.ndarray  # of that phrase, or 0 if there is none

    def take(self, rows: np.ndarray) -> "Replies":
        return Replies(*(column[rows] for column in self))


def word_kinds(vocabulary: Vocabulary, counts: np.ndarray, function_words: Collection[str]) -> np.ndarray:
    def kind(word: str) -> int:
        if word in _QUESTION_MARKS or word in _FULL_STOPS:
            return QUESTION_MARK if word in _QUESTION_MARKS else FULL_STOP
        if not word[:1].isalnum():
            return MARK
        return FUNCTION if word in function_words or word.partition("'")[0] in function_words else CONTENT

    kinds = np.array([kind(spelling.lower()) for spelling in vocabulary.spellings], np.uint8)
    kinds[(kinds == CONTENT) & (counts > max(_COMMON_COUNT, _COMMON_SHARE * counts.sum()))] = FUNCTION
    return kinds


def word_classes(words: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """[READINGS, word]: each word's id, and three word classes that let the model generalise to rare words.

    A content word's classes are its frequency band, and the function word or mark that usually stands on its
    left and on its right, as a stand-in for a part of speech. Any other word is a class of its own.
    """
    ids = np.arange(len(kinds), dtype=np.int32)
    places = np.arange(1, len(words), len(words) // _COUNTED_WORDS + 1)
    earlier, later = words[places - 1], words[places]
    classes = (
        np.log2(ids + 1),
        _usual_neighbours(later, earlier, kinds),
        _usual_neighbours(earlier, later, kinds),
    )
    return np.array(
        [ids, *(np.where(kinds == CONTENT, len(kinds) + each, ids) for each in classes)], np.int32
    )


def _usual_neighbours(words: np.ndarray, neighbours: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    is_counted = (kinds[words] == CONTENT) & (kinds[neighbours] != CONTENT)
    pairs, counts = np.unique(
        words[is_counted].astype(np.int64) << 32 | neighbours[is_counted], return_counts=True
    )
    words, neighbours = np.divmod(pairs, 1 << 32)
    # Without the discount, the full stop would be nearly every word's usual neighbour.
    order = np.lexsort((-counts / np.bincount(neighbours, counts)[neighbours] ** _DISCOUNT, words))
    best = order[np.flatnonzero(np.diff(words[order], prepend=-1))]
    usual = np.zeros(len(kinds), np.int32)
    usual[words[best]] = neighbours[best]
    return usual


def salient_sentences(turns: Spans, kinds: np.ndarray) -> Spans:
    """Of each turn, its last question, or else its last sentence that has a word."""
    salient = Spans(turns.words, turns.firsts.copy(), turns.ends.copy())
    _narrow_to_salient(salient, kinds)
    return salient


def copyable_phrases(turns: Spans, kinds: np.ndarray) -> tuple[np.ndarray, Spans]:
    """Every short run of content words, after the turn that each is in. Other phrases seldom fit a slot."""
    found = np.empty((3, PHRASE_WORDS * turns.lengths().sum()), np.int64)
    rows, firsts, ends = found[:, : _list_copyable(turns, kinds, found)].copy()
    return rows, Spans(turns.words, firsts, ends)


def split_replies(turns: Spans, replies: Spans, whole_ends: np.ndarray, kinds: np.ndarray) -> Replies:
    """The sentences of `replies` that are short, whole and free of redacted details.

    A sentence must start within `replies`, which may be truncated, but can run on to `whole_ends`.
    """
    # Only the pages that get written take memory.
    found = np.empty((replies.lengths().sum(), len(Replies._fields)), np.int64)
    return Replies(*found[: _split_replies(turns, replies, whole_ends, kinds, found)].T.copy())


def as_frames(words: np.ndarray, sentences: Replies) -> Ragged:
    """Each sentence, with SLOT in the place of its copied phrase."""
    lengths = sentences.ends - sentences.firsts - np.maximum(sentences.lengths - 1, 0)
    frames = Ragged(np.empty(lengths.sum(), np.int32), np.append(0, np.cumsum(lengths)))
    _write_frames(words, sentences, frames.values)
    return frames


@kernel
def _sentence_end(words: np.ndarray, kinds: np.ndarray, place: int, end: int) -> int:
    while place < end and kinds[words[place]] > FULL_STOP:
        place += 1
    while place < end and kinds[words[place]] <= FULL_STOP:
        place += 1
    return place


@kernel
def _narrow_to_salient(turns: Spans, kinds: np.ndarray) -> None:
    words, firsts, ends = turns
    for row in range(len(firsts)):
        first, turn_end, found_question = firsts[row], ends[row], False
        while first < turn_end:
            end = _sentence_end(words, kinds, first, turn_end)
            has_word = asks = False
            for place in range(first, end):
                has_word |= kinds[words[place]] >= FUNCTION
                asks |= kinds[words[place]] == QUESTION_MARK
            if has_word and (asks or not found_question):
                firsts[row], ends[row], found_question = first, end, asks
            first = end


@kernel
def _list_copyable(turns: Spans, kinds: np.ndarray, found: np.ndarray) -> int:
    words, count = turns.words, 0
    for row in range(len(turns.firsts)):
        for first in range(turns.firsts[row], turns.ends[row]):
            for last in range(first, min(first + PHRASE_WORDS, turns.ends[row])):
                if kinds[words[last]] != CONTENT:
                    break
                found[0, count], found[1, count], found[2, count] = row, first, last + 1
                count += 1
    return count


@kernel
def _copied_phrase(
    words: np.ndarray, kinds: np.ndarray, turn: tuple[int, int], sentence: tuple[int, int]
) -> tuple[int, int, int]:
    """The longest, then rarest, copyable phrase in both: where each has it, and its length."""
    slot, source, length = sentence[0], turn[0], 0
    for here in range(sentence[0], sentence[1]):
        if kinds[words[here]] != CONTENT:
            continue
        for there in range(turn[0], turn[1]):
            for extra in range(min(PHRASE_WORDS, sentence[1] - here, turn[1] - there)):
                word = words[here + extra]
                if word != words[there + extra] or kinds[word] != CONTENT:
                    break
                if (extra + 1, words[here]) >= (length, words[slot]):
                    slot, source, length = here, there, extra + 1
    return slot, source, length


@kernel
def _split_replies(
    turns: Spans, replies: Spans, whole_ends: np.ndarray, kinds: np.ndarray, found: np.ndarray
) -> int:
    words, count = replies.words, 0
    for pair in range(len(whole_ends)):
        previous = first = replies.firsts[pair]
        while first < replies.ends[pair]:
            end = _sentence_end(words, kinds, first, whole_ends[pair])
            is_usable = end - first <= LONGEST_SENTENCE and kinds[words[first]] >= FUNCTION
            for place in range(first, end):
                is_usable &= words[place] != UNKNOWN
            if is_usable:
                copied = _copied_phrase(words, kinds, (turns.firsts[pair], turns.ends[pair]), (first, end))
                for column, value in enumerate((pair, previous, first, end, *copied)):
                    found[count, column] = value
                count += 1
            previous, first = first, end
    return count


@kernel
def _write_frames(words: np.ndarray, sentences: Replies, out: np.ndarray) -> None:
    filled = 0
    for row in range(len(sentences.firsts)):
        place = sentences.firsts[row]
        while place < sentences.ends[row]:
            is_slot = sentences.lengths[row] > 0 and place == sentences.slots[row]
            out[filled] = SLOT if is_slot else words[place]
            place += sentences.lengths[row] if is_slot else 1
            filled += 1
