"""Slack, Messenger, LINE, mail, and the links and order of Discord and Telegram."""

import json
import mailbox
from email.message import EmailMessage
from itertools import permutations

import pytest

from rejoinder.errors import InputError
from rejoinder.logs import read_exchanges, read_logs


def spoken(conversations):
    return [[f"{turn.speaker}: {turn.text}" for turn in found.turns] for found in conversations]


def test_slack(write, tmp_path, report):
    def post(second, user, text, thread=None, **more):
        thread = {"thread_ts": f"{1_700_000_000 + thread}.000100"} if thread else {}
        return (
            {"type": "message", "ts": f"{1_700_000_000 + second}.000100", "user": user, "text": text}
            | thread
            | more
        )

    first_day = [
        post(0, "U1", "<@U1> has joined the channel", subtype="channel_join"),
        post(1, "U1", "Q&amp;A today, <@U2>? &lt;3", thread=1),
        post(2, "U2", "Where is the guide?", thread=2),
        post(3, "U1", "<https://example.com/g|Here>, or <#C1|help>", thread=2),
        post(4, "U1", "Lunch?"),
        post(5, "U2", "Yes"),
    ]
    write("help/2023-11-14.json", json.dumps(first_day))
    write("help/2023-11-15.json", json.dumps([post(90_000, "U2", "It was", thread=1)]))
    write("channels.json", json.dumps([{"id": "C1", "name": "help", "topic": {"value": "Ask"}}]))
    users = [
        {"id": id_, "is_bot": False, "profile": {"real_name": name}}
        for id_, name in (("U1", "Ann"), ("U2", "Ben"))
    ]
    write("users.json", json.dumps(users))
    assert spoken(read_logs(tmp_path, report=report)) == [
        ["Ann: Q&A today, @Ben? <3", "Ben: It was"],
        ["Ben: Where is the guide?", "Ann: Here (https://example.com/g), or #help"],
        ["Ann: Lunch?", "Ben: Yes"],
    ]
    assert report.skipped == {"system messages": 1}


def test_messenger(write):
    def post(second, name, text, **more):
        escaped = {"sender_name": name, "content": text}
        escaped = {key: value.encode().decode("latin-1") for key, value in escaped.items()}
        return escaped | {"timestamp_ms": 1_700_000_000_000 + 1000 * second} | more

    posts = [
        post(4, "Zoë", "Reacted ❤ to your message "),
        post(3, "Zoë", "Zoë called you.", call_duration=9),
        post(2, "Shop", "We’re open 😊"),
        post(1, "Zoë", "営業中ですか"),
    ]
    path = write("message_1.json", json.dumps({"participants": [], "messages": posts}))
    assert spoken(read_logs(path)) == [["Zoë: 営業中ですか", "Shop: We’re open 😊"]]


@pytest.mark.parametrize(
    ("title", "days", "clocks"),
    [
        (
            "[LINE] 田中とのトーク履歴\n保存日時：2024/03/16 09:00\n\n",
            ("2024/03/14(木)", "2024/03/15(金)"),
            ("9:05", "13:40"),
        ),
        (
            "[LINE] 田中とのトーク履歴\n\n",
            ("2024.03.14 木曜日", "2024.03.15 金曜日"),
            ("午前9:05", "午後1:40"),
        ),
        (
            "[LINE] Chat history with 田中\nSaved on: 3/16/2024, 09:00\n\n",
            ("Thu, 3/14/2024", "Fri, 3/15/2024"),
            ("9:05AM", "1:40 PM"),
        ),
        ("", ("R6/03/14(木)", "R6/03/15(金)"), ("09:05", "13:40")),
    ],
)
def test_lines_text_export(title, days, clocks, write):
    early, late = clocks
    content = (
        f'{title}{days[0]}\n{early}\t田中 花\t"予定は\n\n2024/04/01(月)\n10:00\t""集合"""\n'
        f"{early}\t店\t[スタンプ]\n"
        f"{early}\t田中 花がメッセージの送信を取り消しました\n{late}\t店\t承知しました\n"
        f"{late}\t店\t☎ 通話時間 0:15\n\n"
        f"{days[1]}\n{late}\t\t店が参加しました\n{late}\t田中 花\tおはよう\n"
    )
    assert spoken(read_logs(write("talk.txt", content.replace("\n", "\r\n")))) == [
        ['田中 花: 予定は\n\n2024/04/01(月)\n10:00\t"集合"', "店: 承知しました"],
        ["田中 花: おはよう"],
    ]


def test_line_for_desktop_is_refused_by_name(read):
    with pytest.raises(InputError, match="LINE for desktop"):
        read("talk.txt", "2024.03.14 木曜日\n09:05 田中 花 おはよう\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932"])
