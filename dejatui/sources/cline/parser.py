"""Cline's two generations: the sessions of its CLI and SDK, and the tasks of its older extension."""

import errno
import os
from collections.abc import Iterator

from dejatui.model import Role
from dejatui.sources.base import Batch, Facts
from dejatui.sources.calls import COMMON_TOOLS, Meaning, Reading, command_line
from dejatui.sources.cline import MESSAGES
from dejatui.sources.cline.tasks import TOTALS, TaskConversation, read_task
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.documents import embedded, read_document, read_side_file
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.listings import listed_entry
from dejatui.sources.tags import split_tagged, without
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

VERSION = 1
METRICS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
NOTICE_ROLES = ("system", "status", "error")
NOTICE_KINDS = ("compaction_summary", "recovery_notice")


def read(path: str) -> Iterator[Batch]:
    return _read_session(path) if path.endswith(MESSAGES) else _read_task(path)


def _read_task(path: str) -> Iterator[Batch]:
    folder = os.path.dirname(os.path.abspath(path))
    task = printable_path(os.path.basename(folder))
    entry = listed_entry(f"{os.path.dirname(os.path.dirname(folder))}/state/taskHistory.json", "id", task)
    talk = TaskConversation(task, as_text(entry.get("cwdOnTaskInitialization")) or None)
    read_task(path, talk, entry)
    model = as_text(entry.get("modelId")) or talk.model
    tokens = TokenSums()
    tokens.add_fields(model, entry, TOTALS)
    title = as_text(entry.get("task")) or None
    facts = Facts(
        task, talk.folder, title, model=model, usage=tokens.by_model(), deja_id=f"cline-task-{task}"
    )
    return whole_batches(talk.recorder, facts)


def _read_session(path: str) -> Iterator[Batch]:
    document = as_record(read_document(path))
    if (version := as_count(document.get("version"))) > VERSION:
        raise OSError(errno.EINVAL, f"Written by a newer Cline, in format {version}", path)
    if type(document.get("messages")) is not list:
        raise OSError(errno.EINVAL, "Not a Cline session: it has no list of messages", path)
    folder, name = os.path.split(path)
    lead, stem = printable_path(os.path.basename(folder)), printable_path(name).removesuffix(MESSAGES)
    subagent = document.get("agent") in ("subagent", "teammate")
    manifest = as_record(read_side_file(path.removesuffix(MESSAGES) + ".json"))
    place = manifest or as_record(read_side_file(f"{folder}/{lead}.json"))
    talk = SessionConversation(folder=first_text(place, ("cwd", "workspace_root")) or None)
    talk.recorder.time = parse_time(manifest.get("created_at") or manifest.get("started_at"))
    model, tokens = as_text(manifest.get("model")) or None, TokenSums()
    metadata = as_record(manifest.get("metadata"))
    fork = as_record(metadata.get("fork"))
    copies_before = parse_time(fork.get("forkedAt")) or 0
    for message in map(as_record, document["messages"]):
        if time := parse_time(message.get("ts")):
            talk.recorder.time, talk.recorder.replayed = time, time < copies_before
        model = as_text(as_record(message.get("modelInfo")).get("id")) or model
        if not talk.recorder.replayed:
            tokens.add_fields(model, message.get("metrics"), METRICS, input_has_cache=True)
        talk.blocks(_role(message), message.get("content"))
    session_id = as_text(document.get("sessionId")) or stem or name
    if subagent and session_id == lead != stem:
        session_id = f"{lead}__{stem}"
    parent = as_text(manifest.get("parent_session_id")) or (lead if subagent and lead != session_id else None)
    title = _typed(as_text(metadata.get("title")))
    facts = Facts(
        session_id=session_id,
        cwd=talk.folder,
        title=title or None,
        branch=as_text(as_record(metadata.get("git")).get("branch")) or None,
        model=model,
        subagent=subagent,
        parent_id=parent or as_text(fork.get("forkedFromSessionId")) or None,
        usage=tokens.by_model(),
    )
    return whole_batches(talk.recorder, facts)


def _role(message: Record) -> Role:
    """Summaries, hooks' context and errors are filed as speech, and told apart by their metadata."""
    metadata = as_record(message.get("metadata"))
    if metadata.get("displayRole") in NOTICE_ROLES or metadata.get("kind") in NOTICE_KINDS:
        return "system"
    return "user" if message.get("role") == "user" else "assistant"


def _typed(text: str) -> str:
    text = without(text, "mode_notice").strip()
    for tag in ("user_input", "user_command"):
        if text.startswith("<" + tag):
            insides, rest = split_tagged(text, tag)
            text = "\n".join([*insides, rest]).strip()
    return text


def _as_reads(arguments: Record, folder: str | None) -> Meaning:
    files = as_list(arguments.get("files") or arguments.get("file_paths") or arguments.get("paths"))
    paths = [as_text(file) or as_text(as_record(file).get("path")) for file in files or [arguments]]
    return Reading([resolve(path, folder) for path in paths if path]) if any(paths) else None


def _command_lines(arguments: object) -> list[str]:
    commands = arguments.get("commands", arguments) if type(arguments) is dict else arguments
    lines = []
    for command in as_list(embedded(commands)) or [commands]:
        program, words = as_record(command).get("command", command), as_list(as_record(command).get("args"))
        lines.append(command_line([program, *words] if words else program))
    return [line for line in lines if line.strip()]


class SessionConversation(Conversation):
    tools = COMMON_TOOLS | {"read_files": _as_reads}
    marks_failed_commands = True

    def prompt(self, text: str) -> None:
        for notice in split_tagged(text, "mode_notice")[0]:
            self.recorder.say("system", notice)
        typed = _typed(text)
        self.recorder.say("system" if typed.startswith(("[SYSTEM]", "<system-reminder>")) else "user", typed)

    def block(self, role: Role, block: Record) -> None:
        if block.get("type") == "file":
            self.say("system", f"{as_text(block.get('path'))}\n{as_text(block.get('content'))}".strip())
        else:
            super().block(role, block)

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        """Each command of a batch has an outcome of its own, so each is a call."""
        lines = _command_lines(arguments) if tool == "run_commands" else []
        positions = [
            self.recorder.command("run_commands", _part_id(as_text(call_id), number), line)
            for number, line in enumerate(lines)
        ]
        return positions[0] if positions else super().call(tool, call_id, arguments)

    def result_block(self, block: Record) -> None:
        content, call_id = block.get("content"), as_text(block.get("tool_use_id"))
        decoded = embedded(content)
        entries = [as_record(entry) for entry in as_list(decoded) or [decoded]]
        if not all("success" in entry for entry in entries):
            super().result_block(block)
            return
        ok = block.get("is_error") is not True
        if _part_id(call_id, 1) in self.recorder.open_calls:
            groups = [[entry] for entry in entries]
        else:
            groups = [entries]
        for number, group in enumerate(groups):
            texts = (output_text(entry.get(key)) for entry in group for key in ("result", "error"))
            succeeded = all(entry["success"] is True for entry in group) and (ok or len(groups) > 1)
            self.result(_part_id(call_id, number), "\n".join(filter(None, texts)), succeeded)


def _part_id(call_id: str, number: int) -> str:
    return f"{call_id}#{number}" if number else call_id
