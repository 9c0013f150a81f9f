"""A session as Markdown, from the store alone and masked on the way out."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import CALL_ROLES, WITHDRAWN, Message, Session
from dejatui.search.within import calls_answered
from dejatui.text.labels import counted, minute_label, outcome_label

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

WARNING = "Recognised secrets are masked, but patterns can miss things. Read this before you share it."

Mask = Callable[[str], str]

_LONGEST_PARSED = 32_000
_NAME_CHARACTERS = 48
_LABELS = {"thinking": "Thinking", "system": "System", "command": "Command", "edit": "Edit", "tool": "Tool"}
_LANGUAGES = {"command": "sh", "edit": "diff"}


def markdown(library: Library, session: Session, start: int = 0, stop: int = WITHDRAWN) -> Iterator[str]:
    """A message at a time, so that a session of any size takes little memory."""
    mask = outgoing_mask(library)
    yield _heading(session, mask)
    calls = calls_answered(library, session, lambda: False)
    results = {call: result for result, call in reversed(calls.items()) if start <= call < stop}
    paired, transcript = set(results.values()), library.transcript(session.number)
    speaking = ""
    for position, message in transcript.between(start, stop):
        if position in paired:
            continue
        speaker = ("Parent" if session.subagent else "User") if message.role == "user" else "Agent"
        if message.role == "user" or (speaker != speaking and message.role != "system"):
            speaking = speaker
            labels = (speaker, minute_label(message.time), "replayed" * message.replayed)
            yield f"\n## {' · '.join(filter(None, labels))}\n"
        result = transcript.get(results[position]) if position in results else None
        yield f"\n{_body(message, result, mask)}\n"


def export(library: Library, session: Session, folder: str = ".") -> str:
    """Writes a new file that only its owner can read, and gives its path."""
    words = re.findall(r"[^\W_]+", outgoing_mask(library)(session.title).lower())
    name = "-".join(["dejatui", *re.findall(r"[^\W_]+", session.id), *words])[:_NAME_CHARACTERS].rstrip("-")
    path, descriptor = _create(os.path.join(os.path.abspath(folder), name))
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.writelines(markdown(library, session))
    except BaseException:
        os.unlink(path)
        raise
    return path


def _create(stem: str) -> tuple[str, int]:
    numbers = count(2)
    path = f"{stem}.md"
    while True:
        try:
            return path, os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            path = f"{stem}-{next(numbers)}.md"


def _heading(session: Session, mask: Mask) -> str:
    facts = {
        "Agent": " · ".join(filter(None, (session.harness, session.model))),
        "Session": session.session_id,
        "Folder": session.cwd,
        "Branch": session.branch,
        "Started": minute_label(session.started),
        "Withdrawn by a rewind": session.withdrawn and counted(session.withdrawn, "message"),
    }
    listed = "".join(f"- {name}: {_inline(mask(value))}\n" for name, value in facts.items() if value)
    return f"# {_inline(mask(session.title))}\n\n{listed}\n> {WARNING}\n"


def _body(message: Message, result: Message | None, mask: Mask) -> str:
    if message.role == "assistant":
        text = mask(message.text).strip("\n")
        return text if _keeps_to_itself(text) else _fenced(text, "markdown")
    if message.role == "user":
        return _fenced(mask(message.text))
    is_call = message.role in CALL_ROLES
    text = result.patch if is_call and result and result.patch else message.text
    label = _LABELS.get(message.role, "Output")
    ending = result if is_call else message
    outcome = f" ({outcome_label(ending)})" if ending and outcome_label(ending) else ""
    parts = [f"**{label}**{outcome}", _fenced(mask(text), _LANGUAGES.get(message.role, "text"))]
    if result and result.text.strip():
        parts.append(_fenced(mask(result.text)))
    return "\n\n".join(parts)


def _keeps_to_itself(reply: str) -> bool:
    """Whether it can stand as Markdown: no HTML, no image to fetch, and no block left open."""
    if "![" in reply:
        return False
    if not any(mark in reply for mark in ("<", "```", "~~~")):
        return True
    if len(reply) > _LONGEST_PARSED:
        return False
    blocks = _parser().parse(f"{reply}\n\n# end")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "heading_close" and not kinds & {"html_block", "html_inline"}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable("table")


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * (max(map(len, re.findall("`{3,}", text)), default=2) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~]", r"\\\g<0>", " ".join(text.split()))
