"""From paths to conversations."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from rejoinder.conversation import Conversation
from rejoinder.errors import InputError
from rejoinder.logs.faq_intents import Intents
from rejoinder.logs.logfile import LogFile, NotALogError
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.pool import Pool
from rejoinder.logs.report import FileReport, LogReport
from rejoinder.logs.sources import Finder

Item = TypeVar("Item")
Reader = Callable[[LogFile], Iterator[Conversation | None]]
Paths = str | Path | Iterable[str | Path]

_REASONS_SHOWN = 3


def read_logs(
    paths: Paths = (),
    *,
    faq: Paths = (),
    tickets: Paths = (),
    report: LogReport | None = None,
    **options: Any,
) -> Iterator[Conversation]:
    """The conversations in files, folders and archives, read as they are asked for.

    `faq` names further paths whose tables are the owner's own answers, and `tickets` those whose tables are
    customers' conversations. `report` is filled with what was read and skipped.
    `options` are the fields of `ReadOptions`.
    """
    from rejoinder.logs.formats import FORMATS, read_file  # the readers' patterns take a while to compile

    if (name := options.get("format")) not in (None, *FORMATS):
        raise InputError(f"There is no log format {name!r}. Choose from: {', '.join(FORMATS)}.")
    faqs, dumps = _listed(faq), _listed(tickets)
    if both := next((path for path in faqs if path in dumps), None):
        raise InputError(f"{both} is given as an FAQ and as tickets. Choose one.")
    others = [path for path in _listed(paths) if path not in faqs + dumps]
    finder = Finder(ReadOptions(**options), LogReport() if report is None else report)
    return _conversations(finder, read_file, [(True, faqs), (False, dumps), (finder.options.is_faq, others)])


def _listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def read_each(finder: Finder, paths: list[Path], read: Callable[[LogFile], Iterator[Item]]) -> Iterator[Item]:
    """Read the files at the paths. One that is not a log is an error if it was named, and skipped if not."""
    report = finder.report
    for path in paths:
        if str(path) != "-" and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some names)
            raise InputError(f"{path}: no such file or folder. Check the path.")
    files_before, skipped_before = len(report.files), len(report.skipped_files)
    for path in paths:
        for log in finder.files(path):
            report.files.append(log.account)
            try:
                yield from read(log)
            except NotALogError as refusal:
                if log.named:
                    raise
                report.files.pop()
                report.skipped_files.append((log.name, refusal.reason))
    if paths and len(report.files) == files_before:
        # The longest reasons are those that say what to do.
        skipped = sorted(report.skipped_files[skipped_before:], key=lambda pair: -len(pair[1]))
        reasons = "".join(f"\n  {file}: {reason}" for file, reason in skipped[:_REASONS_SHOWN])
        raise InputError(
            f"{', '.join(map(str, paths))}: nothing here can be read. Give other files.{reasons}"
        )


def _conversations(
    finder: Finder, read_file: Reader, groups: list[tuple[bool | None, list[Path]]]
) -> Iterator[Conversation]:
    """Read every file. Conversations that may span files, such as a session's traces, come last."""
    accounts: dict[str, FileReport] = {}
    intents = Intents()

    def read(log: LogFile) -> Iterator[Conversation | None]:
        log.pool, log.intents, accounts[log.name] = pool, intents, log.account
        try:
            yield from read_file(log)
        except RecursionError:
            raise log.error(None, "nested too deeply. Export it with less nesting.") from None
        vars(log).pop("head", None)  # free this cached text, since the pool may keep the LogFile

    def read_groups() -> Iterator[Conversation | None]:
        for is_faq, paths in groups:
            finder.options = replace(finder.options, is_faq=is_faq)
            yield from read_each(finder, paths, read)

    with closing(Pool()) as pool:
        try:
            for conversation in filter(None, chain(read_groups(), pool.drain(), intents.joined())):
                accounts[conversation.file].conversations += 1
                accounts[conversation.file].turns += len(conversation.turns)
                yield conversation
        except sqlite3.OperationalError as error:
            raise InputError(
                f"The logs cannot be sorted ({error}). Free some disk space, or set TMPDIR to another disk."
            ) from error
