"""How a sentence is worded: as a rule for everyone, or as news of one person."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from rejoinder.privacy.en import facts as en
from rejoinder.privacy.evidence import CERTAIN, ECHOING
from rejoinder.privacy.ja import facts as ja
from rejoinder.privacy.patterns import Line, RuleBook, Span, lazy, remembered
from rejoinder.privacy.wording import FIGURES, odds, sentence_features

TIMELESS = "is: timeless"

_RULES = (*en.SENTENCES, *ja.SENTENCES)
_PERSONAL = RuleBook(rule for rule in _RULES if rule.kind != ECHOING)
_ECHOING = RuleBook(rule for rule in _RULES if rule.kind == ECHOING)
_CLAIMS = RuleBook((*en.CLAIMS, *ja.CLAIMS))
_SENTENCE_END = lazy(rf"(?=[.!?\n。])(?:{en.SENTENCE_END}|{ja.SENTENCE_END})")
_INNER_STOP = lazy(r"[.!?\n。][\s\S]")
_CONDITIONAL = lazy(f"{en.CONDITIONAL}|{ja.CONDITIONAL}")
_NO_STATEMENT = lazy(f"{en.NO_STATEMENT}|{ja.NO_STATEMENT}")
_HABITUAL = lazy(f"{en.HABITUAL}|{ja.HABITUAL}")
_GENERAL = lazy(f"{en.GENERAL}|{ja.GENERAL}")
_HAPPENED = lazy(f"{en.HAPPENED}|{ja.HAPPENED}")
_AT_HAND = lazy(f"{en.AT_HAND}|{ja.AT_HAND}")
_TIMELESS = lazy(f"{en.TIMELESS}|{ja.TIMELESS}")
_MOST_SIGNS = 2.5  # log odds. Signs seldom add or take away more, so a surer sentence is spared the search
_LONGEST_SENTENCE = 600  # characters; a longer one is read in pieces


class Sentence:
    def __init__(self, line: Line, start: int, end: int) -> None:
        self._line, self.start, self.end = line, start, end
        self.lower = line.lower[start:end].rstrip()

    @remembered
    def _reckoning(self) -> tuple[float, bool]:
        features = sentence_features(self.lower)
        return odds("personal", features), not FIGURES.isdisjoint(features)

    @property
    def odds(self) -> float:
        """The log odds that it tells of one person, from its words alone."""
        return self._reckoning[0]

    @property
    def has_figure(self) -> bool:
        return self._reckoning[1]

    def is_above(self, threshold: float, question_signs: Callable[[], list[str]] = list) -> bool:
        """Whether the odds are, once the signs are counted too."""
        lean = self.odds - threshold
        if abs(lean) < _MOST_SIGNS:
            lean += odds("personal", self.signs + question_signs())
        return lean > 0

    @remembered
    def signs(self) -> list[str]:
        """What the patterns make of it: features that cost more than its words."""
        found = {
            "hedged": self.is_hedged,
            "general": self.is_general,
            "happened": _HAPPENED.regex.search(self.lower),
            "at hand": _AT_HAND.regex.search(self.lower),
            "timeless": _TIMELESS.regex.match(self._line.plain[self.start : self.end]),
        }
        return [f"is: {sign}" for sign in (*self.strengths, *filter(found.get, found))]

    @remembered
    def strengths(self) -> frozenset[str]:
        """How strongly its wording ties its values to one person."""
        kinds = set()
        for rule in _PERSONAL.worth_trying(self._line):
            if rule.kind not in kinds and rule.regex.search(self.lower):
                kinds.add(rule.kind)
                if rule.kind == CERTAIN:
                    break
        return frozenset(kinds)

    @remembered
    def may_echo(self) -> bool:
        return any(rule.regex.search(self.lower) for rule in _ECHOING.worth_trying(self._line))

    @property
    def is_statement(self) -> bool:
        """Questions, requests and courtesies may tell of no one, but they are no rules either."""
        return not _NO_STATEMENT.regex.search(self.lower)

    @remembered
    def is_hedged(self) -> bool:
        """By an "if" or a "usually"."""
        return bool(_CONDITIONAL.regex.search(self.lower) or _HABITUAL.regex.search(self.lower))

    @remembered
    def is_general(self) -> bool:
        return self.is_hedged or bool(_GENERAL.regex.search(self.lower))


def sentences_of(line: Line) -> Iterator[Sentence]:
    edges = [0, len(line.plain)]
    if stop := _INNER_STOP.regex.search(line.plain):
        edges[1:1] = (match.end() for match in _SENTENCE_END.regex.finditer(line.plain, stop.start()))
    for first, last in pairwise(edges):
        for start in range(first, last, _LONGEST_SENTENCE):
            yield Sentence(line, start, min(start + _LONGEST_SENTENCE, last))


def find_claims(line: Line) -> list[Span]:
    """Statuses and the like, which no other conversation could fill."""
    found = _CLAIMS.matches(line)
    return (
        [
            Span(*match.span(), rule.kind)
            for rule, match in found
            if not _CONDITIONAL.regex.search(_clause_around(line, *match.span()))
        ]
        if found
        else []
    )


def _clause_around(line: Line, start: int, end: int) -> str:
    before = _SENTENCE_END.regex.split(line.plain[max(start - 100, 0) : start])[-1]
    return before.lower() + line.lower[start : end + 6]
