"""CSV that a spreadsheet opens as written, and tables as people save them again."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rejoinder.errors import InputError
from rejoinder.logs.grids import Table, tables_in
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.sources import Finder
from rejoinder.logs.words import plain
from rejoinder.storage.output_files import replacing

# What a spreadsheet would run as a formula, or rewrite as a number or a date, behind any apostrophes.
_NOT_LEFT_AS_TEXT = re.compile(
    r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠]|(?:0\d+|\d{12,}|\d+[Ee][+-]?\d+|\d+(?:[/:-]\d+){1,2}|\d+\.\d*0)$)"
)


def as_text(cell: str) -> str:
    """A cell that a spreadsheet leaves alone, by a leading apostrophe where it needs one."""
    return f"'{cell}" if _NOT_LEFT_AS_TEXT.match(cell) else cell


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write strings as text, numbers as numbers and None as a blank. Replaces an old file only at the end."""
    # Without the byte-order mark, Excel reads UTF-8 in the system's legacy encoding.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(as_text, header))
        writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = (), encoding: str | None = None
) -> Iterator[tuple[Place, dict[str, str]]]:
    """Each row of a CSV, TSV or workbook, as its place and its cells by column.

    The place is a line's number, or words such as "row 3". Columns named in `required` and `optional` are
    found in any case and spacing, and keep the spelling given here. Cells are stripped, and `as_text` undone.
    """
    wanted = {plain(name): name for name in (*required, *optional)}
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give a CSV or XLSX file.")
    for log in Finder(ReadOptions(encoding=encoding)).files(Path(path)):
        table = _table_with(log, required, wanted)
        header = [wanted.get(plain(heading), heading) for heading in table.header]
        for name in wanted.values():
            if header.count(name) > 1:
                raise log.error(None, f"two columns are called {name!r}. Rename or remove one.")
        for place, cells in table.rows:
            yield place, {name: _unguarded(cell) for name, cell in zip(header, cells, strict=True)}


def _table_with(log: LogFile, required: Sequence[str], wanted: dict[str, str]) -> Table:
    missing = list(required)
    for table in tables_in(log, lambda cell: plain(cell) in wanted):
        lacking = [name for name in required if plain(name) not in map(plain, table.header)]
        if not lacking:
            return table
        missing = min(missing, lacking, key=len)
    raise log.error(
        None, f"no column {' or '.join(map(repr, missing))}. Keep the header row as it was written."
    )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_LEFT_AS_TEXT.match(cell) else cell
