"""Any team file, and records with any values, given to the code that reads them."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dejatui.index.scope import Scope
from dejatui.stats.page import page_of
from dejatui.stats.summary import summarise
from tests.machines import folder, machines
from tests.note_properties import (
    MARKDOWN_PIECES,
    MARKDOWN_PROPERTIES,
    RECORD_PROPERTIES,
    VALUE_PIECES,
    batch_with,
)

__all__ = ["folder", "machines"]

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
markdown = st.lists(st.sampled_from(MARKDOWN_PIECES) | st.text(max_size=2), max_size=25).map("".join)
change = st.builds("{}{}".format, st.integers(32, 127).map(chr), st.sampled_from(VALUE_PIECES) | st.text())
changes = st.lists(change, min_size=1, max_size=2).map("\n".join)


def examples(count):
    return settings(max_examples=count * EFFORT, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("check", MARKDOWN_PROPERTIES)
@examples(30)
@given(text=markdown)
def test_any_team_file(check, text):
    check(text)


@pytest.mark.parametrize("check", RECORD_PROPERTIES)
@examples(30)
@given(text=changes)
def test_any_values_in_a_record(check, text):
    check(text)


@examples(6)
@given(text=changes)
def test_a_batch_with_any_values_is_refused_or_can_be_counted_and_relayed(machines, folder, text):
    laptop, server, _ = machines
    for place in (folder, laptop.ours, server.ours):
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
    (folder / "dejatui-a-1-0000.jsonl").write_bytes(batch_with(text))
    taken = laptop.take(folder)
    assert not (taken.refused and (taken.sessions or taken.notes or taken.tombstones))
    summarise(laptop.library, Scope(), most_files=1, every_failure=True)
    page_of(laptop.library, Scope())
    laptop.export(folder / "relayed", full=True)
    assert not server.take(folder / "relayed").refused
