"""English values, and the wording that makes them one customer's instead of everyone's."""

from rejoinder.privacy.en.details import DATE, MONTHS
from rejoinder.privacy.evidence import CERTAIN, ECHOING, LIKELY, QUOTE
from rejoinder.privacy.patterns import BIOGRAPHY, CASE_NEWS, DIGIT, DIGIT_BY_LETTER, FOUR_DIGITS, STATUS, Rule
from rejoinder.privacy.values import COUNT, DAY, DURATION, MONEY, TIME, VAGUE, ValueRule


def _with_plurals(nouns: str) -> str:
    return "|".join(f"{noun}s|{noun}" for noun in nouns.split())


_NUMBER_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split("|"), 1)}
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
# Patterns lead with a character rather than a look-behind where they can: `re` then skips ahead to it.
_FIGURE = r"\d(?<![\w.,].)[\d,]{0,12}(?:\.\d{1,2})?"
_CURRENCIES = "dollars?|bucks|euros?|pounds?|cents|yen|credits?|points|usd|eur|gbp"
MONEY_CUES = f"$ € {_CURRENCIES.replace('?', '')} dollar euro pound credit"
_ONE_OF = rf"(?:\d(?<![\w.,].)\d{{0,5}}(?:[.,]\d{{1,3}})?|\b(?:{_NUMBER_WORDS}))"
_COUNTED = "people|" + _with_plurals("person guest adult ticket seat room night item passenger")
_SPAN_UNITS = _with_plurals("second minute min hour day week month year")
_MEASURES = _with_plurals("block mile kilometer kilometre km meter metre inch digit character")
_SPANS = rf"(?:business |working |more )?(?:{_SPAN_UNITS})"
_TO_GO = "left|remaining|overdue|late|ago|away"
_GROUPS = "table|party|reservation|booking|group"
_LABELS = "room|seat|gate|flight|table|floor"
_NUMERIC = f"{DIGIT}|{_NUMBER_WORDS}"

