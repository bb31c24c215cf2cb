"""Limit concurrent requests, so that many readers cannot starve a writer."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import ExitStack, asynccontextmanager

from starlette.requests import Request
from starlette.types import Message, Send

from lineage.server.settings import Limits

# After this a read goes on without its turn, so that a few slow ones cannot hold up the others.
_TURN_SECONDS = 1


class Turns:
    """Nothing rests on these but speed and memory: the store itself keeps writers apart.

    Batches of labels go one at a time, because of writers that race, all but one start again.
    """

    def __init__(self, limits: Limits) -> None:
        self.upload = asyncio.Semaphore(limits.uploads_at_once)
        self.labels = asyncio.Lock()
        self._reports = asyncio.Semaphore(limits.reports_at_once)
        self._under_way: dict[Hashable, asyncio.Task[list[Message]]] = {}
        self._reads = asyncio.Semaphore(min(4, max(2, os.cpu_count() or 1)))

    @asynccontextmanager
    async def read(self) -> AsyncIterator[None]:
        with ExitStack() as turn:
            await self._reads.acquire()
            turn.callback(self._reads.release)
            turn.callback(asyncio.get_running_loop().call_later(_TURN_SECONDS, turn.close).cancel)
            yield

    async def report(
        self, key: Hashable, answer: Callable[[Send], Awaitable[None]]
    ) -> list[Message]:
        """The response that `answer` sends. Those who ask for one `key` meanwhile share it."""

        async def recorded() -> list[Message]:
            messages: list[Message] = []

            async def record(message: Message) -> None:
                messages.append(message)

            try:
                async with self._reports:
                    await answer(record)
            finally:
                del self._under_way[key]
            return messages

        if key not in self._under_way:
            self._under_way[key] = asyncio.create_task(recorded())
        return [dict(message) for message in await asyncio.shield(self._under_way[key])]


def turns_of(request: Request) -> Turns:
    turns: Turns = request.app.state.turns
    return turns
