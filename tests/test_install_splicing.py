"""Adding and removing our entries leaves every other byte of a config as it was."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejatui.install.documents import Unfit
from dejatui.install.edits import Hook, Hooks, Server
from dejatui.install.json_text import Json
from dejatui.install.toml_text import Toml

PROGRAM = "/opt/my tools/it's \\ é/dejatui"
ENTRY = {"command": PROGRAM, "args": ["mcp"], "env": {"DEJATUI_HOME": "/x"}}
HOOKS = [Hook("Start", [PROGRAM, "hook", "start"]), Hook("Tool", [PROGRAM, "hook", "tool"], "Bash")]
JSON_EDITS = [
    Server("", Json(), ("mcp", "servers"), ENTRY),
    Hooks("", Json(), HOOKS, {"type": "command"}, versioned=True),
]
TABLED = Server("", Toml(), ("mcp_servers",), ENTRY)
LISTED = Server("", Toml(), ("mcp_servers",), {"name": "dejatui", **ENTRY})
TOML_HOOKS = Hooks("", Toml(), HOOKS, {"timeout": 10}, "listed")

GAPS = st.sampled_from(
    ["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n", "/* a, } */", ' // "b" ] \n', "\n// c\r\n ", "/*\n//*/ "]
)
LEAVES = st.sampled_from([1, None, "http://x/*y*/", '\\"},', [], {}, [1, {"dejatui": 2}]])
GROUPS = st.lists(st.just({"hooks": [{"command": "lint"}]}), max_size=2)
SERVERS = st.dictionaries(st.sampled_from("ab"), LEAVES)
CONFIGS = st.fixed_dictionaries(
    {},
    optional={
        "first": LEAVES,
        "mcp": st.fixed_dictionaries({}, optional={"servers": SERVERS, "other": LEAVES}),
        "version": st.just(1),
        "hooks": st.dictionaries(st.sampled_from(["Start", "Stop"]), GROUPS),
        "last": LEAVES,
    },
)


@st.composite
def json_texts(draw):
    def spelt(value):
        if not isinstance(value, dict | list):
            return json.dumps(value)
        labelled = isinstance(value, dict)
        members = (
            [f'"{key}":{draw(GAPS)}{spelt(value[key])}' for key in value] if labelled else map(spelt, value)
        )
        inside = ",".join(draw(GAPS) + member + draw(GAPS) for member in members)
        inside += draw(st.sampled_from(["", ","])) * bool(value) + draw(GAPS)
        return f"{{{inside}}}" if labelled else f"[{inside}]"

    return draw(GAPS) + draw(st.one_of(CONFIGS.map(spelt), st.sampled_from(["", "// alone"]))) + draw(GAPS)


def added(edits, text, memo):
    for edit in edits:
        text = edit.add(text, memo)
    return text


def removed(edits, text, memo):
    for edit in edits:
        text = edit.remove(text, memo)
    return text


@settings(max_examples=150)
@given(json_texts())
def test_json_comes_back_byte_for_byte(text):
    try:
        Json().load(text)
    except Unfit:
        return
    wired = added(JSON_EDITS, text, memo := {})
    data = Json().load(wired)
    assert data["mcp"]["servers"]["dejatui"] == ENTRY
    assert data["hooks"]["Tool"][-1]["matcher"] == "Bash"
    assert added(JSON_EDITS, wired, memo) == wired
    assert removed(JSON_EDITS, wired, memo) == text


@settings(max_examples=60)
@given(
    CONFIGS,
    st.sampled_from([None, 2, "\t"]),
    st.sets(st.sampled_from(["top", "server", "hook"])),
    st.booleans(),
)
def test_what_the_agent_writes_in_between_is_all_that_is_left(config, indent, additions, sort):
    def rewritten(text):
        data = json.loads(text)
        if "top" in additions:
            data["theme"] = "dark"
        if "server" in additions:
            data.setdefault("mcp", {}).setdefault("servers", {})["new"] = {"command": "new"}
        if "hook" in additions:
            data.setdefault("hooks", {}).setdefault("Start", []).append({"hooks": [{"command": "new"}]})
            data["version"] = 1
        return json.dumps(data, indent=indent, sort_keys=sort)

    text = json.dumps(config, indent=4)
    left = removed(JSON_EDITS, rewritten(added(JSON_EDITS, text, memo := {})), memo)
    expected = json.loads(rewritten(text))
    assert {"version": 1} | json.loads(left) == {"version": 1} | expected
    # In the agent's own layout, with the keys in whatever order it left them.
    assert left == json.dumps(json.loads(left), indent=indent)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_json_is_added_in_the_layout_of_the_file(indent, newline):
    text = json.dumps({"mcp": {}, "hooks": {"Start": []}, "z": [1]}, indent=indent).replace("\n", newline)
    wired = added(JSON_EDITS, text, {})
    assert wired == json.dumps(json.loads(wired), indent=indent, ensure_ascii=False).replace("\n", newline)


def test_a_handler_that_the_user_put_in_our_group_stays():
    data = json.loads(JSON_EDITS[1].add("{}", memo := {}))
    theirs = [{"command": "notify"}, {"command": "dejatui hook start | tee log"}]
    data["hooks"]["Start"][0]["hooks"] += theirs
    assert json.loads(JSON_EDITS[1].remove(json.dumps(data), memo))["hooks"] == {"Start": [{"hooks": theirs}]}


def test_a_brace_on_our_line_is_not_drawn_into_the_comment_above():
    text = '{"mcp": {"servers": {"a": 1, // why\n "dejatui": {"command": "dejatui"} }}}'
    assert Json().load(JSON_EDITS[0].remove(text, {})) == {"mcp": {"servers": {"a": 1}}}


TOML_TOPS = ["", "a = nan # c\n", 's = """\n[mcp_servers.dejatui]\n"""\n', "n = [\n[1],\n]\n", "\n\n# note\n"]
TOML_TAILS = ["", "\n", "[z]\n  k = '#['\n", "# last\n", "\n\n[[l]]\n[l.m]\n\n\n"]
TOML_SERVERS = [
    *((TABLED, text) for text in ("", "[mcp_servers]\n", "[mcp_servers.a]\ncommand = 'a'\n")),
    *(
        (TABLED, text)
        for text in ("mcp_servers = {}\n", "mcp_servers = { a = { b = 1 } }\n", "mcp_servers.a.b = 1\n")
    ),
    *(
        (LISTED, text)
        for text in ("", "mcp_servers = []\n", "[[mcp_servers]]\nname = 'a'\n[mcp_servers.env]\n")
    ),
    (LISTED, "mcp_servers = [\n    { name = 'a' },\n]\n"),
    (LISTED, "mcp_servers = [{ name = 'a' }] # mine\n"),
    (LISTED, "mcp_servers = [\n  { name = 'a' } # mine\n]\n"),
    *((TOML_HOOKS, text) for text in ("", "hooks = []\n", "[[hooks]]\nevent = 'Stop'\ncommand = 'x'\n")),
]


@settings(max_examples=200)
@given(
    *map(st.sampled_from, (TOML_TOPS, TOML_SERVERS, TOML_TAILS, ["\n", "\r\n"])), st.booleans(), st.booleans()
)
def test_toml_comes_back_byte_for_byte_with_what_the_agent_added(top, case, tail, newline, ended, edited):
    edit, middle = case
    text = (top + middle + tail).replace("\n", newline)
    text = text if ended else text.rstrip()
    wired = edit.add(text, memo := {})
    assert edit.is_in(wired)
    assert (
        PROGRAM.replace("\\", "\\\\") in repr(tomllib.loads(wired)).replace("\\'", "'") or edit is TOML_HOOKS
    )
    assert edit.add(wired, memo) == wired
    more = f'{newline}[projects."/a"]{newline}trust = true{newline}' * edited
    assert edit.remove(wired + more, memo) == text + more


def test_tables_that_the_agent_put_under_our_entry_go_with_it():
    text = "a = 1\n\n[mcp_servers.'dejatui']\ncommand = 'dejatui'\n\n# Mine.\n[z]\n"
    text += "\n[mcp_servers.dejatui.tools.fix]\nb = 1\n"
    assert TABLED.remove(text, {}) == "a = 1\n\n# Mine.\n[z]\n"


@pytest.mark.parametrize(
    "text", ["/*" * 200_000, '"\\' * 200_000, "[" * 200_000, '{"a": NaN}', "{,}"], ids=len
)
def test_hostile_json_is_refused(text):
    with pytest.raises(Unfit, match="not valid JSON"):
        Json().load(text)
