import os
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from dejatui import export as exporting
from dejatui.export import WARNING, export, markdown
from tests.history import agent, call, claude, dejatui, indexed, result
from tests.tui.user import configure

TOKEN = "ghp_" + "aB3x9Kq7Z" * 4


def stored(*records):
    claude("s1", *records)
    library = indexed()
    return library, library.catalog.find("s1")


def test_each_call_is_followed_by_its_own_result():
    calls = call("a", "Bash", command="make one"), call("b", "Bash", command="make two")
    text = "".join(markdown(*stored("go", *calls, result("b", "second", True), result("a", "first"))))
    assert sorted(["make one", "first", "make two", "second"], key=text.index) == [
        *("make one", "first", "make two", "second")
    ]
    assert text.count("second") == 1
    assert "**Command** (failed)" in text
    assert WARNING in text


@pytest.mark.parametrize(
    "recorded", ["```\nopen", "````\n```\n~~~", "<!-- open", "a <img src=x>", "![a](http://example.com/a)"]
)
def test_recorded_text_cannot_swallow_the_rest_or_bring_html(recorded):
    records = (
        recorded + " ?",
        agent(recorded),
        call("a", "Bash", command=recorded),
        result("a", recorded),
        "end",
    )
    page = MarkdownIt().render("".join(markdown(*stored(*records))))
    assert page.count("<h2>User") == 2
    assert "<img" not in page
    assert "<!--" not in page


def test_an_ordinary_reply_stays_markdown():
    reply = "Use `Vec<u8>`:\n\n```rust\nlet a: Vec<u8>;\n```"
    assert "".join(markdown(*stored("go", agent(reply)))).endswith(f"\n\n{reply}\n")


def test_the_file_is_private_safely_named_and_never_replaces_another(tmp_path):
    library, session = stored("../../etc; rm -rf $HOME " + "語" * 90)
    first = Path(export(library, session, str(tmp_path)))
    first.write_text("mine")
    second = Path(export(library, session, str(tmp_path)))
    assert first.parent == tmp_path
    assert first.name.startswith(f"dejatui-{session.id}-etc-rm-rf-home-語")
    assert (first.read_text(), second.name) == ("mine", f"{first.stem}-2.md")
    assert second.stat().st_mode & 0o777 == 0o600


def test_a_failed_export_leaves_no_file(home, monkeypatch):
    def fail(*_):
        yield "half"
        raise OSError

    library, session = stored("go")
    monkeypatch.setattr(exporting, "markdown", fail)
    with pytest.raises(OSError):
        export(library, session, str(home))
    assert os.listdir(home) == [".claude"]


def test_secrets_are_masked_in_text_and_name_even_with_redaction_off(tmp_path):
    configure("redact = false")
    records = TOKEN, agent(TOKEN), call("a", "Bash", command=f"echo {TOKEN}"), result("a", TOKEN)
    path = Path(export(*stored(*records), str(tmp_path)))
    assert "ab3x9" not in (path.name + path.read_text()).lower()


def test_the_command_prints_a_range_as_markdown():
    claude("s1", "go", agent("one"), agent("two"))
    printed = dejatui("show", "s1", "--markdown", "--offset", "2").stdout
    assert printed.startswith("# go\n")
    assert printed.endswith("\n\ntwo\n")
    assert "\none\n" not in printed
