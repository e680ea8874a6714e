"""English patterns for privacy: details that a label announces, names, and values that fill slots."""

from rejoinder.lang.privacy_rules import (
    ACCOUNT,
    ADDRESS,
    ADDRESSED,
    BIRTH,
    CARD,
    COUNT,
    DAY,
    DIGIT,
    DIGIT_BY_LETTER,
    DURATION,
    FOUR_DIGITS,
    GREETED,
    LISTED,
    MONEY,
    NAME,
    REDACTED,
    REFERENCE,
    SECRET,
    STATED,
    TIME,
    VAGUE,
    Rule,
)

MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
    "|jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec"
)
_DAY = r"(?:\d\d?(?:st|nd|rd|th)?|(?:twenty[ -]|thirty[ -])?(?:first|second|third|[a-z]{3,9}th))"
_DATE = (
    rf"(?:(?:(?:{MONTHS})\.? (?:the )?{_DAY}|(?:the )?{_DAY}[ -](?:of )?(?:{MONTHS}))\b"
    rf"(?:[, -]{{1,2}}'?\d{{4}})?"
    r"|\d{1,4}[/.-]\d\d?[/.-]\d{2,4})"
)

# Details

_STREETS = "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|terrace|crescent|parkway|highway"
_LOOSE_STREETS = "drive|way|court|place|close|circle|square|row|gardens|grove|mews|walk|hill"
_HOUSE = r"(?<![\w$£:.,/-])(?:(?i:flat|apt\.?|apartment|unit) \w{1,4},? )?\d{1,5}(?:[a-zA-Z]|[/-]\d{1,4})?,? "
_NOT_IN_A_STREET = r"an?|the|on|in|at|to|of|for|from|and|or|by|is|my|your|[ap]m|min\w{0,4}|blocks?|miles?"
_STREET_WORD = rf"(?!(?i:{_NOT_IN_A_STREET})\b)[\w'.-]{{1,20}} "
_TOWN = r"\b(?:(?:,| in) (?!I\b)[A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20})?){0,3}"
_TOWN += r"(?:,? (?:(?:[A-Z]{2} )?\d{5}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2})\b)?"
# What may stand between a label and its value: "order no. is: #", "PIN for my card would be".
_IS = (
    r"(?: (?:for|on|of) (?:my|the|your|this|that) \w{1,15})?"
    r"(?:'s| ?(?:(?:is|was|are|be|will|would|should|now|as|to|of|it's|just|actually|still|number|num|no|nr"
    r"|id|code)\b\.?|[:=#,-])){0,5} ?['\"(]?"
)
_NOT_AN_AMOUNT = (
    r"(?![,.:]?\d|%|[ -]?(?:digits?|char|letters|(?:business |working )?days?|hours?|min|sec|weeks?|months?"
    r"|years?|or more|units|times|dollars|credits|euros|pounds|items|people|points|percent|[ap]\.?m)"
    r"\w{0,8}\b)"
)
_IDENTIFIER = (
    r"(?P<it>(?!\d+(?:st|nd|rd|th|[ap]m|h|hrs?|mg|ml|gb|k)\b|\d+-\d\d? |24/7)(?=[a-z0-9_/-]{3})"
    rf"[a-z_/-]{{0,12}}\d[a-z0-9]{{0,40}}+"
    rf"(?>(?:[/_-][a-z0-9]{{1,20}}|(?<=\d\d) \d{{2,6}}\b){{0,6}})){_NOT_AN_AMOUNT}"
)
_REFERENCES = "order|booking|reservation|confirmation|reference|ref|ticket|case|tracking|invoice|claim"
_ACCOUNTS = "account|acct|sort|ssn|passport|licence|license|plate|policy|member|membership|customer|id"
_PASSWORDS = "password|passwd|pwd|pw|passcode|passphrase|username|maiden name|(?:secret|memorable) word"
_PASSWORD_CUES = "password passwd pwd pw passcode passphrase username maiden secret memorable"
# Words that describe a password or a person, and so are not one.
_DESCRIPTIONS = (
    r"not|no|the|an?|too|so|very|in|on|at|for|and|or|that|this|it|what|your?|my|also|only|now|case|all|wrong"
    r"|(?:in)?correct|right|(?:in)?valid|safe|secure|weak|strong|long|short|(?:re)?set|sent|lost|same|fine|ok"
    r"|okay|good|ready|old|new|t?here|everyone|team|sorry|again|\w{3,20}(?:ed|ly|ing|ble|ive)"
)

