"""Small histories in the agents' own formats. Each session is a day older than the one before."""

from datetime import UTC, datetime, timedelta
from random import Random
from string import ascii_letters, digits

from dejatui.demo import claude, codex
from dejatui.demo.script import Script, write_records

NOW = datetime(2025, 7, 10, 12, tzinfo=UTC)


class History:
    def __init__(self, home):
        self.home = home
        self._days = 0

    def session(self, title, *steps, agent="claude", folder="/work/api", days_ago=None):
        self._days += 1
        started = NOW - timedelta(days=self._days if days_ago is None else days_ago)
        script = Script(agent, folder, "main", title, started, list(steps))
        {"claude": claude, "codex": codex}[agent].write(self.home, script)
        return script

    def claude_records(self, name, *messages):
        """Each message is a role, its content, and any other fields of the record."""
        records = [
            {
                "type": role,
                "sessionId": name,
                "cwd": "/work/api",
                "timestamp": NOW.isoformat(),
                "message": {"role": role, "content": content},
                **(others[0] if others else {}),
            }
            for role, content, *others in messages
        ]
        write_records(self.home / ".claude" / "projects" / "api" / f"{name}.jsonl", records)


def call(call_id, command):
    return "assistant", [{"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}]


def result(call_id, text, failed=False):
    return "user", [{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}]


def token(seed):
    """Assembled here, so that no file holds anything that a scanner takes for a credential."""
    return "_".join(("ghp", "".join(Random(seed).choices(ascii_letters + digits, k=36))))


def remove_transcript(home, script):
    [path] = home.rglob(f"*{script.id}.jsonl")
    path.unlink()
