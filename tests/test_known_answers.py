"""A whole generated history, whose answers are known."""

from pathlib import Path

from benchmarks import make_history
from benchmarks.indexing import missed_needles, secrets_kept
from tests.history import indexed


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
