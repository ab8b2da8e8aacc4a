"""Runs matplotlib in a subprocess, so that its import and rendering overlap with reading and writing the data.

The subprocess writes no file, and exits at the end of its stdin, so it does not outlive a killed parent.
`multiprocessing` would start a second subprocess to track its semaphores, and leaves orphans running.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

# The subprocess imports from the parent's `sys.path`, which is passed as its arguments.
_BOOTSTRAP = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; "
    "from xl_tsvd.plotting.worker import serve_requests; serve_requests()"
)


class RendererProcess:
    def __init__(self) -> None:
        isolation_flags = ["-E"] * sys.flags.ignore_environment + ["-s"] * sys.flags.no_user_site
        self.process = subprocess.Popen(
            [sys.executable, *isolation_flags, "-c", _BOOTSTRAP, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # exceptions are returned; Ctrl+C must not print a second traceback
        )

    def call_function(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Call `function` in the subprocess, and return its result or raise its exception. Not thread-safe."""
        assert self.process.stdin and self.process.stdout
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            result = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.process.kill()
            message = Message("The chart rendering process exited with status {}.")
            raise InputError(message.format(self.process.wait()), code="write_failed") from error
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes, which may hold an unsent request, and waits
            pass


@contextmanager
def render_in_subprocess() -> Iterator[RendererProcess]:
    renderer = RendererProcess()
    try:
        from xl_tsvd import plotting  # imports NumPy, so the subprocess is started first

        with plotting.use_executor(renderer.call_function):
            yield renderer
    finally:
        renderer.close()
