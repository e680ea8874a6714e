"""Answers chat requests with a Rejoinder bot."""

import time
from collections.abc import Sequence
from typing import Any

from rejoinder.bot import Bot, Reply
from rejoinder.bot.reply import Candidate
from rejoinder.conversation import Exchange
from rejoinder.lang import get_language
from rejoinder.lang.detect import detect_language
from rejoinder.messages import turns_to_answer
from rejoinder.web.api import Backend
from rejoinder.web.completions import EXTRA_FIELD, Record, completion_of
from rejoinder.web.judging import on_thread, with_tree
from rejoinder.web.live_bot import LiveBot
from rejoinder.web.recording import Recorder
from rejoinder.web.safety import RefusalError
from rejoinder.web.schemas import ChatRequest

MODEL = "rejoinder"
MOST_CHARACTERS = 200_000


class OwnBot(Backend):
    """Given several bots, it answers with the one for the conversation's language, or else the first."""

    def __init__(
        self, *bots: Bot | LiveBot, min_confidence: float | None = None, recorder: Recorder | None = None
    ) -> None:
        self._bots, self._min_confidence, self._recorder = bots, min_confidence, recorder
        self._started = int(time.time())

    async def models(self) -> Record:
        model = {"id": MODEL, "object": "model", "created": self._started, "owned_by": MODEL}
        return {"object": "list", "data": [model]}

    async def complete(self, request: ChatRequest, private: bool) -> Record:
        _refuse_what_only_language_models_do(request.model_extra or {})
        history = turns_to_answer(request.messages)
        if not history:
            message = "The messages hold nothing to reply to. Add one with the role 'user'."
            raise RefusalError(400, "invalid_request", message, "messages")
        if sum(map(len, history)) > MOST_CHARACTERS:
            message = f"The conversation is over {MOST_CHARACTERS:,} characters. Send only its latest turns."
            raise RefusalError(413, "context_length_exceeded", message, "messages")
        return await on_thread(self._complete, history, request, private)

    def _complete(self, history: Sequence[str], request: ChatRequest, private: bool) -> Record:
        bot = self._bot_for(history)
        reply = bot.reply(
            history, top=request.n or 1, min_confidence=self._min_confidence, slots=request.slots
        )
        exchange, verdict = Exchange(tuple(history), reply.text), None
        # The owner's FAQ answers and the fallback line get no verdict.
        if (self._recorder or request.explain) and reply.engine not in (None, "faq"):
            verdict = bot.judge.check(history, reply.text).to_record()
        if self._recorder:
            body, outcome = request.model_dump(exclude_unset=True), reply.to_record() | {"verdict": verdict}
            self._recorder.add(body, [*body["messages"], {"content": outcome.pop("reply")}], outcome)
        # A caller says the first choice, so what is too uncertain to say is never among them.
        given = () if reply.abstained else reply.suggestions
        texts = [suggestion.text for suggestion in given] or [reply.text]
        accounts = [_account(reply, said, private) for said in given or [None]]
        if request.explain:
            shown = reply.candidates if private else given
            accounts[0]["candidates"] = _scored(shown, bot, history, private)
            accounts[0]["verdict"] = verdict and with_tree(verdict, exchange, bot.judge)
        choices = [
            {
                "message": {"role": "assistant", "content": text, "refusal": None},
                "logprobs": None,
                EXTRA_FIELD: account,
            }
            for text, account in zip(texts, accounts, strict=True)
        ]
        return completion_of(choices, MODEL, usage=_usage(bot, history, texts))

    def _bot_for(self, history: Sequence[str]) -> Bot:
        bots = [bot.current() if isinstance(bot, LiveBot) else bot for bot in self._bots]
        if len(bots) == 1:
            return bots[0]
        # The last turn counts twice, so that a user may change language but a lone "OK" does not.
        language = detect_language([*history[-3::2], history[-1]] if len(history) > 2 else history[-1:])
        return next((bot for bot in bots if bot.language == language), bots[0])


def _refuse_what_only_language_models_do(fields: dict[str, Any]) -> None:
    """Refuse JSON output and forced tool calls. If they were ignored, the caller would misread the reply."""
    if fields.get("response_format") not in (None, {"type": "text"}):
        message = "This bot replies only in plain text. Leave out response_format."
        raise RefusalError(400, "unsupported_parameter", message, "response_format")
    if fields.get("tool_choice") not in (None, "none", "auto"):
        message = "This bot calls no tools. Leave out tool_choice, or make it 'auto'."
        raise RefusalError(400, "unsupported_parameter", message, "tool_choice")


def _account(reply: Reply, said: Candidate | None, private: bool) -> Record:
    return {
        "engine": said and said.engine,
        "score": said and said.score,
        "confidence": (said or reply).confidence,
        "abstained": said is None,
        "did_you_mean": list(reply.did_you_mean),
        "handover": bool(said and said.handover),
        "reason": reply.reason if said is None or said is reply.suggestions[0] else None,
        "context_words": list(reply.context_words),
        "source": said.source.to_record() if private and said and said.source else None,
    }


def _scored(candidates: Sequence[Candidate], bot: Bot, history: Sequence[str], private: bool) -> list[Record]:
    """The candidates' records, each with the judge's score, though the bot judged only a few."""
    texts = [candidate.text for candidate in candidates if candidate.engine != "faq"]
    scores = iter(bot.judge.scores(history, texts) if texts else ())
    return [
        candidate.to_record()
        | {"score": None if candidate.engine == "faq" else next(scores)}
        | ({} if private else {"source": None})
        for candidate in candidates
    ]


def _usage(bot: Bot, history: Sequence[str], replies: Sequence[str]) -> Record:
    tokenise = get_language(bot.language).tokenise
    read, written = (sum(len(tokenise(text)) for text in texts) for texts in (history, replies))
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
