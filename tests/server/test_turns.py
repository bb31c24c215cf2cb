import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import polars as pl

import lineage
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


def test_equal_reports_are_made_once_and_the_rest_take_turns():
    running, crowds = set(), []

    async def ask(shared, key):
        async def answer(send):
            running.add(key)
            crowds.append(len(running))
            await asyncio.sleep(0)
            running.remove(key)
            await send({"body": 6 // key})

        return (await shared.report(key, answer))[0]["body"]

    async def crowd():
        shared = turns.Turns(Limits())
        asked = (ask(shared, key) for key in [1, 2, 3, 0] * 5)
        answers = await asyncio.gather(*asked, return_exceptions=True)
        assert all(isinstance(each, ZeroDivisionError) for each in answers[3::4])
        del answers[3::4]
        assert answers == [6, 3, 2] * 5
        assert (len(crowds), max(crowds)) == (4, 2)
        await ask(shared, 1)
        assert len(crowds) == 5

    asyncio.run(crowd())


def test_a_report_is_not_shared_across_a_write(serve, copy_of_reviews, monkeypatch):
    repository, measure = copy_of_reviews(), lineage.Repository.agreement
    client, measured, go_on = serve(repository), threading.Event(), threading.Event()

    def slow_at_first(*arguments, **options):
        report = measure(*arguments, **options)
        if not measured.is_set():
            measured.set()
            go_on.wait(60)
        return report

    monkeypatch.setattr(lineage.Repository, "agreement", slow_at_first)
    with ThreadPoolExecutor(1) as pool:
        before = pool.submit(client.get, "/api/v1/agreement")
        assert measured.wait(60)
        repository.commit(pl.DataFrame({"id": ["new"], "text": "a new row", "label": "pos"}))
        after = client.get("/api/v1/agreement")
        go_on.set()
    assert (before.result().json()["version"], after.json()["version"]) == ("v3", "v4")


def test_a_stalled_upload_is_given_up(serve, copy_of_reviews):
    repository = copy_of_reviews()
    client = serve(repository, limits=Limits(stalled_seconds=0.05))
    with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as sender:
        sender.sendall(
            b"POST /api/v1/commit?name=a.csv HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Length: 999\r\n\r\nid,text\nnew,a row\n"
        )
        assert sender.recv(100).startswith(b"HTTP/1.1 408")
    assert len(repository.log()) == 3
