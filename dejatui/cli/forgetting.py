"""`forget` and `unforget`."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.confirming import confirm, declare_confirmation
from dejatui.cli.indexing import update_index, updated_library
from dejatui.cli.output import iso_time, print_json, session_json, tell
from dejatui.errors import DejatuiError, UsageError
from dejatui.text.labels import counted, day_label, first_line, minute_label
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.forget.plan import Entry, Plan
    from dejatui.forget.undo import Forgotten
    from dejatui.index.library import Library
    from dejatui.index.notes.note import Note


def declare_forget(parser: Parser) -> None:
    one_of = parser.add_mutually_exclusive_group(required=True)
    one_of.add_argument("--session", action="append", metavar="ID", help="one session; may be repeated")
    one_of.add_argument("--project", metavar="P", help="one whole project, by name or path")
    one_of.add_argument("--before", metavar="AGE", help="last active before an age (90d, 6mo) or a date")
    one_of.add_argument("--query", dest="text", metavar="Q", help="every exact hit of a search")
    one_of.add_argument("--list", action="store_true", help="list what is forgotten")
    one_of.add_argument(
        "--unforget", nargs="+", dest="ids", metavar="ID", help="the same as `dejatui unforget`"
    )
    parser.add_argument(
        "--include-only-copies", action="store_true", help="also those whose transcript is gone"
    )
    notes = parser.add_mutually_exclusive_group()
    notes.add_argument("--keep-notes", action="store_true", help="keep the notes made from them")
    notes.add_argument("--delete-notes", action="store_true", help="delete those notes even with --before")
    parser.add_argument(
        "--keep-note", action="append", default=[], metavar="ID", help="keep one of them; may be repeated"
    )
    declare_confirmation(parser)


def declare_unforget(parser: Parser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `dejatui forget --list` prints it")
    declare_confirmation(parser)


def run_forget(options: Options) -> None:
    if options.ids:
        run_unforget(options)
        return
    library, _ = updated_library(wait=not options.list)
    if options.list:
        _list(library, options)
        return

    from dejatui.forget.plan import NEW_LOSSES, forget, with_new_losses

    whole = _plan(library, options)
    plan = whole if options.session or options.include_only_copies else whole.without_only_copies()
    left_out = [entry for entry in whole.entries if entry.only_copy and plan is not whole]
    sessions = [session for entry in plan.entries for session in entry.sessions]
    notes = [note for entry in plan.entries for note in entry.made_notes]
    kept = _kept_notes(plan, notes, options)
    going = len(notes) - len(kept)
    amount = counted(len(sessions), "session") + f" and {counted(going, 'note')}" * bool(going)
    _show(options, (line for entry in plan.entries for line in _entry_lines(entry, kept)))
    if left_out:
        tell([f"Left out, as ours is the only copy: {len(left_out):,}. See --include-only-copies."])
    if going:
        tell(["`unforget` does not bring deleted notes back. See --keep-notes and --keep-note."])
    elif kept:
        tell(["The notes made from them stay, and may quote them. See --delete-notes."])
    tell([*(plan.notes if sessions else ["Nothing to forget."]), *plan.left_matching])
    if options.dry_run and sessions:
        tell([f"Dry run: {amount} would be forgotten. Nothing has changed."])
    elif sessions:
        confirm(options, f"Forget {amount}?")
        if not options.yes and with_new_losses(library, plan.entries):
            raise DejatuiError(f"{NEW_LOSSES} Run it again for a new one.")
        forget(library, [entry.keeping(kept) for entry in plan.entries])
        update_index(library, wait=True)
        tell([f"Forgot {amount}. `dejatui forget --list` lists {'the sessions' if going else 'them'}."])
    if options.json:
        from dejatui.cli.note_output import note_json

        listed = [
            session_json(one) | {"losses": entry.losses, "copies": entry.copies}
            for entry in plan.entries
            for one in entry.sessions
        ]
        skipped = [session_json(entry.session) for entry in left_out]
        made = [note_json(note) | {"kept": note.id in kept} for note in notes]
        print_json({"dry_run": options.dry_run, "sessions": listed, "left_out": skipped, "notes": made})


def run_unforget(options: Options) -> None:
    library, _ = updated_library(wait=True)

    from dejatui.forget.undo import find_forgotten, plan_unforget, unforget

    returns = plan_unforget(library, list(dict.fromkeys(find_forgotten(library, one) for one in options.ids)))
    _show(options, (f"{one.forgotten.id}  {one.forgotten.harness:6}  {one.title}" for one in returns))
    listed = [
        _forgotten_json(one.forgotten) | {"title": one.title, "can_return": one.can_return} for one in returns
    ]
    if options.dry_run:
        tell(["Dry run: nothing has changed."])
    else:
        # Sessions that a script names one by one are meant, and nothing is lost by their return.
        if sys.stdin.isatty():
            confirm(options, f"Unforget {counted(len(returns), 'session')}?")
        unforget(library, [one.forgotten for one in returns])
        update_index(library, wait=True)
        back = [
            library.catalog.with_agents_id(one.forgotten.harness, one.forgotten.session_id) for one in returns
        ]
        listed = [
            fields | (session_json(found[0]) if found else {})
            for fields, found in zip(listed, back, strict=True)
        ]
        tell([f"{sum(map(bool, back)):,} of {counted(len(returns), 'session')} came back."])
        if awaited := sum(one.awaits_import for one in returns):
            tell([f"{awaited:,} will return with `dejatui sync`, from a folder or host that has them."])
    if options.json:
        print_json({"dry_run": options.dry_run, "sessions": listed})


def _plan(library: "Library", options: Options) -> "Plan":
    from dejatui.forget import selectors
    from dejatui.search.query import parse

    if options.session:
        return selectors.by_ids(library, options.session)
    if options.project is not None:
        return selectors.by_project(library, options.project)
    if options.before is not None:
        return selectors.by_age(library, options.before)
    return selectors.by_query(library, parse(options.text))


def _kept_notes(plan: "Plan", notes: "list[Note]", options: Options) -> set[str]:
    kept = set()
    for reference in options.keep_note:
        named = [note.id for note in notes if reference and note.id.startswith(reference.lower())]
        if len(named) != 1:
            raise UsageError(f"--keep-note {reference!r} names no one note of these sessions. See --dry-run.")
        kept.update(named)
    all_stay = options.keep_notes or (plan.spares_notes and not options.delete_notes)
    return {note.id for note in notes} if all_stay else kept


def _list(library: "Library", options: Options) -> None:
    from dejatui.forget.undo import forgotten_sessions

    forgotten = forgotten_sessions(library)
    if options.json:
        print_json({"dry_run": False, "sessions": list(map(_forgotten_json, forgotten))})
        return
    for one in forgotten:
        when = "by deja" if one.by_deja else minute_label(one.tombstone.forgotten or None)
        print(f"{one.id}  {one.harness:6}  {one.session_id}  forgotten {when}".rstrip())
    tell([] if forgotten else ["Nothing is forgotten."])


def _show(options: Options, lines: Iterable[str]) -> None:
    """Under `--json` the preview is still needed to answer the question, but stdout is taken."""
    if not options.json:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    elif not (options.yes or options.dry_run):
        tell(lines)


def _entry_lines(entry: "Entry", kept: set[str]) -> Iterator[str]:
    from dejatui.forget.plan import note_losses

    session = entry.session
    facts = (
        session.id,
        f"{session.harness:6}",
        session.project,
        day_label(session.updated),
        session.title[:60],
    )
    yield "  ".join([*facts, f"({'; '.join([entry.size_label, *entry.losses])})"])
    for note in entry.made_notes:
        tick, fate = ("[ ]", "kept") if note.id in kept else ("[x]", note_losses(note))
        yield f"  {tick} note {note.id}  {first_line(one_line(note.text), 60)}  ({fate})"


def _forgotten_json(one: "Forgotten") -> dict[str, Any]:
    """A tombstone knows little, so the keys that would describe the session are null."""
    tombstone = one.tombstone
    return dict.fromkeys(("project", "cwd", "title", "started", "path", "archived")) | {
        "id": one.id,
        "session_id": one.session_id,
        "harness": one.harness,
        "updated": iso_time(tombstone.updated or None),
        "messages": tombstone.messages,
        "forgotten": iso_time(tombstone.forgotten or None),
        "by": "deja" if one.by_deja else "dejatui",
    }
