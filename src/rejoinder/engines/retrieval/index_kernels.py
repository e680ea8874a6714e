"""Compiled TF-IDF cosine: building postings, exact top-k search, and scoring given turns.

A turn's vector is its word counts times idf, scaled to unit length. A word's part in it, rounded up to one of
255 levels, is its impact. A search adds impacts in 16 bits, which gives every turn a ceiling on its score,
and works out the true score only where the ceiling could enter the top k.

A word that occurs twice in a turn has two postings. The few commonest words, which hold nine in ten of the
postings that a query meets, have an impact for every turn instead, and are added with vector instructions.
"""

from typing import NamedTuple

import numpy as np

from rejoinder.runtime.jit import inlined, int64, kernel
from rejoinder.storage.ragged import Ragged

WINDOW = 8  # turns of history that a query holds, the latest first
LEVELS = 255
_FULL = 65_535  # the highest ceiling
_QUERY_LEVELS = 190  # leaves room under _FULL for all the common words' rounding
_BLOCK = 32_768  # turns at a time, so that their ceilings stay in the processor's cache
_CHUNK = 512  # turns passed over at once where none can enter the top k
_TIE = 2e-6  # scores this close are equal in float32, and the earlier turn wins


class Index(NamedTuple):
    turns: Ragged  # word ids of each turn
    common_impacts: np.ndarray  # uint8[common words, turns]; the common words are the lowest ids
    postings: Ragged  # for each other word, the turns that hold it, rising
    impacts: np.ndarray  # uint8, one for each posting
    idf: np.ndarray  # float32[words]; 0 for marks, which have no postings
    inverse_norms: np.ndarray  # float32[turns]
    depths: np.ndarray  # uint8[turns]: turns before this one in its conversation, at most 255
    is_stimulus: np.ndarray  # bool[turns]: the next turn is a stored reply


class Query(NamedTuple):
    """A hash table from word to its weight in each field. A weight includes the stored side's idf.

    Field 0 is the history's last turn, field 1 the turn before it, and so on.
    """

    words: np.ndarray  # int32[slots]; 0 where empty
    weights: np.ndarray  # float32[slots, WINDOW]; zero where empty


@kernel
def count_turns_with_word(turns: Ragged, frequencies: np.ndarray) -> None:
    last_seen = np.full(len(frequencies), -1, np.int64)
    for turn in range(len(turns.offsets) - 1):
        for word in turns.values[turns.offsets[turn] : turns.offsets[turn + 1]]:
            frequencies[word] += last_seen[word] != turn
            last_seen[word] = turn


@kernel
def count_echoes(turns: Ragged, depths: np.ndarray, is_stimulus: np.ndarray, counts: np.ndarray) -> None:
    """For each word: its uses in replies, and those of them that its conversation had not had before."""
    last_seen = np.full(len(counts), -1, np.int64)
    for turn in range(len(depths)):
        for word in turns.values[turns.offsets[turn] : turns.offsets[turn + 1]]:
            if turn and is_stimulus[turn - 1] and last_seen[word] != turn:
                counts[word, 0] += 1
                counts[word, 1] += last_seen[word] < turn - depths[turn]
            last_seen[word] = turn


@kernel
def fill_inverse_norms(turns: Ragged, idf: np.ndarray, inverse_norms: np.ndarray) -> None:
    counts = np.zeros(len(idf), np.int32)
    for turn in range(len(inverse_norms)):
        words = turns.values[turns.offsets[turn] : turns.offsets[turn + 1]]
        squares = 0.0
        for word in words:
            squares += (2 * counts[word] + 1) * idf[word] ** 2  # (n + 1)² - n²
            counts[word] += 1
        for word in words:
            counts[word] = 0
        inverse_norms[turn] = squares**-0.5 if squares else 0.0


