"""Waiting, at next to no cost, until an agent's store or one of our lists may have changed."""

import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from watchfiles import watch

from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.updates.survey import project_candidates, stamps_of
from dejatui.index.visibility import gate_files
from dejatui.settings import settings_path
from dejatui.sources.registry import readers
from dejatui.sources.scan import roots_of

TICK_MILLISECONDS = 250
_SWEEP_SECONDS = 30
"""A network filesystem reports no change made from another host, so everything is looked at now and then."""
_POLL_SECONDS = 1
_SHARE_OF_A_CORE = 0.005


class _Targets(NamedTuple):
    folders: frozenset[str]
    """Anything that happens in these counts."""
    paths: frozenset[str]
    """Files and folders elsewhere, present or not. For an absent one, the first step towards it."""
    cost: float
    """The seconds that looking through the stores took."""

    @property
    def watched(self) -> list[str]:
        return list(filter(os.path.isdir, self.folders | set(map(os.path.dirname, self.paths))))

    def concern(self, path: str) -> bool:
        return path in self.paths or os.path.dirname(path) in self.folders


def changes(library: Library, is_asked: Callable[[], bool]) -> Iterator[None]:
    """Yields when an update is due. `is_asked` makes one due at once."""
    while True:
        targets, projects = _targets(library), archive.count_projects(library.db)
        sweep_at = time.monotonic() + max(_SWEEP_SECONDS, targets.cost / _SHARE_OF_A_CORE)
        # The first is for what changed before the watch began.
        due = True
        for paths in _ticks(targets):
            seen = [path for path in paths or () if targets.concern(path)]
            if due or seen or paths is None or is_asked():
                due = False
                yield
                if any(map(os.path.isdir, seen)) or archive.count_projects(library.db) != projects:
                    break
            if time.monotonic() > sweep_at:
                break


def _ticks(targets: _Targets) -> Iterator[list[str] | None]:
    """The paths that changed since the last tick, or None where the system cannot say."""
    try:
        for events in watch(
            *targets.watched,
            watch_filter=None,
            debounce=TICK_MILLISECONDS,
            step=TICK_MILLISECONDS // 2,
            rust_timeout=TICK_MILLISECONDS,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
        ):
            yield [path for _, path in events]
    except (OSError, RuntimeError, ValueError):
        # Such as when the system's limit on watches is reached.
        while True:
            time.sleep(max(_POLL_SECONDS, targets.cost * 10))
            yield None


def _targets(library: Library) -> _Targets:
    start, folders = time.monotonic(), set[str]()
    paths = [settings_path(library.folders), *gate_files(library.folders)]
    for reader in readers().values():
        paths += [
            *roots_of(reader, library.settings),
            *reader.side_files(),
            *project_candidates(library.db, reader),
        ]
        for file in stamps_of(library.db, reader, library.settings, [], folders):
            paths += [file, *(reader.companions(file) if reader.companions else ())]
    elsewhere = (path for path in paths if os.path.dirname(path) not in folders)
    return _Targets(frozenset(folders), frozenset(map(_first_step, elsewhere)), time.monotonic() - start)


def _first_step(path: str) -> str:
    """The path, or the ancestor of it whose arrival can be seen from a folder that exists."""
    while (parent := os.path.dirname(path)) != path and not os.path.isdir(parent):
        path = parent
    return path
