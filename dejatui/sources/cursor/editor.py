"""The editor's database: a row for each chat, which it calls a composer, and for each message, a bubble."""

import re
import sqlite3
from collections.abc import Iterator
from functools import partial

from xxhash import xxh3_64_intdigest

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.conversation import Conversation
from dejatui.sources.cursor import EDITOR_GENERATION
from dejatui.sources.cursor.editor_tools import record_tool
from dejatui.sources.cursor.folders import listed_folder, stated_folder, uri_folder
from dejatui.sources.database import open_read_only
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.session_tables import with_digests
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

USER_BUBBLE, SUMMARY_CAPABILITY = 1, 22

# A replaced row gets a new rowid, so the index of keys shows a changed bubble without its body being read.
_CHATS = """
    SELECT substr(chat.key, 14), CAST(chat.value AS BLOB), (
        SELECT count(*) || ' ' || total(rowid) FROM cursorDiskKV
        WHERE key >= 'bubbleId:' || substr(chat.key, 14) || ':'
            AND key < 'bubbleId:' || substr(chat.key, 14) || ';'
    )
    FROM cursorDiskKV AS chat
    WHERE chat.key >= 'composerData:' AND chat.key < 'composerData;' AND chat.value IS NOT NULL
"""
_BUBBLES = """
    SELECT value FROM cursorDiskKV WHERE key >= 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'
"""
_UPDATED = re.compile(rb'"lastUpdatedAt": ?(\d{1,15})')
_CHILDREN = re.compile(rb'"subagentComposerIds": ?(\[[^\]]+\])')


def members(path: str) -> list[Member]:
    """A subagent's key is `<parent>/<own id>`, so that reading it needs no search of other chats."""
    chats = []
    parents: dict[str, str] = {}
    with open_read_only(path) as database:
        for chat_id, value, bubbles in database.execute(_CHATS):
            updated = _UPDATED.search(value)
            chats.append(
                Member(chat_id, (xxh3_64_intdigest(value), bubbles), int(updated[1]) if updated else 0)
            )
            if children := _CHILDREN.search(value):
                parents |= dict.fromkeys(map(as_text, as_list(embedded(children[1]))), chat_id)
        chats = with_digests(database, chats, _BUBBLES)
    return [
        chat._replace(key=f"{parents[chat.key]}/{chat.key}") if chat.key in parents else chat
        for chat in chats
        if chat.key
    ]


def read_member(path: str, key: str) -> Iterator[Batch]:
    parent_id, _, chat_id = key.rpartition("/")
    with open_read_only(path) as database:
        chat = embedded(_value(database, f"composerData:{chat_id}") or None)
        if type(chat) is not dict:
            raise OSError("a chat's record is half written, or not JSON")
        bubbles, skipped = _bubbles(database, chat_id, chat)
        folder = stated_folder(chat) or _bubble_folder(bubbles)
        talk = Conversation(folder=folder or (listed_folder(path, chat_id) if bubbles else None))
        tokens, model = TokenSums(), _model(chat.get("modelConfig"))
        for bubble, talk.recorder.time in zip(bubbles, _times(chat, bubbles), strict=True):
            model = _model(bubble.get("modelInfo")) or model
            tokens.add_fields(model, bubble.get("tokenCount"), ("inputTokens", "outputTokens"))
            _record(talk, bubble, database)
    parent_id = parent_id or as_text(as_record(chat.get("subagentInfo")).get("parentComposerId"))
    facts = Facts(
        session_id=chat_id,
        cwd=talk.folder,
        title=as_text(chat.get("name")).strip() or None,
        branch=as_text(chat.get("createdOnBranch")) or None,
        model=model,
        subagent=bool(parent_id),
        parent_id=parent_id or None,
        usage=tokens.by_model(),
        generation=EDITOR_GENERATION,
    )
    return whole_batches(talk.recorder, facts, skipped)


def _value(database: sqlite3.Connection, key: str) -> str | None:
    row = database.execute("SELECT CAST(value AS TEXT) FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def _bubbles(database: sqlite3.Connection, chat_id: str, chat: Record) -> tuple[list[Record], int]:
    """In order, and how many were damaged. Rows that the chat no longer lists were undone."""
    prefix = f"bubbleId:{chat_id}:"
    if headers := as_list(chat.get("fullConversationHeadersOnly")):
        values = (_value(database, prefix + as_text(as_record(one).get("bubbleId"))) for one in headers)
        stored = [embedded_record(value) for value in values if value]
    elif inline := as_list(chat.get("conversation")):
        stored = list(map(as_record, inline))
    elif "fullConversationHeadersOnly" in chat:
        stored = []
    else:
        rows = database.execute(_BUBBLES + "ORDER BY rowid", (chat_id,))
        stored = sorted(
            (embedded_record(value) for (value,) in rows if value), key=lambda one: _time(one) or 0
        )
    bubbles = list(filter(None, stored))
    return bubbles, len(stored) - len(bubbles)


def _bubble_folder(bubbles: list[Record]) -> str | None:
    for bubble in bubbles:
        uri = as_text(next(iter(as_list(bubble.get("workspaceUris"))), None))
        if folder := as_text(bubble.get("workspaceProjectDir")) or (uri and uri_folder(uri)):
            return folder
    return None


def _model(holder: object) -> str | None:
    return as_text(as_record(holder).get("modelName")) or None


def _time(bubble: Record) -> int | None:
    sent = as_record(bubble.get("timingInfo")).get("clientRpcSendTime")
    return parse_time(bubble.get("createdAt") or bubble.get("timestamp") or sent)


def _times(chat: Record, bubbles: list[Record]) -> Iterator[int | None]:
    """Older bubbles have none, so the chat's own stand in for the first and the last."""
    time = parse_time(chat.get("createdAt"))
    for number, bubble in enumerate(bubbles, 1):
        ending = parse_time(chat.get("lastUpdatedAt")) if 1 < number == len(bubbles) else None
        time = _time(bubble) or ending or time
        yield time


def _record(talk: Conversation, bubble: Record, database: sqlite3.Connection) -> None:
    text = first_text(bubble, ("text", "rawText"))
    if bubble.get("type") == USER_BUBBLE:
        talk.say("system" if bubble.get("isSimulatedMsg") is True else "user", text)
        return
    if bubble.get("capabilityType") == SUMMARY_CAPABILITY:
        talk.say("system", f"Conversation compacted\n{text}".strip())
        return
    thinking = bubble.get("thinking")
    for block in [thinking] if thinking else as_list(bubble.get("allThinkingBlocks")):
        talk.say("thinking", as_record(block).get("text", block))
    talk.say("assistant", text)
    tool = as_record(bubble.get("toolFormerData"))
    if as_text(tool.get("name")):
        record_tool(talk, tool, partial(_value, database))
        return
    # Before there were edit tools, proposed code was kept beside the prose.
    for block in map(as_record, as_list(bubble.get("codeBlocks"))):
        if (code := as_text(block.get("content"))).strip() not in text:
            talk.say("assistant", code)
