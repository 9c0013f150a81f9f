"""`stats` as it is typed, and the card and the page that it writes."""

import base64
import hashlib
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.index.scope import Scope
from dejatui.index.tombstones import Tombstone, write_tombstones
from dejatui.stats.artifacts import save
from dejatui.stats.card import card_of
from dejatui.stats.page import page_of
from tests.history import agent, claude, codex, dejatui, dejatui_json, indexed, ran, write
from tests.tui.history import token

MARKUP = ["<img src=x onerror=a>", "</script><script>a()</script>", "]]> <!-- &amp; {{script}}"]


def page():
    return page_of(indexed(), Scope())


def card(name_projects=False):
    return card_of(indexed(), Scope(), name_projects=name_projects)


def data_of(text):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def titles():
    return sorted(title for title, *_ in data_of(page())["sessions"])


def test_json_agrees_with_the_list_of_sessions():
    claude("one", "hello", agent("hi"))
    claude("probe", "warmup", day=1)
    codex("two", "hello")
    answer, listed = dejatui_json("stats"), dejatui_json("last", "--all")["sessions"]
    assert (answer["sessions"], answer["junk"]) == (len(listed), 1)
    assert answer["messages"] == sum(one["messages"] for one in listed)
    assert answer["days"] == [
        {"date": "2026-03-10", "sessions": 2, "messages": 3},
        {"date": "2026-03-11", "sessions": 1, "messages": 1},
    ]
    narrowed = dejatui_json("stats", "--harness", "claude", "--since", "2026-03-11", "--project", "api")
    assert [(one["path"], one["sessions"]) for one in narrowed["projects"]] == [("/work/api", 1)]


def test_the_text_has_each_table_and_loads_no_tui():
    for name in ("one", "two"):
        claude(name, "hello", ran("make", "fatal: no rule", True))
    indexed()
    done = dejatui("stats", python=["-X", "importtime"])
    assert done.stdout.startswith("2 sessions · 6 messages · 0 edits\nMar 10 2026 · 1 active day")
    assert "sessions  times  error\n       2      2  fatal: no rule\n" in done.stdout
    assert not re.search(r"\| +(textual|rich|re2|numpy)\b", done.stderr)