def test_lines_official_account(encoding, write):
    content = (
        "アカウント名,花屋\nタイムゾーン,'+09:00\nダウンロード日時,2024/03/16 09:00\n"
        "送信者タイプ,送信者名,送信日,送信時刻,内容\n"
        "User,田中,2024/03/14,09:05:00,配達できますか\nUser,田中,2024/03/14,09:05:10,写真を送信しました。\n"
        'Account,佐藤,2024/03/14,09:06:00,"\'+500円で\nできます"\nUser,田中,2024/03/15,09:00:00,届きました\n'
    )
    first, second = read_logs(write("chat.csv", content.encode(encoding)))
    assert [(turn.role, turn.text) for turn in first.turns + second.turns] == [
        ("user", "配達できますか"),
        ("assistant", "+500円で\nできます"),
        ("user", "届きました"),
    ]


def mails():
    def mail(id_, sender, text, parent=None, headers=(), **content):
        made = EmailMessage()
        fields = {
            "Message-ID": f"<{id_}@example.com>",
            "From": sender,
            "Date": f"Thu, 14 Mar 2024 09:0{id_}:00 +0900",
        }
        for name, value in (fields | dict(headers)).items():
            made[name] = value
        if parent:
            made["In-Reply-To"] = f"<{parent}@example.com>"
        made.set_content(text, **content)
        return made

    support = "Shop <support@example.com>"
    return [
        mail(5, "Ann <ann@example.com>", "Thank you.\n\n> Sent.", parent=3),
        mail(1, "Ann <ann@example.com>", "Where is it?\nFrom what I see, it’s late.", cte="quoted-printable"),
        mail(2, "山田 <yamada@example.com>", "届きません。", charset="iso-2022-jp"),
        mail(
            3,
            support,
            "<p>Sent.</p><blockquote>Where is it?</blockquote>",
            parent=1,
            subtype="html",
            cte="base64",
        ),
        mail(4, support, "We got your mail.", parent=2, headers={"Auto-Submitted": "auto-replied"}),
        mail(6, support, "再送します。", parent=4, charset="shift_jis"),
    ]


@pytest.mark.parametrize("as_mbox", [True, False])
def test_mail(as_mbox, write, tmp_path):
    for number, mail in enumerate(mails()):
        if as_mbox:
            box = mailbox.mbox(tmp_path / "all.mbox")
            box.add(mail)
            box.close()
        else:
            write(f"{number}.eml", mail.as_bytes().replace(b"\n", b"\r\n" if number % 2 else b"\r"))
    found = list(read_logs(tmp_path))
    assert [[turn.text for turn in thread.turns] for thread in found] == [
        ["Where is it?\nFrom what I see, it’s late.", "Sent.", "Thank you."],
        ["届きません。", "再送します。"],
    ]
    assert [(turn.speaker, turn.role) for turn in found[1].turns] == [
        ("yamada@example.com", "user"),
        ("support@example.com", "assistant"),
    ]


POSTS = [("Ann", "Glue?", None), ("Ben", "Saw?", None), ("Cy", "PVA.", 1), ("Ann", "Thanks.", None)]
BRANCHES = [["Glue?", "Saw?"], ["Glue?", "PVA.", "Thanks."]]


@pytest.mark.parametrize("step", [1, -1])
def test_discord_in_either_order(step, read, report):
    def post(id_, name, text, link):
        fields = {"id": str(id_), "timestamp": f"2024-03-14T09:0{id_}:00+00:00", "content": text}
        return fields | {"author": {"name": name}, "reference": {"messageId": link and str(link)}}

    posts = [post(id_, *each) for id_, each in enumerate(POSTS, 1)]
    posts += [post(5, "Di", "Old news.", 99) | {"forwardedMessage": {}}]
    assert read("a.json", json.dumps({"guild": {}, "channel": {}, "messages": posts[::step]})) == BRANCHES
    assert report.skipped == {"forwarded messages": 1}
    said = [("Ann", "Joined the server."), ("Ann", "a"), ("Ben", "b")]
    blocks = [f"[14/03/2024 09:0{at}] {name}\n{text}\n\n" for at, (name, text) in enumerate(said)]
    blocks.append("[14/03/2024 09:05] Di\n\n{Forwarded Message}\nOld news.\n\n")
    assert read("a.txt", f"{'=' * 62}\nGuild: G\n{'=' * 62}\n\n" + "".join(blocks[::step])) == [["a", "b"]]
    rows = [f"1,{name},2024-03-14T09:0{at}:00Z,{text},,\n" for at, (name, text) in enumerate(said)]
    assert read("a.csv", "AuthorID,Author,Date,Content,Attachments,Reactions\n" + "".join(rows[::step])) == [
        ["a", "b"]
    ]


def telegram(posts):
    items = [
        {"id": id_, "date_unixtime": str(1_700_000_000 + id_), "from": name, "text": text}
        | ({"reply_to_message_id": link} if link else {})
        | ({} if name else {"action": "topic_created"})
        for id_, (name, text, link) in enumerate(posts, 1)
    ]
    return json.dumps({"type": "private_supergroup", "messages": items})


def test_telegram_follows_replies_and_a_forums_topics(read):
    assert read("a.json", telegram(POSTS)) == BRANCHES
    forum = [("", "", None), ("", "", None), ("Ann", "a", 1), ("Ben", "c", 2), ("Cy", "b", 1), ("Di", "d", 2)]
    assert sorted(read("b.json", telegram(forum))) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize("date_order", ["dmy", "mdy", "ymd"])
