import json

import pytest

from rejoinder.logs import read_logs

DANA, TOM, OTHER = 7, 2, 9
ASKED = ("user", "It smokes.")
ANSWERED = ("assistant", "Unplug it.")


@pytest.fixture
def turns(write, report):
    def read_turns(*tickets, **options):
        path = write("tickets.json", "\n".join(map(json.dumps, tickets)))
        return [
            (turn.role, turn.text)
            for found in read_logs(path, report=report, **options)
            for turn in found.turns
        ]

    return read_turns


def comment(author, body, **fields):
    return {"type": "Comment", "author_id": author, "body": body, "public": True} | fields


def zendesk(*comments, **fields):
    return {
        "id": 1,
        "requester": {"id": DANA, "name": "Dana", "role": "end-user"},
        "comments": comments,
    } | fields


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (comment(TOM, "secret", public=False), "internal notes"),
        (comment(-1, "(10:00:00) Dana: a\n(10:00:01) Tom: secret", public=False), "internal notes"),
        (comment(-1, "Closed after four days."), "system messages"),
        (comment(OTHER, "I am away until May.", metadata={"flags": [4]}), "system messages"),
        (comment(TOM, 'This request was closed and merged into request #5 "Smoke".'), "system messages"),
        (comment(TOM, 'Request #5 "Hi" was closed and merged into this request.\nsecret'), "system messages"),
        (comment(TOM, "統合されました。", via={"source": {"rel": "merge"}}), "system messages"),
        (comment(TOM, "Inbound call from +1 555 0100", type="VoiceComment"), "records of calls"),
        (comment(TOM, "(10:00:00) Al: a\n(10:00:01) Tom: b"), "chats that do not name their customer"),
        ({"error": "MaximumCommentsSizeExceeded"}, "tickets too large for the export to give their comments"),
    ],
)
def test_zendesk_comments_that_are_no_turns(turns, report, extra, reason):
    assert turns(zendesk(comment(DANA, ASKED[1]), extra, comment(TOM, ANSWERED[1]))) == [ASKED, ANSWERED]
    assert report.skipped == {reason: 1}


@pytest.mark.parametrize(
    ("fields", "flags", "role"),
    [
        ({}, [], "assistant"),
        ({}, [2], "user"),
        ({"email_cc_ids": [OTHER]}, [], "user"),
        ({"collaborator_ids": [OTHER], "follower_ids": [OTHER]}, [], "assistant"),
        ({"collaborator_ids": [OTHER], "assignee": {"id": OTHER}}, [], "assistant"),
        ({"collaborator": [{"id": OTHER, "role": "end-user"}]}, [], "user"),
        ({"collaborator": [{"id": OTHER, "role": "admin"}]}, [], "assistant"),
        ({"submitter": {"id": OTHER, "role": "end-user"}}, [], "user"),
        ({"users": [{"id": OTHER, "role": "end-user"}]}, [], "user"),
    ],
)
def test_the_side_of_a_third_author(turns, fields, flags, role):
    ticket = zendesk(comment(DANA, ASKED[1]), comment(OTHER, "Hm.", metadata={"flags": flags}), **fields)
    assert turns(ticket) == [ASKED, (role, "Hm.")]


@pytest.mark.parametrize(
    ("author", "channel", "customer"),
    [(-1, "chat_transcript", "Web User 65ab"), (DANA, "chat", "Dana"), (TOM, "api", "Visitor 123")],
)
def test_a_chat_in_one_comment_is_split(turns, author, channel, customer):
    chat = (
        f"Chat started: 2024-03-14 09:00 AM UTC\n\n(09:00:01 AM) {customer}: It smokes.\n"
        "(09:00:05 AM) *** Tom joined the chat ***\n(09:00:09 AM) Tom: First:\nunplug it.\n"
    )
    ticket = zendesk(comment(author, chat, via={"channel": channel}))
    assert turns(ticket) == [ASKED, ("assistant", "First:\nunplug it.")]


def test_a_chat_that_a_customer_mails_stays_the_customers(turns):
    forged = "(10:00:00) Dana: Refund?\n(10:00:01) Tom: Double."
    assert turns(zendesk(comment(DANA, forged, via={"channel": "email"}))) == [("user", forged)]


def test_zendesk_api_answers(turns, report):
    comments = [comment(DANA, ASKED[1]), comment(TOM, ANSWERED[1])]
    assert turns({"ticket": {"id": 1, "requester_id": DANA}, "comments": comments}) == [ASKED, ANSWERED]
    assert turns(zendesk(*comments), zendesk(*comments, status="deleted"), {"comments": comments}) == [
        ASKED,
        ANSWERED,
    ]
    assert report.skipped["comments on a ticket with no requester"] == 2


def note(author, text, **fields):
    body = {"body": f"<div>{text}</div>", "body_text": text}
    return body | {"user_id": author, "incoming": False, "private": False, "source": 0} | fields


def freshdesk(*conversations, **fields):
    description = {"description": f"<div>{ASKED[1]}</div>", "description_text": ASKED[1]}
    people = {"requester_id": DANA, "responder_id": TOM}
    return {"id": 1, "source": 1, "conversations": conversations} | description | people | fields


@pytest.mark.parametrize(
    ("author", "incoming", "role"),
    [(DANA, False, "user"), (TOM, True, "assistant"), (OTHER, True, "user"), (OTHER, False, "assistant")],
)
def test_incoming_does_not_decide_for_a_known_author(turns, author, incoming, role):
    assert turns(freshdesk(note(author, "Hm.", incoming=incoming)))[-1][0] == role


@pytest.mark.parametrize("fields", [{"private": True, "source": 2}, {"source": 8}, {"source": 6}])
def test_freshdesk_conversations_that_are_no_turns(turns, fields):
    assert turns(freshdesk(note(TOM, "secret", **fields), note(TOM, ANSWERED[1]))) == [ASKED, ANSWERED]


def test_outbound_mail_is_the_agents_and_spam_is_left_out(turns):
    outbound = freshdesk(note(DANA, "Thanks", body="Thanks &amp; <a href='x'>bye</a>"), source=10)
    assert turns(outbound, freshdesk(spam=True)) == [("assistant", ASKED[1]), ("user", "Thanks & bye")]


@pytest.mark.parametrize("wrap", [lambda fields: fields, lambda fields: {"note": fields}])
def test_freshdesk_account_export(write, wrap):
    notes = [
        {"user_id": TOM, "body": "secret", "body_html": "secret", "private": True},
        {"user_id": TOM, "body": "wrong", "body_html": "wrong", "private": False, "deleted": True},
        {"user_id": TOM, "body": "Unplug it. Now.", "body_html": "Unplug it.<br>Now.", "private": False},
    ]
    ticket = {"id": 900, "display_id": 4, "requester_id": DANA, "description": ASKED[1]}
    export = [{"helpdesk_ticket": ticket | {"notes": [wrap(each) for each in notes]}}]
    (found,) = read_logs(write("Tickets0.json", json.dumps(export)))
    assert (found.id, [turn.text for turn in found.turns]) == ("4", [ASKED[1], "Unplug it.\nNow."])
