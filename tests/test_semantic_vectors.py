import os
import struct
import threading
from pathlib import Path

import pytest

from dejatui.errors import DejatuiError
from dejatui.forget import selectors
from dejatui.forget.plan import forget
from dejatui.index.library import Library, choice_path
from dejatui.index.updates.background import BackgroundUpdate
from dejatui.index.vectors.sidecar import HEADER, LABEL_BYTES, count_vectors, vectors_path
from dejatui.semantic.choice import load_choice
from dejatui.semantic.filling import fill, top_up
from dejatui.semantic.switching import status_of, turn_off
from tests.embedding import DIMENSIONS, embedded, marked, openai_reply, page_of, serving
from tests.history import agent, append, claude, indexed, lines, ran

KEY = "AKIA" + "Q7ZP4MXN2KD9RT5W"
ROW = LABEL_BYTES + DIMENSIONS


@pytest.fixture
def server():
    with serving() as server:
        yield server


def ours(name, text):
    folder = Path(os.environ["DEJATUI_HOME"])
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)


def sidecar():
    return Path(vectors_path(Library().folders))


def topics_on_disk():
    """Whether the header counts their rows or not."""
    content = sidecar().read_bytes()[HEADER.size :]
    return {
        topic for topic in range(4) for at in range(LABEL_BYTES, len(content), ROW) if content[at + topic]
    }


def resume(library):
    return fill(library, load_choice(library.folders), lambda _: None, lambda: None)


def forget_now(name):
    library = Library()
    forget(library, selectors.by_ids(library, [name]).entries)


def test_only_the_conversation_is_embedded_and_the_newest_first(server):
    claude("old", "first", ran("ls", "output"), agent("second"), day=0)
    claude("new", "third", agent("fourth"), day=1)
    library = embedded(server)
    assert server.texts == ["fourth", "third", "second", "first"]
    assert count_vectors(library) == 4
    assert {os.stat(path).st_mode & 0o777 for path in (sidecar(), choice_path(library.folders))} == {0o600}


def test_an_interrupted_run_goes_on_where_it_stopped(server):
    claude("long", *(f"message {number}" for number in range(50)))
    server.reply = lambda texts: (503, b"") if "message 0" in texts else openai_reply(texts)
    with pytest.raises(DejatuiError, match="HTTP 503"):
        embedded(server)
    library = Library()
    assert status_of(library, load_choice(library.folders))[1:4] == (1, 1, 32)
    server.reply = openai_reply
    embedded(server)
    assert server.texts == [f"message {number}" for number in range(17, -1, -1)]
    assert status_of(library, load_choice(library.folders))[1:4] == (1, 0, 50)


def test_only_new_messages_are_embedded_also_after_a_rebuild(server):
    path = claude("one", "first")
    embedded(server)
    append(path, lines("second"))
    assert resume(indexed(rebuild=True)) == 1
    assert server.texts == ["first", "second"]


def test_a_session_that_keeps_growing_does_not_fill_the_file_with_erased_rows(server):
    path = claude("one", "first")
    embedded(server)
    for number in range(6):
        append(path, lines(ran(f"step {number}", "done")))
        resume(indexed())
    assert sidecar().stat().st_size <= HEADER.size + 3 * ROW


def test_a_rewritten_message_stops_being_found_at_once(server):
    claude("one", "hello", "sedan")
    embedded(server)
    claude("one", "hello", "hound")
    assert page_of("automobile")[:2] == ([], 0)
    resume(indexed())
    assert (marked("puppy"), topics_on_disk()) == (["?one"], {1})


def test_forget_hides_at_once_and_then_purges(server):
    claude("garage", "sedan")
    claude("kennel", "hound")
    library = embedded(server)
    forget_now("garage")
    assert (marked("automobile", library), count_vectors(library)) == ([], 1)
    assert (resume(indexed()), topics_on_disk(), marked("puppy")) == (0, {1}, ["?kennel"])


def test_what_is_forgotten_while_the_model_works_is_not_written(server):
    claude("kennel", "hound")
    embedded(server)
    claude("garage", "sedan")

    def forget_meanwhile(texts):
        forget_now("garage")
        indexed()
        return openai_reply(texts)

    server.reply = forget_meanwhile
    resume(indexed())
    assert topics_on_disk() == {1}


def test_a_purge_removes_a_torn_write_and_a_file_that_it_cannot_read(server):
    for name, text in (("garage", "sedan"), ("kennel", "hound"), ("bank", "cents")):
        claude(name, text)
    embedded(server)
    with sidecar().open("ab") as file:
        file.write(b"\x7f" * ROW)
    forget_now("garage")
    indexed()
    assert topics_on_disk() == {1, 2}
    sidecar().write_bytes(sidecar().read_bytes()[:-1])
    forget_now("bank")
    indexed()
    assert not sidecar().exists()


