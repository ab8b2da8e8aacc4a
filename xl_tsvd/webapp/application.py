"""The NiceGUI application: one route, and one `Session` per browser tab."""

import asyncio
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import Client, app, run, ui

from xl_tsvd.webapp.guard import RequestGuard
from xl_tsvd.webapp.page import Page
from xl_tsvd.webapp.session import Session
from xl_tsvd.webapp.sources import PageInput

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_RECONNECT_TIMEOUT = 30  # seconds; also sets the heartbeat interval, which must outlast a solver that holds the GIL


def create_server(
    initial_input: PageInput | Path | None,
    lang: str,
    temporary_directory: Path,
    host: str,
    token: str,
    idle_timeout: int,
) -> uvicorn.Server:
    sessions: dict[str | None, Session] = {}  # by tab ID, which a reload preserves

    @ui.page("/")
    async def show_page(client: Client) -> None:
        ui.add_css(_STATIC_DIRECTORY / "page.css")
        ui.colors(primary="#1F5FA8", negative="#B3261E")
        await client.connected()
        is_new_tab = client.tab_id not in sessions
        page = Page(sessions.setdefault(client.tab_id, Session(lang, temporary_directory)))
        if is_new_tab and initial_input:
            page.open_input(initial_input)
        else:
            page.resume_session()

    async def stop_when_idle() -> None:
        idle_seconds = 0  # counted, not read from a clock, so that system sleep is excluded
        while idle_seconds < idle_timeout:
            await asyncio.sleep(1)
            is_connected = any(client.has_socket_connection for client in Client.instances.values())
            idle_seconds = 0 if is_connected else idle_seconds + 1
        server.should_exit = True

    root = FastAPI(openapi_url=None)
    app.on_startup(run.reset)  # discards the unused process pool, whose semaphores would leak on SIGTERM
    app.on_startup(stop_when_idle)
    ui.run_with(
        root,
        mount_path=f"/{token}",
        title="xl-tsvd",
        favicon=(_STATIC_DIRECTORY / "icon.svg").read_text(encoding="utf-8"),
        language="zh-CN" if lang == "zh" else "en-US",
        binding_refresh_interval=None,
        reconnect_timeout=_RECONNECT_TIMEOUT,
        gzip_middleware_factory=None,
        tailwind=False,
        show_welcome_message=False,
    )
    config = uvicorn.Config(
        RequestGuard(root, host, token),
        ws="wsproto",
        ws_per_message_deflate=False,
        proxy_headers=False,
        log_config=None,  # the default formatter requires sys.stdout, which is None under pythonw
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    return server
