import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from dejatui.config import Folders, _is_on_network, folders
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.index.updates import survey
from dejatui.index.updates.freshen import freshen
from dejatui.index.writing import ingest, writer
from dejatui.model import WITHDRAWN
from dejatui.sources.registry import readers
from tests import history
from tests.history import agent, append, call, claude, codex, found, indexed, lines, ran, result, texts


@pytest.fixture
def readings(monkeypatch):
    """Each reading that the writer makes: the file's stem, and whether it continued from a cursor."""
    made, real = [], ingest.prepare

    def watched(source, cleaner, key, cursor=None, first=0):
        made.append((os.path.basename(source.path).partition(".")[0], cursor is not None))
        return real(source, cleaner, key, cursor, first)

    monkeypatch.setattr(ingest, "prepare", watched)
    return made


def test_work_is_in_proportion_to_the_change(readings):
    path = claude("growing", "first")
    claude("still", "other")
    library = indexed()
    readings.clear()
    assert freshen(library).changed == 0
    append(path, lines("second"))
    assert freshen(library).changed == 1
    assert readings == [("growing", True)]
    assert found("econ") == ["growing"]


def test_a_half_written_line_is_indexed_once_when_whole():
    path, line = claude("live", "first"), lines("second")
    for piece, expected in (
        (line[:30], ["first"]),
        (line[30:-1], ["first", "second"]),
        ("\n", ["first", "second"]),
    ):
        append(path, piece)
        assert texts(indexed(), "live") == expected


def test_what_is_appended_during_a_reading_is_indexed_once(monkeypatch):
    path = claude("one", "first")
    real = ingest.prepare

    def growing(*arguments):
        append(path, lines("after the survey"))
        yield from real(*arguments)
        append(path, lines("after the reading"))

    with monkeypatch.context() as patch:
        patch.setattr(ingest, "prepare", growing)
        indexed()
    assert texts(indexed(), "one") == ["first", "after the survey", "after the reading"]


def test_a_damaged_line_costs_only_itself():
    append(claude("hurt", "before"), '{"type": "user", "mess\n\0\0\0\n' + lines("after"))
    assert texts(indexed(), "hurt") == ["before", "after"]


def test_a_rewrite_of_the_same_size_and_time_is_noticed():
    path = claude("one", "alpha", "kept")
    indexed()
    before = path.stat()
    claude("one", "gamma", "kept")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert texts(indexed(), "one") == ["gamma", "kept"]


def test_messages_that_a_rewrite_drops_are_kept_as_withdrawn_until_they_return():
    claude("one", "kept", "dropped")
    indexed()
    claude("one", "kept", "a regrown and longer message")
    library = indexed()
    assert (library.catalog.find("one").messages, texts(library, "one", withdrawn=True)) == (2, ["dropped"])
    assert (found("dropped"), found("dropped is:withdrawn"), found("kept is:withdrawn")) == ([], ["one"], [])
    claude("one", "kept", "dropped", "a regrown and longer message")
    assert texts(indexed(), "one", withdrawn=True) == []


def test_a_withdrawn_result_still_answers_its_withdrawn_call():
    claude("one", "kept", ran("make", "fine"))
    indexed()
    claude("one", "kept")
    library = indexed()
    assert library.transcript(library.catalog.find("one").number).get(WITHDRAWN + 1).answers == WITHDRAWN


def test_a_reply_that_was_still_being_streamed_is_not_withdrawn():
    claude("one", "go", agent("Half a sen"))
    indexed()
    claude("one", "go", agent("Half a sentence."))
    assert indexed().catalog.find("one").withdrawn == 0


def test_a_fork_is_dated_by_its_replay_only_until_it_has_messages_of_its_own():
    path = claude("fork", history.user("copied") | {"forkedFrom": {"sessionId": "parent"}}, day=0)
    assert indexed().catalog.find("fork").started == history.START.timestamp() * 1000
    append(path, lines("its own", day=1))
    assert indexed().catalog.find("fork").started == (history.START.timestamp() + 86_400) * 1000


