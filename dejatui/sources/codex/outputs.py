"""Separates what a Codex tool printed from the status that Codex wrapped around it."""

import re

from dejatui.sources.exit_codes import succeeded
from dejatui.sources.repair import decode
from dejatui.sources.values import as_integer, as_record, render, text_parts

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time))?"
    r"(?:(?:Chunk ID: .*+|Wall time.*+|(?:Process exited with code|Exit code:) (-?[0-9]{1,10})"
    r"|(?:Process running with session|Script running with cell) ID (.{1,64})"
    r"|Script (completed|failed|terminated)|Original token count: .*+|Total output lines: .*+)\n){1,8}?"
    r"Output:\n?"
)

_WRAPPER_KEYS = {"output", "metadata"}

Output = tuple[str, int | None, str | None, bool | None]
"""The text, the exit code, the id to poll with if the work is unfinished, and the outcome."""


def parse_output(output: object) -> Output:
    if type(output) is not str:
        if type(output) is dict:
            return _from_record(output)
        first, *rest = text_parts(output) or [""]
        text, exit_code, running_as, ok = parse_output(first)
        printed = [*map(_printed, rest)]
        if len(printed) == 1 and exit_code is None:
            rest, exit_code = [printed[0][0]], printed[0][1]
        else:
            rest = [f"{part.rstrip()}\nExit code {code}" if code else part for part, code in printed]
        return "\n".join([text, *rest] if text else rest), exit_code, running_as, ok
    if header := _HEADER.match(output):
        code, running_as, script = header.groups()
        if code:
            return output[header.end() :], int(code), None, code == "0"
        return output[header.end() :], None, running_as, script == "completed" if script else None
    if output.startswith('{"') and type(record := decode(output)) is dict:
        return _from_record(record, output)
    return output, None, None, None


def _printed(part: str) -> tuple[str, int | None]:
    """What a script printed. A command's whole result is JSON, whose escapes would hide its lines."""
    if not part.startswith(('{"', '[{"')) or '"wall_time_seconds"' not in part:
        return part, None
    record = as_record(decoded := decode(part))
    if "wall_time_seconds" not in record or type(text := record.get("output")) is not str:
        return render(decoded) or part, None
    if (handle := as_integer(record.get("session_id"))) is not None:
        text = f"{text.rstrip()}\nProcess running with session ID {handle}".lstrip("\n")
    return text, as_integer(record.get("exit_code"))


def _from_record(record: dict[str, object], source: str = "") -> Output:
    if type(text := record.get("output")) is str and record.keys() <= _WRAPPER_KEYS:
        code = as_integer(as_record(record.get("metadata")).get("exit_code"))
        return text, code, None, succeeded(code)
    if type(success := record.get("success")) is bool and record.keys() == {"content", "success"}:
        return render(record["content"]), None, None, success
    # Other JSON is shown as it came, unless escapes would hide its text from a search.
    is_plain = source and "\\" not in source and "base64" not in source
    return source if is_plain else render(record), None, None, None
