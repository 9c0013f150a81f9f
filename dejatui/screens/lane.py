"""Work off the UI thread: reads, where only the newest matters, and writes, where every one does."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from dejatui.errors import Cancelled

Result = TypeVar("Result")
IsCancelled = Callable[[], bool]


class Lane:
    """One job runs at a time. A newer one cancels it, and any that wait, and their answers are dropped."""

    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self._on_error = on_error
        self._thread = ThreadPoolExecutor(1)
        self._newest = 0
        self._idle = asyncio.Event()
        self._idle.set()

    @property
    def busy(self) -> bool:
        return not self._idle.is_set()

    def submit(self, job: Callable[[IsCancelled], Result], on_done: Callable[[Result], None]) -> None:
        """`on_done` is called on the UI thread."""
        self._newest += 1
        self._idle.clear()
        ticket = self._newest

        def is_cancelled() -> bool:
            return ticket != self._newest

        def work() -> Callable[[], None] | None:
            try:
                return None if is_cancelled() else partial(on_done, job(is_cancelled))
            except Cancelled:
                return None
            except BaseException as error:  # A panic in a native library is no `Exception`.
                return partial(self._on_error, error)

        def deliver(future: asyncio.Future[Callable[[], None] | None]) -> None:
            if is_cancelled():
                return
            self._idle.set()
            try:
                if answer := future.result():
                    answer()
            except Exception as error:
                self._on_error(error)

        asyncio.get_running_loop().run_in_executor(self._thread, work).add_done_callback(deliver)

    def cancel(self) -> None:
        self._newest += 1
        self._idle.set()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown(wait=False)

    async def settled(self) -> None:
        while self.busy:
            await self._idle.wait()


class Errands:
    """Jobs run in the order given, and none is dropped."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._unfinished: set[asyncio.Future[Any]] = set()

    def run(self, job: Callable[[], Result]) -> asyncio.Future[Result]:
        future = asyncio.get_running_loop().run_in_executor(self._thread, job)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    async def settled(self) -> None:
        while self._unfinished:
            await asyncio.wait(self._unfinished)
