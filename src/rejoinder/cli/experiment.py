"""`rejoinder judge experiment`: the coherence paper's tables and figure, on labelled replies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rejoinder.cli.terminal import figure, show, show_record, show_table, tell
from rejoinder.errors import InputError
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.judge.experiment import Outcome, Pair, Row
    from rejoinder.lang import Language

_USUAL_WORKERS = 4  # each holds a pattern cache of a gigabyte or so


def experiment(
    labelled: Annotated[
        list[Path],
        typer.Argument(help="Labelled replies. Each file or DBDC folder is a data set of its own."),
    ],
    pictures: Annotated[
        Path | None, typer.Option(help="Folder for each data set's error curves.  [default: the current one]")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="en or ja. Told from the text if left out.")] = None,
    folds: Annotated[int, typer.Option(min=2, help="Folds of the cross-validation, split by dialogue.")] = 10,
    rounds: Annotated[int, typer.Option(min=1, help="Rounds of boosting.")] = 1000,
    max_nodes: Annotated[int, typer.Option(min=1, help="Most nodes in a subtree.")] = 9,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help=f"Folds run at once.  [default: the cores, up to {_USUAL_WORKERS}]"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON record for each data set.")] = False,
) -> None:
    """Repeat the experiment of Higashinaka et al. (2014) on labelled replies."""
    from rejoinder.judge.experiment import run_experiment
    from rejoinder.judge.experiment_figure import draw_error_curves
    from rejoinder.runtime.workers import Workers, available_cores

    # A run takes minutes, so every file is read and the folder made before the first one starts.
    data_sets = [_read(path, lang) for path in labelled]
    folder = pictures or Path()
    folder.mkdir(parents=True, exist_ok=True)
    pool = Workers(workers or min(available_cores(), _USUAL_WORKERS))
    for path, name, (pairs, language) in zip(labelled, _names(labelled), data_sets, strict=True):
        try:
            outcome = run_experiment(pairs, language, pool, folds=folds, rounds=rounds, max_nodes=max_nodes)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        picture = folder / f"{name}-error-curves.png"
        if as_json:
            show_record(
                {"data": str(path), "language": language.code, "picture": str(picture)} | outcome.to_record()
            )
        else:
            _show(path, outcome)
        draw_error_curves(outcome, name, picture)
        tell(f"Drew the error curves in {picture}.")


def _read(path: Path, lang: str | None) -> "tuple[list[Pair], Language]":
    from rejoinder.judge.experiment import unique_pairs
    from rejoinder.lang import LANGUAGES, get_language
    from rejoinder.lang.detect import detect_language
    from rejoinder.logs import read_exchanges

    pairs = unique_pairs(read_exchanges(path, need_reply=True, need_label=True))
    if not pairs:
        raise InputError(
            f"{path} holds no reply with a turn before it and a label other than 0.5. Give some."
        )
    code = lang or detect_language([text for pair in pairs for text in (pair.turn, pair.reply)])
    if code is None:
        raise InputError(f"{path} is in none of the languages {', '.join(LANGUAGES)}. If it is, pass --lang.")
    return pairs, get_language(code)


def _names(paths: list[Path]) -> list[str]:
    """Numbered if two are alike, so that no picture replaces another."""
    names = [Path(path.resolve().name.removesuffix(".gz")).stem for path in paths]
    return names if len(set(names)) == len(names) else [f"{name}-{at}" for at, name in enumerate(names, 1)]


def _show(path: Path, outcome: "Outcome") -> None:
    record = outcome.to_record()
    show(
        f"{path}: {counted(record['pairs'], 'pair')} from {counted(record['dialogues'], 'dialogue')}, "
        f"{record['coherent']:,} coherent."
    )
    show(f"One voter agrees with the label {outcome.agreement:.1%} of the time. Relative divides by that.\n")
    _show_rows("Each node alone (the paper's Table 2)", outcome.single_nodes())
    _show_rows("Ablations (Table 3)", outcome.ablations())
    subtrees = [(f"{top['weight']:.3f}", top["subtree"]) for top in record["subtrees"]]
    show_table(["Weight", "Subtree"], subtrees, "Top subtrees of the first fold (Table 4)")
    show()


def _show_rows(title: str, rows: "list[Row]") -> None:
    cells = [
        (name, f"{accuracy:.3f}", f"{relative:.3f}", f"{auc:.3f}", figure(p, ".2g"))
        for name, accuracy, relative, auc, p in rows
    ]
    show_table(["Nodes", "Accuracy", "Relative", "AUC", "McNemar's p against row 1"], cells, title)
    show()
