import numpy as np
import pytest
from scipy.special import expit

from rejoinder import Judge
from rejoinder.conversation import Exchange
from rejoinder.judge.training import choose_strength, train_judge

THINGS = ["lamp", "desk", "chair", "kettle", "rug", "sofa", "mirror", "clock", "fan", "heater"]


def simulated(seed, count):
    """True log-odds, labels drawn from them, and noise."""
    chance = np.random.default_rng(seed)
    truth = chance.normal(0, 2, count)
    return truth, (chance.random(count) < expit(truth)).astype(float), chance.normal(0, 1, count)


def test_a_correction_that_is_only_noise_is_seldom_taken():
    draws = [simulated(seed, 200) for seed in range(100)]
    strengths = [choose_strength(truth, truth + noise, labels) for truth, labels, noise in draws]
    assert np.count_nonzero(strengths) <= 5


def test_a_true_correction_is_taken_and_one_that_overshoots_is_shrunk():
    truth, labels, noise = simulated(0, 5000)
    before = truth + 2 * noise
    assert choose_strength(before, truth, labels) >= 0.9
    assert 0.4 <= choose_strength(before, truth - 2 * noise, labels) <= 0.5


def test_a_better_loss_does_not_excuse_more_wrong_verdicts():
    before, after = np.full(100, 0.1), np.array([6.0] * 90 + [-1.0] * 10)
    assert choose_strength(before, after, np.ones(100)) == 0


@pytest.mark.parametrize("dialogues", [2, 20])
def test_labels_that_teach_nothing_leave_the_rules_alone(dialogues):
    """The shipped judge is right about all of these but two, whose labels are slips."""
    shipped = Judge.load("en")
    exchanges = [
        Exchange((f"Can I return the {thing}?",), reply, label, str(number % dialogues))
        for number, thing in enumerate(THINGS)
        for reply, label in (
            (f"Yes, you can return the {thing}.", number != 3),
            ("I like jazz.", number == 6),
        )
    ]
    training = train_judge(exchanges, shipped)
    assert training.judge.rules == shipped.rules
    assert training.quality.accuracy == training.base_quality.accuracy
