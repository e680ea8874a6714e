"""An inverted index of every logged turn, searched by TF-IDF cosine."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.engines.retrieval import index_kernels as kernels
from rejoinder.engines.retrieval.index_kernels import LEVELS, WINDOW, Index, Query
from rejoinder.privacy import REDACTED
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import copy_file, damaged, load_array, release, save_array, save_chunks, within
from rejoinder.storage.ragged import Ragged, offsets_of
from rejoinder.storage.vocabulary import Vocabulary

_COMMON_WORDS = 48  # about those in one turn of twenty; more would be a little quicker, and larger
_FEWEST_SLOTS = 1024
_ROWS_AT_ONCE = 12
_IMPACTS_AT_ONCE = 1 << 20
_SHARD_TOKENS = 1 << 23
_PIECES_A_BUDGET = 8  # one is written while the next is filled, and the rest of the budget is the caller's


def is_term(token: str) -> bool:
    """Punctuation says nothing of a turn's subject, but a question mark tells what kind of turn it is."""
    is_mark = all(unicodedata.category(character)[0] == "P" for character in token)
    return token in ("?", "？") or not (is_mark or REDACTED in token)


def inverse_frequency(turns: int, turns_with_word: np.ndarray | int) -> np.ndarray:
    """Smoothed as in Lucene and scikit-learn, so that a word in every turn of a tiny log still counts."""
    return 1 + np.log((1 + turns) / (1 + turns_with_word))


class _Shard(NamedTuple):
    rows: slice  # of the corpus's turns
    turns: Ragged
    conversations: np.ndarray  # each one's first turn, then the shard's end

    def depths(self) -> np.ndarray:
        starts = self.conversations
        return np.arange(starts[0], starts[-1]) - np.repeat(starts[:-1], np.diff(starts))


def _shards(corpus: Corpus) -> Iterator[_Shard]:
    """Runs of whole conversations. Only the one at hand is resident."""
    (values, offsets), conversations = corpus.turns, corpus.conversations
    first = 0
    while first < len(conversations) - 1:
        start = conversations[first]
        full = start + np.searchsorted(offsets[start:], offsets[start] + _SHARD_TOKENS)
        last = min(np.searchsorted(conversations, full), len(conversations) - 1)
        end = conversations[last]
        yield _Shard(
            slice(start, end), Ragged(values, offsets[start : end + 1]), conversations[first : last + 1]
        )
        if len(values) > _SHARD_TOKENS:
            release(values, offsets, conversations)
        first = int(last)


