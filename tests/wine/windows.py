"""The Windows Python that .ci/setup-wine sets up, with the wheel installed in it."""

import base64
import os
import pickle
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

WINE_DIRECTORY = Path(os.environ.get("XL_TSVD_WINE", Path.home() / ".cache/xl-tsvd/wine"))
PYTHON = WINE_DIRECTORY / "张三 Python" / "python.exe"
ENVIRONMENT = {
    "WINEPREFIX": str(WINE_DIRECTORY / "prefix"),
    "WINEDEBUG": "-all",
    # NumPy needs Microsoft's ucrtbase. winemenubuilder would copy shortcuts to the host's desktop.
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b;winedbg.exe=d;winemenubuilder.exe=d",
    "LC_ALL": "C.UTF-8",  # so the ANSI code page is 1252, which cannot encode the path to Python
    "PYTHONIOENCODING": "utf-8",
    "PYTHONDONTWRITEBYTECODE": "",
}


def to_windows_path(path: Path | str) -> str:
    return "Z:" + str(path).replace("/", "\\")


def start_python(*arguments: str, cwd: Path | str | None = None, **environment: str) -> Any:
    pipes: Any = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)  # Windows Python fails on redirected files
    command = ["wine", str(PYTHON), *arguments]
    env = os.environ | ENVIRONMENT | environment
    return subprocess.Popen(command, cwd=cwd, env=env, stderr=subprocess.STDOUT, encoding="utf-8", **pipes)


def run_python(*arguments: str, **settings: Any) -> tuple[int, str]:
    """Return the exit code and the output."""
    with start_python(*arguments, **settings) as process:
        output, _ = process.communicate("", timeout=600)
    return process.returncode, output


@contextmanager
def start_excel_client(**settings: Any) -> Iterator[Callable[..., Any]]:
    """Start excel_client.py, and yield a function that calls the methods of its ExcelClient by name."""
    with start_python(to_windows_path(Path(__file__).with_name("excel_client.py")), **settings) as process:

        def call_client(name: str, *arguments: Any) -> Any:
            print(base64.b64encode(pickle.dumps((name, arguments))).decode(), file=process.stdin, flush=True)
            output = ""
            while not (line := process.stdout.readline()).startswith("result "):
                output += line
                if not line or line == "failed\n":
                    raise RuntimeError(output)
            return pickle.loads(base64.b64decode(line.removeprefix("result ")))

        call_client("wait_until_ready")
        yield call_client
