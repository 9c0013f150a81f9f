"""The editor's tool calls, each stored together with its result."""

from collections.abc import Callable
from difflib import unified_diff
from itertools import islice

from dejatui.sources.calls import COMMON_TOOLS, named_path, record_purpose
from dejatui.sources.conversation import Conversation
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.patches import Change, change, marked, replacement, unified_hunks, whole_file
from dejatui.sources.values import (
    Record,
    as_count,
    as_integer,
    as_list,
    as_record,
    as_text,
    first_text,
    render,
)

Lookup = Callable[[str], str | None]
"""The value of a key in the database."""

EDIT_TOOLS = ("edit_file", "edit_file_v2", "apply_patch", "search_replace", "multiedit", "write", "reapply")
OUTCOMES = {"completed": True, "error": False, "cancelled": False}
SIGNS = {"added": "+", "removed": "-", "deleted": "-"}
CONTENT_PREFIX = "composer.content."
MAX_COMPARED_LINES = 5000
"""`difflib` can take quadratic time."""


def record_tool(talk: Conversation, tool: Record, lookup: Lookup) -> None:
    name = as_text(tool.get("name"))
    call_id = as_text(tool.get("toolCallId")) or f"call-{talk.recorder.position}"
    raw = tool.get("rawArgs")
    parameters, given = embedded_record(tool.get("params")), embedded_record(raw)
    stored = embedded(tool.get("result")) or tool.get("result")
    result, extras = as_record(stored), as_record(tool.get("additionalData"))
    applied: list[Change] = []
    if name.lower() in EDIT_TOOLS:
        arguments = parameters | (given or {"input": raw})
        path = named_path(parameters, talk.folder) or named_path(arguments, talk.folder)
        diff = _chunks(result) or _compared(result, lookup) or _precomputed(extras)
        whole = name == "write" or diff.startswith("@@ -0,0 ")
        if path and diff:
            applied = [change("write" if whole else "edit", path, diff)]
        _record_edit(talk, name, call_id, arguments, path, applied)
        text = as_text(stored) or as_text(result.get("resultForModel"))
    else:
        # The two spell the same arguments differently, so only one is shown.
        usable = given and (name not in COMMON_TOOLS or COMMON_TOOLS[name](given, talk.folder))
        talk.call(name, call_id, given if usable else parameters)
        text = first_text(result, ("output", "contents"))
        if not text and not name.startswith("run_terminal") and stored != "{}":
            text = render(stored)
    error = embedded(tool.get("error")) or tool.get("error")
    reason = first_text(as_record(error), ("modelVisibleErrorMessage", "clientVisibleErrorMessage"))
    text = "\n".join(filter(None, (text, reason or render(error))))
    ok = OUTCOMES.get(as_text(tool.get("status")))
    if _refused(tool, result) or extras.get("status") == "error":
        ok = False
    if ok is not None or text:
        exit_code = as_integer(result.get("exitCodeV2", result.get("exitCode")))
        talk.result(call_id, text, ok, exit_code, applied)


def _refused(tool: Record, result: Record) -> bool:
    undecided_or_accepted = tool.get("userDecision") in (None, "", "accepted")
    return not undecided_or_accepted or result.get("rejected") is True or result.get("applyFailed") is True


def _record_edit(
    talk: Conversation, name: str, call_id: str, arguments: Record, path: str, applied: list[Change]
) -> None:
    """Some edit tools are given no diff, and then the call shows the one that was applied."""
    interpret = COMMON_TOOLS.get(name.lower(), COMMON_TOOLS["edit"])
    asked = interpret(arguments, talk.folder)
    if isinstance(asked, list) and any(diff for _, diff in asked):
        record_purpose(talk.recorder, arguments)
        talk.recorder.edit(name, call_id, asked)
    elif path:
        record_purpose(talk.recorder, arguments)
        sketch = marked("+", first_text(arguments, ("code_edit", "streamingContent", "patch")))
        talk.recorder.edit(name, call_id, applied or [change("edit", path, sketch)])
    else:
        talk.recorder.other(name, call_id, arguments)


def _chunks(result: Record) -> str:
    hunks = []
    for chunk in map(as_record, as_list(as_record(result.get("diff")).get("chunks"))):
        diff = unified_hunks(as_text(chunk.get("diffString")))
        if diff.startswith("@@"):
            hunks.append(diff)
        elif diff:
            lines = diff.split("\n")
            # Older releases put a space after each sign.
            if all(line[1:2] in ("", " ") for line in lines):
                lines = [line[:1] + line[2:] for line in lines]
            numbers = [as_count(chunk.get(key)) for key in ("oldStart", "oldLines", "newStart", "newLines")]
            hunks += ["@@ -{},{} +{},{} @@".format(*numbers) if any(numbers) else "@@", *lines]
    return "\n".join(hunks)


def _compared(result: Record, lookup: Lookup) -> str:
    """The diff between the stored copies of the file before and after."""
    keys = (as_text(result.get(key)) for key in ("beforeContentId", "afterContentId"))
    before, after = (lookup(key) if key.startswith(CONTENT_PREFIX) else None for key in keys)
    if after is None or (before is None and result.get("beforeContentId")):
        return ""
    if not before:
        return whole_file("+", after)
    old, new = before.removesuffix("\n").split("\n"), after.removesuffix("\n").split("\n")
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        return "\n".join(line for line in replacement(before, after).split("\n") if line[:1] != " ")
    return "\n".join(islice(unified_diff(old, new, lineterm=""), 2, None))


def _precomputed(extras: Record) -> str:
    lines = map(as_record, as_list(as_record(extras.get("precomputedDiff")).get("lines")))
    return "\n".join(
        SIGNS.get(as_text(line.get("type")), " ") + as_text(line.get("content")) for line in lines
    )
