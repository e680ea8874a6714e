import json

import pytest

from rejoinder import Judge, RejoinderError, Verdict
from rejoinder.judge.utterances import Reader
from rejoinder.messages import TOOL_CALL_ONLY
from rejoinder.models.catalogue import MINILM
from rejoinder.models.sentence_encoders import ENCODERS
from rejoinder.storage.model_folder import open_model, write_model
from rejoinder.testing import assert_coherent

QUESTION = "Where do you live?"
THINGS = ["lamp", "desk", "chair", "kettle", "rug", "sofa", "mirror", "clock", "fan", "heater"] * 2
HOUSE_LINE = "Bananas ripen quickly."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def labelled(tmp_path):
    """Labels that the shipped judge cannot guess: this shop's odd catchphrase is always right."""
    records = [
        {"context": [f"Can I return the {thing} from order {number}?"], "reply": reply, "label": label}
        for number, thing in enumerate(THINGS)
        for reply, label in ((HOUSE_LINE, 1), ("Yes, you can return it.", 1), ("My uncle plays the tuba.", 0))
    ]
    (tmp_path / "labels.jsonl").write_text(lines(*records))
    return tmp_path / "labels.jsonl"


def test_messages_are_an_exchange_and_reasoning_is_never_judged(run):
    asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    thought = "<think>I live in Boston. I should say that I live in Boston.</think>"
    replies = [{"content": thought + QUESTION}, {"content": thought}, {"tool_calls": [{"id": "c"}]}]
    records = [{"messages": [*asked, {"role": "assistant"} | reply]} for reply in replies]
    printed = run("check", "--input", "-", "--json", stdin=lines(*records)).out
    judge = Judge.load("en")
    expected = [judge.check(asked, QUESTION), judge.check(asked, ""), Verdict.unjudged(TOOL_CALL_ONLY)]
    assert [json.loads(line) for line in printed.splitlines()] == [each.to_record() for each in expected]
    assert [judge.check(record) for record in records] == judge.check_many(records) == expected
    assert judge.check(asked, thought + QUESTION) == expected[0]
    assert [verdict.coherent for verdict in expected] == [False, False, None]
    assert assert_coherent(asked, {"role": "assistant", "content": "I live in Boston."}).coherent
    with pytest.raises(AssertionError, match="does not fit"):
        assert_coherent(records[0])


def test_check_exits_by_its_verdict(run):
    assert run("check", QUESTION, "I live in Boston.").status == 0
    parrot = run("check", QUESTION, QUESTION)
    assert parrot.status == 1
    assert parrot.out.startswith("incoherent") and "hands the user's question back" in parrot.out
    assert run("check", QUESTION, QUESTION, "--threshold", "0").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Hello"], "Give either"),
        (["", "Hello"], "no turn"),
        (["Где ты живёшь?", "В Москве."], "not supported"),
        (["Hi", "Hi", "--threshold", "70"], "from 0 to 1"),
        (["Hi", "Hi", "--lang", "fr"], "not supported"),
        (["Hi", "Hi", "--judge", "nowhere"], "does not exist"),
        (["--input", "-"], "no records"),
    ],
)
def test_check_refuses_clearly(run, arguments, message):
    outcome = run("check", *arguments)
    assert outcome.status == 2 and message in outcome.err and not outcome.out


@pytest.mark.parametrize("piped", [True, False])
def test_check_gives_a_record_for_each_input_in_its_own_language(run, tmp_path, piped):
    text = lines(
        {"id": 7, "context": [QUESTION], "reply": ""},
        {"context": ["こんにちは"], "reply": "こんにちは"},
        {"context": ["Где ты живёшь?"], "reply": "В Москве."},
        {"context": [QUESTION], "reply": "I live in Boston."},
    )
    (tmp_path / "in.jsonl").write_text(text)
    outcome = run("check", "--json", "--input", "-" if piped else tmp_path / "in.jsonl", stdin=text)
    records = [json.loads(line) for line in outcome.out.splitlines()]
    assert outcome.status == 0 and "1 of 4" in outcome.err
    assert [record["coherent"] for record in records] == [False, True, None, True]
    assert records[0]["id"] == 7 and records[0]["reasons"][0]["subtree"] == "(Empty)"


