"""A session as the viewer shows it: a sequence of entries, each made of pieces that are laid out on demand.

An entry is a message's position, or one of the three banners. A result has no entry of its own:
its pieces follow those of its call.
"""

from typing import Literal, NamedTuple

from rich.cells import cell_len

from dejatui.index.library import Library
from dejatui.model import CALL_ROLES, WITHDRAWN, Message, Session
from dejatui.search.within import RESULT_LOOKAHEAD, replayed_count

RELATIVES, REPLAYED, REWOUND = -2, -1, WITHDRAWN - 1

_PIECE_CHARACTERS = 3000
_PIECE_LINES = 80
_LONGEST_MARKDOWN = 32_000
"""Markdown has to be parsed whole, so a longer reply is shown as it was written."""
_BESIDE_A_CALL = 22
"""Cells that the label, the arrow and the outcome take in the line of a fold."""

Form = Literal["banner", "gap", "fold", "prompt", "markdown", "prose", "command", "diff", "output", "aside"]
_CALL_FORMS: dict[str, Form] = {"command": "command", "edit": "diff", "tool": "prose"}


class Piece(NamedTuple):
    form: Form
    position: int
    """Of the message whose text it shows."""
    start: int = 0
    end: int = 0
    from_patch: bool = False
    """The text is the patch of the call's result."""


