"""English words that privacy treats apart from the rest."""

from rejoinder.lang.en.privacy import MONTHS

GRAMMAR = """a an the this that these those there here it its it's i me my we us our you your yours he him
    his she her they them their is are am was were be been being has have had do does did will would can
    could may must should shall i'm i've i'll i'd we're we've we'll you're you've you'll you'd he's she's
    they're that's there's isn't hasn't wasn't didn't don't doesn't won't can't not no yes and but or so
    if when once because as of to in on at for from by with about up out off back down over under after
    before until since within per than any all each every only still now just already please sorry thanks
    thank what which how where who why let get got need ago last next again"""

# Each stands for its words in the model, so that what is learned of one holds for its like.
CLASSES = {
    "<number>": """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
        thousand half""",
    "<month>": MONTHS.replace("may|", "").replace("|", " "),
    "<day>": "monday tuesday wednesday thursday friday saturday sunday",
    "<near>": "today tomorrow tonight yesterday",
    "<span>": "minute min hour day week month year",
    "<past>": """paid sent went came left lost found took taken made put ran bought spent gave given gone
        said told saw seen kept held fell broke broken wrote written won caught met brought sold chose
        chosen""",
    "<usual>": "usually typically normally generally always never often automatically daily standard",
    "<money>": "$ £ € dollar pound euro credit quid buck",
    "<kin>": """son daughter wife husband partner mum mom mother dad father brother sister neighbour neighbor
        boyfriend girlfriend ex baby grandson granddaughter grandmother grandfather gran nan aunt uncle niece
        nephew fiance fiancee widow widower""",
    # Health, money troubles, loss, the law, belief, and secrets.
    "<matter>": """ill illness sick unwell disease diagnosis diagnosed cancer tumour tumor chemo
        chemotherapy surgery operation hospital hospice ward therapy therapist counselling counseling
        rehab medication meds dose pill tablet prescribed scan biopsy blood heart stroke diabetes diabetic
        asthma epilepsy dementia depression depressed anxiety bipolar autism autistic adhd hiv infection
        injury injured pain allergy allergic disability disabled wheelchair blind deaf pregnant pregnancy
        expecting miscarriage abortion ivf maternity sober drinking alcoholic addiction overdose suicidal
        recovering recovery treatment condition debt arrears owe owed owing overdrawn bankrupt bankruptcy
        bailiff evicted eviction homeless redundant redundancy fired sacked unemployed job salary wage
        benefit hardship struggling afford gambling died death dead dying funeral bereavement grief
        grieving loss passing condolence divorce divorced separated separation custody affair abuse arrest
        abusive refuge shelter assault police arrested prison jail probation conviction court asylum
        deported immigration gay lesbian trans transition religion church mosque synagogue""",
}
SUFFIXES = {"ed": "<past>", "ing": "<ing>", "s": "<plural>"}
FIRST_PERSON = "i my me mine"
AGENT_WORDS = "your we our"
GENERIC_SPEAKERS = "admin bot chatbot gpt usr sys wizard ai cs rep anonymous anon enduser requester cust"
SERVICE_SPEAKERS = "agent assistant support operator customer client caller visitor staff advisor patient"
# Tags that the model also weighs two at a time.
PAIRED = """your you you're i we he she it the is was been has will can if ? now still on at for <number>
    <month> <day> <near> <span> <past> <usual> <money> <kin> <matter>"""
TIMELESS = "today"  # How can I help you today?
# Words that stay in lower case when a day, time or name fills a slot.
UNCAPITALISED = "the of next this last week day after today tomorrow tonight yesterday"
OF_ANY_WISH = "congratulation congrat luck well done hope hear help day enjoy wait delay trouble"
OTHER_PERSON = "you your yours he his him she her"
OWN = "my our i'm i've we're"
