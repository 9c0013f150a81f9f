import os
import subprocess
from datetime import timedelta

import pytest

from dejatui.blame.commits import blame_commit
from dejatui.errors import DejatuiError, UsageError
from tests.history import START, call, claude, dejatui, dejatui_json, indexed, ran, result, write

CODE = "def load():\n    return read()\n\n\ndef save():\n    write()\n"


def git(folder, *arguments, day=5):
    date = (START + timedelta(day)).isoformat()
    environment = os.environ | {
        "GIT_AUTHOR_DATE": date,
        "GIT_COMMITTER_DATE": date,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    command = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(home.parent))
    git(home, "init", "api")
    return home / "api"


def commit(repository, content, subject="Add storage"):
    """What git printed."""
    write("api/store.py", content)
    git(repository, "add", ".")
    return git(repository, "commit", "-m", subject)


def wrote(name, repository, content, day=0):
    edit = call("w", "Write", file_path=str(repository / "store.py"), content=content)
    claude(name, "go", edit, result("w", "ok"), cwd=str(repository), day=day)


def origin(repository, revision="HEAD"):
    found = blame_commit(indexed(), revision, str(repository))
    return found.evidence, found.session and found.session.session_id


def test_the_session_that_ran_git_commit_comes_before_the_one_that_edited(repository):
    output = commit(repository, CODE)
    wrote("editor", repository, CODE)
    claude("committer", "go", ran('git add . && git -C "a b" commit -m "Add storage"', output), day=1)
    sha = git(repository, "rev-parse", "HEAD").strip()
    assert origin(repository, sha) == origin(repository, sha[:5]) == ("output", "committer")
    assert blame_commit(indexed(), sha, str(repository)).call[1] == 1


def test_a_mention_of_a_commit_is_no_evidence(repository):
    output, log = commit(repository, CODE), git(repository, "log", "--oneline")
    claude("log", "go", ran("git log --oneline", log), day=5)
    claude("quoted", output, ran("grep -r 'git commit' logs", output), day=6)
    claude("later", "go", ran("git commit -m 'Add storage'; git log --oneline", log), day=6)
    claude("namesake", "go", ran("git commit -m Other", output.replace("Add storage", "Other")))
    assert origin(repository) == ("unknown", None)


def test_a_quiet_commit_counts_when_its_hash_was_printed_at_that_moment(repository):
    commit(repository, CODE)
    log = git(repository, "log", "--oneline")
    claude("quiet", "go", ran("git commit -qm 'Add storage' && git log --oneline", log), day=5)
    assert origin(repository) == ("output", "quiet")


def test_edits_count_for_the_lines_that_the_commit_added(repository):
    commit(repository, CODE)
    commit(repository, CODE + "    flush()\n", "Flush")
    wrote("first", repository, CODE)
    wrote("second", repository, CODE + "    flush()\n", day=1)
    assert origin(repository) == ("edits", "second")
    assert origin(repository, "HEAD~") == ("edits", "first")
    assert "4 of its 4 added lines" in blame_commit(indexed(), "HEAD~", str(repository)).reason


@pytest.mark.parametrize(("content", "day"), [(CODE, 6), ("def load():\n    return read()\n", 0)])
def test_edits_made_later_or_to_only_half_of_it_leave_it_unknown(repository, content, day):
    commit(repository, CODE)
    wrote("s", repository, content, day)
    assert origin(repository) == ("unknown", None)


def test_only_the_added_lines_of_text_files_count_in_a_commit_of_many_kinds(repository):
    write("api/old name.py", "moved = unchanged()\n")
    (repository / "store.py").symlink_to("elsewhere")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Start")
    git(repository, "mv", "old name.py", "new\tname.py")
    (repository / "store.py").unlink()
    (repository / "link").symlink_to("store.py")
    write("api/logo.bin", "\0\0")
    write("api/é.py", "by = hand()")
    commit(repository, CODE)
    wrote("editor", repository, CODE)
    assert "4 of its 5 added lines" in blame_commit(indexed(), "HEAD", str(repository)).reason
    git(repository, "commit", "--allow-empty", "-m", "Nothing")
    assert origin(repository) == ("unknown", None)


def test_a_secret_in_the_subject_is_masked(repository):
    output = commit(repository, CODE, "Use ghp_" + "a1B2c3" * 6)
    claude("s", "go", ran("git commit", output))
    found = blame_commit(indexed(), "HEAD", str(repository))
    assert (found.subject, found.evidence) == ("Use [redacted:github-token]", "output")


@pytest.mark.parametrize("revision", ["0" * 40, "abcdef1", "HEAD:store.py", "HEAD..HEAD", "a b"])
def test_what_names_no_commit_is_an_error(repository, revision):
    commit(repository, CODE)
    with pytest.raises(DejatuiError, match="does not name exactly one commit"):
        origin(repository, revision)


@pytest.mark.parametrize("revision", ["--all", "-1", "", "^HEAD", "a\nb"])
def test_what_looks_like_an_option_never_reaches_git(repository, revision):
    with pytest.raises(UsageError):
        origin(repository, revision)


def test_outside_a_repository_or_without_git_it_says_so(repository, monkeypatch):
    with pytest.raises(DejatuiError, match="inside a git repository"):
        origin(repository.parent)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DejatuiError, match="needs git"):
        origin(repository)


def test_the_command_names_its_evidence_from_anywhere_in_the_repository(repository, monkeypatch):
    claude("committer", "go", ran("git commit", commit(repository, CODE)))
    commit(repository, CODE + "    flush()\n", "Flush")
    wrote("first", repository, CODE)
    wrote("editor", repository, CODE + "    flush()\n", day=1)
    monkeypatch.chdir(write("api/docs/notes.md", "").parent)
    answer = dejatui_json("blame", "--commit", "HEAD~")
    assert (answer["evidence"], answer["sessions"][0]["session_id"]) == ("output", "committer")
    assert "edits wrote 1 of its 1 added line." in dejatui("blame", "--commit", "HEAD").stdout


@pytest.mark.parametrize(
    ("folder", "arguments", "code", "complaint"),
    [
        (".", ["HEAD"], 1, "inside a git repository"),
        ("api", ["abcdef1", "--json"], 1, "abcdef1 does not name exactly one commit"),
        ("api", [""], 2, "takes a commit's hash"),
        ("api", ["HEAD", "store.py"], 2, "takes no PATH"),
    ],
)
def test_the_command_refuses_in_one_line(repository, monkeypatch, folder, arguments, code, complaint):
    commit(repository, CODE)
    monkeypatch.chdir(repository.parent / folder)
    done = dejatui("blame", "--commit", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1)
    assert complaint in done.stderr


def test_lines_that_look_like_a_patch_are_counted_rightly(repository):
    write("api/copy.txt", "index 12..34\n")
    content = "index ab..cd\n@@ -1 +1,90 @@ name\nlast words\n"
    commit(repository, content)
    wrote("s", repository, content)
    assert "wrote 3 of its 4 added" in blame_commit(indexed(), "HEAD", str(repository)).reason
