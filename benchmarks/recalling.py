"""What agents wait for: each hook as a whole process, and each MCP tool as a round trip."""

import json
import os
import random
import statistics
import time
from pathlib import Path

from benchmarks import queries
from benchmarks.bench import Home, milliseconds, percentile, report, report_ratio
from benchmarks.make_chains import UNRELATED
from benchmarks.make_history import ERRORS
from benchmarks.mcp_client import McpClient
from benchmarks.searching import FLOOR, RUNS
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.scope import Condition, Scope


def measure(home: Home, programs: Path, seed: int) -> None:
    measure_hooks(home, programs, seed)
    _tools(home, programs, busiest_project(home), seed)


def busiest_project(home: Home) -> str:
    home.enter()
    return statistics.mode(one.project_path for one in Library().catalog.stored())


def measure_hooks(home: Home, programs: Path, seed: int, about: str = "") -> None:
    project, library, rng = busiest_project(home), Library(), random.Random(seed)
    sessions = library.catalog.recent(Scope((Condition("project_path", project),)))
    prompts = [library.transcript(one.number).get(0).text for one in rng.choices(sessions, k=RUNS)]
    large = home.history / home.truth["large_session"]["path"]
    size = large.stat().st_size
    unrelated = [{"prompt": prompt} for prompt in rng.choices(UNRELATED, k=RUNS)]
    own = [payload | {"transcript_path": str(large)} for payload in unrelated]
    beside = [{"cwd": next(one.cwd for one in Library().catalog.stored() if one.path == str(large))}] * RUNS
    cases = [
        ("start", "a digest", [{}] * RUNS, False, 1.75),
        ("prompt", "unrelated", unrelated, False, 1.75),
        ("prompt", "one that was asked before", [{"prompt": prompt} for prompt in prompts], False, 1.75),
        ("tool", "no note", [{"tool_input": {"command": "make test"}}] * RUNS, False, 1.75),
        ("prompt", "after a line was added to its own 40 MB session", own, True, 3),
        ("start", "after a line was added to its project's other 40 MB session", beside, True, 3),
    ]
    try:
        for event, label, payloads, appends, target in cases:
            floors, times = [], []
            for payload in payloads:
                floors.append(home.run([programs / "python", "-c", FLOOR]))
                if appends:
                    queries.append_prompt(large, "and now try again")
                fields = json.dumps({"cwd": project, "session_id": os.urandom(8).hex(), **payload})
                times.append(home.run([programs / "dejatui", "hook", event], fields.encode()))
                if appends:
                    _let_the_update_finish(home, programs)
            report_ratio(
                f"{about}`hook {event}`: {label}", *map(statistics.median, (times, floors)), "S", target
            )
    finally:
        os.truncate(large, size)
        home.run([programs / "dejatui", "index"])


def _let_the_update_finish(home: Home, programs: Path) -> None:
    """Or the detached process would slow the next floor down."""
    home.run([programs / "dejatui", "index"])
    time.sleep(0.1)
    lock = WriterLock(Library().folders)
    lock.acquire(lambda: None)
    lock.close()


def _tools(home: Home, programs: Path, project: str, seed: int) -> None:
    with McpClient(home, programs / "dejatui", project) as client:
        report("MCP: from starting to the answer to `initialize`", milliseconds(client.start_seconds))
        texts = [text for kind in queries.by_kind(home, 10, seed).values() for text in kind]
        paths = [path for path in home.truth["edits"] if path.startswith(project + "/")]
        for label, name, calls, target in (
            ("", "recall", [{"query": text} for text in texts], 0.02),
            (", all projects", "recall", [{"query": text, "all_projects": True} for text in texts], 0.02),
            ("", "context", [{"query": text} for text in texts], None),
            ("", "blame", [{"path": path} for path in paths[:RUNS]], None),
            ("", "fix", [{"error": error.format(w="cache")} for error in ERRORS * 8], None),
        ):
            times = [client.call(name, arguments) for arguments in calls]
            median = statistics.median(times)
            measured = f"{milliseconds(median)}; {milliseconds(percentile(times, 0.95))}"
            verdict = (milliseconds(target), median <= target) if target else ()
            report(f"MCP `{name}`{label}: median; 95th percentile", measured, *verdict)
