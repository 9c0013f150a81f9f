"""A Copilot chat, from either of its encodings."""

import errno
import os
import posixpath
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts
from dejatui.sources.copilot_vscode.mutations import replay
from dejatui.sources.copilot_vscode.response import Response
from dejatui.sources.copilot_vscode.tools import uri_path
from dejatui.sources.documents import read_document, read_side_file
from dejatui.sources.files import printable_path
from dejatui.sources.recorder import Recorder
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

VERSION = 3


def read(path: str) -> Iterator[Batch]:
    is_log = path.endswith(".jsonl")
    chat, skipped = replay(path) if is_log else (as_record(read_document(path)), 0)
    if (version := as_count(chat.get("version"))) > VERSION:
        raise OSError(errno.EINVAL, f"Written by a newer VS Code, in format {version}", path)
    if type(chat.get("requests")) is not list:
        raise OSError(errno.EINVAL, "Half written, or not a chat: it has no list of requests", path)
    folder = uri_path(chat.get("workingDirectory")) or _workspace_folder(path) or None
    recorder, tokens, model = Recorder(), TokenSums(), None
    recorder.time = parse_time(chat.get("creationDate"))
    for request in map(as_record, chat["requests"]):
        recorder.time = parse_time(request.get("timestamp")) or recorder.time
        message, result = request.get("message"), as_record(request.get("result"))
        # A click on a button such as "Continue" is stored as a request.
        injected = request.get("isSystemInitiated") is True or request.get("confirmation")
        text = as_text(message) or as_text(as_record(message).get("text"))
        recorder.say("system" if injected else "user", text.strip())
        Response(recorder, folder, request).record()
        metadata = as_record(result.get("metadata"))
        named = as_text(metadata.get("resolvedModel")) or as_text(request.get("modelId"))
        model = named.removeprefix("copilot/") or model
        usage: Record = request | metadata | as_record(result.get("usage"))
        tokens.add(
            model, usage.get("promptTokens"), usage.get("completionTokens") or usage.get("outputTokens")
        )
    facts = Facts(
        session_id=as_text(chat.get("sessionId"))
        or printable_path(os.path.splitext(os.path.basename(path))[0]),
        cwd=folder,
        title=first_text(chat, ("customTitle", "computedTitle")) or None,
        model=model,
        usage=tokens.by_model(),
        generation=int(is_log),
    )
    return whole_batches(recorder, facts, skipped)


def _workspace_folder(path: str) -> str:
    """For a window of several folders, the one that holds its `.code-workspace` file."""
    window = as_record(read_side_file(os.path.join(os.path.dirname(os.path.dirname(path)), "workspace.json")))
    saved = uri_path(window.get("workspace"))
    return uri_path(window.get("folder")) or (
        posixpath.dirname(saved) if saved.endswith(".code-workspace") else ""
    )
