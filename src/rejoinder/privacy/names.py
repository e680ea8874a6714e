"""Finds private people's names, and leaves those of public figures, places and products."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from rejoinder.privacy import lexicon
from rejoinder.privacy.details import bare_answer
from rejoinder.privacy.en import details as en_details
from rejoinder.privacy.en import names as en
from rejoinder.privacy.evidence import ADDRESSED, LISTED, STATED, TITLED
from rejoinder.privacy.ja import names as ja
from rejoinder.privacy.lexicon import (
    COMMON,
    EITHER,
    FAMOUS,
    NAMES,
    ORDINARY,
    RARE,
    UNLISTED,
    word_class,
)
from rejoinder.privacy.patterns import LATIN_WORD, NOT_ASCII, REDACTED, Line, RuleBook, lazy, places_of

_RULES = RuleBook((*en.RULES, *ja.RULES))
# Most turns hold no listed name, or no unusual word at all, and need only some of the rules.
_OPEN_RULES = RuleBook(rule for rule in en.RULES if rule.kind != LISTED)
_PRIVATE_RULES = RuleBook(rule for rule in en.RULES if not rule.maybe_public)
_SURE_RULES = RuleBook(rule for rule in en.RULES if rule.kind in (STATED, TITLED))
_WORD = lazy(rf"(?<![\w'@/-]){en.WORD}")
_NEXT_WORD = lazy(rf" (?:[a-z]\.? (?=[a-z]{{2}})(?<![ai] )|(?:{en.NAME_PARTICLES}) ){{0,2}}(?P<it>{en.WORD})")
_PREVIOUS_WORD = lazy(r"([A-Za-z]{1,20})\.? $")
_TITLE = lazy(rf"(?:{en.TITLES})\b\.? ?")
_TITLE_BEFORE = lazy(rf"\b(?:{en.TITLES})\.? ?$")
_CLAUSE_END = lazy(r" ?(?:[,.!?;:)|\n]|$)| (?:and|here|from|but)\b")
_DESCRIPTION = lazy(en_details.DESCRIPTIONS)
_SIGNATURE = lazy(en.SIGNATURE)
_CAPITALISED = lazy(en.CAPITALISED)
_BEFORE_A_THING = lazy(en.BEFORE_A_THING)
_INTERJECTION = lazy(en.INTERJECTION)
_SET_APART = lazy(en.SET_APART)
_JAPANESE_TOPIC = lazy(ja.PUBLIC_TOPICS)
_MOST_WORDS = 4
_MANY = 20


class Name(NamedTuple):
    start: int
    end: int
    own: bool = False  # the speaker's own
    maybe_public: bool = False  # private unless the talk is of films, sport and the like
    is_stray: bool = False  # no pattern found it


def find_names(line: Line, asked: bool = False, with_guesses: bool = True) -> tuple[list[Name], list[Name]]:
    """The names in a turn, and the unknown words that may be.

    `asked`: the turn before asked for a name. Guesses are the rarer names that no wording announces.
    """
    names = []
    unusual = line.cues - lexicon.plain_words()
    listed = unusual and lexicon.latin_names() & unusual
    # "Hi Chance": a capital in mid-sentence makes a word that is also a name worth a look.
    unusual |= {word for word in lexicon.also_names() & line.cues if f" {word.title()}" in line.plain}
    is_public = not en.PUBLIC_TOPICS.isdisjoint(line.cues)
    if not line.lower.isascii() or (listed and not is_public):
        rules = _RULES
    else:
        rules = _SURE_RULES if not unusual else _PRIVATE_RULES if is_public else _OPEN_RULES
    for rule, match in rules.matches(line):
        if place := _name_at(line, *match.span("it"), rule.kind):
            maybe_public = rule.maybe_public and not _is_plain_japanese_name(line.lower[slice(*place)])
            names.append(Name(*place, rule.own and _is_whole_and_untitled(line, *place), maybe_public))
    if asked and not any(name.own for name in names):
        names += _answered(line)
    if unusual and line.plain[-1].isalpha() and lexicon.is_latin(line.plain):
        names += _signed(line)
    if is_public or not unusual or (not listed and line.plain == line.lower):
        return names, []
    if not with_guesses:
        listed = {word for word in listed if word_class(word) == COMMON and word.title() in line.plain}
    if listed:
        names += _mentioned(line, listed)
    unknown = _capitalised(line, unusual)
    for name in unknown:
        if _is_set_apart(line, name) and could_be_a_person(line, name):
            names.append(name._replace(maybe_public=True))
    return names, unknown if with_guesses else []


def _capitalised(line: Line, unusual: Set[str]) -> list[Name]:
    """Runs of capitalised words that begin with one that is in no dictionary."""
    if len(unusual) < _MANY and not [word for word in unusual if word.title() in line.plain and word[2:]]:
        return []
    matches = _CAPITALISED.regex.finditer(line.plain)
    return [Name(*match.span()) for match in matches if match["first"].lower() in unusual]


def could_be_a_person(line: Line, name: Name) -> bool:
    """Whether an unknown word stands neither as a thing nor as a place would."""
    text = line.lower[name.start : name.end]
    return not (
        lexicon.is_ordinary(text)
        or any(word_class(word) == ORDINARY for word in text.split())
        or _BEFORE_A_THING.regex.search(line.lower, max(name.start - 6, 0), name.start)
        or _INTERJECTION.regex.search(text)
        or _is_public(text)
        or _is_part_of_a_title(line, name.start, name.end)
    )


def _is_set_apart(line: Line, name: Name) -> bool:
    """As a name is when someone is spoken to, signs, or is named in full as an answer."""
    if line.plain[name.end : name.end + 2].lstrip().isalpha():
        return False
    if name.start == 0 and " " in line.plain[: name.end] and _CLAUSE_END.regex.match(line.lower, name.end):
        return True
    around = (
        line.plain[max(name.start - 12, 0) : name.start] + REDACTED + line.plain[name.end : name.end + 12]
    )
    return bool(_SET_APART.regex.search(around))


def is_on_public_topic(line: Line) -> bool:
    if not en.PUBLIC_TOPICS.isdisjoint(line.cues):
        return True
    return (
        NOT_ASCII in line.cues
        and not ja.PUBLIC_TOPIC_CUES.isdisjoint(line.cues)
        and bool(_JAPANESE_TOPIC.regex.search(line.lower))
    )


def name_parts(name: str) -> list[str]:
    """The words by which a person may be called elsewhere in the conversation."""
    if lexicon.is_latin(name):
        return [word for word in LATIN_WORD.findall(name) if len(word) > 1 and word_class(word) != ORDINARY]
    parts = re.split("[ ・]", name)
    halves = (
        half for cut in (2, 3) for half in (name[:cut], name[cut:]) if word_class(half) in (COMMON, EITHER)
    )
    return [part for part in (*parts, *halves) if len(part) > 1]


def speaker_names(speaker: str, is_assistant: bool) -> list[str]:
    """The names in a speaker's label: not "customer", nor the Acme of "Acme Support"."""
    lower = Line(speaker).lower
    if not lexicon.is_latin(lower):
        is_nickname = not is_assistant and re.fullmatch("[ぁ-ん]{2,8}", lower)
        return name_parts(lower) if is_nickname or _japanese_start(lower, LISTED) == 0 else []
    found = [word for word in re.findall(r"[^\W\d_]{2,}", lower) if word not in en.GENERIC_SPEAKERS]
    classes = [word_class(word) for word in found]
    if ORDINARY in classes or (is_assistant and not {*NAMES, EITHER} & set(classes)):
        return [word for word, name in zip(found, classes, strict=True) if name in NAMES]
    return [word for word, name in zip(found, classes, strict=True) if len(word) > 2 or name != UNLISTED]


