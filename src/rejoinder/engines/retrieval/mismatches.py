"""Content words that one side lacks. "Do you sell pizza?" is near "Do you sell kettles?" by any cosine."""

from collections.abc import Sequence

import numpy as np

from rejoinder.engines.retrieval.archive import Archive
from rejoinder.engines.retrieval.index import is_term
from rejoinder.engines.retrieval.index_kernels import WINDOW, Index
from rejoinder.runtime.jit import kernel
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.vocabulary import UNKNOWN

# Columns of the kernel's sums. "Ours" is the present turn, and "theirs" a logged exchange's.
_THEIRS, _THEIRS_MISSING, _OURS_FOUND, _OURS_FOUND_LAST, _ECHO_MISSING, _HIDDEN = range(6)


def mismatches(
    archive: Archive, tokens: Sequence[Sequence[str]], history: Ragged, stimuli: np.ndarray
) -> dict[str, np.ndarray | float]:
    """For each logged exchange. `history` has the ids of the `tokens`."""
    index, last = archive.index, np.unique(history.row(history.rows - 1))
    in_history = np.zeros(len(index.vocabulary), np.bool_)
    in_history[history.values] = True
    unknown_words, function_words = _unknown_words(archive, tokens[-1]), archive.language.function_words
    unknown_content = len(unknown_words - function_words)

    def compare(
        words: np.ndarray, weights: np.ndarray, unknown: float
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """The sums, our turn's whole weight, and how much of it each exchange lacks."""
        sums = np.zeros((len(stimuli), _HIDDEN + 1), np.float32)
        _sum_mismatches(index.arrays, weights, in_history, words, stimuli, sums)
        ours = float(weights[words].sum() + unknown)
        return sums.T, ours, np.maximum(ours - sums[:, _OURS_FOUND], 0)

    weights = archive.content_weights
    content, ours, ours_missing = compare(last, weights, unknown_content)
    every, all_ours, all_ours_missing = compare(last, index.arrays.idf, len(unknown_words) * index.unseen_idf)
    # The user's turn before, which a fragment such as "How much?" leans on.
    subject = tokens[-3] if len(tokens) > 2 else ()
    subject_unknown = len(_unknown_words(archive, subject) - function_words)
    of_subject, _, subject_missing = compare(
        np.unique(index.vocabulary.encode(subject)), weights, subject_unknown
    )
    rarities = [*weights[last][weights[last] > 0].tolist(), *[1.0] * unknown_content] or [0.0]
    taken_up = np.isin(last, history.values[: history.offsets[-2]], kind="table")
    return {
        "our_content": np.log1p(ours),
        "our_unknown_share": unknown_content / max(ours, 1),
        "our_mean_rarity": sum(rarities) / len(rarities),
        "our_most_rarity": max(rarities),
        "our_taken_up": float(np.log1p(weights[last] @ taken_up)),  # from earlier in this conversation
        "our_missing": np.log1p(ours_missing),
        "our_least_missing": float(np.log1p(ours_missing.min(initial=ours))),
        "our_missing_share": ours_missing / max(ours, 1e-6),
        "our_missing_share_of_all": all_ours_missing / max(all_ours, 1e-6),
        "our_missing_behind": (all_ours_missing - all_ours_missing.min(initial=all_ours))
        / max(all_ours, 1e-6),
        "our_matched": np.log1p(content[_OURS_FOUND_LAST]),
        "subject_unknown": np.log1p(subject_unknown),
        "subject_missing": np.log1p(subject_missing),
        "subject_found": np.log1p(of_subject[_OURS_FOUND]),
        "their_content": np.log1p(content[_THEIRS]),
        "their_missing": np.log1p(content[_THEIRS_MISSING]),
        "their_missing_share": content[_THEIRS_MISSING] / np.maximum(content[_THEIRS], 1e-6),
        "their_missing_share_of_all": every[_THEIRS_MISSING] / np.maximum(every[_THEIRS], 1e-6),
        "their_hidden_share": content[_HIDDEN],
        "echo_missing": content[_ECHO_MISSING],
    }


def _unknown_words(archive: Archive, tokens: Sequence[str]) -> set[str]:
    words, known = {token.lower() for token in tokens}, archive.index.vocabulary.ids
    return {word for word in words if word not in known and is_term(word) and word not in "?？"}


@kernel
def _sum_mismatches(
    index: Index,
    weights: np.ndarray,
    in_history: np.ndarray,
    last: np.ndarray,
    stimuli: np.ndarray,
    sums: np.ndarray,
) -> None:
    values, offsets = index.turns
    # A word is `nearby` if it is in a turn around this stimulus, and `nearby + 1` if in the stimulus itself.
    # The marks rise with each row, so the array is never cleared.
    seen = np.zeros(len(weights), np.int32)
    for row, turn in enumerate(stimuli):
        nearby = 2 * row + 2
        for word in values[offsets[turn - min(index.depths[turn], WINDOW - 1)] : offsets[turn]]:
            seen[word] = nearby
        for word in values[offsets[turn] : offsets[turn + 1]]:
            if seen[word] <= nearby:
                sums[row, _THEIRS] += weights[word]
                sums[row, _THEIRS_MISSING] += weights[word] * (not in_history[word])
            sums[row, _HIDDEN] += (word == UNKNOWN) / (offsets[turn + 1] - offsets[turn])
            seen[word] = nearby + 1
        reply = values[offsets[turn + 1] : offsets[turn + 2]]
        # The reply took up a word of its own conversation, which this one has not had.
        for word in reply:
            if seen[word] >= nearby and not in_history[word]:
                sums[row, _ECHO_MISSING] = max(sums[row, _ECHO_MISSING], weights[word])
        for word in reply:
            seen[word] = nearby + (seen[word] > nearby)
        for word in last:
            sums[row, _OURS_FOUND] += weights[word] * (seen[word] >= nearby)
            sums[row, _OURS_FOUND_LAST] += weights[word] * (seen[word] > nearby)
