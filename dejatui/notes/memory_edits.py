"""Changing entries of MEMORY.md. Every byte outside the entry stays as it was."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dejatui.errors import DejatuiError, UsageError
from dejatui.index.notes.note import Note, now
from dejatui.notes.markdown import Heading, Item, blocks_of, conflict_markers, line_end_of
from dejatui.notes.memory_file import (
    COMMENT_END,
    COMMENT_START,
    ESCAPED_COMMENT,
    FORMAT,
    STRIKE,
    Entry,
    entries_of,
    type_named_by,
)
from dejatui.notes.places import MEMORY
from dejatui.notes.repository import create_team_file, read_team_file, replace_team_file
from dejatui.text.sanitise import one_line

_NEW_FILE = "# Memory\n"


def add_entry(checkout: str, note: Note, category: str | None = None) -> str:
    """At the end of its category, which is made if need be. Gives the line."""
    if "\n" in note.text:
        raise UsageError(f"Only a note of one line can go into {MEMORY}. Put the rest in a spec.")
    day = datetime.fromtimestamp((note.created or now()) / 1000).date()
    words = one_line(note.text).replace("<!--", ESCAPED_COMMENT)
    line = f"- {day}: {words} {_comment(_details(note, {}))}"
    old = _to_edit(checkout)
    new = _with_line(
        old if old and old.strip("\ufeff \r\n") else (old or "") + _NEW_FILE, line, note, category
    )
    entries = entries_of(new, "")
    read_back = (entry.note for entry in entries if entry.note.id == note.id)
    if [(one.text, one.is_live) for one in read_back] != [(one_line(note.text), True)]:
        raise DejatuiError(
            f"The note would not read back from {MEMORY}, which may end in an open code fence or comment."
        )
    if len(entries) <= len(entries_of(old or "", "")):
        raise DejatuiError(
            f"A first category would hide the undated entries of {MEMORY}. Give them one first."
        )
    if old is not None:
        replace_team_file(checkout, MEMORY, old, new)
    elif not create_team_file(checkout, MEMORY, new):
        raise DejatuiError(f"{MEMORY} is a link to nothing.")
    return line


def rewrite_entries(checkout: str, notes: Sequence[Note]) -> None:
    """Gives each entry its note's state, type, triggers and related notes."""
    old, entries = _entries(checkout, [note.id for note in notes])
    pieces, done = [], 0
    for entry, note in sorted(zip(entries, notes, strict=True), key=lambda pair: pair[0].text_start):
        pieces += [old[done : entry.text_start], _rewritten(old, entry, note)]
        done = entry.item.text_end
    if (new := "".join([*pieces, old[done:]])) == old:
        return
    live = {entry.item.line: entry.note.is_live for entry in entries_of(new, "")}
    for entry, note in zip(entries, notes, strict=True):
        if live.get(entry.item.line) != note.is_live:
            raise DejatuiError(
                f"{MEMORY}, line {entry.item.line}: its own marks would spoil that. Edit it by hand."
            )
    replace_team_file(checkout, MEMORY, old, new)


def remove_entry(checkout: str, note_id: str) -> None:
    old, [entry] = _entries(checkout, [note_id])
    before, after = old[: entry.item.start], old[entry.item.end :]
    if not old.endswith(("\r", "\n")) and not after:
        before = before.removesuffix(line_end_of(old))
    replace_team_file(checkout, MEMORY, old, before + after)


def entry_line(checkout: str, note_id: str) -> str:
    """Not masked."""
    text, [entry] = _entries(checkout, [note_id])
    return one_line(text[entry.item.start : entry.item.end])


def entry_text(checkout: str, note_id: str) -> str:
    """Neither masked nor cut. Raises if the entry may not be edited."""
    return _entries(checkout, [note_id])[1][0].note.text


def _to_edit(checkout: str) -> str | None:
    """A line that is written into a conflict is lost when somebody takes the other side."""
    text = read_team_file(checkout, MEMORY)
    if markers := conflict_markers(text or ""):
        raise DejatuiError(f"{MEMORY} has a merge conflict at line {markers[0]}. Resolve it first.")
    return text


def _entries(checkout: str, note_ids: Sequence[str]) -> tuple[str, list[Entry]]:
    text = _to_edit(checkout) or ""
    held = {entry.note.id: entry for entry in entries_of(text, "")}
    for note_id in note_ids:
        if note_id not in held:
            raise DejatuiError(f"The note {note_id} is no longer in {MEMORY}.")
        if not (entry := held[note_id]).editable:
            raise DejatuiError(f"{MEMORY}, line {entry.item.line}: {'; '.join(entry.faults)}.")
    return text, [held[note_id] for note_id in note_ids]


def _rewritten(text: str, entry: Entry, note: Note) -> str:
    """Archiving only adds the strike, so that bringing an entry back gives the very same bytes."""
    words, comment = text[entry.text_start : entry.text_end], text[entry.text_end : entry.item.text_end]
    was = entry.note
    if was.is_live != note.is_live:
        words = STRIKE + words + STRIKE if was.is_live else words[len(STRIKE) : -len(STRIKE)]
    if _details(note, {}) != _details(was, {}):
        comment = " " + _comment(_details(note, entry.details))
    return words + comment


def _details(note: Note, others: dict[str, Any]) -> dict[str, Any]:
    ours = {
        "v": FORMAT,
        "id": note.id,
        "type": note.type,
        "triggers": note.triggers,
        "related": note.related,
        "state": note.state if note.state == "invalidated" else None,
    }
    return {key: value for key, value in (others | ours).items() if value or key not in ours}


def _comment(details: dict[str, Any]) -> str:
    """Escaped so that no value can end the comment, or begin another."""
    text = json.dumps(details, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")
    return f"{COMMENT_START}{text} {COMMENT_END}"


def _with_line(text: str, line: str, note: Note, category: str | None) -> str:
    end = line_end_of(text)
    blocks = [block for block in blocks_of(text) if isinstance(block, Heading | Item)]
    title = one_line(category or "").strip("# ") or f"{note.type.title()}s"
    headings = [block for block in blocks if isinstance(block, Heading) and block.level > 1]
    named = [one for one in headings if one.title.casefold() == title.casefold()]
    if not (named or category or note.type == "pattern"):
        named = [one for one in headings if type_named_by(one.title) == note.type]
    if not (headings or category) and (entries := entries_of(text, "")):
        # The file is one plain list. Under its first category, the bullets above would count as prose.
        return _inserted(text, entries[-1].item.end, line, end)
    if not named:
        gap = "" if text.endswith(end * 2) else end
        return _inserted(text, len(text), f"{gap}## {title}{end}{end}{line}", end)
    heading = named[0]
    items = [block for block in blocks if isinstance(block, Item) and block.headings[-1:] == (heading,)]
    if items:
        return _inserted(text, items[-1].end, line, end)
    stop = next((block.start for block in blocks if block.start > heading.start), len(text))
    filled = len(text[:stop].rstrip())
    line_end = re.compile(r"\r\n|\r|\n|\Z").search(text, filled)
    assert line_end
    return _inserted(text, line_end.end(), line, end)


def _inserted(text: str, place: int, lines: str, end: str) -> str:
    """A file with no final line end is left with none."""
    if place == len(text) and not text.endswith(("\r", "\n")):
        return text + end + lines
    return text[:place] + lines + end + text[place:]