def test_an_exclusion_hides_vectors_and_stops_a_run_from_sending_more(server):
    claude("secret", "sedan", cwd="/work/private", day=0)
    library = embedded(server)
    claude("unsent", "vehicle", cwd="/work/private", day=1)
    claude("open", *["hello"] * 32, day=2)

    def exclude_meanwhile(texts):
        ours("exclude", "private\n")
        return openai_reply(texts)

    server.reply = exclude_meanwhile
    resume(indexed())
    assert "vehicle" not in server.texts
    assert marked("automobile", library) == []


def test_redacting_again_purges_the_vectors_of_the_old_text(server):
    claude("one", "hound", "project sedan")
    embedded(server)
    ours("config.toml", '[redaction.patterns]\ncodename = "sedan"\n')
    assert "sedan" not in str(page_of("automobile").hits)
    library = indexed(approve_patterns=True)
    assert topics_on_disk() == {1}
    assert (resume(library), server.texts[-1]) == (1, "project [redacted:codename]")


@pytest.mark.parametrize("settings", ["", "redact = false"])
def test_messages_and_queries_are_masked_before_they_are_cut_or_folded(server, settings):
    ours("config.toml", settings)
    claude("one", f"use {KEY}", "," * 690 + KEY)
    page_of(f"why is {KEY} refused", embedded(server))
    assert "akia" not in str(server.texts).lower()
    assert server.texts[-1].startswith("why is [redacted:")


def test_a_pattern_that_is_not_applied_yet_masks_what_is_sent(server):
    claude("one", "project sedan")
    indexed()
    ours("config.toml", '[redaction.patterns]\ncodename = "sedan"\n')
    embedded(server)
    assert server.texts == ["project [redacted:codename]"]


@pytest.mark.parametrize("content", [b"", b"nonsense" * 40, None])
def test_a_lost_or_damaged_sidecar_is_noticed_and_made_again(server, content):
    claude("garage", "sedan")
    library = embedded(server)
    sidecar().unlink() if content is None else sidecar().write_bytes(content)
    assert "run `dejatui embed`" in page_of("automobile").notice
    assert (resume(library), marked("automobile")) == (1, ["?garage"])


def test_newer_formats_are_refused_untouched(server):
    claude("garage", "sedan")
    choice = Path(choice_path(embedded(server).folders))
    vectors = sidecar().read_bytes()
    for path, newer in (
        (sidecar(), vectors[:8] + struct.pack("<I", 2) + vectors[12:]),
        (choice, b'{"format": 2}'),
    ):
        path.write_bytes(newer)
        assert f"{path} was written by a newer dejatui" in page_of("automobile").notice
        with pytest.raises(DejatuiError, match="newer dejatui"):
            embedded(server, model="another")
        assert path.read_bytes() == newer


def test_a_damaged_choice_is_noticed_and_can_be_made_again(server):
    claude("garage", "sedan")
    Path(choice_path(embedded(server).folders)).write_text("[")
    assert "is damaged" in page_of("automobile").notice
    assert marked("automobile", embedded(server)) == ["?garage"]


def test_another_model_under_the_same_name_starts_afresh(server):
    claude("garage", "sedan")
    embedded(server)
    server.reply = lambda texts: openai_reply(texts, 300)
    assert "another size" in page_of("automobile").notice
    library = embedded(server)
    assert (server.texts, count_vectors(library), marked("automobile")) == (["sedan"], 1, ["?garage"])


def test_turning_it_off_during_a_run_leaves_no_vectors(server):
    library = embedded(server)
    claude("garage", "sedan")
    server.reply = lambda texts: turn_off(library.folders) or openai_reply(texts)
    with pytest.raises(DejatuiError, match="turned it off"):
        resume(indexed())
    assert not sidecar().exists()


def test_topping_up_stops_when_its_time_is_over(server):
    embedded(server)
    claude("long", *(f"message {number}" for number in range(20)))
    top_up(indexed(), 0)
    assert server.texts == [f"message {number}" for number in range(19, 11, -1)]


def test_the_background_writer_has_new_messages_embedded(server):
    embedded(server)
    claude("garage", "sedan")
    asked = threading.Event()
    server.reply = lambda texts: asked.set() or openai_reply(texts)
    update = BackgroundUpdate()
    try:
        next(update.events())
        assert asked.wait(30)
        assert resume(Library()) == 0
    finally:
        update.stop(wait=True)
    assert (server.texts, marked("automobile")) == (["sedan"], ["?garage"])
