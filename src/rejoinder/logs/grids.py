"""The cells of CSV, TSV and spreadsheet files as text, under a header that may lie below a title."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rejoinder.logs import limits
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.sources import ZIP, open_member, open_zip

Row = tuple[Place, Sequence[str]]
IsHeading = Callable[[str], bool]

_WORKBOOK_SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_SEPARATORS = ",\t;|"
_ROWS_ABOVE_HEADER = 30
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


class Table(NamedTuple):
    header: list[str]
    rows: Iterator[Row]  # each as long as the header
    sheet: str = ""


def is_workbook(log: LogFile) -> bool:
    return log.signature.startswith(_WORKBOOK_SIGNATURES)


def find_separator(head: str, is_heading: IsHeading) -> tuple[str, int]:
    """The separator that reveals the most known headings, or else the most cells, and how many it reveals."""
    lines = [line for line in head.split("\n") if line.strip()][:_ROWS_ABOVE_HEADER]

    def merit(separator: str) -> tuple[int, int]:
        rows = [[cell.strip(' "') for cell in line.split(separator)] for line in lines]
        known = max((sum(map(is_heading, row)) for row in rows), default=0)
        return known if known > 1 else 0, sum(len(row) > 1 for row in rows)

    separator = max(_SEPARATORS, key=merit)
    return separator, merit(separator)[0]


def tables_in(log: LogFile, is_heading: IsHeading) -> Iterable[Table]:
    return workbook_tables(log, is_heading) if is_workbook(log) else [delimited_table(log, is_heading)]


def delimited_table(log: LogFile, is_heading: IsHeading) -> Table:
    separator = "\t" if log.options.format == "tsv" else find_separator(log.head, is_heading)[0]
    quoted = not (separator == "\t" and _is_unquoted_tsv(log))
    return _under_header(log, _delimited_rows(log, separator, quoted), is_heading)


def workbook_tables(log: LogFile, is_heading: IsHeading) -> Iterator[Table]:
    """A table for each visible sheet, or for the sheet that the user named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if log.signature.startswith(ZIP):
        _refuse_vast_sheets(log)
    try:
        with log.binary() as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        hidden = {each.name for each in workbook.sheets_metadata if each.visible != SheetVisibleEnum.Visible}
        names = _wanted_sheets(log, workbook.sheet_names)
        for name in names:
            if name in hidden and not log.options.sheet:
                log.skip("hidden sheets")
            elif (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height:
                where = f"sheet {name}, row" if len(names) > 1 else "row"
                numbered = enumerate(sheet.iter_rows(), 1)
                rows = ((f"{where} {number}", [*map(_cell_text, cells)]) for number, cells in numbered)
                yield _under_header(log, rows, is_heading)._replace(sheet=name)
    except CalamineError as error:
        cause = str(error).partition("\n")[0]
        problem = f"not a workbook that can be read ({cause}). Save it as .xlsx, without a password."
        raise (
            log.error(None, problem) if log.suffix.startswith(".xls") else log.not_a_log(problem)
        ) from error


def _cell_text(value: object) -> str:
    """A cell as a spreadsheet shows it: whole numbers without a point, and others to 15 digits."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _refuse_vast_sheets(log: LogFile) -> None:
    """Refuse a sheet of too many cells. It is loaded as a full grid, empty cells included."""
    with log.reading(), open_zip(log) as book:
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            rows = columns = 0
            with open_member(book, book.getinfo(name)) as sheet:
                block = b""
                while more := sheet.read(1 << 20):
                    block = block[-100:] + more  # overlap, in case the last block ended inside a tag
                    if cells := _FILLED_CELL.findall(block):
                        rows = max(rows, int(cells[-1][1]))
                        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            if rows * columns > limits.SHEET_CELLS:
                raise log.error(
                    None,
                    f"a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
                    f"{limits.SHEET_CELLS:,} cells. Clear any stray cell, or save it as CSV.",
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _wanted_sheets(log: LogFile, names: list[str]) -> list[str]:
    if log.options.sheet is None:
        return names
    wanted = [name for name in names if name.strip().casefold() == log.options.sheet.strip().casefold()]
    if not wanted:
        raise log.not_a_log(f"no sheet {log.options.sheet!r}. Give --sheet one of: {', '.join(names)}.")
    return wanted


def _delimited_rows(log: LogFile, separator: str, quoted: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TURN_CHARACTERS))
    reader = csv.reader(
        (line.rstrip("\x1a") for _, line in log.lines()),  # DOS ends a file with Ctrl-Z
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = (
                f"a cell is over the limit of {limits.TURN_CHARACTERS:,} characters, or a quote is left open"
            )
        else:
            cause = "a quote is left open, or one inside a quoted cell is not doubled"
        raise log.error(start, f"{cause}. Mend the row.") from error


def _is_unquoted_tsv(log: LogFile) -> bool:
    """Whether quotation marks in a TSV file are plain text, as scripts write them, and not CSV quoting."""
    widths = set()
    has_bare_quote = False
    for _, line in log.lines():
        if line.strip():
            cells = line.rstrip("\n").split("\t")
            widths.add(len(cells))
            if len(widths) > 1:
                return False
            has_bare_quote = has_bare_quote or any(
                cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell) for cell in cells
            )
    return has_bare_quote


def _under_header(log: LogFile, rows: Iterable[Row], is_heading: IsHeading) -> Table:
    """The header is the row with the most known headings, or else the first with two cells filled."""
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    opening = list(islice(filled, _ROWS_ABOVE_HEADER))
    if not opening:
        return Table([], iter(()))
    known = [sum(map(is_heading, cells)) for _, cells in opening]
    widths = [min(2, sum(bool(cell.strip()) for cell in cells)) for _, cells in opening]
    position = known.index(max(known)) if max(known) > 1 else widths.index(max(widths))
    log.skip("rows above the header", position)
    header = [cell.strip() for cell in opening[position][1]]
    return Table(header, _fitted(log, header, chain(opening[position + 1 :], filled)))


def _fitted(log: LogFile, header: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    width = len(header)
    for place, raw in rows:
        cells = [cell.strip() for cell in raw]
        if any(cells[width:]):
            problem = (
                f"{len(cells)} cells under a header of {width}. Quote any cell that holds the separator."
            )
            raise log.error(place, problem)
        if cells == header:
            log.skip("repeated headers")
        else:
            yield place, cells if len(cells) == width else (cells + [""] * width)[:width]
