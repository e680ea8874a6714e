"""Japanese patterns for privacy. Text has no spaces to split at, so cues are single characters."""

from rejoinder.lang.privacy_rules import (
    ACCOUNT,
    ADDRESS,
    ADDRESSED,
    BIRTH,
    CARD,
    COUNT,
    DAY,
    DIGIT,
    DURATION,
    LISTED,
    MONEY,
    NAME,
    NOT_ASCII,
    REDACTED,
    REFERENCE,
    SECRET,
    STATED,
    TIME,
    VAGUE,
    Rule,
)

_KANJI = "一-龥々﨑"
_KATAKANA = "ァ-ヶーｦ-ﾟ"
_FIGURES = "[0-9〇一二三四五六七八九十]"

# Details

_PLACE = f"[{_KANJI}{_KATAKANA}]"
_TOWN = f"[{_KANJI}{_KATAKANA}ぁ-ん]"
_DASH = "[-ーｰの]"
_BLOCK = (
    rf"(?:{_FIGURES}{{1,3}}丁目 ?{_FIGURES}{{1,4}}(?:(?:番地?|{_DASH}){_FIGURES}{{0,4}}号?)?"
    rf"|{_FIGURES}{{1,5}}番地{_FIGURES}{{0,4}}|{_FIGURES}{{1,4}}番{_FIGURES}{{1,4}}号"
    rf"|[0-9]{{1,4}}(?>(?:{_DASH}[0-9]{{1,4}}){{1,3}})(?![0-9時日月人分円年個回歳度件]))"
)
_BUILDING = rf"(?: ?[{_KANJI}{_KATAKANA}a-z]{{1,20}} ?[0-9]{{1,4}}(?:号室?|階|f)?|-[0-9]{{1,4}})?"
_DATE = (
    rf"(?:(?:(?:昭和|平成|令和|[shr])?(?:{_FIGURES}{{1,4}}|元)年の?)?{_FIGURES}{{1,2}}月{_FIGURES}{{1,3}}日"
    r"|[0-9]{2,4}[/.-][0-9]{1,2}[/.-][0-9]{1,2})"
)
_IS = r"(?:は|が|を|[ :、=#「『\"]|no\.?){0,4}"
_IDENTIFIER = (
    r"(?P<it>(?=[a-z0-9_-]{3})[a-z_.-]{0,12}[0-9][a-z0-9_-]{0,40}+)(?![桁文円年月日時分回件個名人,:])"
)
_REFERENCES = "注文|予約|受付|伝票|追跡|問い?合わ?せ|請求書?|確認|整理|申込|チケット|案件|配送|送り状|管理"
_ACCOUNTS = "口座|会員|客様|客さま|顧客|契約者?|保険証|免許証?|旅券|パスポート|社員|学籍|個人|診察券|証券"

DETAILS = (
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
        rf"(?<!{_PLACE}){_PLACE}{{1,14}}?(?={_FIGURES}{{1,5}}(?:丁目|番地)){_BLOCK}{_BUILDING}",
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
)

_PLEASE = (
    r"[^。!?]{0,30}?(?:教え|お願い|伺|うかが|聞かせ|知らせ|入力|いただけ|頂け|頂戴|ちょうだい|どうぞ)|は"
    r"(?:何|なん|どちら|\?)"
)


def _request(kind: str, cues: str, wanted: str) -> Rule:
    # "…の変更方法を教えて" asks about the thing, not for it.
    return Rule(kind, cues, rf"(?:{wanted})(?![のがに]|を(?:忘|変|再))(?:{_PLEASE}|(?:は|って)?いつ)")