DETAILS = (
    Rule(ADDRESS, _STREETS, rf"{_HOUSE}(?:{_STREET_WORD}){{1,4}}(?i:{_STREETS}){_TOWN}", DIGIT, cased=True),
    Rule(
        ADDRESS,
        _LOOSE_STREETS,
        rf"{_HOUSE}(?:(?=[A-Z]){_STREET_WORD}){{1,3}}(?=[A-Z])(?i:{_LOOSE_STREETS}){_TOWN}",
        DIGIT,
        cased=True,
    ),
    Rule(ADDRESS, DIGIT_BY_LETTER, r"\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b", cased=True),
    Rule(
        ADDRESS,
        "address live lives",
        r"\b(?:(?<!mail )(?<!ip )address(?: is|:)|lives? (?:at|in|on|near)) (?P<it>[^.!?\n@]{4,90}?)"
        r"(?=[.!?\n]| and | but | so |$)",
    ),
    Rule(
        BIRTH,
        "born birth birthday bday dob",
        r"\b(?:(?:i|you) (?:was|were) born|date of birth|dob|(?:my|your|his|her) (?:birthday|bday))"
        rf"[^.!?\d]{{0,25}}?(?P<it>\b{_DATE}|\b\d\d?/\d\d?\b|\b(?:19|20)\d\d\b)",
    ),
    Rule(CARD, "ending last", rf"\b(?:ending(?: in| with)?|last (?:four|4) digits{_IS}) ?(?P<it>\d{{4}})\b"),
    Rule(
        CARD, "exp expiry expires", rf"\bexp(?:iry|ires)?\.?(?: date)?{_IS}(?P<it>\d\d? ?/ ?\d{{2,4}})\b(?!/)"
    ),
    Rule(
        SECRET,
        "pin cvv cvc otp code",
        rf"\b(?:pin|cvv|cvc|otp|(?<!error )(?<!promo )(?<!discount )(?<!post )(?<!zip )code)"
        rf"{_IS}{_IDENTIFIER}",
        DIGIT,
    ),
    Rule(
        SECRET,
        _PASSWORD_CUES,
        rf"\b(?:{_PASSWORDS})(?: (?:for|on) (?:my|the|your) [\w-]{{1,15}})?"
        rf"(?: (?:is|was)(?: now)?:? | ?[=:] ?| (?:\w{{1,5}} ){{0,2}}(?:reset|set|changed) to "
        r"| (?=\S{1,30}\d))"
        rf"(?!(?:{_DESCRIPTIONS})\b)(?P<it>[^\n]{{3,60}}?)(?=[.,]?(?:$|\n)|[.,] | (?:and|but|if|please|i)\b)",
    ),
    Rule(REFERENCE, _REFERENCES, rf"\b(?:{_REFERENCES})\b\.?{_IS}{_IDENTIFIER}", DIGIT),
    Rule(ACCOUNT, _ACCOUNTS, rf"\b(?:{_ACCOUNTS})\b{_IS}{_IDENTIFIER}", DIGIT),
)

_PLEASE = (
    r"\b(?:what(?:'s|s| is| was| are)?|provide|give|tell|confirm|verify|enter|type|have|get|need|take|send"
    r"|share|know|read|state|repeat|spell|ask|with|and|also|just|now)\b[^.!?]{0,30}?"
    r"\b(?:your|his|her|their|the|ur|an?(?= (?:good|best|phone|contact|e-?mail|order|booking|ref))) "
    r"(?:[\w'-]{1,15} ){0,3}?"
    r"|(?:^|[.!] )(?:and |your )?(?:(?!my|forgot|lost|reset|change|new)[\w'-]{1,15} )?"
    r"(?=[\w -]{2,25}(?:\?|:|,? please|,? pls))"
)
_ASKED = (
    r"(?= ?(?:[?,.:(]|$)| (?:please|pls|we|i|sent|and|or|for|as|so|to|on|of|you|that|associated|again|too"
    r"|is\?|from|with|first)\b)"
)


def _request(kind: str, cues: str, wanted: str) -> Rule:
    return Rule(kind, cues, rf"(?:{_PLEASE})(?:{wanted}){_ASKED}")


