"""Sensitive details that Japanese words announce, and the questions that ask for them."""

from rejoinder.privacy.patterns import (
    ACCOUNT,
    ADDRESS,
    BIRTH,
    CARD,
    DIGIT,
    FREE_SECRET,
    NAME,
    PHONE,
    REFERENCE,
    SECRET,
    Rule,
)

KANJI = "一-龥々﨑"
KATAKANA = "ァ-ヶーｦ-ﾟ"
FIGURES = "[0-9〇一二三四五六七八九十]"

_PLACE = f"[{KANJI}{KATAKANA}]"
_TOWN = f"[{KANJI}{KATAKANA}ぁ-ん]"
_DASH = "[-ーｰの]"
_BLOCK = (
    rf"(?:{FIGURES}{{1,3}}丁目 ?{FIGURES}{{1,4}}(?:(?:番地?|{_DASH}){FIGURES}{{0,4}}号?)?"
    rf"|{FIGURES}{{1,5}}番地{FIGURES}{{0,4}}|{FIGURES}{{1,4}}番{FIGURES}{{1,4}}号"
    rf"|[0-9]{{1,4}}(?>(?:{_DASH}[0-9]{{1,4}}){{1,3}})(?![0-9時日月人分円年個回歳度件]))"
)
_BUILDING = rf"(?: ?[{KANJI}{KATAKANA}a-z]{{1,20}} ?[0-9]{{1,4}}(?:号室?|階|f)?|-[0-9]{{1,4}})?"
_DATE = (
    rf"(?:(?:(?:昭和|平成|令和|[shr])?(?:{FIGURES}{{1,4}}|元)年の?)?{FIGURES}{{1,2}}月{FIGURES}{{1,3}}日"
    r"|[0-9]{2,4}[/.-][0-9]{1,2}[/.-][0-9]{1,2})"
)
_IS = r"(?:は|が|を|[ :、=#「『\"]|no\.?){0,4}"
_IDENTIFIER = (
    r"(?P<it>(?=[a-z0-9_-]{3})[a-z_.-]{0,12}[0-9][a-z0-9_-]{0,40}+)(?![桁文円年月日時分回件個名人,:])"
)
_REFERENCES = "注文|予約|受付|伝票|追跡|問い?合わ?せ|請求書?|確認|整理|申込|チケット|案件|配送|送り状|管理"
_ACCOUNTS = "口座|会員|客様|客さま|顧客|契約者?|保険証|免許証?|旅券|パスポート|社員|学籍|個人|診察券|証券"

