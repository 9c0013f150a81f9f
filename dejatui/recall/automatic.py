"""What a hook adds to an agent's context: gathered, cut to the cap, and never the same thing twice."""

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from dejatui.config import switched_on
from dejatui.index.library import Library
from dejatui.index.note_schema import may_have_notes
from dejatui.index.scope import LOCAL, Condition, Scope
from dejatui.recall.caller import caller_at
from dejatui.recall.ledger import Ledger
from dejatui.recall.modes import LEAST_WORTH, SAFE, mode_in_force
from dejatui.text.framing import FRAME_BYTES, framed, unframed

if TYPE_CHECKING:
    from dejatui.briefs.page import Entry, Section
    from dejatui.index.notes.note import Note
    from dejatui.recall.matching import Passage

_RECENT_MILLISECONDS = 90 * 86_400_000
_BYTES_PER_SESSION = 600
_OPENING_NOTES, _NOTES = 10, 3
_NOTE_WORTH = 10
_WEAKEST = 0.5
"""Of the best match's strength."""
_MORE = "More: `dejatui ctx ID`, or dejatui's `context` tool."


class Occasion(NamedTuple):
    folder: str
    session_id: str
    transcript: str
    is_fresh: bool
    """The agent's context has been emptied since it was last told anything."""


class Recall:
    """Only `deliver` has any effect."""

    def __init__(self, library: Library, occasion: Occasion) -> None:
        self._library, self._occasion = library, occasion
        settings, self._mode = library.settings, mode_in_force() or SAFE
        self._budget = settings.max_bytes or self._mode.max_bytes
        self._is_wide = self._mode.all_projects and settings.all_projects
        self._caller = caller_at(library, occasion.folder, occasion.session_id)
        local = [Condition("from", LOCAL)] * switched_on("DEJA_AUTORECALL_LOCAL_ONLY")
        self._scope = Scope((Condition("flag", "junk", negated=True), *local))
        self._ledger = Ledger(library.folders, occasion.session_id or occasion.transcript)
        self._since = time.time() * 1000 - _RECENT_MILLISECONDS
        self._sections: list[Section] = []
        self._cites_sessions = False
        self._keys: list[tuple[str, Entry | None]] = []
        """What counts as told once its entry is shown, or without one, in any case."""

    @property
    def only_project(self) -> str | None:
        """The one that it draws on, unless it draws on all."""
        return None if self._is_wide else self._caller.project

    def add_digest(self) -> None:
        """Where the project's work stood."""
        if self._is_told("digest"):
            return
        self._keys.append(("digest", None))

        from dejatui.notes.recall import opening_notes, tasks_in_progress

        self._add_notes("## Notes", opening_notes(self._library, self._caller.folder, _OPENING_NOTES))
        if tasks := tasks_in_progress(self._library, self._caller.folder):
            self._add_lines("## In progress, says the repository", tasks, _NOTE_WORTH / 2)
        catalog, caller = self._library.catalog, self._caller
        most = max(self._budget // _BYTES_PER_SESSION, 1)
        sessions = catalog.recent(caller.narrowed(self._scope), most)
        sessions = [one for one in sessions if one.updated >= self._since] or sessions
        if self._is_wide:
            recent = self._scope.narrowed(Condition("since", int(self._since)))
            sessions = sessions[: most - most // 3] + catalog.recent(caller.elsewhere(recent), most // 3)
        if not sessions:
            return

        from dejatui.briefs.page import Section
        from dejatui.recall.sections import heading_of, how_it_ended, reader_of

        self._cites_sessions = True
        for rank, session in enumerate(sessions):
            reader = reader_of(self._library, session)
            entries = how_it_ended(reader, 1 / (1 + rank / 3), is_latest=not rank)
            self._sections.append(Section(heading_of(reader, caller.project), entries))

    def add_matches(self, prompt: str) -> None:
        from dejatui.recall.everyday import says_little
        from dejatui.recall.matching import strong_matches

        prompt, folder = unframed(prompt), None if self._is_wide else self._caller.folder
        if self._may_have_notes():
            from dejatui.notes.recall import notes_matching

            matching = notes_matching(self._library, folder, prompt, _NOTES, says_little)
            self._add_notes("## Notes that match", matching)
        scope = self._caller.narrowed(self._scope, all_projects=self._is_wide)
        passages = strong_matches(self._library, scope, prompt)
        if passages := [one for one in passages if one.strength >= passages[0].strength * _WEAKEST]:
            self._add_passages(sorted(passages, key=self._preference))

    def add_triggered(self, command: str) -> None:
        """The notes that ask to be seen before this command."""
        if not self._may_have_notes():
            return

        from dejatui.notes.recall import triggered_by

        triggered = triggered_by(self._library, self._caller.folder, command)
        # A note that opened the session is said again here, since this is the moment that it was kept for.
        self._add_notes("## Notes on this command", triggered, occasion="command")

    def deliver(self) -> str:
        """Framed, and empty when there is nothing to say."""
        text = ""
        if self._sections:
            from dejatui.briefs.page import filled

            for entry in (entry for section in self._sections for entry in section.entries):
                entry.fragments = [
                    one if one.worth >= LEAST_WORTH else one._replace(worth=0) for one in entry.fragments
                ]
            body = filled(self._sections, self._budget - FRAME_BYTES - len(_MORE) - 1)
            if self._cites_sessions and not self._is_told(_MORE):
                self._keys.append((_MORE, None))
                body += _MORE * bool(body)
            text = body and framed(body)
        if self._occasion.is_fresh:
            self._ledger.clear()
        self._ledger.add(key for key, entry in self._keys if entry is None or entry.taken)
        if ("digest", None) in self._keys:
            self._ledger.sweep()
        return text

    def _may_have_notes(self) -> bool:
        """Nothing is loaded for someone who has none."""
        return may_have_notes(self._library.db, self._library.folders, os.path.abspath(self._caller.folder))

    def _is_told(self, key: str) -> bool:
        return key in self._ledger and not self._occasion.is_fresh

    def _add_notes(self, heading: str, found: "list[Note]", occasion: str = "") -> None:
        from dejatui.notes.recall import note_line

        lines = {f"{occasion}\0{note.id}": note_line(note) for note in found}
        taken = {key for key, _ in self._keys}
        if lines := {key: line for key, line in lines.items() if not (self._is_told(key) or key in taken)}:
            self._keys += zip(lines, self._add_lines(heading, list(lines.values()), _NOTE_WORTH), strict=True)

    def _add_lines(self, heading: str, lines: list[str], worth: float) -> "list[Entry]":
        """The first lead. Later ones must compete with the sessions."""
        from dejatui.briefs.page import Entry, Fragment, Section, clipped, size

        entries, before = [], 0
        for line in lines:
            line = clipped(line, self._budget // 2)
            entries.append(Entry("", [Fragment(line, worth / (1 + 12 * before / self._budget))]))
            before += size(line)
        self._sections.append(Section(heading, entries))
        return entries

    def _preference(self, passage: "Passage") -> tuple[bool, bool]:
        return passage.session.project_path != self._caller.project, passage.session.updated < self._since

    def _add_passages(self, passages: "list[Passage]") -> None:
        from dejatui.briefs.page import Section
        from dejatui.recall.sections import around_match, heading_of, reader_of

        chosen: set[str] = set()
        shown: dict[str, dict[int, list[Entry]]] = {}
        for session, position, _, text, span, _ in passages:
            reader = reader_of(self._library, session)
            turn = reader.turn_around(position)
            # A fork repeats its parent's turns, and the same request may be made again with another result.
            key = f"{reader.text_at(turn.start)}\0{reader.text_at(reader.conclusion_of(turn)) or text}"
            if key in chosen or len(chosen) == self._mode.matches:
                continue
            weight = 1 / (1 + len(chosen) / 3)
            chosen.add(key)
            # The best are chosen first, so that asking again does not bring up the next best.
            if not self._is_told(key):
                entries = around_match(reader, turn, weight, position, span)
                self._keys += [(key, entry) for entry in entries]
                shown.setdefault(heading_of(reader, self._caller.project), {})[turn.start] = entries
        self._cites_sessions |= bool(shown)
        for heading, turns in shown.items():
            self._sections.append(
                Section(heading, [entry for _, own in sorted(turns.items()) for entry in own])
            )
