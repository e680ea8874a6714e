"""`rejoinder train`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.options import (
    ClusterOption,
    JsonOption,
    LanguageOption,
    MemoryOption,
    SpeakersOption,
    WorkersOption,
    parse_size,
)
from rejoinder.cli.terminal import show, show_record
from rejoinder.engines.smt import DEFAULT_CONTEXT
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.bot.settings import FaqReport, TrainingReport
    from rejoinder.privacy.sifting import Kind

_NAMED = 5
_TAKEN_FOR = {
    "faq": "an FAQ: its answers are said to anyone, as written. If not, use --tickets.",
    "tickets": "customers' conversations: what may be private is held. If not, use --faq.",
}


@with_log_options
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The bot's folder.")],
    logs: Annotated[list[Path] | None, typer.Argument(metavar="LOGS", help="Files or folders.")] = None,
    faq: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A table of your own answers. Repeatable.")
    ] = None,
    tickets: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of customers' conversations. Repeatable."),
    ] = None,
    lang: LanguageOption = None,
    context: Annotated[
        str, typer.Option(metavar="none|pair|token", help="The smt-paper engine's context model.")
    ] = DEFAULT_CONTEXT,
    speakers: SpeakersOption = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="AIML_DIR", help="AIML rules, as a third engine.")
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A public detail that is never withheld. Repeatable."),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            metavar="customers|chat|public",
            help="What the logs are, for privacy. Default: told from each file.",
        ),
    ] = None,
    fallback: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What to say when nothing fits.")
    ] = None,
    forget_edits: Annotated[
        bool,
        typer.Option("--forget-edits", help="Drop the old bot's --allow, --fallback, blocks and approvals."),
    ] = False,
    memory: MemoryOption = "4GB",
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    *,
    log_options: dict[str, Any],
) -> None:
    """Learn a bot from an FAQ, conversation logs, AIML rules, or any mix of them."""
    from rejoinder.bot import Bot
    from rejoinder.bot.settings import Origin
    from rejoinder.logs import LogReport, read_logs

    read = LogReport()
    bot = Bot.train(
        read_logs(logs or (), faq=faq or (), tickets=tickets or (), report=read, **log_options)
        if logs or faq or tickets
        else None,
        lang=lang,
        context=context,
        speakers=speakers or (),
        rules=rules,
        allow=allow or (),
        fallback=fallback,
        folder=output,
        memory=parse_size(memory),
        workers=workers,
        cluster=cluster,
        forget_edits=forget_edits,
        kind=cast("Kind | None", kind),
        origin=Origin.of(logs or (), log_options, output, faq or (), tickets or ()),
    )
    tell_skipped(read)
    tables = {file.file: file.kind for file in read.files if file.kind}
    if as_json:
        show_record({"bot": str(output), "language": bot.language, "tables": tables, **asdict(bot.report)})
        return
    _show_faq(tables, bot.report.faq)
    _show_logs(bot.report, output, chosen=bool(speakers))
    show(f"Saved the bot in {output}. Try it: rejoinder chat --bot {output}")


def _show_faq(tables: dict[str, str], faq: "FaqReport") -> None:
    for kind, meaning in _TAKEN_FOR.items():
        if files := [file for file, taken_for in tables.items() if taken_for == kind]:
            more = f" and {len(files) - _NAMED:,} more" if len(files) > _NAMED else ""
            show(f"Took {', '.join(files[:_NAMED])}{more} for {meaning}")
    if faq.questions:
        taught = f", {faq.taught:,} of them taught" if faq.taught else ""
        show(f"Learned {counted(faq.answers, 'answer')} to {counted(faq.questions, 'question')}{taught}.")
    if faq.blank:
        show(f"Left out {counted(faq.blank, 'question')} with a blank answer.")
    if faq.slots:
        show(f"Some answers are said only when the caller fills: {', '.join(faq.slots)}.")
    if faq.conflicts:
        show(f"Two or more answers to {counted(len(faq.conflicts), 'question')}; the first is given:")
        _show_some(faq.conflicts[:_NAMED], len(faq.conflicts), ", which --json lists")


def _show_logs(report: "TrainingReport", folder: Path, chosen: bool) -> None:
    if report.replies:
        others = f" and {report.other_speakers:,} more" if report.other_speakers else ""
        hint = " --as SPEAKER learns only one's." if len(report.speakers) > 1 and not chosen else ""
        conversations = counted(report.conversations, "conversation")
        show(f"Learned {counted(report.replies, 'reply')} from {conversations}.")
        show(f"Replies by: {_tally(report.speakers)}{others}.{hint}")
    if report.chats:
        show(
            f"Took {counted(report.chats, 'conversation')} for chat among friends, whose one-off sentences "
            "may be said. If they are customers', train again with --kind customers."
        )
    if report.redacted:
        show(f"Redacted: {_tally(report.redacted)}.")
    if report.withheld:
        show(f"Withheld replies: {_tally(report.withheld)}. --allow TEXT keeps your own public details.")
        _show_some(report.first_withheld, sum(report.withheld.values()))
    if report.held:
        rest = f", and learned the rest of {counted(report.shortened, 'reply')}" if report.shortened else ""
        show(
            f"Held {counted(report.held, 'sentence')}{rest}. "
            f"To read and approve what was held: rejoinder review --bot {folder}"
        )
    if report.templates:
        show(f"Said only with the present conversation's details: {counted(report.templates, 'reply')}.")
    if report.rules:
        show(f"Compiled {counted(report.rules, 'rule')}.")
        _show_some(report.rule_notes)


def _show_some(lines: Sequence[object], total: int = 0, hint: str = "") -> None:
    for line in lines:
        show(f"  {line}")
    if total > len(lines):
        show(f"  and {total - len(lines):,} more{hint}")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in Counter(counts).most_common())