def write_index(corpus: Corpus, vocabulary: Vocabulary, stimuli: np.ndarray, memory: int, out: Path) -> None:
    """The corpus is read shard by shard, once for each piece of the index that fits in `memory`."""
    count, piece_bytes = corpus.turns.rows, memory // _PIECES_A_BUDGET
    frequencies = np.zeros(len(vocabulary), np.int64)
    for shard in _shards(corpus):
        kernels.count_turns_with_word(shard.turns, frequencies)
    terms = np.array([is_term(spelling) for spelling in vocabulary.spellings])
    idf = (inverse_frequency(count, frequencies) * terms).astype(np.float32)
    inverse_norms = np.empty(count, np.float32)
    for shard in _shards(corpus):
        kernels.fill_inverse_norms(shard.turns, idf, inverse_norms[shard.rows])
    is_stimulus = np.zeros(count, np.bool_)
    is_stimulus[stimuli] = True
    common = min(_COMMON_WORDS, len(vocabulary))
    terms[:common] = False
    offsets = offsets_of(load_array(corpus.folder, "word_counts") * terms)

    for path in corpus.folder.glob("turns.*"):
        copy_file(path, out / path.name)
    save_array(out, "postings.offsets", offsets)
    save_chunks(out, "postings.values", _postings(corpus, offsets, piece_bytes // 4), np.int32)
    save_chunks(out, "impacts", _impacts(Ragged.load(out, "postings"), idf, inverse_norms), np.uint8)
    common_impacts = _common_impacts(corpus, inverse_norms, idf[:common], max(piece_bytes // count, 1))
    save_chunks(out, "common_impacts", common_impacts, np.uint8)
    save_array(out, "idf", idf)
    save_array(out, "inverse_norms", inverse_norms)
    save_chunks(out, "depths", (np.minimum(shard.depths(), 255) for shard in _shards(corpus)), np.uint8)
    save_array(out, "is_stimulus", is_stimulus)
    save_array(out, "initiative", _initiative(corpus, is_stimulus) * (idf > 0))


def _initiative(corpus: Corpus, is_stimulus: np.ndarray) -> np.ndarray:
    """For each word, the log of the share of its uses in replies that were the first in their conversation.

    It is very low for a product, which customers name and agents only echo.
    """
    counts = np.zeros((corpus.vocabulary_size, 2), np.int64)
    for shard in _shards(corpus):
        kernels.count_echoes(shard.turns, shard.depths(), is_stimulus[shard.rows], counts)
    uses, first_uses = counts.T
    return np.log((first_uses + 1) / (uses + 1)).astype(np.float32)


def _common_impacts(
    corpus: Corpus, inverse_norms: np.ndarray, idf: np.ndarray, at_once: int
) -> Iterator[np.ndarray]:
    at_once = min(at_once, _ROWS_AT_ONCE)
    for first in range(0, len(idf), at_once):
        impacts = np.zeros((min(at_once, len(idf) - first), len(inverse_norms)), np.uint8)
        for shard in _shards(corpus):
            kernels.fill_common_impacts(shard.turns, shard.rows.start, inverse_norms, idf, first, impacts)
        yield impacts.ravel()


def _impacts(postings: Ragged, idf: np.ndarray, inverse_norms: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(postings.values), _IMPACTS_AT_ONCE):
        turns = postings.values[start : start + _IMPACTS_AT_ONCE]
        lengths = np.diff(postings.offsets.clip(start, start + len(turns)))
        yield np.ceil(LEVELS * np.repeat(idf, lengths) * inverse_norms[turns]).clip(max=LEVELS)
        release(turns)


def _postings(corpus: Corpus, offsets: np.ndarray, at_once: int) -> Iterator[np.ndarray]:
    """One pass over the turns for each run of words whose postings fit in memory."""
    cuts = np.unique([*np.searchsorted(offsets, range(0, offsets[-1], at_once)), len(offsets) - 1])
    for first, last in pairwise(cuts):
        part = Ragged(
            np.empty(offsets[last] - offsets[first], np.int32), offsets[first : last + 1] - offsets[first]
        )
        ends = part.offsets.copy()
        for shard in _shards(corpus):
            kernels.fill_postings(shard.turns, shard.rows.start, first, part, ends)
        yield part.values


@dataclass(frozen=True)
class TurnIndex:
    arrays: Index
    vocabulary: Vocabulary
    initiative: np.ndarray  # of each word; see `_initiative`

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> "TurnIndex":
        words = len(vocabulary)
        turns, postings = Ragged.load(folder, "turns"), Ragged.load(folder, "postings")
        count, common = turns.rows, min(_COMMON_WORDS, words)
        arrays = Index(
            turns,
            load_array(folder, "common_impacts", np.uint8, common * count).reshape(common, count),
            postings,
            load_array(folder, "impacts", np.uint8, len(postings.values)),
            load_array(folder, "idf", np.float32, words),
            load_array(folder, "inverse_norms", np.float32, count),
            load_array(folder, "depths", np.uint8, count),
            load_array(folder, "is_stimulus", np.bool_, count),
        )
        opening = arrays.depths[:256]
        if not (
            arrays.postings.rows == words
            and within(turns.values, words)
            and turns.values.dtype == arrays.postings.values.dtype == np.int32
            and (opening <= np.arange(len(opening))).all()
            and not arrays.is_stimulus[-1:].any()
        ):
            raise damaged(folder, "its index points outside itself")
        return cls(arrays, vocabulary, load_array(folder, "initiative", np.float32, words))

    @property
    def unseen_idf(self) -> float:
        return float(inverse_frequency(self.arrays.turns.rows, 0))

    def tokens(self, turn: int) -> list[str]:
        return [self.vocabulary.spellings[word] or REDACTED for word in self.arrays.turns.row(turn).tolist()]

    def encode(self, turns: Sequence[Sequence[str]]) -> Ragged:
        return Ragged.from_rows([self.vocabulary.encode(tokens).tolist() for tokens in turns])

    def query(self, history: Sequence[Sequence[str]]) -> Query:
        """A query from tokenised turns, oldest first. Unknown words lengthen their turn's vector."""
        latest_first = history[: -WINDOW - 1 : -1]
        rows = self.encode(latest_first)
        scales = np.array([self._inverse_norm(tokens) for tokens in latest_first], np.float32)
        slots = max(1 << (2 * len(rows.values)).bit_length(), _FEWEST_SLOTS)
        query = Query(np.zeros(slots, np.int32), np.zeros((slots, WINDOW), np.float32))
        kernels.fill_query(self.arrays.idf, rows, scales, query)
        return query

    def nearest(
        self, query: Query, count: int, emphasis: Sequence[float] = (1.0,)
    ) -> tuple[np.ndarray, np.ndarray]:
        """The stimuli most like the query, and their scores. `emphasis` weighs each turn, latest first."""
        best, scores = np.zeros(count, np.int64), np.zeros(count)
        kernels.search(self.arrays, query, np.array(emphasis), best, scores)
        found = np.count_nonzero(scores)
        return best[:found], scores[:found]

    def cosines(self, query: Query, turns: np.ndarray, depth: int = 1) -> np.ndarray:
        """`[i, back, field]`: the query's field against the turn `back` before `turns[i]`, or 0."""
        cosines = np.zeros((len(turns), depth, WINDOW), np.float32)
        kernels.fill_cosines(self.arrays, query, turns, cosines)
        return cosines

    def with_turns(self, turns: Ragged) -> "TurnIndex":
        """The same word weights over other turns, each on its own, for `cosines` to compare."""
        inverse_norms = np.empty(turns.rows, np.float32)
        kernels.fill_inverse_norms(turns, self.arrays.idf, inverse_norms)
        depths = np.zeros(turns.rows, np.uint8)
        return replace(
            self, arrays=self.arrays._replace(turns=turns, inverse_norms=inverse_norms, depths=depths)
        )

    def _inverse_norm(self, tokens: Sequence[str]) -> float:
        squares = 0.0
        for word, count in Counter(token.lower() for token in tokens).items():
            if id_ := self.vocabulary.ids.get(word):
                squares += (count * float(self.arrays.idf[id_])) ** 2
            elif is_term(word):
                squares += (count * self.unseen_idf) ** 2
        return squares**-0.5 if squares else 0.0
