"""An account of what was read and what was skipped."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class FileReport:
    file: str
    format: str = ""
    encoding: str | None = None
    encoding_is_a_guess: bool = False
    conversations: int = 0
    turns: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # what was left out or mended, and how often
    notes: list[str] = field(default_factory=list)  # how the file was understood
    warnings: list[str] = field(default_factory=list)  # what the user should hear without asking
    kind: str | None = None  # "faq" or "tickets", for a table of questions and answers


@dataclass
class LogReport:
    """Filled in as the conversations are consumed."""

    files: list[FileReport] = field(default_factory=list)
    skipped_files: list[tuple[str, str]] = field(default_factory=list)  # each with its reason

    @property
    def conversations(self) -> int:
        return sum(file.conversations for file in self.files)

    @property
    def turns(self) -> int:
        return sum(file.turns for file in self.files)

    @property
    def skipped(self) -> Counter[str]:
        return sum((file.skipped for file in self.files), Counter())
