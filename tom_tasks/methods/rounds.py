"""Runs many coroutines in rounds: each goes on until it waits for a call, and then all waiting calls are made."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

Call = TypeVar("Call")
Job = Callable[[Callable[[Call], Awaitable[Any]]], Awaitable[None]]  # it gets the function that makes a call

TURNS = 32  # of the event loop, for a reply to pass through nested tasks and gathers
PATIENCE_SECONDS = 0.05  # for a job that waits for something of its own, such as a thread


class Rounds(Generic[Call]):
    def __init__(self, answer: Callable[[list[Call]], Sequence[Any]]) -> None:
        """`answer` runs while the event loop stands still, since a backend may start a loop of its own."""
        self._answer = answer
        self._waiting: list[tuple[int, Call, asyncio.Future[Any]]] = []  # each with the number of its job
        self._running: set[int] = set()
        self._failure: Exception | None = None

    def run(self, jobs: Sequence[Job[Call]]) -> None:
        """Raises the first exception of any job."""
        self._running = set(range(len(jobs)))
        loop = asyncio.new_event_loop()
        tasks = [loop.create_task(self._watched(number, job)) for number, job in enumerate(jobs)]
        try:
            while waiting := loop.run_until_complete(self._next_round()):
                replies = self._answer([call for _, call, _ in waiting])
                for (_, _, future), reply in zip(waiting, replies, strict=True):
                    future.set_result(reply)
        finally:
            unfinished = {*tasks, *asyncio.all_tasks(loop)}
            for task in unfinished:
                task.cancel()
            loop.run_until_complete(asyncio.wait(unfinished))
            loop.close()

    async def _watched(self, number: int, job: Job[Call]) -> None:
        try:
            await job(partial(self._call, number))
        except Exception as error:
            self._failure = self._failure or error
        finally:
            self._running.discard(number)

    async def _call(self, number: int, call: Call) -> Any:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((number, call, future))
        return await future

    async def _next_round(self) -> list[tuple[int, Call, asyncio.Future[Any]]]:
        """Waits until no more calls come. It gives none once every job has ended."""
        while True:
            before = len(self._waiting), len(self._running)
            for _ in range(TURNS):
                await asyncio.sleep(0)
            if self._running - {number for number, _, _ in self._waiting}:
                await asyncio.sleep(PATIENCE_SECONDS)
            if self._failure:
                raise self._failure
            if not self._running:
                return []
            self._waiting = [waiting for waiting in self._waiting if not waiting[2].cancelled()]
            if self._waiting and before == (len(self._waiting), len(self._running)):
                waiting, self._waiting = self._waiting, []
                return waiting
