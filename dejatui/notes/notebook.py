"""Every note that one folder can see, wherever it is kept. This is the gate for notes, and only reads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from dejatui.errors import DejatuiError, NoSuchSession, UsageError
from dejatui.index import archive
from dejatui.index.ids import id_for
from dejatui.index.library import Library
from dejatui.index.note_schema import deja_notes_path
from dejatui.index.notes.cache import cache_folder, open_copy
from dejatui.index.notes.note import ID_DIGITS, LONGEST_REMARK, LONGEST_TEXT, Note, masked
from dejatui.index.notes.table import NoteTable, in_memory
from dejatui.index.notes.waiting import waiting_notes
from dejatui.notes.places import GLOBAL, MEMORY, TASKS, place_of
from dejatui.sources.stamps import stamp_of_paths
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.index.notes.terms import NoteTerms

PERSONAL, WAITING, TEAM, DEJA = "personal", "waiting", "team", "deja"
_MOST_TASKS, _LONGEST_TASK = 10, 300
_CANDIDATES_SHOWN = 8


class NoSuchNote(NoSuchSession):
    """It has the same exit code."""


class Source(NamedTuple):
    kind: str
    name: str
    """Unique among all sources, of any folder."""
    stamp: int
    """Differs whenever its notes do."""
    table: NoteTable
    remark: str = ""
    """Why some of its file was not read."""
    raw: bool = False
    """Read from its file just now, for want of a copy, and so not yet masked."""


class Selection(NamedTuple):
    """Which notes a read is about."""

    projects: Sequence[str] | None
    """Values of `Note.project`. None means any."""
    personal: bool = True
    """deja's notes count as personal."""
    team: bool = True
    retired: bool = False
    """Whether archived and invalidated notes are included."""
    type: str | None = None

    def covers(self, source: Source) -> bool:
        return self.team if source.kind == TEAM else self.personal

    def holds(self, note: Note) -> bool:
        return (
            (self.retired or note.is_live)
            and (self.team if note.shared else self.personal)
            and self.type in (None, note.type)
            and (self.projects is None or note.project in self.projects)
        )


