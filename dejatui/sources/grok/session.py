"""What both of Grok Build's logs share: the summary beside them, and the wrapping of prompts."""

import os
from typing import Any
from urllib.parse import unquote

from dejatui.sources.base import Facts
from dejatui.sources.documents import read_side_file, read_side_text
from dejatui.sources.files import printable_path
from dejatui.sources.log_parser import LogParser
from dejatui.sources.recorder import Recorder
from dejatui.sources.tags import split_tagged
from dejatui.sources.times import parse_time
from dejatui.sources.values import as_record, as_text, first_text


class GrokSession(LogParser):
    CONTEXT_TAGS = ("user_info", "git_status", "project_layout", "rules")
    generation = 0

    def __init__(self, path: str, state: dict[str, Any] | None, recorder: Recorder | None = None) -> None:
        super().__init__(state, recorder)
        home = os.path.dirname(path)
        self.summary = as_record(read_side_file(os.path.join(home, "summary.json")))
        info = as_record(self.summary.get("info"))
        self.session_id = as_text(info.get("id")) or printable_path(os.path.basename(home) or path)
        self.folder = as_text(info.get("cwd")) or _folder_of_group(os.path.dirname(home))
        self.parent_id = as_text(self.summary.get("parent_session_id")) or None
        began = parse_time(self.summary.get("forked_at")) or parse_time(self.summary.get("created_at"))
        self.forked_at = began if self.parent_id else None

    def facts(self) -> Facts:
        summary = self.summary
        return Facts(
            session_id=self.session_id,
            cwd=self.folder,
            title=first_text(summary, ("generated_title", "session_summary")).strip() or None,
            branch=as_text(summary.get("head_branch")) or None,
            model=as_text(summary.get("current_model_id")) or self.model,
            subagent=as_text(summary.get("session_kind")).startswith("subagent"),
            parent_id=self.parent_id,
            usage=self.tokens.by_model(),
            generation=self.generation,
        )

    def without_context(self, text: str) -> str:
        queries, around = split_tagged(text, "user_query")
        if not queries:
            return super().without_context(text)
        self.say("system", super().without_context(around))
        return "\n".join(queries)


def _folder_of_group(group: str) -> str | None:
    """A name that would be too long is a hash, and then a file holds the path."""
    decoded = unquote(printable_path(os.path.basename(group)))
    is_path = decoded.startswith("/") or decoded[1:2] == ":"
    return read_side_text(os.path.join(group, ".cwd")).strip() or (decoded if is_path else None)