def test_explain_draws_the_tree(run):
    drawn = run("check", QUESTION, QUESTION, "--explain").out
    assert all(
        node in drawn for node in ("DA", "Q-Type", "PAS", "ENE", "DEP", "Relations", "Echo_question * -")
    )
    assert json.loads(run("check", QUESTION, QUESTION, "--explain", "--json").out)["tree"]["label"] == "Root"


@pytest.mark.parametrize("options", [[], ["--alone"]])
def test_a_trained_judge_learns_the_house_style(run, labelled, tmp_path, options):
    report = json.loads(run("judge", "train", labelled, "-o", tmp_path / "own", "--json", *options).out)
    assert report["cross_validated"]["accuracy"] > 0.9 > report["shipped"]["accuracy"]
    exchange = "Can I return the toaster from order 31?", HOUSE_LINE
    assert run("check", *exchange).status == 1
    assert run("check", *exchange, "--judge", tmp_path / "own").status == 0
    assert run("check", QUESTION, "", "--judge", tmp_path / "own").status == 1


def test_evaluate_finds_a_threshold_that_holds(run, labelled):
    wanted = json.loads(run("judge", "evaluate", labelled, "--false-acceptance", "0.05", "--json").out)[
        "wanted"
    ]
    at_it = json.loads(run("judge", "evaluate", labelled, "--threshold", wanted["threshold"], "--json").out)
    assert at_it["false_acceptance"] <= 0.05
    assert at_it["false_rejection"] == wanted["false_rejection"]
    assert "AUC" in run("judge", "evaluate", labelled).out


def test_dbdc_files_are_labels_too(run, public_data):
    outcome = run("judge", "evaluate", public_data / "coherence/dbdc-original/en/YI0001.log.json", "--json")
    assert json.loads(outcome.out)["replies"] >= 9


@pytest.mark.parametrize(
    ("count", "extra", "message"),
    [
        (3, {}, "10 labelled replies or more"),
        (12, {"label": 1}, "both"),
        (12, {"dialogue": "d"}, "one dialogue"),
    ],
)
def test_training_says_what_the_labels_lack(run, tmp_path, count, extra, message):
    records = [{"context": [f"Is it {n}?"], "reply": "Yes", "label": n % 2} | extra for n in range(count)]
    outcome = run("judge", "train", "-", "-o", tmp_path / "own", stdin=lines(*records))
    assert outcome.status == 2 and message in outcome.err
    assert not (tmp_path / "own").exists()


def test_a_judge_keeps_the_encoder_that_it_names(tmp_path):
    shipped, encoder = Judge.load("en"), ENCODERS[MINILM]
    reader = shipped.reader
    parts = reader.network, reader.associations, reader.pair_model, reader.precedent
    Judge(Reader(reader.language, encoder, *parts), shipped.rules).save(tmp_path / "other")
    other = Judge.load(tmp_path / "other")
    assert other.reader.encoder is encoder is not reader.encoder
    assert other.check(QUESTION, "In Osaka.").coherent


def test_a_saved_judge_is_whole_and_names_its_models(tmp_path):
    shipped = Judge.load("en")
    shipped.save(tmp_path / "copy")
    assert Judge.load(tmp_path / "copy").check(QUESTION, "In Osaka.") == shipped.check(QUESTION, "In Osaka.")
    data = open_model(tmp_path / "copy", "judge", 2)
    record = json.loads((data / "judge.json").read_text())
    assert record["analyser"] and record["encoder"]
    with write_model(tmp_path / "other", "judge", 1) as other:
        (other / "judge.json").write_text(json.dumps(record | {"encoder": {"another/model": "0" * 64}}))
    with pytest.raises(RejoinderError, match="Upgrade Rejoinder"):
        Judge.load(tmp_path / "other")
    (data / "rules.json").write_text("{}")
    with pytest.raises(RejoinderError, match="damaged"):
        Judge.load(tmp_path / "copy")
