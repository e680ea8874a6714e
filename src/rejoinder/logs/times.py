"""Dates and times as exports spell them, and which way round 01/02/24 is meant."""

import math
import re
import unicodedata
from datetime import UTC, date, datetime
from functools import lru_cache

from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.options import DATE_ORDERS

Timestamps = tuple[float | None, ...]  # seconds since 1970 under each of DATE_ORDERS, or None if impossible

_DAY = 86_400
_MORNING = (
    r"a\.? ?m\.?|vorm\.|vormittags|morgens|nachts|da manhã|(?:da|de la) madrugada|de la mañana|du matin"
    r"|午前|上午|早上|凌晨|清晨|오전|ص"
)
_AFTERNOON = (
    r"p\.? ?m\.?|nachm\.|nachmittags|mittags|abends|(?:da|de la) tarde|da noite|de la noche|du soir"
    r"|午後|下午|中午|晚上|傍晚|오후|م"
)
_HALF = f"(?:{_MORNING}|{_AFTERNOON})"
# These two capture nothing, so that readers can find a stamp inside a line.
DATE = r"\d{1,4}(?:[./-]|[.年] ?)\d{1,2}(?:[./-]|[.月] ?)\d{1,4}[.日]?"
CLOCK = rf"(?:{_HALF} ?)?\d{{1,2}}(?:[:.時]| ?h ?)\d\d分?(?:[:.]?\d\d秒?(?:[.,]\d+)?)?(?: ?{_HALF})?"
BETWEEN = r"(?: ?\(\w{1,3}\))?(?:[ ,،T-]|klo|kl\.|às|à|um|at){1,4}"

