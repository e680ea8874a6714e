"""The logged exchanges whose last turn and earlier turns are most like a history's."""

from typing import NamedTuple

import numpy as np

from rejoinder.engines.retrieval.index import TurnIndex
from rejoinder.engines.retrieval.index_kernels import WINDOW, Query
from rejoinder.engines.retrieval.meanings import Meanings

_IN_CONTEXT = 100
_BY_LAST_TURN = 30
_BY_MEANING = 10
_SUBJECT_TURNS = 2
_CLOSEST_PARAPHRASE = 0.95
_SPREAD_OUT = (1.0, 0.3, 0.6)
_EMPHASIS = (1.0, 0.9, 0.3, 0.3)  # of the last four turns, the latest first


class Neighbours(NamedTuple):
    """Each likeness runs from 0 to 1."""

    stimuli: np.ndarray
    last_turn: np.ndarray
    previous_turn: np.ndarray  # 1 where both conversations are at their first turn
    earlier_turns: np.ndarray  # how well the turns before the last cover each other, in any order
    subject: np.ndarray  # how near in meaning the user's earlier turns come to one of its own
    opens: np.ndarray  # the stimulus began its conversation, so its reply needed no context

    def shares_by_last_turn(self) -> np.ndarray:
        """Each neighbour's part of one vote. Context only decides among those whose last turn is alike."""
        context = 2 * self.previous_turn + 3 * self.earlier_turns + 6 * self.subject
        return _softmax(self.last_turn * (14 + context))

    def shares_by_context(self) -> np.ndarray:
        return _softmax(4 * self.last_turn + 2 * self.previous_turn + 7 * self.earlier_turns)


def find_neighbours(
    index: TurnIndex,
    meanings: Meanings,
    tokens: list[list[str]],
    query: Query,
    excluded: tuple[int, int],
) -> Neighbours:
    """`query` is the index's for the history `tokens`."""
    turns, by_meaning = min(len(tokens), WINDOW), meanings.likeness(tokens[-1], excluded)
    closest = np.argsort(-by_meaning.values, kind="stable")[:_BY_MEANING]
    found = [
        by_meaning.stimuli[closest[by_meaning.values[closest] > 0]],
        index.nearest(query, _IN_CONTEXT, _EMPHASIS[:turns], excluded)[0],
    ]
    if turns > 1:
        # After a change of subject the context only misleads.
        found.append(index.nearest(query, _BY_LAST_TURN, excluded=excluded)[0])
    else:
        # The logs may spread "How much is a kettle?" over "A kettle, please" and "How much?".
        found.append(index.nearest(index.query(tokens * 3), _BY_LAST_TURN, _SPREAD_OUT, excluded)[0])
    stimuli = np.unique(np.concatenate(found))
    cosines = index.cosines(query, stimuli, WINDOW).astype(np.float64)  # [neighbour, its turn, our turn]
    depths = np.minimum(index.arrays.depths[stimuli], WINDOW - 1)

    both_open = (depths == 0) & (turns == 1)
    earlier = np.moveaxis(cosines[:, 1:, 1:], 0, -1).copy()  # NumPy is slow along a short last axis
    covered = earlier.max(axis=0).sum(axis=0) + earlier.max(axis=1).sum(axis=0)
    return Neighbours(
        stimuli,
        _combine(cosines[:, 0, 0], by_meaning.of(stimuli)),
        np.where(both_open, 1, cosines[:, 1, 1]),
        np.where(both_open, 1, covered / np.maximum(depths + (turns - 1), 1)),
        _subject(meanings, tokens, stimuli, depths),
        depths == 0,
    )


def _combine(in_words: np.ndarray, in_meaning: np.ndarray) -> np.ndarray:
    """Shared words make "Who wrote Hamlet?" seem like "Who wrote Dracula?", so they discount the meaning."""
    discounted = in_meaning - 0.5 * in_words * (1 - in_meaning)
    # To an encoder "Good evening" is all but "Good day". The same words are closer still.
    discounted = np.maximum(np.minimum(discounted, _CLOSEST_PARAPHRASE), in_words**3)
    return np.where(np.isnan(in_meaning), in_words, discounted)


def _subject(
    meanings: Meanings, tokens: list[list[str]], stimuli: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """Small logs have few words in common with a history: "a kettle" must find "kettles"."""
    back = np.arange(1, WINDOW)
    earlier = np.where(back <= depths[:, None], stimuli[:, None] - back, -1)
    users_turns = tokens[-3::-2][:_SUBJECT_TURNS]
    if not (users_turns and np.isin(earlier, meanings.stimuli).any()):
        return np.zeros(len(stimuli))
    return np.mean(
        [np.nan_to_num(meanings.likeness(turn).of(earlier)).max(axis=1) for turn in users_turns], axis=0
    )


def _softmax(scores: np.ndarray) -> np.ndarray:
    votes = np.exp(scores)
    return votes / votes.sum()
