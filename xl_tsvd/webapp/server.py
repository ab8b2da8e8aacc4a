"""Starts and stops the local web server."""

import gc
import os
import secrets
import socket
import tempfile
import webbrowser
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message
from xl_tsvd.io.termination import unwind_on_termination
from xl_tsvd.webapp.sources import PageInput

_LOOPBACK_ADDRESS = "127.0.0.1"
IDLE_TIMEOUT = 600  # seconds without a connected tab


def serve_page(
    initial_input: PageInput | Path | None,
    lang: str,
    *,
    port: int = 0,
    open_browser: bool = True,
    on_listening: Callable[[str], None] = lambda url: None,
    idle_timeout: int = IDLE_TIMEOUT,
) -> None:
    """Serve the page until no tab has been connected for `idle_timeout` seconds. Port 0 selects a free port.

    Each new tab starts on `initial_input`. NiceGUI's application is a singleton, so call this once per process.
    """
    with (
        unwind_on_termination(),
        _open_listener(port) as listener,
        tempfile.TemporaryDirectory(prefix="xl-tsvd-", ignore_cleanup_errors=True) as temporary_directory,
    ):
        host = f"{_LOOPBACK_ADDRESS}:{listener.getsockname()[1]}".removesuffix(":80")
        token = secrets.token_urlsafe(24)
        url = f"http://{host}/{token}/"
        on_listening(url)
        if open_browser:  # the listener queues the request, so the browser starts while NiceGUI is imported
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        # NiceGUI would otherwise import pyplot, and read its storage from the working directory.
        os.environ.update(MATPLOTLIB="false", NICEGUI_STORAGE_PATH=temporary_directory)
        from xl_tsvd.webapp.application import create_server

        server = create_server(initial_input, lang, Path(temporary_directory), host, token, idle_timeout)
        gc.freeze()
        gc.enable()  # the command line disables it for short runs
        server.run([listener])


def _open_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK_ADDRESS, port))
    except (OSError, OverflowError) as error:
        message = Message("Port {} is in use or invalid. Choose another, or omit --port.")
        raise InputError(message.format(port), code="port_unavailable", parameter="port") from error
