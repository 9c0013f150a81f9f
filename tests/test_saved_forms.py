"""Files as editors, scripts and Windows save them give the same result, or a message that names the cause."""

import json

import pytest

from dejatui.errors import DejatuiError
from dejatui.settings import entries_of
from dejatui.sources import documents, locations
from dejatui.sources.registry import readers
from tests.history import dejatui_json, found, write
from tests.reading import read, read_all
from tests.stores import write_database

RECORDS = [
    {"dejatui": 1, "id": "run"},
    {"role": "user", "text": "café 中文"},
    {"role": "command", "text": "make", "exit_code": 2, "tokens": {"output": 40}},
]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
CLEAN = "\n".join(LINES) + "\n"
SAME = {
    "byte order mark": "\ufeff" + CLEAN,
    "files joined": "\ufeff" + CLEAN.replace("\n", "\n\ufeff"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "an array on one line": f"[{', '.join(LINES)}]",
    "an array of lines": "[\n" + ",\n".join(LINES) + "\n]\n",
    "numbers with a point": CLEAN.replace(": 1", ": 1.0").replace(": 2", ": 2.0").replace("40", "40.0"),
    "numbers as text": CLEAN.replace(": 1", ': "1"').replace(": 2", ': "2"').replace("40", '"40"'),
    "capital roles": CLEAN.replace("user", "User"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_transcript_reads_the_same(tmp_path, form):
    results = []
    for text in (CLEAN, SAME[form]):
        (path := tmp_path / "s.jsonl").write_bytes(text.encode())
        result = read(readers()["custom"], path)
        results.append((result.facts, result.messages, result.cursor.skipped))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("harness", "name", "content", "cause"),
    [
        ("custom", "s.jsonl", CLEAN.encode("utf-16"), "UTF-16"),
        ("custom", "s.jsonl", CLEAN.encode("utf-16-le"), "UTF-16"),
        ("claude", "s.jsonl", CLEAN.encode("utf-16-be"), "UTF-16"),
        ("amp", "T-1.json", '{"messages": []}'.encode("utf-16"), "UTF-16"),
        ("custom", "s.jsonl", json.dumps(RECORDS, indent=2).encode(), "one object a line"),
        ("custom", "s.jsonl", json.dumps(RECORDS[1], indent=2).encode(), "one object a line"),
        ("hermes", "session_1.json", b'{"turns": []}', 'no list of "messages"'),
        ("vibe", "session_1.json", b'{"turns": []}', 'no list of "messages"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_transcript_that_cannot_be_read_names_the_cause(tmp_path, harness, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(OSError, match=cause):
        read_all(readers()[harness], tmp_path / name)


def test_a_custom_file_is_found_whatever_the_case_of_its_extension(home, monkeypatch):
    monkeypatch.setenv("DEJATUI_CUSTOM_ROOT", str(home))
    write("RUN.JSONL", CLEAN)
    assert found("café") == ["run"]


@pytest.mark.parametrize("text", ["\ufeffé\r\n# no\r\n b ", "é\r\rb\r", "\ufeffé\n\n\ufeffb\u00a0\n"])
def test_a_list_reads_the_same(tmp_path, text):
    (tmp_path / "exclude").write_bytes(text.encode())
    assert entries_of(str(tmp_path / "exclude")) == [(1, "é"), (3, "b")]


@pytest.mark.parametrize(("text", "encoding"), [("a", "utf-16"), ("a", "utf-16-le"), ("é", "cp1252")])
def test_a_list_in_another_encoding_is_refused_and_not_taken_for_empty(tmp_path, text, encoding):
    (tmp_path / "exclude").write_bytes(text.encode(encoding))
    with pytest.raises(DejatuiError, match="not UTF-8"):
        entries_of(str(tmp_path / "exclude"))


@pytest.mark.parametrize(
    ("listing", "state"),
    [('{"projects": [{"pa', "unreadable"), ("[]", "unreadable"), ('{"projects": null}', "missing")],
)
def test_a_damaged_list_of_crush_projects_is_not_a_missing_store(listing, state):
    write(".local/share/crush/projects.json", listing)
    [crush] = [store for store in dejatui_json("doctor")["stores"] if store["name"] == "crush"]
    assert (crush["state"], "projects.json" in json.dumps(crush)) == (state, state == "unreadable")


def test_a_file_past_its_limit_is_not_loaded(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(OSError, match="Larger than 256 MB"):
        documents.read_document(str(path))
    assert documents.read_side_file(str(path)) is None
    assert len(locations.read_agent_settings(str(path))) == locations.MAX_SETTINGS_BYTES


def test_a_database_whose_schema_is_garbled_names_the_cause(tmp_path):
    write_database(path := tmp_path / "crush.db", {"messages": [{"id": 1}]})
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xa2ABLE"))
    with pytest.raises(OSError, match="schema is damaged"):
        read_all(readers()["crush"], path)
