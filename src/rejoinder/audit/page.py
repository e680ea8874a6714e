"""The report as one HTML file that needs nothing else. Its script only filters, so it reads without one."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.audit.reactions import REACTIONS
from rejoinder.audit.report import Report
from rejoinder.audit.statistics import describe_interval
from rejoinder.audit.turns import CAUSES, AuditedTurn, clipped, percent, shown_score
from rejoinder.judge import FAILURES
from rejoinder.plurals import counted
from rejoinder.storage.output_files import replacing
from rejoinder.styles import BASE_STYLES

_TEMPLATES = Path(__file__).with_name("templates")


class Bar(NamedTuple):
    """Its heights are shares of the replies."""

    label: str
    title: str
    flagged: float
    coherent: float
    baseline: float  # 0 draws no mark


def write_page(report: Report, path: str | Path) -> None:
    """Replaces an old page only when the new one is whole."""
    with replacing(path) as draft:
        draft.write_bytes(_render(report).encode(errors="replace"))


def _render(report: Report) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Any] = {
        "percent": percent,
        "counted": counted,
        "clipped": clipped,
        "interval": describe_interval,
        "other_faults": _other_faults,
        "number": "{:,}".format,
        "score": shown_score,
        "short_path": lambda file: "/".join(Path(file).parts[-2:]),
    }
    environment.filters.update(filters)
    environment.globals.update(causes=CAUSES, failures=FAILURES, reactions=REACTIONS)
    script = "".join((_TEMPLATES / name).read_text("utf-8") for name in ("marks.js", "filters.js"))
    return environment.get_template("report.html").render(
        report=report,
        excerpts=report.excerpts,
        ranks={(each.file, each.id): rank for rank, each in reversed(list(enumerate(report.excerpts, 1)))},
        scores=_chart(list(_score_bars(report))),
        depths=_chart(list(_depth_bars(report))),
        styles=BASE_STYLES.read_text("utf-8") + (_TEMPLATES / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _other_faults(turn: AuditedTurn) -> list[str]:
    """Up to two faults of a reply besides its main cause, named as the report names them."""
    against = (reason for reason in turn.verdict.reasons if reason.weight < 0 and reason.kind != turn.cause)
    names = (CAUSES.get(reason.kind, reason.text[:1].upper() + reason.text[1:]) for reason in against)
    return list(dict.fromkeys(names))[:2]


def _score_bars(report: Report) -> Iterator[Bar]:
    """The share of the judged replies in each band of score."""
    width, baseline = 1 / len(report.by_score), report.baseline
    for number, (flagged, judged) in enumerate(report.by_score):
        label = f"{number * width:g}" if number % 4 == 0 else ""
        title = f"Score {number * width:.2f} to {(number + 1) * width:.2f}: {counted(judged, 'reply')}"
        before = baseline.by_score[number].judged / baseline.judged if baseline else 0
        yield Bar(label, title, flagged / report.judged, (judged - flagged) / report.judged, before)


def _depth_bars(report: Report) -> Iterator[Bar]:
    """The breakdown rate of the bot's first replies, of its second ones, and so on."""
    for depth, band in enumerate(report.by_depth, 1):
        label = f"{depth}+" if depth == len(report.by_depth) else str(depth)
        title = f"Reply {label}: {band.flagged:,} of {band.judged:,} flagged"
        yield Bar(
            label, title, band.rate, 0, report.baseline.by_depth[depth - 1].rate if report.baseline else 0
        )


def _chart(bars: list[Bar]) -> dict[str, Any]:
    """The bars, and a round share for the top of their axis."""
    highest = max(max(bar.flagged + bar.coherent, bar.baseline) for bar in bars)
    top = next((top for top in (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8) if top >= highest), 1.0)
    return {"top": top, "bars": bars}
