"""The stretches of a turn that are not ordinary vocabulary, each with the features that tell what it is."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rejoinder.privacy import lexicon
from rejoinder.privacy.en import wording as en
from rejoinder.privacy.en.names import PUBLIC_TOPICS
from rejoinder.privacy.ja import names as ja
from rejoinder.privacy.lexicon import FAMOUS, ORDINARY, SURNAME, UNLISTED, WORD, word_class
from rejoinder.privacy.patterns import (
    ADDRESS,
    DIGIT,
    LATIN_WORD,
    NAME,
    NOT_ASCII,
    REFERENCE,
    Cover,
    Line,
    lazy,
    places_of,
    words,
)
from rejoinder.privacy.wording import tag_of

_ALPHANUMERIC = "[0-9a-zß-öø-žḀ-ỿ]++"
_JOINT = r"[-_/]|'(?!(?:s|t|d|m|ll|re|ve)\b)|(?<=[0-9])[.,:](?=[0-9])"
_TOKEN = lazy(rf"[#$£€¥]?{_ALPHANUMERIC}(?:(?:{_JOINT}){_ALPHANUMERIC})*+|\n|\S")
_SMALL = r"[0-9]{1,2}(?:[:.][0-9]{2})?(?:st|nd|rd|th|[ap]m)?"
_AMOUNT = lazy(
    r"[$£€¥].*|[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+[.:][0-9]{1,2}|[0-9][.][0-9]+"
    rf"|[0-9]+(?:[.:][0-9]{{1,2}})?(?:{en.UNITS})"
    rf"|{_SMALL}(?:/{_SMALL})?(?:-{_SMALL}(?:/{_SMALL})?)?"  # days and hours: 5/26-27
)
# More than a count, a day or an hour.
_FIGURE = lazy(
    r"[0-9](?:[0-9]{2}|(?![ap]m|st|nd|rd|th)[a-zA-Z]|(?<=[a-zA-Z-].)| (?![AP]M|I )[A-Z0-9]"
    r"|[./-][0-9]{1,2}[./-][0-9])"
)
_JAPANESE_RUN = lazy(ja.RUN)
_JOINING = en.LINKS | en.MONTH_NAMES
_SENTENCE_ENDS = frozenset('^.!?\n:"(')
_JAPANESE_UNITS = frozenset("円年万人名個点回枚台件単")
_BEFORE_A_YEAR = words("in since until")
_MANY = 200
_MOST_TOKENS = 10

# Shapes that mean nothing by themselves.
_TITLE_WORDS = words("link") | {
    f"{case} {kind}" for case in ("first", "title") for kind in (ORDINARY, SURNAME)
}
_DAY_OF_A_MONTH = words("month #99 #99a")
_TOO_COMMON_ALONE = _DAY_OF_A_MONTH | {f"{case} {ORDINARY}" for case in ("title", "capitals", "mixed")}


class Stretch(NamedTuple):
    start: int
    end: int
    kind: str
    features: list[str]


def unusual_stretches(line: Line, taken: Cover) -> Iterator[Stretch]:
    if anchors := _anchors(line, taken):
        yield from _latin(line, anchors)
    if NOT_ASCII in line.cues:
        yield from _japanese(line, taken)


def _anchors(line: Line, taken: Cover) -> list[int]:
    """Where the unusual words and figures are that have not been found already. Most turns have none."""
    places = [match.start() for match in _FIGURE.regex.finditer(line.plain)] if DIGIT in line.cues else []
    unusual = line.cues - _everyday_words()
    if len(unusual) > _MANY:
        places += [word.start() for word in LATIN_WORD.finditer(line.lower) if word[0] in unusual]
    else:  # looking for a few words is far quicker than reading them all
        for word in unusual:
            if word.isalpha() and len(word) > 1 and lexicon.is_latin(word):
                needs_capital = word in _mostly_words() or lexicon.usage(word) == WORD
                places += (
                    places_of(word.title(), line.plain) if needs_capital else places_of(word, line.lower)
                )
    return sorted([at for at in places if not taken.touches(at, at + 1)])


@cache
def _mostly_words() -> frozenset[str]:
    """These are worth a look only when they have a capital."""
    return lexicon.also_names() | {"will", "may", "hope"}


@cache
def _everyday_words() -> frozenset[str]:
    return (lexicon.plain_words() - _mostly_words()) | en.NEVER_PRIVATE


def _latin(line: Line, anchors: list[int]) -> Iterator[Stretch]:
    matches = list(_TOKEN.regex.finditer(line.lower))
    tokens = ["^", "^", *[match[0] for match in matches], "$$", "$$"]

    def shape_at(at: int) -> str:
        if not 0 <= at < len(matches):
            return ""
        start, end = matches[at].span()
        if tokens[at + 2].isdigit() and _is_measured(*tokens[at + 1 : at + 4]):
            return ""
        return _shape(tokens[at + 2], line.plain[start:end], tokens[at + 1] in _SENTENCE_ENDS)

    last = 0
    for anchor in anchors:
        first = bisect_right(matches, anchor, key=re.Match.end)
        if first < last or not (shape := shape_at(first)):
            continue
        shapes, done = [shape], last
        while first > done and len(shapes) < _MOST_TOKENS and (shape := shape_at(first - 1)):
            first -= 1
            shapes.insert(0, shape)
        while len(shapes) < _MOST_TOKENS and (shape := shape_at(first + len(shapes))):
            shapes.append(shape)
        last = first + len(shapes)
        left, right = _without_links(shapes, tokens[first + 2 : last + 2])
        if _stands_out(shapes[left:right]):
            start, end = matches[first + left].start(), matches[first + right - 1].end()
            yield _described(line, start, end, shapes[left:right], tokens[first + left : first + right + 4])


def _is_measured(before: str, figure: str, after: str) -> bool:
    """A year, or a figure with a Japanese unit, is no code."""
    return after in _JAPANESE_UNITS or (
        before in _BEFORE_A_YEAR and "1500" <= figure < "2100" and len(figure) == 4
    )


@lru_cache(maxsize=4096)
def _shape(token: str, written: str, is_first: bool) -> str:
    """Letter case and word class, or the pattern of a code. Empty for a token that is nothing unusual."""
    if token == written and token in lexicon.plain_words() and token not in _JOINING:
        return ""
    if token in en.NEVER_PRIVATE or not lexicon.is_latin(token[:1]) or not (token[1:] or token.isalnum()):
        return ""
    if not token.isalpha() and re.search("[0-9]", token):
        if re.fullmatch(r"[0-9][0-9]?(?:st|nd|rd|th)?", token):
            return "#99" if token.isdigit() else "#99a"
        if _AMOUNT.regex.fullmatch(token):
            return ""
        if re.fullmatch("(?:19|20)[0-9][0-9]", token):
            return f"#year{token[:2]}"
        return "#" + re.sub("[0-9]", "9", re.sub("[^0-9#/._-]+", "a", token))[:7]
    if token in en.MONTH_NAMES and (token != "may" or not (is_first or written.islower())):
        return "month"
    kinds = [lexicon.usage(part) for part in ([token] if token.isalpha() else re.split("[-_/']", token))]
    kind = next((kind for kind in kinds if kind not in (ORDINARY, WORD)), kinds[0])
    is_a_word = kind in (ORDINARY, WORD, SURNAME)
    if written.islower():
        return "link" if token in en.LINKS else "" if is_a_word else f"small {kind}"
    if is_first and is_a_word and written.istitle():
        return f"first {kind}"
    return f"{'capitals' if written.isupper() else 'title' if written.istitle() else 'mixed'} {kind}"


def _without_links(shapes: list[str], tokens: list[str]) -> tuple[int, int]:
    """The part of a run that is left without the "van" or the "Dear" that it starts or ends with."""
    left, right = 0, len(shapes)
    while left < right and shapes[left] in ("link", f"first {ORDINARY}") and tokens[left] not in en.STARTS:
        left += 1
    while left < right and shapes[right - 1] == "link" and tokens[right - 1] not in en.STREET_WORDS:
        right -= 1
    return left, right


def _stands_out(shapes: list[str]) -> bool:
    if len(shapes) == 1:
        return shapes[0] not in _TOO_COMMON_ALONE and not shapes[0].startswith("first")
    return not (
        (_DAY_OF_A_MONTH.issuperset(shapes) and shapes.count("#99") < 3) or _TITLE_WORDS.issuperset(shapes)
    )


def _described(line: Line, start: int, end: int, shapes: list[str], around: list[str]) -> Stretch:
    """`around` is the stretch's tokens, with two more on either side."""
    figures = sum(shape[0] == "#" for shape in shapes)
    kind = NAME if not figures else REFERENCE if len(shapes) - figures < 2 else ADDRESS
    far, before, *inside, after, beyond = around
    far, before, after, beyond = map(_as_context, (far, before, after, beyond))
    group = "small" if kind == NAME and shapes[0].startswith("small") else kind
    features = [
        "",
        *shapes,
        *[f"has {token}" for token in inside if word_class(token) == ORDINARY or token in en.LINKS],
        *[piece for word in filter(str.isalpha, inside) for piece in _edges(word)],
        f"starts {shapes[0]}",
        f"stops {shapes[-1]}",
        "is " + "+".join(shapes[:3]),
        f"{group} of {len(shapes)}",
        f"< {before}",
        f"> {after}",
        f"{group} < {before}",
        f"{group} > {after}",
        f"<< {far} {before}",
        f"<< {far}",
        f">> {tag_of(after)} {tag_of(beyond)}",
        f"{group} {tag_of(before)} _ {tag_of(after)}",
    ]
    if len(inside) == 2 and word_class("_".join(inside)) == FAMOUS:
        features.append(FAMOUS)
    if not PUBLIC_TOPICS.isdisjoint(line.cues):
        features.append("public topic")
    features += [f"{group} with {cue}" for cue in en.TELLING_WORDS & line.cues]
    return Stretch(start, end, kind, features)


