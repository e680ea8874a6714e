"""Results to standard output; progress and messages to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rejoinder.runtime.progress import Advance, Listener

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Logs are other people's text: keep their escape sequences from driving the terminal."""
    return _CONTROL.sub("", text)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def show_record(record: Any) -> None:
    print(json.dumps(record, ensure_ascii=False), flush=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else 160
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def figure(value: object, form: str, missing: str = "") -> str:
    return missing if value is None else format(value, form)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class TerminalListener(Listener):
    """Progress bars on a terminal, and one plain line a step elsewhere."""

    def __init__(self) -> None:
        self._step = ""

    def announce(self, message: str) -> None:
        tell(message)

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            if description != self._step:  # a step may run twice, once for each side of the pairs
                tell(f"{description}...")
            self._step = description
            yield lambda steps: None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        count = "{task.percentage:3.0f}%" if total else "{task.completed:,.0f}"
        columns = TextColumn("{task.description}", markup=False), BarColumn(), count, TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            bar = bars.add_task(description, total=total)
            yield lambda steps: bars.advance(bar, steps)
