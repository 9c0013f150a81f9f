"""The tasks of TASKS.md."""

import re
from typing import NamedTuple

from dejatui.notes.markdown import Heading, Item, blocks_of, is_placeholder, letters_of, without_comments
from dejatui.text.sanitise import one_line

IN_PROGRESS, UP_NEXT, COMPLETED = SECTIONS = ("In Progress", "Up Next", "Completed")

_NAMES = {
    IN_PROGRESS: ("in progress", "inprogress", "doing", "wip", "work in progress", "current", "active"),
    UP_NEXT: ("up next", "next", "to do", "todo", "backlog", "planned"),
    COMPLETED: ("completed", "complete", "done", "finished"),
}


class Task(NamedTuple):
    section: str
    text: str
    """Sanitised, but not masked."""
    line: int


def section_of(heading: Heading) -> str | None:
    title = letters_of(heading.title).lstrip("0123456789 ") + " "
    return next(
        (name for name, cues in _NAMES.items() if any(title.startswith(f"{cue} ") for cue in cues)), None
    )


def tasks_of(text: str) -> list[Task]:
    """A ticked or struck task is completed wherever it stands. Items nested in a task are its details."""
    tasks: list[Task] = []
    outer: Item | None = None
    for item in blocks_of(text):
        if not isinstance(item, Item):
            continue
        if outer and outer.headings == item.headings and item.indent > outer.indent + 1:
            continue
        outer = item
        section = next(filter(None, map(section_of, reversed(item.headings))), None)
        words = one_line(without_comments(text[item.text_start : item.text_end]))
        box = re.match(r"\[(.?)\](?: |$)", words)
        words = words[box.end() :] if box else words
        done = (box and box[1] in ("x", "X", "✓")) or (words.startswith("~~") and words.endswith("~~"))
        if section and not is_placeholder(words):
            tasks.append(Task(COMPLETED if done else section, words, item.line))
    return tasks
