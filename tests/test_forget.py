import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tantivy

from benchmarks.indexing import secrets_kept
from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.forget import selectors
from dejatui.forget.plan import forget
from dejatui.forget.undo import find_forgotten, forgotten_sessions, plan_unforget, unforget
from dejatui.index.archive import damaged_folder
from dejatui.index.exclusions import add_exclusion, remove_exclusion
from dejatui.index.library import Library
from dejatui.index.term_schema import terms_folder
from dejatui.index.updates.survey import survey
from dejatui.index.writing import marks
from dejatui.search.engine import search
from dejatui.search.query import parse
from tests import history
from tests.history import (
    agent,
    append,
    call,
    claude,
    codex,
    dejatui,
    dejatui_json,
    found,
    indexed,
    lines,
    ran,
)

ONLY_THERE = ["zqprompt", "zqcommand", "zqoutput", "zqfile", "zqtitle", "zqproject", "zqsubagent", "zqname"]


def subagent(parent, name, text):
    record = {"isSidechain": True, "agentId": name, "sessionId": parent, **history.user(text)}
    return claude(f"agent-{name}", record, folder=f"zqproject/{parent}/subagents", cwd="/work/zqproject")


@pytest.fixture
def doomed():
    """Among enough others that their rows share pages, and stored in several updates."""
    for number in range(30):
        claude(f"other{number}", f"hello {number}", ran(f"make {number}", "fine " * 200))
    options = {"folder": "zqproject", "cwd": "/work/zqproject"}
    path = claude("doomed", "hello zqprompt", ran("zqcommand", "zqoutput"), **options)
    subagent("doomed", "helper", "zqsubagent")
    library = indexed()
    append(
        path,
        lines(
            call("w", "Write", file_path="/zqfile.py", content="x"),
            {"type": "ai-title", "aiTitle": "zqtitle"},
        ),
    )
    marks.rename(library, library.catalog.find("doomed"), "zqname")
    indexed()
    assert len(traces()) == len(ONLY_THERE)
    return path


def traces():
    ours = Path(os.environ["DEJATUI_HOME"])
    words = {word.decode() for word in secrets_kept(ours, ONLY_THERE)}
    searcher = tantivy.Index.open(terms_folder(folders())).searcher()
    return words | {word for word, _ in searcher.terms_with_prefix("text", "zq")}


def forget_now(*ids):
    library = indexed()
    forget(library, selectors.by_ids(library, list(ids)).entries)
    return library


def test_a_forgotten_session_leaves_every_answer_at_once(doomed):
    running = indexed()
    number = running.catalog.find("doomed").number
    forget_now("doomed")
    assert found("zqprompt", library=running) == found("zqsubagent is:subagent", library=running) == []
    assert search(running, parse("hello"), None).total == 30
    assert running.transcript(number).get(0) is None
    assert running.catalog.projects() == ["api"]


def test_no_file_of_ours_keeps_a_word_of_it_whatever_happens_next(doomed, home):
    assert dejatui("forget", "--session", "doomed", "--yes").returncode == 0
    assert traces() == set()
    append(doomed, lines("zqprompt again"))
    subagent("doomed", "later", "zqsubagent")
    indexed()
    os.renames(doomed, home / ".claude/projects/moved/doomed.jsonl")
    indexed(rebuild=True)
    assert traces() == set()
    shutil.rmtree(folders().cache)
    shutil.rmtree(folders().data)
    library = indexed()
    assert (traces(), len(found("hello"))) == (set(), 30)
    assert not survey(library.db, library.settings, library.gate).has_work


_KILLED = """
import os, signal, sys
from dejatui import __main__, settings
from dejatui.index import archive
from dejatui.index.writing import ingest
from dejatui.index.writing import removal
from dejatui.index.writing import term_writer
from dejatui.index.writing import writer

owner, name = eval(sys.argv.pop(1)), sys.argv.pop(1)
setattr(owner, name, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
__main__.main()
"""