def test_a_rollback_withdraws_the_last_turn():
    path = codex("one", "kept", "regretted")
    indexed()
    append(path, history.codex_event("thread_rolled_back", num_turns=1) + history.codex_prompts("instead"))
    library = indexed()
    assert (texts(library, "one"), texts(library, "one", withdrawn=True)) == (
        ["kept", "instead"],
        ["regretted"],
    )
    assert texts(indexed(rebuild=True), "one", withdrawn=True) == ["regretted"]


def test_a_deleted_transcript_stays_through_rebuilds_and_can_return():
    path = claude("one", "precious words")
    library = indexed()
    saved = path.read_text()
    path.unlink()
    assert indexed().catalog.find("one").archived
    indexed(rebuild=True)
    shutil.rmtree(library.folders.cache)
    assert found("preci is:archived") == ["one"]
    path.write_text(saved)
    assert not indexed().catalog.find("one").archived


def test_a_moved_or_compressed_file_stays_one_session(home):
    path = codex("one", "hello")
    first_id = indexed().catalog.find("one").id
    moved = home / ".codex/archived_sessions" / f"{path.name}.zst"
    moved.parent.mkdir()
    moved.write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    session = indexed().catalog.find("one")
    assert (session.id, session.path, session.archived, session.withdrawn) == (first_id, str(moved), False, 0)


def test_two_transcripts_with_one_id_are_two_sessions():
    first = claude("twin", "alpha", folder="a")
    claude("twin", "beta", folder="b")
    assert len({hit.session.id for hit in history.hits("")}) == 2
    first.unlink()
    indexed()
    claude("twin", "gamma", folder="c")
    assert found("alpha") == found("beta") == found("gamma") == ["twin"]


def test_a_file_taken_over_by_another_session_leaves_the_first_archived():
    path = codex("first", "alpha")
    indexed()
    codex("second", "beta").replace(path)
    assert (found("alpha is:archived"), found("beta !is:archived")) == (["first"], ["second"])


def test_links_pipes_and_odd_names_are_survived(home):
    folder = claude("real", "hello").parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "loop").symlink_to(folder.parent)
    (folder / "alias.jsonl").symlink_to(folder / "real.jsonl")
    (folder / "dangling.jsonl").symlink_to(home / "nowhere")
    (folder / "folder.jsonl").mkdir()
    claude("odd", "hello", folder=os.fsdecode(b"\xff\x1b[31m"))
    library = indexed()
    assert sorted(found("hello")) == ["odd", "real"]
    assert library.catalog.find("odd").path.endswith("/\ufffd/odd.jsonl")
    assert not survey.survey(library.db, library.settings, library.gate).has_work


def test_a_variable_that_moves_the_store_changes_nothing_stored(monkeypatch, tmp_path):
    claude("one", "hello")
    indexed()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    assert not indexed().catalog.find("one").archived


def test_a_file_that_fails_keeps_what_it_had_and_is_not_tried_again(readings):
    path = claude("one", "precious")
    library = indexed()
    path.write_text("garbage\nmore garbage\n")
    claude("two", "fine")
    note = f"Could not read {path}: it has damaged lines and no readable message."
    assert freshen(library).notes == (note,)
    readings.clear()
    assert (freshen(library).notes, readings) == ((note,), [])
    assert (found("precious"), found("fine")) == (["one"], ["two"])


@pytest.mark.parametrize("keeps_header", [False, True])
def test_a_file_rewritten_in_an_unknown_format_keeps_what_it_had_and_warns(keeps_header):
    path = codex("one", "precious words")
    indexed()
    header = path.read_text().splitlines(keepends=True)[0] * keeps_header
    path.write_text(header + '{"version": 9, "turn": {"said": "precious words"}}\n')
    library = indexed()
    assert (texts(library, "one"), texts(library, "one", withdrawn=True)) == (["precious words"], [])
    assert "no message in a format that we know" in freshen(library).notes[0]
    codex("one", "precious words", "and more")
    assert (found("more"), freshen(indexed()).notes) == (["one"], ())


