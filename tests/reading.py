"""Drives a reader as the index does, and checks what must hold for every reader."""

import copy
import cProfile
import json
import os
import random
from typing import NamedTuple

from dejatui.model import ROLES
from dejatui.sources.base import Cursor, Facts, StartOver
from dejatui.sources.files import resolve

WRONG_VALUES = [None, True, -1, 2**70, 1.5, "", "x", "\ud800", [], [None, ["x"]], {}, {"type": []}]


class Read(NamedTuple):
    facts: Facts
    messages: list
    cursor: Cursor

    @property
    def said(self):
        return [(message.role, message.text) for message in self.messages]


def encode(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def read(reader, path, earlier=None):
    cursor = Cursor(*json.loads(json.dumps(earlier.cursor))) if earlier else None
    return gather(reader.read(str(path), cursor), earlier.messages if earlier else ())


def read_all(reader, path):
    """Every session in a file, whether it holds one or many."""
    members = reader.members(str(path)) if reader.members else None
    if members is None:
        return [read(reader, path)]
    return [gather(reader.read_member(str(path), member.key)) for member in members]


def transcripts_under(reader, home):
    return [
        path
        for path in sorted(home.rglob("*"))
        if path.name
        in (*reader.transcripts(str(path.parent), os.listdir(path.parent)), *reader.project_files)
        or (path.is_file() and str(path) in reader.roots())
    ]


def steps_to_read(reader, path):
    """Calls of functions, which unlike a time are the same on every run."""
    with cProfile.Profile() as profile:
        read_all(reader, path)
    return sum(entry.callcount for entry in profile.getstats())


def gather(batches, earlier=()):
    messages = list(earlier)
    for batch in batches:
        if batch.withdraw_from is not None:
            del messages[batch.withdraw_from :]
        messages += batch.messages
    return Read(batch.facts, messages, batch.cursor)


def successful_edits(messages, with_replayed=False):
    outcomes = {m.answers: m.ok for m in messages if m.ok is not None}
    accounts = {m.answers: m.files for m in messages if m.files}
    return [
        event
        for position, message in enumerate(messages)
        if message.role == "edit" and outcomes.get(position) and (with_replayed or not message.replayed)
        for event in accounts.get(position, message.files)
    ]


def assert_resumable(reader, path, content, seed, cuts=12):
    """Returns how many of the steps had to start over."""
    rng = random.Random(seed)
    line_ends = [content.find(b"\n", rng.randrange(len(content))) for _ in range(cuts)]
    ends = {rng.randrange(len(content)) for _ in range(cuts)}
    ends |= {at + rng.randrange(2) for at in line_ends if at >= 0}
    stepped, restarts, start = None, 0, 0
    path.write_bytes(b"")
    for end in sorted(ends | {len(content)}):
        with path.open("ab") as file:
            file.write(content[start:end])
        start = end
        try:
            stepped = read(reader, path, stepped)
        except StartOver:
            stepped, restarts = read(reader, path), restarts + 1
    assert stepped == read(reader, path)
    return restarts


def read_by_line(reader, path, records):
    """The last read, and how many had to start over. One that does must keep what was given before."""
    stepped, restarts = None, 0
    for count in range(1, len(records) + 1):
        path.write_bytes(encode(records[:count]))
        try:
            stepped = read(reader, path, stepped)
        except StartOver:
            given, stepped, restarts = stepped.messages, read(reader, path), restarts + 1
            assert stepped.messages[: len(given)] == given
    return stepped, restarts


def with_wrong_types(records):
    """Copies of the records, each with one value replaced by one of another type."""

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    records = copy.deepcopy(records)
    for number, (node, key) in enumerate(list(places(records))):
        original = node[key]
        for node[key] in WRONG_VALUES[number % 2 :: 2]:
            yield records
        node[key] = original


def assert_well_typed(result):
    def is_text(value):
        return type(value) is str and value.encode() is not None

    def is_number(value):
        return type(value) is int and abs(value) < 2**63

    facts = result.facts
    assert is_text(facts.session_id) and facts.session_id and type(facts.subagent) is bool
    for value in (facts.cwd, facts.title, facts.branch, facts.model, facts.parent_id, facts.lineage):
        assert value is None or is_text(value)
    assert all(is_text(model) and all(map(is_number, tokens)) for model, tokens in facts.usage.items())
    for position, m in enumerate(result.messages):
        assert m.role in ROLES and all(map(is_text, (m.text, m.tool, m.call_id, m.patch)))
        assert m.text.strip() or m.role == "output"
        assert all(value is None or is_number(value) for value in (m.time, m.answers, m.exit_code))
        assert type(m.replayed) is bool and type(m.ok) in (bool, type(None))
        assert m.answers is None or m.answers < position
        for event in m.files:
            assert is_text(event.path) and is_number(event.added) and is_number(event.removed)
            assert event.moved_to is None or is_text(event.moved_to)


def stored_sessions(library, harness):
    """Each with its live messages. Subagents and junk are included."""
    ids = library.db.execute("SELECT id FROM sessions WHERE harness = ?", (harness,)).fetchall()
    sessions = [library.catalog.find(reference) for (reference,) in ids]
    return [
        (session, [message for _, message in library.transcript(session.number).between(0, session.messages)])
        for session in sessions
    ]


def assert_sample_matches(entry, sessions, home):
    """`entry` is one of `expect.json`, and `sessions` are those stored for its agent."""

    def says(messages, role, phrase):
        return any(m.role == role and phrase in m.text for m in messages)

    [(session, messages)] = [
        (session, messages)
        for session, messages in sessions
        if session.path.startswith(str(home / entry["file"]))
        and (
            session.session_id == entry["id"] if entry["id"] else says(messages, "user", entry["user_phrase"])
        )
    ]
    assert entry["cwd"] in (None, session.cwd)
    assert session.subagent == entry.get("subagent", False)
    assert session.title != "(no prompt)"
    for key, role in (("user", "user"), ("assistant", "assistant"), ("tool", "output")):
        phrase = entry[f"{key}_phrase"]
        assert not phrase or says(messages, role, phrase), (role, phrase)
    if injected := entry["title_not"]:
        assert injected not in session.title and not says(messages, "user", injected)
    has_outcomes = any(m.ok is not None for m in messages)
    attempts = [event for m in messages if m.role == "edit" and not m.replayed for event in m.files]
    # A fork that did nothing of its own is listed with what it replays.
    only_replay = all(m.replayed for m in messages)
    events = successful_edits(messages, only_replay) if has_outcomes else attempts
    edited = {path for event in events for path in (event.path, event.moved_to) if path}
    assert edited == {resolve(path, session.cwd) for path in entry["edited_files"]}
    return session