RULES = (
    Rule(ADDRESS, "〒 郵", r"(?:〒 ?|郵便番号[は:、 ]{0,3})(?P<it>[0-9]{3}[-ーｰ]?[0-9]{4})"),
    Rule(
        ADDRESS,
        "市 区 町 村 郡",
        rf"(?<!{_PLACE})(?:{_PLACE}{{1,14}}|(?:{_PLACE}{{2,3}}[県])?(?:さいたま|つくば|いわき))[市区町村郡]"
        rf"{_TOWN}{{0,12}}?(?:[0-9]{{1,2}}条[東西南北]?)? ?{_BLOCK}{_BUILDING}",
    ),
    Rule(
        ADDRESS,
        "丁 地",
        rf"(?<!{_PLACE}){_PLACE}{{1,14}}?(?={FIGURES}{{1,5}}(?:丁目|番地)){_BLOCK}{_BUILDING}",
    ),
    Rule(
        ADDRESS,
        "ゾ ツ ポ ョ デ 荘",
        rf"(?<!{_PLACE})(?={_PLACE}{{0,12}}(?:メゾン|ハイツ|コーポ|マンション|レジデンス|荘))"
        rf"{_PLACE}{{2,20}} ?[0-9]{{3,4}}(?:号室?)?(?![0-9,万円戸件])",
        also=DIGIT,
    ),
    Rule(
        ADDRESS,
        "住 届",
        r"(?:住所|届け先)(?:は|[: ])[、 ]?"
        r"(?P<it>[^。、!?\n]{0,30}?[都道府県市区町村][^。、!?\n]{0,30}?[0-9][^。、!?\n]{0,30}?)"
        r"(?=です|で[、ご]|にな|[。、!?\n]|$)",
        also=DIGIT,
    ),
    Rule(
        BIRTH,
        "生",
        rf"(?:生年月日|誕生日)[^。!?0-9]{{0,6}}?(?P<it>{_DATE}|[0-9]{{8}}|[0-9]{{1,2}}/[0-9]{{1,2}})",
    ),
    Rule(BIRTH, "生", rf"(?P<it>{_DATE})(?:に?生まれ|生[。、 ]|が誕生日)"),
    Rule(CARD, "桁 尾", r"(?:下[4四]桁|末尾)[はが:、 「]{0,3}(?P<it>[0-9]{4})"),
    Rule(CARD, "限", r"有効期限[はが:、 ]{0,3}(?P<it>[0-9]{2}/[0-9]{2})(?![0-9/])"),
    Rule(
        SECRET,
        "暗 コ pin",
        rf"(?:暗証番号|(?:認証|確認|セキュリティー?|ワンタイム|パス|pin)コード|pin){_IS}{_IDENTIFIER}",
        also=DIGIT,
    ),
    Rule(
        SECRET,
        "パ キ ザ ト",
        rf"(?:パスワード|パス|apiキー|トークン|ユーザー?名){_IS}(?P<it>(?!https?:)[a-z0-9][!-~]{{3,200}}+)"
        rf"(?![桁文])",
    ),
    Rule(SECRET, "パ 合 旧 秘", r"(?:パスワード|合言葉|旧姓|秘密の質問の答え)は、?「(?P<it>[^」]{1,30})」"),
    Rule(SECRET, "合 秘", r"(?:合言葉|秘密の質問の答え)は、?(?P<it>[^「、。何]{2,12}?)です(?!か)"),
    Rule(SECRET, "旧", rf"旧姓は、?(?P<it>{_PLACE}{{1,6}})です"),
    Rule(
        REFERENCE,
        "番 id コ no #",
        rf"(?:{_REFERENCES})(?:番号|id|コード|no|(?= ?#)){_IS}{_IDENTIFIER}",
        also=DIGIT,
    ),
    Rule(
        ACCOUNT,
        "番 id ナ",
        rf"(?:(?:{_ACCOUNTS})番号|(?<![a-z])id|マイナンバー){_IS}(?:普通 ?)?{_IDENTIFIER}",
        also=DIGIT,
    ),
    Rule(
        ACCOUNT,
        "ナ 車",
        rf"(?P<it>[{KANJI}]{{2,4}} ?[0-9]{{3}} ?[あ-ん] ?[0-9]{{1,2}}-[0-9]{{2}})",
        also=DIGIT,
    ),
    Rule(PHONE, "電 内", rf"(?:電話番号|内線){_IS}{_IDENTIFIER}", also=DIGIT),
)

_PLEASE = (
    r"[^。!?]{0,30}?(?:教え|お願い|伺|うかが|聞かせ|知らせ|入力|いただけ|頂け|頂戴|ちょうだい|どうぞ)|は"
    r"(?:何|なん|どちら|\?)"
)


def _request(kind: str, cues: str, wanted: str) -> Rule:
    # "…の変更方法を教えて" asks about the thing, not for it.
    return Rule(kind, cues, rf"(?:{wanted})(?![のがに]|を(?:忘|変|再))(?:{_PLEASE}|(?:は|って)?いつ)")


REQUESTS = (
    _request(FREE_SECRET, "パ 合 旧 秘", "パスワード|合言葉|旧姓|秘密の質問の答え"),
    _request(SECRET, "暗 コ", "暗証番号|(?:認証|確認|セキュリティ)コード"),
    _request(BIRTH, "生", "生年月日|誕生日"),
    _request(ADDRESS, "住 届 郵", "住所|届け先|郵便番号"),
    _request(CARD, "カ 桁", "カード番号|下[4四]桁"),
    _request(PHONE, "電 絡", "電話番号|連絡先"),
    _request(REFERENCE, "番", f"(?:{_REFERENCES})番号"),
    _request(ACCOUNT, "番 id ナ", f"(?:{_ACCOUNTS})番号|id|マイナンバー"),
    _request(NAME, "名 フ", "(?<!の)お名前|(?:客様|あなた|者様?)のお?名前|氏名|フルネーム|^名前"),
)

VALUE_IN_ANSWER = _DATE
NO_ANSWER = (
    r"忘れ|わか[らり]|分か[らり]|覚えて|ません|ない|なぜ|どう|どこ|待ち|ました|ください|^"
    r"(?:はい|いいえ|了解|承知|ありがとう)\w{0,8}\W*$"
)
ANSWER_LEAD = r"(?:(?:はい|ええ|えっと|あ)[、。 ]{1,2}){0,2}(?:[^。、]{0,12}?は[、 ]?)?"
ANSWER_END = r"(?:です|でございます|と申します|といいます|と言います|だよ|で[、お]|になります)"