VALUES = (
    ValueRule(MONEY, "$ £ € ¥", r"[$£€¥] ?\d[\d,]{0,12}(?:\.\d{1,2})?(?<!,)"),
    ValueRule(
        MONEY,
        DIGIT,
        rf"{_FIGURE}(?: ?(?:[€$]|(?:{_CURRENCIES})\b)|(?<=\d\d)k\b)",
        also=f"{MONEY_CUES} {DIGIT_BY_LETTER}",
    ),
    ValueRule(
        MONEY,
        "dollars bucks euros pounds credits",
        rf"\b(?:[a-z]{{3,5}}ty|hundred|thousand|[a-z]{{3,5}}teen|{_NUMBER_WORDS}) (?:{_CURRENCIES})\b",
    ),
    ValueRule(
        TIME,
        "half quarter later earlier clock noon midnight",
        r"\b(?:half|quarter) (?:past|to) \w{1,6}|\b(?:later|earlier|noon|midnight)\b(?<!see you later)"
        r"|\b\w{1,6} o.clock",
        form=VAGUE,
    ),
    ValueRule(
        TIME, _NUMERIC, rf"{_ONE_OF}(?:[:.]\d\d)? ?[ap](?:m\b|\.m\b\.?)", also=f"{DIGIT_BY_LETTER} am pm m"
    ),
    ValueRule(
        TIME, "morning afternoon evening", rf"{_ONE_OF}(?::\d\d)? in the (?:morning|afternoon|evening)"
    ),
    ValueRule(TIME, ":", r"\d(?<![0-9a-z:].)\d?:\d\d(?!\d)"),
    ValueRule(
        DAY,
        _WEEKDAYS,
        rf"\b(?:next|this|last) (?:{_WEEKDAYS})\b|\b(?:{_WEEKDAYS}) (?:next|this) week",
        form="relative",
    ),
    ValueRule(
        DAY,
        "today tomorrow tonight yesterday",
        r"\b(?:(?:the )?day after )?(?:today|tomorrow|tonight|yesterday)\b",
        form="relative",
    ),
    ValueRule(DAY, MONTHS, rf"\b(?:(?:{_WEEKDAYS}),? )?{DATE}"),
    ValueRule(DAY, FOUR_DIGITS, r"\d(?<!\w.)\d{0,3}[/.-]\d\d?[/.-]\d{2,4}"),
    ValueRule(DAY, DIGIT_BY_LETTER, r"\b(?:the )?\d\d?(?:st|nd|rd|th)\b(?= of|[,.!?]|$| at| and)"),
    ValueRule(DAY, _WEEKDAYS, rf"\b(?:{_WEEKDAYS})\b"),
    ValueRule(DAY, MONTHS, rf"\b(?:in|since|last|until|till|of) (?P<it>{MONTHS})\b", form="month"),
    ValueRule(
        DAY,
        "week weekend mon tue tues wed thu thur thurs fri",
        r"\b(?:next week|weekend|mon|tues?|wed|thu(?:rs?)?|fri)\b",
        form=VAGUE,
    ),
    ValueRule(COUNT, _NUMERIC, rf"(?P<it>{_ONE_OF}) (?P<unit>{_SPANS}) (?:{_TO_GO})\b", also=_TO_GO),
    ValueRule(
        DURATION,
        _NUMERIC,
        rf"(?P<it>{_ONE_OF})(?: ?(?:-|to) ?\d{{1,3}})?[ -](?P<unit>{_SPANS})\b",
        also=_SPAN_UNITS,
    ),
    ValueRule(
        DURATION, DIGIT, rf"(?P<it>{_ONE_OF})[ -](?:[a-z]{{3,12}} )?(?P<unit>{_MEASURES})\b", also=_MEASURES
    ),
    ValueRule(COUNT, _NUMERIC, rf"(?P<it>{_ONE_OF}) (?P<unit>{_COUNTED}|of us)\b", also=f"{_COUNTED}|us"),
    ValueRule(
        COUNT, _NUMERIC, rf"\b(?P<unit>{_GROUPS}) (?:is )?(?:for|of) (?P<it>{_ONE_OF})\b", also=_GROUPS
    ),
    ValueRule(
        COUNT,
        DIGIT,
        rf"\b(?P<unit>{_LABELS})(?: number| id)?(?: is)? [#']?(?P<it>[a-z]{{0,2}}\d{{1,4}}[a-z]?)\b",
        also=_LABELS,
    ),
    ValueRule(
        TIME,
        DIGIT,
        r"\b(?:at|around|until|till) (?P<it>\d\d?)"
        r"(?=[,.!?]?(?:$| (?:on|for|in|please|tonight|tomorrow|then|instead)\b))",
        also="at around until till",
    ),
    ValueRule(
        COUNT,
        DIGIT,
        r"(?P<it>\d(?<![\w.,/#-].)(?!(?<=2)4/7)[\d,]{0,12}(?:\.\d{1,3})?)(?<!,)(?:[gm]b|[km]g|ml|st"
        r"|nd|rd|th)?\b(?!'s)"
        r"(?=(?: (?P<unit>[a-z]{3,15}))?)",
    ),
)
# A count's role is its unit, or the role given here.
ROLES = dict.fromkeys(f"{_with_plurals('person guest adult')}|of us|{_GROUPS}".split("|"), "people") | {
    plural[:-1]: plural for plural in ("tickets", "nights", "items", "passengers", "days", "hours")
}
ASKS_COUNT = (
    r"\b(?:how many|number of) (?P<unit>[a-z]{3,15})|\b(?:what|which|your) (?P<label>room|seat|flight)\b"
)
ASKS_TIME = r"\bwhat time\b"
ASKS_END = r"\b(?:end|ends|finish|wrap up|until|check(?:ing)?[ -]?out|return|returning|leaving|drop)\b"
BEFORE_END = (
    r"(?:\b(?:until|till|through|end(?:s|ing)?(?: at| on)?|out on|return(?:ing)?(?: on)?) "
    r"|(?:\d|[ap]\.?m\.?|day|th) ?(?:-|to) ?)$"
)
DOUBT_CUES = "not no cannot instead rather except before after or than t"
BEFORE_DOUBT = (
    r"(?:\b(?:not|no|cannot|instead of|rather than|except|before|after|or|than)\b|n't\b)[^,.!?]{0,20}$"
)
AFTER_DOUBT = r" (?:or\b|(?:is|does|wo|will)(?:n'?t| not)\b|is (?:too|no)\b)"
SENTENCE_END = (
    r"\.(?<!\b[DM]r.)(?<!\bMrs.)(?<!\bMs.)(?<!\bSt.)\s++(?:(?![a-z])|(?<=[a-z]{3}\. ))|[!?]\s++|\n(?! ?[a-z])"
)