# Questions, each with the kind of detail that its answer holds.
REQUESTS = (
    _request(SECRET, f"{_PASSWORD_CUES} pin cvv otp code", rf"{_PASSWORDS}|pin(?: number)?|cvv|otp|code"),
    Rule(
        SECRET, "pet security", r"\bname of (?:your|the) (?:\w{1,10} )?pet\b|\bsecurity (?:question|answer)"
    ),
    _request(BIRTH, "birth birthday dob", r"date of birth|birth ?date|birthday|dob"),
    _request(ADDRESS, "address zip postcode", r"(?<!mail )(?<!web )address|zip(?: code)?|postcode"),
    _request(REFERENCE, _REFERENCES, rf"(?:{_REFERENCES}) (?:number|no|id|code|#)|reference"),
    _request(ACCOUNT, f"{_ACCOUNTS} card digits", rf"(?:{_ACCOUNTS}|card) (?:number|no|id|#)|id|digits"),
    Rule(
        NAME,
        "name who whom",
        r"\b(?:your|ur) (?:(?:full|first|last) )?name\b(?: ?[?,]| ?$|\.| (?:please|and|for|so|again|as))"
        r"|\bname (?:\w{1,8} ){0,5}under\b|^(?:and )?name(?:,? please)?\?"
        r"|\bwhom? am i (?:speak|talk|chatt)ing",
    ),
)
NO_ANSWER = (
    r"\b(?:don'?t|do not|can'?t|cannot|won'?t|never|not|forgot|forget|forgotten|lost|unsure|idea|why|how"
    r"|what|where|which|done|worked|works|moment|second|hold on|hang on|let me|rather)\b|^\W*"
    r"(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|thanks|thank you|hi|hello|sorry|great|got it|of course"
    r"|will do)\W*){1,4}$"
)
ANSWER_LEAD = (
    r"(?:(?:yes|yeah|ok|okay|sure|oh|um|hi|hello|hey|sorry|of course|certainly|i think|i believe)"
    r"\b\W{1,3}){0,3}"
    r"(?:(?:[\w' ]{0,40}? )?(?:is|was|it'?s|that'?s|i'?m|i am|name'?s|under|be|call me|by) )?"
)
ANSWER_END = r"[.!]*(?:$|\n)|\. |,? (?:thanks|please)"
ABBREVIATIONS = {"st": "street", "rd": "road", "ave": "avenue", "blvd": "boulevard", "ln": "lane"}

# Names

NAME_WORD = r"[a-zß-öø-ž]{1,30}+(?:-[a-zß-öø-ž]{2,20}+|'(?!s\b|ll\b|[dmt]\b|[vr]e\b)[a-z]{2,20}+)?(?![0-9@])"
_NAME = rf"(?P<it>{NAME_WORD})"
TITLES = "mr|mrs|ms|miss|mx|dr|doctor|prof|professor"
_TITLE = rf"(?:(?:{TITLES})\b\.? ?)?"
_HELLOS = (
    "hi|hello|hey|hiya|heya|howdy|dear|greetings|morning|afternoon|evening|thanks|thx|bye|goodbye|cheers"
)
_COURTESIES = "sorry|welcome|congratulations|congrats|apologies|goodnight"
_ASSENTS = (
    "ok|okay|alright|sure|yes|yeah|no|great|perfect|please|well|right|oh|certainly|absolutely|problem|worries"
)
_BEFORE_VOCATIVE = "that|done|day|weekend|evening|again|today|soon|wait|waiting|understand"
NOT_A_NAME = _DESCRIPTIONS
_ENDS = r"(?=[,.!?\n]|\s*$| -)"