def test_a_reader_that_crashes_midway_costs_nothing_and_quotes_nothing(monkeypatch):
    claude("one", "precious")
    library, real = indexed(), readers()["claude"]

    def crashing(*arguments):
        yield from real.read(*arguments)
        raise KeyError("text from the transcript")

    monkeypatch.setitem(readers(), "claude", real._replace(read=crashing))
    claude("one", "replacement")
    assert freshen(library).notes[0].endswith("the claude reader failed with KeyError.")
    assert texts(library, "one") == ["precious"]


def test_a_newer_parser_reads_again_and_an_older_one_does_not(monkeypatch, readings):
    claude("one", "hello")
    indexed()
    for step, expected in ((1, [("one", False)]), (-1, [])):
        readings.clear()
        monkeypatch.setattr(survey, "RULES_VERSION", survey.RULES_VERSION + step)
        indexed()
        assert readings == expected


def test_a_title_in_a_live_side_database_is_followed(home):
    codex("one", "hello")
    with closing(sqlite3.connect(home / ".codex/state_5.sqlite", isolation_level=None)) as state:
        state.executescript("PRAGMA journal_mode = WAL; CREATE TABLE threads (id, name, title)")
        assert indexed().catalog.find("one").title == "hello"
        for name in ("Quick start", "Slow finish"):
            state.execute("REPLACE INTO threads (rowid, id, name) VALUES (1, 'one', ?)", (name,))
            assert indexed().catalog.find("one").title == name
    assert (found("finish"), found("quick")) == (["one"], [])


def test_calls_get_their_outcomes_even_in_a_later_update():
    edit = {"file_path": "/work/api/a.py", "old_string": "x", "new_string": "y\nz"}
    path = claude("one", "go", call("c", "Bash", command="make"), call("e", "Edit", **edit))
    indexed()
    append(path, lines(result("e", "done"), result("c", "Exit code 2\nboom", failed=True)))
    db = indexed().db
    assert db.execute("SELECT text, result, ok, exit_code FROM commands").fetchall() == [("make", 4, 0, 2)]
    events = db.execute(
        "SELECT path, action, added, removed, ok FROM file_events JOIN files ON file = number"
    )
    assert events.fetchall() == [("/work/api/a.py", "edit", 2, 1, 1)]


def test_a_huge_message_keeps_its_head_and_tail():
    claude("one", "start " + "filler " * 700_000 + "finish")
    [text] = texts(indexed(), "one")
    assert (text[:5], text[-6:]) == ("start", "finish")
    assert "[… 900,012 characters cut …]" in text


def test_missing_and_future_times_fall_back_on_the_file():
    for name, record in (
        ("none", history.user("a")),
        ("future", history.user("a") | {"timestamp": "2199-01-01T00:00:00Z"}),
    ):
        os.utime(history.write(f".claude/projects/p/{name}.jsonl", json.dumps(record)), (1e9, 1e9))
        assert indexed().catalog.find(name).updated == 1e12


def test_worktrees_and_subfolders_belong_to_their_repository(tmp_path):
    main = tmp_path / "shop"
    (main / ".git/worktrees/fix").mkdir(parents=True)
    (tmp_path / "fix").mkdir()
    (tmp_path / "fix/.git").write_text(f"gitdir: {main}/.git/worktrees/fix\n")
    for name, cwd in enumerate((main / "src", tmp_path / "fix", main / ".claude/worktrees/gone")):
        claude(f"s{name}", "hello", cwd=str(cwd))
    claude("windows", "hello", cwd="C:\\code\\shop")
    assert {hit.session.project for hit in history.hits("")} == {"shop"}
    assert sorted(found(f"project:{tmp_path}/fix")) == ["s0", "s1", "s2"]


def test_our_folders_follow_xdg_variables_but_not_relative_ones(home, tmp_path, monkeypatch):
    monkeypatch.delenv("DEJATUI_HOME")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    expected = (home / ".config/dejatui", home / ".local/share/dejatui", tmp_path / "cache/dejatui")
    assert folders() == tuple(map(str, expected))


def test_a_home_on_nfs_is_recognised(tmp_path):
    table = tmp_path / "mounts"
    table.write_text("/dev/a / ext4 rw\nhost:/x /net/home nfs4 rw\n/dev/b /net/home/local ext4 rw\n")
    answers = [
        _is_on_network(path, str(table)) for path in ("/net/home/a", "/net/home/local/a", "/net/homes")
    ]
    assert answers == [True, False, False]


