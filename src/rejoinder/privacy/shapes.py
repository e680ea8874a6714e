"""Details that their shape gives away in any language: e-mail addresses, links, keys and long numbers."""

import re
from ipaddress import ip_address
from itertools import pairwise

from rejoinder.privacy.patterns import (
    ACCOUNT,
    ADDRESS,
    CARD,
    DIGIT_BY_LETTER,
    EMAIL,
    FOUR_DIGITS,
    LINK,
    NAME,
    PHONE,
    REFERENCE,
    SECRET,
    SEVEN_DIGITS,
    Rule,
)

PUBLIC = ""  # the kind of a stretch that other rules must leave alone, such as a plain link
_URL, _NUMBER, _CODE, _IP = "url", "number", "code", "ip"
GUESSES = (ACCOUNT, CARD, PHONE, REFERENCE)  # kinds that look alike

_ENDINGS = "com|org|net|edu|gov|io|co|uk|jp|de|me"
_MAILBOX = r"(?<![a-z0-9à-ž_.+%-])[a-z0-9à-ž_.+%'-]{1,64}+"
_DOT = r"(?: ?[\[(]dot[\])] ?| dot |\.)"
_PROVIDERS = "gmail|yahoo|hotmail|outlook|icloud|aol|protonmail"

RULES = (
    Rule(
        _URL,
        "/",
        r"(?<![a-z0-9.@-])(?:[a-z]{2,12}://|(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,10}/)[!#-;=?-~]*[a-z0-9/=_-]",
    ),
    Rule(EMAIL, "@", rf"{_MAILBOX}@[a-z0-9à-ž-]{{1,63}}(?:\.[a-z0-9-]{{2,63}}){{1,5}}"),
    Rule(
        EMAIL, "@", rf"{_MAILBOX} ?@ ?(?:[a-z0-9-]{{1,63}}(?: ?[.,] ?(?:{_ENDINGS})){{1,2}}|{_PROVIDERS})\b"
    ),
    Rule(
        EMAIL,
        f"dot {_PROVIDERS}",
        rf"{_MAILBOX}(?: (?:dot|underscore|dash) \w{{1,30}}){{0,2}} at "
        rf"(?:[\w-]{{1,63}}(?: dot (?:{_ENDINGS})){{1,2}}|(?:{_PROVIDERS})\.(?:{_ENDINGS}))\b",
    ),
    Rule(EMAIL, _ENDINGS, rf"{_MAILBOX} ?[\[(]at[\])] ?[\w-]{{1,63}}(?:{_DOT}\w{{2,20}}){{1,3}}", also="at"),
    Rule(NAME, "@", r"(?<![a-z0-9_.@])@[a-z_][a-z0-9_]{2,30}(?:\.[a-z0-9_]{1,30})?"),
    Rule(
        SECRET,
        "begin",
        r"-----begin [a-z ]{0,30}key[a-z ]{0,9}-----[\s\S]*?(?:-----end [a-z ]{0,40}-----|\Z)",
    ),
    Rule(
        SECRET,
        "sk pk rk ghp gho ghs github glpat xoxb xoxp hf whsec bearer",
        r"(?<![a-z0-9_-])(?:[spr]k|gh[pos]|github_pat|glpat|xox[bp]|hf|whsec)[_-][a-z0-9_-]{12,}"
        r"|\bbearer [a-z0-9_.=-]{16,}",
    ),
    Rule(CARD, FOUR_DIGITS, r"(?<![a-z*•])(?:[x*•]{2,12}[ -]?){1,4}[0-9]{4}(?![0-9])"),
    Rule(
        ACCOUNT,
        FOUR_DIGITS,
        r"\b[A-Z]{2}(?:\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?|(?: ?\d\d){3} ?[A-D])\b",
        cased=True,
    ),
    Rule(
        ADDRESS,
        DIGIT_BY_LETTER,
        r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b",
        cased=True,
    ),
    Rule(_IP, FOUR_DIGITS, r"(?<![0-9.v])(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?!\.?[0-9])"),
    Rule(
        _CODE,
        DIGIT_BY_LETTER,
        r"(?<![a-z0-9_+/-])(?=[a-z0-9_+/-]{6})[a-z_+/-]*+[0-9][a-z0-9_+/-]*+(?:\.[\w-]{16,})*=*",
    ),
    Rule(
        _NUMBER,
        SEVEN_DIGITS,
        r"(?<![0-9$£€¥:,])[+(]{0,2}[0-9](?:(?:[ ./ーｰ-]| - | ?\(|\) ?-?)?[0-9]){6,}(?![0-9]|:[0-9])",
    ),
    Rule(REFERENCE, "#", r"#(?P<it>[0-9]{4,}+)(?![a-f])"),
)

