"""An inbox that is kept fresh in the background, so that a page never waits for a save or a training."""

import logging
import threading
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rejoinder.errors import InputError, RejoinderError
from rejoinder.review.inbox import Inbox
from rejoinder.review.steps import Step

logger = logging.getLogger("rejoinder")

_IDLE, _LONGEST_PAUSE = 1.0, 16.0  # seconds


class _Chore(threading.Thread):
    """Calls `work` until it finds nothing to do, then rests. After each error it rests for longer."""

    def __init__(self, work: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self._work, self.nudge = work, threading.Event()
        self.trouble, self.is_stopped = "", False

    def run(self) -> None:
        pause = _IDLE
        while not self.is_stopped:
            self.nudge.clear()
            try:
                had_work, self.trouble, pause = self._work(), "", _IDLE
            except Exception as error:
                had_work, pause = False, min(2 * pause, _LONGEST_PAUSE)
                if isinstance(error, RejoinderError | OSError):
                    trouble = str(error)
                else:  # its message may quote a conversation
                    trouble = f"Rejoinder failed with {type(error).__name__}."
                if trouble != self.trouble:
                    logger.error("%s", trouble)
                self.trouble = trouble
            if not had_work:
                self.nudge.wait(pause)


class Desk:
    """Use it in `with`. Leaving waits until every edit is saved."""

    def __init__(self, inbox: Inbox) -> None:
        self.inbox, self.editor = inbox, inbox.editor
        self._chores = [_Chore(work) for work in (self.editor.save, self._find, self._hold)]
        self._saving, self._finding, self._holding = self._chores
        self._reads_asked, self._reads_done = 1, 0
        self._why_unread = ""
        self._held_digest: int | None = None
        self._settling = threading.Lock()
        self._covered: dict[str, list[str]] = {}

    def __enter__(self) -> "Desk":
        for chore in self._chores:
            chore.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finding.is_stopped = self._holding.is_stopped = True
        while self.is_saving:
            time.sleep(0.05)
        self._saving.is_stopped = True
        for chore in self._chores:
            chore.nudge.set()
        # A thread that Python ends on exit could crash in a model's code, or leave its work folder behind.
        for chore in self._chores:
            chore.join()

    @property
    def is_saving(self) -> bool:
        return bool(self.editor.waiting() or self.editor.must_relearn)

    @property
    def _is_reading_held(self) -> bool:
        return self._held_digest != self.inbox.bot.report.digest

    def read_again(self) -> None:
        self._reads_asked += 1
        self._finding.nudge.set()

    def edit(self, id_: str, steps: list[Step], covers: list[str]) -> None:
        """`covers` are the ids of the items that the edit settles. At least one must still be listed."""
        with self._settling:
            if id_ in self.editor.edits:
                return
            listed = self.inbox.items()
            waiting = {
                each for kind in listed.keys() - {"edit"} for item in listed[kind] for each in item.ids
            }
            if covers and waiting.isdisjoint(covers):
                raise InputError("This has been dealt with meanwhile, so nothing was changed.")
            self.editor.make(id_, steps)
            self._covered[id_] = covers
            self._expect(covers, stands=False)

    def undo(self, id_: str) -> None:
        with self._settling:
            self.editor.undo(id_)
            self._expect(self._covered[id_], stands=True)

    def export(self, path: Path) -> None:
        if self._is_reading_held and self.inbox.bot.settings.edits.approved:
            raise InputError("The approved sentences are still being read from the logs. Try again shortly.")
        self.inbox.export(path)

    def view(self, kind: str, search: str, most: int) -> dict[str, Any]:
        """The first items of a kind that hold the searched words, and how everything stands."""
        status = self._status()  # first, so that the items are at least as new as it says
        listed, words = self.inbox.items(), _folded(search).split()
        found = listed[kind]
        if words:
            found = [item for item in found if all(map(_folded(" ".join(item.texts())).__contains__, words))]
        return status | {
            "counts": {name: len(items) for name, items in listed.items()},
            "found": len(found),
            "items": [item.to_record(self.inbox.screen) for item in found[:most]],
        }

    def _status(self) -> dict[str, Any]:
        edits = list(self.editor.edits.items())
        notes = self._why_unread, self.inbox.note, self.editor.note
        return {
            "bot": self.inbox.folder.resolve().name,
            "has_logs": bool(self.inbox.logs),
            "waiting": sum(edit.state == "waiting" for _, edit in edits),
            "is_learning": self.editor.must_relearn,
            "is_reading": self._reads_done < self._reads_asked,
            "is_reading_held": self._is_reading_held,
            "unchecked": len(self.inbox.unchecked()),
            "refused": {id_: edit.why_refused for id_, edit in edits if edit.state == "refused"},
            "why_unsaved": self._saving.trouble,
            "notes": [note for note in (self._finding.trouble, self._holding.trouble, *notes) if note],
        }

    def _expect(self, ids: list[str], stands: bool) -> None:
        self.inbox.expect(ids, stands)
        self._saving.nudge.set()
        self._finding.nudge.set()

    def _find(self) -> bool:
        if self._reads_done < (asked := self._reads_asked):
            try:
                self.inbox.read_findings()
                self._why_unread = ""
            except InputError as error:
                self._why_unread = str(error)
            self._reads_done = asked
        due = self.inbox.unchecked()
        for finding in due:
            self.inbox.check(finding)
            if self._finding.nudge.is_set():  # other work has been asked for, and goes first
                break
        return bool(due)

    def _hold(self) -> bool:
        if self._held_digest != (digest := self.inbox.bot.report.digest):
            self.inbox.read_held(afresh=self._held_digest is not None)
            self._held_digest = digest
        return False


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
