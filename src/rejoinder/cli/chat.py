"""`rejoinder chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from rejoinder.cli.options import (
    BotOption,
    ConfidenceOption,
    JsonOption,
    JudgeOption,
    LanguageOption,
    SlotsOption,
    open_bot,
    parse_slots,
)
from rejoinder.cli.reply import remark_on, show_candidates
from rejoinder.cli.terminal import show, show_record, tell

_HELP = "/why shows the last reply's candidates, /new starts again, and /quit or Ctrl-D leaves."


def chat(
    bot: BotOption = None,
    min_confidence: ConfidenceOption = None,
    slot: SlotsOption = None,
    lang: LanguageOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Talk to a bot in the terminal. Reads piped lines too."""
    slots, typed = parse_slots(slot), sys.stdin.isatty()
    # Which starter bot to open is told from the first line, unless someone is waiting at the prompt.
    speaker = open_bot(bot, lang, judge) if bot or lang or typed else None
    if speaker and typed:
        speaker.reply("Hello")  # loads the models now, not after the first line
        tell(_HELP)
    history: list[str] = []
    answer = None
    for line in filter(None, map(str.strip, _typed_lines() if typed else _piped_lines())):
        if typed and line == "/quit":
            return
        if typed and line == "/new":
            history = []
        elif typed and line == "/why":
            show_candidates(answer) if answer else tell("Say something first.")
        else:
            if speaker is None or (bot is None and lang is None and not history):
                speaker = open_bot(None, None, judge, [line])
            answer = speaker.reply([*history, line], min_confidence=min_confidence, slots=slots)
            history += [line, answer.text]
            if as_json:
                show_record(answer.to_record())
            else:
                show(f"bot> {answer.text}" if typed else " ".join(answer.text.splitlines()))
                if typed and bot and (remark := remark_on(answer)):
                    tell(f"     {remark}")


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives input() line editing)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("you> ")
    show()


def _piped_lines() -> Iterator[str]:
    return (line.decode("utf-8-sig", errors="replace") for line in sys.stdin.buffer)
