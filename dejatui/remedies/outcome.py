"""How a run ended, where the status that the agent recorded is not that of its work."""

import re
from collections.abc import Iterator

from dejatui.model import Message
from dejatui.remedies.shell import Line
from dejatui.remedies.signature import reports_failure

_STATUS = r"\$\?|\$\{\?\}|\$\{(?:PIPESTATUS|pipestatus)\[\d\]\}|\$LASTEXITCODE|\$(?:rc|status|code|ret|ec)\b"
# How agents say that a command was never started.
_REFUSAL = (
    r"(?i)\W*(?:tool_use_error>|error: )?(?:"
    r"the user (?:doesn't want|(?:has )?(?:denied|rejected|declined|chose to skip|cancell?ed|skipped))"
    r"|user (?:denied|rejected|declined|cancell?ed)|request interrupted by user"
    r"|(?:exec )?command (?:was )?(?:rejected|declined|denied)|(?:rejected|aborted) by user"
    r"|(?:operation|tool (?:call|execution)) (?:was )?(?:cancell?ed|denied|rejected)"
    r"|permission (?:to use|for this) .{0,400}(?:denied|rejected)|claude requested permissions?"
    r"|permission denied$|this command requires approval"
    r"|pretooluse:\w+ hook|sibling tool call errored|cancelled: parallel)"
)
# A test runner's own count, as in `2 failed, 5 passed`.
_FAILED_COUNT = r"\W*(?:Tests?:? +|\d+ \w+, )*[1-9]\d* (?:failed|failing)(?:,| in | \||\s*$)"


def is_refusal(result: Message) -> bool:
    """Whether what is recorded as a failure is a command that was never started."""
    opening = result.text[:600].replace("\n", " ").strip()
    return result.exit_code is None and (not opening or re.match(_REFUSAL, opening) is not None)


def shown_outcome(line: Line, output: str, steps: tuple[str, ...]) -> bool | None:
    """Whether those steps of its work passed, going by the output. None if a failure would not have shown."""
    if reports_failure(output) or _counts_failures(output):
        return False
    if told := list(_told_by_echoes(line, output)):
        return all(told)
    is_silenced = not output.strip() and any(step in ("true", ":", "exit 0") for step in line.looks)
    return None if is_silenced or line.in_background or any(step in line.unseen for step in steps) else True


def _counts_failures(output: str) -> bool:
    return any(re.match(_FAILED_COUNT, line[:200]) for line in output.split("\n")[-12:] if "fail" in line)


def _told_by_echoes(line: Line, output: str) -> Iterator[bool]:
    """A status that it prints, or words that it prints only on success or only on failure."""
    printed = [one.strip() for one in output.split("\n")] if line.echoes else []
    for joint, arguments in line.echoes:
        words = re.sub(r"""^-[ne] |["']|\\n""", "", arguments).strip()
        parts = re.split(_STATUS, words)
        if len(parts) > 1:
            pattern = re.compile(r"(\d+)".join(map(re.escape, parts)))
            codes = [code for one in printed if (found := pattern.fullmatch(one)) for code in found.groups()]
            # The work may have printed bare numbers too.
            yield from (code == "0" for code in (codes if any(parts) else codes[-1:]))
        elif words and "$" not in words and joint in ("&&", "||"):
            if words in printed:
                yield joint == "&&"
            elif joint == "||" and not re.search(r"[\\%`>]", arguments):
                yield True
