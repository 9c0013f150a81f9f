"""Wires real agents in scratch homes, and sees what reaches a mock model. Linux only.

    python -m benchmarks.real_agents --programs PREFIX/node_modules/.bin [--keep FOLDER] [AGENT...]

It runs in a new network namespace that has only loopback, and passes none of the environment on.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.mock_model import DONE, MockModel
from dejatui.text.sanitise import sanitise
from tests import history

KEY = "made-up-key"
PROMPT = "The ledger_flush job hits QuorumLeaseExpired in the tallybook exporter again. What now?"
QUERY, COMMAND, NOTE = "gondola thumbnails", "echo rollout", "Announce each rollout to the marmalade channel."
# A word that only one route can bring into a request.
DIGEST, RECALLED, SERVED, NOTED = "saffron", "heliotrope", "periwinkle", "marmalade"
SKILL = "Search the history of earlier coding sessions"
_SECONDS = 90


class Agent(NamedTuple):
    settings: dict[str, str]
    """What a user would have before installing. `@URL@` is the mock's, here and in the variables."""
    variables: dict[str, str]
    run: str


_QUIET = {"privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False}}
_QUIET |= {"general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}}
_CODEX = """\
# Kept as it is.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "@URL@/v1"
env_key = "MOCK_KEY"
"""
_OPENCODE = {
    "$schema": "https://opencode.ai/config.json",
    "autoupdate": False,
    "share": "disabled",
    "model": "mock/mock",
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "@URL@/v1", "apiKey": KEY},
            "models": {"mock": {}},
        }
    },
}
_PI = {"baseUrl": "@URL@/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "mock"}]}
_KIMI = f"""\
default_model = "mock"
telemetry = false
providers.mock = {{ type = "openai", base_url = "@URL@/v1", api_key = "{KEY}" }}
models.mock = {{ provider = "mock", model = "mock", max_context_size = 200000 }}
"""
_VIBE = """\
active_model = "mock"
enable_telemetry = false
enable_update_checks = false
providers = [{ name = "mock", api_base = "@URL@/v1", api_key_env_var = "MOCK_KEY" }]
models = [{ name = "mock", provider = "mock", alias = "mock" }]
"""


def _signed_in(kind):
    security = {"auth": {"selectedType": kind}, "folderTrust": {"enabled": False}}
    return "// Kept as it is.\n" + json.dumps({**_QUIET, "security": security}, indent=2)


AGENTS = {
    "claude": Agent(
        {".claude.json": json.dumps({"projects": {"@PROJECT@": {"hasTrustDialogAccepted": True}}}, indent=2)},
        {"ANTHROPIC_BASE_URL": "@URL@", "ANTHROPIC_API_KEY": KEY, "DISABLE_AUTOUPDATER": "1"}
        | {"DISABLE_TELEMETRY": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        "--allowedTools=mcp__dejatui__recall -p",
    ),
    "codex": Agent({".codex/config.toml": _CODEX}, {"MOCK_KEY": KEY}, "exec"),
    "gemini": Agent(
        {".gemini/settings.json": _signed_in("gemini-api-key")},
        {"GOOGLE_GEMINI_BASE_URL": "@URL@", "GEMINI_API_KEY": KEY},
        "--model=gemini-2.5-flash --allowed-tools=mcp_dejatui_recall -p",
    ),
    "qwen": Agent(
        {".qwen/settings.json": _signed_in("openai")},
        {"OPENAI_BASE_URL": "@URL@/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"},
        "--allowed-tools=mcp__dejatui__recall -p",
    ),
    "opencode": Agent(
        {".config/opencode/opencode.json": json.dumps(_OPENCODE, indent=2)},
        {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        },
        "run",
    ),
    "pi": Agent(
        {".pi/agent/models.json": json.dumps({"providers": {"mock": _PI}})},
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"},
        "--provider mock --model mock -p",
    ),
    "copilot": Agent(
        {},
        {"COPILOT_PROVIDER_BASE_URL": "@URL@/v1", "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true"},
        "--allow-tool=dejatui -p",
    ),
    "kimi": Agent({".kimi-code/config.toml": _KIMI}, {"KIMI_CODE_NO_AUTO_UPDATE": "1"}, "-p"),
    "omp": Agent(
        {".omp/agent/models.yml": json.dumps({"providers": {"mock": _PI}})}, {}, "--model mock/mock -p"
    ),
    "vibe": Agent({".vibe/config.toml": _VIBE}, {"MOCK_KEY": KEY}, "--auto-approve -p"),
}


class Trial:
    def __init__(self, name, home):
        self.name, self.agent, self.home, self.project = name, AGENTS[name], home, home / "shop"
        self.model = MockModel(QUERY, COMMAND, self._save_note)
        variables = {
            key: value.replace("@URL@", self.model.url) for key, value in self.agent.variables.items()
        }
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1", **variables}
        self.project.mkdir(parents=True)

    def run(self, *words):
        """Its output and its errors together, which are also logged in the home."""
        with tempfile.TemporaryFile("w+") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            subprocess.run(
                ["timeout", str(_SECONDS), *words], cwd=self.project, env=self.environment, **streams
            )
            output.seek(0)
            text = output.read()
        with (self.home / "trial.log").open("a") as log:
            log.write(f"$ {' '.join(words)}\n{text}\n")
        return text

    def dejatui(self, *words):
        return json.loads(
            next(line for line in self.run("dejatui", *words, "--json").split("\n") if line[:1] == "{")
        )

    def prepare(self):
        self.run("git", "init", "-q")
        for path, text in self.agent.settings.items():
            self._write(path, text.replace("@URL@", self.model.url).replace("@PROJECT@", str(self.project)))
        talks = [
            ("Why are the gondola thumbnails blurred?", f"The {SERVED} scaler ran twice. It now runs once."),
            (PROMPT.replace(" again. What now?", "."), f"QuorumLeaseExpired came from the {RECALLED} lease."),
            *(
                (f"Tidy chapter {number} of the manual.", f"Chapter {number} is tidy.")
                for number in range(12)
            ),
            (
                f"Move the checkout to the {DIGEST} queue.",
                f"The {DIGEST} queue is in. Refunds are still to do.",
            ),
        ]
        first_day = (datetime.now(UTC) - history.START).days - len(talks)
        for day, (asked, answered) in enumerate(talks):
            records = history.user(asked), history.agent(answered)
            text = history.lines(*records, cwd=str(self.project), day=first_day + day)
            self._write(f".claude/projects/earlier/earlier-{day}.jsonl", text)
        self.dejatui("install", self.name, "--auto")
        if self.name == "codex":
            self._trust_hooks()

    def observe(self):
        version = re.search(r"\d+\.\d+\.\d+", self.run(self.name, "--version"))
        # These have no such command, and some would take the words for a prompt.
        listing = "" if self.name in ("omp", "kimi", "vibe") else sanitise(self.run(self.name, "mcp", "list"))
        wired = next(one for one in self.dejatui("doctor")["mcp"] if one["name"] == self.name)
        answer = self.run(self.name, *self.agent.run.split(), PROMPT)
        sent, has_command = json.dumps(self.model.requests), self._tries_command()
        self._write("requests.json", json.dumps(self.model.requests, indent=1))
        return {
            "version": version and version[0],
            "listed": bool(re.search(r"(?i)dejatui.*\b(connected|enabled|local)", listing))
            if listing
            else None,
            "doctor": f"{wired['state']}, hooks {wired['hooks']}",
            "answered": DONE in answer,
            "skill": SKILL in sent or "dejatui/SKILL.md" in sent,
            "digest": DIGEST in sent,
            "prompt recall": RECALLED in sent,
            "tool call": SERVED in sent,
            "note": NOTED in sent if self.name in ("claude", "codex") else None,
            "command": has_command,
            "after compaction": self._tries_compaction(),
            **self._stored(),
            "undone": self._is_undone(),
        }

    def _save_note(self):
        """Only now, so that the digest cannot be what brought it."""
        self.run("dejatui", "remember", NOTE, "--trigger", COMMAND)

    def _tries_command(self):
        if self.name in ("codex", "copilot", "kimi", "omp", "vibe"):
            return None
        words = ["--command", "deja", QUERY] if self.name == "opencode" else [f"/deja {QUERY}"]
        self.run(self.name, *self.agent.run.split(), *words)
        sent = json.dumps(self.model.requests)
        return re.search(rf"Search my earlier coding sessions for: \W*{QUERY}", sent) is not None

    def _tries_compaction(self):
        """The mock's summary says nothing, so a digest in the next request is a new one."""
        if self.name != "claude":
            return None
        for prompt in ("/compact", "Carry on."):
            self.run(self.name, "--continue", *self.agent.run.split(), prompt)
        last = json.dumps(self.model.requests[-1])
        return "being continued" in last and DIGEST in last

    def _is_undone(self):
        """In files that the agent itself has written since."""
        changes = self.dejatui("uninstall", self.name)["changes"]
        left = [Path(change["path"]) for change in changes if os.path.exists(change["path"])]
        return bool(changes) and not any("dejatui" in path.read_text() for path in left)

    def _stored(self):
        """Whether the agent's own session is indexed, and which of our words came back in with it."""
        sessions = self.dejatui("last", "100", "--all")["sessions"]
        new = [one["id"] for one in sessions if "/projects/earlier/" not in one["path"]]
        shown = json.dumps([self.dejatui("show", session)["messages"] for session in new])
        words = (DIGEST, RECALLED, SERVED, NOTED, "<dejatui-recall")
        return {"indexed": "ledger_flush" in shown, "stored again": [word for word in words if word in shown]}

    def _write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def _trust_hooks(self):
        """What a person does in Codex's review of hooks, through the interface that the review uses."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = ["timeout", str(_SECONDS), "codex", "app-server"]
        with subprocess.Popen(command, cwd=self.project, env=self.environment, text=True, **pipes) as server:

            def ask(method, **params):
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)[
                    "result"
                ]

            ask("initialize", clientInfo={"name": "trial", "version": "1"})
            hooks = ask("hooks/list", cwds=[str(self.project)])["data"][0]["hooks"]
            trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            ask(
                "config/batchWrite",
                edits=[{"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}],
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join(AGENTS))
    parser.add_argument("--programs", required=True, help="the folders of the agents and of node, as in PATH")
    parser.add_argument("--keep", help="a folder in which to leave each agent's home")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        folders = map(os.path.abspath, [os.path.dirname(sys.executable), *options.programs.split(os.pathsep)])
        unshare = [shutil.which("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
        again = [sys.executable, "-m", "benchmarks.real_agents", "--inside", *sys.argv[1:]]
        os.execve(
            unshare[0], [*unshare, *again], {"PATH": os.pathsep.join([*folders, "/usr/bin:/bin:/usr/sbin"])}
        )
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This namespace has more than loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    with tempfile.TemporaryDirectory() as scratch:
        for name in options.agents or filter(shutil.which, AGENTS):
            trial = Trial(name, Path(options.keep or scratch, name).resolve())
            trial.prepare()
            print(name, json.dumps(trial.observe()), flush=True)


if __name__ == "__main__":
    main()
