import json
import os

import pytest

from dejatui.search.engine import every_exact_hit, search
from dejatui.search.query import parse
from dejatui.semantic.passages import MOST_PASSAGES, PASSAGE_CHARACTERS, passages_of
from tests.embedding import embedded, marked, page_of, serving
from tests.history import agent, claude, codex, dejatui, dejatui_json, found, indexed, ran


@pytest.fixture
def server():
    with serving() as server:
        yield server


def test_meaning_fills_in_when_words_fail(server):
    claude("garage", "hello there", agent("the sedan"))
    claude("kennel", "my puppy barks")
    [hit] = page_of("automobile", embedded(server)).hits
    assert (hit.session.session_id, hit.tier, hit.mark) == ("garage", "semantic", "?")
    assert (hit.cosine, hit.reason) == (pytest.approx(3 / 10**0.5, abs=0.01), "cosine 0.95")
    assert hit.snippets == (("assistant", "the sedan", 1, []),)


def test_a_search_that_does_not_ask_for_meaning_calls_no_model(server):
    claude("garage", "the sedan")
    library = embedded(server)
    server.requests.clear()
    assert found("automobile", library=library) == every_exact_hit(library, parse("automobile")) == []
    assert server.requests == []


def test_nothing_is_found_for_nonsense(server):
    claude("garage", "the sedan")
    page = page_of("qwzx plorf", embedded(server))
    assert (page.hits, page.total, page.notes) == ([], 0, ("Nothing matches. Try fewer or shorter words.",))


def test_exact_hits_stay_first_however_far_in_meaning(server):
    claude("exact", "automobile dog dog dog money money slow slow")
    claude("close", "automobiles")
    claude("near", "vehicle")
    assert marked("automobile", embedded(server)) == ["=exact", "=close", "?near"]


def test_a_page_that_exact_hits_fill_calls_no_model(server):
    claude("exact", "automobile")
    claude("near", "vehicle")
    library = embedded(server)
    server.requests.clear()
    assert [hit.tier for hit in page_of("automobile", library, limit=1).hits] == ["exact"]
    assert server.requests == []


def test_meaning_reorders_close_hits_and_gives_their_cosines(server):
    claude("meant", "repair the sedan", day=0)
    claude("other", "repair the hound", day=1)
    library = embedded(server)
    assert found("repair automobile", library=library) == ["other", "meant"]
    hits = page_of("repair automobile", library).hits
    assert [(hit.mark, hit.session.session_id) for hit in hits] == [("~", "meant"), ("~", "other")]
    assert hits[0].reason == "without automobile; cosine 0.95"


def test_a_semantic_hit_passes_close_ones_only_if_all_of_them_lack_a_word(server):
    claude("partial", "repair the hound")
    claude("meant", "sedan")
    assert marked("repair automobile", embedded(server)) == ["?meant", "~partial"]
    claude("whole", "repairs hound hound dog", agent("automobiles money money cents"))
    assert marked("repair automobile", embedded(server))[-1] == "?meant"


def test_a_pasted_error_in_output_is_not_outranked_by_talk_that_is_near_in_meaning(server):
    claude("output", "hello", ran("make", "fatal: automobile registry checksum mismatch"))
    claude("talk", "registry sedan")
    claude("near", "sedan")
    assert marked("fatal: automobile registry checksum mismatch 77f3", embedded(server))[0] == "~output"


@pytest.mark.parametrize("text", ["64aa0e73ed", "12345", "ab", "agent:claude"])
def test_what_has_no_meaning_goes_to_no_model(server, text):
    claude("one", "sedan", "ok")
    assert page_of(text, embedded(server)).notice == ""
    assert server.texts == ["sedan"]


def test_a_named_time_still_counts_and_is_not_embedded(server):
    claude("march", "repair sedan hound", day=0)
    claude("may", "repair sedan", day=60)
    assert marked("repair automobile in March", embedded(server)) == ["~march", "~may"]
    assert server.texts[-1] == "repair automobile in"


def test_a_name_that_is_everywhere_is_left_out_unless_it_is_all_there_is(server):
    claude("one", *(f"acme step {number}" for number in range(25)))
    library = embedded(server)
    page_of("where is Acme's automobile", library)
    page_of("the acme", library)
    assert server.texts[-2:] == ["where is automobile", "the acme"]


