"""Continuing one agent's session in another, with its digest as the first prompt."""

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from typing import NamedTuple

from dejatui.briefs import budgets
from dejatui.briefs.digest import session_brief, title_of
from dejatui.briefs.reader import Audience
from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session
from dejatui.resume import Launch, can_enter, folder_problem, other_folders
from dejatui.sources.registry import readers
from dejatui.text.framing import FRAME_BYTES, TAG, framed
from dejatui.text.sanitise import one_line

LONGEST_ARGUMENT = 120_000
"""In bytes. Linux refuses one of 128 KiB."""

STARTERS = {
    "claude": ("claude",),
    "codex": ("codex",),
    "opencode": ("opencode", "--prompt"),
    "gemini": ("gemini", "--prompt-interactive"),
    "cursor": ("cursor-agent",),
    "copilot": ("copilot", "--interactive"),
    "qwen": ("qwen", "--prompt-interactive"),
    "antigravity": ("agy", "--prompt-interactive"),
    "droid": ("droid",),
    "cline": ("cline", "-i"),
    "goose": ("goose", "run", "--interactive", "--text"),
    "grok": ("grok",),
    "pi": ("pi",),
    "omp": ("omp",),
    "vibe": ("vibe",),
    "continue": ("cn",),
}
"""What stands before a first prompt that leaves the agent open. Other agents would answer once and exit."""

_REQUEST = "Check the digest against the files, say where the work stands, and go on with what is left open."
_OPENING = r'Continue "(.+?)(?:" from .*)?'
_PEOPLE = range(1000, 60_000), range(65_536, 2**32)
"""The user ids that are not the system's."""


class Handoff(NamedTuple):
    prompt: str
    launch: Launch | None = None
    """None where no command could start the agent with it."""
    problem: str = ""
    """Why it cannot be launched as it stands."""
    elsewhere: tuple[tuple[str, Launch], ...] = ()
    """Other folders to try, each with what to call it."""


def agent_named(name: str) -> str:
    """By our name for it, or its program's."""
    wanted = one_line(name).lower()
    programs = {starter[0]: agent for agent, starter in STARTERS.items()}
    if (agent := programs.get(wanted, wanted)) in readers():
        return agent
    raise UsageError(f"No agent is called {wanted!r}. These can be started: {', '.join(STARTERS)}.")


def label_of(agent: str) -> str:
    reader = readers().get(agent)
    return reader.label if reader else agent


def is_installed(agent: str) -> bool:
    return agent in STARTERS and shutil.which(STARTERS[agent][0]) is not None


def first_prompt(library: Library, session: Session, budget: int = budgets.HANDOFF) -> str:
    """Only what stands outside the frame is indexed again, so the first line names the new session."""
    mask = outgoing_mask(library)
    audience = Audience(lambda text: _without_mentions(mask(text)))
    if handed_off_before := re.fullmatch(_OPENING, session.title):
        session = session._replace(title=handed_off_before[1])
    title = re.sub(f"(?i){TAG}", "recall", title_of(library, session, audience))
    opening = f'Continue "{title}" from {_origin(session)}.'
    room = budget - FRAME_BYTES - len(f"{opening}\n\n\n\n{_REQUEST}\n".encode())
    return f"{opening}\n\n{framed(session_brief(library, session, room, audience))}\n\n{_REQUEST}"


def plan_handoff(
    library: Library,
    session: Session,
    agent: str,
    *,
    budget: int = budgets.HANDOFF,
    folder: str | None = None,
    private: bool | None = None,
    demo: bool = False,
) -> Handoff:
    """`private` keeps the digest out of the arguments. By default, so do other people on the machine."""
    prompt, label = first_prompt(library, session, budget), label_of(agent)
    if agent not in STARTERS:
        return Handoff(prompt, problem=f"{label} has no known command that opens it with a first prompt.")
    private = others_are_here() if private is None else private
    argument = _fetching_prompt(session, budget) if private else prompt
    if len(argument.encode()) > LONGEST_ARGUMENT:
        problem = f"The digest is over the {LONGEST_ARGUMENT:,} bytes that an argument can hold."
        return Handoff(prompt, problem=f"{problem} Lower --budget, or add --private.")
    start = os.path.abspath(folder) if folder else session.cwd if os.path.isabs(session.cwd or "") else None
    # Agents read their arguments as UTF-8, whatever the locale says.
    launch = Launch((*STARTERS[agent], os.fsdecode(argument.encode())), start)
    if demo:
        return Handoff(prompt, launch, f"This is the demo, so {label} is not started.")
    if not is_installed(agent):
        return Handoff(prompt, launch, f"{label} cannot be started: `{launch.argv[0]}` is not on PATH.")
    if start and can_enter(start):
        return Handoff(prompt, launch)
    problem = f"That folder cannot be entered: {one_line(folder)}" if folder else folder_problem(session)
    elsewhere = ((name, launch._replace(folder=other)) for name, other in other_folders(session, True))
    return Handoff(prompt, launch, problem, tuple(elsewhere))


def others_are_here(processes: str = "/proc") -> bool:
    """Whether other people's processes can be seen, in which case ours can be, with their arguments."""
    owners = set()
    for name in os.listdir(processes) if os.path.isdir(processes) else ():
        with suppress(OSError):
            owners.add(os.stat(os.path.join(processes, name)).st_uid)
    return any(owner in people for owner in owners - {os.getuid()} for people in _PEOPLE)


def _origin(session: Session) -> str:
    return f"{label_of(session.harness)} session {session.id}"


def _fetching_prompt(session: Session, budget: int) -> str:
    """Holds nothing of the session, and leaves no copy on disk for a forget to miss."""
    program = ["dejatui"] if shutil.which("dejatui") else [sys.executable, "-P", "-m", "dejatui"]
    command = shlex.join([*program, "ctx", session.id, "--budget", str(budget)])
    return f"Continue {_origin(session)}. Run `{command}` for its digest. {_REQUEST}"


def _without_mentions(text: str) -> str:
    """In a prompt, `@path` makes several agents attach that file."""
    return re.sub(r"(?<![A-Za-z0-9\\])@(?=[^\s@])", r"\\@", text) if "@" in text else text
