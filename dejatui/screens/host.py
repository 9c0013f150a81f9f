"""What screens ask of the app: writes that outlive them, and word of every change to the library."""

import asyncio
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, cast

from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.updates.status import Progress, Stage, Update
from dejatui.index.visibility import gate_files
from dejatui.screens.lane import Errands, Lane, Result
from dejatui.sources.stamps import stamp_of_paths
from dejatui.text.labels import progress_label
from dejatui.widgets.workarounds import SturdyApp

if TYPE_CHECKING:
    from dejatui.forget.plan import Entry
    from dejatui.resume import Launch
    from dejatui.screens.base import ActionScreen

_LIST_CHECK_SECONDS = 0.5


class UpdateSource(Protocol):
    def events(self) -> Iterator[Progress | Update]: ...

    def request(self) -> None: ...


class Host(SturdyApp):
    def __init__(self, library: Library, updates: UpdateSource, demo: bool) -> None:
        super().__init__()
        self.library, self.demo = library, demo
        self.launch: Launch | None = None
        """What takes the terminal over once the app has exited."""
        self.copying, self.exporting, self.applying = (Lane(self._report) for _ in range(3))
        """These are the app's, so that leaving a screen does not cancel them."""
        self.forgotten: list[list[Entry]] = []
        """The batches that can be undone, the latest last."""
        self.last_update: Update | None = None
        """None until the first pass of indexing has ended."""
        self.long_wait: asyncio.Future[Any] | None = None
        """What a key is waiting for, once the footer says so."""
        self.key_time = 0.0
        """When the key that is being dealt with arrived, by the monotonic clock."""
        self._updates = updates
        self._progress: Progress | None = None
        # Apart, so that a forget never queues behind a write that waits for the writer's lock.
        self._quick_writes, self._slow_writes = Errands(), Errands()
        self._lists_stamp = self._stamp_of_lists()

    @property
    def screens(self) -> "list[ActionScreen]":
        """The one on show is last."""
        return cast("list[ActionScreen]", self.screen_stack)

    @property
    def activity(self) -> str:
        """What the writer is doing, for the footer."""
        if (progress := self._progress) is None:
            return ""
        return progress_label(progress.stage) + (f" {progress.fraction:.0%}" if progress.fraction else "…")

    def tell(self, report: str, text: str = "") -> None:
        """On whichever screen is on show by now."""
        if self.is_running and self.screens:
            self.screens[-1].show_receipt(report, text)

    def announce(self, news: str) -> None:
        """As `tell`, in the footer's one line."""
        if self.is_running and self.screens:
            self.screens[-1].footer.say(news, "strong")

    async def search_for(self, query: str) -> None:
        """Goes back to the first screen."""
        raise NotImplementedError

    async def write_now(self, write: Callable[[], Result], stage: Stage | None = None) -> Result:
        """For a write that takes a moment. `stage` is the work that it leaves to the writer."""
        if stage:
            self._show_progress(Progress(stage))
        return await asyncio.shield(self._quick_writes.run(lambda: self._written(write)))

    def write_later(self, write: Callable[[], Result], on_done: Callable[[Result], None]) -> None:
        """For one that may have to wait. Every screen is reloaded afterwards."""

        def finish(future: asyncio.Future[Result]) -> None:
            if error := future.exception():
                self._report(error)
            else:
                self.reload()
                on_done(future.result())

        self._slow_writes.run(lambda: self._written(write)).add_done_callback(finish)

    def reload(self, gone: Collection[str] = ()) -> None:
        """Every screen shows what has changed. Sessions with the ids in `gone` leave at once."""
        if not self.is_running:
            return
        self._lists_stamp = self._stamp_of_lists()
        self.library.refresh()
        for screen in self.screens:
            try:
                screen.reload(gone)
            except Exception as error:
                screen.report(error)

    def follow_updates(self) -> None:
        threading.Thread(target=self._relay_updates, args=[asyncio.get_running_loop()], daemon=True).start()
        self.run_worker(self._watch_lists())

    async def errands_done(self) -> None:
        for errands in (self._quick_writes, self._slow_writes, self.copying, self.exporting):
            await errands.settled()

    async def on_unmount(self) -> None:
        await self.errands_done()

    def _written(self, write: Callable[[], Result]) -> Result:
        """The writer is asked from the same thread, so that it hears even if the app is exiting."""
        try:
            return write()
        finally:
            self._updates.request()

    def _stamp_of_lists(self) -> int:
        return stamp_of_paths(gate_files(self.library.folders))

    async def _watch_lists(self) -> None:
        """The writer reports another process's forget only after the purge, which can take seconds."""
        while True:
            await asyncio.sleep(_LIST_CHECK_SECONDS)
            if self._stamp_of_lists() != self._lists_stamp:
                self.reload()

    def _relay_updates(self, loop: asyncio.AbstractEventLoop) -> None:
        """Runs on a thread."""
        try:
            for event in self._updates.events():
                loop.call_soon_threadsafe(self.call_later, self._take_update, event)
        except Exception as error:
            failed = Update(stale=True, notes=(f"The index was not updated. {explain(error)}",))
            with suppress(RuntimeError):  # The loop has closed, so there is nobody to tell.
                loop.call_soon_threadsafe(self.call_later, self._take_update, failed)

    def _take_update(self, event: Progress | Update) -> None:
        commits = self._progress.commits if self._progress else 0
        if isinstance(event, Update):
            self.last_update = event
        self._show_progress(event if isinstance(event, Progress) else None)
        if isinstance(event, Update) or event.commits > commits:
            self.reload()

    def _show_progress(self, progress: Progress | None) -> None:
        self._progress = progress
        for screen in self.screens:
            screen.footer.set_activity(self.activity)

    def _report(self, error: BaseException) -> None:
        self.tell(explain(error))