def contents(library):
    """All that is live, by path, without the numbers that depend on the order of arrival."""

    def rows(sql, session):
        return library.db.execute(f"{sql} WHERE session = ? ORDER BY 1, 2", (session.number,)).fetchall()

    return {
        session.path: (
            session._replace(number=0, id="", withdrawn=0),
            list(library.transcript(session.number).between(0, session.messages + 5)),
            rows("SELECT message, text, result, ok, exit_code FROM commands", session),
            rows(
                "SELECT message, path, action, result, ok FROM file_events JOIN files ON file = number",
                session,
            ),
            library.catalog.tokens(session),
        )
        for session in library.catalog.recent(Scope())
        if not session.archived
    }


def more_lines(rng, is_codex):
    word = f"word{rng.randrange(40)}x" * rng.choice([1, 1, 1, 3000])
    if is_codex:
        rollback = history.codex_event("thread_rolled_back", num_turns=rng.randint(1, 2))
        return rollback if rng.random() < 0.2 else history.codex_prompts(word)
    call_id = f"call{rng.randrange(3)}"
    record = rng.choice(
        [
            word,
            agent(word),
            ran(word, "fine"),
            call(call_id, "Bash", command=word),
            call(call_id, "Write", file_path=f"/work/{word[:6]}", content=word),
            result(call_id, word, failed=rng.random() < 0.5),
            {"type": "ai-title", "aiTitle": word[:12]},
        ]
    )
    return lines(record, day=rng.randrange(9))


@pytest.mark.parametrize("seed", range(56, 64))
def test_any_sequence_of_changes_equals_a_fresh_build(seed, tmp_path):
    rng = random.Random(seed)
    paths = [claude("a", "first"), claude("b", "second"), codex("c", "third"), codex("d", "fourth")]
    unwritten = [""] * len(paths)
    for step in range(70):
        which = rng.randrange(len(paths))
        path, is_codex = paths[which], which >= 2
        header, *rest = path.read_text().splitlines(keepends=True)
        action = rng.choice(["append"] * 6 + ["truncate", "rewrite", "move"])
        if action == "append":
            text = unwritten[which] + "".join(more_lines(rng, is_codex) for _ in range(rng.randint(1, 4)))
            cut = rng.choice([len(text), len(text) - 1, rng.randrange(len(text))])
            append(path, text[:cut])
            unwritten[which] = text[cut:]
        elif action == "move":
            paths[which] = path.parents[1] / f"moved{step}" / path.name
            os.renames(path, paths[which])
        else:
            kept = rest[: rng.randint(0, len(rest))]
            new = [more_lines(rng, is_codex)] if action == "rewrite" else []
            path.write_text("".join([header, *new, *kept]))
        if rng.random() < 0.5:
            indexed()
    updated = indexed()
    fresh = indexed(Folders(*(str(tmp_path / name) for name in "abc")))
    assert contents(updated) == contents(fresh)
    assert found("is:archived", library=updated) == []
    for number in range(40):
        typed = f"ord{number}x"
        assert sorted(found(typed, "exact", updated)) == sorted(found(typed, "exact", fresh))


def test_workers_give_the_same_archive_as_the_writer_alone(monkeypatch, tmp_path):
    rng = random.Random(0)
    for number in range(12):
        append(claude(f"s{number}", "hello"), "".join(more_lines(rng, False) for _ in range(20)))
    history.write(".claude/projects/p/broken.jsonl.jsonl", "garbage\n")
    alone = indexed(Folders(*(str(tmp_path / name) for name in "abc")))
    monkeypatch.setattr(writer, "BULK_BYTES", 0)
    monkeypatch.setattr(writer, "spare_workers", lambda: 2)
    monkeypatch.setattr("dejatui.index.writing.read_ahead._OWN_START_BYTES", 0)
    monkeypatch.setattr("dejatui.index.writing.read_ahead._TASK_BYTES", 50_000)
    monkeypatch.setattr(ingest, "prepare", None)
    library = Library()
    assert "damaged lines" in freshen(library, wait=True).notes[0]
    assert contents(library) == contents(alone)
