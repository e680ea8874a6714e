"""`rejoinder audit`."""

import json
import os
import re
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.options import ClusterOption, JudgeOption, LanguageOption, ThresholdOption, WorkersOption
from rejoinder.cli.terminal import show, show_record, tell
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD
from rejoinder.plurals import counted
from rejoinder.storage.output_files import replacing

if TYPE_CHECKING:
    from rejoinder.audit import Report

FAILED = 1
_RATE = re.compile(r"(\d{1,3}(?:\.\d{0,12})?|\.\d{1,12}) *(%?)")
_CAUSES_SHOWN = 5
_WORST_SHOWN = 3
_LONGEST_QUOTE = 160


@with_log_options
def audit(
    logs: Annotated[list[Path], typer.Argument(metavar="LOGS", help="Files or folders of transcripts.")],
    speakers: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="SPEAKER", help="The bot. Repeatable. Default: the assistant role."),
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report as one page.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for every reply.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a record for every reply.")] = False,
    summary: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figures as JSON.")] = None,
    fail_above: Annotated[
        str | None, typer.Option(metavar="RATE", help="Exit with 1 above this rate, such as 0.1 or 10%.")
    ] = None,
    baseline: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Earlier transcripts to compare with. Repeatable."),
    ] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit with 1 if significantly worse than the baseline.")
    ] = False,
    lang: LanguageOption = None,
    judge: JudgeOption = None,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    *,
    log_options: dict[str, Any],
) -> None:
    """Judge every bot reply in transcripts, and report where the bot lost the thread."""
    from rejoinder.audit import audit as run_audit
    from rejoinder.audit import write_page
    from rejoinder.logs import LogReport, read_logs

    limit = None if fail_above is None else parse_rate(fail_above)
    if fail_if_worse and not baseline:
        raise InputError("--fail-if-worse needs transcripts to compare with. Give them with --baseline PATH.")
    _check_baseline_has_one_path(logs)
    _check_outputs(
        {"--html": html, "--csv": csv, "--summary": summary}, [*logs, *(baseline or ())], log_options
    )
    read = LogReport()
    log_options = log_options | {"bots": speakers or ()}
    try:
        report = run_audit(
            read_logs(logs, report=read, **log_options),
            baseline=read_logs(baseline, report=read, **log_options) if baseline else None,
            speakers=speakers or (),
            lang=lang,
            judge=judge,
            threshold=threshold,
            csv=csv,
            on_turn=(lambda turn: show_record(turn.to_record())) if as_json else None,
            workers=workers,
            cluster=cluster,
        )
    finally:
        tell_skipped(read)
    # The files come first, or `| head` would end the command before they are written.
    if html:
        write_page(report, html)
    if summary:
        with replacing(summary) as draft:
            draft.write_text(json.dumps(report.to_record(), indent=1) + "\n", encoding="utf-8")
    if as_json:
        tell("\n".join(_figures(report)))
    else:
        show("\n".join([*_figures(report), *_causes(report), *_worst(report)]))
    if html:
        tell(f"Wrote the report to {html}.")
    if failures := list(_failures(report, limit, fail_if_worse)):
        tell(f"Failed: {', and '.join(failures)}.")
        raise typer.Exit(FAILED)


def parse_rate(text: str) -> Fraction:
    """Exact, so that 7 in 1,000 is not above 0.7%."""
    match = _RATE.fullmatch(text.strip())
    if not match or (rate := Fraction(match[1]) / (100 if match[2] else 1)) > 1:
        raise InputError(f"--fail-above {text} is not a rate from 0 to 1. Write it like 0.1 or 10%.")
    return rate


def _check_baseline_has_one_path(logs: list[Path]) -> None:
    """Refuse `--baseline old/*`: the shell expands it, and all but the first file would count as new."""
    for option, following in zip(sys.argv, sys.argv[2:], strict=False):
        if option == "--baseline" and len(logs) > 1 and Path(following) in logs:
            raise InputError(
                f"--baseline takes one path, so it is unclear which set {following} belongs to. Put LOGS "
                "first, and then give the baseline's folder, or repeat --baseline for each file."
            )


