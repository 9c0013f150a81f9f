"""Batches that are cut short, altered, newer, malformed, or deja's."""

import io
import json
import os
from codecs import BOM_UTF8
from hashlib import sha1

import pytest

from dejatui.blame.timeline import diffs_of, file_at
from dejatui.errors import DejatuiError
from dejatui.index.exchange.editions import Extent, Head
from dejatui.model import FileEvent, Message
from dejatui.sync import batches, records
from dejatui.sync.batches import CutShort, Location, Packer, Refused
from tests.history import claude, found, indexed, texts, write
from tests.machines import SECRET, batches_in, machines, records_in, rewrite

__all__ = ["machines"]

CARRIED = [
    (Message("user", "héllo \u2028 there", 1_700_000_000_000), True, [(0, "token", "0" * 16)]),
    (Message("edit", "*** /a", tool="Edit", files=(FileEvent("edit", "/a", 1, 2, "/b"),)), False, []),
    (Message("output", "no", replayed=True, answers=0, ok=False, exit_code=2, patch="+x"), False, []),
]
HEAD = Head("abc", "def", "laptop", 1, 3, "d", "claude", "one")


def packed():
    made = []
    packer = Packer("abc", "laptop", lambda *batch: made.append(batch))
    packer.add_session(HEAD, Extent(), CARRIED)
    packer.flush()
    return made


def outcome(data):
    try:
        return batches.check(io.BytesIO(data))
    except (CutShort, Refused) as error:
        return type(error)


def test_every_beginning_of_a_batch_is_cut_short_and_every_changed_byte_is_refused():
    [(data, offsets)] = packed()
    assert outcome(data) == offsets
    for at in range(len(data) - 1):
        assert outcome(data[:at]) is CutShort
        assert outcome(data[:at].ljust(len(data), b"\0")) is CutShort
    for at in range(len(data)):
        assert outcome(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]) is Refused, at
    lines = data.splitlines(keepends=True)
    assert outcome(b"".join(lines[:2] + lines[3:])) is outcome(data + lines[2]) is Refused


@pytest.mark.parametrize(
    "resave", [lambda data: BOM_UTF8 + data, lambda data: data.replace(b"\n", b"\r\n"), bytes.rstrip]
)
def test_a_batch_survives_a_bom_other_line_endings_or_no_last_newline(tmp_path, resave):
    path = tmp_path / "batch"
    path.write_bytes(resave(packed()[0][0]))
    with path.open("rb") as file:
        piece = batches.contents_of(file, batches.check(file), Location(str(path))).listed[0].piece()
    assert (piece.stretch.head, list(batches.read_pieces([piece]))) == (HEAD, CARRIED)


def test_checking_stops_at_the_first_line_that_is_no_record():
    header = packed()[0][0].splitlines(keepends=True)[0]
    file = io.BytesIO(header + b"\n" * 1000)
    with pytest.raises(Refused, match="line 2 is not JSON"):
        batches.check(file)
    assert file.tell() == len(header) + 1


@pytest.mark.parametrize("value", [b"0", b"[]", b'"\\\\"', b'{"":""}'])
def test_a_record_of_too_many_values_is_refused_unparsed(monkeypatch, value):
    monkeypatch.setattr(records, "MOST_VALUES", 100)
    header = packed()[0][0].splitlines(keepends=True)[0]
    with pytest.raises(Refused, match="line 2 holds more than 100 values"):
        batches.check(io.BytesIO(header + b"[" + b",".join([value] * 101) + b"\n"))


