"""Open chat from a script: a reply takes up one clause of the turn, and may first answer another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from rejoinder.bot.chat.ranker import Shortlist
from rejoinder.bot.chat.two_tower import TwoTower, asks
from rejoinder.bot.starter.clauses import Clause
from rejoinder.bot.starter.examples import Examples, groups_of, write_examples
from rejoinder.bot.starter.matching import FEATURES, Match, Matcher
from rejoinder.bot.starter.script import QUESTION, STATEMENT, Script
from rejoinder.conversation import Source
from rejoinder.engines import Engine, Proposal
from rejoinder.engines.retrieval import RetrievalEngine
from rejoinder.judge.plain_text import sentences
from rejoinder.lang.small_talk import small_talk_of
from rejoinder.runtime.workers import Workers
from rejoinder.storage.files import MALFORMED, damaged
from rejoinder.wording import wording_key

_MOST_ENTRIES, _MOST_REPLIES = 8, 12
_LEADS_FROM = 0.72  # the merit from which a clause is surely enough matched to be answered in passing
_INTERJECTION = re.compile(r"^[A-Za-z]+,?(?: [a-z]+)?[.!] ")  # "Oh, nice." can only open a reply
_URGENT_FROM = 0.7  # the merit from which talk of a crisis is answered, and nothing else
_REPEATS_FROM = 0.85  # the merit from which a reply may be said again


def write_script(script: Script, code: str, workers: Workers, out: Path) -> None:
    out.mkdir()
    towers = TwoTower.shipped(code)
    script.save(out)
    towers.network.save(out)
    write_examples(Script.load(out), towers, workers, out)  # in the order that it is stored in


class _Lead(NamedTuple):
    """A short reply to one clause, said ahead of the main reply to another."""

    clause: Clause
    lines: list[str]
    merit: float

    def goes_before(self, match: Match) -> bool:
        """An answer may open the reply to a remark on some subject. Other lines keep the turn's order."""
        if not self.clause.is_apart_from(match.clause):
            return False
        if self.clause.asks:
            return bool(match.entry.frames) and not (match.clause.asks or match.entry.leads)
        return self.clause.sentence >= match.clause.sentence


class _Draft(NamedTuple):
    """An entry that matches a clause, with the lead, if any, to say before its reply."""

    match: Match
    lead: str
    features: dict[str, float]

    @property
    def merit(self) -> float:
        return self.match.merit + 0.25 * self.features["coverage"] - 0.2 * self.features["ignores"]


