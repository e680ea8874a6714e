"""Wraps a function from history to reply."""

import copy
import inspect
from collections.abc import Callable, Iterator
from functools import update_wrapper
from typing import TYPE_CHECKING, Any

from rejoinder.errors import InputError
from rejoinder.guard.calls import Call
from rejoinder.guard.request import Options, Request
from rejoinder.guard.vetting import DEFAULT_RETRIES, Ask, Policy, Vetting
from rejoinder.judge import CONFIDENT_BELOW

if TYPE_CHECKING:
    from rejoinder.judge import Judge

_CLIENTS = ("openai.", "anthropic.")  # their methods add no tools or prompt to what they are given


class Guard:
    """Called as `function` is. What it returns works as the function's reply does, and has a `.guard` report.

    A reply that scores below `threshold` is asked for again, up to `retries` times. If none passes, the
    result is the best-scored one, or the `fallback` line if there is one. `observe` only scores. Without
    `judge`, each exchange's language chooses a shipped one. Threads and tasks may share a guard.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        judge: "Judge | None" = None,
        *,
        threshold: float = CONFIDENT_BELOW,
        retries: int = DEFAULT_RETRIES,
        fallback: str | None = None,
        observe: bool = False,
    ) -> None:
        if not callable(function):
            raise InputError(
                f"Guard wraps a function from history to reply, not a {type(function).__name__}. "
                "For a Bot, give bot.reply."
            )
        if judge is not None and not hasattr(judge, "check_many"):
            raise InputError(
                f'The guard\'s judge is a {type(judge).__name__}. Give one, as Judge.load("en") is.'
            )
        update_wrapper(self, function, updated=())
        self._function, self._judge = function, judge
        self._policy = Policy(threshold, retries, fallback, observe)
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            # Frameworks ask `inspect` whether to await a handler, and it reads these attributes to tell.
            for name in ("__code__", "__defaults__", "__kwdefaults__"):
                setattr(self, name, getattr(function, name, None))

    def __get__(self, instance: object, owner: type | None = None) -> "Guard":
        """Lets it decorate a method."""
        if instance is None or not inspect.isfunction(self._function):
            return self
        bound = copy.copy(self)
        bound._function = self._function.__get__(instance, owner)
        update_wrapper(bound, bound._function, updated=())
        return bound

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(kwargs.get("tools"), Iterator):  # it could be read only once, but a retry needs it too
            kwargs["tools"] = list(kwargs["tools"])
        history, options, ask = self._find_history(args, kwargs)
        is_api_call = str(getattr(self._function, "__module__", "")).startswith(_CLIENTS)
        takes_tool_choice = any(
            each.name == "tool_choice" or each.kind is each.VAR_KEYWORD for each in self._parameters()
        )
        request = Request(history, options, is_api_call, takes_tool_choice)
        return Call(Vetting(request, self._judge, self._policy), ask).guarded(ask(history, options))

    def _find_history(self, args: tuple[Any, ...], kwargs: Options) -> tuple[object, Options, Ask]:
        """The history, the other keywords, and a way to call the function with new ones."""
        function = self._function
        if args:
            return args[0], kwargs, lambda history, options: function(history, *args[1:], **options)
        first = [parameter.name for parameter in self._parameters()[:1]]
        name = next((name for name in ("messages", *first, "history", "input") if name in kwargs), None)
        if name is None:
            raise InputError("The guard was called without a history. Give it first, or as messages=...")
        return kwargs.pop(name), kwargs, lambda history, options: function(**{name: history}, **options)

    def _parameters(self) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(self._function).parameters.values())
        except ValueError:  # not every callable has a signature
            return []
