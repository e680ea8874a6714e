"""Replies with slots, and their filling from the present conversation.

A slot is `{kind:role:form:style}` and never holds the value it replaced. Other braces are doubled.
"""

import re
import zlib
from collections.abc import Iterable, Sequence

from rejoinder.lang import get_language
from rejoinder.lang.privacy_rules import COUNT, DAY, DURATION, EMAIL, NAME, PHONE, REDACTED, REFERENCE, TIME
from rejoinder.privacy.passage import DOCTOR, LOOK_BACK, PLACE, Past, Value, past_of
from rejoinder.privacy.patterns import LATIN_WORD, compiled, either, every, listed, replaced
from rejoinder.privacy.words import COMMON, EITHER, RARE, is_latin, name_class
from rejoinder.wording import plain_wording

ANY_SLOT = "{:::}"
BLANK_SLOT, BLANK = "{blank:::}", "___"  # a value that the agent looked up, as stored and as suggested
_VOCATIVE = "vocative"
_DIGITS = "digits"  # the style of a count that is not spelt out
# Amounts are left out: a customer's word for what they paid is no ground for saying what they are owed.
_FILLABLE = (TIME, DAY, COUNT, DURATION, REFERENCE, EMAIL, PHONE, NAME, DOCTOR)
_IN_OWN_WORDS = (TIME, DAY, NAME, DOCTOR)
_SLOT = re.compile(r"\{\{|\}\}|\{([^{}:]*):([^{}:]*):([^{}:]*):([^{}:]*)\}")
_TITLED_NAME = re.compile(rf"\b(?i:{either('TITLES')})\.? ?{REDACTED}")
_ASIDE = compiled("ASIDE")
_CUTS = [re.compile(pattern) for pattern in every("CUTS")]
_VOCATIVES = [re.compile(pattern) for pattern in every("VOCATIVES")]
_MERIDIEM = re.compile(r"(?i) ?[ap]\.? ?m(?:(?<=\.m)\.)?$")
_UNCAPITALISED = listed("UNCAPITALISED")
_CUT = "\ufdd1"  # marks a cut until the capitals around it are mended
_AFTER_CUT = re.compile(rf"(^|[.!?]\s|\n)?{_CUT}+(.?)")
_LONGEST_FILLING = 24  # characters


def drafted(text: str, slots: Iterable[tuple[int, int, str]]) -> str:
    """A template: `text` with each span replaced by its slot, and its own braces doubled."""
    return replaced(text, slots, lambda piece: piece.replace("{", "{{").replace("}", "}}"))


def slot_for(value: Value, past: Past) -> str | None:
    """The slot for a value, provided that its own conversation would fill it with that very value."""
    said = past.latest(value.kind, value.role) if value.kind in _FILLABLE else None
    if said is None or said.key != value.key or said.form != value.form:
        return None
    style = _meridiem_style(value.text) if value.kind == TIME else _DIGITS if value.text.isdigit() else ""
    return f"{{{value.kind}:{value.role}:{value.form}:{style}}}"


def has_slots(template: str) -> bool:
    return "{" in template and any(match[1] is not None for match in _SLOT.finditer(template))


def blanks_in(template: str) -> int:
    """A template with blanks is a draft: a person must complete it, so a bot only suggests it."""
    if BLANK_SLOT not in template:
        return 0
    return sum(match[0] == BLANK_SLOT for match in _SLOT.finditer(template))


def unfilled(template: str, mark: str = REDACTED) -> str:
    """The template's own text, with `mark` in each slot but those that address the user."""

    def text_of(match: re.Match[str]) -> str:
        return match[0][0] if match[1] is None else "" if match[1] == _VOCATIVE else mark

    return _SLOT.sub(text_of, template) if "{" in template or "}" in template else template


def with_word_slot(template: str, stem: str) -> str:
    """A slot in place of the stem. It holds a checksum, and is filled only if the user says the word."""

    def slot(match: re.Match[str]) -> str:
        if match["stem"] is None:
            return match[0]
        shape = "".join("A" if letter.isupper() else "a" for letter in match[0]).rstrip("a")
        return f"{{{PLACE}:{_checksum(stem)}:{len(stem)}:{shape}}}"

    start = r"\b" if is_latin(stem) else ""
    return re.sub(rf"{_SLOT.pattern}|{start}(?P<stem>(?i:{re.escape(stem)}))", slot, template)


def _checksum(word: str) -> str:
    return f"{zlib.crc32(word.encode(errors='replace')):08x}"


