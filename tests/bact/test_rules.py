import copy
import random
import subprocess
import sys

import pytest

from rejoinder.bact import RuleSet, Tree, parse_tree, preorder
from rejoinder.errors import ModelError


def rule_set(bias=0.0, **weights):
    return RuleSet.from_rules([(Tree(label), weight) for label, weight in weights.items()], bias)


def induced(tree, positions):
    """The subtrees that the nodes at these preorder positions form."""
    counter = iter(range(10**6))

    def walk(node):
        position = next(counter)
        below = [(child, walk(child)) for child in node.children]
        if position not in positions:
            return False, [part for _, (_, parts) in below for part in parts]
        attached = tuple(parts[0] for _, (is_kept, parts) in below if is_kept)
        return True, [Tree(node.label, attached)]

    return walk(tree)[1]


@pytest.mark.parametrize("seed", range(8))
def test_matching_agrees_with_enumeration(naive, seed):
    generator = random.Random(seed)
    trees = [naive.random_tree(generator, generator.randint(1, 12)) for _ in range(12)]
    covers = naive.covers(trees, 5)
    rules = RuleSet.from_rules([(pattern, generator.uniform(-1, 1)) for pattern in sorted(covers)], 0.5)
    for at, tree in enumerate(trees):
        expected = [rule for rule, pattern in enumerate(rules.patterns) if covers[pattern][at]]
        assert rules.matching(tree) == [match.rule for match in rules.matches(tree)] == expected
        assert rules.score(tree) == pytest.approx(0.5 + sum(rules.weights[rule] for rule in expected))
        assert rules.matches(tree, expected[::2]) == rules.matches(tree)[::2]
        for match in rules.matches(tree):
            assert induced(tree, match.nodes) == [match.pattern]


def test_order_and_parenthood_matter_but_gaps_do_not():
    patterns = ["(A(B)(D))", "(A(D)(B))", "(A(E))", "(A(B)(B))", "(C(E))"]
    rules = RuleSet(tuple(map(parse_tree, patterns)), (1.0,) * 5)
    matches = rules.matches(parse_tree("(A(B)(C(E))(D))"))
    assert [(match.rule, match.nodes) for match in matches] == [(0, (0, 1, 4)), (4, (2, 3))]


def test_one_object_may_stand_twice_in_a_tree():
    half = parse_tree("(U(x))")
    rules = RuleSet((Tree("R", (half, half)),), (1.0,))
    assert rules.matches(Tree("R", (half, Tree("y"), half)))[0].nodes == (0, 1, 2, 4, 5)
    assert rules.score(Tree("R", (half,))) == 0


def test_deep_and_wide_trees():
    rules = RuleSet((parse_tree("(A(A(B)))"), parse_tree("(A(B)(B)(B))")), (1.0, 2.0))
    deep = parse_tree("(A" * 20_000 + "(B)" + ")" * 20_000)
    assert [match.nodes for match in rules.matches(deep)] == [(19_998, 19_999, 20_000)]
    assert rules.score(Tree("A", (Tree("B"),) * 20_000)) == 2
    assert len(list(preorder(deep))) == 20_001


def test_rule_sets_add_and_scale():
    total = rule_set(1.0, A=1.0, B=2.0) + rule_set(0.5, A=-1.0, C=3.0).scaled(2)
    assert total == rule_set(2.0, A=-1.0, B=2.0, C=6.0)
    assert len(total + total.scaled(-1)) == 0


def test_saving_and_copying_keep_everything(tmp_path):
    rules = rule_set(0.1, **{"a (b)": 1 / 3, "猫\n": -2.0, "": 1e-30})
    rules.score(Tree("A"))
    rules.save(tmp_path, "rules")
    assert RuleSet.load(tmp_path, "rules") == copy.deepcopy(rules) == rules


@pytest.mark.parametrize(
    "text",
    ["[]", '{"bias": 0}', '{"bias": NaN, "rules": {}}', '{"bias": 0, "rules": {"(A": 1}}', '{"bias": 0, "ru'],
)
def test_a_damaged_file_is_refused(tmp_path, text):
    (tmp_path / "rules.json").write_text(text)
    with pytest.raises(ModelError, match="damaged"):
        RuleSet.load(tmp_path, "rules")


def test_scoring_imports_no_learner():
    script = (
        "import sys; from rejoinder.bact import RuleSet, Tree; RuleSet().score(Tree('A'));"
        "print({'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
