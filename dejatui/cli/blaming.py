"""`blame`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import Ink, iso_time, print_json, session_json, tell
from dejatui.errors import UsageError
from dejatui.text.labels import counted, day_label, first_line, home_label, marks_of, minute_label
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.blame.credits import Credit, Story
    from dejatui.index.library import Library

SESSIONS = 10
_EVENTS_PRINTED = 3
_DIFF_LINES = 12
_SPEECH = 200
_TITLE = 80


class _Answer(NamedTuple):
    path: str
    summary: str
    total: int
    sessions: "list[tuple[Credit, list[Story]]]"
    notes: list[str]
    near: list[str]


def declare_blame(parser: Parser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="absolute, relative, or a bare name")
    parser.add_argument(
        "--all", action="store_true", help=f"every session, not the last {SESSIONS}, and whole diffs"
    )
    parser.add_argument("--reads", action="store_true", help="also list reads and mentions")
    parser.add_argument("--lines", metavar="A:B", help="the session that wrote each of these lines")
    parser.add_argument("--commit", metavar="SHA", help="the session behind a commit, in place of PATH")


def run_blame(options: Options) -> None:
    if options.commit is not None:
        if options.path is not None or options.lines is not None:
            raise UsageError("--commit takes no PATH and no --lines.")
        from dejatui.cli.attributing import run_commit

        run_commit(options)
    elif not options.path:
        raise UsageError("Name a file, or a commit with --commit. See `dejatui blame --help`.")
    elif options.lines is not None:
        from dejatui.cli.attributing import run_lines

        run_lines(options)
    else:
        _blame_file(options)


def _blame_file(options: Options) -> None:
    def ask(library: "Library", _: Callable[[], bool]) -> _Answer:
        from dejatui.blame.credits import stories_of, timeline_of
        from dejatui.blame.timeline import UnknownFile, resolve, shown_path

        try:
            file = resolve(library, options.path)
        except UnknownFile as unknown:
            from dejatui.blame.files import near

            return _Answer(unknown.path, "", 0, [], [str(unknown)], near(library, unknown.path))
        timeline = timeline_of(library, file, with_reads=options.reads)
        credits = timeline.credits[: None if options.all else SESSIONS]
        each = None if options.all or options.json else _EVENTS_PRINTED
        told = stories_of(library, [event for credit in credits for event in credit.events[:each]])
        by_event = {story.event[:4]: story for story in told}
        sessions = [
            (credit, [by_event[one[:4]] for one in credit.events[:each] if one[:4] in by_event])
            for credit in credits
        ]
        total, notes = len(timeline.credits), []
        if len(credits) < total:
            notes.append(f"The last {len(credits)} of {total:,} sessions. For more: --all")
        if not credits:
            notes.append("Agents have only read it. To see where: --reads")
        return _Answer(shown_path(library, file.path), timeline.summary, total, sessions, notes, [])

    answer, update = up_to_date(ask)
    if options.json:
        sessions = [_credit_json(*pair) for pair in answer.sessions]
        facts = {"total": answer.total, "near": answer.near, "stale": update.stale}
        print_json({"path": answer.path, "sessions": sessions, **facts})
    elif answer.summary:
        ink = Ink()
        print(f"{ink.bold(home_label(answer.path))}: {answer.summary}")
        for credit, stories in answer.sessions:
            _print_credit(credit, stories, answer.path, ink, whole=options.all)
    tell(answer.notes)
    if answer.near:
        tell(["Did you mean:", *(f"  {home_label(path)}" for path in answer.near)])


def _credit_json(credit: "Credit", stories: "list[Story]") -> dict[str, Any]:
    return {
        **session_json(credit.session),
        "edits": credit.edits,
        "reads": credit.reads,
        "conclusion": next((story.conclusion for story in stories if story.conclusion), None),
        "events": [
            {
                "time": iso_time(story.event.time),
                "kind": story.event.action,
                "message": story.event.message,
                "diff": story.diff or None,
                "transcript": story.holder.id,
                "path": story.event.path,
                "moved_to": story.event.moved_to,
                "added": story.event.added,
                "removed": story.event.removed,
                "prompt": story.prompt or None,
                "conclusion": story.conclusion or None,
            }
            for story in stories
        ],
    }


def _print_credit(credit: "Credit", stories: "list[Story]", path: str, ink: Ink, *, whole: bool) -> None:
    from itertools import groupby

    def say(label: str, speech: str) -> None:
        if line := one_line(speech):
            print(f"  {ink.dim(label)} {line if whole or len(line) <= _SPEECH else line[:_SPEECH] + '…'}")

    session = credit.session
    counts = [
        counted(count, word) for count, word in ((credit.edits, "edit"), (credit.reads, "read")) if count
    ]
    columns = (
        ink.dim(session.id),
        session.harness,
        day_label(credit.events[0].time),
        ink.bold(first_line(session.title, _TITLE)),
    )
    print(
        "\n"
        + "  ".join(filter(None, (*columns, f"({', '.join(counts)})" if counts else "", marks_of(session))))
    )
    if earlier := len(credit.events) - len(stories):
        print("  " + ink.dim(f"… {earlier:,} earlier"))
    for (prompt, conclusion), turn in groupby(stories[::-1], lambda story: (story.prompt, story.conclusion)):
        say("asked:", prompt)
        for story in turn:
            place = f"message {story.event.message}"
            if story.holder.id != session.id:
                place += f" of subagent {story.holder.id}"
            facts = (minute_label(story.event.time), story.label, story.names(path), place)
            print("  " + ink.dim(" · ".join(filter(None, facts))))
            _print_diff(story.diff, ink, None if whole else _DIFF_LINES)
        say("concluded:", conclusion)


def _print_diff(diff: str, ink: Ink, limit: int | None) -> None:
    lines = diff.split("\n") if diff else []
    for line in lines[:limit]:
        print("    " + ink.diff_line(line))
    if limit and len(lines) > limit:
        print("    " + ink.dim(f"… {counted(len(lines) - limit, 'more line')}"))
