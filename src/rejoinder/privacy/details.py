"""Finds sensitive details in a turn: by shape, by the words around them, or by the question they answer."""

import re
from collections.abc import Collection, Iterator

from rejoinder.privacy import shapes
from rejoinder.privacy.en import details as en
from rejoinder.privacy.ja import details as ja
from rejoinder.privacy.lexicon import is_ordinary
from rejoinder.privacy.patterns import (
    ADDRESS,
    DIGIT,
    EMAIL,
    FREE_SECRET,
    NAME,
    SECRET,
    Cover,
    Line,
    RuleBook,
    Span,
    found_by,
    lazy,
)

# A label says more about a number than its shape does, so the languages' rules come first.
_DETAILS = RuleBook((*en.RULES, *ja.RULES, *shapes.RULES))
_REQUESTS = RuleBook((*en.REQUESTS, *ja.REQUESTS))

_VALUE = lazy(
    rf"{en.VALUE_IN_ANSWER}|{ja.VALUE_IN_ANSWER}"
    r"|(?<![a-z0-9$£€:])(?=[a-z0-9 /-]{3})[a-z-]{0,12}[0-9][a-z0-9]*+(?>(?:[/.-][a-z0-9]++| [0-9]++)*)"
    r"(?!:[0-9])"
)
_AMOUNT = lazy(r"[0-9]{1,2}(?:[ap]m|st|nd|rd|th)?")
_NO_ANSWER = lazy(f"{en.NO_ANSWER}|{ja.NO_ANSWER}")
_BARE_ANSWER = lazy(
    rf"\s*{en.ANSWER_LEAD}{ja.ANSWER_LEAD}(?P<it>\S.{{0,100}}?)"
    rf"(?=[.!。]*(?:$|\n)|[.。] |。|,? (?:thanks|please)|{ja.ANSWER_END})"
)
_MIXED = lazy(r"[0-9]{4}|[A-Za-z][0-9@#$%&*_]|[0-9][A-Za-z]{3}")
_TOKEN = lazy(r"[!-~]{3,}")
_LONGEST_POSTCODE = 10
_LONGEST_BARE_SECRET = 4  # words


def find_details(line: Line, asked: Collection[str] = ()) -> tuple[list[Span], list[Span]]:
    """The private stretches of a turn that answers a request for the kinds `asked`, and its plain links."""
    private, public = [], []
    for rule, match in _DETAILS.matches(line):
        kind = shapes.kind_of(rule, match)
        if kind == shapes.PUBLIC:
            public.append(Span(*found_by(match), kind))
        elif kind is not None:
            private.append(Span(*found_by(match), kind))
    for kind in asked:
        if kind != NAME:
            private += _answers(line, kind, private)
    if private and public:
        shielded = Cover(line, public)
        private = [
            span for span in private if span.kind == SECRET or not shielded.holds(span.start, span.end)
        ]
    return private, public


def requests_in(line: Line) -> tuple[str, ...]:
    """The kinds of detail that a turn asks for."""
    if not _REQUESTS.is_cued_by(line):
        return ()
    return tuple([rule.kind for rule in _REQUESTS.worth_trying(line) if rule.regex.search(line.lower)])


def bare_answer(line: Line) -> tuple[int, int] | None:
    """Where the value stands in an answer such as "Sure, it's X." None if the answer gives no value."""
    match = _BARE_ANSWER.regex.match(line.lower)
    return match.span("it") if match and not _NO_ANSWER.regex.search(match[0]) else None


def _answers(line: Line, kind: str, found: list[Span]) -> list[Span]:
    taken = Cover(line, found)
    if kind == FREE_SECRET:
        return [Span(*place, SECRET) for place in _secret_answers(line) if not taken.touches(*place)]
    if kind == EMAIL:
        return []
    has_street = any(span.end - span.start > _LONGEST_POSTCODE for span in found)
    if kind == ADDRESS and not has_street and (place := bare_answer(line)) and _is_address(line, *place):
        return [Span(*place, kind)]
    values = [
        match for match in _VALUE.regex.finditer(line.lower) if not _AMOUNT.regex.fullmatch(match[0].strip())
    ]
    if not values and DIGIT not in line.cues:
        values = list(re.finditer(r"^(?P<it>[A-Z]{5,8})\W*$", line.plain))
    # Where the number's shape has found it too, the question still says best what it is.
    retitled = {found_by(match) for match in values} & {
        span[:2] for span in found if span.kind in shapes.GUESSES
    }
    found[:] = [span for span in found if span[:2] not in retitled]
    return [
        Span(*place, kind)
        for match in values
        if (place := found_by(match)) in retitled or not taken.holds(*place)
    ]


def _is_address(line: Line, start: int, end: int) -> bool:
    answer = line.lower[start:end]
    return bool(re.search(rf"[0-9]|,|\b(?:{en.STREETS})\b|[市区町村]", answer))


def _secret_answers(line: Line) -> Iterator[tuple[int, int]]:
    if place := bare_answer(line):
        answer = line.lower[slice(*place)].split()
        # "On the router" tells where a password is, not what it is.
        if len(answer) == 1 or (
            len(answer) <= _LONGEST_BARE_SECRET and answer[0] not in en.NOT_STARTING_A_SECRET
        ):
            yield place
            return
    for match in _TOKEN.regex.finditer(line.plain):
        word = match[0].strip(".,!?'\"()")
        is_stated = line.lower.endswith((" is ", " was ", "it's "), 0, match.start())
        is_unusual = word.isalpha() and not is_ordinary(word.lower())
        if _MIXED.regex.search(word) or is_stated + is_unusual + word.istitle() >= 2:
            yield match.span()