class Conversation:
    def __init__(self, library: Library, session: Session) -> None:
        self.session = session
        self.message = library.transcript(session.number).get
        self.parent, self.subagents = library.catalog.parent(session), library.catalog.subagents(session)
        self.replayed = replayed_count(library, session)
        self._results: dict[int, int] = {}
        self.as_requested: set[int] = set()
        """Edits shown as they were asked for, since the patch that was applied lacks the match."""
        self.all_open = False
        self._toggled: set[int] = set()
        if self.replayed == session.messages:
            self._toggled.add(REPLAYED if session.messages else REWOUND)

    def carry_on_from(self, earlier: "Conversation") -> None:
        """Keeps the folds of an earlier reading of the same session."""
        self.all_open, self._toggled = earlier.all_open, earlier._toggled
        self.as_requested = earlier.as_requested
        if not self.rewrites(earlier):
            self._results = earlier._results

    def rewrites(self, earlier: "Conversation") -> bool:
        """Whether messages were taken away, rather than only added."""
        now, then = self.session, earlier.session
        return now.messages < then.messages or now.withdrawn != then.withdrawn

    def learn_results(self, calls: dict[int, int]) -> None:
        """A result far from its call is known only once the whole session has been read."""
        self._results = {call: result for result, call in reversed(calls.items())} | self._results

    def result_of(self, call: int) -> tuple[int, Message] | None:
        known = self._results.get(call)
        for position in range(call + 1, call + RESULT_LOOKAHEAD) if known is None else [known]:
            message = self.message(position)
            if message and message.answers == call:
                self._results[call] = position
                return position, message
        return None

    def entry_of(self, position: int) -> int:
        message = self.message(position)
        call = message.answers if message else None
        # Should a call have a second result, that one stands by itself.
        return call if call is not None and self._results.setdefault(call, position) == position else position

    def is_copied_or_withdrawn(self, entry: int) -> bool:
        return 0 <= entry < self.replayed or entry >= WITHDRAWN

    def is_folded_away(self, entry: int) -> bool:
        stretch = REWOUND if entry >= WITHDRAWN else REPLAYED
        return self.is_copied_or_withdrawn(entry) and not self.is_open(stretch)

    def after(self, entry: int) -> int | None:
        if entry == REPLAYED and not self.is_open(REPLAYED):
            entry = self.replayed - 1
        if entry < REWOUND:
            return entry + 1 if entry + 1 < self.session.messages else REWOUND
        return entry + 1 if entry < self.last() else None

    def before(self, entry: int) -> int | None:
        if entry == RELATIVES:
            return None
        earlier = self.session.messages - 1 if entry == REWOUND else entry - 1
        return REPLAYED if 0 <= earlier < self.replayed and not self.is_open(REPLAYED) else earlier

    def last(self) -> int:
        return REWOUND + (self.session.withdrawn if self.is_open(REWOUND) else 0)

    def can_fold(self, entry: int) -> bool:
        if entry in (REPLAYED, REWOUND):
            return True
        message = self.message(entry) if entry >= 0 else None
        return message is not None and message.role not in ("user", "assistant")

    def is_open(self, entry: int) -> bool:
        return (entry in self._toggled) != (self.all_open and entry not in (REPLAYED, REWOUND))

    def toggle(self, entry: int) -> None:
        self._toggled ^= {entry}

    def toggle_all(self) -> None:
        """The replayed and the withdrawn stretches stay as they are."""
        self.all_open = not self.all_open
        self._toggled &= {REPLAYED, REWOUND}

    def reveal(self, entry: int) -> None:
        if self.is_folded_away(entry):
            self.toggle(REWOUND if entry >= WITHDRAWN else REPLAYED)
        if self.can_fold(entry) and not self.is_open(entry):
            self.toggle(entry)

    def pieces(self, entry: int, width: int) -> list[Piece]:
        banners = {
            RELATIVES: self.parent or self.subagents,
            REPLAYED: self.replayed,
            REWOUND: self.session.withdrawn,
        }
        if entry in banners:
            gap = [Piece("gap", entry)] * (entry == REWOUND)
            return [*gap, Piece("banner", entry)] if banners[entry] else []
        message = self.message(entry)
        if message is None or self.entry_of(entry) != entry:
            return []
        earlier = self.message(entry - 1) if entry > 0 else None
        if not self.can_fold(entry):
            has_banner = any(banners[banner] for banner in (RELATIVES, REPLAYED))
            gap = [Piece("gap", entry)] if earlier or has_banner else []
            if message.role == "assistant" and len(message.text) <= _LONGEST_MARKDOWN:
                return [*gap, Piece("markdown", entry, 0, len(message.text))]
            return gap + _cut("prompt" if message.role == "user" else "prose", entry, message.text)
        gap = [Piece("gap", entry)] if earlier and earlier.role in ("user", "assistant") else []
        return [
            *gap,
            Piece("fold", entry),
            *(self._inside(entry, message, width) if self.is_open(entry) else []),
        ]

    def text_of(self, piece: Piece) -> str:
        """Nothing, if another process has rewritten the session since."""
        if piece.start == piece.end:
            return ""
        if piece.from_patch:
            result = self.result_of(piece.position)
            return result[1].patch[piece.start : piece.end] if result else ""
        message = self.message(piece.position)
        return message.text[piece.start : piece.end] if message else ""

    def _inside(self, entry: int, message: Message, width: int) -> list[Piece]:
        if message.role not in CALL_ROLES:
            if fits_its_fold(message, width):
                return []
            return _cut("output" if message.role == "output" else "aside", entry, message.text)
        result = self.result_of(entry)
        if result and result[1].patch and entry not in self.as_requested:
            pieces = [piece._replace(from_patch=True) for piece in _cut("diff", entry, result[1].patch)]
        else:
            pieces = (
                [] if fits_its_fold(message, width) else _cut(_CALL_FORMS[message.role], entry, message.text)
            )
        return pieces + (_cut("output", result[0], result[1].text) if result else [])


def fits_its_fold(message: Message, width: int) -> bool:
    if message.role not in ("command", "tool", "thinking") or len(message.text) > width:
        return False
    return message.text.isprintable() and cell_len(message.text) <= width - _BESIDE_A_CALL


def _cut(form: Form, position: int, text: str) -> list[Piece]:
    """At line ends where it can, so that a 4 MB message costs no more to show than a short one."""
    pieces, start, length = [], 0, len(text.rstrip())
    while start < length:
        end = min(start + _PIECE_CHARACTERS, length)
        if (lines := text.count("\n", start, end)) > _PIECE_LINES:
            end = start + (end - start) * _PIECE_LINES // lines
        gap = (
            0
            if end == length
            else max(text.rfind("\n", start, end), 0) or max(text.rfind(" ", start, end), 0)
        )
        if gap > start:
            end = gap
        pieces.append(Piece(form, position, start, end))
        start = end + (end == gap)
    return pieces