@kernel
def fill_common_impacts(
    turns: Ragged,
    first_turn: int,
    inverse_norms: np.ndarray,
    idf: np.ndarray,
    first_word: int,
    impacts: np.ndarray,
) -> None:
    """`turns` are the corpus's from `first_turn` on. Row `i` of `impacts` is the word `first_word + i`."""
    for place in range(len(turns.offsets) - 1):
        turn = first_turn + place
        for word in turns.values[turns.offsets[place] : turns.offsets[place + 1]]:
            row = word - first_word
            if 0 <= row < len(impacts):
                impact = np.ceil(LEVELS * idf[word] * inverse_norms[turn])
                impacts[row, turn] = min(impacts[row, turn] + impact, LEVELS)


@kernel
def fill_postings(
    turns: Ragged, first_turn: int, first_word: int, postings: Ragged, ends: np.ndarray
) -> None:
    """Row `i` of `postings` is the word `first_word + i`, filled up to `ends[i]`. An empty row stays so."""
    for place in range(len(turns.offsets) - 1):
        for word in turns.values[turns.offsets[place] : turns.offsets[place + 1]]:
            row = word - first_word
            if 0 <= row < len(ends) - 1 and ends[row] < postings.offsets[row + 1]:
                postings.values[ends[row]] = first_turn + place
                ends[row] += 1


@inlined
def _slot(words: np.ndarray, word: int) -> int:
    """Common words have low ids, so they seldom collide, and the one branch is easy to predict."""
    mask = len(words) - 1
    slot = word & mask
    while min(words[slot] ^ word, words[slot]):
        slot = (slot + 37) & mask
    return slot


@kernel
def fill_query(idf: np.ndarray, rows: Ragged, scales: np.ndarray, query: Query) -> None:
    """Add each row's word counts, times idf and the row's scale, to the field of the same number."""
    for row in range(len(scales)):
        for word in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            if idf[word]:
                slot = _slot(query.words, word)
                query.words[slot] = word
                query.weights[slot, row] += scales[row] * idf[word] ** 2


@kernel
def fill_cosines(index: Index, query: Query, turns: np.ndarray, cosines: np.ndarray) -> None:
    """`cosines[i, back, field]` compares the query's field with the turn `back` before `turns[i]`."""
    for i in range(len(turns)):
        for back in range(min(cosines.shape[1], index.depths[turns[i]] + 1)):
            turn = turns[i] - back
            for position in range(index.turns.offsets[turn], index.turns.offsets[turn + 1]):
                slot = _slot(query.words, index.turns.values[position])
                for field in range(WINDOW):
                    cosines[i, back, field] += query.weights[slot, field] * index.inverse_norms[turn]


@inlined
def _add_rows(
    impacts: np.ndarray, words: np.ndarray, levels: np.ndarray, first: int, ceilings: np.ndarray
) -> None:
    """Two at a time, so that their reads from memory overlap."""
    for term in range(0, len(words), 2):
        other = min(term + 1, len(words) - 1)
        x, y = levels[term], np.uint16(levels[other] * (other > term))
        xs, ys = impacts[words[term]][first:], impacts[words[other]][first:]
        for place in range(len(ceilings)):
            ceilings[place] += x * xs[place] + y * ys[place]


@inlined
def _add_postings(index: Index, start: int, end: int, level: int, first: int, ceilings: np.ndarray) -> int:
    """Add the postings from `start` on that fall among `ceilings`, and return the next one's place."""
    turns, impacts = index.postings.values[start:end], index.impacts[start:end]
    used = 0
    while used < len(turns):
        # Unsigned indices spare Numba's check for negative ones, and keep a damaged file in bounds.
        place = np.uint64(turns[np.uint64(used)] - first)
        if place >= np.uint64(len(ceilings)):
            break
        ceilings[place] = min(int64(ceilings[place]) + int64(level) * int64(impacts[np.uint64(used)]), _FULL)
        used += 1
    return start + used


@inlined
def _highest(ceilings: np.ndarray) -> np.uint16:
    highest = np.uint16(0)
    for place in range(len(ceilings)):  # no early exit, so that this compiles to vector instructions
        highest = np.uint16(max(highest, ceilings[place]))
    return highest


