"""`rejoinder evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rejoinder.cli.bot_options import BotOption, JsonOption, JudgeOption, open_bot
from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.terminal import show, show_record, show_table
from rejoinder.plurals import counted

_HEADINGS = ("Engine", "Exact", "BLEU", "chrF", "Distinct-1", "Distinct-2", "Pass", "Abstain", "ms", "p95 ms")


@with_log_options
def evaluate(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOGS", help="Conversations the bot was not trained on.")
    ],
    bot: BotOption = None,
    speakers: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="SPEAKER", help="Whose replies to match. Default: as in training."),
    ] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this engine, or bot for the whole. Repeatable."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Score a fixed sample of N replies.")
    ] = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a bot's replies on held-out conversations, engine by engine."""
    from dataclasses import asdict

    from rejoinder import evaluation
    from rejoinder.logs import LogReport, read_logs

    speaker, read = open_bot(bot, judge=judge), LogReport()
    exchanges = evaluation.held_out_exchanges(
        read_logs(logs, report=read, **reading), speakers or speaker.speakers, limit
    )
    tell_skipped(read)
    results = evaluation.evaluate(speaker, exchanges, engine or ())
    if as_json:
        for scores in results:
            show_record(asdict(scores))
        return
    rows = [
        (
            scores.engine,
            f"{scores.exact_match:.1%}",
            f"{scores.bleu:.2f}",
            f"{scores.chrf:.1f}",
            f"{scores.distinct_1:.3f}",
            f"{scores.distinct_2:.3f}",
            "" if scores.pass_rate is None else f"{scores.pass_rate:.1%}",
            f"{scores.abstentions:.1%}",
            f"{scores.median_ms:.1f}",
            f"{scores.p95_ms:.1f}",
        )
        for scores in results
    ]
    show_table(_HEADINGS, rows)
    replies = counted(len(exchanges), "reply")
    show(f"\n{replies}. Abstentions are misses. Pass is the judge's, of the replies given.")
