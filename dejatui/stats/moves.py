"""Following edited files through their renames, so that each has one row, as it has one blame."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from heapq import nlargest

from dejatui.blame.checkouts import Checkouts
from dejatui.index.library import Library
from dejatui.index.queries import file_history

_Moves = Mapping[str, set[str]]
"""By the file or folder that was moved, where it went."""


def latest_names(
    library: Library, checkouts: Checkouts, edits: Mapping[str, int], most: int | None
) -> dict[str, str]:
    """For the paths that may have been moved, and may then be among the `most` edited.

    Following a file takes several queries, so it is not done where the answer cannot change those rows.
    """
    moves: dict[str, set[str]] = defaultdict(set)
    for source, target in _recorded_moves(library):
        moves[checkouts.main_path(source)].add(checkouts.main_path(target))
    if not moves:
        return {}

    from dejatui.blame.renames import Renames

    reach = {path: _possible_names(path, moves) for path in edits}
    at_best: Counter[str] = Counter()
    for path, names in reach.items():
        at_best.update(dict.fromkeys(names, edits[path]))
    unmoved = [edits[path] for path, names in reach.items() if len(names) == 1]
    needed = nlargest(most, unmoved)[-1] if most and len(unmoved) >= most else 0
    renames = Renames(library, checkouts)
    return {
        path: renames.latest_name(path)
        for path, names in reach.items()
        if len(names) > 1 and any(at_best[name] >= needed for name in names)
    }


def _recorded_moves(library: Library) -> Iterator[tuple[str, str]]:
    yield from ((move.path, move.moved_to or "") for move in file_history.patch_moves(library))
    for text, folder in {command[1:] for command in file_history.moving_commands(library)}:
        from dejatui.blame.shell_moves import moves_in

        yield from moves_in(text, folder)


def _possible_names(path: str, moves: _Moves) -> list[str]:
    """Whatever the order of the moves. Each is taken once, or a folder moved into itself would never end."""
    names, taken = [path], set()
    for name in names:
        place = name
        while place:
            if place in moves and place not in taken:
                taken.add(place)
                names += [target + name[len(place) :] for target in moves[place]]
            place = place.rpartition("/")[0]
    return names
