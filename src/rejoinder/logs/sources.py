"""Finds the files behind a path: walks folders, and opens gzip and zip archives."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rejoinder.errors import InputError
from rejoinder.logs import limits
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.report import LogReport

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"

_PAPERWORK = re.compile(
    r"(readme|changelog|copying|notices?|(.*[_-])?licen[cs]es?)([_-]\w+)?(\.(txt|md|rst))?", re.IGNORECASE
)
_NEVER_LOGS = re.compile(
    r".*\.(jpe?g|png|gif|webp|heic|svg|ico|tgs|mp[34]|m4a|mov|webm|opus|ogg|wav|vcf|pdf|docx?|pptx?"
    r"|css|js|py|sh|aiml|npy|ttf|woff2?)",
    re.IGNORECASE,
)


@dataclass
class Finder:
    options: ReadOptions
    report: LogReport = field(default_factory=LogReport)
    seen: set[Path] = field(default_factory=set)

    def files(self, path: Path, named: bool = True) -> Iterator[LogFile]:
        """The files at a path, in sorted order. The path "-" is standard input."""
        try:
            if named and (str(path) == "-" or path.is_fifo()):
                yield from self._piped(path)
            elif not (path.is_dir() or path.is_file()):
                if named:
                    raise InputError(f"{path}: no such file or folder. Check the path.")
                self._skip(path, "not a regular file.")
            elif path.resolve() in self.seen:
                self._skip(path, "already read.")
            else:
                self.seen.add(path.resolve())
                yield from self._folder(path) if path.is_dir() else self._file(str(path), path, named)
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error

    def _folder(self, folder: Path) -> Iterator[LogFile]:
        if (folder / "rejoinder.json").is_file():
            self._skip(folder, "a saved bot or judge.")
            return
        for path in sorted(folder.iterdir(), key=lambda path: path.name):
            if reason := _unwanted(path.name, is_folder=path.is_dir()):
                self._skip(path, reason)
            else:
                yield from self.files(path, named=False)

    def _piped(self, path: Path) -> Iterator[LogFile]:
        """Copy a pipe to a temporary file, since readers go through their input more than once."""
        is_stdin = str(path) == "-"
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "piped"
            with (
                nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as pipe,
                copy.open("wb") as out,
            ):
                shutil.copyfileobj(pipe, out)
            yield from self._file("standard input" if is_stdin else str(path), copy, named=True)

    def _file(self, name: str, path: Path, named: bool) -> Iterator[LogFile]:
        allowance = max(limits.EXPANSION_ALWAYS_ALLOWED, limits.EXPANSION_RATIO * path.stat().st_size)
        log = LogFile(name, lambda: path.open("rb"), self.options, named, path)
        return self._unpacked(log, allowance, depth=0)

    def _unpacked(self, log: LogFile, allowance: int, depth: int) -> Iterator[LogFile]:
        """`allowance` is the number of bytes that the file may unpack to."""
        if not log.signature.startswith((GZIP, ZIP)):
            yield log
        elif depth == limits.ARCHIVE_NESTING:
            raise log.error(
                None, f"archives nest more than {limits.ARCHIVE_NESTING} deep. Unpack them first."
            )
        elif log.signature.startswith(GZIP):
            inner = replace(log, opener=partial(_gunzipped, log, allowance), path=None)
            yield from self._unpacked(inner, allowance, depth + 1)
        else:
            yield from self._zip(log, allowance, depth + 1)

    def _zip(self, log: LogFile, allowance: int, depth: int) -> Iterator[LogFile]:
        with open_zip(log) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            # zipfile never yields more than a member's declared size.
            total = sum(member.file_size for member in members)
            if total > allowance:
                raise _expands_too_far(log)
            if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
                yield log  # a workbook is a zip too, but is read as one file
                return
            for member in sorted(members, key=lambda member: member.filename):
                name = f"{log.name}/{member.filename}"
                if reason := _unwanted_member(member.filename):
                    self._skip(name, reason)
                elif member.flag_bits & 1:
                    raise log.error(None, "protected by a password. Unpack it first.")
                else:
                    inner = LogFile(name, partial(open_member, archive, member), self.options, named=False)
                    yield from self._unpacked(inner, allowance * member.file_size // max(total, 1), depth)

    def _skip(self, file: object, reason: str) -> None:
        self.report.skipped_files.append((str(file), reason))


def _unwanted(name: str, is_folder: bool) -> str | None:
    if name.startswith((".", "~$", "__MACOSX")):
        return "hidden."
    if is_folder:
        return None
    if _PAPERWORK.fullmatch(name):
        return "documentation."
    return "not a kind of file that holds logs." if _NEVER_LOGS.fullmatch(name) else None


def _unwanted_member(name: str) -> str | None:
    *folders, file = PurePosixPath(name).parts or ("",)
    return next(filter(None, (_unwanted(folder, True) for folder in folders)), _unwanted(file, False))


def _expands_too_far(log: LogFile) -> InputError:
    return log.error(
        None, f"unpacks to over {limits.EXPANSION_RATIO} times its size. If you trust it, unpack it first."
    )


def open_zip(log: LogFile) -> zipfile.ZipFile:
    contents = log.contents()
    try:
        return zipfile.ZipFile(io.BytesIO(contents) if isinstance(contents, bytes) else contents)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise log.error(None, f"a damaged archive ({error}). Download or export it again.") from error


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except ValueError as error:  # a header with a negative offset or a broken name
        raise zipfile.BadZipFile(error) from error


@contextmanager
def _gunzipped(log: LogFile, allowance: int) -> Iterator[IO[bytes]]:
    with log.opener() as packed, gzip.GzipFile(fileobj=packed) as unpacked:
        yield io.BufferedReader(_Rationed(unpacked, allowance, _expands_too_far(log)), 1 << 16)


class _Rationed(io.RawIOBase):
    """A stream that raises `refusal` once it has given more than `allowance` bytes."""

    def __init__(self, stream: gzip.GzipFile, allowance: int, refusal: InputError) -> None:
        self.stream, self.allowance, self.refusal = stream, allowance, refusal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.stream.readinto(buffer)
        self.allowance -= size
        if self.allowance < 0:
            raise self.refusal
        return size
