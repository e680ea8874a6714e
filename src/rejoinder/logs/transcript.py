"""Plain text with one `Name: text` line a message."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from rejoinder.conversation import Conversation
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.stamped_text import STAMP
from rejoinder.logs.times import CLOCK
from rejoinder.logs.turns import assemble, message
from rejoinder.logs.words import NOTES, SYSTEM, plain, role_of, role_of_name, word_set

_TIME = rf"(?:[\[(](?:{STAMP}|{CLOCK})[\])]|(?:{STAMP}|{CLOCK})(?= ))"
_SPEAKER_LINE = re.compile(
    rf"\s{{0,8}}(?:{_TIME}\s{{0,4}}(?:- )?)?\*{{0,2}}(?P<name>[^\W\d_][\w.'’&@/()（）・ \u3000-]{{0,39}}?)"
    rf"(?: said)?(?: ?{_TIME})?\*{{0,2}} ?(?::(?!//|\\)(?!(?<=\d:)\d\d)|：)(?:\*\*(?=\s))?(?P<text>.*)",
    re.IGNORECASE,
)
_DIVIDER = re.compile(r"([-=_*#~─━＝])\1{2}.*|#{1,6} .*")
_CHAT_EVENT = re.compile(rf"(?:{_TIME} )?\*\*\* .{{1,200}} \*\*\*", re.IGNORECASE)
_HEADING = re.compile(
    r"\W{0,3}((conversation|dialogue|dialog|chat|session|ticket|会話|対話)\W{0,3}\d"
    r"|(date|subject|日時|件名) ?[:：]).{0,60}",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# These open a line with a colon and name nobody.
_LABELS = word_set(
    "note notes nb ps re subject date time title topic from to cc url link email phone tel address name "
    "order order_number order_id total price status ticket id step option example tip important reason "
    "summary warning error info debug 件名 日時 日付 場所 住所 電話 電話番号 "
    "注文番号 注意 例 備考 名前 氏名 金額"
)
_TEXT_SUFFIXES = ("", ".txt", ".text", ".log", ".md", ".chat")
_RARE_SHARE = 0.1


class _Said(NamedTuple):
    number: int  # of its first line
    speaker: str
    lines: list[str]


class _Layout(NamedTuple):
    speakers: dict[str, str]  # each one's first spelling, by plain name
    usual_gap: int  # blank lines between the turns of one conversation
    spoken_lines: int
    lines: int


def is_transcript(log: LogFile) -> bool:
    if not log.named and log.suffix not in _TEXT_SUFFIXES:
        return False
    layout = _survey(log, log.head.split("\n"))
    if any(role_of_name(name) for name in layout.speakers.values()):
        return log.named or len(layout.speakers) > 1
    takes_turns = layout.spoken_lines > len(layout.speakers)
    if takes_turns and len(layout.speakers) > 1:
        return 5 * layout.spoken_lines >= layout.lines
    # Many names, each said once, are the keys of a settings file or a header.
    return layout.spoken_lines == layout.lines > 1 and len(layout.speakers) <= 2 + log.named


def read_transcript(log: LogFile) -> Iterator[Conversation | None]:
    layout = _survey(log, (line for _, line in log.lines()))
    if not layout.speakers:
        raise log.not_a_log("no line has the form `Name: text`. Check the file, and --format.")
    for number, block in enumerate(_blocks(log, layout), 1):
        messages = [message(who, "\n".join(lines)) for _, who, lines in block if plain(who) not in NOTES]
        log.skip("internal notes", len(block) - len(messages))
        yield assemble(log, str(number), messages, place=block[0].number)


def named_messages(log: LogFile) -> list[tuple[int, str, str]]:
    """Each message's line number, speaker and text, whatever the gaps between them."""
    layout = _survey(log, (line for _, line in log.lines()))
    said = chain.from_iterable(_blocks(log, layout))
    return [(number, who, "\n".join(lines).strip()) for number, who, lines in said]


def _speaker_line(line: str) -> tuple[str, str] | None:
    match = _SPEAKER_LINE.match(line)
    if not match or plain(match["name"]).rstrip("0123456789") in _LABELS or len(match["name"].split()) > 4:
        return None
    return match["name"].strip(), match["text"]


def _survey(log: LogFile, lines: Iterable[str]) -> _Layout:
    """Find who speaks, as opposed to what else ends in a colon, and how far apart turns are set."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    gaps: Counter[int] = Counter()
    gap = total = 0
    for raw in lines:
        line = _COLOUR.sub("", raw).strip()
        if not line or _DIVIDER.fullmatch(line):
            gap += not line
            continue
        if spoken := _speaker_line(line):
            gaps[gap] += bool(counts)
            counts[plain(spoken[0])] += 1
            spellings.setdefault(plain(spoken[0]), spoken[0])
        gap, total = 0, total + 1
    sides_named = {role_of_name(name) for name in spellings.values()} >= {"user", "assistant"}
    often = max(2, _RARE_SHARE * counts.total())
    known = SYSTEM | NOTES | {plain(agent) for agent in log.options.agents}
    speakers = {
        key: name
        for key, name in spellings.items()
        if role_of(name) or key in known or counts[key] >= often or (_is_name(name) and not sides_named)
    }
    return _Layout(speakers, _low_median(gaps), sum(counts[key] for key in speakers), total)


def _is_name(name: str) -> bool:
    """Whether text before a colon looks like a speaker: "Mary Ann" and "bob" do, "Here is how" does not."""
    words = name.split()
    if len(words) > 1:
        return not (words[0][0].islower() or words[-1][0].islower())
    return name.isascii() or len(name) <= 12


def _low_median(counts: Counter[int]) -> int:
    values = sorted(+counts)
    running = accumulate(counts[value] for value in values)
    return next((value for value, seen in zip(values, running, strict=True) if 2 * seen >= counts.total()), 0)


def _blocks(log: LogFile, layout: _Layout) -> Iterator[list[_Said]]:
    """The messages of each conversation."""
    block: list[_Said] = []
    between: list[str] = []  # blank lines and dividers: a break if a speaker follows, and text if not
    for number, raw in log.lines():
        line = _COLOUR.sub("", raw).rstrip()
        if _CHAT_EVENT.fullmatch(line):
            log.skip("system messages")
            continue
        if not line or _DIVIDER.fullmatch(line):
            between.append(line)
            continue
        spoken = _speaker_line(line.lstrip())
        is_break = any(between) or len(between) > layout.usual_gap
        if spoken and plain(spoken[0]) in layout.speakers:
            if block and is_break:
                yield block
                block = []
            block.append(_Said(number, layout.speakers[plain(spoken[0])], [spoken[1]]))
        elif block and not (is_break and _HEADING.fullmatch(line)):  # such as "Conversation 2"
            if spoken:
                log.note("a rare name before a colon continues the turn above; --agent makes it a speaker")
            block[-1].lines.extend([*between, line])
        else:
            log.skip("lines outside any turn")
            continue
        between = []
    if block:
        yield block