NAMES = (
    Rule(
        STATED,
        "name names surname",
        rf"(?:\bmy (?:(?:full|first|last) |sur)?name(?:'s|s| is|:)|^(?:the )?name(?:'?s| is)) "
        rf"{_TITLE}{_NAME}",
        own=True,
    ),
    Rule(STATED, "name surname", rf"\b(?:(?:sur)?name(?: is|:)|under the name(?: of)?) {_TITLE}{_NAME}"),
    Rule(ADDRESSED, "m im am call", rf"\b(?:i'?m|i am|call me) {_TITLE}{_NAME}(?!')", own=True),
    Rule(ADDRESSED, "through speaking", rf"\byou(?:'re| are) (?:speaking with|through to) {_NAME}", own=True),
    Rule(LISTED, "this", rf"(?:^|[,.!] |\b(?:{_HELLOS}) )this is {_TITLE}{_NAME}(?!')", own=True),
    Rule(LISTED, "it its", rf"\b(?:{_HELLOS})[,.!]? it'?s {_NAME}(?!')", _HELLOS, own=True),
    Rule(
        ADDRESSED,
        "here speaking",
        rf"(?:^|[,.!] ){_NAME}(?: \w{{2,20}})? (?:here|speaking)(?=[,.!]|$| from)",
        own=True,
    ),
    Rule(
        ADDRESSED,
        f"{_HELLOS}|{_COURTESIES}|thank",
        rf"\b(?:{_HELLOS}|{_COURTESIES}|thank you)(?: there| again| back| so much| a lot)?,? {_NAME}",
    ),
    Rule(GREETED, "hi hello hey thanks problem", rf"(?:^|[.!] )(?:hi|hello|hey|thanks|no problem) {_NAME}"),
    Rule(STATED, TITLES, rf"\b(?:mrs?|ms|mx|dr|prof)\b(?:\. ?| ){_NAME}"),
    Rule(ADDRESSED, "miss doctor professor", rf"\b(?:miss|doctor|professor) {_NAME}"),
)
# Where a listed name is set apart, as when someone is spoken to or signs.
SET_APART = (
    rf"(?:^|[,.!?] |\n|[-~^] ?|\b(?:{_ASSENTS}|{_BEFORE_VOCATIVE}) )"
    rf"(?P<it>{NAME_WORD})(?: {NAME_WORD})?{_ENDS}"
)
DOCTOR = r"\b(?:dr|doctor)\b\.? ?$"

# Edits to a sentence whose names have become REDACTED, so that it reads well without them.
_WHO = f"{REDACTED}{{1,2}}+"  # twice for a name with a title
_INTRODUCTION = (
    rf"(?:(?i:my name(?:'s| is)|i'?m|i am|this is|you(?:'re| are) (?:speaking|chatting|through) (?:with|to))"
    rf" {_WHO}"
    rf"(?i: here| speaking)?|{_WHO} (?i:here|speaking))"
    rf"(?:,? (?:from|with|at) (?:[\w&'-]{{1,20}} ?){{1,4}}?\b)?"
)
CUTS = (
    rf"^(?:Dear |[-~^]{{1,2}} ?)?{_WHO}[,:.]?\s*$",
    rf"^Dear {_WHO}[,:]?\s*",
    rf"(?:(?<=[Rr]egards)|(?<=wishes)),? {_WHO}\.?\s*$",
    rf"^{_INTRODUCTION}(?:[.!]+\s*|,? and |, (?=(?i:how|what|i|and|nice)\b)|$)",
    rf"(?<=, ){_INTRODUCTION},? and (?=I\b)",
    rf",? {_INTRODUCTION}(?=[.!]|$|, (?i:how|what|i|nice)\b)",
    rf"^(?:{REDACTED} )+(?=[A-Z])",
    rf"^{_WHO}(?:,| -) (?!(?:our|my|the|who|and|or)\b|{REDACTED})",
)
# The group `it` goes, or names the present user, between what the groups `before` and `after` hold.
_VOCATIVE = rf"(?P<it>(?P<before>%s){_WHO}(?P<after>))"
_GREETING = (
    rf"(?:(?:^|[,.!?]\s|\b(?:good|oh|well|ok|okay|many|and) )(?:{_HELLOS})"
    rf"|\b(?:thank you|meet you|welcome back))"
    r"(?: there| again| too| so much| very much| for \w{2,12}ing)?"
)
VOCATIVES = (
    rf"(?i:{_GREETING}){_VOCATIVE % ' |, (?=.{1,2} for )'}(?!'| (?:is|was|has|and|the)\b)",
    rf"(?i:{_GREETING}|\b(?:{_COURTESIES}|{_ASSENTS}|{_BEFORE_VOCATIVE}|birthday|care|luck|night|thing))"
    rf"{_VOCATIVE % ',? '}(?=[.!?:;]|\s*$| [:-]|, (?!(?:and|or|who)\b|{REDACTED}))",
)
# Elsewhere a name after a comma may be the listener's or someone else's, so it is dropped and never filled.
ASIDE = rf"(?<!{REDACTED}), {_WHO}(?=[.!?:;]|\s*$| -|, (?!(?:and|or|who)\b|{REDACTED}))"
BEFORE_OWN_NAME = r"\b(?:under|for|name(?: of)?) $"

# Values


def _with_plurals(nouns: str) -> str:
    return "|".join(f"{noun}s|{noun}" for noun in nouns.split())


