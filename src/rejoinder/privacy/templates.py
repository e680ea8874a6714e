"""Replies with slots, and their filling from the present conversation.

A slot is `{kind:role:form:style}` and never holds the value it replaced. Other braces are doubled.
"""

import re
import zlib
from collections.abc import Iterable, Sequence

from rejoinder.privacy.en import names as en
from rejoinder.privacy.ja import names as ja
from rejoinder.privacy.lexicon import COMMON, EITHER, RARE, is_latin, word_class
from rejoinder.privacy.mentions import Past
from rejoinder.privacy.passage import DOCTOR
from rejoinder.privacy.patterns import EMAIL, LATIN_WORD, NAME, PHONE, REDACTED, REFERENCE, lazy
from rejoinder.privacy.values import COUNT, DAY, DURATION, PLACE, TIME, Value, meridiem_style, restyled
from rejoinder.wording import plain_wording

_VOCATIVE = "vocative"
_DIGITS = "digits"  # the style of a count that is not spelt out
# Amounts are left out: a customer's word for what they paid is no ground for saying what they are owed.
_FILLABLE = (TIME, DAY, COUNT, DURATION, REFERENCE, EMAIL, PHONE, NAME, DOCTOR)
_IN_OWN_WORDS = (TIME, DAY, NAME, DOCTOR)
_SLOT = lazy(r"\{\{|\}\}|\{([^{}:]*):([^{}:]*):([^{}:]*):([^{}:]*)\}")
_TITLED_NAME = lazy(en.TITLED_NAME)
_ASIDE = lazy(en.ASIDE)
_CUTS = [lazy(pattern) for pattern in (*en.CUTS, *ja.CUTS)]
_VOCATIVES = [lazy(pattern) for pattern in (*en.VOCATIVES, *ja.VOCATIVES)]
_CUT = "\ufdd1"  # marks a cut until the capitals around it are mended
_AFTER_CUT = lazy(rf"(^|[.!?]\s|\n)?{_CUT}+(.?)")
_LONGEST_FILLING = 24  # characters
_LONGEST_TEMPLATE = 4000  # characters


