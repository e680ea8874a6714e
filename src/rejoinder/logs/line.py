"""LINE: the text that its phone apps export, and the CSV of an Official Account's chat."""

import re
from collections.abc import Iterator

from rejoinder.conversation import Conversation, Role, Turn
from rejoinder.logs.grids import Table
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.stamped_text import ANY_DATE, stamped_messages
from rejoinder.logs.times import CLOCK, Calendar, with_clock
from rejoinder.logs.turns import MEDIA, left_out, message, split_at_silences

ACCOUNT_COLUMNS = ["送信者タイプ", "送信者名", "送信日", "送信時刻", "内容"]

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}|[月火水木金土日](?:曜日)?)"
_DAY = re.compile(rf"(?:{_WEEKDAY},? )?(?P<date>[RH]?{ANY_DATE}) ?[(（]?{_WEEKDAY}?[)）]?\s*", re.IGNORECASE)
_TIMED = re.compile(rf"{CLOCK}\t", re.IGNORECASE)
_DESKTOP = re.compile(rf"\s*\d{{4}}\.\d\d\.\d\d {_WEEKDAY}\n\d\d:\d\d [^\t]*$", re.IGNORECASE | re.MULTILINE)
_HEADER = re.compile(r"\0(?P<stamp>[^\t]+)\t(?P<rest>.*)")
_MEDIA = re.compile(
    r"\[(写真|スタンプ|動画|ファイル|ボイスメッセージ|アルバム|連絡先|位置情報|ノート|ギフト|Photo|Sticker|Video|File"
    r"|Voice message|Albums?|Contact|Location|Notes?|Gift)\].*"
    r"|(写真|画像|スタンプ|動画|ファイル|音声|ボイスメッセージ|位置情報)を送信しました。?"
)
_SIDES: dict[str, Role] = {"User": "user", "Account": "assistant"}


def is_line(head: str) -> bool:
    first, second, *_ = *head.lstrip().split("\n", 2), ""
    return first.startswith("[LINE]") or bool(
        _DAY.fullmatch(first) and (_TIMED.match(second) or _DESKTOP.match(head))
    )


def read_line(log: LogFile) -> Iterator[Conversation | None]:
    if _DESKTOP.match(log.head):
        raise log.not_a_log(
            "from LINE for desktop, which does not mark where a name ends. Export it from a phone."
        )
    return split_at_silences(log, "", _messages(log))


def read_account_chat(log: LogFile, table: Table) -> Iterator[Conversation | None]:
    log.account.format = "line"
    return split_at_silences(log, "", _account_messages(log, table))


def _dated_lines(log: LogFile) -> Iterator[tuple[int, str]]:
    """Put its day before each message: the export writes it only once, above that day's messages.

    A NUL marks these lines, so that a line inside a quoted message is never taken for a new message.
    """
    day, is_quoted, after_gap = "", False, True
    for number, line in log.lines():
        if day and _TIMED.match(line) and not (is_quoted and line.count("\t") < 2):
            text = line.split("\t", 2)[-1]
            is_quoted = text.startswith('"') and text.count('"') % 2 == 1
            yield number, f"\0{day} {line}"
        elif (
            not is_quoted and (found := _DAY.fullmatch(line)) and (after_gap or line.strip() != found["date"])
        ):
            day = found["date"]
        else:
            is_quoted = is_quoted and line.count('"') % 2 == 0
            yield number, line
        after_gap = not line.strip()


def _messages(log: LogFile) -> Iterator[tuple[float | None, Turn]]:
    for time, block in stamped_messages(log, _HEADER, _dated_lines):
        name, tab, text = block.strip("\n").partition("\t")
        if "\n" in text and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        if name and tab:
            yield time, _message(log, name, text, None)
        else:
            log.skip("system messages")


def _account_messages(log: LogFile, table: Table) -> Iterator[tuple[float | None, Turn]]:
    calendar = Calendar(log)
    columns = [table.header.index(name) for name in ACCOUNT_COLUMNS]
    for place, row in table.rows:
        side, name, day, clock, text = (row[at] for at in columns)
        timestamps = calendar.read(place, with_clock(day, clock))
        if side in _SIDES:  # an apostrophe keeps a spreadsheet from running the text
            turn = _message(log, name or side, text.removeprefix("'"), _SIDES[side])
            yield timestamps[calendar.likely()[0]] if timestamps else None, turn
        else:
            log.skip("system messages")


def _message(log: LogFile, name: str, text: str, role: Role | None) -> Turn:
    if text.startswith("☎"):
        return left_out(log, "system messages")
    if text == "送信が取り消されたメッセージです":
        return left_out(log, "deleted messages")
    return left_out(log, MEDIA) if _MEDIA.fullmatch(text.partition("\n")[0]) else message(name, text, role)