def with_surname(line: Line, start: int, end: int, stated: bool = False) -> int:
    """The end of a Latin name whose first word is at `start`."""
    typed_small = not _has_capital(line, start, end)
    for _ in range(_MOST_WORDS - 1):
        if not (match := _NEXT_WORD.regex.match(line.lower, end)) or len(match["it"]) < 2:
            break
        kind = word_class(match["it"])
        ends_clause = _CLAUSE_END.regex.match(line.lower, match.end())
        if _has_capital(line, *match.span("it")):
            belongs = kind != ORDINARY or (ends_clause and not _DESCRIPTION.regex.fullmatch(match["it"]))
        else:
            belongs = kind in NAMES or (kind != ORDINARY and ends_clause and (stated or typed_small))
        if not belongs:
            break
        end = match.end()
    return end


def _is_whole_and_untitled(line: Line, start: int, end: int) -> bool:
    """Not the Morgan of "I'm Dr. Morgan", nor of "I'm Morgan Stanley staff"."""
    if not lexicon.is_latin(line.lower[start:end]):
        return True
    return bool(_CLAUSE_END.regex.match(line.lower, end)) and not _TITLE_BEFORE.regex.search(
        line.lower, max(start - 12, 0), start
    )


def _has_capital(line: Line, start: int, end: int) -> bool:
    word = line.plain[start:end]
    return word[0].isupper() and not word.isupper()


