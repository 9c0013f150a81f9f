"""The most edited files."""

from collections import Counter, defaultdict

from dejatui.blame.checkouts import Checkouts, is_under, shared_segments, slashed
from dejatui.index.library import Library
from dejatui.index.queries import counts
from dejatui.stats.ledger import Ledger
from dejatui.stats.moves import latest_names
from dejatui.stats.rows import Row, distinct, filter_text


def most_edited(library: Library, ledger: Ledger, most: int | None) -> tuple[list[Row], int]:
    """The first rows, and how many edits there are in all."""
    owners, checkouts = ledger.owners, Checkouts(library)
    counted = [
        (checkouts.main_path(recorded), recorded, count, editors)
        for recorded, count, editors in counts.edit_counts(library, owners, ledger.with_replays)
    ]
    edits: Counter[str] = Counter()
    for path, _, count, _ in counted:
        edits[path] += count
    renamed = latest_names(library, checkouts, edits, most)
    edits.clear()
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for path, recorded, count, editors in counted:
        path = renamed.get(path, path)
        edits[path] += count
        records[path][recorded] = editors

    rows = []
    for path in sorted(edits, key=lambda path: (-edits[path], path))[:most]:
        members = distinct(owners[int(one)] for listed in records[path].values() for one in listed.split(","))
        shown = name = ledger.mask(path)
        end = _shared_end(list(records[path])) or path
        sought = filter_text("file", ledger.mask(end))
        projects = {one.project_path for one in members}
        if holder := max((one for one in projects if one and is_under(path, one)), key=len, default=""):
            project, folder = ledger.projects[holder], ledger.mask(holder) + "/"
            name = f"{project}/{shown.removeprefix(folder)}" if shown.startswith(folder) else shown
            sought += f" {filter_text('project', project)}" * (end != path and len(projects) == 1)
        rows.append(Row(name, members, edits[path], path=shown, sought=sought))
    return rows, edits.total()


def _shared_end(paths: list[str]) -> str:
    """What `file:` finds each of them by."""
    end = slashed(paths[0]).split("/")[::-1]
    for path in paths[1:]:
        end = shared_segments(end, slashed(path).split("/")[::-1]).split("/")[:-1]
    return "/".join(end[::-1])