def killed_at(owner, name, *arguments):
    done = subprocess.run([sys.executable, "-c", _KILLED, owner, name, *arguments], capture_output=True)
    assert done.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        ("writer.Writer", "run"),
        ("archive", "request_purge"),
        ("term_writer.TermWriter", "refill"),
        ("term_writer.TermWriter", "commit"),
        ("term_writer.TermWriter", "finish"),
        ("removal", "purge_archive"),
    ],
)
def test_a_kill_at_any_step_of_a_forget_is_finished_by_the_next_run(doomed, owner, name):
    killed_at(owner, name, "forget", "--session", "doomed", "--yes")
    assert found("zqprompt", library=Library()) == []
    assert len(dejatui_json("last", "--all")["sessions"]) == 30
    assert traces() == set()


@pytest.mark.parametrize(
    ("owner", "name"),
    [("writer.Writer", "run"), ("ingest.Ingest", "finish"), ("term_writer.TermWriter", "commit")],
)
def test_a_kill_during_an_unforget_is_finished_by_the_next_run(doomed, owner, name):
    forget_now("doomed")
    indexed()
    killed_at(owner, name, "unforget", "doomed", "--yes")
    assert (found("zqprompt"), found("zqsubagent is:subagent")) == (["doomed"], ["helper"])


def test_unforget_brings_back_the_session_its_id_its_pin_and_its_subagents(doomed):
    library = indexed()
    before = library.catalog.find("doomed")
    marks.pin(library, before, True)
    forget_now("doomed")
    preview = dejatui_json("unforget", before.id, "--dry-run")
    assert [(one["title"], one["can_return"]) for one in preview["sessions"]] == [("zqtitle", True)]
    assert (found("zqprompt"), traces()) == ([], set())
    [back] = dejatui_json("forget", "--unforget", before.id[:5])["sessions"]
    assert (back["id"], back["pinned"], found("zqsubagent is:subagent")) == (before.id, True, ["helper"])
    assert dejatui_json("forget", "--list")["sessions"] == []


def test_unforget_says_when_the_source_is_gone():
    path = claude("one", "hello")
    forget_now("one")
    library = indexed()
    path.unlink()
    [line] = plan_unforget(library, forgotten_sessions(library))
    assert (line.can_return, line.title) == (False, "source gone: cannot return")


@pytest.fixture
def several():
    claude("old", "deploy the api", day=-400)
    claude("new", "deploying again", day=200)
    claude("side", "we deplyo", cwd="/side/api", day=200)
    codex("web", "deploy the web")
    gone = claude("gone", "deploy long ago", day=-500)
    indexed()
    gone.unlink()


@pytest.mark.parametrize(
    ("selector", "sessions"),
    [
        (["--session", "gone"], {"gone"}),
        (["--session", "old", "--session", "web"], {"old", "web"}),
        (["--project", "/work/api"], {"old", "new"}),
        (["--project", "web"], {"web"}),
        (["--before", "2026-01-01"], {"old"}),
        (["--before", "2026-01-01", "--include-only-copies"], {"old", "gone"}),
        (["--query", "deploy"], {"old", "new", "web"}),
        (["--query", "is:archived", "--include-only-copies"], {"gone"}),
    ],
)
def test_the_dry_run_names_what_the_real_run_takes(several, selector, sessions):
    dry = dejatui_json("forget", *selector, "--dry-run")
    assert ({one["session_id"] for one in dry["sessions"]}, dry["dry_run"], len(found(""))) == (
        sessions,
        True,
        5,
    )
    assert dejatui_json("forget", *selector, "--yes")["sessions"] == dry["sessions"]
    assert set(found("")) == {"old", "new", "side", "web", "gone"} - sessions


