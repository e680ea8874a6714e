"""Whether a row answers a message, told from which word pieces of each find a partner in the other.

A near miss ("Do you sell pizza?" to a row on gift cards) is often closer by cosine than a true rewording. It
gives itself away by one weighty word that the row has nothing like. `recipes/faq_network.py` trains it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rejoinder.models.encoder import Encoding, unit

DIRECTIONS, TRAITS = 64, 8
_LEVELS = 127


@dataclass(frozen=True)
class Pieces:
    """What the verifier needs of a text, small enough to store for every row."""

    ids: np.ndarray  # int32 [piece]
    codes: np.ndarray  # int8 [piece, DIRECTIONS + TRAITS]

    @classmethod
    def joined(cls, texts: Sequence["Pieces"]) -> "Pieces":
        return cls(
            np.concatenate([text.ids for text in texts]), np.concatenate([text.codes for text in texts])
        )

    @cached_property
    def directions(self) -> np.ndarray:
        return unit(self.codes[:, :DIRECTIONS].astype(np.float32))

    def traits(self) -> np.ndarray:
        return self.codes[:, DIRECTIONS:] / np.float32(_LEVELS)


@dataclass(frozen=True)
class Verifier:
    weights: Mapping[str, np.ndarray]

    def pieces(self, encoding: Encoding) -> Pieces:
        directions = self._dense("directions", encoding.states)
        directions /= np.abs(directions).max(axis=1, keepdims=True)
        codes = np.hstack([directions, np.tanh(self._dense("traits", encoding.states))])
        return Pieces(encoding.ids.astype(np.int32), np.rint(codes * _LEVELS).astype(np.int8))

    def fit(self, message: Pieces, question: Pieces, passage: Pieces, cosines: np.ndarray) -> float:
        """Log-odds. The passage is the question with its answer; `cosines` are the message's with each."""
        asked = np.hstack([message.traits(), _partners(message, question), _partners(message, passage)])
        listed = np.hstack([question.traits(), _partners(question, message)])
        summary = [_pooled(self._dense("asked", asked)), _pooled(self._dense("listed", listed)), cosines]
        hidden = np.maximum(self._dense("hidden", np.concatenate(summary)), 0)
        return float(self._dense("fit", np.concatenate([hidden, cosines]))[0])

    def is_fragment(self, encoding: Encoding) -> bool:
        """Whether a message leans on the one before it, as "And on Sundays?" does."""
        return bool(self._dense("fragment", _pooled(self._dense("fragment_pieces", encoding.states)))[0] > 0)

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]


def _partners(text: Pieces, other: Pieces) -> np.ndarray:
    """For each piece: its best and mean cosine with the other text's, and whether that has the same piece."""
    cosines = text.directions @ other.directions.T
    is_shared = (text.ids[:, None] == other.ids).any(axis=1)
    return np.column_stack([cosines.max(axis=1), cosines.mean(axis=1), is_shared])


def _pooled(values: np.ndarray) -> np.ndarray:
    values = np.maximum(values, 0)
    return np.concatenate([values.mean(axis=0), values.max(axis=0)])