def _check_outputs(outputs: dict[str, Path | None], logs: list[Path], log_options: dict[str, Any]) -> None:
    """Refuse bad output paths before the long work. `--csv logs/*.csv` must not replace a log."""
    taken: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is None or (path.exists() and not path.is_file() and not path.is_dir()):
            continue
        target = path.resolve()
        if path.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
            raise InputError(
                f"{option} {path} cannot be written. Name a file in a folder that you can write to."
            )
        if taken.setdefault(target, option) != option:
            raise InputError(f"{taken[target]} and {option} both name {path}. Give each its own file.")
        is_input = target in (log.resolve() for log in logs)
        if is_input or (path.exists() and (_is_log(target, log_options) or _is_log(target, {}))):
            raise InputError(f"{option} {path} would replace a log. Name another file.")


def _is_log(path: Path, log_options: dict[str, Any]) -> bool:
    from rejoinder.logs import read_logs

    try:
        return any(read_logs(path, **log_options))
    except InputError:
        return False


def _failures(report: "Report", limit: Fraction | None, fail_if_worse: bool) -> Iterator[str]:
    if limit is not None and Fraction(report.flagged, report.judged) > limit:
        yield f"the breakdown rate, {100 * report.rate:.4g}%, is above {float(100 * limit):g}%"
    if fail_if_worse and report.comparison and report.comparison.outcome == "worse":
        yield "the bot is worse than the baseline"


def _figures(report: "Report") -> Iterator[str]:
    from rejoinder.audit.statistics import describe_interval
    from rejoinder.audit.turns import percent

    for name, each in (("Breakdown rate", report), ("Baseline", report.baseline)):
        if each:
            yield f"{name}: {percent(each.rate)} ({describe_interval(each.interval)})"
            yield (
                f"  Flagged {each.flagged:,} of {counted(each.judged, 'judged reply')}, "
                f"in {each.flagged_conversations:,} of {counted(each.judged_conversations, 'conversation')}."
            )
            if each.faultless is not None:
                yield f"  A faultless bot would get about {counted(each.faultless, 'flag')}."
    if report.comparison:
        yield f"{report.comparison.headline}: {report.comparison.evidence}"
    yield from report.caveats()


def _causes(report: "Report") -> Iterator[str]:
    from rejoinder.audit.reactions import REACTIONS

    if report.failures:
        yield "\nFailures: " + ", ".join(f"{kind} {count:,}" for kind, count in report.failures.items())
    if report.reactions:
        yield "\nWhat the user did next (not in the rate)"
        for name, (flagged, times) in report.reactions.items():
            yield f"  {REACTIONS[name]}: {counted(times, 'time')}, {flagged:,} after a flagged reply"
    if report.flagged:
        yield "\nCommonest reasons"
        width = len(f"{max(report.causes.values()):,}")
        for _, words, count in report.cause_table()[: min(len(report.causes), _CAUSES_SHOWN)]:
            yield f"  {count:>{width},}  {count / report.flagged:>4.0%}  {words}"


def _worst(report: "Report") -> Iterator[str]:
    from rejoinder.audit.turns import clipped, shown_score

    def quote(text: str, most: int = _LONGEST_QUOTE) -> str:
        return clipped(" ".join(text.split()), most)

    for number, turn in enumerate(report.worst[:_WORST_SHOWN]):
        yield "" if number else "\nWorst exchanges"
        yield f"  {shown_score(turn.verdict.score or 0)}  {quote(str(turn.source), 3 * _LONGEST_QUOTE)}"
        yield f"        user: {quote(turn.context[-1])}"
        yield f"        bot:  {quote(turn.reply) or '(no reply)'}"
        yield f"        why:  {quote('; '.join(turn.faults[:2]))}"
