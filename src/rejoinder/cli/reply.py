"""`rejoinder reply`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
from rejoinder.cli.terminal import figure, show, show_record, show_table, tell
from rejoinder.errors import InputError

if TYPE_CHECKING:
    from rejoinder.bot import Reply

_SHOWN_CHARACTERS = 160


def reply(
    turns: Annotated[
        list[str] | None, typer.Argument(metavar="TURN", help="The history, oldest first.")
    ] = None,
    bot: BotOption = None,
    input_file: Annotated[
        Path | None,
        typer.Option("--input", metavar="FILE", help='JSON Lines with "context"; - for standard input.'),
    ] = None,
    engine: Annotated[
        str | None,
        typer.Option(
            metavar="faq|retrieval|rules|smt|smt-paper|ir-status", help="One engine's own best, unjudged."
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="K", help="Give up to K distinct suggestions.")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Have ir-status pick at random among its ten.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each candidate and why it lost.")] = False,
    min_confidence: ConfidenceOption = None,
    slot: SlotsOption = None,
    lang: LanguageOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reply to a history."""
    from rejoinder.conversation import Exchange
    from rejoinder.logs import read_exchanges

    if bool(turns) == bool(input_file):
        raise InputError('Give either the turns, as in: rejoinder reply "Hello", or --input FILE.')
    exchanges = (
        read_exchanges(input_file, need_reply=False, need_label=False)
        if input_file
        else iter([Exchange(tuple(turns or ()), "")])
    )
    if (first := next(exchanges, None)) is None:
        raise InputError(f'{input_file} holds no records. Give one a line, like {{"context": ["Hello"]}}.')
    slots, speaker = parse_slots(slot), open_bot(bot, lang, judge, first.context)
    for exchange in chain([first], exchanges):
        answer = speaker.reply(
            exchange.context,
            engine,
            1 if top is None else top,
            seed,
            min_confidence=min_confidence,
            slots=slots | dict(exchange.slots or {}),
        )
        if as_json:
            echoed = {} if exchange.id is None else {"id": exchange.id}
            show_record(echoed | answer.to_record(explain, suggestions=top is not None))
            continue
        if top is not None and answer.suggestions:
            for number, suggestion in enumerate(answer.suggestions, 1):
                show(f"{number}. {suggestion.text}")
        else:
            show(answer.text)
        if not input_file and (remark := remark_on(answer)):
            tell(remark)
        if explain:
            show_candidates(answer)


def remark_on(answer: "Reply") -> str | None:
    """What the reply's text alone does not tell."""
    if answer.handover:
        return "(A person should take over.)"
    return f"({answer.reason})" if answer.abstained and not answer.did_you_mean else None


def show_candidates(answer: "Reply") -> None:
    show()
    show(answer.reason)
    if answer.context_words:
        show(f"Context words: {' '.join(answer.context_words)}")
    if not answer.candidates:
        show("No engine had a candidate.")
        return
    rows = [
        (
            (candidate.text or candidate.question or "")[:_SHOWN_CHARACTERS],
            candidate.engine,
            *(figure(share, ".2f") for share in (candidate.confidence, candidate.score)),
            candidate.outcome,
            candidate.source or "",
        )
        for candidate in answer.candidates
    ]
    show_table(("Candidate", "Engine", "Confidence", "Score", "Outcome", "Source"), rows)
