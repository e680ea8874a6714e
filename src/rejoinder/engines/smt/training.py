"""The generator's training: a language model, a context model, phrase tables and sentence frames."""

from functools import partial
from pathlib import Path

import numpy as np

from rejoinder.engines.smt.context import context_stimuli, train_context
from rejoinder.engines.smt.engine import CONTEXT_FOLDER, FRAMES_FOLDER
from rejoinder.engines.smt.frame_training import train_frames
from rejoinder.engines.smt.kneser_ney import train_language_model
from rejoinder.engines.smt.language_model import LanguageModel
from rejoinder.engines.smt.phrase_pairs import train_phrase_pairs, turn_stimuli
from rejoinder.engines.smt.phrase_pairs_ranking import Selection
from rejoinder.engines.smt.phrase_table import OPTIONS, save_phrase_table
from rejoinder.engines.smt.weights import default_weights
from rejoinder.lang import get_language
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import copy_file, save_json
from rejoinder.storage.model_folder import copy_files
from rejoinder.storage.ragged import Ragged

_SAMPLED_RESPONSES = 1000
_LARGEST_TABLE = 160 * 10**6  # bytes


def train_smt(corpus: Corpus, workspace: Workspace, out: Path, context: str, language: str = "en") -> None:
    """Write into `out` what `SmtEngine.load` reads. A workspace serves one corpus, and any `context`."""
    out.mkdir(parents=True, exist_ok=True)
    train_context(corpus, workspace, context, out)
    train_language_model(corpus, workspace, out)
    # Scoring reads all over the model, which soon makes the whole of it resident.
    size = sum(path.stat().st_size for path in out.iterdir())
    needed = decoding_memory(size) + workspace.kept_by_threads(size)
    workspace.require(needed, "the language model of these logs")
    stimuli = turn_stimuli(corpus, workspace)
    save_phrase_table(train_phrase_pairs(corpus, stimuli, workspace, Selection(OPTIONS)), out)
    if context != "none":
        # Repeating a word from earlier in the conversation is not parroting, so such pairs are kept.
        stimuli, selection = context_stimuli(out, corpus, workspace), Selection(OPTIONS, may_repeat=True)
        (out / CONTEXT_FOLDER).mkdir()
        save_phrase_table(train_phrase_pairs(corpus, stimuli, workspace, selection), out / CONTEXT_FOLDER)
    train = partial(train_frames, corpus.folder, get_language(language).function_words)
    copy_files(workspace.stage(f"{corpus.folder.name}-frames", train), out / FRAMES_FOLDER, copy_file)
    entropy = response_entropy(sample_responses(corpus), LanguageModel.load(out, corpus.vocabulary_size))
    save_json(out, "weights", default_weights(language, context, entropy))


def decoding_memory(language_model_bytes: int) -> int:
    """The bytes that decoding maps: the language model, and a phrase table that is no larger."""
    return language_model_bytes + min(language_model_bytes, _LARGEST_TABLE)


def sample_responses(corpus: Corpus) -> Ragged:
    """An even sample, read through a fresh memory map so that the corpus does not stay resident."""
    turns = corpus.replies[:: len(corpus.replies) // _SAMPLED_RESPONSES + 1]
    return Ragged.load(corpus.folder, "turns").take(turns)


def response_entropy(responses: Ragged, model: LanguageModel) -> float:
    """Minus the mean base 10 log probability of a word."""
    log_probs = [model.score(responses.row(row)).log_probs for row in range(responses.rows)]
    return -float(np.concatenate(log_probs).mean()) if log_probs else 0.0
