"""Comparing the agents' stores with what the archive has read. Changes nothing."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from dejatui.config import switched_on
from dejatui.index import archive
from dejatui.index.locators import FILES, files_of_agent, locator_of, members_of, path_in, private_name
from dejatui.index.updates.status import Survey
from dejatui.index.visibility import Gate
from dejatui.settings import Settings
from dejatui.sources.base import Reader
from dejatui.sources.registry import load_readers, reader_for, readers
from dejatui.sources.scan import roots_of, scan, sources_of
from dejatui.sources.stamps import Problem, Source, Stamps, stamp_of_paths
from dejatui.text.versions import RULES_VERSION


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
    digest = gate.digest
    unseen: list[bytes] = []
    for reader in readers().values():
        if in_projects_only and not reader.project_files:
            continue
        found = stamps_of(db, reader, settings, work.problems)
        if reader.members and digest:
            # Which of its sessions are wanted depends on the gate as well.
            found = {path: hash((stamp, digest)) for path, stamp in found.items()}
        unseen += _strike_off(db, files_of_agent(reader.harness), found, reader.harness, everything)
        work.changed.extend(sources_of(reader.harness, found))
        if reader.side_files is not list:
            stamp = stamp_of_paths(reader.side_files())
            if stamp != archive.get_meta(db, f"titles:{reader.harness}", hash(())):
                work.retitled[reader.harness] = stamp
    if not in_projects_only:
        unseen += _without_reader(db)
        work.gone.extend(locator for locator in unseen if _is_gone(path_in(locator)))
    return work._replace(
        changed=newest_first(work.changed if everything else _not_withheld(db, work.changed, digest))
    )


def files_of(
    db: sqlite3.Connection, reader: Reader, settings: Settings, problems: list[Problem]
) -> list[Source]:
    return list(sources_of(reader.harness, stamps_of(db, reader, settings, problems)))


def stamps_of(
    db: sqlite3.Connection,
    reader: Reader,
    settings: Settings,
    problems: list[Problem],
    walked: set[str] | None = None,
) -> Stamps:
    """Under the reader's roots, and in each known project if its agent keeps history there."""
    # Another user's folder, recorded long ago, is no fault worth reporting.
    in_projects = filter(os.path.isfile, project_candidates(db, reader))
    return scan(reader, [*roots_of(reader, settings, problems), *in_projects], problems, walked)


def project_candidates(db: sqlite3.Connection, reader: Reader) -> list[str]:
    if not reader.project_files:
        return []
    # A batch from another machine must not choose which of our files are read.
    own = "SELECT DISTINCT project_path, cwd FROM sessions WHERE origin_project IS NULL"
    folders = {folder for pair in db.execute(own) for folder in pair if folder and folder.startswith("/")}
    known = [os.path.join(folder, name) for folder in sorted(folders) for name in reader.project_files]
    # Those here come last, so that a file keeps the path that it is known by if a link leads to it.
    return [*known, *filter(None, map(_file_here, reader.project_files))]


def _file_here(name: str) -> str | None:
    """In the working folder or above it in its repository, where the demo must find nothing real."""
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return None
    while not os.path.exists(path := os.path.join(folder, name)):
        if folder == os.path.dirname(folder) or os.path.exists(os.path.join(folder, ".git")):
            return None
        folder = os.path.dirname(folder)
    return None if switched_on("DEJATUI_DEMO") else path


def changed_members(
    db: sqlite3.Connection, file: Source, members: list[Source], gate: Gate, *, everything: bool
) -> tuple[list[Source], list[bytes]]:
    """Those of a file's sessions that need reading, and the locators of those that it has lost."""
    found = {member.member or "": member.stamp for member in members}
    lost = _strike_off(db, members_of(locator_of(file)), found, file.harness, everything)
    changed = [member for member in members if member.member in found]
    return changed if everything else _not_withheld(db, changed, gate.digest), lost


def newest_first(sources: Iterable[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: (-source.modified, source.path, source.member or ""))


def withheld_stamp(source: Source, digest: int) -> int:
    """A source that the gate refused is looked at again when either it or the gate changes."""
    return hash((source.stamp, digest))


def _strike_off(
    db: sqlite3.Connection, span: tuple[bytes, bytes], found: Stamps, harness: str, everything: bool
) -> list[bytes]:
    """Takes out of `found` what was read as it now stands. Returns the span's locators that it lacks."""
    start, end = span
    # A newer program's reading is as good as ours, so only an older one is redone.
    rows = db.execute(
        "SELECT substr(locator, length(?1) + 1), iif(version >= ?3 AND NOT ?4, stamp, NULL) "
        "FROM sources WHERE locator >= ?1 AND locator < ?2",
        (start, end, version_of(harness), everything),
    )
    lacking = []
    for ending, stamp in rows:
        name = ending.decode("utf-8", "surrogateescape").removesuffix("\0")
        if (now := found.get(name)) is None:
            lacking.append(start + ending)
        elif now == stamp:
            del found[name]
    return lacking


def _without_reader(db: sqlite3.Connection) -> Iterator[bytes]:
    """The files of plug-ins that have been removed, which lie in the gaps between the others' spans."""
    edges = [FILES[0], *(edge for span in sorted(map(files_of_agent, readers())) for edge in span), FILES[1]]
    for gap in zip(edges[::2], edges[1::2], strict=True):
        rows = db.execute("SELECT locator FROM sources WHERE locator >= ? AND locator < ?", gap)
        yield from (locator for [locator] in rows)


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
