"""Slow work, kept off the event loop."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# How long an interrupted run waits for such work before it leaves without it.
_GRACE_S = 3.0


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike a pool's threads, these never queue behind a slow one and never hold up an exit."""
    result = asyncio.wrap_future(start_thread(work))
    try:
        return await asyncio.shield(result)
    except asyncio.CancelledError:
        # The caller is about to close what the thread is using.
        await asyncio.wait([result], timeout=_GRACE_S)
        result.cancel()
        raise


def start_thread(work: Callable[[], T]) -> concurrent.futures.Future[T]:
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
