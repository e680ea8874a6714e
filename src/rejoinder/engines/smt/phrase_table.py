"""The phrase pairs that the decoder chooses from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rejoinder.engines.smt.phrase_pairs import SIGNIFICANCE, PhrasePairs
from rejoinder.engines.smt.phrase_pairs_ranking import PHRASE_WORDS
from rejoinder.engines.smt.weights import PAIR_FEATURES
from rejoinder.storage.files import damaged, load_array, save_array, save_chunks, within
from rejoinder.storage.vocabulary import FIRST_WORD

OPTIONS = 20  # response phrases for each stimulus phrase
NO_PHRASE = -1
_BIG_ENDIAN = np.dtype(">i4")  # so that rows of ids sort as strings of bytes
_ROW_BYTES = f"S{PHRASE_WORDS * _BIG_ENDIAN.itemsize}"
_CHUNK = 1 << 18


@dataclass(frozen=True)
class PhraseTable:
    """Phrases are rows of word ids, padded with 0."""

    sources: np.ndarray  # big-endian int32 [sources, PHRASE_WORDS], sorted
    offsets: np.ndarray  # int64; source s has the pairs offsets[s]:offsets[s + 1]
    targets: np.ndarray  # int32 [pairs, PHRASE_WORDS]
    features: np.ndarray  # float16 [pairs, PAIR_FEATURES]

    @classmethod
    def load(cls, folder: Path, vocabulary_size: int) -> "PhraseTable":
        sources = load_array(folder, "phrase_sources", _BIG_ENDIAN, None, (PHRASE_WORDS,))
        offsets = load_array(folder, "phrase_offsets", np.int64, len(sources) + 1)
        targets = load_array(folder, "phrase_targets", np.int32, offsets[-1], (PHRASE_WORDS,))
        features = load_array(folder, "phrase_features", np.float16, offsets[-1], (len(PAIR_FEATURES),))
        counts = np.diff(offsets)
        if not (
            offsets[0] == 0
            and np.all((counts > 0) & (counts <= OPTIONS))
            and sources.view(">u4").max(initial=0) < vocabulary_size
            and within(targets, vocabulary_size)
            and targets[:, 0].min(initial=FIRST_WORD) >= FIRST_WORD
        ):
            raise damaged(folder, "the arrays of its phrase table do not fit together")
        return cls(sources, offsets, targets, features)

    def find(self, words: np.ndarray) -> np.ndarray:
        """[start, length - 1]: the row of `sources` that holds those words, or NO_PHRASE."""
        if not len(self.sources):
            return np.full((len(words), PHRASE_WORDS), NO_PHRASE)
        # Rows are padded with 0, which is also an unknown word's id. So -1, which no row holds, stands for
        # unknown words and for places past the end.
        padded = np.append(np.where(words >= FIRST_WORD, words, -1), [-1] * PHRASE_WORDS)
        windows = padded[np.arange(len(words))[:, None] + np.arange(PHRASE_WORDS)]
        spans = (windows[:, None, :] * np.tri(PHRASE_WORDS, dtype=int)).astype(_BIG_ENDIAN)
        wanted, known = spans.view(_ROW_BYTES)[..., 0], self.sources.view(_ROW_BYTES)[:, 0]
        nearest = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[nearest] == wanted, nearest, NO_PHRASE)

    def coverable(self, words: np.ndarray) -> np.ndarray:
        """The positions of the largest set of words that phrases can cover without overlapping."""
        found = (self.find(words) != NO_PHRASE).tolist()
        if all(is_phrase for is_phrase, *_ in found):
            return np.arange(len(words))
        best: list[list[int]] = [[] for _ in range(len(words) + 1)]  # for the words from each position on
        for start in reversed(range(len(words))):
            ends = [start + 1 + extra for extra in range(PHRASE_WORDS) if found[start][extra]]
            best[start] = max([best[start + 1], *([*range(start, end), *best[end]] for end in ends)], key=len)
        return np.array(best[0], np.int64)


def save_phrase_table(pairs: PhrasePairs, out: Path) -> None:
    save_array(out, "phrase_sources", pairs.sources.astype(_BIG_ENDIAN))
    save_array(out, "phrase_offsets", pairs.offsets)
    save_array(out, "phrase_targets", pairs.targets)
    save_chunks(out, "phrase_features", _features(pairs), np.float16, (len(PAIR_FEATURES),))


def _features(pairs: PhrasePairs) -> Iterator[np.ndarray]:
    for start in range(0, len(pairs.features), _CHUNK):
        chunk = pairs.features[start : start + _CHUNK].copy()
        chunk[:, SIGNIFICANCE] = np.log1p(chunk[:, SIGNIFICANCE])
        yield chunk
