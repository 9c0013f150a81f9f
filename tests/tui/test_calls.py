"""How tool calls look."""

from types import SimpleNamespace

import pytest

from dejatui.model import Message
from dejatui.widgets.diff import coloured_diff, path_at_end
from dejatui.widgets.summaries import summary


def inked(text, ink):
    return [text.plain[start:end] for start, end, style in text.spans if style == ink]


def test_a_diff_is_coloured_by_sign_and_by_the_language_of_each_file():
    diff = "*** a.py\n@@ -1 +1 @@\n-pass\n+return 1\n\n*** b.sql\n+select 1\n*** notes\n+return\n"
    text = coloured_diff(diff)
    assert text.plain == diff
    assert inked(text, "keyword") == ["pass", "return", "select"]
    assert inked(text, "bad") == ["-pass"]


def test_the_rest_of_a_long_diff_keeps_its_language():
    path = path_at_end("*** notes\n+x\n*** a.py\n+x\n")
    assert inked(coloured_diff("+return 1", path), "keyword") == ["return"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Task prompt: long\nand longer\ndescription: Find the callers", "Task Find the callers"),
        ("Grep output_mode: content\npattern: jwks\npath: /work/api/src", "Grep jwks in src"),
        ("Odd size: 3\ncolour: red", "Odd size: 3 colour: red"),
    ],
)
def test_a_call_is_folded_to_its_most_telling_argument(text, line):
    assert summary(Message("tool", text), SimpleNamespace(cwd="/work/api")).plain == line
