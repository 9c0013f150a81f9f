"""The records of a batch, as JSON. Reading checks each field, since a batch may come from anywhere."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, get_args

import orjson
from xxhash import xxh3_128

from dejatui.errors import DejatuiError
from dejatui.index.exchange.editions import Carried, Extent, Head, Marker
from dejatui.index.notes.note import Note
from dejatui.index.tombstones import Tombstone
from dejatui.model import ROLES, FileAction, FileEvent, Message, Tokens
from dejatui.notes.records import checked_records
from dejatui.sync.machine import usable_name

Fields = dict[str, Any]
Shape = TypeVar("Shape")

HARNESS = r"\w[\w .+-]{0,63}"
MOST_VALUES = 3_000_000
"""In a record. Each takes far more memory once it is parsed than it does in the line."""
_MOST_LISTED = 250_000
"""Of a message's file events, and of its markers, so that every record which we write is within that."""
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'",[{'))
_LARGEST_NUMBER = 2**63 - 1
"""That SQLite can store."""
_LATEST_TIME = 32_503_680_000_000
"""The year 3000. Much later, and a time cannot be shown."""
_ACTIONS = get_args(FileAction)
_ROLES = frozenset(ROLES)
_MAYBE_INT = (int, NoneType)
_MESSAGE_TYPES = frozenset(
    product(
        [str],
        [str],
        _MAYBE_INT,
        [bool],
        [str],
        [str],
        [tuple],
        _MAYBE_INT,
        (bool, NoneType),
        _MAYBE_INT,
        [str],
    )
)


class Malformed(Exception):
    """The reason quotes nothing from the record."""


class Stretch(NamedTuple):
    """A `session` record: the session as it is now, and which of its messages follow."""

    head: Head
    first: int
    messages: int
    base: str | None
    """The digest of the messages before `first`. None when it goes on from another batch's stretch."""

    @classmethod
    def offering(cls, head: Head) -> "Stretch":
        """With no messages, so of use only to a machine that has them all."""
        return cls(head, head.length, 0, head.digest)


class TravellingNote(NamedTuple):
    note: Note
    remote: str | None
    """Of its project, as a hash."""
    outlives_session: bool


class DeletedNote(NamedTuple):
    id: str
    time: int


Record = Stretch | Tombstone | TravellingNote | DeletedNote


def line_of(kind: str, fields: Fields) -> bytes:
    return orjson.dumps({"kind": kind, **fields}, default=tuple, option=orjson.OPT_APPEND_NEWLINE)


def stretch_line(stretch: Stretch) -> bytes:
    head, first, messages, base = stretch
    return line_of("session", {**head._asdict(), "first": first, "messages": messages, "base": base})


def message_line(carried: Carried) -> bytes:
    """Fields at their defaults are left out."""
    (role, text, time, replayed, tool, call_id, files, answers, ok, code, patch), withdrawn, markers = carried
    fields: Fields = {"kind": "message", "role": role, "time": time, "text": text}
    if tool or call_id:
        fields["tool"], fields["call_id"] = tool, call_id
    if answers is not None or ok is not None or code is not None:
        fields["answers"], fields["ok"], fields["exit_code"] = answers, ok, code
    if files or patch or replayed or withdrawn or markers:
        rare = {
            "files": files[:_MOST_LISTED],
            "patch": patch,
            "replayed": replayed,
            "withdrawn": withdrawn,
            "masked": markers[:_MOST_LISTED],
        }
        fields.update(pair for pair in rare.items() if pair[1])
    return orjson.dumps(fields, default=tuple, option=orjson.OPT_APPEND_NEWLINE)


def extent_of(messages: Iterable[Carried]) -> Extent:
    digest, length = xxh3_128(), 0
    for line in map(message_line, messages):
        digest.update(line)
        length += 1
    return Extent(length, digest.hexdigest() if length else "")


def fields_of(line: bytes) -> Fields:
    if len(line) > MOST_VALUES and _values_in(line) > MOST_VALUES:
        raise Malformed(f"holds more than {MOST_VALUES:,} values")
    try:
        fields = orjson.loads(line)
    except orjson.JSONDecodeError:
        raise Malformed("is not JSON") from None
    if type(fields) is not dict:
        raise Malformed("is not a record")
    return fields


def record_of(fields: Fields) -> Record:
    """Of any kind but a message, which belongs to the stretch before it."""
    kind = fields.get("kind")
    if not (isinstance(kind, str) and kind in KINDS):
        raise Malformed("is of a kind that this dejatui does not know")
    return KINDS[kind](fields)


