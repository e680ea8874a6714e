"""One file being read: its bytes, its lines, its errors and its account."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO

from rejoinder.decoding import detect_encoding
from rejoinder.errors import InputError
from rejoinder.logs import limits
from rejoinder.logs.faq_intents import Intents
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.pool import Pool
from rejoinder.logs.report import FileReport

Opener = Callable[[], AbstractContextManager[IO[bytes]]]
Place = int | str  # a line's number, or words such as "record 3"

EMPTY = "empty. Check the export."

_HEAD_CHARACTERS = 1 << 16
_LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")


class NotALogError(InputError):
    """An error where the user named the file, and a reason to skip it where it lay in a folder."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(file, reason)
        self.file, self.reason = file, reason

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


@dataclass
class LogFile:
    name: str  # as the user would recognise it
    opener: Opener  # gives the unpacked bytes from the start, any number of times
    options: ReadOptions
    named: bool = True  # by the user, rather than found in a folder or archive
    path: Path | None = None  # where the unpacked bytes lie on disk, if they do
    pool: Pool = field(default_factory=Pool)  # `read_logs` gives all its files one
    intents: Intents = field(default_factory=Intents)  # shared by the files that are read together

    @cached_property
    def account(self) -> FileReport:
        return FileReport(self.name)

    @cached_property
    def suffix(self) -> str:
        return PurePath(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def signature(self) -> bytes:
        with self.binary() as stream:
            return stream.read(8)

    @cached_property
    def encoding(self) -> str:
        with self.binary() as stream:
            encoding = self.account.encoding = self.options.encoding or detect_encoding(stream)
        if encoding is None:
            reason = "not text in a known encoding. Save it as UTF-8, or name its encoding with --encoding."
            raise self.error(None, reason) if self.suffix in _LOG_SUFFIXES else self.not_a_log(reason)
        self.account.encoding_is_a_guess = not (self.options.encoding or encoding.startswith("utf"))
        return encoding

    @cached_property
    def head(self) -> str:
        """The opening text, for telling the format."""
        with self.binary() as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors="replace")
            return text.read(_HEAD_CHARACTERS).replace("\ufeff", "")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.reading(), self.opener() as stream:
            yield stream

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report a failure of the disk, an archive or a codec as this file's."""
        try:
            yield
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or error
            raise self.error(
                None, f"cannot be read ({cause}). Check the file, or export it again."
            ) from error
        except UnicodeError as error:
            raise self.error(None, f"not {self.encoding} text. Name its encoding with --encoding.") from error

    def contents(self) -> Path | bytes:
        """For libraries that read a whole file."""
        if self.path:
            return self.path
        with self.binary() as stream:
            return stream.read()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding)
            except UnicodeDecodeError as error:
                problem = f"not {self.encoding} text. Save the file as UTF-8, or name its --encoding."
                raise self.error(self._first_undecodable_line(), problem) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with Unix line ends. Any may have had a byte-order mark, if files were joined."""
        with self.text() as text:
            number = 0
            while line := text.readline(limits.LINE_CHARACTERS + 1):
                number += 1
                if len(line) > limits.LINE_CHARACTERS:
                    raise self.error(
                        number, f"over the limit of {limits.LINE_CHARACTERS:,} characters a line. Split it."
                    )
                yield number, line.lstrip("\ufeff")

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.account.skipped[what] += count

    def note(self, text: str) -> None:
        if text not in self.account.notes:
            self.account.notes.append(text)

    def error(self, place: Place | None, problem: str) -> InputError:
        where = "" if place is None else f", line {place}" if isinstance(place, int) else f", {place}"
        return InputError(f"{self.name}{where}: {problem}")

    def not_a_log(self, reason: str) -> NotALogError:
        return NotALogError(self.name, reason)

    def _first_undecodable_line(self) -> int | None:
        with self.binary() as stream:
            lines = io.TextIOWrapper(stream, self.encoding, errors="replace")
            return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), None)


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")
