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
        table = cls(*(load_array(folder, f"phrase_{name}") for name in cls.__dataclass_fields__))
        if not table._is_sound(vocabulary_size):
            raise damaged(folder, "the arrays of its phrase table do not fit together")
        return table

    def find(self, words: np.ndarray) -> np.ndarray:
        """For each start and each length less one, the source that the words there spell, or NO_PHRASE."""
        if not len(self.sources):
            return np.full((len(words), PHRASE_WORDS), NO_PHRASE)
        # Neither an unknown word nor a place past the end may pass for padding.
        padded = np.append(np.where(words >= FIRST_WORD, words, -1), [-1] * PHRASE_WORDS)
        windows = padded[np.arange(len(words))[:, None] + np.arange(PHRASE_WORDS)]
        spans = (windows[:, None, :] * np.tri(PHRASE_WORDS, dtype=int)).astype(_BIG_ENDIAN)
        wanted, known = spans.view(_ROW_BYTES)[..., 0], self.sources.view(_ROW_BYTES)[:, 0]
        nearest = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[nearest] == wanted, nearest, NO_PHRASE)

    def coverable(self, words: np.ndarray) -> np.ndarray:
        """The positions of the most words that phrases can cover side by side."""
        found = (self.find(words) != NO_PHRASE).tolist()
        if all(is_phrase for is_phrase, *_ in found):
            return np.arange(len(words))
        best: list[list[int]] = [[] for _ in range(len(words) + 1)]  # for the words from each position on
        for start in reversed(range(len(words))):
            ends = [start + 1 + extra for extra in range(PHRASE_WORDS) if found[start][extra]]
            best[start] = max([best[start + 1], *([*range(start, end), *best[end]] for end in ends)], key=len)
        return np.array(best[0], np.int64)

    def _is_sound(self, vocabulary_size: int) -> bool:
        sources, pairs = self.sources.size // PHRASE_WORDS, self.targets.size // PHRASE_WORDS
        arrays = self.sources, self.offsets, self.targets, self.features
        expected = [
            (_BIG_ENDIAN, (sources, PHRASE_WORDS)),
            (np.int64, (sources + 1,)),
            (np.int32, (pairs, PHRASE_WORDS)),
            (np.float16, (pairs, len(PAIR_FEATURES))),
        ]
        if [
            (array.dtype, array.shape) for array in arrays
        ] != expected or not self.sources.flags.c_contiguous:
            return False
        counts = np.diff(self.offsets)
        return bool(
            (self.offsets[0], self.offsets[-1]) == (0, pairs)
            and np.all((counts > 0) & (counts <= OPTIONS))
            and self.sources.view(">u4").max(initial=0) < vocabulary_size
            and within(self.targets, vocabulary_size)
            and self.targets[:, 0].min(initial=FIRST_WORD) >= FIRST_WORD
        )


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
