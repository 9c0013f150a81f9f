"""The most edited files. As in blame, a file is one file in every worktree and under every name."""

from collections import Counter, defaultdict
from collections.abc import Callable

from dejatui.blame.checkouts import Checkouts, is_under, shared_segments, slashed
from dejatui.index import counts, file_history
from dejatui.index.library import Library
from dejatui.stats.ledger import Ledger
from dejatui.stats.rows import Row, distinct, filter_text


def most_edited(library: Library, ledger: Ledger, most: int | None) -> tuple[list[Row], int, int]:
    """The first rows, and how many files and edits there are in all."""
    owners, name_today = ledger.owners, _namer(library)
    edits: Counter[str] = Counter()
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for recorded, count, editors in counts.edit_counts(library, owners, ledger.with_replays):
        path = name_today(recorded)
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
    return rows, len(edits), edits.total()


def _namer(library: Library) -> Callable[[str], str]:
    """From a recorded path to the file's latest one in the main checkout."""
    checkouts = Checkouts(library)
    sources = [move.path for move in file_history.patch_moves(library)]
    commands = file_history.moving_commands(library)
    if not (sources or commands):
        return checkouts.main_path

    from dejatui.blame.renames import Renames
    from dejatui.blame.shell_moves import moves_in

    sources += [
        source for text, folder in {one[1:] for one in commands} for source, _ in moves_in(text, folder)
    ]
    moved, renames = set(map(checkouts.main_path, sources)), Renames(library, checkouts)

    def name_today(recorded: str) -> str:
        # Following a file takes several queries, so it is done only where something was moved.
        path = place = checkouts.main_path(recorded)
        while place and place not in moved:
            place = place.rpartition("/")[0]
        return renames.latest_name(path) if place else path

    return name_today


def _shared_end(paths: list[str]) -> str:
    """What `file:` finds each of them by."""
    end = slashed(paths[0]).split("/")[::-1]
    for path in paths[1:]:
        end = shared_segments(end, slashed(path).split("/")[::-1]).split("/")[:-1]
    return "/".join(end[::-1])
