"""Ways to spoil a file of any format."""

import json
import random
import sqlite3
from contextlib import closing, suppress

import zstandard

from tests.reading import WRONG_VALUES, encode

WRONG_CELLS = [None, -1, 1.5, "", "x", "[]", "null", b"\xff\x00", 2**63 - 1, 1e308, "a\0b", "[" * 5000]
MISSING, NESTED, DIGITS = object(), "<nested>", "<digits>"
EXTREME_VALUES = [MISSING, MISSING, MISSING, NESTED, DIGITS, 1e308, float("nan"), 2**63, "9" * 5000, "a\0/.."]


def truncate(path, rng: random.Random):
    content = path.read_bytes()
    path.write_bytes(content[: rng.randrange(len(content) + 1)])


def garble(path, rng: random.Random):
    content = bytearray(path.read_bytes())
    for _ in range(8 if content else 0):
        content[rng.randrange(len(content))] = rng.choice(b'\0\xff\n"{]x9')
    path.write_bytes(content)


def empty(path, rng: random.Random):
    path.write_bytes(b"")


def mistype(path, rng: random.Random):
    """Replaces a few values, in JSON, JSONL or SQLite, by ones of other types or extreme ones."""
    if path.read_bytes().startswith(b"SQLite format 3"):
        _mistype_cells(path, rng)
    else:
        _rewrite(path, lambda content: _mistype_json(content, rng) or content)


def spoil_one_line(path, rng: random.Random):
    """Cuts, drops, repeats or moves a line of a log, or glues it to the next."""

    def spoil(content):
        lines = content.splitlines(keepends=True)
        line = lines.pop(at := rng.randrange(len(lines)))
        stump = line[: rng.randrange(len(line))]
        lines.insert(
            *rng.choice([(at, stump), (at, stump + b"\n"), (at, line * 2), (at + 1, line), (0, b"")])
        )
        return b"".join(lines)

    _rewrite(path, spoil)


def is_log(path):
    return path.name.endswith((".jsonl", ".zst", ".zstd", ".md", ".txt"))


def replace_in_cells(path, old, new):
    """As an `UPDATE` of the same length would, with no row added and no time changed. Says if any held it."""
    content = path.read_bytes()
    path.write_bytes(content.replace(old, new))
    return old in content


def _rewrite(path, change):
    content = path.read_bytes()
    if content.startswith(zstandard.FRAME_HEADER):
        with zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True) as stream:
            path.write_bytes(zstandard.compress(change(stream.read())))
    elif content:
        path.write_bytes(change(content))


def _mistype_json(content, rng):
    for pieces in ([content], content.splitlines()):
        try:
            records = [json.loads(piece) for piece in pieces]
        except (ValueError, RecursionError):
            continue
        places = list(_places(records))
        for node, key in rng.sample(places, min(len(places), 1 + len(places) // 40)):
            inner = node[key][:1] in ("{", "[") if isinstance(node[key], str) else False
            spoiled = inner and rng.random() < 0.7 and _mistype_json(node[key], rng)
            node[key] = spoiled.decode() if spoiled else rng.choice(WRONG_VALUES + EXTREME_VALUES)
            if node[key] is MISSING:
                node[key] = None
                if isinstance(node, dict):
                    del node[key]
        # Python's encoder would refuse these two.
        depth = rng.choice([500, 1010])
        spoiled = encode(records).replace(f'"{NESTED}"'.encode(), b"[" * depth + b"]" * depth)
        return spoiled.replace(f'"{DIGITS}"'.encode(), b"9" * 5000)
    return None


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def _mistype_cells(path, rng):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA synchronous = OFF")
        cells = []
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            rows = database.execute(f'SELECT rowid, * FROM "{table}"')
            columns = [column for column, *_ in rows.description[1:]]
            cells += [(table, key, *cell) for key, *row in rows for cell in zip(columns, row, strict=True)]
        for table, key, column, value in rng.sample(cells, min(len(cells), 2 + len(cells) // 20)):
            spoiled = isinstance(value, str | bytes) and rng.random() < 0.8 and _mistype_json(value, rng)
            wrong = spoiled.decode() if spoiled else rng.choice(WRONG_CELLS)
            # What the schema forbids cannot be in a store.
            with suppress(sqlite3.IntegrityError):
                database.execute(f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?', (wrong, key))
        database.commit()
