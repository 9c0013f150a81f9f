"""What must hold for every reader, on each generation of its store."""

import json
import random
import shutil
from contextlib import suppress

import pytest

from dejatui.model import CALL_ROLES, Tokens
from dejatui.sources.registry import readers
from tests import reading
from tests.history import found, hits, indexed
from tests.stores import EXIT_CODE, FEATURES, MODEL, TITLE, TOKENS, _damage, every_store, script

STORES = every_store()
DAMAGES = {_damage.mistype: 60, _damage.garble: 8, _damage.truncate: 8, _damage.empty: 1}
"""And how many times each is tried on the files of a store."""


@pytest.fixture(params=STORES, ids=lambda store: f"{store.harness}-{store.generation}")
def store(request, home, monkeypatch):
    for name, value in request.param.environment:
        monkeypatch.setenv(name, value.replace("~", str(home)))
    return request.param


def snapshot(home):
    return {path: path.read_bytes() if path.is_file() else None for path in sorted(home.rglob("*"))}


def files_of(home):
    return {path: content for path, content in snapshot(home).items() if content is not None}


def test_each_reader_has_a_store():
    assert set(readers()) == {store.harness for store in STORES}
    assert {feature for store in STORES for feature in store.lacks} <= set(FEATURES)


def test_the_script_is_read_rightly_and_the_store_is_left_alone(store, home):
    turns, has = script(home, 2), set(FEATURES).difference(store.lacks)
    store.write(home, turns)
    before = snapshot(home)
    library = indexed()
    assert snapshot(home) == before
    assert library.db.execute("SELECT count(*) FROM sessions").fetchone() == (1,)
    [(session, messages)] = reading.stored_sessions(library, store.harness)
    assert found(f'"{turns[1].reply}"', library=library) == [session.session_id]
    assert_facts(session, store, turns, has)
    assert_speech(messages, turns, has)
    assert_calls(messages, turns, has)
    if "tokens" in has:
        kept = (True, True, "cache reads" in has, "cache writes" in has)
        spent = Tokens(*(count * len(turns) * keep for count, keep in zip(TOKENS, kept, strict=True)))
        assert library.catalog.tokens(session) == {MODEL if "model" in has else "unknown": spent}
    resume = readers()[store.harness].resume
    assert ((resume and resume(session.session_id, session.path)) or None) == store.resume


def assert_facts(session, store, turns, has):
    assert not session.subagent and not session.archived
    assert session.title == (TITLE if "title" in has else turns[0].prompt)
    assert "id" not in has or session.session_id == store.session_id
    assert "folder" not in has or session.cwd == turns[0].folder
    assert "model" not in has or session.model == MODEL
    assert "times" not in has or session.started == turns[0].time
    assert not {"times", "message times"} <= has or session.updated == turns[-1].time


def assert_speech(messages, turns, has):
    spoken = [m for m in messages if m.role in ("user", "thinking", "assistant")]
    expected = [
        (role, text, turn.time)
        for turn in turns
        for role, text in (("user", turn.prompt), ("thinking", turn.thinking), ("assistant", turn.reply))
        if role != "thinking" or "thinking" in has
    ]
    assert [(m.role, m.text.strip()) for m in spoken] == [(role, text) for role, text, _ in expected]
    if {"times", "message times"} <= has:
        assert [m.time for m in spoken] == [time for *_, time in expected]


def assert_calls(messages, turns, has):
    calls = {position: m for position, m in enumerate(messages) if m.role in CALL_ROLES}

    def check(role, subject, ok, output=None, outcome_known=True):
        """The one call of this role about a file or with a command line, and its results."""
        [(position, call)] = [
            (position, m)
            for position, m in calls.items()
            if m.role == role and subject in (m.text, *(event.path for event in m.files))
        ]
        results = [m for m in messages if m.answers == position]
        outcomes = [m.ok for m in results if m.ok is not None]
        if "outcomes" in has and outcome_known:
            assert outcomes[-1:] == [ok], subject
        else:
            assert not ok or False not in outcomes, subject
        if output and "outputs" in has:
            assert sum(m.text.count(output) for m in results) == 1, subject
        return call, results

    for turn in turns:
        if "reads" in has:
            call, _ = check("tool", turn.path, True, turn.read_output, outcome_known=False)
            assert [event.action for event in call.files] == ["read"]
        if "edits" in has:
            lines = check("edit", turn.path, True)[0].text.split("\n")
            assert "+" + turn.new in lines and ("old text" not in has or "-" + turn.old in lines)
        if {"edits", "failed edits"} <= has:
            check("edit", turn.failed_path, False, turn.edit_error)
        if "commands" in has:
            _, results = check("command", turn.command, False, turn.command_output, "command outcomes" in has)
            if {"outcomes", "command outcomes", "exit codes"} <= has:
                assert {m.exit_code for m in results} - {None} == {EXIT_CODE}
    if {"edits", "outcomes"} <= has:
        edits = [(event.path, event.added) for event in reading.successful_edits(messages)]
        assert edits == [(turn.path, 1) for turn in turns]


def contents(library, harness):
    return [
        (session._replace(number=0, withdrawn=0), messages, library.catalog.tokens(session))
        for session, messages in reading.stored_sessions(library, harness)
    ]


