"""The features of the log-linear model and their weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rejoinder.errors import InputError
from rejoinder.storage.files import damaged, load_json

# Signs and units are Moses's, so that a weight means the same in both decoders.
PAIR_FEATURES = (
    "forward",  # ln p(response phrase | stimulus phrase)
    "backward",  # ln p(stimulus phrase | response phrase)
    "overlap",  # Jaccard similarity of the two phrases' words
    "significance",  # ln(1 - ln p) of Fisher's test
)
FEATURES = (
    *PAIR_FEATURES,
    "language_model",  # ln p(reply)
    "word_penalty",  # minus the number of words
    "phrase_penalty",  # the number of phrases
    "distortion",  # minus the number of source words jumped over
)
LANGUAGE_MODEL, WORD_PENALTY, PHRASE_PENALTY, DISTORTION = range(len(PAIR_FEATURES), len(FEATURES))
# Phrases of context words have a table and weights of their own. A reply translates one of them, or none.
CONTEXT_FEATURES = tuple(f"context_{name}" for name in (*PAIR_FEATURES, "phrase_penalty"))
DEFAULTS = "default_weights"
_LARGEST = 1e6


def feature_names(has_context_table: bool) -> tuple[str, ...]:
    return FEATURES + CONTEXT_FEATURES if has_context_table else FEATURES


def draft_weights(language: str) -> dict[str, float]:
    """The weights that rank the composer's drafts, from recipes/smt_ranking.py. Every bot shares them."""
    return dict(load_json(Path(__file__).parent, DEFAULTS)[language]["drafts"])


def default_weights(language: str, context: str, entropy: float) -> dict[str, float]:
    """The weights that recipes/smt_weights.py tuned on chat, scaled for logs with this per-word entropy.

    The word penalty is a bonus that offsets what the language model charges for a word. Small or formulaic
    logs make words cheap, and with chat's bonus their replies would ramble.
    """
    tuned = load_json(Path(__file__).parent, DEFAULTS)[language]
    weights = tuned["decoder"] | tuned["context"].get(context, {})
    scale = min(entropy / tuned["entropy"], 1)
    return weights | {"word_penalty": round(weights["word_penalty"] * scale, 4)}


def load_weights(folder: Path, names: Sequence[str]) -> np.ndarray:
    try:
        return as_vector(load_json(folder, "weights"), names)
    except InputError as error:
        raise damaged(folder / "weights.json", "it does not give each feature a number") from error


def as_vector(weights: Mapping[str, float], names: Sequence[str]) -> np.ndarray:
    if not (
        isinstance(weights, Mapping)
        and set(weights) == set(names)
        and all(isinstance(weight, int | float) and abs(weight) <= _LARGEST for weight in weights.values())
    ):
        raise InputError(f"Weights must map each of these to a number within ±1e6: {', '.join(names)}.")
    return np.array([float(weights[name]) for name in names])
