"""The judge's two-tower network as open chat uses it: to encode turns and replies, and to score their fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.judge.network import MATCH, Expectation, FitNetwork, Offer, Representation
from rejoinder.judge.plain_text import plain, sentences
from rejoinder.lang import encoder_of
from rejoinder.models.encoder import unit

_REACH = 6  # turns, as the network was trained


class Cue(NamedTuple):
    """A turn that is replied to, as two vectors for comparing it with other such turns."""

    meaning: np.ndarray  # what it is about, by the sentence encoder
    intent: np.ndarray  # what reply it calls for, which parts "I like dogs" from "Do you like dogs?"


class EncodedHistory(NamedTuple):
    turns: list[Representation]  # of the last few turns, oldest first
    after_all: Expectation
    after_turn: Expectation  # going by the last turn alone


@dataclass(frozen=True)
class TwoTower:
    """A bot keeps its own copy of the network, since the vectors that it stores depend on the weights."""

    code: str
    network: FitNetwork

    @classmethod
    def shipped(cls, code: str) -> "TwoTower":
        from rejoinder.judge.judge import SHIPPED
        from rejoinder.storage.model_folder import generations

        return cls.load(generations(SHIPPED / code)[-1], code)

    @classmethod
    def load(cls, folder: Path, code: str) -> "TwoTower":
        return cls(code, FitNetwork.load(folder))

    def read(self, texts: Sequence[str]) -> list[Representation]:
        """All go through the sentence encoder first, so that its weights stay in the processor's cache."""
        encodings = [encoder_of(self.code).encode(plain(text)) for text in texts]
        return list(map(self.network.read, encodings))

    def cue(self, text: str) -> Cue:
        return self.cue_of(self.network.expect(self.read([text])))

    def cue_of(self, expectation: Expectation) -> Cue:
        return Cue(expectation.embeddings[0], unit(expectation.reply[:MATCH]))

    def offers(self, replies: Sequence[str]) -> list[Offer]:
        return list(map(self.network.offer, self.read(replies)))

    def encode_history(self, history: Sequence[str]) -> EncodedHistory:
        turns = self.read(history[-_REACH:])
        return EncodedHistory(turns, self.network.expect(turns), self.network.expect(turns[-1:]))

    def _fits(self, expectation: Expectation, offers: Sequence[Offer]) -> np.ndarray:
        """[reply, 2]: the log-odds against a turn of another dialogue, and against one of the same."""
        return np.array([self.network.fit(expectation, offer) for offer in offers]).reshape(-1, 2)

    def features(self, history: EncodedHistory, offers: Sequence[Offer]) -> dict[str, np.ndarray]:
        embeddings = np.array([offer.embedding for offer in offers])
        likeness = embeddings @ np.array([turn.embedding for turn in reversed(history.turns)]).T
        in_context = self._fits(history.after_all, offers).T
        after_turn = self._fits(history.after_turn, offers).T
        return {
            "fits_conversation": in_context[0],
            "fits_moment": in_context[1],
            "fits_turn": after_turn[0],
            "follows_turn": after_turn[1],
            "like_turn": likeness[:, 0],
            "echoes_turn": np.maximum(likeness[:, 0] - 0.6, 0),
            "like_own_turns": likeness[:, 1::2].max(axis=1, initial=0),
            "echoes_own_turn": np.maximum(likeness[:, 1::2].max(axis=1, initial=0) - 0.6, 0),
            "like_users_earlier": likeness[:, 2::2].max(axis=1, initial=0),
        }


def asks(text: str) -> bool:
    return "?" in text or "？" in text


def gist(turn: str) -> str:
    """What a reply must take up: the turn's last question, or else all of it."""
    return next(filter(asks, reversed(sentences(turn))), turn)
