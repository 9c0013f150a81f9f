import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dejatui.errors import Cancelled, UsageError
from dejatui.index.library import Library
from dejatui.search.completion import completion_of
from dejatui.search.engine import matching_messages, search
from dejatui.search.query import Query, parse
from tests.history import agent, call, claude, codex, found, hits, indexed, ran, result


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("call rotateKeyCache() now", "keycache"),
        ("set max_db_retries", "db_retr"),
        ("git push --no-verify", "--no-verify"),
        ("open lib/a.toml", "ib/a.to"),
        ("at C:\\Users\\dev\\x.py", "C:\\Users"),
        ("KeyError: 'user_id' (line 3)", "KeyError: 'user_id' (line"),
        ('got {"name": "x"}', '{"name": "x"}'),
        ("see file:///tmp/report", "file:///tmp/report"),
        ("No such file: notes", "such file: notes"),
        ("commit 3f9c1b7e2d4a6c8e0f1a3b5c7d9e1f2a4b6c8d0e", "6c8e0f1a"),
        ("修复数据库连接的问题", "据库连"),
        ("修复数据库连接的问题", "库"),
        ("데이터베이스 연결", "베이"),
        ("在config里", "onfig里"),
        ("перезапустить сервер", "ЗАПУСТ"),
        ("le résumé planté", "resume"),
        ("ship it 🚀", "🚀"),
        ("x => y", "=>"),
        ("why is it so slow? no idea", "so slow?"),
        ("blob " + "ab12" * 5000 + "needle" + "cd34" * 20000, "needle"),
    ],
    ids=lambda value: value[:20],
)
def test_what_grep_finds_is_an_exact_hit(text, typed):
    claude("wanted", "look", ran("cat log", text))
    claude("other", "nothing of the sort")
    assert found(typed, "exact") == ["wanted"]


def test_terms_need_no_order_but_a_phrase_does():
    claude("forward", "the pool was exhausted")
    claude("phrase", "pool exhausted again")
    assert set(found("exhausted pool", "exact")) == {"forward", "phrase"}
    assert found('"pool exhausted"') == ["phrase"]
    assert found('"pool exhau', "exact")[0] == "phrase"


def test_a_very_short_query_matches_only_the_starts_of_words():
    claude("start", "the dbus daemon")
    claude("middle", "the mongodb daemon")
    assert found("db") == ["start"]
    assert set(found("db daemon", "exact")) == {"start", "middle"}


def test_punctuation_must_match_for_a_hit_to_be_exact():
    claude("same", "run self.reload() first")
    claude("other", "tell your self: reload")
    assert [(hit.session.session_id, hit.tier) for hit in hits("self.reload")] == [
        ("same", "exact"),
        ("other", "close"),
    ]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("token rotaton", "rotaton -> rotation"),
        ("token rtoation", "rtoation -> rotation"),
        ("tokens failed", "tokens -> token; failed -> failing"),
        ("rotation cache", "words in different messages"),
        ("token rotation kubernetes", "without kubernetes"),
        ("what did we break", "break -> broke"),
    ],
)
def test_a_close_hit_says_why(typed, reason):
    claude("login", "login is failing after token rotation", agent("The cache broke."))
    [hit] = hits(typed)
    assert (hit.tier, hit.reason) == ("close", reason)
    assert hit.snippets[0].highlights


def test_a_typo_that_someone_also_made_still_finds_the_right_spelling():
    claude("typo", "the conection dropped")
    claude("right", *[f"connection {number} dropped" for number in range(30)])
    assert [(hit.session.session_id, hit.tier) for hit in hits("conection")] == [
        ("typo", "exact"),
        ("right", "close"),
    ]


def test_a_session_is_found_by_the_title_its_agent_gave_it():
    claude("named", "make it faster", {"type": "custom-title", "customTitle": "Ledger cents"})
    [hit] = hits("ledger cents")
    assert (hit.tier, hit.snippets[0].text) == ("exact", "Ledger cents")


def test_the_snippet_shows_where_the_terms_meet():
    claude("long", "alpha " + "filler " * 200 + "the Alpha met\nthe BETA here " + "filler " * 200)
    [snippet] = hits("beta alpha")[0].snippets
    assert [snippet.text[start:end] for start, end in snippet.highlights] == ["Alpha", "BETA"]
    assert snippet.text[0] == snippet.text[-1] == "…"


