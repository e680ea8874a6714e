"""A study's HTML: the raters' pages, the owner's, and the report, which is one file with no script."""

from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rejoinder.study import Study
from rejoinder.study.chats import MESSAGE_CHARACTERS, PATIENCE
from rejoinder.study.entries import CollectDesign
from rejoinder.study.tables import Bars, Report, summary, tables
from rejoinder.styles import BASE_STYLES

_HERE = Path(__file__).parent
_FOLDER = _HERE / "study_templates"
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SHADES = 9  # the classes shade-0 to shade-8 of study.css
_NARROWEST_CAPTIONED = 9  # percent of the plot


class Segment(NamedTuple):
    start: float  # percent of the plot
    width: float
    colour: str
    series: str
    caption: str


def study_page(study: Study, name: str, notice: str = "") -> str:
    """A rater's page, the owner's or a notice. It gets nothing of the design that would unblind a rater."""
    design, words = study.design, _words(study.design.language)
    return _TEMPLATES.get_template(f"{name}.html").render(
        language=design.language,
        task=study.kind,
        words=words,
        instructions=design.instructions or words[f"{study.kind}_instructions"],
        notice=notice,
        message_characters=MESSAGE_CHARACTERS,
        patience=PATIENCE + (design.pause if isinstance(design, CollectDesign) else 0),
    )


def report_page(report: Report) -> str:
    styles = "".join(path.read_text("utf-8") for path in (BASE_STYLES, _HERE / "static" / "study.css"))
    template = _TEMPLATES.get_template("report.html")
    return template.render(name=report["study"], styles=styles, body=report_body(report))


def report_body(report: Report) -> str:
    return _TEMPLATES.get_template("report_body.html").render(
        name=report["study"],
        summary=summary(report),
        tables=tables(report),
        colours=_colours,
        segments=_segments,
        narrowest=_NARROWEST_CAPTIONED,
    )


@cache
def _words(language: str) -> dict[str, str]:
    return yaml.safe_load((_FOLDER / f"words-{language}.yml").read_bytes())


def _colours(bars: Bars) -> list[str]:
    if bars.colours == "opposed":
        return ["for", "even", "against"]
    last = len(bars.legend) - 1
    return [f"shade-{round(series * (_SHADES - 1) / last)}" for series in range(last + 1)]


def _segments(bars: Bars, values: list[float]) -> list[Segment]:
    scale = 100 / (max(sum(row) for _, row in bars.rows) or 1)
    starts = accumulate(values, initial=0)
    return [
        Segment(round(start * scale, 2), round(value * scale, 2), colour, series, _caption(value))
        for start, value, colour, series in zip(starts, values, _colours(bars), bars.legend, strict=False)
        if value
    ]


def _caption(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.0%}"
