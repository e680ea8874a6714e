"""From the evidence on a reply to the chances that it fits and is specific. recipes/chat.py fits this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from rejoinder.engines import Engine, Proposal
from rejoinder.models.scorer import Features, feature_table, logistic
from rejoinder.storage.files import load_json

WEIGHTS = "rankers"


class Shortlist(NamedTuple):
    proposals: list[Proposal]
    features: Features


class Estimate(NamedTuple):
    fits: float
    worth: float  # a reply that would fit anywhere is worth a third of one that takes up the turn


class Chat(Protocol):
    """A source of replies for open chat."""

    ranker: ClassVar[str]  # the name of its weights

    def shortlists(self, history: Sequence[str], generator: Engine | None) -> Iterator[Shortlist]:
        """Each is made only if those before it hold nothing likely."""
        ...

    def fallbacks(self, history: Sequence[str]) -> list[str]:
        """What to say on abstaining, best first, if it has better lines than the language's."""
        ...


@dataclass(frozen=True)
class Ranker:
    """Two logistic regressions: whether a reply fits, and whether one that fits is specific to the turn."""

    weights: dict[str, list[float]]  # two for each feature
    judge_weights: list[float]  # the same for the judge's score, which only a few replies are given
    usual_score: float  # stands in for it until then
    bias: list[float]
    answer_from: float  # the chance of fitting from which the bot speaks

    def logits(self, shortlist: Shortlist) -> np.ndarray:
        """[reply, 2], without the judge."""
        table = feature_table(shortlist.features, list(self.weights), len(shortlist.proposals))
        return table @ np.array(list(self.weights.values())) + self.bias

    def estimate(self, logits: Sequence[float], score: float | None = None) -> Estimate:
        score = self.usual_score if score is None else score
        fits, is_specific = (
            logistic(logit + weight * score) for logit, weight in zip(logits, self.judge_weights, strict=True)
        )
        return Estimate(fits, fits * (1 + 2 * is_specific) / 3)


@cache
def shipped_ranker(name: str, code: str) -> Ranker:
    return Ranker(**load_json(Path(__file__).parent, WEIGHTS)[name][code])
