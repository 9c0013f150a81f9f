import hashlib
import time

import pytest

from dejatui.demo.home import demo_home
from dejatui.forget.plan import forget
from dejatui.forget.selectors import by_query
from dejatui.model import Tokens
from dejatui.search.query import parse
from dejatui.sources import aider
from dejatui.sources.aider import launches
from tests import reading
from tests.history import append, dejatui, found, indexed, write
from tests.stores import write_jsonl

HEADER = "\n# aider chat started at 2026-03-02 10:15:00\n\n"
BLOCK = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE"


@pytest.fixture
def history(home):
    return home / aider.HISTORY


@pytest.fixture
def launch(history):
    def read(text):
        history.write_bytes((HEADER + text).encode())
        [result] = reading.read_all(aider.READER, history)
        return result

    return read


def test_launches_have_dejas_ids_and_only_the_growing_one_changes(history):
    history.write_text(f"#### trimmed  \n{HEADER}#### one  \n{HEADER}#### two  \n")
    prefix = "aider-" + hashlib.sha1(bytes(history)).hexdigest()[:12]
    assert [(one.facts.deja_id, one.said) for one in reading.read_all(aider.READER, history)] == [
        (f"{prefix}-{n}", [("user", text)]) for n, text in enumerate(["trimmed", "one", "two"])
    ]
    before = launches.members(str(history))
    history.write_text(history.read_text() + "\nDone.\n")
    after = launches.members(str(history))
    assert [old.stamp == new.stamp for old, new in zip(before, after, strict=True)] == [True, True, False]


