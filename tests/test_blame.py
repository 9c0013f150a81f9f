"""A file's timeline: what counts as an edit, and which paths are one file."""

import json
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from benchmarks import make_history
from benchmarks.blaming import miscounted
from dejatui.blame import recovery
from dejatui.blame.credits import stories_of, timeline_of
from dejatui.blame.files import Listed, changed_by, every_file, matching
from dejatui.blame.shell_moves import moves_in
from dejatui.blame.timeline import UnknownFile, resolve
from dejatui.demo import codex
from dejatui.demo.script import Script
from dejatui.errors import UsageError
from dejatui.index.updates.freshen import freshen
from dejatui.sources.files import resolve as absolute
from tests.history import (
    START,
    agent,
    call,
    claude,
    dejatui,
    dejatui_json,
    indexed,
    lines,
    ran,
    result,
    write,
)
from tests.tui.history import token
from tests.tui.user import configure


def edit(path, new="new", old="old", failed=False):
    name = f"{path}{new}"
    return [call(name, "Edit", file_path=path, old_string=old, new_string=new), result(name, "ok", failed)]


def created(path, content):
    return [call(path, "Write", file_path=path, content=content), result(path, "ok")]


def read(path):
    return [call("read", "Read", file_path=path), result("read", "text")]


def patched(prompt, path, diff, day):
    """A session of Codex, whose patches can name several files and move them."""
    steps = [{"user": prompt}, {"agent": "On it."}, {"edit": path, "diff": diff}, {"user": "thanks"}]
    script = Script("codex", "/work/api", "main", prompt, START + timedelta(day), steps)
    codex.write(Path.home(), script)
    return script.id


def blame(typed, folder="/", library=None, **options):
    library = library or indexed()
    return timeline_of(library, resolve(library, str(typed), str(folder)), **options)


def counts(timeline):
    return {credit.session.session_id: credit.edits for credit in timeline.credits}


def stories(typed):
    library = indexed()
    return stories_of(library, [entry.event for entry in blame(typed, library=library).entries])


def repository(home):
    main, tree = home / "api", home / "api-fix"
    write("api/.git/HEAD", "")
    write("api/src/kept.py", "")
    write("api-fix/.git", f"gitdir: {main}/.git/worktrees/api-fix\n")
    return main, tree


def test_edit_counts_are_those_of_a_generated_history(home):
    truth = make_history.write_history(make_history.World(7, projects=3), home, 3_000_000, session_kb=15)
    library = indexed()
    assert len(truth["edits"]) > 50
    assert miscounted(library, truth["edits"]) == []


