"""Continuing a session in the agent that recorded it."""

import os
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Collection
from typing import NamedTuple, NoReturn

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.model import Session

_SAFE_ID = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,199}"
"""Ids come from transcripts, and must not pass for an option or a path."""


class Launch(NamedTuple):
    argv: tuple[str, ...]
    folder: str | None

    @property
    def command(self) -> str:
        """For a POSIX shell."""
        run = shlex.join(self.argv)
        return f"cd {shlex.quote(self.folder)} && {run}" if self.folder else run


class Plan(NamedTuple):
    session: Session
    """The one asked for, or the parent of a subagent."""
    launch: Launch | None = None
    """None where no command could resume it, on any machine."""
    problem: str = ""
    """Why it cannot be launched as it stands."""
    elsewhere: tuple[tuple[str, Launch], ...] = ()
    """Other folders to try, each with what to call it."""


def plan_resume(library: Library, session: Session, *, demo: bool = False) -> Plan:
    from dejatui.sources.registry import readers

    main = _main_session(library, session)
    if main is None:
        return Plan(session, problem="A subagent resumes through its parent, which is not in the history.")
    reader = readers().get(main.harness)
    agent = reader.label if reader else main.harness
    if reader is None or reader.resume is None:
        return Plan(main, problem=f"{agent} has no command that resumes a session.")
    if not re.fullmatch(_SAFE_ID, main.session_id):
        return Plan(main, problem=f"This session's id is not safe to pass to {agent}.")
    if main.machine:
        return Plan(
            main, problem=f"This session was recorded on {main.machine}. {agent} can resume it only there."
        )
    if main.archived or not os.path.exists(main.path):
        return Plan(main, problem=f"{agent}'s own transcript is gone, so it has nothing to resume from.")

    folder = main.cwd if main.cwd and os.path.isabs(main.cwd) else None
    launch = Launch(tuple(reader.resume(main.session_id, main.path)), folder)
    if not launch.argv:
        return Plan(main, problem=f"{agent} has no command that resumes a session of this kind.")
    if demo:
        return Plan(main, launch, f"This is the demo, so {agent} is not started.")
    if not shutil.which(launch.argv[0]):
        return Plan(main, launch, f"{agent} cannot be started: `{launch.argv[0]}` is not on PATH.")
    if folder and can_enter(folder):
        return Plan(main, launch)
    problem = folder_problem(main)
    elsewhere = tuple(
        (name, launch._replace(folder=other)) for name, other in other_folders(main, reader.resumes_anywhere)
    )
    if elsewhere and not reader.resumes_anywhere:
        problem += f"\n{agent} keeps sessions by folder, and may not find this one from another."
    return Plan(main, launch, problem, elsewhere)


def ignored_signals() -> frozenset[int]:
    """Ask before anything changes them. Python ignores two by itself, whatever the user had."""
    ignored = {number for number in signal.valid_signals() if signal.getsignal(number) is signal.SIG_IGN}
    return frozenset(ignored - {signal.SIGPIPE, signal.SIGXFSZ})


def hand_over(launch: Launch, ignored: Collection[int]) -> NoReturn:
    """Replaces this process with the agent, which starts with just those signals ignored."""
    # Looked up before moving, so that a relative entry in PATH cannot pick a program from the project.
    found = shutil.which(launch.argv[0])
    if found is None:
        raise DejatuiError(f"`{launch.argv[0]}` is not on PATH.")
    program = os.path.abspath(found)
    sys.stdout.flush()
    if launch.folder:
        os.chdir(launch.folder)
        os.environ["PWD"] = launch.folder
    for number in {*ignored, *ignored_signals(), signal.SIGPIPE, signal.SIGXFSZ}:
        signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)
    try:
        os.execvp(program, list(launch.argv))
    except OSError as error:
        raise DejatuiError(f"{program} could not be started: {error.strerror}.") from None


def _main_session(library: Library, session: Session) -> Session | None:
    seen = set()
    while session.subagent:
        seen.add(session.number)
        parent = library.catalog.parent(session)
        if parent is None or parent.number in seen:
            return None
        session = parent
    return session


def folder_problem(session: Session) -> str:
    if not session.cwd:
        return "The session does not say which folder it worked in."
    if session.machine:
        return f"The session's folder is on {session.machine}, and not here: {session.cwd}"
    return f"The session's folder is gone, or cannot be entered: {session.cwd}"


def other_folders(session: Session, anywhere: bool) -> list[tuple[str, str]]:
    from dejatui.index.projects import project_path

    roots = [session.project_path, project_path(session.cwd or "")] if session.cwd else []
    root = next(filter(can_enter, roots), None)
    folders = [("the repository root", root)] if root else []
    if anywhere:
        try:
            current = os.getcwd()
        except FileNotFoundError:
            return folders
        if current != root:
            folders.append(("the current folder", current))
    return folders


def can_enter(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isdir(folder) and os.access(folder, os.X_OK)
