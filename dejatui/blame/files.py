"""Lists of files to choose from: all that agents touched, those of one session, and those like a name."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from dejatui.blame.checkouts import Checkouts, base_name, is_under, project_of, slashed
from dejatui.blame.timeline import Event, shown_path
from dejatui.index.library import Library
from dejatui.index.queries import file_history
from dejatui.model import Session
from dejatui.text.labels import counted, day_label, home_label, lines_label
from dejatui.text.sanitise import one_line

_ALIKE = 75
"""Of 100: one slip in four letters."""
_SUGGESTIONS = 5


class Listed(NamedTuple):
    path: str
    label: str
    detail: str


def every_file(library: Library) -> list[Listed]:
    """The last changed first, and those that were only read at the end."""
    checkouts = Checkouts(library)
    totals: dict[str, tuple[int, int]] = {}
    for path, edits, time in file_history.touched_files(library):
        main = checkouts.main_path(path)
        other_edits, other_time = totals.get(main, (0, 0))
        totals[main] = edits + other_edits, max(time, other_time)
    return [
        Listed(
            path,
            label_of(library, path),
            f"{counted(edits, 'edit') if edits else 'read'} · {day_label(time)}",
        )
        for path, (edits, time) in sorted(totals.items(), key=lambda pair: (not pair[1][0], -pair[1][1]))
    ]


def changed_by(library: Library, session: Session) -> list[Listed]:
    """With the work of its subagents, in the order first changed. What it replays is a stored parent's."""
    family, is_orphan = [session], library.catalog.parent(session) is None
    for member in family:
        family += [one for one in library.catalog.subagents(member) if one not in family]
    changes: dict[str, list[Event]] = {}
    for event in file_history.changes_in(library, [member.number for member in family]):
        if not event.replayed or (is_orphan and event.session == session.number):
            earlier = changes.pop(event.path, []) if event.moved_to else []
            changes.setdefault(event.moved_to or event.path, []).extend([*earlier, event])
    return [Listed(path, label_of(library, path, session.cwd), _total(own)) for path, own in changes.items()]


def label_of(library: Library, path: str, folder: str | None = None) -> str:
    """As seen from `folder`, if it is in there."""
    path = shown_path(library, path)
    return (
        one_line(path[len(folder.rstrip("/")) + 1 :])
        if folder and is_under(path, folder)
        else home_label(path)
    )


def project_label_of(library: Library, path: str) -> str:
    """From its project's folder on."""
    path = slashed(path)
    return label_of(library, path, project_of(library, path).rpartition("/")[0])


def named_by(library: Library, session: Session, call: int) -> list[str]:
    return list(dict.fromkeys(file_history.paths_of_call(library, session.number, call)))


def matching(files: Sequence[Listed], typed: str) -> list[Listed]:
    """Those that hold each word with a slip, or its letters in order. A match in the name counts most."""
    scores = dict.fromkeys(range(len(files)), 0.0)
    for word in typed.lower().split():
        labels = {place: files[place].label.lower() for place in scores}
        alike = process.extract_iter(word, labels, scorer=fuzz.partial_ratio)
        scores = {
            place: scores[place] + likeness * (3 if likeness == 100 else 1) + _likeness_of_name(word, label)
            for label, likeness, place in alike
            if likeness >= _ALIKE or LCSseq.similarity(word, label) == len(word)
        }
    return [files[place] for place in sorted(scores, key=lambda place: -scores[place])]


def near(library: Library, path: str) -> list[str]:
    """Touched files with a name like this one's, the nearest first, for display."""
    name, scores = base_name(path).lower(), {}
    for one in file_history.every_path(library):
        other = base_name(one).lower()
        likeness = 100 if other.partition(".")[0] == name else fuzz.ratio(name, other)
        if likeness >= _ALIKE:
            scores[one] = likeness + fuzz.ratio(path, one)
    best = map(Checkouts(library).main_path, sorted(scores, key=lambda one: -scores[one])[:_SUGGESTIONS])
    return [shown_path(library, one) for one in dict.fromkeys(best)]


def _likeness_of_name(word: str, label: str) -> float:
    name = base_name(label)
    return fuzz.ratio(word, name) + 50 * (word in name)


def _total(changes: list[Event]) -> str:
    lines = lines_label(sum(one.added for one in changes), sum(one.removed for one in changes))
    outcome = "deleted" if changes[-1].action == "delete" else lines
    return " · ".join(filter(None, (outcome, counted(len(changes), "edit"))))