@inlined
def _score(index: Index, query: Query, emphasis: np.ndarray, turn: int) -> float:
    score = 0.0
    for back in range(min(len(emphasis), index.depths[turn] + 1)):
        product = 0.0
        for position in range(index.turns.offsets[turn - back], index.turns.offsets[turn - back + 1]):
            product += query.weights[_slot(query.words, index.turns.values[position]), back]
        score += emphasis[back] * product * index.inverse_norms[turn - back]
    return score


@inlined
def _insert(scores: np.ndarray, best: np.ndarray, score: float, turn: int) -> None:
    """Put a turn in its place among falling scores, after its equals. The last one drops out."""
    place = len(scores) - 1
    while place and scores[place - 1] < score - _TIE:
        scores[place], best[place] = scores[place - 1], best[place - 1]
        place -= 1
    scores[place], best[place] = score, turn


class Terms(NamedTuple):
    """A query's words in groups: field 0's common words, then its others, then field 1's common words..."""

    words: np.ndarray
    levels: np.ndarray  # uint16; a word's weight, rounded up
    offsets: np.ndarray  # where each group starts


@inlined
def _terms(index: Index, query: Query, emphasis: np.ndarray, scale: float) -> Terms:
    slots = np.nonzero(query.words)[0]
    most = len(slots) * len(emphasis)
    terms = Terms(
        np.empty(most, np.int64), np.empty(most, np.uint16), np.zeros(2 * len(emphasis) + 1, np.int64)
    )
    count = 0
    for group in range(2 * len(emphasis)):
        for slot in slots:
            word = query.words[slot]
            weight = scale * emphasis[group // 2] * query.weights[slot, group // 2]
            if weight and (word >= len(index.common_impacts)) == group % 2:
                terms.words[count], terms.levels[count] = word, np.ceil(weight / index.idf[word])
                count += 1
        terms.offsets[group + 1] = count
    return terms


@inlined
def _fill_ceilings(index: Index, terms: Terms, cursors: np.ndarray, start: int, ceilings: np.ndarray) -> None:
    """For the turns from `start` on. Rows come before postings, whose sums alone are checked for overflow."""
    for place in range(len(ceilings)):
        ceilings[place] = 0
    for is_rare in range(2):
        for back in range(len(terms.offsets) // 2):
            low, high = terms.offsets[2 * back + is_rare], terms.offsets[2 * back + is_rare + 1]
            first, reached = max(start - back, 0), ceilings[max(back - start, 0) :]
            if not is_rare:
                _add_rows(index.common_impacts, terms.words[low:high], terms.levels[low:high], first, reached)
            for term in range(low, high if is_rare else low):
                end = index.postings.offsets[terms.words[term] + 1]
                cursors[term] = _add_postings(index, cursors[term], end, terms.levels[term], first, reached)


@kernel
def search(
    index: Index,
    query: Query,
    emphasis: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Find the stimuli with the highest sum over `back` of `emphasis[back] * cosine[back, back]`."""
    scale = _QUERY_LEVELS / emphasis.sum()
    terms = _terms(index, query, emphasis, scale)
    cursors = np.empty(terms.offsets[-1], np.int64)
    for term in range(len(cursors)):
        cursors[term] = index.postings.offsets[terms.words[term]]
    block, bar = np.empty(_BLOCK, np.uint16), 0

    for start in range(0, len(index.depths), _BLOCK):
        ceilings = block[: len(index.depths) - start]
        _fill_ceilings(index, terms, cursors, start, ceilings)
        for chunk in range(0, len(ceilings), _CHUNK):
            part = ceilings[chunk : chunk + _CHUNK]
            for place in range(len(part) if _highest(part) > bar else 0):
                turn = start + chunk + place
                if part[place] > bar and index.is_stimulus[turn]:
                    score = _score(index, query, emphasis, turn)
                    if score > scores[-1] + _TIE:
                        _insert(scores, best, score, turn)
                        bar = int(scores[-1] * scale * LEVELS)
