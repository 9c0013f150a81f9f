import os
from pathlib import Path

import pytest

from benchmarks.indexing import secrets_kept
from dejatui.cli import arguments, leaking
from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.index import rules
from dejatui.index.clean import mask_for_export
from dejatui.index.library import Library
from dejatui.index.queries import originals
from dejatui.index.updates.freshen import PENDING_NOTE, UNMASKED_NOTE, freshen
from dejatui.leaks.diff import redaction_diff, reveal
from dejatui.leaks.listing import leaks
from dejatui.settings import load_settings
from tests.history import call, claude, dejatui, dejatui_json, found, hits, indexed, ran, texts

PASSWORD = "tulip" + "4x2qz"
URL = f"DATABASE_URL=postgres://app:{PASSWORD}@db/app"
BADGE = "acme-" + "91827364zq"
PATTERN = "[redaction.patterns]\nbadge = 'acme-[0-9a-z]{10}'\n"


def configure(text):
    path = Path(folders().settings, "config.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def is_kept(value):
    return bool(secrets_kept(Path(os.environ["DEJATUI_HOME"]), [value]))


def test_each_secret_is_listed_once_with_its_sessions_and_can_be_marked():
    claude("first", ran("env", f"HOME=/x\n{URL}\nTERM=y"), day=0)
    claude("second", URL, URL, day=3)
    [leak] = dejatui_json("leaks")["leaks"]
    assert leak["sessions"] == [indexed().catalog.find(name).id for name in ("second", "first")]
    assert (leak["first_seen"][:10], leak["last_seen"][:10], leak["state"]) == (
        "2026-03-10",
        "2026-03-13",
        "open",
    )
    assert leak["context"] == "DATABASE_URL=postgres://app:[redacted:url-password]@db/app"
    assert dejatui_json("leaks", "--rotated", leak["fingerprint"][:4])["leaks"][0]["state"] == "rotated"
    assert len(found("has:secret")) == 2
    dejatui("leaks", "--not-a-secret", leak["fingerprint"])
    assert [one.state for one in leaks(indexed(rebuild=True))] == ["not-a-secret"]
    assert (found("has:secret"), is_kept(PASSWORD)) == ([], False)


def test_the_diff_covers_values_until_one_is_asked_for_and_knows_when_the_source_is_gone():
    path = claude("one", ran("env", URL))
    claude("two", URL)
    library = indexed()
    session = library.catalog.find("one")
    diff = redaction_diff(library, session)
    [hunk] = diff.hunks
    assert (hunk.role, hunk.context.after, [one.session_id for one in hunk.others]) == (
        "output",
        "@db/app",
        ["two"],
    )
    assert (PASSWORD in repr(diff), diff.source_label) == (False, "the agent's own file still holds it")
    assert (reveal(library, session, hunk), is_kept(PASSWORD)) == (PASSWORD, False)
    path.unlink()
    assert (redaction_diff(library, session).has_source, reveal(library, session, hunk)) == (False, None)


def test_the_diff_reads_the_source_only_once_that_has_changed(monkeypatch):
    path = claude("one", URL)
    library = indexed()
    session = library.catalog.find("one")
    with monkeypatch.context() as patch:
        patch.delattr(originals, "batches_of")
        assert [hunk.in_source for hunk in redaction_diff(library, session).hunks] == [True]
    path.write_text(path.read_text().replace(PASSWORD, "$PASSWORD"))
    assert redaction_diff(library, session).source_label == "the agent's own file holds none"
    assert redaction_diff(indexed(), session).source_label == "the agent's own file holds none"


@pytest.fixture
def only_copy():
    write = call("w", "Write", file_path=f"/tmp/{BADGE}", content="x")
    path = claude("one", f"use {BADGE} with {URL}", ran(f"login {BADGE}", "ok"), write)
    indexed()
    path.unlink()
    return indexed()


def test_a_new_pattern_masks_on_display_at_once_and_leaves_the_only_copy_whole(only_copy):
    configure(PATTERN)
    shown = [
        texts(only_copy, "one"),
        only_copy.catalog.find("one"),
        [hit[:6] for hit in hits("login acm 9182736", only_copy)],
    ]
    assert ("91827364" in repr(shown), found(BADGE, "exact")) == (False, [])
    assert freshen(only_copy).notes == (PENDING_NOTE,)
    configure("")
    assert texts(indexed(), "one")[1] == f"login {BADGE}"


def test_a_pattern_rewrites_stored_text_after_its_preview(only_copy):
    configure(PATTERN)
    preview = dejatui("leaks", "--apply", "--dry-run").stdout
    assert "badge: 3 values (45 characters) in 1 session" in preview
    assert "only copy, cannot be undone" in preview
    assert (dejatui("leaks", "--apply").returncode, is_kept("91827364zq")) == (2, True)
    assert dejatui("leaks", "--apply", "--yes").returncode == 0
    library = indexed()
    assert (is_kept("91827364zq"), library.veil, found("login")) == (False, None, ["one"])
    contexts = {leak.kind: leak.context.before[-8:] for leak in leaks(library)}
    assert contexts == {"badge": "use ", "url-password": "s://app:"}


def test_a_pattern_that_is_changed_while_its_preview_waits_rewrites_nothing(only_copy, monkeypatch):
    configure(PATTERN)
    monkeypatch.setattr(leaking, "updated_library", lambda wait: (only_copy, None))
    monkeypatch.setattr(leaking, "confirm", lambda *_: configure("[redaction.patterns]\nwide = 'log.*'\n"))
    with pytest.raises(DejatuiError, match="changed since the preview"):
        leaking.run_leaks(arguments.parse(["leaks", "--apply"]))
    configure("")
    assert texts(indexed(), "one")[1] == f"login {BADGE}"


def test_a_pattern_applies_to_what_is_read_from_then_on_and_can_be_taken_back():
    configure("[redaction.patterns]\nbadge = 'id (acme-\\w+)'")
    claude("one", f"id {BADGE}")
    assert (texts(indexed(), "one"), is_kept("91827364zq")) == (["id [redacted:badge]"], False)
    configure("")
    assert (texts(indexed(), "one"), indexed().catalog.find("one").withdrawn) == ([f"id {BADGE}"], 0)


def test_an_allowed_value_comes_back_and_goes_again():
    claude("one", URL)
    indexed()
    configure(f"[redaction]\nallow = ['{PASSWORD}']")
    assert texts(indexed(), "one") == [URL]
    configure("")
    assert (found("has:secret"), is_kept(PASSWORD)) == (["one"], False)


def test_redaction_can_be_turned_off_visibly_but_not_for_exports():
    configure("redact = false")
    path = claude("one", URL)
    library = indexed()
    assert (texts(library, "one"), freshen(library).notes) == ([URL], (UNMASKED_NOTE,))
    assert PASSWORD not in mask_for_export(folders())(URL)
    path.unlink()
    configure("redact = true")
    assert PASSWORD not in texts(library, "one")[0]
    assert (found("has:secret"), is_kept(PASSWORD)) == (["one"], False)


def test_better_built_in_rules_reach_text_whose_source_is_gone(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("dejatui.text.redact._rules_cued_in", lambda _: None)
        path = claude("one", URL)
        indexed()
        path.unlink()
        assert (found("is:archived"), is_kept(PASSWORD)) == (["one"], True)
    monkeypatch.setattr(rules, "RULES_VERSION", rules.RULES_VERSION + 1)
    assert PASSWORD not in texts(Library(), "one")[0]
    assert (found("has:secret"), is_kept(PASSWORD)) == (["one"], False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("redact = true\nmouse = yes\n", "line 2: this is not TOML"),
        ("\n\nredact = 'no'", "line 3: redact must be true or false"),
        ("# redcat\nredcat = false", "line 2: 'redcat' is not a setting"),
        ("[redaction]\nredact = false", "line 2: 'redaction.redact' is not a setting"),
        ("[redaction.patterns]\na = 'x+'\nb = 'hush('", "line 3: the pattern b is not a regular expression"),
        ("[redaction.patterns]\nany = '.*'", "line 2: the pattern any matches empty text"),
        ("redact = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_config_names_its_line_quotes_no_value_and_is_left_alone(text, message):
    claude("one", "hello")
    path = configure(text)
    before = path.read_bytes()
    done = dejatui("hello")
    assert (done.returncode, message in done.stderr, "hush" in done.stderr) == (1, True, False), done.stderr
    assert path.read_bytes() == before


def test_a_config_saved_on_windows_reads_the_same():
    configure(b"\xef\xbb\xbfmouse = true\r\n[keys]\r\nsearch.open = 'ctrl+j'\r\n")
    settings = load_settings(folders())
    assert (settings.mouse, settings.keys) == (True, {"search.open": "ctrl+j"})
    configure("keys = 3")
    with pytest.raises(DejatuiError, match="keys must be a table"):
        load_settings(folders())
