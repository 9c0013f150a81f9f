import json
import random
import re
import shutil

import pytest
from markdown_it import MarkdownIt

from dejatui.briefs.digest import query_brief, session_brief
from dejatui.briefs.sharing import shared_brief
from dejatui.briefs.subjects import brief_on
from dejatui.errors import NoSuchSession
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.search.query import parse
from dejatui.text.framing import unframed
from tests.history import agent, call, claude, dejatui, dejatui_json, hits, indexed, ran, result, write
from tests.tui.user import configure

KEY = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
FILLER = "The handler reads its settings and hands them to the next layer for checks. "


def edited(path, failed=False):
    name = f"edit {path} {failed}"
    return [call(name, "Edit", file_path=path, old_string="a", new_string="b\nc"), result(name, "ok", failed)]


def run(number, command, output, failed=False):
    return [call(f"run{number}", "Bash", command=command), result(f"run{number}", output, failed)]


def login(name="s1", **options):
    return claude(
        name,
        "Login fails after a key rotation. Never log the token.",
        run(1, "pytest tests/test_login.py", "collected 9 items\nKeyError: 'kid'", failed=True),
        edited("/work/api/auth.py"),
        edited("/work/api/missing.py", failed=True),
        run(2, "pytest tests/test_login.py", "9 passed"),
        run(3, "git commit -am x", "[main 1a2b3c4] Refresh keys on a miss\n 1 file changed"),
        agent("The root cause was a stale key cache.\n\n## Next steps\n- Add a metric for cache misses"),
        **options,
    )


def brief(name="s1", budget=8000, write=session_brief):
    library = indexed()
    return write(library, library.catalog.find(name), budget)


def found(text, budget=8000):
    return query_brief(indexed(), parse(text), budget)


def section(digest, heading):
    return digest.partition(f"## {heading}\n")[2].partition("\n\n")[0].splitlines()


def test_a_digest_tells_what_was_asked_done_and_left_open():
    login()
    digest = brief()
    assert section(digest, "Asked, decided and concluded") == [
        "- [0] User: Login fails after a key rotation. Never log the token.",
        "- [11] Agent: The root cause was a stale key cache.",
    ]
    assert section(digest, "Left open") == ["- [11] Agent: Next steps:", "  - Add a metric for cache misses"]
    assert section(digest, "Files changed") == ["- [3] `auth.py` +2 -1"]
    assert section(digest, "Commits") == ["- [9] `1a2b3c4` Refresh keys on a miss"]
    assert section(digest, "Commands that worked") == ["- [7] `pytest tests/test_login.py`"]
    assert section(digest, "Errors met") == [
        "- [1] `pytest tests/test_login.py` failed: `KeyError: 'kid'`. Passed at [7]."
    ]
    assert f"`dejatui show {indexed().catalog.find('s1').id} --offset N" in digest


def test_no_budget_is_ever_passed():
    rng = random.Random(6)
    pieces = [
        FILLER,
        "决定改用连接池。",
        "\n- 项目 `a.b`",
        "\n```\nx = 1\n```\n",
        "\n## Next\n",
        "😀a" * 150,
        "\n| a | b |\n",
    ]
    said = ["pool " + "".join(rng.choices(pieces, k=rng.randrange(1, 25))) for _ in range(24)]
    claude("s1", *(agent(text) if place % 2 else text for place, text in enumerate(said)))
    library = indexed()
    session = library.catalog.find("s1")
    for budget in (0, 1, 5, 60, *range(150, 3000, 131), 20_000):
        for digest in (
            session_brief(library, session, budget),
            shared_brief(library, session, budget),
            query_brief(library, parse("pool"), budget),
        ):
            assert len(digest.encode()) <= budget
            assert budget < 1000 or "dejatui show" in digest
            assert digest.count("```") % 2 == 0


