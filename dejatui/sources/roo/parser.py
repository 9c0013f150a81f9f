"""A Roo Code task: Cline's transcript, with a listing of its own beside it."""

import os
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts
from dejatui.sources.cline.tasks import TOTALS, TaskConversation, read_task
from dejatui.sources.documents import read_side_file
from dejatui.sources.files import printable_path
from dejatui.sources.roo import LISTING
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import as_count, as_record, as_text
from dejatui.sources.whole import whole_batches


def read(path: str) -> Iterator[Batch]:
    folder = os.path.dirname(path)
    entry = as_record(read_side_file(os.path.join(folder, LISTING)))
    task = printable_path(os.path.basename(folder) or path)
    talk = TaskConversation(task, as_text(entry.get("workspace")) or None)
    read_task(path, talk, entry)
    sent, received, reads, writes = (as_count(entry.get(key)) for key in TOTALS)
    tokens = TokenSums()
    # Older versions left cached tokens out of `tokensIn`, which shows when it is the smaller.
    tokens.add(talk.model, sent, received, reads, writes, input_has_cache=sent >= reads + writes)
    parent = as_text(entry.get("parentTaskId")) or None
    facts = Facts(
        session_id=task,
        cwd=talk.folder,
        title=as_text(entry.get("task")) or None,
        model=talk.model,
        subagent=bool(parent),
        parent_id=parent,
        usage=tokens.by_model(),
    )
    return whole_batches(talk.recorder, facts)
