import pytest

from benchmarks.blaming_lines import verdicts
from dejatui.blame.authorship import authors
from dejatui.blame.hunks import Step
from dejatui.blame.lines import blame_lines, parse_span
from dejatui.blame.timeline import file_at
from dejatui.errors import UsageError
from dejatui.sources.patches import marked, replacement, whole_file
from tests.history import call, claude, dejatui, dejatui_json, indexed, result, write

FUNCTION = "func load() {\n\treturn read()\n}\n"
TOKEN, OTHER_TOKEN = "ghp_" + "a1B2c3" * 6, "ghp_" + "z9Y8x7" * 6


def blamed(text, *steps):
    """A digit for each line's step, or a dot."""
    steps = [Step(step) if isinstance(step, str) else step for step in steps]
    return "".join("." if place is None else str(place) for place in authors(text.splitlines(), steps))


def written(text, *reads):
    return Step(marked("+", text), True, [lambda shown=shown: shown for shown in reads])


def test_no_line_of_a_random_history_goes_to_the_wrong_edit(home):
    counts = verdicts(home, range(80))
    assert (counts["wrong"], counts["twin"]) == (0, 0)
    assert counts["by people"] > 1000
    assert counts["missed"] / counts["by agents"] < 0.17


@pytest.mark.parametrize(
    ("today", "steps", "expected"),
    [
        pytest.param("one\nnew\ntwo", ["@@ -1,2 +1,3 @@\n one\n+new\n two"], ".0.", id="context"),
        pytest.param("mine\none\nnew", ["@@ -1 +1,2 @@\n one\n+new"], "..0", id="shifted"),
        pytest.param("A\nb\nC", [replacement("a\nb\nc", "A\nb\nC")], "0.0", id="unchanged middle"),
        pytest.param("a\nB\nc", [written("a\nb\nc"), written("a\nB\nc")], "010", id="rewritten file"),
        pytest.param("a\nB", [written("a\nB", "     1\ta\n     2\tb")], ".0", id="rewritten after a read"),
        pytest.param("a\nmine\nc", [written("a\nb\nc")], "0.0", id="changed by a person"),
        pytest.param("x = 2", ["+x = 2", "-x = 2\n+x = 3", "-x = 3\n+x = 2"], "2", id="changed back"),
        pytest.param("x = 2", ["+x = 2", "-x = 2\n+x = 3"], ".", id="changed back by a person"),
        pytest.param(
            "total = sum(all)\nx = 3", [" total = sum(all)\n-x = 2\n+x = 3"] * 2, ".1", id="made twice"
        ),
        pytest.param("mine\n}", ["-)\n+}"], "..", id="common line alone"),
        pytest.param("mine\n}", [written(FUNCTION)], "..", id="common line without its neighbours"),
        pytest.param(FUNCTION + "\nfunc mine() {\n}", [written(FUNCTION)], "000...", id="closed block"),
        pytest.param(
            "func load() {\n\treturn read()\n}\nmine\n}",
            [written(FUNCTION)],
            "00...",
            id="either closing line",
        ),
        pytest.param("a\n}\nb\n}\nc", [written("a\n}\nc"), " a\n }\n+b\n+}\n c"], "0.1.0", id="either added"),
        pytest.param("a\n}\nb", [written("a\n}\n}\nb"), " a\n }\n-}\n b"], "0.0", id="either removed"),
        pytest.param(
            "a\n}\nb\n}\nc",
            [written("a\n}\nc"), "@@ -1,3 +1,5 @@\n a\n }\n+b\n+}\n c"],
            "00110",
            id="told apart by the applied patch",
        ),
        pytest.param("new\n}\nb", [written("gone\n}\nb"), "+new\n+}"], "1.0", id="end met by an equal line"),
        pytest.param("new\n}\n}", ["+new\n+}"], "0..", id="equal line past the end"),
        pytest.param(FUNCTION, [whole_file("+", FUNCTION.replace("\t", "  "))], "000", id="tabs as spaces"),
        pytest.param("get(wait=30)", ["-wait=5\n+wait=30"], "0", id="part of an unknown line"),
        pytest.param("get(wait=300)", ["-wait=5\n+wait=30"], ".", id="part of a word"),
        pytest.param("f(3, 4)", [written("f(7, 8)"), "-7\n+3", "-8\n+4"], "2", id="parts of a known line"),
        pytest.param("g(3, 8)", [written("f(7, 8)"), "-7\n+3"], ".", id="rest changed by a person"),
        pytest.param("f(y)\nmid\ng(y)", [written("f(x)\nmid\ng(x)"), "-x\n+y"], "101", id="every occurrence"),
        pytest.param("  a(\n  B) + c", [written("  a(\n  b) + c"), " a(\n-  b)\n+  B)"], "01", id="ragged"),
        pytest.param("a\nnew", [written("a"), "+# ... existing code ...\n+a\n+new"], "01", id="sketch"),
        pytest.param("a", ["", "@@", "@@ moved to b", "\\ No newline at end of file"], ".", id="no diff"),
    ],
)
def test_a_line_goes_to_the_edit_that_last_wrote_it(today, steps, expected):
    assert blamed(today, *steps) == expected


