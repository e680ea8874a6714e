"""`rejoinder judge train` and `rejoinder judge evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rejoinder.cli.experiment import experiment
from rejoinder.cli.options import JsonOption, JudgeOption, LanguageOption, ThresholdOption
from rejoinder.cli.terminal import figure, show, show_record, show_table, tell
from rejoinder.conversation import Exchange
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.judge import Judge
    from rejoinder.judge.quality import Quality

app = typer.Typer(help="Train a judge on labelled replies, or measure one.")

LabelledArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="LABELLED...",
        help='JSON Lines with "context", "reply" and "label", or DBDC files or folders.',
    ),
]
_FIGURES = {
    "auc": "AUC",
    "spearman": "Spearman",
    "accuracy": "Accuracy",
    "f1": "F1 (incoherent)",
    "false_acceptance": "Bad replies passed",
    "false_rejection": "Good replies flagged",
    "calibration_error": "Calibration error",
}


@app.command()
def train(
    labelled: LabelledArgument,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where to save the judge.")],
    alone: Annotated[
        bool, typer.Option("--alone", help="Learn rules from these labels only, not from the shipped ones.")
    ] = False,
    judge: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start from this judge. Default: the shipped one.")
    ] = None,
    lang: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a judge from labelled replies, and show its cross-validated quality."""
    from rejoinder.judge.training import train_judge

    exchanges, base = _read(labelled, judge, lang)
    training = train_judge(exchanges, base, alone=alone)
    training.judge.save(out)
    _tell_skipped(training.skipped)
    base_name = "starting" if judge else "shipped"
    if as_json:
        qualities = {"cross_validated": asdict(training.quality), base_name: asdict(training.base_quality)}
        show_record({"judge": str(out), "language": base.language, "folds": training.folds} | qualities)
    else:
        yours = f"Yours ({training.folds} folds)"
        _show_qualities({yours: training.quality, base_name.capitalize(): training.base_quality})
    tell(f"Saved the judge in {out}. Use it with --judge {out}.")


@app.command()
def evaluate(
    labelled: LabelledArgument,
    judge: JudgeOption = None,
    lang: LanguageOption = None,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    false_acceptance: Annotated[
        float, typer.Option(metavar="RATE", help="Find the threshold that passes this share of bad replies.")
    ] = 0.1,
    as_json: JsonOption = False,
) -> None:
    """Measure a judge against labelled replies."""
    from rejoinder.judge.judge import checked_threshold
    from rejoinder.judge.quality import measure_quality, threshold_for
    from rejoinder.judge.training import Labelled

    checked_threshold(threshold)
    if not 0 <= false_acceptance <= 1:
        raise InputError(f"--false-acceptance is {false_acceptance}. Give a share from 0 to 1, such as 0.05.")
    exchanges, measured = _read(labelled, judge, lang)
    data = Labelled.read(measured, exchanges)
    _tell_skipped(data.skipped)
    scores = data.scores(measured.rules)
    quality = measure_quality(scores, data.labels, threshold)
    needed = threshold_for(scores, data.labels, false_acceptance)
    cost = None if needed is None else measure_quality(scores, data.labels, needed).false_rejection
    if as_json:
        wanted = {"false_acceptance": false_acceptance, "threshold": needed, "false_rejection": cost}
        show_record(asdict(quality) | {"threshold": threshold, "skipped": data.skipped, "wanted": wanted})
        return
    _show_qualities({f"At threshold {threshold:g}": quality})
    if needed is None:
        show(f"\nThese labels give no threshold that passes at most {false_acceptance:.1%} of bad replies.")
    else:
        flagged = "" if cost is None else f" It flags {cost:.1%} of good ones."
        show(f"\n--threshold {needed:g} passes at most {false_acceptance:.1%} of bad replies.{flagged}")


app.command()(experiment)


def _read(paths: list[Path], folder: Path | None, lang: str | None) -> "tuple[list[Exchange], Judge]":
    from rejoinder.judge import judge_for
    from rejoinder.judge.choice import chosen_judge
    from rejoinder.logs import read_exchanges

    exchanges = [exchange for path in paths for exchange in read_exchanges(path, need_label=True)]
    if not exchanges:
        raise InputError(
            f'{paths[0]} holds no labelled replies. Give records with "context", "reply" and "label".'
        )
    texts = (text for exchange in exchanges for text in (*exchange.context[-1:], exchange.reply))
    return exchanges, chosen_judge(folder, lang) or judge_for(texts)


def _tell_skipped(count: int) -> None:
    if count:
        tell(f"Left out {count:,} of the replies: they have no turn before them, or are in another language.")


def _show_qualities(columns: "dict[str, Quality]") -> None:
    figures = [asdict(quality) for quality in columns.values()]
    rows = [
        [name, *(figure(column[key], ".3f", "n/a") for column in figures)] for key, name in _FIGURES.items()
    ]
    show_table([counted(figures[0]["replies"], "reply"), *columns], rows)
