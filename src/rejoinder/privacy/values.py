"""Amounts, times, days and counts in a turn, in a form that can be compared and said again."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.privacy.patterns import Rule

MONEY, TIME, DAY, COUNT, DURATION = "money", "time", "day", "count", "duration"
PLACE = "place"  # the kind of a capitalised phrase: a venue, a town, a product
VAGUE = "vague"  # the form of a value that is mentioned but cannot be said again: "an hour later"
END = "end"  # the role of the second of two times or days


@dataclass(frozen=True)
class ValueRule(Rule):
    """Where rules overlap the earlier wins. The group `unit`, if any, says what is counted."""

    form: str = ""  # one value can stand in for another only if they have the same form


class Value(NamedTuple):
    start: int
    end: int
    kind: str
    text: str
    key: str = ""  # equal for two spellings of one value
    role: str = ""  # what it counts, or END
    form: str = ""
    is_doubtful: bool = False  # negated, or one of several alternatives


_MERIDIEM = re.compile(r" ?[ap]\.? ?m(?:(?<=\.m)\.)?$", re.IGNORECASE)


def meridiem_style(time: str) -> str:
    """How "pm" is written in a time: " pm", "PM", " p.m." and so on."""
    match = _MERIDIEM.search(time)
    return match[0].replace("a", "p").replace("A", "P") if match else ""


def restyled(time: str, style: str) -> str:
    match = _MERIDIEM.search(time)
    if not (match and style):
        return time
    is_morning = "a" in match[0].lower()
    clock = time[: match.start()].removesuffix(":00")
    return clock + (style.replace("p", "a").replace("P", "A") if is_morning else style)
