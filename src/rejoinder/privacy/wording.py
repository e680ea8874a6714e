"""Three linear models, whose weights recipes/privacy_wording.py learns. Each gives log odds.

- `errand`: that a conversation is about someone's affairs, and not small talk.
- `personal`: that a sentence tells of one person, and not of what holds for everyone.
- `stray`: that an unusual stretch of a turn is private.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise, repeat

from rejoinder.privacy.en import wording as en
from rejoinder.privacy.lexicon import shipped
from rejoinder.privacy.patterns import Line, lazy

FIGURES = frozenset(["<n>", "<day>", "<month>", "曜", "万", "円"])  # features
OPENING = 6  # turns, by which an errand is known
_LONGEST_OPENING = 200  # characters of each
_RANGE = lazy(r"(?<![0-9:])[0-9]{1,2} ?(?:[-~〜]|to|or) ?[0-9]{1,2}(?![0-9:])")
_UNSPACED = lazy("[ぁ-ヶー一-龥々]+")
_TOKEN = lazy(r"[a-z]+|[0-9][0-9,.:]*(?<![,.:])|[一-龥々]{1,2}|[ァ-ヶー]+|[ぁ-ん$£€¥%?,、]")


@cache
def weights() -> dict[str, dict[str, int]]:
    """In whole hundredths, so that the order of a set cannot change their sum."""
    return shipped("wording")


def odds(model: str, features: Iterable[str]) -> float:
    return sum(map(weights()[model].get, features, repeat(0))) / 100


@lru_cache(maxsize=4096)
def tag_of(token: str) -> str:
    """What stands for a word that is not grammar, so that a pattern learned of one holds for its like."""
    if token in en.TAGS:
        return en.TAGS[token]
    if token < "a":
        return "<n>" if token[0].isdigit() else token
    if token >= "{":
        return "<w>" if token >= "ァ" else token
    if token[-1] == "s":
        return "<w>" if token[-2:] == "ss" else "<s>"
    return "<ed>" if token[-2:] == "ed" else "<ing>" if token[-3:] == "ing" else "<w>"


def sentence_features(lower: str) -> set[str]:
    tokens = _TOKEN.regex.findall(lower)
    tags = ["^", *map(tag_of, tokens), "."]
    pairs = map(" ".join, pairwise(tags))
    features = {*tokens, *tags, *pairs, " ".join(tags[:3]), " ".join(tags[:4]), " ".join(tags[-4:])}
    if "<n>" in features and _RANGE.regex.search(lower):
        features.add("<range>")
    if not lower.isascii():
        for run in _UNSPACED.regex.findall(lower):
            features.update([run[at : at + size] for size in (1, 2, 3) for at in range(len(run))])
    return features


def opening_features(texts: Sequence[str]) -> set[str]:
    line = Line(" ".join([text[:_LONGEST_OPENING] for text in texts[:OPENING]]))
    return {"", "^" + line.lower.partition(" ")[0][:12], *line.cues}
