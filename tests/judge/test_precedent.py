import numpy as np
import pytest

from rejoinder import Judge
from rejoinder.conversation import Exchange
from rejoinder.errors import ModelError
from rejoinder.judge.precedent import Precedent, PrecedentFeatures

CHAT = {
    "en": (
        ("Hi! How was your weekend?", "Pretty good, thanks.", "I went hiking in the mountains with my dog."),
        "That sounds fun! Does your dog like the mountains?",
        "The stock was the first of the company in the year.",
    ),
    "ja": (
        ("こんにちは。週末はどうでしたか？", "のんびりしていました。", "私は犬と山に登ってきました。"),
        "山登りいいですね！犬も楽しそうでしたか？",
        "株価は今年の会社の最初でした。",
    ),
}
SUPPORT = {
    "en": (
        ("I need to change my booking.", "What is the reference?", "It is KX-2291."),
        "Thanks, one moment.",
    ),
    "ja": (
        ("予約を変更したいです。", "ご予約番号をお伺いできますか。", "KX-2291です。"),
        "少々お待ちください。",
    ),
}


def precedent(code, context, reply):
    [(_, relations)] = Judge.load(code).related([Exchange(context, reply)])
    return relations.measures["Precedent"]


@pytest.mark.parametrize("code", CHAT)
def test_it_tells_replies_apart_in_small_talk(code):
    context, fitting, drifting = CHAT[code]
    assert precedent(code, context, fitting) > 0 > precedent(code, context, drifting)
    verdict = Judge.load(code).check(context, drifting)
    assert not verdict.coherent
    assert any(reason.kind == "precedent" and reason.weight < 0 for reason in verdict.reasons)


@pytest.mark.parametrize("code", SUPPORT)
def test_it_has_no_say_at_a_support_desk(code):
    context, fitting = SUPPORT[code]
    for reply in fitting, *CHAT[code][1:]:
        assert abs(precedent(code, context, reply)) < 0.025


@pytest.mark.parametrize(("log_odds", "share"), [(0, 0.5), (np.log(3), 0.75), (-60, 0), (60, 1)])
def test_the_rating_is_scaled_by_the_chance_of_small_talk(log_odds, share):
    model = Precedent(np.array([0.5, 1]), np.array([0.25]), np.array([1.0]))
    features = PrecedentFeatures(np.array([1, -0.125]), np.array([1.0]), np.array([log_odds]))
    assert model.estimate(features) == pytest.approx(0.625 * share)


def test_weights_that_are_no_numbers_are_refused(tmp_path):
    Precedent.neutral().save(tmp_path)
    path = tmp_path / "precedent.measures.npy"
    np.save(path, np.load(path) + np.float16("nan"))
    with pytest.raises(ModelError, match=r"precedent\.measures"):
        Precedent.load(tmp_path)
