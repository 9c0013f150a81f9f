"""The state of each agent's store and of the index, with a remedy for each problem. It changes nothing."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.queries.inventory import Holdings, holdings
from dejatui.index.repair.soundness import check_archive, terms_are_damaged
from dejatui.index.updates.freshen import failures, is_settled, standing_notes
from dejatui.index.updates.survey import files_of, newest_first, survey
from dejatui.index.writing.reading import Unreadable, batches_of, members_in
from dejatui.install.findings import Finding
from dejatui.settings import Settings
from dejatui.sources.base import Reader
from dejatui.sources.registry import load_readers, readers
from dejatui.sources.scan import roots_of
from dejatui.sources.stamps import Problem, Source
from dejatui.text.labels import counted, home_label
from dejatui.text.sanitise import one_line

StoreState = Literal["ok", "missing", "empty", "unreadable", "parsed-zero"]
IndexState = Literal["ok", "missing", "stale"]

_PROBLEMS_SHOWN = 3


class Store(NamedTuple):
    name: str
    label: str
    state: StoreState
    paths: list[str]
    """Those that exist, or if none does, all that were tried."""
    files: int
    size: int
    holdings: Holdings
    findings: list[Finding]


class IndexHealth(NamedTuple):
    state: IndexState
    path: str
    findings: list[Finding]


def stores(library: Library) -> list[Store]:
    """Those that are there first. It reads the newest transcript of each."""
    return _stores(library, library.settings)


def diagnose(folders: Folders) -> tuple[list[Store], IndexHealth]:
    """Never fails on account of our own files: what is wrong with them is part of the answer."""
    library, path = Library(folders, traceless=True), archive.archive_path(folders)
    try:
        check_archive(folders)
        return _stores(library, library.settings), _index(library)
    except archive.Damaged as damage:
        health = IndexHealth("stale", path, [Finding(f"{damage.problem}.", archive.SALVAGE_ADVICE)])
    except Exception as error:
        fault = Finding(explain(error), "No command can answer until this is mended.")
        health = IndexHealth("stale" if os.path.exists(path) else "missing", path, [fault])
    return _stores(None, Settings()), health


def _stores(library: Library | None, settings: Settings) -> list[Store]:
    db = library.db if library else archive.empty()
    failed, found = failures(db), []
    for reader in readers().values():
        problems = [problem for problem in failed if problem.harness == reader.harness]
        files = files_of(db, reader, settings, problems)
        held = holdings(library, reader.harness) if library else Holdings()
        found.append(_store(reader, roots_of(reader, settings), files, problems, held))
    return sorted(found, key=lambda store: (store.state == "missing", -store.holdings.sessions))


def _store(
    reader: Reader, roots: list[str], files: list[Source], problems: list[Problem], held: Holdings
) -> Store:
    present = list(filter(os.path.exists, roots))
    present += [
        file.path for file in files if reader.project_files and not file.path.startswith(tuple(present))
    ]
    state: StoreState = "ok" if files else "empty" if present else "missing"
    findings = []
    if files:
        newest = newest_first(files)[0]
        try:
            state = _state_by(newest, only=len(files) == 1)
        except Unreadable as failure:
            problems.append(Problem(newest.path, str(failure), reader.harness))
        if state == "parsed-zero":
            problems = [problem for problem in problems if problem.path != newest.path]
            remedy = "If it holds a conversation, the agent's format may have changed: upgrade dejatui."
            findings.append(
                Finding(f"The newest transcript gave no session: {home_label(newest.path)}", remedy)
            )
    if problems:
        state = "unreadable"
        findings += _findings_of(list(dict.fromkeys(problems)))
    if held.skipped:
        skipped = f"{counted(held.skipped, 'line')} could not be read, being damaged or too long."
        findings.append(Finding(skipped, "None needed: the rest of each session is indexed."))
    if held.sessions and not files and not problems:
        gone = f"The store is gone, and {counted(held.sessions, 'session')} of it are kept here alone."
        findings.append(Finding(gone, "If it moved, name its folder under [roots] in config.toml."))
    size = sum(file.size for file in files)
    return Store(reader.harness, reader.label, state, present or roots, len(files), size, held, findings)


def _state_by(file: Source, *, only: bool) -> StoreState:
    members = members_in(file)
    if members == []:
        return "empty" if only else "ok"
    # A database gains a row as soon as the agent opens, so its newest few are given the chance.
    for source in newest_first(members or [file])[:5]:
        if any(batch.messages for batch in batches_of(source)):
            return "ok"
    return "parsed-zero"


def _findings_of(problems: list[Problem]) -> Iterator[Finding]:
    for path, reason, _ in problems[:_PROBLEMS_SHOWN]:
        if Unreadable(reason).will_pass:
            remedy = "It is read once the agent lets go of it."
        elif "ermission" in reason:
            remedy = "Give your user the right to read it."
        else:
            remedy = "It is tried again when it changes. If the agent reads it well, upgrade dejatui."
        yield Finding(f"{home_label(path)}: {one_line(reason)}", f"{remedy} What was indexed is kept.")
    if len(problems) > _PROBLEMS_SHOWN:
        yield Finding(f"{len(problems) - _PROBLEMS_SHOWN:,} more could not be read.", "The same.")


def _index(library: Library) -> IndexHealth:
    folders, path = library.folders, archive.archive_path(library.folders)
    findings = [
        Finding(f"{name}: {why}", "Upgrade or remove its package.") for name, why in load_readers()[1]
    ]
    findings += [Finding(note, "Edit config.toml if that is not meant.") for note in standing_notes(library)]
    if os.path.basename(os.path.dirname(folders.data)) == "hosts":
        shared = "The home folder is on a network filesystem, so each host keeps an archive of its own."
        findings.append(Finding(shared, "None needed."))
    if os.path.isdir(kept := archive.damaged_folder(folders)) and os.listdir(kept):
        remedy = "Delete it when you have no use for it. The next forget or new redaction will."
        findings.append(Finding(f"A salvage keeps a damaged archive in {home_label(kept)}.", remedy))
    if not os.path.exists(path):
        return IndexHealth(
            "missing", path, [Finding("Nothing is indexed yet.", "Run `dejatui index`."), *findings]
        )
    for folder in (folders.data, folders.cache):
        if os.path.isdir(folder) and not os.access(folder, os.W_OK):
            findings.append(
                Finding(f"{home_label(folder)} is read-only.", "Make it writable, or set DEJATUI_HOME.")
            )
    if terms_are_damaged(folders):
        damaged = Finding(
            "The term index is damaged, so searches may miss.", "Run `dejatui index --rebuild`."
        )
        return IndexHealth("stale", path, [damaged, *findings])
    work = survey(library.db, library.settings, library.gate)
    if not work.has_work and is_settled(library):
        return IndexHealth("ok", path, findings)
    count = len(work.changed) + len(work.gone)
    behind = (
        f"{counted(count, 'file')} changed since the last update." if count else "An update is unfinished."
    )
    return IndexHealth("stale", path, [Finding(behind, "Run `dejatui index`, or any search."), *findings])
