"""What the server must do that Streamlit leaves undone."""

import asyncio
import sys
import time
import webbrowser
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime
from streamlit.runtime import media_file_manager
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.state import SessionState
from streamlit.web.server import server_util

from svr_ui.state import memory, turns

_SWEEP_SECONDS = 1
_FETCH_SECONDS = 10  # for a browser to ask for a download that it has had made
_PIECE = 2**18  # bytes
_FOR_A_REPLY = 0.02  # seconds between two pieces, while another visitor waits


def keep_uploads_off_the_disk() -> None:
    MultiPartParser.spool_max_size = sys.maxsize  # Streamlit still enforces its own limit


class _HeldFile(media_file_manager.MediaFileMetadata):
    def __init__(self, kind: MediaFileKind) -> None:
        super().__init__(kind)
        self._held_until = time.monotonic() + _FETCH_SECONDS

    @property
    def is_marked_for_delete(self) -> bool:
        return super().is_marked_for_delete and time.monotonic() > self._held_until


def hold_downloads_until_fetched() -> None:
    """Streamlit deletes a download once any two pages have run, which in a class can be before it is fetched."""
    media_file_manager.MediaFileMetadata = _HeldFile  # type: ignore[misc, assignment]


def served_at(path: str) -> str:
    """Under the app's sub-path, if it has one."""
    return "/".join(["", *filter(None, str(st.get_option("server.baseUrlPath")).split("/")), path])


def plain_downloads(app: ASGIApp) -> ASGIApp:
    """Sends downloads in pieces, and uncompressed: for a large table, either of Streamlit's ways holds others up."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_pieces(message: Message) -> None:
            body = message.get("body", b"")
            whole = max(len(body) - 1, 0) // _PIECE * _PIECE
            for start in range(0, whole, _PIECE):
                await send({**message, "body": body[start : start + _PIECE], "more_body": True})
                await asyncio.sleep(_FOR_A_REPLY * turns.is_replying())
            await send({**message, "body": body[whole:]} if whole else message)

        if scope["type"] != "http" or not scope["path"].startswith(served_at("media/")):
            return await app(scope, receive, send)
        if (b"sec-fetch-mode", b"cors") in scope["headers"]:
            # Streamlit's button also probes the file with a script that never reads it. A large one would then hold
            # one of the browser's six connections for good. Browsers mark it so only under HTTPS, and on localhost.
            return await Response(status_code=204, headers={"Cache-Control": "no-store"})(scope, receive, send)
        headers = [each for each in scope["headers"] if each[0] != b"accept-encoding"]
        return await app({**scope, "headers": headers}, receive, send_in_pieces)

    return handle


def open_browser() -> None:
    """Streamlit does this for a plain script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        webbrowser.open(server_util.get_url(st.get_option("browser.serverAddress")))


async def forget_the_departed() -> None:
    """Streamlit drops a session whose time is up, and lets go of the last that it served, only when another comes."""
    sessions: Any = runtime.get_instance()._session_mgr
    known: set[AppSession] = set()
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        sessions._session_storage._cache.expire()
        before, known = known, {each.session for each in sessions.list_sessions()}
        if departed := before - known:
            for session in departed:
                session.shutdown()
                session._session_state = SessionState()  # `clear` would leave the widgets' callbacks
            runtime.get_instance().media_file_mgr.remove_orphaned_files()  # `shutdown` only marks a last download
            memory.give_back()
