import pytest

from dejatui.demo.script import write_records
from dejatui.search import within
from tests.tui.history import call, result
from tests.tui.user import index, use


@pytest.mark.parametrize(
    ("name", "keys", "size"),
    [("transcript_80x24", "", (80, 24)), ("transcript_unfolded_140x30", "t", (140, 30))],
)
def test_looks_as_recorded(small_history, name, keys, size):
    async def scenario(user):
        await user.press("enter", *keys)
        user.matches_snapshot(name)

    use(scenario, size=size)


def test_a_fold_opens_itself_at_the_match_and_enter_closes_it(small_history):
    async def scenario(user):
        await user.press("enter")
        assert "KeyError: kid mismatch" in user.cursor_line
        assert user.styled(lambda style: style.underline and style.bgcolor) == ["mismatch"]
        await user.press("enter")
        assert "▸ pytest -q  ✗ exit 1" in user.cursor_line
        assert "KeyError" not in user.screen
        await user.press("n")
        assert "KeyError: kid mismatch" in user.cursor_line

    use(scenario, "mismatch")


def test_results_stand_under_their_calls_however_late_they_came(history):
    chatter = [("assistant", f"waiting {number}") for number in range(60)]
    history.claude_records(
        "parallel",
        ("user", "run both"),
        call("a", "make slow"),
        call("b", "make quick"),
        result("b", "quick is done"),
        *chatter,
        result("a", "slow broke", failed=True),
    )

    async def scenario(user):
        await user.press("enter")
        await user.sees("make slow  ✗ failed")
        await user.press("t")
        shown = [line.strip(" │") for line in user.lines[3:7]]
        assert shown == [
            "run    ▾ make slow  ✗ failed",
            "slow broke",
            "run    ▾ make quick  ✓",
            "quick is done",
        ]
        await user.press("G")
        assert "waiting 59" in user.cursor_line

    use(scenario)


def test_find_goes_through_every_line_that_matches_and_round_again(history):
    history.session(
        "Animals",
        {"user": "count them"},
        {"run": "ls", "output": "one Walrus\nseal\ntwo walrus"},
        {"agent": "three **wal**rus and a walrus"},
    )

    async def scenario(user):
        await user.press("enter", "/", *"walrus", "enter")
        for key, expected in [("n", "one"), ("n", "two"), ("n", "three"), ("N", "one"), ("N", "three")]:
            assert expected in user.cursor_line
            await user.press(key)
        await user.type("/quokka", "enter")
        assert user.lines[-1] == "Not found: quokka"

    use(scenario)


def test_brackets_move_between_prompts(small_history):
    async def scenario(user):
        await user.press("enter", "]")
        assert "thanks, ship it" in user.cursor_line
        await user.press("[")
        assert "login fails" in user.cursor_line

    use(scenario)


def test_capital_j_opens_the_next_hit_and_the_list_follows(small_history):
    async def scenario(user):
        await user.press("enter", "J", "J", "J")
        assert "There is no next hit." in user.screen
        await user.press("K")
        assert "Cookie lost" in user.lines[0]
        await user.press("q")
        assert "Cookie lost" in user.cursor_line

    use(scenario)


def test_a_huge_output_opens_at_its_match_under_the_name_of_its_call(history):
    rows = [f"row {number} of the log" for number in range(60_000)]
    rows[41_234] = "here is the walrus"
    history.session("Logs", {"user": "show the log"}, {"run": "cat big.log", "output": "\n".join(rows)})

    async def scenario(user):
        await user.press("enter")
        assert "here is the walrus" in user.cursor_line
        assert "cat big.log" in user.lines[1]
        await user.press("G")
        assert "row 59999 " in user.cursor_line

    use(scenario, "walrus")


def test_paging_passes_over_no_line(history):
    history.session(
        "Long", {"user": "\n".join(f"line-{number}." for number in range(300))}, {"agent": "Read."}
    )

    async def scenario(user):
        await user.press("enter")
        seen = ""
        for _ in range(8):
            seen += user.screen
            await user.press("space")
        assert [number for number in range(300) if f"line-{number}." not in seen] == []

    use(scenario, size=(80, 44))


