"""A study's report and exports, whichever its task."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rejoinder.spreadsheet import write_csv
from rejoinder.study import collect, crowd, label, rank
from rejoinder.study.entries import CollectDesign
from rejoinder.study.study import Study

if TYPE_CHECKING:
    from rejoinder.judge import Judge


def report(study: Study, judge: "Judge | None" = None) -> dict[str, Any]:
    """The figures, as JSON. `judge` is for a labelling study: it is measured against the labels."""
    if judge or study.kind == "label":
        figures = label.report(study, judge)
    else:
        figures = collect.report(study) if study.kind == "collect" else rank.report(study)
    return {"study": study.path.name, "task": study.kind} | _progress(study) | figures


def _progress(study: Study) -> dict[str, Any]:
    """In answers, checks included, or in a collection's finished dialogues."""
    sizes = Counter(question.set for question in study.questions)
    links: list[dict[str, Any]] = []
    for link in study.links():
        if isinstance(study.design, CollectDesign):
            done = sum(dialogue.is_over for dialogue in collect.dialogues_of(study, link, time.time()))
            assigned = study.design.assigned
        else:
            done = sum(study.questions[place].set in (0, link.set) for place in study.answered(link))
            assigned = sizes[link.set] + sizes[0]
        links.append({"rater": link.rater, "set": link.set, "done": done, "assigned": assigned})
    totals = {key: sum(link[key] for link in links) for key in ("done", "assigned")}
    unfinished = [link for link in links if link["done"] < link["assigned"]]
    return {"links": len(links)} | totals | {"unfinished": unfinished}


def records(study: Study) -> Iterator[dict[str, Any]]:
    """Conversations, labelled exchanges or rankings."""
    if study.kind == "collect":
        return (
            each.conversation.to_record() | {"cut_short": each.is_cut_short}
            for each in collect.collected(study)
        )
    return label.labelled_records(study) if study.kind == "label" else rank.ranking_records(study)


def json_lines(study: Study) -> list[str]:
    return [json.dumps(record, ensure_ascii=False) + "\n" for record in records(study)]


def write_sheet(study: Study, path: Path) -> int:
    """Write CSV with a row for each turn or answer, and return how many."""
    if study.kind != "collect":
        return crowd.write_answers(study, path)
    rows = [
        (each.conversation.id, turn.speaker, turn.role, turn.text, int(each.is_cut_short))
        for each in collect.collected(study)
        for turn in each.conversation.turns
    ]
    write_csv(path, ("conversation_id", "speaker", "role", "text", "cut_short"), rows)
    return len(rows)
