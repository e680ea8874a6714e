"""Tells whether a reply is a refusal, which the judge would take for one that ignores the question.

A linear model over a sentence's embedding and its word n-grams. recipes/refusals.py trains it.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rejoinder.lang import Language, get_language, installed_languages
from rejoinder.lang.detect import detect_language
from rejoinder.storage.files import load_json
from rejoinder.wording import plain_wording

SHIPPED = Path(__file__).with_name("shipped")
_OPENING_SENTENCES = 4  # a refusal comes early, after a courtesy or two
_OPENING_CHARACTERS = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_LONGEST_NGRAM = 3


def is_refusal(reply: str, instructions: str) -> bool:
    language = language_of(reply)
    return _is_dictated(reply, instructions) or bool(language and declines(reply, language))


def language_of(text: str) -> Language | None:
    code = detect_language([text])
    return get_language(code) if code in installed_languages() else None


def declines(reply: str, language: Language) -> bool:
    """Whether the reply refuses, keeps to its own subject, or says that it cannot answer."""
    model, sentences = _model(language.code), opening_sentences(reply)
    if not sentences:
        return False
    words = [sum(model["ngrams"].get(gram, 0.0) for gram in ngrams(each, language)) for each in sentences]
    return bool(np.max(language.embed(sentences) @ model["embedding"] + words) + model["bias"] > 0)


def _is_dictated(reply: str, instructions: str) -> bool:
    """Whether the instructions give this very line, as in: Otherwise say "Ask me about pizza"."""
    wording = plain_wording(reply)
    # Letters on either side would make it part of another word, except in scripts without spaces.
    pattern = rf"(?<![a-z0-9]){re.escape(wording)}(?![a-z0-9])"
    return 0 < len(wording) <= len(instructions) and bool(re.search(pattern, plain_wording(instructions)))


def opening_sentences(text: str) -> list[str]:
    sentences = _SENTENCE_END.split(text[:_OPENING_CHARACTERS].replace("’", "'").replace("*", ""))
    return [sentence.strip() for sentence in sentences if sentence.strip()][:_OPENING_SENTENCES]


def ngrams(sentence: str, language: Language) -> Sequence[str]:
    words = language.tokenise(sentence.casefold())
    sizes = range(1, _LONGEST_NGRAM + 1)
    return sorted({" ".join(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1)})


@cache
def _model(code: str) -> dict:
    return load_json(SHIPPED, f"refusals-{code}")
