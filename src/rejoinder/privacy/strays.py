"""Which unusual stretches of a turn are private: names, addresses and codes with no label or known format."""

import math
from collections.abc import Callable

from rejoinder.privacy.lexicon import FAMOUS
from rejoinder.privacy.patterns import NAME, Cover, Line, Span
from rejoinder.privacy.sentences import Sentence
from rejoinder.privacy.shapes import follows_a_product_label
from rejoinder.privacy.stretches import Stretch, unusual_stretches
from rejoinder.privacy.wording import odds

# Log odds. A miss is worse than a lost word, so even odds are more than enough.
_PRIVATE_ABOVE = -1.1
_MOST_CONTEXT = 2.5  # a stretch's sentence and its neighbour seldom add more
# An unusual word in a rule for everyone is most often a brand. The surer the rule, the more it takes.
_A_RULE_BELOW, _IN_A_RULE_ABOVE, _RISE = -0.5, 0.8, 0.6
_SHORTEST_RULE = 18  # characters, besides the unusual ones


def find_strays(line: Line, taken: Cover, sentence_at: Callable[[int], Sentence]) -> list[Span]:
    """The private stretches that are not `taken` yet. They are added to it."""
    private = []
    for stretch in unusual_stretches(line, taken):
        lean = odds("stray", stretch.features)
        if lean < _PRIVATE_ABOVE - _MOST_CONTEXT or _is_public(line, stretch):
            continue
        sentence = sentence_at(stretch.start)
        lean += odds("stray", context_of(stretch, taken, sentence.odds))
        is_sure = lean > max(_IN_A_RULE_ABOVE, -_RISE * sentence.odds)
        if is_sure or (lean > _PRIVATE_ABOVE and not _is_in_a_rule(line, sentence, stretch)):
            private.append(Span(*stretch[:3]))
            taken.add(stretch.start, stretch.end)
    return private


def surest_stray(line: Line, sentence_at: Callable[[int], Sentence]) -> float:
    """The log odds of the stretch that is likeliest to be private."""
    nothing = Cover(line)
    return max(
        (
            odds("stray", stretch.features + context_of(stretch, nothing, sentence_at(stretch.start).odds))
            for stretch in unusual_stretches(line, nothing)
        ),
        default=-math.inf,
    )


def context_of(stretch: Stretch, private: Cover, personal_odds: float) -> list[str]:
    """A stretch is likelier to be private in news of one person, or next to a private one."""
    features = [f"{stretch.kind} above {step}" for step in (-3, -1.5, 0, 1.5) if personal_odds > step]
    if private.touches(max(stretch.start - 3, 0), stretch.start):
        features.append(f"beside {stretch.kind}")
    return features


def _is_public(line: Line, stretch: Stretch) -> bool:
    """A well-known person, or the code of a product or an error."""
    if stretch.kind == NAME:
        return FAMOUS in stretch.features
    return follows_a_product_label(line.lower, stretch.start) or line.lower.startswith(" means ", stretch.end)


def _is_in_a_rule(line: Line, sentence: Sentence, stretch: Stretch) -> bool:
    first_comma = line.lower.find(", ", sentence.start, stretch.start)
    if 0 <= first_comma == stretch.start - 2 and sentence.end - stretch.end <= 2:
        return False  # "Refunds take five days, Chidi."
    rest = sentence.end - sentence.start - (stretch.end - stretch.start)
    return rest >= _SHORTEST_RULE and sentence.is_statement and not sentence.is_above(_A_RULE_BELOW)