def wrote(name, path, content, day=0):
    claude(name, "go", call("w", "Write", file_path=str(path), content=content), result("w", "ok"), day=day)


def lines_of(path):
    library = indexed()
    lines = blame_lines(library, file_at(library, str(path)))
    return [(line.text, line.session and line.session.session_id) for line in lines]


def test_secrets_are_masked_and_one_that_a_person_replaced_is_not_the_agents():
    path = write("api/a.py", f'first = "{TOKEN}"\nsecond = "{OTHER_TOKEN}"\n')
    wrote("s", path, f'first = "{TOKEN}"\nsecond = "{TOKEN}"\n')
    assert lines_of(path) == [
        ('first = "[redacted:github-token]"', "s"),
        ('second = "[redacted:github-token]"', None),
    ]


def test_an_edit_that_changes_only_a_secret_wrote_the_line():
    path = write("api/a.py", f'key = "{OTHER_TOKEN}"\n')
    wrote("old", path, f'key = "{TOKEN}"\n')
    edit = call(
        "e", "Edit", file_path=str(path), old_string=f'key = "{TOKEN}"', new_string=path.read_text()[:-1]
    )
    claude("new", "rotate", edit, result("e", "ok"), day=1)
    assert lines_of(path) == [('key = "[redacted:github-token]"', "new")]


def test_a_private_key_and_control_characters_leave_the_numbering_alone():
    armour = "-----{} PRIVATE KEY-----\n"
    key = armour.format("BEGIN") + ("AbCdEfGh" * 8 + "\n") * 3 + armour.format("END")
    path = write("api/a.py", f"red\x1b[31m\x0cpage\r\n{key}last = '{TOKEN}'\nend here\n")
    wrote("s", path, f"{key}last = '{TOKEN}'\nend here\n")
    lines = lines_of(path)
    assert lines[0] == ("red page", None)
    assert lines[2:5] == [("[redacted:private-key]", "s")] * 3
    assert lines[6:] == [("last = '[redacted:github-token]'", "s"), ("end here", "s")]


@pytest.mark.parametrize("saved", ["\ufeff" + FUNCTION, FUNCTION.replace("\n", "\r\n"), FUNCTION[:-1]])
def test_the_way_a_file_was_saved_changes_nothing(saved):
    path = write("api/a.go", saved)
    wrote("s", path, FUNCTION)
    assert lines_of(path) == [(line, "s") for line in FUNCTION.splitlines()]


def test_a_file_that_a_person_made_again_after_its_deletion_is_theirs():
    path = write("api/a.go", FUNCTION)
    wrote("s", path, FUNCTION)
    library = indexed()
    file = file_at(library, str(path))
    deleted = file._replace(events=[*file.events, file.events[0]._replace(action="delete", message=9)])
    assert [line.edit for line in blame_lines(library, deleted)] == [None] * 3


@pytest.mark.parametrize(
    ("typed", "span"), [("2:5", (2, 5)), ("3", (3, 3)), ("3:", (3, None)), (":4", (1, 4)), (":", (1, None))]
)
def test_a_range_may_leave_out_either_end(typed, span):
    assert parse_span(typed) == span


@pytest.mark.parametrize("typed", ["", "0:3", "5:2", "1:0", "a:b", "-3", "1:2:3", "9" * 5000])
def test_a_range_that_makes_no_sense_is_refused(typed):
    with pytest.raises(UsageError):
        parse_span(typed)


def test_the_command_prints_the_range_asked_for():
    path = write("api/a.go", FUNCTION + "mine\n")
    wrote("s", path, FUNCTION)
    lines = dejatui_json("blame", str(path), "--lines", "3:4")["lines"]
    assert [(line["line"], line["text"], line["message"]) for line in lines] == [
        (3, "}", 1),
        (4, "mine", None),
    ]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("one\n", "past the end: the file has 1 line."), ("a\0b\nc\n", "binary file"), (None, "does not exist")],
)
def test_what_has_no_such_lines_gets_one_line_of_error(content, complaint):
    path = write("api/a.go", content or "")
    wrote("s", path, FUNCTION)
    if content is None:
        path.unlink()
    done = dejatui("blame", str(path), "--lines", "1:2")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert complaint in done.stderr
