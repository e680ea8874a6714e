"""Reads conversation logs as people have them: `formats` picks a reader, which yields `Conversation`."""

from rejoinder.logs.exchanges import read_exchanges
from rejoinder.logs.reading import read_logs
from rejoinder.logs.report import FileReport, LogReport

__all__ = ["FileReport", "LogReport", "read_exchanges", "read_logs"]