_RECORDS = (
    "order|refund|booking|reservation|appointment|table|flight|ride|trip|parcel|package|delivery|shipment"
    "|ticket|tickets|payment|transfer|deposit|bill|invoice|balance|total|account|subscription|plan"
    "|contract|policy|claim|loan|mortgage|card|room|seat|party|meeting|viewing|rental|stay|driver|cab|taxi"
    "|car|prescription|results|result|score|salary|rent|limit|credit|quote|premium|application|case"
    "|request|replacement|return|repair|item|items|membership|renewal|trial|installation|visit|technician"
    "|engineer|usage|reading|charge|fare|alarm|interview|test|warranty|purchase|transaction|statement"
    "|points|rsvp|session|lesson|slot|pickup|withdrawal|dose|acct|meter|number"
)
_THE_ONE = (
    "ride|cab|taxi|driver|courier|parcel|refund|balance|payment|transfer|reservation|booking|appointment"
    "|charge|technician|engineer"
)
_SUMS = "balance|total|bill|salary|score|usage|quote|fare"
_DONE = (
    "booked|reserved|scheduled|rescheduled|moved|changed|refunded|credited|charged|billed|debited"
    "|transferred|sent|issued|added|applied|cancelled|canceled|waived|paid|ordered|spent|used|earned|set"
    "|put|placed|received|updated|extended|shipped|processed|deducted|upgraded|made|bought|purchased"
    "|requested|joined|signed"
)
_PAST = (
    r"[a-z]{2,12}(?<!e)ed|paid|sent|got|went|came|left|lost|found|took|made|put|ran|bought|spent|gave|had"
    "|forgot"
)
_YOUR = rf"\b(?:your|ur|my) (?:[\w'-]{{1,15}} ){{0,3}}?(?:{_RECORDS})\b"
_BOOKING = (
    "book|booked|booking|reserve|reserved|reservation|appointment|schedule|scheduled|confirm|confirmed"
    "|confirming|available|availability|accommodate|table|transfer|tickets|flight|ride|submitted|viewing"
)

