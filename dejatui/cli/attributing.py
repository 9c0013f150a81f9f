"""`blame --lines` and `blame --commit`."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from dejatui.cli.arguments import Options
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import Ink, iso_time, print_json, session_json
from dejatui.errors import DejatuiError
from dejatui.text.labels import day_label, home_label

if TYPE_CHECKING:
    from dejatui.blame.commits import Origin
    from dejatui.blame.lines import Line
    from dejatui.blame.timeline import File
    from dejatui.index.library import Library


def run_lines(options: Options) -> None:
    def ask(library: "Library", _: Callable[[], bool]) -> "tuple[str, list[Line], dict[int, str]]":
        from dejatui.blame.lines import blame_lines, parse_span
        from dejatui.blame.timeline import shown_path

        span, file = parse_span(options.lines), _file_named(library, options.path)
        lines = blame_lines(library, file, span)
        holders = library.catalog.among({line.edit.session for line in lines if line.edit})
        return shown_path(library, file.path), lines, {holder.number: holder.id for holder in holders}

    (path, lines, holders), update = up_to_date(ask)
    sessions = list(dict.fromkeys(line.session for line in lines if line.session))
    if options.json:
        listed = [
            {
                "line": number,
                "text": text,
                "session": session and session.id,
                "message": edit and edit.message,
                "transcript": edit and holders.get(edit.session),
                "time": edit and iso_time(edit.time),
            }
            for number, text, edit, session in lines
        ]
        described = list(map(session_json, sessions))
        print_json({"path": path, "lines": listed, "sessions": described, "stale": update.stale})
        return
    ink, agents = Ink(), max((len(session.harness) for session in sessions), default=0)
    gutters = [
        f"{session.id}  {session.harness:{agents}}  {day_label(edit.time)}" if edit and session else "-"
        for _, _, edit, session in lines
    ]
    width, digits = max(map(len, gutters), default=0), len(str(lines[-1].number)) if lines else 0
    for gutter, line in zip(gutters, lines, strict=True):
        print(ink.dim(f"{gutter:{width}}  {line.number:{digits}}"), line.text)
    if sessions:
        print("", *(f"{ink.dim(session.id)}  {ink.bold(session.title)}" for session in sessions), sep="\n")


def run_commit(options: Options) -> None:
    def ask(library: "Library", _: Callable[[], bool]) -> "tuple[Origin, str | None]":
        from dejatui.blame.commits import blame_commit

        origin = blame_commit(library, options.commit)
        holder = origin.call and library.catalog.get(origin.call[0])
        return origin, holder.id if holder else None

    (origin, holder), update = up_to_date(ask)
    session, message = origin.session, origin.call[1] if origin.call else None
    if options.json:
        print_json(
            {
                "commit": origin.sha,
                "subject": origin.subject,
                "evidence": origin.evidence,
                "reason": origin.reason,
                "sessions": [session_json(session)] if session else [],
                "message": message,
                "transcript": holder,
                "stale": update.stale,
            }
        )
        return
    ink = Ink()
    print(f"commit {origin.sha[:12]}  {origin.subject}")
    if session:
        facts = (ink.dim(session.id), session.harness, session.project, day_label(session.updated))
        print("  ".join((*facts, ink.bold(session.title))))
    print(origin.reason)
    if holder:
        print(ink.dim(f"dejatui show {holder} --offset {message} --limit 2"))


def _file_named(library: "Library", typed: str) -> "File":
    """One that exists will do, though no agent touched it."""
    from dejatui.blame.timeline import File, UnknownFile, resolve

    try:
        return resolve(library, typed)
    except UnknownFile as unknown:
        if os.path.exists(unknown.path):
            return File(unknown.path, [])
        from dejatui.blame.files import near

        alike = " or ".join(map(home_label, near(library, unknown.path)[:2]))
        raise DejatuiError(f"{unknown} Did you mean {alike}?" if alike else str(unknown)) from None
