import unicodedata

import pytest

from dejatui.search.matchers import Substrings
from dejatui.text.fold import fold
from dejatui.text.sanitise import one_line, sanitise


@pytest.mark.parametrize(
    ("recorded", "shown"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07text", "text"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]never ended", "]never ended"),
        ("\x9b2Jx", "x"),
        ("a\r\nb\rc\u2028d", "a\nb\nc\nd"),
        ("ev\u202eil\u2066", "evil"),
        ("to\u200bk\u200de\ufe0fn\x00", "token"),
        ("👩\u200d💻 ❤\ufe0f", "👩\u200d💻 ❤\ufe0f"),
        ("lone \ud83d", "lone \ufffd"),
        ("tab\tand → arrow", "tab\tand → arrow"),
    ],
)
def test_sanitising_keeps_only_what_is_safe_to_print(recorded, shown):
    assert sanitise(recorded) == shown


def test_a_label_is_one_line():
    assert one_line(" a\n\tb\x1b[1m  c ") == "a b c"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "cafe\u0301"),
        ("Straße", "STRASSE"),
        ("ＡＢＣ１", "abc1"),
        ("ΟΔΟΣ", "οδος"),
        ("İz", "iz"),
        ("ｶﾞ", "ガ"),
    ],
)
def test_spellings_of_one_word_fold_alike(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("text", "typed", "marked"),
    [
        ("Die Straße ist naß, Fuß hoch", "fuss", "Fuß"),
        ("ﬁne ﬁle", "file", "ﬁle"),
        ("un cafe\u0301 noir", "café", "cafe\u0301"),
        ("… → Ärger", "arger", "Ärger"),
        ("Maße", "mas", "Maß"),
        (unicodedata.normalize("NFD", "한글 ok!"), "ok!", "ok!"),
        ("ㅋㅋㅠㅠ then retry it", "retry", "retry"),
        ("あ\u3099あ\u3099 then retry it", "retry", "retry"),
        ("ｶﾞｲﾄﾞ ﾌﾞｯｸ ok", "ブック", "ﾌﾞｯｸ"),
        (unicodedata.normalize("NFD", "கொ أ retry it"), "retry", "retry"),
    ],
)
def test_highlights_land_on_the_original_characters(text, typed, marked):
    assert [text[start:end] for start, end in Substrings([fold(typed)]).spans(text)] == [marked]
