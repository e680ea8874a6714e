"""Everything that awaits a bot's owner."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rejoinder.bot import Bot
from rejoinder.bot.edits import Holding
from rejoinder.bot.faq_training import conflicts
from rejoinder.conversation import Turn
from rejoinder.engines.faq import Row
from rejoinder.engines.faq.index import FaqIndex
from rejoinder.engines.faq.rows import question_key
from rejoinder.errors import InputError
from rejoinder.lang import get_language
from rejoinder.logs import LogReport, read_logs
from rejoinder.privacy import Screen
from rejoinder.review.editor import Editor
from rejoinder.review.findings import Finding, findings_in, is_recorded
from rejoinder.review.grouping import Grouping
from rejoinder.review.held import HeldSentence, Review, unless_empty
from rejoinder.review.items import Conflict, Flagged, Held, Item, Taught, Unanswered
from rejoinder.runtime import progress
from rejoinder.runtime.workspace import DEFAULT_MEMORY
from rejoinder.spreadsheet import write_csv


@dataclass
class _Check:
    """What became of a finding when it was last put to the bot."""

    version: int = -1  # of the bot; -1 if it was never checked, and -2 to be checked before all others
    stands: bool = False
    group: int | None = None


class Inbox:
    """What awaits the owner of the bot in `folder`, after the conversations in `logs`.

    `options` are `read_logs`'s, and `min_confidence` is the server's, if it has one. Call `read`, then
    `items`. The slow parts of `read` may instead run on other threads, while `items` gives what is ready.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        logs: str | Path | Iterable[str | Path] = (),
        *,
        min_confidence: float | None = None,
        memory: int = DEFAULT_MEMORY,
        **options: Any,
    ) -> None:
        self.folder, self._memory, self._options = Path(folder), memory, options
        self.logs = [Path(logs)] if isinstance(logs, str | Path) else list(map(Path, logs))
        if not 0 <= (min_confidence or 0) <= 1:
            raise InputError(f"The least confidence is {min_confidence}. Give a number from 0 to 1.")
        if missing := next((path for path in self.logs if str(path) != "-" and not path.exists()), None):
            raise InputError(f"{missing}: no such file or folder. Check the path.")
        self._min_confidence = min_confidence
        self.editor = Editor(self.folder, self._relearn, memory)
        self.note, self.report = "", LogReport()
        self._own: Review | None = None
        self._find_own_logs()
        self._findings: dict[str, Finding] = {}
        self._checks: defaultdict[str, _Check] = defaultdict(_Check)
        self._grouping = Grouping(get_language(self.bot.language).grouping_cosine)
        self._held: list[tuple[HeldSentence, tuple[Turn, ...]]] = []  # each with what it answered
        self._conflicts: tuple[int, list[list[Row]]] = (-1, [])

    @property
    def bot(self) -> Bot:
        return self.editor.bot

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.bot.language, self.bot.settings.edits.allow)

    def read(self) -> "Inbox":
        self.read_held()
        self.read_findings()
        if due := self.unchecked():
            with progress.task("Asking the bot again", len(due)) as advance:
                for finding in due:
                    self.check(finding)
                    advance(1)
        return self

    def read_held(self, *, afresh: bool = False) -> None:
        """Find the held sentences, which reads the training logs. Pass `afresh` after a training."""
        if afresh:
            self._find_own_logs()
        own = self._own if self.bot.report.conversations else None
        sentences = own.sentences() if own else []
        asked = own.turns_before({each.places[0] for each in sentences}) if own else {}
        self._held = [(each, asked.get(each.places[0], ())) for each in sentences]

    def read_findings(self) -> None:
        bot, logs = self.bot, unless_empty(self.logs)
        learned = self._own.learned_paths(bot) if self._own and logs else set()
        found: dict[str, Finding] = {}
        self.report = LogReport()
        for is_learned in (False, True):
            paths = [path for path in logs if (path.resolve() in learned) == is_learned]
            for conversation in read_logs(paths, report=self.report, **self._options):
                if is_learned and not is_recorded(conversation):
                    continue
                for finding in findings_in(conversation, bot):
                    if (known := found.setdefault(finding.id, finding)) is not finding:
                        known.add(finding)
        self._findings = dict(sorted(found.items(), key=lambda pair: -pair[1].times))

    def unchecked(self) -> list[Finding]:
        """The findings that were not put to the bot as it is now, the longest waiting first."""
        checks, version = self._checks, self.editor.version
        due = [finding for id_, finding in self._findings.items() if checks[id_].version != version]
        return sorted(due, key=lambda finding: checks[finding.id].version)

    def check(self, finding: Finding) -> None:
        version, check = self.editor.version, self._checks[finding.id]
        stands = finding.stands(self.bot, self._min_confidence)
        if stands and check.group is None and finding.kind == "unanswered":
            vector = get_language(self.bot.language).embed([finding.question])[0]
            check.group = self._grouping.add(vector)
        check.version, check.stands = version, stands

    def expect(self, ids: Iterable[str], stands: bool) -> None:
        """Assume whether these findings still stand after an edit, until they are next checked."""
        for id_ in self._findings.keys() & ids:
            known = self._checks[id_]
            if known.version != self.editor.version:
                self._checks[id_] = _Check(-2, stands, known.group)

    def items(self) -> dict[str, list[Item]]:
        """By kind, the commonest first. Under "edit" is what the owner taught, approved or ignored."""
        edits = self.bot.settings.edits
        ignored = set(edits.ignored)
        listed: dict[str, list[Item]] = {kind: [] for kind in ("unanswered", "held", "conflict", "flagged")}
        listed["edit"] = list(Taught.all_of(self.bot))
        for item in (*self._found(ignored), *self.held(), *self._conflict_items(ignored)):
            listed["edit" if item.ignored or item.approved else item.kind].append(item)
        return listed

    def export(self, path: str | Path) -> int:
        """Write what was taught and approved as CSV, and count the rows. A block keeps no text to write."""
        rows = [
            ("taught", row.question, row.answer, "yes" if row.handover else "no")
            for row in self.bot.taught
            if row.answer or row.handover
        ]
        rows += [("approved", "", each.sentence.text, "no") for each in self.held() if each.approved]
        write_csv(path, ("edit", "question", "answer", "handover"), rows)
        return len(rows)

    def _found(self, ignored: set[str]) -> Iterator[Item]:
        groups: defaultdict[tuple[int | None, bool], list[Finding]] = defaultdict(list)
        for id_, finding in self._findings.items():
            check = self._checks[id_]
            if check.stands and finding.kind == "flagged":
                yield Flagged(finding, ignored=id_ in ignored)
            elif check.stands:
                groups[check.group, id_ in ignored].append(finding)
        items = (Unanswered(members, ignored=is_ignored) for (_, is_ignored), members in groups.items())
        yield from sorted(items, key=lambda item: -item.times)

    def held(self) -> Iterator[Held]:
        edits = self.bot.settings.edits
        approved, blocked, ignored = set(edits.approved), set(edits.blocked), set(edits.ignored)
        for each, asked in self._held:
            if each.key not in blocked:
                yield Held(each, asked, approved=each.key in approved, ignored=each.id in ignored)

    def _conflict_items(self, ignored: set[str]) -> Iterator[Conflict]:
        changes, bot = self.editor.outside_changes, self.bot
        if self._conflicts[0] != changes:  # finding them reads every row, so it is not done after each edit
            shards = bot.faq.shards if bot.faq else ()
            self._conflicts = changes, conflicts(FaqIndex(shards)) if shards else []
        taught = {question_key(row.question) for row in bot.taught}
        blocked = Holding(bot.settings.edits.blocked)
        for same in self._conflicts[1]:
            rows = [row for row in same if row.answer not in blocked]
            if len(rows) > 1 and question_key(rows[0].question) not in taught:
                yield Conflict(rows, ignored=Conflict(rows).id in ignored)

    def _find_own_logs(self) -> None:
        try:
            self._own, self.note = Review.find(self.folder, self.logs, self._memory, **self._options), ""
        except InputError as error:
            if not self.logs:
                raise
            self._own, self.note = None, f"Held sentences are not listed. {error}"

    def _relearn(self, bot: Bot) -> bool:
        with suppress(InputError):  # the logs can no longer be read
            # Found afresh, since they may have changed while the page was open.
            own = Review.find(self.folder, self.logs, self._memory, **self._options)
            return own.restore(bot) or not bot.report.conversations
        return False
