"""Separates what a Codex tool printed from the status that Codex wrapped around it."""

import re
from typing import NamedTuple

from dejatui.sources.repair import decode
from dejatui.sources.values import as_integer, as_record, as_text, render, text_parts

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time))?"
    r"(?:(?:Chunk ID: .*|Wall time.*|(?:Process exited with code|Exit code:) (-?[0-9]{1,10})"
    r"|(?:Process running with session|Script running with cell) ID (.{1,64})"
    r"|Script (completed|failed|terminated)|Original token count: .*|Total output lines: .*)\n){1,8}"
    r"Output:\n?"
)


class Output(NamedTuple):
    text: str
    exit_code: int | None = None
    running_as: str | None = None
    """The id by which later calls ask for more, when the work has not finished."""
    ok: bool | None = None


def parse_output(output: object) -> Output:
    if type(output) is not str:
        if type(output) is dict:
            return _from_record(output)
        first, *rest = text_parts(output) or [""]
        parsed = parse_output(first)
        return parsed._replace(text="\n".join([parsed.text, *rest] if parsed.text else rest))
    if header := _HEADER.match(output):
        code, running_as, script = header.groups()
        if code:
            return Output(output[header.end() :], int(code), None, code == "0")
        return Output(output[header.end() :], None, running_as, script == "completed" if script else None)
    if output.startswith('{"') and type(record := decode(output)) is dict:
        return _from_record(record, output)
    return Output(output)


def _from_record(record: dict[str, object], source: str = "") -> Output:
    if type(text := record.get("output")) is str and record.keys() <= {"output", "metadata"}:
        code = as_integer(as_record(record.get("metadata")).get("exit_code"))
        return Output(text, code, None, None if code is None else code == 0)
    if "content" in record and record.keys() <= {"content", "success"}:
        success = record.get("success")
        text = as_text(record["content"]) or render(record["content"])
        return Output(text, ok=success if type(success) is bool else None)
    # Other JSON is shown as it came, unless escapes would hide its text from a search.
    return Output(source if source and "\\" not in source and "base64" not in source else render(record))
