"""How people rated replies like this one: a linear regression, which recipes/judge_precedent.py fits.

The ratings are of small talk and say nothing of a support desk. So the estimate fades to 0 where a second
regression finds that the conversation is something else.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.judge.network import MATCH, PAIR_HIDDEN, POOLED, Expectation, Offer, Representation
from rejoinder.models.encoder import WIDTH, unit
from rejoinder.models.scorer import logistic
from rejoinder.storage.files import damaged, load_array, save_array

MEASURES = (
    "Fit", "LastFit", "Timing", "LastTiming", "CloseTiming", "Meaning", "Topic", "Association", "Restates",
)  # fmt: skip
_MATCH_SCALE = 10  # brings a product of unit vectors back to about unit length
_SIZES = {
    "network.precedent.weight": 5 * (MATCH + PAIR_HIDDEN) + 2 * POOLED,
    "precedent.measures": len(MEASURES) + 1,
    "precedent.small_talk": WIDTH + POOLED + 1,
}
_CERTAIN = 50  # log-odds


class PrecedentFeatures(NamedTuple):
    traits: np.ndarray  # the network's view of the exchange, without topics, which do not carry over
    measures: np.ndarray  # MEASURES, and a 1 for the bias
    context: np.ndarray  # the mean turn, and a 1. Not the reply, which must not choose how it is judged


def precedent_features(
    context: Sequence[Representation],
    after_turn: Expectation,
    after_all: Expectation,
    reply: Representation,
    offer: Offer,
    measures: Mapping[str, float],
) -> PrecedentFeatures:
    near, far, said = unit(after_turn.reply), unit(after_all.reply), unit(offer.facets)
    matches = [_MATCH_SCALE * wanted * said for wanted in (near, far)]
    embedding = np.mean([turn.embedding for turn in context], axis=0)
    heard = unit(np.mean([turn.heard for turn in context], axis=0))
    return PrecedentFeatures(
        np.concatenate([near, far - near, said, *matches, unit(context[-1].heard), unit(reply.heard)]),
        np.array([*(measures.get(name, 0) for name in MEASURES), 1], np.float32),
        np.concatenate([embedding, heard, [1]], dtype=np.float32),
    )


class Precedent:
    def __init__(self, traits: np.ndarray, measures: np.ndarray, small_talk: np.ndarray) -> None:
        """The weights of each part of `PrecedentFeatures`. They are rounded here as they will be saved."""
        self._weights = [
            each.astype(np.float16).astype(np.float32) for each in (traits, measures, small_talk)
        ]

    @classmethod
    def neutral(cls) -> "Precedent":
        """Has no opinion of any reply."""
        return cls(*map(np.zeros, _SIZES.values()))

    @classmethod
    def load(cls, folder: Path) -> "Precedent":
        of_traits, of_measures, of_small_talk = _SIZES
        if (folder / f"{of_measures}.npy").exists():
            return cls(*(_load_weights(folder, name) for name in _SIZES))
        # Format 1 reads only the traits, and in every conversation.
        always = np.r_[np.zeros(_SIZES[of_small_talk] - 1), _CERTAIN]
        return cls(_load_weights(folder, of_traits), np.zeros(_SIZES[of_measures]), always)

    def save(self, folder: Path) -> None:
        for name, weights in zip(_SIZES, self._weights, strict=True):
            save_array(folder, name, weights.astype(np.float16))

    def estimate(self, features: PrecedentFeatures) -> float:
        """How far above or below the usual such replies were rated, where ratings run from 0 to 1."""
        by_traits, by_measures, small_talk = map(float, map(np.dot, self._weights, features))
        return (by_traits + by_measures) * logistic(small_talk)


def _load_weights(folder: Path, name: str) -> np.ndarray:
    weights = load_array(folder, name, np.float16, _SIZES[name])
    if not np.isfinite(weights).all():
        raise damaged(folder / f"{name}.npy", "its values are wrong")
    return weights
