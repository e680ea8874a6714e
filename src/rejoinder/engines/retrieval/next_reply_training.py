"""Learning the next-reply model by a sampled softmax.

A batch is made of whole spans of conversation, so that each turn is read once for all the histories
that hold it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rejoinder.engines.retrieval import next_reply_kernels as kernels
from rejoinder.engines.retrieval.answers import Answers
from rejoinder.engines.retrieval.index import TurnIndex
from rejoinder.engines.retrieval.next_reply import (
    MOST_HASHED_ROWS,
    REACH,
    NextReply,
    Towers,
    given,
    history_parts,
    member_count,
    recurring,
)
from rejoinder.models.bags import AdaGrad, Bags, drop_out, softmax, spread, summed
from rejoinder.runtime import progress
from rejoinder.storage.files import windows
from rejoinder.storage.ragged import Ragged

_WORDS = 16_384
_HASHED_ROWS_A_REPLY = 6
_LEAST_BATCH, _MOST_BATCH = 64, 256
_STEPS_AN_EPOCH = 128  # which small logs get from smaller batches
_PREPARED_TOGETHER = 16  # batches; between matrix products, NumPy's small calls would find the cache cold
_SPAN = 16  # turns
_NEGATIVES = 200  # the commonest replies, which compete in every batch
_EPOCHS = 4  # more would learn one-off replies by heart, and gain little on those that recur
_MOST_EXAMPLES = 2_000_000
_RUN = 64  # answers
_SLOWING_SHARE = 0.5
_DROPOUT = 0.35  # of the words and pairs of a history
_TURN_RATE = 0.2
_REPLY_RATE = 0.15
_FIRST_DEVIATIONS = (0.2, 0.1, 0.1, 0.2)  # of each array of the towers
_LAYER_RATE = 0.004
_LAYER_DECAY = 0.1
_USUAL_REPLIES = 4096
_SAMPLED_REPLIES = 1024


def train_next_reply(index: TurnIndex, answers: Answers) -> NextReply:
    random = np.random.default_rng(0)
    words = min(_WORDS, len(index.vocabulary))
    hashed = min(_HASHED_ROWS_A_REPLY * len(answers) + 1, MOST_HASHED_ROWS)
    members = [_untrained(words, hashed, random) for _ in range(member_count(len(answers)))]
    spans = _spans(answers)
    examples = min(_EPOCHS * len(spans.values), _MOST_EXAMPLES)
    # Products this small are quicker on one thread, and then do not depend on the number of cores.
    with (
        threadpool_limits(1),
        progress.task("Learning which replies come next", examples * len(members)) as advance,
    ):
        for member in members:
            learner = _Learner(member, index, answers, random)
            for group in _batches(spans, examples, random):
                for batch, pace in [(learner.prepare(rows), pace) for rows, pace in group]:
                    learner.step(batch, pace)
                    advance(len(batch.right))
    return _with_background(members, index, answers, random)


def _untrained(words: int, hashed: int, random: np.random.Generator) -> Towers:
    """Hashed rows start at zero, so that a pair or a reply that was never seen says nothing."""
    turns, hidden, projection, replies = (
        np.zeros(shape, np.float32) for shape in Towers.shapes(hashed + words)
    )
    drawn = turns[hashed:], hidden, projection, replies[hashed:]
    for array, deviation in zip(drawn, _FIRST_DEVIATIONS, strict=True):
        array[:] = random.standard_normal(array.shape, np.float32) * deviation
    return Towers(hashed, turns, hidden, projection, replies)


class _Batch(NamedTuple):
    """Some histories, and the replies that compete to follow them."""

    turns: np.ndarray
    parts: Bags  # of each history, over `turns`
    replies: np.ndarray  # turns
    keys: np.ndarray  # of the replies
    log_counts: np.ndarray  # of the replies that each one stands for
    right: np.ndarray  # each history's own reply
    unfair: tuple[np.ndarray, np.ndarray]  # the pairs of history and reply that are not compared


class _Learner:
    def __init__(
        self, towers: Towers, index: TurnIndex, answers: Answers, random: np.random.Generator
    ) -> None:
        self._towers, self._index, self._answers, self._random = towers, index.arrays, answers, random
        _, firsts, counts = answers.repeated
        self._negatives = firsts[np.argsort(-counts, kind="stable")[:_NEGATIVES]]
        self._turn_table, self._reply_table = (
            AdaGrad(towers.turn_vectors, _TURN_RATE),
            AdaGrad(towers.reply_vectors, _REPLY_RATE),
        )
        self._layers = _Layer(towers.hidden_layer), _Layer(towers.projection)

    def prepare(self, rows: np.ndarray) -> _Batch:
        """The batch of these answers. It does not depend on the weights."""
        answers, stimuli = self._answers, self._answers.turns[rows] - 1
        depths = np.minimum(self._index.depths[stimuli], REACH - 1).astype(np.int64)
        read, last = turns_to_read(stimuli, depths)
        running = np.concatenate([self._negatives, rows])
        keys, firsts, places = np.unique(answers.keys[running], return_index=True, return_inverse=True)
        replies, counts, right = running[firsts], answers.counts(keys), places[len(self._negatives) :]

        # A sampled reply stands for others as rare, by its chance of being in a batch.
        sampled = np.flatnonzero(firsts >= len(self._negatives))
        stands_for = counts * (len(rows) / len(answers))
        stands_for[sampled] /= -np.expm1(-stands_for[sampled])
        # But not if it was said nearby: it then shares the history's topic.
        is_nearby = np.abs(rows[:, None] - replies[sampled]) < _SPAN
        histories, nearby = np.divmod(np.flatnonzero(is_nearby), len(sampled))
        is_other = right[histories] != sampled[nearby]
        return _Batch(
            read,
            history_parts(last, depths),
            answers.turns[replies],
            recurring(keys, counts),
            np.log(stands_for).astype(np.float32),
            right,
            (histories[is_other], sampled[nearby[is_other]]),
        )

    def step(self, batch: _Batch, pace: float) -> None:
        towers = self._towers
        turn_bags = towers.bags(self._index.turns, batch.turns)
        drop_out(turn_bags, _DROPOUT, self._random)
        turns = np.tanh(summed(turn_bags, towers.turn_vectors))
        parts = summed(batch.parts, turns).reshape(len(batch.right), -1)
        hidden = np.maximum(parts @ towers.hidden_layer[:-1] + towers.hidden_layer[-1], 0)

        wanted_gradient = self._match(batch, hidden @ towers.projection, pace)

        hidden_gradient = wanted_gradient @ towers.projection.T * (hidden > 0)
        parts_gradient = hidden_gradient @ towers.hidden_layer[:-1].T
        turns_gradient = np.zeros_like(turns)
        spread(batch.parts, parts_gradient.reshape(-1, turns.shape[1]), turns_gradient)
        self._turn_table.descend(turn_bags, turns_gradient * (1 - turns * turns), pace)
        self._layers[0].descend(np.vstack([parts.T @ hidden_gradient, hidden_gradient.sum(axis=0)]), pace)
        self._layers[1].descend(hidden.T @ wanted_gradient, pace)

    def _match(self, batch: _Batch, wanted: np.ndarray, pace: float) -> np.ndarray:
        """Train the reply tower to tell each history's reply from the others. The gradient of `wanted`."""
        bags = self._towers.bags(self._index.turns, batch.replies, batch.keys)
        vectors = summed(bags, self._towers.reply_vectors)
        scores = wanted @ vectors.T
        scores += batch.log_counts
        scores[batch.unfair] = -np.inf
        errors = softmax(scores)
        errors[np.arange(len(wanted)), batch.right] -= 1
        self._reply_table.descend(bags, errors.T @ wanted, pace)
        return errors @ vectors


