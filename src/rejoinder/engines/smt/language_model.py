"""A back-off n-gram model in the layout that the decoder queries: one trie, breadth first, in flat arrays.

Node `w` is the unigram `w`. A bigram hangs under its first word, and a longer n-gram under the n-gram that
lacks its first word. So a match grows leftwards, one word of context at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.runtime.jit import int64, kernel
from rejoinder.storage.files import damaged, load_array, load_json
from rejoinder.storage.vocabulary import END, START

MAX_ORDER = 6
ABSENT = -1


class Trie(NamedTuple):
    words: np.ndarray  # int32 [nodes]; the word that a node adds to its parent, rising among siblings
    log_probs: np.ndarray  # float32 [nodes]; base 10, as in an ARPA file
    backoffs: np.ndarray  # float32 [nodes below the top order]
    children: np.ndarray  # uint32; those of node i are children[i]:children[i + 1]


class WordScores(NamedTuple):
    """One entry for each word of a sentence, and one for its end."""

    log_probs: np.ndarray  # base 10
    orders: np.ndarray  # the length of the longest known n-gram that ends here


@dataclass(frozen=True)
class LanguageModel:
    trie: Trie
    starts: tuple[int, ...]  # the nodes of order n are starts[n - 1]:starts[n]

    @property
    def order(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def load(cls, folder: Path, vocabulary_size: int) -> "LanguageModel":
        match load_json(folder, "ngrams"):
            case {"starts": [*starts]} if _are_sound(starts, vocabulary_size):
                parents, nodes = starts[-2:]
                children = load_array(folder, "ngram_children", np.uint32, parents + 1)
                trie = Trie(
                    load_array(folder, "ngram_words", np.int32, nodes),
                    load_array(folder, "ngram_log_probs", np.float32, nodes),
                    load_array(folder, "ngram_backoffs", np.float32, parents),
                    children,
                )
                if children[-1] <= nodes and np.all(children[:-1] <= children[1:]):
                    return cls(trie, tuple(starts))
        raise damaged(folder, "the arrays of its language model do not fit together")

    def score(self, words: Sequence[int] | np.ndarray) -> WordScores:
        """Score a whole sentence of word ids."""
        sentence = np.array([START, *words, END], np.int32)
        if sentence.min() < 0 or sentence.max() >= self.starts[1]:
            raise IndexError("a word id is outside the language model's vocabulary")
        scores = WordScores(np.empty(len(sentence)), np.empty(len(sentence), np.int32))
        _score_words(self.trie, sentence, np.empty((len(sentence), self.order), np.int32), scores)
        return WordScores(scores.log_probs[1:], scores.orders[1:])

    def has_said(self, words: np.ndarray) -> np.ndarray:
        """Whether each word is in a sentence that the model learned from, and so begins a bigram."""
        followed = np.minimum(words[:, None] + [0, 1], len(self.trie.backoffs))
        return np.diff(self.trie.children[followed].astype(np.int64))[:, 0] > 0

    def ngrams(self, order: int, nodes: np.ndarray) -> np.ndarray:
        """Spell out nodes of one order, as rows of word ids."""
        columns = []
        for _ in range(order - 1):
            columns.append(self.trie.words[nodes])
            nodes = np.searchsorted(self.trie.children, nodes.astype(np.uint32), side="right") - 1
        columns.insert(max(order - 2, 0), nodes)
        return np.column_stack(columns)


def _are_sound(starts: list[int], vocabulary_size: int) -> bool:
    return (
        starts[:2] == [0, vocabulary_size]
        and len(starts) <= MAX_ORDER + 1
        and all(isinstance(start, int) for start in starts)
        and starts == sorted(starts)
    )


# The search calls the next two from another file. A stale cache cannot harm it, since the saved format fixes
# what they do.


@kernel
def backoff(trie: Trie, node: int) -> float:
    return trie.backoffs[node] if node < len(trie.backoffs) else 0.0


@kernel
def prepend(trie: Trie, word: int, node: int, length: int) -> int:
    """The node of `word` followed by the n-gram `node`, which has `length` words, or ABSENT."""
    parent, key = (word, node) if length == 1 else (node, word)
    if parent >= len(trie.backoffs):
        return ABSENT
    first = int64(trie.children[parent])
    # Siblings' words are distinct and rising, so the word with id k is among the first k + 1. Common words
    # have low ids, which makes the usual search short.
    count = min(int64(trie.children[parent + 1]) - first, key + 1)
    if count == 0:
        return ABSENT
    while count > 1:
        half = count >> 1
        first += half * (trie.words[np.uint64(first + half)] <= key)
        count -= half
    return int(first) if trie.words[first] == key else ABSENT


@kernel
def _score_words(trie: Trie, sentence: np.ndarray, matches: np.ndarray, scores: WordScores) -> None:
    """`matches[position, n]` becomes the node of the n + 1 words that end at `position`."""
    contexts = 0  # how many known n-grams below the top order end at the word before
    for position in range(len(sentence)):
        node = int64(sentence[position])
        length = 0
        while node != ABSENT:
            matches[position, length] = node
            length += 1
            node = prepend(trie, sentence[position - length], node, length) if length <= contexts else ABSENT
        log_prob = np.float64(trie.log_probs[matches[position, length - 1]])
        for unmatched in range(length - 1, contexts):
            log_prob += backoff(trie, matches[position - 1, unmatched])
        scores.log_probs[position] = log_prob
        scores.orders[position] = length
        contexts = min(length, matches.shape[1] - 1)
