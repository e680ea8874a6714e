"""Which logged replies make sense outside their own conversation, told from their words alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rejoinder.engines.retrieval import RetrievalEngine
from rejoinder.lang.small_talk import small_talk_of
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.vocabulary import UNKNOWN

_SHORTEST_REPLY, _LONGEST_REPLY, _LONGEST_CUE = 4, 24, 40  # tokens
_MOST_CONSIDERED = 600_000  # replies; bounds the time and memory of choosing a pool
_AT_ONCE = 50_000
_BRACKETS = frozenset("[]()<>")  # around an aside or a placeholder


class Novelty(NamedTuple):
    """Rarities, from 0 to 1, of each row's words: those that another text lacks, and those that it shares."""

    rarest_new: np.ndarray
    all_new: np.ndarray
    rarest_shared: np.ndarray


@dataclass(frozen=True)
class Reusable:
    retrieval: RetrievalEngine

    @cached_property
    def _needs_context(self) -> np.ndarray:
        """For each word: whether a reply that has it makes sense only in its own conversation."""
        rules, spellings = (
            small_talk_of(self.retrieval.language.code),
            self.retrieval.index.vocabulary.spellings,
        )
        is_out = np.array([word.lower() in rules.third_persons or word in _BRACKETS for word in spellings])
        is_out[UNKNOWN] = True  # a word that privacy hid
        return is_out

    @cached_property
    def _question_marks(self) -> np.ndarray:
        ids = self.retrieval.index.vocabulary.ids
        return np.array([ids[mark] for mark in "?？" if mark in ids], np.int32)

    def words(self, answers: np.ndarray, back: int = 0) -> Ragged:
        """Of the replies, or of the turns `back` before them."""
        return self.retrieval.index.arrays.turns.take(self.retrieval.answers.turns[answers] - back)

    def among(self, answers: np.ndarray) -> np.ndarray:
        """The replies that are short, say something, and name no one whom a stranger would not know."""
        replies, cues = self.words(answers), self.words(answers, 1)
        lengths = replies.lengths()
        return answers[
            (lengths >= _SHORTEST_REPLY)
            & (lengths <= _LONGEST_REPLY)
            & (cues.lengths() <= _LONGEST_CUE)
            & ~self.retrieval.answers.is_template[answers]
            & (_sums(replies, self._needs_context[replies.values]) == 0)
            & (_sums(replies, self.retrieval.content_weights[replies.values]) > 0)
        ]

    def novelty(self, rows: Ragged, is_shared: np.ndarray) -> Novelty:
        weights = self.retrieval.content_weights[rows.values]
        new, shared = weights * ~is_shared, weights * is_shared
        return Novelty(_maxima(rows, new), _sums(rows, new), _maxima(rows, shared))

    def borrowed(self, replies: Ragged, cues: Ragged, known: np.ndarray) -> np.ndarray:
        """The rarest word that each reply took up from its own cue, and that is not among the `known`."""
        is_borrowed = self._in_cue(replies, cues) & ~np.isin(replies.values, known)
        return self.novelty(replies, is_borrowed).rarest_shared

    def pool(self, size: int) -> np.ndarray:
        """Up to `size` replies, rising: the most self-contained on each subject, spread over the subjects."""
        stored = self.retrieval.answers
        considered = np.arange(0, len(stored), -(-len(stored) // _MOST_CONSIDERED))
        parts = [self.among(considered[at : at + _AT_ONCE]) for at in range(0, len(considered), _AT_ONCE)]
        answers = np.concatenate(parts)
        merits, subjects = map(np.concatenate, zip(*map(self._appraise, parts), strict=True))
        best_first = np.argsort(-merits, kind="stable")
        kept = best_first[np.sort(np.unique(stored.keys[answers[best_first]], return_index=True)[1])]
        kept = kept[np.argsort(subjects[kept], kind="stable")]
        _, firsts, counts = np.unique(subjects[kept], return_index=True, return_counts=True)
        places = np.arange(len(kept)) - np.repeat(firsts, counts)
        # A subject's share of the pool grows more slowly than its share of the logs, so that the commonest
        # do not fill it. The rarest may be left out, since the search by words finds them.
        priority = (places + 1) / np.repeat(counts, counts) ** 0.7
        return np.sort(answers[kept[np.argsort(priority, kind="stable")[:size]]])

    def _in_cue(self, replies: Ragged, cues: Ragged) -> np.ndarray:
        words = len(self.retrieval.index.vocabulary)
        return np.isin(_owners(replies) * words + replies.values, _owners(cues) * words + cues.values)

    def _appraise(self, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How well each reply is explained by its cue alone, and the cue's rarest word."""
        replies, cues = self.words(answers), self.words(answers, 1)
        novelty = self.novelty(replies, self._in_cue(replies, cues))
        was_asked = _sums(cues, np.isin(cues.values, self._question_marks)) > 0
        # An answer has to bring a new word, and a remark that does has often left the subject.
        merits = novelty.rarest_shared - np.where(was_asked, 0.4, 1) * novelty.rarest_new
        merits = merits - 0.15 * novelty.all_new - 0.01 * cues.lengths()
        weights = self.retrieval.content_weights[cues.values]
        is_rarest = (weights == _maxima(cues, weights)[_owners(cues)]) & (weights > 0)
        return merits, _maxima(cues, cues.values * is_rarest)


def _owners(rows: Ragged) -> np.ndarray:
    return np.repeat(np.arange(rows.rows), rows.lengths())


def _sums(rows: Ragged, values: np.ndarray) -> np.ndarray:
    return np.bincount(_owners(rows), values, rows.rows)


def _maxima(rows: Ragged, values: np.ndarray) -> np.ndarray:
    maxima = np.zeros(rows.rows, values.dtype)
    np.maximum.at(maxima, _owners(rows), values)
    return maxima