def test_a_chat_keeps_its_times_under_any_date_order(date_order, read):
    said = [(90_000, "Ann", "Next day."), (5, "Ben", "Yes."), (0, "Ann", "Open?")]
    items = [
        {"sender_name": name, "timestamp_ms": 1000 * (1_700_000_000 + second), "content": text}
        for second, name, text in said
    ]
    found = read("message_1.json", json.dumps({"messages": items}), date_order=date_order)
    assert found == [["Open?", "Yes."], ["Next day."]]


def test_a_telegram_account_with_its_keys_in_any_order(samples, write):
    account = json.loads((samples / "telegram.json").read_text(encoding="utf-8"))
    for fields in permutations(account.items()):
        found = read_logs(write("result.json", json.dumps(dict(fields))))
        assert [each.id for each in found] == ["41/1", "42/1", "42/2"]
    del account["chats"]
    assert [each.id for each in read_logs(write("left.json", json.dumps(account)))] == ["42/1", "42/2"]


@pytest.mark.parametrize("last", ["id", "name", "type"])
def test_a_long_telegram_chat_with_a_field_after_its_messages(last, write):
    chat = {"name": "Helper", "type": "bot_chat", "id": 41}
    chat["messages"] = json.loads(telegram([("Ann", "a", None), ("Helper", "b", None)] * 501))["messages"]
    chat[last] = chat.pop(last)
    (found,) = read_logs(write("result.json", json.dumps(chat)))
    assert (found.id, len(found.turns), found.turns[-1].role) == ("41/1", 1002, "assistant")


def test_intercoms_tickets_and_cut_conversations(write, report):
    parts = [
        {"part_type": "note", "body": "<p>Secret</p>", "author": {"type": "admin"}},
        {"part_type": "comment", "body": "<p>Mended.</p>", "author": {"type": "admin"}},
    ]
    ticket = {
        "type": "ticket",
        "contacts": {"contacts": [{"id": "u7"}]},
        "ticket_attributes": {"_default_description_": "It is broken."},
        "ticket_parts": {"ticket_parts": parts, "total_count": 600},
    }
    path = write("a.json", json.dumps({"tickets": [ticket, ticket | {"category": "Back-office"}]}))
    (found,) = read_logs(path, report=report)
    assert ([turn.text for turn in found.turns], found.customer) == (["It is broken.", "Mended."], "u7")
    assert [count for what, count in report.skipped.items() if "cut off" in what] == [2]


@pytest.mark.parametrize(("messages", "is_told"), [(9, False), (10, True), (11, False)])
def test_a_freshdesk_ticket_that_fills_its_page(messages, is_told, run, write):
    ticket = {"requester_id": 7, "description_text": "a", "conversations": [{"body_text": "b"}] * messages}
    assert ("fill a page" in run("logs", write("a.json", json.dumps(ticket)), "--json").err) == is_told


@pytest.mark.parametrize("marks", ["\ufeff", "\ufeff\u200e", "\u200e\ufeff"])
def test_whatsapp_with_stray_byte_order_marks(marks, read):
    content = f"\ufeff\n{marks}[14/03/24, 10:00:00] Ann: a\n{marks}[14/03/24, 10:01:00] Ben: \ufeffb\n"
    assert read("chat.txt", content) == [["a", "b"]]


def test_a_control_character_in_yaml_names_its_line(read):
    with pytest.raises(InputError, match=r"line 3: .*U\+0008"):
        read("a.yml", "conversations:\n- - Hi\n  - Ho\x08\n")


@pytest.mark.parametrize(
    "content",
    [
        '{"context": ["a"], "reply": "b", "label": "1"}\n'
        '{"context": ["a", "c"], "reply": "d", "label": " 0.5"}',
        'context,reply,label\na,b,1\n"[""a"", ""c""]",d,0.5\n',
        "Labels\n\nQuestion;Answer;Label\na;b;TRUE\n['a', 'c'];d;0,5\n",
    ],
)
def test_labels_as_text_or_in_a_table(content, write):
    found = read_exchanges(write("labels", content), need_label=True)
    assert [(each.context, each.reply, each.label) for each in found] == [
        (("a",), "b", 1),
        (("a", "c"), "d", 0.5),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"customer": "u7", "turns": ["a", "b"]}'),
        ("a.jsonl", '{"user": "u7", "messages": [{"role": "user", "content": "a"}]}'),
        ("a.csv", "ticket,user_id,role,text\n1,staff,agent,a\n1,u7,customer,b\n"),
        ("a.csv", "requester email,user message,answer\nu7,a,b\n"),
        ("a.json", '{"requester_id": "u7", "comments": [{"author_id": "u7", "body": "a"}]}'),
    ],
)
def test_the_customers_id_is_kept(name, content, write):
    assert [found.customer for found in read_logs(write(name, content))] == ["u7"]


def test_the_customers_column_is_listed_among_those_used(run, write):
    path = write("a.csv", "Ticket ID,Customer ID,Role,Body\n1,u7,customer,a\n1,u7,agent,b\n")
    assert "customer = Customer ID" in run("logs", path).out