class _Layer:
    def __init__(self, weights: np.ndarray) -> None:
        self._weights, self._moments = weights.ravel(), np.zeros((2, weights.size), np.float32)

    def descend(self, gradient: np.ndarray, pace: float) -> None:
        kernels.adam(self._weights, self._moments, gradient.ravel(), pace * _LAYER_RATE, _LAYER_DECAY)


def turns_to_read(stimuli: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The turns of these histories, shared where one continues another, and each stimulus's place in them."""
    steps = np.diff(stimuli, prepend=stimuli[0])
    new = np.where((steps > 0) & (steps <= depths), steps, depths + 1)
    last = np.cumsum(new) - 1
    return np.repeat(stimuli - last, new) + np.arange(last[-1] + 1), last


def _spans(answers: Answers) -> Ragged:
    """Of all the answers, or of as many evenly spaced runs as there is time to learn from."""
    if len(answers) <= _MOST_EXAMPLES:
        learned = np.arange(len(answers))
    else:
        runs = np.linspace(0, len(answers) - _RUN, _MOST_EXAMPLES // _RUN, dtype=np.int64)
        learned = (runs[:, None] + np.arange(_RUN)).ravel()
    turns = answers.turns[learned]
    openings = answers.conversations[answers.conversations_of(turns)]
    starts = turns - (turns - openings) % _SPAN
    return Ragged(learned, np.append(np.flatnonzero(np.diff(starts, prepend=-1)), len(learned)))


def _batches(
    spans: Ragged, examples: int, random: np.random.Generator
) -> Iterator[list[tuple[np.ndarray, float]]]:
    """A few at a time, each with a factor on the learning rates that falls to zero over the last part."""
    remaining, size = examples, min(max(len(spans.values) // _STEPS_AN_EPOCH, _LEAST_BATCH), _MOST_BATCH)
    while remaining:
        epoch = spans.take(random.permutation(spans.rows)).values[:remaining]
        batches = [
            (epoch[start : start + size], min(1.0, (remaining - start) / examples / _SLOWING_SHARE))
            for start in range(0, len(epoch), size)
        ]
        yield from (
            batches[at : at + _PREPARED_TOGETHER] for at in range(0, len(batches), _PREPARED_TOGETHER)
        )
        remaining -= len(epoch)


def _with_background(
    members: list[Towers], index: TurnIndex, answers: Answers, random: np.random.Generator
) -> NextReply:
    keys, firsts, counts = answers.repeated
    commonest = np.argsort(-counts, kind="stable")[:_USUAL_REPLIES]
    others = np.flatnonzero(
        np.concatenate([~np.isin(part, keys[commonest]) for part in windows(answers.keys)])
    )
    # Where few replies recur, there is room to consider those said once.
    one_offs, others = np.split(others, [_USUAL_REPLIES - len(commonest)])
    usual = np.concatenate([firsts[commonest], one_offs])
    sample = random.choice(others, min(_SAMPLED_REPLIES, len(others)), replace=False)
    stands_for = np.full(len(sample), len(others) / max(len(sample), 1))
    chosen = np.concatenate([usual, sample])
    chosen_keys = answers.keys[chosen]
    background = given(
        members,
        index.arrays.turns,
        answers.turns[chosen],
        recurring(chosen_keys, answers.counts(chosen_keys)),
    )
    log_counts = np.log(np.concatenate([counts[commonest], np.ones(len(one_offs)), stands_for])).astype(
        np.float32
    )
    return NextReply(members, usual, background, log_counts)