@pytest.mark.parametrize(
    ("selector", "code", "message"),
    [
        (["--yes"], 2, "required"),
        (["--session", "old"], 2, "add --yes"),
        (["--query", " ", "--yes"], 2, "would forget everything"),
        (["--project", "", "--yes"], 2, "empty"),
        (["--project", "api", "--yes"], 2, "/side/api\n  /work/api"),
        (["--project", "we", "--yes"], 3, "/work/web"),
        (["--project", "/work", "--yes"], 3, "No project"),
        (["--before", "0d", "--yes"], 2, "above zero"),
        (["--before", "2099-01-01", "--yes"], 2, "above zero"),
        (["--before", "", "--yes"], 2, "not an age"),
    ],
)
def test_a_doubtful_selector_is_refused(several, selector, code, message):
    done = dejatui("forget", *selector)
    assert (done.returncode, message in done.stderr, len(found(""))) == (code, True, 5)


@pytest.mark.parametrize(("answer", "left"), [(b"y\n", []), (b"\n", ["one"])])
def test_on_a_terminal_it_asks(answer, left):
    claude("one", "hello")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "dejatui", "forget", "--session", "one"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert ("Forget 1 session? [y/N]" in done.stderr, found("")) == (True, left)


def test_the_plan_names_what_goes_along_what_is_lost_and_what_remains():
    first = history.user("shared start") | {"uuid": "u1"}
    claude("parent", first, "dropped")
    indexed()
    claude("parent", first)
    claude("parent", "a twin", folder="elsewhere")
    claude("fork", first | {"forkedFrom": {"sessionId": "parent"}}, "its own")
    subagent("parent", "helper", "work")
    library = indexed()
    [session] = [hit.session for hit in history.hits("shared start") if hit.session.session_id == "parent"]
    plan = selectors.by_ids(library, [session.id])
    [entry] = plan.entries
    assert entry.size_label == "1 message, 1 subagent, 1 more with its id"
    assert entry.losses == ("1 withdrawn message may not return",)
    assert library.catalog.find("fork").id in plan.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        b"claude:one\nnonsense\n",
        "claude:one\n".encode("utf-16"),
        b"format 2\n",
        b"claude: one",
        b"Claude:one",
    ],
)
def test_a_tombstone_list_that_cannot_be_read_is_an_error(content):
    claude("one", "hello")
    indexed()
    Path(folders().settings, "tombstones").write_bytes(content)
    done = dejatui("hello")
    assert (done.returncode, done.stdout, "tombstones" in done.stderr) == (1, "", True)


