"""Learning the frame model: its frames, n-gram vectors by an in-batch softmax, and what gets copied."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rejoinder.engines.smt.frame_features import Featuriser, Queries, history_queries
from rejoinder.engines.smt.frame_model import WIDTH, FrameModel, Frames, known
from rejoinder.engines.smt.phrase_pairs import MAX_WORDS
from rejoinder.engines.smt.sentences import (
    CONTENT,
    FUNCTION,
    QUESTION_MARK,
    SLOT,
    Replies,
    as_frames,
    copyable_phrases,
    split_replies,
    word_classes,
    word_kinds,
)
from rejoinder.models.bags import AdaGrad, Bags, drop_out, softmax, summed
from rejoinder.runtime import progress
from rejoinder.runtime.jit import kernel
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import load_array
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import Spans

MOST_PAIRS = 600_000  # sampled evenly from larger logs, to bound the time and the memory
MOST_FRAMES = 30_000  # of whole frames, and again of slotted ones
_FEWEST_FRAMES = 4000  # where fewer recur, the shortest of those said once make up the number
# The commonest n-grams get a vector: two for each training sentence, within these bounds.
_FEWEST_NGRAMS, _MOST_NGRAMS = 1 << 12, 1 << 17
_BUCKETS_PER_NGRAM = 32
_COUNTED_SENTENCES = 200_000  # of each kind, to find the commonest n-grams
_COPY_PAIRS = 100_000
_BATCH = 256
_EPOCHS = 2
_FEWEST_STEPS = 60
_RATE, _COPY_RATE = 0.15, 0.5
_DROPOUT = 0.3
_INITIAL_SCALE = 0.05  # the standard deviation of the initial vectors


@dataclass(frozen=True)
class _Examples:
    """Sentences of one kind, whole or slotted, each with the query that it answers."""

    sentences: Replies
    frames: Ragged
    histories: Queries  # by pair

    def queries(self, rows: np.ndarray) -> Queries:
        chosen = self.sentences.take(rows)
        return self.histories.take(chosen.pairs)._replace(
            said=np.maximum(chosen.previous, chosen.firsts - MAX_WORDS),
            said_end=chosen.firsts,
            copied=chosen.sources,
            copied_end=chosen.sources + chosen.lengths,
        )


def frames_memory(corpus: Corpus) -> int:
    """The bytes that `train_frames` holds at most, with the corpus's words, which it maps."""
    pairs, tokens = min(len(corpus.replies), MOST_PAIRS), len(corpus.turns.values)
    words = pairs * min(tokens // max(corpus.turns.rows, 1), MAX_WORDS)
    return 100 * 10**6 + 300 * pairs + 28 * words + 4 * tokens


def train_frames(corpus_folder: Path, function_words: Collection[str], out: Path) -> None:
    """Runs on one local core, so that the result does not depend on the workers."""
    corpus = Corpus.load(corpus_folder)
    words = corpus.turns.values
    kinds = word_kinds(corpus.vocabulary(), load_array(corpus_folder, "word_counts"), function_words)
    replies = corpus.replies[_evenly_spaced(len(corpus.replies), MOST_PAIRS)]
    conversations = np.searchsorted(corpus.conversations, replies, "right") - 1
    histories = history_queries(corpus.turns, replies - 1, corpus.conversations[conversations], kinds)
    turns, whole_replies = Spans(words, histories.turn, histories.turn_end), Spans.of(corpus.turns, replies)
    sentences = split_replies(turns, whole_replies.head(MAX_WORDS), whole_replies.ends, kinds)
    whole, slotted = (
        _Examples(each, as_frames(words, each), histories)
        for each in (
            sentences._replace(lengths=np.zeros_like(sentences.lengths)),
            sentences.take(np.flatnonzero(sentences.lengths)),
        )
    )
    learner = _Learner(words, kinds, whole, slotted)
    with threadpool_limits(1):
        learner.embed(whole, slotted)
    FrameModel(
        learner.commonest_frames(whole, conversations),
        learner.commonest_frames(slotted, conversations),
        kinds,
        learner.classes,
        learner.ngram_rows,
        learner.vectors,
        learner.copy_weights(slotted),
    ).save(out)


class _Learner:
    def __init__(self, words: np.ndarray, kinds: np.ndarray, whole: _Examples, slotted: _Examples) -> None:
        ngrams = min(max(2 * whole.frames.rows, _FEWEST_NGRAMS), _MOST_NGRAMS)
        self._kinds, self.classes = kinds, word_classes(words, kinds)
        featuriser = Featuriser(self.classes, _BUCKETS_PER_NGRAM << (ngrams - 1).bit_length())
        self._words, self._featuriser, self._random = words, featuriser, np.random.default_rng(0)
        counts = np.zeros(featuriser.buckets, np.int32)
        for examples in whole, slotted:
            for batch in _batches(_evenly_spaced(examples.frames.rows, _COUNTED_SENTENCES), 16 * _BATCH):
                for bags in self._hashed(examples, batch):
                    np.add.at(counts, bags.rows.values, np.int32(1))
        seen = np.flatnonzero(counts)
        commonest = seen[np.argsort(-counts[seen], kind="stable")[:ngrams]]
        self.ngram_rows = np.zeros(featuriser.buckets, np.int32)
        self.ngram_rows[commonest] = np.arange(1, len(commonest) + 1)
        self.vectors = self._random.standard_normal((len(commonest) + 1, WIDTH), np.float32)
        self.vectors *= _INITIAL_SCALE

    def embed(self, whole: _Examples, slotted: _Examples) -> None:
        """Train the vectors with in-batch negatives. A batch has only whole frames, or only slotted ones."""
        steps = []
        for examples in whole, slotted:
            count = examples.frames.rows
            epochs = max(_EPOCHS, _FEWEST_STEPS // (count // _BATCH + 1))
            orders = [self._random.permutation(count) for _ in range(epochs)]
            batches = [batch for order in orders for batch in _batches(order, _BATCH)]
            steps += [(number / len(batches), examples, batch) for number, batch in enumerate(batches)]
        optimiser = AdaGrad(self.vectors, _RATE)
        with progress.task("Learning sentence frames", len(steps)) as advance:
            for done, examples, batch in sorted(steps, key=lambda step: step[0]):
                queries, frames = (known(bags, self.ngram_rows) for bags in self._hashed(examples, batch))
                drop_out(queries, _DROPOUT, self._random)
                wanted, given = summed(queries, self.vectors), summed(frames, self.vectors)
                errors = softmax(wanted @ given.T)
                errors[np.diag_indices(len(batch))] -= 1
                pace = min(1.0, 2 * (1 - done))
                optimiser.descend(queries, errors @ given, pace)
                optimiser.descend(frames, errors.T @ wanted, pace)
                advance(1)

    def commonest_frames(self, examples: _Examples, conversations: np.ndarray) -> Frames:
        """The frames found in the most conversations, each with its commonest punctuation.

        A frame with a slot and a content word of its own must have been seen with two fillers, since
        otherwise that word may suit only the one.
        """
        sentences, frames = examples.sentences, examples.frames
        hashes = np.zeros((2, frames.rows), np.int64)
        _hash_frames(frames, self._kinds, hashes)
        wordings, spellings = (np.unique(each, return_inverse=True)[1] for each in hashes)
        counts = _distinct_by_group(wordings, conversations[sentences.pairs])
        if sentences.lengths.any():
            has_content = np.add.reduceat(self._kinds[frames.values] == CONTENT, frames.offsets[:-1])
            has_one_filler = _distinct_by_group(wordings, self._words[sentences.sources]) < 2
            counts[has_one_filler & (np.bincount(wordings, has_content) > 0)] = 0
        by_use = np.lexsort((-np.bincount(spellings)[spellings], wordings))
        usual = by_use[np.flatnonzero(np.diff(wordings[by_use], prepend=-1))]
        recurring, usable = int(np.count_nonzero(counts > 1)), int(np.count_nonzero(counts))
        size = min(max(recurring, _FEWEST_FRAMES), usable, MOST_FRAMES)
        kept = np.lexsort((usual, frames.lengths()[usual], -counts))[:size]
        chosen = frames.take(usual[kept])
        bags = known(self._featuriser.frames(chosen), self.ngram_rows)
        return Frames(chosen, counts[kept].astype(np.int32), summed(bags, self.vectors))

    def copy_weights(self, slotted: _Examples) -> np.ndarray:
        """Fit a logistic regression on whether a reply copies each phrase of its turn."""
        sample = slotted.histories.take(_evenly_spaced(len(slotted.histories.turn), _COPY_PAIRS))
        rows, phrases = copyable_phrases(Spans(self._words, sample.turn, sample.turn_end), self._kinds)
        sources, lengths = slotted.sentences.sources, slotted.sentences.lengths
        is_copied = np.isin(phrases.firsts * MAX_WORDS + phrases.lengths(), sources * MAX_WORDS + lengths)
        weights = np.zeros((len(self.vectors), 1), np.float32)
        optimiser = AdaGrad(weights, _COPY_RATE)
        for batch in _batches(self._random.permutation(len(rows)), _BATCH):
            queries = sample.take(rows[batch])._replace(
                copied=phrases.firsts[batch], copied_end=phrases.ends[batch]
            )
            bags = known(self._featuriser.copied(self._words, queries), self.ngram_rows)
            chances = 0.5 + 0.5 * np.tanh(summed(bags, weights) / 2)
            optimiser.descend(bags, chances - is_copied[batch, None], 1.0)
        return weights

    def _hashed(self, examples: _Examples, rows: np.ndarray) -> tuple[Bags, Bags]:
        return (
            self._featuriser.queries(self._words, examples.queries(rows)),
            self._featuriser.frames(examples.frames.take(rows)),
        )


def _evenly_spaced(count: int, most: int) -> np.ndarray:
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def _batches(rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _distinct_by_group(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    pairs = np.sort(groups << 32 | values)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)


@kernel
def _hash_frames(frames: Ragged, kinds: np.ndarray, hashes: np.ndarray) -> None:
    """Two hashes of each frame: of its words and whether it is a question, and of all its tokens."""
    for row in range(len(frames.offsets) - 1):
        asks = False
        for word in frames.values[frames.offsets[row] : frames.offsets[row + 1]]:
            asks |= kinds[word] == QUESTION_MARK
            for version in range(0 if word == SLOT or kinds[word] >= FUNCTION else 1, 2):
                hashes[version, row] = (hashes[version, row] + word) * 0x2545F4914F6CDD1D
                hashes[version, row] ^= hashes[version, row] >> 32
        hashes[0, row] += asks
