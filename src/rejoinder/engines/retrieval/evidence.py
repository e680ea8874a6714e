"""What the logs say for or against any reply to one history.

The neighbours (logged exchanges like the history) vote, with weights from a small network. There are two
votes. The sharp one predicts the very reply that the agent will give. The broad one predicts the kind of
reply: a neighbour backs every text near its own in wording, so that the many ways of saying one thing count
together. Neighbours with the same reply pool their votes, and that wording is a "voter".
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from rejoinder.engines import Proposal
from rejoinder.engines.retrieval.archive import Archive
from rejoinder.engines.retrieval.chrf import chrf_table, nearness
from rejoinder.engines.retrieval.neighbours import Features, Neighbours
from rejoinder.models.scorer import Scorer, feature_table
from rejoinder.privacy.shortening import without_blanks
from rejoinder.privacy.templates import BLANK, blanks_in, drafted, fill, unfilled
from rejoinder.storage.files import load_json
from rejoinder.wording import wording_key

ENGINE = "retrieval"
WEIGHTS = "neighbour_weights"  # made by recipes/choice.py
_VOTERS = 64  # the wordings with most votes; comparing them takes time by their square
_VARIED = 6  # of the proposals, at most, are picked for differing from each other
_NO_VOTE = 1e-3  # keeps a logarithm finite


@cache
def neighbour_scorer() -> Scorer:
    return Scorer.from_record(load_json(Path(__file__).parent, WEIGHTS))


class Evidence:
    def __init__(self, archive: Archive, neighbours: Neighbours) -> None:
        self._archive, self._neighbours = archive, neighbours
        scorer, wordings = neighbour_scorer(), neighbours.wordings
        scores = scorer(feature_table(neighbours.features, scorer.features, len(wordings)))
        self._shares, broad_shares = np.exp(scores - np.logaddexp.reduce(scores)).T
        votes, broad_votes = np.bincount(wordings, self._shares), np.bincount(wordings, broad_shares)
        self._voters = np.argsort(-votes - broad_votes, kind="stable")[:_VOTERS]
        self._votes, self._broad_votes = votes[self._voters], broad_votes[self._voters]
        by_share = np.argsort(-self._shares, kind="stable")
        self._closest = _first_of_each(wordings, by_share)[self._voters]
        # A wording is said in its commonest spelling.
        _, spellings = np.unique(archive.answers.spellings[neighbours.answers], return_inverse=True)
        by_spelling = np.lexsort((-self._shares, -np.bincount(spellings, self._shares)[spellings]))
        self._answers = neighbours.answers[_first_of_each(wordings, by_spelling)[self._voters]]

    def proposals(
        self, history: Sequence[str], count: int, others: Sequence[Proposal] = (), drafts: bool = False
    ) -> list[Proposal]:
        """Up to `count` stored replies, best first, and then the `others`, all with the same features.

        `drafts` adds replies with blanks, which only a person can complete.
        """
        answers, language = self._archive.answers, self._archive.language
        voters, templates = self._candidates()
        texts = [unfilled(template, BLANK) for template in templates] + [other.text for other in others]
        chrf = chrf_table(texts)[:, : len(self._answers)]
        near = nearness(chrf)
        coverage = near * self._broad_votes
        features = self._of_exchanges(voters, templates, others) | self._of_votes(chrf, near)
        rows = feature_table(features, list(features), len(chrf))

        def with_features(proposal: Proposal, row: int) -> Proposal:
            named = dict(zip(features, rows[row].tolist(), strict=True))
            return replace(proposal, features={**proposal.features, **named}, coverage=coverage[row])

        stored = len(voters)
        scores = np.asarray(features["vote"])[:stored] + coverage[:stored].sum(axis=1)
        proposals: dict[str, Proposal] = {}
        for row in _shortlist(scores, coverage[:stored], min(_VARIED, count // 2)):
            answer, is_draft = int(self._answers[voters[row]]), blanks_in(templates[row]) > 0
            if is_draft and not drafts:
                continue
            template = templates[row] if answers.is_template[answer] else None
            text = fill(template, history, language.code) if template else texts[row]
            if text and text not in proposals:
                proposal = Proposal(
                    text, ENGINE, float(scores[row]), answers.source(answer), template=template
                )
                proposals[text] = with_features(proposal, row)
                count -= not is_draft
            if not count:
                break
        best_first = sorted(proposals.values(), key=lambda proposal: -proposal.score)
        return best_first + [with_features(other, row) for row, other in enumerate(others, stored)]

    def _candidates(self) -> tuple[np.ndarray, list[str]]:
        """For each candidate, its voter and its template.

        There is one for each voter, and then a shortened one, without blanks, for each voter that is a draft.
        """
        answers, tokenise = self._archive.answers, self._archive.language.tokenise
        templates = [
            answers.template(answer) or drafted(answers.texts.text(answer), ())
            for answer in self._answers.tolist()
        ]
        shortened = {
            voter: rest
            for voter, template in enumerate(templates)
            if blanks_in(template) and (rest := without_blanks(template, tokenise))
        }
        return np.array([*range(len(templates)), *shortened], np.int64), [*templates, *shortened.values()]

    def _of_exchanges(self, voters: np.ndarray, templates: list[str], others: Sequence[Proposal]) -> Features:
        """A stored reply has the features of its closest exchange. Others have only those of a reply."""
        neighbours, tokenise = self._neighbours, self._archive.language.tokenise
        of_stored = _taken(neighbours.features, self._closest[voters]) | _taken(
            self._of_all_exchanges(), voters
        )
        of_stored["blanks"] = np.array([*map(blanks_in, templates)])
        of_stored["is_shortened"] = np.arange(len(voters)) >= len(self._answers)
        if not others:
            return of_stored
        keys = np.array([wording_key(other.text) for other in others], np.int64)
        words = self._archive.index.encode([tokenise(other.text) for other in others])
        return _extended(of_stored, neighbours.describe_replies(keys, words), len(others))

    def _of_all_exchanges(self) -> Features:
        """For each voter, features of all the neighbours that gave its reply."""
        neighbours = self._neighbours
        gave = self._voters[:, None] == neighbours.wordings
        # How surely each neighbour answers the question that the bot has just put.
        follows = np.asarray(neighbours.features["previous_turn"]) ** 4
        # Turns in the same words have the same norm, and one that is all hidden has none.
        norms = self._archive.index.arrays.inverse_norms[neighbours.stimuli]
        _, kinds, counts = np.unique(norms, return_inverse=True, return_counts=True)
        is_one_off = (counts[kinds] == 1) | (norms == 0)
        # A reply that followed many like turns, each with some word of its own, does not hang on that word.
        alike = gave * np.asarray(neighbours.features["words"]) ** 2
        has_own_word = (
            np.add(neighbours.features["their_missing"], neighbours.features["their_hidden_share"]) > 0
        )
        return {
            "is_logged": np.ones(len(gave)),
            "log_alike": np.log1p(alike.sum(axis=1)),
            "log_alike_but_for_a_word": np.log1p(alike @ (has_own_word & is_one_off)),
            "second_meaning": np.sort(gave * neighbours.features["meaning"], axis=1)[:, -2:-1].sum(axis=1),
            "closest_words": (gave * neighbours.features["words"]).max(axis=1, initial=0),
            "closest_meaning": (gave * neighbours.features["meaning"]).max(axis=1, initial=0),
            "log_followers": np.log1p(gave @ follows),
            "follower_share": gave @ follows / (follows.sum() + 1),
            # High where the bot's question got a different answer each time, as one for a name does.
            "open_question": float(follows @ is_one_off / (follows.sum() + 1)),
            "longer_than_answers": float(follows @ neighbours.features["length_gap"] / (follows.sum() + 1)),
            "voters_words": float(self._shares @ neighbours.features["words"]),
            "voters_missing": float(self._shares @ neighbours.features["our_missing"]),
        }

    def _of_votes(self, chrf: np.ndarray, near: np.ndarray) -> Features:
        features: Features = {"mean_chrf": chrf @ self._broad_votes}
        for name, votes in ("vote", self._votes), ("broad_vote", self._broad_votes):
            own, backing = np.append(votes, np.zeros(len(near) - len(votes))), near @ votes
            features |= {
                name: own,
                f"log_{name}": np.log(own + _NO_VOTE),
                f"near_{name}": backing,
                f"log_near_{name}": np.log(backing + _NO_VOTE),
                f"log_others_near_{name}": np.log(np.maximum(backing - own, 0) + _NO_VOTE),
                f"best_near_{name}": float(backing.max(initial=0)),
                f"{name}_entropy": float(-votes @ np.log(votes + 1e-12)),
            }
        return features


def _first_of_each(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    return order[np.unique(groups[order], return_index=True)[1]]


def _taken(features: Features, rows: np.ndarray) -> Features:
    return {
        name: values[rows] if isinstance(values, np.ndarray) else values for name, values in features.items()
    }


def _extended(features: Features, more: Mapping[str, np.ndarray], rows: int) -> Features:
    absent = np.zeros(rows)
    return {
        name: np.concatenate([values, more.get(name, absent)]) if isinstance(values, np.ndarray) else values
        for name, values in features.items()
    }


def _shortlist(scores: np.ndarray, coverage: np.ndarray, varied: int) -> list[int]:
    """Rows by score, but led by `varied` that cover different votes, since many are near copies."""
    by_score = np.argsort(-scores, kind="stable").tolist()
    leaders = by_score[:1]
    while 0 < len(leaders) < min(varied, len(scores)):
        gains = np.maximum(coverage - coverage[leaders].max(axis=0), 0).sum(axis=1)
        leaders.append(int(gains.argmax()))
    return list(dict.fromkeys(leaders + by_score))
