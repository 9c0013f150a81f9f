"""Codex's tool calls. One result can arrive as an event, as an output, or over several polls."""

import re
from typing import Any

from dejatui.model import FileEvent
from dejatui.sources.calls import command_line
from dejatui.sources.codex.outputs import parse_output
from dejatui.sources.codex.scripts import command_in_script, patch_in_command, split_script
from dejatui.sources.exit_codes import succeeded
from dejatui.sources.files import resolve
from dejatui.sources.mcp_names import scripted_tool
from dejatui.sources.patches import Change, change, lay_out, parse_patch, unified_hunks, whole_file
from dejatui.sources.recorder import Recorder
from dejatui.sources.repair import decode
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, digest

SHELLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
POLLS = {"write_stdin": "session_id", "wait": "cell_id"}
MAX_REMEMBERED = 64

_TRUNCATED = re.compile(r"(?:tokens|chars|bytes) truncated|\[\.\.\. omitted \d")


class Tools:
    """Everything remembered about a call is keyed by its id, and opens with its position."""

    def __init__(self, recorder: Recorder, state: dict[str, Any] | None = None) -> None:
        self.recorder = recorder
        state = state or {}
        self.answered: dict[str, Any] = state.get("answered", {})
        """Calls whose output has come, and their outcome, in case their event follows."""
        self.reported: dict[str, Any] = state.get("reported", {})
        """Calls whose event has come: a digest of the text recorded, if any was, and the outcome."""
        self.running: dict[str, Any] = state.get("running", {})
        """Unfinished calls: the id to poll with, the kind, and how much output has been shown."""
        self.polls: dict[str, Any] = state.get("polls", {})
        """Open polls: the call that they continue."""
        self.scripts: dict[str, Any] = state.get("scripts", {})
        """Open code-mode scripts: the kind, and the positions of patches that await an event."""
        self.started: dict[str, Any] = state.get("started", {})
        """Scripts' commands that await an event, by a digest of the line: they can outlast the script."""

    def state(self) -> dict[str, Any]:
        names = ("answered", "reported", "running", "polls", "scripts", "started")
        return {name: getattr(self, name) for name in names}

    def withdraw(self, position: int) -> None:
        for name, calls in self.state().items():
            setattr(self, name, {key: call for key, call in calls.items() if call[0] < position})

    def call(self, tool: str, call_id: str, arguments: object, folder: str | None) -> None:
        recorder = self.recorder
        fields = arguments if type(arguments) is dict else {}
        if tool in SHELLS:
            line = command_line(fields.get("cmd") or fields.get("command"))
            if "*** Begin Patch" in line and (found := patch_in_command(line)):
                workdir = as_text(fields.get("workdir") or fields.get("working_directory"))
                if changes := parse_patch(found[0], resolve(found[1], resolve(workdir, folder))):
                    recorder.edit(tool, call_id, changes)
                    return
            if line.strip():
                if "justification" in fields:
                    recorder.say("thinking", as_text(fields["justification"]))
                recorder.command(tool, call_id, line)
                return
        elif tool == "apply_patch":
            if changes := parse_patch(
                as_text(fields.get("input") or fields.get("patch") or arguments), folder
            ):
                recorder.edit(tool, call_id, changes)
                return
        elif tool == "exec" and type(arguments) is str:
            self._call_script(call_id, arguments, folder)
            return
        elif tool in POLLS and self._poll(tool, call_id, fields):
            return
        elif tool in ("view_image", "read_file"):
            key = "path" if "path" in fields else "file_path"
            if as_text(fields.get(key)):
                recorder.read(tool, call_id, resolve(fields.pop(key), folder), fields)
                return
        recorder.other(tool, call_id, arguments)

    def _call_script(self, call_id: str, script: str, folder: str | None) -> None:
        if (line := command_in_script(script)).strip():
            position = self.recorder.command("exec", call_id, line)
            _remember(self.scripts, call_id, [position, "command", []])
            _remember(self.started, str(digest(line)), [position])
            return
        rest, patches = split_script(script)
        position = self.recorder.other(scripted_tool(script) or "exec", call_id, rest)
        edits = []
        for number, patch in enumerate(patches):
            edit_id = f"{call_id}:{number}"
            if changes := parse_patch(patch, folder):
                edits.append(self.recorder.edit("apply_patch", edit_id, changes))
                self.recorder.close(edit_id)
            else:
                self.recorder.other("apply_patch", "", patch)
        _remember(self.scripts, call_id, [position, "tool", edits[:MAX_REMEMBERED]])

    def _poll(self, tool: str, call_id: str, fields: Record) -> bool:
        handle = fields.get(POLLS[tool])
        if type(handle) not in (int, str):
            return False
        for original, (position, running_as, _, _) in reversed(self.running.items()):
            if running_as == str(handle) and (original in self.scripts) == (tool == "wait"):
                # The id is held as a key, since the index may redact strings that are values.
                _remember(self.polls, call_id, [position, {original: None}])
                if as_text(fields.get("chars")):
                    self.recorder.other(tool, call_id, fields["chars"])
                    self.recorder.close(call_id)
                return True
        return False

    def output(self, call_id: str, content: object) -> None:
        text, exit_code, running_as, ok = parse_output(content)
        position, kind = self.recorder.close(call_id)
        shown = 0
        if position is None:
            if call_id not in self.polls:
                self.recorder.result(None, text, ok, exit_code)
                return
            position, (call_id,) = self.polls.pop(call_id)
            _, _, kind, shown = self.running.pop(call_id, (None, None, "command", 0))
        if running_as:
            _remember(self.running, call_id, [position, running_as, kind, shown + len(text)])
        else:
            if call_id in self.scripts:
                ok = self._end_script(call_id, ok)
                if exit_code is not None:
                    ok = ok is not False and exit_code == 0
            elif ok is None and kind == "edit":
                ok = "Success. Updated the following files:" in text
            _remember(self.answered, call_id, (position, ok))
        if call_id in self.reported:
            _, told, event_ok, event_code = self.reported.pop(call_id)
            if told is not None and _repeats_event(text, told):
                return
            ok, exit_code = (
                ok if event_ok is None else event_ok,
                exit_code if event_code is None else event_code,
            )
        self.recorder.result(position, text, ok, exit_code)

    def _end_script(self, call_id: str, ok: bool | None) -> bool | None:
        _, kind, unapplied = self.scripts.pop(call_id)
        for position in unapplied if ok is False else ():
            self.recorder.result(position, "", False)
        # A script completes whatever its command's exit code was.
        return None if ok and kind == "command" else ok

    def command_event(self, call_id: str, event: Record, folder: str | None) -> None:
        code = as_integer(event.get("exit_code"))
        ok = False if code is None and event.get("status") in ("failed", "declined") else succeeded(code)
        text = as_text(event.get("aggregated_output")) or _streams(event)
        folder = resolve(cwd, folder) if (cwd := as_text(event.get("cwd"))) else folder
        files = tuple(
            FileEvent("read", resolve(path, folder))
            for step in map(as_record, as_list(event.get("parsed_cmd")))
            if step.get("type") == "read" and (path := as_text(step.get("path")))
        )
        line = command_line(event.get("command"))
        started = self.started.pop(str(digest(line)), None) if self.started else None
        if call_id in self.running:
            # The event repeats all the output so far. An open poll is about to give the rest.
            position, _, _, shown = self.running[call_id]
            polled = any(poll[0] == position for poll in self.polls.values())
            self._report(call_id, position, "" if polled else text[shown:], ok, code, files)
        elif call := self.recorder.open_calls.get(call_id):
            # Either copy may have been shortened, and a whole one is the better.
            whole = "" if _TRUNCATED.search(text) else text
            self._report(call_id, call[0], whole, ok, code, files if call[1] == "command" else ())
        elif call_id in self.answered:
            position, known = self.answered[call_id]
            if files or ok != known:
                self.recorder.result(position, "", ok, code, files)
        elif started and all(script[0] != started[0] for script in self.scripts.values()):
            self.recorder.result(started[0], "" if ok else text, ok, code, files)
        elif self.scripts and (script := next(reversed(self.scripts.items())))[1][1] == "command":
            self._report(script[0], script[1][0], "", ok, code, files)
        elif call_id not in self.polls and line.strip():
            position = self.recorder.command("exec_command", call_id, line)
            self.recorder.close(call_id)
            # A script prints its commands' output itself, but an error must stand with its command.
            self.recorder.result(position, "" if self.scripts and ok else text, ok, code, files)

    def patch_event(self, call_id: str, event: Record, folder: str | None) -> None:
        success = event.get("success")
        ok = success if type(success) is bool else event.get("status") == "completed"
        changes = _changes(as_record(event.get("changes")), folder)
        patch, files = lay_out(changes)
        text, patch = _streams(event), patch if ok else ""
        if call := self.recorder.open_calls.get(call_id):
            self._report(call_id, call[0], text, ok, None, files, patch)
        elif call_id in self.answered:
            self.recorder.result(self.answered[call_id][0], "", ok, None, files, patch)
        elif self.scripts and (awaiting := next(reversed(self.scripts.values()))[2]):
            self.recorder.result(awaiting.pop(0), text, ok, None, files, patch)
        elif changes:
            position = self.recorder.edit("apply_patch", call_id, changes)
            self.recorder.close(call_id)
            self.recorder.result(position, text, ok, None, files, patch)

    def mcp_event(self, call_id: str, event: Record) -> None:
        """Only the event says whether the call succeeded."""
        result = as_record(event.get("result"))
        answer = as_record(result.get("Ok")) or result
        failed = event.get("status") == "failed" or "Err" in result or answer.get("isError") is True
        if call := self.recorder.open_calls.get(call_id):
            self._report(call_id, call[0], "", not failed, None, ())

    def search_event(self, event: Record) -> None:
        """The script that searched may print only some of what was found, or none."""
        results = map(as_record, as_list(event.get("results")))
        found = (as_text(result.get(key)) for result in results for key in ("title", "url", "snippet"))
        if text := "\n".join(filter(None, found)):
            script = next(reversed(self.scripts.values()), None)
            self.recorder.result(script[0] if script else None, text)

    def _report(
        self,
        call_id: str,
        position: int,
        text: str,
        ok: bool | None,
        code: int | None,
        files: tuple[FileEvent, ...],
        patch: str = "",
    ) -> None:
        """Records what an event says at once, since the state may not hold text until the output."""
        told = None
        if text or files or call_id in self.running:
            self.recorder.result(position, text, ok, code, files, patch)
            told = digest(text)
        _remember(self.reported, call_id, [position, told, ok, code])