def test_a_transcript_deleted_while_the_command_asks_is_not_forgotten():
    path = claude("one", "hello")
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "dejatui", "forget", "--query", "hello"]
    with subprocess.Popen(
        command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as asking:
        said = b""
        while b"[y/N]" not in said and (more := asking.stderr.read1()):
            said += more
        os.remove(path)
        os.write(keyboard, b"y\n")
        assert b"Nothing was forgotten" in asking.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert (asking.returncode, found("hello")) == (1, ["one"])


def test_tombstones_may_be_typed_by_hand_and_keep_their_comments():
    for name in ("one", "two words", "three"):
        claude(name, "hello")
    indexed()
    path = Path(folders().settings, "tombstones")
    path.write_bytes(b"\xef\xbb\xbf# mine\r\n  claude:one  ")
    forget_now("two words")
    assert found("hello") == ["three"]
    library = indexed()
    unforget(library, [find_forgotten(library, "two")])
    assert (sorted(found("hello")), path.read_text().split()) == (
        ["three", "two words"],
        ["#", "mine", "claude:one"],
    )


def test_an_exclusion_hides_and_stops_ingest_but_deletes_nothing():
    path = claude("stored", "before", cwd="/work/client/app")
    claude("other", "before", cwd="/work/client-two")
    library = indexed()
    add_exclusion(folders(), "/work/client")
    append(path, lines("zqprompt"))
    claude("later", "zqoutput", cwd="/work/client")
    assert (found("before", library=library), found(""), traces()) == (["other"], ["other"], set())
    with pytest.raises(DejatuiError):
        library.catalog.find("stored")
    assert [entry.session.session_id for entry in selectors.by_project(library, "app").entries] == ["stored"]
    remove_exclusion(folders(), "/work/client")
    assert (found("zqprompt"), found("zqoutput")) == (["stored"], ["later"])


@pytest.mark.parametrize(
    "line",
    [
        *("~/proj/*", "~/proj/**", "~/pro*", "~/**/proj", "$HOME/proj", "${HOME}/proj/", '"~/proj"'),
        *("proj/", "proj/*", "**/proj/**", "./proj", "proj # the client's", "'~/proj'  # mine"),
    ],
)
def test_an_exclusion_may_be_written_as_for_a_shell_or_gitignore(home, line):
    (home / "proj/.git").mkdir(parents=True)
    for name, folder in {"root": "proj", "inner": "proj/src/deep", "other": "blog"}.items():
        claude(name, "hello", cwd=str(home / folder))
    indexed()
    add_exclusion(folders(), line)
    assert found("hello") == ["other"]


@pytest.mark.parametrize("name", ["[ab]", "a #b", "a*"])
def test_an_excluded_folder_may_have_any_name(name):
    claude("hidden", "hello", cwd=f"/work/{name}")
    claude("other", "hello", cwd="/work/b")
    add_exclusion(folders(), f"/work/{name}")
    assert found("hello") == ["other"]


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        ("SHOP", ["blog"]),
        ("s*p", ["blog"]),
        ("acme", ["codex-shop", "blog"]),
        ("acme/*, blog", []),
        ("*", []),
        ("a*p", ["claude-shop", "codex-shop", "blog"]),
    ],
)
def test_dejas_patterns_mean_what_they_mean_there(monkeypatch, patterns, left):
    claude("claude-shop", "hello", cwd="/acme/shop")
    codex("codex-shop", "hello", cwd="/acme/shop")
    codex("blog", "hello", cwd="/me/blog")
    indexed()
    monkeypatch.setenv("DEJA_EXCLUDE_PROJECTS", patterns)
    assert sorted(found("hello")) == sorted(left)


def test_what_deja_hid_stays_hidden_until_we_override_it_in_our_own_files(home):
    claude("listed", "hello zqprompt")
    claude("second", "hello")
    claude("excluded", "hello", cwd="/work/private")
    claude("partly", "hello", agent("one message of this was forgotten"))
    theirs = {
        ".config/deja/tombstones": "# deja\nclaude:listed\nclaude:partly\0abc\n",
        ".cache/deja/index.db/tombstones": "claude:second\n",
        ".config/deja/exclude": "private\n",
    }
    for name, text in theirs.items():
        history.write(name, text)
    assert (found("hello"), traces()) == (["partly"], set())
    assert dejatui("unforget", "listed", "excluded", "--yes").returncode == 0
    assert sorted(found("hello")) == ["excluded", "listed", "partly"]
    assert {name: (home / name).read_text() for name in theirs} == theirs


def test_a_pin_and_a_name_survive_growth_and_a_rebuild():
    path = claude("old", "first words", day=0)
    claude("new", "second words", day=5)
    library = indexed()
    session = library.catalog.find("old")
    marks.pin(library, session, True)
    marks.rename(library, session, "My \x1b[1mfavourite")
    append(path, lines({"type": "ai-title", "aiTitle": "Theirs"}))
    library = indexed(rebuild=True)
    listed = search(library, parse(""), pinned_first=True).hits
    assert [hit.session.title for hit in listed] == ["My favourite", "second words"]
    assert found("favourite is:pinned") == ["old"]
    marks.rename(library, session, " ")
    assert (found("favourite"), indexed().catalog.find("old").title) == ([], "Theirs")


def test_an_exclusion_holds_however_an_accent_is_spelt():
    claude("hidden", "espresso", cwd="/w/cafe\u0301")
    add_exclusion(folders(), "/w/caf\u00e9")
    assert found("espresso") == []


def test_the_preview_says_that_a_kept_damaged_archive_goes_too():
    claude("one", "espresso")
    indexed()
    os.mkdir(damaged_folder(folders()))
    done = history.dejatui("forget", "--session", "one", "--dry-run")
    assert "damaged archive" in done.stdout + done.stderr


