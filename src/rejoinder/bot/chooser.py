"""From what the logs say of each candidate to how likely it is to be right. recipes/choice.py fits this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.engines import Proposal
from rejoinder.errors import ModelError
from rejoinder.models.scorer import Scorer
from rejoinder.storage.files import load_json

WEIGHTS = "chooser_weights"


class Estimate(NamedTuple):
    """Three probabilities, each of a narrower event than the one before, and a score to rank by."""

    relevance: float  # the logs cover this turn, and this is one of the things said to it
    confidence: float  # and the agent would say this, or nearly, with no other figures
    verbatim: float  # and in these very words
    worth: float  # only its differences between one turn's candidates mean anything


class Thresholds(NamedTuple):
    answer: float  # the relevance from which the bot speaks, unless a confidence is asked for
    suggest: float  # the relevance from which a reply is shown to a human agent
    veto: float  # the judge may veto a reply only if its score times the confidence is under this


@dataclass(frozen=True)
class Chooser:
    scorer: Scorer
    thresholds: Thresholds
    unsupported: float  # how often a reply is right when no log speaks for it

    def estimates(self, proposals: Sequence[Proposal]) -> list[Estimate]:
        if not proposals or proposals[0].coverage is None:
            return [Estimate(0, self.unsupported, 0, 0)] * len(proposals)
        # Only generated replies have the generator's features.
        names, absent = self.scorer.features, repeat(0)
        table = np.array([[*map(each.features.get, names, absent)] for each in proposals])
        if not np.isfinite(table).all():
            raise ModelError(
                "This bot is damaged (its numbers are not finite). Restore it from a copy, or train again."
            )
        return [Estimate(*row) for row in estimate_table(self.scorer(table)).tolist()]


def estimate_table(outputs: np.ndarray) -> np.ndarray:
    """A row of `Estimate`'s fields for each row of the network's outputs.

    Three outputs are logits, each conditional on those before it. They are fitted one candidate at a time,
    so the fourth, which is fitted on whole lists, corrects the order that they give.
    """
    chances = np.exp(-np.logaddexp(0, -outputs[:, :3]).cumsum(axis=1))
    return np.column_stack([chances, np.log(chances[:, 1:].sum(axis=1)) + outputs[:, 3]])


@cache
def shipped_chooser() -> Chooser:
    stored = load_json(Path(__file__).parent, WEIGHTS)
    thresholds = Thresholds(**stored["thresholds"])
    return Chooser(Scorer.from_record(stored["scorer"]), thresholds, stored["unsupported"])
