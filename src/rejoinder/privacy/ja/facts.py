"""Japanese values, and the wording that makes them one customer's instead of everyone's."""

from rejoinder.privacy.evidence import CERTAIN, ECHOING, LIKELY, QUOTE
from rejoinder.privacy.ja.details import FIGURES, KANJI, KATAKANA
from rejoinder.privacy.patterns import BIOGRAPHY, DIGIT, NOT_ASCII, STATUS, Rule
from rejoinder.privacy.values import COUNT, DAY, DURATION, MONEY, TIME, VAGUE, ValueRule

NUMBERS = {word: str(number) for number, word in enumerate("一二三四五六七八九十", 1)}
_NUMBER = rf"(?<![0-9,]){FIGURES}{{1,4}}"

VALUES = (
    ValueRule(
        MONEY,
        "円 万 ポ ド ¥ ￥",
        r"(?<![0-9,.])[0-9一二三四五六七八九十百千][0-9,.一二三四五六七八九十百千万億]{0,14}"
        r"(?:円|ポイント|ドル|(?<=[0-9]万)(?![人回歩年部本枚]))|[¥￥][0-9][0-9,]{0,12}",
    ),
    ValueRule(
        DURATION,
        "間 営 月 分 以",
        rf"(?P<it>{_NUMBER})(?:[~〜-][0-9]{{1,3}})?(?P<unit>時間|日間|週間|営業日|[かヶカケ]月|年間"
        rf"|日(?=以内|ほど|程度|前|後))",
    ),
    ValueRule(TIME, "時", rf"(?:午[前後]|[朝夜]の?)?{_NUMBER}時(?:半|{FIGURES}{{1,2}}分)?"),
    ValueRule(TIME, "遅 早 正", r"遅[くめ]|早め|正午", form=VAGUE),
    ValueRule(
        DAY,
        "日",
        rf"(?:[0-9]{{4}}年)?(?:{_NUMBER}月{FIGURES}{{1,3}}|(?<![0-9])[0-9]{{1,2}})日"
        rf"(?:\([月火水木金土日]\))?",
    ),
    ValueRule(DAY, "曜", r"(?:[今来]週の?)?[月火水木金土日]曜日?"),
    ValueRule(DAY, "明 昨", r"明後日|明日|昨日", form="relative"),
    ValueRule(
        COUNT,
        "名 人 個 点 枚 泊 件 台 席 室 番",
        rf"(?P<it>{_NUMBER})(?P<unit>名|人|個|点|枚|泊|件|台|席|号室|番(?=[席テ目]))",
    ),
    ValueRule(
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
SENTENCE_END = r"[。\n]|[!?](?=[^ -~])"

_RECORDS = (
    "注文|予約|返金|請求|支払|荷物|契約|口座|配送|配達|届け|入金|振込|利用|申し?込|修理|診察|検査|審査"
    "|アカウント|カード|商品|部屋|お席"
)
_RECORD_CUES = "注 予 返 請 支 荷 契 座 配 届 入 振 利 申 修 診 検 審 ア カ 商 部 席"
SENTENCES = (
    Rule(
        CERTAIN,
        "残 合 積 請 返 未 保 利",
        "残高|合計|見積も?り(?:金?額)?は|(?:請求|返金|利用|支払い?)金?額|未払|未納|保有ポイント|ポイント残"
        "|残り(?:は|の?データ)",
    ),
    Rule(CERTAIN, "客", f"お客(?:様|さま)の(?:ご|お|現在の|今月の)?(?:{_RECORDS}|ポイント|料金|プラン)"),
    Rule(
        CERTAIN,
        _RECORD_CUES + " 承 変 発 取",
        f"(?:{_RECORDS}|変更|発送|キャンセル|お取り)[^。]{{0,30}}(?:しました|されました|済み|ております)"
        f"|承りました|承っております",
    ),
    Rule(LIKELY, _RECORD_CUES + " 会", f"[ごお](?:{_RECORDS}|会計|届け)|(?:届|到着)[^。]{{0,6}}予定"),
    Rule(LIKELY, "待", "お待ちして"),
    Rule(QUOTE, "円", "円(?:になります|頂戴|ちょうだい)"),
    Rule(ECHOING, "ね 承 空 予 了 か", "ですね|承知|かしこまり|空[いき]|予約|了解|よろしいで"),
)
CONDITIONAL = "場合|[たな]ら、|れば"
NO_STATEMENT = "ですね|[すん]か。?$"
SOMEONE = "[様ご]|お[一-龥]"
HABITUAL = "通常|原則|一律|毎[日週月年]"
GENERAL = (
    "以[上内下降]|まで(?:に|は|の|可能|受|承)|ごと|につき|あたり|営業|定休|無料|送料|手数料|月額|年額|会費|販売|税込"
    "|[可不]能|できます|いただけます|から(?:承|ご|受)|最[大低短長]|目安|ください"
)
OWN_CASE = (
    Rule(
        "",
        "私 残 僕 注 荷 予 購 契 申 届 請",
        f"(?:私|僕)の(?:{_RECORDS})|(?:注文|予約|購入|契約|申し?込み?)(?:した|を|して)|届(?:か|きま|いて)|請求|残高|荷物",
    ),
    Rule("", "ポ 残 先", "ポイントは?(?:どれ|いくら|何|いくつ)|残って|届け先"),
)
HOW_TO = "方法|できますか|どうすれば|手数料"
HAPPENED = "(?:まし|でし|っ)た(?!ら)|昨日|先[日週月]"
AT_HAND = (
    "て(?:おり|い)ます|いらっしゃ|現在|ただいま|予定|見込み|残[りっ]|[今来][週月年回学]|[本明]日|済み|伺"
)
TIMELESS = "^(?:はい、|お客様、)?[^、]{1,24}(?<![でて])(?:は|なら)"
PRICE_QUESTION = "いくら|料金|値段|価格"
HOURS_QUESTION = "営業|開いて|何時(?:まで|から)|ありますか"
PURCHASE_CUES = "注 予 買 会 配"

CLAIMS = (
    Rule(
        STATUS,
        "発 配 停 凍 ロ 却 承 遅 滞 陽 陰 期 否 保",
        f"(?:お客様の|[ごお])(?:{_RECORDS}|結果)[^。]{{0,24}}?"
        f"(?:発送|配達|配送|停止|凍結|ロック|却下|否決|承認|遅延|遅れ|滞納|期限切れ|保留)"
        "(?:済み|中で|されて(?:い|お)|されました|(?:いた)?しました|して(?:い|お)|ております|と?なって)",
    ),
    Rule(STATUS, "陽 陰 審", "結果は、?(?:陽性|陰性|否決|不合格)"),
    Rule(
        BIOGRAPHY,
        "住 在 勤 通",
        f"(?<![{KANJI}{KATAKANA}])[{KANJI}{KATAKANA}]{{1,12}}"
        f"(?:[市区町村](?:に住んで(?:い?ます|る)|在住です)|(?:大学|高校|株式会社)に(?:通|勤め)っ?てい?ます)"
        f"(?!か)",
    ),
    Rule(BIOGRAPHY, "歳", "(?:私|僕|わたし)は、?(?:今年)?[0-9]{2}歳"),
)
VALUE_CUES = "円 曜 明 時 名"
DEALING_CUES = "予 注 承 様 届"
