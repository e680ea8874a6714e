"""Open chat from logs: the replies that might fit a history, and the evidence on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from rejoinder.bot.chat.pool import Pool, cue_text, offers_in, read_exchanges
from rejoinder.bot.chat.ranker import Shortlist
from rejoinder.bot.chat.reusable import Reusable
from rejoinder.bot.chat.two_tower import TwoTower, asks, gist
from rejoinder.engines import Engine, Proposal
from rejoinder.engines.retrieval import RetrievalEngine
from rejoinder.judge.network import Offer
from rejoinder.judge.plain_text import sentences
from rejoinder.lang.small_talk import small_talk_of
from rejoinder.models.scorer import Features
from rejoinder.privacy import is_safe_generated
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.vocabulary import UNKNOWN
from rejoinder.wording import wording_key

_BY_WORDS = 120  # neighbours for each way of searching
_READ_AFRESH = 8  # of those, since each costs two passes of the encoder: its reply and its cue
_GENERATED = 4
_RECALLED_TURNS = 6
# Features that only a generated reply has, and that only a stored one has. For the other kind they are 0.
_OF_A_DRAFT = ("is_generated", "draft_score", "draft_attested", "draft_answers")
_OF_AN_EXCHANGE = (
    *("cue_meaning", "cue_meaning_whole", "cue_intent", "cue_words", "cue_before", "cue_rarest_new"),
    *("cue_mismatched", "cue_open_mismatched", "cue_negated", "own_fit", "log_count", "same_opening"),
    "rarest_borrowed",
)


@dataclass(frozen=True)
class LoggedChat:
    ranker: ClassVar[str] = "logs"

    retrieval: RetrievalEngine
    towers: TwoTower
    pool: Pool

    @classmethod
    def load(cls, folder: Path, retrieval: RetrievalEngine) -> "LoggedChat":
        towers = TwoTower.load(folder, retrieval.language.code)
        return cls(retrieval, towers, Pool.load(folder, len(retrieval.answers)))

    @cached_property
    def reusable(self) -> Reusable:
        return Reusable(self.retrieval)

    def shortlists(self, history: Sequence[str], generator: Engine | None) -> Iterator[Shortlist]:
        """Stored replies, then generated ones."""
        search = _Search(self, history)
        yield search.stored()
        proposals = generator.propose(history, _GENERATED) if generator else []
        new = [each for each in proposals if wording_key(each.text) not in search.said]
        if safe := [each for each in new if is_safe_generated(each.text)]:
            yield search.generated(safe)

    def fallbacks(self, history: Sequence[str]) -> list[str]:
        return []


class _Search:
    """The search for replies to one history, and the features of each reply found."""

    def __init__(self, chat: LoggedChat, history: Sequence[str]) -> None:
        self._chat, self._index = chat, chat.retrieval.index
        self._history = chat.towers.encode_history(history)
        self.said = np.array([wording_key(turn) for turn in history[-2::-2]], np.int64)
        self._rules = small_talk_of(chat.towers.code)
        self._gist = gist(history[-1])
        self._was_asked, self._is_open = self._question_in(self._gist)
        self._is_farewell = bool(self._rules.farewell.search(history[-1]))
        self._whole, self._cue = chat.towers.cue_of(self._history.after_turn), chat.towers.cue(self._gist)
        self._tokens = chat.retrieval.tokenise(history[-_RECALLED_TURNS:])
        self._query = self._index.query(self._tokens)
        self._recent_words = self._index.encode(self._tokens).values
        self._last_words = self._index.encode(self._tokens[-1:]).values

    def stored(self) -> Shortlist:
        chat, stored = self._chat, self._chat.retrieval.answers
        found = chat.pool.nearest(self._history.after_all, self._cue)
        found = found[~np.isin(stored.keys[chat.pool.answers[found]], self.said)]
        fresh = self._by_words(chat.pool.answers[found])
        answers = np.concatenate([chat.pool.answers[found], fresh])
        pooled, read = chat.pool.take(found), read_exchanges(chat.retrieval, chat.towers, fresh.tolist())
        rows = {name: np.concatenate([pooled[name], read[name]]) for name in pooled}
        proposals = [
            Proposal(stored.texts.text(answer), chat.retrieval.name, 0, stored.source(answer))
            for answer in answers.tolist()
        ]
        replies, cues = chat.reusable.words(answers), chat.reusable.words(answers, 1)
        cosines = self._index.cosines(self._query, stored.turns[answers] - 1, 2)
        cue_texts = [cue_text(chat.retrieval, answer) for answer in answers.tolist()]
        cue_asks, cue_is_open = np.array(list(map(self._question_in, cue_texts)), bool).reshape(-1, 2).T
        is_negated = np.array([bool(self._rules.negation.search(text)) for text in (self._gist, *cue_texts)])
        is_opening = self._index.arrays.depths[stored.turns[answers]] == 1
        features: Features = {
            **self._of_replies(proposals, offers_in(rows), replies),
            "cue_meaning": rows["cue_meaning"] @ self._cue.meaning,
            "cue_meaning_whole": rows["cue_meaning"] @ self._whole.meaning,
            "cue_intent": rows["cue_intent"] @ self._cue.intent,
            "cue_words": cosines[:, 0, 0],
            "cue_before": cosines[:, 1, 1],
            "cue_rarest_new": chat.reusable.novelty(
                cues, np.isin(cues.values, self._recent_words)
            ).rarest_new,
            "cue_mismatched": cue_asks != self._was_asked,
            "cue_open_mismatched": cue_is_open != self._is_open,
            "cue_negated": is_negated[1:] != is_negated[0],
            "rarest_borrowed": chat.reusable.borrowed(replies, cues, self._recent_words),
            "own_fit": rows["own_fit"][:, 0],
            "log_count": np.log(stored.counts(stored.keys[answers])),
            "same_opening": is_opening == (len(self._tokens) == 1),
            **dict.fromkeys(_OF_A_DRAFT, 0.0),
        }
        return Shortlist(proposals, features)

    def generated(self, proposals: list[Proposal]) -> Shortlist:
        tokenise = self._chat.retrieval.language.tokenise
        offers = self._chat.towers.offers([each.text for each in proposals])
        features = self._of_replies(
            proposals, offers, self._index.encode([tokenise(p.text) for p in proposals])
        )
        of_drafts: Features = {
            "is_generated": 1.0,
            "draft_score": np.array([each.score for each in proposals]),
            "draft_attested": np.array([each.features["attested_in_full"] for each in proposals]),
            "draft_answers": self._was_asked,
        }
        return Shortlist(proposals, {**features, **dict.fromkeys(_OF_AN_EXCHANGE, 0.0), **of_drafts})

    def _question_in(self, text: str) -> tuple[bool, bool]:
        """Whether it asks, and whether for more than yes or no."""
        is_question = bool(self._rules.question.search(text))
        return is_question, is_question and bool(self._rules.question_word.search(text))

    def _by_words(self, known: np.ndarray) -> np.ndarray:
        """The pool has the common subjects. This finds the rare ones, among all the replies."""
        retrieval, reusable, index = self._chat.retrieval, self._chat.reusable, self._index
        asked = index.query(retrieval.tokenise([self._gist]))
        found = [index.nearest(asked, _BY_WORDS), index.nearest(self._query, _BY_WORDS, (1.0, 0.4))]
        stimuli = np.unique(np.concatenate([turns for turns, _ in found]))
        answers = reusable.among(np.setdiff1d(retrieval.answers.to_stimuli(stimuli), known))
        answers = answers[~np.isin(retrieval.answers.keys[answers], self.said)]
        replies = reusable.words(answers)
        novelty = reusable.novelty(replies, np.isin(replies.values, self._recent_words))
        likeness = index.cosines(asked, retrieval.answers.turns[answers] - 1)[:, 0, 0]
        merits = likeness + novelty.rarest_shared - 0.5 * novelty.rarest_new - 0.1 * novelty.all_new
        return answers[np.argsort(-merits, kind="stable")[:_READ_AFRESH]]

    def _of_replies(self, proposals: Sequence[Proposal], offers: Sequence[Offer], words: Ragged) -> Features:
        reusable, weights = self._chat.reusable, self._chat.retrieval.content_weights
        novelty = reusable.novelty(words, np.isin(words.values, self._recent_words))
        of_turn = reusable.novelty(words, np.isin(words.values, self._last_words))
        texts, was_asked = [each.text for each in proposals], self._was_asked
        is_open, is_closed = self._is_open, was_asked and not self._is_open
        says_yes_or_no = np.array([bool(self._rules.yes_or_no.match(text)) for text in texts])
        is_negated = np.array([bool(self._rules.negation.search(text)) for text in texts])
        is_farewell = np.array([bool(self._rules.farewell.search(text)) for text in texts])
        is_denial = bool(self._rules.negation.search(self._gist)) and not was_asked
        turn_rarest = float(weights[self._last_words].max(initial=0))
        only_asks = np.array([all(map(asks, sentences(text))) for text in texts])
        return {
            **self._chat.towers.features(self._history, offers),
            "rarest_new": novelty.rarest_new,
            "rarest_new_unasked": novelty.rarest_new * (not was_asked),
            "all_new": novelty.all_new,
            "rarest_shared": of_turn.rarest_shared,
            "log_length": np.log1p(words.lengths()),
            "sentences": np.array([len(sentences(text)) for text in texts]),
            "asks": np.array([asks(text) for text in texts]),
            "only_asks": only_asks,
            "dodges": only_asks * was_asked,
            "was_asked": was_asked,
            "asks_unasked": np.array([asks(text) and not was_asked for text in texts]),
            "answers_unasked": says_yes_or_no * (not was_asked),
            "was_asked_open": is_open,
            "yes_or_no_to_open": says_yes_or_no * is_open,
            "yes_or_no_to_closed": says_yes_or_no * is_closed,
            "rarest_new_to_open": novelty.rarest_new * is_open,
            "rarest_shared_to_open": of_turn.rarest_shared * is_open,
            "misses_rarest": turn_rarest > of_turn.rarest_shared,
            "echoes_denial": is_denial * (of_turn.rarest_shared > 0) * ~is_negated,
            "denial_mismatched": is_negated != is_denial,
            "leaves_first": is_farewell * (not self._is_farewell),
            "several_messages": np.array(["\n" in text for text in texts]),
            "is_tidy": np.array([not (t[0].islower() or t.isupper() or t[-1].isalnum()) for t in texts]),
            "shares_any": of_turn.rarest_shared > 0,
            "turn_rarest": turn_rarest,
            "turn_unknown": float(np.mean(self._last_words == UNKNOWN)) if len(self._last_words) else 1.0,
            "log_turn_length": np.log1p(len(self._last_words)),
        }
