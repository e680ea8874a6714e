"""Tweets from API v1.1 and v2, with the whole text, the author and the parent in plain fields."""

from collections.abc import Iterator
from typing import Any

from rejoinder.logs.fields import mapping, objects_at, text_at
from rejoinder.logs.json_records import has_expansions

# Later versions of the API say "post" for "tweet".
_V2_KEYS = {"referenced_tweets", "referenced_posts", "edit_history_tweet_ids", "edit_history_post_ids"}


def plain_records(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The tweets of a page of results, or one tweet. Any other record comes back as it is."""
    data = mapping(record.get("data"))
    if has_expansions(record):
        handles = {text_at(user, "id"): user.get("username") for user in objects_at(record, "includes.users")}
        # The tweets that an account answered are not among its own, but beside them.
        for tweet in objects_at(record, "data") + objects_at(record, "includes.tweets", "includes.posts"):
            yield _version_2(tweet, handles)
    elif data.keys() & _V2_KEYS:  # a stream gives one tweet a line
        yield _version_2(data, {})
    elif not _V2_KEYS.isdisjoint(record):
        yield _version_2(record, {})
    elif "in_reply_to_status_id" in record or "in_reply_to_status_id_str" in record:
        whole = text_at(record, "extended_tweet.full_text", "full_text", "text")
        yield _by(text_at(record, "user.screen_name"), record | {"full_text": whole})
    else:
        yield record


def _version_2(tweet: dict[str, Any], handles: dict[str, Any]) -> dict[str, Any]:
    links = objects_at(tweet, "referenced_tweets", "referenced_posts")
    parent = next((link.get("id") for link in links if link.get("type") == "replied_to"), None)
    whole = text_at(tweet, "note_tweet.text", "note_post.text", "text")
    author = text_at(tweet, "author_id")
    handle = text_at(tweet, "author.username") or handles.get(author) or author
    return _by(handle, tweet | {"in_reply_to_tweet_id": parent, "text": whole})


def _by(handle: Any, tweet: dict[str, Any]) -> dict[str, Any]:
    """A tweet with its author's handle as the speaker, since display names are not unique."""
    return {"speaker": handle} | tweet if handle else tweet