SENTENCES = (
    Rule(
        CERTAIN,
        _SUMS,
        rf"\b(?:your|ur|my) (?:[\w'-]{{1,15}} ){{0,3}}?(?:{_SUMS})\b(?! (?:can|may|must|should))",
        also="your ur my",
    ),
    Rule(
        CERTAIN,
        _RECORDS,
        rf"{_YOUR}(?: of\b|(?: \S{{1,20}}){{0,8}}? (?:was|were|has been|have been|came|went|expired|arrived"
        rf"|shipped)\b)",
        also="your ur my",
    ),
    Rule(
        CERTAIN,
        _DONE,
        rf"\b(?:i|you|we(?='ve| have)|we(?= (?:refunded|charged|credited|received|sent|shipped)))"
        rf"(?:'ve|'re| have| had| was| were| got| are| am|'m)?"
        rf"(?: (?:just|now|already|also|successfully|been|last|all|only|gone ahead and)){{0,3}} (?:{_DONE})"
        rf"\b",
        also="i you we",
    ),
    Rule(
        CERTAIN,
        "found",
        rf"\bi(?:'ve| have)? found\b.{{0,150}} for (?:[$£€]\d|\d{{1,6}} (?:{_CURRENCIES}))",
        also=DIGIT,
    ),
    Rule(
        LIKELY,
        "want like need requested",
        r"(?<!would )(?<!do )\byou(?:'d like| would like| want| need)\b",
        also="you",
    ),
    Rule(
        CERTAIN,
        "owe owes outstanding overdue owed",
        r"\b(?:(?:you|i) (?:\w{3,9} )?owe|outstanding|overdue|amount owed)\b",
    ),
    Rule(
        CERTAIN,
        "total",
        r"\b(?:the|new|grand) total(?: \w{3,8}){0,3} (?:is|comes|came|will|would|of)\b|\btotal:|\bin total\b",
    ),
    Rule(
        CERTAIN,
        "see shows show",
        r"\b(?:i (?:can )?see (?:a|an|\d{1,4}|that your?|your?|\w{1,5} charges)|(?:records?|system|account)"
        r" shows?)"
        r"\b",
    ),
    Rule(LIKELY, "you", r"(?:^|[,.!] )you (?:got|won|lost|took|(?!need)\w{2,12}ed)\b"),
    Rule(LIKELY, _RECORDS, _YOUR, also="your ur my"),
    Rule(
        LIKELY,
        "your",
        r"\byour (?:\w{2,15} ){1,2}(?:(?:is|are) \w{2,12}ing|has used|was|were|shows|showed)\b",
    ),
    Rule(
        LIKELY,
        "you",
        r"\byou(?:'ve| have| still have| currently have| now have|'re| are|'ll be| will be)\b"
        r"(?! (?:to|welcome|able|looking))|\b(?:got|have|see|put|pick|expect) you\b",
    ),
    Rule(
        LIKELY,
        _THE_ONE,
        rf"\bthe (?:\w{{3,12}} )?(?:{_THE_ONE}) (?:\S{{1,15}} ){{0,3}}?(?:is|was|will|has|of|went)\b",
    ),
    Rule(
        LIKELY,
        "confirm confirming confirmed booked reserved refunded",
        r"\b(?:please confirm|confirming|confirmed|booked|reserved|refunded)\b",
    ),
    Rule(
        QUOTE,
        "that thats comes",
        r"\b(?:that(?:'?s|'ll be| is| will be| would be)|comes to) (?:\w{2,8} )?(?:[$£€¥]|\d)",
        also=DIGIT,
    ),
    Rule(
        ECHOING,
        f"{_BOOKING}|you|your|works|ok|okay|great|perfect|got|noted|alright|so|it",
        rf"\b(?:{_BOOKING}|you|your|works|got it|correct|noted|it is(?![\w ]))\b|(?:^|[.!?] )"
        rf"(?:ok|okay|great|perfect|alright|so)\b",
    ),
)
CONDITIONAL = r"^\W*(?:\w{2,8}, )?(?:if|when|once|whenever|unless|in case|as long as|to \w{2,12} your)\b"
NO_STATEMENT = r"\?|\b(?:i|me|my|please|pls|thanks?|sorry|confirm\w{0,5})\b"
SOMEONE = r"\b(?:i|we|you|yours?|he|she|his|her)\b"
HABITUAL = (
    r"\b(?:usually|typically|normally|generally|always|will never|was designed|was once"
    r"|(?:each|every) (?:day|week|month|year))\b"
)
GENERAL = (
    r"\b(?:within|up to|at least|minimum|maximum|every|each|per|any ?time|you(?:'ll| will)? need"
    r"|you (?:can|may|must|could)"
    r"|(?:can|may|must) be(?! with| there)|will take|if|unless"
    r"|free (?:for|of|on)|(?:for|is|are) free|open|opens|closed?|closes"
    r"|hours are|we(?:'re| are| offer| accept| deliver| ship| charge| serve)|includes?|comes with|covered"
    r"|costs|starts? (?:at|from)|(?:^|(?<=all )|(?<=for )|(?<=on )|(?<=, ))"
    r"(?:orders|refunds|returns|bookings|payments|deliveries|customers|members)|a (?:month|year|night|day)"
    r"|you get|of the month|when you|(?:business|working) day|ready from|policy is|first \w{3,9} is)\b|"
    r"(?:over|under|above|below|more than|less than) [$£€\d]|\d ?%|(?:^\W*|, )(?:please |just |then )?"
    r"(?:go|click|press|hold|tap|open|enter|call|check|allow|use|restart|keep|bring|return|select|track|text"
    r"|dial|try|wait|update|install|connect|set|type|visit|follow|take|turn|walk|drive|head|continue|enjoy)\b"
)
_DEALT = "owe|paid|charged|ordered|booked"
OWN_CASE = (
    Rule("", "balance owe left", r"\b(?:balance(?! bikes?\b| transfers?\b)|owe|left to pay)\b"),
    Rule("", "was where", rf"\b(?:was|where(?:'s| is)) the (?:{_RECORDS})\b", also=_RECORDS),
    Rule("", "my", rf"my(?<!\w..) (?:[\w'-]{{1,15}} ){{0,3}}?(?:{_RECORDS})\b", also=_RECORDS),
    Rule("", _DEALT, rf"\bi(?: \w{{3,5}})? (?:{_DEALT})\b", also="i"),
    Rule(
        "",
        "like want need get have book order",
        r"i(?<!\w.)(?:'d like| would like| want| need| get| have| book| order)"
        r"(?: to (?:book|reserve|order|get))? "
        rf"(?:\d|(?:{_NUMBER_WORDS})\b|an? (?:\w{{3,9}} )?(?:{_RECORDS})\b)",
        also="i",
    ),
)
HOW_TO = (
    r"^\W*(?:\w{2,8}[,!] )?(?:(?:how|where) (?:do|can|would)|can|could|may|do|what if) i "
    r"(?!get a|book|order|reserve|have a)"
)
# A rule is told in the simple present, of things in general. These tell of one occasion or one person.
HAPPENED = (
    r"\b(?:was|were|been|had|yesterday|ago|he|she|him|his|her"
    r"|ha(?:s|ve) (?:come|gone|run|\w{2,8}(?:[ew]n|ed)))\b"
    rf"|^(?:(?!\b(?:is|are|be|get)\b).)*?\b(?:{_PAST})"
    r"(?:\W*$| [$£€\d]| (?:an?|the|it|them|you|me|our|in|on|at|to|for|by|from|back|out|with)\b)"
)
AT_HAND = (
    r"\b(?:will|won't|hasn't|should (?:be|\w{3,9} by)|would be|tomorrow|tonight|today|now|still|since"
    r"|due|left|to go|away|eta|ready|overdue|overdrawn|remaining|with you|(?:this|next|last) \w{3,9}"
    r"|(?:is|are) \w{2,12}ing (?:to|at|on|for|from)|(?:set|booked|scheduled|planned) for)\b|'ll\b"
)
_OF_THE_BUSINESS = (
    "fee|price|rate|limit|plan|tier|model|version|sale|(?:the|our) (?:store|shop|office)"
    "|cutoff|deadline|error"
)
TIMELESS = (
    rf"(?i:.{{0,40}}?\b(?:{_OF_THE_BUSINESS})\b"
    r"|\W*+(?:[\w ]{2,10}[,!] )?+(?![$£€\d]|(?:it|that|there|they|this|i|you|your|we have|looks|seems)\b)"
    r"(?:(?:we|our|all|most|please)\b"
    r"|[a-z]{4,12}(?<!ed) (?:it|us|your) "  # an instruction
    r"|(?:[a-z-]{2,15} )?[a-z]{2,15}s [a-z]|an? .{2,40}? [a-z]{3,12}s "  # "New cards arrive", "A cut costs"
    r"|(?!the (?-i:[a-z])).{2,60}? (?:is|are|has|have|can|must|should)\b"
    r"|.{0,60}?\b(?:takes|runs|needs|starts|lasts|gives|requires|holds|supports|means|weighs|charge is)\b))"
)
PRICE_QUESTION = r"\bhow much\b(?! (?:was|did|have)\b)|\b(?:price|cost|costs)\b"
HOURS_QUESTION = r"\b(?:open|close|hours|price|fee|policy|do you|is there|are there)\b"
PURCHASE_CUES = "my book order ride taxi cab reserve deliver send buy take total owe bill checkout ll"
PROPER_NOUN = (
    r" (?<=[a-z,] )['\"]?(?P<it>(?!I\b|OK\b|Dr\b|Mr|Ms\b)[A-Z][\w&]{1,20}"
    r"(?: (?!I\b|[A-Z][a-z]{2,5}day)[A-Z][\w&]{1,20}){0,4})"
)
BEFORE_PLACE = r"\b(?:at|in|to|from|with|near)(?: the)? ['\"]?$"

