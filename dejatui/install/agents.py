"""Where each agent takes its servers, guidance and hooks, and in what shape."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from dejatui.config import home_path, path_from_env
from dejatui.install import files, texts
from dejatui.install.documents import Keys, Syntax, Unfit
from dejatui.install.edits import ANY_PROGRAM, ByHand, Edit, Hook, Hooks, Server, WholeFile
from dejatui.install.json_text import Json
from dejatui.install.program import NAME, own_folders
from dejatui.install.toml_text import Toml
from dejatui.sources import (
    antigravity,
    claude,
    cline,
    codex,
    copilot,
    cursor,
    gemini,
    goose,
    grok,
    hermes,
    kimi,
    omp,
    openclaw,
    pi,
    qwen,
    roo,
    vibe,
)
from dejatui.sources.locations import xdg_config, xdg_data

_STRICT, _COMMENTED, _LOOSE, _TOML = Json(False, False), Json(True, False), Json(), Toml()
_SECONDS = 10
_FORWARDED = [
    *("DEJATUI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("CODEX_HOME", "CLAUDE_CONFIG_DIR", "DEJA_NOTES_FILE"),
    *("DEJA_EXCLUDE_PROJECTS", "DEJA_INDEX_DIR", "DEJA_AUTORECALL_LOCAL_ONLY", "DEJA_INCLUDE_SUBAGENTS"),
    *("DEJA_RECALL", "DEJA_EMBED", "DEJA_EMBED_OFF", "DEJA_EMBED_URL", "DEJA_EMBED_MODEL", "DEJA_EMBED_KEY"),
    *("DEJA_EMBED_QUERY_PREFIX", "DEJA_EMBED_PASSAGE_PREFIX"),
]
"""Codex gives a server only the variables that its entry names, and these decide what may be shown."""


class Wiring(NamedTuple):
    """Everything that install can write for one agent."""

    signs: Sequence[str]
    """The agent is taken to be installed if any of these paths exists."""
    servers: Sequence[Server | ByHand]
    guidance: Sequence[Edit] = ()
    hooks: Sequence[Hooks | WholeFile] = ()
    note: str = ""
    hooks_note: str = ""

    @property
    def is_found(self) -> bool:
        return any(map(os.path.exists, [*self.signs, *(server.path for server in self.servers)]))


class _Parts(NamedTuple):
    """The pieces that agents have in common, for one way of starting dejatui."""

    program: list[str]

    def entry(self, **more: Any) -> dict[str, Any]:
        moved = {"env": folders} if (folders := own_folders()) else {}
        return {"command": self.program[0], "args": [*self.program[1:], "mcp"], **moved, **more}

    def server(self, path: str, syntax: Syntax = _LOOSE, keys: Keys = ("mcpServers",), **more: Any) -> Server:
        return Server(path, syntax, keys, self.entry(**more))

    def skill(self, folder: str = "") -> WholeFile:
        """By default in the folder that many agents share, since some warn of a skill found twice."""
        return self._whole(f"{folder or home_path('.agents')}/skills/{NAME}/SKILL.md", texts.skill)

    def command(self, folder: str, form: str = "markdown") -> WholeFile:
        return self._whole(f"{folder}/deja.{'toml' if form == 'toml' else 'md'}", texts.command, form)

    def hook(self, event: str, words: str, matcher: str = "") -> Hook:
        return Hook(event, [*self.program, "hook", *words.split()], matcher)

    def claude_hooks(self, path: str) -> Hooks:
        hooks = [
            self.hook("SessionStart", "start"),
            self.hook("UserPromptSubmit", "prompt"),
            self.hook("PreToolUse", "tool", "Bash"),
            self.hook("PreCompact", "compact"),
        ]
        return Hooks(path, _STRICT, hooks, {"type": "command", "timeout": _SECONDS})

    def gemini_hooks(self, path: str, *hooks: Hook) -> Hooks:
        return Hooks(
            path, _COMMENTED, [*hooks], {"type": "command", "timeout": _SECONDS * 1000}, per_second=1000
        )

    def plugin(self, path: str, agent: str) -> WholeFile:
        return self._whole(path, texts.plugin, agent)

    def yaml(self, folder: str, key: str, **fields: Any) -> ByHand:
        lines = "".join(f"    {name}: {json.dumps(value)}\n" for name, value in fields.items())
        return ByHand(f"{folder}/config.yaml", f"{key}:\n  {NAME}:\n{lines}")

    def _whole(self, path: str, text: Callable[..., str], *more: str) -> WholeFile:
        return WholeFile(path, text(self.program, *more), text([ANY_PROGRAM], *more))


def _on_path(program: str) -> str:
    """Asked only for names that no other program goes by. An agent that never ran has no folder yet."""
    return shutil.which(program) or ""


def _existing(paths: list[str]) -> list[str]:
    """Or else the first."""
    return list(filter(os.path.exists, paths)) or paths[:1]


def _claude(parts: _Parts) -> Wiring:
    folder = claude.agent_folder()
    state = f"{folder}/.claude.json" if path_from_env("CLAUDE_CONFIG_DIR") else home_path(".claude.json")
    return Wiring(
        [folder, _on_path("claude")],
        [parts.server(state, _STRICT, type="stdio")],
        [parts.skill(folder), parts.command(f"{folder}/commands")],
        [parts.claude_hooks(f"{folder}/settings.json")],
    )


def _codex(parts: _Parts) -> Wiring:
    folder = codex.agent_folder()
    return Wiring(
        [folder, _on_path("codex")],
        [parts.server(f"{folder}/config.toml", _TOML, ("mcp_servers",), env_vars=_FORWARDED)],
        [parts.skill()],
        [parts.claude_hooks(f"{folder}/hooks.json")],
        hooks_note="Codex runs a hook only once you trust it: start Codex and review ours with /hooks.",
    )


def _opencode(parts: _Parts) -> Wiring:
    folder = xdg_config("opencode")
    moved = {"environment": folders} if (folders := own_folders()) else {}
    entry = {"type": "local", "command": [*parts.program, "mcp"], **moved}
    paths = _existing([f"{folder}/opencode.json", f"{folder}/opencode.jsonc"])
    servers = [Server(path, _LOOSE, ("mcp",), entry) for path in paths]
    return Wiring(
        [folder, xdg_data("opencode"), _on_path("opencode")],
        list(filter(is_present, servers)) or servers[-1:],
        [parts.skill(folder), parts.command(f"{folder}/commands")],
        [parts.plugin(f"{folder}/plugins/{NAME}.js", "opencode")],
    )


def _cursor(parts: _Parts) -> Wiring:
    folder = cursor.agent_folder()
    # Cursor runs Claude Code's hooks too, and drops those whose commands are the same as its own.
    # It gets none before a command: some releases block the command unless the hook gives a verdict.
    hooks = [
        parts.hook("sessionStart", "start"),
        parts.hook("beforeSubmitPrompt", "prompt"),
        parts.hook("preCompact", "compact"),
    ]
    return Wiring(
        [folder, _on_path("cursor-agent")],
        [parts.server(f"{folder}/mcp.json")],
        [parts.skill(), parts.command(f"{folder}/commands", "plain")],
        [Hooks(f"{folder}/hooks.json", _LOOSE, hooks, {}, "flat", versioned=True)],
    )


def _gemini(parts: _Parts) -> Wiring:
    folder = gemini.agent_folder()
    settings = f"{folder}/settings.json"
    # `gemini -p` puts a start hook's text before the prompt, and then no longer sees a slash command in it.
    hooks = [parts.hook("SessionStart", "start", "resume"), parts.hook("BeforeAgent", "prompt --with-digest")]
    return Wiring(
        [folder, _on_path("gemini")],
        [parts.server(settings, _COMMENTED)],
        [parts.skill(f"{os.path.dirname(folder)}/.agents"), parts.command(f"{folder}/commands", "toml")],
        [parts.gemini_hooks(settings, *hooks, parts.hook("PreCompress", "compact"))],
    )


def _antigravity(parts: _Parts) -> Wiring:
    stores = antigravity.agent_folders()
    folder = f"{os.path.dirname(stores[0])}/config"
    plugin = f"{folder}/plugins/{NAME}"
    manifest = WholeFile(f"{plugin}/plugin.json", json.dumps({"name": NAME}) + "\n")
    hooks = [parts.hook("PreInvocation", "start --format antigravity")]
    fields = {"type": "command", "timeout": _SECONDS}
    return Wiring(
        stores,
        [parts.server(f"{folder}/mcp_config.json")],
        [manifest, parts.skill(plugin)],
        [Hooks(f"{plugin}/hooks.json", _LOOSE, hooks, fields, "flat", key="recall"), manifest],
    )


def _grok(parts: _Parts) -> Wiring:
    folder = grok.agent_folder()
    return Wiring([folder], [parts.server(f"{folder}/config.toml", _TOML, ("mcp_servers",))], [parts.skill()])


def _qwen(parts: _Parts) -> Wiring:
    folder = qwen.agent_folder()
    settings = f"{folder}/settings.json"
    hooks = [parts.hook("UserPromptSubmit", "prompt --with-digest"), parts.hook("PreCompact", "compact")]
    return Wiring(
        [folder, _on_path("qwen")],
        [parts.server(settings, _COMMENTED)],
        [parts.skill(), parts.command(f"{folder}/commands", "braces")],
        # Later releases count a timeout under 1000 in seconds, and ours in milliseconds as earlier ones do.
        [parts.gemini_hooks(settings, *hooks)._replace(per_second=1)],
    )


def _pi(parts: _Parts) -> Wiring:
    folder = pi.agent_folder()
    return Wiring(
        [folder],
        [parts.server(f"{folder}/mcp.json")],
        [parts.skill(), parts.command(f"{folder}/prompts")],
        [parts.plugin(f"{folder}/extensions/{NAME}.ts", "pi")],
        note="If your pi has no `pi mcp` command, it needs the pi-mcp-adapter package to read mcp.json.",
    )


def _copilot(parts: _Parts) -> Wiring:
    folder = copilot.agent_folder()
    hooks = [parts.hook("sessionStart", "start --format copilot"), parts.hook("preCompact", "compact")]
    fields = {"type": "command", "timeoutSec": _SECONDS}
    return Wiring(
        [folder],
        [parts.server(f"{folder}/mcp-config.json", type="local", tools=["*"])],
        [parts.skill(folder)],
        [Hooks(f"{folder}/hooks/{NAME}.json", _LOOSE, hooks, fields, "flat", versioned=True)],
    )


def _kimi(parts: _Parts) -> Wiring:
    folder = kimi.agent_folder()
    hooks = [
        parts.hook("UserPromptSubmit", "prompt --format text --with-digest"),
        parts.hook("PreCompact", "compact"),
    ]
    return Wiring(
        [folder],
        [parts.server(f"{folder}/mcp.json")],
        [parts.skill()],
        [Hooks(f"{folder}/config.toml", _TOML, hooks, {"timeout": _SECONDS}, "listed")],
    )


def _omp(parts: _Parts) -> Wiring:
    folders = omp.agent_folders()
    return Wiring(
        list(map(os.path.dirname, folders)),
        [parts.server(f"{folder}/mcp.json") for folder in folders],
        [parts.skill()],
        [parts.plugin(f"{folder}/extensions/{NAME}/index.js", "omp") for folder in folders],
    )


def _cline(parts: _Parts) -> Wiring:
    stores, named = [cline.data_folder(), *cline.editor_stores()], path_from_env("CLINE_MCP_SETTINGS_PATH")
    paths = [named] if named else [f"{store}/settings/cline_mcp_settings.json" for store in _existing(stores)]
    return Wiring([home_path(".cline"), *stores], list(map(parts.server, paths)), [parts.skill()])


def _roo(parts: _Parts) -> Wiring:
    stores = [roo.cli_folder(), *roo.editor_stores()]
    servers = [parts.server(f"{store}/settings/mcp_settings.json") for store in _existing(stores)]
    return Wiring(stores, servers, [parts.skill()])


def _openclaw(parts: _Parts) -> Wiring:
    folder = openclaw.state_folders()[0]
    return Wiring(
        [folder], [parts.server(f"{folder}/openclaw.json", keys=("mcp", "servers"))], [parts.skill()]
    )


def _zed(parts: _Parts) -> Wiring:
    folder = xdg_config("zed")
    return Wiring(
        [folder], [parts.server(f"{folder}/settings.json", keys=("context_servers",))], [parts.skill()]
    )


def _goose(parts: _Parts) -> Wiring:
    folder, entry = goose.agent_folder("config"), parts.entry()
    fields = {"enabled": True, "type": "stdio", "name": NAME, "cmd": entry["command"], "args": entry["args"]}
    server = parts.yaml(folder, "extensions", **fields, envs=own_folders(), timeout=60)
    return Wiring([folder], [server], [parts.skill()])


def _hermes(parts: _Parts) -> Wiring:
    folder = hermes.agent_folder()
    return Wiring(
        [folder],
        [parts.yaml(folder, "mcp_servers", **parts.entry())],
        [parts.skill(folder)],
        note="A Hermes from pip starts MCP servers only with its extra: hermes-agent[mcp].",
    )


def _vibe(parts: _Parts) -> Wiring:
    folder = vibe.agent_folder()
    entry = {"name": NAME, "transport": "stdio", **parts.entry()}
    return Wiring(
        [folder], [Server(f"{folder}/config.toml", _TOML, ("mcp_servers",), entry)], [parts.skill()]
    )


AGENTS: dict[str, Callable[[_Parts], Wiring]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "qwen": _qwen,
    "opencode": _opencode,
    "cursor": _cursor,
    "copilot": _copilot,
    "antigravity": _antigravity,
    "grok": _grok,
    "kimi": _kimi,
    "pi": _pi,
    "omp": _omp,
    "cline": _cline,
    "roo": _roo,
    "openclaw": _openclaw,
    "zed": _zed,
    "vibe": _vibe,
    "goose": _goose,
    "hermes": _hermes,
}
"""By the names of their readers."""


def wirings(program: list[str]) -> dict[str, Wiring]:
    return {name: wiring(_Parts(program)) for name, wiring in AGENTS.items()}


def is_present(edit: Edit) -> bool:
    with suppress(Unfit):
        return edit.is_in(files.decoded(files.read(edit.path))[1])
    return False
