"""Turns the errors of a server's requests into failed replies. In lm-eval, the first one ends all requests."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from tom_tasks.metrics.replies import Reply
from tom_tasks.models.marks import as_content
from tom_tasks.models.providers import failed, refused_request

OUTAGE = 8  # so many failures in a row mean that the server is down, and the rest are not sent
BROKEN_TRANSFER = (OSError, asyncio.TimeoutError)  # all errors of `requests` are among these

_prompts_sent: ContextVar[int] = ContextVar("prompts_sent")  # in the request whose response is parsed next


class Failures(NamedTuple):
    """Stands in for the body of a response."""

    contents: list[str]


class StatusError(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"status {status}")
        self.status_code, self.body = status, body


class Guard:
    """Wraps the two methods by which lm-eval calls a server, for one batch of requests."""

    def __init__(self, model: Any) -> None:
        self._call, self._async_call, self._tries = model.model_call, model.amodel_call, model.max_retries
        self._attempts: Counter[str] = Counter()
        self._in_a_row: list[Reply] = []

    def call(self, messages: Any, **arguments: Any) -> Any:
        if len(self._in_a_row) >= OUTAGE:
            return Failures([as_content(self._in_a_row[-1])] * len(messages))
        _prompts_sent.set(len(messages))
        try:
            body = self._call(messages=messages, **arguments)
        except Exception as error:
            return self._failures(error, messages, arguments)
        self._in_a_row.clear()
        return body

    async def async_call(self, session: Any, sem: asyncio.Semaphore, messages: Any, **arguments: Any) -> Any:
        telling = SimpleNamespace(post=partial(session.post, raise_for_status=_raise_with_body))
        async with sem:  # lm-eval starts every request at once, and each waits here for its turn
            if len(self._in_a_row) >= OUTAGE:
                return [as_content(self._in_a_row[-1])] * len(messages)
            _prompts_sent.set(len(messages))
            try:
                contents = await self._async_call(telling, asyncio.Semaphore(), messages, **arguments)
            except Exception as error:
                return self._failures(error, messages, arguments).contents
            self._in_a_row.clear()
            return contents

    def _failures(self, error: Exception, messages: Any, arguments: dict[str, Any]) -> Failures:
        """Raises the error while lm-eval has tries left, since it then waits and asks again."""
        reply = _reply_for(error)
        if reply is None:
            raise error
        if reply.end == "blocked" and len(messages) > 1:  # any of the batch's prompts may be the cause
            reply = Reply(
                end="failed", failure=f"{reply.failure} (--batch_size 1 would single the prompt out)"
            )
        if reply.end == "failed":
            request = repr((messages, arguments.get("gen_kwargs")))
            self._attempts[request] += 1
            if self._attempts[request] < self._tries:
                raise error
            self._in_a_row.append(reply)
        return Failures([as_content(reply)] * len(messages))


def parsing(parse: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    """One of lm-eval's parsers, which now also takes `Failures`."""

    def parse_or_fail(outputs: Any, **arguments: Any) -> list[Any]:
        return outputs.contents if isinstance(outputs, Failures) else parse(outputs=outputs, **arguments)

    return parse_or_fail


def one_for_each_prompt(replies: list[Reply]) -> list[Reply]:
    """lm-eval pairs replies with prompts by their order, so any other number would shift them."""
    prompts = _prompts_sent.get()
    if len(replies) == prompts:
        return replies
    causes = [reply.failure for reply in replies if reply.failure]
    cause = causes[0] if causes else f"the server gave {len(replies)} replies to {prompts} prompts"
    return [Reply(end="failed", failure=cause)] * prompts


async def _raise_with_body(response: Any) -> None:
    """aiohttp's own error has only the status."""
    if not response.ok:
        raise StatusError(response.status, await response.text())


def _reply_for(error: Exception) -> Reply | None:
    """None if it is no error of the transfer or the server. Its own text is left out, which may hold the address."""
    response = getattr(error, "response", None)
    if status := getattr(error, "status_code", None):  # ours, or litellm's
        return refused_request(status, getattr(error, "body", None) or getattr(error, "message", ""))
    if status := getattr(response, "status_code", None):
        return refused_request(status, getattr(response, "text", ""))
    is_of_a_library = type(error).__module__.startswith(("aiohttp", "json"))
    if isinstance(error, BROKEN_TRANSFER) or is_of_a_library:
        return failed(f"no whole response came ({type(error).__name__})")
    return None
