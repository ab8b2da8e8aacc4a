import os
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.webapp.browser import start_app, start_python
from xl_tsvd.errors import InputError
from xl_tsvd.webapp import serve_page
from xl_tsvd.webapp.guard import MAX_UPLOAD_BYTES

SOCKET_PATH = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def get_status(url, path, headers=(), method="GET"):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=dict(headers))
        return connection.getresponse().status


@pytest.mark.parametrize(
    ("route", "headers", "accepted_status"),
    [("", {}, 200), ("favicon.ico", {}, 200), (SOCKET_PATH, UPGRADE_HEADERS, 101)],
)
def test_token_host_and_origin_are_required(app_url, route, headers, accepted_status):
    address = urlsplit(app_url)
    path = address.path + route
    assert address.hostname == "127.0.0.1"
    assert get_status(app_url, path, {**headers, "Origin": f"http://{address.netloc}"}) == accepted_status
    assert get_status(app_url, f"/{route}", headers) == 403
    assert get_status(app_url, f"{address.path[:-2]}/{route}", headers) == 403
    assert get_status(app_url, path, {**headers, "Host": f"example.invalid:{address.port}"}) == 403
    assert get_status(app_url, path, {**headers, "Origin": "http://example.invalid"}) == 403


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [({"Content-Length": str(2 * MAX_UPLOAD_BYTES)}, 413), ({"Transfer-Encoding": "chunked"}, 411)],
)
def test_oversized_upload_is_refused_before_its_body(app_url, headers, expected_status):
    path = f"{urlsplit(app_url).path}_nicegui/client/0/upload/0"
    assert get_status(app_url, path, headers, "POST") == expected_status


def test_termination_deletes_uploads(page, tmp_path):
    with start_app(env={**os.environ, "TMPDIR": str(tmp_path)}, stderr=subprocess.PIPE) as (process, url):
        page.goto(url)
        page.set_input_files("input[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"x,y\n1,2\n"})
        page.wait_for_selector(".data-grid")
        assert len(list(tmp_path.rglob("a.csv"))) == 1
        process.terminate()
        assert process.stderr.read() == ""
    assert list(tmp_path.iterdir()) == []


def test_server_stops_without_tabs():
    script = "from xl_tsvd.webapp import serve_page; serve_page(None, 'en', open_browser=False, idle_timeout=1)"
    with start_python("-c", script) as (process, _):
        assert process.wait(60) == 0


def test_occupied_port_is_an_input_error():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(InputError) as caught:
        serve_page(None, "en", port=listener.getsockname()[1], open_browser=False)
    assert caught.value.code == "port_unavailable"