def drafted(text: str, slots: Iterable[tuple[int, int, str]]) -> str:
    """`text` with each stretch replaced by its slot. The stretches are in order and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end, slot in (*slots, (len(text), len(text), "")):
        pieces += text[done:start].replace("{", "{{").replace("}", "}}"), slot
        done = end
    return "".join(pieces)


def slot_for(value: Value, past: Past) -> str | None:
    """The slot for a value, provided that its own conversation would fill it with that very value."""
    if value.kind == PLACE:
        return _place_slots(value.text, past)
    said = past.latest(value.kind, value.role) if value.kind in _FILLABLE else None
    if said is None or said.key != value.key or said.form != value.form:
        return None
    style = meridiem_style(value.text) if value.kind == TIME else _DIGITS if value.text.isdigit() else ""
    return f"{{{value.kind}:{value.role}:{value.form}:{style}}}"


def _checksum(word: str) -> str:
    return f"{zlib.crc32(word.encode()):08x}"


def _place_slots(phrase: str, past: Past) -> str | None:
    """Nothing says which place could stand in for another, so these slots take only the very same words."""
    parts = phrase.split(" ")
    first = int(parts[0] == "The" and len(parts) > 1)
    # People say "the Hilton" for the Hilton Hotel.
    for position in range(first, max(len(parts) - 1, first + 1)):
        word = parts[position]
        if any(word.lower() in turn.passage.line.cues for turn in past.readings):
            shape = "".join("A" if letter.isupper() else "a" for letter in word).rstrip("a")
            parts[position] = f"{{{PLACE}:{_checksum(word.lower())}::{shape}}}"
        elif position == first:
            return None
    return " ".join(parts)


def without_names(draft: str) -> str | None:
    """Drop the signatures, introductions and vocatives of a reply whose names are REDACTED."""
    if len(draft) > _LONGEST_TEMPLATE:
        return None
    draft = _TITLED_NAME.regex.sub(2 * REDACTED, draft.replace(_CUT, ""))
    for cut in _CUTS:
        if REDACTED in draft and _CUT in (shorter := cut.regex.sub(_CUT, draft)):
            draft = _AFTER_CUT.regex.sub(_mend_capital, shorter)
    for vocative in _VOCATIVES:
        if REDACTED in draft:
            draft = vocative.regex.sub(_vocative_slot, draft)
    draft = _ASIDE.regex.sub("", draft)
    has_words = any(letter.isalpha() for letter in _SLOT.regex.sub("", draft))
    return re.sub("、$", "。", draft.strip()) if has_words and REDACTED not in draft else None


def _mend_capital(match: re.Match[str]) -> str:
    return match[2] if match[1] is None else match[1] + match[2].upper()


def _vocative_slot(match: re.Match[str]) -> str:
    kept = match.string[match.start() : match.start("it")]
    # "Mr." cannot be put before just anyone's name, and a first name is too familiar in its place.
    has_title = 2 * REDACTED in match["it"]
    return kept if has_title else f"{kept}{{{_VOCATIVE}:{match['before']}::{match['after']}}}"


def could_say(template: str, text: str) -> bool:
    """Whether the text is the template with a few words, or none, in each slot, case and marks aside."""
    pieces = [
        plain_wording(piece)
        for piece in _SLOT.regex.sub(_CUT, template).split(_CUT)
        if re.search(r"\w", piece)
    ]
    wording = plain_wording(text)
    slots = len(_SLOT.regex.findall(template))
    fixed = sum(map(len, pieces))
    # Where the slots could be most of the text, the template would say anything.
    if len(wording) - fixed > min(slots * _LONGEST_FILLING, fixed):
        return False
    done = 0
    for piece in pieces:
        if (at := wording.find(piece, done)) < 0:
            return False
        done = at + len(piece)
    starts = template.startswith("{") or wording.startswith(pieces[0])
    return starts and (bool(re.search(r"\}\W*$", template)) or wording.endswith(pieces[-1]))


def filled(template: str, past: Past, writes_latin: bool) -> str | None:
    pieces: list[str] = []
    done = 0
    for match in _SLOT.regex.finditer(template):
        text = match[0][0] if match[1] is None else _filling(match.groups(), past, writes_latin)
        if text is None:
            return None
        if match[1] == DAY and template[: match.start()][-2:] in ("", ". ", "! ", "? "):
            text = text[0].upper() + text[1:]
        pieces += template[done : match.start()], text
        done = match.end()
    return "".join(pieces) + template[done:]


def _filling(slot: Sequence[str], past: Past, writes_latin: bool) -> str | None:
    kind, role, form, style = slot
    if kind == PLACE:
        return _word_said(role, style, (turn.passage.line.lower for turn in past.readings))
    if kind == _VOCATIVE:
        name = _form_of_address(past.latest(NAME), writes_latin)
        return role + name + style if name else ""
    value = past.latest(kind, role)
    if (
        value is None
        or value.form != form
        or (kind in _IN_OWN_WORDS and writes_latin and not is_latin(max(value.text)))
    ):
        return None
    if style == _DIGITS and value.key.isdigit():
        return value.key
    if kind == TIME:
        return restyled(value.text, style)
    return _capitalised(value.text) if kind in _IN_OWN_WORDS else value.text


def _form_of_address(name: Value | None, writes_latin: bool) -> str | None:
    """The given name in English, and in Japanese the surname, where it can be told from the rest."""
    if name is None or is_latin(name.key) != writes_latin:
        return None
    first = name.text.split()[0]
    return _capitalised(first) if word_class(first.lower()) in (COMMON, RARE, EITHER) else None


def _word_said(checksum: str, shape: str, turns: Iterable[str]) -> str | None:
    for turn in turns:
        for word in LATIN_WORD.findall(turn):
            if _checksum(word) == checksum:
                return "".join(
                    letter.upper() if shape[at : at + 1] == "A" else letter for at, letter in enumerate(word)
                )
    return None


def _capitalised(text: str) -> str:
    small = (
        "the",
        "of",
        "next",
        "this",
        "last",
        "week",
        "day",
        "after",
        "today",
        "tomorrow",
        "tonight",
        "yesterday",
    )
    return " ".join(
        word.lower()
        if word.lower() in small
        else word.capitalize()
        if word.islower() or word[:2].isupper()
        else word
        for word in text.split(" ")
    )
