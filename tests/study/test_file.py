import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rejoinder.errors import InputError, ModelError
from rejoinder.study import Study, records, report
from rejoinder.study.entries import Answer, CollectDesign, LabelDesign, Link, Question, System
from rejoinder.study.questionnaire import Questionnaire
from rejoinder.study.store import Store

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def file(ranking, answer_all, best_first):
    study = ranking(questions=20)
    answer_all(study, study.links()[0], lambda shown: best_first(shown.replies))
    return study.path


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE entries SET entry = replace(entry, 'Good.', 'Fine.')", "entries were altered"),
        ("DELETE FROM entries WHERE number = (SELECT max(number) FROM entries)", "entries were altered"),
        ("DELETE FROM seal", "entries were altered"),
        ("PRAGMA user_version = 3", r"format 3.*Upgrade Rejoinder"),
        ("PRAGMA application_id = 7", "is not a study"),
        ("DROP TABLE seal", "tables were altered"),
        ("CREATE TRIGGER t AFTER INSERT ON entries BEGIN DELETE FROM entries; END", "trigger was added"),
        (
            "DROP TABLE seal; CREATE VIEW seal AS WITH RECURSIVE r(digest) AS "
            "(SELECT 1 UNION ALL SELECT 1 FROM r) SELECT digest FROM r",
            "view or trigger",
        ),
    ],
)
def test_an_altered_or_newer_study_is_refused_with_its_cause(file, statement, cause):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(statement)
    with pytest.raises(ModelError, match=cause):
        Study.open(file)


@pytest.mark.parametrize(
    ("end", "cause"), [(0, "empty"), (90, "cut short"), (-4096, "cut short"), (-1, "cut short")]
)
def test_a_truncated_study_is_refused(file, end, cause):
    file.write_bytes(file.read_bytes()[:end])
    with pytest.raises(ModelError, match=cause):
        Study.open(file)


def test_a_changed_byte_is_refused_or_changes_nothing(file):
    whole, draws, refusals = file.read_bytes(), random.Random(0), 0
    with Study.open(file) as study:
        before = (study.design, study.questions, study.links(), study.answers())
    for place in [*range(120), *range(3900, 4096, 5), *draws.sample(range(len(whole)), 100)]:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ draws.randint(1, 255)]) + whole[place + 1 :])
        try:
            with Study.open(file) as study:
                assert (study.design, study.questions, study.links(), study.answers()) == before
        except ModelError:
            refusals += 1
    assert refusals > 100


def test_other_files_are_not_studies(run, logs, tmp_path):
    assert "is not a study" in run("study", "report", logs).err
    assert "is not a file" in run("study", "report", tmp_path).err
    assert "does not exist" in run("study", "report", tmp_path / "typo.sqlite").err
    assert list(tmp_path.iterdir()) == [logs]


DESIGN = LabelDesign(with_context=False, least_sure_first=False)
PAIR = Question(context=("Hi",), replies=("Hello",), authors={"bot": 0})


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [PAIR, DESIGN],
        [DESIGN, DESIGN],
        [
            CollectDesign.model_construct(
                systems=(System(name="a", folder="//host/share"),), dialogues=1, seconds=1.0, pause=0.0
            )
        ],
        [DESIGN, PAIR.model_copy(update={"authors": {}})],
        [DESIGN, PAIR.model_copy(update={"score": 7.0})],
        [DESIGN, PAIR, Link(rater="a"), Answer(link="a", rater="a", question=1, value=True, time=0)],
        [DESIGN, PAIR, Link(rater="a"), Answer(link="a", rater="a", question=0, value=(0,), time=0)],
    ],
)
def test_senseless_entries_are_refused_even_under_a_right_digest(tmp_path, entries):
    Store.create(tmp_path / "forged.sqlite", entries).close()
    with pytest.raises(ModelError, match="is damaged"):
        Study.open(tmp_path / "forged.sqlite")


def test_no_command_writes_over_a_study(file, ranking, run):
    before = file.read_bytes()
    with pytest.raises(InputError, match="left alone"):
        ranking()
    for command, option in (("export", "-o"), ("tasks", "-o"), ("report", "--html")):
        assert "left alone" in run("study", command, file, option, file).err
    assert file.read_bytes() == before
    assert file.stat().st_mode & 0o077 == 0


def test_a_full_disk_keeps_what_was_there_and_acknowledges_nothing(labelling):
    study = labelling()
    database = study._store._database
    database.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size, and no further
    with pytest.raises(ModelError, match="disk is full"):
        study.invite([1] * 500)
    database.execute("PRAGMA max_page_count = 1000")
    study.invite([1])
    with Study.open(study.path) as again:
        assert again.links() == study.links()
    assert len(study.links()) == 3


def test_two_openers_see_each_others_additions(labelling):
    study = labelling()
    with Study.open(study.path) as other:
        [link] = other.invite([1])
        assert study.link_of(link.token) == link
        Questionnaire(study, link).answer(0, True)
        assert [answer.value for answer in other.answers()] == [True]
        Questionnaire(other, link).answer(0, False)
        assert [answer.value for answer in study.answers()] == [False]


def test_a_ranking_of_format_1_opens_whole(tmp_path):
    path = shutil.copy(FORMAT_1 / "study.sqlite", tmp_path)
    with Study.open(path) as study:
        figures = report(study)
        assert (figures["questions"], figures["checks"], figures["rankings"], figures["links"]) == (
            4,
            2,
            8,
            4,
        )
        assert [rater["counted"] for rater in figures["raters"]] == [True, True, False]
        assert {row["system"]: row["mean_rank"] for row in figures["ranks"]} == {
            "actual": 1,
            "kind": 2,
            "curt": 3,
        }
        # A rater who stopped under that release resumes in the same order under this one.
        questionnaire = Questionnaire(study, study.links()[3])
        assert (questionnaire.questions, questionnaire.reply_order(0)) == ([4, 0, 2, 1, 5, 3], [1, 0, 2])
        questionnaire.answer(0, [0, 1, 2])
    with Study.open(path) as study:
        assert len(study.answers()) == 19


def test_a_collection_and_a_labelling_of_format_1_open_whole():
    with Study.open(FORMAT_1 / "study-collect.sqlite") as study:
        said = [
            [(turn["speaker"], turn["text"]) for turn in record["turns"][1:]] for record in records(study)
        ]
        assert sorted(said) == [
            [("rater-01", "I baked bread today."), ("curt", "No.")],
            [("rater-01", "I baked bread today."), ("kind", "That sounds lovely.")],
        ]
    with Study.open(FORMAT_1 / "study-label.sqlite") as study:
        assert {record["reply"]: record["label"] for record in records(study)} == {
            "No.": 0,
            "That sounds lovely.": 1,
        }
        assert report(study)["kappa"] == 1
