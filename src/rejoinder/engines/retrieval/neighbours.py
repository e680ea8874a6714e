"""The logged exchanges most like a history, and how each compares with it."""

from collections.abc import Sequence

import numpy as np

from rejoinder.engines.retrieval.archive import Archive
from rejoinder.engines.retrieval.embeddings import Similarities
from rejoinder.engines.retrieval.index_kernels import WINDOW
from rejoinder.engines.retrieval.mismatches import mismatches
from rejoinder.privacy import REDACTED
from rejoinder.privacy.words import checksum_of
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.vocabulary import UNKNOWN
from rejoinder.wording import wording_key

Features = dict[str, np.ndarray | float]

# How many neighbours each search finds. The weight of their votes is learned (evidence.py).
_IN_CONTEXT = 100
_BY_LAST_TURN = 30
_BY_MEANING = 30
_PREDICTED = 32
_RECOGNISED_AMONG = 256  # turns, which is as many as their checksums can tell apart
_SPREAD_OUT = (1.0, 0.3, 0.6)  # a first turn's weight against each of the last three of a logged exchange
_EMPHASIS = (1.0, 0.9, 0.3, 0.3)  # of the last four turns, the latest first


class Neighbours:
    """Neighbour `i` is the turn `stimuli[i]`, the turns before it, and its reply `answers[i]`."""

    def __init__(self, archive: Archive, tokens: Sequence[Sequence[str]]) -> None:
        index, answers = archive.index, archive.answers
        self._archive, self._tokens = archive, tokens
        self._query, self._turns = index.query(tokens), index.encode(tokens)
        self._by_meaning = archive.embeddings.similarities(tokens[-1])
        self._expectation = archive.next_reply and archive.next_reply.expect(self._turns, _PREDICTED)
        found = self._search()
        self._recognised = self._recognise(answers.turns - 1 if len(answers) <= _RECOGNISED_AMONG else found)
        self.stimuli = np.union1d(found, self._recognised)
        self.answers = answers.to_stimuli(self.stimuli)
        keys, firsts, self.wordings = np.unique(
            answers.keys[self.answers], return_index=True, return_inverse=True
        )
        of_replies = self.describe_replies(keys, index.arrays.turns.take(self.stimuli[firsts] + 1))
        self.features: Features = {
            **self._similarities(),
            **mismatches(archive, tokens, self._turns, self.stimuli),
            **{name: values[self.wordings] for name, values in of_replies.items()},
            "log_same_reply": np.log(np.bincount(self.wordings))[self.wordings],
        }
        self.features |= self._describe_turn() | archive.features

    def describe_replies(self, keys: np.ndarray, replies: Ragged) -> dict[str, np.ndarray]:
        """The features that a reply has after this history, whichever exchange or engine it came from."""
        archive, each = self._archive, np.arange(replies.rows)
        index, counts = archive.index.with_turns(replies), archive.answers.counts(keys)
        with_history = index.cosines(self._query, each)[:, 0]
        is_new = ~np.isin(replies.values, self._turns.values, kind="table")
        owners = np.repeat(each, replies.lengths())
        rarest, unprompted = np.zeros((2, replies.rows), np.float32)
        np.maximum.at(rarest, owners, archive.content_weights[replies.values] * is_new)
        np.maximum.at(unprompted, owners, -index.initiative[replies.values] * is_new)
        log_share = log_probability = np.log(counts / len(archive.answers))
        if archive.next_reply and self._expectation:
            log_probability = archive.next_reply.log_probabilities(self._expectation, replies, keys, counts)
        said = keys[:, None] == np.array([wording_key(" ".join(turn)) for turn in self._tokens[-2::-2]])
        return {
            "log_count": np.log(counts),
            "predicted": np.exp(log_probability),
            "log_predicted": log_probability,
            "predicted_lift": log_probability - log_share,
            "reply_like_last_turn": with_history[:, 0],
            "reply_like_own_last": with_history[:, 1],
            "reply_like_users_previous": with_history[:, 2],
            "reply_like_own_earlier": with_history[:, 3::2].max(axis=1),
            "reply_like_users_earlier": with_history[:, 4::2].max(axis=1),
            "just_said": said[:, :1].any(axis=1),
            "already_said": said.any(axis=1),
            "rarest_new_word": rarest,
            "unprompted": unprompted,  # it has a word that replies only ever echo, which this user never said
            "log_length": np.log1p(replies.lengths()),
        }

    def _search(self) -> np.ndarray:
        index, turns = self._archive.index, min(len(self._tokens), WINDOW)
        found = [
            self._by_meaning.stimuli[np.argsort(-self._by_meaning.values, kind="stable")[:_BY_MEANING]],
            index.nearest(self._query, _IN_CONTEXT, _EMPHASIS[:turns])[0],
        ]
        if turns > 1:
            # After a change of subject the context only misleads.
            found.append(index.nearest(self._query, _BY_LAST_TURN)[0])
        else:
            # The logs may spread "How much is a kettle?" over "A kettle, please" and "How much?".
            found.append(index.nearest(index.query([*self._tokens] * 3), _BY_LAST_TURN, _SPREAD_OUT)[0])
        if self._expectation:
            found.append(self._archive.answers.turns[self._expectation.likeliest] - 1)
        return np.unique(np.concatenate(found))

    def _recognise(self, stimuli: np.ndarray) -> np.ndarray:
        """The stimuli that were this very turn before privacy hid some of their words.

        They are told by their checksum, their length and the words that are left.
        """
        answers, turns = self._archive.answers, self._archive.index.arrays.turns
        checksum, ours = checksum_of(self._tokens[-1]), self._turns.row(self._turns.rows - 1).tolist()

        def agrees(theirs: list[int]) -> bool:
            lacking = [word for word in theirs if word != UNKNOWN and word not in ours]
            is_marks = not any(self._archive.index.vocabulary.spellings[word].isalnum() for word in lacking)
            return UNKNOWN in theirs and is_marks and abs(len(theirs) - len(ours)) <= 1

        same = stimuli[answers.checksums[answers.to_stimuli(stimuli)] == checksum] if checksum else ()
        return np.array([turn for turn in same if agrees(turns.row(turn).tolist())], np.int64)

    def _similarities(self) -> Features:
        index, turns = self._archive.index, min(len(self._tokens), WINDOW)
        # [its turn, our turn, neighbour], the latest turns first. NumPy is slow along a short last axis.
        cosines = np.moveaxis(index.cosines(self._query, self.stimuli, WINDOW), 0, -1).copy()
        depths = index.arrays.depths[self.stimuli].astype(np.int64)
        compared = np.minimum(depths, WINDOW - 1) + turns - 1
        covered = cosines[1:, 1:].max(axis=0).sum(axis=0) + cosines[1:, 1:].max(axis=1).sum(axis=0)
        lengths = index.arrays.turns.offsets[self.stimuli + 1] - index.arrays.turns.offsets[self.stimuli]
        words, meaning = cosines[0, 0], self._by_meaning.of(self.stimuli)
        is_embedded = ~np.isnan(meaning)
        is_recognised = np.isin(self.stimuli, self._recognised)
        words, meaning = np.maximum([words, np.where(is_embedded, meaning, words)], is_recognised)
        return {
            "words": words,
            "words_behind": words.max(initial=0) - words,
            "same_words": words > 0.999,
            "recognised": is_recognised,
            "any_recognised": is_recognised.any(),
            "meaning": meaning,
            "meaning_behind": meaning.max(initial=0) - meaning,
            "is_embedded": is_embedded,
            "previous_turn": cosines[1, 1],
            "second_turn_back": cosines[2, 2],
            "third_turn_back": cosines[3, 3],
            "earlier_turns": covered / np.maximum(compared, 1),
            "last_in_their_earlier": cosines[1:, 0].max(axis=0),
            "their_last_in_earlier": cosines[0, 1:].max(axis=0),
            "length_gap": np.log1p(len(self._tokens[-1])) - np.log1p(lengths),
            "opens": depths == 0,
            "depth_gap": np.abs(np.log1p(np.minimum(depths, 23)) - np.log(len(self._tokens))),
            **self._subjects(depths, is_embedded),
        }

    def _subjects(self, depths: np.ndarray, is_embedded: np.ndarray) -> Features:
        """Our user's turns against theirs, by meaning: in small logs "a kettle" must find "kettles"."""
        back = np.arange(1, WINDOW)[:, None]
        earlier = np.where(back <= depths, self.stimuli - back, -1)

        def nearest(similarities: Similarities, turns: np.ndarray) -> np.ndarray:
            return np.nan_to_num(similarities.of(turns)).max(axis=0)

        features: Features = dict.fromkeys(("subject", "older_subject", "subject_is_their_last"), 0.0)
        features["last_is_their_subject"] = nearest(self._by_meaning, earlier)
        # Each turn takes the encoder a millisecond, which few vectors would not repay.
        if depths.any() and 2 * is_embedded.sum() > len(is_embedded):
            for name, turn in zip(("subject", "older_subject"), self._tokens[-3::-2], strict=False):
                similarities = self._archive.embeddings.similarities(turn)
                features[name] = nearest(similarities, earlier)
                if name == "subject":
                    features["subject_is_their_last"] = nearest(similarities, self.stimuli[None])
        return features

    def _describe_turn(self) -> Features:
        last, own_last = self._tokens[-1], self._tokens[-2] if len(self._tokens) > 1 else ()
        return {
            "opening": len(self._tokens) == 1,
            "log_turns": np.log(len(self._tokens)),
            "log_turn_length": np.log1p(len(last)),
            "asks": "?" in last or "？" in last,
            "was_asked": "?" in own_last or "？" in own_last,
            "redacted_share": np.mean([REDACTED in token for token in last] or 0),
            "nonsense": self._by_meaning.to_nonsense,
            "best_meaning": self._by_meaning.values.max(initial=0),
            "fifth_best_meaning": np.sort(self._by_meaning.values)[-5:][:1].sum(),
            "best_words": np.max(self.features["words"], initial=0),
            "best_previous_turn": np.max(self.features["previous_turn"], initial=0),
        }