def _edges(word: str) -> tuple[str, ...]:
    return f"-{word[-2:]}", f"-{word[-3:]}", f"{word[:2]}-"


def _as_context(token: str) -> str:
    return "9" if token[0].isdigit() else token


def _japanese(line: Line, taken: Cover) -> Iterator[Stretch]:
    for match in _JAPANESE_RUN.regex.finditer(line.lower):
        start, end = match.span()
        if end - start == 1 and not line.lower.startswith(ja.AFTER_ONE_KANJI, end):
            continue
        if not taken.touches(start, end) and (shapes := _japanese_shapes(match[0])):
            yield Stretch(start, end, NAME, _japanese_features(line.lower, start, end, shapes))


def _japanese_features(lower: str, start: int, end: int, shapes: list[str]) -> list[str]:
    before, after = f"^^^{lower[max(start - 3, 0) : start]}", f"{lower[end : end + 4]}$$$$"
    return [
        "ja",
        *shapes,
        *[f"< {before[-size:]}" for size in (1, 2, 3)],
        *[f"> {after[:size]}" for size in (1, 2, 3, 4)],
        f"{before[-1]} _ {after[:2]}",
        f"ends {lower[end - 1]}",
        f"{shapes[0]} > {after[0]}",
        f"{shapes[0]} {shapes[1]}",
    ]


def _japanese_shapes(run: str) -> list[str]:
    """Empty for a dictionary word that is no one's name."""
    kind = lexicon.usage(run)
    script = "hiragana" if run[0] < "ァ" else "katakana" if run[0] < "一" else "kanji"
    if (
        kind in (ORDINARY, WORD)
        or run[0] == "何"
        or (kind == UNLISTED and ((script == "hiragana" and " " not in run) or len(run) < 2))
    ):
        return []
    shapes = [f"{script} {kind}", f"{script} of {min(len(run), 7)}"]
    if " " in run or "・" in run:
        shapes.append(f"{script} in parts")
    if kind == UNLISTED:
        for cut in range(1, min(len(run), 8)):
            halves = lexicon.usage(run[:cut]), lexicon.usage(run[cut:].lstrip(" ・"))
            if halves != (UNLISTED, UNLISTED):
                shapes.append(f"{script} {halves[0]}{min(cut, 2)}+{halves[1]}{min(len(run) - cut, 2)}")
    return shapes
