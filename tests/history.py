"""Writing small transcripts, and asking the index about them."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.model import WITHDRAWN
from dejatui.search.engine import search
from dejatui.search.query import parse

START = datetime(2026, 3, 10, 12, tzinfo=UTC)


def user(text):
    return {"type": "user", "message": {"role": "user", "content": text}}


def agent(text):
    return {
        "type": "assistant",
        "message": {"role": "assistant", "content": [{"type": "text", "text": text}]},
    }


def call(call_id, name, **arguments):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}


def result(call_id, text, failed=False):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}])


def ran(command, output, failed=False):
    return [call(command, "Bash", command=command), result(command, output, failed)]


def lines(*records, cwd="/work/api", day=0):
    """A bare string is a prompt."""
    flat = [one for record in records for one in (record if isinstance(record, list) else [record])]
    head = {"cwd": cwd, "timestamp": (START + timedelta(day)).isoformat()}
    return "".join(json.dumps(head | (user(one) if isinstance(one, str) else one)) + "\n" for one in flat)


def claude(name, *records, folder="project", **options):
    return write(f".claude/projects/{folder}/{name}.jsonl", lines(*records, **options))


def codex_event(kind, **fields):
    record = {"timestamp": START.isoformat(), "type": "event_msg", "payload": {"type": kind, **fields}}
    return json.dumps(record) + "\n"


def codex_prompts(*prompts):
    return "".join(codex_event("user_message", message=prompt) for prompt in prompts)


def codex(name, *prompts, cwd="/work/web"):
    header = {"timestamp": START.isoformat(), "type": "session_meta", "payload": {"id": name, "cwd": cwd}}
    return write(
        f".codex/sessions/2026/rollout-{name}.jsonl", json.dumps(header) + "\n" + codex_prompts(*prompts)
    )


def write(relative, text):
    path = Path.home() / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def indexed(location=None, **options):
    library = Library(location)
    freshen(library, wait=True, **options)
    return library


def hits(text, library=None):
    return search(library or indexed(), parse(text), None).hits


def found(text, tier=None, library=None):
    """The agents' ids of the sessions found, in order."""
    return [hit.session.session_id for hit in hits(text, library) if tier in (None, hit.tier)]


def texts(library, reference, withdrawn=False):
    start = WITHDRAWN * withdrawn
    messages = library.transcript(library.catalog.find(reference).number).between(start, start + WITHDRAWN)
    return [message.text for _, message in messages]


def dejatui(*arguments, python=(), **environment):
    command = [sys.executable, *python, "-m", "dejatui", *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, env=os.environ | environment
    )


def dejatui_json(*arguments):
    done = dejatui(arguments[0], "--json", *arguments[1:])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