def without_names(draft: str) -> str | None:
    """Drop the signature, introduction or vocative of a sentence whose names are REDACTED, if that is all."""
    draft = _TITLED_NAME.sub(2 * REDACTED, draft.replace(_CUT, ""))
    for cut in _CUTS:
        if REDACTED in draft and _CUT in (shorter := cut.sub(_CUT, draft)):
            draft = _AFTER_CUT.sub(_mend_capital, shorter)
    for vocative in _VOCATIVES:
        if REDACTED in draft:
            draft = vocative.sub(_vocative_slot, draft)
    draft = _ASIDE.sub("", draft)
    if REDACTED in draft:
        return None
    return re.sub("、$", "。", draft) if any(map(str.isalpha, unfilled(draft, ""))) else ""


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
        plain_wording(piece) for piece in _SLOT.sub(_CUT, template).split(_CUT) if re.search(r"\w", piece)
    ]
    wording = plain_wording(text)
    slots = len(_SLOT.findall(template))
    fixed = sum(map(len, pieces))
    # Where the slots could be most of the text, the template would say anything.
    if not pieces or len(wording) - fixed > min(slots * _LONGEST_FILLING, fixed):
        return False
    done = 0
    for piece in pieces:
        if (at := wording.find(piece, done)) < 0:
            return False
        done = at + len(piece)
    starts = template.startswith("{") or wording.startswith(pieces[0])
    return starts and (bool(re.search(r"\}\W*$", template)) or wording.endswith(pieces[-1]))


def fill(template: str, history: Sequence[str], language_code: str) -> str | None:
    """The reply with its slots filled from `history`, whose last turn is the user's. None if in any doubt.

    A draft, which a person will complete, gets a blank for each value that is not known.
    """
    past, is_draft = past_of(tuple(history[-LOOK_BACK:])), blanks_in(template)
    writes_latin = is_latin(get_language(language_code).fallback[0])
    fillings = []
    for match in _SLOT.finditer(template):
        text = match[0][0] if match[1] is None else _filling(match.groups(), past, writes_latin)
        if text is None:
            if match[1] == PLACE or not is_draft:
                return None
            text = BLANK
        if match[1] == DAY and template[: match.start()][-2:] in ("", ". ", "! ", "? "):
            text = text[0].upper() + text[1:]
        fillings.append((*match.span(), text))
    return replaced(template, fillings)


def _filling(slot: Sequence[str], past: Past, writes_latin: bool) -> str | None:
    kind, role, form, style = slot
    if kind == PLACE:
        return _word_said(role, form, style, " ".join(turn.passage.line.lower for turn in past.utterances))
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
        return _restyled(value.text, style)
    return _capitalised(value.text) if kind in _IN_OWN_WORDS else value.text


def _form_of_address(name: Value | None, writes_latin: bool) -> str | None:
    """The given name in English, and in Japanese the surname, where it can be told from the rest."""
    if name is None or is_latin(name.key) != writes_latin:
        return None
    first = name.text.split()[0]
    return _capitalised(first) if name_class(first.lower()) in (COMMON, RARE, EITHER) else None


def _word_said(checksum: str, length: str, shape: str, said: str) -> str | None:
    """The word of `said` that has this checksum, capitalised as `shape`. With a `length`, a word's start."""
    words = LATIN_WORD.findall(said)
    if length:
        size = int(length)
        unspaced = (said[at : at + size] for at, letter in enumerate(said) if not is_latin(letter))
        words = [*(word[:size] for word in words), *unspaced]
    for word in set(words):
        if _checksum(word) == checksum:
            return "".join(
                letter.upper() if shape[at : at + 1] == "A" else letter for at, letter in enumerate(word)
            )
    return None


def _capitalised(text: str) -> str:
    def cased(word: str) -> str:
        if word.lower() in _UNCAPITALISED:
            return word.lower()
        return word.capitalize() if word.islower() or word[:2].isupper() else word

    return " ".join(map(cased, text.split(" ")))


def _meridiem_style(time: str) -> str:
    """How "pm" is written in a time: " pm", "PM", " p.m." and so on."""
    match = _MERIDIEM.search(time)
    return match[0].replace("a", "p").replace("A", "P") if match else ""


def _restyled(time: str, style: str) -> str:
    match = _MERIDIEM.search(time)
    if not (match and style):
        return time
    clock = time[: match.start()].removesuffix(":00")
    return clock + (style.replace("p", "a").replace("P", "A") if "a" in match[0].lower() else style)
