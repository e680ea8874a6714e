"""`rejoinder tune`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.terminal import show_record, show_table, tell
from rejoinder.errors import InputError

_MEASURES = {
    "bleu": "BLEU-3",
    "length_ratio": "Length, against real replies",
    "excess_echo": "Echo of the turn, beyond real replies",
    "unattested": "Words that end no known 4-gram",
    "repeated": "Word pairs said twice",
}


@with_log_options
def tune(
    logs: Annotated[list[Path], typer.Argument(help="Conversations that the bot was not trained on.")],
    bot: Annotated[Path, typer.Option(metavar="DIR", help="The bot to tune.")],
    speakers: Annotated[
        list[str] | None, typer.Option("--as", metavar="SPEAKER", help="Whose replies to aim at. Repeatable.")
    ] = None,
    pairs: Annotated[int, typer.Option(min=1, metavar="N", help="Use at most this many pairs.")] = 2000,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON record.")] = False,
    *,
    log_options: dict[str, Any],
) -> None:
    """Tune the smt-paper engine's weights on held-out logs. They are saved only if they check out better."""
    from rejoinder.bot import Bot
    from rejoinder.engines.smt import tuning
    from rejoinder.logs import LogReport, read_logs

    loaded = Bot.load(bot)
    if loaded.smt is None:
        raise InputError(f"{bot} was trained without logs, so it has no weights to tune. Train it on logs.")
    report = LogReport()
    exchanges = tuning.sample_exchanges(read_logs(logs, report=report, **log_options), pairs, speakers or ())
    tell_skipped(report)
    tuned = tuning.tune(loaded.smt, exchanges)
    if tuned.improved:
        loaded.with_weights(tuned.weights).save(bot)
    before, after = tuned.before._asdict(), tuned.after._asdict()
    if json:
        outcome = {"saved": tuned.improved, "pairs": tuned.pairs, "weights": tuned.weights}
        show_record(outcome | {"before": before, "after": after})
    else:
        rows = [(label, f"{before[name]:.3f}", f"{after[name]:.3f}") for name, label in _MEASURES.items()]
        show_table(["On the pairs kept for checking", "Before", "After"], rows)
    tell(
        f"Saved the new weights in {bot}."
        if tuned.improved
        else f"The new weights did no better, so {bot} is unchanged."
    )
