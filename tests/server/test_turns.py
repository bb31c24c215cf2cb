import asyncio
from contextlib import AsyncExitStack

from lineage.server import turns
from lineage.server.settings import Limits


def test_slow_reads_hold_others_up_only_for_a_while(monkeypatch):
    async def crowd():
        shared = turns.Turns(Limits())
        free = shared._reads._value
        async with AsyncExitStack() as unfinished:
            for _ in range(2 * free + 1):
                await unfinished.enter_async_context(shared.read())
        await asyncio.sleep(0.02)
        assert shared._reads._value == free

    monkeypatch.setattr(turns, "_TURN_SECONDS", 0.01)
    asyncio.run(asyncio.wait_for(crowd(), 30))