_STATES = (
    "shipped|dispatched|delivered|delayed|lost|stuck|held|locked|suspended|frozen|blocked|banned|flagged"
    "|declined|denied|rejected|approved|overdue|overdrawn|expired|pending|unpaid|positive|negative|normal"
    "|abnormal|lapsed|bounced|terminated|backordered|compromised|deactivated|disabled"
)
_STATE_CUES = f"{_STATES} arrears transit review hold customs depot delivery due left"
_STATE = (
    rf"{_STATES}|in arrears|in transit|under review|on hold|at customs|at (?:the|our) (?:\w{{3,9}} )?depot"
    "|out for delivery|past due|left (?:our|the)"
)
_LINKING = (
    r"(?:(?:'s| is| are| was| were| has| have| had| got| been| being| still| currently| now| already| just"
    r"| came back| temporarily| unfortunately)\b){1,4}"
)
_NOT_A_RULE = r"\b(?![^.!?]{0,40}\b(?:within|if|when|once|unless|automatically|by default|attempts)\b)"
CLAIMS = (
    Rule(
        STATUS,
        _STATE_CUES,
        rf"(?:{_YOUR}|\b(?:order|parcel|claim|account) \S{{0,3}}\d\S{{2,20}})"
        rf"(?: (?:for|of|to|from|ending|#?\w{{0,4}}\d)\S{{0,20}}(?: \S{{1,20}}){{0,3}}?)?{_LINKING} "
        rf"(?:{_STATE}){_NOT_A_RULE}",
    ),
    Rule(
        STATUS,
        "tested diagnosed prescribed",
        r"\b(?:you|i)(?:'ve| have| were| was| been)* (?:tested (?:positive|negative)|diagnosed with"
        r"|prescribed)\b",
    ),
    Rule(
        STATUS,
        "plan tier",
        r"\byou(?:'re| are) (?:currently |still )?on (?:the|our) (?:\w{2,12} ){1,2}(?:plan|tier)\b",
        also="you",
    ),
    Rule(
        BIOGRAPHY,
        "live from work study school attend grew born",
        r"[Ii](?<!\w.)(?:(?: (?:currently|actually|also))? (?:live (?:in|near)|work (?:at|for)|study at"
        r"|go to school (?:at|in)|attend|grew up in|was born in)|(?:'?m| am) (?:originally )?from) "
        r"(?:the )?[A-Z]\w",
        also="i im",
        cased=True,
    ),
    Rule(
        BIOGRAPHY,
        "m im am re are",
        r"\b(?:i'?m|i am|you're|you are) (?:only |now )?[1-9]\d"
        r"(?: years? old|(?=[,.!]?(?: and| now|$)|[,.!] ))",
        also=DIGIT,
    ),
    Rule(CASE_NEWS, "he she", r"he\b(?:(?<=^he)|(?<=^she)|(?<=[.!,] he)|(?<=[.!,] she))(?![^.!]{0,200}\?)"),
    Rule(
        CASE_NEWS,
        _STATE_CUES,
        rf"\b(?:it|the (?:\w{{3,12}} )?(?:{_RECORDS}))(?:{_LINKING})? (?:{_STATE}){_NOT_A_RULE}",
    ),
)
# A question that an agent answers by looking the customer up, and the start of such an answer.
ASKS_STATE = (
    r"(?:^|[.,!?] )(?:(?:was|were|has|have|did) my |(?:is|are) my (?:\w{2,12} ){1,3}"
    r"(?:ready|done|finished|fixed|in|back|here|there|approved|on its way)(?: yet)?\?)"
)
TELLS_STATE = r"\W*(?:yes|yep|yeah|no(?! problem| worries)|nope|not yet|it|they)\b"
VALUE_CUES = (
    f"{DIGIT}|{_WEEKDAYS}|{MONTHS.replace('may|', '')} tomorrow tonight yesterday dollars pounds euros"
)
DEALING_CUES = (
    f"{_BOOKING} order refund payment parcel package delivery account appt"
    " prescription hotel room party meeting"
)
