"""Where Japanese puts a person's name, and how a reply reads without it."""

from rejoinder.privacy.evidence import ADDRESSED, LISTED, STATED, TITLED, NameRule
from rejoinder.privacy.ja.details import KANJI, KATAKANA
from rejoinder.privacy.patterns import REDACTED, words

_IN_KANJI = rf"(?<![{KANJI}])[{KANJI}]{{1,8}}?(?:[ヶケノ][{KANJI}]{{1,2}}| [{KANJI}]{{1,3}})??"
_IN_KATAKANA = rf"(?<![{KATAKANA}])[{KATAKANA}]{{2,12}}(?:[ ・][{KATAKANA}]{{2,12}})?"
_IN_LATIN = r"(?<![a-z<])[a-z]{2,20}"
_IN_HIRAGANA = r"[ぁ-ん]{2,8}?(?: [ぁ-ん]{2,5}?)?"
_NAME = rf"(?P<it>{_IN_KANJI}|{_IN_KATAKANA}|{_IN_LATIN})"
_FULL_NAME = (
    rf"(?P<it>{_IN_KANJI}(?:[ぁ-ん]{{2,3}}?|[{KATAKANA}]{{2,4}})??|{_IN_KATAKANA}|{_IN_LATIN}"
    rf"|(?<![^、。! は]){_IN_HIRAGANA})"
)
_HONORIFICS = "さん(?![ざまぽ])|くん(?!で[すし]|[だやか]|じゃ)|ちゃん(?![とこぽ])|さま(?!ざま)|様(?![々子式])"
_RANKS = "先生|部長|課長|係長|主任|社長|店長|先輩|医師|君|氏(?!名)|殿"
_PEOPLE = (
    "担当|担当者|息子|娘|妻|夫|主人|友達|友人|同僚|上司|部下|弟|妹|兄|姉|母|父|孫|ドライバー|スタッフ"
    "|オペレーター"
)
_NOT_A_NAME = (
    "(?![おご]|たく|みな|みんな|あか|わん|ねこ|にゃん|うさ|くま|ぞう|[じばか][いあ]|とう|[にね][いえ]"
    "|こちら|どちら|そう|あの|この|その|いえ|はい)"
)

