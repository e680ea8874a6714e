"""Two short cuts through a spaCy pipeline's own layers. Each gives what spaCy would, for less work."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

_WINDOW = np.array([-1, 0, 1])


class TokenEncoder:
    """spaCy's tok2vec: an embedding of each word, then layers of maxout over a window of three."""

    def __init__(self, tok2vec: Any) -> None:
        self._embedding = tok2vec.get_ref("embed")
        parts = list(tok2vec.get_ref("encode").walk())
        maxouts, norms = ([part for part in parts if part.name == name] for name in ("maxout", "layernorm"))
        self._layers = list(map(_Layer.of, maxouts, norms))

    def vectors(self, docs: Sequence[Any]) -> list[np.ndarray]:
        """Each document's token vectors.

        spaCy parts documents by as many empty rows as there are layers. Only the rows that a document has
        reached, and that can still reach it, are worked out. The others are all like row 1.
        """
        embedded, positions = self._embedded(docs)
        depth = len(self._layers)
        gap = [min(place + 1, depth - place) for place in range(depth)]
        distances, words = [depth, 0, depth, *gap], [-1] * (3 + depth)
        for wanted in positions:
            distances += [0] * len(wanted) + gap
            words += wanted + [-1] * depth
        rows, distance = np.vstack([embedded, 0 * embedded[:1]])[[*words, -1]], np.array([*distances, depth])
        for done, layer in enumerate(self._layers, 1):
            is_needed = distance <= min(done, depth - done)
            needed = np.flatnonzero(is_needed)
            rows[needed] += layer.change(rows[needed[:, None] + _WINDOW].reshape(len(needed), -1))
            rows[~is_needed] = rows[1]
        return np.split(rows[distance == 0][1:], np.cumsum([len(doc) for doc in docs[:-1]], dtype=int))

    def _embedded(self, docs: Sequence[Any]) -> tuple[np.ndarray, list[list[int]]]:
        """The embedding sees no context, so it runs once a distinct word. Also each token's row in it."""
        from spacy.attrs import NORM, ORTH, SPACY
        from spacy.tokens import Doc

        columns = [ORTH, NORM, SPACY]
        rows: dict[tuple[int, ...], int] = {}
        positions = [
            [rows.setdefault(tuple(key), len(rows)) for key in doc.to_array(columns).tolist()] for doc in docs
        ]
        vocab = docs[0].vocab
        distinct = Doc(
            vocab, words=[vocab.strings[key[0]] for key in rows], spaces=[bool(key[2]) for key in rows]
        )
        norms: Any = np.array([key[1] for key in rows], dtype=np.uint64)
        distinct.from_array([NORM], norms)
        (embedded,) = self._embedding.predict([distinct])
        return embedded, positions


class _Layer(NamedTuple):
    weights: np.ndarray  # [piece, input, unit]
    biases: np.ndarray  # [piece, unit]
    gains: np.ndarray
    shifts: np.ndarray

    @classmethod
    def of(cls, maxout: Any, norm: Any) -> "_Layer":
        weights = np.ascontiguousarray(maxout.get_param("W").transpose(1, 2, 0))
        return cls(weights, maxout.get_param("b").T.copy(), norm.get_param("G"), norm.get_param("b"))

    def change(self, windows: np.ndarray) -> np.ndarray:
        pieces = windows @ self.weights
        pieces += self.biases[:, None]
        best = pieces.max(axis=0)
        best -= np.einsum("ij->i", best)[:, None] / best.shape[1]
        best *= (np.vecdot(best, best)[:, None] / best.shape[1] + 1e-8) ** -0.5
        best *= self.gains
        best += self.shifts
        return best


class Recogniser:
    """spaCy's greedy entity recogniser, scoring all tokens at once.

    spaCy asks of each token and each action whether it is allowed, and GiNZA has some 750 actions. But
    outside an entity the network sees only the token itself, and inside one it has just two choices.
    """

    def __init__(self, component: Any) -> None:
        model = component.model
        tok2vec, *_, self._projection = model.get_ref("tok2vec").layers
        self._own_encoder = TokenEncoder(tok2vec) if tok2vec.has_ref("embed") else None
        self._lower, self._upper = model.get_ref("lower"), model.get_ref("upper")
        self._names = [component.moves.get_class_name(action) for action in range(component.moves.n_moves)]
        self._actions = {name: action for action, name in enumerate(self._names)}
        self._unseen = sorted(model.attrs["unseen_classes"])
        self._begins = np.array([name.startswith("B-") for name in self._names])
        is_whole = np.array([name == "O" or (name.startswith("U-") and name != "U-") for name in self._names])
        self._needs_entity = ~(self._begins | is_whole)

    def find(self, docs: Sequence[Any]) -> Iterator[tuple[int, int, str]]:
        """The start, end and label of each entity, counting tokens through all the parsed documents."""
        vectors = self._own_encoder.vectors(docs) if self._own_encoder else [doc.tensor for doc in docs]
        # (token, role, unit, piece). The roles: the token to label, the open entity's first, and its latest.
        features = self._lower.predict(self._projection.predict(np.concatenate(vectors)))
        absent, features = features[0], features[1:]
        starts = np.concatenate([doc.to_array("SENT_START") == 1 for doc in docs])
        ends_sentence = np.append(starts[1:], True)
        scores = self._scores(features[:, 0] + absent[1] + absent[2])
        scores[self._needs_entity | (self._begins & ends_sentence[:, None])] = -np.inf
        best = scores.argmax(axis=1)
        end = 0
        for start in np.flatnonzero(best != self._actions["O"]).tolist():
            if start >= end:
                move, _, label = self._names[best[start]].partition("-")
                end = start + 1 if move == "U" else self._end(features, start, label, ends_sentence)
                yield start, end, label

    def _end(self, features: np.ndarray, start: int, label: str, ends_sentence: np.ndarray) -> int:
        last = start + 1 + int(ends_sentence[start + 1 :].argmax())
        scores = self._scores(
            features[start + 1 : last + 1, 0] + features[start, 1] + features[start:last, 2]
        )
        closes = scores[:, self._actions[f"L-{label}"]] > scores[:, self._actions[f"I-{label}"]]
        closes[-1] = True
        return start + 2 + int(closes.argmax())

    def _scores(self, summed: np.ndarray) -> np.ndarray:
        pieces = summed + self._lower.get_param("b")
        scores = self._upper.predict(np.maximum.reduce(list(np.moveaxis(pieces, 2, 0))))
        scores[:, self._unseen] = -np.inf
        return scores
