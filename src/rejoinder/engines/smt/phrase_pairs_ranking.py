"""Each source phrase's best response phrases, with the guards against parroting."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.association.fisher import Criterion, significant_pairs
from rejoinder.association.index import Block, Phrases
from rejoinder.runtime.jit import int64, kernel
from rejoinder.storage.shards import sort_rows

PHRASE_WORDS = 4

# A candidate is a row of int32: the target's words, then these. Significance is the bits of a float32, which
# order as the numbers do since none is negative.
SOURCE, TOGETHER, TARGET_COUNT, SIGNIFICANCE_BITS = range(PHRASE_WORDS, PHRASE_WORDS + 4)
_WIDTH = SIGNIFICANCE_BITS + 1


class Selection(NamedTuple):
    options: int  # kept for each source
    may_repeat: bool = False  # keep pairs in which one phrase contains the other


def best_candidates(
    sources: Phrases, blocks: Sequence[Path], criterion: Criterion, selection: Selection
) -> np.ndarray:
    """The best candidates for each source, in order of source and then best first."""
    best = np.empty((0, _WIDTH), np.int32)
    for part in blocks:
        found = np.concatenate([best, *_best_in_block(sources, Block.load(part), criterion, selection)])
        found = sort_rows(found, [SOURCE])
        best = keep_best(found, sources.words, selection) if len(best) else found
    return best


def keep_best(candidates: np.ndarray, source_words: np.ndarray, selection: Selection) -> np.ndarray:
    """Choose among candidates in which those of one source stand together."""
    chosen = np.empty(len(candidates) + 1, np.int64)
    return candidates.take(chosen[: _choose(candidates, source_words, selection, chosen)], axis=0)


def overlaps(candidates: np.ndarray, source_words: np.ndarray) -> np.ndarray:
    """The Jaccard similarity of each candidate's two sets of words."""
    values = np.empty(len(candidates), np.float32)
    _fill_overlaps(candidates, source_words, values)
    return values


def _best_in_block(
    sources: Phrases, block: Block, criterion: Criterion, selection: Selection
) -> Iterator[np.ndarray]:
    for pairs in significant_pairs(sources.postings, block.targets, criterion):
        candidates = np.empty((len(pairs.sources), _WIDTH), np.int32)
        candidates[:, :PHRASE_WORDS] = block.words.take(pairs.targets, axis=0)
        candidates[:, SOURCE], candidates[:, TOGETHER] = pairs.sources, pairs.together
        candidates[:, TARGET_COUNT] = block.targets.counts.take(pairs.targets)
        candidates[:, SIGNIFICANCE_BITS] = pairs.significance.view(np.int32)
        yield keep_best(candidates, sources.words, selection)


@kernel
def _contains(outer: np.ndarray, i: int, inner: np.ndarray, j: int) -> bool:
    """Whether the phrase in row i of `outer` has the one in row j of `inner` as a run of words."""
    for start in range(PHRASE_WORDS):
        matched = 0
        while start + matched < PHRASE_WORDS and outer[i, start + matched] == inner[j, matched]:
            matched += 1
        if matched == PHRASE_WORDS or inner[j, matched] == 0:
            return True
    return False


@kernel
def _is_better(candidates: np.ndarray, i: int, j: int) -> bool:
    """More significant, then longer, then lower word ids: a total order, so sharding changes nothing."""
    if candidates[i, SIGNIFICANCE_BITS] != candidates[j, SIGNIFICANCE_BITS]:
        return candidates[i, SIGNIFICANCE_BITS] > candidates[j, SIGNIFICANCE_BITS]
    for column in range(PHRASE_WORDS):
        if (candidates[i, column] == 0) != (candidates[j, column] == 0):
            return candidates[j, column] == 0
    for column in range(PHRASE_WORDS):
        if candidates[i, column] != candidates[j, column]:
            return candidates[i, column] < candidates[j, column]
    return False


@kernel
def _choose(
    candidates: np.ndarray, source_words: np.ndarray, selection: Selection, chosen: np.ndarray
) -> int:
    first = end = 0  # the current source's choices are chosen[first:end], kept sorted by insertion
    for i in range(len(candidates)):
        source = int64(candidates[i, SOURCE])
        if i and source != candidates[i - 1, SOURCE]:
            first = end
        if end - first == selection.options and not _is_better(candidates, i, chosen[end - 1]):
            continue
        if not selection.may_repeat and (
            _contains(candidates, i, source_words, source) or _contains(source_words, source, candidates, i)
        ):
            continue
        end = min(end + 1, first + selection.options)
        place = end - 1
        while place > first and _is_better(candidates, i, chosen[place - 1]):
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = i
    return end


@kernel
def _is_among(word: int, phrases: np.ndarray, row: int, length: int) -> bool:
    found = False
    for column in range(length):
        found |= phrases[row, column] == word
    return found


@kernel
def _fill_overlaps(candidates: np.ndarray, source_words: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(candidates)):
        source = int64(candidates[i, SOURCE])
        distinct = common = 0
        for column in range(PHRASE_WORDS):
            word = source_words[source, column]
            distinct += (word != 0) & ~_is_among(word, source_words, source, column)
            word = candidates[i, column]
            is_first = (word != 0) & ~_is_among(word, candidates, i, column)
            distinct += is_first
            common += is_first & _is_among(word, source_words, source, source_words.shape[1])
        values[i] = common / (distinct - common)
