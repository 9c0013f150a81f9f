"""Ten thousand notes in one project, in each of the places where notes are kept."""

import json
import random
import shutil
import statistics
import subprocess
import time
from contextlib import chdir
from itertools import accumulate
from pathlib import Path

from benchmarks import queries, recalling
from benchmarks.bench import Home, milliseconds, report, report_time
from benchmarks.searching import time_against_floor
from benchmarks.terminal import CLEAR, Terminal
from dejatui.index.library import Library
from dejatui.index.notes.note import DAY, TYPES, Note, now
from dejatui.notes.records import Records, merge_records

NOTES = 10_000
_RUNS = 21
_SYLLABLES = [consonant + vowel for consonant in "bcdfgklmnprstvz" for vowel in "aeiou"]

_RECALL = """
import sys, time
from dejatui.index.library import Library
import dejatui.search.close, dejatui.search.exact, json
library = Library()
library.view()
start = time.perf_counter()
from dejatui.notes import recall
{call}
print(time.perf_counter() - start)
"""
"""What a hook has loaded anyway is loaded before the clock starts."""
_CALLS = {
    "the opening notes": "recall.opening_notes(library, '.', 8); recall.tasks_in_progress(library, '.')",
    "a command's triggers": "recall.triggered_by(library, '.', 'cd app && make ' + sys.argv[1])",
    "notes for a prompt": "recall.notes_matching(library, '.', 'why does ' + sys.argv[1] + ' fail?', 3)",
}


def made_up_notes(project: str, seed: int) -> list[Note]:
    """Of 8 to 24 words, as common as words are in prose. Each has a trigger."""
    rng = random.Random(seed)
    words = list(dict.fromkeys("".join(rng.choices(_SYLLABLES, k=rng.randint(3, 5))) for _ in range(12_000)))
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    notes = []
    for _ in range(NOTES):
        chosen = rng.choices(words, cum_weights=weights, k=rng.randint(8, 24))
        made = now() - rng.randrange(300 * DAY)
        note = Note(f"{rng.getrandbits(48):012x}", " ".join(chosen), rng.choice(TYPES), project, "user", made)
        notes.append(note._replace(weighed=made, triggers=(" ".join(chosen[:2]),)))
    return notes


def measure(home: Home, programs: Path, seed: int) -> None:
    for place, keep in (("no notes", None), ("archive", _archive), ("MEMORY.md", _team), ("deja's", _deja)):
        own = Home(home.scratch / "notes" / "home", home.scratch / "notes")
        shutil.rmtree(own.scratch, ignore_errors=True)
        repository = own.scratch / "shop"
        (repository / ".git").mkdir(parents=True)
        notes = made_up_notes(str(repository), seed)
        own.enter()
        with chdir(repository):
            if keep:
                keep(own, notes)
            first = own.run([programs / "dejatui", "notes", "list", "--limit", "1"])
            label = f"{NOTES:,} notes, {place}" if keep else place
            report(f"{label}: the first `notes` command", milliseconds(first))
            _measure_reading(own, programs, label, random.Random(seed).sample(notes, _RUNS), notes)
            if keep is _archive:
                _measure_writing(own, programs, label)
    shutil.rmtree(own.scratch)
    beside_history(home, programs, seed)


def beside_history(home: Home, programs: Path, seed: int) -> None:
    """The main search, over a copy of the history's index, with notes in the history's own words."""
    own = Home(home.history, home.scratch / "notes")
    shutil.copytree(home.ours, own.ours)
    own.enter()
    asked, rng = queries.by_kind(home, _RUNS, seed), random.Random(seed)
    words = sorted({word for texts in asked.values() for text in texts for word in text.split()})
    notes = made_up_notes(recalling.busiest_project(own), seed)
    _archive(own, [note._replace(text=" ".join([note.text, *rng.sample(words, 4)])) for note in notes])
    for label, where in (("no notes", home), (f"{NOTES:,} notes", own)):
        for kind, texts in asked.items():
            commands = [["search", "--json", text] for text in texts]
            time_against_floor(where, programs, f"{label}: `search`, {kind}", commands, 1.75)
        _measure_typing(where, programs, label, [texts[0][:20] for texts in asked.values()])
    recalling.measure_hooks(own, programs, seed, f"{NOTES:,} notes: ")
    shutil.rmtree(own.scratch)
    home.enter()


def _measure_typing(home: Home, programs: Path, label: str, texts: list[str]) -> None:
    with Terminal(home, [programs / "dejatui"]) as terminal:
        terminal.until(b"claude", b"codex")
        terminal.press("", quiet=1.5)
        for screen, opening in (("search", ""), ("Notes", "\x0fnotes worth\r")):
            terminal.press(opening)
            presses = []
            for text in texts:
                presses += [terminal.press(key, quiet=0.15)[0] for key in text if key.isascii()]
                terminal.press(CLEAR)
            report_time(f"{label}: key to paint on the {screen} screen", statistics.median(presses), 0.05)


def _measure_reading(home: Home, programs: Path, label: str, sample: list[Note], notes: list[Note]) -> None:
    words = [note.text.split() for note in sample]
    commonest = statistics.mode(word for note in notes for word in note.text.split())
    queries = {
        "two words": [own[:2] for own in words],
        "the commonest word": [[commonest]] * _RUNS,
        "part of a word": [[own[0][1:-1]] for own in words],
        "a typo": [[own[0][:3] + "x" + own[0][4:], own[1]] for own in words],
        "a question": [["why", "is", *own[:5], "slow?"] for own in words],
        "--command": [["--command", f"make {own[0]} {own[1]}"] for own in words],
    }
    for kind, texts in queries.items():
        commands = [["notes", "search", "--json", *text] for text in texts]
        time_against_floor(home, programs, f"{label}: `notes search`, {kind}", commands, 1.75)
    for what, call in _CALLS.items():
        command = [programs / "python", "-c", _RECALL.format(call=call)]
        times = [
            float(subprocess.check_output([*command, " ".join(own[:4])], env=home.environment))
            for own in words
        ]
        report(f"{label}: a hook's extra time for {what}", milliseconds(statistics.median(times)))


def _measure_writing(home: Home, programs: Path, label: str) -> None:
    saves = [["remember", f"Fact number {number} is worth keeping"] for number in range(_RUNS)]
    time_against_floor(home, programs, f"{label}: `remember`", saves, None)
    export = ["export", "--out", home.scratch / "export.jsonl"]
    for action in (["reflect"], ["reflect", "--undo"], export, ["restore", export[-1]]):
        seconds = home.run([programs / "dejatui", "notes", *action])
        report(f"{label}: `notes {action[0]}{' --undo' * ('--undo' in action)}`", milliseconds(seconds))


def _archive(_: Home, notes: list[Note]) -> None:
    merge_records(Library(), Records(notes, {}, set()))


def _team(_: Home, notes: list[Note]) -> None:
    Path(".agents").mkdir()
    with open(".agents/MEMORY.md", "w") as file:
        print("## Gotchas", file=file)
        for note in notes:
            details = json.dumps({"id": note.id, "type": note.type, "triggers": note.triggers})
            print(f"- {_time(note)[:10]}: {note.text} <!-- dejatui {details} -->", file=file)


def _deja(home: Home, notes: list[Note]) -> None:
    path = home.history / ".local/share/deja/notes.jsonl"
    path.parent.mkdir(parents=True)
    records = ({"ts": _time(note), "project": "shop", "text": note.text} for note in notes)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def _time(note: Note) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(note.created // 1000))
