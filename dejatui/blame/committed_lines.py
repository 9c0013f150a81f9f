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
    versions, edited, written = repository.versions_in(commit), [], []
    added = sum(len(span) for version in versions for span in version.added)
    for version, file in zip(versions, files_at(library, [one.path for one in versions]), strict=True):
        earlier = file._replace(events=[event for event in file.events if event.time < until])
        if edits_of(earlier):
            edited.append((version, earlier))
    contents = repository.contents_of(commit, [version for version, _ in edited])
    for (version, file), content in zip(edited, contents, strict=True):
        if is_binary(content) or len(content) > LARGEST_FILE:
            continue
        lines = attribute(library, file, shown(content, library.policy.masking))
        for line in (one for span in version.added for one in lines[span.start - 1 : span.stop - 1]):
            if not is_distinctive(line.text):
                added -= 1
            elif line.edit and line.session:
                written.append((line.edit, line.session))
    return added, written