_SECRET_PARAMETER = re.compile(
    r"[?&#;][\w-]{0,20}(?:token|key|code|auth|sig|signature|session|sid|secret|pwd|password|otp|hash|email"
    r"|user|uid|order|ref|ticket|booking|invite|tracking)(?:_?(?:id|no|number))?=[^&]|://[^/]{1,200}@|%40"
    r"|\w@\w"
)
_NUMBERED_PARAMETER = re.compile(r"[?&]\w{1,20}=[a-z]{0,20}[0-9]{3}")
_PRIVATE_PATH = re.compile(
    r"/(?:reset|verify|confirm|activate|invite|invoices?|orders?|track|tracking|tickets?|bookings?"
    r"|receipts?|pay|accounts?|users?|customers?|share|join|unsubscribe|cases?)"
    r"[\w-]{0,10}?/[a-z_-]{0,30}[0-9]|/[jrst]/\w{0,30}[0-9]|\b"
    r"(?:linkedin\.com/in|facebook\.com|instagram\.com|t\.me|wa\.me|paypal\.me|venmo\.com|discord\.gg"
    r"|meet\.google\.com|bit\.ly|tinyurl\.com)/\w"
)
_PUBLIC_PAGE = re.compile(
    r"\b(?:youtube\.com/watch|youtu\.be/|wikipedia\.org/|imdb\.com/|amazon\.[a-z.]{2,6}/dp/)"
)
_ARTICLE_NUMBER = re.compile(
    r"/(?:articles?|answers?|questions|kb|faq|sections|categories|products?|news)/\w+"
)
_NOT_AN_IDENTIFIER = re.compile(
    r"(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})(?:[ -]{1,3}\d[\d./-]{0,9})?"  # a date
    r"|\(?(?:1\d|20)\d\d(?:(?:[ /-]| - )(?:1\d|20)\d\d)+"  # years
    r"|\d\d?\.?[0134][05] ?- ?\d\d?\.?[0134][05]"  # opening hours
    r"|[1-9]\d{0,2}0 ?- ?[1-9]\d{1,3}00|[1-9]\d?0{5,}|\d{1,3}(?:[ .]000)+"  # round amounts
    r"|\d{1,2}\.\d+|\d(?:[ ./-]\d\d?){3,5}|97[89]-[\d-]{12,13}"  # a decimal, a short list, an ISBN
)
_UNIT = re.compile(
    r" ?(?:[%円個人回年]|(?:dollars|euros|pounds|yen|miles|km|years|times|people|views|bytes)\b)"
)
_PRODUCT_LABEL = re.compile(
    r"(?:\b(?:model|sku|part|item|error|version|firmware|isbn|promo|coupon|discount|update)|型番|品番"
    r"|エラー|クーポン)(?: ?(?:number|no\.?|code|is|コード|は|[:#])){0,3} ?$"
)
_WORD_WITH_FIGURE = re.compile(
    r"[a-z]{2,}|0x[0-9a-f]{1,8}|[0-9]{1,4}[a-z]{0,6}|[a-z]{1,12}[0-9]{1,4}[a-z]?|[0-9]+(?:x[0-9]+)+[a-z]*"
)


def kind_of(rule: Rule, match: re.Match[str]) -> str | None:
    """What a rule's match is, where its pattern alone cannot tell. None: nothing private."""
    if rule.kind == _URL:
        return LINK if _is_private_link(match[0]) else PUBLIC
    if rule.kind == _IP:
        return _ip_kind(match[0])
    if rule.kind not in (_CODE, _NUMBER):
        return rule.kind
    if follows_a_product_label(match.string, match.start()):
        return None
    if rule.kind == _CODE:
        return _code_kind(match[0])
    if _UNIT.match(match.string, match.end()) or match.string.endswith("0x", 0, match.start()):
        return None
    return _number_kind(match[0])


def follows_a_product_label(lower: str, start: int) -> bool:
    return bool(_PRODUCT_LABEL.search(lower, max(start - 30, 0), start))


def _is_private_link(link: str) -> bool:
    if _SECRET_PARAMETER.search(link) or _PRIVATE_PATH.search(link):
        return True
    if _PUBLIC_PAGE.search(link):
        return False
    pieces = re.split(r"[/?&=#.%_+-]", _ARTICLE_NUMBER.sub("", link))
    return bool(_NUMBERED_PARAMETER.search(link)) or any(
        _switches(piece) >= 3 or (piece.isdigit() and len(piece) > 8) or len(piece) > 30 for piece in pieces
    )


def _ip_kind(text: str) -> str | None:
    try:
        # A router's 192.168.0.1, or a resolver's 8.8.8.8, is the same for everyone.
        return ACCOUNT if ip_address(text).is_global and len(text) > 8 else PUBLIC
    except ValueError:
        return None


def _switches(code: str) -> int:
    """How often letters give way to digits or digits to letters."""
    return sum(a != b for a, b in pairwise(mark.isdigit() for mark in code if mark.isalnum()))


def _code_kind(code: str) -> str | None:
    if not re.search("[a-z]", code) or all(map(_WORD_WITH_FIGURE.fullmatch, re.split(r"[_+/-]+", code))):
        return REFERENCE if re.fullmatch(r"[a-z]{2,4}-[0-9]{4}-[0-9]{3,}", code) else None
    if len(code) >= 20 and _switches(code) >= 3:
        return SECRET
    return REFERENCE if _switches(code) >= 4 or re.search(r"[a-z]-?[0-9]{5}", code) else None


def _number_kind(number: str) -> str | None:
    if _NOT_AN_IDENTIFIER.fullmatch(number):
        return None
    digits = sum(map(str.isdigit, number))
    if 14 <= digits <= 19 and number[0] != "+":
        return CARD
    is_dialled = number[0] in "+(0" or (not number.isdigit() and digits in (7, 10, 11))
    return PHONE if is_dialled else ACCOUNT
