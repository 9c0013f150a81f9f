"""Stepping through a long session's matches before they are counted, against a plain scan."""

from random import Random

import pytest

from dejatui.index.library import Library
from dejatui.search import within
from dejatui.search.engine import search
from dejatui.search.query import parse
from dejatui.text.fold import fold
from tests.tui.history import call, result
from tests.tui.user import index

WORDS = (
    "Café",
    "cafeteria",
    "--no-verify",
    "商品名",
    "x" * 9000 + "otter",
    "otters",
    "a.b",
    "plain",
    "words",
    "here",
)
SOUGHT = ("cafe", "AFETER", "no-ver", "品名", "otter", "a.", "--", "s h", "absent", "words cafe")


def never():
    return False


@pytest.fixture
def library(history):
    chance, records, waiting = Random(5), [], []
    for number in range(90):
        text = " ".join(chance.choices(WORDS, k=2))
        if waiting and (len(waiting) > 3 or chance.random() < 0.4):
            records.append(result(waiting.pop(chance.randrange(min(len(waiting), 2))), text))
        elif number and chance.random() < 0.7:
            waiting.append(f"call{number}")
            records.append(call(waiting[-1], text))
        else:
            records.append(("user", text))
    history.claude_records("one", *records)
    index()
    return Library()


def test_steps_and_numbers_equal_a_scan_in_reading_order(library, monkeypatch):
    monkeypatch.setattr(within, "_LONG_SESSION", 0)
    [hit] = search(library, parse("cafeteria"), 1, 0).hits
    messages = dict(library.transcript(hit.session.number).between())
    order = sorted(
        messages, key=lambda at: (at if messages[at].answers is None else messages[at].answers, at)
    )
    assert order != sorted(order)
    for sought in ("", *SOUGHT):
        holding = [at for at in order if fold(sought or "cafeteria") in fold(messages[at].text)]
        uncounted, counted = (within.Matches(library, hit, sought) for _ in range(2))
        counted.count(never)
        assert [counted.number_of(at) for at in holding] == list(range(1, counted.total + 1))
        for step in (1, -1):
            walk = order[::step]
            for place in range(0, len(walk), 4):
                later = [within.Step(at, False) for at in walk[place + 1 :] if at in holding]
                expected = next(iter(later + [within.Step(at, True) for at in holding[::step]]), None)
                assert uncounted.beyond(walk[place], step, never) == expected
                assert counted.beyond(walk[place], step, never) == expected


def test_text_that_the_term_index_has_not_taken_in_is_found(library, monkeypatch):
    monkeypatch.setattr(within, "_LONG_SESSION", 0)
    [hit] = search(library, parse("cafeteria"), 1, 0).hits
    monkeypatch.setattr(library, "terms_are_current", never)
    monkeypatch.setattr(library.terms, "positions", lambda *_: [])
    assert within.Matches(library, hit, "cafeteria").beyond(0, 1, never)