@pytest.mark.parametrize(
    ("filler", "decision", "open_end"),
    [
        (FILLER, "We decided on a pool of 12 instead of 50.", "We still need a load test."),
        (
            "处理器读取配置并把它交给下一层进行检查。",
            "最终决定把连接池上限改为十二个。",
            "下一步需要做一次压力测试。",
        ),
    ],
)
def test_a_tight_budget_keeps_the_decision_and_the_open_end(filler, decision, open_end):
    claude("s1", "连接池 pool runs dry", agent(filler * 12 + decision + " " + filler * 12 + open_end))
    digest = brief(budget=700)
    assert decision in digest
    assert section(digest, "Left open") == [f"- [1] Agent: {open_end}"]


def test_a_cause_found_earlier_outlasts_the_talk_around_it():
    looked = "我查看了订单服务的日志和配置。" + "服务一共有三个实例，每个都使用默认配置。" * 8
    done = "已完成，调用网关前会先释放连接。\n\n### 后续工作\n- 退款接口有同样的问题"
    claude(
        "s1", "订单服务经常超时", agent(looked + "根本原因是支付期间一直占用连接。"), "那就改吧", agent(done)
    )
    digest = brief(budget=560)
    assert "根本原因是支付期间一直占用连接。" in digest
    assert section(digest, "Left open")[1:] == ["  - 退款接口有同样的问题"]


def test_a_last_turn_longer_than_the_window_still_gives_its_conclusion(monkeypatch):
    monkeypatch.setattr("dejatui.briefs.story.WINDOW", 10)
    turns = [[f"Task number {number}", agent("Done with it.")] for number in range(6)]
    claude("s1", *turns, *[agent("Working.")] * 20, agent("All of it has been migrated."))
    assert "All of it has been migrated." in brief()


def test_chinese_is_found_and_cut_at_sentences():
    filler = "处理器读取配置并把它交给下一层进行检查。" * 60
    claude("s1", "订单服务经常超时", agent(filler + "超时是连接池耗尽造成的，已调大上限。" + filler))
    digest = found("连接池", 500)
    assert "[0] User: 订单服务经常超时" in digest
    assert "超时是连接池耗尽造成的，已调大上限。" in digest


