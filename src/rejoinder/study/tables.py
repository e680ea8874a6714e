"""A report's figures as tables and bar plots, for the terminal and the HTML page alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from operator import itemgetter
from typing import Any, Literal

from rejoinder.plurals import counted
from rejoinder.study.rank import PASS_MARK

Report = dict[str, Any]

_ORDINALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th", "9th")
_MAJORITIES = ("coherent", "split", "incoherent")


@dataclass(frozen=True)
class Bars:
    """A stacked bar for each row, scaled so that the longest fills the plot."""

    legend: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float]]]
    colours: Literal["opposed", "ordered"] = "opposed"


@dataclass(frozen=True)
class Table:
    title: str
    records: Sequence[Report]
    columns: Mapping[str, str]  # each heading, and the key in the records that it shows
    note: str = ""
    bars: Bars | None = None
    text_columns: int = 1  # the others hold figures

    @property
    def headings(self) -> list[str]:
        return list(self.columns)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [tuple(_cell(record[key]) for key in self.columns.values()) for record in self.records]


def summary(report: Report) -> str:
    done = f"{report['done']:,} of {report['assigned']:,} assigned"
    raters = (
        f"{report['links'] - len(report['unfinished']):,} of {counted(report['links'], 'rater')} finished"
    )
    if report["task"] == "collect":
        cut = sum(len(system["cut_short"]) for system in report["systems"])
        return f"{done} dialogues ended, {cut:,} cut short by a system's failure. {raters}."
    if report["task"] == "label":
        context = "with" if report["with_context"] else "without"
        return f"{done} labels given, on {counted(report['pairs'], 'pair')} {context} context. {raters}."
    left_out = sum(not rater["counted"] for rater in report["raters"])
    return f"{done} answers given. {raters}, {left_out:,} left out."


def tables(report: Report) -> list[Table]:
    """Any failures of a system, then the results if anybody has answered, then who has not finished."""
    build = {"collect": _collection, "label": _labelling, "rank": _ranking}[report["task"]]
    failures = [_failures(report)] if report["task"] == "collect" else []
    results = build(report) if report["raters"] else []
    return [table for table in (*failures, *results, _missing(report)) if table.records]


def _missing(report: Report) -> Table:
    columns = _named("rater", *(["set"] if report["task"] == "rank" else []), "done", "assigned")
    return Table("Raters who have not finished", report["unfinished"], columns)


def _failures(report: Report) -> Table:
    records = []
    for system in report["systems"]:
        for dialogue, group in groupby(system["failures"], itemgetter("dialogue")):
            causes = [failure["cause"] for failure in group]
            outcome = "cut short" if dialogue in system["cut_short"] else "recovered"
            found = {
                "dialogue": dialogue,
                "outcome": outcome,
                "last_cause": causes[-1],
                "messages": len(causes),
            }
            records.append(system | found)
    return Table(
        "Messages that got no reply",
        records,
        _named("system", "dialogue", "outcome", "last_cause", "messages"),
        "A dialogue that was cut short is left out of Table 1, and marked in the exports.",
        text_columns=4,
    )


def _collection(report: Report) -> Iterator[Table]:
    records = []
    for system, side in product(report["systems"], ("USR", "SYS", "ALL")):
        names = {"system": system["system"] if side == "USR" else "", "side": side}
        length = _cell(system[side]["words_per_utterance"], ".2f")
        records.append(system[side] | names | {"words_per_utterance": length})
    words = [(each["system"], (each["USR"]["words"], each["SYS"]["words"])) for each in report["systems"]]
    yield Table(
        "Table 1. Statistics of the collected dialogues",
        records,
        _named("system", "side", "utterances", "words", "unique_words", "words_per_utterance"),
        "USR is the participant and SYS the system. Punctuation and letter case are ignored.",
        Bars(("Participants' words", "System's words"), words, "ordered"),
        text_columns=2,
    )
    yield Table("Participants", report["raters"], _named("rater", "dialogues", "assigned", "messages"))


def _labelling(report: Report) -> Iterator[Table]:
    agreement = [pair | {"annotators": " and ".join(pair["raters"])} for pair in report["agreement"]]
    if len(agreement) > 1:
        agreement.insert(0, report | {"annotators": "Mean, weighted by pairs", "pairs": ""})
    yield Table(
        "Agreement",
        agreement,
        _named("annotators", "pairs") | {"Cohen's κ": "kappa", "Match rate": "match_rate"},
        "The match rate is the human ceiling: the accuracy of one annotator against another's labels.",
    )
    judge = report["judge"]
    majority = {"accuracy": judge["majority_baseline"], "relative_accuracy": judge["relative_baseline"]}
    yield Table(
        "The judge against the labels",
        [majority | {"predictor": "Majority baseline"}, judge | {"predictor": "Judge"}],
        _named("predictor", "accuracy") | {"Relative to the ceiling": "relative_accuracy"},
        _judge_note(report),
    )
    if judge["labels"]:
        bands = [
            band | {"score": f"{band['from']:.1f} to {band['to']:.1f}"} for band in report["score_bands"]
        ]
        yield _majorities("Labels by the judge's score", bands, "score")
    yield _majorities("Labels by system", report["systems"], "system")
    accuracies = {"Judge's accuracy": "accuracy", "Relative": "relative_accuracy"}
    yield Table(
        "Annotators",
        [rater | rater["judge"] for rater in report["raters"]],
        _named("rater", "coherent", "incoherent") | accuracies,
        "The judge's accuracy here takes that one annotator as the gold standard.",
    )


def _judge_note(report: Report) -> str:
    if not report["judge"]["labels"]:
        return "The judge could score none of these pairs: it does not read their language."
    notes = [f"Over {counted(report['judge']['labels'], 'label')}."]
    if report["match_rate"] is None:
        notes.append("There is no ceiling until two annotators have labelled the same pairs.")
    if report["least_sure_first"]:
        notes.append(
            "The pairs that the judge was least sure of came first, so this understates its accuracy."
        )
    return " ".join(notes)


def _majorities(title: str, groups: Sequence[Report], name: str) -> Table:
    counts = [(group[name], [group[key] for key in _MAJORITIES]) for group in groups]
    note = "Pairs, by the majority of their annotators."
    return Table(title, groups, _named(name, *_MAJORITIES), note, Bars(list(_named(*_MAJORITIES)), counts))


def _ranking(report: Report) -> Iterator[Table]:
    if report["rankings"]:
        yield _comparisons(report["comparisons"])
        yield _rank_shares(report["ranks"], report["rankings"])
    yield Table(
        "Raters",
        [rater | {"counted": _standing(rater, report["checks"])} for rater in report["raters"]],
        _named("rater", "counted", "answers", "checks", "checks_right"),
        f"Raters under {float(PASS_MARK):.0%} on the checks so far are left out, but their answers are kept.",
        text_columns=2,
    )


def _comparisons(rows: Sequence[Report]) -> Table:
    counts = [(f"{row['a']} v {row['b']}", (row["wins"], row["ties"], row["losses"])) for row in rows]
    outcomes = {"A>B": "wins", "A=B": "ties", "A<B": "losses"}
    return Table(
        "Table 1. Systems compared in pairs",
        [row | {"p_value": _p(row["p_value"])} for row in rows],
        _named("a", "b") | outcomes | {"p-value": "p_value", "Bennett's S": "agreement"},
        "Questions, by the majority of their raters; an even split or the same reply is a tie. "
        "The p-value is a two-sided sign test without the ties.",
        Bars(("A wins", "Tie", "B wins"), counts),
        text_columns=2,
    )


def _rank_shares(rows: Sequence[Report], rankings: int) -> Table:
    places = _ORDINALS[: len(rows)]
    by_place = [row | dict(zip(places, row["shares"], strict=True)) for row in rows]
    return Table(
        "Table 2. Rankings",
        [row | {"mean_rank": _cell(row["mean_rank"], ".2f")} for row in by_place],
        _named("system", *places, "mean_rank"),
        f"Shares of {counted(rankings, 'ranking')}. Systems with the same reply share places.",
        Bars(places, [(row["system"], row["shares"]) for row in rows], "ordered"),
    )


def _standing(rater: Report, checks: int) -> str:
    if not rater["counted"]:
        return "left out"
    return "yes, but unchecked" if checks and not rater["checks"] else "yes"


def _p(value: float | None) -> str:
    return _cell(value, ".1e" if value is not None and value < 0.001 else "#.2g")


def _named(*keys: str) -> dict[str, str]:
    """Columns that are headed by their own keys."""
    return {key.replace("_", " ").capitalize(): key for key in keys}


def _cell(value: str | float | None, form: str = "z.3f") -> str:
    """Text as it is, a count with commas, and any other figure in `form`."""
    if value is None:
        return "n/a"
    return value if isinstance(value, str) else format(value, "," if isinstance(value, int) else form)