def test_the_header_is_in_local_time(launch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-2")
        time.tzset()
        started = launch("#### hi  \n").messages[0].time
    time.tzset()
    assert started == 1_772_439_300_000


def test_history_is_found_where_another_agent_worked(home):
    folder = home / "deep/in/a/tree"
    folder.mkdir(parents=True)
    (folder / aider.HISTORY).write_text(HEADER + "#### quince  \n")
    record = {"type": "user", "cwd": str(folder), "message": {"content": "hello"}}
    write_jsonl(home / ".claude/projects/p/s.jsonl", [record])
    assert [one[:6] for one in found("quince")] == ["aider-"]


def test_a_report_of_failures_that_is_one_notice_judges_each_block(launch):
    other = BLOCK.replace("old", "stale")
    report = (
        "# 1 SEARCH/REPLACE block failed to match!\n\n## SearchReplaceNoExactMatch: This SEARCH block failed"
        f" to exactly match lines in b.py\n{other}\n\nThe SEARCH section must exactly match a block\n\n"
        "# The other 1 SEARCH/REPLACE block were applied successfully.\nDon't re-send them."
    )
    reply = f"a.py\n```\n{BLOCK}\n```\n\nb.py\n```\n{other}\n```"
    messages = launch(f"#### go  \n\n{reply}\n\n> Tokens: 1 sent, 1 received.  \n> {report}  \n").messages
    outcomes = {messages[one.answers].files[0].path[-4:]: one.ok for one in messages if one.role == "output"}
    assert outcomes == {"a.py": True, "b.py": False}


def test_history_is_found_from_inside_its_repository_and_then_from_anywhere(home, monkeypatch):
    path = write(f"code/shop/{aider.HISTORY}", HEADER + "#### quince  \n")
    for folder in ("src", "vendored/.git"):
        (path.parent / folder).mkdir(parents=True)
    monkeypatch.chdir(path.parent / "vendored")
    assert not indexed().catalog.stored()
    monkeypatch.chdir(path.parent / "src")
    assert [one.title for one in indexed().catalog.stored()] == ["quince"]
    monkeypatch.chdir(home)
    append(path, f"{HEADER}#### medlar  \n")
    stored = sorted((one.title, one.archived) for one in indexed().catalog.stored())
    assert stored == [("medlar", False), ("quince", False)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_models_headings_quotes_and_open_fences_stay_in_its_reply(launch, newline):
    reply = "#### Plan\n\n> a quotation\n\n```python\nunclosed"
    said = launch(f"#### one  \n#### two  \n\n{reply}\n\n#### next  \n".replace("\n", newline)).said
    assert said == [("user", "one\ntwo"), ("assistant", reply), ("user", "next")]


def test_a_history_with_trimmed_line_ends_keeps_its_voices(launch):
    said = launch("> Aider v1\n\n#### ask\n\n```\n> prompt\n```\n").said
    assert said == [("system", "Aider v1"), ("user", "ask"), ("assistant", "```\n> prompt\n```")]


def test_commands_and_injected_requests_are_not_prompts(launch):
    text = "#### /drop a.py  \n\n#### <blank>  \n\n#### # Fix any errors below, if possible.  \n"
    said = launch(text + "\n#### /ask why  \n\n####  why  \n\n#### !ls  \n> a\n\nb  \n\nSo.\n").said
    assert said == [
        ("tool", "/drop a.py"),
        ("system", "# Fix any errors below, if possible."),
        ("user", "why"),
        ("command", "ls"),
        ("output", "a\n\nb"),
        ("assistant", "So."),
    ]


@pytest.mark.parametrize(
    ("written", "diff"),
    [
        (f"src/a.py\n```python\n{BLOCK}\n```", "-old\n+new"),
        (f"```python\nsrc/a.py\n{BLOCK}\n```", "-old\n+new"),
        (f"**a.py**\n<source>\n{BLOCK}\n</source>", "-old\n+new"),
        ("src/a.py\n````\n```\nnew\n````", "+```\n+new"),
        ("```diff\n--- src/a.py\n+++ src/a.py\n@@ ... @@\n-old\n+new\n```", "@@ ... @@\n-old\n+new"),
    ],
)
def test_each_edit_format_gives_a_diff_and_leaves_the_reply(launch, home, written, diff):
    said = launch(f"#### go  \n\nHere:\n\n{written}\n\n> Applied edit to src/a.py  \n").said
    assert said[1:-1] == [("assistant", "Here:"), ("edit", f"*** {home}/src/a.py\n{diff}")]


def test_one_failed_block_does_not_fail_the_others(launch, home):
    notices = (
        f"## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in a.py\n{BLOCK}\n"
        "# The other 1 SEARCH/REPLACE block were applied successfully."
    )
    quoted = "".join(f"> {line}  \n" for line in notices.split("\n"))
    result = launch(f"#### go  \n\na.py\n```\n{BLOCK}\n```\nb.py\n```\n{BLOCK}\n```\n\n{quoted}")
    assert [event.path for event in reading.successful_edits(result.messages)] == [f"{home}/b.py"]


@pytest.mark.parametrize("notice", ["Did not apply edit to a.py (--dry-run)", "^C again to exit"])
def test_an_edit_that_was_not_applied_is_searchable_but_changes_nothing(launch, notice):
    messages = launch(f"#### go  \n\na.py\n```\n{BLOCK}\n```\n\n> {notice}  \n").messages
    assert not reading.successful_edits(messages)
    assert sum("new" in message.text for message in messages) == 1


def test_rounded_tokens_are_summed_without_the_cache(launch):
    tokens = "> Tokens: 2.4k sent, 1k cache hit, 1,200 received.\nCost: $0.01 message.  \n"
    result = launch(f"> Model: m with whole edit format  \n\n#### go  \n\nOk.\n\n{tokens}")
    assert result.facts.usage == {"m": Tokens(1400, 1200, 1000)}
    assert result.said[-1] == ("assistant", "Ok.")


def test_utf16_is_refused_by_name(history):
    history.write_text(HEADER, encoding="utf-16")
    with pytest.raises(OSError, match="UTF-16"):
        reading.read_all(aider.READER, history)


def test_a_forgotten_launch_stays_the_same_one_when_the_file_is_trimmed(home):
    launches = [
        f"# aider chat started at 2026-01-0{day} 10:00:00\n\n#### prompt{day}x\n\n" for day in (1, 2, 3)
    ]
    path = home / ".aider.chat.history.md"
    path.write_text("".join(launches))
    dejatui("forget", "--query", "prompt2x", "--yes")
    path.write_text("".join(launches[1:]))
    assert [len(found(f"prompt{day}x", "exact")) for day in (1, 2, 3)] == [1, 0, 1]


def test_dejas_tombstone_names_a_launch_by_its_ordinal(home):
    path = home / ".aider.chat.history.md"
    path.write_text("# aider chat started at 2026-01-01 10:00:00\n\n#### quince\n")
    assert found("quince")
    key = f"aider-{hashlib.sha1(bytes(path)).hexdigest()[:12]}-1"
    write(".config/deja/tombstones", f"aider:{key}\n")
    assert found("quince") == []
    assert "1 of 1 session came back" in dejatui("unforget", key, "--yes").stderr


def test_a_launch_is_the_same_session_after_its_folder_is_renamed(home, monkeypatch):
    monkeypatch.setenv("DEJA_AIDER_ROOTS", str(home / "code"))
    write(f"code/old/{aider.HISTORY}", f"{HEADER}#### private  \n{HEADER}#### kept  \n")
    library = indexed()
    forget(library, by_query(library, parse("private")).entries)
    [before] = indexed().catalog.stored()
    (home / "code/old").rename(home / "code/new")
    assert [(one.id, one.project) for one in indexed().catalog.stored()] == [(before.id, "new")]


def test_a_launch_that_was_seen_before_its_first_prompt_is_one_session():
    path = write(aider.HISTORY, HEADER + "> Aider v1  \n")
    indexed()
    append(path, "\n#### quince  \n")
    assert [one.title for one in indexed().catalog.stored()] == ["quince"]


def test_a_reply_that_is_trimmed_from_the_top_of_the_file_stays():
    write(aider.HISTORY, "the end of a quince\n")
    indexed()
    write(aider.HISTORY, "medlar\n")
    assert len(found("quince")) == 1


def test_a_history_that_is_listed_through_a_link_is_read_once_from_inside(home, monkeypatch):
    write(f"real/shop/{aider.HISTORY}", HEADER + "#### quince  \n")
    (home / "link").symlink_to(home / "real")
    write("../dejatui/config.toml", '[roots]\naider = ["~/link"]\n')
    indexed()
    monkeypatch.chdir(home / "link/shop")
    assert len(found("quince")) == 1


def test_the_demo_shows_no_history_of_the_folder_that_it_is_run_in(monkeypatch):
    monkeypatch.chdir(write(f"shop/{aider.HISTORY}", HEADER + "#### quince  \n").parent)
    with demo_home():
        assert found("agent:aider") == []