class Notebook:
    """A snapshot for one thread. With no folder, it has no team notes."""

    def __init__(self, library: Library, folder: str | None) -> None:
        self.library, self.view = library, library.view()
        self.place = None if folder is None else place_of(folder)
        self._excluded: dict[str, bool] = {GLOBAL: False}
        self.archive = NoteTable(library.db)

    @cached_property
    def cache(self) -> str:
        return cache_folder(self.library.folders, self.view.policy.masking)

    @cached_property
    def terms(self) -> "NoteTerms":
        from dejatui.index.notes.terms import NoteTerms

        return NoteTerms(self.cache)

    @cached_property
    def mask(self) -> Callable[[str], str]:
        """Notes are written to be given to models, so they are masked even with redaction off."""
        from dejatui.index.clean import Cleaner

        return Cleaner(self.view.policy.masking._replace(enabled=True)).text

    @cached_property
    def sources(self) -> list[Source]:
        """Those that hold anything. Of two with the same note, the earlier one's stands."""
        found = []
        if waiting := waiting_notes(self.library.folders):
            found.append(Source(WAITING, WAITING, 0, waiting))
        if revision := self.archive.revision:
            found.append(Source(PERSONAL, archive.archive_id(self.archive.db), revision, self.archive))
        if self.place and not self.excludes(self.place.project):
            path = os.path.join(self.place.checkout, MEMORY)
            found += self._outside(TEAM, path, self._read_team, self.place.project)
        return found + self._outside(DEJA, deja_notes_path(), self._read_deja, "")

    @cached_property
    def task_sources(self) -> list[Source]:
        """TASKS.md, if there is one. It has no notes, and its remark is the tasks in progress, masked."""
        if not self.place or self.excludes(self.place.project):
            return []
        return self._outside("tasks", os.path.join(self.place.checkout, TASKS), self._read_tasks, "")

    @property
    def tasks(self) -> list[str]:
        return [task for source in self.task_sources for task in source.remark.splitlines()]

    @property
    def warnings(self) -> list[str]:
        return [source.remark for source in self.sources if source.remark]

    @cached_property
    def project(self) -> str:
        """The folder's project, as its notes name it. The redactor is loaded only if that may differ."""
        if not self.place:
            return GLOBAL
        names = (name for source in self.sources for name in source.table.projects())
        raw = any(source.raw and source.table.revision for source in self.sources)
        may_differ = raw or self.view.policy.masking.patterns or any("[redacted:" in name for name in names)
        return self.mask(self.place.project) if may_differ else self.place.project

    @cached_property
    def here(self) -> Selection:
        """This project's live notes and the global ones, or with no folder every project's."""
        return Selection(self.place and list(dict.fromkeys([GLOBAL, self.project, *self.place.names])))

    def get(self, note_id: str) -> Note | None:
        """None too for a note that is hidden, or was shared into a MEMORY.md that is not here."""
        found = None
        for source in self.sources:
            if (note := source.table.get(note_id)) and (shown := self.shown(source, note)):
                if self._is_here(shown):
                    return shown
                found = found or shown
        return found

    def own(self, note_id: str) -> Note | None:
        """The personal record, even of a note that was shared. Not for display."""
        tables = (source.table for source in self.sources if source.kind in (WAITING, PERSONAL))
        return next(filter(None, (table.get(note_id) for table in tables)), None)

    def own_notes(self) -> Iterator[Note]:
        """Every personal record, the waiting ones first. Not for display."""
        for source in self.sources:
            if source.kind in (WAITING, PERSONAL):
                yield from source.table.of_projects(None)

    def find(self, reference: str, *, or_shared_away: bool = False) -> Note:
        """By its id or a prefix, as printed or quoted."""
        wanted = one_line(reference).strip("\"'`<>[]()…., ").lower()
        if not wanted:
            raise UsageError("The note's id is empty.")
        possible = len(wanted) <= ID_DIGITS and not wanted.strip("0123456789abcdef")
        held = [note for one in self.sources if possible for note in one.table.starting_with(wanted)]
        notes = list(filter(None, map(self.get, dict.fromkeys(note.id for note in held))))
        away = [self.veiled(note) for note in held if note.shared and self.admits(note)]
        if away and not notes and not or_shared_away:
            raise NoSuchNote(
                f"The note {away[0].id} was shared, and is not in this folder's {MEMORY}. "
                "`dejatui notes unshare` brings it back."
            )
        notes = notes or away
        if not notes:
            raise NoSuchNote(f"No note has the id {wanted[:40]}. `dejatui notes list` lists them.")
        if len(notes) > 1:
            lines = [f"{note.id}  {one_line(note.text)[:60]}" for note in notes[:_CANDIDATES_SHOWN]]
            raise UsageError("\n  ".join([f"{wanted} could be any of {len(notes):,} notes:", *lines]))
        return notes[0]

    def notes(self, selection: Selection) -> list[Note]:
        return list(self.newest(selection))

    def newest(self, selection: Selection) -> Iterator[Note]:
        """Read as they are taken."""
        from heapq import merge

        runs = (
            self.sifted(source, source.table.newest(selection.projects), selection)
            for source in filter(selection.covers, self.sources)
        )
        return merge(*runs, key=lambda note: (-note.created, note.id))

    def gathered(self, selection: Selection, ask: Callable[[NoteTable], Iterable[Note]]) -> Iterator[Note]:
        """What each source answers, as it may be shown."""
        for source in filter(selection.covers, self.sources):
            yield from self.sifted(source, ask(source.table), selection)

    def sifted(self, source: Source, notes: Iterable[Note], selection: Selection) -> Iterator[Note]:
        shown = (self.shown(source, note) for note in notes)
        return (note for note in shown if note and selection.holds(note))

    def shown(self, source: Source, note: Note) -> Note | None:
        """As it may be shown, unless it is hidden or another source's copy stands for it."""
        if note.shared or not self.admits(note):
            return None
        if source.kind in (WAITING, PERSONAL):
            first = self.sources[0]
            return None if first is not source and first.table.get(note.id) else self.veiled(note)
        own = self.own(note.id)
        if own and (source.kind == DEJA or (not own.shared and self._is_here(own))):
            return None
        if source.kind == DEJA and note.id in self.deleted:
            return None
        note = self.cleaned(note) if source.raw else note
        if own:
            used = self.veiled(own)
            note = note._replace(confidence=used.confidence, weighed=used.weighed, uses=used.uses)
        return note._replace(shared=source.kind == TEAM)

    def admits(self, note: Note) -> bool:
        gate = self.view.gate
        if note.deja_key and (
            note.deja_key in self._forgotten_by_deja
            or note.session in gate.forgotten_by_deja
            or (note.session in gate.forgotten and not self.own(note.id))
        ):
            return False
        return not (gate.exclusions and self.excludes(note.project))

    def excludes(self, project: str) -> bool:
        if project not in self._excluded:
            # Named as an agent whose projects deja knows by two segments, so that either label counts.
            self._excluded[project] = any(
                one.covers("claude", project, project)
                or (project[0] != "/" and f"/{one.pattern.lower().rstrip('/')}".endswith(f"/{project}"))
                for one in self.view.gate.exclusions
            )
        return self._excluded[project]

    def veiled(self, note: Note) -> Note:
        """A personal note, under rules that the archive may not have caught up with."""
        behind = self.view.veil or not self.view.policy.masking.enabled
        return masked(note, self.mask) if behind else note

    def cleaned(self, note: Note) -> Note:
        """A note from a file that is not ours: masked, and only then cut."""
        note = masked(note, self.mask)
        return note._replace(text=_cut(note.text, LONGEST_TEXT), topic=_cut(note.topic, LONGEST_REMARK))

    def _is_here(self, note: Note) -> bool:
        return self.here.projects is None or note.project in self.here.projects

    @cached_property
    def _forgotten_by_deja(self) -> set[str]:
        return {id_for(key.encode()) for key in self.view.gate.forgotten_by_deja if key.startswith("deja:")}

    @cached_property
    def deleted(self) -> dict[str, int]:
        return self.archive.deleted()

    def _outside(
        self, kind: str, path: str, read: Callable[[], tuple[list[Note], str]], project: str
    ) -> list[Source]:
        if not os.path.lexists(path):
            return []
        # The name is stored, and a path may hold a secret.
        name = f"{kind} {crc32(ascii(project).encode())} {crc32(os.fsencode(path))}"
        hiding = self.view.gate.digest if kind == DEJA else 0
        stamp = abs(hash((stamp_of_paths([path]), hiding)))
        if copy := open_copy(self.cache, name, stamp):
            return [Source(kind, name, stamp, *copy)]
        try:
            notes, warning = read()
        except DejatuiError as error:
            notes, warning = [], str(error)
        return [Source(kind, name, stamp, in_memory(notes), warning, raw=True)]

    def _read_team(self) -> tuple[list[Note], str]:
        from dejatui.notes.memory_file import entries_of
        from dejatui.notes.repository import read_team_file

        assert self.place
        text = read_team_file(self.place.checkout, MEMORY) or ""
        return [entry.note for entry in entries_of(text, self.place.project)], ""

    def _read_tasks(self) -> tuple[list[Note], str]:
        from dejatui.notes.repository import read_team_file
        from dejatui.notes.tasks_file import IN_PROGRESS, tasks_of

        assert self.place
        try:
            text = read_team_file(self.place.checkout, TASKS) or ""
        except DejatuiError:
            return [], ""  # `notes doctor` says why.
        tasks = [task.text for task in tasks_of(text) if task.section == IN_PROGRESS][:_MOST_TASKS]
        return [], "\n".join(_cut(self.mask(task), _LONGEST_TASK) for task in tasks)

    def _read_deja(self) -> tuple[list[Note], str]:
        from dejatui.notes.deja_file import read_deja_notes

        return read_deja_notes(deja_notes_path())


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
