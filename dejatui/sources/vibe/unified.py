"""Reads a session of Vibe 3: a published snapshot of its history, and a journal of what changed since."""

import errno
import os
from collections.abc import Iterator

from dejatui.sources import calls
from dejatui.sources.base import Batch, Facts
from dejatui.sources.conversation import Conversation
from dejatui.sources.documents import read_document, read_side_file
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import feed_records
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import (
    Record,
    as_integer,
    as_list,
    as_record,
    as_text,
    first_text,
    render,
    text_parts,
)
from dejatui.sources.vibe import CURRENT, META, journals
from dejatui.sources.whole import whole_batches

STORE_FORMAT = "mistral.vibe.unified-session-store/v1"
TOKEN_FIELDS = ("inputTokens", "outputTokens", "cachedInputTokens")
OUTCOMES = {"completed": True, "failed": False, "cancelled": False, "skipped": False}
COPIED = "imported-"
"""Opens the ids of what came from another session."""
COMPACTED = ("You are continuing a trajectory after a context compaction.", "</previous_user_messages>")
"""What a fork of a compacted session has around the prompts that were kept."""


def read(path: str) -> Iterator[Batch]:
    folder, current = os.path.dirname(path), as_record(read_document(path))
    if current.get("store_format") != STORE_FORMAT:
        raise OSError(errno.EINVAL, "Its format is unknown", path)
    published = _inside(folder, "generations", as_text(current.get("generation")))
    manifest = as_record(read_document(os.path.join(published, "manifest.json")))
    history = _History(as_record(read_document(os.path.join(published, "projection-state.json"))))
    for chunk in as_list(as_record(manifest.get("projection_state")).get("chunks")):
        history.extend(read_document(_inside(folder, "chunks", f"{as_text(chunk)}.json")))
    journal = _inside(
        folder, "journal", as_text(as_record(manifest.get("recovery_journal_segment")).get("path"))
    )
    skipped = feed_records(journal, history.feed) if journal in journals(folder) else 0

    runtime = as_record(read_side_file(os.path.join(published, "runtime-state.json")))
    meta = as_record(read_side_file(os.path.join(folder, META)))
    settings, session = as_record(runtime.get("session_metadata")), history.session
    cwd = settings.get("cwd") or as_record(meta.get("environment")).get("working_directory")
    talk = _Talk(folder=as_text(cwd) or None)
    for entry in history.entries:
        talk.entry(entry)
    subagent, model = as_record(runtime.get("identity")).get("kind") == "subagent", _model(runtime, meta)
    if subagent and not model and (root := as_text(settings.get("root_session_id"))):
        # A subagent records none, and always runs on its session's.
        model = _model_in(_inside(os.path.dirname(folder), "", root))
    usage = TokenSums()
    usage.add_fields(model, session.get("tokenUsage"), TOKEN_FIELDS, input_has_cache=True)
    source = as_record(as_record(runtime.get("import_provenance")).get("source"))
    facts = Facts(
        as_text(current.get("session_id")) or printable_path(os.path.basename(folder)),
        talk.folder,
        as_text(session.get("title") or meta.get("title")).strip() or None,
        as_text(meta.get("git_branch")) or None,
        model,
        subagent,
        as_text(session.get("parentSessionId") or source.get("session_id")) or None,
        usage=usage.by_model(),
        generation=1,
    )
    return whole_batches(talk.recorder, facts, skipped)


def _model(runtime: Record, meta: Record) -> str | None:
    pinned = as_record(runtime.get("session_metadata")).get("active_model")
    return as_text(pinned or as_record(meta.get("config")).get("active_model")) or None


def _model_in(folder: str) -> str | None:
    def side_file(*path: str) -> Record:
        return as_record(read_side_file(os.path.join(*path)))

    published = _inside(folder, "generations", as_text(side_file(folder, CURRENT).get("generation")))
    return _model(side_file(published, "runtime-state.json"), side_file(folder, META))