def test_matches_are_counted_and_can_be_visited():
    claude("one", "retry()", agent("no"), agent("retry it"), "retry() again")
    library = indexed()
    for typed, positions in (("retry", [0, 2, 3]), ("retry()", [0, 3])):
        [hit] = hits(typed, library)
        assert (hit.matches, matching_messages(library, hit)) == (len(positions), positions)


def test_paging_reaches_every_hit_once_in_one_order():
    claude("huge", *["deploy"] * 700)
    for number in range(60):
        claude(f"s{number}", ["deploy it", "redeployed", "deploying"][number % 3], day=number)
    library = indexed()
    pages = [search(library, parse("deploy"), 7, offset) for offset in range(0, 70, 7)]
    paged = [hit for page in pages for hit in page.hits]
    assert [hit.session.session_id for hit in paged] == found("deploy", library=library)
    assert len({hit.session.id for hit in paged}) == 61
    assert [hit.score for hit in paged] == sorted((hit.score for hit in paged), reverse=True)
    assert (pages[0].total_label, pages[0].more, pages[-1].total_label, pages[-1].more) == (
        "21+",
        True,
        "61",
        False,
    )


def test_a_limit_of_nothing_is_no_error():
    claude("one", "deploy")
    assert search(indexed(), parse("deploy"), 0).hits == []


@pytest.fixture
def three_sessions():
    edit = [
        call("e", "Edit", file_path="/work/api/src/main.py", old_string="a", new_string="b"),
        result("e", "ok"),
    ]
    claude("api", "deploy", edit, day=0)
    claude("other-api", "hello", ran("make", "deploy done"), cwd="/side/api", day=20)
    codex("web", "deploy", cwd="/work/api-web")
    claude(
        "agent-sub",
        {"isSidechain": True, "agentId": "sub", "sessionId": "api", **agent("deploy quux")},
        folder="project/api/subagents",
    )


@pytest.mark.parametrize(
    ("filters", "sessions"),
    [
        ("", {"api", "other-api", "web"}),
        ("agent:codex", {"web"}),
        ("!agent:codex", {"api", "other-api"}),
        ("agent:codex agent:claude", {"api", "other-api", "web"}),
        ("project:api", {"api", "other-api"}),
        ("project:/work/api", {"api"}),
        ("project:side/api", {"other-api"}),
        ("project:we", {"web"}),
        ("project:/work", {"api", "web"}),
        ("file:main.py", {"api"}),
        ("file:ain.py", set()),
        ("!file:src/main.py", {"other-api", "web"}),
        ("since:2026-03-20", {"other-api"}),
        ("before:2026-03-20", {"api", "web"}),
        ("is:subagent", {"sub"}),
        ("has:secret", set()),
        ("in:command", {"other-api"}),
    ],
)
def test_filters_narrow_a_list_and_a_search_alike(three_sessions, filters, sessions):
    assert set(found(filters)) == sessions
    assert set(found(f"deploy {filters.replace('command', 'output')}")) == sessions


@pytest.mark.parametrize(
    "typed", ["~/api/main.py", "~/api/", "~/link/main.py", "../api/main.py", "{home}/link/", "./main.py"]
)
def test_a_file_filter_takes_a_path_as_the_shell_would(home, monkeypatch, typed):
    for name in ("api", "api-web"):
        (home / name).mkdir()
        claude(name, "look", call("r", "Read", file_path=f"{home}/{name}/main.py"), result("r", "ok"))
    (home / "link").symlink_to("api")
    monkeypatch.chdir(home / "api-web")
    assert set(found(f"file:{typed.format(home=home)}")) == {"api", *["api-web"] * typed.startswith("./")}


def test_a_filter_applies_before_the_cut_to_the_best_passages():
    claude("loud", *["deploy"] * 900)
    codex("quiet", "a long message that mentions deploy only once among many other words")
    assert search(indexed(), parse("deploy agent:codex"), 1).hits[0].session.session_id == "quiet"


def test_subagents_can_be_included_by_variable(three_sessions, monkeypatch):
    monkeypatch.setenv("DEJA_INCLUDE_SUBAGENTS", "1")
    assert found("quux") == ["sub"]


