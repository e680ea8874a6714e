"""The options that several commands share, and what turns them into values."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rejoinder.errors import InputError

if TYPE_CHECKING:
    from rejoinder.bot import Bot

BotOption = Annotated[
    Path | None, typer.Option("--bot", metavar="DIR", help="A trained bot. Default: the starter bot.")
]
JudgeOption = Annotated[
    Path | None, typer.Option("--judge", metavar="DIR", help="Your own judge. Default: the shipped one.")
]
LanguageOption = Annotated[
    str | None, typer.Option("--lang", metavar="en|ja", help="Default: told from the text.")
]
SpeakersOption = Annotated[
    list[str] | None,
    typer.Option(
        "--as",
        metavar="SPEAKER",
        help="Whose turns are the replies. Repeatable. Default: the assistant's, or all.",
    ),
]


def _checked_confidence(given: float | None) -> float | None:
    if given is not None and not 0 <= given <= 1:  # Typer's own range lets nan through
        raise InputError(f"--min-confidence is {given:g}. Give a number from 0 to 1.")
    return given


ConfidenceOption = Annotated[
    float | None,
    typer.Option(
        "--min-confidence",
        metavar="P",
        callback=_checked_confidence,
        help="The bot answers from this confidence up; at 0, always.",
    ),
]
WorkersOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. Default: all.")]
ClusterOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
SlotsOption = Annotated[
    list[str] | None, typer.Option("--slot", metavar="NAME=VALUE", help="Fills {{NAME}}. Repeatable.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
ThresholdOption = Annotated[
    float, typer.Option(metavar="SCORE", help="A reply is coherent from this score up.")
]
MemoryOption = Annotated[str, typer.Option(metavar="SIZE", help="The memory budget.")]
# The commands that serve pages pass these three to `Access.from_options`.
HostOption = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in.")
]
PortOption = Annotated[
    int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 takes any free port.")
]
AllowedHostsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--allowed-host",
        metavar="NAME",
        help="A name that callers use, as behind a reverse proxy. Repeatable.",
    ),
]

_SIZE = re.compile(r"(\d+(?:\.\d+)?) *([KMGT])(I?)B?")


def parse_size(size: str) -> int:
    if not (match := _SIZE.fullmatch(size.strip().upper())):
        raise InputError(f"--memory {size} is not a size. Write it like 4GB or 1500MB.")
    number, unit, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** ("KMGT".index(unit) + 1))


def parse_slots(pairs: Iterable[str] | None) -> dict[str, str]:
    slots = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise InputError(f"--slot {pair} is not NAME=VALUE. Write it like --slot name=Sam.")
        slots[name] = value
    return slots


def open_bot(
    folder: Path | None, lang: str | None = None, judge: Path | None = None, texts: Iterable[str] = ()
) -> "Bot":
    """The bot in `folder`, or else the starter bot for `lang` or for the language of `texts`."""
    from rejoinder.bot import Bot
    from rejoinder.lang.detect import detect_language

    own_judge = None
    if judge:
        from rejoinder.judge import Judge

        own_judge = Judge.load(judge)
    if folder is None:
        return Bot.starter(lang or detect_language(texts) or "en", own_judge)
    bot = Bot.load(folder, own_judge)
    if lang not in (None, bot.language):
        raise InputError(f"{folder} was trained for the language {bot.language!r}. Leave out --lang.")
    return bot
