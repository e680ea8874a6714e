"""AIML 2.0's section 7: the depth-first search for the one rule that an input activates."""

from collections.abc import Sequence, Set
from typing import Any, Protocol

from rejoinder.engines.rules.graph import (
    CARET,
    END,
    NEXT,
    PRIORITY,
    SET,
    SHARP,
    STAR,
    UNDERSCORE,
    WORD,
    Graph,
    Outlook,
)
from rejoinder.engines.rules.rulebook import Rulebook
from rejoinder.engines.rules.text import Sentence

INPUT, THAT, TOPIC = range(3)

_WILDCARD = SHARP | UNDERSCORE | CARET | STAR
_CAPTURING = _WILDCARD | SET
_ONE_OR_MORE = UNDERSCORE | STAR
# The kinds of step that are open where a section has words left, and where it has none.
_MIDWAY = PRIORITY | WORD | _CAPTURING
_AT_THE_END = SHARP | NEXT | END | CARET
_BEYOND_WORDS = _MIDWAY & ~WORD
_FIRST_AND_REST = [(kinds & -kinds, kinds & (kinds - 1)) for kinds in range(2 * STAR)]  # lowest bit first
_WORDS_A_STEP = 16

# A choice other than a plain word: (kind, section, first word taken, first word not taken, the choice before)
Step = tuple[int, int, int, int, Any]
# A place to go back to: (the kinds of step not yet tried, node, section, its words, position, last choice)
_Fork = tuple[int, int, int, Sequence[str], int, Step | None]
_End = tuple[int, int, int]  # (the kinds of step worth trying, node, position)
_Tried = dict[int | tuple[int, int], int]


class Surroundings(Protocol):
    """What a search needs of the interpreter's `Turn`, which imports this module."""

    book: Rulebook

    def context_sentence(self, section: int) -> Sentence: ...

    def context_words(self) -> Set[str]: ...

    def spend(self, steps: int) -> None: ...


def search(graph: Graph, words: Sequence[str], turn: Surroundings) -> tuple[int, Step] | None:
    """The rule that matches best, and the last choice on the way to it."""
    kinds_at, edges, outlook_of = graph.kinds, graph.edges, graph.outlook
    tried: _Tried = {}
    forks: list[_Fork] = [(kinds_at[0], 0, INPUT, words, 0, None)]
    while forks:
        kinds, node, section, words, at, trail = forks.pop()
        length, resumed = len(words), at
        kinds &= _MIDWAY if at < length else _AT_THE_END
        while kinds:
            kind, kinds = _FIRST_AND_REST[kinds]
            if kind == WORD:
                if child := edges[node, WORD, words[at]]:
                    if kinds:
                        forks.append((kinds, node, section, words, at, trail))
                    node = child
                    at += 1
                    kinds = kinds_at[node] & (_MIDWAY if at < length else _AT_THE_END)
                continue
            if kind & _WILDCARD:
                outlook = outlook_of(node, kind)
                if outlook.kinds == END:  # the commonest case: a last wildcard takes the rest
                    trail = (kind, section, at, length, trail)
                    return graph.rules[outlook.node], (END, section, length, length, trail)
                if outlook.kinds == WORD and length <= _WORDS_A_STEP and outlook.next_words.isdisjoint(words):
                    continue  # the next commonest, and too quick to count as a step
                first = at + 1 if kind & _ONE_OR_MORE else at
                onward = _wildcard_ends(graph, outlook, words, first, turn, tried)
            elif kind == END:
                return graph.rules[node], (END, section, at, at, trail)
            elif kind == NEXT:
                forks.append((kinds, node, section, words, at, trail))
                child, trail = edges[node, NEXT, ""], (NEXT, section + 1, at, 0, trail)
                if section < TOPIC:  # which only a damaged graph goes past
                    context = turn.context_sentence(section + 1).words
                    forks.append((kinds_at[child], child, section + 1, context, 0, trail))
                break
            elif kind == SET:
                onward = _set_ends(graph, node, words, at, turn, tried)
            else:
                child = edges[node, PRIORITY, words[at]]
                onward = [(kinds_at[child], child, at + 1)] if child else []
            if onward:
                turn.spend(len(onward))
                if kinds:
                    forks.append((kinds, node, section, words, at, trail))
                for kinds, child, end in reversed(onward):
                    forks.append((kinds, child, section, words, end, (kind, section, at, end, trail)))
                break
        if at - resumed > _WORDS_A_STEP:  # shorter runs of words were paid for with their fork
            turn.spend(at - resumed)
    return None


def _wildcard_ends(
    graph: Graph, outlook: Outlook, words: Sequence[str], first: int, turn: Surroundings, tried: _Tried
) -> list[_End]:
    """Where a wildcard may end, shortest first.

    Every end from `tried[node]` on has failed already. Skipping those keeps backtracking linear in the input.
    """
    node, length = outlook.node, len(words)
    failed = tried.get(node, length + 1)
    if first >= failed:
        return []
    tried[node] = first
    if length > _WORDS_A_STEP:
        turn.spend(length // _WORDS_A_STEP)
    words_only = (
        outlook.needs_words
        and (not outlook.later_words or outlook.later_words.isdisjoint(words))
        and (not outlook.context_words or outlook.context_words.isdisjoint(turn.context_words()))
    )
    if not words_only and outlook.kinds & _BEYOND_WORDS:
        return [(outlook.kinds, node, end) for end in range(first, failed)]
    ends, next_words, ahead = [], outlook.next_words, words[first:failed]
    if not next_words.isdisjoint(ahead):
        for end, word in enumerate(ahead, first):
            if word in next_words:
                followers = graph.followers(node, word)
                if followers is None or (end + 1 < length and words[end + 1] in followers):
                    ends.append((WORD, node, end))
    if not words_only and failed > length:
        ends.append((outlook.kinds, node, length))
    return ends


def _set_ends(
    graph: Graph, node: int, words: Sequence[str], start: int, turn: Surroundings, tried: _Tried
) -> list[_End]:
    """Where a match of a set may end: the longest member first, then the set that was named first."""
    found = []
    for name in graph.set_names.get(node, ()):
        turn.spend(1)
        for end in turn.book.member_ends(name, words, start):
            child = graph.edges[node, SET, name]
            # Members of different lengths can lead to one place in exponentially many ways.
            if (child, end) not in tried:
                tried[child, end] = start
                found.append((graph.kinds[child], child, end))
    return sorted(found, key=lambda onward: -onward[2])


def captures(last: Step, words: Sequence[str]) -> tuple[list[Step], list[str]]:
    """The choices that `<star/>` and its like can ask for, in order, and the words that wildcards took."""
    found: list[Step] = []
    loose: list[str] = []
    step = last[4]
    while step:
        kind, section, start, end, earlier = step
        if kind & _CAPTURING:
            found.append(step)
            if section == INPUT and kind != SET:
                loose += words[start:end]
        step = earlier
    found.reverse()
    return found, loose


def precedence(last: Step) -> list[tuple[int, int]]:
    """Of matches from two graphs, the one that a search of both together would find sorts first."""
    choices = []
    step = last
    while step:
        kind, _, start, end, step = step
        choices.append((kind, -end if kind == SET else end))
        choices += [(WORD, 0)] * (start - (step[3] if step else 0))
    return choices[::-1]
