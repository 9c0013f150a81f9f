"""Any text at all, and long repetitive text, given to the parsers that we wrote ourselves."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejatui.sources import patches, repair
from dejatui.text.fold import fold
from dejatui.text.redact import redact
from tests.properties import PROPERTIES


@pytest.mark.parametrize("check", PROPERTIES, ids=lambda check: check.__name__)
@settings(max_examples=60)
@given(data=st.data())
def test_any_text(check, data):
    check("".join(data.draw(st.lists(st.sampled_from(PROPERTIES[check]) | st.text(max_size=3), max_size=30))))


# In quadratic time, each of these would take minutes.


def test_a_long_run_of_combining_marks_folds():
    assert fold("A" + "\u0301\u0316" * 200_000 + "B") == "ab"
    assert len(fold("\uff9e\u05b0" * 200_000)) == 400_000


def test_a_long_run_of_options_hides_no_secret():
    assert redact("htpasswd -" * 50_000 + "\npassword=tulip42")[1][-1].value == "tulip42"


def test_a_patch_of_many_files_names_them_all():
    patch = "".join(f"*** Add File: {number}\n+x\n" for number in range(30_000))
    assert len(patches.parse_patch(patch, "/p")) == 30_000


def test_a_line_of_objects_that_never_close_is_given_up():
    assert repair.salvage(b'{"a":[1,1,1,1,1,1,' * 100_000) == ([], True)