def test_no_message_that_we_write_has_too_many_values(monkeypatch):
    monkeypatch.setattr(records, "MOST_VALUES", records.MOST_VALUES // 10_000)
    monkeypatch.setattr(records, "_MOST_LISTED", records._MOST_LISTED // 10_000)
    text = '[{"a": "\\"}, "\\\\", 1],' * 200
    message = CARRIED[2][0]._replace(text=text, tool="Edit", files=CARRIED[1][0].files * 200)
    line = records.message_line((message, False, CARRIED[0][2] * 200))
    assert records.fields_of(line)["text"] == text


def test_a_long_session_is_spread_over_bounded_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 10)
    stretches = [json.loads(data.splitlines()[1]) for data, _ in packed()]
    assert [(one["first"], one["messages"], one["base"]) for one in stretches] == [
        (0, 1, ""),
        (1, 1, None),
        (2, 1, None),
    ]


def test_a_value_of_any_wrong_type_is_refused_or_harmless(tmp_path):
    path = tmp_path / "batch"
    path.write_bytes(packed()[0][0])
    original = path.read_bytes()
    for place, record in enumerate(records_in(path)[:-1]):
        for name in record:
            for value in (None, -1, 2**64 - 1, 1.5, "", [[]], {"a": 1}):
                path.write_bytes(original)
                rewrite(path, lambda records: records[place].update({name: value}))  # noqa: B023
                assert outcome(path.read_bytes()) is not CutShort


@pytest.fixture
def exported(machines, tmp_path):
    """The folder and the second of its two batches, with the server about to import."""
    laptop, server, _ = machines
    for name in ("sound", "suspect"):
        claude(name, f"{name} words", "more")
        laptop.export(tmp_path / "carried")
    return server, tmp_path / "carried", batches_in(tmp_path / "carried")[1]


@pytest.mark.parametrize(
    "spoil, reason",
    [
        (lambda path: path.write_text(path.read_text().replace("more", "mare")), "altered"),
        (lambda path: rewrite(path, lambda records: records[0].update(format=2)), "a newer dejatui wrote it"),
        (
            lambda path: rewrite(path, lambda records: records[3].update(role="king")),
            "line 4 is not a message",
        ),
        (lambda path: rewrite(path, lambda records: records.append({"kind": "song"})), "does not know"),
        (lambda path: path.write_text(path.read_text(), encoding="utf-16"), "UTF-16"),
        (lambda path: os.truncate(path, 10**10), "larger than a batch can be"),
        (lambda path: (path.unlink(), os.mkfifo(path)), "Not a regular file"),
    ],
)
def test_a_bad_batch_is_refused_whole_by_name_and_the_others_import(exported, spoil, reason):
    server, folder, path = exported
    spoil(path)
    [refusal] = server.take(folder).refused
    assert refusal.startswith(path.name) and reason in refusal
    assert list(server.held()) == ["sound"]


def test_a_batch_that_is_cut_short_is_taken_once_it_is_whole_and_checked_again_if_it_changes(exported):
    server, folder, path = exported
    whole = path.read_bytes()
    path.write_bytes(whole[:-70])
    received = server.take(folder)
    assert (received.cut_short, received.refused, list(server.held())) == ([path.name], [], ["sound"])
    path.write_bytes(whole)
    assert server.take(folder).sessions == 1
    path.write_bytes(whole.replace(b"more", b"mare"))
    assert len(server.take(folder).refused) == 1


def test_a_batchs_text_is_cleaned_and_cannot_pass_for_local(exported):
    server, folder, path = exported

    def edit(records):
        records[1] |= {
            "machine": "local",
            "title": "\x1b]0;x\x07title",
            "path": "/etc/passwd",
            "updated": 2**60,
        }
        records[2] |= {"text": f"\x1b[31m{SECRET}\0", "time": 2**60, "answers": 1}

    rewrite(path, edit)
    server.take(folder)
    session = indexed().catalog.find("suspect")
    assert (session.machine, session.title, session.path) == ("local-host", "title", "local-host:/etc/passwd")
    assert texts(indexed(), "suspect") == ["[redacted:github-token]", "more"]
    assert found("from:local") == []


def test_a_folder_that_is_not_there_is_an_error(machines, tmp_path):
    with pytest.raises(DejatuiError, match="There is no folder"):
        machines[0].take(tmp_path / "unmounted")


def deja_batch(folder, number, *messages, session="s1", **fields):
    head = {"harness": "claude", "session_id": session, "project": "work/api", "origin": "old-mac"} | fields
    records = (
        head | {"role": role, "text": text, "time": f"2026-03-01T08:00:{second:02}.5Z"}
        for second, role, text in messages
    )
    path = folder / f"deja-sync-0123456789ab-{number}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_dejas_overlapping_batches_merge_in_order_of_time(machines, tmp_path):
    laptop, server, _ = machines
    claude("ours", "hello")
    deja_batch(tmp_path, 1, (1, "user", f"why {SECRET}"), (3, "edit", "/work/api/a.py\nold"))
    deja_batch(tmp_path, 2, (3, "edit", "/work/api/a.py\nold"), (4, "command", "$ make"))
    assert (laptop.take(tmp_path).messages, laptop.take(tmp_path).messages) == (3, 0)
    deja_batch(tmp_path, 3, (1, "user", f"why {SECRET}"), (5, "tool-output", "fine"))
    assert laptop.take(tmp_path).messages == 1
    deja_batch(tmp_path, 4, (2, "assistant", "because"))
    laptop.take(tmp_path)
    expected = (
        "old-mac",
        ["why [redacted:github-token]", "because", "*** /work/api/a.py\n-old", "make", "fine"],
    )
    library = indexed()
    session = library.catalog.find("s1")
    assert (session.project, session.project_path, session.withdrawn) == ("imported:api", "/work/api", 0)
    assert diffs_of(library, file_at(library, "/work/api/a.py").events) == ["-old"]
    laptop.export(tmp_path / "onward")
    server.take(tmp_path / "onward")
    assert laptop.held()["s1"] == server.held()["s1"] == expected
    claude("s1", "the real thing")
    assert (server.held()["s1"], indexed().catalog.find("s1").withdrawn) == ((None, ["the real thing"]), 0)


def test_a_session_of_dejas_with_no_times_is_dated_by_its_batch(machines, tmp_path):
    path = deja_batch(tmp_path, 1, (1, "user", "hello"))
    path.write_text(path.read_text().replace("2026-03-01T08:00:01.5", "0001-01-01T00:00:00"))
    os.utime(path, (1_700_000_000, 1_700_000_000))
    machines[0].take(tmp_path)
    session = indexed().catalog.find("s1")
    assert session.started == session.updated == 1_700_000_000_000


def test_dejas_batches_may_be_odd_cut_short_or_damaged(machines, tmp_path):
    laptop, *_ = machines
    odd = deja_batch(tmp_path, 1, (1, "user", "hello"), origin=7, project="-")
    odd.write_bytes(
        BOM_UTF8 + odd.read_bytes().replace(b"2026-03-01T08:00:01.5", b"0001-01-01T00:00:00").rstrip()
    )
    cut = deja_batch(tmp_path, 2, (1, "user", "a"), (2, "user", "b"), session="cut")
    cut.write_bytes(cut.read_bytes()[:-9])
    damaged = deja_batch(tmp_path, 3, (1, "user", "a"), session="damaged")
    damaged.write_text(damaged.read_text() + "{oops\n")
    received = laptop.take(tmp_path)
    assert (received.cut_short, received.refused) == (
        [cut.name],
        [f"{damaged.name} was refused: line 2 is not JSON"],
    )
    assert laptop.held() == {"s1": ("deja", ["hello"])}


def test_dejas_sessions_obey_both_programs_tombstones_and_return_when_unforgotten(machines, tmp_path):
    laptop, *_ = machines
    deja_batch(tmp_path, 1, (1, "user", "hello"))
    deja_batch(tmp_path, 2, (1, "user", "hidden"), session="s2")
    write(".config/deja/tombstones", f"claude:imported-{sha1(b'claude:s2').hexdigest()[:12]}\n")
    assert laptop.take(tmp_path).withheld == 1
    laptop.forget("s1")
    laptop.unforget("claude:s1")
    assert laptop.held() == {}
    laptop.take(tmp_path)
    assert list(laptop.held()) == ["s1"]
