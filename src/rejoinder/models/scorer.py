"""A network of one hidden layer over named features. A recipe fits it, and it ships as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Features = Mapping[str, np.ndarray | float]  # a value for each row, or one for all of them


def logistic(log_odds: float) -> float:
    """By way of tanh, which cannot overflow."""
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def feature_table(features: Features, names: Sequence[str], rows: int) -> np.ndarray:
    table = np.empty((len(names), rows), np.float32)
    for column, name in zip(table, names, strict=True):
        column[:] = features[name]
    return table.T


@dataclass(frozen=True)
class Scorer:
    features: tuple[str, ...]
    ranges: np.ndarray  # [2, feature]: the least and most seen in fitting, beyond which nothing is known
    direct: np.ndarray  # [feature, output]
    hidden: np.ndarray  # [feature, unit]
    hidden_bias: np.ndarray
    output: np.ndarray  # [unit, output]
    output_bias: np.ndarray

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Scorer":
        arrays = {name: np.array(value, np.float32) for name, value in record.items() if name != "features"}
        return cls(tuple(record["features"]), **arrays)

    def __call__(self, table: np.ndarray) -> np.ndarray:
        """[row, output] for a table of [row, feature]."""
        table = table.clip(*self.ranges)
        units = np.tanh(table @ self.hidden + self.hidden_bias)
        return (table @ self.direct + units @ self.output + self.output_bias).astype(np.float64)