def test_markdown_hides_nothing_that_could_be_the_match(history):
    reply = "See <details>x</details>, [docs](https://example.test/guide) and &#x202e;"
    reply += "\n\n| a | b |\n|-|-|\n| 1 | 2 |"
    history.session("Reply", {"user": "explain it"}, {"agent": reply})

    async def scenario(user):
        await user.press("enter")
        assert "See <details>x</details>, docs (https://example.test/guide) and\n" in user.screen
        assert "1  │ 2" in user.screen
        await user.type("/[docs](", "enter")
        assert "[docs](https" in user.cursor_line

    use(scenario)


def test_a_masked_secret_stands_out(history):
    history.session("Push", {"user": "use ghp_" + "a1B2c3D4e5F6" * 3}, {"agent": "No."})

    async def scenario(user):
        await user.press("enter")
        assert any(text.startswith("[redacted:") for text in user.styled(lambda style: style.reverse))

    use(scenario)


def test_a_subagent_opens_from_its_parent(history):
    steps = [{"user": "look around"}, {"agent": "Found the den."}]
    history.session("Parent", {"user": "delegate this"}, {"delegate": "Scout", "steps": steps})

    async def scenario(user):
        await user.press("enter")
        assert "1 subagent" in user.cursor_line
        await user.press("enter")
        assert "subagent of: Parent" in user.cursor_line
        await user.press("q")
        assert "delegate this" in user.screen

    use(scenario)


def test_what_a_fork_replays_is_folded_and_its_parent_opens(history):
    original = [("user", "the first question"), ("assistant", "the first answer")]
    copied = [(*message, {"forkedFrom": {"sessionId": "original"}}) for message in original]
    history.claude_records("original", *original)
    history.claude_records("fork", *copied, ("user", "try a walrus"), ("assistant", "Tried."))

    async def scenario(user):
        await user.press("enter", "k")
        assert "▸ 2 messages replayed" in user.cursor_line
        assert "the first answer" not in user.screen
        await user.press("enter")
        assert "┆agent  the first answer" in user.screen
        await user.press("s")
        assert "the first answer" in user.screen
        assert "walrus" not in user.screen

    use(scenario, "walrus")


def test_what_a_rewind_dropped_is_folded_at_the_end(history):
    steps = [{"user": "keep this"}, {"agent": "Kept."}, {"user": "a bad idea"}, {"agent": "Tried it."}]
    history.session("Rewound", *steps, agent="codex")
    index()
    [rollout] = history.home.glob(".codex/sessions/**/*.jsonl")
    write_records(rollout, [{"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}])

    async def scenario(user):
        await user.press("enter", "G")
        assert "▸ 2 messages withdrawn" in user.cursor_line
        assert "a bad idea" not in user.screen
        await user.type("/bad idea", "enter")
        assert "a bad idea" in user.cursor_line
        assert "┆agent  Tried it." in user.screen

    use(scenario)


def test_find_marks_what_is_typed_and_escape_brings_the_search_back(small_history):
    async def scenario(user):
        def marked():
            return set(user.styled(lambda style: style.underline and style.bgcolor))

        await user.press("enter", "/", *"stal")
        assert marked() == {"stal"}
        await user.press("escape")
        assert marked() == {"rotation"}

    use(scenario, "rotation")


def test_opening_every_fold_leaves_the_cursor_on_its_match(small_history):
    async def scenario(user):
        await user.press("enter", "t")
        assert "kid mismatch" in user.cursor_line

    use(scenario, "mismatch")


def test_keys_do_not_wait_for_a_long_session_to_be_counted(small_history, monkeypatch):
    monkeypatch.setattr(within, "_LONG_SESSION", 0)
    monkeypatch.setattr(within.Matches, "count", lambda *_: None)

    async def scenario(user):
        await user.press("ctrl+g")
        assert "one of 2 matches" in user.screen
        await user.press("enter", "/", *"SMATC", "enter")
        assert "kid mismatch" in user.cursor_line

    use(scenario, "rotation")