def _name_at(line: Line, start: int, end: int, strength: str) -> tuple[int, int] | None:
    word = line.lower[start:end]
    if not lexicon.is_latin(word):
        offset = _japanese_start(word, strength)
        return None if offset is None else (start + offset, end)
    if not _is_latin_name(line, start, end, strength):
        return None
    end = with_surname(line, start, end, strength == STATED)
    return None if strength != STATED and _is_public(line.lower[start:end]) else (start, end)


def _is_public(name: str) -> bool:
    parts = name.split()
    return word_class("_".join(parts[:2])) == FAMOUS or not en.NOT_SURNAMES.isdisjoint(parts[1:])


def _is_latin_name(line: Line, start: int, end: int, strength: str) -> bool:
    word = line.lower[start:end]
    kind = word_class(word)
    if kind == UNLISTED and "-" in word:
        kind = word_class(word.partition("-")[0])
    if kind == ORDINARY and strength == ADDRESSED and _has_capital(line, start, end):
        kind = EITHER if word in lexicon.also_names() and _CLAUSE_END.regex.match(line.lower, end) else kind
    if len(word) < 2 or (kind == ORDINARY and strength not in (STATED, TITLED)):
        return False
    capital = _has_capital(line, start, end)
    if kind in NAMES:
        return capital or kind == COMMON or strength != LISTED
    if strength in (STATED, TITLED) and kind == UNLISTED:
        return True
    ends_clause = bool(_CLAUSE_END.regex.match(line.lower, end))
    if strength in (STATED, TITLED):
        fits = capital or (ends_clause and (strength == STATED or kind != ORDINARY))
        return fits and not (kind == ORDINARY and _DESCRIPTION.regex.fullmatch(word))
    if kind == EITHER:
        # "Sorry, Will you..." and "call May" aside, a capital in mid-sentence makes the word a name.
        return (capital and (ends_clause or line.lower[start - 2 : start] != ", ")) or (
            ends_clause and strength == ADDRESSED and _follows_hello(line, start)
        )
    return (
        strength == ADDRESSED
        and kind == UNLISTED
        and (capital or (ends_clause and _follows_hello(line, start)))
    )


def _follows_hello(line: Line, start: int) -> bool:
    return line.lower.endswith(("hi ", "hello ", "hey ", "dear ", "thanks ", "thank you "), 0, start)


def _japanese_start(word: str, strength: str) -> int | None:
    """Where the name begins in a run such as 本日田中, or None if it holds none."""
    kind = word_class(word)
    if strength == STATED or kind == COMMON:
        return 0
    if any(
        word_class(word[:cut]) == COMMON and word_class(word[cut:].strip()) in (COMMON, EITHER)
        for cut in (2, 3)
    ):
        return 0
    if len(word) > 3 and word_class(word[-2:]) == COMMON:
        return len(word) - 2 if strength == LISTED or word_class(word[:2]) not in (COMMON, EITHER) else 0
    if strength == LISTED or kind == ORDINARY:
        return None
    is_role = word[-1] in ja.ROLE_ENDINGS or word_class(word[-2:]) == ORDINARY
    if kind == EITHER:
        return None if is_role and len(word) == 1 else 0
    return None if is_role and word_class(word[:2]) != COMMON else 0