def _inside(folder: str, kind: str, name: str) -> str:
    """A name in the store must not lead out of it."""
    return os.path.join(folder, kind, os.path.basename(name).replace("\0", ""))


class _History:
    def __init__(self, published: Record) -> None:
        self.session: Record = {}
        self.entries: list[Record] = []
        self._places: dict[str, int] = {}
        self._restore(as_record(published.get("snapshot")))

    def extend(self, entries: object) -> None:
        for entry in map(as_record, as_list(entries)):
            self._places.setdefault(as_text(entry.get("id")), len(self.entries))
            self.entries.append(entry)

    def feed(self, record: Record) -> None:
        payload = as_record(record.get("payload"))
        if record.get("type") == "projection_advanced":
            self._restore(as_record(payload.get("snapshot")))
        elif record.get("type") == "projection_delta":
            for step in map(as_record, as_list(payload.get("delta"))):
                self._apply(step)

    def _apply(self, step: Record) -> None:
        kind, place = step.get("op"), self._places.get(as_text(step.get("id")))
        if kind == "append_entry":
            self.extend([step.get("entry")])
        elif kind in ("replace_entry", "remove_entry") and place is not None:
            self.entries[place] = as_record(step.get("entry"))
            if kind == "remove_entry":
                del self._places[as_text(step.get("id"))]
        elif kind == "set_history_entries":
            self._replace(step.get("entries"))
        elif kind == "set_envelope":
            self.session = as_record(as_record(step.get("state")).get("session"))

    def _restore(self, snapshot: Record) -> None:
        self.session = as_record(snapshot.get("session"))
        self._replace(as_record(snapshot.get("history")).get("entries"))

    def _replace(self, entries: object) -> None:
        self.entries, self._places = [], {}
        self.extend(entries)


def _as_search_replace(arguments: Record, folder: str | None) -> calls.Meaning:
    return calls.as_edit({**arguments, "edits": arguments.get("content")}, folder)


class _Talk(Conversation):
    tools = calls.COMMON_TOOLS | {"search_replace": _as_search_replace, "process.start": calls.as_command}
    marks_failed_commands = True

    def entry(self, entry: Record) -> None:
        kind, role = entry.get("type"), entry.get("role")
        self.recorder.time = parse_time(entry.get("createdAt"))
        self.recorder.replayed = as_text(entry.get("id")).startswith(COPIED)
        if as_record(entry.get("outcome")).get("type") == "discarded":
            return
        if kind == "message":
            text = "\n".join(text_parts(entry.get("content")))
            spoken = role in ("user", "assistant") and not text.startswith(COMPACTED)
            self.say(role if spoken and role else "system", text)
        elif kind == "reasoning":
            self.say("thinking", entry.get("text") or "\n".join(text_parts(entry.get("summary"))))
        elif kind == "effect":
            self._effect(entry)
        elif kind == "checkpoint" and entry.get("kind") == "compaction":
            self.say("system", as_record(entry.get("details")).get("summary") or entry.get("message"))

    def _effect(self, entry: Record) -> None:
        detail, state = as_record(entry.get("detail")), as_record(entry.get("state"))
        tool = as_text(detail.get("toolName")).removeprefix("file_system.")
        self.call(tool, entry.get("id"), detail.get("input"))
        if (ok := OUTCOMES.get(as_text(state.get("status")))) is None:
            return
        output = as_record(state.get("output"))
        result = as_record(output.get("structured_content", output))
        said = (
            as_text(result.get("content") or result.get("stdout")),
            as_text(result.get("stderr")),
            first_text(as_record(state.get("error")) or state, ("message", "reason")),
        )
        text = "\n".join(filter(None, said)) or "\n".join(text_parts(output.get("content")))
        code = as_integer(result.get("returncode"))
        if not text:
            text = as_text(state.get("outputText"))
        if not text and code is None:
            text = render(output.get("structured_content"))
        self.recorder.time = parse_time(entry.get("updatedAt")) or self.recorder.time
        self.result(entry.get("id"), text, ok and result.get("timed_out") is not True, code)
