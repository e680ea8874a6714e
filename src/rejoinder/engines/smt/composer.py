"""The search for a reply of one or two whole sentences: choose frames, fill a slot, and rank the drafts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import mul
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.engines.smt.draft_features import NO_FILLER, DraftFeaturiser, Features, Filler, Sentence
from rejoinder.engines.smt.frame_features import history_queries
from rejoinder.engines.smt.frame_model import FrameModel, Frames
from rejoinder.engines.smt.language_model import LanguageModel
from rejoinder.engines.smt.nbest import Words
from rejoinder.engines.smt.sentences import FULL_STOP, copyable_phrases
from rejoinder.engines.smt.weights import draft_weights
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import Spans

Sentences = tuple[Sentence, ...]


class Draft(NamedTuple):
    sentences: Sentences
    words: Words
    features: Features
    score: float

    @property
    def log_prob(self) -> float:
        """ln of the probability of its frames and its filler, under the frame model."""
        return sum(each.pmi + each.prior + each.filler.log_prob for each in self.sentences)


class Options(NamedTuple):
    """The sentences that could follow the start of a reply, with one filler or with none."""

    start: Sentences
    frames: Frames
    pmi: np.ndarray  # by frame
    filler: Filler

    def sentence(self, frame: int) -> Sentence:
        words, prior = tuple(self.frames.words.row(frame).tolist()), float(self.frames.log_priors[frame])
        return Sentence(words, self.filler, float(self.pmi[frame]), prior)


class _Beam(NamedTuple):
    """How many candidates are tried for one sentence."""

    whole: int  # frames without a slot
    fillers: int
    slotted: int  # frames with a slot, for each filler


_FIRST, _SECOND = _Beam(40, 4, 10), _Beam(6, 2, 3)
# Frames are shortlisted by PMI plus this times their log prior. At 1 the shortlist would be the likeliest
# frames, which are bland, and at 0 the rarest.
_PRIOR_WEIGHT = 0.5
_OPENERS = 2  # statements that may get a second sentence: this many by score, and this many by probability
_MOST_USES = 3  # drafts with one frame, or twice as many with one filler, before the rest are demoted


@dataclass(frozen=True)
class Composer:
    """Holds no state between calls, so threads may share it."""

    model: FrameModel
    language_model: LanguageModel
    weights: Features

    @classmethod
    def load(cls, folder: Path, language_model: LanguageModel, size: int, language: str) -> "Composer | None":
        """None if no reply in the logs had a sentence that is short and whole."""
        model, weights = FrameModel.load(folder, size), draft_weights(language)
        ranking = Features(*(weights.get(name, 0) for name in Features._fields))
        return cls(model, language_model, ranking) if model.whole.words.rows else None

    def drafts(self, turns: Sequence[np.ndarray]) -> list[Draft]:
        """Distinct replies to the last of these turns, best first, with near-duplicates moved to the end."""
        search = Search(self, turns)
        singles = _ranked(map(search.draft, search.extended([()], _FIRST)))
        stated = [each for each in singles if self.model.kinds[each.words[-1]] == FULL_STOP]
        likeliest = sorted(stated, key=lambda each: -each.log_prob)
        openers = list(dict.fromkeys(each.sentences for each in stated[:_OPENERS] + likeliest[:_OPENERS]))
        doubles = map(search.draft, search.extended(openers, _SECOND)) if openers else ()
        return _diversified(_ranked([*singles, *doubles]))


class Search:
    """The search for one history, which is featurised once for all its drafts."""

    def __init__(self, composer: Composer, turns: Sequence[np.ndarray]) -> None:
        self._composer, self._model = composer, composer.model
        history, kinds = Ragged.from_rows([turn.tolist() for turn in turns]), composer.model.kinds
        self._words = history.values
        self._query = history_queries(history, np.array([history.rows - 1]), np.zeros(1, np.int64), kinds)
        self._featurise = DraftFeaturiser(self._words, self._query, kinds, composer.language_model)
        self._fillers = self._ranked_fillers()

    def draft(self, sentences: Sentences) -> Draft:
        words, features = sum((each.words for each in sentences), ()), self._featurise(sentences)
        return Draft(sentences, words, features, sum(map(mul, features, self._composer.weights)))

    def extended(self, starts: Sequence[Sentences], beam: _Beam) -> Iterator[Sentences]:
        """Each start of a reply, followed by each of its most promising next sentences."""
        for options in self.options(starts, beam.fillers):
            start, frames, pmi, filler = options
            if filler.words and any(each.filler.words for each in start):
                continue
            best = _top(pmi + _PRIOR_WEIGHT * frames.log_priors, beam.slotted if filler.words else beam.whole)
            for sentence in map(options.sentence, best):
                if all(each.words != sentence.words for each in start):
                    yield *start, sentence

    def options(self, starts: Sequence[Sentences], most_fillers: int) -> Iterator[Options]:
        """For each start: the whole frames, and the slotted ones with each of the likeliest fillers."""
        fillers = [NO_FILLER, *self._fillers[:most_fillers]]
        said = Ragged.from_rows([start[-1].words if start else () for start in starts])
        edges = np.repeat(said.offsets + len(self._words), len(fillers))
        copied, copied_end = np.tile(np.array([(each.first, each.end) for each in fillers]).T, len(starts))
        queries = self._query.take(np.zeros(len(copied), np.int64))._replace(
            said=edges[: -len(fillers)], said_end=edges[len(fillers) :], copied=copied, copied_end=copied_end
        )
        vectors = self._model.query_vectors(np.concatenate([self._words, said.values]), queries)
        for frames, is_wanted in (self._model.whole, copied_end == 0), (self._model.slotted, copied_end > 0):
            if frames.words.rows:
                for row, pmi in zip(np.flatnonzero(is_wanted), frames.pmi(vectors[is_wanted]), strict=True):
                    start, filler = divmod(int(row), len(fillers))
                    yield Options(starts[start], frames, pmi, fillers[filler])

    def _ranked_fillers(self) -> list[Filler]:
        """The turn's distinct phrases that may be copied, likeliest first."""
        turn = Spans(self._words, self._query.turn, self._query.turn_end)
        rows, (_, firsts, ends) = copyable_phrases(turn, self._model.kinds)
        queries = self._query.take(rows)._replace(copied=firsts, copied_end=ends)
        log_probs = self._model.copy_log_probs(self._words, queries)
        # Copy only words of the learned replies: the others never passed the privacy screen as sayable.
        is_said = self._composer.language_model.has_said(self._words)
        fillers: dict[Words, Filler] = {}
        for at in np.argsort(-log_probs, kind="stable"):
            first, end = int(firsts[at]), int(ends[at])
            if is_said[first:end].all():
                words = tuple(self._words[first:end].tolist())
                fillers.setdefault(words, Filler(words, first, float(log_probs[at])))
        return list(fillers.values())


def _top(scores: np.ndarray, count: int) -> list[int]:
    """The indices of the `count` highest scores, best first. Ties go to the lower index."""
    count = min(count, len(scores))
    best = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return list(best[np.argsort(-scores[best], kind="stable")[:count]].tolist())


def _ranked(drafts: Iterable[Draft]) -> list[Draft]:
    """Best first. Of the drafts that spell the same words, only the likeliest is kept."""
    distinct = {draft.words: draft for draft in sorted(drafts, key=lambda draft: draft.log_prob)}
    return sorted(distinct.values(), key=lambda draft: -draft.score)


def _diversified(drafts: list[Draft]) -> list[Draft]:
    """Move to the end each draft whose frame or filler enough better drafts have used."""
    uses: Counter[Words] = Counter()
    fresh, alike = [], []
    for draft in drafts:
        limits = {each.filler.words: 2 * _MOST_USES for each in draft.sentences if each.filler.words}
        limits |= {each.frame: _MOST_USES for each in draft.sentences}
        if all(uses[part] < limit for part, limit in limits.items()):
            uses.update(limits.keys())
            fresh.append(draft)
        else:
            alike.append(draft)
    return fresh + alike
