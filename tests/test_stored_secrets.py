from pathlib import Path

import pytest

from benchmarks.indexing import secrets_kept
from dejatui.index import clean
from tests.history import agent, append, call, claude, found, indexed, lines, ran, result, texts

BODY = "q7Zk" + "4mXw9" * 7
TOKEN = "gh" + "p_" + BODY


def kept(library):
    return secrets_kept(Path(library.folders.data).parent, [BODY[:12], BODY[-12:]])


@pytest.mark.parametrize(
    "records",
    [
        [f"use {TOKEN}"],
        ["x " * 95 + TOKEN],
        [ran(f"git clone {TOKEN}", "ok")],
        [ran("env", f"{TOKEN[:2]}\x1b[0m{TOKEN[2:9]}\u200b{TOKEN[9:]}")],
        [call("w", "Write", file_path=f"/tmp/{TOKEN}", content=TOKEN)],
        [call(TOKEN, TOKEN, value=TOKEN)],
        ["hi", {"type": "custom-title", "customTitle": TOKEN}],
        [agent("hi") | {"cwd": f"/tmp/{TOKEN}", "gitBranch": TOKEN}],
        [
            call("e", "Edit", file_path="/a", old_string="a", new_string="b"),
            result("e", "ok")
            | {"toolUseResult": {"structuredPatch": [{"oldStart": 1, "lines": [f" {TOKEN}", "-a", "+b"]}]}},
        ],
    ],
    ids=[
        "prompt",
        "title cut",
        "command",
        "split by escapes",
        "path",
        "tool name",
        "title",
        "folder",
        "patch",
    ],
)
def test_a_secret_reaches_none_of_our_files(records):
    path = claude("one", *records)
    indexed()
    append(path, lines("more"))
    library = indexed()
    assert (kept(library), found("more")) == (set(), ["one"])


def test_the_scan_of_our_files_sees_a_value_that_is_no_secret():
    claude("one", f"the word {BODY}")
    assert kept(indexed())


def test_a_secret_across_the_size_cap_is_masked_before_the_cut(monkeypatch):
    monkeypatch.setattr(clean, "MESSAGE_CAP", 200)
    claude("one", "x " * 40 + TOKEN + " y" * 200 + f" {TOKEN} end")
    library = indexed()
    [text] = texts(library, "one")
    starts = [start for [start] in library.db.execute("SELECT start FROM secrets")]
    assert (kept(library), [text[start : start + 10] for start in starts]) == (set(), ["[redacted:"] * 2)


def test_one_secret_has_one_fingerprint_across_sessions():
    claude("one", f"use {TOKEN}")
    claude("two", ran("env", f"GITHUB={TOKEN}"), f"or {TOKEN}A")
    claude("clean", "nothing here")
    rows = indexed().db.execute("SELECT count(*) FROM secrets GROUP BY fingerprint ORDER BY 1").fetchall()
    assert (rows, sorted(found("has:secret"))) == ([(1,), (2,)], ["one", "two"])


def test_half_a_key_that_was_read_while_it_streamed_is_not_kept_as_withdrawn():
    claude("streamed", "go", agent(f"use {TOKEN[:14]}"))
    indexed()
    claude("streamed", "go", agent(f"use {TOKEN} for that"))
    assert texts(indexed(), "streamed", withdrawn=True) == []