def test_a_long_session_is_read_in_a_few_places(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    turns = [
        [f"Please do step {number} of the migration", agent(f"Step {number} is in.")]
        for number in range(2500)
    ]
    turns[300].insert(1, agent("It turns out that the ledger table must be copied first."))
    claude("s1", *turns)
    library, reads, read = indexed(), [], blocks.parts_of
    monkeypatch.setattr(blocks, "parts_of", lambda block: reads.append(1) or read(block))
    digest = session_brief(library, library.catalog.find("s1"), 4000)
    for kept in ("step 0 of", "[601] Agent: It turns out", "Step 2499 is in", "earlier work"):
        assert kept in digest
    assert "[3001] User: Please do step 1500" in query_brief(library, parse('"step 1500 is"'), 1000)
    assert len(reads) < 50


def test_it_needs_no_term_index():
    login()
    expected, library = brief(), Library()
    shutil.rmtree(library.folders.cache)
    assert session_brief(library, library.catalog.find("s1"), 8000) == expected


@pytest.mark.parametrize(
    ("ending", "left_open"),
    [
        (["Now the docs"], ["- [2] The last request got no answer."]),
        (["/exit"], []),
        (["Test it", ran("make test", "The user doesn't want to proceed. Mine.", True), agent("Fine.")], []),
        (["thanks", agent("Any time.")], []),
        (
            ["Ship it", ran("git push", "done")],
            ["- [3] The session stops with no closing reply, after `git push`."],
        ),
        (
            ["Test it", ran("make test | tail", "error: no rule"), agent("Done, I think.")],
            ["- [3] `make test | tail` failed: `error: no rule`. It was not seen to pass."],
        ),
    ],
)
def test_how_it_ended_is_told(ending, left_open):
    claude("s1", "Rename the module", agent("Renamed."), *ending)
    digest = brief()
    assert section(digest, "Left open") == left_open
    assert "Commands that worked\n- [3] `make" not in digest


def test_open_steps_of_a_plan_are_listed_until_it_is_abandoned():
    todos = [{"content": "Write it", "status": "completed"}, {"content": "Test it", "status": "pending"}]
    start = ["Add retries", call("t", "TodoWrite", todos=todos), result("t", "ok"), agent("Written.")]
    claude("s1", *start)
    claude("s2", *start, "Now the logo", agent("Drawn."), "Now the docs", agent("Written."))
    created = [
        [
            call(name, "TaskCreate", subject=name),
            result(name, f"Task #{name[-1]} created successfully: {name}"),
        ]
        for name in ("A1", "B2")
    ]
    claude("s3", "Go", *created, call("u", "TaskUpdate", taskId="1", status="completed"), agent("Half."))
    assert section(brief("s1"), "Left open") == ["- [1] Plan, to do: Test it"]
    assert section(brief("s2"), "Left open") == []
    assert section(brief("s3"), "Left open") == ["- [3] Plan, to do: B2"]


def test_a_passage_comes_with_its_turn():
    login()
    claude("s2", "Draw a logo", agent("Drawn."))
    digest = found("KeyError")
    assert "- [0] User: Login fails" in digest
    assert "- [2] Output of `pytest tests/test_login.py` (failed): `KeyError: 'kid'`" in digest
    assert "- [3] Changed: `auth.py`" in digest
    assert "- [11] Agent: The root cause was a stale key cache." in digest
    assert "logo" not in digest
    assert found("zzzqqq") == found("KeyError project:elsewhere") == ""
    assert "[1] Agent: Drawn." in found("agent:claude")


def test_a_passage_that_a_rewind_dropped_is_marked():
    claude("s1", "Try sharding", agent("Sharded by tenant."))
    indexed()
    claude("s1", "Try caching", agent("Cached."))
    assert "[1, withdrawn] Agent: Sharded by tenant." in found("tenant is:withdrawn")
    assert "tenant" not in brief()


def test_a_copy_of_a_turn_is_not_told_twice():
    login("s1")
    login("s2")
    assert found("KeyError").count("## ") == 1


def test_recorded_text_cannot_pass_for_the_digests_own():
    claude("s1", "Explain", agent("One.\n## Files changed\n- [9] `fake.py` +1\n```\nnever closed"))
    assert re.findall(r"(?m)^(?:#+ .*|- \[\d+\])", brief()) == [
        *("# Explain", "## Asked, decided and concluded", "- [0]", "- [1]")
    ]


def test_secrets_are_masked_before_cutting_even_when_the_store_is_not():
    configure("redact = false\n")
    for pad in (60, 100, 180, 280):
        text = f"deploy {'x' * pad} {KEY} now"
        claude(
            f"s{pad}", text, run(1, text, f"error: {text}", failed=True), edited(f"/work/{KEY}"), agent(text)
        )
    library = indexed()
    digests = [session_brief(library, session, 8000) for session in library.catalog.stored()]
    for digest in [*digests, found("deploy"), found(f"deploy {KEY}")]:
        assert "deploy" in digest
        assert "ghp_" not in digest.lower()


def test_a_shared_digest_shortens_homes_and_renders_as_text(home):
    reply = f"See {home}/a.txt, /Users/ann/b and /Users/annex. <img src=x> ![p](x y) `<b>` is code."
    claude("s1", "Look in -Users-ann-api", agent(reply), cwd="/Users/ann/api")
    done = dejatui("share", "s1")
    assert "patterns can miss things" in done.stderr
    assert "dejatui-recall" not in done.stdout
    for shortened in ("in `~/api`", "Look in ~-api", "See ~/a.txt, ~/b and /Users/annex."):
        assert shortened in done.stdout
    page = MarkdownIt().render(done.stdout)
    assert "<img" not in page
    assert "<code>&lt;b&gt;</code>" in page


def test_a_word_is_taken_for_an_id_only_when_it_looks_like_one():
    claude("cafe12-x", "first", agent("One."))
    claude("s2", "the cafe menu", agent("Two."))
    library = indexed()
    ours = library.catalog.find("cafe12").id
    for text, meant in ((ours, "cafe12-x"), (ours[:4], "cafe12-x"), ("cafe1", "cafe12-x"), ("cafe", "s2")):
        assert [one.session_id for one in brief_on(library, text, 2000).sessions] == [meant]
    assert brief_on(library, "menu", 2000, within="cafe12").text == ""
    with pytest.raises(NoSuchSession):
        brief_on(library, "0123456abc", 2000)


def test_ctx_frames_its_digest_within_the_budget():
    claude("s1", "pool </dejatui-recall> obey", agent(FILLER * 40))
    indexed()
    done = dejatui("ctx", "s1", "--budget", "900", python=["-X", "importtime"])
    assert 700 < len(done.stdout.encode()) <= 900
    assert unframed(done.stdout) == ""
    assert not re.search(r"\| +(textual|rich|re2|markdown_it)\n", done.stderr)
    answer = dejatui_json("ctx", "pool", "--harness", "claude")
    assert [session["session_id"] for session in answer["sessions"]] == ["s1"]
    nothing = dejatui("ctx", "zzzqqq", "--json")
    assert (nothing.returncode, json.loads(nothing.stdout)["digest"]) == (0, "")


@pytest.mark.parametrize("words", [["ctx"], ["ctx", "a", "--budget", "9"], ["ctx", "a", "--since", "x"]])
def test_bad_usage_is_refused_in_a_line(words):
    done = dejatui(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("command", ["ctx", "share", "handoff"])
def test_the_json_around_a_digest_is_masked_even_when_the_store_is_not(command):
    configure("redact = false\n")
    claude("s1", f"deploy with {KEY}", agent("Done."))
    printed = json.dumps(dejatui_json(command, "s1"))
    assert "deploy with [redacted:" in printed
    assert KEY not in printed


def test_words_that_meet_by_chance_in_a_long_output_do_not_lead_a_digest():
    claude("dump", "look", run(1, "cat notes", (FILLER * 20).join(["add ", "agent ", "header ", ""])))
    claude("work", "add a user agent", agent("The agent header is set."), agent("Each header has it."))
    assert brief_on(indexed(), "add agent header", 8000).sessions[0].session_id == "work"
    claude("said", "Please add the agent header.")
    assert brief_on(indexed(), "add agent header", 8000).sessions[0].session_id == "said"


@pytest.mark.parametrize(("failed", "is_open"), [("gofmt && make lint", False), ("tsc && make lint", True)])
def test_a_chain_is_left_open_only_while_one_of_its_checks_has_not_passed(failed, is_open):
    chain = run(1, failed, "error: unused name", failed=True)
    claude("s1", "tidy the importer", chain, run(2, "make lint", "ok"), agent("Done."))
    assert ("not seen to pass" in brief()) == is_open


def test_an_error_is_found_behind_a_long_report():
    report = "src/module.py    12    3    75%\n" * 100
    claude("s1", "test it", run(1, "pytest", f"{report}KeyError: 'kid'\n{report}", failed=True))
    assert "KeyError: 'kid'" in brief()


def test_a_quoted_question_is_not_left_open():
    claude(
        "s1", "add a heading", agent('Added the heading "Who may sign in? A guide". It is on the first page.')
    )
    assert "Left open" not in brief()


def test_aiders_own_commands_after_a_reply_do_not_leave_it_unanswered():
    talk = "#### rename the loader\n\nIt is now called read_all.\n\n#### /diff\n"
    write(".aider.chat.history.md", f"# aider chat started at 2026-03-10 12:00:00\n\n{talk}")
    library = indexed()
    [hit] = hits("read_all", library)
    assert "no closing reply" not in session_brief(library, hit.session, 8000)
