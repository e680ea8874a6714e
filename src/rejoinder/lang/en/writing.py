"""How English text is recognised."""

from rejoinder.lang.common_words import words
from rejoinder.lang.language import Writing

COMMON_WORDS = words(
    """the and you that it of to this what have with for are not but they your my be can how there just like
    yes yeah i'm it's don't that's i've i'll you're can't what's would about know think from she his at if or
    when where who why which were been has did does out up some any one all good great really please thanks
    thank hello hey okay sorry sure need want get got going very much too more our them their could should
    him by its well right love see say said mean means time now here is was we i favorite favourite"""
)

WRITING = Writing(common_words=COMMON_WORDS)
