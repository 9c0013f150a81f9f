"""Choosing a file to blame: any that an agent touched, or one that a session changed."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial

from rich.text import Text

from dejatui.blame.files import Listed, changed_by, every_file, matching
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.picker import Choice, Offer, Offers, PickerScreen
from dejatui.widgets.typeset import end_of


class _Paths(Offers):
    WIDEST = 120
    words: Collection[str] = ()

    def title_of(self, item: Offer, room: int) -> Text:
        title = Text(end_of(item.choice.title, room))
        if self.words:
            title.highlight_words(self.words, "selected-match", case_sensitive=False)
        return title


class FilesScreen(PickerScreen):
    def __init__(
        self, keymap: Keymap, then: Callable[[str], Awaitable[None]], session: Session | None = None
    ) -> None:
        """`then` is given the path once the picker has closed."""
        self._paths = _Paths()
        super().__init__(keymap, "Changed" if session else "Blame", [], offers=self._paths)
        self._then, self._session = then, session
        self._files: list[Listed] | None = None
        self._loading = self.new_lane()

    def on_mount(self) -> None:
        self.footer.set_status("Reading…")
        self.reload(())

    def reload(self, gone: Collection[str]) -> None:
        library, session = self.host.library, self._session

        def load(_: object) -> list[Listed]:
            if session is None:
                return every_file(library)
            now = library.catalog.as_it_is_now(session)
            return changed_by(library, now) if now else []

        def keep(files: list[Listed]) -> None:
            nothing = "This session changed no file." if session else "No session has edited or read a file."
            self.give_reason("" if files else nothing)
            if files != self._files:
                in_place, self._files = self._files is not None and not self._matching.busy, files
                self.narrow(in_place)

        self._loading.submit(load, keep)

    def narrow(self, in_place: bool = False) -> None:
        files, typed = self._files, self._editor.text
        if files is None:
            return

        def match(_: object) -> list[Offer]:
            found = matching(files, typed)
            return [
                Offer(Choice(one.label, one.detail, partial(self._then, one.path)), 0, ()) for one in found
            ]

        def show(offers: list[Offer]) -> None:
            self._paths.words = typed.split()
            self.show_offers(offers, len(files), in_place)

        self._matching.submit(match, show)
