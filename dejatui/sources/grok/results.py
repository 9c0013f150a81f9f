"""The text and diffs in the update that finishes a call."""

from dejatui.sources.files import resolve
from dejatui.sources.patches import Change, change, replacement, whole_file
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, render, text_parts


def result_text(update: Record) -> str:
    items = [as_record(item) for item in as_list(update.get("content"))]
    shown = "\n".join(text for item in items for text in text_parts(item.get("content")))
    raw = update.get("rawOutput")
    if type(raw) is not dict:
        return shown or render(raw)
    # A search shows only how many matches it found.
    if matches := _printed(raw.get("stdout")):
        return shown if matches in shown else matches if shown in matches else f"{shown}\n{matches}"
    if items:
        return shown
    if raw.keys() & {"output", "output_for_prompt"} and type(raw.get("output")) is not dict:
        return _printed(raw.get("output")) or as_text(raw.get("output_for_prompt"))
    return render({key: value for key, value in raw.items() if key != "type"})


def _printed(output: object) -> str:
    """A process's output is stored as a list of bytes."""
    if type(output) is not list:
        return as_text(output)
    try:
        return bytes(output).decode(errors="replace")
    except (TypeError, ValueError):
        return render(output)


def applied_changes(content: object, folder: str | None) -> list[Change]:
    changes = []
    for item in map(as_record, as_list(content)):
        if item.get("type") == "diff" and (path := as_text(item.get("path"))):
            path, new = resolve(path, folder), as_text(item.get("newText"))
            if old := as_text(item.get("oldText")):
                changes.append(change("edit", path, _hunks(as_record(item.get("_meta")), old, new)))
            else:
                changes.append(change("write", path, whole_file("+", new)))
    return changes


def _hunks(meta: Record, old: str, new: str) -> str:
    """One for each place where the text was replaced."""
    places = list(filter(None, map(as_record, as_list(meta.get("details"))))) or [meta]
    hunks = []
    for place in places:
        prefix = as_text(place.get("line_prefix"))
        before, after = as_text(place.get("old_string", old)), as_text(place.get("new_string", new))
        diff = replacement(prefix + before, prefix + after)
        signs = [line[:1] for line in diff.split("\n")]
        old_span = f"{as_count(place.get('old_line'))},{len(signs) - signs.count('+')}"
        new_span = f"{as_count(place.get('new_line'))},{len(signs) - signs.count('-')}"
        hunks += [f"@@ -{old_span} +{new_span} @@" if place.get("old_line") else "@@", diff]
    return "\n".join(hunks)
