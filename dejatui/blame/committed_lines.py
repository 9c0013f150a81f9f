"""The edits that wrote the lines that a commit adds."""

from dejatui.blame import repository
from dejatui.blame.alignment import is_distinctive
from dejatui.blame.file_text import LARGEST_FILE, is_binary, shown
from dejatui.blame.lines import attribute
from dejatui.blame.repository import Commit
from dejatui.blame.timeline import Event, edits_of, files_at
from dejatui.index.library import Library
from dejatui.model import Session


def writers_of(library: Library, commit: Commit, until: int) -> tuple[int, list[tuple[Event, Session]]]:
    """How many lines it adds, and an edit from before `until` for each that has one.

    Common lines are in neither, in the files that agents had edited by then.
    """
    additions, versions = repository.additions_in(commit), repository.versions_in(commit)
    added = sum(len(span) for _, spans in additions for span in spans)
    spans_of, written = dict(additions), []
    for version, file in zip(versions, files_at(library, [one.path for one in versions]), strict=True):
        earlier = file._replace(events=[event for event in file.events if event.time < until])
        spans = spans_of.get((version.old_blob, version.new_blob))
        if not (spans and edits_of(earlier)):
            continue
        content = repository.content_of(commit, version)
        if is_binary(content) or len(content) > LARGEST_FILE:
            continue
        lines = attribute(library, earlier, shown(content, library.policy.masking))
        for line in (one for span in spans for one in lines[max(span.start - 1, 0) :][: len(span)]):
            if not is_distinctive(line.text):
                added -= 1
            elif line.edit and line.session:
                written.append((line.edit, line.session))
    return added, written
