"""Finds the details that have a shape or a label, or that answer a request for one."""

import re
from collections.abc import Collection, Iterator

from rejoinder.lang.privacy_rules import (
    ACCOUNT,
    ADDRESS,
    BIRTH,
    CARD,
    DIGIT_BY_LETTER,
    EMAIL,
    FOUR_DIGITS,
    LINK,
    NAME,
    PHONE,
    REFERENCE,
    SECRET,
    SEVEN_DIGITS,
    Rule,
)
from rejoinder.privacy.patterns import Cover, Line, RuleBook, Span, compiled, either, every, found_by, merged

_NUMBER = "number"
_ENDINGS = "com|org|net|edu|gov|io|co|uk|jp|de|me"
_MAILBOX = r"(?<![a-z0-9à-ž_.+%-])[a-z0-9à-ž_.+%'-]{1,64}+"
_SHAPES = (
    Rule(
        LINK,
        "/",
        r"(?<![a-z0-9.@-])(?:[a-z]{2,12}://|(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,10}/)[!#-;=?-~]*[a-z0-9/=_-]",
    ),
    Rule(
        EMAIL, "@", rf"{_MAILBOX} ?@ ?[a-z0-9à-ž-]{{1,63}}(?:\.[a-z0-9-]{{2,63}}|\. (?:{_ENDINGS})\b){{1,5}}"
    ),
    Rule(
        EMAIL, "dot", rf"{_MAILBOX} [\[(]?at[\])]? [\w-]{{1,63}}(?: [\[(]?dot[\])]? (?:{_ENDINGS})\b){{1,2}}"
    ),
    Rule(NAME, "@", r"(?<![a-z0-9_.@])@[a-z_][a-z0-9_]{2,30}(?:\.[a-z0-9_]{1,30})?"),
    Rule(SECRET, "begin", r"-----begin [a-z ]{0,40}-----[\s\S]*?(?:-----end [a-z ]{0,40}-----|\Z)"),
    Rule(SECRET, DIGIT_BY_LETTER, r"(?<![a-z0-9_+/-])(?=[a-z_+/-]*+[0-9]+[a-z]+[0-9])[a-z0-9_+/-]{20,}+=*"),
    Rule(ACCOUNT, FOUR_DIGITS, r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b", cased=True),  # IBAN
    Rule(REFERENCE, DIGIT_BY_LETTER, r"(?<![a-z0-9])[a-z]{1,4}-?[0-9]{5,}+[a-z0-9-]{0,20}"),
    Rule(REFERENCE, "#", r"#(?P<it>[0-9]{4,}+)(?![a-f])"),
    Rule(
        _NUMBER,
        SEVEN_DIGITS,
        r"(?<![0-9$£€¥:,])[+(]{0,2}[0-9](?:(?:[ ./ーｰ-]| - | ?\(|\) ?-?)?[0-9]){6,}(?![0-9円]|:[0-9])",
    ),
)
_NOT_AN_IDENTIFIER = re.compile(
    r"(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})(?:[ -]{1,3}\d[\d./-]{0,9})?"  # a date
    r"|\(?(?:1\d|20)\d\d(?:(?:[ /-]| - )(?:1\d|20)\d\d)+"  # years
    r"|\d\d?\.?[0134][05] ?- ?\d\d?\.?[0134][05]|[1-9]\d?0{5,}"  # opening hours; a round amount
)
_CARD_DIGITS = range(14, 20)
_PHONE_REGIONS = ("US", "GB", "JP")

# A label says more about a number than its shape does, so the languages' rules come first.
_DETAILS = RuleBook((*every("DETAILS"), *_SHAPES))
_REQUESTS = RuleBook(every("REQUESTS"))
_FIGURES = re.compile(
    r"(?<![a-z0-9$£€:])(?=[a-z0-9 /-]{3})[a-z-]{0,12}[0-9][a-z0-9]*+(?>(?:[/. -][0-9]++)*)(?!:)"
)
_AMOUNT = re.compile(r"[0-9]{1,2}(?:[ap]m|st|nd|rd|th)?")
_NO_ANSWER = compiled("NO_ANSWER")
_BARE_ANSWER = re.compile(
    rf"\s*{''.join(every('ANSWER_LEAD'))}(?P<it>\S.{{0,100}}?)(?={either('ANSWER_END')})"
)
_LONGEST_BARE_ANSWER = {SECRET: 4, BIRTH: 5, ADDRESS: 12}  # words


def find_details(line: Line, asked: Collection[str] = ()) -> list[Span]:
    """The private spans of a turn that answers a request for the kinds `asked`, in order."""
    found = []
    for rule, match in _DETAILS.matches(line):
        if kind := _number_kind(match[0]) if rule.kind == _NUMBER else rule.kind:
            found.append(Span(*found_by(match), kind))
    for kind in asked:
        if kind != NAME:
            taken = Cover(line, found)
            found += [Span(*place, kind) for place in _answers(line, kind) if not taken.holds(*place)]
    return merged(found) if found else found


def requests_in(line: Line) -> tuple[str, ...]:
    """The kinds of detail that a turn asks for."""
    return tuple(dict.fromkeys([rule.kind for rule, _ in _REQUESTS.matches(line)]))


def bare_answer(line: Line) -> tuple[int, int] | None:
    """Where the value stands in an answer such as "Sure, it's X." None if the answer gives no value."""
    match = _BARE_ANSWER.match(line.lower)
    return match.span("it") if match and not _NO_ANSWER.search(match[0]) else None


def _answers(line: Line, kind: str) -> Iterator[tuple[int, int]]:
    place = bare_answer(line) if kind in _LONGEST_BARE_ANSWER else None
    if place and len(line.lower[slice(*place)].split()) <= _LONGEST_BARE_ANSWER[kind]:
        yield place
    for match in _FIGURES.finditer(line.lower):
        if not _AMOUNT.fullmatch(match[0]):
            yield match.span()


def _number_kind(number: str) -> str | None:
    import phonenumbers

    if _NOT_AN_IDENTIFIER.fullmatch(number):
        return None
    if len(re.findall("[0-9]", number)) in _CARD_DIGITS and number[0] != "+":
        return CARD
    is_dialled = not number.isdigit() or number[0] == "0"
    is_possible = any(phonenumbers.is_possible_number_string(number, region) for region in _PHONE_REGIONS)
    return PHONE if is_dialled and is_possible else ACCOUNT
