"""The model as files for Moses, which then solves the same problem with the same scores."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rejoinder.engines.smt.arpa import MARKERS, write_arpa
from rejoinder.engines.smt.decoder import Decoder
from rejoinder.engines.smt.language_model import LanguageModel
from rejoinder.engines.smt.phrase_table import OPTIONS, PHRASE_WORDS, PhraseTable
from rejoinder.engines.smt.weights import FEATURES, PAIR_FEATURES
from rejoinder.errors import InputError
from rejoinder.runtime.extras import needing_extra
from rejoinder.storage.vocabulary import FIRST_WORD, Vocabulary

PHRASE_TABLE, LANGUAGE_MODEL, CONFIGURATION = FILES = "phrase-table", "lm.arpa", "moses.ini"
_RESERVED = re.compile(r"""[&|<>'"\[\]\s\x00-\x1f\ud800-\udfff]""")
# The names that Moses's own tokeniser uses; it numbers the others, as we do.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
_CHUNK = 1 << 19


def moses_names(vocabulary: Vocabulary) -> list[str]:
    """How each id is spelt in the exported files, and must be in Moses's input."""

    def escape(found: re.Match[str]) -> str:
        return _ENTITIES.get(found[0], f"&#{ord(found[0])};")

    return [*MARKERS, *(_RESERVED.sub(escape, word.lower()) for word in vocabulary.spellings[FIRST_WORD:])]


def export_moses(decoder: Decoder, vocabulary: Vocabulary, out: Path) -> None:
    """Write FILES into `out`. The configuration names the others relative to that folder."""
    if taken := [name for name in FILES if (out / name).exists()]:
        raise InputError(f"{out / taken[0]} exists and was left alone. Remove it, or choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    names = moses_names(vocabulary)
    weights = dict(zip(FEATURES, decoder.weights[: len(FEATURES)].tolist(), strict=True))
    try:
        _write_phrase_table(decoder.table, names, out / PHRASE_TABLE)
        write_arpa(decoder.language_model, names, out / LANGUAGE_MODEL, _words_said(decoder.language_model))
        (out / CONFIGURATION).write_text(_configuration(decoder, weights), encoding="utf-8")
    except BaseException:
        # Half a phrase table would load without complaint.
        for name in FILES:
            (out / name).unlink(missing_ok=True)
        raise


def _words_said(model: LanguageModel) -> np.ndarray:
    """The unigrams to export. A word in no response has <unk>'s probability, which must be listed once."""
    words = np.arange(model.starts[1])
    return words[(words < FIRST_WORD) | model.has_said(words)]


def _write_phrase_table(table: PhraseTable, names: list[str], path: Path) -> None:
    with needing_extra("research", "Export to Moses"):
        import polars as pl

    spellings = pl.Series([None, *names[1:]], dtype=pl.String)

    def spell(phrases: np.ndarray) -> pl.Expr:
        words = [spellings.gather(column.astype(np.int32)) for column in phrases.T]
        return pl.concat_str(words, separator=" ", ignore_nulls=True)

    with path.open("wb", buffering=0) as file:
        for start in range(0, len(table.targets), _CHUNK):
            pairs = np.arange(start, min(start + _CHUNK, len(table.targets)))
            sources = table.sources[np.searchsorted(table.offsets, pairs, side="right") - 1]
            # Moses takes the logarithm of every score.
            scores = [pl.Series(column) for column in np.exp(table.features[pairs].astype(np.float32)).T]
            fields = spell(sources), spell(table.targets[pairs]), pl.concat_str(scores, separator=" ")
            lines = pl.select(pl.concat_str(fields, separator=" ||| "))
            lines.write_csv(file, include_header=False, quote_style="never")


def _configuration(decoder: Decoder, weights: Mapping[str, float]) -> str:
    table = f"num-features={len(PAIR_FEATURES)} input-factor=0 output-factor=0 table-limit={OPTIONS}"
    return f"""\
# Run Moses in this folder, on lower-cased tokens with its usual escapes.
[input-factors]
0

[mapping]
0 T 0

[distortion-limit]
{decoder.distortion_limit}

[max-phrase-length]
{PHRASE_WORDS}

[search-algorithm]
1

[cube-pruning-pop-limit]
1000

[feature]
UnknownWordPenalty drop=true
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 {table} path={PHRASE_TABLE}
Distortion
KENLM name=LM0 factor=0 order={decoder.language_model.order} path={LANGUAGE_MODEL}

[weight]
UnknownWordPenalty0= 1
WordPenalty0= {weights["word_penalty"]}
PhrasePenalty0= {weights["phrase_penalty"]}
TranslationModel0= {" ".join(str(weights[name]) for name in PAIR_FEATURES)}
Distortion0= {weights["distortion"]}
LM0= {weights["language_model"]}
"""
