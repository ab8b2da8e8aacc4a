"""The main loop of the subprocess that `cli.renderer_process` starts."""

import pickle
import sys
import traceback
from contextlib import suppress

from xl_tsvd import plotting


def serve_requests() -> None:
    """Answer each pickled `(function, arguments)` on stdin with a pickled result or exception on stdout, until EOF."""
    with suppress(Exception):  # the first request raises it again, and returns it to the parent
        _disable_docstring_generation()
        plotting.load_renderer()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(*arguments)
        except Exception as error:
            error.add_note(traceback.format_exc())
            result = error
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _disable_docstring_generation() -> None:
    """matplotlib spends a third of its import time on listing each Artist's properties in docstrings."""
    from matplotlib import artist

    artist.kwdoc = lambda artist: ""
    artist.Artist._update_set_signature_and_docstring = lambda: None  # type: ignore[attr-defined]
