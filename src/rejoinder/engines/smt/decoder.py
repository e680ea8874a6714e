"""Phrase-based decoding: from the word ids of a stimulus to the best responses."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from rejoinder.engines.smt import search
from rejoinder.engines.smt.language_model import ABSENT, LanguageModel
from rejoinder.engines.smt.nbest import Words, best_paths
from rejoinder.engines.smt.phrase_table import NO_PHRASE, OPTIONS, PHRASE_WORDS, PhraseTable
from rejoinder.engines.smt.weights import (
    DISTORTION,
    FEATURES,
    LANGUAGE_MODEL,
    PHRASE_PENALTY,
    WORD_PENALTY,
    feature_names,
)
from rejoinder.storage.ragged import offsets_of
from rejoinder.storage.vocabulary import END, START

DISTORTION_LIMIT = 6
_SPANS_PER_WORD = 2 * PHRASE_WORDS
_LN_10 = math.log(10)
_CONTEXT_BONUS = 0.5  # what left context usually adds to an option's base 10 log probability


class Beam(NamedTuple):
    pops: int = 200  # extensions scored for each number of covered words
    size: int = 40  # hypotheses kept of those


DEFAULT_BEAM = Beam()


class Step(NamedTuple):
    """The source words `start:end` became the target of `pair`. The context's pairs follow the table's."""

    start: int
    end: int
    pair: int


class Derivation(NamedTuple):
    words: Words
    score: float
    steps: tuple[Step, ...]  # positions count the covered words only, and a context phrase as the first


class _Options(NamedTuple):
    spans: np.ndarray  # as `search.Problem` numbers them
    pairs: np.ndarray
    targets: np.ndarray
    scores: np.ndarray  # of the features that belong to the pair


@dataclass(frozen=True)
class Decoder:
    """Holds no state between calls, so threads may share it."""

    table: PhraseTable
    language_model: LanguageModel
    weights: np.ndarray  # of `feature_names`
    beam: Beam = DEFAULT_BEAM
    distortion_limit: int = DISTORTION_LIMIT
    # Bots of format 1 have none: their one table was trained on padded sources, and translates every word.
    context_table: PhraseTable | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        return feature_names(self.context_table is not None)

    def covered(self, source: np.ndarray, context: int = 0) -> np.ndarray:
        """The positions of the words to translate. One that no phrase covers is dropped, not copied.

        The first `context` words of a source are context words.
        """
        first = max(len(source) - search.MAX_SOURCE_WORDS, 0)
        if self.context_table and context:  # a context phrase takes the place of one word
            first = max(len(source) + 1 - search.MAX_SOURCE_WORDS, context)
        return first + self.table.coverable(source[first:])

    def decode(self, source: np.ndarray, count: int = 1, context: int = 0) -> list[Derivation]:
        """Up to `count` responses that differ in their words, best first.

        There is one search without a context phrase and one with. In a single search, hypotheses that had
        skipped the context would share a stack with those that had translated it, and pruning could not
        compare the two fairly.
        """
        covered = self.covered(source, context)
        if not np.any(covered >= context):
            return []
        options = self._options(source[covered])
        found = self._search(options, len(covered), count)
        if self.context_table and context:
            of_context = self._context_options(self.context_table, source[:context])
            shifted = options._replace(spans=options.spans + _SPANS_PER_WORD)
            joined = _Options(*map(np.concatenate, zip(of_context, shifted, strict=True)))
            found += self._search(joined, len(covered) + 1, count)
        best: dict[Words, Derivation] = {}
        for derivation in sorted(found, key=lambda each: -each.score):
            best.setdefault(derivation.words, derivation)
        return list(best.values())[:count]

    def features(self, derivation: Derivation) -> np.ndarray:
        """The values whose weighted sum is the derivation's score."""
        (starts, ends, pairs), size = np.array(derivation.steps).T, len(self.table.targets)
        of_turn, of_context = pairs[pairs < size], pairs[pairs >= size] - size
        values = [
            *self.table.features[of_turn].sum(axis=0, dtype=np.float64),
            _LN_10 * self.language_model.score(derivation.words).log_probs.sum(),
            -len(derivation.words),
            len(of_turn),
            -starts[0] - np.abs(starts[1:] - ends[:-1]).sum(),
        ]
        if self.context_table:
            values += [
                *self.context_table.features[of_context].sum(axis=0, dtype=np.float64),
                len(of_context),
            ]
        return np.array(values)

    def _search(self, options: _Options, words: int, count: int) -> list[Derivation]:
        problem = self._problem(options, words)
        chart = self._blank_chart(problem)
        arcs = search.search(self.language_model.trie, problem, self._settings(), chart)
        if not chart.sizes[-1]:
            return []

        def words_of(option: int) -> Words:
            return tuple(filter(None, options.targets[option].tolist()))

        def step_of(option: int) -> Step:
            start, extra = divmod(int(options.spans[option]) // 2, PHRASE_WORDS)
            return Step(start, start + extra + 1, int(options.pairs[option]))

        paths = islice(
            best_paths(chart.arcs[:arcs], chart.hypotheses["arc"], int(chart.stacks[-1, 0]), words_of), count
        )
        return [Derivation(words, score, tuple(map(step_of, path))) for score, words, path in paths]

    def _options(self, source: np.ndarray) -> _Options:
        """Every way to cover a span, in order of span."""
        phrases = np.repeat(self.table.find(source), 2, axis=1)
        # The distortion limit lets only spans near the end be covered last.
        phrases[: max(len(source) - max(self.distortion_limit, PHRASE_WORDS), 0), 1::2] = NO_PHRASE
        return _look_up(self.table, self.weights[[*range(LANGUAGE_MODEL), PHRASE_PENALTY]], phrases.ravel())

    def _context_options(self, table: PhraseTable, context: np.ndarray) -> _Options:
        """The best targets of all the context's phrases, as the options of one more source word in front."""
        _, pairs, targets, scores = _look_up(
            table, self.weights[len(FEATURES) :], table.find(context).ravel()
        )
        order = np.argsort(-scores, kind="stable")
        distinct = np.sort(np.unique(targets[order].view(f"V{targets.itemsize * PHRASE_WORDS}"), True)[1])
        best = np.tile(order[distinct[:OPTIONS]], 2)
        spans = np.arange(2).repeat(len(best) // 2)
        return _Options(spans, pairs[best] + len(self.table.targets), targets[best], scores[best])

    def _problem(self, found: _Options, words: int) -> search.Problem:
        spans, _, targets, scores = found
        indices, lengths = np.arange(len(spans)), np.count_nonzero(targets, axis=1)
        options = np.empty(len(spans), search.OPTION)
        options["words"][:, :PHRASE_WORDS] = targets
        options["words"][indices, lengths] = END
        options["length"] = lengths + spans % 2
        last_words = np.append(targets[indices, lengths - 1], START)
        options["last_word_index"] = np.unique(last_words, return_inverse=True)[1][:-1]

        isolated = np.empty(len(spans), search.FRAGMENT)
        isolated["score"] = scores - self.weights[WORD_PENALTY] * lengths
        offsets = offsets_of(np.bincount(spans, minlength=_SPANS_PER_WORD * words))
        best, future = np.full(len(offsets) - 1, -np.inf), np.full((words + 1,) * 2, -np.inf)
        return search.Problem(offsets, options, isolated, best, future)

    def _settings(self) -> search.Settings:
        weight = _LN_10 * float(self.weights[LANGUAGE_MODEL])
        distortion = float(self.weights[DISTORTION])
        return search.Settings(
            weight, distortion, self.distortion_limit, abs(weight) * _CONTEXT_BONUS, *self.beam
        )

    def _blank_chart(self, problem: search.Problem) -> search.Chart:
        stacks, pops = len(problem.future), self.beam.pops
        edges = self.beam.size * PHRASE_WORDS * (self.distortion_limit + 1)
        last_words = problem.options["last_word_index"].max() + 1
        fragments = min(stacks * pops * OPTIONS, last_words * len(problem.options))
        return search.Chart(
            hypotheses=np.empty(stacks * pops, search.HYPOTHESIS),
            arcs=np.empty(stacks * pops, search.ARC),
            stacks=np.empty((stacks, self.beam.size), np.int32),
            sizes=np.zeros(stacks, np.int64),
            rows=np.empty(fragments + 1, search.FRAGMENT),
            ranking=np.empty(fragments, search.ENTRY),
            row_starts=np.full((last_words, len(problem.best)), ABSENT, np.int32),
            edges=np.empty(edges, search.EDGE),
            queue=np.empty(max(edges, pops), search.ENTRY),
            slots=np.full(2 << pops.bit_length(), search.ROOT, np.int32),
            used=np.zeros(1, search.USED),
        )


def _look_up(table: PhraseTable, weights: np.ndarray, phrases: np.ndarray) -> _Options:
    """The options of each span, given its source phrase. `weights` ends with the phrase penalty's."""
    firsts = table.offsets[phrases]
    counts = np.where(phrases == NO_PHRASE, 0, table.offsets[phrases + 1] - firsts)
    spans = np.repeat(np.arange(len(phrases)), counts)
    pairs = (firsts - offsets_of(counts)[:-1])[spans] + np.arange(len(spans))
    scores = (table.features[pairs] * weights[:-1]).sum(axis=1) + weights[-1]
    return _Options(spans, pairs, table.targets[pairs], scores)
