"""Which words are names, from the lists that recipes/privacy_words.py builds."""

import gzip
import json
from functools import cache
from importlib.resources import files
from typing import Any

from rejoinder.privacy.patterns import words

COMMON = "common"  # a frequent given name; in Japanese, any name that is not also a word
RARE = "rare"  # any other given name
FAMILY = "family"  # a surname, or a name mostly heard of celebrities and brands
EITHER = "either"  # a given name that is also a word or a place: Will, Austin
SURNAME = "surname"  # a surname that is also a word: Brown
ORDINARY = "ordinary"
FAMOUS = "famous"  # two words joined by an underscore
WORD = "word"  # in a dictionary, though too rare in conversation to be listed as ordinary
UNLISTED = "unlisted"
NAMES = (COMMON, RARE, FAMILY)
_INFLECTIONS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))


def shipped(name: str) -> dict[str, Any]:
    packed = (files("rejoinder.privacy") / "words" / f"{name}.json.gz").read_bytes()
    tables: dict[str, Any] = json.loads(gzip.decompress(packed))
    return tables


@cache
def _classes(code: str) -> dict[str, str]:
    classes: dict[str, str] = {}
    for name, listed in shipped(code).items():
        classes.update(dict.fromkeys(listed.split(), name))
    return classes


def is_latin(word: str) -> bool:
    return word[-1:] < "\u0250"


def word_class(lower_case_word: str) -> str:
    return _classes("en" if is_latin(lower_case_word) else "ja").get(lower_case_word, UNLISTED)


def usage(word: str) -> str:
    """The class of a lower-case word, for which the larger dictionaries are read too."""
    dictionary = _classes("en-dictionary" if is_latin(word) else "ja-dictionary")
    if (listed := dictionary.get(word) or word_class(word)) != UNLISTED or not is_latin(word):
        return listed
    for ending, replacement in _INFLECTIONS:
        stem = word.removesuffix(ending) + replacement
        if word.endswith(ending) and (dictionary.get(stem) == WORD or word_class(stem) == ORDINARY):
            return WORD
    return UNLISTED


def is_ordinary(lower_case_word: str) -> bool:
    return word_class(lower_case_word) in (ORDINARY, SURNAME, EITHER)


@cache
def plain_words() -> frozenset[str]:
    """Words that are no one's first name, with the pieces of contractions."""
    listed = (word for word, name in _classes("en").items() if name in (ORDINARY, SURNAME))
    return frozenset(listed) | words(
        "a i s t m d ll re ve don didn doesn isn wasn haven wouldn couldn aren <0> <a0> $ :"
    )


@cache
def latin_names() -> frozenset[str]:
    return frozenset(word for word, name in _classes("en").items() if name in (COMMON, RARE, FAMILY, EITHER))


@cache
def also_names() -> frozenset[str]:
    """Dictionary words that some people are called by: Blessing, Marguerite."""
    return frozenset(word for word, name in _classes("en-dictionary").items() if name == EITHER)
