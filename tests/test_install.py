import errno
import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from dejatui.errors import DejatuiError, UsageError
from dejatui.install import changes, files, program
from dejatui.install.agents import AGENTS, wirings
from dejatui.install.checks import check_wiring
from dejatui.install.diffs import diff_of
from dejatui.sources.registry import readers
from tests.history import claude, dejatui, dejatui_json, write

JSON = '{\r\n\t"theme": "é"\r\n}'


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """A stand-in for our program, at a path that needs quoting, and no agent on PATH."""
    path = tmp_path / "my tools" / "dejatui"
    path.parent.mkdir()
    path.write_text("#!/bin/sh\n")
    path.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(path)])
    monkeypatch.setenv("PATH", str(path.parent))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return path


def install(*names, hooks=True, guidance=True, dry_run=False):
    return changes.install(list(names), hooks=hooks, guidance=guidance, dry_run=dry_run).changes


def uninstall(*names, dry_run=False):
    return changes.uninstall(list(names), dry_run=dry_run).changes


def tree(folder):
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in folder.rglob("*")}


def wired(name):
    return next(one for one in check_wiring() if one.name == name)


def edit_json(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data, indent=2))


def test_agents_go_by_their_readers_names():
    assert set(AGENTS) <= set(readers())


@pytest.mark.parametrize("has_configs", [False, True])
def test_every_agent_is_wired_and_then_left_as_it_was(tmp_path, has_configs):
    for wiring in wirings(["dejatui"]).values() if has_configs else ():
        for path in (Path(edit.path) for edit in (*wiring.servers, *wiring.hooks) if hasattr(edit, "syntax")):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(("\ufeff" + (JSON if path.suffix == ".json" else "# mine\r\na = 1")).encode())
            path.chmod(0o640)
    before = tree(tmp_path)
    planned = install(*AGENTS, dry_run=True)
    assert tree(tmp_path) == before
    assert install(*AGENTS) == planned
    assert {one.name for one in check_wiring() if one.state != "wired"} == {"goose", "hermes"}
    assert {one.name for one in check_wiring() if one.hooks not in ("wired", None)} == {"codex"}
    after = tree(tmp_path)
    assert {change.action for change in install(*AGENTS)} == {"unchanged", "kept"}
    assert uninstall(dry_run=True)
    assert tree(tmp_path) == after
    uninstall()
    assert tree(tmp_path) == before
    assert uninstall() == []
    assert tree(tmp_path) == before