REQUESTS = (
    _request(SECRET, "パ 合 旧 秘", "パスワード|合言葉|旧姓|秘密の質問の答え"),
    _request(SECRET, "暗 コ", "暗証番号|(?:認証|確認|セキュリティ)コード"),
    _request(BIRTH, "生", "生年月日|誕生日"),
    _request(ADDRESS, "住 届 郵", "住所|届け先|郵便番号"),
    _request(REFERENCE, "番", f"(?:{_REFERENCES})番号"),
    _request(ACCOUNT, "番 id ナ", f"(?:{_ACCOUNTS}|カード)番号|id|マイナンバー"),
    _request(NAME, "名 フ", "(?<!の)お名前|(?:客様|あなた|者様?)のお?名前|氏名|フルネーム|^名前"),
)

NO_ANSWER = (
    r"忘れ|わか[らり]|分か[らり]|覚えて|ません|ない|なぜ|どう|どこ|待ち|ました|ください|^"
    r"(?:はい|いいえ|了解|承知|ありがとう)\w{0,8}\W*$"
)
ANSWER_LEAD = r"(?:(?:はい|ええ|えっと|あ)[、。 ]{1,2}){0,2}(?:[^。、]{0,12}?は[、 ]?)?"
ANSWER_END = r"(?:。|です|でございます|と申します|といいます|と言います|だよ|で[、お]|になります)"

# Names

_IN_KANJI = rf"(?<![{_KANJI}])[{_KANJI}]{{1,8}}?(?:[ヶケノ][{_KANJI}]{{1,2}}| [{_KANJI}]{{1,3}})??"
_IN_KATAKANA = rf"(?<![{_KATAKANA}])[{_KATAKANA}]{{2,12}}(?:[ ・][{_KATAKANA}]{{2,12}})?"
_IN_LATIN = r"(?<![a-z<])[a-z]{2,20}"
_IN_HIRAGANA = r"[ぁ-ん]{2,8}?(?: [ぁ-ん]{2,5}?)?"
_NAME = rf"(?P<it>{_IN_KANJI}|{_IN_KATAKANA}|{_IN_LATIN})"
_FULL_NAME = (
    rf"(?P<it>{_IN_KANJI}(?:[ぁ-ん]{{2,3}}?|[{_KATAKANA}]{{2,4}})??|{_IN_KATAKANA}|{_IN_LATIN}"
    rf"|(?<![^、。! は]){_IN_HIRAGANA})"
)
_HONORIFICS = "さん(?![ざまぽ])|くん(?!で[すし]|[だやか]|じゃ)|ちゃん(?![とこぽ])|さま(?!ざま)|様(?![々子式])"
_RANKS = "先生|部長|課長|係長|主任|社長|店長|先輩|医師|君|氏(?!名)|殿"
_NOT_A_NAME = (
    "(?![おご]|たく(?=さ)|みな(?=さ|様)|みんな|あか|わん|ねこ|にゃん|うさ|くま|ぞう|[じばか][いあ]|とう|[にね][いえ]"
    "|こちら|どちら|そう|あの|この|その|いえ|はい)"
)