def _is_plain_japanese_name(name: str) -> bool:
    """A surname or given name alone is how one speaks to or of an acquaintance; celebrities get both."""
    if len(name) > 3 or lexicon.is_latin(name):
        return False
    return word_class(name) in (COMMON, EITHER) or "ぁ" <= name[0] <= "ん"


def _answered(line: Line) -> Iterator[Name]:
    place = bare_answer(line)
    if place is None:
        return
    start, end = place
    if title := _TITLE.regex.match(line.lower, start):
        start = title.end()
    if not lexicon.is_latin(line.lower[start:end]):
        start = max(
            start, line.lower.rfind("、", start, end) + 1
        )  # the name follows a number asked for with it
        if 0 < end - start <= 12:
            yield Name(start, end, own=True)
    elif (word := _WORD.regex.match(line.lower, start)) and _is_latin_name(line, *word.span(), STATED):
        name_end = with_surname(line, *word.span(), stated=True)
        # A sentence that merely starts with a capital is not a name.
        if not lexicon.is_ordinary(word[0]) or _CLAUSE_END.regex.match(line.lower, name_end):
            yield Name(start, name_end, own=word_class(word[0]) != ORDINARY and not title)


def _mentioned(line: Line, listed: Set[str]) -> Iterator[Name]:
    """Listed names that nothing announces."""
    if len(listed) < _MANY:
        # Looking for a few words is far quicker than reading them all.
        spellings = (word if word_class(word) == COMMON else word.title() for word in listed)
        starts = sorted(
            at for word in spellings for at in places_of(word, line.lower if word.islower() else line.plain)
        )
    else:
        starts = [match.start() for match in _WORD.regex.finditer(line.lower) if match[0] in listed]
    done = 0
    for start in starts:
        match = _WORD.regex.match(line.lower, start)
        if start < done or not match or match[0].partition("-")[0] not in listed:
            continue
        if word_class(match[0]) == COMMON or _has_capital(line, *match.span()):
            done = end = with_surname(line, *match.span())
            name = line.lower[start:end]
            if (
                _reads_as_person(name.split())
                and not _is_public(name)
                and not _is_part_of_a_title(line, start, end)
            ):
                yield Name(start, end, maybe_public=True)


def _reads_as_person(parts: list[str]) -> bool:
    first, last = word_class(parts[0]), word_class(parts[-1])
    if len(parts) == 1:
        return first == COMMON or (first == RARE and len(parts[0]) > 3)
    return last != ORDINARY if first in (COMMON, RARE) else last in NAMES or last == UNLISTED


def _is_part_of_a_title(line: Line, start: int, end: int) -> bool:
    if re.match(r"(?:'s)? (?:[A-Z][a-z]|&)", line.plain[end : end + 5]):
        return True
    previous = _PREVIOUS_WORD.regex.search(line.plain, max(start - 23, 0), start)
    if previous is None:
        return line.lower.endswith("& ", 0, start)
    word = previous[1].lower()
    if previous[0].endswith(". "):
        return word == "st"
    is_mid_sentence = previous.start() > 1 and line.plain[previous.start() - 2].isalnum()
    return word in en.NOT_BEFORE_A_PERSON or (len(word) > 1 and previous[1].istitle() and is_mid_sentence)


def _signed(line: Line) -> Iterator[Name]:
    if match := _SIGNATURE.regex.search(line.plain, max(len(line.plain) - 50, 0)):
        has_dash = not match[0].lstrip(".!?) \n")[0].isalpha()
        start, end = match.span("it")
        if (has_dash and not lexicon.is_ordinary(match["it"].lower())) or _is_latin_name(
            line, start, end, LISTED
        ):
            yield Name(start, len(line.plain), maybe_public=not has_dash)
