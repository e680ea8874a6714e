import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.errors import InputError
from rejoinder.logs import read_logs
from rejoinder.logs.threads import CONTEXT_MESSAGES


def table(links, speakers=None):
    """Message n says "n" and replies to links[n]."""
    rows = (
        f"m{n},{'' if to is None else f'm{to}'},{(speakers or range(len(links)))[n]},{n}\n"
        for n, to in enumerate(links)
    )
    return "id,reply_to,speaker,text\n" + "".join(rows)


def pairs(conversations):
    return Counter(
        (int(found.turns[at - 1].text), int(found.turns[at].text))
        for found in conversations
        for at in found.reply_positions()
    )


def test_self_missing_and_cyclic_links_make_roots_and_are_counted(read, report):
    assert read("a.csv", table([0, 0, 99, 2, 5, 4])) == [["0", "1"], ["2", "3"], ["4", "5"]]
    assert report.skipped == {
        "links from a message to itself": 1,
        "links to a missing message": 1,
        "links in a cycle": 1,
    }


@given(st.lists(st.none() | st.integers(0, 14), min_size=1, max_size=12))
def test_every_link_is_one_pair_except_one_in_each_cycle(tmp_path_factory, links):
    path = tmp_path_factory.getbasetemp() / "links.csv"
    path.write_text(table(links))
    parents = {n: to for n, to in enumerate(links) if to is not None and to < len(links)}
    cycles = set()
    for start in parents:
        trail = [start]
        while trail[-1] in parents and parents[trail[-1]] not in trail:
            trail.append(parents[trail[-1]])
        if parents.get(trail[-1]) == start:
            cycles.add(frozenset(trail))
    conversations = list(read_logs(path))
    found = pairs(conversations)
    assert set(found.values()) <= {1}
    assert set(found) <= {(to, n) for n, to in parents.items()}
    assert len(found) == len(parents) - len(cycles)
    new_turns = [int(turn.text) for one in conversations for turn in one.turns[one.inherited :]]
    assert sorted(new_turns) == list(range(len(links)))


def test_long_thread_with_many_branches_grows_linearly(write):
    spine = 1500
    links = [None, *range(spine - 1), *range(spine)]
    conversations = list(read_logs(write("a.csv", table(links))))
    assert pairs(conversations).total() == len(links) - 1
    assert max(found.inherited for found in conversations) == CONTEXT_MESSAGES


def test_two_party_filter_counts_the_opening_that_a_dropped_branch_shared(write, report):
    path = write("a.csv", table([None, 0, 1, 1, None, 4], speakers="ABCAAB"))
    assert pairs(read_logs(path, two_party=True, report=report)) == {(0, 1): 1, (1, 3): 1}
    assert report.skipped == {"conversations that fail --two-party": 2}


@pytest.mark.parametrize(("length", "kept"), [(2, 0), (3, 1), (8, 1), (9, 0)])
def test_two_party_lengths(length, kept, read):
    assert len(read("a.csv", table([None, *range(length - 1)], "AB" * 5), two_party=True)) == kept


def test_repeated_ids(read, report):
    assert read("a.csv", table([None, 0]) + "m1,m0,1,1\n") == [["0", "1"]]
    assert report.skipped == {"repeated messages": 1}
    with pytest.raises(InputError, match="line 4: another message has the id 'm1'"):
        read("a.csv", table([None, 0]) + "m1,m0,1,other\n")


def test_note_in_a_thread_keeps_the_link(read):
    content = "id,parent_id,role,text\n1,,customer,a\n2,1.0,note,secret\n3,2.0,agent,b\n"
    assert read("a.csv", content) == [["a", "b"]]


def test_unlinked_messages_of_a_ticket_follow_one_another(read):
    assert read("a.csv", "ticket,id,reply_to,from,text\n7,1,,A,a\n7,2,,B,b\n7,3,2,A,c\n") == [["a", "b", "c"]]


def test_twitter_api_dumps(read):
    long_id = 2**63 - 25
    first = {"id": long_id, "text": "Cut…", "extended_tweet": {"full_text": "Cut no more"}}
    second = {"id": 5, "text": "@ann Good", "in_reply_to_status_id": long_id, "user": {"screen_name": "ben"}}
    version_1 = [first | {"in_reply_to_status_id": None, "user": {"screen_name": "ann"}}, second]
    assert read("v1.jsonl", "\n".join(map(json.dumps, version_1))) == [["Cut no more", "Good"]]
    reply = {
        "id": "2",
        "text": "@ann Good",
        "author_id": "b",
        "referenced_tweets": [{"type": "replied_to", "id": "1"}],
    }
    version_2 = {"data": [reply, {"id": "1", "text": "Look", "author_id": "a"}]}
    assert read("v2.json", json.dumps(version_2)) == [["Look", "Good"]]


@pytest.mark.parametrize("noun", ["tweet", "post"])
def test_a_page_of_tweets_brings_its_parents_and_handles(write, noun):
    reply = {"id": "2", "author_id": "20", "text": "@ann Cut…", f"note_{noun}": {"text": "@ann Cut no more"}}
    reply[f"referenced_{noun}s"] = [{"type": "replied_to", "id": "1"}]
    users = [{"id": "10", "username": "ann"}, {"id": "20", "username": "AcmeHelp"}]
    includes = {"users": users, f"{noun}s": [{"id": "1", "author_id": "10", "text": "Help"}]}
    pages = [{"data": [reply], "includes": includes}, {"data": reply, "includes": includes}, {"meta": {}}]
    (found,) = read_logs(write("pages.jsonl", "\n".join(map(json.dumps, pages))), agents=["AcmeHelp"])
    assert [(turn.speaker, turn.role, turn.text) for turn in found.turns] == [
        ("ann", "user", "Help"),
        ("AcmeHelp", "assistant", "Cut no more"),
    ]


def test_tweets_that_answer_nothing_are_no_conversation(read):
    tweets = [{"id": id_, "author_id": id_, "text": id_, "edit_history_tweet_ids": [id_]} for id_ in "12"]
    assert read("page.json", json.dumps({"data": tweets})) == [["1"], ["2"]]
    assert read("stream.jsonl", "\n".join(json.dumps({"data": tweet}) for tweet in tweets)) == [["1"], ["2"]]


def test_accounts_with_one_display_name_are_two_speakers(read):
    statuses = [
        {
            "id": id_,
            "in_reply_to_status_id": parent,
            "text": text,
            "user": {"name": "Al", "screen_name": text},
        }
        for id_, parent, text in [(1, None, "a"), (2, 1, "b")]
    ]
    assert read("search.json", json.dumps({"statuses": statuses, "search_metadata": {}})) == [["a", "b"]]


def test_threads_keep_their_customer(write):
    table = (
        "id,reply to,role,customer id,text\n1,,customer,c7,Hi\n2,1,agent,,Hello\n3,1,agent,,Welcome\n"
        "4,,customer,c8,Hey\n5,4,agent,,Hello\n"
    )
    assert [found.customer for found in read_logs(write("a.csv", table))] == ["c7", "c7", "c8"]
