"""The entries of MEMORY.md, as notes."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dejatui.index.ids import id_for
from dejatui.index.notes.note import (
    ID_DIGITS,
    LONGEST_REMARK,
    LONGEST_TEXT,
    MOST_RELATED,
    MOST_TRIGGERS,
    Note,
    is_id,
    now,
)
from dejatui.index.notes.table import gist_of
from dejatui.notes.dates import leading_date
from dejatui.notes.markdown import Heading, Item, blocks_of, is_placeholder, without_comments
from dejatui.text.sanitise import one_line

FORMAT = 1
COMMENT_START, COMMENT_END, STRIKE = "<!-- dejatui ", "-->", "~~"
ESCAPED_COMMENT = "<\\!--"

_CONTENTS_LINK = r"\[[^\]]*\]\(#[^)]*\)"
_TYPE_CUES = {
    "decision": ("decision", "decided", "architecture", "adr"),
    "gotcha": ("gotcha", "pitfall", "caveat", "issue", "bug", "warning", "trap", "lesson", "quirk"),
    "preference": ("preference", "style"),
    "pattern": ("",),
}


class Entry(NamedTuple):
    note: Note
    """Sanitised, but not masked."""
    item: Item
    text_start: int
    text_end: int
    """Its words, with any strike through them, and without its date and our comment."""
    details: dict[str, Any]
    """What our comment says."""
    faults: tuple[str, ...]
    editable: bool


def type_named_by(words: str) -> str:
    return next(kind for kind, cues in _TYPE_CUES.items() if any(cue in words.lower() for cue in cues))


def type_under(headings: Sequence[Heading]) -> str:
    """`### Database` under `## Decisions` holds decisions."""
    types = (type_named_by(heading.title) for heading in reversed(headings) if heading.level > 1)
    named = next((kind for kind in types if kind != "pattern"), None)
    return named or type_named_by(headings[-1].title if headings else "")


def derived_id(seed: str) -> str:
    """For a note that nobody gave one: the same in every clone."""
    data = seed.encode(errors="replace")
    return (id_for(data) + id_for(data + b"\0"))[:ID_DIGITS]


def entries_of(text: str, project: str) -> list[Entry]:
    """Every item with a date, and those without one unless they stand above the file's categories."""
    entries: list[Entry] = []
    taken: set[str] = set()
    for item in _items(text):
        entry = _entry(text, item, project)
        note_id = entry.note.id
        if note_id in taken and "id" in entry.details:
            entry = entry._replace(faults=(*entry.faults, f"the id {note_id} is also an earlier entry's"))
        while note_id in taken:
            note_id = derived_id(f"{note_id} {len(entries) if note_id != entry.note.id else ''}")
        if entry.note.text:
            taken.add(note_id)
            entries.append(entry._replace(note=entry.note._replace(id=note_id)))
    return entries


def _items(text: str) -> list[Item]:
    """An undated item that is nested in an entry is part of it."""
    items: list[Item] = []
    blocks = list(blocks_of(text))
    has_categories = any(isinstance(block, Heading) and block.level > 1 for block in blocks)
    for item in (block for block in blocks if isinstance(block, Item)):
        last = items[-1] if items else None
        words = text[item.text_start : item.text_end]
        if leading_date(words.removeprefix(STRIKE)).length:
            items.append(item)
        elif last and last.end == item.start and item.indent > last.indent + 1:
            items[-1] = last._replace(text_end=item.text_end, end=item.end)
        elif is_placeholder(words) or re.fullmatch(_CONTENTS_LINK, words):
            continue
        elif not has_categories or (item.headings and item.headings[-1].level > 1):
            items.append(item)
    return items


def _is_struck(body: str) -> bool:
    """As a whole, which a sentence that only begins and ends with a struck word is not."""
    before, inner, _ = body[len(STRIKE) : -len(STRIKE)].partition(STRIKE)
    closes_early = inner and before[-1:].strip()
    return (
        len(body) > 2 * len(STRIKE) and body.startswith(STRIKE) and body.endswith(STRIKE) and not closes_early
    )


def _entry(text: str, item: Item, project: str) -> Entry:
    whole = text[item.text_start : item.text_end]
    dated = leading_date(whole)
    body, details, comment_fault = _split_comment(whole[dated.length :])
    start = item.text_start + dated.length
    struck = _is_struck(body)
    words = body[len(STRIKE) : -len(STRIKE)] if struck else body
    if struck and not dated.length:
        dated = leading_date(words)
        words = words[dated.length :]
    words = one_line(without_comments(words)).replace(ESCAPED_COMMENT, "<!--")
    faults = [dated.fault, comment_fault]
    if len(words) > LONGEST_TEXT:
        faults.append(f"the entry is longer than {LONGEST_TEXT:,} characters, and is recalled cut short")
    if "\n" in body:
        faults.append("the entry takes more than one line. Move the detail to a spec")
    topic = one_line(without_comments(item.headings[-1].title)) if item.headings else ""
    stated = details.get("type")
    note = Note(
        details["id"] if is_id(details.get("id")) else derived_id(gist_of(words)),
        words,
        stated if isinstance(stated, str) and stated in _TYPE_CUES else type_under(item.headings),
        project,
        "team",
        dated.time,
        ("invalidated" if details.get("state") == "invalidated" else "archived") if struck else "active",
        weighed=min(dated.time, now()),
        topic=topic if item.headings and item.headings[-1].level > 1 else "",
        triggers=tuple(one for one in _texts(details, "triggers") if len(one) <= LONGEST_REMARK)[
            :MOST_TRIGGERS
        ],
        related=tuple(filter(is_id, _texts(details, "related")))[:MOST_RELATED],
    )
    return Entry(
        note, item, start, start + len(body), details, tuple(filter(None, faults)), not comment_fault
    )


def _split_comment(body: str) -> tuple[str, dict[str, Any], str]:
    """The words before our comment, what it says, and what is wrong with it."""
    words, found, comment = body.rpartition(COMMENT_START)
    if not found:
        return body, {}, ""

    import json

    comment, closed, after = comment.partition(COMMENT_END)
    try:
        details = json.loads(comment) if closed else None
    except (ValueError, RecursionError):
        details = None
    if not isinstance(details, dict):
        return body, {}, "dejatui's comment is not a JSON object, so its id and triggers are not read"
    if details.get("v", FORMAT) != FORMAT:
        return body, {}, "the comment was written by a newer dejatui. Upgrade to use its id and triggers"
    if after.strip():
        return body, details, "there is text after dejatui's comment. Move it in front"
    return words.rstrip(), details, ""


def _texts(details: dict[str, Any], key: str) -> list[str]:
    values = details.get(key)
    listed = values if isinstance(values, list) else [values]
    return list(dict.fromkeys(filter(None, (one_line(one) for one in listed if isinstance(one, str)))))
