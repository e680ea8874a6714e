"""The script's entries that might answer a clause, and the evidence for each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from rejoinder.bot.chat.two_tower import TwoTower, asks, gist
from rejoinder.bot.starter.clauses import Clause, clauses_of
from rejoinder.bot.starter.examples import VIEWS, Examples, Nearest, views_of
from rejoinder.bot.starter.script import BARE_SLOT, QUESTION, SLOT, STATEMENT, Entry, Script
from rejoinder.lang.small_talk import Subject, small_talk_of

# These only shortlist entries. The ranker then orders them.
_PER_CLAUSE, _PER_SUBJECT = 3, 3
_ANY_CLAUSE = 0.66  # as near as a frame has to be to come before the entries for any statement or question
_ANY_KIND = 0.6  # the same, for a kind against the entries for any subject
_USUAL_KIND, _SAME_CATEGORY, _SAME_HEAD = 0.25, 0.75, 0.9
_KIND_WEIGHT = 0.5
_PER_SENTENCE_BACK = 0.15
_SHORTEST_CUT = 3  # characters beside the slot

FEATURES = (
    *(f"{prefix}_{view}" for prefix in ("way", "frame") for view in VIEWS),
    *(
        "way_behind",
        "is_follow_up",
        "follows_question",
        "is_framed",
        "is_loose",
        "frame_behind",
        "frame_uncut",
    ),
    *(
        "rival_way",
        "kind",
        "kind_behind",
        "is_general",
        "rival_kind",
        "subject_share",
        "loose_negated",
        "is_known",
    ),
)


class Match(NamedTuple):
    merit: float  # a rough score for shortlisting, near 1 for a sure match
    entry: Entry
    clause: Clause
    subject: Subject | None
    features: dict[str, float]

    def replies(self) -> list[str]:
        return _filled(self.entry, self.subject)


@dataclass(frozen=True)
class Matcher:
    script: Script
    towers: TwoTower
    examples: dict[str, Examples]

    def clauses(self, turn: str) -> list[Clause]:
        return clauses_of(turn, self.towers.code, self._names)

    def matches(self, clauses: Sequence[Clause], history: Sequence[str]) -> list[Match]:
        """The best first."""
        follows = np.zeros(len(self._plain))
        if len(history) > 1:
            follows[self._is_follow_up] = self._nearest("questions", gist(history[-2])).likeness
        earlier = cache(partial(self._earlier_subject, history))
        was_asked = len(history) > 1 and asks(history[-2])
        matches: list[Match] = []
        for clause in clauses:
            ways = self._nearest("ways", clause.text)
            matches += self._by_ways(clause, ways, follows, earlier)
            for subject in clause.subjects:
                matches += self._by_frames(clause, subject, float(ways.likeness.max()), was_asked)
        return sorted(matches, key=lambda match: -match.merit)

    def _nearest(self, name: str, text: str) -> Nearest:
        return self.examples[name].nearest(views_of(text, self.towers))

    def _earlier_subject(self, history: Sequence[str]) -> tuple[Subject | None, float]:
        """What the bot last spoke of, which "Is it good?" is about, and how well the script knows it."""
        clauses = self.clauses(history[-2]) if len(history) > 1 else []
        known = [
            (
                subject._replace(echo=subject.name),
                self._kinds(subject).max() - _PER_SENTENCE_BACK * clause.sentence,
            )
            for clause in clauses
            for subject in clause.subjects
            if subject.echo
        ]
        return max(known, key=lambda each: each[1], default=(None, 0))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.lower(): name for kind in self.script.kinds.values() for name in kind}

    @cached_property
    def _kinds_of(self) -> dict[str, list[int]]:
        kinds: dict[str, list[int]] = {}
        for at, names in enumerate(self.script.kinds.values()):
            for name in names:
                kinds.setdefault(name.lower(), []).append(at)
        return kinds

    @cached_property
    def _plain(self) -> list[Entry]:
        return [entry for entry in self.script.entries if entry.ways]

    @cached_property
    def _is_follow_up(self) -> np.ndarray:
        return np.array([bool(entry.after) for entry in self._plain])

    @cached_property
    def _framed(self) -> tuple[list[Entry], np.ndarray, np.ndarray]:
        """The entries that take a subject, and whether each has each group of frames, and each kind."""
        script = self.script
        entries = [entry for entry in script.entries if entry.frames]
        frames = [[name in each.frames for name in (*script.frames, STATEMENT, QUESTION)] for each in entries]
        return (
            entries,
            np.array(frames),
            np.array([[name in each.kinds for name in script.kinds] for each in entries]),
        )

    def _by_ways(
        self,
        clause: Clause,
        ways: Nearest,
        follows: np.ndarray,
        earlier: Callable[[], tuple[Subject | None, float]],
    ) -> Iterator[Match]:
        merits = np.where(self._is_follow_up, 0.6 * ways.likeness + 0.8 * follows - 0.3, ways.likeness)
        for at in np.argsort(-merits, kind="stable")[:_PER_CLAUSE].tolist():
            has_slot = any(SLOT in reply for reply in self._plain[at].replies)
            subject, known = earlier() if has_slot else (None, 0)
            features = {
                "earlier_kind": known,
                **ways.features("way", at),
                "way_behind": merits.max() - merits[at],
                "is_follow_up": self._is_follow_up[at],
                "follows_question": follows[at],
            }
            yield Match(merits[at], self._plain[at], clause, subject, features)

    def _by_frames(
        self, clause: Clause, subject: Subject, rival_way: float, was_asked: bool
    ) -> Iterator[Match]:
        entries, has_frames, has_kinds = self._framed
        frames, uncut = self._frames(clause, subject)
        likeness = np.append(frames.likeness, _ANY_CLAUSE * np.array([not clause.asks, clause.asks]))
        groups = (has_frames * (1 + likeness)).argmax(axis=1)
        kinds = self._kinds(subject)
        is_general, kind = has_kinds.sum(axis=1) == 0, (has_kinds * kinds).max(axis=1)
        merits = likeness[groups] - _KIND_WEIGHT * (1 - np.where(is_general, _ANY_KIND, kind))
        is_negated = bool(small_talk_of(self.towers.code).negation.search(clause.text))
        order = np.argsort(-merits, kind="stable")
        if len(clause.text) - (subject.end - subject.start) < _SHORTEST_CUT and not was_asked:
            order = order[kind[order] >= _ANY_KIND]  # unknown words on their own may be gibberish
        usable = (at for at in order.tolist() if _filled(entries[at], subject))
        for at in islice(usable, _PER_SUBJECT):
            features = {
                "rival_way": rival_way,
                "kind": kind[at],
                "kind_behind": 0 if is_general[at] else kinds.max() - kind[at],
                "is_known": kind[at] >= _SAME_HEAD,
                "is_general": is_general[at],
                "rival_kind": kinds.max() * is_general[at],
                "subject_share": (subject.end - subject.start) / len(clause.text),
            }
            if (group := groups[at]) < len(uncut):
                features |= frames.features("frame", group) | {"is_framed": 1, "frame_uncut": uncut[group]}
                features["frame_behind"] = frames.likeness.max() - likeness[group]
            else:
                features |= {"is_loose": 1, "loose_negated": is_negated}
            yield Match(merits[at], entries[at], clause, subject, features)

    def _frames(self, clause: Clause, subject: Subject) -> tuple[Nearest, np.ndarray]:
        """Those nearest to the clause or to its verb's side, and their likeness to the whole clause."""
        rules = small_talk_of(self.towers.code)
        before, after = clause.text[: subject.start], clause.text[subject.end :]
        whole = self._nearest("frames", before + rules.placeholder + after)
        before, after = ("", after) if rules.is_verb_final else (before, "?" * clause.asks)
        if len(before + after) < _SHORTEST_CUT:
            return whole, whole.likeness
        cut = self._nearest("frames", before + rules.placeholder + after)
        is_nearer = cut.likeness > whole.likeness
        return Nearest(np.where(is_nearer[:, None], cut.cosines, whole.cosines)), whole.likeness

    def _kinds(self, subject: Subject) -> np.ndarray:
        """How like the subject is to each kind. One that is named after a WordNet category has its words."""
        cosines = self._nearest("kinds", subject.name).cosines
        likeness = 0.75 * cosines[:, VIEWS.index("meaning")] + 0.25 * cosines[:, VIEWS.index("spelling")]
        # A word that the encoder does not know is near to everything.
        usual = max(float(np.median(likeness)) - _USUAL_KIND, 0) / (1 - _USUAL_KIND)
        likeness = (likeness - usual) / (1 - usual)
        is_category = np.array([subject.category == f"noun.{name}" for name in self.script.kinds])
        likeness = np.maximum(likeness, _SAME_CATEGORY * is_category)
        # A compound is of its head's kind: "mechanical engineer", "旭山動物園".
        name = subject.name.lower()
        starts = (at for at in range(1, len(name) - 1) if not name.isascii() or name[at - 1] == " ")
        kinds = next((self._kinds_of[name[at:]] for at in starts if name[at:] in self._kinds_of), [])
        likeness[kinds] = np.maximum(likeness[kinds], _SAME_HEAD)
        return likeness


def _filled(entry: Entry, subject: Subject | None) -> list[str]:
    """Its replies, less those that would have to name a subject that cannot be named."""
    if not (subject and subject.echo):
        return [reply for reply in entry.replies if SLOT not in reply and BARE_SLOT not in reply]
    filled = (reply.replace(SLOT, subject.echo).replace(BARE_SLOT, subject.name) for reply in entry.replies)
    return [text[0].upper() + text[1:] for text in filled]
