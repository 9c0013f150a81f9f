import os
from pathlib import Path

import pytest

from benchmarks.indexing import secrets_kept
from dejatui.forget import selectors
from dejatui.forget.plan import forget
from dejatui.index.library import Library
from dejatui.index.updates.background import BackgroundUpdate
from dejatui.index.updates.status import Update
from tests.history import append, claude, codex, found, lines


@pytest.fixture
def background():
    update = BackgroundUpdate()
    yield update
    update.stop(wait=True)


def next_update(events):
    return next(event for event in events if isinstance(event, Update))


def test_new_and_growing_sessions_arrive_unasked_even_from_a_new_agent(background):
    path = claude("growing", "first")
    events = background.events()
    assert next_update(events).changed == 1
    for word, change in (
        ("second", lambda: append(path, lines("second"))),
        ("third", lambda: claude("new", "third", folder="another")),
        ("fourth", lambda: codex("newcomer", "fourth")),
        ("fifth", lambda: append(path, lines("fifth"))),
    ):
        change()
        while not found(word, library=Library()):
            assert not next_update(events).stale


def test_a_requested_purge_is_finished_after_the_screen_has_gone(background):
    claude("one", "zqword")
    next_update(background.events())
    library = Library()
    forget(library, selectors.by_ids(library, ["one"]).entries)
    background.request()
    background.stop(wait=True)
    assert secrets_kept(Path(os.environ["DEJATUI_HOME"]), ["zqword"]) == set()
