"""Finds the names by which people introduce and address each other, so that a reply can do without them.

A name that is missed here is still a word that few customers have, and so is held.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rejoinder.lang.privacy_rules import ADDRESSED, GREETED, LISTED, NAME, STATED
from rejoinder.privacy.details import bare_answer
from rejoinder.privacy.patterns import LATIN_WORD, Line, RuleBook, Span, compiled, either, every, listed
from rejoinder.privacy.words import (
    COMMON,
    EITHER,
    NAMES,
    ORDINARY,
    SURNAME,
    UNLISTED,
    desk_words,
    given_names,
    is_latin,
    name_class,
    word_of,
)

_RULES = RuleBook(every("NAMES"))
_WORD = compiled("NAME_WORD")
_NEXT_WORD = re.compile(rf" (?:(?:van|von|der|de|del|la|da|di|bin|al) ){{0,2}}(?P<it>{either('NAME_WORD')})")
_TITLE = re.compile(rf"\b{either('TITLES')}\b\.? ?")
_SET_APART = compiled("SET_APART")
_NOT_A_NAME = compiled("NOT_A_NAME")
_CLAUSE_END = re.compile(r" ?(?:[,.!?;:)|\n-]|$)| (?:and|here|from|but)\b")
_ROLE_ENDINGS = "".join(every("ROLE_ENDINGS"))
_GENERIC_SPEAKERS = listed("GENERIC_SPEAKERS") | listed("SERVICE_SPEAKERS")
_HONORIFIC = re.compile("さん|さま|様|ちゃん|くん|君")
_MOST_WORDS = 4
_LONGEST_UNSPACED = 12  # characters


class Name(NamedTuple):
    start: int
    end: int
    own: bool = False  # the speaker's own


def find_names(line: Line, asked: bool = False) -> list[Name]:
    """`asked` says that the turn before asked for a name, so that a bare word may be one."""
    names = []
    for rule, match in _RULES.matches(line):
        if place := _name_at(line, *match.span("it"), rule.kind):
            names.append(Name(*place, rule.own and _is_whole_and_untitled(line, *place)))
    if asked and not any(name.own for name in names):
        names += _answered(line)
    if not given_names().isdisjoint(line.cues):
        places = (match.span("it") for match in _SET_APART.finditer(line.lower))
        names += [Name(*found) for place in places if (found := _name_at(line, *place, LISTED))]
    return names


def name_parts(name: str) -> list[str]:
    """The words by which a person may be called elsewhere in the conversation."""
    if is_latin(name):
        return [word for word in LATIN_WORD.findall(name) if len(word) > 1 and not word_of(word).is_grammar]
    halves = (half for cut in (2, 3) for half in (name[:cut], name[cut:]))
    parts = *re.split("[ ・]", name), *(half for half in halves if name_class(half) in (COMMON, EITHER))
    return [part for part in parts if len(part) > 1]


@lru_cache(maxsize=1024)
def speaker_names(speaker: str, is_assistant: bool) -> tuple[str, ...]:
    """The names in a speaker's label: not "customer", nor the Acme of "Acme Support"."""
    lower = _HONORIFIC.sub("", Line(speaker).lower)
    if not is_latin(lower):
        is_name = _japanese_start(lower, LISTED if is_assistant else ADDRESSED) == 0
        return tuple(name_parts(lower)) if is_name and lower not in _GENERIC_SPEAKERS else ()
    found = [word for word in re.findall(r"[^\W\d_]{2,}", lower) if word not in _GENERIC_SPEAKERS]
    classes = [name_class(word) for word in found]
    is_a_person = {*NAMES, EITHER} & set(classes) or not (is_assistant or ORDINARY in classes)
    return tuple(found) if is_a_person else ()


def repeated_name(line: Line, part: str) -> Iterator[Span]:
    """Where a turn holds part of a name that its conversation has given."""
    if not is_latin(part):
        # A name in hiragana is also part of many words, so it counts only before an honorific.
        after = f"(?={_HONORIFIC.pattern}|です)" if "ぁ" <= part[0] <= "ん" else ""
        yield from (Span(*match.span(), NAME) for match in re.finditer(re.escape(part) + after, line.lower))
        return
    for match in LATIN_WORD.finditer(line.lower):
        if match[0] == part and (not _is_ordinary(part) or _stands_out(line, *match.span())):
            yield Span(match.start(), _with_surname(line, *match.span()), NAME)


def _is_ordinary(word: str) -> bool:
    return name_class(word) in (ORDINARY, SURNAME, EITHER)


def _stands_out(line: Line, start: int, end: int) -> bool:
    """Whether a word that is also an ordinary one is used as a name: "ask Will", but not "Will you"."""
    is_set_off = bool(_CLAUSE_END.match(line.lower, end))
    if line.plain[start].isupper():
        return is_set_off or line.lower[max(start - 2, 0) : start][:1].isalnum()
    return is_set_off and line.lower.endswith(", ", 0, start)


