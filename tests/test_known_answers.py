"""Whole histories whose answers are known: a generated one, and files that the agents wrote."""

import json
import shutil
from pathlib import Path

from benchmarks import make_history
from benchmarks.indexing import missed_needles, secrets_kept
from dejatui.sources.registry import readers
from tests.history import found, indexed


def test_generated_history_gives_up_its_needles_and_edits_but_no_secret(home):
    truth = make_history.write_history(make_history.World(5, projects=4), home, 8_000_000, session_kb=15)
    library = indexed()
    assert missed_needles(library, truth["needles"]) == []
    assert (
        secrets_kept(Path(library.folders.data).parent, [one["value"] for one in truth["secrets"]]) == set()
    )
    edits = library.db.execute(
        "SELECT files.path, session_id, count(*) FROM file_events JOIN files ON file = files.number "
        "JOIN sessions ON session = sessions.number WHERE action != 'read' AND ok GROUP BY 1, 2"
    )
    assert set(edits) == {(path, *one) for path, counts in truth["edits"].items() for one in counts.items()}


def test_every_sample_is_listed_titled_and_found(samples, home):
    shutil.copytree(samples / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    library = indexed()
    entries = [
        entry for entry in json.loads((samples / "expect.json").read_text()) if entry["harness"] in readers()
    ]
    assert entries
    for entry in entries:
        scope = "is:subagent" if entry.get("subagent") else ""
        session = library.catalog.find(entry["id"])
        assert entry["id"] in found(scope, library=library)
        assert (session.harness, session.cwd, session.path) == (
            entry["harness"],
            entry["cwd"],
            str(home / entry["file"]),
        )
        assert session.title != "(no prompt)"
        assert not entry["title_not"] or entry["title_not"] not in session.title
        for phrase in filter(None, (entry[f"{role}_phrase"] for role in ("user", "assistant", "tool"))):
            assert found(f'"{phrase}" {scope}', "exact", library)[:1] == [entry["id"]], phrase
            assert entry["id"] in found(f"{phrase} {scope}", "exact", library), phrase