def test_no_history_gives_zeros_and_says_why():
    done = dejatui("stats", "--json")
    assert (done.returncode, json.loads(done.stdout)["sessions"], bool(done.stderr)) == (0, 0, True)
    assert "No sessions yet" in card()
    assert data_of(page())["sessions"] == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["--since", "soon"],
        ["--redaction", "--card"],
        ["--card", "-", "--html", "-"],
        ["--json", "--html", "-"],
    ],
)
def test_options_that_make_no_sense_get_one_line(arguments):
    done = dejatui("stats", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_redaction_is_counted_by_agent_and_rule():
    claude("one", f"use {token(1)}", agent(f"using {token(1)} and {token(2)}"))
    codex("two", f"use {token(1)}")
    claude("forgotten", f"use {token(3)}")
    write_tombstones(folders(), [Tombstone("claude:forgotten")])
    answer = dejatui_json("stats", "--redaction")
    assert [answer[key] for key in ("values", "distinct", "sessions", "tombstones", "vectors")] == [
        4,
        2,
        2,
        1,
        0,
    ]
    assert [(one["harness"], one["values"], one["distinct"]) for one in answer["rules"]] == [
        ("claude", 3, 2),
        ("codex", 1, 1),
    ]


def test_markup_in_a_title_or_a_project_stays_text():
    names = ["<b>x<i>", "a]]>&\uffff", "{{shapes}}"]
    for number, (title, name) in enumerate(zip(MARKUP, names, strict=True)):
        claude(f"s{number}", title, cwd=f"/work/{name}")
    assert titles() == sorted(MARKUP)
    assert (page().count("<script"), page().count("</script"), page().count("<!--")) == (2, 2, 0)
    shapes = list(ElementTree.fromstring(card(name_projects=True)))
    assert {"<b>x<i> 33%", "a]]>&\ufffd 33%", "{{shapes}} 33%"} <= {shape.text for shape in shapes}
    assert not any(len(shape) for shape in shapes)


def test_the_page_allows_its_own_script_and_style_and_nothing_else():
    text = page()
    for tag in ("script", "style"):
        digest = hashlib.sha256(re.search(f"(?s)<{tag}>(.*?)</{tag}>", text)[1].encode()).digest()
        assert f"{tag}-src 'sha256-{base64.b64encode(digest).decode()}';" in text
    assert "default-src 'none'" in text


def test_the_page_holds_a_short_title_and_no_message():
    claude(
        "one", "please " * 8 + "mend the quagga", agent("zebra"), "okapi", ran("tapir", "fatal: lemur", True)
    )
    claude("two", "語" * 100)
    assert titles() == ["please " * 8 + "mend…", "語" * 60 + "…"]
    assert not re.search("quagga|zebra|okapi|tapir|lemur", page())


def test_exports_are_masked_when_the_store_is_not():
    write(os.path.join(folders().settings, "config.toml"), "redact = false\n")
    claude("early", f"use {token(1)}", cwd=f"/work/{token(2)}")
    claude("cut", " ".join(token(seed) for seed in range(3, 9)))
    assert not re.search("ghp_|" + token(2)[-8:], page() + card(name_projects=True))


def test_the_card_names_no_project_unless_asked():
    claude("one", "merger plans", cwd="/work/falcon")
    assert not re.search("falcon|merger", card())
    assert "falcon 100%" in card(name_projects=True)


def test_both_are_written_privately_and_can_be_written_again(tmp_path, monkeypatch):
    claude("one", "hello")
    monkeypatch.chdir(tmp_path)
    written = dejatui_json("stats", "--card", "--html")
    paths = Path(written["card"]), Path(written["html"])
    assert [(path.name, path.stat().st_mode & 0o777) for path in paths] == [
        ("dejatui-stats.svg", 0o600),
        ("dejatui-stats.html", 0o600),
    ]
    claude("two", "hello")
    paths[0].chmod(0o644)
    paths[1].write_text("\ufeff" + paths[1].read_text(), newline="\r\n")
    dejatui_json("stats", "--card", "--html")
    assert ("2 sessions" in paths[0].read_text(), paths[0].stat().st_mode & 0o777) == (True, 0o644)
    assert len(data_of(paths[1].read_text())["sessions"]) == 2


def test_nothing_is_written_when_either_file_is_someone_elses(tmp_path):
    theirs = tmp_path / "index.html"
    theirs.write_text("<!doctype html>\n<html>mine")
    done = dejatui("stats", "--card", str(tmp_path / "card.svg"), "--html", str(theirs))
    assert (done.returncode, "left alone" in done.stderr) == (1, True)
    assert (theirs.read_text(), (tmp_path / "card.svg").exists()) == ("<!doctype html>\n<html>mine", False)


@pytest.mark.parametrize(
    ("held", "reason"),
    [
        ('<svg data-dejatui-card="2" ', "newer"),
        ('<!doctype html>\n<html data-dejatui-page="1" ', "not a card"),
        ('# Readme\n<svg data-dejatui-card="1" ', "not a card"),
    ],
)
def test_only_an_earlier_card_is_replaced(tmp_path, held, reason):
    (tmp_path / "file").write_text(held)
    with pytest.raises(DejatuiError, match=reason):
        save(str(tmp_path / "file"), "card", "new")
    assert (tmp_path / "file").read_text() == held


@pytest.mark.parametrize(
    ("name", "reason"), [("", "not a file"), ("a/b", "no such folder"), ("a/", "no such")]
)
def test_a_place_that_cannot_hold_a_file_is_named(tmp_path, name, reason):
    with pytest.raises(DejatuiError, match=reason):
        save(f"{tmp_path}/{name}", "card", "new")


def test_imported_sessions_count_by_machine_and_under_the_same_project(tmp_path):
    theirs = claude("there", "hello", agent("hi"))
    batches = str(tmp_path / "batches")
    dejatui("sync", "export", batches, DEJATUI_HOME=str(tmp_path / "other"), DEJATUI_MACHINE="devbox")
    theirs.unlink()
    claude("here", "hello")
    assert "machine" not in dejatui("stats").stdout
    dejatui_json("sync", "import", batches)
    answer = dejatui_json("stats")
    assert [(one["machine"], one["messages"]) for one in answer["machines"]] == [("devbox", 2), ("local", 1)]
    assert [(one["project"], one["sessions"]) for one in answer["projects"]] == [("api", 2)]
    assert "2  devbox\n" in dejatui("stats").stdout
    assert "devbox" not in card(name_projects=True)
