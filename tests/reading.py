"""Drives a reader as the index does, and checks what must hold for every reader."""

import copy
import json
import random
from typing import NamedTuple

from dejatui.model import ROLES
from dejatui.sources.base import Cursor, Facts, StartOver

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
    messages = list(earlier.messages) if earlier else []
    cursor = Cursor(*json.loads(json.dumps(earlier.cursor))) if earlier else None
    for batch in reader.read(str(path), cursor):
        if batch.withdraw_from is not None:
            del messages[batch.withdraw_from :]
        messages += batch.messages
    return Read(batch.facts, messages, batch.cursor)


def successful_edits(messages):
    outcomes = {m.answers: m.ok for m in messages if m.ok is not None}
    accounts = {m.answers: m.files for m in messages if m.files}
    return [
        event
        for position, message in enumerate(messages)
        if message.role == "edit" and outcomes.get(position) and not message.replayed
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


def assert_samples_match(reader, samples):
    entries = json.loads((samples / "expect.json").read_text())
    for entry in (entry for entry in entries if entry["harness"] == reader.harness):
        facts, messages, cursor = read(reader, samples / "home" / entry["file"])
        assert (facts.session_id, facts.cwd) == (entry["id"], entry["cwd"])
        assert (facts.subagent, cursor.skipped) == (entry.get("subagent", False), 0)
        for key, role in (("user", "user"), ("assistant", "assistant"), ("tool", "output")):
            phrase = entry[f"{key}_phrase"]
            assert not phrase or any(m.role == role and phrase in m.text for m in messages), phrase
        edited = {path for event in successful_edits(messages) for path in (event.path, event.moved_to)}
        assert edited - {None} == set(entry["edited_files"])
        if entry["title_not"]:
            assert not any(m.role == "user" and entry["title_not"] in m.text for m in messages)
