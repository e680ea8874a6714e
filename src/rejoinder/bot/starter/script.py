"""The starter's script: the turns that it knows, and its replies. docs/chat.md describes the format."""

from collections.abc import Container, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Any

from rejoinder.conversation import Conversation, Turn
from rejoinder.storage.files import load_json, save_json

SLOT, BARE_SLOT = "_", "%"  # the subject as the user named it ("a dog"), and without its article
STATEMENT, QUESTION = "statement", "question"  # frames that any clause of that sort is in
_FILE = "script"
_URGENT_FILE = "care.txt"
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    """One line of the script, with its replies.

    It answers clauses like its examples (`ways`), or else a subject of one of its `kinds` within one of its
    `frames`, as "pizza" is a food within "I like _".
    """

    file: str
    line: int
    replies: list[str]
    ways: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # the bot's questions that the ways answer
    leads: list[str] = field(default_factory=list)  # said before the reply to another clause of the turn
    frames: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)  # none for any subject

    @property
    def is_urgent(self) -> bool:
        return self.file.endswith(_URGENT_FILE)


@dataclass(frozen=True)
class Script:
    entries: list[Entry] = field(default_factory=list)
    frames: dict[str, list[str]] = field(default_factory=dict)  # clauses with a slot for their subject
    kinds: dict[str, list[str]] = field(default_factory=dict)  # examples of each kind of subject
    fallbacks: dict[str, list[str]] = field(default_factory=dict)  # after a STATEMENT or a QUESTION

    @classmethod
    def shipped(cls, code: str) -> "Script":
        script = cls()
        for path in files_of(code):
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if line and not line.startswith("#"):
                    script._add(line, f"{code}/{path.name}", number)
        return script

    @classmethod
    def load(cls, folder: Path) -> "Script":
        record = load_json(folder, _FILE)
        return cls(**record | {"entries": [Entry(**entry) for entry in record["entries"]]})

    def save(self, folder: Path) -> None:
        save_json(folder, _FILE, asdict(self))

    def without(self, erased: Container[str]) -> "Script":
        def kept(lines: list[str]) -> list[str]:
            return [line for line in lines if line not in erased]

        entries = [replace(each, replies=kept(each.replies), leads=kept(each.leads)) for each in self.entries]
        return replace(
            self, entries=entries, fallbacks={to: kept(each) for to, each in self.fallbacks.items()}
        )

    def lines(self) -> Iterator[str]:
        """Everything that the bot can say."""
        for entry in self.entries:
            yield from (*entry.replies, *entry.leads)
        for lines in self.fallbacks.values():
            yield from lines

    def conversations(self) -> Iterator[Conversation]:
        """Its plain exchanges as logs, for the engines that a study or `--engine` can ask on their own."""
        for entry in self.entries:
            whole = [reply for reply in entry.replies if SLOT not in reply]
            for way, reply in zip([] if entry.after else entry.ways[:3], cycle(whole)):
                turns = Turn("user", way, "user"), Turn("bot", reply, "assistant")
                yield Conversation(str(entry.line), turns, entry.file)

    def _add(self, line: str, file: str, number: int) -> None:
        turns, is_entry, said = line.partition(" => ")
        if not is_entry:
            name, _, examples = line.partition(" = ")
            table = {"@": self.frames, "$": self.kinds, "!": self.fallbacks}[name[0]]
            table.setdefault(name[1:], []).extend(_alternatives(examples))
            return
        replies, _, leads = said.partition(" ~ ")
        if turns.startswith("@"):
            self.entries.append(Entry(file, number, _alternatives(replies), **self._framed(turns)))
            return
        after, _, ways = turns.rpartition(" >> ")
        self.entries.append(Entry(file, number, *map(_alternatives, (replies, ways, after, leads))))

    def _framed(self, turns: str) -> dict[str, Any]:
        """Names of frames and of kinds, and then perhaps the examples of a kind that has no name."""
        names, _, examples = turns.partition(" : ")
        frames, kinds = ([name[1:] for name in names.split() if name[0] == mark] for mark in "@$")
        if examples:
            self.kinds[examples] = _alternatives(examples)
            kinds.append(examples)
        return {"frames": frames, "kinds": kinds}


def files_of(code: str) -> list[Path]:
    return sorted((_HERE / code).glob("*.txt"))


def _alternatives(text: str) -> list[str]:
    return [each.strip() for each in text.split("|") if each.strip()]