def test_pages_join_into_one_list_with_falling_scores(server, monkeypatch):
    monkeypatch.setattr("dejatui.search.meaning._RERANKED", 3)
    monkeypatch.setattr("dejatui.search.meaning._CONTENDERS", 2)
    for number in range(12):
        claude(f"s{number}", ("repair hound", "sedan", "repair car")[number % 3] + " x" * (number // 3))
    library = embedded(server)
    whole = page_of("repair automobile", library)
    pages = [page_of("repair automobile", library, 5, offset) for offset in (0, 5, 10)]
    assert [hit.session for page in pages for hit in page.hits] == [hit.session for hit in whole.hits]
    assert len({hit.session for hit in whole.hits}) == whole.total == 12
    assert [(page.total, page.more) for page in pages] == [(12, True), (12, True), (12, False)]
    assert [hit.score for hit in whole.hits] == sorted((hit.score for hit in whole.hits), reverse=True)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("agent:codex", ["?web"]),
        ('project:"api"', ["?api"]),
        ("!project:api", ["?web"]),
        ("in:assistant", ["?api"]),
        ("in:output", []),
        ("is:withdrawn", []),
        ("before:2020-01-01", []),
    ],
)
def test_filters_bind_and_are_not_embedded(server, filters, expected):
    claude("api", "hello", agent("sedan"))
    codex("web", "vehicle")
    library = embedded(server)
    server.requests.clear()
    assert marked(f"automobile {filters}", library) == expected
    assert set(server.texts) <= {"automobile"}


def test_a_late_passage_of_a_long_message_is_found_and_shown(server):
    claude("long", "filler " * 99 + "\n\nthe sedan stalls")
    [hit] = page_of("automobile", embedded(server)).hits
    assert (hit.snippets[0].text, hit.offset) == ("…the sedan stalls", 695)


@pytest.mark.parametrize("text", ["", " \n", "word " * 400, "x" * 2000, "一。" * 900, "line\n" * 9000])
def test_passages_cover_a_message_up_to_the_limit(text):
    passages = list(passages_of(text))
    joined, whole = "".join("".join(one.split()) for _, one in passages), "".join(text.split())
    assert joined == whole or (len(passages) == MOST_PASSAGES and whole.startswith(joined))
    assert all(0 < len(one) <= PASSAGE_CHARACTERS and text.startswith(one, at) for at, one in passages)


def test_an_endpoint_that_is_down_leaves_the_words_and_says_so():
    claude("close", "repair the sedan")
    with serving() as server:
        library = embedded(server)
    page = page_of("repair automobile", library)
    assert page.hits[0][:5] == search(library, parse("repair automobile")).hits[0][:5]
    assert page.notice == (
        f"Searched by words alone. The embedding endpoint {server.url} is unreachable (Connection refused)."
    )


@pytest.mark.parametrize("switch", ["DEJA_EMBED=off", "DEJA_EMBED_URL=OFF", "DEJA_EMBED_OFF=1"])
def test_a_variable_turns_it_off_silently(server, monkeypatch, switch):
    claude("garage", "sedan")
    library = embedded(server)
    monkeypatch.setenv(*switch.split("="))
    page = page_of("automobile", library)
    assert (page.hits, page.notice, server.texts) == ([], "", ["sedan"])


def test_the_commands_embed_search_catch_up_and_turn_off(server):
    claude("garage", "the sedan", agent("fixed"))
    done = dejatui("embed", "--json", DEJA_EMBED_URL=server.url, DEJA_EMBED_MODEL="toy")
    state = json.loads(done.stdout)
    assert (state["model"], state["embedded"], state["vectors"], state["waiting"]) == ("toy", 2, 2, 0)
    claude("later", "vehicle", day=1)
    hits = dejatui_json("search", "automobile")["hits"]
    assert [(hit["session_id"], hit["tier"]) for hit in hits] == [
        ("later", "semantic"),
        ("garage", "semantic"),
    ]
    assert hits[0]["cosine"] == 1
    assert dejatui_json("search", "automobile", "--no-embed")["hits"] == []
    assert dejatui_json("embed", "--off")["enabled"] is False
    assert not os.path.exists(os.path.join(indexed().folders.cache, "vectors.bin"))
    assert page_of("automobile")[:2] == ([], 0)


def test_a_command_loads_nothing_of_the_tier_unless_it_needs_it(server):
    def loads_it(*arguments):
        imports = dejatui("search", *arguments, python=["-X", "importtime"]).stderr
        return any(name in imports for name in ("numpy", "semantic", "vector"))

    claude("garage", "the sedan")
    indexed()
    assert not loads_it("automobile")
    embedded(server)
    assert not loads_it("sedan", "--limit", "1")
