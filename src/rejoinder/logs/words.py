"""The words that exports use for roles, kinds of message and truth values, in English and Japanese."""

import re
import unicodedata
from functools import lru_cache

from rejoinder.conversation import Role

_NOT_A_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def plain(word: str) -> str:
    """A name without its case, width, spaces and punctuation, so that "End-User" is "enduser"."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", word).casefold())


def word_list(words: str) -> tuple[str, ...]:
    return tuple(plain(word) for word in words.split())


def word_set(words: str) -> frozenset[str]:
    return frozenset(word_list(words))


# A speaker with one of these names is on that side. The longer lists of roles below are trusted only in a
# field for roles, since a person may be called Claude or Lead.
_USER_NAMES = word_set(
    "user human customer client visitor end_user caller requester q question "
    "ユーザー ユーザ お客様 お客さま 顧客 客 利用者 訪問者 質問者 質問 カスタマー エンドユーザー"
)
_ASSISTANT_NAMES = word_set(
    "assistant agent bot chatbot gpt chatgpt operator support support_agent customer_support "
    "customer_service representative answer virtual_agent アシスタント エージェント ボット チャットボット "
    "オペレーター オペレータ 担当者 担当 サポート 回答者 回答 店員 スタッフ"
)
_USER_ROLES = _USER_NAMES | word_set(
    "u usr lead contact guest member consumer buyer shopper prompter inbound incoming in received "
    "受信 会員 ゲスト 問い合わせ お問い合わせ 問合せ 依頼者 リクエスタ"
)
_ASSISTANT_ROLES = _ASSISTANT_NAMES | word_set(
    "account "
    "ai model bard bing claude admin administrator staff team teammate advisor rep csr employee supervisor "
    "manager moderator light_agent human_agent live_agent outbound outgoing out sent op "
    "送信 管理者 対応者 社員 当社 弊社 自社"
)
SYSTEM = word_set("system sys システム")
NOTICES = SYSTEM | word_set(
    "developer event activity trigger automation notification notice system_message "
    "システムメッセージ システム通知 通知 自動通知 ステータス変更"
)
TOOLS = word_set(
    "tool function function_call function_call_output function_response observation ipython tool_call "
    "tool_calls tool_use tool_result tool_response reasoning"
)
NOTES = word_set(
    "note notes internal internal_note internal_comment private private_note private_comment whisper memo "
    "note_and_reopen note_and_unsnooze agent_note work_note work_notes staff_only agents_only not_public "
    "メモ 社内 社内メモ 内部 内部メモ 社内コメント 内部コメント 社内連絡 社内用 社内のみ 非公開 非公開メモ "
    "プライベート プライベートメモ 対応メモ 申し送り 引き継ぎ 引継ぎ"
)
PUBLIC = word_set("public 公開 パブリック")
# `plain` makes "10" and "00" of a data frame's 1.0 and 0.0.
_TRUE = word_set("true t yes y 1 10 on x はい 有 あり wahr vrai verdadero verdadeiro")
_FALSE = word_set("false f no n 0 00 off いいえ 無 なし falsch faux falso")
_NUMBERED = re.compile(r"(?<=\D)\d+$")


@lru_cache(maxsize=4096)
def role_of_name(speaker: str) -> Role | None:
    """The side that a speaker's name gives away, as "Customer" and "Visitor 1734" do."""
    word = plain(speaker)
    # A numbered "User" is not a customer, since User 1 talks to User 2. "Ai" is a given name, unlike "AI".
    if word in _USER_NAMES or _NUMBERED.sub("", word) in ("visitor", "customer"):
        return "user"
    return "assistant" if word in _ASSISTANT_NAMES or speaker in ("AI", "ＡＩ") else None


def role_of(value: str) -> Role | None:
    word = plain(value)
    return "user" if word in _USER_ROLES else "assistant" if word in _ASSISTANT_ROLES else None


def why_not_a_turn(kind: str) -> str | None:
    """What a role or a kind of message is counted as, if it is no part of the dialogue."""
    word = plain(kind)
    if word in NOTES:
        return "internal notes"
    return "system messages" if word in NOTICES else "tool calls and results" if word in TOOLS else None


def truth(value: str) -> bool | None:
    if value in ("○", "〇", "✓", "✔") or plain(value) in _TRUE:
        return True
    return False if value in ("×", "-") or plain(value) in _FALSE else None