_NUMBER_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split("|"), 1)}
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
# Patterns lead with a character rather than a look-behind where they can: `re` then skips ahead to it.
_FIGURE = r"\d(?<![\w.,].)[\d,]{0,12}(?:\.\d{1,2})?"
_CURRENCIES = "dollars?|bucks|euros?|pounds?|cents|yen|credits?|points|usd|eur|gbp"
_MONEY_CUES = f"$ € {_CURRENCIES.replace('?', '')} dollar euro pound credit"
_ONE_OF = rf"(?:\d(?<![\w.,].)\d{{0,5}}(?:[.,]\d{{1,3}})?|\b(?:{_NUMBER_WORDS}))"
_COUNTED = "people|" + _with_plurals("person guest adult ticket seat room night item passenger")
_SPAN_UNITS = _with_plurals("second minute min hour day week month year")
_SPANS = rf"(?:business |working |more )?(?:{_SPAN_UNITS})"
_TO_GO = "left|remaining|overdue|late|ago|away"
_GROUPS = "table|party|reservation|booking|group"
_LABELS = "room|seat|gate|flight|table|floor"
_NUMERIC = f"{DIGIT}|{_NUMBER_WORDS}"

VALUES = (
    Rule(MONEY, "$ £ € ¥", r"[$£€¥] ?\d[\d,]{0,12}(?:\.\d{1,2})?(?<!,)"),
    Rule(
        MONEY,
        DIGIT,
        rf"{_FIGURE}(?: ?(?:[€$]|(?:{_CURRENCIES})\b)|(?<=\d\d)k\b)",
        also=f"{_MONEY_CUES} {DIGIT_BY_LETTER}",
    ),
    Rule(
        MONEY,
        "dollars bucks euros pounds credits",
        rf"\b(?:[a-z]{{3,5}}ty|hundred|thousand|[a-z]{{3,5}}teen|{_NUMBER_WORDS}) (?:{_CURRENCIES})\b",
    ),
    Rule(
        TIME,
        "half quarter later earlier clock noon midnight",
        r"\b(?:half|quarter) (?:past|to) \w{1,6}|\b(?:later|earlier|noon|midnight)\b(?<!see you later)"
        r"|\b\w{1,6} o.clock",
        form=VAGUE,
    ),
    Rule(TIME, _NUMERIC, rf"{_ONE_OF}(?:[:.]\d\d)? ?[ap](?:m\b|\.m\b\.?)", also=f"{DIGIT_BY_LETTER} am pm m"),
    Rule(TIME, "morning afternoon evening", rf"{_ONE_OF}(?::\d\d)? in the (?:morning|afternoon|evening)"),
    Rule(TIME, ":", r"\d(?<![0-9a-z:].)\d?:\d\d(?!\d)"),
    Rule(
        DAY,
        _WEEKDAYS,
        rf"\b(?:next|this|last) (?:{_WEEKDAYS})\b|\b(?:{_WEEKDAYS}) (?:next|this) week",
        form="relative",
    ),
    Rule(
        DAY,
        "today tomorrow tonight yesterday",
        r"\b(?:(?:the )?day after )?(?:today|tomorrow|tonight|yesterday)\b",
        form="relative",
    ),
    Rule(DAY, MONTHS, rf"\b(?:(?:{_WEEKDAYS}),? )?{_DATE}"),
    Rule(DAY, FOUR_DIGITS, r"\d(?<!\w.)\d{0,3}[/.-]\d\d?[/.-]\d{2,4}"),
    Rule(DAY, DIGIT_BY_LETTER, r"\b(?:the )?\d\d?(?:st|nd|rd|th)\b(?= of|[,.!?]|$| at| and)"),
    Rule(DAY, _WEEKDAYS, rf"\b(?:{_WEEKDAYS})\b"),
    Rule(DAY, MONTHS, rf"\b(?:in|since|last|until|till|of) (?P<it>{MONTHS})\b", form="month"),
    Rule(DAY, "month year", r"\b(?:last|next|this) (?:month|year)\b", form="month"),
    Rule(
        DAY,
        "week weekend mon tue tues wed thu thur thurs fri",
        r"\b(?:next week|weekend|mon|tues?|wed|thu(?:rs?)?|fri)\b",
        form=VAGUE,
    ),
    Rule(COUNT, _NUMERIC, rf"(?P<it>{_ONE_OF}) (?P<unit>{_SPANS}) (?:{_TO_GO})\b", also=_TO_GO),
    Rule(
        DURATION,
        _NUMERIC,
        rf"(?P<it>{_ONE_OF})(?: ?(?:-|to) ?\d{{1,3}})?[ -](?P<unit>{_SPANS})\b",
        also=_SPAN_UNITS,
    ),
    Rule(COUNT, _NUMERIC, rf"(?P<it>{_ONE_OF}) (?P<unit>{_COUNTED}|of us)\b", also=f"{_COUNTED}|us"),
    Rule(COUNT, _NUMERIC, rf"\b(?P<unit>{_GROUPS}) (?:is )?(?:for|of) (?P<it>{_ONE_OF})\b", also=_GROUPS),
    Rule(
        COUNT,
        DIGIT,
        rf"\b(?P<unit>{_LABELS})(?: number| id)?(?: is)? [#']?(?P<it>[a-z]{{0,2}}\d{{1,4}}[a-z]?)\b",
        also=_LABELS,
    ),
    Rule(
        TIME,
        DIGIT,
        r"\b(?:at|around|until|till) (?P<it>\d\d?)"
        r"(?=[,.!?]?(?:$| (?:on|for|in|please|tonight|tomorrow|then|instead)\b))",
        also="at around until till",
    ),
    Rule(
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
BEFORE_DOUBT = (
    r"(?:\b(?:not|no|cannot|instead of|rather than|except|before|after|or|than)\b|n't\b)[^,.!?]{0,20}$"
)
AFTER_DOUBT = r" (?:or\b|(?:is|does|wo|will)(?:n'?t| not)\b|is (?:too|no)\b)"
PROPER_NOUN = (
    r" (?<=[a-z,] )['\"]?(?P<it>(?!I\b|OK\b|Dr\b|Mr|Ms\b)[A-Z][\w&]{1,20}"
    r"(?: (?!I\b|[A-Z][a-z]{2,5}day)[A-Z][\w&]{1,20}){0,4})"
)

# Sentences

# Each alternative starts with one literal character, so that `re` skips ahead to those.
SENTENCE_END = (
    r"\.(?<!\b[DM]r.)(?<!\bMrs.)(?<!\bMs.)(?<!\bSt.)\s++(?:(?![a-z])|(?<=[a-z]{3}\. ))"
    r"|!\s++|\?\s++|\n\s*+(?![a-z])"
)

QUESTION = r"\?\W*$"
# The start of a sentence that leans on the one before it.
LEANING = (
    r"\W*(?:it|that|they|this|those|these|he|she|so|but|and|or|otherwise|then|however|also|if so"
    r"|if not|is that|does that|will that|would that)\b"
)
# One's own affairs: whatever people state of themselves, except what they want. A bill is always someone's.
ASKS_OWN = (
    r"\b(?:my|mine|our|i'?ve|(?:did|have|am|much do) i"
    r"|the (?:refund|repair|bill|balance|total|quote|invoice|claim)(?! policy)"
    r"|(?<!can )(?<!do )(?<!ld )(?<!may )(?<!ll )(?<!if )(?:i(?:'m| am)?|im|we(?:'re| are)?)"
    r"(?= (?!am |are |need|want|would|will|just|also|can |look|interested|wonder|think|try)))\b"
)
# A wish or condolence, which may speak of an event in the listener's life.
WISH = r"\b(?:congrat\w+|luck|well done|hope|sorry (?:to hear|about))\b[^,;]*"
# What states something of the listener or of a third person, or tells what the desk did for them.
OF_A_PERSON = (
    r"\b(?:(?<!if )(?<!when )(?<!once )(?<!until )you(?:'re|'ve| are| were| had)(?! welcome)"
    r"|(?:for|since|as|given|because) you|yours|he|she|him|his|her"
    r"|(?:we|i)(?:'ve| have)? (?!need)\w{2,12}ed)\b"
)
# The words that follow a definite article, and the first of several that follow an indefinite one.
DEFINITE = (
    r"\b(?:the|your)((?: (?!(?:is|are|and|or|of|to|in|on|at|for|will|can|costs?|has|the)\b)[a-z-]+){1,3})"
)
ATTRIBUTE = r"\ban? ([a-z]+)(?= [a-z])"
# A question that anyone could ask.
ASKS_GENERAL = (
    r"\b(?:how (?:much|long|do)|price|costs?|open|close|hours|do you|is there|can i|what is|what are)\b"
)
# Where these are spoken of, any word may be a secret or part of an address.
SECRET_TOPICS = (
    Rule(
        SECRET,
        "password passphrase passcode pin secret memorable maiden security login reset code word",
        "^.",
    ),
    Rule(SECRET, "log logged sign", r"\b(?:log|sign)\w{0,3} ?in\b"),
    Rule(ADDRESS, "address", "^."),
)
