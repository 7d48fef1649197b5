"""The live plot's routes: its scripts, and the socket that carries input and frames.

A Streamlit rerun for each input would cost several times the fit itself, and could not be interrupted.
"""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from svr_core.common.compiling import in_a_hurry, interpreted
from svr_core.models.warm_up import warm_up
from svr_ui import first_start
from svr_ui.live import housekeeping
from svr_ui.live.assets import FILES
from svr_ui.live.conversation import Conversation
from svr_ui.live.frame import View
from svr_ui.state import turns
from svr_ui.state.visitor import Visitor

VIEWS: dict[str, type[View]] = {}  # those that a page has shown, by key
_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows may register .js as plain text
_UNKNOWN_VISITOR = 4001
_SWITCH_SECONDS = 0.0005  # a reply takes the interpreter's lock many times, and by default waits 5 ms for each
_QUIET = 0.15  # seconds without a frame, after which progress and news go out


MIDDLEWARE = [Middleware(housekeeping.plain_downloads)]


def routes() -> list[BaseRoute]:
    base = housekeeping.served_at("live")
    return [WebSocketRoute(f"{base}/socket", _converse), Route(base + "/{name}", _file)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    threading.Thread(target=_warm_up, name="svr-warm-up", daemon=True).start()
    sys.setswitchinterval(_SWITCH_SECONDS)
    housekeeping.keep_uploads_off_the_disk()
    housekeeping.hold_downloads_until_fetched()
    threading.Thread(target=housekeeping.open_browser, name="svr-browser", daemon=True).start()
    sweeper = asyncio.create_task(housekeeping.forget_the_departed())
    yield
    sweeper.cancel()


def _warm_up() -> None:
    in_a_hurry.set()
    interpreted.set()
    first_start.small_fits_are_ready.wait()
    interpreted.clear()
    first_start.all_is_ready.wait()
    in_a_hurry.clear()
    warm_up()


def _file(request: Request) -> Response:
    path = FILES.get(request.path_params["name"])
    if path is None:
        return Response(status_code=404)
    # Revalidated on each load, so that a browser never mixes the scripts of two releases.
    response = FileResponse(
        path, stat_result=path.stat(), media_type=_TYPES.get(path.suffix), headers={"Cache-Control": "no-cache"}
    )
    return Response(status_code=304) if request.headers.get("if-none-match") == response.headers["etag"] else response


def _is_welcome(host: str | None, origin: str | None) -> bool:
    """Streamlit's check of Origin is not used, as it asks a server on the internet for this machine's address."""
    named = [st.get_option("browser.serverAddress"), *st.get_option("server.corsAllowedOrigins")]
    names = {urlsplit(name).hostname or name for name in named}
    page = urlsplit(origin or f"//{host}")
    is_own_page = page.netloc == host or page.hostname in names or not st.get_option("server.enableCORS")
    return is_host_allowed(host) and is_own_page


async def _converse(socket: WebSocket) -> None:
    if not _is_welcome(socket.headers.get("host"), socket.headers.get("origin")):
        return await socket.close()
    await socket.accept()
    with suppress(WebSocketDisconnect, TimeoutError, ValueError, KeyError, TypeError):
        hello = await asyncio.wait_for(socket.receive_json(), 10)
        visitor = Visitor.find(hello["token"])
        if visitor is None or hello["view"] not in VIEWS:
            return await socket.close(_UNKNOWN_VISITOR)
        await _relay(socket, visitor, hello)
    return None


async def _relay(socket: WebSocket, visitor: Visitor, hello: dict[str, Any]) -> None:
    visitor.resume(hello.get("previous"))
    loop, outbox = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def send(reply: bytes) -> None:
        with suppress(RuntimeError):  # the server is shutting down
            loop.call_soon_threadsafe(outbox.put_nowait, reply)

    conversation = Conversation(VIEWS[hello["view"]](visitor), send, hello.get("keepsake"))

    async def write() -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                try:
                    reply: bytes | None = await asyncio.wait_for(outbox.get(), _QUIET)
                except TimeoutError:
                    reply = conversation.news() or conversation.status()
                if reply is not None:
                    await socket.send_bytes(reply)
                    turns.end_reply(socket)

    writer = asyncio.create_task(write())
    threading.Thread(target=conversation.run, name="svr-live-plot", daemon=True).start()
    try:
        while True:
            message = dict(await socket.receive_json())
            turns.begin_reply(socket)
            conversation.receive(message)
    finally:
        turns.end_reply(socket)
        conversation.receive(None)
        writer.cancel()
