import os

from dejatui.blame.lines import blame_lines
from dejatui.blame.timeline import file_at
from dejatui.demo.home import demo_home
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from tests.conftest import RELOCATING
from tests.tui.user import index


def test_the_demo_shows_both_agents_masked_secrets_and_a_subagent():
    with demo_home():
        assert index().notes == ()
        catalog = Library().catalog
        sessions = catalog.recent(Scope())
        assert len(sessions) == 12
        assert {session.harness for session in sessions} == {"claude", "codex"}
        assert sum(session.secrets for session in sessions) == 2
        assert sum(len(catalog.subagents(session)) for session in sessions) == 1


def test_every_file_of_the_demo_has_lines_to_blame():
    with demo_home() as home:
        index()
        library = Library()
        authors = {
            path.name: {
                line.session.title
                for line in blame_lines(library, file_at(library, str(path)))
                if line.session
            }
            for path in (home / "code").rglob("*")
            if path.is_file()
        }
    assert len(authors) == 10 and all(authors.values())
    assert authors["jwks.py"] == {"Add a JWKS cache", "Login fails after refresh token rotation"}


def test_the_demo_sees_no_real_history_and_leaves_nothing_behind(small_history, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(small_history.home / ".claude"))
    monkeypatch.setenv("DEJA_CODEX_ROOT", str(small_history.home / ".codex"))
    environment, files = dict(os.environ), set(tmp_path.rglob("*"))
    with demo_home() as folder:
        index()
        assert all(session.path.startswith(str(folder)) for session in Library().catalog.recent(Scope()))
    assert not folder.exists()
    assert (dict(os.environ), set(tmp_path.rglob("*"))) == (environment, files)


def test_the_demo_keeps_no_variable_that_could_move_a_store(monkeypatch):
    moving = {f"{start}HOME" for start in RELOCATING} | {"A_PLUGINS_STORE"}
    for name in moving:
        monkeypatch.setenv(name, "/elsewhere")
    monkeypatch.setenv("TERM", "screen")
    with demo_home():
        assert (moving & set(os.environ), os.environ["TERM"]) == (set(), "screen")
