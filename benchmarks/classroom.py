"""A class on one server, on loopback: reply times under load, and memory over a long run."""

import argparse
import asyncio
import json
import random
import re
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from websockets.asyncio.client import connect

from benchmarks.common import ms, row, table, times
from benchmarks.driving import Server, chromium, serving, text_of
from benchmarks.memory import megabytes, table_file, uploading
from svr_core.models.warm_up import warm_up

SECONDS, VISITORS, SEARCHERS, EXPORTED_ROWS = 30, 30, 5, 2_000_000
Change = Callable[[str, float], Awaitable[float]]


@asynccontextmanager
async def visitor(server: Server, query: str) -> AsyncIterator[Change]:
    """Opens Explore as a browser does. Yields a function that changes a setting and times the reply."""
    address = server.url.replace("http", "ws")
    async with connect(f"{address}/_stcore/stream", proxy=None) as page:
        opening = BackMsg()
        opening.rerun_script.query_string = query
        await page.send(opening.SerializeToString())
        while not (found := re.search(rb'"token": ?"([\w-]+)"', await page.recv(decode=False))):
            pass
        async with connect(f"{address}/live/socket", proxy=None, max_size=None, compression=None) as live:
            await live.send(json.dumps({"token": found[1].decode(), "view": "explore"}))
            seq = 0

            async def change(name: str, value: float) -> float:
                nonlocal seq
                seq, began = seq + 1, time.perf_counter()
                await live.send(json.dumps({"seq": seq, "actions": [[name, value]]}))
                while not (reply := text_of(await live.recv(decode=False))).get("fit") or reply["frame"]["working"]:
                    if "failure" in reply:
                        raise RuntimeError(reply["failure"])
                seconds = time.perf_counter() - began
                if not set(query.split("&")) <= set(reply["link"].split("&")):
                    raise RuntimeError("A visitor was shown someone else's experiment.")
                return seconds

            await change("refresh", 0)
            yield change


async def pupil(server: Server, seed: int) -> list[float]:
    chance, replies = random.Random(seed), []
    async with visitor(server, f"seed={seed}") as change:
        for _ in range(SECONDS):
            await asyncio.sleep(chance.uniform(0.5, 1.5))
            name, low, high = chance.choice([("C", -1, 3), ("gamma", -1, 1.5), ("epsilon", -2, -0.3)])
            replies.append(await change(name, 10 ** chance.uniform(low, high)))
    return replies


async def huge_fit(server: Server) -> None:
    async with visitor(server, "data=distractors&size=200000&C=1000"):
        raise RuntimeError("The fit was meant to outlast the measurement.")


async def searcher(server: Server, seed: int) -> None:
    async with visitor(server, f"data=friedman&size=3000&seed={seed}") as change:
        while True:
            await change("reset", 0)
            await change("find", 0)


def exporter(server: Server, ready: threading.Event, finished: threading.Event) -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page, is_taken = uploading(browser, server, table_file(folder, EXPORTED_ROWS))
        assert is_taken
        page.get_by_role("link", name="Explore", exact=True).click()
        page.get_by_text("Save and share").click()
        page.get_by_role("button", name="Points (CSV)").wait_for()
        ready.set()
        while not finished.is_set():
            with page.expect_download() as download:
                page.get_by_role("button", name="Points (CSV)").click()
            download.value.delete()


async def measure_load(server: Server) -> None:
    table(
        "Replies, each visitor changing a setting about once a second",
        ["visitors", "median, ms", "95th percentile, ms", "against one"],
    )
    alone = 0.0

    async def measure(label: str, pupils: int, *burdens: Coroutine[None, None, None]) -> None:
        nonlocal alone
        tasks = [asyncio.create_task(burden) for burden in burdens]
        replies = np.concatenate(await asyncio.gather(*(pupil(server, seed) for seed in range(pupils))))
        slow = float(np.percentile(replies, 95))
        alone = alone or slow
        row(label, ms(float(np.median(replies))), ms(slow), times(slow / alone))
        for task in tasks:
            if not task.cancel():
                task.result()

    await measure("1", 1)
    await measure(f"{VISITORS}", VISITORS)
    await measure(f"{VISITORS}, one of them fitting 200,000 × 10", VISITORS - 1, huge_fit(server))
    ready, finished = threading.Event(), threading.Event()
    exporting = asyncio.create_task(asyncio.to_thread(exporter, server, ready, finished))
    while not (ready.is_set() or exporting.done()):
        await asyncio.sleep(0.2)
    try:
        label = f"{VISITORS}, {SEARCHERS} of them searching and one exporting {EXPORTED_ROWS:,} rows"
        await measure(label, VISITORS - SEARCHERS - 1, *(searcher(server, seed) for seed in range(SEARCHERS)))
    finally:
        finished.set()
        await exporting


async def measure_memory(server: Server) -> None:
    marks, chance, sizes = (250, 500, 1000, 1500, 2000), random.Random(0), []
    table("The server's memory over consecutive refits of 2,000 points", ["refits", *(f"{mark:,}" for mark in marks)])
    async with visitor(server, "size=2000") as change:
        for refit in range(1, marks[-1] + 1):
            await change(chance.choice(["C", "gamma"]), 10 ** chance.uniform(-1, 1.5))
            if refit in marks:
                sizes.append(megabytes(server))
    row("MB", *sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["memory", "load"], help="one of the two tables")
    only = parser.parse_args().only
    warm_up()
    for name, measure in {"memory": measure_memory, "load": measure_load}.items():
        if only in (None, name):
            with serving() as server:
                asyncio.run(measure(server))


if __name__ == "__main__":
    main()