def _has_capital(line: Line, start: int, end: int) -> bool:
    word = line.plain[start:end]
    return word[0].isupper() and not word.isupper()


def _name_at(line: Line, start: int, end: int, strength: str) -> tuple[int, int] | None:
    word = line.lower[start:end]
    if not is_latin(word):
        offset = _japanese_start(word, strength)
        return None if offset is None else (start + offset, end)
    if not _is_latin_name(line, start, end, strength):
        return None
    return start, _with_surname(line, start, end, strength == STATED)


def _is_latin_name(line: Line, start: int, end: int, strength: str) -> bool:
    word = line.lower[start:end]
    kind = name_class(word.partition("-")[0])
    capital = _has_capital(line, start, end)
    if kind in NAMES:
        return capital or kind == COMMON or strength != LISTED
    if len(word) < 2 or (kind != EITHER and word_of(word).is_grammar) or _TITLE.fullmatch(word):
        return False
    ends_clause = bool(_CLAUSE_END.match(line.lower, end))
    if kind == EITHER:
        # In "Sorry, Will you wait?" the capital begins a sentence.
        is_inside = capital and not line.lower.endswith(", ", 0, start) and strength != LISTED
        return is_inside or (ends_clause and (capital or strength != LISTED))
    if strength == LISTED or (kind != UNLISTED and _NOT_A_NAME.fullmatch(word)):
        return False
    if strength == STATED:
        return kind == UNLISTED or capital or ends_clause
    if strength == GREETED and ends_clause and word_of(word).stem not in desk_words():
        return True
    if kind == UNLISTED:
        return capital or (ends_clause and not _NOT_A_NAME.fullmatch(word))
    return capital and ends_clause


def _with_surname(line: Line, start: int, end: int, stated: bool = False) -> int:
    """The end of a Latin name whose first word is at `start`."""
    typed_small = not _has_capital(line, start, end)
    for _ in range(_MOST_WORDS - 1):
        if not (match := _NEXT_WORD.match(line.lower, end)) or len(match["it"]) < 2:
            break
        kind = name_class(match["it"])
        ends_clause = _CLAUSE_END.match(line.lower, match.end())
        if _has_capital(line, *match.span("it")):
            belongs = kind != ORDINARY or (ends_clause and not _NOT_A_NAME.fullmatch(match["it"]))
        else:
            belongs = kind in NAMES or (kind != ORDINARY and ends_clause and (stated or typed_small))
        if not belongs:
            break
        end = match.end()
    return end


def _is_whole_and_untitled(line: Line, start: int, end: int) -> bool:
    """Not the Morgan of "I'm Dr. Morgan", nor of "I'm Morgan's husband"."""
    titles = _TITLE.finditer(line.lower, max(start - 12, 0), start)
    return not is_latin(line.lower[start:end]) or (
        bool(_CLAUSE_END.match(line.lower, end)) and all(title.end() < start for title in titles)
    )


def _japanese_start(word: str, strength: str) -> int | None:
    """Where the name begins in a run such as 本日田中, or None if it holds none."""
    kind = name_class(word)
    splits = ((name_class(word[:cut]), name_class(word[cut:].strip())) for cut in (2, 3))
    if strength == STATED or kind == COMMON or any(a == COMMON and b in (COMMON, EITHER) for a, b in splits):
        return 0
    if len(word) > 3 and name_class(word[-2:]) == COMMON:
        return len(word) - 2 if strength == LISTED or name_class(word[:2]) not in (COMMON, EITHER) else 0
    if strength == LISTED or kind == ORDINARY:
        return None
    is_role = word[-1] in _ROLE_ENDINGS or name_class(word[-2:]) == ORDINARY
    if kind == EITHER:
        return None if is_role and len(word) == 1 else 0
    return None if is_role and name_class(word[:2]) != COMMON else 0


def _answered(line: Line) -> Iterator[Name]:
    """The name in a bare answer to "What is your name?"."""
    if not (place := bare_answer(line)):
        return
    start, end = place
    if title := _TITLE.match(line.lower, start):
        start = title.end()
    if not is_latin(line.lower[start:end]):
        start = max(start, line.lower.rfind("、", start, end) + 1)  # after a number asked for with it
        if 0 < end - start <= _LONGEST_UNSPACED:
            yield Name(start, end, own=True)
    elif (word := _WORD.match(line.lower, start)) and _is_latin_name(line, *word.span(), STATED):
        name_end = _with_surname(line, *word.span(), stated=True)
        # A sentence that merely starts with a capital is not a name.
        if not _is_ordinary(word[0]) or _CLAUSE_END.match(line.lower, name_end):
            yield Name(start, name_end, own=name_class(word[0]) != ORDINARY and not title)
