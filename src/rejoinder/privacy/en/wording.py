"""The English words that the models' features treat apart from the rest."""

from rejoinder.privacy.en.details import MONTHS, STREETS
from rejoinder.privacy.en.names import NAME_PARTICLES, TITLES
from rejoinder.privacy.patterns import words

GRAMMAR = words(
    """a an the this that these those there it its i me my we us our you your yours he him his she her they
    them their is are am was were be been being has have had do does did will would can could may must should
    s ve ll re m d t not no yes and but or so if when once because as of to in on at for from by with about up
    out off back down over under after before until since within per than any all each every only still now
    just please sorry thanks thank what which how let get got need ago last next"""
)
_CLASSES = {
    "<n>": "one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty"
    " seventy eighty ninety fifteen hundred thousand",
    "<day>": "monday tuesday wednesday thursday friday saturday sunday",
    "<month>": MONTHS.replace("may|", "").replace("|", " "),
    "<near>": "today tomorrow tonight yesterday",
    "<span>": "second seconds minute minutes mins hour hours day days week weeks month months year years",
    "<ed>": "paid sent went came left lost found took taken made put ran bought spent gave given gone"
    " said told saw seen kept held fell broke broken wrote written"
    " stolen won caught met brought sold ate slept",
    "<rule>": "usually typically normally generally always never often automatically daily standard",
    "<kin>": "son daughter wife husband partner mum mom mother dad father brother sister neighbour neighbor",
    "$": "$ £ € ¥ dollars pounds euros credits quid",
}
TAGS = {word: word for word in GRAMMAR} | {
    word: tag for tag, listed in _CLASSES.items() for word in listed.split()
}

UNITS = (
    "[ap]m|k|gb|mb|tb|kg|mg|ml|cm|mm|km|kwh|mbps|p|hrs?|mins?"
    "|[kmg]?hz|[kg]bps|[gw]|db|atm|mah|lbs?|oz|ft|fps|mph|rpm"
)
MONTH_NAMES = words(MONTHS)
STREET_WORDS = words(f"{STREETS} drive close court way place")
STARTS = words("flat apt unit block rue van von de")
DWELLINGS = STREET_WORDS - words("close way place drive court st") | words(
    "flat apt apartment apto villa cottage farm barn lodge vicarage house plot blk block mews gardens"
)
ADDRESS_CUES = words("address deliver delivery send ship post live lives moved")
NOT_IN_AN_ADDRESS = words(
    "hi hello hey ok okay sure yeah great thx pls cheers instead again today tomorrow btw"
)
# Small words that join the parts of a name, an address or a date.
LINKS = STREET_WORDS | STARTS | words(f"{NAME_PARTICLES} ap ibn dos das du des le")
_LABELS = "dob exp pin id ref ssn iban cvv otp acct"
NEVER_PRIVATE = words(f"i ok im ive pls plz thx u ur {_LABELS} {TITLES} {_CLASSES['<day>']}")
# Anywhere in a turn, these say something of what its unusual words are.
TELLING_WORDS = words(
    "address name born birthday bday he she his her my your we you i error code can do does"
)
