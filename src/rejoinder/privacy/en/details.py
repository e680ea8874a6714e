"""Sensitive details that English words announce, and the questions that ask for them."""

from rejoinder.privacy.patterns import (
    ACCOUNT,
    ADDRESS,
    BIRTH,
    CARD,
    DIGIT,
    EMAIL,
    FOUR_DIGITS,
    FREE_SECRET,
    NAME,
    PHONE,
    REFERENCE,
    SECRET,
    Rule,
    words,
)

MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
    "|jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec"
)
_DAY = r"(?:\d\d?(?:st|nd|rd|th)?|(?:twenty[ -]|thirty[ -])?(?:first|second|third|[a-z]{3,9}th))"
DATE = (
    rf"(?:(?:(?:{MONTHS})\.? (?:the )?{_DAY}|(?:the )?{_DAY}[ -](?:of )?(?:{MONTHS}))\b"
    rf"(?:[, -]{{1,2}}'?\d{{4}})?"
    r"|\d{1,4}[/.-]\d\d?[/.-]\d{2,4})"
)
_DIGIT_WORDS = "zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple"
_SPOKEN_DIGITS = rf"(?:(?:{_DIGIT_WORDS})(?: hundred)?[ ,-]{{1,2}}){{%d,}}(?:{_DIGIT_WORDS})\b"

STREETS = "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|highway|hwy"
_LOOSE_STREETS = (
    "drive|dr|way|court|ct|place|pl|close|circle|square|row|gardens|grove|mews|trail|plaza|walk|loop|hill"
    "|broadway"
)
_NOT_IN_STREET_NAMES = (
    "a|an|the|on|in|at|to|of|for|from|and|or|by|is|are|my|your|our|this|that|down|up|off|per|am|pm|more|other"
    "|minutes?|mins?|hours?|days?|years?|blocks?|miles?|km|stars?|people|times|wheel|gb|tb|hard|flash|usb"
)
_HOUSE = (
    r"(?<![\w$£:.,/-])(?:(?i:flat|apt\.?|apartment|unit|suite) \w{1,4},? )?\d{1,5}"
    r"(?:[a-zA-Z]|[/-]\d{1,4})?,? "
)
_STREET_WORD = rf"(?!(?i:{_NOT_IN_STREET_NAMES})\b)[\w'.-]{{1,20}} "
_REST_OF_ADDRESS = (
    r"\b(?: [NS][EW]\b)?(?:\.?,? (?i:#|apt\.? ?|apartment |suite |unit |flat )#?\w{1,5})?"
    r"(?:(?:,| in) (?!I\b)[A-Z][a-zA-Z]{1,20}(?: [A-Z][a-z]{1,20})?){0,3}"
    r"(?:,? (?:[A-Z]{2} )?\d{5}(?:-\d{4})?\b|,? (?i:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})\b)?"
)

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
_REFERENCES = (
    "order|booking|reservation|confirmation|reference|ref|ticket|case|tracking|invoice|claim|transaction"
    "|receipt|rma|shipment|parcel|complaint|pnr|voucher|serial|prescription|application"
)
_ACCOUNTS = (
    "account|acct|iban|routing|sort|ssn|social|passport|licen[cs]e|plate|policy|member|membership|customer"
    "|patient|student|employee|id|tax|insurance|nhs|medicare|loyalty|vin|imei"
)
_ACCOUNT_CUES = _ACCOUNTS.replace("licen[cs]e", "licence license")
_PUBLIC_CODES = (
    "zip post postal error status fault exit promo coupon discount offer product area country sort"
)
_PRIVATE_CODE = "".join(f"(?<!{word} )" for word in _PUBLIC_CODES.split()) + "code"
_PROMOTION = r"(?: is|:)? [a-z]{3,12}(?:\d\d?|20\d\d)\b"  # SAVE20
_PASSWORDS = "password|passwd|pwd|pw|pass|passcode|passphrase|secret|token|key|username|login|userid"
# Words that describe a password or a name, and so are not one.
DESCRIPTIONS = (
    r"not|no|the|a|an|too|so|very|being|in|on|at|for|and|or|that|this|it|what|your|my|you|also|only|now"
    r"|case|all|wrong|correct|incorrect|right|invalid|valid|safe|secure|weak|strong|long|short|reset|set"
    r"|sent|lost|stolen|forgotten|blank|empty|missing|optional|mandatory|necessary|private|confidential"
    r"|different|same|fine|ok|okay|good|ready|active|old|new|unique|hidden|shown|visible|broken|gone|there"
    r"|here|important|yours|mine|unknown|continue|proceed|login|log|sign|us|me|anyone|one|something|simple"
    r"|easy|free|\w{3,20}(?:ed|ly|ing|ble|ive)"
)