def test_entries_have_each_agents_shape(home, installed, tmp_path):
    install("claude", "codex", "gemini", "cursor", "kimi", "opencode", "vibe")
    entry = {"command": str(installed), "args": ["mcp"], "env": {"DEJATUI_HOME": str(tmp_path / "dejatui")}}

    def read(path):
        return (tomllib if path.endswith("toml") else json).loads((home / path).read_text())

    def line(words):
        return f"{shlex.quote(str(installed))} hook {words}"

    assert read(".claude.json") == {"mcpServers": {"dejatui": {**entry, "type": "stdio"}}}
    assert "DEJA_EXCLUDE_PROJECTS" in read(".codex/config.toml")["mcp_servers"]["dejatui"]["env_vars"]
    assert read(".vibe/config.toml") == {"mcp_servers": [{"name": "dejatui", "transport": "stdio", **entry}]}
    assert read(".config/opencode/opencode.json")["mcp"]["dejatui"]["command"] == [str(installed), "mcp"]
    assert read(".claude/settings.json")["hooks"]["PreToolUse"] == [
        {"matcher": "Bash", "hooks": [{"type": "command", "command": line("tool"), "timeout": 10}]}
    ]
    assert read(".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    assert read(".cursor/hooks.json")["hooks"]["sessionStart"] == [{"command": line("start")}]
    assert "preToolUse" not in read(".cursor/hooks.json")["hooks"]
    assert read(".kimi-code/config.toml")["hooks"] == [
        {"event": "UserPromptSubmit", "command": line("prompt --format text --with-digest"), "timeout": 10},
        {"event": "PreCompact", "command": line("compact"), "timeout": 10},
    ]
    assert "for: {{args}}" in read(".gemini/commands/deja.toml")["prompt"]


def test_only_agents_that_are_here_are_wired_and_only_with_what_was_asked(home):
    (home / ".qwen").mkdir()
    assert [change.path for change in install(hooks=False, guidance=False)] == [f"{home}/.qwen/settings.json"]
    assert list(json.loads((home / ".qwen/settings.json").read_text())) == ["mcpServers"]
    with pytest.raises(UsageError, match="Choose from claude, codex"):
        install("qwen", "emacs")


def test_an_agents_variable_moves_its_config_and_dejas_does_not(home, tmp_path, monkeypatch):
    for name in (
        "CLAUDE_CONFIG_DIR",
        "GEMINI_CLI_HOME",
        "DEJA_CODEX_ROOT",
        "QWEN_RUNTIME_DIR",
        "DEJA_GROK_ROOT",
    ):
        monkeypatch.setenv(name, str(tmp_path / name))
    made = install("claude", "gemini", "codex", "qwen", "grok", hooks=False, guidance=False)
    assert [os.path.relpath(change.path, tmp_path) for change in made] == [
        *("CLAUDE_CONFIG_DIR/.claude.json", "GEMINI_CLI_HOME/.gemini/settings.json"),
        *("home/.codex/config.toml", "home/.qwen/settings.json", "home/.grok/config.toml"),
    ]
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    assert "whose folder is now elsewhere" in changes.uninstall([], dry_run=False).notes[0]


@pytest.mark.parametrize(
    ("agent", "path", "content", "reason"),
    [
        ("claude", ".claude.json", b'{\n"a": 1,\n"b"', "line 3"),
        ("claude", ".claude.json", b"{ // mine\n}", "allows no comment at line 1"),
        ("qwen", ".qwen/settings.json", b'{"a": 1, // mine\n}', "allows no comma before the bracket"),
        ("claude", ".claude.json", b"[]", "top level is not a table"),
        ("claude", ".claude.json", b'{"mcpServers": null}', "`mcpServers` is not a table"),
        ("gemini", ".gemini/settings.json", b'{"hooks": {"BeforeAgent": {}}}', "is not a list"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", b"a = 1\n[b", "not valid TOML"),
        ("codex", ".codex/config.toml", b"\n" + b"a." * 40 + b"a = 1", "line 2 has more than 32 dotted"),
        ("vibe", ".vibe/config.toml", b"[mcp_servers.a]", "is not a list"),
    ],
)
def test_a_config_that_cannot_be_read_is_untouched_and_explained(agent, path, content, reason):
    (path := write(path, "")).write_bytes(content)
    refusal = install(agent)[0]
    assert (refusal.action, reason in refusal.reason, '"mcp"' in refusal.snippet) == ("refused", True, True)
    uninstall(agent)
    assert (path.read_bytes(), list(path.parent.glob("*.bak"))) == (content, [])


def test_a_read_only_config_or_a_pipe_gets_the_snippet(home):
    write(".claude.json", "{}").chmod(0o444)
    os.mkfifo(write(".cursor/x", "").with_name("mcp.json"))
    refusals = install("claude", "cursor", hooks=False, guidance=False)
    assert [one.reason for one in refusals] == ["it is read-only", "it cannot be read (Not a regular file)"]
    assert "dejatui" in json.loads(refusals[0].snippet)["mcpServers"]


def test_a_link_is_written_through_and_no_backup_is_overwritten(home, installed, monkeypatch):
    real = write("dotfiles/claude.json", "{}\n")
    (home / ".claude.json").symlink_to(real)
    write(".claude.json.bak", "theirs")
    moved = shutil.copy(installed, real.parent)
    before = tree(home)
    install("claude")
    monkeypatch.setattr(sys, "argv", [moved])
    install("claude")
    assert ((home / ".claude.json").is_symlink(), sys.argv[0] in real.read_text()) == (True, True)
    assert {path.name: path.read_text() for path in home.glob(".*.bak")} == {
        ".claude.json.bak": "theirs",
        ".claude.json.1.bak": "{}\n",
    }
    assert (home / ".claude.json.1.bak").stat().st_mode & 0o777 == 0o600
    uninstall()
    assert tree(home) == before


def test_a_write_by_the_agent_during_ours_is_kept(home, monkeypatch):
    path, replace = write(".claude.json", '{"n": 1}'), files.replace

    def overtaken(target, old, new):
        if target == str(path) and old == b'{"n": 1}':
            path.write_text('{"n": 2}')
        replace(target, old, new)

    monkeypatch.setattr(files, "replace", overtaken)
    install("claude")
    assert (wired("claude").state, (home / ".claude.json.bak").read_text()) == ("wired", '{"n": 2}')
    uninstall()
    assert path.read_text() == '{"n": 2}'


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, writes):
    write(".claude.json", "{}")
    before, room = tree(tmp_path), [None] * writes

    def fsync(_):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in install("claude", hooks=False, guidance=False)[0].reason
    assert tree(tmp_path) == before


def test_a_file_that_we_made_stays_once_the_agent_has_written_in_it(home):
    install("claude")
    edit_json(home / ".claude.json", lambda data: data.update(numStartups=3))
    write(".claude/commands/mine.md", "mine")
    uninstall()
    assert {str(path.relative_to(home)): content for path, (content, _) in tree(home).items()} == {
        ".claude.json": b'{\n  "numStartups": 3\n}',
        ".claude": False,
        ".claude/commands": False,
        ".claude/commands/mine.md": b"mine",
    }


def test_an_older_entry_is_updated_in_place(home, installed):
    old = {"command": "/gone/dejatui", "args": ["mcp"], "env": {"MINE": "1"}, "trust": True}
    handler = {"type": "command", "command": "/gone/dejatui hook start", "timeout": 10}
    hooks = {"SessionStart": [{"hooks": [handler]}] * 2, "Stop": [{"hooks": [handler]}]}
    path = write(
        ".gemini/settings.json", json.dumps({"mcpServers": {"dejatui": old, "z": {}}, "hooks": hooks})
    )
    assert (wired("gemini").state, wired("gemini").hooks) == ("not-wired", "not-wired")
    install("gemini", hooks=False)
    data = json.loads(path.read_text())
    entry = data["mcpServers"]["dejatui"]
    assert (entry["command"], entry["env"]["MINE"], entry["trust"]) == (str(installed), "1", True)
    assert {event: len(groups) for event, groups in data["hooks"].items()} == dict.fromkeys(
        ["SessionStart", "BeforeAgent", "PreCompress"], 1
    )
    assert (wired("gemini").state, wired("gemini").hooks) == ("wired", "wired")


def test_what_the_user_wrote_or_edited_is_left_alone(home):
    remote = {"command": "ssh", "args": ["box", "dejatui", "mcp"]}
    config = write(".claude.json", text := json.dumps({"mcpServers": {"dejatui": remote}}))
    command = write(".claude/commands/deja.md", "Run deja.")
    install("claude")
    skill = write(".claude/skills/dejatui/SKILL.md", "My own words on dejatui.")
    install("claude")
    uninstall()
    assert [path.read_text() for path in (config, command, skill)] == [
        text,
        "Run deja.",
        "My own words on dejatui.",
    ]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_our_files_are_known_on_another_machine_with_the_same_dotfiles(home, installed, tmp_path, newline):
    install("gemini", "pi")
    ours = [path for path in home.rglob("*") if path.suffix in (".md", ".toml", ".ts")]
    for path in ours:
        path.write_bytes(path.read_bytes().replace(b"\n", newline))
    (tmp_path / "dejatui/installed.json").unlink()
    sys.argv[0] = str(installed.parent.rename(tmp_path / "elsewhere") / "dejatui")
    assert {change.action for change in install("gemini", "pi")} == {"changed"}
    assert (wired("pi").hooks, all(newline in path.read_bytes() for path in ours)) == ("wired", True)
    uninstall()
    assert not any(path.exists() for path in ours)


@pytest.mark.parametrize("line", ["DEJA_RECALL=aggressive {}", "{} 2>/dev/null || true", "cd /; {}; echo"])
def test_a_hook_that_the_user_wrapped_is_neither_doubled_nor_left_unmentioned(home, installed, line):
    def wrap(data):
        handler = data["hooks"]["UserPromptSubmit"][0]["hooks"][0]
        handler["command"] = line.format(handler["command"])

    install("claude")
    edit_json(path := home / ".claude/settings.json", wrap)
    assert wired("claude").hooks == "wired"
    install("claude")
    assert path.read_text().count("hook prompt") == 1
    assert [change.path for change in uninstall() if change.action == "kept"] == [str(path)]
    install("claude", hooks=False)
    assert list(json.loads(path.read_text())["hooks"]) == ["UserPromptSubmit"]
    installed.unlink()
    assert "a hook of your own runs" in str(wired("claude").findings)


def test_a_file_of_ours_that_was_moved_among_dotfiles_leaves_no_broken_link(home, tmp_path):
    install("claude")
    path = home / ".claude/settings.json"
    path.symlink_to(path.rename(tmp_path / "settings.json"))
    uninstall()
    assert tree(home) == {}


@pytest.mark.parametrize("spelling", ["~", "$HOME", '\\"${HOME}\\"'])
def test_doctor_reads_a_hooks_path_as_a_shell_would(home, installed, spelling):
    install("claude")
    (home / "dejatui").symlink_to(installed)
    path = home / ".claude/settings.json"
    path.write_text(path.read_text().replace(shlex.quote(str(installed)), f"{spelling}/dejatui"))
    assert wired("claude").hooks == "wired"


def test_the_shared_skill_goes_with_the_last_agent_that_uses_it(home):
    install("codex", "zed")
    uninstall("codex")
    assert (home / ".agents/skills/dejatui/SKILL.md").exists()
    uninstall("zed")
    assert tree(home) == {}


def test_a_skill_reached_through_a_link_is_shared_too(home):
    (home / ".agents/skills").mkdir(parents=True)
    write(".claude/x", "").with_name("skills").symlink_to(home / ".agents/skills")
    before = tree(home)
    install("claude", "zed")
    uninstall("claude")
    assert (home / ".agents/skills/dejatui/SKILL.md").exists()
    uninstall()
    assert tree(home) == before


def test_a_file_that_we_made_is_backed_up_before_its_next_change(home):
    install("gemini", hooks=False)
    first = (home / ".gemini/settings.json").read_text()
    install("gemini")
    assert (home / ".gemini/settings.json.bak").read_text() == first
    uninstall()
    assert tree(home) == {}


def test_uninstall_needs_no_ledger_and_refuses_a_newer_one(home, tmp_path):
    path = write(".codex/config.toml", "a = 1\n")
    install("codex")
    ledger = tmp_path / "dejatui/installed.json"
    for content, message in (('{"version": 2}', "newer dejatui"), ("[", "cannot be read")):
        ledger.write_text(content)
        with pytest.raises(DejatuiError, match=message):
            uninstall()
    ledger.unlink()
    uninstall()
    assert (path.read_text(), list(home.rglob("SKILL.md"))) == ("a = 1\n", [])


def test_a_lasting_path_is_wired(tmp_path, installed, monkeypatch):
    (link := tmp_path / "bin/dejatui").parent.mkdir()
    link.symlink_to(installed)
    monkeypatch.setenv("PATH", f"{installed.parent}:{link.parent}")
    assert program.own_command() == [str(link)]
    monkeypatch.setattr(sys, "argv", [f"{tmp_path}/.cache/uv/archive-v0/x/bin/dejatui"])
    assert program.own_command() == [str(installed)]
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DejatuiError, match="uv tool install"):
        install("claude")


@pytest.mark.parametrize(
    ("spoil", "states", "problem"),
    [
        (lambda data: data["mcpServers"].clear(), ("not-wired", "wired"), None),
        (lambda data: data["mcpServers"]["dejatui"].update(args=[]), ("not-wired", "wired"), "does not run"),
        (lambda data: data.update(mcp={"excluded": ["dejatui"]}), ("not-wired", "wired"), "mcp.excluded"),
        (lambda data: data.update(hooksConfig={"enabled": False}), ("wired", "not-wired"), "hooksConfig"),
        (
            lambda data: data["hooks"].update(Prompt=data["hooks"].pop("BeforeAgent")),
            ("wired", "not-wired"),
            "BeforeAgent",
        ),
        (
            lambda data: data["hooks"]["SessionStart"][0]["hooks"][0].update(timeout=10),
            ("wired", "not-wired"),
            "timeout",
        ),
    ],
)
def test_doctor_sees_an_entry_that_would_not_run(home, spoil, states, problem):
    assert wired("gemini").state == "config-missing"
    install("gemini")
    edit_json(home / ".gemini/settings.json", spoil)
    found = wired("gemini")
    assert (found.state, found.hooks) == states
    assert [problem in finding.problem for finding in found.findings] == [True] * bool(problem)


@pytest.mark.parametrize("script", ["#!/gone/python\n", "#!/bin/sh\nexit 1\n"])
def test_doctor_sees_a_program_that_does_not_start(installed, script):
    install("opencode")
    installed.write_text(script)
    assert (wired("opencode").state, wired("opencode").hooks) == ("not-wired", "not-wired")


def test_doctor_waits_for_codex_to_trust_the_hooks(home):
    install("codex")
    assert "trust" in wired("codex").findings[0].problem
    with (home / ".codex/config.toml").open("a") as config:
        for event in ("session_start", "user_prompt_submit", "pre_tool_use", "pre_compact"):
            config.write(f'[hooks.state."{home}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "sha256:0"\n')
    assert wired("codex").hooks == "wired"


@pytest.mark.parametrize("agent", ["goose", "hermes"])
def test_a_yaml_snippet_added_by_hand_counts_as_wired(agent):
    change = install(agent)[0]
    assert (change.action, os.path.exists(change.path)) == ("kept", False)
    write(change.path, "model: x\n" + change.snippet)
    assert wired(agent).state == "wired"


def test_the_diff_of_a_long_file_has_true_line_numbers():
    write(".claude.json", json.dumps({"a": [1] * 1000, "mcpServers": {}, "z": [1] * 1000}, indent=1))
    diff = diff_of(install("claude")[0], str)
    assert diff[2:6] == ["@@ -1002,5 +1002,16 @@", "   1", "  ],", '- "mcpServers": {},']


def test_the_diff_of_one_long_line_shows_the_change_alone():
    write(".claude.json", json.dumps({"history": "x" * 100_000}))
    diff = "\n".join(diff_of(install("claude")[0], str))
    assert (len(diff) < 1000, "mcpServers" in diff) == (True, True)


@pytest.mark.skipif(not (NODE := shutil.which("node")), reason="needs node")
def test_the_opencode_plugin_adds_recall_to_every_request_and_asks_once(home, installed):
    installed.write_text('#!/bin/sh\necho "$2" >> "$HOME/calls"\necho "<$2>"\n')
    install("opencode")
    shutil.copy(home / ".config/opencode/plugins/dejatui.js", home / "plugin.mjs")
    script = """
        const on = await (await import("./plugin.mjs")).Dejatui({ directory: "/" });
        for (const _ of [1, 2]) {
          const system = ["rules"], parts = [{ type: "text", text: "why" }];
          await on["experimental.chat.system.transform"]({ sessionID: "s" }, { system });
          const messages = [{ info: { role: "user" }, parts }];
          await on["experimental.chat.messages.transform"]({}, { messages });
          console.log(JSON.stringify([system, parts[0].text]));
        }"""
    printed = subprocess.check_output([NODE, "--input-type=module", "-e", script], cwd=home)
    assert list(map(json.loads, printed.splitlines())) == [[["rules\n\n<start>"], "why\n\n<prompt>"]] * 2
    assert (home / "calls").read_text() == "start\nprompt\n"


def test_the_command_shows_a_masked_diff_builds_the_index_and_fails_for_a_broken_config(home):
    claude("one", "hello")
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(".claude.json", json.dumps({"token": secret}, indent=2))
    write(".codex/config.toml", "[")
    run = dejatui("install", "--all")
    assert (run.returncode, secret in run.stdout, '+  "mcpServers": {' in run.stdout) == (1, False, True)
    assert "    [mcp_servers.dejatui]" in run.stdout
    assert "~/.codex/config.toml: it is not valid TOML" in run.stderr
    report = dejatui_json("doctor")
    assert report["index"]["state"] == "ok"
    assert [(one["name"], one["state"], one["path"]) for one in report["mcp"][:3]] == [
        ("claude", "wired", f"{home}/.claude.json"),
        ("codex", "not-wired", f"{home}/.codex/config.toml"),
        ("gemini", "config-missing", f"{home}/.gemini/settings.json"),
    ]
    assert dejatui("install").returncode == 2


def test_a_dry_run_creates_nothing_of_ours_either(tmp_path):
    claude("one", "hello")
    before = tree(tmp_path)
    report = dejatui_json("install", "--auto", "--dry-run")
    assert (report["dry_run"], report["agents"], tree(tmp_path)) == (True, ["claude"], before)
