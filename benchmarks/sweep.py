"""Every command, hook and tool on histories of very different sizes and shapes, in one table."""

import json
import shutil
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks import make_history, queries
from benchmarks.bench import Home, generated_home, milliseconds
from benchmarks.indexing import parse_floor, size_of, watched
from benchmarks.mcp_client import McpClient
from benchmarks.searching import FLOOR
from benchmarks.shapes import write_small_sessions
from dejatui.index.library import Library
from dejatui.index.term_schema import words_of
from dejatui.text.fold import fold, is_cjk

_RUNS = 5


class ChineseWorld(make_history.World):
    """Its prose, and most lines of its logs, are made-up words of Han characters with Zipf's frequencies."""

    def __init__(self, seed, projects):
        super().__init__(seed, projects)
        rng, letters = self.rng, [chr(code) for code in range(0x4E00, 0x4E00 + 3500)]
        weights = _zipf(len(letters))
        words = [
            "".join(rng.choices(letters, cum_weights=weights, k=rng.choice([1, 2, 2, 2, 3])))
            for _ in range(20_000)
        ]
        weights = _zipf(len(words))
        self.sentences = [
            "".join(rng.choices(words, cum_weights=weights, k=rng.randint(6, 24))) + "。"
            for _ in range(200_000)
        ]

    def log(self, project, lines):
        return "\n".join(self.rng.choices(self.sentences, k=lines))

    def source(self, project):
        path, _ = super().source(project)
        return path, self.rng.choices(self.sentences, k=200)


def _zipf(count: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, count + 1)))


def _made_once(write: Callable[[Home, int], object], name: str, work: Path, seed: int) -> Home:
    home = Home(work / f"history-{name}-{seed}", work / f"scratch-{name}-{seed}")
    if not (home.history / "done").exists():
        print(f"Generating {name}...", file=sys.stderr)
        shutil.rmtree(home.history, ignore_errors=True)
        write(home, seed)
        (home.history / "done").touch()
    return home


def _write_small(home: Home, seed: int) -> None:
    make_history.write_history(make_history.World(seed, 4), home.history, 10_000_000)


def _write_one(home: Home, seed: int) -> None:
    make_history.write_session(make_history.World(seed, 1), home.history, 10**9, make_history.END)


def _write_chinese(home: Home, seed: int) -> None:
    make_history.write_history(ChineseWorld(seed, 30), home.history, 10**9)


SHAPES: dict[str, tuple[str, Callable[[Path, int], Home]]] = {
    "10mb": ("10 MB", partial(_made_once, _write_small, "small")),
    "1gb": ("1 GB", lambda work, seed: generated_home(work, 1000, seed)),
    "3gb": ("3.3 GB", lambda work, seed: generated_home(work, 3300, seed)),
    "10gb": ("10 GB", lambda work, seed: generated_home(work, 10_000, seed)),
    "many": ("50,000 sessions", partial(_made_once, write_small_sessions, "many")),
    "one": ("One 1 GB transcript", partial(_made_once, _write_one, "one")),
    "chinese": ("1 GB in Chinese", partial(_made_once, _write_chinese, "chinese")),
}
QUICK_SHAPES = ("10mb", "many", "one", "chinese")


def measure(work: Path, programs: Path, seed: int, shapes: Sequence[str]) -> None:
    columns = {SHAPES[shape][0]: column_for(SHAPES[shape][1](work, seed), programs) for shape in shapes}
    print(f"\n| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in dict.fromkeys(row for column in columns.values() for row in column):
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns.values())} |")


def column_for(home: Home, programs: Path) -> dict[str, str]:
    dejatui = programs / "dejatui"
    home.forget_indexes()
    floor = parse_floor(home)
    seconds, memory, _ = watched(home, [dejatui, "index"])
    share = size_of(home.ours) / sum(path.stat().st_size for path in home.transcripts())
    column = {
        "First index": f"{seconds:.1f} s, {seconds / floor:.1f} P",
        "Its memory; our files": f"{memory / 1e6:.0f} MB; {share:.0%}",
        "S": _timed(lambda: home.run([programs / "python", "-c", FLOOR])),
    }
    home.enter()
    library = Library()
    largest = max(library.catalog.stored(), key=lambda session: session.messages)
    prompts = [
        one.text for _, one in library.transcript(largest.number).between(0, 400) if one.role == "user"
    ]
    words = words_of(fold(prompts[-1]))
    telling = (
        ["".join(words[at : at + 2]) for at in (0, 4, 8)]
        if is_cjk(words[0][0])
        else sorted(words, key=len)[-3:]
    )
    text, our_id, error = " ".join(telling), largest.id, make_history.ERRORS[-1]
    edits = (
        one.files[0].path
        for _, one in library.transcript(largest.number).between(0, 400)
        if one.role == "edit"
    )
    path = next(edits, "none.py")
    for label, command in {
        "`last`": ["last"],
        "`search`, three words": ["search", text],
        "`search`, a whole prompt": ["search", prompts[0][:200]],
        "`search --re`": ["search", "--re", r"took 8\d\dms|refused"],
        "`show`, the last 50 messages": ["show", our_id, "--offset", str(max(largest.messages - 50, 0))],
        "`blame`": ["blame", path],
        "`fix`": ["fix", error],
        "`how`": ["how", "--project", largest.project_path, "lint"],
        "`ctx QUERY`": ["ctx", text],
        "`ctx ID`": ["ctx", our_id],
        "`share`": ["share", our_id],
        "`stats`": ["stats"],
        "`leaks`": ["leaks"],
        "`notes search`": ["notes", "search", text],
        "`forget --dry-run`": ["forget", "--session", our_id, "--dry-run"],
        "`sources`": ["sources"],
        "`doctor`": ["doctor"],
    }.items():
        column[label] = _timed(partial(home.run, [dejatui, *command]))
    payload = json.dumps({"cwd": largest.project_path, "prompt": prompts[-1]}).encode()
    column |= _tools(home, dejatui, largest.project_path, {"query": text, "path": path, "error": error})
    for event in ("start", "prompt"):
        column[f"`hook {event}`"] = _timed(partial(home.run, [dejatui, "hook", event], payload))
    column["`search` after a line was added"] = _after_append(home, dejatui, Path(largest.path))
    return column


def _timed(run: Callable[[], float]) -> str:
    return milliseconds(statistics.median(run() for _ in range(_RUNS)))


def _tools(home: Home, dejatui: Path, project: str, arguments: dict) -> dict[str, str]:
    with McpClient(home, dejatui, project) as client:
        return {
            f"MCP `{name}`": _timed(partial(client.call, name, arguments))
            for name in ("recall", "context", "blame", "fix")
        }


def _after_append(home: Home, dejatui: Path, transcript: Path) -> str:
    size = transcript.stat().st_size

    def append_and_search() -> float:
        home.run([dejatui, "index"])
        queries.append_prompt(transcript, "and now try again")
        return home.run([dejatui, "search", "again"])

    try:
        return _timed(append_and_search)
    finally:
        with transcript.open("r+") as file:
            file.truncate(size)
