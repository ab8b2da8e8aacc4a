"""Console output: results on stdout, progress and errors on stderr."""

import io
import os
import re
import sys

from xl_tsvd.i18n import DisplayText, Message, translate_text


class Console:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        self._progress_width = 0  # in terminal columns
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # not every console can print Chinese

    def show_progress(self, step: Message) -> None:
        if sys.stderr.isatty():
            self._clear_progress()
            line = self._sanitize_text(step) + "..."
            print(line, end="", file=sys.stderr, flush=True)
            self._progress_width = sum(1 if character.isascii() else 2 for character in line)

    def print_lines(self, *lines: DisplayText) -> None:
        self._clear_progress()
        try:
            for line in lines:
                print(self._sanitize_text(line), flush=True)
        except BrokenPipeError:  # as with `| head`; redirecting stdout prevents a second error at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def print_error(self, message: DisplayText) -> None:
        self._clear_progress()
        print(f"xl-tsvd: {self._sanitize_text(message)}", file=sys.stderr)

    def _sanitize_text(self, text: DisplayText) -> str:
        """Translate `text` and replace control characters, which the terminal would interpret."""
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", translate_text(text, self.lang))

    def _clear_progress(self) -> None:
        if self._progress_width:
            print("\r" + " " * self._progress_width + "\r", end="", file=sys.stderr, flush=True)
            self._progress_width = 0