RULES = (
    NameRule(
        STATED,
        "は 初",
        rf"(?:はじ|初)めまして[、。! ]{{1,2}}(?:私は)?{_NOT_A_NAME}{_FULL_NAME}(?:です|と[い言]います)",
        also="め",
        own=True,
    ),
    NameRule(STATED, "@", r"(?<!\S)(?P<it>@[ぁ-んァ-ヶー一-龥]{1,15})(?= )"),
    NameRule(STATED, "申", rf"{_FULL_NAME}と申(?:します|す者)", own=True),
    NameRule(
        STATED,
        "名",
        rf"(?:(?:私|わたし|僕|俺)の|^|(?<=[、。]))(?:名前|氏名)は、? ?{_FULL_NAME}"
        rf"(?=です|と[い言申]|だよ|[。、]|$)",
        own=True,
    ),
    NameRule(
        STATED,
        "名",
        rf"(?:お名前|氏名|名義)(?:は、?|: ?){_FULL_NAME}(?=です|様|さま|で[、ごよ]|にな|[。、\n]|$)",
    ),
    NameRule(
        TITLED, "さ 様 く ゃ", rf"(?<![おご]){_NAME} ?(?:{_HONORIFICS})", also="ん 様 ま", maybe_public=True
    ),
    NameRule(
        ADDRESSED,
        "ん",
        rf"(?<![^、。!? \n]){_NOT_A_NAME}(?P<it>[ぁ-ん]{{2,3}})(?<![はがのもをにでとて])(?:さん|ちゃん|くん)"
        rf"(?=[、。!?はのもが]|$)",
        also="さ ゃ く",
        maybe_public=True,
    ),
    NameRule(
        STATED,
        "様",
        rf"(?<![^、。!\n]){_NOT_A_NAME}(?P<it>[{KANJI}]{{2,3}}(?<![者員客生主人社族位])|[ぁ-ん]{{3,5}})様、",
    ),
    NameRule(LISTED, "先 長 任 師 君 氏 殿", rf"{_NAME}(?:{_RANKS})", maybe_public=True),
    NameRule(
        ADDRESSED, "担", rf"担当者?[のは:、 ] ?{_NAME}(?=です|でございます|が|より|から|まで|[。)\n]|$)"
    ),
    NameRule(
        LISTED,
        "息 娘 妻 夫 主 友 僚 司 部 弟 妹 兄 姉 母 父 孫 ド ス オ",
        rf"(?:{_PEOPLE})の{_FULL_NAME}(?![{KANJI}{KATAKANA}])",
        also="の",
    ),
    NameRule(
        LISTED,
        "で 言 い",
        rf"(?:^|[、。!の ]|[私僕俺]は?|わたしは){_NAME}(?:です(?![かねよが])|でございます|と[い言]います)",
        also="す",
        own=True,
        maybe_public=True,
    ),
    NameRule(LISTED, "承 対 伺 連", rf"{_NAME}(?:が|より|から)(?:承|ご?対応|お?伺|ご連絡)"),
    NameRule(
        ADDRESSED, "伺 連 電", rf"(?<![^、。]){_NAME}(?:が|より|から)(?:お伺い|ご連絡|お電話)(?:いた|し|さ)"
    ),
    NameRule(ADDRESSED, "課 部 室 係 店 ー", rf"\n[^\n。]{{1,20}}(?:[課部室係店]|センター) {_NAME}\s*$"),
    NameRule(
        STATED,
        "・",
        rf"(?<![^。 ])(?P<it>(?:[{KATAKANA}]{{2,8}}・){{2}}[{KATAKANA}]{{2,8}})です(?![かねよ])",
        own=True,
        maybe_public=True,
    ),
)
# A run of kanji and katakana, or a few hiragana that stand where a name could.
RUN = (
    rf"(?<![0-9{KANJI}{KATAKANA}])(?:[{KANJI}]{{1,4}} [{KANJI}]{{1,3}}(?![{KANJI}])"
    rf"|[{KATAKANA}]{{2,12}}(?:[ ・][{KATAKANA}]{{2,12}}){{1,2}}"
    rf"|(?:(?![様殿宛]|名義|{_RANKS})[{KANJI}{KATAKANA}])+)"
    rf"|(?<![^、。!? \nの])(?:[ぁ-ん]{{2,5}} )?[ぁ-ん]{{2,4}}?(?=[のがはもにとで、{KANJI}]|って|ちゃん|くん)"
)
# Before anything else a lone kanji begins a verb.
AFTER_ONE_KANJI = (
    "で",
    "が",
    "は",
    "の",
    "も",
    "を",
    "に",
    "と",
    "って",
    "くん",
    "ちゃん",
    "さん",
    "、",
    "。",
)
# A word that ends in one of these names a trade or a relation, not a person: 本屋さん, 店員さん.
ROLE_ENDINGS = (
    "屋員者署客師士家手長主人生係店社様同仕模多皆奥娘孫嫁姪甥母父兄姉弟妹達方優婦供那走労話神王姫名"
)
PUBLIC_TOPIC_CUES = words("映 優 監 演 曲 歌 芸 選 漫 説 ド ア 作 番 フ")
PUBLIC_TOPICS = (
    "映画|[俳女声]優|監督|[主出]演|演[技じ]|曲|歌|芸[人能]|選手|漫画|小説|ドラマ|アニメ|アイドル|作[品家]"
    "|番組|ファン"
)

_WHO = rf"{REDACTED} ?(?:さん|くん|君|ちゃん|さま|様)"
_SENTENCE_START = r"(?:^|(?<=[。！!？?\n]))"
CUTS = (
    rf"^(?:{REDACTED}\s)+(?=[^ -~])",
    rf"(?:{_SENTENCE_START}|(?<=、))(?:[私僕]は?、?|わたくし、?|[^。、！!\n{REDACTED}]{{1,20}}の"
    rf"|担当は?)?{REDACTED}"
    r"(?:と申します|といいます|と言います|でございます|です)(?:[。！!]\s*|$)",
    rf"{_SENTENCE_START}(?:本日は、?)?(?:担当の?)?{REDACTED}が(?:承りました|担当(?:いた)?しま(?:す|した))"
    rf"[。！!]?",
    rf"\s?[（(]?担当[:：] ?{REDACTED}[）)]?\s*$",
    rf"(?<=[。！!\n])\s{{0,2}}(?:[^\s。]{{1,20}}\s)?{REDACTED}\s*$",
    # Japanese leaves out "you", so "Tanaka-san, how about you?" still stands without its subject.
    rf"(?:{_SENTENCE_START}|(?<=、)){_WHO}(?:は、?(?=[^。！!]{{2,60}}[？?])|の(?=[ごお]))",
)
VOCATIVES = (
    rf"(?:{_SENTENCE_START}|(?<=、))"
    rf"(?P<it>(?P<before>){REDACTED}(?P<after> ?(?:さん|くん|君|ちゃん|さま|様)(?:[、，,！!\n]|\s)\s?))"
    rf"(?!{REDACTED})",
    rf"(?P<it>(?P<before>[、，,]){REDACTED}(?P<after> ?(?:さん|くん|君|ちゃん|さま|様)))(?=[。！!？?]|$)",
)