def test_every_file_that_a_sample_edited_leads_back_to_its_session(samples, home, monkeypatch):
    shutil.copytree(samples / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    projects = home / ".local/share/crush/projects.json"
    projects.write_text(projects.read_text().replace("{HOME}", str(home)))
    monkeypatch.setenv("DEJA_AIDER_ROOTS", str(home / "Projects"))
    library, lost = indexed(), []
    for entry in json.loads((samples / "expect.json").read_text()):
        sessions = [
            one
            for one in library.catalog.stored()
            if one.path.startswith(str(home / entry["file"])) and entry["id"] in (None, one.session_id)
        ]
        for path in entry["edited_files"]:
            timeline = blame(absolute(path, sessions[0].cwd), library=library)
            if not {event.session for event, _ in timeline.entries} & {one.number for one in sessions}:
                lost.append((entry["file"], path))
    assert lost == []


def test_each_edit_has_its_own_diff_prompt_and_conclusion():
    turn = ("make it one", agent("Looking."), edit("a.py", "one"), agent("Nearly."), agent("It is one."))
    claude("s", "hello", *turn, "thanks", agent("Welcome."))
    patched("now two", "b.py", "-b\n+B\n*** Update File: a.py\n-one\n+two", day=1)
    assert [(one.prompt, one.diff, one.conclusion) for one in stories("a.py")] == [
        ("now two", "-one\n+two", ""),
        ("make it one", "-old\n+one", "It is one."),
    ]


def test_failed_and_interrupted_edits_are_not_edits():
    unanswered = call("x", "Edit", file_path="a.py", old_string="a", new_string="b")
    claude("s", "go", edit("a.py"), edit("a.py", "refused", failed=True), unanswered)
    claude("lone", "go", unanswered)
    assert counts(blame("a.py")) == {"s": 1}


@pytest.mark.parametrize(
    ("stored", "expected"), [(("parent", "f1", "f2"), [1, 1, 2]), (("f1", "f2"), [1, 3]), (("f1",), [3])]
)
def test_what_forks_replay_counts_once(stored, expected):
    shared = [*edit("a.py"), *edit("a.py")]
    copied = [one | {"forkedFrom": {"sessionId": "parent"}} for one in shared]
    for name in stored:
        claude(name, shared if name == "parent" else copied + edit("a.py", name))
    assert sorted(counts(blame("a.py")).values()) == expected


@pytest.mark.parametrize("with_parent", [True, False])
def test_the_lists_of_files_count_a_replay_only_without_its_parent(with_parent):
    if with_parent:
        claude("parent", edit("a.py"))
    claude("fork", [one | {"forkedFrom": {"sessionId": "parent"}} for one in edit("a.py")], edit("b.py"))
    library = indexed()
    changed = changed_by(library, library.catalog.find("fork"))
    assert [file.label for file in changed] == ["a.py", "b.py"][with_parent:]
    assert [file.detail[:6] for file in every_file(library)] == ["1 edit"] * 2


def test_a_subagents_edit_counts_under_its_parent():
    claude("boss", "delegate", edit("a.py"))
    work = [one | {"sessionId": "boss", "isSidechain": True} for one in (*edit("a.py", "x"), *edit("b.py"))]
    write(".claude/projects/project/boss/subagents/agent-1.jsonl", lines(work, day=1))
    library = indexed()
    assert counts(blame("a.py")) == {"boss": 2}
    listed = changed_by(library, blame("a.py").credits[0].session)
    assert [file[1:] for file in listed] == [("a.py", "+2 -2 · 2 edits"), ("b.py", "+1 -1 · 1 edit")]


def test_reads_and_mentions_are_told_apart_and_only_on_request():
    claude("editor", "go", edit("src/a.py"), edit("docs/a.py"))
    claude("reader", "go", read("src/a.py"), day=1)
    claude("talker", "what does src/a.py do?", day=2)
    claude("vague", "data.py, docs/a.py, a.py and src/a.pyc", day=3)
    claude("stranger", "what does src/a.py do?", cwd="/other/api")
    assert counts(blame("src/a.py")) == {"editor": 1}
    entries = blame("src/a.py", with_reads=True).entries
    assert [(owner.session_id, event.action) for event, owner in entries] == [
        *(("talker", "mention"), ("reader", "read"), ("editor", "edit"))
    ]


def test_projects_that_share_a_name_are_never_mixed():
    claude("work", "go", edit("main.py"), edit("src/only.py"))
    claude("play", "go", edit("main.py"), cwd="/play/api")
    assert counts(blame("main.py", "/work/api")) == {"work": 1}
    assert counts(blame("../main.py", "/play/api/src")) == {"play": 1}
    assert counts(blame("play/api/main.py")) == {"play": 1}
    with pytest.raises(UsageError, match=r"2 files match.*\n  /play/api/main.py\n  /work/api/main.py"):
        blame("main.py")
    with pytest.raises(UnknownFile):
        blame("src/only.py", "/play/api")


def test_a_file_at_hand_is_not_taken_for_its_namesake(home):
    claude("s", "go", edit("main.py"))
    write("mine/main.py", "")
    with pytest.raises(UnknownFile):
        blame("main.py", home / "mine")


def test_a_file_is_found_through_a_link_and_by_a_windows_path(home):
    write("real/a.py", "")
    (home / "link").symlink_to("real")
    claude("linked", "go", edit("a.py"), cwd=str(home / "link"))
    claude("windows", "go", edit("src\\w.py"), cwd="c:\\code")
    assert counts(blame(home / "real/a.py")) == {"linked": 1}
    for typed in ("C:\\code\\src\\w.py", "src/w.py", "w.py"):
        assert counts(blame(typed)) == {"windows": 1}


def test_worktrees_are_one_project_even_once_removed(home):
    main, tree = repository(home)
    claude("main", "go", edit("src/a.py"), cwd=str(main))
    claude("tree", "go", edit("a.py"), cwd=f"{tree}/src")
    claude("nested", "go", edit("src/a.py"), cwd=f"{main}/.claude/worktrees/gone")
    everyone = {"main": 1, "tree": 1, "nested": 1}
    assert counts(blame("src/a.py", tree)) == counts(blame("a.py")) == everyone
    shutil.rmtree(tree)
    assert counts(blame("src/a.py", main)) == everyone
    assert [file.path for file in every_file(indexed())] == [f"{main}/src/a.py"]


def test_a_file_keeps_its_history_through_renames():
    claude("first", "go", edit("src/a.py"))
    patch = patched("go", "other.py", "+z\n*** Update File: src/a.py\n*** Move to: src/b.py\n-x\n+y", day=1)
    claude("shell", "go", ran("git mv src/b.py src/c.py && mv src lib", ""), day=2)
    claude("last", "go", edit("lib/c.py"), day=3)
    for typed in ("c.py", "b.py", "/work/api/src/a.py"):
        timeline = blame(typed)
        assert timeline.file.path == "/work/api/lib/c.py"
        assert counts(timeline) == {"last": 1, "shell": 0, patch: 1, "first": 1}


def test_a_new_file_under_an_old_name_is_another_file():
    claude("old", "go", edit("a.py"), ran("mv a.py b.py", ""))
    claude("new", "go", created("a.py", "x"), day=1)
    assert counts(blame("/work/api/b.py")) == {"old": 1}
    assert blame("/work/api/a.py").file.path == "/work/api/a.py"


def test_a_file_moved_away_and_back_has_each_edit_once():
    claude("s", "go", edit("a.py"), ran("mv a.py b.py", ""), edit("b.py"), ran("mv b.py a.py", ""))
    assert counts(blame("a.py")) == counts(blame("b.py")) == {"s": 2}


def test_a_folders_move_is_no_part_of_a_later_file():
    claude("mover", "go", ran("mv src lib", ""))
    claude("writer", "go", created("lib/a.py", "x"), day=1)
    assert counts(blame("a.py")) == {"writer": 1}
    with pytest.raises(UnknownFile):
        blame("/work/api/lib/never.py")


def test_a_move_is_read_from_the_whole_of_a_long_command():
    others = " ".join(f"module{number}.py" for number in range(200))
    claude("s", "go", edit("a.py"), ran(f"git mv a.py {others} lib/", ""))
    assert blame("a.py").file.path == "/work/api/lib/a.py"


def test_a_move_that_failed_is_no_rename():
    refused = ran("mv a.py c.py; ls", "mv: cannot move 'a.py'")
    claude("s", "go", edit("a.py"), ran("mv a.py b.py", "", failed=True), refused)
    assert blame("a.py").file.path == "/work/api/a.py"


@pytest.mark.parametrize(
    ("line", "moves"),
    [
        ("mkdir -p lib && git mv -f a.py 'b c.py' lib", ["/p/a.py /p/lib/a.py", "/p/b c.py /p/lib/b c.py"]),
        ("cd src\nmv a.py ../b.py", ["/p/src/a.py /p/b.py"]),
        ("# it's misnamed\nmv a.py b#1.py # for now\nls", ["/p/a.py /p/b#1.py"]),
        ("mv a.py lib", ["/p/a.py /p/lib/a.py"]),
        ("ls 2>/dev/null | wc -l; mv a.py b.py 2>&1", ["/p/a.py /p/b.py"]),
        *((line, []) for line in ("echo mv a b", "mv *.py lib/", "git mv -n a b", "cd $X && mv a b")),
        *((line, []) for line in ("true || mv a b", "cat <<E\nmv a b\nE", "mv 'a b", "mv a b || true")),
    ],
)
def test_only_plain_moves_are_read_from_a_command(line, moves):
    assert [" ".join(move) for move in moves_in(line, "/p")] == moves


def test_hidden_sessions_and_newly_masked_text_stay_out(monkeypatch):
    claude("s", "ask about plum-123", edit("a.py", "plum-123"), agent("plum-123 it is"))
    claude("private", "go", edit("b.py"), cwd="/work/private")
    library = indexed()
    configure('[redaction.patterns]\nfruit = "plum-[0-9]+"\n')
    monkeypatch.setenv("DEJA_EXCLUDE_PROJECTS", "private")
    library.refresh()
    freshen(library, wait=True)
    [story] = stories("a.py")
    assert "plum" not in repr(story) and story.diff == "-old\n+[redacted:fruit]"
    assert [file.path for file in every_file(library)] == ["/work/api/a.py"]
    with pytest.raises(UnknownFile):
        blame("b.py")


def test_the_picker_forgives_slips_and_prefers_names():
    files = [Listed(path, path, "") for path in ("jwks/notes.md", "src/auth/jwks.py", "src/orders/views.py")]
    for typed, expected in (("jwks", [1, 0]), ("veiws", [2]), ("sauj", [1]), ("auth py", [1]), ("zzz", [])):
        assert matching(files, typed) == [files[place] for place in expected], typed


def test_recovered_text_says_what_it_lacks(tmp_path):
    claude("s", "go", created("a.py", "one\n\n+two\n"), edit("a.py", f"x\n{token(1)}", "x\ny"))
    library = indexed()
    part, whole = (recovery.text_of(library, event) for event, _ in blame("a.py").entries)
    assert whole == ("one\n\n+two\n", [])
    assert part.text == "x\n[redacted:github-token]\n"
    assert "only a part" in part.caveats[0] and "1 redaction" in part.caveats[1]
    path = recovery.save(whole.text, str(tmp_path / "a.py"))
    with pytest.raises(UsageError, match="exists"):
        recovery.save(part.text, path)
    assert Path(path).read_text() == whole.text


def test_the_command_gives_sessions_newest_first_up_to_a_cap():
    for day in range(11):
        claude(f"s{day}", f"ask {day}", read("a.py"), edit("a.py"), agent(f"done {day}"), day=day)
    answer = dejatui_json("blame", "a.py")
    assert (answer["path"], answer["total"], len(answer["sessions"])) == ("/work/api/a.py", 11, 10)
    newest = answer["sessions"][0]
    assert [newest[key] for key in ("session_id", "edits", "reads", "conclusion")] == ["s10", 1, 1, "done 10"]
    [event] = newest["events"]
    assert [event[key] for key in ("kind", "message", "diff")] == ["edit", 3, "-old\n+new"]
    assert "asked: ask 0" in dejatui("blame", "a.py", "--all").stdout


def test_the_command_gives_lines_their_sessions(home, monkeypatch):
    claude("s", "go", created("a.py", "def greet(name):\n    return name\n"), cwd=str(home))
    write("a.py", "def greet(name):\n    return name\nby_hand = True\n")
    monkeypatch.chdir(home)
    answer = dejatui_json("blame", "a.py", "--lines", "2:3")
    assert [(one["line"], one["session"], one["message"]) for one in answer["lines"]] == [
        *((2, answer["sessions"][0]["id"], 1), (3, None, None))
    ]
    past = dejatui("blame", "a.py", "--lines", "2:9")
    assert (past.returncode, past.stderr) == (1, "dejatui: Line 9 is past the end: the file has 3 lines.\n")


def test_the_command_names_the_session_behind_a_commit(home, monkeypatch):
    monkeypatch.chdir(home)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    output = subprocess.check_output([*git, "commit", "--allow-empty", "-m", "Start"], text=True)
    claude("s", "go", ran("git commit -m Start", output), cwd=str(home))
    answer = dejatui_json("blame", "--commit", "HEAD")
    assert (answer["evidence"], answer["sessions"][0]["session_id"], answer["message"]) == ("output", "s", 1)


def test_an_unknown_path_says_so_and_suggests_near_ones():
    claude("s", "go", edit("src/tokens.py"), edit("README.md"))
    done = dejatui("blame", "tokns.py")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == "No session edited or read tokns.py.\nDid you mean:\n  /work/api/src/tokens.py\n"
    assert "Did you mean /work/api/src/tokens.py?" in dejatui("blame", "tokns.py", "--lines", "1").stderr


def test_blame_loads_no_heavy_library():
    claude("s", "go", edit("a.py"))
    indexed()
    loaded = dejatui("blame", "a.py", python=("-X", "importtime")).stderr.split()
    assert not {"orjson", "rich", "re2", "rapidfuzz", "dataclasses"} & set(loaded)


def test_a_go_ahead_comes_with_the_request_before_it():
    talk = [
        agent("With a lock?"),
        "yes",
        agent("Now?"),
        "ok do it",
        edit("a.py"),
        "rename x",
        edit("a.py", "y"),
    ]
    claude("one", "add a cache", *talk)
    claude("two", "continue", edit("b.py"))
    assert {one.prompt for one in stories("a.py")} == {"ok do it (after: add a cache)", "rename x"}
    assert [one.prompt for one in stories("b.py")] == ["continue"]
