"""The features by which drafts are ranked. recipes/smt_ranking.py fits the weights."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rejoinder.engines.smt.frame_features import Queries
from rejoinder.engines.smt.language_model import LanguageModel
from rejoinder.engines.smt.nbest import Words
from rejoinder.engines.smt.sentences import CONTENT, FULL_STOP, FUNCTION, QUESTION_MARK, SLOT
from rejoinder.storage.vocabulary import END, START


class Filler(NamedTuple):
    """A phrase of the turn, copied into a frame's slot."""

    words: Words
    first: int  # its place among the words of the history
    log_prob: float  # ln p(a reply copies it)

    @property
    def end(self) -> int:
        return self.first + len(self.words)


NO_FILLER = Filler((), 0, 0.0)


class Sentence(NamedTuple):
    frame: Words
    filler: Filler
    pmi: float  # pointwise mutual information of the frame with the history and any earlier sentence
    prior: float  # ln p(frame)

    @property
    def words(self) -> Words:
        if not self.filler.words:
            return self.frame
        slot = self.frame.index(SLOT)
        return self.frame[:slot] + self.filler.words + self.frame[slot + 1 :]


class Features(NamedTuple):
    """A word's rarity is ln of its rank in the logs, and it is new if the history lacks it."""

    pmi: float  # of the first sentence
    prior: float
    length: float  # ln of the number of words
    new_words: float  # how many content words are new. The next four also look only at content words
    rarest_answer: float  # the rarest new word, if the turn asks a question
    rarest_unasked: float  # and if it does not
    rarest_shared: float  # the rarest word that the turn has too
    rarest_recalled: float  # the rarest that only earlier turns have
    echo: float  # the share of word pairs that the history has
    question: float  # the draft ends with a question
    dodge: float  # it answers a question with a question
    unfinished: float  # no mark ends it
    second: float = 0  # it has a second sentence
    second_pmi: float = 0
    second_prior: float = 0
    second_rarest: float = 0  # the rarest new word of the second sentence
    repeated: float = 0  # the share of the second sentence's words that the first has
    slot: float = 0  # a sentence has a slot
    slot_asked: float = 0  # and the turn asks a question
    slot_pmi: float = 0
    slot_prior: float = 0
    slot_new_words: float = 0  # new words in the frame, which may not suit the filler
    copy: float = 0  # `Filler.log_prob`
    filler_words: float = 0
    filler_cut: float = 0  # content words next to the filler in the turn, a sign of a phrase cut short
    same_left: float = 0  # the word before the filler is the same here as in the turn
    same_right: float = 0
    left_order: float = 0  # words before the filler in the longest known n-gram that ends with it
    right_order: float = 0  # words after the filler that known n-grams join to it, up to two
    left_join: float = 0  # log10 of how much likelier its first word is here than anywhere
    right_join: float = 0  # the same, of the word after it


class DraftFeaturiser:
    """For the drafts that answer one history."""

    def __init__(
        self, history: np.ndarray, query: Queries, kinds: np.ndarray, language_model: LanguageModel
    ) -> None:
        self._kind, self._language_model = kinds.item, language_model
        self._history, self._turn_first = history.tolist(), int(query.turn[0])
        self._heard, self._heard_pairs = set(self._history), set(pairwise(self._history))
        self._turn = set(self._history[self._turn_first :])
        self._asks = QUESTION_MARK in kinds[history[query.salient[0] : query.salient_end[0]]]

    def __call__(self, sentences: Sequence[Sentence]) -> Features:
        first, *second = sentences
        opening, rest = first.words, second[0].words if second else ()
        words, content = opening + rest, self._content(opening + rest)
        new, kinds = content - self._heard, [*map(self._kind, words)]
        values: dict[str, float] = {
            "pmi": first.pmi,
            "prior": first.prior,
            "length": math.log(max(sum(kind >= FUNCTION for kind in kinds), 1)),
            "new_words": len(new),
            "rarest_answer": _rarest(new) * self._asks,
            "rarest_unasked": _rarest(new) * (not self._asks),
            "rarest_shared": _rarest(content & self._turn),
            "rarest_recalled": _rarest(content - new - self._turn),
            "echo": sum(pair in self._heard_pairs for pair in pairwise(words)) / max(len(words) - 1, 1),
            "question": kinds[-1] == QUESTION_MARK,
            "dodge": self._asks and kinds[len(opening) - 1] == QUESTION_MARK,
            "unfinished": kinds[-1] > FULL_STOP,
        }
        if second:
            later = [word for word in rest if self._kind(word) >= FUNCTION]
            values |= {
                "second": 1,
                "second_pmi": second[0].pmi,
                "second_prior": second[0].prior,
                "second_rarest": _rarest(new.intersection(rest)),
                "repeated": sum(word in opening for word in later) / max(len(later), 1),
            }
        if filled := next((each for each in sentences if each.filler.words), None):
            values |= self._of_slot(filled)
        return Features(**values)

    def _content(self, words: Words) -> set[int]:
        return {word for word in words if self._kind(word) == CONTENT}

    def _of_slot(self, sentence: Sentence) -> dict[str, float]:
        filler, words, slot = sentence.filler, (*sentence.words, END), sentence.frame.index(SLOT)
        size, unigrams = len(filler.words), self._language_model.trie.log_probs
        (log_probs, orders), after = self._language_model.score(words[:-1]), slot + size
        left = self._history[filler.first - 1] if filler.first > self._turn_first else START
        right = self._history[filler.end] if filler.end < len(self._history) else END
        return {
            "slot": 1,
            "slot_asked": self._asks,
            "slot_pmi": sentence.pmi,
            "slot_prior": sentence.prior,
            "slot_new_words": len(self._content(sentence.frame) - self._heard),
            "copy": filler.log_prob,
            "filler_words": size,
            "filler_cut": (self._kind(left) == CONTENT) + (self._kind(right) == CONTENT),
            "same_left": slot > 0 and words[slot - 1] == left,
            "same_right": words[after] == right,
            "left_order": int(orders[after - 1]) - size,
            "right_order": sum(
                order > gap for gap, order in enumerate(orders[after : after + 2].tolist(), 1)
            ),
            "left_join": float(log_probs[slot] - unigrams[words[slot]]),
            "right_join": float(log_probs[after] - unigrams[words[after]]),
        }


def _rarest(words: set[int]) -> float:
    """ln of the rarest word's rank. Ids are in order of frequency, so an id is a rank."""
    return math.log(max(words, default=1))
