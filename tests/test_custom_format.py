from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.model import Tokens
from dejatui.sources.custom import READER
from tests import reading
from tests.history import found
from tests.stores import write_jsonl

MANUAL = Path(__file__).parents[1] / "docs/custom-format.md"
EXAMPLE = MANUAL.read_text().partition("```jsonl\n")[2].partition("```")[0]


def test_one_line_is_a_session_in_the_default_folder_or_a_listed_one(home):
    settings = Path(folders().settings)
    for path in (settings / "sessions/first.jsonl", home / "logs/second.jsonl"):
        write_jsonl(path, [{"role": "user", "text": "quince"}])
    (settings / "config.toml").write_text('[roots]\ncustom = ["~/logs"]\n')
    assert sorted(found("quince")) == ["first", "second"]


def test_the_manuals_example_reads_as_described_however_it_arrives(home):
    reading.assert_resumable(READER, home / "s.jsonl", EXAMPLE.encode(), seed=1)
    facts, messages, _ = reading.read(READER, home / "s.jsonl")
    assert facts[:5] == ("run-42", "/srv/shop", "Raise the cart limit", "main", "acme-1")
    assert facts.usage == {"acme-1": Tokens(900, 40)}
    assert [(messages[m.answers].text, m.ok, m.exit_code) for m in messages if m.role == "output"] == [
        ("read /srv/shop/conf.py", None, None),
        ("*** /srv/shop/conf.py\n-LIMIT = 5\n+LIMIT = 10", True, None),
        ("make test", False, 2),
        ("web_search query: cart limits", True, None),
    ]


def test_a_later_header_changes_the_title_but_not_the_id(home):
    lines = [
        {"dejatui": 1, "id": "a"},
        {"role": "user", "text": "hi"},
        {"dejatui": 1, "id": "b", "title": "T"},
    ]
    write_jsonl(home / "s.jsonl", lines)
    assert reading.read(READER, home / "s.jsonl").facts[:3] == ("a", None, "T")


@pytest.mark.parametrize(("version", "reason"), [(2, r"format 2.*Upgrade"), ("one", "must be the number 1")])
def test_another_version_is_refused(home, version, reason):
    write_jsonl(home / "s.jsonl", [{"dejatui": version}])
    with pytest.raises(OSError, match=reason):
        reading.read(READER, home / "s.jsonl")


def read_lines(home, *lines):
    write_jsonl(home / "s.jsonl", list(lines))
    return reading.read(READER, home / "s.jsonl")


@pytest.mark.parametrize(
    ("outcome", "ok"),
    [({}, True), ({"ok": None}, True), ({"exit_code": 1}, False), ({"exit_code": 1, "ok": True}, True)],
)
def test_an_edit_succeeded_unless_it_says_otherwise(home, outcome, ok):
    edit = {"role": "edit", "path": "/a", "old": "x", "new": "y"}
    assert read_lines(home, edit | outcome).messages[1].ok is ok


def test_ids_may_be_numbers_and_text_may_go_by_its_usual_other_names(home):
    facts, messages, _ = read_lines(
        home,
        {"dejatui": 1, "id": 42, "parent": 41},
        {"role": "user", "content": "list it"},
        {"role": "command", "text": "ls", "call": 0},
        {"role": "output", "call": 0, "output": "a.py"},
    )
    assert (facts.session_id, facts.parent_id) == ("42", "41")
    assert [(one.text, one.answers) for one in messages] == [("list it", None), ("ls", None), ("a.py", 1)]
