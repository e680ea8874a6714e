"""The sentence frames of the logs, and how likely each is after a history.

A frame is a whole sentence, or one with a slot for a phrase of the turn: "I have never seen ___." The dot
product of a query's vector and a frame's is their pointwise mutual information, up to a constant.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from rejoinder.engines.smt.frame_features import Featuriser, Queries
from rejoinder.engines.smt.sentences import CONTENT, READINGS, SLOT
from rejoinder.models.bags import Bags, drop_features, summed
from rejoinder.storage.files import damaged, load_array, save_array, within
from rejoinder.storage.ragged import Ragged, offsets_of

WIDTH = 64


@dataclass(frozen=True)
class Frames:
    words: Ragged
    counts: np.ndarray  # int32; how many conversations have each
    vectors: np.ndarray  # float32 [frames, WIDTH]

    @classmethod
    def load(cls, folder: Path, name: str, vocabulary_size: int) -> "Frames":
        words = Ragged.load(folder, name)
        counts = load_array(folder, f"{name}.counts", np.int32, words.rows)
        if not (within(words.values, vocabulary_size) and np.all(words.lengths() > 0) and np.all(counts > 0)):
            raise damaged(folder, "the arrays of its sentence frames do not fit together")
        return cls(words, counts, load_array(folder, f"{name}.vectors", np.float32, words.rows, (WIDTH,)))

    def save(self, folder: Path, name: str) -> None:
        self.words.save(folder, name)
        save_array(folder, f"{name}.counts", self.counts)
        save_array(folder, f"{name}.vectors", self.vectors)

    @cached_property
    def log_priors(self) -> np.ndarray:
        return np.log(self.counts / self.counts.sum()).astype(np.float32)

    def pmi(self, queries: np.ndarray) -> np.ndarray:
        """ln p(frame | query) - ln p(frame), as [query, frame]."""
        scores = queries @ self.vectors.T
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores + self.log_priors).sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class FrameModel:
    whole: Frames
    slotted: Frames
    kinds: np.ndarray  # uint8 by word
    classes: np.ndarray  # int32 [READINGS, word]
    ngram_rows: np.ndarray  # int32 by hash bucket: its row of `ngram_vectors`, or 0 if it was too rare
    ngram_vectors: np.ndarray  # float32 [rows, WIDTH]
    copy_weights: np.ndarray  # float32 [rows, 1]; a logistic regression on whether a phrase gets copied

    @classmethod
    def load(cls, folder: Path, vocabulary_size: int) -> "FrameModel":
        whole, slotted = (Frames.load(folder, name, vocabulary_size) for name in ("whole", "slotted"))
        kinds = load_array(folder, "kinds", np.uint8, vocabulary_size)
        classes = load_array(folder, "classes", np.int32, len(READINGS), (vocabulary_size,))
        rows = load_array(folder, "ngram_rows", np.int32)
        vectors = load_array(folder, "ngram_vectors", np.float32, None, (WIDTH,))
        copy_weights = load_array(folder, "copy_weights", np.float32, len(vectors), (1,))
        slots_before = offsets_of(slotted.words.values == SLOT)[slotted.words.offsets]
        if not (
            len(rows).bit_count() == 1
            and within(rows, len(vectors))
            and within(kinds, CONTENT + 1)
            and np.all(np.diff(slots_before) == 1)
        ):
            raise damaged(folder, "the arrays of its frame model do not fit together")
        return cls(whole, slotted, kinds, classes, rows, vectors, copy_weights)

    def save(self, folder: Path) -> None:
        self.whole.save(folder, "whole")
        self.slotted.save(folder, "slotted")
        for field in fields(self)[2:]:
            save_array(folder, field.name, getattr(self, field.name))

    @property
    def featuriser(self) -> Featuriser:
        return Featuriser(self.classes, len(self.ngram_rows))

    def query_vectors(self, words: np.ndarray, queries: Queries) -> np.ndarray:
        return summed(known(self.featuriser.queries(words, queries), self.ngram_rows), self.ngram_vectors)

    def copy_log_probs(self, words: np.ndarray, queries: Queries) -> np.ndarray:
        """ln of the chance that the reply repeats each query's `copied` phrase."""
        bags = known(self.featuriser.copied(words, queries), self.ngram_rows)
        return -np.logaddexp(0, -summed(bags, self.copy_weights)[:, 0])


def known(bags: Bags, ngram_rows: np.ndarray) -> Bags:
    """From hash buckets to rows of vectors, without the n-grams that have none."""
    rows = ngram_rows[bags.rows.values]
    kept = Bags(Ragged(rows, bags.rows.offsets), bags.weights)
    drop_features(kept, (rows > 0).astype(np.float32))
    return kept
