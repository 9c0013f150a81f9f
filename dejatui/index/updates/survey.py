"""Comparing the agents' stores with what the archive has read. Changes nothing."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.index import archive
from dejatui.index.locators import FILES, locator_of, members_of, path_in, private_name
from dejatui.index.visibility import Gate
from dejatui.settings import Settings
from dejatui.sources.base import Reader
from dejatui.sources.registry import load_readers, reader_for, readers
from dejatui.sources.scan import Problem, Source, roots_of, scan, stamp_of_paths
from dejatui.text.versions import RULES_VERSION


class Survey(NamedTuple):
    changed: list[Source]
    """Newest first."""
    gone: list[bytes]
    retitled: dict[str, int]
    """The stamp of each reader whose titles outside the transcripts may have changed."""
    problems: list[Problem]

    @property
    def has_work(self) -> bool:
        return bool(self.changed or self.gone or self.retitled)


def version_of(harness: str) -> int:
    """Rises when either the parser or the redaction rules would give other messages."""
    return reader_for(harness).version + RULES_VERSION


def survey(
    db: sqlite3.Connection,
    settings: Settings,
    gate: Gate,
    *,
    everything: bool = False,
    in_projects_only: bool = False,
) -> Survey:
    """Of files. One that holds many sessions is opened only later, by `changed_members`."""
    work = Survey([], [], {}, [Problem(*failure) for failure in load_readers()[1]])
    if unknown := settings.roots.keys() - readers().keys():
        raise settings.error(
            f"roots.{min(unknown)}", f"no agent is called {min(unknown)}. `dejatui sources` lists them"
        )
    known, digest = _known(db, FILES), gate.digest
    for reader in readers().values():
        if in_projects_only and not reader.project_files:
            continue
        found = files_of(db, reader, settings, work.problems)
        if reader.members and digest:
            # Which of its sessions are wanted depends on the gate as well.
            found = [source._replace(stamp=hash((source.stamp, digest))) for source in found]
        work.changed.extend(_changed(found, known, everything))
        if reader.side_files is not list:
            stamp = stamp_of_paths(reader.side_files())
            if stamp != archive.get_meta(db, f"titles:{reader.harness}", hash(())):
                work.retitled[reader.harness] = stamp
    if not in_projects_only:
        work.gone.extend(locator for locator in known if _is_gone(path_in(locator)))
    return work._replace(
        changed=newest_first(work.changed if everything else _not_withheld(db, work.changed, digest))
    )


def files_of(
    db: sqlite3.Connection,
    reader: Reader,
    settings: Settings,
    problems: list[Problem],
    walked: set[str] | None = None,
) -> list[Source]:
    """Under the reader's roots, and in each known project if its agent keeps history there."""
    # Another user's folder, recorded long ago, is no fault worth reporting.
    in_projects = filter(os.path.isfile, project_candidates(db, reader))
    return scan(reader, [*roots_of(reader, settings, problems), *in_projects], problems, walked)


def project_candidates(db: sqlite3.Connection, reader: Reader) -> list[str]:
    # A batch from another machine must not choose which of our files are read.
    own = "SELECT DISTINCT project_path, cwd FROM sessions WHERE origin_project IS NULL"
    places = db.execute(own) if reader.project_files else ()
    folders = {folder for pair in places for folder in pair if folder and folder.startswith("/")}
    return [os.path.join(folder, name) for folder in sorted(folders) for name in reader.project_files]


def changed_members(
    db: sqlite3.Connection, file: Source, members: list[Source], gate: Gate, *, everything: bool
) -> tuple[list[Source], list[bytes]]:
    """Those of a file's sessions that need reading, and the locators of those that it has lost."""
    known = _known(db, members_of(locator_of(file)))
    changed = _changed(members, known, everything)
    return changed if everything else _not_withheld(db, changed, gate.digest), list(known)


def newest_first(sources: Iterable[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: (-source.modified, source.path, source.member or ""))


def withheld_stamp(source: Source, digest: int) -> int:
    """A source that the gate refused is looked at again when either it or the gate changes."""
    return hash((source.stamp, digest))


def _known(db: sqlite3.Connection, span: tuple[bytes, bytes]) -> dict[bytes, tuple[int, int]]:
    rows = db.execute("SELECT locator, stamp, version FROM sources WHERE locator >= ? AND locator < ?", span)
    return {locator: (stamp, version) for locator, stamp, version in rows}


def _changed(found: list[Source], known: dict[bytes, tuple[int, int]], everything: bool) -> list[Source]:
    """Takes what was found out of `known`."""
    ours = version_of(found[0].harness) if found else 0
    changed = []
    for source in found:
        stamp, version = known.pop(locator_of(source), (None, 0))
        # A newer program's reading is as good as ours, so only an older one is redone.
        if stamp != source.stamp or version < ours or everything:
            changed.append(source)
    return changed


def _not_withheld(db: sqlite3.Connection, sources: list[Source], digest: int) -> list[Source]:
    if not (sources and digest):
        return sources
    withheld = dict(db.execute("SELECT name, stamp FROM withheld"))
    return [
        one for one in sources if withheld.get(private_name(locator_of(one))) != withheld_stamp(one, digest)
    ]


def _is_gone(path: str) -> bool:
    """Not being in the scan is no proof: its folder may be unreadable, or outside this process's roots."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
    return False