RULES = (
    Rule(
        ADDRESS,
        STREETS,
        rf"{_HOUSE}(?:{_STREET_WORD}){{1,4}}(?i:{STREETS}){_REST_OF_ADDRESS}",
        also=DIGIT,
        cased=True,
    ),
    Rule(
        ADDRESS,
        _LOOSE_STREETS,
        rf"{_HOUSE}(?:(?:(?=[A-Z\d]){_STREET_WORD}){{1,3}}(?=[A-Z])(?i:{_LOOSE_STREETS})"
        rf"|Broadway){_REST_OF_ADDRESS}",
        also=DIGIT,
        cased=True,
    ),
    Rule(
        ADDRESS,
        _LOOSE_STREETS,
        rf"\b(?:at|to|is|it's|from) "
        rf"(?P<it>{_HOUSE}(?:{_STREET_WORD}){{1,2}}(?:{_LOOSE_STREETS}){_REST_OF_ADDRESS})",
        also=DIGIT,
    ),
    Rule(
        ADDRESS,
        "n s north south",
        r"\b\d{1,5} [NSEW](?:orth|outh|ast|est)?\.? \d{1,5} [NSEW](?:orth|outh|ast|est)?\b",
        also=FOUR_DIGITS,
        cased=True,
    ),
    Rule(
        ADDRESS,
        "rue via calle avenida camino",
        rf"\b\d{{1,5}},? (?:[Rr]ue|Via|Calle|Avenida|(?:El )?Camino)"
        rf"(?: (?:de|du|la|[A-Z][\w'-]{{1,20}})\b){{1,4}}{_REST_OF_ADDRESS}",
        also=DIGIT,
        cased=True,
    ),
    Rule(
        ADDRESS,
        "flat apt apartment",
        rf"\b(?i:flat|apt\.?|apartment) \d{{1,4}}[A-Za-z]?,(?: [A-Z][a-z]{{2,20}}){{1,3}}{_REST_OF_ADDRESS}",
        also=DIGIT,
        cased=True,
    ),
    Rule(
        ADDRESS,
        DIGIT,  # much of Europe and Latin America puts the number last
        r"[A-Z](?:[a-z]{2,6}(?:(?<=Calle)|(?<=Avenida)|(?<=Rua)|(?<=Piazza)|(?<=Viale))(?: [\w'-]{2,20}){1,3}"
        r"|[a-zß-ž-]{2,20}(?:stra(?:ss|ß)e|weg|platz|gasse|straat|gracht|laan|gatan|vägen|vej|veien))"
        r",? \d{1,4}[A-Za-z]?\b(?:, \d\w{0,5}(?: [A-Z]\w{1,20}){0,2})?",
        cased=True,
    ),
    Rule(
        ADDRESS,
        "flat apt apartment",
        rf"(?<!a )\b(?:flat|apt\.?|apartment) #?\d{{1,4}}[a-z]?\b{_NOT_AN_AMOUNT}"
        r"(?! (?:bed|bath|fee|rate|per|a ))",
        also=DIGIT,
    ),
    Rule(ADDRESS, "box", r"\bp\.? ?o\.? box \d{1,6}"),
    Rule(
        ADDRESS,
        "address live lives living located",
        r"\b(?:(?<!mail )(?<!ip )address(?: is(?: now)?:?|:| to| as)|(?:live|lives|living|located) at) "
        r"(?P<it>(?=\d{1,5}\w?,? [a-z]|[^.!?\n@]{1,30} \d)(?:[^.!?\n]|\.(?=\S)){4,90}?)"
        r"(?=[.!?\n]| and | but | so |$)",
        also=DIGIT,
    ),
    Rule(
        ADDRESS,
        "live lives",
        rf"\blives? (?:on|at|in) (?P<it>(?:{_STREET_WORD}){{1,3}}(?:{STREETS}|drive|close|court))\b",
    ),
    Rule(
        ADDRESS,
        "zip zipcode postcode postal post",
        rf"\b(?:zip|post(?:al)?(?= ?code)) ?(?:code)?{_IS}"
        rf"(?P<it>\d{{4,6}}(?:-\d{{4}})?|[a-z]{{1,2}}\d\w? ?\d[a-z]\w)\b",
        also=DIGIT,
    ),
    Rule(ADDRESS, FOUR_DIGITS, r"\b[A-Z][a-z]{2,20}, [A-Z]{2},? \d{5}(?:-\d{4})?\b", cased=True),
    Rule(
        BIRTH,
        "born birth birthday birthdate bday dob b",
        r"\b(?:(?:i|you|(?:my|your|our) \w{2,12}) (?:was|were) born|(?:^|(?<=, ))(?:born|birthday|bday)"
        r"|date of birth"
        r"|birth ?date|d\.?o\.?b"
        r"|(?:my|your|our|his|her) (?:\w{1,12}'s )?(?:birthday|bday))[^.!?\d]{0,25}?[. ]{0,2}"
        rf"(?P<it>\b{DATE}|\b\d\d?/\d\d?\b|\b(?:(?:{MONTHS}) (?:of )?)?(?:19|20)\d\d\b|\b\d{{6,8}}\b)",
    ),
    Rule(
        CARD,
        "ending ends last",
        rf"\b(?:(?:ending|ends)(?: in| with)?|last (?:four|4)(?: digits)?{_IS}) ?(?P<it>\d{{4}})\b",
        also="card account visa mastercard amex number digits four phone line ending",
    ),
    Rule(
        CARD,
        "exp expiry expires expiration expiring",
        rf"\bexp(?:iry|ires|iration|iring)?\.?(?: date| on)?{_IS}(?P<it>\d\d? ?/ ?\d\d(?:\d\d)?)\b(?!/)",
    ),
    Rule(
        SECRET,
        "pin cvv cvc otp passcode code combination",
        rf"\b(?:pin|cvv|cvc|otp|passcode|combination|{_PRIVATE_CODE}(?!{_PROMOTION})){_IS}{_IDENTIFIER}",
        also=DIGIT,
    ),
    Rule(
        SECRET,
        "set reset changed new",
        r"\b(?:(?:(?:re)?set|changed) it to|new one is) (?P<it>(?=\S{0,20}[a-z]{3})(?=\S{0,20}\d)\S{7,60})",
        also=DIGIT,
    ),
    Rule(
        SECRET,
        "wifi wi",
        r"\bwi-?fi(?: \w{1,8})?(?: is|:) (?P<it>(?=\S{0,20}[a-z]{4})(?=\S{0,20}\d\d)\S{8,60})",
        also=DIGIT,
    ),
    Rule(
        SECRET,
        "code",
        r"\bcode (?:\w{1,8} ){0,3}(?:sent|got|received|texted|gave)(?: \w{1,8}){0,2} (?:is|was) "
        r"(?P<it>\d{4,8})\b",
        also=DIGIT,
    ),
    Rule(SECRET, "code", r"\b(?P<it>\d{4,8}) is (?:your|my|the) (?:\w{1,15} ){0,2}code", also=DIGIT),
    Rule(
        SECRET,
        _PASSWORDS,
        rf"(?<![a-z])(?:{_PASSWORDS}|user name)(?: (?:has been |was )?(?:re)?set| changed)?{_IS}(?<![a-z])"
        rf"(?P<it>(?!\d{{1,3}}\b|https?:)(?=\S{{0,40}}(?:\d|\w[@#$%^&*_!]\w))\S{{4,200}}?){_NOT_AN_AMOUNT}"
        rf"(?=[.,'\")]{{0,2}}(?:\s|$))",
    ),
    Rule(
        SECRET,
        "password passwd pwd passcode passphrase username maiden answer word",
        r"(?<![a-z])(?:pass(?:word|wd|code|phrase)|pwd|username|maiden name|(?:security|secret|memorable) "
        r"(?:answer|word))"
        r"(?: (?:for|on) (?:my|the|your) [\w-]{1,15})?"
        r"(?: (?:is|was)(?: now)?:? | ?= ?|: ?| (?:\w{1,5} ){0,2}(?:reset|set|changed) to )"
        rf"(?!(?:{DESCRIPTIONS})\b)(?P<it>\"[^\"]{{1,60}}\"|\S{{3,60}}?)"
        rf"(?=[.,]?(?:$|\n)|[.,] | (?:and|but|if|please|i)\b)",
    ),
    Rule(
        SECRET,
        "phrase words",  # a list of words with no grammar in it
        r"\b(?:seed|recovery|backup) (?:phrase|words)\b.{0,30}? "
        r"(?P<it>(?:(?!(?:the|and|you|are|was|can|have|that|with|for|your|not)\b)"
        r"[a-z]{3,10}\b,? ?){6,24})(?<![, ])",
    ),
    Rule(
        ACCOUNT,
        "zero oh one two three four",
        also="zero five six seven eight nine double",
        pattern=r"\b(?!one.{1,2}two.{1,2}three|(?:oh.{1,2}){3})" + _SPOKEN_DIGITS % 3,
    ),
    Rule(SECRET, "pin code passcode", rf"\b(?:pin|code|passcode){_IS}(?P<it>{_SPOKEN_DIGITS % 2})"),
    Rule(PHONE, "800 888 877 866", r"\b(?:1-)?8\d\d-[A-Z\d]{2,7}(?:-[A-Z]{2,7})?\b", cased=True),
    Rule(
        PHONE,
        "phone mobile cell tel extension ext",
        rf"\b(?:phone|mobile|cell|tel|extension|ext)\b\.?{_IS}(?P<it>\d{{3}}[\d -]{{0,12}}\d|\d{{3}})"
        rf"\b{_NOT_AN_AMOUNT}",
        also=DIGIT,
    ),
    Rule(REFERENCE, _REFERENCES, rf"\b(?:{_REFERENCES})\b\.?{_IS}{_IDENTIFIER}", also=DIGIT),
    Rule(
        REFERENCE,
        "reference confirmation ref pnr locator booking",
        rf"(?i:\b(?:reference|confirmation|ref|pnr|locator|booking)\b{_IS})(?<![A-Z] )(?P<it>[A-Z]{{5,8}})\b"
        rf"(?! [A-Z]{{2}})",
        cased=True,
    ),
    Rule(ACCOUNT, _ACCOUNT_CUES, rf"\b(?:{_ACCOUNTS})\b{_IS}{_IDENTIFIER}", also=DIGIT),
    Rule(
        ACCOUNT,
        "plate registration",
        rf"(?i:\b(?:plate|registration)\b{_IS})(?P<it>[A-Z\d]{{2,4}} [A-Z\d]{{3,4}})\b",
        cased=True,
    ),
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


REQUESTS = (
    _request(
        FREE_SECRET,
        "password passphrase username maiden answer word",
        r"pass(?:word|phrase)|username|maiden name|(?:security|secret|memorable) (?:answer|word)",
    ),
    Rule(
        FREE_SECRET,
        "pet security",
        r"\bname of (?:your|the) (?:\w{1,10} )?pet\b|\b(?:first|childhood) pet's name"
        r"|\bsecurity question[:?]",
    ),
    _request(
        SECRET,
        "pin cvv cvc otp passcode code",
        rf"pin(?: number)?|cvv|cvc|otp|passcode|{_PRIVATE_CODE}",
    ),
    _request(BIRTH, "birth birthday birthdate dob", r"date of birth|birth ?date|birthday|dob"),
    Rule(BIRTH, "born birthday", r"\bwhen (?:were you born|(?:is|'s) your birthday)"),
    _request(EMAIL, "email mail", r"e-?mail(?: address)?"),
    _request(
        ADDRESS, "address zip postcode postal", r"(?<!mail )(?<!web )address|zip(?: code)?|post(?:al )?code"
    ),
    Rule(
        ADDRESS,
        "where",
        r"\bwhere (?:should|shall|do|can) (?:we|i) (?:send|ship|deliver) (?:it|them|this|your)",
    ),
    _request(CARD, "card digits expiry expiration", r"card number|last (?:four|4) digits|expir\w{1,5} date"),
    _request(PHONE, "phone mobile cell contact callback", r"(?:phone|mobile|cell|contact|callback) number"),
    _request(REFERENCE, _REFERENCES, rf"(?:{_REFERENCES}) (?:number|no|id|code|#)|reference"),
    _request(
        ACCOUNT,
        f"{_ACCOUNT_CUES} number",
        rf"(?:{_ACCOUNTS}|security) (?:number|no|id|#)|ssn|iban|id|your number",
    ),
    Rule(
        NAME,
        "name who whom",
        r"\b(?:your|ur) (?:(?:full|first|last) )?name\b"
        r"(?: ?[?,]| ?$|\.| (?:please|and|for|so|again|as|is\?|btw|by the))"
        r"|\b(?:what|which|whose|a|the) name (?:\w{1,8} ){0,5}"
        r"(?:under|booking|order|reservation|account|card)\b"
        r"|^(?:and )?(?:(?:full|first|last) )?name(?:,? please)?\?|\bwho(?:m)? "
        r"(?:am i|do i have the pleasure of) (?:speak|talk|chatt)ing",
    ),
)

# Within a bare answer: the parts that hold a value, and words that show that it gives none.
VALUE_IN_ANSWER = rf"\b{DATE}|\b{_SPOKEN_DIGITS % 2}"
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
NOT_STARTING_A_SECRET = words("on in at under the a your our there ask see check printed written same")
ABBREVIATIONS = {
    "st": "street",
    "rd": "road",
    "ave": "avenue",
    "blvd": "boulevard",
    "ln": "lane",
    "dr": "drive",
}
