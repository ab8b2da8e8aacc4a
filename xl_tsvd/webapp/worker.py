"""Runs blocking work off the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, ProgressCallback

T = TypeVar("T")


async def run_in_worker(function: Callable[[ProgressCallback], T], on_progress: ProgressCallback) -> T:
    """Call `function` in a daemon thread, which cannot delay the exit. Every failure is raised as InputError.

    If the awaiting task is cancelled, the thread stops at its next progress report.
    """
    loop = asyncio.get_running_loop()
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    result = asyncio.wrap_future(future)

    def forward_progress(step: Message) -> None:
        if not result.done():
            on_progress(step)

    def report_progress(step: Message) -> None:
        if result.cancelled():
            raise asyncio.CancelledError
        loop.call_soon_threadsafe(forward_progress, step)

    def run_function() -> None:
        try:
            future.set_result(function(report_progress))
        except asyncio.CancelledError:
            return
        except Exception as error:
            future.set_exception(_convert_error(error))

    Thread(target=run_function, daemon=True).start()
    return await result


def _convert_error(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, MemoryError):
        return InputError(Message("There is not enough memory for this data."), code="out_of_memory")
    logging.getLogger(__name__).error("Unexpected error in a worker thread", exc_info=error)
    message = Message("An internal error occurred: {}", context="page")
    return InputError(message.format(repr(error)), code="internal_error")
