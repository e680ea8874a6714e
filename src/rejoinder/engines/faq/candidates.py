"""The candidate answers to a message, and the evidence for each.

Where an answer has several questions, kernel ridge regression weighs them together. It is fitted for each
message, to the nearest rows alone, so there is nothing to train and it works alike at any size.
"""

from typing import NamedTuple

import numpy as np

from rejoinder.engines.faq.index import FaqIndex
from rejoinder.engines.faq.model import FaqModel
from rejoinder.engines.faq.overlap import Overlap, Rarity, overlap
from rejoinder.engines.faq.rows import Row
from rejoinder.engines.faq.spelling import spelling_cosines
from rejoinder.engines.faq.verifier import Pieces

FEATURES = (
    "ridge",  # near 1 where the message lies among this answer's questions
    "verified",  # the verifier's log-odds for the answer's nearest row
    "question_cosine",
    "passage_cosine",
    "spelling_cosine",
    "nearest_three",  # the mean likeness of the answer's nearest questions
    "cosine_lead",  # over the best other answer
    *Overlap._fields,
    "log_questions",  # that the answer has
    "log_answers",  # that the FAQ has: a larger one leaves less uncovered
    "log_message_length",
    "log_question_length",
    "nonsense",  # to an encoder, a mashed keyboard can be much like any short question
)
_NEIGHBOURS = 200
_CANDIDATES = 4  # by the ridge, and as many by cosine
_OVERLAPPED = 5  # of an answer's nearest rows
_SHARPNESS, _PENALTY = 2.0, 0.1


class Candidates(NamedTuple):
    rows: list[Row]  # each answer's nearest
    features: np.ndarray  # [candidate, FEATURES]


def find_candidates(message: str, index: FaqIndex, model: FaqModel) -> Candidates:
    encoding = model.encoder.encode(message)
    vector, pieces = encoding.vector(), model.verifier.pieces(encoding)
    near, closeness = index.nearest(vector, _NEIGHBOURS)
    places = index.locate(near)
    # Row and column 0 are the message's.
    vectors = np.array([vector, *(shard.question_vectors[at] for shard, at in places)], np.float32)
    meaning = vectors @ vectors.T
    spelling = spelling_cosines([message, *(shard.question(at) for shard, at in places)], model.ngram_sizes)
    likeness = meaning + model.spelling_share * (spelling - meaning)
    kernel = np.exp(_SHARPNESS * (likeness - 1))
    votes = np.linalg.solve(kernel[1:, 1:] + _PENALTY * np.eye(len(near)), kernel[0, 1:])

    keys, firsts, owners = np.unique(index.answer_keys[near], return_index=True, return_inverse=True)
    ridge = np.bincount(owners, votes)
    shortlist = np.union1d(np.argsort(-ridge, kind="stable")[:_CANDIDATES], np.argsort(firsts)[:_CANDIDATES])
    shortlist = shortlist[np.argsort(firsts[shortlist])]
    nearest = firsts[shortlist]
    encoded = [shard.encoded(at) for shard, at in index.locate(near[nearest])]
    cosines = np.column_stack([meaning[0, 1:], 2 * closeness - meaning[0, 1:]])[nearest]
    rows_of = [np.flatnonzero(owners == answer) for answer in shortlist]
    passages = [shard.passage(at) for shard, at in places]
    rarity = Rarity([passage.ids for passage in passages])
    overlaps = [
        overlap(pieces, row.question, Pieces.joined([passages[at] for at in own[:_OVERLAPPED]]), rarity)
        for row, own in zip(encoded, rows_of, strict=True)
    ]
    features = {
        "ridge": ridge[shortlist],
        "verified": [
            model.verifier.fit(pieces, row.question, row.passage, pair)
            for row, pair in zip(encoded, cosines, strict=True)
        ],
        "question_cosine": cosines[:, 0],
        "passage_cosine": cosines[:, 1],
        "spelling_cosine": [spelling[0, 1 + own].max() for own in rows_of],
        "nearest_three": [np.sort(likeness[0, 1 + own])[-3:].mean() for own in rows_of],
        "cosine_lead": _leads(closeness[nearest]),
        **dict(zip(Overlap._fields, np.transpose(overlaps), strict=True)),
        "log_questions": np.log(index.support(keys[shortlist])),
        "log_answers": np.log(index.answers),
        "log_message_length": np.log(len(pieces.ids)),
        "log_question_length": np.log([len(row.question.ids) for row in encoded]),
        "nonsense": vector @ model.confidence_weights["nonsense"],
    }
    table = np.column_stack(np.broadcast_arrays(*(features[name] for name in FEATURES)))
    return Candidates([each.row for each in encoded], table)


def _leads(values: np.ndarray) -> np.ndarray:
    second, best = np.sort(np.append(values, [0, 0]))[-2:]
    return values - np.where(values == best, second, best)
