"""A file's events by the session that gets the credit for them."""

from collections import defaultdict
from typing import NamedTuple

from dejatui.blame.checkouts import shared_segments
from dejatui.blame.records import Records
from dejatui.blame.timeline import CHANGES, Event, File, owners_of, shown_path
from dejatui.index.library import Library
from dejatui.model import Session
from dejatui.text.labels import counted, lines_label
from dejatui.text.sanitise import one_line

_LOOKS = ("read", "mention")
_FAR_APART = 120
"""In messages."""


class Entry(NamedTuple):
    event: Event
    session: Session
    """For a subagent's event, its parent."""


class Credit(NamedTuple):
    session: Session
    edits: int
    reads: int
    events: list[Event]
    """Those asked for, newest first."""


class Timeline(NamedTuple):
    file: File
    credits: list[Credit]
    """The session of the newest entry first."""

    @property
    def entries(self) -> list[Entry]:
        """Newest first."""
        entries = (Entry(event, credit.session) for credit in self.credits for event in credit.events)
        return sorted(entries, key=lambda entry: entry.event[:4], reverse=True)

    @property
    def summary(self) -> str:
        editors = [credit.edits for credit in self.credits if credit.edits]
        return (
            f"{counted(sum(editors), 'edit')} in {counted(len(editors), 'session')}"
            if editors
            else "no edits"
        )


class Story(NamedTuple):
    """An event, ready for display."""

    event: Event
    holder: Session
    """The transcript that it is in."""
    diff: str
    text: str
    """Of a read, a mention or a move, which has no diff."""
    prompt: str
    conclusion: str

    @property
    def label(self) -> str:
        return f"{self.event.action} {lines_label(self.event.added, self.event.removed)}".strip()

    def names(self, today: str) -> str:
        """The file's names at the time, where they are not today's."""
        then, moved_to = self.event.path, self.event.moved_to
        if moved_to is None and then == today:
            return ""
        shared = shared_segments(then.split("/")[:-1], (moved_to or today).split("/")[:-1])
        start = len(shared) if shared != "/" else 0
        return one_line(f"{then[start:]} -> {moved_to[start:]}" if moved_to else f"as {then[start:]}")


def stories_of(library: Library, events: list[Event]) -> list[Story]:
    records = Records(library)
    stories: list[Story] = []
    holders = {one.number: one for one in library.catalog.among({event.session for event in events})}
    for event in events:
        if holder := holders.get(event.session):
            if stories and not _are_close(stories[-1].event, event):
                # Using the memory of the blocks behind us again is quicker than asking for more.
                records.release()
            text = "" if event.action in CHANGES else records.message(event)
            shown = event
            if records.is_veiled:
                moved_to = event.moved_to and shown_path(library, event.moved_to)
                shown = event._replace(path=shown_path(library, event.path), moved_to=moved_to)
            stories.append(Story(shown, holder, records.diff(event), text, *records.reasons(event)))
    return stories


def _are_close(one: Event, other: Event) -> bool:
    return one.session == other.session and abs(one.message - other.message) < _FAR_APART


def timeline_of(library: Library, file: File, *, with_reads: bool = False) -> Timeline:
    """Changes and moves. `with_reads` adds reads and mentions."""
    events = file.events
    if with_reads:
        from dejatui.blame.mentions import mentions_of

        events = sorted(events + mentions_of(library, file), key=lambda event: event[:4])
    owners = owners_of(library, events)
    groups: dict[int, list[Event]] = defaultdict(list)
    reads: dict[int, int] = defaultdict(int)
    edits: dict[int, int] = defaultdict(int)
    for event in reversed(events):
        if owner := owners.get(event.session):
            number, action = owner.number, event.action
            if action in CHANGES:
                edits[number] += 1
            elif action == "read":
                reads[number] += 1
            if with_reads or action not in _LOOKS:
                groups[number].append(event)
    credits = [Credit(owners[own[0].session], edits[one], reads[one], own) for one, own in groups.items()]
    return Timeline(file, credits)


def change_label(event: Event) -> str:
    """`+12 -3`, or a word for what has no lines to count."""
    if event.action in ("edit", "write") and (event.added or event.removed):
        return lines_label(event.added, event.removed)
    return "move" if event.moved_to else event.action
