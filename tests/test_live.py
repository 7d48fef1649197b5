"""The live plot's server side, with no browser."""

import asyncio
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from pathlib import Path
from time import sleep
from types import SimpleNamespace

import numpy as np
import pytest
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from streamlit.runtime import media_file_manager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from svr_core.common.errors import InputError
from svr_core.experiment.storage import MAX_SAVED_BYTES
from svr_ui.live import housekeeping
from svr_ui.state import memory, turns
from svr_ui.text import duration, for_plotly, number, percent, r_squared


def test_small_values_keep_their_digits_and_names_stay_text():
    assert [number(value) for value in (0.000123456, -4.2e-11)] == ["0.000123", "−4.2e−11"]
    assert [percent(share) for share in (0, 0.003, 0.5, 0.998, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [r_squared(value) for value in (1, 0.9999, 0.9961, -0.0001)] == ["1", ">0.999", "0.996", "0"]
    assert duration(2e-5) == "0.1 ms"
    assert for_plotly("<b>%{x}") == "&lt;b&gt;%&#123;x}"


def test_a_file_past_the_memory_budget_is_refused_before_or_after_it_is_read(monkeypatch):
    memory.give_back()
    monkeypatch.setenv(memory.BUDGET_VARIABLE, str(memory.psutil.Process().memory_info().rss / 1e9 + 0.05))
    with memory.room_for(1_000_000):
        pass
    with pytest.raises(InputError, match="memory budget"), memory.room_for(50_000_000):
        pytest.fail("read in spite of its size")
    held = []
    with pytest.raises(InputError, match="memory budget"), memory.room_for(1000):
        held.append(np.ones(20_000_000))


def test_long_work_waits_for_a_quick_reply_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(turns, "QUICK", 60)
    for longest_wait, passes_alone in ((60, False), (0.01, True)):
        monkeypatch.setattr(turns, "_LONGEST_WAIT", longest_wait)
        turns.begin_reply("a slider")
        (work := threading.Thread(target=turns.give_way, daemon=True)).start()
        work.join(10 if passes_alone else 0.05)
        assert work.is_alive() != passes_alone
        turns.end_reply("a slider")
        work.join(10)
        assert not work.is_alive()


def test_a_large_download_arrives_whole_in_pieces():
    content, sent = bytes(range(256)) * 3000, []

    async def media(scope, receive, send):
        assert scope["headers"] == []
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": content})

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "path": "/media/a.csv", "headers": [(b"accept-encoding", b"gzip")]}
    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop running on this thread
        apart.submit(asyncio.run, housekeeping.plain_downloads(media)(scope, None, send)).result()
    assert b"".join(each["body"] for each in sent[1:]) == content
    assert [each.get("more_body", False) for each in sent[1:]] == [True, True, False]


def test_a_search_waits_for_its_turn_until_the_other_has_left(monkeypatch):
    now = 0.0
    monkeypatch.setattr(turns, "_AT_ONCE", 1)
    monkeypatch.setattr(turns, "_takers", {})
    monkeypatch.setattr(turns, "time", SimpleNamespace(monotonic=lambda: now, sleep=lambda _: sleep(0.001)))
    with ThreadPoolExecutor(1) as pool, turns.taking_turns() as first:
        with turns.taking_turns() as second:
            second()  # quick work waits for no turn
            now += 2 * turns._TURN
            first()
            waiting = pool.submit(second)
            assert wait([waiting], 0.05).not_done
            now += turns._TURN
            waiting.result(10)
            waiting = pool.submit(first)
            assert wait([waiting], 0.05).not_done
        waiting.result(10)


def test_a_download_outlasts_the_pages_of_others_and_is_then_freed(monkeypatch):
    monkeypatch.setattr(media_file_manager, "MediaFileMetadata", media_file_manager.MediaFileMetadata)
    housekeeping.hold_downloads_until_fetched()
    for seconds, is_kept in ((60, True), (-1, False)):
        monkeypatch.setattr(housekeeping, "_FETCH_SECONDS", seconds)
        files = media_file_manager.MediaFileManager(storage := MemoryMediaFileStorage("/media"))
        url = files.execute_deferred(files.add_deferred(lambda: b"x,y", "text/csv", "here", "points.csv"))
        for _ in range(3):
            files.remove_orphaned_files()
        with nullcontext() if is_kept else pytest.raises(MediaFileStorageError):
            assert storage.get_file(url.rpartition("/")[2]).content == b"x,y"


def test_the_server_takes_whatever_can_be_saved():
    config = tomllib.loads((Path(__file__).parents[1] / ".streamlit" / "config.toml").read_text())
    assert config["server"]["maxUploadSize"] * 2**20 >= MAX_SAVED_BYTES


def test_a_large_upload_stays_off_the_disk(monkeypatch):
    async def body():
        yield b'--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n' + bytes(3_000_000) + b"\r\n--b--"

    def is_in_memory():
        parser = MultiPartParser(Headers({"content-type": "multipart/form-data; boundary=b"}), body())
        with ThreadPoolExecutor(1) as pool, pool.submit(asyncio.run, parser.parse()).result()["f"].file as file:
            return file.name is None

    monkeypatch.setattr(MultiPartParser, "spool_max_size", MultiPartParser.spool_max_size)
    assert not is_in_memory()
    housekeeping.keep_uploads_off_the_disk()
    assert is_in_memory()


def test_replies_begin_in_the_order_that_they_came_and_a_slow_one_loses_its_turn(monkeypatch):
    def reply(who):
        turns.wait_in_line(who)
        begun.append(who)
        turns.leave_line(who)

    begun, slow = [], object()
    monkeypatch.setattr(turns, "_line", {})
    monkeypatch.setattr(turns, "_USUAL_REPLY", 60)
    turns.wait_in_line(slow)
    threads = [threading.Thread(target=reply, args=(k,)) for k in range(5)]
    for k, thread in enumerate(threads):
        thread.start()
        while k not in turns._line:
            assert not begun
    turns.leave_line(slow)
    for thread in threads:
        thread.join(20)
    assert begun == list(range(5))
    monkeypatch.setattr(turns, "_USUAL_REPLY", 0.01)
    turns.wait_in_line(slow)
    reply("next")
    assert begun[-1] == "next"
