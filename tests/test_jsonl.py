import os
import tracemalloc

import pytest
import zstandard

from dejatui.sources import jsonl
from dejatui.sources.base import StartOver
from dejatui.sources.claude import READER
from tests.reading import assert_resumable, read


def line(text, extra=b""):
    return b'{"type":"user",' + extra + b'"message":{"content":"' + text + b'"}}\n'


ONE, TWO = line(b"one"), line(b"two")

DAMAGE = {
    "byte order mark": (b"\xef\xbb\xbf" + line(b"a"), ["a"], 0),
    "CRLF": (line(b"a")[:-1] + b"\r\n", ["a"], 0),
    "blank lines": (b"\n \r\n", [], 0),
    "NUL run": (b"\0" * 500 + line(b"a"), ["a"], 0),
    "bad UTF-8": (line(b"a\xffb"), ["a\ufffdb"], 0),
    "lone surrogate": (line(rb"\ud83d \ud83d\ude00 \\ud83d \udc00"), ["\ufffd 😀 \\ud83d \ufffd"], 0),
    "NaN": (line(b"a", b'"cost":NaN,'), ["a"], 0),
    "huge integer": (line(b"a", b'"n":' + b"9" * 5000 + b","), ["a"], 0),
    "raw control character": (line(b"a\tb\x1b[0m"), ["a\tb\x1b[0m"], 0),
    "Unicode line breaks": (line("a\u2028b\u2029c\x85d".encode()), ["a\u2028b\u2029c\x85d"], 0),
    "two whole records": (line(b"a")[:-1] + line(b"b"), ["a", "b"], 0),
    "record after a cut string": (line(b"lost")[:-6] + line(b"a"), ["a"], 1),
    "record after a cut key": (b'{"x":{"y":1},"message":' + line(b"a"), ["a"], 1),
    "cut record": (line(b"lost")[:-6] + b"\n", [], 1),
    "endless nesting": (b'{"a":' + b"[" * 500_000 + b"]" * 500_000 + b"}\n", [], 1),
    "not a record": (b"[1]\nnull\nhello\n", [], 3),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


@pytest.fixture
def small_limits(monkeypatch):
    limits = {"BLOCK_BYTES": 64, "BATCH_BYTES": 256, "LONG_LINE_BYTES": 128, "MAX_LINE_BYTES": 1000}
    for name, size in limits.items():
        monkeypatch.setattr(jsonl, name, size)


def texts(result):
    return [message.text for message in result.messages]


@pytest.mark.parametrize(("damaged", "kept", "lost"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_repaired_or_costs_only_its_line(path, damaged, kept, lost):
    path.write_bytes(ONE + damaged + TWO)
    result = read(READER, path)
    assert (texts(result), result.cursor.skipped) == (["one", *kept, "two"], lost)


@pytest.mark.parametrize("seed", range(10))
def test_a_damaged_file_reads_the_same_in_steps(path, small_limits, seed):
    content = b"".join(damaged for damaged, _, _ in DAMAGE.values() if len(damaged) < 1000)
    assert_resumable(READER, path, content + line(b"x" * 1100) + ONE, seed, cuts=40)


def test_an_empty_file_yields_one_batch(path):
    path.touch()
    assert [(b.messages, b.cursor.offset) for b in READER.read(str(path), None)] == [([], 0)]


def test_a_half_written_line_waits_and_is_not_counted_as_lost(path):
    path.write_bytes(ONE + TWO[:-2])
    first = read(READER, path)
    assert (texts(first), first.cursor.offset, first.cursor.skipped) == (["one"], len(ONE), 0)
    path.write_bytes(ONE + TWO)
    assert texts(read(READER, path, first)) == ["one", "two"]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_whole_last_line_counts_once_without_its_newline(path, ending):
    path.write_bytes(ONE[:-1])
    first = read(READER, path)
    assert texts(first) == ["one"]
    path.write_bytes(ONE[:-1] + ending + TWO)
    assert texts(read(READER, path, first)) == ["one", "two"]


@pytest.mark.parametrize(
    ("before", "after"),
    [(ONE + TWO, ONE), (ONE + TWO, line(b"eno") + TWO + ONE), (ONE[:-1], ONE[:-1] + TWO)],
    ids=["shorter", "rewritten", "last line went on"],
)
def test_a_changed_prefix_starts_over(path, before, after):
    path.write_bytes(before)
    first = read(READER, path)
    path.write_bytes(after)
    with pytest.raises(StartOver):
        read(READER, path, first)


def test_reading_can_resume_from_any_batch(path, small_limits):
    path.write_bytes(b"".join(line(b"%d" % number) for number in range(50)))
    batches = list(READER.read(str(path), None))
    assert len(batches) > 5
    for done, batch in enumerate(batches, 1):
        rest = [m for later in READER.read(str(path), batch.cursor) for m in later.messages]
        assert rest == [m for later in batches[done:] for m in later.messages]


@pytest.mark.parametrize("packed", [False, True])
def test_long_lines_are_read_and_oversized_ones_skipped(tmp_path, small_limits, packed):
    content = ONE + line(b"x" * 900) + line(b"y" * 1100) + TWO
    path = tmp_path / ("s.jsonl.zst" if packed else "s.jsonl")
    path.write_bytes(zstandard.compress(content) if packed else content)
    result = read(READER, path)
    assert texts(result) == ["one", "x" * 900, "two"]
    assert (result.cursor.skipped, result.cursor.offset) == (1, len(content))


def test_an_oversized_line_is_never_held(path, monkeypatch):
    monkeypatch.setattr(jsonl, "LONG_LINE_BYTES", 1 << 16)
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 8 << 20)
    path.write_bytes(ONE)
    read(READER, path)
    path.write_bytes(line(b"x" * (9 << 20)) + ONE)
    tracemalloc.start()
    result = read(READER, path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert texts(result) == ["one"]
    assert peak < 2 << 20


def test_a_corrupt_compressed_file_is_an_os_error(tmp_path):
    (tmp_path / "s.jsonl.zst").write_bytes(b"not zstandard")
    with pytest.raises(OSError, match="cannot decompress"):
        read(READER, tmp_path / "s.jsonl.zst")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(path, path), lambda _: None])
def test_only_regular_files_are_opened(path, make):
    make(path)
    with pytest.raises(OSError):
        read(READER, path)


@pytest.mark.parametrize("last", [TWO, TWO[:-1], TWO + ONE[:20]], ids=["ended", "unended", "half written"])
def test_damaged_lines_cost_only_themselves_where_lines_end_in_cr(path, last):
    cut = line(b"lost")[:-6] + b"\n"
    content = (cut + ONE + cut + line(b"a") + b"junk\n" + last).replace(b"\n", b"\r")
    assert_resumable(READER, path, content, seed=1)
    result = read(READER, path)
    assert (texts(result), result.cursor.skipped) == (["one", "a", "two"], 3)
