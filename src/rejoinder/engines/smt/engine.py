"""Generation as an engine: a history in, readable replies out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from rejoinder.engines import Proposal
from rejoinder.engines.smt.composer import Composer
from rejoinder.engines.smt.context import ContextModel
from rejoinder.engines.smt.decoder import Decoder
from rejoinder.engines.smt.language_model import LanguageModel
from rejoinder.engines.smt.nbest import Words
from rejoinder.engines.smt.phrase_pairs import MAX_WORDS
from rejoinder.engines.smt.phrase_table import PhraseTable
from rejoinder.engines.smt.reply_quality import attested, echoed_share, repeated_share
from rejoinder.engines.smt.weights import as_vector, feature_names, load_weights
from rejoinder.lang import Language
from rejoinder.storage.files import load_json, save_json
from rejoinder.storage.vocabulary import Vocabulary

CONTEXT_FOLDER, FRAMES_FOLDER = "context", "frames"
HISTORY_TURNS = 8
_MAX_TURN_CHARACTERS = 2000
_SPARE_REPLIES = 5  # decoded beyond those asked for, to replace the ones that parrot
_PARROTING = 0.75  # share of a reply's word pairs that come from the turn it answers


class Stimulus(NamedTuple):
    turns: list[np.ndarray]  # the history's latest turns, as ids
    context: np.ndarray  # ids that the context model adds

    @property
    def turn(self) -> np.ndarray:
        return self.turns[-1][-MAX_WORDS:]

    @property
    def source(self) -> np.ndarray:
        return np.concatenate([self.context, self.turn])


@dataclass(frozen=True)
class SmtEngine:
    """Composes whole sentences. Without a composer, as in bots of format 1, it translates the turn."""

    name: ClassVar[str] = "smt"

    decoder: Decoder
    context_model: ContextModel
    composer: Composer | None
    vocabulary: Vocabulary
    language: Language

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary, language: Language) -> "SmtEngine":
        size, context, frames = len(vocabulary), folder / CONTEXT_FOLDER, folder / FRAMES_FOLDER
        decoder = Decoder(
            PhraseTable.load(folder, size),
            LanguageModel.load(folder, size),
            load_weights(folder, feature_names(context.is_dir())),
            context_table=PhraseTable.load(context, size) if context.is_dir() else None,
        )
        composer = (
            Composer.load(frames, decoder.language_model, size, language.code) if frames.is_dir() else None
        )
        return cls(decoder, ContextModel.load(folder, size), composer, vocabulary, language)

    @property
    def paper(self) -> "SmtEngine":
        """The system of Shin et al. (2015): it translates every word of the turn, and scores as Moses."""
        return replace(self, composer=None)

    @property
    def weights(self) -> dict[str, float]:
        """The decoder's weights, by feature."""
        return dict(zip(self.decoder.feature_names, self.decoder.weights.tolist(), strict=True))

    def with_weights(self, weights: Mapping[str, float]) -> "SmtEngine":
        vector = as_vector(weights, self.decoder.feature_names)
        return replace(self, decoder=replace(self.decoder, weights=vector))

    def save_weights(self, folder: Path) -> None:
        # Merge, since a bot of format 1 that has just learned again has context weights that `self` lacks.
        save_json(folder, "weights", load_json(folder, "weights") | self.weights)

    def encode(self, text: str) -> np.ndarray:
        return self.vocabulary.encode(self.language.tokenise(text[-_MAX_TURN_CHARACTERS:]))

    def stimulus(self, history: Sequence[str]) -> Stimulus:
        turns = [self.encode(turn) for turn in history[-HISTORY_TURNS:]]
        return Stimulus(turns, self.context_model.words(turns))

    def propose(self, history: Sequence[str], count: int) -> list[Proposal]:
        if not history or count < 1 or not (stimulus := self.stimulus(history)).turn.any():
            return []
        if self.composer:
            drafts = ((each.words, each.score) for each in self.composer.drafts(stimulus.turns))
            proposals = self._proposals(drafts, stimulus._replace(context=stimulus.context[:0]), count)
            return sorted(proposals, key=lambda each: -each.score)
        found = self.decoder.decode(stimulus.source, count + _SPARE_REPLIES, len(stimulus.context))
        return self._proposals(((each.words, each.score) for each in found), stimulus, count)

    def _proposals(
        self, replies: Iterable[tuple[Words, float]], stimulus: Stimulus, count: int
    ) -> list[Proposal]:
        """Proposals, with features, for the first `count` replies that are distinct and do not parrot."""
        covered = self.decoder.covered(stimulus.source, len(stimulus.context))
        understood = int(np.count_nonzero(covered >= len(stimulus.context)))
        context_words = tuple(self.vocabulary.decode(stimulus.context))
        proposals: dict[str, Proposal] = {}
        for words, score in replies:
            text = self.language.detokenise(self.vocabulary.decode(words))
            echo = echoed_share(words, stimulus.turn.tolist())
            if text not in proposals and echo < _PARROTING and any(map(str.isalnum, text)):
                features = self._fluency(words) | {
                    "echo": echo,
                    "understood": understood / len(stimulus.turn),
                    "score_per_source_word": score / max(len(covered), 1),
                }
                proposals[text] = Proposal(text, self.name, score, None, context_words, features=features)
            if len(proposals) == count:
                break
        return list(proposals.values())

    def _fluency(self, words: Words) -> dict[str, float]:
        scores = self.decoder.language_model.score(words)
        return {
            "words": float(len(words)),
            "log_prob_per_word": float(scores.log_probs.mean()),
            "least_log_prob": float(scores.log_probs.min()),
            "attested": attested(scores),
            "attested_in_full": attested(scores, self.decoder.language_model.order),
            "repetition": repeated_share(words),
        }