def parse_arguments(arguments: object) -> object:
    """A function call's arguments are JSON in a string, unless the model got them wrong."""
    decoded = decode(arguments) if type(arguments) is str else None
    return arguments if decoded is None else decoded


def _repeats_event(text: str, told: int) -> bool:
    shortened = told != digest("") and _TRUNCATED.search(text) is not None
    return shortened or digest(text) == told or not text.strip()


def _remember(calls: dict[str, Any], call_id: str, value: object) -> None:
    calls[call_id] = value
    if len(calls) > MAX_REMEMBERED:
        del calls[next(iter(calls))]


def _streams(event: Record) -> str:
    return "\n".join(filter(None, (as_text(event.get("stdout")), as_text(event.get("stderr")))))


def _changes(reported: Record, folder: str | None) -> list[Change]:
    changes = []
    for name, value in reported.items():
        entry, path = as_record(value), resolve(name, folder)
        kind, content = entry.get("type"), as_text(entry.get("content"))
        if kind == "add":
            changes.append(change("write", path, whole_file("+", content)))
        elif kind == "delete":
            changes.append(change("delete", path, whole_file("-", content)))
        elif kind == "update":
            target, diff = as_text(entry.get("move_path")), as_text(entry.get("unified_diff"))
            diff = unified_hunks(diff.removesuffix(f"\n\nMoved to: {target}"))
            changes.append(change("edit", path, diff, resolve(target, folder) if target else None))
    return changes
