"""The diffs that pi and its relatives keep for display."""

import re

from dejatui.sources.patches import unified_hunks
from dejatui.sources.values import Record, as_text

_ROW = re.compile(r"^([-+ ]) *([0-9]{1,9})(?:[ |](.*))?$", re.MULTILINE)


def applied_diff(details: Record) -> str:
    """Numbered hunks, from the `details` of an edit's result."""
    diff = unified_hunks(as_text(details.get("patch")) or as_text(details.get("diff")))
    if diff.startswith("@@") and not _ROW.match(diff.partition("\n")[2]):
        return diff
    return diff if details.get("patch") else _from_rows(diff)


def _from_rows(diff: str) -> str:
    """An added row has its number in the new file, and any other its number in the old."""
    hunks: list[tuple[int, int, list[str]]] = []
    growth, following = 0, None
    for sign, digits, text in _ROW.findall(diff):
        old = int(digits) - growth if sign == "+" else int(digits)
        if old != following:
            hunks.append((old, old + growth, []))
        hunks[-1][2].append(sign + text)
        growth += (sign == "+") - (sign == "-")
        following = old + (sign != "+")
    lines = []
    for old, new, rows in hunks:
        before, after = sum(row[0] != "+" for row in rows), sum(row[0] != "-" for row in rows)
        lines += [f"@@ -{max(old, 0)},{before} +{max(new, 0)},{after} @@", *rows]
    return "\n".join(lines)
