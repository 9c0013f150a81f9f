"""Finds the exit code that an agent wrote around a command's output, and says what it means."""

import re

MARGIN = 400
"""Agents put the status at either end. Further in, it is more likely the command's own words."""

_STATUS = re.compile(
    r"^[ \t]*+(?:Error: )?(?:exit code:?|returncode:|(?:command|process) exited with code"
    r"|(?:the )?command (?:failed|completed|executed)[^\n]{0,40}?exit code:?"
    r"|<shellId: \S+ completed with exit code) (-?[0-9]{1,10})[.)>\]]*+[ \t\r]*+$",
    re.IGNORECASE | re.MULTILINE,
)


def find_exit_code(output: str) -> int | None:
    """From the last line near the end that is only a status, or else the first near the start."""
    if codes := _STATUS.findall(output, max(len(output) - MARGIN, 0)):
        return int(codes[-1])
    found = _STATUS.search(output, 0, max(output.rfind("\n", 0, MARGIN), 0))
    return int(found[1]) if found else None


def succeeded(exit_code: int | None) -> bool | None:
    return None if exit_code is None else exit_code == 0
