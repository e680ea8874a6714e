"""What exports call their columns, in English and Japanese.

Each purpose has tiers. A name in an earlier tier wins; two names in one tier are an ambiguity.
"""

import re
from functools import lru_cache
from itertools import product

from rejoinder.logs.words import plain, word_list

Tiers = tuple[tuple[str, ...], ...]

_PREFIX = re.compile("^(message|comment|conversationpart)")
_REMARK = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]\s*$")


def _tiers(*tiers: str) -> Tiers:
    return tuple(word_list(tier) for tier in tiers)


def _ranked(names: str) -> Tiers:
    """One tier for each name, so that an earlier name wins over a later one."""
    return _tiers(*names.split())


def _flags(words: str) -> tuple[str, ...]:
    """The many headings of a yes-or-no column, such as "Is public comment?"."""
    before = ("", "is", "commentis", "messageis")
    after = ("", *word_list("comment note reply message flag only to_customer フラグ メモ コメント"))
    return tuple(map("".join, product(before, word_list(words), after)))


TEXT = _tiers(
    "full_text plain_body body_text",
    "text message body content contents utterance comment msg message_text message_body message_content "
    "comment_body comment_text tweet tweet_text chat_message utterance_text "
    "本文 メッセージ 発言 発言内容 発話 発話内容 テキスト コメント 内容 "
    "メッセージ内容 メッセージ本文 メール本文 コメント本文",
    "html_body line sentence said 対応内容 セリフ",
)
# Tables of every kind have these, so they hold messages only beside other signs of a dialogue.
MAYBE_TEXT = _tiers("messages comments value description transcript 文章")
QUESTION = _tiers(
    "question questions q prompt query instruction inquiry enquiry user_message user_input user_query "
    "user_text user_utterance customer_message customer_query customer_question question_text stimulus "
    "質問 質問文 質問内容 ご質問 よくある質問 問い合わせ 問い合わせ内容 お問い合わせ "
    "お問い合わせ内容 問合せ 問合せ内容 お問合せ内容 問い合せ内容 ユーザー発話 問",
    "input request context source ticket_description 入力",
)
ANSWER = _tiers(
    "answer answers a response reply completion output bot_response bot_reply bot_message agent_response "
    "agent_reply agent_message assistant_response assistant_message answer_text response_text "
    "回答 回答文 回答内容 ご回答 答え 返答 返信 返信内容 応答 システム発話 答",
    "resolution solution target 出力 対応内容",
)
# Columns named after the two sides hold either their words or their names.
ASKER = _ranked("user human customer ユーザー お客様 顧客")
ANSWERER = _ranked("assistant bot chatbot ai agent system operator ボット システム オペレーター 担当者")
SPEAKER = _ranked(
    "speaker speaker_name author author_name sender sender_name from from_name user_name screen_name "
    "user.screen_name author.username message_author comment_author who written_by posted_by created_by "
    "created_by.name "
    "発言者 発言者名 話者 話者名 発話者 送信者 送信者名 投稿者 投稿者名 差出人 作成者 記入者 "
    "user name nickname character participant actor ユーザー名 名前 氏名 ユーザー "
    "speaker_id author_id sender_id from_id author_email sender_email from_email "
    "話者ID 送信者ID user_id ユーザーID"
)
ROLE = _ranked(
    "role author_role sender_role speaker_role user_role author_type sender_type speaker_type user_type "
    "actor_type participant_type from_type message_author_type comment_author_role ロール 役割 立場 "
    "送信者タイプ "
    "発言者区分 発言者種別 話者区分 送信者区分 送信者種別 投稿者区分 ユーザー種別 ユーザー区分"
)
# A value in any of these may mark a note or a notice, and they serve as the role where they hold both sides.
KINDS = word_list(
    "type kind direction side party part_type message_type comment_type event_type entry_type note_type "
    "conversation_part_type visibility message_direction 種別 区分 種類 タイプ 方向 送受信 送受信区分 "
    "メッセージ種別 対応種別 対応区分 公開範囲 公開区分 公開設定"
)
PUBLIC = _flags("public published visible customer_visible 公開 公開非公開 パブリック 顧客公開")
PRIVATE = (*_flags("private internal 非公開 社内 社内メモ 内部 内部メモ プライベート"), "isnote")
FROM_USER = (*_flags("inbound incoming from_customer 受信"), "iscustomer", "isuser")
FROM_ASSISTANT = (
    *_flags("outbound outgoing from_agent from_staff"),
    *word_list("is_agent is_agent_reply is_staff is_bot author.is_bot bot"),
)
CONVERSATION = _tiers(
    "conversation_id conv_id dialogue_id dialog_id 会話ID 対話ID 会話番号 対話番号",
    "ticket_id case_id チケットID 問い合わせID お問い合わせID 問合せID 案件ID ケースID",
    "ticket ticket_number ticket_no case_number case_no チケット番号 チケットNo チケット "
    "問い合わせ番号 お問い合わせ番号 問合せ番号 お問合せ番号 問い合わせNo 受付番号 受付No "
    "案件番号 ケース番号",
    "session_id セッションID",
    "thread_id スレッドID",
    "chat_id チャットID",
    *(
        "conversation",
        "dialogue",
        "dialog",
        "session",
        "thread",
        "case",
        "call_id",
        "root",
        "会話",
        "管理番号",
    ),
)
# Each of these is one long chat, which silences divide.
CHANNEL = _ranked("channel_id room_id channel_name room channel chat ルームID チャンネル ルーム")
CUSTOMER = _ranked("customer_id user_id visitor_id contact_id 顧客ID ユーザーID 会員ID")
# These tell one customer from another too, but do not divide a table into chats.
CUSTOMER_ALSO = _ranked(
    "requester_id customer_email requester_email contact_email user_email requester customer_name "
    "顧客番号 会員番号 顧客名"
)
TIME = _ranked(
    "message_created_at comment_created_at part_created_at comment_created comment_date comment_timestamp "
    "message_time message_date message_timestamp sent_at sent_time timestamp timestamp_ms datetime "
    "created_at created created_time created_date created_on created_utc posted_at date_sent sent ts "
    "送信日時 発言日時 投稿日時 対応日時 日時 タイムスタンプ 作成日時 受信日時 登録日時 受付日時"
)
DAY = _ranked("date day 日付 年月日 送信日 投稿日 対応日 受付日")
CLOCK = _ranked("time 時刻 時間 送信時刻 投稿時刻")
POSITION = _ranked(
    "turn turn_index turn_number turn_no turn_id utterance_idx utterance_index message_index message_number "
    "sequence seq position ターン 発話番号 順番 連番"
)
ID = _ranked(
    "id_str tweet_id message_id utterance_id comment_id status_id post_id メッセージID 発言ID 投稿ID id"
)
REPLY_TO = _ranked(
    "in_reply_to_status_id_str in_reply_to_status_id in_response_to_tweet_id in_reply_to_tweet_id reply_to "
    "reply_to_id in_reply_to in_reply_to_id in_response_to reply_to_message_id parent_id parent_message_id "
    "parent_comment_id parent 返信先ID 返信先 親ID 親メッセージID"
)

_TIERED = (
    *(TEXT, MAYBE_TEXT, QUESTION, ANSWER, ASKER, ANSWERER, SPEAKER, ROLE, CONVERSATION, CHANNEL, CUSTOMER),
    *(TIME, DAY, CLOCK, POSITION, ID, REPLY_TO, (KINDS, PUBLIC, PRIVATE, FROM_USER, FROM_ASSISTANT)),
)
KNOWN = frozenset(name for tiers in _TIERED for tier in tiers for name in tier)


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """As `plain`, and without a closing remark such as "(UTC)" or a needless "Message" in front."""
    key = plain(_REMARK.sub("", heading)) if len(heading) < 100 else ""
    bare = _PREFIX.sub("", key)
    return bare if key not in KNOWN and bare in KNOWN else key
