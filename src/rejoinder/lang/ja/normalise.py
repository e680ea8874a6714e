"""Japanese text as the parser's tokens, the same whatever its character widths, case and spacing."""

import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from rejoinder.lang.ja.text import dictionary, pieces, tokenisers
from rejoinder.lang.lexicon import Sense, Table
from rejoinder.lang.markup import CODE, EMAIL, URL, plain_lines
from rejoinder.models.parser import Token

LEXICON = Table(Path(__file__).with_name("lexicon.tsv.gz"))

_PLACEHOLDERS = {URL: "サイト", EMAIL: "アドレス", CODE: "コード"}
_PLACEHOLDER = re.compile(f"([{''.join(_PLACEHOLDERS)}])")
# Only a space between Latin words means anything.
_IDLE_SPACE = re.compile(r"(?<![a-z0-9]) | (?![a-z0-9])")
_SENTENCE_MARKS = frozenset("。!?♪")
_CLOSERS = frozenset("。!?♪」』)")
# Sudachi's normal forms of these are in kanji that nobody writes.
_USUAL_SPELLINGS = {
    "為る": "する",
    "有る": "ある",
    "居る": "いる",
    "成る": "なる",
    "遣る": "やる",
    "無い": "ない",
}
_PARTS = {"名詞": "NOUN", "動詞": "VERB", "形容詞": "ADJ", "形状詞": "ADJ", "副詞": "ADV"}


def cut(text: str) -> list[Token]:
    tokens: list[Token] = []
    for line in plain_lines(text):
        starts_sentence = True
        for token in _line_tokens(_IDLE_SPACE.sub("", " ".join(line.split()))):
            token.starts_sentence = starts_sentence and not (tokens and token.text[0] in _CLOSERS)
            starts_sentence = token.text[-1] in _SENTENCE_MARKS
            tokens.append(token)
    return tokens


def sense(token: Token) -> Sense | None:
    part = _PARTS.get(token.tag.partition("-")[0])
    if part is None:
        return None
    # 勉強 is a noun to Sudachi even in 勉強する, and WordNet has some words only as they are usually written.
    sections = ("VERB", part) if token.pos == "VERB" else (part, "NOUN")
    found = (LEXICON.sense(section, key) for section in sections for key in (token.base, token.text.lower()))
    return next(filter(None, found), None)


def _line_tokens(line: str) -> list[Token]:
    tokens: list[Token] = []
    for part in _PLACEHOLDER.split(line):
        if part in _PLACEHOLDERS:
            name = _PLACEHOLDERS[part]
            tokens.append(Token(name, part, base=name, tag="名詞-普通名詞-一般"))
            continue
        for morpheme in chain.from_iterable(map(tokenisers().full.tokenize, pieces(part))):
            if morpheme.surface().strip():
                tokens.append(_token(morpheme))
            elif tokens:
                tokens[-1].space_after = True
    return tokens


def _token(morpheme: Any) -> Token:
    text, normal = morpheme.surface(), morpheme.normalized_form().lower()
    tag, inflection = _describe(morpheme.part_of_speech_id())
    if text.isascii() and morpheme.dictionary_form().lower() == text:
        text = morpheme.dictionary_form()  # with its usual capitals: NHK
    base = _USUAL_SPELLINGS.get(normal, normal)
    is_noun = tag.startswith("名詞")
    return Token(text, normal, may_be_entity=is_noun, base=base, tag=tag, inflection=inflection)


@cache
def _describe(part_of_speech_id: int) -> tuple[str, str]:
    fields = dictionary().pos_of(part_of_speech_id)
    return "-".join(field for field in fields[:4] if field != "*"), fields[5].partition("-")[0].strip("*")
