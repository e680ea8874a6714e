"""One tree for a pair of utterances: Figure 1 of Higashinaka et al. (2014).

    Root
      Utterance                     the user's turn, then the same again for the reply
        DA      Act_<act>
        Q-Type  Basic_<type>, ENE_<type asked for>
        PAS     Predicate           one for each predicate
                  Base_<word>, Negated, Case_<case>
                    Zero (over Referent_<where found>) if omitted, then Base_<word> or Exophora
        ENE     ENE_<type>          one for each entity
                  Text_<its words>
        DEP     <part of speech>    one for each sentence's root word
                  Word_<surface>, Base_<word>, Form_<end form>, Category_<class>, then its dependants

The prefixes keep a user's word from being taken for any other kind of node.
"""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from rejoinder.bact import Tree
from rejoinder.lang.analysis import Analysis, Argument, Predicate, Word

NODES = ("DA", "Q-Type", "PAS", "ENE", "DEP")


def pair_tree(first: Analysis, second: Analysis, nodes: Collection[str] = NODES) -> Tree:
    """To fill zero pronouns from the first turn, pass `language.resolve(first, second)` as second."""
    return join_utterances(utterance_tree(first, nodes), utterance_tree(second, nodes))


def join_utterances(first: Tree, second: Tree, extra: Iterable[Tree] = ()) -> Tree:
    """The root over two results of `utterance_tree`, and then any further nodes."""
    return Tree("Root", (first, second, *extra))


def utterance_tree(analysis: Analysis, nodes: Collection[str] = NODES) -> Tree:
    """One half of a pair tree. It does not depend on the other half, so it may be cached."""
    return Tree("Utterance", tuple(Tree(node, _DAUGHTERS[node](analysis)) for node in NODES if node in nodes))


# Most small subtrees recur. Sharing them spares the garbage collector, which costs more than building them.
_shared = lru_cache(maxsize=4096)


@_shared
def _leaves(**values: str | None) -> tuple[Tree, ...]:
    return tuple(Tree(f"{kind}_{value}") for kind, value in values.items() if value)


@_shared
def _word(pos: str, surface: str, base: str, end_form: str, category: str | None) -> Tree:
    return Tree(pos, _leaves(Word=surface, Base=base, Form=end_form, Category=category))


@_shared
def _predicate(predicate: Predicate) -> Tree:
    negation = (Tree("Negated"),) if predicate.negated else ()
    return Tree("Predicate", (*_leaves(Base=predicate.base), *negation, *map(_argument, predicate.arguments)))


@_shared
def _argument(argument: Argument) -> Tree:
    omission = (Tree("Zero", _leaves(Referent=argument.referent)),) if argument.is_zero else ()
    return Tree(f"Case_{argument.case}", omission + (_leaves(Base=argument.base) or (Tree("Exophora"),)))


def _dependencies(words: tuple[Word, ...]) -> tuple[Tree, ...]:
    dependants: dict[int, list[int]] = {head: [] for head in range(-1, len(words))}
    for position, word in enumerate(words):
        dependants[word.head].append(position)
    # Built from the leaves up without recursion: a long list parses as a chain as deep as it is long.
    heads_first = list(dependants[-1])
    for position in heads_first:
        heads_first += dependants[position]
    trees: dict[int, Tree] = {}
    for position in reversed(heads_first):
        word = words[position]
        tree = _word(word.pos, word.surface, word.base, word.end_form, word.category)
        below = [trees[dependant] for dependant in dependants[position]]
        trees[position] = Tree(word.pos, (*tree.children, *below)) if below else tree
    return tuple(trees[root] for root in dependants[-1])


_DAUGHTERS: dict[str, Callable[[Analysis], tuple[Tree, ...]]] = {
    "DA": lambda analysis: _leaves(Act=analysis.act),
    "Q-Type": lambda analysis: _leaves(Basic=analysis.question_type, ENE=analysis.asked_entity),
    "PAS": lambda analysis: tuple(map(_predicate, analysis.predicates)),
    "ENE": lambda analysis: tuple(
        Tree(f"ENE_{entity.type}", _leaves(Text=entity.text.lower())) for entity in analysis.entities
    ),
    "DEP": lambda analysis: _dependencies(analysis.words),
}