def test_an_update_equals_a_fresh_read(store, home, tmp_path, monkeypatch):
    store.write(home, script(home, 1))
    indexed()
    turns = script(home, 3)
    store.write(home, turns)
    [updated] = contents(indexed(), store.harness)
    monkeypatch.setenv("DEJATUI_HOME", str(tmp_path / "fresh"))
    [fresh] = contents(indexed(), store.harness)
    assert updated[1:] == fresh[1:]
    # Without recorded times, a session starts when its file was first seen.
    ignored = {"started": 0} if "times" in store.lacks else {}
    assert updated[0]._replace(**ignored) == fresh[0]._replace(**ignored)
    assert any(turns[-1].reply in message.text for message in updated[1])


def test_damage_never_crashes_the_reader(store, home):
    reader, rng = readers()[store.harness], random.Random(1)
    store.write(home, script(home, 2))
    files = files_of(home)
    transcripts = reading.transcripts_under(reader, home)
    assert transcripts
    for path, content in files.items():
        for damage, times in DAMAGES.items():
            for _ in range(max(1, 2 * times // max(2, len(files)))):
                damage(path, rng)
                reader.side_files()
                with suppress(OSError):
                    reader.roots()
                    assert all(type(text) is str for pair in reader.titles().items() for text in pair)
                for transcript in transcripts:
                    if reader.companions:
                        reader.companions(str(transcript))
                    with suppress(OSError):
                        for result in reading.read_all(reader, transcript):
                            reading.assert_well_typed(result)
                path.write_bytes(content)


def test_a_bad_line_costs_no_more_than_its_turn(store, home):
    reader, rng, turns = readers()[store.harness], random.Random(3), script(home, 4)
    store.write(home, turns)
    for path in reading.transcripts_under(reader, home):
        content = path.read_bytes()
        for _ in range(12 if _damage.is_log(path) else 0):
            _damage.spoil_one_line(path, rng)
            said = " ".join(m.text for result in reading.read_all(reader, path) for m in result.messages)
            assert sum(turn.prompt in said and turn.reply in said for turn in turns) >= 3
            path.write_bytes(content)


def test_work_grows_no_faster_than_the_session(store, home):
    reader, steps = readers()[store.harness], []
    for turns in (1, 8, 32):
        store.write(home, script(home, turns))
        steps.append(
            sum(reading.steps_to_read(reader, path) for path in reading.transcripts_under(reader, home))
        )
    assert steps[2] < 4.2 * steps[1]


def test_an_old_row_that_is_edited_in_place_is_read_again(store, home):
    store.write(home, script(home, 8))
    databases = [path for path, content in files_of(home).items() if content.startswith(b"SQLite format 3")]
    if databases and readers()[store.harness].members:
        indexed()
        if sum(_damage.replace_in_cells(path, b"round 0", b"lapse 0") for path in databases):
            assert found('"lapse 0"', "exact")


def test_damage_loses_nothing_that_was_indexed(store, home):
    def texts():
        library = indexed()
        numbers = library.db.execute("SELECT number FROM sessions").fetchall()
        return {m.text for (number,) in numbers for _, m in library.transcript(number).between()}

    rng = random.Random(2)
    store.write(home, script(home, 2))
    files, before = files_of(home), texts()
    assert before
    for damage in DAMAGES:
        for path, content in files.items():
            path.write_bytes(content)
            damage(path, rng)
        damaged = snapshot(home)
        # A message may gain the rest of a tag that no longer closes.
        after = texts()
        assert [old for old in before if not any(now.startswith(old) for now in after)] == [], damage.__name__
        assert snapshot(home) == damaged


@pytest.fixture(scope="module")
def indexed_once():
    return []


UNMARKED_SUBAGENTS = {"ses_2bef25635ffe8EzID0I1Oeymal"}
"""Its row names a parent and its title says that it is a subagent, but the expectation does not."""


@pytest.fixture
def sample_index(samples, indexed_once, home, monkeypatch):
    """A copy of the samples and its index, which the first test to ask for them makes."""
    if not indexed_once:
        shutil.copytree(samples / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
        projects = home / ".local/share/crush/projects.json"
        projects.write_text(projects.read_text().replace("{HOME}", str(home)))
        monkeypatch.setenv("DEJA_AIDER_ROOTS", str(home / "Projects"))
        indexed_once += [home, indexed()]
    return indexed_once


@pytest.mark.parametrize("harness", sorted({store.harness for store in STORES}))
def test_samples_give_what_is_expected(harness, samples, sample_index):
    home, library = sample_index
    sessions = reading.stored_sessions(library, harness)
    for entry in json.loads((samples / "expect.json").read_text()):
        if entry["harness"] == harness:
            entry["subagent"] = entry.get("subagent", entry["id"] in UNMARKED_SUBAGENTS)
            session = reading.assert_sample_matches(entry, sessions, home)
            scope = "is:subagent" * entry["subagent"]
            assert session.id in [hit.session.id for hit in hits(scope, library)]
            for phrase in filter(None, (entry[f"{role}_phrase"] for role in ("user", "assistant", "tool"))):
                for typed in (f'"{phrase}"', phrase):
                    exact = [
                        hit.session.id for hit in hits(f"{typed} {scope}", library) if hit.tier == "exact"
                    ]
                    assert session.id in exact, typed
