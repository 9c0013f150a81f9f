"""A call's description, and words typed on refusing a call, lie inside a turn and must not unsettle it."""

import pytest

from dejatui.remedies.fixes import find_fixes
from dejatui.remedies.recipes import find_recipes
from tests.history import agent, call, claude, indexed, ran, result
from tests.test_blame import edit, stories
from tests.test_briefs import brief, found, section
from tests.test_recall import TODAY, told

NOTICE = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
TASK, ENDING = "add a cache to the importer", "The importer now caches rows."


def refused(words, tool="Bash"):
    return [call(words, tool, command="make clean"), result(words, NOTICE + words, failed=True)]


def described(command, output="ok", failed=False, purpose="Take a step"):
    return [call(command, "Bash", command=command, description=purpose), result(command, output, failed)]


def steered(words, tool="Bash", **options):
    work = [edit("/work/api/a.py"), agent("Let me tidy up."), refused(words, tool), edit("/work/api/b.py")]
    claude("s1", "hello", agent("Hi."), TASK, *work, agent(ENDING), "bye", **options)


def reasons(path):
    return [(story.prompt, story.conclusion) for story in stories(path)]


@pytest.mark.parametrize("tool", ["Bash", "ExitPlanMode"])
@pytest.mark.parametrize(
    ("words", "prompt"),
    [("no", TASK), ("wait", TASK), ("keep the build folder", f"keep the build folder (after: {TASK})")],
)
def test_blame_keeps_the_request_and_the_conclusion_across_a_refusal(words, prompt, tool):
    steered(words, tool)
    assert reasons("/work/api/a.py") == [(TASK, ENDING)]
    assert reasons("/work/api/b.py") == [(prompt, ENDING)]


def test_a_go_ahead_is_not_said_to_follow_a_refusal():
    claude(
        "s1", TASK, refused("keep the build folder"), agent("Shall I go on?"), "yes", edit("/work/api/a.py")
    )
    assert reasons("/work/api/a.py") == [(f"yes (after: {TASK})", "")]


def test_a_prompt_after_a_wordless_refusal_begins_a_turn():
    stopped = ran("make clean", "The user doesn't want to proceed with this tool use. STOP.", failed=True)
    claude("s1", TASK, stopped, "rename the importer", edit("/work/api/a.py"))
    assert reasons("/work/api/a.py") == [("rename the importer", "")]


def test_a_digest_marks_a_refusal_and_does_not_take_the_remark_before_it_for_a_conclusion():
    steered("keep the build folder")
    digest = brief()
    assert "User, refusing a call: keep the build folder" in digest
    assert TASK in digest and ENDING in digest and "Let me tidy up" not in digest
    assert "1 turn" not in digest


def test_a_match_before_a_refusal_comes_with_the_turns_conclusion():
    steered("no", day=TODAY)
    for text in (found("add cache"), told(TASK)):
        assert ENDING in text and "Let me tidy up" not in text


def test_the_steps_after_an_error_go_on_past_a_refusal():
    steps = [edit("/work/api/a.py"), refused("no"), edit("/work/api/b.py"), "next", edit("/work/api/c.py")]
    claude("s1", TASK, ran("pytest", "KeyError: 'rows'", failed=True), *steps)
    [fix] = find_fixes(indexed(), "KeyError: 'rows'", None).found
    assert fix.files == ["/work/api/a.py", "/work/api/b.py"]


def test_a_match_in_a_description_shows_the_command():
    claude("s1", TASK, described("make zz", purpose="Regenerate the bindings"), agent(ENDING))
    assert "`make zz` (Regenerate the bindings)" in found("regenerate bindings")


def test_descriptions_do_not_part_an_output_from_the_reply_to_it():
    steps = [described("make a", "quota exceeded"), described("make b"), described("make c")]
    claude("s1", TASK, *steps, agent("The disk is full."), described("make d"), agent(ENDING))
    assert "The disk is full." in found("quota exceeded")


def test_descriptions_do_not_put_a_command_out_of_a_prompts_reach():
    claude("s1", "publish the site", *(described(f"cat f{n}") for n in range(15)), described("make zz"))
    assert [one.command for one in find_recipes(indexed(), "publish", 5, None).found] == ["make zz"]


def test_descriptions_do_not_hide_a_check_that_was_left_failing():
    steps = [described(f"cat f{n}") for n in range(25)]
    claude("s1", TASK, described("pytest", "KeyError: 'rows'", failed=True), *steps, agent(ENDING))
    assert "not seen to pass" in "".join(section(brief(), "Left open"))


def test_descriptions_do_not_make_a_closing_commit_pass_for_the_work():
    commit = ["commit it", *map(described, ["git status", "git add .", "git commit"]), agent("Committed.")]
    claude("old", TASK, ran("make", "ok"), agent(ENDING), *commit, day=TODAY)
    assert ENDING in told()
