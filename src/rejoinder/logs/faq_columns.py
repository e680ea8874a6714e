"""The columns of a table that may be an FAQ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rejoinder.logs import column_names as names
from rejoinder.logs.column_names import heading_key
from rejoinder.logs.columns import Header
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.words import word_set

# An FAQ's author uses these. Other names for the two halves, such as "user message", come from a log.
_QUESTION = word_set(
    "question questions q faq faq_question question_text 質問 質問文 質問内容 ご質問 よくある質問 問"
)
_ANSWER = word_set(
    "answer answers a faq_answer answer_text response reply 回答 回答文 回答内容 ご回答 答え 答 返答 応答"
)
_EXAMPLE = word_set("text utterance example examples sentence phrase training_phrase query 発話 例文")
_INTENT = word_set("intent intent_name intent_id answer_id インテント 意図 回答ID")
# These count only in a file that the user has called an FAQ.
_TITLE, _BODY = word_set("title topic subject タイトル 件名"), word_set("body content text 本文 内容")
_LABEL = word_set("label category tag class ラベル カテゴリ カテゴリー 分類")
_ALTERNATIVES = re.compile(
    r"(?:(?:alt|alternate|alternative|similar|other)(?:question|wording|phrasing)s?|alternatives?|variations?"
    r"|variants?|paraphrases?|類似質問|別の聞き方|言い換え|表記ゆれ)\d*|(?:question|q|質問)\d+"
)
_STATUS = word_set(
    "status state visibility publish_status ステータス 状態 公開状態 公開設定 公開区分 公開ステータス"
)
_HIDDEN = (*names.PRIVATE, *word_set("draft is_draft unpublished archived hidden deleted disabled 下書き"))
_SHOWN = (*names.PUBLIC, *word_set("publish active is_active enabled live 有効"))
_HANDOVER = word_set(
    "handover handoff hand_to_human escalate escalation to_human human 有人対応 有人 引き継ぎ"
)
_ACTION = word_set("action type kind アクション 種別 種類")
_CUSTOMER = word_set(
    "customer email email_address phone order order_id order_number "
    "agent assignee お客様名 メールアドレス 電話番号 注文番号"
).union(*names.CUSTOMER, *names.CUSTOMER_ALSO)
# Signs of a log, which an FAQ has no use for.
_DIALOGUE = frozenset().union(*names.CONVERSATION[:6], *names.ROLE, *names.REPLY_TO[:8])
_STAMPED = frozenset().union(*names.SPEAKER, *names.TIME)
_TEXTS = frozenset().union(*names.QUESTION, *names.ANSWER, *names.TEXT[:2], *names.ANSWERER)

QUESTION_LISTS = word_set("questions examples alternatives variations paraphrases")  # one a line
FAQ_HEADINGS = _QUESTION | _ANSWER | _EXAMPLE | _INTENT | frozenset(_HIDDEN) | _HANDOVER | _STATUS


@dataclass(frozen=True)
class FaqColumns:
    """Positions in a row. A table has two or all three of question, answer and intent."""

    question: int | None
    answer: int | None
    intent: int | None
    alternatives: list[int]  # more questions, one a line
    status: list[int]
    hidden: list[int]
    shown: list[int]
    handover: list[int]
    action: list[int]
    customer: list[int]  # signs that the table may be tickets

    def describe(self, header: Sequence[str]) -> str:
        used = (
            f"{purpose} = {header[at]}"
            for purpose, found in vars(self).items()
            for at in (found if isinstance(found, list) else [found])
            if at is not None
        )
        return f"columns: {', '.join(used)}"


def faq_columns(log: LogFile, headings: Sequence[str], sample: Sequence[Sequence[str]]) -> FaqColumns | None:
    """None where the headings are those of a log. A table that the user calls an FAQ may have vaguer ones."""
    is_faq = log.options.is_faq
    given = {half: name for half, name in log.options.columns.items() if half in ("question", "answer")}
    if not is_faq and (given != log.options.columns or _DIALOGUE.intersection(map(heading_key, headings))):
        return None
    header = Header(log, headings, sample, given)
    keys, pick = header.keys, header.pick
    alternatives = [at for at, key in enumerate(keys) if _ALTERNATIVES.fullmatch(key)]
    answer = pick("answer", [_ANSWER, *names.ANSWER] if is_faq else [_ANSWER])
    intent = pick("intent", [_INTENT, _LABEL] if is_faq and answer is None else [_INTENT])
    tiers = [_QUESTION] if intent is None else [_QUESTION, _EXAMPLE]
    question = pick("question", [*tiers, *names.QUESTION, _TITLE, _EXAMPLE] if is_faq else tiers)
    if question is None and alternatives:
        question = alternatives.pop(0)
    if is_faq and answer is None and question is not None:
        answer = pick("answer", [_BODY if given.get("question") else _BODY - {keys[question]}])
    if is_faq and question is None and intent is None:
        intent = pick("intent", [_LABEL])
    if [question, answer, intent].count(None) > 1:
        return None
    # A bot's own log may note the intent that it saw in each message.
    is_whole = question is not None and answer is not None and keys[question] not in _EXAMPLE
    others = {key for at, key in enumerate(keys) if at not in (question, answer)}
    if not (is_faq or is_whole) and ((_STAMPED | _CUSTOMER).intersection(keys) or others & _TEXTS):
        return None
    optional = (
        [at for at in header.every(each) if at not in (question, answer)]
        for each in (_STATUS, _HIDDEN, _SHOWN, _HANDOVER, _ACTION, _CUSTOMER)
    )
    return FaqColumns(question, answer, intent, [at for at in alternatives if at != question], *optional)