def message_of(fields: Fields) -> Carried:
    get = fields.get
    time, code, files, markers = get("time"), get("exit_code"), get("files"), get("masked")
    values: Any = (
        get("role"),
        get("text"),
        None if type(time) is int and not 0 < time < _LATEST_TIME else time,
        get("replayed", False),
        get("tool", ""),
        get("call_id", ""),
        () if files is None else tuple(map(_event_of, _listed(files))),
        get("answers"),
        get("ok"),
        None if type(code) is int and code > _LARGEST_NUMBER else code,
        get("patch", ""),
    )
    fits = tuple(map(type, values)) in _MESSAGE_TYPES and values[0] in _ROLES
    if not fits or get("kind") != "message":
        raise Malformed("is not a message")
    found = [] if markers is None else list(map(_marker_of, _listed(markers)))
    return tuple.__new__(Message, values), get("withdrawn") is True, found


def shaped(shape: Callable[..., Shape], fields: Fields) -> Shape:
    """A named tuple from the fields of its simple types, each checked against its annotation."""
    values = {}
    for name, annotation in _simple_fields(shape):
        if name in fields:
            value = values[name] = fields[name]
            too_large = type(value) is int and abs(value) > _LARGEST_NUMBER
            if too_large or not isinstance(value, annotation):
                raise Malformed(f"has a wrong {name}")
    try:
        return shape(**values)
    except TypeError:
        raise Malformed("lacks a field") from None


def check_id(text: str) -> None:
    if not re.fullmatch(r"[0-9a-z]{1,32}", text):
        raise Malformed("has a wrong id")


def stretch_of(fields: Fields) -> Stretch:
    head = shaped(Head, fields)
    first, messages, base = fields.get("first"), fields.get("messages"), fields.get("base")
    if not (type(first) is int and type(messages) is int and isinstance(base, str | None)):
        raise Malformed("does not say which messages follow")
    if not (first >= 0 and messages >= 0 and 0 < first + messages <= head.length):
        raise Malformed("has more messages than its session")
    check_id(head.origin)
    check_id(head.id)
    check_id(head.digest)
    openings, usage = _listed(fields.get("openings", [])), fields.get("tokens", {})
    if not (re.fullmatch(HARNESS, head.harness) and all(type(one) is str for one in openings)):
        raise Malformed("has a wrong harness")
    if type(usage) is not dict:
        raise Malformed("has wrong tokens")
    times: Fields = {
        name: min(max(getattr(head, name), 0), _LATEST_TIME)
        for name in ("started", "updated", "pinned_at", "titled_at")
    }
    head = head._replace(
        machine=usable_name(head.machine),
        openings=tuple(openings),
        tokens={model: _in_order(Tokens, counts) for model, counts in usage.items()},
        **times,
    )
    return Stretch(head, first, messages, base)


def _values_in(line: bytes) -> int:
    """Counts commas and opening brackets outside strings, exactly as far as the limit."""
    marks = line.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    return sum(map(len, marks.replace(b'""', b"").split(b'"', 2 * MOST_VALUES)[::2]))


def _note_of(fields: Fields) -> TravellingNote | DeletedNote:
    try:
        notes, deleted, outliving = checked_records([fields])
    except DejatuiError:
        raise Malformed("is not a note that this dejatui can read") from None
    if not isinstance(remote := fields.get("remote"), str | None):
        raise Malformed("has a wrong remote")
    if remote is not None:
        check_id(remote)
    return TravellingNote(notes[0], remote, bool(outliving)) if notes else DeletedNote(*deleted.popitem())


KINDS: dict[str, Callable[[Fields], Record]] = {
    "session": stretch_of,
    "note": _note_of,
    "tombstone": lambda fields: shaped(Tombstone, fields),
}
"""How each kind of record is read."""


def _event_of(values: Any) -> FileEvent:
    match values:
        case [action, str(path), int(added), int(removed), str() | None as moved_to] if (
            action in _ACTIONS and max(abs(added), abs(removed)) <= _LARGEST_NUMBER
        ):
            return FileEvent(action, path, added, removed, moved_to)
    raise Malformed("has a wrong file event")


def _marker_of(values: object) -> Marker:
    match values:
        case [int() | None as start, str(kind), str(fingerprint)] if 0 <= (start or 0) < 2**31:
            if re.fullmatch(r"[a-z0-9-]{1,32}", kind) and re.fullmatch(r"[0-9a-f]{16}", fingerprint):
                return start, kind, fingerprint
    raise Malformed("has a wrong account of a masked value")


def _in_order(shape: Callable[..., Shape], values: object) -> Shape:
    return shaped(shape, dict(zip(shape.__annotations__, _listed(values), strict=False)))


def _listed(value: object) -> list[Any]:
    if type(value) is not list:
        raise Malformed("lacks a list")
    return value


@lru_cache
def _simple_fields(shape: object) -> list[tuple[str, Any]]:
    annotations = shape.__annotations__.items()
    return [(name, one) for name, one in annotations if one in (str, int, bool) or isinstance(one, UnionType)]
