"""Cleanup of partially written files when the process receives a termination signal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def unwind_on_termination() -> Iterator[None]:
    """Raise SystemExit in the block on a termination signal, so that its cleanup runs, then exit by that signal.

    A signal that is ignored (`nohup`) or already has a handler is not changed, so blocks can be nested.
    """
    received_signals: list[int] = []

    def handle_signal(number: int, _frame: object) -> None:
        received_signals.append(number)
        if len(received_signals) == 1:  # a repeated signal must not interrupt the cleanup
            raise SystemExit(128 + number)

    is_main_thread = threading.current_thread() is threading.main_thread()  # no other thread can set a handler
    handled_signals = [number for number in _SIGNALS if is_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled_signals:
            signal.signal(number, handle_signal)
        yield
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
        if received_signals:
            signal.raise_signal(received_signals[0])
