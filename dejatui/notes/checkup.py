"""What is wrong with the team's files, and what they hold."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from dejatui.errors import DejatuiError
from dejatui.notes.dates import leading_date
from dejatui.notes.duplicates import near_duplicates
from dejatui.notes.markdown import (
    Heading,
    Prose,
    blocks_of,
    conflict_markers,
    lines_in_view,
    without_comments,
)
from dejatui.notes.memory_file import entries_of
from dejatui.notes.notebook import Notebook
from dejatui.notes.places import MEMORY, ROUTER, SPECS, TASKS
from dejatui.notes.repository import inside, read_team_file
from dejatui.notes.tasks_file import SECTIONS, section_of, tasks_of
from dejatui.text.sanitise import one_line, sanitise

MOST_LINES = {ROUTER: 150, MEMORY: 300, TASKS: 300}
MOST_SPEC_LINES = 1000

_MOST_SPECS = 500
_LINK = re.compile(r"\]\(\s*(?:<([^<>]{1,500})>|([^()\s]{1,500}))")
_BARE_PATH = re.compile(r"(?<![^\s`(\[\"'@→])(?:\.{1,2}/){0,4}(?:\.agents|specs?)/[\w./-]{1,300}\.md\b")


class Finding(NamedTuple):
    path: str
    line: int | None
    kind: str
    """size, conflict, pointer, format, duplicate, secret, unreadable or missing."""
    message: str


class Checkup(NamedTuple):
    lines: dict[str, int]
    """Of each file that could be read."""
    problems: list[Finding]
    notices: list[str]
    """Worth knowing, but no fault."""
    tasks: dict[str, int]


def check_team_files(notebook: Notebook) -> Checkup:
    assert notebook.place
    problems: list[Finding] = []
    checkout, texts = notebook.place.checkout, {}
    for name in (ROUTER, MEMORY, TASKS, *_specs(checkout, problems)):
        try:
            if (text := read_team_file(checkout, name)) is not None:
                texts[name] = text
        except DejatuiError as error:
            problems.append(Finding(name, None, "unreadable", str(error).removeprefix(f"{name} ")))
    if not (texts or problems):
        problems.append(Finding(ROUTER, None, "missing", "there are no team files. Run `dejatui notes init`"))
    lines = {name: len(text.encode().splitlines()) for name, text in texts.items()}
    for name, text in texts.items():
        if lines[name] > (most := MOST_LINES.get(name, MOST_SPEC_LINES)):
            problems.append(Finding(name, None, "size", f"{lines[name]:,} lines, and the limit is {most:,}"))
        if markers := conflict_markers(text):
            problems.append(Finding(name, markers[0], "conflict", "a merge conflict is not resolved"))
        problems += _broken_pointers(checkout, name, text)
        problems += _secrets(name, text, notebook.mask)
    if MEMORY in texts:
        problems += _entry_faults(texts[MEMORY])
    if TASKS in texts:
        held = {section_of(block) for block in blocks_of(texts[TASKS]) if isinstance(block, Heading)}
        lacking = (section for section in SECTIONS if section not in held)
        problems += [Finding(TASKS, None, "format", f"there is no `## {one}` section") for one in lacking]
    tasks = Counter(task.section for task in tasks_of(texts.get(TASKS, "")))
    problems.sort(key=lambda one: (one.path != ROUTER, one.path, one.line or 0))

    def clean(text: str) -> str:
        return one_line(notebook.mask(text))

    return Checkup(
        {clean(name): count for name, count in lines.items()},
        [one._replace(path=clean(one.path), message=clean(one.message).rstrip(".")) for one in problems],
        _notices(checkout, texts),
        {section: tasks[section] for section in SECTIONS},
    )


def _specs(checkout: str, problems: list[Finding]) -> list[str]:
    try:
        folder = inside(checkout, SPECS)
    except DejatuiError as error:
        problems.append(Finding(SPECS, None, "unreadable", str(error).removeprefix(f"{SPECS} ")))
        return []
    paths = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
    return sorted(f"{SPECS}/{os.path.relpath(one, folder)}" for one in paths if one.endswith(".md"))[
        :_MOST_SPECS
    ]


def _notices(checkout: str, texts: dict[str, str]) -> list[str]:
    absent = [name for name in MOST_LINES if texts and not os.path.lexists(os.path.join(checkout, name))]
    notices = [f"There is no {name}. `dejatui notes init` makes it." for name in absent]
    if MEMORY in texts and "MEMORY.md" not in texts.get(ROUTER, "MEMORY.md"):
        notices.append(f"{ROUTER} does not mention {MEMORY}, so agents may never read it.")
    return notices


def _broken_pointers(checkout: str, name: str, text: str) -> Iterator[Finding]:
    """A pointer may start from its own file's folder, or from the root."""
    for number, found in lines_in_view(text):
        line = without_comments(found[1])
        if re.search(r"~~\s*$", line):
            continue
        outside_code = re.sub("`[^`]*`", " ", line)
        links = [unquote((one or other).partition("#")[0]) for one, other in _LINK.findall(outside_code)]
        for target in dict.fromkeys([*links, *_BARE_PATH.findall(_LINK.sub(" ", line))]):
            if target and not re.match(r"[a-zA-Z][\w+.-]*:|//", target):
                bases = (os.path.dirname(name), "", os.path.dirname(SPECS))
                if not any(_exists(checkout, os.path.join(base, target.lstrip("/"))) for base in bases):
                    yield Finding(name, number, "pointer", f"{target} is not in the repository")


def _exists(checkout: str, name: str) -> bool:
    try:
        return os.path.exists(inside(checkout, name))
    except (DejatuiError, ValueError):
        return False


def _secrets(name: str, text: str, mask: Callable[[str], str]) -> Iterator[Finding]:
    plain = sanitise(text)
    if (clean := mask(plain)) != plain:
        pairs = zip(plain.split("\n"), clean.split("\n"), strict=False)
        line = next((number for number, (old, new) in enumerate(pairs, 1) if old != new), None)
        yield Finding(name, line, "secret", "this looks like a secret. Take it out, and rotate it")


def _entry_faults(text: str) -> Iterator[Finding]:
    entries = entries_of(text, "")
    for entry in entries:
        yield from (Finding(MEMORY, entry.item.line, "format", fault) for fault in entry.faults)
    for block in blocks_of(text):
        if isinstance(block, Prose) and leading_date(block.text).length:
            yield Finding(MEMORY, block.line, "format", "this has a date but no bullet, so it is not read")
    lines = {entry.note.id: entry.item.line for entry in entries}
    for pair in near_duplicates([entry.note for entry in entries if entry.note.is_live]):
        first, second = sorted(lines[note.id] for note in pair)
        yield Finding(MEMORY, second, "duplicate", f"this is a duplicate of line {first}")