_ZONE = (
    r"(?: ?(?:Z|UTC|GMT))?(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?| (?P<zone>[A-Z]{3,4}))?"
)
_DATE_FIRST = re.compile(rf"(?P<date>{DATE})(?:{BETWEEN}(?P<clock>{CLOCK}){_ZONE})?", re.IGNORECASE)
_CLOCK_FIRST = re.compile(rf"(?P<clock>{CLOCK}){_ZONE}{BETWEEN}(?P<date>{DATE})", re.IGNORECASE)
_CLOCK_ALONE = re.compile(rf"(?:1899-12-3[01] )?(?=.*[:時]){CLOCK}", re.IGNORECASE)
_TWITTER = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e\+?\d+)?", re.IGNORECASE)
_ERA = re.compile(r"^(?:(令和|R)|平成|H) ?(\d\d?|元)(?=[年./])")
_MISSING = {"", "-", "null", "none", "nan", "nat", "n/a", "na", "#n/a"}
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "JST": 9, "BST": 1, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4},
    **{"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_SPREADSHEET_DAYS = range(20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_1970 = 25_569
_LONGEST_STAMP = 80


class Calendar:
    """Reads one file's times, and narrows down the order of day, month and year as it goes."""

    def __init__(self, log: LogFile) -> None:
        self.log = log
        given = log.options.date_order
        self.possible = [DATE_ORDERS.index(given)] if given else list(range(len(DATE_ORDERS)))
        self.ambiguous: tuple[Place, str] | None = None  # the first value that can be read in two ways
        self.earliest = [math.inf] * len(DATE_ORDERS)
        self.latest = [-math.inf] * len(DATE_ORDERS)

    def read(self, place: Place, text: str) -> Timestamps | None:
        """A time under each order of day, month and year, or None if the text has no date."""
        try:
            timestamps = parse_time(text)
        except (ValueError, ArithmeticError):
            problem = f"{shown(text)} is not a date and time. Mend it, or name another --time-column."
            raise self.log.error(place, problem) from None
        if timestamps and not timestamps[0] == timestamps[1] == timestamps[2]:
            self._narrow(place, text, timestamps)
        return timestamps

    def likely(self) -> list[int]:
        """The possible date orders, by the span that they give the log, up to a year over the least."""
        if not self.ambiguous:
            return self.possible[:1]
        spans = {order: self.latest[order] - self.earliest[order] for order in self.possible}
        ranked = sorted(spans, key=spans.__getitem__)
        return [order for order in ranked if spans[order] - spans[ranked[0]] <= 366 * _DAY]

    def settle(self) -> int:
        """The likeliest order, as an index into the timestamps."""
        order = self.likely()[0]
        if self.ambiguous and len(self.possible) > 1:
            self.log.note(
                f"dates such as {shown(self.ambiguous[1])} read as --date-order {DATE_ORDERS[order]}"
            )
        return order

    def _narrow(self, place: Place, text: str, timestamps: Timestamps) -> None:
        fitting = {order: time for order in self.possible if (time := timestamps[order]) is not None}
        if not fitting:
            orders = " or ".join(DATE_ORDERS[order] for order in self.possible)
            source = "--date-order" if self.log.options.date_order else "the dates before it"
            raise self.log.error(place, f"{shown(text)} is not in the order {orders} of {source}. Mend one.")
        self.possible = list(fitting)
        if len(set(fitting.values())) > 1:
            self.ambiguous = self.ambiguous or (place, text)
        for order, time in fitting.items():
            self.earliest[order] = min(self.earliest[order], time)
            self.latest[order] = max(self.latest[order], time)


def parse_time(text: str) -> Timestamps | None:
    """None for a missing value or a bare time of day; ValueError for anything else that is not a date."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if len(text) > _LONGEST_STAMP:
        raise ValueError(text)
    if _NUMBER.fullmatch(text):
        return (_from_number(text),) * 3
    if text.lower() in _MISSING or is_time_of_day(text):
        return None
    try:
        return (_seconds(datetime.fromisoformat(text)),) * 3
    except ValueError:
        pass
    text = _ERA.sub(lambda era: str((2018 if era[1] else 1988) + int(era[2].replace("元", "1"))), text)
    if match := _DATE_FIRST.fullmatch(text) or _CLOCK_FIRST.fullmatch(text):
        offset = _clock_seconds(match["clock"] or "0:00") - _zone_seconds(match)
        return tuple([None if day is None else day + offset for day in _days(match["date"])])
    return (_from_words(text),) * 3


def is_time_of_day(text: str) -> bool:
    return bool(_CLOCK_ALONE.fullmatch(" ".join(text.split())))


def with_clock(day: str, clock: str) -> str:
    """Join two cells. A workbook gives a date its midnight, and a time of day the date it counts from."""
    return f"{day.removesuffix(' 00:00:00')} {clock.removeprefix('1899-12-31 ')}" if clock else day


def unambiguous_time(text: str) -> float | None:
    """Seconds since 1970, or None, for formats that define how a time is written."""
    try:
        if text.isascii() and text.isdigit():  # Unix time, on every message of many exports
            return _from_number(text)
        timestamps = parse_time(text)
    except (ValueError, ArithmeticError):
        return None
    return timestamps[0] if timestamps else None


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _from_number(text: str) -> float:
    """A compact date, a spreadsheet's day number, or Unix time in any unit down to nanoseconds."""
    if len(text) in (8, 12, 14) and text.isdigit() and text.startswith("20"):
        return _seconds(datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S"))
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return round((number - _SPREADSHEET_1970) * _DAY, 3)
    while number > 1e11:
        number /= 1000
    return number


def _from_words(text: str) -> float:
    if _TWITTER.fullmatch(text):  # dumps hold millions, and dateutil is slow
        return _seconds(datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y"))
    if not re.search(r"[A-Za-z]{3}", text) or not re.search(r"\d", text):
        raise ValueError(text)
    from dateutil import parser

    # A fixed default, so that a date without a year does not depend on today.
    return _seconds(
        parser.parse(
            text,
            default=datetime(2000, 1, 1),
            tzinfos=lambda name, offset: 3600 * _ZONE_HOURS.get(name, 0) if offset is None else offset,
        )
    )


@lru_cache(maxsize=4096)
def _days(text: str) -> Timestamps:
    fields = re.findall(r"\d+", text)
    a, b, c = map(int, fields)
    if len(fields[0]) > 2 or "年" in text:
        days = (_day(a, b, c),) * 3
    else:
        days = _day(c, b, a), _day(c, a, b), _day(a, b, c) if len(fields[2]) <= 2 else None
    if days == (None, None, None):
        raise ValueError(text)
    return days


def _day(year: int, month: int, day: int) -> float | None:
    try:
        return float((date(year + 2000 if year < 100 else year, month, day) - date(1970, 1, 1)).days * _DAY)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _clock_seconds(text: str) -> float:
    hours, minutes, seconds, fraction, *_ = *re.findall(r"\d+", text), "0", "0"
    hour = int(hours)
    if re.search(_AFTERNOON, text, re.IGNORECASE):
        hour = hour % 12 + 12
    elif re.search(_MORNING, text, re.IGNORECASE):
        hour %= 12
    if hour > 24 or int(minutes) > 59:
        raise ValueError(text)
    return hour * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _zone_seconds(match: re.Match[str]) -> int:
    if match["sign"]:
        return int(match["sign"] + "1") * (int(match["hours"]) * 3600 + int(match["minutes"] or 0) * 60)
    return 3600 * _ZONE_HOURS.get((match["zone"] or "").upper(), 0)