NAMES = (
    Rule(
        STATED,
        "は 初",
        rf"(?:はじ|初)めまして[、。! ]{{1,2}}(?:私は)?{_NOT_A_NAME}{_FULL_NAME}(?:です|と[い言]います)",
        also="め",
        own=True,
    ),
    Rule(STATED, "@", r"(?<!\S)(?P<it>@[ぁ-んァ-ヶー一-龥]{1,15})(?= )"),
    Rule(STATED, "申", rf"{_FULL_NAME}と申(?:します|す者)", own=True),
    Rule(
        STATED,
        "名",
        rf"(?:(?:私|わたし|僕|俺)の|^|(?<=[、。]))(?:名前|氏名)は、? ?{_FULL_NAME}"
        rf"(?=です|と[い言申]|だよ|[。、]|$)",
        own=True,
    ),
    Rule(
        STATED,
        "名",
        rf"(?:お名前|氏名|名義)(?:は、?|: ?){_FULL_NAME}(?=です|様|さま|で[、ごよ]|にな|[。、\n]|$)",
    ),
    Rule(ADDRESSED, "さ 様 く ゃ", rf"(?<![おご]){_NAME} ?(?:{_HONORIFICS})", also="ん 様 ま"),
    Rule(
        ADDRESSED,
        "ん",
        rf"(?<![^、。!? \n]){_NOT_A_NAME}(?P<it>[ぁ-ん]{{2,3}})(?<![はがのもをにでとて])(?:さん|ちゃん|くん)"
        rf"(?=[、。!?はのもがでとに]|$)",
        also="さ ゃ く",
    ),
    Rule(
        STATED,
        "様 さ ん",
        rf"(?<![^、。!\n]){_NOT_A_NAME}(?P<it>[{_KANJI}]{{2,3}}(?<![者員客生主人社族位])|[ぁ-ん]{{3,5}})(?:様|さま|くん|ちゃん)(?:、|です)",
    ),
    Rule(LISTED, "先 長 任 師 君 氏 殿", rf"{_NAME}(?:{_RANKS})"),
    Rule(ADDRESSED, "担", rf"担当者?[のは:、 ] ?{_NAME}(?=です|でございます|が|より|から|まで|[。)\n]|$)"),
    Rule(
        LISTED,
        "で 言 い",
        rf"(?:^|[、。!の ]|[私僕俺]は?|わたしは){_NAME}(?:です(?![かねよが])|でございます|と[い言]います)",
        also="す",
        own=True,
    ),
    Rule(LISTED, "承 対 伺 連", rf"{_NAME}(?:が|より|から)(?:承|ご?対応|お?伺|ご連絡)"),
    Rule(ADDRESSED, "課 部 室 係 店 ー", rf"\n[^\n。]{{1,20}}(?:[課部室係店]|センター) {_NAME}\s*$"),
)
# A word that ends in one of these names a trade or a relation, not a person: 本屋さん, 店員さん.
ROLE_ENDINGS = (
    "屋員者署客師士家手長主人生係店社様同仕模多皆奥娘孫嫁姪甥母父兄姉弟妹達方優婦供那走労話神王姫名"
)

# Edits to a sentence whose names have become REDACTED.
_WHO = rf"{REDACTED} ?(?:さん|くん|君|ちゃん|さま|様)"
CUTS = (
    rf"^(?:{REDACTED}\s)+(?=[^ -~])",
    rf"(?:^|(?<=、))(?:[私僕]は?、?|わたくし、?|[^。、！!\n{REDACTED}]{{1,20}}の"
    rf"|担当は?)?{REDACTED}"
    r"(?:と申します|といいます|と言います|でございます|です)(?:[。！!]\s*|$)",
    rf"^(?:本日は、?)?(?:担当の?)?{REDACTED}が(?:承りました|担当(?:いた)?しま(?:す|した))"
    rf"[。！!]?",
    rf"\s?[（(]?担当[:：] ?{REDACTED}[）)]?\s*$",
    rf"^(?:[^ -~\s。]{{1,20}}\s)?{REDACTED}(?: ?(?:さま|様))?\s*$",
    # Japanese leaves out "you", so "Tanaka-san, how about you?" still stands without its subject.
    rf"(?:^|(?<=、)){_WHO}(?:は、?(?=[^。！!]{{2,60}}[？?])|の(?=[ごお]))",
)
VOCATIVES = (
    rf"(?:^|(?<=、))"
    rf"(?P<it>(?P<before>){REDACTED}(?P<after> ?(?:さん|くん|君|ちゃん|さま|様)(?:[、，,！!\n]|\s)\s?))"
    rf"(?!{REDACTED})",
    rf"(?P<it>(?P<before>[、，,]){REDACTED}(?P<after> ?(?:さん|くん|君|ちゃん|さま|様)))(?=[。！!？?]|$)",
)

# Values

NUMBERS = {word: str(number) for number, word in enumerate("一二三四五六七八九十", 1)}
_NUMBER = rf"(?<![0-9,]){_FIGURES}{{1,4}}"