@pytest.mark.parametrize(
    ("typed", "note"),
    [
        ("deploy project:nowhere", "Nothing matches within project:nowhere; sessions outside it: 3."),
        ("quux", "There are matches in subagent transcripts: add is:subagent."),
        ("zz", "A query this short matches only the starts of words."),
        ("since:zz", "since: takes an age such as 30d, or a date, so yours was searched as text."),
        (
            "zebra !agent:zz",
            "agent: takes a name that `dejatui sources` lists, so yours was searched as text.",
        ),
        ('"since:zz"', "Nothing matches. Try fewer or shorter words."),
        ("zebra", "Nothing matches. Try fewer or shorter words."),
    ],
)
def test_no_results_name_the_cause(three_sessions, typed, note):
    assert search(indexed(), parse(typed)).notes == (note,)


def test_with_no_history_it_says_where_it_looked():
    assert "  Claude Code: ~/.claude/projects (not there)" in search(Library(), parse("")).notes


def test_when_all_history_is_excluded_that_comes_first(monkeypatch):
    claude("only", "fix the build", cwd="/work/api")
    monkeypatch.setenv("DEJA_EXCLUDE_PROJECTS", "api")
    notes = search(indexed(), parse("")).notes
    assert notes[:2] == ("Not searched: excluded projects.", "No other history found. Looked in:")


def test_junk_is_counted_but_not_listed():
    claude("real", "fix the build")
    claude("probe", "Warmup", agent("Ready."))
    claude("cleared", "<command-name>/clear</command-name>")
    page = search(indexed(), parse(""))
    assert ([hit.session.session_id for hit in page.hits], page.junk) == (["real"], 2)
    assert set(found("is:junk")) == {"probe", "cleared"}


def test_a_pattern_scans_everything():
    claude("old", "took 1234ms", day=0)
    claude("new", "first line\nTook 56ms", day=1)
    claude("none", "it took ms")
    library = indexed()
    page = search(library, Query(pattern=r"^took \d+ms$"))
    assert [hit.session.session_id for hit in page.hits] == ["new", "old"]
    assert page.hits[1].snippets[0].highlights == [(0, 11)]
    with pytest.raises(UsageError, match="regular expression"):
        search(library, Query(pattern="f("))


def test_a_search_can_be_called_off():
    claude("one", "deploy")
    with pytest.raises(Cancelled):
        search(indexed(), parse("deploy"), is_cancelled=lambda: True)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("x pro", "x project:"),
        ("!agent:co", "!agent:codex"),
        ("project:api-", "project:api-web"),
        ("file:mai", "file:main.py"),
        ("is:a", "is:archived"),
        ("deploy", None),
        ("project:api", None),
    ],
)
def test_filters_complete(three_sessions, typed, completed):
    assert completion_of(indexed(), typed).text == completed


_SYNTAX = [
    '"',
    " ",
    ":",
    "!",
    "\\",
    "(",
    "*",
    "?",
    "-",
    "\x00",
    "\ud800",
    "deploy",
    "a",
    "库",
    "may 31 ",
    "9999",
    "/",
    "~",
    "d",
]
_NAMES = ["since:", "before:", "project:", "file:", "in:", "is:", "agent:"]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(_SYNTAX + _NAMES) | st.text(max_size=4)).map("".join))
def test_any_text_is_a_valid_query(three_sessions, text):
    library = indexed()
    page = search(library, parse(text))
    assert page.hits or page.notes
    assert (completion_of(library, text).text or text).startswith(text)


def test_a_model_is_named_whole_or_else_in_part():
    for model in ("gpt-5", "gpt-5-codex", "sonnet"):
        reply = agent("done")
        reply["message"]["model"] = model
        claude(model, "deploy", reply)
    assert found("deploy model:GPT-5") == ["gpt-5"]
    assert sorted(found("model:gpt")) == ["gpt-5", "gpt-5-codex"]
    assert found("!model:gpt") == ["sonnet"] and found("model:opus") == []


def test_a_paste_of_thousands_of_filters_is_still_a_search(three_sessions):
    assert found(" ".join(f"file:{number}" for number in range(3000))) == []


@pytest.mark.parametrize(("budget", "found_too"), [(1000, ["common"]), (3, [])])
def test_the_commonest_cjk_pairs_are_stop_words_once_they_are_slow_to_count(monkeypatch, budget, found_too):
    monkeypatch.setattr("dejatui.search.close._MESSAGES_FOR_PAIRS", budget)
    claude("rare", "数据库连接")
    claude("common", *["问题"] * 5)
    indexed()
    assert found("问题数据库连接", "close") == ["rare", *found_too]
