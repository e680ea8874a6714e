"""`rejoinder evaluate`."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.options import BotOption, ConfidenceOption, JsonOption, JudgeOption, open_bot
from rejoinder.cli.terminal import figure, show, show_record, show_table
from rejoinder.errors import InputError
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.bot import Bot
    from rejoinder.conversation import Conversation

_QUESTION_ROWS = {
    "right": "Right",
    "asked": "Asked “Did you mean”",
    "right_offered": "… with the right one on offer",
    "wrong": "Wrong",
    "abstained": "Abstained",
    "out_of_scope_answered": "Out-of-scope questions answered",
    "accuracy": "Right, if it had to answer",
    "right_at_10": "Right, answering 10% of out-of-scope",
    "calibration_error": "Calibration error",
}
_REPLY_COLUMNS = {  # each field's heading and format
    "engine": ("Engine", ""),
    "exact_match": ("Exact", ".1%"),
    "bleu": ("BLEU", ".2f"),
    "chrf": ("chrF", ".1f"),
    "distinct_1": ("Distinct-1", ".3f"),
    "distinct_2": ("Distinct-2", ".3f"),
    "pass_rate": ("Pass", ".1%"),
    "abstentions": ("Abstain", ".1%"),
    "median_ms": ("ms", ".1f"),
    "p95_ms": ("p95 ms", ".1f"),
}


@with_log_options
def evaluate(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOGS", help="Test questions, or conversations it was not trained on."),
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
    min_confidence: ConfidenceOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
    *,
    log_options: dict[str, Any],
) -> None:
    """Score an FAQ bot on test questions, or any bot's replies on held-out conversations."""
    from rejoinder import evaluation
    from rejoinder.logs import LogReport, read_logs

    speaker, read = open_bot(bot, judge=judge), LogReport()
    conversations = read_logs(logs, report=read, **log_options)
    first = next(conversations, None)
    conversations = chain([first] if first else [], conversations)
    if speaker.faq and first and (first.faq or read.files[0].kind) and not engine:
        asked = list(conversations if first.faq else read_logs(faq=logs, **log_options))
        sample = Random(0).sample(asked, limit) if limit and limit < len(asked) else asked
        tell_skipped(read)
        _score_questions(speaker, sample, min_confidence, as_json)
        return
    if min_confidence is not None:
        raise InputError("--min-confidence is for an FAQ's test questions. Leave it out.")
    exchanges = evaluation.held_out_exchanges(conversations, speakers or speaker.speakers, limit)
    tell_skipped(read)
    results = evaluation.evaluate(speaker, exchanges, engine or ())
    if as_json:
        for scores in results:
            show_record(asdict(scores))
        return
    rows = [
        [figure(getattr(scores, name), form) for name, (_, form) in _REPLY_COLUMNS.items()]
        for scores in results
    ]
    show_table([heading for heading, _ in _REPLY_COLUMNS.values()], rows)
    replies = counted(len(exchanges), "reply")
    show(f"\n{replies}. Abstentions are misses. Pass is the judge's, of the replies given.")


def _score_questions(
    bot: "Bot", rows: "list[Conversation]", min_confidence: float | None, as_json: bool
) -> None:
    from rejoinder.evaluation.questions import evaluate_questions

    records = [asdict(scores) for scores in evaluate_questions(bot, rows, min_confidence)]
    if as_json:
        for record in records:
            show_record(record)
        return
    ours = records[0]
    table = [
        (title, *(figure(record[name], ".1%") for record in records))
        for name, title in _QUESTION_ROWS.items()
        if ours[name] is not None
    ]
    show_table(("", "This bot", "Nearest neighbour"), table)
    show(f"\n{counted(ours['questions'], 'question')} in scope, and {ours['out_of_scope']:,} out of scope.")