VALUES = (
    Rule(
        MONEY,
        "円 万 ポ ド ¥ ￥",
        r"(?<![0-9,.])[0-9一二三四五六七八九十百千][0-9,.一二三四五六七八九十百千万億]{0,14}"
        r"(?:円|ポイント|ドル|(?<=[0-9]万)(?![人回歩年部本枚]))|[¥￥][0-9][0-9,]{0,12}",
    ),
    Rule(
        DURATION,
        "間 営 月 分 以",
        rf"(?P<it>{_NUMBER})(?:[~〜-][0-9]{{1,3}})?(?P<unit>時間|日間|週間|営業日|[かヶカケ]月|年間"
        rf"|日(?=以内|ほど|程度|前|後))",
    ),
    Rule(TIME, "時", rf"(?:午[前後]|[朝夜]の?)?{_NUMBER}時(?:半|{_FIGURES}{{1,2}}分)?"),
    Rule(TIME, "遅 早 正", r"遅[くめ]|早め|正午", form=VAGUE),
    Rule(
        DAY,
        "日",
        rf"(?:[0-9]{{4}}年)?(?:{_NUMBER}月{_FIGURES}{{1,3}}|(?<![0-9])[0-9]{{1,2}})日"
        rf"(?:\([月火水木金土日]\))?",
    ),
    Rule(DAY, "曜", r"(?:[今来]週の?)?[月火水木金土日]曜日?"),
    Rule(DAY, "明 昨", r"明後日|明日|昨日", form="relative"),
    Rule(
        COUNT,
        "名 人 個 点 枚 泊 件 台 席 室 番",
        rf"(?P<it>{_NUMBER})(?P<unit>名|人|個|点|枚|泊|件|台|席|号室|番(?=[席テ目]))",
    ),
    Rule(
        COUNT,
        NOT_ASCII,
        r"(?<![0-9.,a-z])(?P<it>[0-9][0-9,.]{0,9})(?P<unit>gb|[一-龥ァ-ヶー]{1,3}|(?=[ぁ-ん]))",
        also=DIGIT,
    ),
)
ROLES = {"名": "people", "人": "people"}
ASKS_COUNT = "何(?P<counter>名|人|個|枚|泊)"
ASKS_TIME = "何時"
ASKS_END = "終了|まで|チェックアウト|返却|お帰り"
BEFORE_END = "(?:から|[~〜])$"
AFTER_DOUBT = "(?:では?なく|じゃなく|以外|は(?:無理|だめ|ダメ|都合が|難し)|か[0-9]|または|以降|より)"

# Sentences

SENTENCE_END = r"。[」）)]?\s*|![!?]*+(?=[^ -~」])|\?[!?]*+(?=[^ -~」])"
QUESTION = r"(?:[すうん]か|\?)\W*$"
LEANING = "そ[のれこちう]|こ[のれ]|また、|ただ|しかし|なお|です[がの]|でも|あと、"
# A turn that speaks of one's own affairs, and a question that anyone could ask.
ASKS_OWN = (
    "私|僕|うちの|ません(?!か)|まだ|ました|した[んのが]|しまっ|てい?ます(?!か)|があります(?!か)|ので"
    "|残高|返金[額は]|修理[代費]|請求|見積"
)
WISH = "^.*(?=おめでとう|お祈り|お元気で|お大事に|といいですね)"
OF_A_PERSON = "とのこと|と伺|お客様の場合|特別に|今回[はに]|^では"
ASKS_GENERAL = "いくら|料金|送料|値段|営業|何時(?:まで|から)|ありますか|できますか|方法"
# Where these are spoken of, any word may be a secret or part of an address.
SECRET_TOPICS = (
    Rule(SECRET, "パ ロ 葉 暗 秘 旧 住 届", "パスワード|ログイン|言葉|暗証|秘密|旧姓|住所|届け先"),
)
