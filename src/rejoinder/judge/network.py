"""How well a reply follows its context: a small network over the encoder's states.

It is learned from unlabelled conversations by recipes/judge_network.py, which holds its twin in PyTorch.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.models.encoder import WIDTH, Encoding, unit
from rejoinder.storage.files import damaged, load_array, save_array

_REACH = 6  # turns of context
PIECE_BUCKETS, PIECE_WIDTH, PLACES = 12007, 32, 12
POOLED, HEADS, HIDDEN, MATCH, FACETS, PAIR_HIDDEN = 256, 4, 512, 256, 4, 24
TOPIC_SCALE = WIDTH**0.5 / 2

# Each layer's inputs and outputs.
LAYERS = {
    "read": (WIDTH + PIECE_WIDTH, POOLED),
    "attend": (POOLED, 2 * (HEADS + 1)),
    "reply_in": (POOLED + WIDTH, HIDDEN),
    "reply_out": (HIDDEN, MATCH + PAIR_HIDDEN),
    "context_in": (3 * POOLED + 2 * WIDTH, HIDDEN),
    "context_out": (HIDDEN, MATCH + PAIR_HIDDEN),
    "pair_in": (FACETS + 6, PAIR_HIDDEN),
    "pair_out": (PAIR_HIDDEN, 2),
}
_SHAPES = {
    **{f"{name}.weight": (outputs, inputs) for name, (inputs, outputs) in LAYERS.items()},
    **{f"{name}.bias": (outputs,) for name, (_, outputs) in LAYERS.items()},
    "pieces.weight": (PIECE_BUCKETS, PIECE_WIDTH),
    "from_start.weight": (PLACES, PIECE_WIDTH),
    "from_end.weight": (PLACES, PIECE_WIDTH),
    "topic.weight": (WIDTH, WIDTH),
    "direct.weight": (2, FACETS + 6),
}


class Representation(NamedTuple):
    """What the network keeps of one utterance, for either role."""

    embedding: np.ndarray  # the encoder's own sentence vector
    heard: np.ndarray  # as a turn of the context: the pooled states
    heard_topic: np.ndarray
    said: np.ndarray  # the same two, as the reply
    said_topic: np.ndarray


class Offer(NamedTuple):
    """What the network makes of a reply."""

    facets: np.ndarray  # those to match, then its share of the pair layer
    topic: np.ndarray
    embedding: np.ndarray


class Expectation(NamedTuple):
    """What the network makes of a context."""

    reply: np.ndarray  # the counterpart of `Offer.facets`
    topics: np.ndarray  # of the last turn, the one before, and the older ones together
    embeddings: np.ndarray  # of the last turn, and of the replier's own last two


_ABSENT = Representation(*(np.zeros(size, np.float32) for size in (WIDTH, POOLED, WIDTH, POOLED, WIDTH)))


class FitNetwork:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: np.ascontiguousarray(array, np.float32) for name, array in weights.items()}
        # The largest layer, split by the turn that it reads, so that a short context reads less of it.
        *heard, last_topic, previous_topic = np.split(
            self._weights["context_in.weight"], np.cumsum([POOLED] * 3 + [WIDTH]), axis=1
        )
        self._by_turn = (
            np.hstack([heard[0], TOPIC_SCALE * last_topic]),
            np.hstack([heard[1], TOPIC_SCALE * previous_topic]),
            heard[2].copy(),
        )

    @classmethod
    def load(cls, folder: Path) -> "FitNetwork":
        weights = {name: load_array(folder, f"network.{name}") for name in _SHAPES}
        for name, array in weights.items():
            if array.shape != _SHAPES[name] or array.dtype != np.float16 or not np.isfinite(array).all():
                raise damaged(folder / f"network.{name}.npy", "its shape, type or values are wrong")
        return cls(weights)

    def save(self, folder: Path) -> None:
        for name, array in self._weights.items():
            save_array(folder, f"network.{name}", array.astype(np.float16))

    def read(self, encoding: Encoding) -> Representation:
        ids, states = encoding
        pieces, from_start, from_end = (
            self._weights[f"{n}.weight"] for n in ("pieces", "from_start", "from_end")
        )
        places = np.minimum(np.arange(len(ids)), len(from_start) - 1)
        extra = pieces[ids % len(pieces)] + from_start[places] + from_end[places[::-1]]
        hidden = self._hidden("read", np.concatenate([states, extra], axis=1))
        attention = self._dense("attend", hidden).T  # [2 roles * heads + 2 topics, pieces]
        attention = np.exp(attention - attention.max(axis=1, keepdims=True))
        attention /= attention.sum(axis=1, keepdims=True)
        pooled = (attention[:-2] @ hidden).reshape(2, HEADS, HEADS, -1)
        heard, said = np.einsum("rhhd->rhd", pooled).reshape(2, -1)
        heard_topic, said_topic = unit(attention[-2:] @ states)
        return Representation(encoding.vector(), heard, heard_topic, said, said_topic)

    def offer(self, reply: Representation) -> Offer:
        hidden = self._hidden("reply_in", np.concatenate([reply.said, TOPIC_SCALE * reply.said_topic]))
        topic = reply.said_topic + self._weights["topic.weight"] @ reply.said_topic
        return Offer(self._dense("reply_out", hidden), topic, reply.embedding)

    def expect(self, context: Sequence[Representation]) -> Expectation:
        """The context's half of the work, which all candidate replies share."""
        turns = [*context[::-1][:_REACH], *[_ABSENT] * (_REACH - len(context))]
        topics = [turn.heard_topic for turn in turns]
        hidden = self._weights["context_in.bias"].copy()
        for weights, turn in zip(self._by_turn, reversed(context), strict=False):
            hidden += weights @ np.concatenate([turn.heard, turn.heard_topic])[: weights.shape[1]]
        return Expectation(
            self._dense("context_out", np.maximum(hidden, 0)),
            np.array([topics[0], topics[1], unit(sum(topics[3:], topics[2]))]),
            np.array([turns[back].embedding for back in (0, 1, 3)]),
        )

    def fit(self, expected: Expectation, reply: Offer) -> np.ndarray:
        """Log-odds that this is the real reply: against a turn of another dialogue, and of the same one."""
        matches = (expected.reply[:MATCH] * reply.facets[:MATCH]).reshape(FACETS, -1).sum(axis=1) / 4
        features = np.concatenate(
            [matches, 5 * (expected.topics @ reply.topic), 5 * (expected.embeddings @ reply.embedding)]
        )
        hidden = np.maximum(
            self._dense("pair_in", features) + expected.reply[MATCH:] + reply.facets[MATCH:], 0
        )
        return self._dense("pair_out", hidden) + self._weights["direct.weight"] @ features

    def _dense(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]

    def _hidden(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(self._dense(layer, inputs), 0)
