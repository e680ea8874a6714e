"""Two logistic regressions, whose weights recipes/privacy_models.py learns. Each gives log odds.

- `particular`: that a sentence tells of one person or of something looked up, not of what holds for everyone.
- `chat`: that a conversation is among friends, and not between a business and a customer.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise, repeat

from rejoinder.privacy.patterns import Line, listed
from rejoinder.privacy.words import weights, word_of

# Thresholds on the log odds of being particular, strictest first. The recipe prints what each lets through.
POLICY, SURELY_PLAIN, PLAIN, LIKELY_PLAIN, SURELY_PARTICULAR = -4.0, -2.5, -1.5, -0.5, 2.0
OPENING = 6  # turns, from which chat is told from a customer's conversation
_LONGEST_OPENING = 200  # characters of each
# Features of what a reply answers: the customer has told of their own affairs, or asked what anyone could.
IN_A_CASE, ASKED_GENERALLY, _CAPITAL = "<in a case>", "<asked generally>", "<Capital>"
_PAIRED = listed("PAIRED") | {IN_A_CASE, ASKED_GENERALLY, _CAPITAL}


def odds(model: str, features: Iterable[str]) -> float:
    return sum(map(weights()[model].get, features, repeat(0))) / 100


def sentence_features(tokens: Sequence[str], asked: str) -> set[str]:
    """Its words, its pattern of grammar words and classes, and which telling ones occur together."""
    words = list(map(word_of, tokens))
    tags = ["^", *[word.tag for word in words], "$$"]
    stems = ["^", *[word.stem for word in words], "$$"]
    features = {"", asked, *stems, *tags, *map(" ".join, pairwise(tags)), *map(" ".join, pairwise(stems))}
    features.update((" ".join(tags[:3]), " ".join(tags[:4]), " ".join(tags[-4:]), " ".join(tags[-6:])))
    if any(
        token.istitle() and not word.is_grammar for token, word in zip(tokens[1:], words[1:], strict=True)
    ):
        features.add(_CAPITAL)
    features.update(map("&".join, combinations(sorted(_PAIRED & features), 2)))
    return features


def opening_features(texts: Sequence[str]) -> set[str]:
    line = Line(" ".join([text[:_LONGEST_OPENING] for text in texts[:OPENING]]))
    return {"", "^" + line.lower.partition(" ")[0][:12], *line.cues}