@dataclass(frozen=True)
class ScriptedChat:
    ranker: ClassVar[str] = "script"

    matcher: Matcher

    @classmethod
    def load(cls, folder: Path, code: str) -> "ScriptedChat":
        try:
            script = Script.load(folder)
            groups = groups_of(script, code)
        except MALFORMED as error:
            raise damaged(folder / "script.json", str(error)) from error
        examples = {name: Examples.load(folder, name, each) for name, each in groups.items()}
        return cls(Matcher(script, TwoTower.load(folder, code), examples))

    def shortlists(self, history: Sequence[str], generator: Engine | None) -> Iterator[Shortlist]:
        """The generator is not asked: it could join the script's words into something untrue."""
        towers = self.matcher.towers
        clauses = self.matcher.clauses(history[-1])
        matches = self.matcher.matches(clauses, history)
        bests = [next(match for match in matches if match.clause is clause) for clause in clauses]
        urgent = [match for match in bests if match.entry.is_urgent and match.merit >= _URGENT_FROM]
        own_turns = "\n".join(history[-2::-2])
        leads = [] if urgent else self._leads(bests)
        drafts = [self._draft(match, clauses, leads, own_turns) for match in urgent or matches]
        proposals, rows = [], []
        for text, draft in _texts(drafts, "" if urgent else own_turns).items():
            match, source = draft.match, Source(draft.match.entry.file, line=draft.match.entry.line)
            proposals.append(Proposal(text, RetrievalEngine.name, draft.merit, source, decisive=bool(urgent)))
            rows.append(
                dict.fromkeys(FEATURES, 0.0) | match.features | draft.features | _of_text(text, match)
            )
        if proposals:
            table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
            offers = towers.offers([each.text for each in proposals])
            yield Shortlist(proposals, table | towers.features(towers.encode_history(history), offers))

    def fallbacks(self, history: Sequence[str]) -> list[str]:
        """The line that it has not used for longest comes first."""
        lines = self.matcher.script.fallbacks[QUESTION if asks(history[-1]) else STATEMENT]
        first = wording_key(history[-1]) % (len(lines) or 1)
        last_said = {turn: at for at, turn in enumerate(history)}
        return sorted([*lines[first:], *lines[:first]], key=lambda line: last_said.get(line, -1))

    def _leads(self, bests: Sequence[Match]) -> list[_Lead]:
        """What can be said in passing, a question's answer first: its reply, less the question back."""
        space, leads = small_talk_of(self.matcher.towers.code).space, []
        for match in bests:
            lines = match.entry.leads
            if match.clause.asks and not lines:
                lines = [space.join(told) for reply in match.replies() if (told := _telling(reply))]
            if lines and match.merit >= _LEADS_FROM:
                leads.append(_Lead(match.clause, lines, match.merit))
        return sorted(leads, key=lambda lead: (not lead.clause.asks, -lead.merit))

    def _draft(
        self, match: Match, clauses: Sequence[Clause], leads: Sequence[_Lead], own_turns: str
    ) -> _Draft:
        clause = match.clause
        lead = next((each for each in leads if each.goes_before(match)), None)
        answered = [each for each in (clause, lead and lead.clause) if each]
        content_words = sum(each.content_words for each in clauses if each.is_whole)
        features = {
            "coverage": min((sum(each.content_words for each in answered) + 0.2) / (content_words + 0.2), 1),
            "ignores": any(each.asks for each in clauses) and not any(each.asks for each in answered),
            "has_lead": lead is not None,
            "lead_doubt": 1 - lead.merit if lead else 0,
            "lead_answers": bool(lead and lead.clause.asks),
            "sentences_after": clause.sentence,
            "is_whole": clause.is_whole,
            "was_asked": clause.asks,
            "log_content": np.log1p(clause.content_words),
            "is_reaction": not (clause.subjects or clause.asks) and any(each.subjects for each in clauses),
            "merit": match.merit,
            "sureness": max(match.merit - 0.8, 0),
        }
        space = small_talk_of(self.matcher.towers.code).space
        return _Draft(match, min(lead.lines, key=own_turns.count) + space if lead else "", features)


def _texts(drafts: Sequence[_Draft], own_turns: str) -> dict[str, _Draft]:
    """The best entries' replies that the bot has not used: one of each entry's before any has two."""
    found: dict[str, tuple[int, _Draft]] = {}
    entries = 0
    for draft in sorted(drafts, key=lambda draft: -draft.merit):
        replies = draft.match.replies()
        unused = [text for text in replies if text not in own_turns]
        if not unused and draft.match.merit >= _REPEATS_FROM:  # the user has asked again, or thanked again
            unused = sorted(replies, key=own_turns.rfind)[:1]
        new = [text for reply in unused if (text := _joined(draft.lead, reply)) not in found]
        found |= {text: (place, draft) for place, text in enumerate(new)}
        if (entries := entries + bool(new)) == _MOST_ENTRIES:
            break
    return {text: found[text][1] for text in sorted(found, key=lambda text: found[text][0])[:_MOST_REPLIES]}


def _of_text(text: str, match: Match) -> dict[str, float]:
    names = bool(match.subject and match.subject.name.lower() in text.lower())
    is_earlier = names and bool(match.entry.ways)
    return {
        "asks": asks(text),
        "names_subject": names,
        "names_earlier": is_earlier,
        "earlier_kind": is_earlier and match.features["earlier_kind"],
    }


def _telling(reply: str) -> list[str]:
    """Its sentences, less those that hand the turn back."""
    parts = sentences(reply)
    return [each for each in parts[:-1] or parts if not asks(each)]


def _joined(lead: str, reply: str) -> str:
    if lead.strip() in reply:
        return reply
    return lead + _INTERJECTION.sub("", reply)
