"""Notes in the main search, and in the forgetting of a session."""

import json
from types import SimpleNamespace

import pytest

from dejatui.cli import arguments, output
from dejatui.index.library import Library
from dejatui.index.updates import lookout
from dejatui.notes.lifecycle import set_state
from dejatui.notes.saving import draft_of, note_from_message
from dejatui.notes.sharing import share_note
from tests import noting
from tests.history import claude, dejatui, indexed, write
from tests.noting import TOKEN, every_note, files_holding, made_from, saved, setting, team_file

shop = noting.shop


@pytest.fixture
def run(capfd, monkeypatch):
    """In this process, which is no place to fork in."""
    monkeypatch.setattr(lookout, "Lookout", lambda: SimpleNamespace(survey=lambda: None, has_seen_work=bool))

    def run(*words, code=0):
        ended = output.guarded(lambda: arguments.run_command(arguments.parse(list(words))))
        out, run.told = capfd.readouterr()
        assert ended == code, run.told
        return json.loads(out) if "--json" in words else out

    return run


def leading(run, *words):
    return [note["text"] for note in run("search", "--json", *words)["notes"]]


def test_notes_of_every_origin_lead_labelled_and_hits_stay_sessions(run, shop, monkeypatch):
    claude("one", "the queue is slow")
    ours = saved("Drain the queue", "/work/api", origin="agent")
    team_file("## Gotchas\n- 2026-01-01: The queue is shared")
    (shop / "src").mkdir()
    monkeypatch.chdir(shop / "src")
    answer = run("search", "--json", "queue")
    assert ([hit["session_id"] for hit in answer["hits"]], answer["total"]) == (["one"], 1)
    assert {(note["origin"], note["tier"]) for note in answer["notes"]} == {
        ("agent", "exact"),
        ("team", "exact"),
    }
    assert run("search", "drain").startswith(
        f"=  {ours.id}  note  pattern, from agent, api\n    Drain the queue\n"
    )


def test_a_long_note_is_cut_to_its_match(run):
    saved("filler " * 200 + "zebraword " + "filler " * 50)
    _, line = run("search", "zebraword").splitlines()
    assert ("zebraword" in line, len(line) < 250, run.told) == (True, True, "No session matches.\n")


def test_only_three_lead_and_only_the_first_page(run):
    for number in range(4):
        saved(f"Queue fact {number}")
    answer = run("search", "--json", "queue")
    assert (len(answer["notes"]), answer["more_notes"]) == (3, True)
    assert leading(run, "queue", "--offset", "20") == leading(run) == []


@pytest.mark.parametrize(
    ("query", "leads"),
    [
        ("rotat", True),
        ("log", False),
        ("rotated", False),
        ("catalog rotaton", True),
        ("rotaton", True),
        ("rotating logs", False),
        ("catalog rotation zebra", True),
        ("catalog zebra yak emu", False),
    ],
)
def test_a_weak_match_does_not_lead(run, query, leads):
    claude("one", "the log was rotated")
    saved("Catalog rotation is nightly")
    assert bool(leading(run, query)) == leads


@pytest.mark.parametrize(
    ("narrowing", "leads"),
    [
        *((one, True) for one in ("project:api", "agent:claude", "since:1d", "!is:pinned", "!from:devbox")),
        *((one, False) for one in ("project:web", "agent:codex", "before:1d", "file:a.py", "in:user")),
        *((one, False) for one in ("is:archived", "from:devbox", "model:opus", "--session=one")),
    ],
)
def test_filters_apply_to_notes(run, narrowing, leads):
    claude("one", "hello")
    made_from("one", "Drain the queue")
    set_state(Library(), ".", saved("The queue was wrong", "/work/api").id, "invalidated")
    assert leading(run, "queue", narrowing) == ["Drain the queue"] * leads


def test_with_no_notes_a_search_loads_nothing_of_them():
    claude("one", "hello")
    indexed()
    report = dejatui("search", "hello", python=["-X", "importtime"]).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert {name for name in loaded if "note" in name} == {"dejatui.index.note_schema"}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_dejas_notes_are_found_whatever_ends_their_lines(run, ending):
    records = ({"ts": "2026-01-01T08:00:00Z", "project": "shop", "text": f"Queue {word}"} for word in "AB")
    write(".local/share/deja/notes.jsonl", ending.join(map(json.dumps, records)) + ending)
    assert sorted(leading(run, "queue")) == ["Queue A", "Queue B"]


def test_a_draft_is_masked_and_then_cut_to_fit():
    setting("config.toml", "redact = false")
    draft = draft_of(Library(), f"one\n\n{TOKEN} " + "word " * 1000)
    assert draft.startswith("one [redacted:")
    assert (draft[-6:], len(draft) <= 2000) == (" word…", True)


def test_a_note_from_a_session_with_no_folder_here_keeps_that_sessions_project():
    claude("one", "hello")
    library = indexed()
    session = library.catalog.find("one")._replace(project_path="imported:/workspace")
    assert note_from_message(library, session, 0, "Far away")[0].project == "imported:/workspace"


def test_forget_lists_a_sessions_notes_and_takes_them_from_every_file(run):
    claude("one", "zebraword and yakword")
    gone, kept = made_from("one", "About zebraword"), made_from("one", "About yakword")
    assert leading(run, "zebraword") == ["About zebraword"]
    preview = run("forget", "--session", "one", "--keep-note", kept.id[:6], "--dry-run")
    assert f"  [x] note {gone.id}  About zebraword  (cannot return)\n" in preview
    assert f"  [ ] note {kept.id}  About yakword  (kept)\n" in preview
    run("forget", "--session", "one", "--keep-note", "zz", "--yes", code=2)
    answer = run("forget", "--json", "--session", "one", "--keep-note", kept.id, "--yes")
    assert {note["id"]: note["kept"] for note in answer["notes"]} == {gone.id: False, kept.id: True}
    assert (files_holding("zebraword"), every_note("/work/api")) == ([], [kept])


@pytest.mark.parametrize(
    ("words", "stays"),
    [
        (["--project", "api"], False),
        (["--project", "api", "--keep-notes"], True),
        (["--before", "1d"], True),
        (["--before", "1d", "--delete-notes"], False),
    ],
)
def test_notes_go_with_their_session_unless_it_is_forgotten_for_its_age(run, words, stays):
    claude("one", "hello")
    note = made_from("one", "A fact")
    run("forget", *words, "--yes")
    assert every_note("/work/api") == [note] * stays


def test_a_shared_notes_line_stays_and_the_preview_says_so(run, shop):
    claude("one", "hello", cwd=str(shop))
    share_note(Library(), ".", made_from("one", "A fact").id)
    assert "its line in .agents/MEMORY.md stays" in run("forget", "--session", "one", "--yes")
    assert [(note.text, note.session) for note in every_note()] == [("A fact", "")]
