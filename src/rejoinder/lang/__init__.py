"""One interface for every language: tokenise, detokenise, analyse, embed."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rejoinder.errors import InputError
from rejoinder.lang.language import Language

if TYPE_CHECKING:
    from rejoinder.lang.cues import Cues
    from rejoinder.models.encoder import Encoder

# Each language is a package here. It is installed if its parser's package is. The first is the default.
_PARSERS = {"en": "spacy", "ja": "ja_ginza"}
LANGUAGES = tuple(_PARSERS)


def installed_languages() -> list[str]:
    return [code for code, parser in _PARSERS.items() if find_spec(parser)]


@cache
def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise InputError(f"The language {code!r} is not supported. Choose from: {', '.join(LANGUAGES)}.")
    return import_module(f"rejoinder.lang.{code}").LANGUAGE


def encoder_of(code: str) -> "Encoder":
    """The encoder behind a supported language's `embed`."""
    return import_module(f"rejoinder.lang.{code}.encoder").ENCODER


def cues_of(code: str) -> "Cues":
    return import_module(f"rejoinder.lang.{code}.cues").CUES
