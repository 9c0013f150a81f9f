"""What screens ask of the app."""

from typing import TYPE_CHECKING

from dejatui.screens.base import ActionScreen
from dejatui.screens.lane import Lane
from dejatui.widgets.workarounds import SturdyApp

if TYPE_CHECKING:
    from dejatui.resume import Launch


class Host(SturdyApp):
    def __init__(self, demo: bool) -> None:
        super().__init__()
        self.demo = demo
        self.launch: Launch | None = None
        """What takes the terminal over once the app has exited."""
        self.copying, self.exporting = Lane(self._report), Lane(self._report)
        """These are the app's, so that leaving a screen does not cancel them."""

    def tell(self, report: str, text: str = "") -> None:
        """On whichever screen is on show by now."""
        if self.screen_stack and isinstance(screen := self.screen, ActionScreen):
            screen.show_receipt(report, text)

    async def errands_done(self) -> None:
        await self.copying.settled()
        await self.exporting.settled()

    async def on_unmount(self) -> None:
        await self.errands_done()

    def _report(self, error: BaseException) -> None:
        from dejatui.index.faults import explain

        self.tell(explain(error))