def test_a_path_names_its_own_project_and_a_mistyped_one_names_none(home):
    root, inner = home / "code", home / "code/api"
    inner.mkdir(parents=True)
    claude("inner", "go", cwd=str(inner))
    indexed()
    (root / ".git").mkdir()
    (root / "docs").mkdir()
    claude("outer", "go", cwd=str(root))
    library = indexed()

    def chosen(path):
        return [entry.session.session_id for entry in selectors.by_project(library, str(path)).entries]

    assert (chosen(inner), chosen(root / "docs")) == (["inner"], ["outer"])
    with pytest.raises(DejatuiError, match="No project is called"):
        chosen(root / "apj")


def test_an_age_spares_a_session_that_went_on_under_its_id_elsewhere():
    claude("old", "go")
    claude("moved", "go")
    claude("moved", "and on", folder="elsewhere", day=40)
    plan = selectors.by_age(indexed(), "2026-04-01")
    assert [entry.session.session_id for entry in plan.entries] == ["old"]


def test_a_fork_that_is_left_out_as_an_only_copy_is_named_as_holding_a_copy():
    first = history.user("shared start") | {"uuid": "u1"}
    claude("parent", first)
    fork = claude("fork", first | {"forkedFrom": {"sessionId": "parent"}}, "its own")
    indexed()
    fork.unlink()
    library = indexed()
    plan = selectors.by_project(library, "api")
    assert plan.remarks == []
    assert library.catalog.find("fork").id in plan.without_only_copies().remarks[0]


@pytest.mark.parametrize("stored_first", ["", "parent", "subagent", "parent subagent"])
def test_a_subagent_that_worked_elsewhere_is_excluded_with_its_parent(stored_first):
    writers = {
        "subagent": lambda: os.utime(subagent("boss", "helper", "zqsubagent"), (1, 1)),
        "parent": lambda: claude("boss", "zqprompt", cwd="/work/client"),
    }
    for name in stored_first.split():
        writers.pop(name)()
    indexed()
    add_exclusion(folders(), "/work/client")
    for write in writers.values():
        write()
    assert found("is:subagent zqsubagent") == []
    assert stored_first or traces() == set()
    remove_exclusion(folders(), "/work/client")
    assert len(found("is:subagent zqsubagent")) == 1


def test_an_emptied_transcript_keeps_its_project_and_its_age():
    path = claude("one", "zqprompt", cwd="/work/client")
    indexed()
    path.write_text("")
    library = indexed()
    for plan in (selectors.by_project(library, "client"), selectors.by_age(library, "2026-03-12")):
        assert [entry.session.title for entry in plan.entries] == ["zqprompt"]
    add_exclusion(folders(), "/work/client")
    assert found("is:withdrawn zqprompt") == []


def test_a_query_names_the_filters_that_reach_the_rest_of_its_text():
    claude("plain", "zqname")
    subagent("plain", "goes", "zqname")
    claude("boss", "hello")
    subagent("boss", "stays", "zqname")
    claude("rewound", "hello", "zqname")
    indexed()
    claude("rewound", "hello")
    assert selectors.by_query(indexed(), parse("zqname")).left_matching == (
        "The text also stands in 1 session that only is:subagent selects.",
        "The text also stands in 1 session that only is:withdrawn selects.",
    )


@pytest.mark.parametrize(("copied", "left"), [(["a", "b", "c"], 1), (["a"], 2), (["a", "x", "c"], 2)])
def test_a_move_by_copying_and_deleting_leaves_one_session_unless_that_would_lose_text(copied, left):
    original = claude("one", "a", "b")
    library = indexed()
    before = library.catalog.find("one")
    marks.pin(library, before, True)
    claude("one", *copied, folder="moved")
    indexed()
    original.unlink()
    catalog = indexed().catalog
    after = catalog.find(before.id)
    assert (len(catalog.stored()), after.pinned, after.archived) == (left, True, left == 2)
    assert after.messages == (3 if left == 1 else 2)
