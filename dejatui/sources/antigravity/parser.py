"""Puts a conversation together from its transcript, its database and the root's lists of workspaces."""

import os
from collections.abc import Iterator
from contextlib import suppress

from dejatui.sources.antigravity import FULL_TRANSCRIPT, TRANSCRIPT, locate
from dejatui.sources.antigravity.trajectory import describe, record_steps
from dejatui.sources.antigravity.transcript import Steps, TranscriptTalk
from dejatui.sources.antigravity.workspaces import workspace_of
from dejatui.sources.base import Batch, Facts
from dejatui.sources.database import open_read_only
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import feed_records
from dejatui.sources.whole import whole_batches

FORMS = {TRANSCRIPT: 1, FULL_TRANSCRIPT: 2}
ROOTS = {"antigravity": 1, "antigravity-ide": 2, "antigravity-cli": 3}


def read(path: str) -> Iterator[Batch]:
    root, name, database_path = locate(path)
    facts = Facts(printable_path(name) or printable_path(path))
    talk = TranscriptTalk(workspace_of(root, facts.session_id))
    if path == database_path:
        with open_read_only(path) as database:
            facts = describe(database, facts)
            talk.folder = talk.folder or facts.cwd
            skipped = record_steps(database, talk)
    else:
        # The database only adds a title and counts, so its absence or damage costs no more than those.
        with suppress(OSError), open_read_only(database_path) as database:
            facts = describe(database, facts)
        talk.folder = talk.folder or facts.cwd
        steps = Steps()
        skipped = feed_records(path, steps.add)
        for step in steps.in_order():
            talk.step(step)
    # Upgrades and imports copy conversations between roots, and the copy that went on is the longest.
    form, place = FORMS.get(os.path.basename(path), 0), ROOTS.get(os.path.basename(root), 0)
    generation = form << 40 | talk.recorder.position << 2 | place
    facts = facts._replace(cwd=talk.folder, model=facts.model or talk.model, generation=generation)
    return whole_batches(talk.recorder, facts, skipped)
